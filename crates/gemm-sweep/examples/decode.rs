//! Merely decodes each `.dat` file of a folder and keeps nothing, which is the least that any
//! reader must do. `cargo xtask bench sweep` holds planning against it.

use std::error::Error;
use std::fs::{self, File};
use std::io::Read;

fn main() -> Result<(), Box<dyn Error>> {
    let mut bytes = Vec::new();
    for entry in fs::read_dir(std::env::args_os().nth(1).ok_or("name a folder")?)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "dat") {
            bytes.clear();
            File::open(path)?.read_to_end(&mut bytes)?;
            rmp_serde::from_slice::<serde::de::IgnoredAny>(&bytes)?;
        }
    }
    Ok(())
}
