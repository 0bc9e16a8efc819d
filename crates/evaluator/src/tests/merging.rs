use eval_model::{Record, Shard, Status};

use super::{night, passed};
use crate::merge::merge;

fn shard(index: u32, plan: &str) -> (String, Record) {
    let mut record = night(1, [passed(&format!("c{index}"))]);
    let mut shard = Shard::default();
    (shard.index, shard.count, shard.plan) = (index, 2, plan.into());
    record.shard = Some(shard);
    (format!("{plan}{index}.json"), record)
}

fn problems(shards: Vec<(String, Record)>) -> Vec<String> {
    merge(shards).unwrap().problems().into_iter().map(|(_, message)| message).collect()
}

#[test]
fn shards_in_any_order_make_one_whole_run() {
    let merged = merge(vec![shard(2, "a"), shard(1, "a")]).unwrap();
    assert_eq!(merged, merge(vec![shard(1, "a"), shard(2, "a")]).unwrap());
    assert_eq!((merged.rows.len(), merged.status()), (2, Status::Recording));
    assert!(merged.trial_reasons().is_empty());
}

#[test]
fn merging_clears_only_the_shard() {
    let mut filtered = shard(2, "a");
    filtered.1.trial.push("it is a pull request".into());
    assert_eq!(
        merge(vec![shard(1, "a"), filtered]).unwrap().trial_reasons(),
        ["it is a pull request"]
    );
}

#[test]
fn a_missing_doubled_or_foreign_shard_is_named() {
    assert_eq!(
        problems(vec![shard(1, "a")]),
        ["of 2 shards, these are missing: 2; run them, and merge again"]
    );
    assert_eq!(
        problems(vec![shard(1, "a"), shard(2, "a"), shard(2, "a")]),
        ["shard 2 is given twice, as a2.json and a2.json"]
    );
    assert_eq!(
        problems(vec![shard(1, "a"), shard(2, "b")])[0],
        "b2.json is foreign: its matrix is not that of a1.json"
    );
}

#[test]
fn a_shard_left_from_last_night_is_foreign() {
    let mut stale = shard(2, "a");
    stale.1.generated_at = night(0, []).generated_at;
    assert_eq!(
        problems(vec![shard(1, "a"), stale])[0],
        "a2.json is foreign: its night is not that of a1.json"
    );
}
