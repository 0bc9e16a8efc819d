//! What to do about a suite's issue. This is pure.

use eval_core::state::SuiteState;
use eval_core::watch;
use eval_model::open::Failure;
use eval_model::suite::Suite;
use eval_model::{Analysis, History, Record, RunRef, Status, Timestamp};

use crate::memory::{Memory, Watch};
use crate::render;
use crate::review::Review;

const DAY_SECONDS: i64 = 24 * 3600;

/// A run to tell of, and what the history says on that night.
pub(crate) struct Night<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) record: &'a Record,
    pub(crate) history: Option<&'a History>,
    /// Without a history, it holds only the findings that the issue remembers.
    pub(crate) analysis: Analysis,
    /// Earlier failures that the history shows no fix of.
    pub(crate) standing: &'a [Failure],
    /// The newest run that the suite's issue has told of, even if that is closed.
    pub(crate) told_until: Option<Timestamp>,
    /// The lasting regressions to remember.
    pub(crate) watch: Watch,
}

impl<'a> Night<'a> {
    fn new(suite: &'a Suite, record: &'a Record, past: Option<Past<'a>>, told: &Watch) -> Self {
        let (history, state) = past.unzip();
        let mut analysis = state.map(|state| state.analysis.clone()).unwrap_or_default();
        let (empty, Suite { thresholds, acknowledged, .. }) = (History::default(), suite);
        let recalled = watch::recall(
            history.unwrap_or(&empty),
            thresholds,
            acknowledged,
            &told.open,
            &mut analysis.findings,
        );
        let watch = if history.is_some() { Watch::of(recalled.open) } else { told.clone() };
        let standing = state.map_or(&[][..], |state| &state.standing);
        Self { suite, record, history, analysis, standing, told_until: None, watch }
    }
}

/// A suite's history, and what it means.
pub type Past<'a> = (&'a History, &'a SuiteState);

/// A suite's issue as it stands.
#[derive(Debug, Clone)]
pub struct Known {
    pub number: u64,
    pub url: String,
    pub(crate) is_open: bool,
    pub(crate) has_label: bool,
    pub(crate) is_assigned: bool,
    pub(crate) title: String,
    pub(crate) body: String,
    pub(crate) memory: Memory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Open,
    Update,
    Reopen,
    Close,
}

/// What to send.
#[derive(Debug, Clone)]
pub struct Message {
    pub action: Action,
    pub title: String,
    pub body: String,
    /// An edit notifies nobody, so news is also a comment. Its first line tells it from every
    /// other.
    pub comment: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Plan {
    Send(Message),
    /// Nothing needs saying, for this reason.
    Leave(&'static str),
    /// The issue already tells of a later run, which ended at this time.
    Outdated(Timestamp),
}

/// What `record` means for the suite's issue, which is `known` if it has one.
///
/// `past` holds `record` too, unless it has a newer run. It is none if it is absent or cannot be
/// read. `clock` is the present time.
pub fn plan(
    known: Option<&Known>,
    suite: &Suite,
    record: &Record,
    past: Option<Past<'_>>,
    clock: Timestamp,
) -> Plan {
    let (now, history) = (record.generated_at, past.map(|(history, _)| history));
    let told_until = known.map(|known| known.memory.run_at);
    if let Some(known) =
        known.filter(|known| tells_of_a_later_run(&known.memory, record, history, clock))
    {
        return Plan::Outdated(known.memory.run_at);
    }
    let known = known.filter(|known| known.is_open || within_a_week(known.memory.run_at, now));
    let is_open = known.is_some_and(|known| known.is_open);
    let blank = Memory::default();
    let earlier = known.map_or(&blank, |known| &known.memory);
    // A state speaks of the history's newest run.
    let newest = history.and_then(|history| {
        let newest = history.runs().iter().rposition(|run| run.is_decisive)?;
        (history.position(record) != Some(newest)).then(|| &history.runs()[newest])
    });
    let superseded = newest.is_some();
    let watched = if is_open { &earlier.watch } else { &blank.watch };
    let night =
        &Night { told_until, ..Night::new(suite, record, past.filter(|_| !superseded), watched) };
    let review = Review::of(earlier, is_open, night);

    let is_repeat = earlier.run_id == record.run_id && earlier.run_at == now;
    let action = match known {
        _ if is_repeat
            && !review.has_news()
            && review.memory.findings.count == earlier.findings.count =>
        {
            return Plan::Leave("the issue already tells of this run");
        }
        _ if !is_open && !review.is_red() => {
            return Plan::Leave("nothing is wrong, and no issue is open");
        }
        _ if !is_open && newest.is_some_and(|run| run.status < Status::Partial) => {
            return Plan::Leave("the history has a newer run, which is green");
        }
        None => Action::Open,
        Some(_) if !is_open => Action::Reopen,
        Some(_) if review.is_clear() && superseded => {
            return Plan::Leave("the history has a newer run");
        }
        Some(_) if review.is_clear() => Action::Close,
        Some(_) => Action::Update,
    };
    let title = match known {
        Some(known) if action == Action::Close => known.title.clone(),
        _ => render::title(night, &review),
    };
    let notifies = matches!(action, Action::Reopen | Action::Close)
        || action == Action::Update && review.has_news();
    let comment = notifies.then(|| render::comment(action, night, &review, earlier));
    Plan::Send(Message { action, title, body: render::body(night, &review, earlier), comment })
}

/// What it means that `last` is still the suite's newest scheduled run at `now`. Each silence is
/// told once.
pub fn plan_silence(known: Option<&Known>, suite: &Suite, last: &RunRef, now: Timestamp) -> Plan {
    if known.is_some_and(|known| known.memory.silent_after.as_ref() == Some(&last.id)) {
        return Plan::Leave("the issue already tells of this silence");
    }
    let known = known.filter(|known| known.is_open || within_a_week(known.memory.run_at, now));
    let (action, mut memory) = match known {
        Some(known) if known.is_open => (Action::Update, known.memory.clone()),
        Some(_) => (Action::Reopen, Memory::default()),
        None => (Action::Open, Memory::default()),
    };
    if memory.run_at < last.generated_at {
        (memory.run_at, memory.run_id) = (last.generated_at, last.id.clone());
    }
    memory.silent_after = Some(last.id.clone());
    let standing = known.filter(|known| known.is_open).map(|known| known.body.as_str());
    Plan::Send(render::silence(action, suite, last, &memory, standing))
}

/// A re-run of an old workflow run ends late, but tests old code. A time ahead of the clock came
/// from a wrong one, and must not silence the runs that really follow it.
fn tells_of_a_later_run(
    memory: &Memory,
    record: &Record,
    history: Option<&History>,
    clock: Timestamp,
) -> bool {
    if let Some((theirs, ours)) =
        memory.workflow_run.zip(record.workflow_number()).filter(|(theirs, ours)| theirs != ours)
    {
        return theirs > ours;
    }
    let by_history = history.and_then(|history| {
        let told = history.runs().iter().rposition(|run| run.run.id == memory.run_id)?;
        Some(told > history.position(record)?)
    });
    by_history.unwrap_or(
        memory.run_at > record.generated_at
            && (memory.run_at <= clock || record.generated_at > clock),
    )
}

pub(crate) fn within_a_week(earlier: Timestamp, later: Timestamp) -> bool {
    later.as_second() - earlier.as_second() <= 7 * DAY_SECONDS
}
