//! The GEMM under test: column-major operands in their own types, accumulated in f32.

use gemm_sampler::{Activation, Problem, Transpose};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::Error;
use crate::inputs::{Inputs, STEPS};

/// A matrix as a BLAS caller stores it.
enum Stored {
    F32(Vec<f32>),
    F16(Vec<f16>),
    Bf16(Vec<bf16>),
}

impl Stored {
    fn new(element: &str, values: &[f32]) -> Result<Self, Error> {
        let mut stored = match element {
            "f32_r" => Self::F32(vec![0.0; values.len()]),
            "f16_r" => Self::F16(vec![f16::ZERO; values.len()]),
            "bf16_r" => Self::Bf16(vec![bf16::ZERO; values.len()]),
            other => return Err(Error::Type(other.to_owned())),
        };
        stored.narrow_from(values);
        Ok(stored)
    }

    fn narrow_from(&mut self, wide: &[f32]) {
        match self {
            Self::F32(values) => values.copy_from_slice(wide),
            Self::F16(values) => values.convert_from_f32_slice(wide),
            Self::Bf16(values) => values.convert_from_f32_slice(wide),
        }
    }

    fn widen_into(&self, wide: &mut [f32]) {
        match self {
            Self::F32(values) => wide.copy_from_slice(values),
            Self::F16(values) => values.convert_to_f32_slice(wide),
            Self::Bf16(values) => values.convert_to_f32_slice(wide),
        }
    }
}

/// Working memory in f32, shared by all calls so that none allocates it.
#[derive(Default)]
pub(crate) struct Scratch(Vec<f32>);

pub(crate) struct Gemm {
    problem: Problem,
    a: Stored,
    b: Stored,
    c: Stored,
    d: Stored,
    bias: Vec<f32>,
}

impl Gemm {
    pub(crate) fn new(problem: &Problem, inputs: &Inputs) -> Result<Self, Error> {
        let k = problem.k as usize;
        let a = laid_out(&inputs.a_rows, k, problem.trans_a == Transpose::N);
        let b = laid_out(&inputs.b_columns, k, problem.trans_b == Transpose::T);
        let c = values(&inputs.c_columns);
        Ok(Self {
            problem: problem.clone(),
            a: Stored::new(&problem.a_type, &a)?,
            b: Stored::new(&problem.b_type, &b)?,
            c: Stored::new(&problem.c_type, &c)?,
            d: Stored::new(&problem.d_type, &vec![f32::NAN; c.len()])?,
            bias: values(&inputs.bias),
        })
    }

    fn sizes(&self) -> [usize; 3] {
        [self.problem.m, self.problem.n, self.problem.k].map(|size| size as usize)
    }

    pub(crate) fn operations(&self) -> f64 {
        2.0 * self.sizes().iter().product::<usize>() as f64
    }

    pub(crate) fn run(&mut self, Scratch(scratch): &mut Scratch) {
        let [m, n, k] = self.sizes();
        scratch.resize(scratch.len().max(m * k + k * n + m * n), 0.0);
        let (a, rest) = scratch.split_at_mut(m * k);
        let (b, rest) = rest.split_at_mut(k * n);
        let d = &mut rest[..m * n];
        self.a.widen_into(a);
        self.b.widen_into(b);
        self.c.widen_into(d);
        self.multiply(a, b, d);
        self.apply_epilogue(d);
        self.d.narrow_from(d);
    }

    /// `d = alpha * op(a) * op(b) + beta * d`.
    #[expect(unsafe_code, reason = "matrixmultiply takes raw pointers")]
    fn multiply(&self, a: &[f32], b: &[f32], d: &mut [f32]) {
        let [m, n, k] = self.sizes();
        assert!(a.len() == m * k && b.len() == k * n && d.len() == m * n);
        let strides = |transpose, rows: usize, columns: usize| match transpose {
            Transpose::N => (1, rows as isize),
            Transpose::T => (columns as isize, 1),
        };
        let (a_down, a_across) = strides(self.problem.trans_a, m, k);
        let (b_down, b_across) = strides(self.problem.trans_b, k, n);
        let (alpha, beta) = (self.problem.alpha.0 as f32, self.problem.beta.0 as f32);
        let (a, b, d) = (a.as_ptr(), b.as_ptr(), d.as_mut_ptr());
        // SAFETY: the strides describe dense matrices of the lengths asserted above, and `d` is
        // exclusive.
        unsafe {
            matrixmultiply::sgemm(
                m, k, n, alpha, a, a_down, a_across, b, b_down, b_across, beta, d, 1, m as isize,
            )
        }
    }

    fn apply_epilogue(&self, d: &mut [f32]) {
        if self.problem.bias_vector {
            for column in d.chunks_exact_mut(self.bias.len()) {
                column.iter_mut().zip(&self.bias).for_each(|(value, bias)| *value += bias);
            }
        }
        match self.problem.activation_type {
            Activation::None => {}
            Activation::Relu => d.iter_mut().for_each(|value| *value = value.max(0.0)),
            Activation::Gelu => d.iter_mut().for_each(|value| *value = gelu(*value)),
        }
    }

    /// D, column by column.
    pub(crate) fn product(&self) -> Vec<f32> {
        let [m, n, _] = self.sizes();
        let mut product = vec![0.0; m * n];
        self.d.widen_into(&mut product);
        product
    }
}

fn values(steps: &[i16]) -> Vec<f32> {
    steps.iter().map(|&steps| f32::from(steps) / f32::from(STEPS)).collect()
}

/// Lines of `length` values, one after another or else interleaved.
fn laid_out(lines: &[i16], length: usize, interleaved: bool) -> Vec<f32> {
    let lines = values(lines);
    if !interleaved {
        return lines;
    }
    (0..length).flat_map(|place| lines[place..].iter().step_by(length).copied()).collect()
}

/// The tanh form of GELU. The C library's `tanh` differs between machines, so this uses only
/// the operations that IEEE 754 defines to the bit, which Rust never fuses.
fn gelu(x: f32) -> f32 {
    let x = f64::from(x);
    let exponent = (-1.595_769_121_605_730_8 * (x + 0.044_715 * x * x * x)).clamp(-50.0, 50.0);
    let small = exponent / 256.0;
    let root = 1.0 + small * (1.0 + small * (0.5 + small * (1.0 / 6.0 + small * (1.0 / 24.0))));
    let exponential = (0..8).fold(root, |power, _| power * power);
    (x / (1.0 + exponential)) as f32
}
