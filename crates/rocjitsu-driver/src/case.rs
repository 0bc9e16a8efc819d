//! One case: its files, its commands and its verdict.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use process::{Command, Ending, Finished, Interrupt};

use crate::evidence::Evidence;
use crate::outcome::{CaseResult, Finding, Outcome, Seconds, seconds};
use crate::reports::write_json;
use crate::tools::Tools;
use crate::workloads::{Check, Commands, word};
use crate::{Error, Result};

/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;

pub(crate) fn write_inputs(check: &dyn Check, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    check.inputs().iter().try_for_each(|(name, text)| write(&folder.join(name), text))
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(Error::at(path))
}

pub(crate) struct Case<'a> {
    pub(crate) check: &'a dyn Check,
    /// Absolute, and it holds the inputs.
    pub(crate) folder: &'a Path,
    pub(crate) tools: &'a Tools,
    pub(crate) timeout: Duration,
    pub(crate) interrupt: &'a Interrupt,
}

impl Case<'_> {
    pub(crate) async fn run(&self) -> Result<CaseResult> {
        let start = Instant::now();
        let commands = self.check.commands(self.tools, self.folder);
        let config = self.folder.join("rocjitsu.json");
        write_json(&config, &self.tools.config(commands.file_sinks.then_some(self.folder)))?;
        let mut bench =
            vec![word(&self.tools.rocjitsu), "--config".to_owned(), word(&config), "--".to_owned()];
        bench.extend_from_slice(&commands.emulated);
        let steps = commands.conversion.iter().chain([&bench]);
        let script = steps.map(|words| eval_model::shell::join(words) + "\n");
        write(&self.folder.join("command.txt"), &script.collect::<String>())?;

        let (mut result, mut spent) = (CaseResult::not_run(), Seconds::default());
        let mut verdict = Ok(());
        if let Some(conversion) = &commands.conversion {
            let ran =
                self.command(conversion, &commands, "conversion.log").run(self.interrupt).await;
            spent.conversion = note(&ran, &mut result);
            verdict = self.converted(&ran);
        }
        if verdict.is_ok() {
            let mut output = Evidence::default();
            let command = self.command(&bench, &commands, "bench.log");
            let ran = command.watch_lines(self.interrupt, |_, line| output.see(line)).await;
            spent.bench = note(&ran, &mut result);
            let race_log = self.read_file_sinks().await?;
            verdict = self.verdict(&ran, &output, &race_log);
            result.kernels = spent.bench.map(|_| output.kernel_names.into_iter().collect());
            result.races = if race_log.races.is_empty() { output.races } else { race_log.races };
            result.warnings.extend(output.warnings);
        }
        result.conclude(verdict);
        result.seconds = Some(Seconds { total: seconds(start.elapsed()), ..spent });
        write_json(&self.folder.join("result.json"), &result)?;
        Ok(result)
    }

    /// A hung emulator has nothing to save, so its group gets KILL at once.
    fn command(&self, words: &[String], commands: &Commands, log: &str) -> Command {
        let env = self.tools.env.iter().chain(&commands.env).map(|(name, value)| (name, value));
        let command = Command::new(words, self.timeout).envs(env).grace(Duration::ZERO);
        command.merged().log(self.folder.join(log))
    }

    /// Reads all of `race.log` before it is capped, and off the thread that keeps the other cases'
    /// deadlines.
    async fn read_file_sinks(&self) -> Result<Evidence> {
        let sinks = ["race.log", "logging.log"].map(|name| self.folder.join(name));
        let read = tokio::task::spawn_blocking(move || {
            let evidence = Evidence::of_file(&sinks[0]).map_err(Error::at(&sinks[0]))?;
            for sink in sinks.iter().filter(|sink| sink.exists()) {
                process::settle_log(sink, process::LOG_BYTES, &Default::default())
                    .map_err(Error::at(sink))?;
            }
            Ok(evidence)
        });
        read.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    fn converted(&self, ran: &Finished) -> Result<(), Finding> {
        let last_line = ran.tail.lines().last().map(str::to_owned);
        match &ran.ending {
            Ending::Exited(0) => Ok(()),
            Ending::NotStarted(why) => Err(not_started(why)),
            Ending::Interrupted => Err(interrupted()),
            Ending::TimedOut => Err(self.timed_out("input conversion")),
            Ending::Exited(_) | Ending::Signalled(_) => {
                Err(Finding::failed("input conversion failed").because(last_line))
            }
        }
    }

    /// A race outranks however the program ended: it is the finding, and the rest may follow from
    /// it.
    fn verdict(
        &self,
        ran: &Finished,
        output: &Evidence,
        race_log: &Evidence,
    ) -> Result<(), Finding> {
        let race = race_log.races.first().or(output.races.first()).map(|race| race.describe());
        let remnant = race_log.race_remnant.as_ref().or(output.race_remnant.as_ref());
        let lost = || Some(format!("its block is missing, but the log says `{}`", remnant?));
        if let Some(detail) = race.or_else(lost) {
            return Err(Finding::failed("race reported").because(detail));
        }
        let warning = output.warnings.first().cloned();
        match &ran.ending {
            Ending::Exited(0) => self.check.judge(output, race_log),
            Ending::NotStarted(why) => Err(not_started(why)),
            Ending::Interrupted => Err(interrupted()),
            Ending::TimedOut => Err(self.timed_out("bench").because(warning)),
            ending => {
                let reason = format!("bench exited {}", exit_code(ending).unwrap_or_default());
                Err(Finding::failed(reason)
                    .because(warning.or_else(|| why_it_exited(ending, output))))
            }
        }
    }

    fn timed_out(&self, step: &str) -> Finding {
        Finding::failed(format!("{step} timed out after {} s", self.timeout.as_secs_f64()))
    }
}

fn why_it_exited(ending: &Ending, output: &Evidence) -> Option<String> {
    let was_silent = output.last_words.starts_with("Is supported") && output.results.is_empty();
    if was_silent && *ending == Ending::Exited(1) {
        let guess = "the client gave no message, as when the norm of the error is over its limit";
        return Some(guess.to_owned());
    }
    (!output.last_words.is_empty()).then(|| format!("last output: {}", output.last_words))
}

/// Records how a command ended, and returns its seconds if it ran.
fn note(ran: &Finished, result: &mut CaseResult) -> Option<f64> {
    result.exit_code = exit_code(&ran.ending);
    let warnings = &mut result.warnings;
    warnings.extend(ran.log_error.as_ref().map(|error| format!("a log is incomplete: {error}")));
    warnings.extend(ran.unkillable.then(|| "a process outlived KILL".to_owned()));
    (!matches!(ran.ending, Ending::NotStarted(_))).then(|| seconds(ran.elapsed))
}

fn exit_code(ending: &Ending) -> Option<i32> {
    match *ending {
        Ending::Exited(status) => Some(status),
        Ending::Signalled(signal) => Some(-signal),
        Ending::TimedOut => Some(TIMED_OUT),
        Ending::Interrupted | Ending::NotStarted(_) => None,
    }
}

fn not_started(why: &str) -> Finding {
    Finding::failed(format!("execution error: {why}"))
}

fn interrupted() -> Finding {
    Finding::new(Outcome::Interrupted, "interrupted before it ended")
}
