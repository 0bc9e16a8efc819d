//! A run on the terminal: failures first, then what changed, then the counts.

use std::path::Path;

use eval_core::state::SuiteState;
use eval_model::investigation::Investigation;
use eval_model::suite::Suite;
use eval_model::{
    Comparison, Disturbed, Excuse, FailingSince, FailureKind, Record, Row, Status, Verdict,
    numbers, words,
};
use workloads::operators;

use crate::output::{self, Tone};
use crate::surroundings;

/// A longer list ends with a count of the rest; the record has them all.
const MOST_LINES: usize = 20;

/// `file` is the record's, beside which its kept files lie.
pub(crate) fn print(record: &Record, file: &Path, suite: &Suite, state: Option<&SuiteState>) {
    let files = evaluator::files::folder_of(file).join(record.files_dir());
    let mut failed: Vec<_> =
        record.rows.iter().filter(|row| row.verdict == Verdict::Fail).collect();
    failed.sort_by_key(|row| row.is_regression());
    first_few(failed, "failure", |row| {
        let key = row.key();
        failure(
            row,
            &files,
            state.and_then(|state| state.analysis.failing.iter().find(|since| since.key == key)),
        );
    });

    let flaky = record.rows.iter().filter(|row| row.is_flaky());
    first_few(flaky, "flaky cell", |row| {
        output::marked(
            Tone::Notice,
            "FLAKY",
            format_args!(
                "{} {} on retry, after: {}",
                row.key(),
                if row.excuse().is_some() { "failed as expected" } else { "passed" },
                row.earlier_failures[0]
            ),
        );
    });
    let excused =
        state.map_or_else(|| eval_core::state::excused(record), |state| state.excused.clone());
    first_few(
        excused.iter().filter(|it| !it.passed && it.expectation.excuse != Excuse::Skip),
        "excused cell",
        |it| {
            let about = [Some(it.state()), it.expectation.reason.clone(), Some(it.age())]
                .into_iter()
                .flatten();
            let about: Vec<_> = about.filter(|part| !part.is_empty()).collect();
            let (tone, word) =
                if it.is_stuck() { (Tone::Bad, "STUCK") } else { (Tone::Notice, "KNOWN") };
            output::marked(tone, word, format_args!("{}: {}", it.key, about.join("; ")))
        },
    );
    let warnings =
        record.rows.iter().flat_map(|row| row.warnings.iter().map(move |warning| (row, warning)));
    first_few(warnings, "warning", |(row, warning)| {
        output::marked(Tone::Notice, "NOTE", format_args!("{}: {warning}", row.key()))
    });
    first_few(Disturbed::of(record).jobs(), "disturbed job", |(job, why)| {
        output::marked(Tone::Notice, "DISTURBED", format_args!("{job}: {why}"))
    });
    if let Some(state) = state {
        changes(&state.changed);
        still_open(state);
    }

    let (tone, word) = match record.status() {
        _ if record.shard.is_some() && record.rows.is_empty() => (Tone::Notice, "EMPTY SHARD"),
        Status::Passing => (Tone::Good, "PASSED"),
        Status::Recording => (Tone::Notice, "RECORDED"),
        Status::Partial => (Tone::Notice, "PARTIAL"),
        Status::Failing => (Tone::Bad, "FAILED"),
        _ => (Tone::Bad, "BROKEN"),
    };
    output::marked(
        tone,
        word,
        format_args!("{}: {}", record.suite, words::verdicts(record.counts())),
    );
    // Baselines from `--set phase=structure` would name jobs that the suite's nights do not have.
    let is_aside = !suite.set.is_empty() && record.rows.iter().all(operators::is_structure);
    if record.counts().record > 0 && !record.status().is_red() && !is_aside {
        let baselines = suite.baselines_path.as_deref().unwrap_or(Path::new("baselines.yaml"));
        let out =
            (baselines != Path::new(planner::DEFAULT_BASELINES)).then_some(("--out", baselines));
        let flags = [("--from", file)]
            .into_iter()
            .chain(out)
            .flat_map(|(flag, path)| [flag.to_owned(), path.display().to_string()]);
        let bless = surroundings::owlet("refresh-baselines", flags);
        say!("Recorded cells have no baseline yet. To bless this run: {bless}");
    }
    say!("Record: {}", file.display());
}

