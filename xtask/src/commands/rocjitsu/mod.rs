//! `owlet rocjitsu`.

mod progress;
mod sweep;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::value_parser;
use eval_model::shell;
use gemm_sampler::Seed;
use process::Interrupt;
use rocjitsu_driver::{Ended, Options, Outcome, Replay, Search, Workload};

use self::progress::Progress;
use self::sweep::SweepArgs;
use crate::exit::Exit;
use crate::output::{self, Tone};
use crate::surroundings;

const EXAMPLES: &str = "\
Exit status: 0 all passed; 1 a case failed or is unsupported; 2 a usage or setup error, or an interrupt.
A sweep exits 1 while a failure is open, and 0 if it is merely partial.

Examples:
  owlet rocjitsu --dry-run --count 5 --reports sample
  owlet rocjitsu --config gfx950_mi355x_kmd.json --workers 8 --continue-on-failure --reports tonight
  owlet rocjitsu --config gfx950_mi355x_kmd.json --seed 0 --case 72 --reports replay
  owlet rocjitsu --workload sweep --library-dir lib/hipblaslt/library --dry-run --reports plan";

/// Check GEMMs for races under the rocjitsu emulator
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The folder for the reports, which must not exist
    #[arg(long, value_name = "DIR")]
    reports: PathBuf,
    /// What to run
    #[arg(long, default_value = Workload::ALL[0].name, value_parser = workload())]
    workload: String,
    /// The emulator's configuration for the target; needed unless it is a dry run
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The emulator's launcher [default: rocjitsu on PATH]
    #[arg(long, value_name = "PROGRAM")]
    rocjitsu: Option<PathBuf>,
    /// The client [default: hipblaslt-bench on PATH]
    #[arg(long, value_name = "PROGRAM")]
    client: Option<PathBuf>,
    /// The library's kernels, as HIPBLASLT_TENSILE_LIBPATH; a sweep needs it
    #[arg(long, value_name = "DIR")]
    library_dir: Option<PathBuf>,
    /// A ROCm installation whose programs and libraries come first
    #[arg(long, value_name = "DIR")]
    rocm_path: Option<PathBuf>,
    /// The emulator's commit, for the reports
    #[arg(long, value_name = "COMMIT")]
    rocjitsu_revision: Option<String>,
    /// The emulated architecture
    #[arg(long, default_value = "gfx950")]
    target: String,
    /// A sampling profile, for a target that has none built in
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// How many cases run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    workers: u16,
    /// The deadline of each command [default: 180; 420 for smoke's generated kernel; 900 for each
    /// problem of a sweep]
    #[arg(long, value_name = "SECONDS", value_parser = timeout)]
    timeout: Option<Duration>,
    /// How many GEMMs to sample
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=i64::from(Options::MOST_CASES)))]
    count: u32,
    /// Any whole number
    #[arg(long, default_value = "0", allow_negative_numbers = true)]
    seed: Seed,
    /// Run only case N of the seed, under its own id
    #[arg(long, value_name = "N", value_parser = case_number)]
    case: Option<u32>,
    /// Write the inputs, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Keep starting cases after one has not passed
    #[arg(long)]
    continue_on_failure: bool,
    #[command(flatten)]
    entry: EntryArgs,
    #[command(flatten)]
    sweep: SweepArgs,
}

/// What only a `rocjitsu` entry of a matrix passes.
#[derive(clap::Args)]
struct EntryArgs {
    #[arg(long, hide = true)]
    cells: Option<PathBuf>,
    #[arg(long, hide = true)]
    search: bool,
    #[arg(long, hide = true, requires = "search")]
    carry: Vec<Replay>,
    #[arg(long, hide = true, requires = "search")]
    waiting: Option<usize>,
    /// A variable that the entry sets, and that a replay therefore needs.
    #[arg(long, hide = true)]
    replay_env: Vec<String>,
    /// The entry has a `cwd`, to which its paths are relative.
    #[arg(long, hide = true)]
    replay_in: Option<String>,
}

