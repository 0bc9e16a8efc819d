//! `owlet check`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use eval_core::pipeline::assemble::{Assembly, Rerun};
use eval_model::forms::RollUp;
use eval_model::plan::{Ending, Format, Job, Plan, ResultSpec};
use eval_model::suite::Suite;
use eval_model::{Labels, Record, names};

use crate::conclude::conclude;
use crate::evaluate::{self, Kind, Origin};
use crate::exit::Exit;
use crate::settings::{MatrixArgs, SuiteArgs, assignment};
use crate::{files, output};

/// Judge result files that already exist
///
/// This needs no GPU. The files are judged as the results of one job that exited 0.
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
    #[arg(long, value_name = "FILE", default_value = "nightly-results.json")]
    out: PathBuf,
    /// A for_each parameter of the job that wrote them (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    param: Vec<(String, String)>,
    /// Join the cells that match into cases, as an entry's roll_up does
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    roll_up: Option<RollUp>,
    /// Accept timings whose results nothing checked: pytest-benchmark's file alone,
    /// hipblaslt-bench without --verify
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
            let origin = Origin::of_suite(&args.kind, false, Some(&config), &suite).await;
            let record = args.judge(&suite, &origin)?;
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
            let origin = Origin::of_suite(&args.kind, false, None, &suite).await;
            let record =
                origin.refuse(&suite, false, evaluate::misconfigured(&fault), &args.out)?;
            (suite, record)
        }
    };
    Ok(conclude(&record, &args.out, &suite, None))
}

impl Args {
    /// The suite, with only the baselines that this one job answers for.
    fn suite(&self) -> anyhow::Result<(planner::Config, Suite)> {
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
        suite
            .baselines
            .retain(|key, baseline| key.starts_with(&own) || baseline.sanitizer.is_some());
        if let Some(another) = another.filter(|_| suite.baselines.is_empty()) {
            output::warning(format_args!(
                "no baseline starts with {own}, so nothing is graded; they have keys like {another}"
            ));
        }
        Ok((config, suite))
    }

    fn params(&self) -> Labels {
        self.param.iter().cloned().collect()
    }

    fn judge(&self, suite: &Suite, origin: &Origin) -> anyhow::Result<Record> {
        let results = self.files.iter().map(|file| {
            let path = glob::Pattern::escape(&file.to_string_lossy());
            ResultSpec { format: self.format, path, ..ResultSpec::default() }
        });
        let mut job = Job {
            entry: self.entry.clone(),
            params: self.params(),
            results: results.collect(),
            ..Job::default()
        };
        job.out_dir = std::env::current_dir()?;
        job.forms.roll_up.clone_from(&self.roll_up);
        let plan = Plan { jobs: vec![job], ..Plan::default() };

        let this_command = ThisCommand(evaluate::owlet(
            "check",
            std::env::args_os().skip(2).map(|word| word.to_string_lossy().into_owned()),
        ));
        let mut assembly = Assembly::new(suite, &plan, &this_command);
        let (format, timings_only, rolled_up) =
            (self.format, self.timings_only, self.roll_up.is_some());
        let harvest = harvester::read_files(
            &self.files,
            harvester::Reading { format, timings_only, rolled_up },
        );
        let secrets = evaluate::conceal::with_suite(evaluate::conceal::inherited(), suite);
        assembly.ended(
            0,
            &Ending::Exited(0).into(),
            evaluate::conceal::names(harvest, &secrets),
            None,
        );
        let mut record = assembly.finish(Vec::new()).into_record(
            origin.record(&suite.name, Vec::new())?,
            suite,
            &Labels::new(),
        );
        evaluate::store(&mut record, &self.out, &secrets)?;
        Ok(record)
    }
}

/// Nothing was run, so a failure is shown again by checking again.
struct ThisCommand(String);

impl Rerun for ThisCommand {
    fn job(&self, _: &Job) -> String {
        self.0.clone()
    }
    fn narrowed(&self, _: &Job, _: Labels) -> String {
        self.0.clone()
    }
    fn entry(&self, _: &str) -> String {
        self.0.clone()
    }
    fn validate(&self) -> String {
        self.0.clone()
    }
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
