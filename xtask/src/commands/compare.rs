//! `owlet compare`.

use std::path::{Path, PathBuf};

use eval_core::compare::{compare_with_aliases, is_compared};
use eval_model::{MoveKind, Record, names, numbers, threshold_of};
use planner::Config;
use reports::markdown::Limit;

use crate::exit::Exit;
use crate::past::{self, RemoteArgs};
use crate::{output, settings, surroundings};

/// Show what moved between two records
///
/// Any two records can be compared, whatever their devices and triggers. In place of a file, name a
/// run on the history branch: by its id, its date, or a tag or commit that it tested.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  owlet compare last-night.json tonight.json
  owlet compare v1.2.0 .owlet/records/nightly.json --remote origin
  owlet compare main.json branch.json --thresholds thresholds.json --fail-on-gated")]
pub(crate) struct Args {
    /// The earlier record
    old: PathBuf,
    /// The later record
    new: PathBuf,
    /// How far each metric must move to count [default: the suite's, else 10%]
    #[arg(long, value_name = "FILE")]
    thresholds: Option<PathBuf>,
    /// The configuration, for the suite's thresholds and aliases [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print JSON rather than Markdown
    #[arg(long)]
    json: bool,
    /// Exit 1 if a gated metric regressed, vanished or could not be compared, and 2 if none is
    /// gated
    #[arg(long)]
    fail_on_gated: bool,
    /// The suite of a run on the branch [default: the configuration's default_suite]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    #[command(flatten)]
    history: RemoteArgs,
}

impl Args {
    async fn record(&self, config: &Config, name: &Path) -> anyhow::Result<Record> {
        let is_a_file = name.exists() || name.extension().is_some_and(|end| end == "json");
        if !is_a_file && let Some(store) = self.history.here_or_origin(config).await? {
            let suite = self.suite.clone().or_else(|| config.default_suite());
            let suite = suite.as_deref().unwrap_or(names::DEFAULT_SUITE);
            return past::stored_run(&store.branch, suite, &name.to_string_lossy()).await;
        }
        surroundings::read_record(name)
    }
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let config = Config::load(args.config.as_deref())?;
    let (old, new) =
        (args.record(&config, &args.old).await?, args.record(&config, &args.new).await?);
    let suite = settings::suite_of_records(&config, &new.suite);
    let thresholds =
        args.thresholds.as_deref().map_or(Ok(suite.thresholds), planner::read_thresholds)?;
    let is_gated = |key: &str, metric: &str| {
        threshold_of(&thresholds, key, metric).is_some_and(|own| own.gated && is_compared(&own))
    };
    let has_gated = |record: &Record| {
        record.rows.iter().filter(|row| !row.rotating).any(|row| {
            row.metrics
                .iter()
                .any(|(name, metric)| is_gated(&row.key(), name) && !metric.value.is_non_finite())
        })
    };
    let (gated_before, gated_now) = (has_gated(&old), has_gated(&new));

    let comparison = compare_with_aliases(old, new, &thresholds, suite.aliases);
    if args.json {
        output::data(&(serde_json::to_string_pretty(&comparison)? + "\n"));
    } else {
        output::data(&reports::comparison(&comparison, None).render(Limit::NONE));
    }

    if !args.fail_on_gated {
        return Ok(Exit::Success);
    }
    anyhow::ensure!(
        gated_before || gated_now,
        "nothing is gated: no metric of {} or {} has a `gated` threshold; give one \"gated\": true in the thresholds",
        args.old.display(),
        args.new.display()
    );
    if !gated_before {
        tell!("no gated metric could be compared: {} has none", args.old.display());
        return Ok(Exit::Failed);
    }
    let regressed = comparison
        .moves
        .iter()
        .filter(|moved| moved.gated && moved.kind != MoveKind::Improvement)
        .count();
    let unproven = comparison
        .not_compared
        .iter()
        .filter(|item| {
            let [entry, cell] =
                [&item.entry, &item.cell].map(|it| it.as_deref().unwrap_or_default());
            item.metric.as_ref().is_none_or(|metric| is_gated(&names::key(entry, cell), metric))
        })
        .count();
    if regressed + unproven == 0 {
        return Ok(Exit::Success);
    }
    tell!(
        "{} regressed, and {unproven} could not be compared",
        numbers::count(regressed, "gated metric")
    );
    Ok(Exit::Failed)
}
