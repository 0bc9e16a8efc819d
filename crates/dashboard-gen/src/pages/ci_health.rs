//! The health of the repository's own workflows.

use eval_core::liveness;
use eval_model::ci_health::{
    Concern, ConcernKind, Gate, GatePoint, Job, PassRate, Point, Run, Scheduled, Snapshot, Tally,
    Trend, Workflow,
};
use eval_model::{Timestamp, numbers};

use super::workflow_runs::{RunCharts, outcome_look, run_link, strip};
use crate::chart::{Plot, Slot, Timeline};
use crate::html::{Html, html};
use crate::state::State;
use crate::view::{Banner, Block, Card, CardEntry, Chart, Facts, Item, Page};
use crate::{Site, words};

pub(crate) const PAGE: &str = "ci-health/index.html";
/// How often the figures are collected.
const EVERY_HOURS: f64 = 6.0;
const MOST_WORKFLOWS: usize = 50;

fn watched(snapshot: &Snapshot) -> impl Iterator<Item = (&Workflow, &[Concern], Option<&Run>)> {
    let (gates, jobs) = (snapshot.critical.iter(), snapshot.workflows.iter());
    let gates = gates.map(|gate| (&gate.workflow, &*gate.concerns, gate.latest_main.as_ref()));
    gates.chain(jobs.map(|job| (&job.workflow, &*job.concerns, job.runs.first())))
}

fn look(concerns: &[Concern]) -> (State, &'static str) {
    match concerns.first().map(|concern| concern.kind) {
        None => (State::Passing, "Healthy"),
        Some(ConcernKind::Failing) => (State::Failing, "Failing"),
        Some(ConcernKind::Stuck) => (State::Broken, "Stuck in the queue"),
        Some(ConcernKind::Late) => (State::Late, "Late"),
        Some(ConcernKind::Unsteady) => (State::Flaky, "Unsteady"),
        Some(ConcernKind::Unknown) => (State::Partial, "Not judged"),
    }
}

fn badge((state, label): (State, &str)) -> Html {
    state.badge_saying(label)
}

fn standing(snapshot: &Snapshot, now: Timestamp) -> (State, &'static str) {
    let stale = liveness::is_late(snapshot.generated_at, EVERY_HOURS, now)
        .then_some((State::Late, "Stale"));
    let looks = watched(snapshot).map(|(_, concerns, _)| look(concerns));
    looks.chain(stale).min().unwrap_or((State::Unknown, "No workflows"))
}

fn ageing_badge(snapshot: &Snapshot, now: Timestamp) -> Html {
    let due = liveness::late_after(snapshot.generated_at, EVERY_HOURS);
    let then = badge(standing(snapshot, Timestamp::MAX));
    words::until((now <= due).then_some(due), badge(standing(snapshot, now)), &then)
}

pub(super) fn card(site: &Site) -> Option<Card> {
    let snapshot = Snapshot::newest(&site.ci_health.snapshots)?;
    let standing = standing(snapshot, site.now);
    let healthy = watched(snapshot).filter(|(_, concerns, _)| concerns.is_empty()).count();
    let marks = watched(snapshot).take(14).map(|(workflow, concerns, _)| {
        look(concerns).0.mark(Some(PAGE), words::name(workflow.name()))
    });
    let lines = vec![
        html!("{} of {} healthy", healthy, numbers::count(watched(snapshot).count(), "workflow")),
        html!("<span class=\"strip\">{}</span>", Html::join(marks, "")),
        words::moment(snapshot.generated_at),
    ];
    let badge = ageing_badge(snapshot, site.now);
    let is_old = liveness::is_late(snapshot.generated_at, EVERY_HOURS, site.now);
    let entry = CardEntry { name: Html::link(Some(PAGE), "CI health"), badge, lines, is_old };
    Some(Card { title: String::new(), state: standing.0, entries: vec![entry] })
}

/// The workflows that need a look. They leave the overall status alone, like an advisory suite.
pub(super) fn items(site: &Site, root: &str) -> Vec<Item> {
    let workflows = Snapshot::newest(&site.ci_health.snapshots).into_iter().flat_map(watched);
    let item = |(workflow, concerns, run): (&Workflow, &[Concern], Option<&Run>)| {
        let (state, label) = look(concerns);
        let mut item = Item::new(state, label, Html::text(words::name(workflow.name())));
        item.reasons =
            concerns.iter().map(|concern| words::clipped(&concern.message, 400)).collect();
        item.facts.add("Latest run", run.map(run_link));
        let place = Html::link(Some(format!("{root}{PAGE}")), "CI health");
        Item { place, advisory: true, ..item }
    };
    let troubled = workflows.filter(|(_, concerns, _)| !concerns.is_empty());
    let mut items: Vec<_> = troubled.take(MOST_WORKFLOWS).map(item).collect();
    items.sort_by_key(|item| item.state);
    items
}

