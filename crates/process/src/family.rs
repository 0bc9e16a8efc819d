//! A child with everything that it started, and how all of them are stopped.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

use crate::Interrupt;
use crate::leader::Leader;
use crate::procfs::Birth;

/// Lets a helper such as `tee` finish after its parent has.
const LINGER: Duration = Duration::from_millis(200);
const AFTER_KILL: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// A text that no other child has in its environment.
pub(crate) fn new_mark() -> String {
    format!("/{:016x}", RandomState::new().hash_one(std::process::id()))
}

pub(crate) struct Family {
    pub(crate) leader: Leader,
    pub(crate) started: Instant,
    birth: Option<Birth>,
    mark: String,
    /// By id and birth, whether each process seen so far is one of ours.
    kin: HashMap<(i32, u64), bool>,
    /// The living members outside the leader's group.
    strays: Vec<i32>,
    group_lives: bool,
}

impl Family {
    pub(crate) fn new(leader: Leader, started: Instant, mark: String) -> Self {
        let birth = Birth::of(leader.pid);
        Self {
            leader,
            started,
            birth,
            mark,
            kin: HashMap::new(),
            strays: Vec::new(),
            group_lives: true,
        }
    }

    /// Ends every member. False if one outlived KILL.
    pub(crate) async fn stop(&mut self, grace: Duration, interrupt: &Interrupt) -> bool {
        let linger = if self.leader.exit.is_some() { LINGER.min(grace) } else { Duration::ZERO };
        if self.ends_within(linger, |_| true).await {
            return true;
        }
        if !grace.is_zero() {
            self.send(Signal::TERM);
            // A stopped process does not see TERM.
            self.send(Signal::CONT);
            if self.ends_within(grace, |_| !interrupt.is_forced()).await {
                return true;
            }
        }
        let kill = |family: &Self| {
            family.send(Signal::KILL);
            true
        };
        self.ends_within(AFTER_KILL, kill).await
    }

    async fn ends_within(
        &mut self,
        limit: Duration,
        mut keep_waiting: impl FnMut(&Self) -> bool,
    ) -> bool {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(1));
        while self.survey() {
            if !keep_waiting(self) || start.elapsed() >= limit {
                return false;
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        true
    }

    /// Finds the living members, and says whether there are any.
    fn survey(&mut self) -> bool {
        let group = self.leader.pid;
        let leader_lives = self.leader.ending().is_none();
        let group_exists =
            Pid::from_raw(group).is_some_and(|group| test_kill_process_group(group).is_ok());
        let Some(living) = self.birth.as_ref().and_then(Birth::and_since) else {
            self.group_lives = leader_lives || group_exists;
            return self.group_lives;
        };
        let mut members = HashSet::new();
        for process in &living {
            let is_ours = || process.group == group || process.has_in_environment(&self.mark);
            if *self.kin.entry((process.pid, process.born)).or_insert_with(is_ours) {
                members.insert(process.pid);
            }
        }
        while let Some(child) =
            living.iter().find(|it| members.contains(&it.parent) && !members.contains(&it.pid))
        {
            members.insert(child.pid);
            self.kin.insert((child.pid, child.born), true);
        }
        // Orphans that nobody reaps keep a group in existence, so `group_exists` alone is not
        // enough.
        self.group_lives =
            leader_lives || (group_exists && living.iter().any(|process| process.group == group));
        self.strays = living
            .iter()
            .filter(|it| it.group != group && members.contains(&it.pid))
            .map(|it| it.pid)
            .collect();
        if group_exists && !self.group_lives {
            // One may have been forked while we were looking.
            signal_group(group, Signal::KILL);
        }
        self.group_lives || !self.strays.is_empty()
    }

    /// Errors are of no use here: the next survey tells who is left.
    fn send(&self, signal: Signal) {
        if self.group_lives {
            signal_group(self.leader.pid, signal);
        }
        for pid in self.strays.iter().copied().filter_map(Pid::from_raw) {
            let _ = kill_process(pid, signal);
        }
    }
}

fn signal_group(group: i32, signal: Signal) {
    if let Some(group) = Pid::from_raw(group) {
        let _ = kill_process_group(group, signal);
    }
}

/// A panic or a dropped future leaves no child either.
impl Drop for Family {
    fn drop(&mut self) {
        if (self.group_lives || !self.strays.is_empty()) && self.survey() {
            self.send(Signal::KILL);
        }
    }
}
