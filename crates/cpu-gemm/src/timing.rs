//! Speeds that hold still on a shared machine.
//!
//! A cloud runner's cores slow down by a third for seconds at a time, which no choice among the
//! samples can undo. So each call is also measured against the reference's plain loop, timed just
//! before and after it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use eval_model::numbers::median;

use crate::kernel::{Gemm, Scratch};
use crate::reference;

const FEWEST_ROUNDS: usize = 15;
const TIME_PER_CASE: Duration = Duration::from_millis(90);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Speed {
    pub(crate) gflops: Figure,
    /// Over the plain loop, operation for operation.
    pub(crate) speedup: Figure,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Figure {
    pub(crate) median: f64,
    /// The median absolute deviation.
    pub(crate) spread: f64,
}

/// The cases take turns, so that a burst of other work spoils a few calls of each, and not every
/// call of one.
pub(crate) fn speeds(gemms: &mut [Gemm]) -> Vec<Speed> {
    let mut scratch = Scratch::default();
    let mut samples = vec![(Vec::new(), Vec::new()); gemms.len()];
    let end = Instant::now() + TIME_PER_CASE * gemms.len() as u32;
    for _ in (0..).take_while(|&round| round < FEWEST_ROUNDS || Instant::now() < end) {
        for (gemm, (gflops, speedups)) in gemms.iter_mut().zip(&mut samples) {
            // The first call only brings the operands into the cache.
            gemm.run(&mut scratch);
            let before = plain_loop();
            let rate = gemm.operations() / nanoseconds(|| gemm.run(&mut scratch));
            gflops.push(rate);
            speedups.push(rate / before.midpoint(plain_loop()));
        }
    }
    samples
        .into_iter()
        .map(|(gflops, speedups)| Speed { gflops: figure(gflops), speedup: figure(speedups) })
        .collect()
}

/// The reference's operations per nanosecond, now.
fn plain_loop() -> f64 {
    const LINES: usize = 48;
    const LENGTH: usize = 256;
    static OPERAND: [i16; LINES * LENGTH] = [3; LINES * LENGTH];
    let lines = || black_box(&OPERAND[..]).chunks_exact(black_box(LENGTH));
    let multiply = || {
        lines()
            .for_each(|row| lines().for_each(|column| _ = black_box(reference::dot(row, column))))
    };
    (2 * LINES * LINES * LENGTH) as f64 / nanoseconds(multiply)
}

/// Without the time for which another process had the core, where the system's clock is fine enough
/// to tell.
fn nanoseconds(work: impl FnOnce()) -> f64 {
    let (cpu_before, start) = (thread_time(), Instant::now());
    work();
    let (wall, cpu) = (start.elapsed(), thread_time().saturating_sub(cpu_before));
    if cpu.is_zero() { wall } else { wall.min(cpu) }.as_nanos().max(1) as f64
}

#[expect(unsafe_code, reason = "the standard library has no clock of a thread's own time")]
fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`, and leaves it at zero if it fails.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn figure(mut samples: Vec<f64>) -> Figure {
    let middle = median(&mut samples).unwrap_or(f64::NAN);
    samples.iter_mut().for_each(|sample| *sample = (*sample - middle).abs());
    let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
    Figure { median: rounded(middle), spread: rounded(median(&mut samples).unwrap_or(f64::NAN)) }
}
