//! A finding's own page: whether it is real, what it touches, and what to do about it.

use std::collections::BTreeSet;

use eval_model::numbers::count;
use eval_model::{Finding, Scope, Shift};

use super::measured::Measured;
use super::paging::suite_page;
use super::{lasting, metrics};
use crate::html::{Html, html};
use crate::state::State;
use crate::suite::{At, finding_file};
use crate::view::{Banner, Block, Page, Section};
use crate::words;

const CHARTS: usize = 6;
const LISTED_SERIES: usize = 400;

pub(super) fn page(suite: &At<'_>, finding: &Finding) -> Page {
    let mut page = suite_page(suite, &finding_file(finding), format!("Finding {}", finding.id));
    page.crumbs.push(suite.link("index.html#lasting", "lasting changes"));
    let badge = match finding.is_open() {
        true => State::Regressed.badge_saying(lasting::kind(finding)),
        false => finding.shifts.first().map(lasting::standing).unwrap_or_default(),
    };
    page.heading = html!("{} {}", lasting::title(finding), badge);
    let runs = [&finding.last_good, &finding.first_bad];
    if runs.iter().all(|run| suite.position_of(run).is_some()) {
        page.lede = suite.compare_link(runs.map(|run| &*run.id), "Compare the runs on either side");
    }
    page.banners.extend(accepted(suite, finding));
    let mut facts = lasting::facts(suite, finding);
    facts.add("Finding", words::code(&finding.id));
    facts.add("What its cells share", shared(finding));
    page.section("facts", "", [Block::Facts(facts)]);
    add_charts(&mut page, suite, finding);
    page.section("next", "What to do", finding.is_open().then(|| commands(suite, finding)));
    let series = Html::text(format!("{} series, worst first", finding.shifts.len()));
    page.add(Section::new("cells", "Its cells", [table(suite, finding)]).with_aside(series));
    page
}

/// By month, for a finding that is older than the charted runs.
fn add_charts(page: &mut Page, suite: &At<'_>, finding: &Finding) {
    let by_month = suite.slot_of(&finding.last_good).is_none() && !suite.long_view.is_empty();
    let timeline = if by_month { suite.timeline_of_months() } else { suite.timeline() };
    let chart = |shift: &Shift| {
        let cell = Measured::named(suite, &shift.key)?.only(finding);
        let name = suite.cell_link(&shift.key);
        match by_month {
            true => cell.long_chart(&shift.metric, name),
            false => cell.chart(&shift.metric, &timeline, name),
        }
    };
    let charts: Vec<_> = finding.shifts.iter().filter_map(chart).take(CHARTS).collect();
    if !charts.is_empty() {
        let months = || Block::note("Each point is the median of a month's scheduled runs.");
        let key = if by_month { months() } else { metrics::legend() };
        page.section("charts", "", [Block::Charts(charts), key]);
        page.timelines.push(timeline);
    }
}

fn accepted(suite: &At<'_>, finding: &Finding) -> Option<Banner> {
    let reasons = finding.shifts.iter().filter_map(|shift| suite.accepted_for(finding, shift));
    let reasons: BTreeSet<_> = reasons.collect();
    let word = if finding.is_open() { "Partly accepted" } else { "Accepted" };
    let told = words::some(&reasons, 5, |reason| words::clipped(reason, 700));
    (!reasons.is_empty()).then(|| Banner::new("info", html!("<b>{}:</b> {}", word, told)))
}

/// Empty for a single cell.
fn shared(finding: &Finding) -> Html {
    let Scope { cells, cell: None, family, entry, part, others, device, .. } = &finding.scope
    else {
        return Html::default();
    };
    let first = finding.shifts.first().map(|shift| &shift.metric);
    let metric = first.filter(|&first| finding.shifts.iter().all(|shift| shift.metric == *first));
    let traits = [
        ("the workload", entry.as_ref()),
        ("the name", part.as_ref()),
        ("the metric", metric),
        ("the device", device.as_ref()),
    ];
    let traits = traits.map(|(what, name)| Some(html!("{} {}", what, words::code(name?))));
    let reach = match family {
        Some(all) if *others > 0 => format!("{cells} of {all} such cells moved, and {others} more"),
        Some(all) => format!("{cells} of {all} such cells moved, and no others"),
        None => format!("no workload or name sets these {} apart", count(*cells, "cell")),
    };
    Html::join([Html::join(traits.into_iter().flatten(), ", "), words::quiet(reach)], "<br>")
}

fn commands(suite: &At<'_>, finding: &Finding) -> Block {
    let bisect = lasting::bisect_command(suite, finding).map(|it| ("To find the commit:", it));
    let accept = suite.settings.acknowledge_command(&["--finding", &finding.id]);
    let purpose = "To accept it, with your reason for WHY; then commit the file that this changes:";
    Block::commands(bisect.into_iter().chain([(purpose, accept)]))
}

fn table(suite: &At<'_>, finding: &Finding) -> Block {
    let row = |shift: &Shift| {
        let level = |level| Html::text(words::amount(level, shift.unit.as_deref()));
        let series = html!("{} {}", suite.cell_link(&shift.key), words::clip(&shift.metric, 100));
        let doubt = shift.disturbed.as_deref().map(words::disturbed);
        [
            Html::join([series].into_iter().chain(doubt), "<br>"),
            level(shift.before),
            level(shift.after),
            words::movement(shift.percent, shift.kind),
            words::quiet(lasting::evidence(shift)),
            lasting::standing(shift),
        ]
    };
    let columns = [
        ("Series", ""),
        ("Before", "num wide"),
        ("After", "num wide"),
        ("Change", "num"),
        ("Evidence", "wide"),
        ("Now", "num"),
    ];
    Block::table("Series that moved", &columns, &finding.shifts, LISTED_SERIES, row)
}
