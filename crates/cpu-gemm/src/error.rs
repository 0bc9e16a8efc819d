//! Why nothing could be measured.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Profile(#[from] gemm_sampler::ProfileError),
    #[error("a CPU cannot compute the type {0}")]
    Type(String),
    #[error(
        "none of the chosen cases is in the families {0}; choose another --case or a larger --count"
    )]
    NothingChosen(String),
}
