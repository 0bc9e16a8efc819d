//! An analysis, for a terminal.

use eval_core::state::SuiteState;
use eval_core::watch::Novelty;
use eval_model::investigation::{Investigation, Symptom};
use eval_model::numbers::{count, percent, short, with_unit};
use eval_model::suite::REASON_PLACEHOLDER;
use eval_model::words::Commits;
use eval_model::{
    FailingSince, FieldChange, Finding, History, MoveKind, RunRef, Shape, Shift, ShiftState,
};

use crate::output::{self, Tone};
use crate::surroundings::owlet;

/// `--json` has the rest.
const MOST_LINES: usize = 20;

pub(super) fn print_heading(suite: &str, history: &History) {
    let runs = history.runs();
    let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return };
    let scheduled = runs.iter().filter(|run| run.scheduled).count();
    let others = match runs.len() - scheduled {
        0 => String::new(),
        others => format!(" (and {}, which no change is read from)", count(others, "manual run")),
    };
    say!(
        "{suite}: {}{others}, {} to {}",
        count(scheduled, "scheduled run"),
        first.run.date(),
        last.run.date()
    );
}

pub(super) fn print_state(state: &SuiteState, flags: &[String]) {
    let analysis = &state.analysis;
    let short = match analysis.short_series {
        0 => String::new(),
        short => format!("; {short} not judged, with too little history"),
    };
    let open = state.open_findings().count();
    let found = match analysis.findings.len() {
        0 if analysis.judged_series == 0 => String::new(),
        0 => " No lasting change.".to_owned(),
        all => format!(" {}, {open} open.", count(all, "finding")),
    };
    say!("{} series judged{short}.{found}", analysis.judged_series);
    for finding in &analysis.findings {
        output::line("");
        print_finding(finding);
    }
    print_list("Failing", &analysis.failing, failing);
    print_list("Failed earlier, and not cleared", &state.standing, |earlier| {
        failing(&earlier.since)
    });
    let blameless: Vec<_> = state.investigated.iter().filter(|it| !it.blames_the_code()).collect();
    print_list("Investigated after the newest run", &blameless, |found| {
        let more = Some(found.symptoms.len().saturating_sub(1)).filter(|more| *more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        let worst = found.symptoms.first().map(Symptom::name).unwrap_or_default();
        format!("{worst}{more}  {}", cause(found))
    });
    print_list("Flaky", &analysis.flaky, |cell| {
        format!(
            "{}  {} of failure in {}",
            cell.key,
            count(cell.episodes, "streak"),
            count(cell.nights, "night")
        )
    });
    if let Some(finding) = state.open_findings().next() {
        let (worst, flags) = (&finding.shifts[0], || flags.iter().map(String::as_str));
        let series = || [&worst.key, "--metric", &worst.metric].into_iter().chain(flags());
        let accept = match finding.scope.cell {
            Some(_) => owlet("acknowledge", series()),
            None => owlet("acknowledge", ["--finding", &finding.id].into_iter().chain(flags())),
        };
        if !finding.needs_a_search() {
            return say!("\nAccept it:  {accept} --reason {REASON_PLACEHOLDER}");
        }
        say!("\nFind the commit:  {}", owlet("bisect", series()));
        say!("Or accept it:     {accept} --reason {REASON_PLACEHOLDER}");
    }
}

pub(super) fn print_alarm(raised: &RunRef, novelty: Novelty, finding: &Finding) {
    let again = if novelty == Novelty::Worse { " again, as it got worse," } else { "" };
    say!("\nRaised{again} on {}:", raised.date());
    print_finding(finding);
}

/// How a finding began, and what else changed then.
fn onset(finding: &Finding) -> String {
    let (last_good, first_bad) = (&finding.last_good, &finding.first_bad);
    let (date, then) = (first_bad.date(), coinciding(&finding.coincides));
    match (finding.shape, finding.coincides.first()) {
        (Shape::Alternation, Some(FieldChange { name, before, after, .. })) => {
            format!(
                "Two levels since {date}; {name} is {before} on the first, and {after} on the second"
            )
        }
        (Shape::Alternation, None) => {
            format!("Two levels since {date}; no recorded field tells them apart")
        }
        (Shape::Drift, _) => format!("Drift since about {date}{then}"),
        _ => format!(
            "Step on {date} (last good run {}{}){then}",
            last_good.date(),
            commits(last_good, first_bad)
        ),
    }
}

fn print_finding(finding: &Finding) {
    let line = format!("Finding {}: {}", finding.id, finding.title);
    if finding.is_open() {
        output::marked(Tone::Bad, "OPEN", line)
    } else {
        output::line(line)
    }
    say!("  {}", onset(finding));
    print_lines(&finding.investigations, cause);
    print_lines(&finding.shifts, |shift| {
        let confirmed = if shift.confirmed { ", confirmed by repeats" } else { "" };
        let doubt = shift.disturbed.as_ref().map(|why| format!("; {why}")).unwrap_or_default();
        let evidence = format!(
            "noise {}, {:.0} standard errors{confirmed}{doubt}",
            short(shift.noise),
            shift.evidence
        );
        format!("{}  {}  {}  {} ({evidence})", shift.key, shift.metric, levels(shift), state(shift))
    });
}

/// `4 to 4.28 ms, +7.0%`.
pub(crate) fn levels(shift: &Shift) -> String {
    let size = shift.percent.map(|size| format!(", {}", percent(size))).unwrap_or_default();
    format!(
        "{} to {}{size}",
        short(shift.before),
        with_unit(&shift.after.into(), shift.unit.as_deref())
    )
}

fn state(shift: &Shift) -> &'static str {
    match (shift.kind, shift.state) {
        (MoveKind::Improvement, _) => "improvement",
        (MoveKind::Regression, ShiftState::Open) => "regression",
        (MoveKind::Regression, ShiftState::Recovered) => "regression, recovered",
        (MoveKind::Regression, ShiftState::Acknowledged) => "regression, acknowledged",
        (MoveKind::Regression, ShiftState::Retired) => "regression of a cell that is gone",
        (MoveKind::Regression, _) => "regression, too slight to alert",
        _ => "change, with no known direction",
    }
}