pub(super) fn page(site: &Site) -> Page {
    let mut page = Page::new(PAGE, "CI health");
    let (Some(snapshot), Some(trend)) =
        (Snapshot::newest(&site.ci_health.snapshots), Trend::of(&site.ci_health.snapshots))
    else {
        page.lede = html!("No figures are stored. <code>owlet ci-health</code> collects them.");
        return page;
    };
    page.heading = html!("CI health {}", ageing_badge(snapshot, site.now));
    page.lede = words::dotted([
        Html::text(words::name(&snapshot.repo)),
        html!("the {} days to {}", snapshot.window_days, words::moment(snapshot.generated_at)),
        html!(
            "<a href=\"status.json\">status.json</a> · <a href=\"history.json\">history.json</a>"
        ),
    ]);
    let due = liveness::late_after(snapshot.generated_at, EVERY_HOURS);
    let text = html!("<b>Stale.</b> Newer figures were due by {}.", words::moment(due));
    let stale = Banner::new("stale", text);
    page.banners.push(Banner { after: (site.now <= due).then(|| words::iso(due)), ..stale });
    page.contents = true;

    let slot = |point: &Point| Slot {
        date: point.date.clone(),
        title: point.date.clone(),
        ..Slot::default()
    };
    let slots: Vec<_> = trend.points.iter().map(slot).collect();
    let charts = Charts { timeline: Timeline::new("days".to_owned(), &slots), trend };
    let at_home = |item| Item { place: Html::default(), advisory: false, ..item };
    let items = items(site, "../").into_iter().map(at_home);
    page.section("attention", "Needs a look", [Block::Items(items.collect())]);
    page.section("gating", "Workflows that gate merges", [gates(&snapshot.critical)]);
    page.section("scheduled", "Scheduled workflows", [scheduled(&snapshot.workflows)]);
    page.section("merge", "Merge time", merge_time(snapshot, &charts));
    let mut runs = RunCharts::new(&site.ci_health.snapshots);
    let gates = snapshot.critical.iter().take(MOST_WORKFLOWS);
    let gates = gates.flat_map(|gate| gate_detail(gate, &charts, runs.of(&gate.workflow)));
    page.section("trends", "Each gating workflow", gates);
    let scheduled = snapshot.workflows.iter().take(MOST_WORKFLOWS).filter_map(|scheduled| {
        let drawn = Some(runs.of(&scheduled.workflow)).filter(|drawn| !drawn.is_empty())?;
        Some([
            Block::Subheading(Html::text(words::name(scheduled.workflow.name()))),
            Block::Charts(drawn),
        ])
    });
    page.section("runs", "Each scheduled workflow", scheduled.flatten());
    page.timelines = runs.timelines;
    page.timelines.push(charts.timeline.into());
    page
}

fn percent(rate: Option<f64>) -> Html {
    rate.map_or_else(|| words::quiet("–"), |rate| html!("{:.0}%", rate * 100.0))
}

fn pass_rate(rate: PassRate) -> Html {
    let share = words::quiet(format!("{} of {}", rate.passed, rate.passed + rate.failed));
    html!("{}<br>{}", percent(rate.rate), share)
}

fn minutes(minutes: Option<f64>) -> Html {
    minutes.map_or_else(|| words::quiet("–"), |minutes| html!("{:.0} min", minutes))
}

fn describe(workflow: &Workflow, concerns: &[Concern], error: Option<&str>) -> Html {
    let said = words::quiet(words::clip(error.unwrap_or(&workflow.why), 300));
    let heading = html!("<b>{}</b> {}", words::name(workflow.name()), badge(look(concerns)));
    Html::join([heading, said], "<br>")
}

fn gates(gates: &[Gate]) -> Block {
    let columns = [
        ("Workflow", ""),
        ("Passes on main", "num"),
        ("On pull requests", "num wide"),
        ("Needed a re-run", "num"),
        ("Run time", "num wide"),
        ("Wait", "num wide"),
    ];
    Block::table("Workflows that gate merges", &columns, gates, MOST_WORKFLOWS, |gate| {
        let reruns = words::quiet(format!("{} of {}", gate.flaky.flaky, gate.flaky.commits));
        let (median, p90) = (minutes(gate.minutes_median), minutes(gate.minutes_p90));
        let figures = [
            pass_rate(gate.main),
            pass_rate(gate.pull_requests),
            html!("{}<br>{}", percent(gate.flaky.rate), reruns),
            html!("{}<br><span class=\"quiet\">p90 {}</span>", median, p90),
            minutes(gate.queued_median),
        ];
        let is_unread = gate.error.is_some() && gate.runs == 0;
        let figures = figures.map(|figure| if is_unread { words::quiet("–") } else { figure });
        let described = describe(&gate.workflow, &gate.concerns, gate.error.as_deref());
        [described].into_iter().chain(figures).collect::<Vec<_>>()
    })
}

