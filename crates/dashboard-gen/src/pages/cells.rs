//! A suite's current cells, each with how near it is to its bounds.

use eval_model::{Better, Check, Metric, Policy, Row, Value, Verdict, numbers};

use super::paging::{numbered, pager, suite_page};
use crate::html::{Html, html};
use crate::layout::Presence;
use crate::state::State;
use crate::suite::{At, SuiteView};
use crate::view::{Block, Listing, Page, Section};
use crate::words;

pub(super) const PER_PAGE: usize = 400;
const ON_SUITE_PAGE: usize = 60;
/// With less headroom than this, in percent, a passing bound is pointed out.
const NEAR: f64 = 5.0;

#[derive(Clone, Copy)]
pub(super) enum Listed<'a> {
    Ran(&'a Row),
    /// By its position.
    NotRun(usize),
}

impl<'a> Listed<'a> {
    pub(super) fn row(&self) -> Option<&'a Row> {
        if let Self::Ran(row) = self { Some(row) } else { None }
    }
}

/// Worst first, and then those nearest to a bound.
pub(super) fn ordered<'a>(suite: &SuiteView<'a>) -> Vec<Listed<'a>> {
    let rows = suite.measured.iter().flat_map(|(_, record)| &record.rows);
    let rows = rows.filter(|row| !row.is_about_run());
    let any_regressed = suite.judged.open_findings().next().is_some();
    let rank = |row: &Row| {
        let is_regressed = any_regressed && suite.is_regressed(&row.key());
        let state =
            State::of_row(row).min(if is_regressed { State::Regressed } else { State::Unknown });
        (row.verdict != Verdict::Fail, row.verdict != Verdict::Skip, state)
    };
    let room = |row| tightest(row).and_then(headroom).unwrap_or(f64::INFINITY);
    let mut rows: Vec<_> = rows.map(|row| (row, rank(row), room(row))).collect();
    rows.sort_by(|a, b| a.1.cmp(&b.1).then(a.2.total_cmp(&b.2)));
    let failed = rows.partition_point(|(row, ..)| row.verdict == Verdict::Fail);
    let mut listed: Vec<_> = rows.into_iter().map(|(row, ..)| Listed::Ran(row)).collect();
    let not_run = suite.layout.presence.iter().enumerate();
    let not_run = not_run.filter(|(_, it)| **it == Presence::NotRun);
    let mut not_run: Vec<_> = not_run.map(|(position, _)| position).collect();
    not_run.sort_by_key(|&position| suite.standing(suite.cell(position).0).is_none());
    listed.splice(failed..failed, not_run.into_iter().map(Listed::NotRun));
    listed
}

pub(super) fn section(suite: &At<'_>, rows: &[Listed<'_>]) -> Section {
    let Some((run, _)) = suite.measured.filter(|_| !rows.is_empty()) else {
        return Section::default();
    };
    let title = if suite.is_old() { "Cells when last measured" } else { "Cells" };
    let is_cut = rows.len() > ON_SUITE_PAGE;
    let all = is_cut.then(|| Html::link(Some("cells.html"), format!("All {} cells", rows.len())));
    let table = table(suite, &rows[..rows.len().min(ON_SUITE_PAGE)]);
    Section::new("cells", title, [table, Block::Note(all.unwrap_or_default())])
        .with_aside(html!("{}, worst and nearest to a bound first", suite.run_link(run)))
        .part_of(is_cut.then(|| Listing::of("cell", suite.name())))
}

pub(super) fn page(suite: &At<'_>, rows: &[Listed<'_>], number: usize) -> Page {
    let mut page =
        suite_page(suite, &numbered("cells", number), format!("Cells of {}", suite.name()));
    page.lede = match suite.measured.filter(|_| !rows.is_empty()) {
        Some((run, _)) => html!("The run of {}, worst first.", suite.run_link(run)),
        None => Html::text("No cell has run."),
    };
    let pages = rows.len().div_ceil(PER_PAGE).max(1);
    let pager = || pager(number, pages, |number| numbered("cells", number));
    let shown = rows.chunks(PER_PAGE).nth(number).unwrap_or_default();
    let section = Section::new("cells", "", [pager(), table(suite, shown), pager()]);
    page.add(section.part_of(Some(Listing::of("cell", suite.name()))));
    page
}

fn table(suite: &At<'_>, rows: &[Listed<'_>]) -> Block {
    let columns = [
        ("Verdict", "tight"),
        ("Cell", ""),
        ("Metric", "wide"),
        ("Value", "num wide"),
        ("Bound", "num wide"),
        ("Headroom", "num"),
    ];
    Block::table("Cells", &columns, rows, PER_PAGE, |listed| match *listed {
        Listed::Ran(row) => ran(suite, row),
        Listed::NotRun(position) => {
            let (key, past) = suite.cell(position);
            let last = suite.last_run_of(past).map(|run| suite.runs[run].run.date());
            let last =
                words::quiet(last.map(|date| format!("last ran {date}")).unwrap_or_default());
            let mut row: [Html; 6] = Default::default();
            row[0] = suite.cell_badges(position);
            row[1] = Html::join([suite.cell_link(key), last], "<br>");
            row
        }
    })
}

