//! `owlet forget`.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use alerter::Journal;
use anyhow::{Context, bail, ensure};
use eval_model::numbers::count;
use eval_model::open::{self, Open};
use eval_model::{RunSummary, shell};
use planner::Config;
use publisher::{Branch, Listed};

use crate::exit::Exit;
use crate::past::{self, DEFAULT_OUT_DIR, Judged, RemoteArgs, Store};
use crate::settings;

/// Take a bad run or a retired suite off the history branch
///
/// It leaves the analysis and, at the next build, the site. A failure or a regression that is open
/// stays so until a later run clears it. Earlier commits of the branch keep the files; the steps
/// that purge those are printed.
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("what").required(true).multiple(true).args(["run", "suite"])),
    after_help = "Examples:
  owlet forget --run 4711-1 --remote origin
  owlet forget --suite old-kernels --remote origin --yes"
)]
pub(crate) struct Args {
    /// The run, by its id, or by its date if that day had no other
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// The suite of that run; without --run, the whole suite is forgotten
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    history: RemoteArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let config = Config::load(args.config.as_deref())?;
    let store = args.history.existing(Some(&config), Path::new(DEFAULT_OUT_DIR)).await?;
    let branch = store.context("there is no history here; name one with --remote")?.branch;
    let mut suites = branch.runs().await?;
    let stored = suites.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    suites.retain(|(name, _)| args.suite.as_ref().is_none_or(|wanted| wanted == name));
    ensure!(
        !stored.is_empty(),
        "the branch {} holds no run; check --remote and --branch",
        branch.name()
    );
    ensure!(!suites.is_empty(), "the history has no such suite; choose one of: {stored}");
    let gone = match &args.run {
        Some(wanted) => {
            let (suite, id) = find(&suites, wanted)?;
            args.forget_run(&config, &branch, suite, id).await?
        }
        None => args.forget_suite(&config, &branch, &suites[0].0, suites[0].1.len()).await?,
    };
    say!("The site loses it at its next build.");
    print_purge(&branch, &gone);
    Ok(Exit::Success)
}

/// The suite and the id, or else the file, of the one run that is meant.
fn find<'a>(
    suites: &'a [(String, Vec<Listed>)],
    wanted: &'a str,
) -> anyhow::Result<(&'a str, &'a str)> {
    let runs = || {
        suites.iter().flat_map(|(suite, runs)| runs.iter().map(move |run| (suite.as_str(), run)))
    };
    let is_meant = |run: &Listed| {
        run.run_id.as_deref() == Some(wanted) || publisher::date_in(&run.file) == Some(wanted)
    };
    let mut found: Vec<_> = runs()
        .filter(|(_, run)| is_meant(run))
        .map(|(suite, run)| (suite, run.run_id.as_deref().unwrap_or(wanted)))
        .collect();
    if found.is_empty() {
        // The id of one of aorta's runs is only known once it is read.
        found.extend(
            runs().filter(|(_, run)| run.run_id.is_none()).map(|(suite, _)| (suite, wanted)),
        );
    }
    found.dedup();
    match found[..] {
        [only] => Ok(only),
        [] => bail!("the history has no run {wanted}; a run's page and `owlet export` give its id"),
        _ => {
            let each: String =
                found.iter().map(|(suite, id)| format!("\n  --suite {suite} --run {id}")).collect();
            bail!("{wanted} may mean several runs; name one:{each}")
        }
    }
}

