//! What a search looks for, and what came of it.

use bisect::Commit;
use eval_model::investigation::Symptom;
use eval_model::numbers::count;
use eval_model::suite::Suite;

use super::target::Target;
use crate::exit::Exit;
use crate::output::{self, Tone};

pub(super) enum Found {
    Culprit(Commit, Symptom),
    /// A commit that cannot be skipped gave no result.
    Unavailable(Commit, String),
    EndsAlike(Symptom),
    /// Newest first. All but the first had to be skipped.
    Among(Vec<Commit>),
    NotConfirmed(Commit, Symptom),
}

pub(super) fn print_start(symptom: &Symptom, suite: &Suite) {
    let what = if symptom.metric.is_some() { "moved" } else { "began to fail" };
    tell!("Looking for where {} {what}", symptom.name());
    if suite.setup.is_empty() {
        tell!("The suite {} has no `setup` stages, so nothing is built", suite.name);
    }
}

pub(super) fn print(found: &Found, target: &Target) -> Exit {
    let shown =
        |symptom: &Symptom| symptom.shown().map(|it| format!("\n  {it}")).unwrap_or_default();
    let doubt = match found {
        Found::Culprit(commit, symptom) => {
            let line = format!("{} {}{}", commit.id, commit.subject, shown(symptom));
            output::marked(Tone::Bad, "First bad commit:", line);
            if let Some(share) = symptom.part() {
                let share = share * 100.0;
                say!(
                    "It explains about {share:.0}% of the change; bisect either side of it for the rest."
                );
            }
            return Exit::Success;
        }
        Found::Unavailable(commit, why) => format!("{commit} gives no result: {why}"),
        Found::EndsAlike(symptom) => {
            let what = match symptom.metric {
                Some(_) => "the ends of the range do not show the change, beyond their noise",
                None => {
                    "the bad end does not fail clearly more often than the good end (for a metric, give --metric)"
                }
            };
            let causes = target.coincides.iter().map(|change| {
                format!(
                    "\n{} went from {} to {} on the same night.",
                    change.name, change.before, change.after
                )
            });
            let remedy = "The cause may lie outside the repository; or widen the range, or raise --max-runs.";
            format!("{what}.{}{}\n{remedy}", shown(symptom), causes.collect::<String>())
        }
        Found::Among(commits) => {
            let list: String = commits.iter().map(|commit| format!("\n  {commit}")).collect();
            format!(
                "it is one of {}, and all but the first had to be skipped.{list}",
                count(commits.len(), "commit")
            )
        }
        Found::NotConfirmed(commit, symptom) => format!(
            "the search ended at {commit}, but fresh runs do not set it apart from its parent.{}\n\
             The change may be spread over many commits.",
            shown(symptom)
        ),
    };
    output::marked(Tone::Notice, "Cannot tell:", doubt);
    Exit::Failed
}
