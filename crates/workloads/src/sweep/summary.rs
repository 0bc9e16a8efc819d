//! A sweep's coverage and its open failures, for a reader.

use std::cmp::Reverse;

use eval_model::details::Detail;
use eval_model::numbers::count;
use eval_model::{Record, Timestamp};

use super::details::{Coverage, Ending, Group, Tally};
use super::parts::own_name;
use crate::summary::Column::{Minor, MinorNumber, Number, Plain, Tight};
use crate::summary::{Part, Piece, rows_with};

const MOST_SWEEPS: usize = 4;

pub(crate) fn summary(record: &Record) -> Vec<Part<'_>> {
    let jobs = record.jobs.iter().filter(|job| Coverage::is_in(&job.details));
    let mut parts = Vec::new();
    for job in jobs.take(MOST_SWEEPS) {
        let mut params = job.params.clone();
        // The rows of joined parts have lost that parameter.
        params.retain(|name, _| name != super::PART || record.shard.is_some());
        parts.push(Part::Heading(Piece::code(&eval_model::plan::job_id(&job.entry, &params))));
        let Some(coverage) = Coverage::read(&job.details) else {
            parts.push(Part::Note(Piece::text("Its coverage cannot be read.")));
            continue;
        };
        let groups = rows_with::<Group>(record)
            .filter(|(row, _)| row.entry == job.entry && row.params == params)
            .map(|(row, group)| (Piece::code(own_name(row)).leading_to(Some(row)), group));
        parts.extend(describe(&coverage, groups));
    }
    parts
}

/// How much of what a run's sweeps cover is proven; none without a sweep.
pub fn proven_in_words(record: &Record) -> Option<String> {
    let totals = record.jobs.iter().filter_map(|job| Some(Coverage::read(&job.details)?.total()));
    let total = totals.reduce(|mut sum, more| {
        sum.add(&more);
        sum
    })?;
    let all = count(total.solutions(), "solution");
    Some(format!("{} of {all} proven in this build", total.proven_in_build))
}

/// Each group comes with its name.
pub fn describe<'a>(
    coverage: &Coverage,
    groups: impl Iterator<Item = (Piece<'a>, Group)>,
) -> Vec<Part<'a>> {
    let total = coverage.total();
    let figures = total.counts().into_iter().enumerate();
    // The last two are the exception, and are shown only where there are any.
    let figures = figures.filter(|&(place, (number, _))| place < 4 || number > 0);
    let figures = figures.map(|(_, (number, label))| (capitalised(label), Piece::text(number)));
    let notes = coverage.turnover().into_iter().chain(coverage.notes.iter().take(8).cloned());

    let mut parts = vec![Part::Figures(figures.collect())];
    parts.extend(notes.map(|note| Part::Note(Piece::message(&note))));
    parts.extend([failures(groups), facts(coverage, &total), by_type(coverage), reasons(coverage)]);
    parts
}

fn capitalised(label: &str) -> String {
    label[..1].to_uppercase() + &label[1..]
}

fn failures<'a>(groups: impl Iterator<Item = (Piece<'a>, Group)>) -> Part<'a> {
    let rows = groups.map(|(name, group)| {
        let since = Timestamp::from_second(group.since).unwrap_or_default().strftime("%F");
        let size = group.example.map_or(Piece::NONE, |example| Piece::text(example.size));
        let keys = group.keys.iter().map(|key| Piece::code(&key.to_string()));
        [name, Piece::text(group.counts()), size, Piece::text(since), Piece::List(keys.collect())]
    });
    let columns = [
        ("Open failure", Plain),
        ("Solutions", Plain),
        ("Smallest problem", Tight),
        ("Since", Minor),
        ("Keys", Minor),
    ];
    Part::table("Open failures", columns, rows, 30)
}

fn facts(coverage: &Coverage, total: &Tally) -> Part<'static> {
    let ending = match coverage.ending {
        Ending::Finished => "",
        Ending::BudgetSpent => ", until its budget was spent",
        Ending::Unfinished => ", and it did not end",
        Ending::DryRun => ", as it is a dry run",
    };
    let shapes = ["edge", "tile", "least"].iter().zip(coverage.proven).zip(coverage.planned);
    let shapes =
        shapes.map(|((shape, proven), all)| Piece::text(format!("{shape} {proven} of {all}")));
    let parts = coverage.parts.first().map(|part| part.count()).filter(|&count| count > 1);
    let parts = parts.map(|all| format!("{} of {all}", coverage.parts.len()));
    Part::Facts(vec![
        ("Target", Piece::code(&coverage.target)),
        ("Build", Piece::code(&coverage.build)),
        ("Solutions", Piece::text(total.solutions())),
        ("Parts", Piece::text(parts.unwrap_or_default())),
        ("This run", Piece::text(count(coverage.ran, "problem") + ending)),
        ("Problems passed in this build", Piece::List(shapes.collect())),
        ("Oldest proof", age(coverage, total)),
    ])
}

/// As of the run.
fn age(coverage: &Coverage, tally: &Tally) -> Piece<'static> {
    let days =
        tally.oldest_proof.map(|then| coverage.at.saturating_sub(then).max(0) as f64 / 86_400.0);
    match days.map(|days| days.round() as usize) {
        None => Piece::NONE,
        Some(0) => Piece::text("under a day"),
        Some(days) => Piece::text(count(days, "day")),
    }
}

fn by_type(coverage: &Coverage) -> Part<'static> {
    const MOST_OPEN: usize = 12;
    let mut types: Vec<_> = coverage.by_type.iter().collect();
    types.sort_by_key(|(_, it)| Reverse((it.failing, it.never_run, it.proven_earlier)));
    let any = |number: usize| if number > 0 { Piece::text(number) } else { Piece::NONE };
    let rows = types.iter().map(|(name, tally)| {
        [
            Piece::code(name),
            Piece::text(tally.proven_in_build),
            Piece::text(tally.proven_earlier),
            Piece::text(tally.never_run),
            Piece::text(tally.unreachable),
            any(tally.failing),
            any(tally.known),
            age(coverage, tally),
        ]
    });
    let columns = [
        ("Problem type", Plain),
        ("This build", Number),
        ("Earlier", Number),
        ("Never run", Number),
        ("Unreachable", MinorNumber),
        ("Failing", Number),
        ("Known", MinorNumber),
        ("Oldest proof", MinorNumber),
    ];
    let table = Part::table("Coverage by problem type", columns, rows, 400);
    if types.len() > MOST_OPEN { table.folded() } else { table }
}

fn reasons(coverage: &Coverage) -> Part<'static> {
    let kinds = [
        ("Refused by the client", &coverage.unreachable.refused, "solution"),
        ("Refused in this run", &coverage.refused, "problem"),
        ("Cannot be planned", &coverage.unreachable.unplanned, "solution"),
        ("For another device", &coverage.unreachable.other_device, "solution"),
    ];
    let rows = kinds.into_iter().flat_map(|(kind, reasons, noun)| {
        reasons.iter().map(move |(reason, &number)| {
            [Piece::text(kind), Piece::text(reason), Piece::text(count(number, noun))]
        })
    });
    let columns = [("Not reached", Plain), ("Reason", Plain), ("Count", Number)];
    Part::table("Not reached", columns, rows, 50)
}
