//! Speeds that hold still on a busy machine.

use std::time::{Duration, Instant};

use crate::kernel::{Gemm, Scratch};

const FEWEST_ROUNDS: usize = 12;
const TIME_PER_CASE: Duration = Duration::from_millis(70);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Speed {
    pub(crate) gflops: f64,
    /// How far the median call was below the fastest.
    pub(crate) spread: f64,
}

/// Other work only ever slows a call, so each case is given its fastest. The cases take turns,
/// so that a burst of such work spoils a few calls of each, and not every call of one.
pub(crate) fn speeds(gemms: &mut [Gemm]) -> Vec<Speed> {
    let mut scratch = Scratch::default();
    let mut samples = vec![Vec::new(); gemms.len()];
    let end = Instant::now() + TIME_PER_CASE * gemms.len() as u32;
    for _ in (0..).take_while(|&round| round < FEWEST_ROUNDS || Instant::now() < end) {
        for (gemm, gflops) in gemms.iter_mut().zip(&mut samples) {
            // The second call of a turn finds its operands in the cache.
            for _ in 0..2 {
                let start = Instant::now();
                gemm.run(&mut scratch);
                gflops.push(gemm.operations() / start.elapsed().as_nanos().max(1) as f64);
            }
        }
    }
    samples.into_iter().map(speed).collect()
}

fn speed(mut gflops: Vec<f64>) -> Speed {
    gflops.sort_by(|a, b| b.total_cmp(a));
    let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
    Speed { gflops: rounded(gflops[0]), spread: rounded(gflops[0] - gflops[gflops.len() / 2]) }
}
