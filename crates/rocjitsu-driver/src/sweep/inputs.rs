//! The library, the device and the memory that a sweep starts from.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use eval_model::Details;
use gemm_sweep::{Device, Known, Library, Night, Problem, Settings};
use serde_json::Value;
use workloads::sweep::{Key, MEMORY_BYTES, Memory};

use super::options::{Chosen, Sweep};
use crate::{Error, Options, Result};

fn setup(fault: impl ToString) -> Error {
    Error::Setup(vec![fault.to_string()])
}

/// `gfx90a` is version 9.0.10, and so 90010.
pub(super) fn target_version(target: &str) -> Result<u64> {
    let version = || {
        let digits = target.strip_prefix("gfx")?;
        let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
        let rest = u64::from_str_radix(rest, 16).ok()?;
        Some(u64::from(major.parse::<u8>().ok()?) * 10_000 + rest / 16 * 100 + rest % 16)
    };
    version().ok_or_else(|| Error::Usage(format!("--target {target} is no name like gfx950")))
}

pub(super) fn library(options: &Options, sweep: &Sweep) -> Result<Library> {
    let folder = options.library_dir.as_deref().ok_or_else(|| {
        Error::Usage(
            "a sweep needs --library-dir, the folder `hipblaslt/library` of a build".into(),
        )
    })?;
    let mut library = Library::read(folder, &options.target, sweep.part).map_err(setup)?;
    let absent = match sweep.solution {
        None => return Ok(library),
        Some(Chosen::Key(key)) => {
            library.solutions.retain(|solution| solution.key == key);
            format!("the key {key}")
        }
        Some(Chosen::Index(index)) => {
            library.solutions.retain(|solution| solution.index == index);
            format!("the index {index}")
        }
    };
    if library.solutions.is_empty() {
        let (folder, target) = (folder.display(), &options.target);
        return Err(Error::Usage(format!(
            "no {target} solution in {folder} has {absent}; --dry-run lists those that it has"
        )));
    }
    Ok(library)
}

/// `config` is the emulator's, which a dry run may lack.
pub(super) fn night(
    library: &Arc<Library>,
    config: Option<&Details>,
    options: &Options,
    sweep: &Sweep,
) -> Result<Night> {
    let mut known = Known::default();
    for name in &sweep.known {
        known.add(name).map_err(|remedy| Error::Usage(format!("--known {name}: {remedy}")))?;
    }
    let memory = sweep.memory.as_deref().map(memory).transpose()?.unwrap_or_default();
    // Reading all machine code is worth it only where proofs are made or compared.
    let is_needed = !options.dry_run || sweep.memory.is_some();
    let settings = Settings {
        device: device(&options.target, config),
        part: sweep.part,
        known,
        recalled: sweep.recalled.as_deref().map(recalled).transpose()?.unwrap_or_default(),
        now: sweep.now.as_second(),
        build: is_needed.then(|| library.build()).transpose().map_err(setup)?,
    };
    Ok(Night::new(Arc::clone(library), memory, settings))
}

/// What to run, in order.
pub(super) fn batches(night: &Night, sweep: &Sweep) -> Vec<Vec<Problem>> {
    let batches = night.batches();
    let Some(size) = sweep.size else { return batches };
    let edges =
        batches.into_iter().flatten().filter(|it| it.shape == Some(workloads::sweep::Shape::Edge));
    edges.map(|edge| vec![Problem { shape: None, size, ..edge }]).collect()
}

fn device(target: &str, config: Option<&Details>) -> Device {
    let number = |name: &str| match config?.get("vm")?.pointer("/gpu/device")?.get(name)? {
        Value::String(text) => i64::from_str_radix(text.strip_prefix("0x")?, 16).ok(),
        value => value.as_i64(),
    };
    let compute_units =
        number("simd_count").and_then(|all| all.checked_div(number("simd_per_cu")?));
    Device { target: target.to_owned(), compute_units, chip: number("device_id") }
}

/// A first sweep has none.
pub(super) fn memory(path: &Path) -> Result<Memory> {
    match decode::text::read_bytes(path, MEMORY_BYTES) {
        Err(error) if error.is_absent() => Ok(Memory::default()),
        Err(error) => Err(setup(error)),
        Ok(bytes) => Memory::from_bytes(&bytes).map_err(|fault| {
            setup(format!("cannot use the sweep's memory {}: {fault}", path.display()))
        }),
    }
}

fn recalled(path: &Path) -> Result<BTreeMap<Key, String>> {
    let text = decode::text::read(path, MEMORY_BYTES).map_err(setup)?;
    serde_json::from_str(&text).map_err(|error| setup(format!("{}: {error}", path.display())))
}
