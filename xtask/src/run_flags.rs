//! From the flags of `run` and `nightly` to a record, whatever is wrong with the configuration.

use std::num::NonZeroUsize;
use std::path::Path;

use eval_model::suite::Suite;
use eval_model::{History, Record, names, numbers, shell};
use evaluator::{Evaluation, Origin, Placement, Rerun, Selection, misconfigured};
use planner::Config;
use process::Interrupt;

use crate::exit::Exit;
use crate::origin::Kind;
use crate::settings::{MatrixArgs, SuiteArgs};
use crate::{output, progress, surroundings};

#[derive(clap::Args)]
pub(crate) struct RunFlags {
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    matrix: MatrixArgs,
    /// List the jobs, and run and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    pub(crate) placement: PlacementArgs,
    #[command(flatten)]
    pub(crate) kind: Kind,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Which jobs run (a part is a trial run, and is never published)")]
struct SelectionArgs {
    /// Only the entries or jobs that match, such as 'gemm*' or 'kernels/seed=3' (repeatable)
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// With --only, just this cell of the job, as <entry>::<cell>, if its entry can select one
    #[arg(long, value_name = "KEY", requires = "only")]
    cell: Option<String>,
    /// Only part I of N; `merge` joins the parts into a whole run
    #[arg(long, value_name = "I/N")]
    shard: Option<planner::ShardChoice>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Where jobs run")]
pub(crate) struct PlacementArgs {
    /// Use these GPUs without probing for any, such as 0,1 or none
    #[arg(long, value_name = "LIST")]
    gpus: Option<String>,
    /// Run at most N jobs at once [default: as many as the GPUs allow]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// What starts the jobs
    #[arg(long, value_enum, default_value_t)]
    executor: Executor,
}

#[derive(Default, Clone, Copy, PartialEq, clap::ValueEnum)]
enum Executor {
    #[default]
    Local,
    Slurm,
}

impl PlacementArgs {
    pub(crate) fn placement(&self) -> Placement {
        Placement {
            gpus: self.gpus.clone(),
            jobs: self.jobs,
            on_slurm: self.executor == Executor::Slurm,
        }
    }
}

/// As much of the configuration as could be read.
pub(crate) struct Chosen {
    pub(crate) config: Option<Config>,
    pub(crate) suite: Suite,
    /// Why the suite cannot run.
    pub(crate) fault: Option<anyhow::Error>,
    /// Whether the flags name a suite that does not exist. Its record then belongs in no history.
    pub(crate) is_unknown: bool,
}

impl Chosen {
    /// Whether flags put other files in the place of a configured suite's, under its name.
    pub(crate) fn departs_from_configuration(&self) -> bool {
        let config =
            self.config.as_ref().filter(|config| config.suite_names().contains(&self.suite.name));
        let files = |suite: &Suite| {
            let paths = [Some(&suite.matrix_path), suite.baselines_path.as_ref()];
            paths.map(|path| path.and_then(|path| path.canonicalize().ok()))
        };
        config.is_some_and(|config| {
            files(&config.suite_of_records(&self.suite.name).0) != files(&self.suite)
        })
    }
}

impl RunFlags {
    pub(crate) fn choose(&self) -> Chosen {
        let (name, overrides) = (self.suite.suite.as_deref(), self.matrix.overrides());
        let stand_in = || {
            Suite::named(name.filter(|name| names::is_safe(name)).unwrap_or(names::DEFAULT_SUITE))
        };
        let config = match self.suite.config() {
            Ok(config) => config,
            Err(fault) => {
                return Chosen {
                    config: None,
                    suite: stand_in(),
                    fault: Some(fault),
                    is_unknown: false,
                };
            }
        };
        let fault = match config.suite(name, &overrides) {
            Ok(suite) => {
                return Chosen { config: Some(config), suite, fault: None, is_unknown: false };
            }
            Err(fault) => Some(fault.into()),
        };
        let configured = name
            .map(str::to_owned)
            .or(config.default_suite())
            .filter(|name| config.suite_names().contains(name));
        let known =
            config.outline(name, &overrides).ok().map(|outline| outline.name).or(configured);
        let suite = known.as_ref().map_or_else(stand_in, |name| config.suite_of_records(name).0);
        Chosen { config: Some(config), suite, fault, is_unknown: known.is_none() }
    }

