//! What only a sweep is told.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use eval_model::Timestamp;
use workloads::sweep::{Example, Key, Part, Size};

use crate::Options;

#[derive(Debug, Clone, Default)]
pub struct Sweep {
    pub budget: Option<Duration>,
    pub part: Part,
    /// It is read if it exists, and kept up to date.
    pub memory: Option<PathBuf>,
    /// Keys and groups.
    pub known: Vec<String>,
    /// Only this solution runs, and with `size` only that problem.
    pub solution: Option<Chosen>,
    pub size: Option<Size>,
    pub now: Timestamp,
    /// In a suite: the name of the memory on the history branch, and a file of failures that it
    /// may lack.
    pub memory_name: String,
    pub recalled: Option<PathBuf>,
}

/// A key holds in every build, and an index in one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Chosen {
    Key(Key),
    Index(u32),
}

impl FromStr for Chosen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let key = || {
            text.parse().map(Self::Key).map_err(|_| "give an index, or a key like k3fa91c07be12")
        };
        text.parse().map(Self::Index).or_else(|_| key())
    }
}

/// The command that runs this problem again, in this build or a later one.
pub(super) fn replay(options: &Options, Example { key, size, .. }: Example) -> String {
    let flags = format!("--workload sweep --solution {key} --size {size}");
    options.replay(&flags.split(' ').map(str::to_owned).collect::<Vec<_>>())
}
