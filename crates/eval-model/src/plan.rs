//! What passes from the planner to the runner, and from the runner and the harvester to the judge.

use std::path::{Component, PathBuf};
use std::time::Duration;

use crate::forms::Forms;
use crate::health::Health;
use crate::results::ResultSpec;
use crate::{Cell, Details, Labels, Shard, Timestamp, names, paths};

/// A command that prepares, checks or describes the machine.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Probe {
    pub name: String,
    pub command: Vec<String>,
    /// A text that its output must hold, beside exiting 0.
    pub expect: Option<String>,
    pub timeout: Duration,
    /// Whether it is a `setup` stage that is said to leave each checkout a build of its own.
    pub is_local: bool,
}

/// What a job runs in.
#[derive(Debug, Clone, PartialEq)]
pub struct Container {
    /// `docker` or `podman`, or a path to one.
    pub engine: String,
    pub target: ContainerTarget,
    /// More arguments for the engine's `run` or `exec`.
    pub args: Vec<String>,
    /// Folders of the host, each with its path inside. All are absolute.
    pub paths: Vec<(String, String)>,
    /// Whether commands start through `bash -l`.
    pub login_shell: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ContainerTarget {
    /// A new container of this image, with `run`.
    Image(String),
    /// This running container, with `exec`.
    Running(String),
}

/// What each job asks of Slurm, beside its GPUs and its time.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SlurmRequest {
    pub partition: Option<String>,
    pub nodelist: Option<String>,
    /// The GPUs of a node: what probes and jobs without `min_gpus` ask for.
    pub gpus: Option<u32>,
    pub cpus_per_gpu: Option<u32>,
    pub memory_mb_per_gpu: Option<u64>,
    /// How long a job may wait in the queue.
    pub queue_timeout: Option<Duration>,
    /// More arguments for `sbatch`.
    pub args: Vec<String>,
}

/// One command to run, with every template filled in.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Job {
    pub entry: String,
    pub params: Labels,
    pub recipe: Option<String>,
    pub command: Vec<String>,
    /// Includes `OWLET_OUT`.
    pub env: Labels,
    /// The checkout that it belongs to. Absolute.
    pub root: PathBuf,
    /// Where it starts, from `root`.
    pub cwd: Option<PathBuf>,
    /// Absolute. The runner empties it before each attempt.
    pub out_dir: PathBuf,
    /// Absolute, and outside `out_dir`.
    pub log: PathBuf,
    /// With none, the exit status is the one cell.
    pub results: Vec<ResultSpec>,
    /// None to run alone, with every device.
    pub min_gpus: Option<u32>,
    pub exclusive: bool,
    /// The entries whose jobs must all end first, and pass. `forms.cases_from` need only end.
    pub needs: Vec<String>,
    /// Unmet, the job is skipped.
    pub requires: Vec<Probe>,
    /// Whether a skip fails.
    pub required: bool,
    pub timeout: Duration,
    pub retries: u32,
    /// Whether some of its cells may be run without the others.
    pub is_divisible: bool,
    /// The templates of the words that do so; empty for its harness's own way.
    pub select: Vec<String>,
    /// The keys of the only cells that it is run for; empty for all.
    pub selected: Vec<String>,
    pub container: Option<Container>,
    /// How long it took last time. Long jobs start first.
    pub expected: Option<Duration>,
    /// Why it is listed but not run, as for a blocked operator.
    pub skip: Option<String>,
    /// Whether its inputs change each night.
    pub rotating: bool,
    /// Files that it finds in its output folder, by name.
    pub inputs: Vec<(&'static str, std::sync::Arc<[u8]>)>,
    pub forms: Forms,
    /// Stored with the job's report, such as a rotating range or an operator's category.
    pub details: Details,
}

impl Job {
    /// `<entry>`, or `<entry>/batch=4/seed=3`. `--only` matches this.
    pub fn id(&self) -> String {
        job_id(&self.entry, &self.params)
    }

