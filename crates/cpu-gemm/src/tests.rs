use gemm_sampler::{Activation, Problem, Scalar};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::kernel::Scratch;

fn case(number: u32) -> Case {
    Profile::built_in("gfx950").unwrap().case(&0.into(), number).unwrap()
}

fn product(problem: &Problem, inputs: &Inputs) -> Vec<f32> {
    let mut gemm = Gemm::new(problem, inputs).unwrap();
    gemm.run(&mut Scratch::default());
    gemm.product()
}

#[test]
fn one_wrong_element_is_named() {
    let (problem, inputs) = (case(4).problem, Inputs::of(&case(4)));
    for wrong in [f32::NAN, 1000.0] {
        let mut product = product(&problem, &inputs);
        product[256 * 3 + 7] = wrong;
        let fault = reference::fault(&problem, &inputs, &product).unwrap();
        let start = format!(
            "the matrix product is wrong in 1 of 73728 elements: at row 7, column 3 it is {wrong}"
        );
        assert!(fault.starts_with(&start), "{fault}");
    }
}

#[test]
fn the_largest_sum_that_the_inputs_allow_is_exact() {
    let problem = Problem {
        m: 1,
        n: 1,
        k: 480,
        alpha: Scalar(2.0),
        beta: Scalar(0.5),
        activation_type: Activation::None,
        ..case(4).problem
    };
    let mut line = vec![64; 480];
    line[479] = 1;
    let inputs =
        Inputs { a_rows: line.clone(), b_columns: line, c_columns: vec![1], bias: vec![0] };
    assert_eq!(
        f64::from(product(&problem, &inputs)[0]),
        2.0 * (479.0 + 1.0 / 4096.0) + 1.0 / 128.0
    );
}

#[test]
fn a_case_that_needs_matrix_hardware_is_refused() {
    let selection =
        Selection { seed: 0.into(), numbers: 1..=1, families: FAMILIES.map(String::from).into() };
    assert!(matches!(measure(&selection), Err(Error::NothingChosen(_))));
}

#[test]
fn this_machine_computes_the_committed_checksums() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../config/ci/regression_baselines.yaml");
    let baselines = std::fs::read_to_string(path).unwrap();
    let cases: Vec<_> =
        (1..=100).map(case).filter(|case| FAMILIES.contains(&&*case.problem.family)).collect();
    assert_eq!(cases.len(), baselines.matches("::case-").count());
    for case in cases {
        let blessed = baselines.split("::").find(|entry| entry.starts_with(&case.id())).unwrap();
        let checksum = checksum(&product(&case.problem, &Inputs::of(&case)));
        assert!(blessed.contains(&checksum.to_string()), "{checksum} is not in {blessed}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_product_is_right_and_its_checksum_ignores_the_order_of_the_sum(seed: u64) {
        let profile = Profile::built_in("gfx950").unwrap();
        let case = profile.stream(&seed.into()).find(|case| FAMILIES.contains(&&*case.problem.family)).unwrap();
        let mut inputs = Inputs::of(&case);
        let forwards = product(&case.problem, &inputs);
        prop_assert_eq!(reference::fault(&case.problem, &inputs, &forwards), None);
        for lines in [&mut inputs.a_rows, &mut inputs.b_columns] {
            lines.chunks_exact_mut(case.problem.k as usize).for_each(<[i16]>::reverse);
        }
        prop_assert_eq!(checksum(&forwards), checksum(&product(&case.problem, &inputs)));
    }
}
