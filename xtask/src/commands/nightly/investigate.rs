//! A night's search for the causes of what it saw.

use std::path::Path;
use std::time::{Duration, Instant};

use eval_model::Record;
use eval_model::investigation::{Cause, Investigation, gathered};
use eval_model::numbers::{count, duration};
use eval_model::suite::Suite;
use evaluator::{Origin, Placement};
use process::Interrupt;

use crate::pairs::{self, Setting, Sides, SuiteBench};
use crate::past::Judged;
use crate::progress;

pub(super) struct Inquiry<'a> {
    pub(super) suite: &'a Suite,
    pub(super) placement: Placement,
    pub(super) origin: &'a Origin,
    pub(super) work_dir: &'a Path,
    pub(super) interrupt: &'a Interrupt,
}

impl Inquiry<'_> {
    /// Whatever goes wrong is said in what it returns.
    pub(super) async fn run(&self, record: &Record, past: &Judged) -> Vec<Investigation> {
        let counts = past.history.runs().last().is_some_and(|run| run.is_decisive);
        let state = past.state_of(record).filter(|_| counts);
        let Some((budget, state)) = self.suite.investigate.zip(state) else { return Vec::new() };
        let leads = eval_core::state::leads(&past.history, &state.analysis, &self.suite.thresholds);
        if leads.is_empty() {
            return leads;
        }
        let mut found = match obstacle(record) {
            Some(why) => give_up(leads, why, false),
            None => self
                .within(budget, leads.clone())
                .await
                .unwrap_or_else(|error| give_up(leads, &format!("{error:#}"), true)),
        };
        for it in &mut found {
            it.url = it.commits().and_then(|commits| commits.url(record.repo_url.as_deref()));
        }
        found
    }

    async fn within(
        &self,
        budget: Duration,
        leads: Vec<Investigation>,
    ) -> anyhow::Result<Vec<Investigation>> {
        let (stop, started) = (&Interrupt::never(), Instant::now());
        let repository = pairs::repository(stop).await?;
        let leads = tokio::select! {
            leads = bisect::unsolved(&repository, leads) => leads,
            never = stop.follow(self.interrupt, budget) => match never {},
        };
        if leads.is_empty() {
            return Ok(leads);
        }
        let symptoms = || leads.iter().flat_map(|lead| &lead.symptoms);
        let time = duration(budget.as_secs_f64());
        tell!("Investigating {}, for at most {time}", count(symptoms().count(), "result"));
        let mut suite = self.suite.clone();
        SuiteBench::follow_aliases(
            &mut suite,
            &symptoms().map(|it| it.key.as_str()).collect::<Vec<_>>(),
        );
        bisect::Tree::clear(&repository, self.work_dir).await;
        let setting = Setting {
            suite: &suite,
            only: Vec::new(),
            placement: self.placement.clone(),
            origin: self.origin,
            work_dir: self.work_dir,
            interrupt: stop,
            listener: &progress::print_builds,
        };
        let mut bench = SuiteBench::new(Sides::new(setting, &repository)?, &suite, stop);
        let settings: Vec<_> =
            [suite.matrix_path.clone()].into_iter().chain(suite.baselines_path.clone()).collect();
        let mut found = tokio::select! {
            found = bisect::investigate(&repository, &mut bench, leads, &settings) => found,
            never = stop.follow(self.interrupt, budget.saturating_sub(started.elapsed())) => match never {},
        };
        if self.interrupt.is_raised() {
            let cut_short = found.iter_mut().filter(|found| found.unfinished);
            cut_short.for_each(|found| found.note = Some("the search was stopped".to_owned()));
        }
        bench.sides.close(self.interrupt).await;
        Ok(found)
    }
}

/// Why no commit of this repository can be blamed.
fn obstacle(record: &Record) -> Option<&'static str> {
    if record.build.get("head_sha").is_some_and(|commit| !commit.is_null()) {
        Some(
            "its commit comes from UPSTREAM_HEAD_SHA, so what is tested is built elsewhere, and cannot be bisected here",
        )
    } else {
        record.dirty.then_some("the checkout had uncommitted changes, so it cannot be bisected")
    }
}

/// What an earlier night has proven stands.
fn give_up(mut leads: Vec<Investigation>, why: &str, unfinished: bool) -> Vec<Investigation> {
    leads.retain(|lead| lead.cause == Cause::Unknown);
    for lead in &mut leads {
        (lead.note, lead.unfinished) = (Some(why.to_owned()), unfinished);
    }
    gathered(leads.iter().flat_map(Investigation::parts))
}
