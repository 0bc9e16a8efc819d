//! The stream against recorded data, and its laws.

use owlet_gemm_sampler::{Case, Profile, Seed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn gfx950() -> Profile {
    Profile::built_in("gfx950").unwrap()
}

fn first(count: usize, seed: &Seed) -> Vec<Case> {
    gfx950().stream(seed).take(count).collect()
}

#[test]
fn seed_0_matches_the_golden_cases_with_their_keys_in_order() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/rocjitsu/golden/seed0.json");
    let golden: serde_json::Value =
        serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(golden["sampler"], gfx950().version());
    let ours: Vec<_> = first(100, &0.into())
        .iter()
        .map(|case| serde_json::json!({"id": case.id(), "problem": case.problem}))
        .collect();
    assert_eq!(
        serde_json::to_string_pretty(&ours).unwrap(),
        serde_json::to_string_pretty(&golden["cases"]).unwrap()
    );
}

#[test]
fn case_1000_of_negative_and_huge_seeds_is_what_cpython_draws() {
    let drawn_by_cpython = [
        ("1", "bf16 32x320x64"),
        ("-7", "bf16 32x256x384"),
        ("4294967296", "fp8 224x256x96"),
        ("4294967297", "mxfp4 32x224x256"),
        ("18446744073709551615", "bf16 32x288x480"),
        ("18446744073709551621", "fp16 384x32x416"),
        ("10000000000000000000000000000000000000003", "mxfp4 448x32x64"),
    ];
    for (text, expected) in drawn_by_cpython {
        let seed: Seed = text.parse().unwrap();
        let problem = gfx950().case(&seed, 1000).unwrap().problem.to_string();
        assert!(problem.starts_with(expected), "seed {seed}: {problem}");
        assert_eq!(serde_json::to_string(&seed).unwrap(), text);
    }
}

#[test]
fn a_seed_is_a_whole_decimal_number() {
    for text in ["", "-", "1.5", "0x10", "1e3", "--1", "٣"] {
        assert!(text.parse::<Seed>().is_err(), "{text}");
    }
    assert_eq!(
        ["007", "-0", "+3"].map(|text| text.parse::<Seed>().unwrap().to_string()),
        ["7", "0", "3"]
    );
}

#[test]
fn a_profile_with_nothing_to_draw_is_refused() {
    let text = include_str!("../profiles/gfx950.json").replace(r#"["TN"]"#, "[]");
    assert_eq!(
        Profile::from_json(&text).unwrap_err().to_string(),
        "`mxfp8.transposes` is empty; list at least one choice"
    );
    assert!(Profile::built_in("gfx1").unwrap_err().to_string().ends_with("only for gfx950"));
}

fn seeds() -> impl Strategy<Value = Seed> {
    (any::<i128>(), 0..127u32)
        .prop_map(|(seed, shift)| (seed >> shift).to_string().parse().unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_prefix_does_not_depend_on_the_count(seed in seeds(), count in 0..100usize, more in 1..100usize) {
        prop_assert_eq!(&first(count, &seed)[..], &first(count + more, &seed)[..count]);
    }

    #[test]
    fn one_case_alone_is_that_case_of_the_stream(seed in seeds(), number in 1..200u32) {
        prop_assert_eq!(gfx950().case(&seed, number), first(number as usize, &seed).pop());
    }

    #[test]
    fn every_problem_is_valid_for_its_family(seed in seeds()) {
        for Case { problem, .. } in first(100, &seed) {
            let (input, outputs, scale): (_, &[_], _) = match problem.family.as_str() {
                "fp32" => ("f32_r", &["f32_r"], 0),
                "fp16" => ("f16_r", &["f16_r", "f32_r"], 0),
                "bf16" => ("bf16_r", &["bf16_r"], 0),
                "fp8" => ("f8_r", &["bf16_r"], 0),
                "mxfp8" => ("f8_r", &["f32_r", "f16_r", "bf16_r"], 1001),
                "mxfp4" => ("f4_r", &["f32_r", "f16_r", "bf16_r"], 1001),
                other => panic!("{other}"),
            };
            prop_assert!(problem.a_type == input && problem.b_type == input);
            prop_assert!(outputs.contains(&problem.d_type.as_str()) && problem.c_type == problem.d_type);
            prop_assert_eq!((problem.scale_a, problem.scale_b), (scale, scale));
            prop_assert!(scale == 0 || problem.transposes() == "TN");
            prop_assert!([problem.m, problem.n, problem.k].iter().all(|size| size % 32 == 0 && (32..=480).contains(size)));
        }
    }
}
