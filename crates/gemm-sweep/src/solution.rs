//! One solution, with all that a sweep needs of it.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use workloads::sweep::{Key, Shape, Size};

use crate::hardware::Hardware;
use crate::predicate::Predicate;
use crate::problem_type::{Kind, ProblemType};
use crate::sizes::{Bounds, Tiling};

/// Real names have up to 600 bytes.
const LONGEST_NAME: usize = 4000;

/// Enough of a name to know it again. The names themselves would be most of a sweep's memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    checksum: u32,
    length: u32,
}

impl Name {
    pub fn of(name: &str) -> Self {
        Self { checksum: crc32fast::hash(name.as_bytes()), length: name.len() as u32 }
    }
}

#[derive(Debug)]
pub struct Solution {
    /// It holds for this build only.
    pub index: u32,
    pub key: Key,
    pub name: Name,
    pub kernel: Name,
    /// Its place in [`Library::shards`](crate::Library::shards).
    pub shard: usize,
    pub kind: Arc<Kind>,
    pub bounds: Bounds,
    /// The tile's M and N, and its depth.
    pub(crate) tile: [u32; 3],
    pub(crate) hardware: Arc<Hardware>,
    sizes: Result<[Option<Size>; 3], &'static str>,
}

impl Solution {
    /// Why no problem can be made for it.
    pub fn obstacle(&self) -> Option<&str> {
        self.kind.arguments.as_ref().err().map(String::as_str).or(self.sizes.err())
    }

    /// None for a shape that is left out. Only a solution with an obstacle lacks the edge.
    pub fn size(&self, shape: Shape) -> Option<Size> {
        self.sizes.ok().filter(|_| self.kind.arguments.is_ok())?[shape as usize]
    }
}

/// A solution as a shard has it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stored<'a> {
    index: u32,
    pub(crate) name: &'a str,
    kernel_name: &'a str,
    #[serde(borrow)]
    problem_type: ProblemType<'a>,
    #[serde(borrow)]
    size_mapping: Tiling<'a>,
    #[serde(borrow)]
    hardware_predicate: Predicate<'a>,
    problem_predicate: Bounds,
}

/// Makes the solutions of one shard, which share their few kinds and devices.
#[derive(Default)]
pub(crate) struct Maker<'a> {
    kinds: HashMap<ProblemType<'a>, Arc<Kind>>,
    devices: HashMap<Arc<Hardware>, Sha256>,
    reduced: Vec<u8>,
}

impl<'a> Maker<'a> {
    pub(crate) fn make(&mut self, stored: Stored<'a>) -> Result<Solution, String> {
        let Stored { index, name, kernel_name, size_mapping, .. } = stored;
        if [name, kernel_name].iter().any(|it| it.is_empty() || it.len() > LONGEST_NAME) {
            return Err(format!(
                "a name of solution {index} is empty or over {LONGEST_NAME} bytes"
            ));
        }
        let device = self.devices.entry(Hardware::of(&stored.hardware_predicate).into());
        let hardware = Arc::clone(device.key());
        let digest = device.or_insert_with(|| Sha256::new_with_prefix(format!("{hardware}\n")));
        reduce(name, &mut self.reduced);
        let key = Key::from_digest(&digest.clone().chain_update(&self.reduced).finalize().into());
        let kind = self.kinds.entry(stored.problem_type).or_insert_with_key(|it| it.kind().into());
        let bounds = stored.problem_predicate;
        Ok(Solution {
            index,
            key,
            name: Name::of(name),
            kernel: Name::of(kernel_name),
            shard: 0,
            kind: Arc::clone(kind),
            bounds,
            tile: size_mapping.tile().unwrap_or([1; 3]),
            hardware,
            sizes: size_mapping.sizes(&bounds),
        })
    }
}

/// Drops each part such as `LDSTI0`, since a new parameter that is off renames every solution.
fn reduce(name: &str, reduced: &mut Vec<u8>) {
    let is_off = |part: &[u8]| match part {
        [letters @ .., b'0'] => !letters.is_empty() && letters.iter().all(u8::is_ascii_alphabetic),
        _ => false,
    };
    reduced.clear();
    for part in name.as_bytes().split(|&byte| byte == b'_').filter(|part| !is_off(part)) {
        reduced.extend_from_slice(part);
        reduced.push(b'_');
    }
    reduced.pop();
}
