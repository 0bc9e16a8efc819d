//! Whether a run is news, and what to do about the suite's issue. This is pure.

use eval_model::suite::Suite;
use eval_model::{History, Record, RunRef, Status, Timestamp};

use crate::memory::Memory;
use crate::message::{Action, Message};
use crate::night::{Night, Past, with_stuck_cells, within_a_week};
use crate::review::Review;
use crate::{news, render};

/// What a suite's readers were last told: its issue as it stands, or as it would.
#[derive(Debug, Clone)]
pub struct Told {
    pub(crate) is_open: bool,
    pub(crate) title: String,
    pub(crate) body: String,
    pub(crate) memory: Memory,
}

#[derive(Debug, Clone)]
pub enum Plan {
    Send(Box<Message>),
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
    known: Option<&Told>,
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
    let past = past.filter(|_| !superseded);
    let record = &*with_stuck_cells(record, past);
    let night = &Night { told_until, ..Night::new(suite, record, past, watched) };
    let review = Review::of(earlier, is_open, night);

    let is_repeat = earlier.run_id == record.run_id && earlier.run_at == now;
    let same_findings = review.memory.findings.count == earlier.findings.count;
    let action = match known {
        _ if is_repeat && !review.has_news() && same_findings => {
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
    let notifies = action != Action::Update || review.has_news();
    let news = notifies.then(|| news::of_run(action, night, &review));
    let comment = news.as_ref().filter(|_| action != Action::Open);
    let comment = comment.map(|news| render::comment(&news.id, action, night, &review, earlier));
    let body = render::body(night, &review, earlier);
    Plan::Send(Box::new(Message { action, title, body, comment, news }))
}

/// What it means that `last` is still the suite's newest scheduled run at `now`. Each silence is
/// told once.
pub fn plan_silence(known: Option<&Told>, suite: &Suite, last: &RunRef, now: Timestamp) -> Plan {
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
    let news = news::of_silence(suite, last, now);
    Plan::Send(Box::new(render::silence(news, action, suite, last, &memory, standing)))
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
    let (theirs, ours) = (memory.run_at, record.generated_at);
    by_history.unwrap_or(theirs > ours && (theirs <= clock || ours > clock))
}
