//! The results in Owlet's `cells` format, a line at a time, so that a kill keeps the finished
//! cases.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use eval_model::details::Detail;
use serde_json::{Value, json};
use workloads::races::{Races, Totals};

use super::Summary;
use crate::launch::word;
use crate::workloads::Check;
use crate::{CaseResult, Error, Options, Outcome, Result};

/// What someone needs who looks into a failure.
const KEPT_FILES: [&str; 5] =
    ["bench.log", "race.log", "conversion.log", "input.yaml", "command.txt"];

/// What the record says of the emulator and its device.
pub(crate) fn machine_line(options: &Options, device_id: Option<&str>) -> Value {
    let id = device_id.map(|id| format!(" ({id})")).unwrap_or_default();
    let device = format!("emulated {}{id}", options.target);
    json!({"toolchain": {"rocjitsu": options.revision}, "provenance": {"device": device}})
}

/// Writes nothing if no file was asked for.
pub(crate) struct CellsFile {
    file: Option<(File, PathBuf)>,
    /// Each line so far, with its case's position in the plan if it is a case.
    lines: Vec<(Option<usize>, String)>,
}

impl CellsFile {
    pub(crate) fn create(path: Option<&Path>) -> Result<Self> {
        let create =
            |path: &Path| Ok((File::create(path).map_err(Error::at(path))?, path.to_owned()));
        path.map(create).transpose().map(|file| Self { file, lines: Vec::new() })
    }

    /// For one more line in a file that another has written, or has not.
    pub(crate) fn append_to(path: Option<&Path>) -> Result<Self> {
        let open = |path: &Path| {
            let file = File::options().create(true).append(true).open(path);
            Ok((file.map_err(Error::at(path))?, path.to_owned()))
        };
        path.map(open).transpose().map(|file| Self { file, lines: Vec::new() })
    }

    pub(crate) fn setup_error(&mut self, error: &Error) -> Result<()> {
        self.line(None, || json!({"setup_error": error.to_string()}))
    }

    pub(crate) fn begin(&mut self, summary: &Summary, options: &Options) -> Result<()> {
        self.line(None, || machine_line(options, summary.device_id.as_deref()))?;
        let waiting = options.search.as_ref().map_or(0, |search| search.waiting);
        if waiting == 0 {
            return Ok(());
        }
        // A night is not all green while a failure has not been tried again.
        let reason = format!(
            "{waiting} more failed on earlier nights, and wait for room; raise `carry` to run them sooner"
        );
        self.line(None, || json!({"cell": "earlier-failures", "skipped": true, "reason": reason}))
    }

    pub(crate) fn case(
        &mut self,
        position: usize,
        check: &dyn Check,
        folder: &Path,
        result: &CaseResult,
        replay: Option<&str>,
    ) -> Result<()> {
        if matches!(result.outcome, Outcome::DryRun | Outcome::Interrupted) {
            return Ok(());
        }
        self.line(Some(position), || {
            let details = json!({"problem": check.describe(), "seconds": result.total_seconds()});
            let mut cell = json!({"cell": check.cell_name(), "passed": !result.outcome.is_bad(), "details": details});
            if !result.warnings.is_empty() {
                cell["warnings"] = json!(result.warnings);
            }
            if !result.races.is_empty() {
                cell["details"][Races::KEY] = json!(result.races);
            }
            if result.outcome.is_bad() {
                let kept = KEPT_FILES.iter().map(|name| folder.join(name));
                cell["files"] =
                    kept.filter(|file| file.metadata().is_ok_and(|file| file.len() > 0)).map(word).collect();
                cell["reason"] = result.explanation().into();
                cell["reproduce"] = replay.into();
                // A case that never reached the emulator must not satisfy an expected failure.
                cell["errored"] = result.kernels.is_none().into();
            }
            cell
        })
    }

    pub(super) fn finish<'a>(
        &mut self,
        summary: &Summary,
        kernels: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        let totals = || summary.totals(kernels.cloned().collect());
        self.line(None, || json!({"details": {Totals::KEY: totals()}}))?;
        self.put_in_order()
    }

    fn line(&mut self, position: Option<usize>, line: impl FnOnce() -> Value) -> Result<()> {
        let Some((file, path)) = &mut self.file else { return Ok(()) };
        let line = format!("{}\n", line());
        file.write_all(line.as_bytes()).map_err(Error::at(path))?;
        self.lines.push((position, line));
        Ok(())
    }

    /// Workers end their cases in any order, and the record's order must not depend on that.
    fn put_in_order(&mut self) -> Result<()> {
        let Some((file, path)) = &mut self.file else { return Ok(()) };
        self.lines.sort_by_key(|(position, _)| *position);
        let text: String = self.lines.iter().map(|(_, line)| line.as_str()).collect();
        let draft = path.with_extension("draft");
        *file = File::create(&draft).map_err(Error::at(&draft))?;
        file.write_all(text.as_bytes()).map_err(Error::at(&draft))?;
        std::fs::rename(draft, &path).map_err(Error::at(path))
    }
}
