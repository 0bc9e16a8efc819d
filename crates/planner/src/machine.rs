//! Commands, probes, containers and Slurm requests, with their templates filled in.

use std::path::{Path, PathBuf};
use std::time::Duration;

use decode::yaml::Document;
use eval_model::plan::{Container, ContainerTarget, Probe, SlurmRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::field::{Field, List, Table};
use crate::templates::Scope;

/// How long a probe that only asks a question may take.
pub(crate) const PROBE_TIMEOUT: Duration = Duration::from_secs(120);

/// A probe that only has to exit 0 within [`PROBE_TIMEOUT`].
pub(crate) fn question(name: &str, command: Vec<String>) -> Probe {
    Probe { name: name.to_owned(), command, timeout: PROBE_TIMEOUT, ..Probe::default() }
}

/// Fills in templates, and turns each failure into a fault on its line.
#[derive(Clone, Copy)]
pub(crate) struct Filler<'a> {
    pub(crate) document: &'a Document,
    pub(crate) scope: &'a Scope,
}

impl Filler<'_> {
    pub(crate) fn text(self, line: usize, text: &str) -> String {
        let filled =
            self.scope.render(text).inspect_err(|message| self.document.fault(line, message));
        let filled = filled.unwrap_or_else(|_| text.to_owned());
        if filled.contains('\0') {
            self.document.fault(line, "no program can be given a NUL character; remove it");
        }
        filled
    }

    pub(crate) fn field(self, field: &Field<String>) -> Option<String> {
        field.get().map(|text| self.text(field.line(), text))
    }

    pub(crate) fn list(self, list: &List<String>) -> Vec<String> {
        list.items(self.document).map(|(line, text)| self.text(line, text)).collect()
    }

    pub(crate) fn command(self, list: &List<String>) -> Vec<String> {
        let names_no_program = |first: &Field<String>| first.get().is_some_and(String::is_empty);
        let is_empty = list.get().is_some_and(|words| words.first().is_none_or(names_no_program));
        if list.is_null() || is_empty {
            let rule = "the command is empty; write it as `[program, argument, ...]`";
            self.document.fault(list.line(), rule);
        }
        self.list(list)
    }

    pub(crate) fn probes(self, list: &List<ProbeFile>, default_timeout: Duration) -> Vec<Probe> {
        for file in list.get().into_iter().flatten().filter_map(Field::get) {
            file.local.checked(self.document, |_| false, "`local` is only for `setup`; remove it");
        }
        self.stages(list, default_timeout)
    }

    pub(crate) fn stages(self, list: &List<ProbeFile>, default_timeout: Duration) -> Vec<Probe> {
        let probe = |(_, file): (usize, &ProbeFile)| {
            let command = self.command(&file.command);
            let name = self.field(&file.name).unwrap_or_else(|| eval_model::shell::join(&command));
            let expect = self.field(&file.expect);
            let timeout = file.timeout_sec.seconds(self.document, "timeout_sec");
            let is_local = file.local.or(false, self.document, "local");
            Probe { name, command, expect, timeout: timeout.unwrap_or(default_timeout), is_local }
        };
        list.items(self.document).map(probe).collect()
    }

    pub(crate) fn container(self, field: &Field<ContainerFile>) -> Option<Container> {
        let file = field.get()?;
        let target = match (self.field(&file.image), self.field(&file.exec)) {
            (Some(name), None) | (None, Some(name)) if name.is_empty() || name.starts_with('-') => {
                None
            }
            (Some(image), None) => Some(ContainerTarget::Image(image)),
            (None, Some(name)) => Some(ContainerTarget::Running(name)),
            _ => None,
        };
        if target.is_none() {
            let rule = "`container` takes either `image: NAME`, to start one, or `exec: NAME`, to enter a running one";
            self.document.fault(field.line(), rule);
        }
        let engine = self.field(&file.engine).unwrap_or_else(|| "docker".to_owned());
        let args = self.list(&file.args);
        let paths = file.paths.pairs(self.document).map(|pair| self.mapping(pair)).collect();
        let login_shell = file.login_shell.or(false, self.document, "login_shell");
        Some(Container { engine, target: target?, args, paths, login_shell })
    }

    /// A host's folder is taken from the start folder and not from a job's root, so that a work tree
    /// of `bisect` is not mistaken for the checkout.
    fn mapping(self, (line, host, inside): (usize, &String, &String)) -> (String, String) {
        let (host, inside) = (self.text(line, host), self.text(line, inside));
        let found = std::fs::canonicalize(&host).or_else(|_| std::path::absolute(&host));
        let sides = [found.unwrap_or_default(), inside.into()];
        if !sides.iter().all(|side| side.is_absolute() && side != Path::new("/")) {
            let rule = "`paths` maps a folder of the host to an absolute path inside, as in `{.: /workspace}`; neither may be `/`";
            self.document.fault(line, rule);
        }
        sides.map(|side| side.components().collect::<PathBuf>().display().to_string()).into()
    }

    pub(crate) fn slurm(self, file: &SlurmFile) -> SlurmRequest {
        let document = self.document;
        let cpus_rule = "`cpus_per_gpu` must be 1 or more";
        let cpus = file.cpus_per_gpu.checked(document, |&cpus| cpus > 0, cpus_rule);
        let memory_rule = "`memory_mb_per_gpu` must be 1 or more";
        let memory = file.memory_mb_per_gpu.checked(document, |&size| size > 0, memory_rule);
        SlurmRequest {
            partition: self.field(&file.partition),
            nodelist: self.field(&file.nodelist),
            gpus: file.gpus.cloned(),
            cpus_per_gpu: cpus.copied(),
            memory_mb_per_gpu: memory.copied(),
            queue_timeout: file.queue_timeout_sec.seconds(document, "queue_timeout_sec"),
            args: self.list(&file.args),
        }
    }
}

