//! `owlet acknowledge`.

use std::collections::HashSet;

use anyhow::bail;
use eval_core::watch;
use eval_model::numbers::with_unit;
use eval_model::suite::{REASON_PLACEHOLDER, Suite};
use eval_model::{Acknowledgement, Analysis, Finding, History, MoveKind, Shift, ShiftState};
use evaluator::files;
use planner::{BaselinesFrom, Overrides};

use super::changes::source::Source;
use crate::exit::Exit;
use crate::past::Judged;
use crate::settings::SuiteArgs;
use crate::surroundings;

/// Accept a lasting regression at its present level
///
/// The level and the reason go to a file in config/, for review. Once that is merged the regression
/// leaves the issue, and a further move the wrong way alerts again.
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("what").required(true).args(["cell", "finding", "all"])),
    after_help = "Examples:
  owlet acknowledge gemm::f32/128 --metric latency_ms --reason 'the fix for NaN inputs costs 7%'
  owlet acknowledge --finding 2026-06-10 --reason 'ROCm 7.2 is slower; reported upstream'"
)]
pub(crate) struct Args {
    /// The cell, as <entry>::<cell>
    cell: Option<String>,
    /// Every regression of this finding, given by its id or by the date or id of its first bad run
    #[arg(long, value_name = "ID")]
    finding: Option<String>,
    /// Every open regression of the suite
    #[arg(long)]
    all: bool,
    /// Only this metric
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Why it is accepted
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    reason: String,
    /// Accept this level, in the metric's unit, without reading a history
    #[arg(long, value_name = "NUMBER", requires_all = ["cell", "metric"], allow_negative_numbers = true, value_parser = level)]
    level: Option<f64>,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    source: Source,
}

fn reason(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned())
        .filter(|text| !text.is_empty() && text != REASON_PLACEHOLDER)
        .ok_or("say why, in your own words, for whoever reviews it")
}

fn level(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|level: &f64| level.is_finite())
        .ok_or("write a finite number, without its unit")
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let config = args.suite.config()?;
    let name = args.source.suite_name(&config, args.suite.suite.as_deref());
    let suite = if config.path().is_some() {
        config.suite(
            Some(&name),
            &Overrides { baselines: BaselinesFrom::Nowhere, ..Overrides::default() },
        )?
    } else {
        let (suite, faults) = config.suite_of_records(&name);
        faults.first().map_or(Ok(suite), |fault| Err(anyhow::anyhow!("{fault}")))?
    };
    let entries = match (&args.cell, &args.metric, args.level) {
        (Some(cell), Some(metric), Some(level)) => vec![stated(cell, metric, level, &args.reason)?],
        _ => {
            let look = |past: Judged| args.entries(&past.history, &past.state.analysis);
            args.source.find(&config, &suite, look).await?
        }
    };
    if entries.is_empty() {
        say!("That is already acknowledged in {}.", suite.acknowledged_path.display());
        return Ok(Exit::Success);
    }
    add(&suite, &entries)?;
    for entry in &entries {
        let level = with_unit(&entry.level.into(), entry.unit.as_deref());
        say!("Accepted {}  {}  at {level}", entry.cell, entry.metric);
    }
    say!("Commit {}; the next run reads it.", suite.acknowledged_path.display());
    Ok(Exit::Success)
}

fn stated(cell: &str, metric: &str, level: f64, reason: &str) -> anyhow::Result<Acknowledgement> {
    anyhow::ensure!(cell.contains("::"), "{cell} names no cell; write it as <entry>::<cell>");
    let mut entry = Acknowledgement::default();
    (entry.cell, entry.metric, entry.reason) =
        (cell.to_owned(), metric.to_owned(), reason.to_owned());
    (entry.level, entry.as_of) = (level, Some(surroundings::now()?));
    Ok(entry)
}

impl Args {
    /// One entry for each chosen series; none if all are acknowledged already.
    fn entries(
        &self,
        history: &History,
        analysis: &Analysis,
    ) -> anyhow::Result<Vec<Acknowledgement>> {
        // An open regression outlives the runs of its cell.
        let has_moved = |key| {
            analysis
                .findings
                .iter()
                .flat_map(|finding| &finding.shifts)
                .any(|shift| shift.key == key)
        };
        let is_known = |key| history.cells().contains_key(key) || has_moved(key);
        if let Some(cell) = self.cell.as_ref().filter(|cell| !is_known(history.current_key(cell))) {
            let remedy = decode::yaml::suggestion(cell, history.cells().keys().map(String::as_str));
            bail!("the history has no cell {cell}; {remedy}");
        }
        let regressions = || {
            let shifts = analysis
                .findings
                .iter()
                .flat_map(|finding| finding.shifts.iter().map(move |shift| (finding, shift)));
            shifts.filter(|(_, shift)| shift.kind == MoveKind::Regression)
        };
        // An id is a date too, and must not take in another finding that began on it.
        let is_id = |name: &String| regressions().any(|(finding, _)| finding.id == *name);
        let by_id = self.finding.as_ref().is_some_and(is_id);
        let chosen: Vec<&Shift> = regressions()
            .filter(|(finding, shift)| self.chooses(history, finding, shift, by_id))
            .map(|(_, shift)| shift)
            .collect();
        // A slight one may grow, and can be accepted by name.
        let stands = |shift: &Shift| {
            shift.state == ShiftState::Open || (shift.state == ShiftState::Noted && !self.all)
        };
        let mut seen = HashSet::new();
        let standing =
            chosen.iter().filter(|shift| stands(shift) && seen.insert((&shift.key, &shift.metric)));
        let entries: Vec<_> =
            standing.map(|shift| watch::acknowledgement(history, shift, &self.reason)).collect();
        if entries.is_empty() && !chosen.iter().any(|shift| shift.state == ShiftState::Acknowledged)
        {
            let open = analysis.findings.iter().filter(|finding| finding.is_open()).take(10);
            let line = |finding: &Finding| {
                let Finding { id, title, shifts, .. } = finding;
                format!(
                    "\n  finding {id}: {title}; the worst is {}  {}",
                    shifts[0].key, shifts[0].metric
                )
            };
            let open: String = open.map(line).collect();
            let open = if open.is_empty() {
                " None is open.".to_owned()
            } else {
                format!(" These are open:{open}")
            };
            bail!(
                "no standing regression matches; for one that the history does not show, give --metric and --level.{open}"
            );
        }
        Ok(entries)
    }

    fn chooses(&self, history: &History, finding: &Finding, shift: &Shift, by_id: bool) -> bool {
        let is_named = |name: &String| match by_id {
            true => *name == finding.id,
            false => *name == finding.first_bad.id || *name == finding.first_bad.date(),
        };
        self.cell.as_ref().is_none_or(|cell| history.current_key(cell) == shift.key)
            && self.metric.as_ref().is_none_or(|metric| *metric == shift.metric)
            && self.finding.as_ref().is_none_or(is_named)
    }
}

/// Adds `entries` to the suite's file of acknowledgements.
pub(crate) fn add(suite: &Suite, entries: &[Acknowledgement]) -> anyhow::Result<()> {
    let path = &suite.acknowledged_path;
    let _lock = files::lock_for_change(path)?;
    files::write_whole(path, planner::acknowledged_text_with(path, entries)?)
}
