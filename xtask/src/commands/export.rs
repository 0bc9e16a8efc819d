//! `owlet export`.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_model::aliases::Aliases;
use eval_model::tidy::{self, Rows};
use eval_model::{Record, Timestamp, names, pattern};
use planner::Config;
use publisher::Part;

use crate::exit::Exit;
use crate::past::{self, RemoteArgs, Store};
use crate::settings;

/// Write a history as tidy rows, one for each value
///
/// The columns are suite, run, date, commit, device, entry, cell, verdict, metric, value and unit.
/// A cell that measured nothing has one row, for its verdict. Every stored run is read, however
/// old. If a record cannot be read, the others are written and the exit status is 2.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  owlet export --remote origin > history.csv
  owlet export --cell 'gemm::*' --metric latency_ms --since 2026-01-01 --format jsonl")]
pub(crate) struct Args {
    /// How the rows are written
    #[arg(long, value_enum, default_value = "csv")]
    format: Format,
    /// Only this entry, or this cell as <entry>::<cell>; `*` stands for any text (repeatable)
    #[arg(long, value_name = "KEY")]
    cell: Vec<String>,
    /// Only this metric; `*` stands for any text (repeatable)
    #[arg(long, value_name = "NAME")]
    metric: Vec<String>,
    /// Only runs of this day or later, in UTC
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<String>,
    /// Only runs of this day or earlier, in UTC
    #[arg(long, value_name = "DATE", value_parser = date)]
    until: Option<String>,
    /// Only this suite [default: every stored one]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// The configuration, for the suites' aliases [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A folder of records, in place of the history branch
    #[arg(long, value_name = "DIR", conflicts_with_all = ["remote", "branch"])]
    results_dir: Option<PathBuf>,
    #[command(flatten)]
    history: RemoteArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Csv,
    Jsonl,
}

fn date(text: &str) -> Result<String, &'static str> {
    let is_date = text.len() == 10 && format!("{text}T00:00:00Z").parse::<Timestamp>().is_ok();
    is_date.then(|| text.to_owned()).ok_or("write it like 2026-01-31")
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    if let Some((since, until)) = args.since.as_ref().zip(args.until.as_ref()) {
        anyhow::ensure!(since <= until, "--since {since} is after --until {until}; swap them");
    }
    let config = Config::load(args.config.as_deref())?;
    if let Some(folder) = &args.results_dir {
        let results = past::results_in(folder)?;
        return args.write(&config, &results, history::suites(&results)?);
    }
    let store = args.history.here_or_origin(&config).await?;
    let (store, _scratch) = Store::apart(store.context(NO_RUNS)?.branch)?;
    let stored = std::cell::RefCell::new(BTreeSet::new());
    let is_wanted = |path: &str| {
        let Some(name) = path.strip_prefix("results/") else { return false };
        let (suite, name) = name.split_once('/').unwrap_or((names::DEFAULT_SUITE, name));
        stored.borrow_mut().insert(suite.to_owned());
        args.suite.as_ref().is_none_or(|own| own == suite)
            && publisher::date_in(name).is_none_or(|date| args.covers(date))
    };
    store.fetch_part(Part::Chosen(&is_wanted)).await?;
    let mut suites = history::suites(&store.results())?;
    // One whose runs are all of other dates is still no mistake in its name.
    suites.extend(stored.take().into_iter().filter(|it| !suites.contains(it)).collect::<Vec<_>>());
    args.write(&config, &store.results(), suites)
}

const NO_RUNS: &str = "the history holds no run; name another with --results-dir or --remote, or run `owlet nightly` first";

impl Args {
    fn covers(&self, date: &str) -> bool {
        self.since.as_deref().is_none_or(|since| since <= date)
            && self.until.as_deref().is_none_or(|until| date <= until)
    }

    fn write(
        &self,
        config: &Config,
        results: &Path,
        mut suites: Vec<String>,
    ) -> anyhow::Result<Exit> {
        anyhow::ensure!(!suites.is_empty(), NO_RUNS);
        if let Some(name) = &self.suite {
            let others = suites.join(", ");
            anyhow::ensure!(
                suites.contains(name),
                "the history holds no run of the suite {name}; choose one of: {others}"
            );
            suites = vec![name.clone()];
        }
        let mut out = Output::new(if self.format == Format::Csv { tidy::HEADER } else { "" });
        let mut exit = Exit::Success;
        for name in suites {
            let suite = settings::suite_of_records(config, &name);
            let aliases = Aliases::from(suite.aliases.clone());
            let is_wanted =
                |time: Timestamp| time.to_string().get(..10).is_some_and(|it| self.covers(it));
            let take = |rows| out.write(&rows);
            for aside in history::each_record(
                results,
                &suite,
                is_wanted,
                |it| self.rows(it, &aliases),
                take,
            )? {
                caution!("{} is left out: {}", aside.file, aside.reason);
                exit = Exit::Broken;
            }
        }
        if !out.finish()? {
            caution!(
                "no row matches; check --cell (as <entry>::<cell>), --metric, --since and --until"
            );
        }
        Ok(exit)
    }

    fn rows(&self, record: &Record, aliases: &Aliases) -> Rows {
        let matches = |patterns: &[String], text: Option<&str>| {
            let fits =
                |wanted: &String| text.is_some_and(|it| pattern::captures(wanted, it).is_some());
            patterns.is_empty() || patterns.iter().any(fits)
        };
        let (run, mut rows) = (tidy::Run::of(&record.suite, record), Rows::default());
        for row in &record.rows {
            let key = row.key();
            let key = aliases.current(&key).unwrap_or(key);
            if !matches(&self.cell, Some(&key)) && !matches(&self.cell, Some(&row.entry)) {
                continue;
            }
            let lines = run.lines(&key, row).filter(|line| matches(&self.metric, line.metric));
            match self.format {
                Format::Csv => rows.add_csv(lines),
                Format::Jsonl => rows.add_json(lines),
            }
        }
        rows
    }
}

/// Standard output, with the first rows held back.
struct Output {
    start: Option<Rows>,
    has_rows: bool,
    written: io::Result<()>,
}

impl Output {
    fn new(header: &str) -> Self {
        let written = io::stdout().write_all(header.as_bytes());
        Self { start: Some(Rows::default()), has_rows: false, written }
    }

    fn write(&mut self, rows: &Rows) -> ControlFlow<()> {
        self.has_rows |= !rows.text.is_empty();
        match &mut self.start {
            Some(start) => start.append(rows),
            None => self.print(&rows.text),
        }
        if let Some(start) = self.start.take_if(|start| start.is_beyond_a_sample()) {
            self.print(&start.into_start());
        }
        if self.written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn print(&mut self, text: &str) {
        if self.written.is_ok() {
            self.written = io::stdout().write_all(text.as_bytes());
        }
    }

    /// Whether there were any rows. A reader that has seen enough is no error.
    fn finish(mut self) -> anyhow::Result<bool> {
        let start = self.start.take().unwrap_or_default();
        self.print(&start.into_start());
        match self.written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(true),
            other => {
                other.map(|()| self.has_rows).context("cannot write the rows to standard output")
            }
        }
    }
}