    /// Whether a matrix is named that no configured suite has.
    pub(crate) fn stands_alone(&self) -> bool {
        self.matrix.matrix.is_some() && self.suite.suite.is_none()
    }

    /// Runs the suite. An error means that no record could be written.
    pub(crate) async fn run(
        &self,
        chosen: &Chosen,
        origin: &Origin,
        past: Option<&History>,
        work_dir: &Path,
        out: &Path,
    ) -> anyhow::Result<Record> {
        let mut evaluation = self.evaluation(&chosen.suite, origin, past, work_dir, out);
        if let Some(fault) = &chosen.fault {
            let is_part = evaluation.selection.is_part() || !self.matrix.set.is_empty();
            let why = misconfigured(fault, &evaluation.environment.secrets);
            return origin.refuse(&chosen.suite, is_part, why, out);
        }
        let without_gpu = evaluator::structure::suite_without_gpu(&evaluation);
        evaluation.suite = without_gpu.as_ref().unwrap_or(evaluation.suite);
        evaluation.environment.interrupt = Interrupt::listen()?;
        evaluation.run().await
    }

    fn evaluation<'a>(
        &self,
        suite: &'a Suite,
        origin: &'a Origin,
        past: Option<&'a History>,
        work_dir: &'a Path,
        out: &'a Path,
    ) -> Evaluation<'a> {
        Evaluation {
            root: Path::new("."),
            suite,
            selection: Selection {
                only: self.selection.only.clone(),
                shard: self.selection.shard,
                cell: self.selection.cell.clone(),
            },
            placement: self.placement.placement(),
            origin,
            environment: surroundings::environment(Interrupt::never()),
            rerun: rerun(&self.suite, &self.matrix, &self.placement, suite),
            past,
            work_dir,
            out,
            listener: &progress::print,
        }
    }

    /// Prints the jobs that a run would start.
    pub(crate) fn list(
        &self,
        chosen: &Chosen,
        past: &History,
        work_dir: &Path,
    ) -> anyhow::Result<Exit> {
        if let Some(fault) = &chosen.fault {
            anyhow::bail!("{fault:#}");
        }
        let origin = Origin { clock: surroundings::clock()?, ..Origin::default() };
        let plan =
            self.evaluation(&chosen.suite, &origin, Some(past), work_dir, work_dir).plan()?;
        for job in &plan.jobs {
            let gpus = job
                .min_gpus
                .map_or("every GPU".to_owned(), |gpus| numbers::count(gpus as usize, "GPU"));
            let needs = job
                .needs
                .iter()
                .chain(&job.forms.cases_from)
                .map(|entry| format!(", after {entry}"));
            say!(
                "{} ({gpus}, at most {} s{})",
                job.id(),
                job.timeout.as_secs(),
                needs.collect::<String>()
            );
            let action = job.skip.as_ref().map_or_else(
                || shell::join(job.command.iter().map(|word| output::masked(word))),
                |reason| format!("skipped: {reason}"),
            );
            say!("    {action}");
        }
        say!("{}: {}; nothing was run", chosen.suite.name, numbers::count(plan.jobs.len(), "job"));
        Ok(Exit::Success)
    }
}

/// How to run `suite` again as these flags do.
pub(crate) fn rerun(
    args: &SuiteArgs,
    files: &MatrixArgs,
    placement: &PlacementArgs,
    suite: &Suite,
) -> Rerun {
    let text =
        |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let name = (args.suite.is_some() || files.matrix.is_none()).then(|| suite.name.clone());
    let flags = [
        ("--config", text(&args.config)),
        ("--suite", name),
        ("--matrix", text(&files.matrix)),
        ("--baselines", text(&files.baselines)),
    ];
    let executor = (placement.executor == Executor::Slurm).then(|| "slurm".to_owned());
    let overrides =
        suite.set.iter().map(|(name, value)| ("--set", Some(format!("{name}={value}"))));
    Rerun::Suite {
        program: surroundings::program(),
        suite_flags: words(flags),
        run_flags: words([("--executor", executor)].into_iter().chain(overrides)),
    }
}

fn words(flags: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Vec<String> {
    flags
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
        .flatten()
        .collect()
}
