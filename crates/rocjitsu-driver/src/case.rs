//! One case: its files and its verdict.

use std::fs;
use std::path::Path;

use crate::files::{write_json, write_text};
use crate::launch::{Launch, Launched};
use crate::outcome::CaseResult;
use crate::workloads::Check;
use crate::{Error, Result};

pub(crate) fn write_inputs(check: &dyn Check, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    check.inputs().iter().try_for_each(|(name, text)| write_text(&folder.join(name), text))
}

pub(crate) async fn run(check: &dyn Check, launch: Launch<'_>) -> Result<CaseResult> {
    let commands = check.commands(launch.tools, launch.folder);
    let Launched { mut result, verdict, output, race_log, .. } = launch.run(&commands).await?;
    result.conclude(verdict.and_then(|()| check.judge(&output, &race_log)));
    write_json(&launch.folder.join("result.json"), &result)?;
    Ok(result)
}