pub(crate) async fn run(mut args: Args) -> anyhow::Result<Exit> {
    let (workload, of_sweep) = (Workload::named(&args.workload), std::mem::take(&mut args.sweep));
    let options = args.into_options();
    let interrupt = Interrupt::listen()?;
    let Some(workload) = workload else {
        anyhow::ensure!(
            options.case.is_none() && options.profile.is_none(),
            "a sweep samples nothing, so it takes no --case and no --profile; choose with --solution"
        );
        return sweep::run(of_sweep, &options, &interrupt).await;
    };
    anyhow::ensure!(
        of_sweep == SweepArgs::default(),
        "--budget-minutes, --memory, --shard, --known and --solution need --workload sweep"
    );
    let progress = Progress::of(&options);
    let announce = |case: Ended<'_>| announce(case, &progress);
    let summary = rocjitsu_driver::run(workload, &options, &interrupt, announce).await?;
    say!("{}; see {}", summary.counts(), options.reports.join("summary.md").display());
    anyhow::ensure!(
        summary.is_complete() || !interrupt.is_raised(),
        "interrupted; the reports hold the cases so far"
    );
    Ok(if summary.is_bad() { Exit::Failed } else { Exit::Success })
}

fn announce(Ended { id, result, replay, done: (done, all) }: Ended<'_>, progress: &Progress) {
    let (outcome, times) = (result.outcome, result.times());
    let why = replay.and(result.explanation()).map(|why| format!(": {why}")).unwrap_or_default();
    let case = format!("{id} [{done}/{all}] ({times}){why}");
    match (outcome, replay) {
        (Outcome::DryRun, _) => return,
        (_, None) => tell!("{outcome} {case}"),
        (_, Some(replay)) => output::marked(
            Tone::Bad,
            &outcome.to_string(),
            format_args!("{case}\n  replay: {replay}"),
        ),
    }
    progress.add(&format!("{outcome} {case}"));
}

impl Args {
    fn into_options(self) -> Options {
        let invocation = self.entry.invocation();
        let EntryArgs { cells, search, carry, waiting, .. } = self.entry;
        Options {
            rocjitsu: self.rocjitsu,
            client: self.client,
            config: self.config,
            library_dir: self.library_dir,
            rocm_path: self.rocm_path,
            revision: self.rocjitsu_revision,
            reports: self.reports,
            target: self.target,
            profile: self.profile,
            workers: self.workers.into(),
            timeout: self.timeout,
            count: self.count,
            seed: self.seed,
            case: self.case,
            dry_run: self.dry_run,
            continue_on_failure: self.continue_on_failure,
            cells,
            search: search.then(|| Search { carried: carry, waiting: waiting.unwrap_or(0) }),
            invocation,
        }
    }
}

impl EntryArgs {
    /// The shell text that starts this command as the job was started.
    fn invocation(&self) -> String {
        let folder = self.replay_in.iter().map(|folder| format!("cd {} && ", shell::quote(folder)));
        let assignment =
            |name: &String| Some(format!("{name}={} ", shell::quote(&std::env::var(name).ok()?)));
        folder
            .chain(self.replay_env.iter().filter_map(assignment))
            .chain([surroundings::owlet("rocjitsu", [""; 0])])
            .collect()
    }
}

fn workload() -> PossibleValuesParser {
    let sampled = Workload::ALL.iter().map(|workload| workload.name);
    PossibleValuesParser::new(sampled.chain([rocjitsu_driver::sweep::NAME]))
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e7).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a positive number of seconds, such as 900")
}

/// `72`, or `case-0072` as the reports write it.
fn case_number(text: &str) -> Result<u32, &'static str> {
    text.trim_start_matches("case-")
        .parse()
        .ok()
        .filter(|&number| number > 0)
        .ok_or("cases count from 1; write it like 72")
}
