//! Libraries in, plans and memories out.

mod libraries;
mod made;
mod memories;
mod nights;
mod problems;
mod reference;

use std::path::Path;

use owlet_gemm_sweep::{Damage, Library};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use workloads::sweep::Part;

fn read(folder: &Path) -> Result<Library, Damage> {
    Library::read(folder, "gfx950", Part::WHOLE)
}

/// A library of one loose shard.
fn library_of(solutions: &[Value]) -> Library {
    let folder = tempfile::tempdir().unwrap();
    made::write(folder.path(), "A", solutions);
    read(folder.path()).unwrap()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Config::default() }
}
