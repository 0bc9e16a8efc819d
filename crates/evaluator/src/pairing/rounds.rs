//! The rounds of paired runs. Each gives every undecided job one pair, so that they share the time.

use std::time::{Duration, Instant};

use paired::{Referee, Side};

use super::builds::Builds;
use super::setting::{Checkout, Setting, Turns};
use super::side::Running;
use crate::event::Event;

pub(super) struct Rounds<'a> {
    pub(super) setting: &'a Setting<'a>,
    pub(super) builds: &'a Builds,
    pub(super) checkouts: [&'a Checkout; 2],
    pub(super) turns: &'a Turns,
}

struct Unit {
    name: String,
    /// By side. One that reads its jobs from its own checkout may have none.
    positions: [Vec<usize>; 2],
    last_pair: Duration,
}

impl Rounds<'_> {
    pub(super) async fn take(
        &self,
        mut sides: [Running<'_>; 2],
        referee: &mut dyn Referee,
    ) -> anyhow::Result<()> {
        let [mut of_base, of_head] =
            sides.each_ref().map(|side| side.units(self.turns.entry.as_deref()));
        let mut units = Vec::new();
        for (name, positions) in of_head {
            units.push((of_base.shift_remove(&name).unwrap_or_default(), positions, name));
        }
        units.extend(of_base.into_iter().map(|(name, positions)| (positions, Vec::new(), name)));
        let unit =
            |(base, head, name)| Unit { name, positions: [base, head], last_pair: Duration::ZERO };
        let mut open: Vec<_> = units.into_iter().map(unit).collect();

        let deadline = self.turns.budget.map(|budget| Instant::now() + budget);
        let mut round = 0;
        while !open.is_empty() {
            let deadline = deadline.filter(|_| round > 1);
            let (mut jobs, mut waiting) = (0, open.iter_mut());
            while waiting.len() > 0 {
                let ran = match round {
                    // The first pair has run already.
                    0 => waiting.by_ref().collect(),
                    _ => self.pairs(&mut sides, &mut waiting, round, deadline).await?,
                };
                for unit in ran {
                    let rows = |side: usize| sides[side].rows(&unit.positions[side]);
                    referee.add(&unit.name, [&rows(0)?, &rows(1)?]);
                    jobs += 1;
                }
            }
            if jobs == 0 {
                (self.setting.listener)(Event::OutOfTime(open.len()));
                break;
            }
            round += 1;
            (self.setting.listener)(Event::Paired { round, jobs });
            open.retain(|unit| referee.wants(&unit.name));
        }
        Ok(())
    }

    /// Runs the next unit that there is time for on both sides, and gives it. Where a change of
    /// side needs a build, more units share that, until they take as long as it does.
    async fn pairs<'u>(
        &self,
        sides: &mut [Running<'_>; 2],
        waiting: &mut impl Iterator<Item = &'u mut Unit>,
        round: usize,
        deadline: Option<Instant>,
    ) -> anyhow::Result<Vec<&'u mut Unit>> {
        let [first, second] = Side::order(round);
        let (mut ran, mut spent, change) = (Vec::new(), Duration::ZERO, self.builds.change_takes());
        for unit in waiting {
            if deadline.is_some_and(|end| Instant::now() + spent + change + unit.last_pair > end) {
                continue;
            }
            unit.last_pair = self.run(sides, first, unit).await?;
            spent += unit.last_pair;
            ran.push(unit);
            if spent >= self.builds.change_takes() {
                break;
            }
        }
        for unit in &mut ran {
            unit.last_pair += self.run(sides, second, unit).await?;
        }
        Ok(ran)
    }

    /// Gives the time that it took, without a build.
    async fn run(
        &self,
        sides: &mut [Running<'_>; 2],
        side: Side,
        unit: &Unit,
    ) -> anyhow::Result<Duration> {
        self.builds.ensure(self.setting, side, self.checkouts[side as usize]).await?;
        let started = Instant::now();
        sides[side as usize].run(&unit.positions[side as usize]).await;
        self.setting.ensure_not_stopped()?;
        Ok(started.elapsed())
    }
}
