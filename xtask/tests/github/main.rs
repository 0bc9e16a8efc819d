//! The commands that talk to GitHub, and the workflows that call them. No test leaves loopback.

#[path = "../support/mod.rs"]
mod support;

mod alert;
mod fake;
mod gitea;
mod model;
mod nights;
mod report;
mod scripts;
mod workflows;
