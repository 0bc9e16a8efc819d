//! A build's compiled libraries, for one target.

mod content;
mod damage;
mod file;
mod folder;
mod shard;
mod whole;

pub use damage::Damage;
pub use whole::Library;
