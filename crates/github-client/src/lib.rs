//! Owlet's GitHub calls: paging, retries and limits. The token never leaves the API's base URL.
//!
//! [`Client::pages`] reads any list under `/repos/{owner}/{repo}`. The calls that write are typed,
//! and those that create look for their own result before they try again. They all suit Gitea too.
//! Answers are read into small structs of our own, because octocrab's models refuse a missing field
//! or a value that they do not know.

mod api;
mod client;
mod error;
mod issues;
mod pages;
mod patience;
mod pulls;

pub use client::{Client, User};
pub use error::Error;
pub use issues::{Comment, Issue, IssueEdit, NewIssue, State};
pub use pages::Pages;
pub use patience::Patience;
pub use pulls::{NewPullRequest, PullRequest};

pub type Result<T, E = Error> = std::result::Result<T, E>;
