//! `owlet preview`.

mod serve;

use std::path::Path;

use anyhow::{Context, ensure};
use dashboard_gen::scenario::Scenario;
use evaluator::files;
use process::Interrupt;

use super::dashboard::{Gathered, SourceArgs};
use crate::exit::Exit;

/// Serve the site on this machine
///
/// It is built in a temporary folder and served on 127.0.0.1 until Ctrl-C. Nothing is stored or
/// published.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  owlet preview
  owlet preview --remote origin --scenario bad-night")]
pub(crate) struct Args {
    /// Add a made-up night to each suite, labelled as synthetic
    #[arg(long, value_enum, default_value_t = Night::Real)]
    scenario: Night,
    /// The port; 0 for any that is free
    #[arg(long, default_value_t = 8000)]
    port: u16,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Night {
    /// Only what is stored
    Real,
    /// Slower, faster and wrong cells, failed seeds, and a new compiler
    #[value(name = "bad-night")]
    Bad,
    /// A machine in the wrong power mode, which measures nothing
    #[value(name = "refused-night")]
    Refused,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let server = serve::listen(args.port)?;
    let interrupt = Interrupt::listen()?;
    let scratch = tempfile::tempdir().context("cannot create a temporary folder; check TMPDIR")?;
    let mut site = args.source.read().await?;
    match args.scenario {
        Night::Real => {}
        Night::Bad => add(Scenario::BadNight, &mut site, scratch.path())?,
        Night::Refused => add(Scenario::RefusedNight, &mut site, scratch.path())?,
    }
    let root = scratch.path().join("site");
    site.build(&root).await?;
    say!("Serving http://{}/ until Ctrl-C", server.server_addr());
    std::thread::spawn(move || serve::files(&server, &root));
    interrupt.raised().await;
    Ok(Exit::Success)
}

fn add(
    scenario: Scenario,
    Gathered { site, suites, .. }: &mut Gathered,
    scratch: &Path,
) -> anyhow::Result<()> {
    for (number, suite) in suites.iter_mut().enumerate() {
        let Some(record) = scenario.after(&suite.history, site.now) else { continue };
        let file = scratch.join(format!("{number}.json"));
        files::write_whole(&file, record.to_json())?;
        suite.push(record, file);
        site.notice = Some(
            "Synthetic: the newest run of each suite was made up for this preview.".to_owned(),
        );
    }
    ensure!(
        site.notice.is_some(),
        "a scenario needs a run with results to start from; run `owlet nightly` first"
    );
    Ok(())
}