fn ran(suite: &At<'_>, row: &Row) -> [Html; 6] {
    let key = row.key();
    let has_trend = |(name, metric): &(&String, &Metric)| {
        matches!(metric.direction(name), Some(Better::Lower | Better::Higher))
    };
    let directed = row.metrics.iter().find(has_trend);
    // A checksum that matches says less than a time does.
    let is_telling =
        |check: &&Check| differs(check) || headroom(check).is_some() || directed.is_none();
    let check = tightest(row).filter(is_telling);
    let name =
        check.map(|check| &check.metric).or(directed.or(row.metrics.first()).map(|(name, _)| name));
    let metric = name.and_then(|name| row.metrics.get(name));
    let unit = metric.and_then(|metric| metric.unit.as_deref());
    let is_exact = check.is_some_and(|check| check.policy == Policy::Equal);
    let said =
        row.reasons.first().filter(|_| row.verdict != Verdict::Record).or(row.warnings.first());
    let said = words::quiet(words::clip(said.map_or("", |said| said), 200));
    let doubt = suite.measured.and_then(|(run, _)| suite.runs[run].disturbed.cell(&key));
    let doubt = doubt.filter(|_| directed.is_some()).map(words::disturbed);
    let position = suite.position_of_cell(&key);
    [
        position.map_or_else(|| suite.row_badge(row), |position| suite.cell_badges(position)),
        Html::join([suite.cell_link(&key), said].into_iter().chain(doubt), "<br>"),
        words::clipped(name.map_or("", |name| name), 60),
        metric.map(|metric| value(&metric.value, unit, is_exact)).unwrap_or_default(),
        check.map(|check| bound(check, unit)).unwrap_or_default(),
        check.map(meter).unwrap_or_default(),
    ]
}

/// How far the value may move before it fails, in percent of the bound or of its tolerance. Negative past it.
fn headroom(check: &Check) -> Option<f64> {
    let (bound, observed) = (check.bound.as_ref()?.as_f64()?, check.observed.as_ref()?.as_f64()?);
    let room = match check.policy {
        Policy::Max => bound - observed,
        Policy::Min => observed - bound,
        _ => {
            let tolerance = check.tolerance.filter(|tolerance| *tolerance > 0.0)?;
            return Some((1.0 - (observed - bound).abs() / tolerance) * 100.0)
                .filter(|it| it.is_finite());
        }
    };
    Some(room / bound.abs() * 100.0).filter(|percent| percent.is_finite())
}

fn differs(check: &Check) -> bool {
    let both = check.bound.as_ref().zip(check.observed.as_ref());
    check.policy == Policy::Equal
        && headroom(check).is_none()
        && both.is_some_and(|(bound, observed)| !bound.matches(observed))
}

fn tightest(row: &Row) -> Option<&Check> {
    let room = |check: &Check| {
        if differs(check) { f64::NEG_INFINITY } else { headroom(check).unwrap_or(f64::INFINITY) }
    };
    row.checks.iter().min_by(|a, b| room(a).total_cmp(&room(b)))
}

pub(super) fn value(value: &Value, unit: Option<&str>, is_exact: bool) -> Html {
    match value {
        _ if value.is_non_finite() => Html::text("not finite"),
        Value::Float(_) if is_exact => Html::text(value.to_string().trim_end_matches(".0")),
        _ => words::clipped(&numbers::with_unit(value, unit), 70),
    }
}

pub(super) fn bound(check: &Check, unit: Option<&str>) -> Html {
    let sign = match check.policy {
        Policy::Max => "≤",
        Policy::Min => "≥",
        _ => "=",
    };
    let shown = |bound| {
        let tolerance = check.tolerance.map(|it| format!(" ± {}", numbers::short(it)));
        html!("{} {}{}", sign, value(bound, unit, check.policy == Policy::Equal), tolerance)
    };
    check.bound.as_ref().map_or_else(|| words::quiet("present"), shown)
}

pub(super) fn meter(check: &Check) -> Html {
    match headroom(check) {
        Some(room) if room < 0.0 => html!("<span class=\"worse\">{:.1}% past</span>", -room),
        Some(room) => html!(
            "<span class=\"room{}\"><span class=\"meter\"><span style=\"width:{:.0}%\"></span></span><span>{:.1}%</span></span>",
            if room < NEAR { " near" } else { "" },
            (room * 2.0).clamp(3.0, 100.0),
            room,
        ),
        None if differs(check) => html!("<span class=\"worse\">differs</span>"),
        None if check.observed.is_none() => words::quiet("absent"),
        None if check.policy == Policy::Equal && check.bound.is_some() => words::quiet("exact"),
        None => Html::default(),
    }
}
