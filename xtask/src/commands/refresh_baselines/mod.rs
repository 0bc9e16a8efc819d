//! `owlet refresh-baselines`.

mod pull_request;
mod records;

use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_core::{BaselineChangeKind, BlessError, BlessOptions, Blessing, bless};
use eval_model::numbers::count;
use eval_model::suite::Suite;
use eval_model::{Acknowledgement, Outcome, Record, Row, names};
use evaluator::{Evaluation, Selection, files, owned};
use planner::{BaselinesFrom, Config, Overrides};
use process::Interrupt;

use super::acknowledge;
use crate::exit::Exit;
use crate::origin::Kind;
use crate::past::{Judged, RemoteArgs};
use crate::run_flags::{PlacementArgs, rerun};
use crate::settings::{self, MatrixArgs, SuiteArgs};
use crate::{output, progress, summary, surroundings};

/// A fresh run's record, in the work folder.
const RECORD: &str = "_record.json";

/// Bless a fresh run, or saved records, as the baselines
///
/// All or nothing: if any cell failed unexpectedly, nothing is written and the exit status is 1.
/// Entries that did not run, expected failures and skips, flaky marks, hand-written gates and comments carry over.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  owlet refresh-baselines --suite nightly
  owlet refresh-baselines --from monday.json tuesday.json --perf-gate
  owlet refresh-baselines --accept-failures --reason KERN-123
  owlet refresh-baselines --matrix matrix.yaml --out baselines.yaml")]
pub(crate) struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    /// The baselines file to update [default: the suite's]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The matrix to run, in place of the suite's; it needs no configuration file
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
    /// Bless these records rather than run; with several, each bound comes from the worst
    #[arg(long, value_name = "RECORD", num_args = 1.., conflicts_with = "matrix")]
    from: Vec<PathBuf>,
    /// Run only the entries or jobs that match; the others carry over (repeatable)
    #[arg(long, value_name = "GLOB", conflicts_with = "from")]
    only: Vec<String>,
    /// Where a fresh run's jobs work, and its record stays
    #[arg(long, value_name = "DIR", default_value = ".refresh-baselines")]
    work_dir: PathBuf,
    /// Also bound every metric that has a known direction
    #[arg(long)]
    perf_gate: bool,
    /// With --perf-gate, bound only this entry (repeatable)
    #[arg(long, value_name = "NAME", requires = "perf_gate")]
    perf_gate_entry: Vec<String>,
    /// The room above a time, or any metric that should fall
    #[arg(long, value_name = "FRACTION", default_value_t = BlessOptions::default().step_time_margin, allow_negative_numbers = true)]
    step_time_margin: f64,
    /// The room below a rate, or any metric that should rise
    #[arg(long, value_name = "FRACTION", default_value_t = BlessOptions::default().throughput_margin, allow_negative_numbers = true)]
    throughput_margin: f64,
    /// Bless the cells that fail as known failures, or as flaky if they also passed
    #[arg(long, requires = "reason")]
    accept_failures: bool,
    /// Why those failures are accepted, such as a ticket
    #[arg(long, value_name = "TEXT", requires = "accept_failures")]
    reason: Option<String>,
    /// Open or update one pull request with the new baselines, which also accepts the suite's open
    /// lasting regressions; it is pushed to --remote, or else origin
    #[arg(long)]
    pr: bool,
    /// The branch that the pull request is against [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH", requires = "pr")]
    base: Option<String>,
    #[command(flatten)]
    history: RemoteArgs,
    #[command(flatten)]
    placement: PlacementArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let options = args.options();
    options.check()?;
    if args.pr {
        pull_request::check_ready()?;
    }
    let mut records = args
        .from
        .iter()
        .map(|file| surroundings::read_record(file))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let config = args.suite.config()?;
    let mut suite = args.suite(&config, &records)?;
    let out = args.out.clone().or(suite.baselines_path.clone());
    let out = out.context(
        "the suite has no `baselines` file; name one in the configuration, or with --out",
    )?;
    read_old_baselines(&out, &mut suite)?;
    files::check_writable(&out)?;
    if records.is_empty() {
        records.push(args.run_afresh(&suite).await?);
    } else if args.out.is_none() {
        records::refuse_other_jobs(&config, &suite.name, &records)?;
    }

    // Another blessing, or a person, may have changed the file during the run.
    let lock = files::lock_for_change(&out)?;
    let moved = read_old_baselines(&out, &mut suite)?;
    let blessing = match bless(&records, &suite.baselines, &options) {
        Ok(blessing) => blessing,
        Err(refusal @ BlessError::Refused(_)) => {
            output::error(format_args!("{refusal}\n{} is unchanged", out.display()));
            let is_acceptable =
                |row: &Row| row.is_regression() && row.outcome == Some(Outcome::Failed);
            if !args.accept_failures
                && records.iter().flat_map(|record| &record.rows).any(is_acceptable)
            {
                tell!(
                    "To start with these failures as known ones, add --accept-failures --reason TEXT"
                );
            }
            let fresh = records.first().filter(|_| args.from.is_empty());
            return Ok(fresh.map_or(Exit::Failed, Exit::of).max(Exit::Failed));
        }
        Err(error) => return Err(error.into()),
    };
    if !blessing.changes.is_empty() || moved > 0 || !out.exists() {
        files::write_whole(
            &out,
            planner::refreshed_baselines_text(&out, &blessing.baselines, &suite.aliases)?,
        )?;
    }
    drop(lock);
    print(&blessing, moved, &out);
    if args.accept_failures {
        records::warn_of_skipped_jobs(&records);
    }
    if args.pr {
        let history = args.history.or_origin(&config);
        let proposal = pull_request::Proposal {
            suite: &suite.name,
            blessing: &blessing,
            records: &records,
            accepted: &accept_open_regressions(&history, &config, &suite.name).await?,
            files: &[&out, &suite.acknowledged_path],
            base: args.base.as_deref(),
            remote: history.remote(Some(&config)),
        };
        pull_request::propose(proposal).await?;
    }
    Ok(Exit::Success)
}

