//! `owlet check`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use eval_model::forms::{Forms, RollUp};
use eval_model::plan::Job;
use eval_model::results::{Format, ResultSpec};
use eval_model::suite::Suite;
use eval_model::{History, Labels, Record, Row, names};
use evaluator::{Origin, Rerun, conceal, files};
use planner::{Config, PlanOptions};
use secrets::Secrets;
use workloads::sanitizers;

use crate::checkout::DEFAULT_RECORD;
use crate::conclude::conclude;
use crate::exit::Exit;
use crate::origin::Kind;
use crate::past::RemoteArgs;
use crate::settings::{MatrixArgs, SuiteArgs, assignment};
use crate::{output, surroundings};

/// Judge result files that already exist
///
/// This needs no GPU. The files are judged as the results of one job that exited 0. A table or a
/// log is read as the entry's `results` describe it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  owlet check report.xml --entry tests --out record.json
  owlet check matrix.json --entry training --baselines baselines.yaml --out record.json")]
pub(crate) struct Args {
    /// The result files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The entry that they belong to, as in the baselines' keys
    #[arg(long, value_name = "NAME", value_parser = entry_name)]
    entry: String,
    /// Their format [default: recognised by content]
    #[arg(long, value_parser = format_names())]
    format: Option<Format>,
    /// The baselines [default: the suite's, or none without a configuration]
    #[arg(long, value_name = "FILE")]
    baselines: Option<PathBuf>,
    /// Where to write the record; kept files go to files/ beside it
    #[arg(long, value_name = "FILE", default_value = DEFAULT_RECORD)]
    out: PathBuf,
    /// A for_each parameter of the job that wrote them (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    param: Vec<(String, String)>,
    /// Join the cells that match into cases, as an entry's roll_up does
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    roll_up: Option<RollUp>,
    /// Accept timings whose results nothing checked: pytest-benchmark's file alone,
    /// hipblaslt-bench without --verify, nccl-tests with -c 0
    #[arg(long)]
    timings_only: bool,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    kind: Kind,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    files::check_writable(&args.out)?;
    let (suite, record) = match args.suite() {
        Ok((config, suite)) => {
            let origin = args.kind.origin_of_suite(Some(&config), &suite).await?;
            let lost = lost_baselines(&config, &suite).await;
            let mut secrets = conceal::with_suite(surroundings::secrets(), &suite);
            let record = match args.planned(&suite, &mut secrets) {
                Ok(planned) => args.judge(&suite, planned, &origin, lost, &secrets)?,
                Err(fault) => origin.refuse(
                    &suite,
                    false,
                    evaluator::misconfigured(&fault, &secrets),
                    &args.out,
                )?,
            };
            (suite, record)
        }
        Err(fault) => {
            let suite = Suite::named(
                args.suite
                    .suite
                    .as_deref()
                    .filter(|name| names::is_safe(name))
                    .unwrap_or(names::DEFAULT_SUITE),
            );
            let origin = args.kind.origin_of_suite(None, &suite).await?;
            let why = evaluator::misconfigured(&fault, &surroundings::secrets());
            let record = origin.refuse(&suite, false, why, &args.out)?;
            (suite, record)
        }
    };
    let exit = conclude(&record, &args.out, &suite, None);
    if record.rows.iter().all(|row| row.outcome.is_none()) {
        args.suggest_entries();
    }
    Ok(exit)
}

impl Args {
    /// The suite, with only the baselines that this one job answers for.
    fn suite(&self) -> anyhow::Result<(Config, Suite)> {
        let config = self.suite.config()?;
        // Among several suites and no default, a file of baselines needs none of them.
        let stands_alone = self.baselines.is_some()
            && self.suite.suite.is_none()
            && config.default_suite().is_none();
        // Without a configuration, --suite only names the record's suite.
        let is_configured = !config.suite_names().is_empty() && !stands_alone;
        let mut suite = if is_configured {
            let overrides =
                MatrixArgs { baselines: self.baselines.clone(), ..MatrixArgs::default() }
                    .overrides();
            config.suite(self.suite.suite.as_deref(), &overrides)?
        } else {
            let name = self.suite.suite.as_deref().unwrap_or(names::DEFAULT_SUITE);
            anyhow::ensure!(
                names::is_safe(name),
                "a suite's name may hold only letters, digits, '.', '_' and '-'"
            );
            let baselines = self.baselines.as_deref().map(planner::read_baselines).transpose()?;
            Suite {
                baselines: baselines.unwrap_or_default(),
                baselines_path: self.baselines.clone(),
                ..Suite::named(name)
            }
        };
        let own = names::key(&self.entry, &names::params_prefix(&self.params()));
        let another = suite.baselines.keys().next().cloned();
        suite.baselines.retain(|key, _| key.starts_with(&own) || sanitizers::is_case(key));
        if let Some(another) = another.filter(|_| suite.baselines.is_empty()) {
            let words = format!(
                "no baseline starts with {own}, so nothing is graded; they have keys like {another}"
            );
            anyhow::ensure!(
                self.baselines.is_none(),
                "{words}; correct --entry and --param, or leave out --baselines"
            );
            output::warning(words);
        }
        Ok((config, suite))
    }

