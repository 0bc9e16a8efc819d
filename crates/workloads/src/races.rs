//! Race checks under the rocjitsu emulator.

use std::collections::BTreeSet;

use eval_model::details::Detail;
use eval_model::numbers::duration;
use eval_model::plan::{Job, job_id};
use eval_model::words::clip;
use eval_model::{CellHistory, History, JobReport, Record, Row, Verdict, names};
use serde::{Deserialize, Serialize};

use crate::summary::Column::{Minor, Plain};
use crate::summary::{Part, Piece};

const MOST_JOBS: usize = 4;

/// Of a job: what it checked, and how that went.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub workload: String,
    pub target: String,
    pub sampler: Option<String>,
    pub seed: Option<String>,
    pub revision: Option<String>,
    pub device_id: Option<String>,
    pub workers: Option<usize>,
    pub timeout_seconds: Option<serde_json::Number>,
    pub requested: usize,
    /// The cases that were started.
    pub sampled: usize,
    pub passed: usize,
    pub failed: usize,
    pub unsupported: usize,
    pub complete: bool,
    pub elapsed_seconds: Option<f64>,
    pub case_seconds: Option<CaseSeconds>,
    pub slowest_cases: Vec<Slow>,
    /// Those that were dispatched.
    pub kernels: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernels_change: Option<KernelsChange>,
}

impl Detail for Totals {
    const KEY: &'static str = "rocjitsu";
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseSeconds {
    pub min: f64,
    pub median: f64,
    pub max: f64,
    pub total: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Slow {
    pub case: String,
    pub seconds: f64,
}

/// Which kernels are reached that were not on the date `since`, and the reverse.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelsChange {
    since: String,
    gained: Vec<String>,
    lost: Vec<String>,
}

/// Of a cell: what the detector found.
#[derive(Serialize, Deserialize)]
pub struct Races(pub Vec<Race>);

impl Detail for Races {
    const KEY: &'static str = "races";
}

/// One block of the race detector.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Race {
    /// Old emulators do not name it, and then it is the kernel that was dispatched last.
    pub kernel: Option<String>,
    #[serde(rename = "type")]
    pub storage: Option<String>,
    pub access: Option<String>,
    /// The line that starts `Race on`.
    pub summary: Option<String>,
    /// The two accesses.
    pub instructions: Vec<String>,
    /// False if the block was cut off before `END_RACE`.
    pub complete: bool,
}

impl Race {
    /// The kernel comes last, as its name is long.
    pub fn describe(&self) -> String {
        let mut text = self.summary.clone().unwrap_or_else(|| "a race".to_owned());
        if !self.instructions.is_empty() {
            text += &format!(" at `{}`", self.instructions.join("` and `"));
        }
        if !self.complete {
            text += " (the report is cut off)";
        }
        text + " in " + self.kernel.as_deref().unwrap_or("an unnamed kernel")
    }
}

/// A search's cases that failed when they were last run, oldest first. They are run again.
///
/// The whole history is asked, so a night that broke, was cut short or had no room for a case does
/// not lose it.
pub fn open_failures<'a>(job: &Job, past: &'a History) -> impl Iterator<Item = &'a str> {
    let prefix = names::key(&job.entry, &names::params_prefix(&job.params));
    let is_open = |cell: &CellHistory| {
        let mut newest_first = (0..past.runs().len()).rev().filter_map(|run| cell.verdict(run));
        newest_first.find(|&verdict| verdict != Verdict::Skip) == Some(Verdict::Fail)
    };
    past.cells().iter().filter_map(move |(key, cell)| {
        key.strip_prefix(&prefix).filter(|name| is_case_name(name) && is_open(cell))
    })
}

/// Whether it is like `seed-204540000/case-0007`.
pub fn is_case_name(name: &str) -> bool {
    let is_digits =
        |text: &str, least| text.len() >= least && text.bytes().all(|b| b.is_ascii_digit());
    let parts = name.strip_prefix("seed-").and_then(|rest| rest.split_once("/case-"));
    parts.is_some_and(|(seed, number)| is_digits(seed, 1) && is_digits(number, 4))
}

/// Gives each race check its `kernels_change` since the last run that measured anything.
pub(crate) fn note_kernels_change(record: &mut Record, past: &History) {
    let Some(earlier) = past.last_measured().filter(|run| run.run_id != record.run_id) else {
        return;
    };
    for job in &mut record.jobs {
        let Some(mut now) = Totals::read(&job.details) else { continue };
        let before =
            earlier.jobs.iter().find(|it| it.entry == job.entry && it.params == job.params);
        let before = before.and_then(|before| Totals::read(&before.details));
        let Some(before) = before.filter(|before| before.is_comparable(&now)) else { continue };
        now.kernels_change = Some(KernelsChange {
            since: earlier.date(),
            gained: now.kernels.difference(&before.kernels).cloned().collect(),
            lost: before.kernels.difference(&now.kernels).cloned().collect(),
        });
        now.write(&mut job.details);
    }
}

