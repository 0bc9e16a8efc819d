//! Printing: data to stdout, progress and errors to stderr. A closed pipe is no error.

use std::fmt::Display;
use std::io::Write;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use anstyle::{AnsiColor, Style};
use secrets::Secrets;

/// [`line`], with a format.
macro_rules! say {
    ($($format:tt)*) => { $crate::output::line(format_args!($($format)*)) };
}

/// [`progress`], with a format.
macro_rules! tell {
    ($($format:tt)*) => { $crate::output::progress(format_args!($($format)*)) };
}

/// [`warning`], with a format.
macro_rules! caution {
    ($($format:tt)*) => { $crate::output::warning(format_args!($($format)*)) };
}

/// Masks these in every line that is printed from now on.
pub(crate) fn conceal(secrets: &Secrets) {
    concealed().extend(secrets);
}

/// For a word that is quoted before it is printed, as quoting may split a secret.
pub(crate) fn masked(text: &str) -> String {
    concealed().masked(text)
}

fn concealed() -> MutexGuard<'static, Secrets> {
    static CONCEALED: LazyLock<Mutex<Secrets>> = LazyLock::new(Mutex::default);
    CONCEALED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Data for a program or a file, exactly as given.
pub(crate) fn data(text: &str) {
    let _ = std::io::stdout().lock().write_all(text.as_bytes());
}

/// A line of results for a person.
pub(crate) fn line(text: impl Display) {
    data(&(inert(text) + "\n"));
}

/// A line of results whose first words stand out on a terminal.
pub(crate) fn marked(tone: Tone, mark: &str, text: impl Display) {
    labelled(anstream::stdout().lock(), tone, mark, text);
}

/// A line of progress.
pub(crate) fn progress(text: impl Display) {
    let _ = writeln!(std::io::stderr().lock(), "{}", inert(text));
}

pub(crate) fn warning(text: impl Display) {
    labelled(anstream::stderr().lock(), Tone::Notice, "warning:", text);
}

pub(crate) fn error(text: impl Display) {
    labelled(anstream::stderr().lock(), Tone::Bad, "error:", text);
}

fn labelled(mut stream: impl Write, tone: Tone, label: &str, text: impl Display) {
    let colour = match tone {
        Tone::Bad => AnsiColor::Red,
        Tone::Good => AnsiColor::Green,
        Tone::Notice => AnsiColor::Yellow,
    };
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let _ = stream.write_all(format!("{style}{label}{style:#} {}\n", inert(text)).as_bytes());
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Tone {
    Bad,
    Good,
    Notice,
}

/// A workload's words must not steer the terminal, be taken for a workflow command, or show a
/// secret.
fn inert(text: impl Display) -> String {
    let text = text.to_string();
    let text = concealed()
        .masked(text)
        .replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}");
    let defuse = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", ": :", 1)
        } else {
            line.to_owned()
        }
    };
    text.split('\n').map(defuse).collect::<Vec<_>>().join("\n").replace("##[", "## [")
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_and_workflow_commands_become_text() {
        assert_eq!(
            super::inert("a::b\x1b[2J\n  ::add-mask::x"),
            "a::b\u{fffd}[2J\n  : :add-mask::x"
        );
    }
}
