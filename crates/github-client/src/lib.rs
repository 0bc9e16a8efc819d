//! Owlet's GitHub calls: paging, retries and limits. The token never leaves the API's base URL.
//!
//! [`Client::get`] and [`Client::pages`] read anything under `/repos/{owner}/{repo}`. The calls
//! that write are typed, and those that create look for their own result before they try again.
//! They all suit Gitea too.

mod client;
mod error;
mod issues;
mod pages;
mod patience;
mod pulls;

pub use client::Client;
pub use error::Error;
pub use issues::{Comment, Issue, IssueEdit, NewIssue, State, User};
pub use pages::Pages;
pub use patience::Patience;
pub use pulls::{NewPullRequest, PullRequest};

pub type Result<T> = std::result::Result<T, Error>;
