//! Owlet's built-in workload: sampled GEMMs on the CPU. It never fakes a number.
//!
//! Each problem is computed with `matrixmultiply`, checked against a reference that shares no code
//! with it, checksummed and timed. The 8-bit and 4-bit families need matrix hardware, and are left
//! out.

mod error;
mod inputs;
mod kernel;
mod reference;
mod timing;

use gemm_sampler::{Case, Profile, Seed};
use serde_json::json;

pub use crate::error::Error;
use crate::inputs::Inputs;
use crate::kernel::Gemm;
use crate::timing::{Figure, Speed};

/// The families that a CPU can compute.
pub const FAMILIES: [&str; 3] = ["fp32", "fp16", "bf16"];

/// Cases that are timed together. It bounds the memory, and what a crash loses.
const BATCH: usize = 24;

/// Which cases of the `gfx950` stream to run.
#[derive(Debug, Clone)]
pub struct Selection {
    pub seed: Seed,
    pub numbers: std::ops::RangeInclusive<u32>,
    pub families: Vec<String>,
}

/// One case, measured.
#[derive(Debug)]
pub struct Measured {
    pub case: Case,
    /// Why the product is wrong, if it is.
    pub fault: Option<String>,
    checksum: u64,
    speed: Speed,
}

impl Measured {
    /// Its line of the `cells` format.
    pub fn cell(&self, reproduce: &str) -> serde_json::Value {
        let problem = &self.case.problem;
        let metric = |Figure { median, spread }, unit| json!({"value": median, "unit": unit, "better": "higher", "spread": spread});
        let mut cell = json!({
            "cell": format!("{}-{}x{}x{}-{}", self.case.id(), problem.m, problem.n, problem.k, problem.transposes()),
            "passed": self.fault.is_none(),
            "metrics": {
                "gflops": metric(self.speed.gflops, "GFLOP/s"),
                "speedup": metric(self.speed.speedup, "x"),
                "checksum": self.checksum,
            },
            "reproduce": reproduce,
            "details": {"problem": problem.to_string()},
        });
        if let Some(fault) = &self.fault {
            cell["reason"] = fault.as_str().into();
        }
        cell
    }
}

/// Measures the chosen cases a batch at a time, so that each can be written before the next starts.
pub fn measure(
    selection: &Selection,
) -> Result<impl Iterator<Item = Result<Vec<Measured>, Error>>, Error> {
    let chosen = |case: &Case| {
        selection.numbers.contains(&case.number)
            && selection.families.contains(&case.problem.family)
    };
    let last = *selection.numbers.end() as usize;
    let cases: Vec<_> =
        Profile::built_in("gfx950")?.stream(&selection.seed).take(last).filter(chosen).collect();
    if cases.is_empty() {
        return Err(Error::NothingChosen(selection.families.join(", ")));
    }
    let batches: Vec<_> = cases.chunks(BATCH).map(<[Case]>::to_vec).collect();
    Ok(batches.into_iter().map(measure_batch))
}

fn measure_batch(cases: Vec<Case>) -> Result<Vec<Measured>, Error> {
    let inputs: Vec<_> = cases.iter().map(Inputs::of).collect();
    let gemms = cases.iter().zip(&inputs).map(|(case, inputs)| Gemm::new(&case.problem, inputs));
    let mut gemms = gemms.collect::<Result<Vec<_>, _>>()?;
    let speeds = timing::speeds(&mut gemms);
    // What is checked is the output of the last timed call.
    let measured = cases.into_iter().zip(inputs).zip(gemms).zip(speeds).map(
        |(((case, inputs), gemm), speed)| {
            let product = gemm.product();
            let fault = reference::fault(&case.problem, &inputs, &product);
            Measured { case, fault, checksum: checksum(&product), speed }
        },
    );
    Ok(measured.collect())
}

/// FNV-1a over the values. Adding zero clears the sign of a zero, which depends on the order of a
/// sum.
fn checksum(product: &[f32]) -> u64 {
    let bytes = product.iter().flat_map(|value| (value + 0.0).to_le_bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

#[cfg(test)]
mod tests;
