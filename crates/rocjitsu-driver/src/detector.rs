//! What every workload asks of the race detector's output.

use crate::evidence::Evidence;
use crate::outcome::Finding;

/// Proof that the detector was on while `kernel` ran.
pub(crate) fn saw_dispatch(kernel: &str, log: &Evidence) -> Result<(), Finding> {
    if log.dispatched.contains(kernel) && !matches!(kernel, "" | "?") {
        return Ok(());
    }
    Err(no_dispatch(match log.dispatched.len() {
        0 => "the detector saw no kernel, so it was probably off".to_owned(),
        _ => format!("the detector saw other kernels, but not {kernel}"),
    }))
}

pub(crate) fn no_dispatch(detail: String) -> Finding {
    Finding::failed("missing GEMM dispatch in race-detector output").because(detail)
}

/// A warning tells of a hazard, or of something that was not emulated.
pub(crate) fn no_diagnostic(output: &Evidence) -> Result<(), Finding> {
    output.warnings.first().map_or(Ok(()), |warning| Err(diagnostic(warning)))
}

pub(crate) fn diagnostic(warning: &str) -> Finding {
    Finding::failed("rocjitsu diagnostic; inspect bench.log").because(warning.to_owned())
}
