//! Operators: what passed, and the speedups of each mode apart.

use std::collections::HashMap;

use eval_core::pipeline::speedups::{
    self, Operator, Phase, PhaseResult, Standing, Statistics, Tier,
};
use eval_model::{IndexMap, Record, Row, Verdict};
use serde_json::Value;

use super::details::text;
use crate::html::{Html, html};
use crate::state::State;
use crate::suite::At;
use crate::view::{Block, Facts, Table};
use crate::words;

const MOST_TIERS: usize = 3;
const MOST_OPERATORS: usize = 250;

pub(super) fn blocks(suite: &At<'_>, record: &Record) -> Vec<Block> {
    let tiers = speedups::tiers(record);
    let loose = record.rows.iter().filter(|row| tiers.iter().all(|tier| tier.entry != row.entry));
    let of_tiers = tiers.iter().take(MOST_TIERS).flat_map(|tier| tier_blocks(suite, record, tier));
    of_tiers.chain([without_registry(suite, loose)]).collect()
}

fn tier_blocks(suite: &At<'_>, record: &Record, tier: &Tier) -> [Block; 4] {
    let mut totals = Facts::default();
    for phase in Phase::ALL {
        let rate = tier.pass_rate(phase).map(|rate| format!("{} of {}", rate.passed, rate.total));
        totals.add(
            if phase == Phase::Structure {
                "Files present".to_owned()
            } else {
                format!("Passed {}", phase.name())
            },
            rate.unwrap_or_default(),
        );
    }
    let modes = tier.speedups();
    for mode in &modes {
        totals.add(
            format!("Geometric mean speedup, {} mode", words::name(&mode.mode)),
            times(mode.over_rows.geomean),
        );
    }
    // Each operator leads to its worst row, or else to one with a speedup.
    let mut rows: Vec<_> = record.rows.iter().filter(|row| row.entry == tier.entry).collect();
    rows.sort_by_key(|row| (row.verdict == Verdict::Fail, row.metrics.contains_key("speedup")));
    let targets: HashMap<_, _> =
        rows.into_iter().filter_map(|row| Some((row.params.get("op")?, row))).collect();
    let mut operators: Vec<_> = tier.operators.iter().collect();
    operators.sort_by_key(|operator| operator.phases.values().map(|result| look(result).0).min());
    let row = |operator: &Operator| {
        let href = targets.get(&operator.name).and_then(|row| suite.cell_href(&row.key()));
        let reason = operator
            .phases
            .values()
            .find_map(|result| result.reason.as_deref())
            .unwrap_or_default();
        let name = Html::join(
            [Html::link(href, words::code(&operator.name)), words::quiet(words::clip(reason, 160))],
            "<br>",
        );
        let phases = Phase::ALL.map(|phase| {
            operator.phases.get(&phase).map(|result| badge(phase, result)).unwrap_or_default()
        });
        let category = Html::text(words::name(operator.category.as_deref().unwrap_or_default()));
        let by_mode: Vec<_> = operator
            .speedups
            .keys()
            .filter_map(|mode| Some((mode.as_str(), operator.statistics(mode)?)))
            .collect();
        [name, category]
            .into_iter()
            .chain(phases)
            .chain(figures(&by_mode, modes.len() > 1))
            .collect::<Vec<_>>()
    };
    let named = [
        ("Operator", ""),
        ("Category", "wide"),
        ("Files", ""),
        ("Correctness", ""),
        ("Benchmark", "wide"),
    ];
    let note = if modes.is_empty() {
        ""
    } else {
        "A speedup above 1× is faster than the reference. Modes are never compared with each other."
    };
    [
        Block::Subheading(Html::text(words::name(&tier.entry))),
        Block::Figures(totals),
        Table::of("Operators", &[&named[..], &FIGURES].concat(), operators, MOST_OPERATORS, row),
        Block::note(note),
    ]
}

/// Speedups that an ordinary entry measured.
fn without_registry<'a>(suite: &At<'_>, rows: impl Iterator<Item = &'a Row>) -> Block {
    let mut groups: IndexMap<_, (&Row, Vec<f64>)> = IndexMap::new();
    for (row, speedup) in
        rows.filter_map(|row| Some((row, row.metrics.get("speedup")?.value.as_f64()?)))
    {
        let about = row.details.get("speedup").unwrap_or(&Value::Null);
        groups
            .entry((&row.entry, text(&about["op"]), text(&about["mode"])))
            .or_insert((row, Vec::new()))
            .1
            .push(speedup);
    }
    let columns = [&[("Operator", "")][..], &FIGURES].concat();
    Table::of(
        "Speedups",
        &columns,
        groups,
        MOST_OPERATORS,
        |((entry, operator, mode), (row, values))| {
            let name = Html::link(
                suite.cell_href(&row.key()),
                words::code(format!("{entry} {operator}").trim_end()),
            );
            [name]
                .into_iter()
                .chain(figures(Statistics::of(values).map(|all| (&*mode, all)).as_slice(), true))
                .collect::<Vec<_>>()
        },
    )
}

const FIGURES: [(&str, &str); 6] = [
    ("Mode", "wide"),
    ("Speedup, geometric mean", "num"),
    ("Mean", "num wide"),
    ("Median", "num wide"),
    ("Least", "num wide"),
    ("Most", "num wide"),
];

/// A line for each mode in each of [`FIGURES`].
fn figures(by_mode: &[(&str, Statistics)], names_modes: bool) -> [Html; 6] {
    let column = |pick: fn(&Statistics) -> Option<f64>| {
        Html::join(by_mode.iter().map(|(_, all)| times(pick(all))), "<br>")
    };
    let modes =
        by_mode.iter().filter(|_| names_modes).map(|(mode, _)| Html::text(words::name(mode)));
    [
        Html::join(modes, "<br>"),
        column(|all| all.geomean),
        column(|all| Some(all.mean)),
        column(|all| Some(all.median)),
        column(|all| Some(all.min)),
        column(|all| Some(all.max)),
    ]
}

fn times(speedup: Option<f64>) -> Html {
    speedup.map_or_else(|| words::quiet("–"), |speedup| html!("{:.2}×", speedup))
}

fn look(result: &PhaseResult) -> (State, &'static str) {
    match result.standing {
        Standing::Passed => (State::Passing, "passed"),
        Standing::Failed => (State::Failing, "failed"),
        Standing::Missing => (State::Failing, "missing"),
        Standing::Skipped => (State::Partial, "skipped"),
        Standing::Blocked => (State::Skipped, "blocked"),
    }
}

/// That its files exist is no pass of the operator.
fn badge(phase: Phase, result: &PhaseResult) -> Html {
    match (phase, look(result)) {
        (Phase::Structure, (State::Passing, _)) => words::quiet("present"),
        (_, (state, word)) => state.badge_saying(word),
    }
}
