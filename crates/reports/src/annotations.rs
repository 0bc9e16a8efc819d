//! Workflow commands that put a run's failures on its page in Actions.

use eval_model::Record;

use crate::markdown::clip;
use crate::parts::{failures, kind_name};

/// GitHub shows this many annotations of one level for a step, and drops the rest.
const MOST: usize = 10;
const LONGEST_TITLE: usize = 250;
const LONGEST_MESSAGE: usize = 2000;

/// A line for each failure, worst first. Those of an advisory suite are warnings.
pub fn annotations(record: &Record) -> String {
    let problems = record.problems().into_iter().map(|(kind, message)| (kind_name(kind), message));
    let failures = failures(record).into_iter().map(|row| {
        let reproduce = row.reproduce.iter().map(|command| format!("Reproduce: {command}"));
        let lines: Vec<_> = row.reasons.iter().cloned().chain(reproduce).collect();
        (row.key(), if lines.is_empty() { "it failed".to_owned() } else { lines.join("\n") })
    });
    let mut notes: Vec<_> = problems.chain(failures).collect();
    if notes.len() > MOST {
        let rest = notes.len() - (MOST - 1);
        notes.truncate(MOST - 1);
        let place = record.run_url.as_ref().map(|url| format!(": {url}")).unwrap_or_default();
        let advice = format!("See the job summary and the run's record{place}");
        notes.push((format!("{rest} more failures"), advice));
    }
    let level = if record.advisory { "warning" } else { "error" };
    let line = |(title, message): &(String, String)| {
        let title = escaped(&clip(&format!("{}: {title}", record.suite), LONGEST_TITLE));
        let title = title.replace(':', "%3A").replace(',', "%2C");
        format!("::{level} title={title}::{}\n", escaped(&clip(message, LONGEST_MESSAGE)))
    };
    notes.iter().map(line).collect()
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(char::is_control, " ")
}