impl Totals {
    /// Only two whole runs of the same problems are: other problems reach other kernels anyway.
    fn is_comparable(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|it| (&it.workload, &it.target, &it.sampler, &it.seed, it.requested));
        self.complete && other.complete && own == others
    }

    fn facts(&self, job: &JobReport) -> Part<'static> {
        let code = |name: &Option<String>| Piece::code(name.as_deref().unwrap_or_default());
        let text = |text: Option<String>| Piece::text(text.unwrap_or_default());
        let Self { sampled, requested, .. } = self;
        let stopped = (!self.complete).then(|| format!("after {sampled} of {requested} cases"));
        let times = self.case_seconds.map(|CaseSeconds { min, median, max, .. }| {
            format!("{} to {}, median {}", duration(min), duration(max), duration(median))
        });
        let slow = |Slow { case, seconds }: &Slow| {
            let key = names::key(&job.entry, &(names::params_prefix(&job.params) + case));
            let case = Piece::Link(key, Box::new(Piece::text(case)));
            Piece::Words(vec![case, Piece::text(duration(*seconds))])
        };
        Part::Facts(vec![
            ("Stopped early", text(stopped)),
            ("Target", Piece::code(&self.target)),
            ("Sampler", code(&self.sampler)),
            ("Seed", text(self.seed.clone())),
            ("Device id", code(&self.device_id)),
            ("Emulator revision", code(&self.revision)),
            ("Workers", self.workers.map_or(Piece::NONE, Piece::text)),
            ("Timeout per command", text(self.timeout_seconds.as_ref().map(|s| format!("{s} s")))),
            ("Took", text(self.elapsed_seconds.map(duration))),
            ("Time per case", text(times)),
            ("Slowest", Piece::List(self.slowest_cases.iter().map(slow).collect())),
        ])
    }
}

pub(crate) fn summary(record: &Record) -> Vec<Part<'_>> {
    let jobs = record.jobs.iter().filter(|job| Totals::is_in(&job.details));
    jobs.take(MOST_JOBS).flat_map(|job| job_summary(record, job)).collect()
}

fn job_summary<'a>(record: &Record, job: &JobReport) -> Vec<Part<'a>> {
    let name = Piece::code(&job_id(&job.entry, &job.params));
    let Some(totals) = Totals::read(&job.details) else {
        return vec![Part::Heading(name), Part::Note(Piece::text("Its totals cannot be read."))];
    };
    let rows = record.rows.iter().filter(|row| row.entry == job.entry && row.params == job.params);
    let figures = [
        ("Sampled", totals.sampled),
        ("Passed", totals.passed),
        ("Failed", totals.failed),
        ("Unsupported", totals.unsupported),
        ("Races", rows.filter_map(|row| Races::read(&row.details)).map(|it| it.0.len()).sum()),
        ("Kernels reached", totals.kernels.len()),
    ];
    let changes = totals.kernels_change.iter().flat_map(|KernelsChange { since, gained, lost }| {
        let lost = lost.iter().map(|kernel| ("lost", kernel));
        let all = lost.chain(gained.iter().map(|kernel| ("gained", kernel)));
        all.map(move |(how, name)| [Piece::text(format!("{how} since {since}")), kernel(name)])
    });
    let reached = totals.kernels.iter().map(|name| [kernel(name)]);
    vec![
        Part::Heading(Piece::Words(vec![name, Piece::quiet(&totals.workload)])),
        Part::Figures(figures.map(|(label, count)| (label.to_owned(), Piece::text(count))).into()),
        totals.facts(job),
        Part::table(
            "Kernels gained and lost",
            [("Change", Plain), ("Kernel", Plain)],
            changes,
            100,
        )
        .folded(),
        Part::table("Kernels reached", [("Kernel", Plain)], reached, 100).folded(),
    ]
}

/// Kernels of one library differ only far into their names.
fn kernel(name: &str) -> Piece<'static> {
    Piece::Code(clip(name, 700))
}

pub(crate) fn findings(row: &Row) -> Option<Part<'_>> {
    let rows = Races::read(&row.details)?.0.into_iter().map(|race| {
        [
            Piece::message(&race.summary.unwrap_or_default()),
            Piece::Lines(race.instructions.iter().take(4).map(|it| Piece::code(it)).collect()),
            kernel(&race.kernel.unwrap_or_default()),
        ]
    });
    let columns = [("Race", Plain), ("Instructions", Plain), ("Kernel", Minor)];
    Some(Part::table("Races", columns, rows, 15))
}

#[cfg(test)]
mod tests {
    use eval_model::Timestamp;
    use serde_json::{Value, json};

    use super::*;

    fn night(day: i64, details: Value) -> Record {
        let rows = vec![Row::new("gemms", Some("case-0001".into()), Verdict::Pass)];
        let mut record = Record::new("races", Timestamp::from_second(day * 86_400).unwrap(), rows);
        record.jobs.push(JobReport::default());
        record.jobs[0].details.insert(Totals::KEY.into(), details);
        record
    }

    #[test]
    fn only_whole_runs_of_the_same_problems_are_compared() {
        let mut history = History::default();
        history.push(night(0, json!({"seed": "0", "complete": true, "kernels": ["a", "b"]})));
        let noted = |seed: &str, complete: bool| {
            let mut record =
                night(1, json!({"seed": seed, "complete": complete, "kernels": ["b", "c"]}));
            note_kernels_change(&mut record, &history);
            record.jobs[0].details[Totals::KEY]["kernels_change"].clone()
        };
        assert_eq!(
            noted("0", true),
            json!({"since": "1970-01-01", "gained": ["c"], "lost": ["a"]})
        );
        assert_eq!([noted("1", true), noted("0", false)], [Value::Null, Value::Null]);
    }
}
