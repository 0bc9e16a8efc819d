//! The morning page: how each area stands, then what needs a look.

use eval_model::numbers::count;
use eval_model::{Counts, IndexMap};

use super::{attention, banners, changes, ci_health, grid, speed};
use crate::html::{Html, html};
use crate::layout::Presence;
use crate::state::State;
use crate::suite::{At, SuiteView, overall};
use crate::view::{Block, Card, CardEntry, Item, Page, Section};
use crate::{Site, words};

const ITEMS_PER_SUITE: usize = 8;
/// The list's share of the 200 KB that the page may have.
const ITEM_BYTES: usize = 60_000;
const NOTE_BYTES: usize = 15_000;
/// With more suites than this, each gets less room.
const MANY_SUITES: usize = 24;

pub(super) fn page(site: &Site, suites: &[SuiteView<'_>]) -> Page {
    let seen: Vec<_> = suites.iter().map(|suite| suite.seen_from("")).collect();
    let gating = || suites.iter().filter(|suite| !suite.advisory);
    let due = gating().filter_map(SuiteView::due).min();
    let [(state, label), (later_state, later_label)] =
        [gating().any(SuiteView::is_late), true].map(|is_late| headline(suites, is_late));
    let mut page = Page::new("index.html", &label);
    let later = later_state.with_glyph("overall", &later_label);
    let heading = words::until(due, state.with_glyph("overall", &label), &later);
    page.heading = html!("{}{}", heading, words::as_of(site.now));
    page.later_title = due.map(|due| (words::iso(due), later_label));
    page.lede = words::until(due, lede(&seen, false), &lede(&seen, true));
    page.banners =
        seen.iter().filter(|suite| !suite.advisory).flat_map(banners::trial).take(3).collect();
    page.banners.extend(banners::ageing(seen.iter().filter(|suite| !suite.advisory)));
    page.section("areas", "", [Block::Cards(cards(site, &seen))]);
    if suites.iter().all(|suite| suite.runs.is_empty()) {
        page.add(getting_started());
    }
    page.add(needs_a_look(site, &seen));
    page.add(what_changed(&seen));
    let mut with_runs = seen.iter().filter(|suite| !suite.runs.is_empty() && !suite.advisory);
    if let (Some(only), None) = (with_runs.next(), with_runs.next()) {
        page.add(grid::section(only, &grid::ordered(only), 14));
    }
    page.add(attention::set_aside(site.set_aside(), 30, 300));
    page
}

fn headline(suites: &[SuiteView<'_>], is_late: bool) -> (State, String) {
    match overall(suites) {
        (state, label) if !is_late => (state, label.to_owned()),
        (state, label) if state < State::Late => (state, format!("{label}, and late")),
        _ => (State::Late, State::Late.label().to_owned()),
    }
}

/// Once a run `is_overdue` by the reader's clock, nothing is said to be passing.
fn lede(suites: &[At<'_>], is_overdue: bool) -> Html {
    let Some(newest) =
        suites.iter().filter_map(|suite| Some(suite.runs.last()?.run.generated_at)).max()
    else {
        return Html::text("No run has been stored.");
    };
    let gating = || suites.iter().filter(|suite| !suite.advisory);
    let latest = || gating().filter_map(|suite| suite.history.latest());
    let failing =
        latest().flat_map(|record| &record.rows).filter(|row| row.is_regression()).count();
    let open = gating().flat_map(|suite| suite.judged.open_findings()).count();
    let standing = gating().map(|suite| suite.judged.standing.len()).sum();
    let (old, current): (Vec<_>, Vec<_>) = gating().partition(|it| is_overdue || it.is_old());
    let total = |suites: &[&At<'_>], pick: fn(Counts) -> usize| -> usize {
        let results = suites.iter().filter_map(|suite| Some(suite.runs[suite.measured?.0].counts));
        results.map(pick).sum()
    };
    let (pass, record) = (total(&current, Counts::true_passes), total(&current, |it| it.record));
    let skip = total(&current, Counts::true_skips);
    let old = total(&old, |it| it.true_passes() + it.record + it.true_skips());
    let not_run: usize = gating().map(not_run).sum();
    let excused = eval_model::words::excused(latest().flat_map(|record| &record.rows).collect());
    let idle = gating().filter(|suite| suite.runs.is_empty()).count();
    let parts = [
        (failing, format!("{} failing", count(failing, "cell"))),
        (standing, format!("{} not cleared", count(standing, "earlier failure"))),
        (open, count(open, "lasting regression")),
        (not_run, format!("{not_run} not run")),
        (old, count(old, "old result")),
        (pass, format!("{pass} passing")),
        (record, format!("{record} without a baseline")),
        (skip, format!("{skip} skipped")),
        (idle, format!("{} with no runs yet", count(idle, "suite"))),
    ];
    let parts = parts.into_iter().filter(|part| part.0 > 0).map(|part| Html::text(part.1));
    words::dotted(
        parts.chain(excused.map(Html::text)).chain([html!("newest run {}", words::moment(newest))]),
    )
}

fn not_run(suite: &At<'_>) -> usize {
    suite.layout.presence.iter().filter(|it| **it == Presence::NotRun).count()
}

fn cards(site: &Site, suites: &[At<'_>]) -> Vec<Card> {
    // A suite that names no area gets a card of its own.
    let mut areas: IndexMap<Result<&str, &str>, Vec<&At<'_>>> = IndexMap::new();
    suites.iter().for_each(|suite| {
        areas.entry(suite.settings.area.as_deref().ok_or(suite.name())).or_default().push(suite)
    });
    let with_strips = suites.len() <= MANY_SUITES;
    let cards = areas.into_iter().map(|(area, members)| {
        let worst = members.iter().map(|suite| (suite.advisory, suite.state())).min();
        Card {
            title: words::name(area.unwrap_or_default()),
            state: worst.map_or(State::Unknown, |(_, state)| state),
            entries: members.iter().map(|suite| card_entry(suite, with_strips)).collect(),
        }
    });
    cards.chain(ci_health::card(site)).collect()
}

fn card_entry(suite: &At<'_>, with_strip: bool) -> CardEntry {
    let mut lines = Vec::new();
    if let Some(newest) = suite.runs.last() {
        let commit = suite.commit(newest.run.commit.as_deref());
        let lost = Some(not_run(suite)).filter(|lost| *lost > 0).map(|it| html!("{} not run", it));
        lines.push(words::dotted([words::results(newest)].into_iter().chain(lost).chain([commit])));
        let proven = suite.measured.and_then(|(_, it)| workloads::sweep::proven_in_words(it));
        lines.extend(proven.map(Html::text));
        lines.extend(with_strip.then(|| {
            suite.strip(14, |run| (State::of_run(suite.runs[run].status), suite.run_label(run)))
        }));
        lines.push(words::moment(newest.run.generated_at));
        lines.extend(speed::in_one_line(suite).filter(|_| with_strip));
    }
    CardEntry { name: suite.home(), badge: suite.badges(), lines, is_old: suite.is_old() }
}

fn getting_started() -> Section {
    let steps = [
        html!("Run <code>owlet nightly</code>. It stores the run and builds this page again."),
        html!(
            "Bless the results with <code>owlet refresh-baselines</code>, so that later runs are judged against them."
        ),
        html!("From the second run on, this page also says what changed."),
    ];
    Section::new("start", "Getting started", [Block::List(steps.into())])
}

fn needs_a_look(site: &Site, suites: &[At<'_>]) -> Section {
    let mut ranked: Vec<_> = ci_health::items(site, "").into_iter().enumerate().collect();
    let mut notes = Vec::new();
    for suite in suites {
        let (own, more) = attention::items(suite, ITEMS_PER_SUITE);
        let own = own.into_iter().map(|item| Item { place: place(suite, &item), ..item });
        ranked.extend(own.enumerate());
        notes.extend((!more.is_empty()).then(|| html!("In {}, {}", suite.home(), more)));
    }
    // Each suite's worst comes before any suite's second worst, and stays where room is short.
    ranked.sort_by_key(|(turn, item)| (item.advisory, *turn, item.state));
    let (all, mut bytes) = (ranked.len(), 0);
    let mut items: Vec<_> = ranked.into_iter().map(|(_, item)| item).collect();
    items.retain(|item| {
        bytes += item.weight();
        bytes <= ITEM_BYTES
    });
    items.sort_by_key(|item| (item.advisory, item.state));
    let mut bytes = 0;
    notes.retain(|note| {
        bytes += note.len();
        bytes <= NOTE_BYTES
    });
    notes.extend(
        (items.len() < all).then(|| html!("{} more on the suites' own pages", all - items.len())),
    );
    if all == 0 && suites.iter().any(|suite| !suite.runs.is_empty()) {
        let as_of = words::as_of(site.now);
        let now =
            html!("Nothing fails, nothing is late, and no lasting regression stands{}.", as_of);
        let then =
            Html::text("A run is late. Check the schedule, the runner and the publish step.");
        let due = suites.iter().filter_map(|suite| suite.due()).min();
        notes.push(words::until(due, now, &then));
    }
    let blocks = [Block::Items(items), Block::Note(Html::join(notes, "<br>"))];
    Section::new("attention", "Needs a look", blocks)
}

fn place(suite: &At<'_>, item: &Item) -> Html {
    let advisory = suite.advisory.then(|| words::tag("advisory"));
    Html::join([item.place.clone(), suite.home()].into_iter().chain(advisory), " ")
}

fn what_changed(suites: &[At<'_>]) -> Section {
    let with_runs = || suites.iter().filter(|suite| !suite.runs.is_empty());
    let blocks = match with_runs().collect::<Vec<_>>()[..] {
        [only] => changes::tonight(only, 8),
        _ => {
            let row = |suite: &At<'_>| {
                [suite.link("index.html#changes", suite.name()), changes::in_one_line(suite)]
            };
            let columns = [("Suite", "tight"), ("Since its last measured night", "")];
            vec![Block::table("What changed", &columns, with_runs(), 2 * MANY_SUITES, row)]
        }
    };
    Section::new("changes", "What changed", blocks)
}
