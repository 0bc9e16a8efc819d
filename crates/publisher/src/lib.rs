//! Adds to and fetches Owlet's history branch. This crate never force-pushes, and never touches the
//! user's work tree.
//!
//! A [`Remote`] owns a private bare repository, in which git2 builds commits. The `git` program
//! fetches into it and pushes from it, so that the user's credentials, proxies and SSH settings
//! apply.
//!
//! | Call | Does |
//! |---|---|
//! | [`Branch::publish`] | adds a record, its kept files, what is open and the summary, and prunes |
//! | [`Branch::add_file`] | adds any one file |
//! | [`Branch::change_file`] | changes one file, among rival writers |
//! | [`Branch::export`] | keeps a folder in step with a part of the branch |
//! | [`Branch::forget_run`] | removes a run |
//! | [`Remote::propose`] | puts files on the branch of a pull request |
//!
//! A fetch brings the newest commit's folders, and each file only when it is needed. The `index`
//! of a suite says which records those are.

mod access;
mod branch;
mod error;
mod export;
mod forget;
mod header;
mod index;
mod judgement;
mod listing;
mod objects;
mod part;
mod propose;
mod publish;
mod remote;
mod retention;
mod run;
mod sweeps;
mod window;

pub use access::Token;
pub use branch::Branch;
pub use error::Error;
pub use export::Exported;
pub use header::{date_in, results_dir};
pub use index::Listed;
pub use judgement::{Judgement, Reading};
pub use part::Part;
pub use propose::{Proposal, Proposed};
pub use publish::{Batch, Keeping, Published, Stored};
pub use remote::{Caller, Remote};
pub use run::record_in;

type Result<T, E = Error> = std::result::Result<T, E>;
