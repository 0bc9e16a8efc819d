//! Which kernels a race check reaches tonight that it did not before, and the reverse.

use std::collections::BTreeSet;

use eval_model::{Details, History, JobReport, Record};

const DETAILS: &str = "rocjitsu";

/// Gives each race check of `record` its `kernels_change` since the last run that measured
/// anything.
///
/// Only two whole runs of the same problems are compared: other problems reach other kernels
/// anyway.
pub fn note_change(record: &mut Record, history: &History) {
    let Some(earlier) = history.last_measured().filter(|earlier| earlier.run_id != record.run_id)
    else {
        return;
    };
    for job in record.jobs.iter_mut().filter(|job| job.details.contains_key(DETAILS)) {
        let before = earlier
            .jobs
            .iter()
            .find(|before| before.entry == job.entry && before.params == job.params);
        if let Some(change) = before.and_then(|before| change(before, job, earlier.date()))
            && let Some(details) = job.details[DETAILS].as_object_mut()
        {
            details.insert("kernels_change".to_owned(), change.into());
        }
    }
}

fn change(before: &JobReport, after: &JobReport, since: String) -> Option<Details> {
    let (old, new) = (kernels(before)?, kernels(after)?);
    let is_same = |key: &str| before.details[DETAILS][key] == after.details[DETAILS][key];
    let fields = [
        ("since", since.into()),
        ("gained", new.difference(&old).copied().collect()),
        ("lost", old.difference(&new).copied().collect()),
    ];
    let change = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    ["workload", "target", "sampler", "seed", "requested"]
        .into_iter()
        .all(is_same)
        .then_some(change)
}

/// None for a check that was cut short.
fn kernels(job: &JobReport) -> Option<BTreeSet<&str>> {
    let details = job.details.get(DETAILS).filter(|details| details["complete"] == true)?;
    Some(details["kernels"].as_array()?.iter().filter_map(|name| name.as_str()).collect())
}

#[cfg(test)]
mod tests {
    use eval_model::{Row, Timestamp, Verdict};
    use serde_json::{Value, json};

    use super::*;

    fn night(day: i64, details: Value) -> Record {
        let rows = vec![Row::new("gemms", Some("case-0001".into()), Verdict::Pass)];
        let mut record = Record::new("races", Timestamp::from_second(day * 86_400).unwrap(), rows);
        record.jobs.push(JobReport::default());
        record.jobs[0].details.insert(DETAILS.into(), details);
        record
    }

    #[test]
    fn only_whole_runs_of_the_same_problems_are_compared() {
        let mut history = History::default();
        history.push(night(0, json!({"seed": "0", "complete": true, "kernels": ["a", "b"]})));
        let noted = |seed: &str, complete: bool| {
            let mut record =
                night(1, json!({"seed": seed, "complete": complete, "kernels": ["b", "c"]}));
            note_change(&mut record, &history);
            record.jobs[0].details[DETAILS]["kernels_change"].clone()
        };
        assert_eq!(
            noted("0", true),
            json!({"since": "1970-01-01", "gained": ["c"], "lost": ["a"]})
        );
        assert_eq!([noted("1", true), noted("0", false)], [Value::Null, Value::Null]);
    }
}