impl Args {
    async fn forget_run(
        &self,
        config: &Config,
        branch: &Branch,
        name: &str,
        wanted: &str,
    ) -> anyhow::Result<Vec<String>> {
        let suite = settings::suite_of_records(config, name);
        let (store, _scratch) = Store::apart(branch.clone())?;
        let reading = store.fetch_whole(&[name]).await?;
        let (history, files) = past::read_folder_with(&store.results(), &suite, |_| ())?;
        let is_meant = |run: &RunSummary| run.run.id == wanted || run.run.date() == wanted;
        let (meant, others): (Vec<_>, Vec<_>) =
            history.runs().iter().zip(&files).partition(|(run, _)| is_meant(run));
        let Some((run, _)) = meant.first() else {
            bail!(
                "the suite {name} has no run {wanted} that can be read; a run's page and `owlet export` give its id"
            )
        };
        let (id, date) = (run.run.id.clone(), run.run.date());
        ensure!(
            meant.iter().all(|(run, _)| run.run.id == id),
            "{wanted} had several runs; name one by its id"
        );
        // Without it, nothing would show when the next run is due.
        ensure!(
            others.iter().any(|(other, _)| other.scheduled || !run.scheduled),
            "{id} is the only {}run of {name}; wait for the next, or forget the whole suite with --suite alone",
            if others.is_empty() { "" } else { "scheduled " }
        );
        let results = eval_model::words::verdicts(run.counts);
        self.ask(&format!("run {id} of {name} ({date}: {results})"), branch)?;

        let on_branch = |file: &Path| Ok(file.strip_prefix(&store.folder)?.display().to_string());
        let paths = meant
            .iter()
            .map(|(_, file)| on_branch(&file.path))
            .collect::<anyhow::Result<Vec<_>>>()?;
        meant.iter().try_for_each(|(_, file)| std::fs::remove_file(&file.path))?;
        let open = Judged::of(history, &suite)?.all_that_is_open();
        let mut history = history::read(&store.results(), &suite)?;
        history.carry(open);
        let past = Judged::of(history, &suite)?;
        let gone = branch.forget_run((name, &id), &paths, past.judgement(&reading)).await?;
        say!("Forgot run {id} of {name}.");
        tell_what_stays(&past.state.open, &id);
        Ok(gone)
    }

    async fn forget_suite(
        &self,
        config: &Config,
        branch: &Branch,
        name: &str,
        runs: usize,
    ) -> anyhow::Result<Vec<String>> {
        let is_configured =
            config.path().is_some() && config.suite_names().iter().any(|it| it == name);
        self.ask(&format!("the suite {name} ({})", count(runs, "run")), branch)?;
        let mut memory = vec![
            open::path_of(name),
            Journal::path_of(name),
            format!("{}/{name}", eval_model::names::SWEEPS),
        ];
        if is_configured {
            // It will run again, and must not then be green for having lost its past.
            let suite = settings::suite_of_records(config, name);
            let (store, _scratch) = Store::apart(branch.clone())?;
            let open = Judged::of(store.read(&suite).await?, &suite)?.all_that_is_open();
            if open.file != open::File::Unreadable {
                branch.add_file(&memory[0], open.to_json().as_bytes()).await?;
            }
            memory.clear();
        }
        let gone = branch.forget_suite(name, &memory).await?;
        say!("Forgot the suite {name}.");
        if is_configured {
            say!(
                "It is still in the configuration, so the site lists it with no runs, and what was open in it waits for \
                 its next run. To retire it, remove it there."
            );
        }
        Ok(gone)
    }

    fn ask(&self, what: &str, branch: &Branch) -> anyhow::Result<()> {
        if self.yes {
            return Ok(());
        }
        tell!("This removes {what} from the branch {} of {}.", branch.name(), branch.remote());
        let _ = write!(std::io::stderr(), "Go on? [y/N] ");
        let mut answer = String::new();
        std::io::stdin().lock().read_line(&mut answer).context("cannot read the answer")?;
        if !answer.ends_with('\n') {
            tell!("");
        }
        let agrees = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
        ensure!(agrees, "nothing was forgotten; answer y, or add --yes");
        Ok(())
    }
}

fn tell_what_stays(open: &Open, run_id: &str) {
    let failures = open.failures.iter().filter(|failure| failure.run.id == run_id).count();
    if failures > 0 {
        say!("Still open until a later run passes: {} of that run.", count(failures, "failure"));
    }
}

/// Rewriting a branch needs a forced push, which Owlet never makes.
fn print_purge(branch: &Branch, paths: &[String]) {
    let (name, remote) = (shell::quote(branch.name()), shell::quote(&branch.remote().to_string()));
    // The default suite's records lie beside the other suites' folders, and may be thousands.
    let is_top_record =
        |path: &&String| past::is_record_of(path, "nightly") && path.ends_with(".json");
    let (records, others): (Vec<_>, Vec<_>) = paths.iter().partition(is_top_record);
    let records = match records.len() {
        0..=3 => shell::join(records),
        _ => shell::quote(":(glob)results/*.json"),
    };
    let paths = format!("{records} {}", shell::join(others));
    let remove = format!("git rm -r -q --cached --ignore-unmatch -- {}", paths.trim());
    say!(
        "Earlier commits of the branch still hold it. To purge those too, while no nightly runs:
  git clone --bare --single-branch --branch {name} {remote} purge.git
  git -C purge.git filter-branch --index-filter {} {name}
  git -C purge.git push --force origin {name}
Clones, forks and the server's caches keep their copies, so change any secret that it held.",
        shell::quote(&remove)
    );
}
