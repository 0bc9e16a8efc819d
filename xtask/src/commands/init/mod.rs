//! `owlet init`.

mod layout;
mod workflows;

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Context;
use evaluator::files;
use planner::{CONFIG_PATH, Config};

use self::layout::NewFile;
use crate::exit::Exit;
use crate::output::{self, Tone};

/// Write a first configuration, for an aorta, FlagTensor or pytest project or an empty folder
///
/// A file that exists is never changed.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  owlet init\n  owlet init --workflows --owlet-repository some-org/owlet"
)]
pub(crate) struct Args {
    /// Also write GitHub workflows: one for each suite, one for the dashboard and one for
    /// baselines
    #[arg(long)]
    workflows: bool,
    /// The GitHub repository whose action installs Owlet in those workflows
    #[arg(long, value_name = "OWNER/NAME[@REF]", requires = "workflows", value_parser = workflows::action)]
    owlet_repository: Option<String>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let mut advice = Vec::new();
    if Path::new(CONFIG_PATH).symlink_metadata().is_ok() {
        kept(CONFIG_PATH);
    } else {
        let layout = layout::notice();
        say!("{}.", layout.finding);
        layout.files.iter().try_for_each(|file| create(file).map(drop))?;
        advice.extend(layout.advice);
    }
    if args.workflows {
        let config = Config::load(None)?;
        let suites = config
            .suite_names()
            .into_iter()
            .map(|name| config.suite_of_records(&name).0)
            .collect::<Vec<_>>();
        let mut wrote_any = false;
        for file in workflows::files(&suites, args.owlet_repository.as_deref()) {
            wrote_any |= create(&file)?;
        }
        advice.extend(
            workflows::advice(args.owlet_repository.is_some()).into_iter().filter(|_| wrote_any),
        );
    }
    output::line("\nNext:");
    output::line(
        "  owlet nightly              run the suite, and build the dashboard in .owlet/site",
    );
    output::line("  owlet refresh-baselines    bless what passes, so that later runs are graded");
    advice.iter().for_each(|line| say!("\n{line}"));
    Ok(Exit::Success)
}

/// Whether it was written. It appears whole or not at all.
fn create(file: &NewFile) -> anyhow::Result<bool> {
    let path = Path::new(&file.path);
    let write = || {
        fs::create_dir_all(files::folder_of(path))?;
        let mut draft = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(files::folder_of(path))?;
        draft.write_all(file.text.as_bytes())?;
        match draft.persist_noclobber(path) {
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => other.map(|_| true).map_err(|failure| failure.error),
        }
    };
    let written = path.symlink_metadata().is_err()
        && write().with_context(|| format!("cannot write {}", file.path))?;
    if written {
        output::marked(Tone::Good, "wrote", &file.path);
    } else {
        kept(&file.path);
    }
    Ok(written)
}

fn kept(path: &str) {
    output::marked(Tone::Notice, "kept", format_args!("{path}, which already exists"));
}
