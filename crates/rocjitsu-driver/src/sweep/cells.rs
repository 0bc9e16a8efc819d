//! A sweep in the `cells` format: a cell for each shard that ran and each group of failures.

use std::path::{Path, PathBuf};

use eval_model::details::Detail;
use eval_model::numbers::count;
use gemm_sweep::{Conclusion, OpenGroup, ShardTally};
use serde_json::{Value, json};
use workloads::races::Races;
use workloads::sweep::{Coverage, Group, UNPROVEN};

use super::options::replay;
use crate::launch::word;
use crate::{Error, Options, Result};

/// Kept files go to the history branch, so only a few groups get a short log.
const MOST_LOGS: usize = 10;
const LOG_BYTES: u64 = 16 << 10;

/// `update` is the file for the memory, which travels as a kept file of the first cell.
pub(super) fn lines(
    conclusion: &Conclusion,
    options: &Options,
    update: &Path,
) -> Result<Vec<Value>> {
    let Conclusion { coverage, groups, closed, shards, .. } = conclusion;
    let mut lines = Vec::new();
    for (place, (name, open)) in groups.iter().enumerate() {
        lines.push(failure(name, open, options, place < MOST_LOGS)?);
    }
    lines.extend(closed.iter().map(|name| json!({"cell": name, "passed": true})));
    lines.extend(shards.iter().filter_map(|(name, tally)| shard(name, *tally)));
    let lack = coverage.shortfall().or_else(|| lines.is_empty().then(|| coverage.counts()));
    lines.extend(lack.map(|lack| json!({"cell": UNPROVEN, "skipped": true, "reason": lack})));
    if let Some(first) = lines.first_mut() {
        let kept = first["files"].as_array().into_iter().flatten().cloned();
        first["files"] = kept.chain([word(update).into()]).collect();
    }
    lines.push(json!({"details": {Coverage::KEY: coverage}}));
    Ok(lines)
}

fn failure(name: &str, open: &OpenGroup, options: &Options, has_log: bool) -> Result<Value> {
    let OpenGroup { group, fault } = open;
    let mut details = json!({Group::KEY: group});
    if let Some(race) = fault.as_ref().and_then(|fault| fault.race.as_ref()) {
        details[Races::KEY] = json!([race]);
    }
    let folder = fault.as_ref().and_then(|fault| fault.folder.as_deref()).filter(|_| has_log);
    let files = folder.map(excerpts).transpose()?.unwrap_or_default();
    Ok(json!({
        "cell": name,
        "passed": false,
        "reason": group.describe(),
        "reproduce": group.example.map(|example| replay(options, example)),
        "details": details,
        "files": files.iter().map(word).collect::<Vec<_>>(),
    }))
}

fn excerpts(folder: &Path) -> Result<Vec<PathBuf>> {
    let excerpt = folder.join("bench-excerpt.log");
    if !excerpt.exists() {
        std::fs::copy(folder.join("bench.log"), &excerpt)
            .and_then(|_| process::settle_log(&excerpt, LOG_BYTES, &Default::default()))
            .map_err(Error::at(&excerpt))?;
    }
    Ok(vec![excerpt, folder.join("input.yaml")])
}

/// A failure is its group's, so that one bug is one item. Its shard then merely does not pass.
fn shard(name: &str, ShardTally { passed, refused, failed }: ShardTally) -> Option<Value> {
    let mut cell = json!({"cell": format!("shard/{name}")});
    if failed > 0 {
        cell["skipped"] = true.into();
        cell["reason"] = "some of its solutions failed".into();
    } else if passed > 0 {
        cell["passed"] = true.into();
    } else {
        return None;
    }
    if refused > 0 {
        cell["warnings"] = json!([format!("the client refused {}", count(refused, "problem"))]);
    }
    Some(cell)
}
