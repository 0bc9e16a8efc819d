//! From a solution to its key, its sizes and its arguments; and shrinking.

use owlet_gemm_sweep::{Shrinker, Solution};
use proptest::prelude::*;
use serde_json::json;
use workloads::sweep::{Shape, Size};

use super::made::{demand, only_for, predicate, solution};
use super::*;

fn made(edit: impl FnOnce(&mut Value)) -> Solution {
    let mut one = solution(0, "A");
    edit(&mut one);
    library_of(&[one]).solutions.remove(0)
}

fn sizes(solution: &Solution) -> String {
    Shape::ALL.map(|it| solution.size(it).map_or("-".into(), |size| size.to_string())).join(" ")
}

fn of_dimension(kind: &str, index: u8, value: u32) -> Value {
    json!({"value": value, "index": index, "type": kind})
}

#[test]
fn a_key_outlives_a_new_index_and_a_parameter_that_is_off() {
    let key = |name: &str| made(|it| it["name"] = name.into()).key;
    let first = key("Cijk_MT32x16_SK0_WGM8");
    // Memories and `known` lists hold keys, so they must never change.
    assert_eq!(first.to_string(), "k15921ba2e2f0");
    assert_eq!(key("Cijk_LDSTI0_MT32x16_WGM8_SKFTR0"), first);
    for other in ["Cijk_MT32x16_SK10_WGM8", "Cijk_MT32x16_0_WGM8", "Cijk_MT32x16_A1B0_WGM8"] {
        assert_ne!(key(other), first, "{other}");
    }

    let (gfx950, units) = (predicate("Processor", "gfx950"), predicate("CUCount", 256));
    let twin = made(|it| only_for(it, units.clone())).key;
    assert_ne!(twin, made(|_| ()).key);
    assert_eq!(made(|it| it["hardwarePredicate"] = predicate("And", [units, gfx950])).key, twin);
}

#[test]
fn each_shape_meets_the_size_predicates() {
    let cases = [
        (vec![], 1, "33x17x25 32x16x64 1x1x1"),
        (vec![], -1, "33x17x25 32x16x64 1x1x1"),
        (vec![predicate("GlobalSplitUCheckMinK", [32, 5])], 5, "33x17x160 32x16x320 1x1x160"),
        (vec![predicate("GlobalSplitUCheckMinK", [32, 1])], 0, "33x17x25 32x16x64 1x1x1"),
        (
            vec![
                predicate("LeadingFree0SizesGreaterOrEqual", 9),
                predicate("Free0SizeMultiple", 8),
            ],
            1,
            "40x17x25 32x16x64 16x1x1",
        ),
        (
            vec![predicate("BoundSizeMultiple", 4), of_dimension("SizeMultiple", 3, 6)],
            1,
            "33x17x36 32x16x72 1x1x12",
        ),
        (
            vec![of_dimension("SizeLessThan", 0, 20), of_dimension("SizeGreaterThan", 1, 20)],
            1,
            "19x21x25 19x21x64 1x21x1",
        ),
        ([0, 1, 3].map(|side| of_dimension("SizeEqual", side, 5)).into(), 1, "5x5x5 - -"),
        (
            vec![
                predicate("Or", [predicate("Free1SizeMultiple", 7)]),
                predicate("Novel", json!({"a": 0.5})),
            ],
            1,
            "33x17x25 32x16x64 1x1x1",
        ),
    ];
    for (predicates, split, expected) in cases {
        let solution = made(|it| {
            it["sizeMapping"]["globalSplitU"] = split.into();
            predicates.into_iter().for_each(|one| demand(it, one));
        });
        assert_eq!(sizes(&solution), expected);
    }
    assert_eq!(made(|it| demand(it, of_dimension("SizeEqual", 2, 4))).bounds.batch_count(), 4);
}

#[test]
fn what_cannot_be_planned_says_why() {
    type Edit = fn(&mut Value);
    let cases: [(Edit, &str); 7] = [
        (|it| it["problemType"]["mxBlockA"] = 32.into(), "MX block scaling"),
        (|it| it["problemType"]["swizzleTensorB"] = true.into(), "a swizzled tensor"),
        (|it| it["problemType"]["sparse"] = 2.into(), "a sparse tensor"),
        (|it| it["problemType"]["aType"] = "ComplexFloat".into(), "the type `ComplexFloat`"),
        (|it| it["sizeMapping"]["depthU"] = 0.into(), "it states no tile"),
        (|it| demand(it, of_dimension("SizeLessThan", 3, 1)), "contradict"),
        (|it| demand(it, of_dimension("SizeGreaterThan", 0, 1 << 31)), "too large"),
    ];
    for (edit, reason) in cases {
        let solution = made(edit);
        assert!(
            solution.obstacle().unwrap().contains(reason) && sizes(&solution) == "- - -",
            "{reason}"
        );
    }
}

