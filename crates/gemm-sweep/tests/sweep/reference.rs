//! Debian's compiled libraries of two versions, against what was found in them by other means.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use owlet_gemm_sweep::{Name, Solution};
use serde_json::json;
use workloads::sweep::{Key, Shape};

use super::*;

fn reference(path: &str) -> PathBuf {
    let root = std::env::var_os("OWLET_REFERENCE_DIR").expect("OWLET_REFERENCE_DIR is not set");
    PathBuf::from(root).join("sweep").join(path)
}

fn expected() -> Value {
    serde_json::from_slice(&std::fs::read(reference("expected.json")).unwrap()).unwrap()
}

/// The flags of a replay by hand, from the keys of the converter's input.
fn flags(solution: &Solution) -> String {
    let arguments = json!(solution.kind.arguments.as_ref().unwrap());
    let text = |key: &str| arguments[key].as_str().unwrap_or_default();
    let [m, n, k] = solution.size(Shape::Edge).unwrap().0;
    let mut flags =
        format!("--algo_method index --solution_index {} -m {m} -n {n} -k {k}", solution.index);
    for key in ["transA", "transB", "a_type", "b_type", "c_type", "d_type"] {
        flags += &format!(" --{key} {}", text(key));
    }
    let is_half_as_bf16 = (text("a_type"), text("compute_input_typeA")) == ("f16_r", "bf16_r");
    flags += " --compute_type ";
    flags += if is_half_as_bf16 { "f32_bf16_r" } else { &text("compute_type")[2..] };
    for key in
        ["grouped_gemm", "use_e", "activation_type", "gradient", "bias_vector", "bias_source"]
    {
        if !arguments[key].is_null() {
            flags += format!(" --{key} {}", text(key)).trim_end();
        }
    }
    flags
}

#[test]
#[ignore = "needs the reference data"]
fn every_real_file_gives_its_solutions_and_accepted_arguments() {
    let mut samples = 0;
    for (path, file) in expected()["files"].as_object().unwrap() {
        let (source, target) = (reference(path), file["target"].as_str().unwrap_or("gfx908"));
        if file["kind"] != "shard" {
            // The master and the mapping are checked whenever their whole library is read.
            let whole = Library::read(source.parent().unwrap(), target, Part::WHOLE).unwrap();
            assert_eq!((whole.solutions.len(), whole.notes.len()), (58, 0));
            let shards =
                BTreeSet::from_iter(whole.solutions.iter().map(|it| &whole.shards[it.shard]));
            assert!(file["kind"] == "mapping" || file["shards"] == shards.len());
            continue;
        }
        let folder = tempfile::tempdir().unwrap();
        std::fs::copy(&source, folder.path().join(source.file_name().unwrap())).unwrap();
        let library = Library::read(folder.path(), target, Part::WHOLE).unwrap();
        let by_index: BTreeMap<_, _> = library.solutions.iter().map(|it| (it.index, it)).collect();
        assert_eq!(json!(Vec::from_iter(by_index.keys())), file["indices"], "{path}");
        assert!(
            library
                .solutions
                .iter()
                .all(|it| Shape::ALL.iter().all(|&shape| it.size(shape).is_some()))
        );
        for sample in file["samples"].as_array().into_iter().flatten() {
            let solution = by_index[&(sample["index"].as_u64().unwrap() as u32)];
            let found = json!({
                "name": library.name_of(solution),
                "least_mnk": solution.size(Shape::Least).unwrap().0,
                "multiple_mnk": solution.bounds.multiples(),
                "accepted_arguments": flags(solution),
            });
            found
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(key, it)| assert_eq!(it, &sample[key], "{path}"));
            assert_eq!(solution.kernel, Name::of(sample["kernel_name"].as_str().unwrap()));
            let units = sample["cu_count"].as_u64().map(|count| format!(", {count} CUs"));
            let identity = format!(
                "{target}{}\n{}",
                units.unwrap_or_default(),
                sample["reduced_name"].as_str().unwrap()
            );
            assert_eq!(
                solution.key.to_string()[1..],
                eval_model::names::digest(identity.as_bytes())[..12]
            );
            samples += 1;
        }
    }
    assert!(samples > 20);
}

#[test]
#[ignore = "needs the reference data"]
fn keys_follow_solutions_from_one_version_to_the_next() {
    for (target, expected) in expected()["from_7_1_1_to_7_2_4"].as_object().unwrap() {
        let mut keys: BTreeMap<Key, [Vec<u32>; 2]> = BTreeMap::new();
        for (side, version) in ["7.1.1", "7.2.4"].into_iter().enumerate() {
            for solution in
                Library::read(&reference(version), target, Part::WHOLE).unwrap().solutions
            {
                keys.entry(solution.key).or_default()[side].push(solution.index);
            }
        }
        let all = BTreeSet::from_iter(keys.into_values());
        let only = |side: usize| {
            let alone = all.iter().filter(|both| both[1 - side].is_empty());
            BTreeSet::from_iter(alone.flat_map(|both| both[side].clone()))
        };
        let kept = Vec::from_iter(all.iter().filter(|both| both.iter().all(|it| !it.is_empty())));
        let found = [json!(kept), json!(only(0)), json!(only(1))];
        assert_eq!(
            found,
            ["kept_old_new", "lost_indices", "new_indices"].map(|it| expected[it].clone())
        );
    }
}
