//! `owlet ab`.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use eval_model::paired::Paired;
use eval_model::suite::Suite;
use eval_model::{Better, Metric, Policy};
use evaluator::{Selection, Turns};
use paired::{Rules, Trial};
use process::Interrupt;
use reports::markdown::Limit;

use super::report::{add_to_summary, comment};
use crate::exit::{Exit, Steps};
use crate::origin::Kind;
use crate::pairs::{self, Setting, Sides};
use crate::run_flags::PlacementArgs;
use crate::settings::{MatrixArgs, SuiteArgs};
use crate::{output, progress};

/// Run two commits in turn, until it is known what the second breaks or slows
///
/// Each side is built by the suite's `setup` stages. The matrix and baselines are those of
/// your checkout, which is never moved. It exits 1 on a proven regression or a new failure, and 2
/// if it could not measure. "Cannot tell" exits 0.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  owlet ab --base main
  owlet ab --base v1.4 --head v1.5 --only gemm --budget-minutes 10")]
pub(crate) struct Args {
    /// The commit before the change
    #[arg(long, value_name = "REF")]
    base: String,
    /// The commit after it [default: the checkout as it stands]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    /// Run only the entries or jobs that match (repeatable)
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// The change that counts as none [default: the metric's `pct` in the thresholds, else 3]
    #[arg(long, value_name = "PERCENT", value_parser = positive)]
    margin: Option<f64>,
    /// The most timed runs of one job on each side
    #[arg(long, value_name = "N", default_value_t = 48, value_parser = clap::value_parser!(u16).range(4..=1000))]
    max_runs: u16,
    /// The time for pairs of runs, after the builds and each job's first pair
    #[arg(long, value_name = "N", default_value_t = 30.0, value_parser = positive)]
    budget_minutes: f64,
    /// Print JSON rather than Markdown
    #[arg(long)]
    json: bool,
    /// Keep the report in one comment on this pull request; reads GITHUB_TOKEN and
    /// GITHUB_REPOSITORY
    #[arg(long, value_name = "NUMBER")]
    pr: Option<NonZeroU64>,
    /// Where the work trees and each side's logs go
    #[arg(long, value_name = "DIR", default_value = ".owlet/ab")]
    work_dir: PathBuf,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    matrix: MatrixArgs,
    #[command(flatten)]
    placement: PlacementArgs,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|number| *number > 0.0 && *number < 1e6)
        .ok_or("write a number above 0, such as 2.5")
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let mut steps = Steps::default();
    // An earlier push's comment must not stand for this one, so there is always a report.
    let paired = measure(&args).await.unwrap_or_else(|error| {
        let why = output::masked(&format!("{error:#}"));
        steps.keep::<()>(Err(error));
        Paired { unmeasured: vec![why], ..Paired::default() }
    });
    let report = reports::paired(&paired);
    if args.json {
        output::data(&(serde_json::to_string_pretty(&paired)? + "\n"));
    } else if paired.runs > 0 {
        output::data(&report.render(Limit::NONE));
    }
    let unless_blamed = if paired.unmeasured.is_empty() { Exit::Success } else { Exit::Broken };
    steps.judged(if paired.blames_the_head() { Exit::Failed } else { unless_blamed });
    if let Err(error) = add_to_summary(&report) {
        caution!("{error:#}");
    }
    if let Some(number) = args.pr {
        let commented = comment(number.get(), &report).await;
        steps.keep(commented.with_context(|| format!("cannot comment on pull request #{number}")));
    }
    Ok(steps.exit())
}

async fn measure(args: &Args) -> anyhow::Result<Paired> {
    let suite = &for_pairs(args.suite.load(&args.matrix.overrides())?.1);
    let (interrupt, origin) = (&Interrupt::listen()?, &Kind::default().origin().await?);
    let repository = pairs::repository(interrupt).await?;
    let mut commits = vec![repository.commit(&args.base).await?];
    if let Some(head) = &args.head {
        commits.push(repository.commit(head).await?);
    }
    if !repository.leads(&commits[0].id, args.head.as_deref().unwrap_or("HEAD")).await {
        caution!(
            "the base has commits that the head lacks, and they count too; for the head's own change, give their `git merge-base`"
        );
    }
    let setting = Setting {
        suite,
        only: args.only.clone(),
        placement: args.placement.placement(),
        origin,
        work_dir: &args.work_dir,
        interrupt,
        listener: &progress::print_rounds,
    };
    let mut sides = Sides::new(setting, &repository)?;
    let paired = take_turns(args, suite, &mut sides, &commits.iter().collect::<Vec<_>>()).await;
    sides.close(interrupt).await;
    paired
}

/// With one commit, the head is the checkout.
async fn take_turns(
    args: &Args,
    suite: &Suite,
    sides: &mut Sides<'_>,
    commits: &[&bisect::Commit],
) -> anyhow::Result<Paired> {
    let checkouts = sides.check_out(commits).await?;
    let (base, head) = (&checkouts[0], checkouts.get(1).unwrap_or(sides.pairing.home()));
    tell!("Comparing {} with {}", head.name, base.name);
    let mut trial = Trial::new(Rules {
        most_runs: args.max_runs.into(),
        margin_percent: args.margin,
        thresholds: &suite.thresholds,
    });
    let turns = Turns {
        selection: Selection { only: args.only.clone(), ..Selection::default() },
        entry: None,
        budget: Some(Duration::from_secs_f64(args.budget_minutes * 60.0)),
    };
    sides.pairing.run([base, head], &turns, &mut trial).await?;
    let paired = Paired { base: base.name.clone(), head: head.name.clone(), ..trial.conclude() };
    let why = paired.other_failures.iter().map(|it| format!("{}: {}", it.key, it.reason));
    let why = why.chain(paired.comparison.not_compared.iter().map(|it| it.reason.clone())).next();
    anyhow::ensure!(
        trial.has_compared() || paired.blames_the_head(),
        "no cell was checked on both sides; {}",
        why.unwrap_or(format!("see the logs in {}", args.work_dir.display()))
    );
    Ok(paired)
}

/// The pairs judge speed, so no bound on it does.
fn for_pairs(mut suite: Suite) -> Suite {
    for baseline in suite.baselines.values_mut() {
        for (name, gate) in &mut baseline.metrics {
            let mut like = Metric::new(0);
            like.unit.clone_from(&gate.unit);
            if gate.policy != Policy::Equal
                && matches!(like.direction(name), Some(Better::Lower | Better::Higher))
            {
                gate.value = None;
            }
        }
        baseline.step_time_max = None;
    }
    suite
}