#[test]
fn the_arguments_ask_for_what_the_solution_requires() {
    let cases = [
        (
            json!({}),
            "f16*f16>f16 NT",
            json!({"transB": "T", "beta": 1, "compute_input_typeA": "f16_r", "use_e": null}),
        ),
        (json!({"groupedGemm": true}), "f16*f16>f16 NT grouped", json!({"grouped_gemm": 1})),
        (
            json!({"useE": true, "useGradient": true}),
            "f16*f16>f16 NT aux gradient",
            json!({"use_e": true, "activation_type": "gelu", "gradient": true, "bias_vector": null}),
        ),
        (
            json!({"useGradient": true, "biasSrcWhiteList": [1], "biasDataTypeWhiteList": ["Float", "Half"]}),
            "f16*f16>f16 NT gradient",
            json!({"bias_vector": true, "bias_source": "b", "bias_type": "f32_r"}),
        ),
        (
            json!({"computeInputType": "Float8BFloat8_fnuz"}),
            "f16*f16>f16 NT as f8_fnuz*bf8_fnuz",
            json!({"compute_input_typeA": "f8_fnuz_r", "compute_input_typeB": "bf8_fnuz_r"}),
        ),
        (
            json!({"computeInputTypeA": "Half", "computeInputTypeB": "Float8"}),
            "f16*f16>f16 NT as f16*f8",
            json!({"compute_input_typeB": "f8_r"}),
        ),
        (
            json!({"f32XdlMathOp": "XFloat32"}),
            "f16*f16>f16 NT xf32",
            json!({"compute_type": "c_xf32_r", "scale_type": "f32_r"}),
        ),
        (
            json!({"aType": "Int8", "bType": "Int8", "computeInputType": "Int8", "computeType": "Int32"}),
            "i8*i8>f16 NT",
            json!({"compute_type": "c_i32_r", "scale_type": "i32_r", "compute_input_typeA": null}),
        ),
    ];
    for (features, label, expected) in cases {
        let features = features.as_object().unwrap().clone();
        let kind = made(|it| it["problemType"].as_object_mut().unwrap().extend(features)).kind;
        let arguments = json!(kind.arguments.as_ref().unwrap());
        assert_eq!(kind.label, label);
        expected
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, it)| assert_eq!(&arguments[key], it, "{key}"));
    }
}

/// The smallest size found, and how many trials that took.
fn shrunk(solution: &Solution, start: Size, fails: impl Fn([u32; 3]) -> bool) -> (Size, usize) {
    let (mut shrinker, mut trials) = (Shrinker::new(solution, start), 0);
    while let Some(size) = shrinker.next_trial() {
        assert_eq!(solution.bounds.fit(size.0.map(u64::from)), Some(size));
        shrinker.learn(size, fails(size.0));
        trials += 1;
    }
    (shrinker.smallest(), trials)
}

#[test]
fn shrinking_keeps_the_remainder_that_a_fault_needs() {
    let solution = made(|_| ());
    let whole_loops = shrunk(&solution, Size([32, 16, 64]), |[_, _, k]| k % 8 == 0 && k >= 24);
    assert_eq!(whole_loops.0, Size([1, 1, 24]));
    let both_tails =
        shrunk(&solution, Size([33, 17, 25]), |[m, _, k]| m > 32 && k > 8 && k % 8 != 0);
    assert_eq!(both_tails.0, Size([33, 1, 9]));
    assert_eq!(shrunk(&solution, Size([33, 17, 25]), |_| true), (Size([1, 1, 1]), 1));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn shrinking_finds_the_least_size_past_a_threshold(
        threshold in [1..=264u64, 1..=257u64, 1..=4801u64], multiple in prop::sample::select(vec![1, 4, 8]),
    ) {
        let solution = made(|it| {
            it["sizeMapping"] = json!({"macroTile": [256, 256], "depthU": 64});
            demand(it, predicate("Free0SizeMultiple", multiple));
        });
        let fails = |size: [u32; 3]| (0..3).all(|side| u64::from(size[side]) >= threshold[side]);
        let (smallest, trials) = shrunk(&solution, Size([264, 257, 4801]), fails);
        prop_assert_eq!(Some(smallest), solution.bounds.fit(threshold));
        prop_assert!(trials < 80, "{}", trials);
    }
}
