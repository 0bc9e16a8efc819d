//! Finds devices and runs Owlet's jobs locally, in a container or on Slurm. It never knows what a
//! result means.
//!
//! An [`Executor`] runs probes and jobs in one place. It tells an [`Observer`] of each attempt, and
//! the observer says whether the job passed, which decides what runs next.

mod admission;
mod container;
mod devices;
mod executor;
mod launch;
mod local;
mod run;
mod schedule;
mod shell;
mod slurm;

pub use devices::parse_gpus;
pub use executor::{Executor, Options, Probed};
pub use run::{Next, Observer};
pub use shell::reproduce;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("--gpus {0}; write distinct indices or UUIDs, such as 0,1, or `none`")]
    GpuList(String),
    #[error(
        "--gpus names {id}, which is outside the inherited {variable}={list}; name entries of that list, or unset it"
    )]
    GpuNotInherited { id: String, variable: &'static str, list: String },
    #[error(
        "--gpus cannot be used with Slurm, which assigns the devices; set `gpus` in the suite's `slurm` section"
    )]
    GpusOnSlurm,
    #[error("cannot count the GPUs: {0}")]
    Discovery(String),
}
