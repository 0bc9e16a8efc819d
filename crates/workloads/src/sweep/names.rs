//! How solutions, problems and the parts of a sweep are named.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The parameter that tells a sweep's jobs apart.
pub const PART: &str = "part";

/// A solution's name in every build, like `k3fa91c07be12`. The letter keeps YAML from reading a
/// number.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct Key(pub(super) u64);

impl Key {
    /// One build in 75,000 has two solutions that share a key by chance, and both then run.
    pub(super) const MOST: u64 = (1 << 48) - 1;

    pub fn from_digest(digest: &[u8; 32]) -> Self {
        Self(digest[..6].iter().fold(0, |key, &byte| key << 8 | u64::from(byte)))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "k{:012x}", self.0)
    }
}

impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix('k').filter(|it| it.len() == 12 && !it.starts_with('+'));
        let key = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        key.map(Self).ok_or("write a key as the reports do, like k3fa91c07be12")
    }
}

/// Whether a group of failures could have this name.
pub fn is_group_name(name: &str) -> bool {
    ["race/", "crash/", "diagnostic/"].iter().any(|kind| name.starts_with(kind))
        || ["hang", "wrong-numbers", "no-proof"].contains(&name)
}

/// The problems of each solution, in the order in which they are tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Edge,
    Tile,
    Least,
}

impl Shape {
    pub const ALL: [Self; 3] = [Self::Edge, Self::Tile, Self::Least];
}

/// M, N and K, written `129x129x97`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct Size(pub [u32; 3]);

impl Size {
    pub fn volume(self) -> u128 {
        self.0.into_iter().map(u128::from).product()
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [m, n, k] = self.0;
        write!(f, "{m}x{n}x{k}")
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sides = text.split('x').map(|side| side.parse().ok().filter(|&side: &u32| side > 0));
        let sides = sides.collect::<Option<Vec<_>>>().and_then(|sides| sides.try_into().ok());
        sides.map(Self).ok_or("write M, N and K like 129x129x97")
    }
}

/// One job's share of the keys, written `2-of-4` or `2/4`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Part {
    index: u32,
    count: u32,
}

impl Part {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub fn all(count: u32) -> impl Iterator<Item = Self> {
        (1..=count).map(move |index| Self { index, count })
    }

    pub fn count(self) -> u32 {
        self.count
    }

    /// It depends on the key alone, so machines agree whatever their builds and memories.
    pub fn holds(self, key: Key) -> bool {
        key.0 % u64::from(self.count) == u64::from(self.index - 1)
    }
}

impl Default for Part {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-of-{}", self.index, self.count)
    }
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once("-of-").or_else(|| text.split_once('/'));
        match numbers.and_then(|(index, count)| index.parse().ok().zip(count.parse().ok())) {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("write I/N with I from 1 to N, such as 2/4"),
        }
    }
}