fn jobs(workflow: &Workflow, jobs: Option<&[Job]>) -> Html {
    let jobs = jobs.unwrap_or_default().iter();
    let looks = jobs.map(|job| (job, outcome_look(job.outcome, job.conclusion.as_deref())));
    let mut shown: Vec<_> =
        looks.filter(|(_, look)| workflow.legs || look.0 < State::Passing).collect();
    shown.sort_by_key(|(_, look)| look.0);
    words::some(shown, 12, |(job, look)| {
        html!("{} {}", badge(look), Html::web_link(job.url.as_deref(), words::clip(&job.name, 100)))
    })
}

fn scheduled(workflows: &[Scheduled]) -> Block {
    let columns =
        [("Workflow", ""), ("Every", "num wide"), ("Latest run", "wide"), ("Recent runs", "num")];
    Block::table("Scheduled workflows", &columns, workflows, MOST_WORKFLOWS, |job| {
        let described = describe(&job.workflow, &job.concerns, job.error.as_deref());
        [
            Html::join([described, jobs(&job.workflow, job.jobs.as_deref())], "<br>"),
            job.workflow.every.map(|hours| html!("{} h", hours)).unwrap_or_default(),
            job.runs.first().map(run_link).unwrap_or_default(),
            strip(&job.runs),
        ]
    })
}

struct Charts {
    trend: Trend,
    timeline: Timeline,
}

impl Charts {
    fn of(&self, title: &str, unit: &str, value: impl Fn(&Point) -> Option<f64>) -> Option<Chart> {
        let values: Vec<_> =
            self.trend.points.iter().map(|point| value(point).unwrap_or(f64::NAN)).collect();
        let newest =
            values.iter().copied().rfind(|value| !value.is_nan()).filter(|_| values.len() > 1)?;
        let plot = Plot { values, is_percentage: unit == "%", ..Plot::default() };
        let svg = self.timeline.draw(&plot, &format!("{title} by day"))?;
        let value = Html::text(words::amount((newest * 10.0).round() / 10.0, Some(unit)));
        Some(Chart { title: Html::text(title), value, svg, ..Chart::default() })
    }
}

fn merge_time(snapshot: &Snapshot, charts: &Charts) -> Vec<Block> {
    let merge = &snapshot.merge_time;
    if let Some(error) = &merge.error {
        return vec![Block::note(format!("Not collected: {}", words::clip(error, 300)))];
    }
    let hours = |hours: Option<f64>| hours.map(|hours| format!("{hours:.1} h"));
    let mut figures = Facts::default();
    figures.add("Merged", merge.merged);
    figures.add("Median time to merge", hours(merge.hours_median));
    figures.add("90th percentile", hours(merge.hours_p90));
    figures.add("Open", merge.open);
    figures.add("Drafts", merge.open_drafts);
    figures.add("Open over 30 days", merge.open_over_30_days);
    let drawn = [
        charts.of("Median time to merge", "h", |point| point.merge.hours_median),
        charts.of("90th percentile", "h", |point| point.merge.hours_p90),
        charts.of("Open pull requests", "", |point| Some(point.merge.open? as f64)),
    ];
    vec![Block::Figures(figures), Block::Charts(drawn.into_iter().flatten().collect())]
}

fn gate_detail(gate: &Gate, charts: &Charts, of_runs: Vec<Chart>) -> [Block; 3] {
    let chart = |title, unit, figure: fn(&GatePoint) -> Option<f64>| {
        let factor = if unit == "%" { 100.0 } else { 1.0 };
        charts.of(title, unit, |point| {
            Some(figure(point.critical.get(&gate.workflow.file)?)? * factor)
        })
    };
    let drawn = [
        chart("Passes on main", "%", |point| point.main),
        chart("Passes on pull requests", "%", |point| point.pull_requests),
        chart("Commits that needed a re-run", "%", |point| point.flaky),
        chart("Median run time", "min", |point| point.minutes_median),
        chart("Median wait for a runner", "min", |point| point.queued_median),
    ];
    let failures = |tallies: &[Tally]| {
        let failed = tallies.iter().filter(|tally| tally.failed > 0);
        words::some(failed, 6, |Tally { name, passed, failed }| {
            html!("{} ({} of {})", words::clip(name, 100), failed, failed + passed)
        })
    };
    let mut facts = Facts::default();
    facts.add("Runs on main", (!gate.main_runs.is_empty()).then(|| strip(&gate.main_runs)));
    facts.add("Passes in the merge queue", gate.merge_queue.rate.map(|rate| percent(Some(rate))));
    facts.add("Jobs that failed on main", failures(&gate.failed_jobs));
    facts.add("Runners with failures", failures(&gate.runners));
    facts.add("Jobs of the latest run", jobs(&gate.workflow, gate.latest_main_jobs.as_deref()));
    let heading = Block::Subheading(Html::text(words::name(gate.workflow.name())));
    [
        heading,
        Block::Facts(facts),
        Block::Charts(of_runs.into_iter().chain(drawn.into_iter().flatten()).collect()),
    ]
}
