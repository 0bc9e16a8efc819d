//! `owlet schema`.

use std::path::PathBuf;

use anyhow::Context;
use evaluator::files;

use crate::exit::Exit;
use crate::output;

/// Print the JSON Schema of a configuration file, for editors
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  owlet schema matrix\n  owlet schema --out-dir config/schemas")]
pub(crate) struct Args {
    /// The kind of file [default: config, or all of them with --out-dir]
    #[arg(value_parser = planner::SCHEMA_NAMES)]
    kind: Option<String>,
    /// Write <kind>.schema.json there instead
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let text = |kind: &str| {
        planner::schema(kind).map(|schema| format!("{schema:#}\n")).context("no such schema")
    };
    let Some(folder) = args.out_dir else {
        output::data(&text(args.kind.as_deref().unwrap_or("config"))?);
        return Ok(Exit::Success);
    };
    for kind in planner::SCHEMA_NAMES
        .into_iter()
        .filter(|kind| args.kind.as_ref().is_none_or(|only| only == kind))
    {
        let path = folder.join(format!("{kind}.schema.json"));
        files::write_whole(&path, text(kind)?)?;
        tell!("wrote {}", path.display());
    }
    Ok(Exit::Success)
}
