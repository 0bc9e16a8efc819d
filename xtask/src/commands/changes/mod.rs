//! `owlet changes`.

mod series;
pub(crate) mod source;
pub(crate) mod text;

use std::path::PathBuf;

use eval_core::watch::{self, Novelty, Raised};
use eval_model::investigation::Investigation;
use eval_model::{Analysis, FailingSince, Finding, RunRef, SetAside};
use serde::Serialize;

use self::source::Source;
use crate::exit::Exit;
use crate::output;
use crate::past::Judged;
use crate::settings::{SuiteArgs, suite_of_records};

/// Find lasting steps and drift in a history
///
/// It also says since when each failure has failed, and which cells are flaky. It exits 0 whatever
/// it finds.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  owlet changes --results-dir ci-results/results
  owlet changes --series series.jsonl --replay --json")]
pub(crate) struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    /// Judge each line {"id": ..., "values": [...]} of this file alone, in place of a history
    #[arg(long, value_name = "FILE", conflicts_with_all = ["results_dir", "remote", "branch", "suite", "config"])]
    series: Option<PathBuf>,
    /// Go through the nights in turn, and tell what each would have raised
    #[arg(long)]
    replay: bool,
    /// Print JSON; with --series, one line for each series
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(Serialize)]
struct Report<'a> {
    suite: &'a str,
    runs: usize,
    #[serde(flatten)]
    content: Content<'a>,
    set_aside: &'a [SetAside],
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Whole {
        #[serde(flatten)]
        analysis: &'a Analysis,
        /// Earlier failures that the newest run neither repeats nor clears.
        standing: Vec<&'a FailingSince>,
        /// What was found out after the newest run.
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        investigated: &'a [Investigation],
    },
    Replayed {
        alarms: Vec<Alarm>,
    },
}

#[derive(Serialize)]
struct Alarm {
    raised: RunRef,
    novelty: Novelty,
    #[serde(flatten)]
    finding: Finding,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    if let Some(file) = &args.series {
        series::answer(file, args.replay, args.json)?;
        return Ok(Exit::Success);
    }
    let config = args.suite.config()?;
    let suite =
        suite_of_records(&config, &args.source.suite_name(&config, args.suite.suite.as_deref()));
    let Judged { history, state } = args.source.read(&config, &suite).await?;
    let content = if args.replay {
        let raised = watch::replay(&history, &suite.thresholds, &suite.acknowledged);
        let alarm = |Raised { run, novelty, finding }| Alarm { raised: run, novelty, finding };
        Content::Replayed { alarms: raised.into_iter().map(alarm).collect() }
    } else {
        Content::Whole {
            analysis: &state.analysis,
            standing: state.standing.iter().map(|earlier| &earlier.since).collect(),
            investigated: &state.investigated,
        }
    };
    if args.json {
        let report = Report {
            suite: &suite.name,
            runs: history.runs().len(),
            content,
            set_aside: &history.set_aside,
        };
        output::data(&(serde_json::to_string_pretty(&report)? + "\n"));
        return Ok(Exit::Success);
    }
    text::print_heading(&suite.name, &history);
    match &content {
        Content::Whole { .. } => text::print_state(&state, &args.flags()),
        Content::Replayed { alarms } if alarms.is_empty() => {
            output::line("No night would have raised a regression.")
        }
        Content::Replayed { alarms } => alarms
            .iter()
            .for_each(|alarm| text::print_alarm(&alarm.raised, alarm.novelty, &alarm.finding)),
    }
    Ok(Exit::Success)
}

impl Args {
    /// The flags that lead another command to the same suite and history.
    fn flags(&self) -> Vec<String> {
        let config =
            self.suite.config.as_ref().map(|path| ("--config", path.display().to_string()));
        let suite = self.suite.suite.clone().map(|name| ("--suite", name));
        let flags = [config, suite].into_iter().chain(self.source.flags()).flatten();
        flags.flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }
}
