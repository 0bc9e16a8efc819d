//! Inputs that make every machine compute the same bits.
//!
//! Each is a multiple of 1/64 between -1 and 1, which bf16 holds exactly. A sum of up to 480
//! products, scaled by alpha and with C and the bias added, then needs 23 bits. So no f32 operation
//! rounds, and neither the order of a sum nor a fused multiply-add can change the result.

use gemm_sampler::Case;

/// Inputs are whole multiples of one over this.
pub(crate) const STEPS: i16 = 64;

/// The operands of one problem, in steps.
pub(crate) struct Inputs {
    /// The M rows of op(A), each K long.
    pub(crate) a_rows: Vec<i16>,
    /// The N columns of op(B), each K long.
    pub(crate) b_columns: Vec<i16>,
    /// The N columns of C, each M long.
    pub(crate) c_columns: Vec<i16>,
    /// One for each row; zeros without a bias.
    pub(crate) bias: Vec<i16>,
}

impl Inputs {
    pub(crate) fn of(case: &Case) -> Self {
        // Knuth's linear congruential generator. The committed checksums depend on it.
        let mut state = u64::from(case.number);
        let mut next = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            ((state >> 33) % (2 * STEPS as u64 + 1)) as i16 - STEPS
        };
        let mut draw = |count: u32| (0..count).map(|_| next()).collect();
        let problem = &case.problem;
        Self {
            a_rows: draw(problem.m * problem.k),
            b_columns: draw(problem.n * problem.k),
            c_columns: draw(problem.n * problem.m),
            bias: if problem.bias_vector { draw(problem.m) } else { vec![0; problem.m as usize] },
        }
    }
}
