//! `owlet rocjitsu --workload sweep`.

use std::path::PathBuf;
use std::time::Duration;

use eval_model::numbers::count;
use process::Interrupt;
use rocjitsu_driver::Options;
use rocjitsu_driver::sweep::{Chosen, Report, Sweep};
use workloads::sweep::{Ending, Part, Size};

use super::progress::Progress;
use crate::exit::Exit;
use crate::output::{self, Tone};
use crate::surroundings;

const MOST_SHOWN: usize = 20;

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "For the sweep")]
pub(super) struct SweepArgs {
    /// Start no batch after this long; the riskiest problems go first
    #[arg(long, value_name = "MINUTES", value_parser = minutes)]
    budget_minutes: Option<Duration>,
    /// A file in which the sweep remembers each solution across builds
    #[arg(long, value_name = "FILE")]
    memory: Option<PathBuf>,
    /// Sweep only this share of the solutions
    #[arg(long, value_name = "I/N")]
    shard: Option<Part>,
    /// A key that is not to run, or a group of failures that does not count
    #[arg(long, value_name = "NAME")]
    known: Vec<String>,
    /// Run only the solutions with this key or index
    #[arg(long, value_name = "KEY", conflicts_with_all = ["memory", "shard"])]
    solution: Option<Chosen>,
    /// Run them at this size alone
    #[arg(long, value_name = "MxNxK", requires = "solution")]
    size: Option<Size>,
    #[arg(long, hide = true)]
    memory_name: Option<String>,
    #[arg(long, hide = true)]
    recalled: Option<PathBuf>,
}

pub(super) async fn run(
    args: SweepArgs,
    options: &Options,
    interrupt: &Interrupt,
) -> anyhow::Result<Exit> {
    let sweep = Sweep {
        budget: args.budget_minutes,
        part: args.shard.unwrap_or_default(),
        memory: args.memory,
        known: args.known,
        solution: args.solution,
        size: args.size,
        now: surroundings::now()?,
        memory_name: args.memory_name.unwrap_or_default(),
        recalled: args.recalled,
    };
    let progress = Progress::of(options);
    let tell = |line: &str| {
        tell!("{line}");
        progress.add(line);
    };
    let report = rocjitsu_driver::sweep::run(options, &sweep, interrupt, tell).await?;
    show(&report, options);
    let coverage = &report.coverage;
    coverage.turnover().into_iter().chain([coverage.counts()]).for_each(|it| progress.add(&it));
    anyhow::ensure!(
        report.coverage.ending != Ending::Unfinished,
        "interrupted; the reports hold what was proved so far"
    );
    Ok(if report.failures.is_empty() || options.dry_run { Exit::Success } else { Exit::Failed })
}

fn show(Report { coverage, failures, partial, problems, .. }: &Report, options: &Options) {
    coverage.notes.iter().chain(&coverage.turnover()).for_each(|note| tell!("{note}"));
    if options.dry_run {
        let problems = count(*problems, "problem");
        let plan = options.reports.join("plan.jsonl");
        return say!("Planned {problems} for {}; see {}", coverage.counts(), plan.display());
    }
    for (name, failure) in failures.iter().take(MOST_SHOWN) {
        let replay = failure.replay.iter().map(|replay| format!("\n  replay: {replay}"));
        let text = format!("{name}: {}{}", failure.group.describe(), replay.collect::<String>());
        output::marked(Tone::Bad, "failed", text);
    }
    if failures.len() > MOST_SHOWN {
        say!("and {} more", failures.len() - MOST_SHOWN);
    }
    let counts =
        partial.as_ref().map_or_else(|| coverage.counts(), |lack| format!("Partial: {lack}"));
    say!("{counts}; see {}", options.reports.join("summary.md").display());
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse().ok().filter(|minutes: &f64| *minutes > 0.0 && *minutes <= 1e5);
    minutes
        .map(|it| Duration::from_secs_f64(it * 60.0))
        .ok_or("give a positive number, such as 180")
}
