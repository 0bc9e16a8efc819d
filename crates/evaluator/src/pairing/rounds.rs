//! The rounds of paired runs. Each gives every undecided job one pair, so that they share the time.

use std::time::{Duration, Instant};

use eval_model::Row;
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
        mut base: Running<'_>,
        mut head: Running<'_>,
        referee: &mut dyn Referee,
    ) -> anyhow::Result<()> {
        let [mut of_base, of_head] =
            [base.units(self.turns.entry.as_deref()), head.units(self.turns.entry.as_deref())];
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
            let mut jobs = 0;
            for unit in &mut open {
                let started = Instant::now();
                if round > 1 && deadline.is_some_and(|end| started + unit.last_pair > end) {
                    continue;
                }
                let rows = self.pair(&mut base, &mut head, unit, round).await?;
                referee.add(&unit.name, [&rows[0], &rows[1]]);
                (unit.last_pair, jobs) = (started.elapsed(), jobs + 1);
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

    /// The first pair has run already.
    async fn pair(
        &self,
        base: &mut Running<'_>,
        head: &mut Running<'_>,
        unit: &Unit,
        round: usize,
    ) -> anyhow::Result<[Vec<Row>; 2]> {
        for side in Side::order(round).into_iter().filter(|_| round > 0) {
            self.builds.ensure(self.setting, side, self.checkouts[side as usize]).await?;
            match side {
                Side::Base => base.run(&unit.positions[0]).await,
                Side::Head => head.run(&unit.positions[1]).await,
            }
            self.setting.ensure_not_stopped()?;
        }
        Ok([base.rows(&unit.positions[0])?, head.rows(&unit.positions[1])?])
    }
}
