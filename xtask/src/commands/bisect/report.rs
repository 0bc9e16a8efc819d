//! What a search looks for, and what came of it.

use bisect::{Culprit, Doubt, Outcome, Summary};
use eval_model::numbers::{count, percent};
use eval_model::suite::Suite;

use super::bench::SuiteBench;
use super::target::Target;
use crate::exit::Exit;
use crate::output::{self, Tone};

/// Under this share of the whole difference, other commits must have had a part in it.
const WHOLE: f64 = 0.7;

pub(super) fn print_start(cell: &str, target: &Target, suite: &Suite) {
    let what = target
        .metric
        .as_ref()
        .map_or(format!("{cell} began to fail"), |metric| format!("{metric} of {cell} moved"));
    tell!("Looking for where {what}");
    if suite.setup.is_empty() {
        tell!("The suite {} has no `setup` stages, so nothing is built", suite.name);
    }
}

pub(super) fn print_outcome(outcome: &Outcome, bench: &SuiteBench, target: &Target) -> Exit {
    match outcome {
        Outcome::Found(culprit) => {
            print_culprit(culprit, bench);
            Exit::Success
        }
        Outcome::CannotTell(doubt) => {
            output::marked(Tone::Notice, "Cannot tell:", explain(doubt, bench, target));
            Exit::Failed
        }
    }
}

fn print_culprit(Culprit { commit, before, after, share }: &Culprit, bench: &SuiteBench) {
    output::marked(
        Tone::Bad,
        "First bad commit:",
        format_args!("{} {}", commit.id, commit.subject),
    );
    let size = bench
        .metric
        .filter(|_| before.level != 0.0)
        .map(|_| (after.level - before.level) / before.level.abs());
    let size = size.map(|size| format!(", {}", percent(size * 100.0))).unwrap_or_default();
    say!("  before: {}\n  after:  {}{size}", bench.describe(*before), bench.describe(*after));
    if bench.metric.is_some() && *share < WHOLE {
        let share = share * 100.0;
        say!("It explains about {share:.0}% of the change; bisect either side of it for the rest.");
    }
}

fn explain(doubt: &Doubt, bench: &SuiteBench, target: &Target) -> String {
    let both = |good: &Summary, bad: &Summary| {
        format!("\n  good: {}\n  bad:  {}", bench.describe(*good), bench.describe(*bad))
    };
    match doubt {
        Doubt::Unavailable { commit, why } => format!("{commit} gives no result: {why}"),
        Doubt::EndsAlike { good, bad } => {
            let what = match bench.metric {
                Some(_) => "the ends of the range do not show the change, beyond their noise",
                None => {
                    "the good end must always pass and the bad end fail, at least now and then (for a metric, give --metric)"
                }
            };
            let causes = target.coincides.iter().map(|change| {
                format!(
                    "\n{} went from {} to {} on the same night.",
                    change.name, change.before, change.after
                )
            });
            let remedy = "The cause may lie outside the repository; or widen the range, or raise --max-runs.";
            format!("{what}.{}{}\n{remedy}", both(good, bad), causes.collect::<String>())
        }
        Doubt::Among(commits) => {
            let list: String = commits.iter().map(|commit| format!("\n  {commit}")).collect();
            format!(
                "it is one of {}, and all but the first had to be skipped.{list}",
                count(commits.len(), "commit")
            )
        }
        Doubt::NotConfirmed { commit, before, after } => format!(
            "the search ended at {commit}, but fresh runs do not set it apart from its parent.{}\n\
             The change may be spread over many commits, or the machine may have changed during the search.",
            both(before, after)
        ),
    }
}
