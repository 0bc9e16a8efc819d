//! What may be drawn for one target. Any edit changes every stream, so it needs a new `version`.

use serde::Deserialize;

use crate::{Activation, Scalar, Transpose};

const BUILT_IN: [(&str, &str); 1] = [("gfx950", include_str!("../profiles/gfx950.json"))];

/// A sampling policy. Only [`Profile::from_json`] makes one, so no list is empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Profile(pub(crate) Policy);

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Policy {
    target: String,
    version: String,
    gfx_target_version: u64,
    pub(crate) families: Vec<Family>,
    pub(crate) sizes: Vec<u32>,
    pub(crate) alphas: Vec<Scalar>,
    pub(crate) betas: Vec<Scalar>,
    pub(crate) activations: Vec<Activation>,
    pub(crate) compute_type: String,
    pub(crate) bias_type: String,
}

/// The types and layouts that go together.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    pub name: String,
    /// The type of A and B.
    pub input: String,
    /// The choices for the type of C and D.
    pub outputs: Vec<String>,
    /// hipblaslt-bench's scaling mode for A and B.
    pub scale: u32,
    pub(crate) transposes: Vec<Layout>,
}

/// The transposes of A, then B.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Layout {
    Nn,
    Nt,
    Tn,
    Tt,
}

impl Layout {
    pub(crate) fn transposes(self) -> (Transpose, Transpose) {
        match self {
            Self::Nn => (Transpose::N, Transpose::N),
            Self::Nt => (Transpose::N, Transpose::T),
            Self::Tn => (Transpose::T, Transpose::N),
            Self::Tt => (Transpose::T, Transpose::T),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("no sampling profile is built in for {0:?}, only for {targets}", targets = BUILT_IN.map(|(name, _)| name).join(", "))]
    UnknownTarget(String),
    #[error("{0}")]
    Unreadable(serde_json::Error),
    #[error("`{0}` is empty; list at least one choice")]
    Empty(String),
    #[error("`sizes` holds 0; a GEMM needs at least one row and column")]
    ZeroSize,
}

impl Profile {
    /// The profile that ships for a target such as `gfx950`.
    pub fn built_in(target: &str) -> Result<Self, ProfileError> {
        let found = BUILT_IN.iter().find(|(name, _)| *name == target);
        Self::from_json(found.ok_or_else(|| ProfileError::UnknownTarget(target.to_owned()))?.1)
    }

    pub fn from_json(text: &str) -> Result<Self, ProfileError> {
        let policy: Policy = serde_json::from_str(text).map_err(ProfileError::Unreadable)?;
        let mut lists = vec![
            ("families".to_owned(), policy.families.len()),
            ("sizes".to_owned(), policy.sizes.len()),
            ("alphas".to_owned(), policy.alphas.len()),
            ("betas".to_owned(), policy.betas.len()),
            ("activations".to_owned(), policy.activations.len()),
        ];
        for family in &policy.families {
            lists.push((format!("{}.outputs", family.name), family.outputs.len()));
            lists.push((format!("{}.transposes", family.name), family.transposes.len()));
        }
        if let Some((name, _)) = lists.into_iter().find(|(_, length)| *length == 0) {
            return Err(ProfileError::Empty(name));
        }
        if policy.sizes.contains(&0) { Err(ProfileError::ZeroSize) } else { Ok(Self(policy)) }
    }

    pub fn target(&self) -> &str {
        &self.0.target
    }

    /// Such as `gfx950-aligned-v1`. A seed names a stream only together with this.
    pub fn version(&self) -> &str {
        &self.0.version
    }

    /// What the emulator's configuration must say, such as 90500.
    pub fn gfx_target_version(&self) -> u64 {
        self.0.gfx_target_version
    }

    pub fn families(&self) -> &[Family] {
        &self.0.families
    }
}
