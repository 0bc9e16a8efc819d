//! What a release promises: its interfaces, its manual, its limits, and that stored files keep
//! opening.

mod architecture;
mod frozen;
mod imports;
mod installing;
mod limits;
mod manual;
mod reference;
#[path = "../support/mod.rs"]
mod support;
mod tutorial;

use std::path::{Path, PathBuf};

const XTASK: &str = env!("CARGO_BIN_EXE_xtask");

/// Every file below `folder`, sorted.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let children = std::fs::read_dir(folder).unwrap().map(|child| child.unwrap().path());
    let mut files: Vec<_> = children
        .flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}