impl Args {
    fn options(&self) -> BlessOptions {
        let mut options = BlessOptions::default();
        options.perf_gate = self.perf_gate;
        options.accept_failures.clone_from(&self.reason);
        options.perf_gate_entries.clone_from(&self.perf_gate_entry);
        (options.step_time_margin, options.throughput_margin) =
            (self.step_time_margin, self.throughput_margin);
        options
    }

    /// The suite without its baselines. Saved records say which suite they belong to.
    fn suite(&self, config: &Config, records: &[Record]) -> anyhow::Result<Suite> {
        let Some(first) = records.first() else {
            let overrides = Overrides {
                matrix: self.matrix.clone(),
                baselines: BaselinesFrom::Nowhere,
                ..Overrides::default()
            };
            return Ok(config.suite(self.suite.suite.as_deref(), &overrides)?);
        };
        let name = self.suite.suite.as_deref().unwrap_or(&first.suite);
        // A record that never had a suite, such as aorta's, is filed under the default name.
        let names = config.suite_names();
        let is_foreign = |record: &&Record| {
            record.suite != name
                && (record.suite != names::DEFAULT_SUITE || names.contains(&record.suite))
        };
        if let Some(other) = records.iter().find(is_foreign) {
            anyhow::bail!(
                "the run {} belongs to the suite {}, not {name}; bless one suite at a time",
                other.run_id,
                other.suite
            );
        }
        let is_configured = names.iter().any(|known| known == name);
        Ok(if is_configured {
            config.outline(Some(name), &Overrides::default())?
        } else {
            Suite::named(name)
        })
    }