    /// The same job with another output folder, within its own, and another log.
    pub fn aside(mut self, name: &str) -> Self {
        let out_dir = self.out_dir.join(format!(".{name}"));
        let moved = [(self.out_dir.display().to_string(), out_dir.display().to_string())];
        let texts = self.command.iter_mut().chain(self.env.values_mut());
        texts.for_each(|text| *text = paths::replace(text, &moved));
        for spec in &mut self.results {
            // A relative glob that leaves the folder has one more step to go.
            let up = if spec.path.starts_with("..") { "../" } else { "" };
            spec.path = format!("{up}{}", paths::replace(&spec.path, &moved));
        }
        Self { out_dir, log: self.log.with_extension(format!("{name}.log")), ..self }
    }

    /// Its results' globs that lie outside its output folder, where another job may write too.
    pub fn shared_results(&self) -> impl Iterator<Item = PathBuf> {
        let resolved = |spec: &ResultSpec| {
            let mut path = PathBuf::new();
            for part in self.out_dir.join(&spec.path).components() {
                if part == Component::ParentDir { _ = path.pop() } else { path.push(part) }
            }
            path
        };
        self.results.iter().map(resolved).filter(|path| !path.starts_with(&self.out_dir))
    }
}

/// The id of the job with this entry and these parameters.
pub fn job_id(entry: &str, params: &Labels) -> String {
    let mut id = format!("{entry}/{}", names::params_prefix(params));
    id.pop();
    id
}

/// A matrix, expanded.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    /// The selected jobs, in the matrix's order.
    pub jobs: Vec<Job>,
    /// The entry and parameters of each job that a filter, a shard or `pending_entries` left out.
    pub left_out: Vec<(String, Labels)>,
    /// Why the selection makes the run a trial, apart from being a shard.
    pub trial: Vec<String>,
    pub shard: Option<Shard>,
    /// When it was made, which decides whose `until` has passed.
    pub now: Timestamp,
}

/// How one attempt of a job ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// Its program could not be started; the text says why.
    NotStarted(String),
    /// It lacks GPUs, a requirement, or a job that it needs.
    Skipped(String),
    /// The machine, engine or cluster failed under it.
    MachineFailed(String),
    /// Owlet was interrupted before the job ended, or before it began.
    Interrupted,
}

/// One attempt of a job.
#[derive(Debug, Clone, PartialEq)]
pub struct Attempt {
    pub ending: Ending,
    pub elapsed: Duration,
    /// The last lines of its log.
    pub log_tail: String,
    pub devices: Vec<String>,
    pub cpu: Option<Duration>,
    pub peak_memory_bytes: Option<u64>,
    pub queue_wait: Option<Duration>,
    pub node: Option<String>,
    pub image_digest: Option<String>,
    /// The job's container, with the arguments that its image turned out to need.
    pub container: Option<Container>,
    pub health: Health,
    /// What the user should hear, though it changes no verdict.
    pub warning: Option<String>,
    /// Whether the machine failed in a way that leaves the job's end unknown.
    pub may_be_running: bool,
}

impl From<Ending> for Attempt {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            elapsed: Duration::ZERO,
            log_tail: String::new(),
            devices: Vec::new(),
            cpu: None,
            peak_memory_bytes: None,
            queue_wait: None,
            node: None,
            image_digest: None,
            container: None,
            health: Health::default(),
            warning: None,
            may_be_running: false,
        }
    }
}

/// Why a result file gave no cells, or not all of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HarvestFault {
    pub kind: HarvestFaultKind,
    /// Names the file, the place and the remedy.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HarvestFaultKind {
    /// No file matches, or the job did not write it.
    Absent,
    /// It is whole, but holds no result.
    Empty,
    /// It is damaged, ambiguous, contradictory or too large.
    Unreadable,
}

/// What a job's result files hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Harvest {
    /// With unique names. Their `files` are absolute paths.
    pub cells: Vec<Cell>,
    pub faults: Vec<HarvestFault>,
    /// The exit status, other than 1, by which the harness that wrote them says only that a test
    /// failed. It is 0 if that harness's status says nothing of its results.
    pub failure_status: Option<i32>,
    /// The workload's own word that the machine is not fit: a setup error or a refusal to time.
    pub setup_error: Option<String>,
    /// Joins the record's toolchain.
    pub toolchain: Labels,
    /// Joins the record's provenance. `device`, `pmode` and `host` describe the machine.
    pub provenance: Labels,
    /// Stored with the job's report.
    pub details: Details,
}