/// What a night's investigation came to.
pub(crate) fn causes(found: &[Investigation]) {
    first_few(found, "cause", |found| {
        let tone = if found.blames_the_code() { Tone::Bad } else { Tone::Notice };
        output::marked(tone, "CAUSE", found.verdict());
        found.url.iter().for_each(|url| say!("    {url}"));
        first_few(&found.symptoms, "result", |symptom| {
            let shown = symptom.shown().map(|shown| format!(": {shown}")).unwrap_or_default();
            say!("    {}{shown}", symptom.name())
        });
    });
}

fn still_open(state: &SuiteState) {
    let lasting = (state.open_findings().count(), "lasting regression", "");
    for (open, noun, rest) in
        [(state.standing.len(), "earlier failure", ", not cleared by this run"), lasting]
    {
        if open > 0 {
            let open = numbers::count(open, noun);
            output::marked(
                Tone::Notice,
                "OPEN",
                format_args!("{open}{rest}; see the dashboard, or `changes`"),
            );
        }
    }
    first_few(state.open_findings(), "finding", |it| say!("    {}: {}", it.id, it.title));
}

/// Prints at most [`MOST_LINES`] items, and counts the rest.
pub(crate) fn first_few<T>(items: impl IntoIterator<Item = T>, noun: &str, print: impl FnMut(T)) {
    let mut items = items.into_iter();
    items.by_ref().take(MOST_LINES).for_each(print);
    let rest = items.count();
    if rest > 0 {
        say!("... and {}", numbers::count(rest, &format!("more {noun}")));
    }
}

fn failure(row: &Row, files: &Path, since: Option<&FailingSince>) {
    let label = match row.failure {
        Some(FailureKind::Configuration) => return output::error(row.reasons.join("\n")),
        Some(kind) if !kind.is_regression() => words::failure(kind).to_uppercase(),
        _ => "FAIL".to_owned(),
    };
    let mut lines = row.reasons.iter().flat_map(|reason| reason.lines());
    let heading =
        if row.is_about_run() { lines.next().unwrap_or_default().to_owned() } else { row.key() };
    output::marked(Tone::Bad, &label, heading);
    first_few(lines, "line", |line| say!("    {line}"));
    if let Some(since) = since.filter(|since| since.nights > 1) {
        say!("    failing since {} ({} runs)", since.first_bad.date(), since.nights);
    }
    if let Some(found) = since.and_then(|since| since.investigation.as_ref()) {
        say!("    cause: {}", found.verdict());
    }
    if let Some(log) = &row.log {
        say!("    log: {}", files.join(log).display());
    }
    if let Some(command) = &row.reproduce {
        say!("    reproduce: {command}");
    }
}

fn changes(comparison: &Comparison) {
    let Some(against) = &comparison.against else { return };
    let mut lines = Vec::new();
    lines.extend(
        comparison
            .toolchain
            .iter()
            .map(|change| format!("{}: {} -> {}", change.name, change.before, change.after)),
    );
    lines.extend(
        comparison.flips.iter().map(|flip| {
            format!("{}: {} -> {}", flip.key, flip.before.as_str(), flip.after.as_str())
        }),
    );
    lines.extend(comparison.moves.iter().map(|moved| {
        let [before, after] = [&moved.before, &moved.after]
            .map(|value| numbers::with_unit(value, moved.unit.as_deref()));
        let percent = moved
            .percent
            .map(|percent| format!(" ({})", numbers::percent(percent)))
            .unwrap_or_default();
        let doubt = moved.disturbed.as_ref().map(|why| format!("; {why}")).unwrap_or_default();
        format!(
            "{}::{} {}: {before} -> {after}{percent}{doubt}",
            moved.entry, moved.cell, moved.metric
        )
    }));
    let not_run = Some(comparison.not_run.len()).filter(|cells| *cells > 0);
    lines.splice(
        0..0,
        not_run.map(|cells| format!("{} did not run", numbers::count(cells, "cell"))),
    );
    lines.extend(comparison.lost.iter().map(|key| format!("{key} is gone")));
    lines.extend(comparison.gained.iter().map(|key| format!("{key} is new")));
    let renames = comparison.renames.iter().map(|(old, new)| words::alias(old, new));
    lines.splice(
        0..0,
        renames.map(|alias| format!("renamed? Then add to the suite's `aliases`: {alias}")),
    );
    let whole_run = comparison.not_compared.iter().filter(|item| item.entry.is_none());
    lines.extend(whole_run.map(|item| format!("not compared: {}", item.reason)));

    if lines.is_empty() {
        say!("Nothing changed since the run of {}.", against.date());
    } else {
        say!("Changed since the run of {}:", against.date());
        first_few(lines, "change", |line| say!("    {line}"));
    }
    comparison.noise_in_words().iter().for_each(|line| say!("    {line}"));
}
