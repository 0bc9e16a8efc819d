//! One process under the emulator, after the conversion of its input, and how it ended.

use std::path::Path;
use std::time::{Duration, Instant};

use process::{Command, Ending, Finished, Interrupt};
use tokio::sync::Notify;

use crate::evidence::Evidence;
use crate::files::{write_json, write_text};
use crate::outcome::{CaseResult, Finding, Outcome, Seconds, seconds};
use crate::tools::{Environment, Tools};
use crate::{Error, Result};

/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;
const SIGNAL_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Commands {
    /// Runs first, outside the emulator.
    pub(crate) conversion: Option<Vec<String>>,
    pub(crate) emulated: Vec<String>,
    pub(crate) env: Environment,
    /// Whether the emulator also writes `race.log` and `logging.log`.
    pub(crate) file_sinks: bool,
}

pub(crate) fn word(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

pub(crate) struct Launch<'a> {
    /// Absolute, and it holds the inputs.
    pub(crate) folder: &'a Path,
    pub(crate) tools: &'a Tools,
    /// Of the conversion, and of each problem.
    pub(crate) timeout: Duration,
    pub(crate) problems: u32,
    pub(crate) interrupt: &'a Interrupt,
}

pub(crate) struct Launched {
    /// It is not concluded.
    pub(crate) result: CaseResult,
    /// Not yet a pass: it says only that the program exited 0, and that no race was reported.
    pub(crate) verdict: Result<(), Finding>,
    /// The same, races aside.
    pub(crate) ended: Result<(), Finding>,
    /// None if the conversion failed.
    pub(crate) ending: Option<Ending>,
    pub(crate) output: Evidence,
    pub(crate) race_log: Evidence,
}

impl Launch<'_> {
    pub(crate) async fn run(&self, commands: &Commands) -> Result<Launched> {
        let start = Instant::now();
        let config = self.folder.join("rocjitsu.json");
        write_json(&config, &self.tools.config(commands.file_sinks.then_some(self.folder)))?;
        let mut bench =
            vec![word(&self.tools.rocjitsu), "--config".to_owned(), word(&config), "--".to_owned()];
        bench.extend_from_slice(&commands.emulated);
        let steps = commands.conversion.iter().chain([&bench]);
        let script = steps.map(|words| eval_model::shell::join(words) + "\n");
        write_text(&self.folder.join("command.txt"), &script.collect::<String>())?;

        let (mut result, mut spent) = (CaseResult::not_run(), Seconds::default());
        let (mut ended, mut ending) = (Ok(()), None);
        let (mut output, mut race_log) = (Evidence::default(), Evidence::default());
        if let Some(conversion) = &commands.conversion {
            let command = self.command(conversion, commands, "conversion.log", self.timeout);
            let ran = self.unless_stopped(command.run(self.interrupt).await).await;
            spent.conversion = note(&ran, &mut result);
            ended = self.converted(&ran);
        }
        if ended.is_ok() {
            let command = self.command(&bench, commands, "bench.log", self.timeout * self.problems);
            let ran = self.unless_stopped(self.watch(&command, &mut output).await).await;
            spent.bench = note(&ran, &mut result);
            race_log = self.read_file_sinks().await?;
            ended = self.ended(&ran.ending, &output);
            result.kernels = spent.bench.map(|_| output.kernel_names.iter().cloned().collect());
            result.races.clone_from(if race_log.races.is_empty() {
                &output.races
            } else {
                &race_log.races
            });
            result.warnings.extend_from_slice(&output.warnings);
            ending = Some(ran.ending);
        }
        result.seconds = Some(Seconds { total: seconds(start.elapsed()), ..spent });
        // A race outranks however the program ended: it is the finding, and the rest may follow from
        // it.
        let verdict = no_race(&output, &race_log).and(ended.clone());
        Ok(Launched { result, verdict, ended, ending, output, race_log })
    }

    /// Whoever stops a job signals our children too, and may reach them first. That is no crash.
    async fn unless_stopped(&self, mut ran: Finished) -> Finished {
        // HUP, INT and TERM, and how a shell reports them.
        if matches!(ran.ending, Ending::Signalled(1 | 2 | 15) | Ending::Exited(129 | 130 | 143)) {
            let _ = tokio::time::timeout(SIGNAL_DELAY, self.interrupt.raised()).await;
        }
        let has_died = matches!(ran.ending, Ending::Signalled(_) | Ending::Exited(1..));
        if has_died && self.interrupt.is_raised() {
            ran.ending = Ending::Interrupted;
        }
        ran
    }

    /// A batch that hangs is stopped after one problem's time without progress, and not after the
    /// time of all.
    async fn watch(&self, command: &Command, output: &mut Evidence) -> Finished {
        if self.problems == 1 || self.interrupt.is_raised() {
            return command.watch_lines(self.interrupt, |_, line| output.see(line)).await;
        }
        let (stop, advanced) = (Interrupt::never(), Notify::new());
        let see = |_, line: &str| {
            let before = output.progress();
            output.see(line);
            if output.progress() != before {
                advanced.notify_one();
            }
        };
        let guard = async {
            let stalled = async {
                while tokio::time::timeout(self.timeout, advanced.notified()).await.is_ok() {}
            };
            tokio::select! { () = stalled => (), () = self.interrupt.raised() => () }
            stop.raise();
            std::future::pending().await
        };
        let mut ran: Finished =
            tokio::select! { ran = command.watch_lines(&stop, see) => ran, never = guard => never };
        if ran.ending == Ending::Interrupted && !self.interrupt.is_raised() {
            ran.ending = Ending::TimedOut;
        }
        ran
    }

    /// A hung emulator has nothing to save, so its group gets KILL at once.
    fn command(
        &self,
        words: &[String],
        commands: &Commands,
        log: &str,
        timeout: Duration,
    ) -> Command {
        let env = self.tools.env.iter().chain(&commands.env).map(|(name, value)| (name, value));
        let command = Command::new(words, timeout).envs(env).grace(Duration::ZERO);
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

    fn ended(&self, ending: &Ending, output: &Evidence) -> Result<(), Finding> {
        let warning = output.warnings.first().cloned();
        match ending {
            Ending::Exited(0) => Ok(()),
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

fn no_race(output: &Evidence, race_log: &Evidence) -> Result<(), Finding> {
    let race = race_log.races.first().or(output.races.first()).map(|race| race.describe());
    let remnant = race_log.race_remnant.as_ref().or(output.race_remnant.as_ref());
    let lost = || Some(format!("its block is missing, but the log says `{}`", remnant?));
    race.or_else(lost)
        .map_or(Ok(()), |detail| Err(Finding::failed("race reported").because(detail)))
}

/// The client ends so when the norm of the error is over its limit.
pub(crate) fn gave_up_silently(ending: &Ending, output: &Evidence) -> bool {
    *ending == Ending::Exited(1) && output.last_words.starts_with("Is supported")
}

fn why_it_exited(ending: &Ending, output: &Evidence) -> Option<String> {
    if gave_up_silently(ending, output) && output.results.is_empty() {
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
