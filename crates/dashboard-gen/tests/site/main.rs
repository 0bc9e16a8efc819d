//! Whole sites, built from made-up histories under a fixed clock.

mod browser;
mod data;
mod docs;
mod kinds;
mod nights;
mod safety;
mod showcase;
mod size;
mod support;
mod trends;
mod troubles;
