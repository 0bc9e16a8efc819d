//! Getting the machine ready, and describing it, before any job runs.

use std::path::Path;
use std::time::Duration;

use eval_model::plan::{Ending, Probe};
use eval_model::suite::Suite;
use eval_model::{FailureKind, Labels, Machine, Row, Stage, names, shell};
use gpu_runner::{Executor, Probed};
use secrets::Secrets;

use crate::event::{Event, Listener};

/// What a version probe that failed is recorded as, so that the change is marked.
const UNAVAILABLE: &str = "unavailable";

#[derive(Default, Clone)]
pub(crate) struct Prepared {
    pub(crate) stages: Vec<Stage>,
    pub(crate) machine: Machine,
    pub(crate) toolchain: Labels,
    pub(crate) provenance: Labels,
    /// What each preflight check saw, by its name.
    pub(crate) preflight: Labels,
    pub(crate) aorta_versions: Labels,
    /// Why no job may run.
    pub(crate) refusal: Option<Row>,
}

pub(crate) struct Preparation<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) executor: &'a Executor,
    pub(crate) work_dir: &'a Path,
    pub(crate) secrets: &'a Secrets,
    pub(crate) listener: Listener<'a>,
}

impl Preparation<'_> {
    pub(crate) async fn run(&self, has_recipes: bool) -> Prepared {
        let mut prepared = Prepared::default();
        prepared.refusal = self.steps(has_recipes, &mut prepared).await.err().map(|row| *row);
        prepared
    }

    pub(crate) async fn build(&self, stages: &mut Vec<Stage>) -> Result<(), Box<Row>> {
        for step in &self.suite.setup {
            self.stage("setup", step, stages).await?;
        }
        Ok(())
    }

    async fn steps(&self, has_recipes: bool, prepared: &mut Prepared) -> Result<(), Box<Row>> {
        self.build(&mut prepared.stages).await?;
        let machine = self.executor.machine().await;
        prepared.machine =
            machine.map_err(|error| Row::about_run(FailureKind::Machine, error.to_string()))?;
        // Versions come before preflight, so that a refusal still says what was installed.
        prepared.toolchain = self.versions(&self.suite.toolchain).await;
        prepared.provenance = self.versions(&self.suite.provenance).await;
        if has_recipes {
            prepared.aorta_versions = self.aorta_versions().await;
        }
        for check in &self.suite.preflight {
            let probed = self.stage("preflight", check, &mut prepared.stages).await?;
            prepared.preflight.extend(
                check
                    .expect
                    .clone()
                    .or_else(|| first_line(&probed))
                    .map(|seen| (check.name.clone(), seen)),
            );
        }
        Ok(())
    }

    async fn stage(
        &self,
        kind: &str,
        probe: &Probe,
        stages: &mut Vec<Stage>,
    ) -> Result<Probed, Box<Row>> {
        (self.listener)(Event::Stage { kind, name: &probe.name });
        let log = self.work_dir.join(".stages").join(format!(
            "{}-{}.log",
            stages.len() + 1,
            names::slug(&self.secrets.masked(&probe.name).replace(' ', "-"))
        ));
        let probed = self.executor.probe(probe, Some(&log)).await;
        let mut timed = stage(&probe.name, probed.elapsed, probed.fault.is_none());
        timed.timeout_sec = Some(probe.timeout.as_secs());
        stages.push(timed);

        let Some(fault) = &probed.fault else { return Ok(probed) };
        let failure = if probed.ending == Ending::Interrupted {
            FailureKind::Interrupted
        } else {
            FailureKind::Machine
        };
        let mut row = Row::about_run(
            failure,
            format!("{kind} '{}' failed, so no job ran: {fault}", probe.name),
        );
        row.reproduce = Some(shell::join(&probe.command));
        row.log = Some(log.display().to_string());
        Err(row.into())
    }

    async fn versions(&self, probes: &[Probe]) -> Labels {
        let mut versions = Labels::new();
        for probe in probes {
            let probed = self.executor.probe(probe, None).await;
            if let Some(fault) = &probed.fault {
                (self.listener)(Event::Warning(format!(
                    "the version of {} is recorded as {UNAVAILABLE}: {fault}",
                    probe.name
                )));
            }
            let version = first_line(&probed).filter(|_| probed.fault.is_none());
            versions.insert(probe.name.clone(), version.unwrap_or_else(|| UNAVAILABLE.to_owned()));
        }
        versions
    }

    async fn aorta_versions(&self) -> Labels {
        let command = ["sh", "-c", include_str!("aorta-versions.sh")].map(str::to_owned).into();
        let probe = Probe {
            name: "versions".to_owned(),
            command,
            timeout: Duration::from_secs(300),
            ..Probe::default()
        };
        let probed = self.executor.probe(&probe, None).await;
        if let Some(fault) = &probed.fault {
            (self.listener)(Event::Warning(format!(
                "cannot read the versions of aorta and torch: {fault}"
            )));
        }
        let fields = probed.stdout.lines().filter_map(|line| line.split_once('='));
        fields.map(|(field, version)| (field.to_owned(), version.trim().to_owned())).collect()
    }
}

pub(crate) fn stage(name: &str, elapsed: Duration, ok: bool) -> Stage {
    let mut stage = Stage::default();
    (stage.name, stage.seconds, stage.ok) = (name.to_owned(), elapsed.as_secs_f64(), ok);
    stage
}

/// Some programs print their version to stderr.
fn first_line(probed: &Probed) -> Option<String> {
    let line = probed
        .stdout
        .lines()
        .chain(probed.stderr.lines())
        .map(str::trim)
        .find(|line| !line.is_empty())?;
    Some(line.chars().take(200).collect())
}
