//! Adds to and fetches Owlet's history branch. This crate never force-pushes, and never touches the
//! user's work tree.
//!
//! A [`Remote`] owns a private bare repository, in which git2 builds commits. The `git` program
//! fetches into it and pushes from it, so that the user's credentials, proxies and SSH settings
//! apply.
//!
//! | Call | Does |
//! |---|---|
//! | [`Branch::publish`] | adds a record, its kept files and what is open, and prunes |
//! | [`Branch::add_file`] | adds any one file |
//! | [`Branch::change_file`] | changes one file, among rival writers |
//! | [`Branch::export`] | keeps a folder in step with the branch |
//! | [`Remote::propose`] | puts files on the branch of a pull request |

mod access;
mod branch;
mod error;
mod export;
mod objects;
mod propose;
mod publish;
mod remote;
mod retention;
mod sweeps;

pub use access::Token;
pub use branch::Branch;
pub use error::Error;
pub use export::Exported;
pub use propose::{Proposal, Proposed};
pub use publish::{Keeping, Published, Stored, record_in};
pub use remote::{Caller, Remote};

type Result<T, E = Error> = std::result::Result<T, E>;