/// A command that prepares or checks the machine.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProbeFile {
    /// What reports call it. The default is its command.
    #[serde(default)]
    name: Field<String>,
    /// The program and its arguments. It must exit 0.
    command: List<String>,
    /// A text that its output must hold.
    #[serde(default)]
    expect: Field<String>,
    /// How long it may take. The default is 1800 in `setup`, and 120 elsewhere.
    #[serde(default)]
    timeout_sec: Field<f64>,
    /// Only in `setup`: whether all that it makes of your code stays in the folder that it starts
    /// in, so that paired runs need it once for each commit. The default is false.
    #[serde(default)]
    local: Field<bool>,
}

/// What jobs run in: a new container of `image`, or the running container `exec`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ContainerFile {
    /// The image to start with `run`.
    image: Field<String>,
    /// The running container to enter with `exec`.
    exec: Field<String>,
    /// `docker` (the default), `podman`, or a path to either.
    engine: Field<String>,
    /// More arguments for `run` or `exec`.
    args: List<String>,
    /// Folders of the host that have another path inside, as in `{.: /workspace}`. By default each
    /// has its own.
    paths: Table<String>,
    /// Whether commands start through `bash -l`, so that the container's profile applies.
    login_shell: Field<bool>,
}

/// What each job asks of Slurm under `--executor slurm`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SlurmFile {
    /// The partition to submit to. The default is the cluster's.
    partition: Field<String>,
    /// The nodes to ask for. By default any will do.
    nodelist: Field<String>,
    /// The GPUs of one node. Probes and entries without `min_gpus` ask for this many, and wider
    /// entries are skipped. By default probes ask for one, and those entries for a node's count in
    /// `sinfo`. Write 0 for a suite without GPUs.
    gpus: Field<u32>,
    /// CPUs for each GPU of a job, or for a job with none. The default is the cluster's.
    cpus_per_gpu: Field<u32>,
    /// Megabytes of memory for each GPU of a job, or for a job with none. The default is the
    /// cluster's.
    memory_mb_per_gpu: Field<u64>,
    /// How long a job may be pending, also behind the run's own jobs. The default is 21600.
    queue_timeout_sec: Field<f64>,
    /// More arguments for `sbatch`, such as `--account`. Inherited `SBATCH_*` variables are
    /// ignored.
    args: List<String>,
}
