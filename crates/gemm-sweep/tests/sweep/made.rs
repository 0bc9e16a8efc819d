//! Small libraries for gfx950, in the form of compiled ones.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

/// Its tile is 32 by 16, with a depth of 8. `name` decides its key and its kernel.
pub(crate) fn solution(index: u32, name: &str) -> Value {
    json!({
        "name": format!("Cijk_{name}_MT32x16x8_SK0_WGM8"),
        "kernelName": format!("Cijk_{name}_MT32x16x8_SK0"),
        "problemType": {
            "transA": false, "transB": true, "useBeta": true,
            "aType": "Half", "bType": "Half", "cType": "Half", "dType": "Half",
            "computeType": "Float", "computeInputType": "Half", "sparse": 0,
        },
        "hardwarePredicate": {"type": "AMDGPU", "value": predicate("Processor", "gfx950")},
        "problemPredicate": predicate("And", [predicate("KernelLanguageCompatible", "Assembly")]),
        "sizeMapping": {"macroTile": [32, 16, 1], "depthU": 8, "globalSplitU": 1},
        "index": index,
        "ideals": {},
    })
}

/// Solutions with these names, from this index on.
pub(crate) fn solutions(
    first: u32,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Vec<Value> {
    names.into_iter().zip(first..).map(|(name, index)| solution(index, name.as_ref())).collect()
}

pub(crate) fn predicate(kind: &str, value: impl serde::Serialize) -> Value {
    json!({"type": kind, "value": value})
}

/// It is for a gfx950 that meets this too.
pub(crate) fn only_for(solution: &mut Value, device: Value) {
    solution["hardwarePredicate"]["value"] =
        predicate("And", [predicate("Processor", "gfx950"), device]);
}

pub(crate) fn demand(solution: &mut Value, predicate: Value) {
    solution["problemPredicate"]["value"].as_array_mut().unwrap().push(predicate);
}

pub(crate) fn pack(value: &impl serde::Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).unwrap()
}

pub(crate) fn shard(solutions: &[Value]) -> Vec<u8> {
    pack(&json!({"solutions": solutions, "library": {"type": "Problem", "rows": []}}))
}

pub(crate) fn path(folder: &Path, shard: &str) -> PathBuf {
    folder.join(format!("TensileLibrary_{shard}_gfx950.dat"))
}

pub(crate) fn write(folder: &Path, name: &str, solutions: &[Value]) {
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(path(folder, name), shard(solutions)).unwrap();
}

pub(crate) fn write_master(folder: &Path, shards: &[&str]) {
    let row = |name| json!({"library": predicate("Placeholder", format!("TensileLibrary_{name}_gfx950"))});
    let rows: Vec<_> = shards.iter().map(row).collect();
    let master = json!({"solutions": [], "library": {"type": "Problem", "rows": rows}});
    std::fs::write(path(folder, "lazy"), pack(&master)).unwrap();
}