    async fn run_afresh(&self, suite: &Suite) -> anyhow::Result<Record> {
        // An old bound must not fail a job, and so hold back the jobs that need it.
        let mut suite = suite.clone();
        for baseline in suite.baselines.values_mut() {
            baseline.metrics.clear();
            (baseline.step_time_max, baseline.inputs) = (None, None);
        }
        let suite = &suite;
        let matrix = MatrixArgs { matrix: self.matrix.clone(), ..MatrixArgs::default() };
        let evaluation = Evaluation {
            root: Path::new("."),
            suite,
            selection: Selection { only: self.only.clone(), ..Selection::default() },
            placement: self.placement.placement(),
            origin: &Kind::default().origin().await?,
            environment: surroundings::environment(Interrupt::listen()?),
            rerun: rerun(&self.suite, &matrix, &self.placement, suite),
            past: Some(&eval_model::History::default()),
            work_dir: &self.work_dir,
            out: &self.work_dir.join(RECORD),
            listener: &progress::print,
        };
        if !self.perf_gate_entry.is_empty() {
            let jobs = evaluation.plan()?.jobs;
            if let Some(unknown) =
                self.perf_gate_entry.iter().find(|name| !jobs.iter().any(|job| job.entry == **name))
            {
                anyhow::bail!(
                    "--perf-gate-entry names '{unknown}', which is no entry to be run from {}",
                    suite.matrix_path.display()
                );
            }
        }
        let record = evaluation.run().await;
        // An ignore file at the top of a project is the user's to write.
        if self.work_dir.canonicalize().ok() != Path::new(".").canonicalize().ok() {
            owned::hide(&self.work_dir, RECORD);
        }
        record
    }
}

/// Adds the suite's open lasting regressions to its acknowledgements, for the reviewer to keep or
/// strike.
async fn accept_open_regressions(
    source: &RemoteArgs,
    config: &Config,
    name: &str,
) -> anyhow::Result<Vec<Acknowledgement>> {
    let suite = settings::suite_of_records(config, name);
    let Judged { history, state } = Judged::of(source.read(Some(config), &suite).await?, &suite)?;
    let reason = "accepted with a refresh of the baselines";
    let accepted = eval_core::watch::acknowledgements(&history, &state.analysis, reason);
    if !accepted.is_empty() {
        acknowledge::add(&suite, &accepted)?;
    }
    Ok(accepted)
}

/// Reads what `file` holds now, under today's names. Gives the number of keys that aliases move.
fn read_old_baselines(file: &Path, suite: &mut Suite) -> anyhow::Result<usize> {
    let old = planner::read_baselines_to_refresh(file)?;
    anyhow::ensure!(
        old.values().all(|baseline| baseline.sanitizer.is_none()),
        "{} holds sanitizer verdicts, which are written by hand; edit it instead",
        file.display()
    );
    let keys: Vec<_> = old.keys().cloned().collect();
    suite.baselines = old;
    planner::apply_aliases(suite);
    Ok(keys.iter().filter(|key| !suite.baselines.contains_key(*key)).count())
}

fn print(blessing: &Blessing, moved: usize, file: &Path) {
    let of_kind = |kind| blessing.changes.iter().filter(move |change| change.kind == kind);
    let line = |word: &str, change: &eval_core::BaselineChange| {
        say!("{word} {}", change.key);
        change.details.iter().for_each(|detail| say!("    {detail}"));
    };
    summary::first_few(of_kind(BaselineChangeKind::Added), "added cell", |change| {
        line("added", change)
    });
    // What a reviewer must not miss is never cut.
    of_kind(BaselineChangeKind::Changed).for_each(|change| line("changed", change));
    of_kind(BaselineChangeKind::Retired).for_each(|change| line("retired", change));
    summary::first_few(&blessing.carried, "carried cell", |key| say!("carried over {key}"));
    blessing.warnings.iter().for_each(output::warning);
    if moved > 0 {
        say!("moved {}, as `aliases` says", count(moved, "key"));
    }
    let changed = match blessing.changes.len() + moved {
        0 => "nothing".to_owned(),
        changed => changed.to_string(),
    };
    say!("{}: {}, {changed} changed", file.display(), count(blessing.baselines.len(), "baseline"));
}