fn failing(since: &FailingSince) -> String {
    let before = match &since.last_good {
        Some(good) => format!("last good run {}{}", good.date(), commits(good, &since.first_bad)),
        None => "no good run before".to_owned(),
    };
    let nights = count(since.nights, "night");
    let cause = since.investigation.as_ref().map(|found| format!("; {}", cause(found)));
    format!(
        "{}  since {}, {nights} ({before}){}{}",
        since.key,
        since.first_bad.date(),
        coinciding(&since.coincides),
        cause.unwrap_or_default()
    )
}

fn cause(found: &Investigation) -> String {
    let url = found.url.as_ref().map(|url| format!(" {url}")).unwrap_or_default();
    format!("cause: {}{url}", found.verdict())
}

fn commits(good: &RunRef, bad: &RunRef) -> String {
    match Commits::between(good.commit.as_deref(), bad.commit.as_deref()) {
        Some(same @ Commits::One(_)) => format!(", on the same commit {}", same.label()),
        Some(range) => format!(", commits {}", range.label()),
        None => String::new(),
    }
}

fn coinciding(changes: &[FieldChange]) -> String {
    changes
        .iter()
        .map(|change| format!("; {} went from {} to {}", change.name, change.before, change.after))
        .collect()
}

fn print_list<T>(title: &str, items: &[T], line: impl Fn(&T) -> String) {
    if !items.is_empty() {
        say!("\n{title}:");
        print_lines(items, line);
    }
}

fn print_lines<T>(items: &[T], line: impl Fn(&T) -> String) {
    items.iter().take(MOST_LINES).for_each(|item| say!("  {}", line(item)));
    if items.len() > MOST_LINES {
        say!("  and {} more, which --json lists", items.len() - MOST_LINES);
    }
}
