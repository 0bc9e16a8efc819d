//! `owlet registry`.

use std::path::PathBuf;

use eval_model::numbers::count;
use planner::registry::{self, Coverage, Operator, Registry, Selection};

use crate::exit::Exit;
use crate::output::{self, Tone};
use crate::{progress, surroundings};

/// Check or list an operator registry
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  owlet registry check\n  owlet registry list --category unary --mode kernel"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Find missing files and duplicates (exit status 1), and print coverage; no operator is run
    #[command(after_help = "Example:\n  owlet registry check --registry conf/operators.yaml")]
    Check {
        #[command(flatten)]
        file: RegistryFile,
        /// The folder that the registry's paths start at
        #[arg(long, value_name = "DIR", default_value = ".")]
        root: PathBuf,
        /// Check only these operators (repeatable)
        #[arg(long, value_name = "NAME", value_delimiter = ',')]
        op: Vec<String>,
    },
    /// List the operators that filters select, and the blocked ones with their reasons
    #[command(after_help = "Example:\n  owlet registry list --category unary --exclude-op acos")]
    List {
        #[command(flatten)]
        file: RegistryFile,
        #[command(flatten)]
        filters: Filters,
    },
    /// Write summary.json, summary.md and ACCEPTANCE_SUMMARY.md from a saved or merged record
    #[command(
        after_help = "Example:\n  owlet registry report --results merged.json --out-dir reports"
    )]
    Report {
        /// The record
        #[arg(long, value_name = "FILE")]
        results: PathBuf,
        /// Gets a folder for each `registry` entry
        #[arg(long, value_name = "DIR")]
        out_dir: PathBuf,
    },
}

#[derive(clap::Args)]
struct RegistryFile {
    /// The registry
    #[arg(long, value_name = "FILE", default_value = registry::DEFAULT_PATH)]
    registry: PathBuf,
}

#[derive(clap::Args)]
struct Filters {
    /// Only these operators (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    op: Vec<String>,
    /// A file of more such names, one a line
    #[arg(long, value_name = "FILE")]
    op_list: Option<PathBuf>,
    /// Not these operators (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    exclude_op: Vec<String>,
    /// Only these categories (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    category: Vec<String>,
    /// Only operators with this mode
    #[arg(long, value_parser = registry::MODES)]
    mode: Option<String>,
    /// Count blocked operators as running
    #[arg(long)]
    include_blocked: bool,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    match args.action {
        Action::Check { file, root, op } => check(&Registry::read(&file.registry)?, &root, op),
        Action::List { file, filters } => list(&Registry::read(&file.registry)?, filters),
        Action::Report { results, out_dir } => {
            let record = surroundings::read_record(&results)?;
            evaluator::operator_reports::write_from_record(&record, &out_dir, &progress::print)?;
            Ok(Exit::Success)
        }
    }
}

fn check(registry: &Registry, root: &std::path::Path, names: Vec<String>) -> anyhow::Result<Exit> {
    let operators = match names.is_empty() {
        true => registry.operators.iter().collect(),
        false => {
            registry.select(&Selection { names, include_blocked: true, ..Selection::default() })?
        }
    };
    let findings = registry.check(&operators, root);
    let header = ["category", "operators", "runnable", "implemented", "tested", "benchmarked"];
    let header = header.iter().chain(&registry::MODES).map(|word| (*word).to_owned()).collect();
    let categories =
        findings.by_category.iter().map(|(category, coverage)| coverage_line(category, coverage));
    print_columns(
        [header]
            .into_iter()
            .chain(categories)
            .chain([coverage_line("all", &findings.total)])
            .collect(),
    );
    output::line("");
    findings.faults.iter().for_each(output::line);
    match &findings.faults[..] {
        [] => {
            let operators = count(operators.len(), "operator");
            output::marked(
                Tone::Good,
                "structure ok",
                format_args!("for {operators}; none was run"),
            );
            Ok(Exit::Success)
        }
        [first, ..] => {
            // A job's reason is its last line, so that names a fault too.
            let faults = count(findings.faults.len(), "fault");
            output::marked(
                Tone::Bad,
                "structure broken:",
                format_args!("{faults}; the first: {}", first.message),
            );
            Ok(Exit::Failed)
        }
    }
}

fn coverage_line(name: &str, coverage: &Coverage) -> Vec<String> {
    let share = |part: usize| format!("{part} ({}%)", part * 100 / coverage.operators.max(1));
    let counts = [coverage.operators, coverage.runnable].map(|count| count.to_string());
    let shares = [coverage.implemented, coverage.tested, coverage.benchmarked].map(share);
    let modes = coverage.modes.map(|count| count.to_string());
    [name.to_owned()].into_iter().chain(counts).chain(shares).chain(modes).collect()
}

fn list(registry: &Registry, filters: Filters) -> anyhow::Result<Exit> {
    let Filters {
        op: names,
        op_list: list_file,
        exclude_op: excluded,
        category: categories,
        mode,
        include_blocked,
    } = filters;
    let selection = Selection { names, list_file, excluded, categories, mode, include_blocked };
    let operators = registry.select(&selection)?;
    let line = |operator: &&Operator| {
        let note = if selection.runs(operator) {
            String::new()
        } else {
            format!("not run: {}", operator.reason())
        };
        vec![
            operator.name.clone(),
            operator.category.clone(),
            operator.status.clone(),
            operator.modes.join(","),
            note,
        ]
    };
    print_columns(operators.iter().map(line).collect());
    let running = operators.iter().filter(|operator| selection.runs(operator)).count();
    tell!("{running} of {} would run", count(registry.operators.len(), "operator"));
    Ok(Exit::Success)
}

fn print_columns(lines: Vec<Vec<String>>) {
    const WIDEST: usize = 60;
    let width = |column: usize| {
        lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0).min(WIDEST)
    };
    let widths: Vec<_> = (0..lines.first().map_or(0, Vec::len)).map(width).collect();
    for line in &lines {
        let padded: Vec<_> =
            line.iter().zip(&widths).map(|(text, &width)| format!("{text:width$}")).collect();
        output::line(padded.join("  ").trim_end());
    }
}
