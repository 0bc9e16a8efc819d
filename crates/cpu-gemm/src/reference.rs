//! The same problem by its definition: whole-number dot products, then the epilogue in f64.

use std::f64::consts::FRAC_2_PI;

use gemm_sampler::{Activation, Problem};

use crate::inputs::{Inputs, STEPS};

/// Says how `product` differs from the reference, by more than the output type's rounding.
pub(crate) fn fault(problem: &Problem, inputs: &Inputs, product: &[f32]) -> Option<String> {
    let relative = match problem.d_type.as_str() {
        "bf16_r" => 2f64.powi(-8),
        "f16_r" => 2f64.powi(-11),
        _ => 2f64.powi(-23),
    };
    let is_close =
        |got: f32, wanted: f64| (f64::from(got) - wanted).abs() <= relative * wanted.abs() + 1e-7;
    let pairs = product.iter().copied().zip(expected(problem, inputs));
    let mut wrong = pairs.enumerate().filter(|&(_, (got, wanted))| !is_close(got, wanted));
    let (place, (got, wanted)) = wrong.next()?;
    let (row, column) = (place % problem.m as usize, place / problem.m as usize);
    Some(format!(
        "the matrix product is wrong in {} of {} elements: at row {row}, column {column} it is {got}, \
         and the reference gives {} ({problem})",
        wrong.count() + 1,
        product.len(),
        wanted as f32,
    ))
}

/// D, column by column.
fn expected(problem: &Problem, inputs: &Inputs) -> Vec<f64> {
    let (m, k, steps) = (problem.m as usize, problem.k as usize, f64::from(STEPS));
    let mut d = Vec::with_capacity(inputs.c_columns.len());
    for (b_column, c_column) in
        inputs.b_columns.chunks_exact(k).zip(inputs.c_columns.chunks_exact(m))
    {
        for ((a_row, &c), &bias) in inputs.a_rows.chunks_exact(k).zip(c_column).zip(&inputs.bias) {
            let product = f64::from(dot(a_row, b_column)) / steps;
            let x = (problem.alpha.0 * product + problem.beta.0 * f64::from(c) + f64::from(bias))
                / steps;
            d.push(match problem.activation_type {
                Activation::None => x,
                Activation::Relu => x.max(0.0),
                Activation::Gelu => {
                    0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044_715 * x.powi(3))).tanh())
                }
            });
        }
    }
    d
}

/// Nothing can overflow; the wrapping forms only let a dev build vectorise the loop.
pub(crate) fn dot(row: &[i16], column: &[i16]) -> i32 {
    row.iter()
        .zip(column)
        .fold(0, |sum, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_mul(b.into())))
}
