//! Why the devices cannot be used.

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
