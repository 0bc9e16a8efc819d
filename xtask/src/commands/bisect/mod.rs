//! `owlet bisect`.

mod report;
mod target;

use std::path::PathBuf;

use bisect::{Repository, Search};
use eval_model::aliases::Aliases;
use eval_model::investigation::Symptom;
use eval_model::names;
use paired::{Answer, Effort};
use process::Interrupt;

use self::report::Found;
use self::target::Target;
use super::changes::source::Source;
use crate::exit::Exit;
use crate::origin::Kind;
use crate::pairs::{self, Setting, Sides, SuiteBench};
use crate::progress;
use crate::run_flags::PlacementArgs;
use crate::settings::{MatrixArgs, SuiteArgs};

/// Find the commit that broke or slowed a cell
///
/// Each commit is checked out in a separate work tree, built by the suite's `setup` stages, and run
/// in turn with a good one as often as their noise demands. The matrix and baselines are those of your checkout, which is
/// never moved. It exits 0 if it names a commit, and 1 if it cannot tell.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  owlet bisect gemm::f32/128
  owlet bisect gemm::f32/128 --metric latency_ms --good v1.4 --bad main")]
pub(crate) struct Args {
    /// The cell, as <entry>::<cell>
    cell: String,
    /// The metric that moved [default: the cell's failure, or else its newest open regression]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// A commit before the change [default: that of the last good run]
    #[arg(long, value_name = "COMMIT")]
    good: Option<String>,
    /// A commit after it [default: HEAD with --good, else that of the first bad run]
    #[arg(long, value_name = "COMMIT")]
    bad: Option<String>,
    /// The most runs of one commit for one decision
    #[arg(long, value_name = "N", default_value_t = 48, value_parser = clap::value_parser!(u16).range(6..=1000))]
    max_runs: u16,
    /// Where the work tree and each commit's logs go
    #[arg(long, value_name = "DIR", default_value = ".owlet/bisect")]
    work_dir: PathBuf,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    matrix: MatrixArgs,
    #[command(flatten)]
    placement: PlacementArgs,
    #[command(flatten)]
    source: Source,
}

pub(crate) async fn run(mut args: Args) -> anyhow::Result<Exit> {
    let (config, mut suite) = args.suite.load(&args.matrix.overrides())?;
    args.cell = Aliases::from(suite.aliases.clone()).current(&args.cell).unwrap_or(args.cell);
    let mut target = match &args.good {
        Some(good) => Target::stated(args.metric.clone(), good),
        None => {
            let look = |past| Target::of_history(&past, &args.cell, args.metric.as_deref());
            args.source.find(&config, &suite, look).await?
        }
    };
    target.bad = args.bad.clone().unwrap_or(target.bad);

    SuiteBench::follow_aliases(&mut suite, &[&args.cell]);
    let (interrupt, origin) = (&Interrupt::listen()?, &Kind::default().origin().await?);
    let repository = pairs::repository(interrupt).await?;
    let setting = Setting {
        suite: &suite,
        only: vec![names::split_key(&args.cell).0.to_owned()],
        placement: args.placement.placement(),
        origin,
        work_dir: &args.work_dir,
        interrupt,
        listener: &progress::print_builds,
    };
    let mut bench = SuiteBench::new(Sides::new(setting, &repository)?, &suite, interrupt);
    bench.job_of(&args.cell)?;
    let symptom = target.symptom(&args.cell);
    report::print_start(&symptom, &suite);
    let found = search(&repository, &mut bench, &target, symptom, args.max_runs.into()).await;
    bench.sides.close(interrupt).await;
    anyhow::ensure!(!interrupt.is_raised(), "the search was stopped before its end");
    Ok(report::print(&found?, &target))
}

async fn search(
    repository: &Repository,
    bench: &mut SuiteBench<'_>,
    target: &Target,
    symptom: Symptom,
    most_runs: usize,
) -> anyhow::Result<Found> {
    let mut range = repository.range(&target.good, &target.bad).await?;
    let mut search =
        Search { repository, bench, effort: Effort { most_runs, patience: most_runs, among: 1 } };
    let (ends, answer) = search.ends(&range, &[symptom]).await?.remove(0);
    match answer {
        Answer::Worse => {}
        Answer::Unavailable(side, why) => {
            let commit = repository.commit([&range.good[0], &range.bad][side as usize]).await?;
            return Ok(Found::Unavailable(commit, why));
        }
        Answer::Alike | Answer::CannotTell => return Ok(Found::EndsAlike(ends)),
    }
    Ok(match search.narrow(&mut range, std::slice::from_ref(&ends), &mut [true]).await? {
        bisect::Outcome::Skipped => Found::Among(repository.commits(&range).await?),
        bisect::Outcome::NoGood(commit, why) => Found::Unavailable(commit, why),
        bisect::Outcome::Checked { commit, mut answers, .. } => match answers.remove(0) {
            // With no history, only the ends say which way it must move.
            (shown, Answer::Worse) if shown.share_of(&ends) > 0.0 => {
                Found::Culprit(commit, Symptom { share: Some(shown.share_of(&ends)), ..shown })
            }
            (shown, _) => Found::NotConfirmed(commit, shown),
        },
    })
}