    fn suggest_entries(&self) {
        let entries: Vec<_> =
            self.files.iter().filter_map(|file| harvester::suggest_entry(file)).collect();
        if !entries.is_empty() {
            say!(
                "\nTo read it as a table, start from this in the matrix's entry {}:\n",
                self.entry
            );
            say!("    results:");
            entries.iter().for_each(|entry| say!("      - {entry}"));
        }
    }

    fn params(&self) -> Labels {
        self.param.iter().cloned().collect()
    }

    /// The job as the suite's matrix has it, or a plain one if it has none. Its secrets are added.
    fn planned(&self, suite: &Suite, secrets: &mut Secrets) -> anyhow::Result<Job> {
        if !suite.matrix_path.exists() {
            return Ok(Job::default());
        }
        let options = PlanOptions { work_dir: ".owlet/work".into(), ..PlanOptions::default() };
        let mut plan = planner::plan(suite, &options, &History::default())?;
        conceal::plan(&mut plan, secrets);
        output::conceal(secrets);
        plan.jobs.retain(|job| job.entry == self.entry);
        let own = plan.jobs.iter().find(|job| job.params == self.params());
        let Some(job) = own.or(plan.jobs.first()) else { return Ok(Job::default()) };
        anyhow::ensure!(
            own.is_some() || plan.jobs.iter().all(|other| other.forms.sanity == job.forms.sanity),
            "the `sanity` of {} depends on its parameters; name those of one of its jobs with --param, as for {}",
            self.entry,
            job.id()
        );
        Ok(job.clone())
    }

    fn judge(
        &self,
        suite: &Suite,
        planned: Job,
        origin: &Origin,
        lost: Option<Row>,
        secrets: &Secrets,
    ) -> anyhow::Result<Record> {
        let roll_up = self.roll_up.clone().or(planned.forms.roll_up);
        let reading = harvester::Reading {
            format: self.format,
            timings_only: self.timings_only || planned.results.iter().any(|spec| spec.timings_only),
            rolled_up: roll_up.is_some(),
            results: &planned.results,
        };
        let job = Job {
            entry: self.entry.clone(),
            params: self.params(),
            results: vec![ResultSpec { format: self.format, ..ResultSpec::default() }],
            forms: Forms { roll_up, sanity: planned.forms.sanity, ..Forms::default() },
            ..Job::default()
        };
        let harvest = conceal::names(harvester::read_files(&self.files, reading), secrets);
        // Nothing was run, so a failure is shown again by checking again.
        let rerun = Rerun::Line(surroundings::owlet("check", &surroundings::arguments()[2..]));
        let header = origin.record(&suite.name, Vec::new());
        let mut record = evaluator::judge_harvests(suite, vec![(job, harvest)], &rerun, header);
        record.rows.extend(lost);
        evaluator::store(&mut record, &std::env::current_dir()?, &self.out, secrets)?;
        Ok(record)
    }
}

/// Only the history can tell baselines that were lost from those not yet blessed.
async fn lost_baselines(config: &Config, suite: &Suite) -> Option<Row> {
    let is_configured = config.suite_names().contains(&suite.name);
    (is_configured && suite.baselines.is_empty()).then_some(())?;
    let past = RemoteArgs::default().read(Some(config), suite).await;
    evaluator::lost_baselines(&past.inspect_err(|error| caution!("{error:#}")).ok()?, suite)
}

fn format_names() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(|(_, name)| name)).try_map(|name| {
        Format::ALL
            .into_iter()
            .find(|(_, known)| *known == name)
            .map(|(format, _)| format)
            .ok_or("unknown format")
    })
}

fn entry_name(name: &str) -> Result<String, String> {
    names::check_entry(name).map(|()| name.to_owned())
}

fn pattern(text: &str) -> Result<RollUp, &'static str> {
    (text.matches("{case}").count() == 1)
        .then(|| RollUp(text.to_owned()))
        .ok_or("it must hold {case} once, as in '{case}::*'")
}
