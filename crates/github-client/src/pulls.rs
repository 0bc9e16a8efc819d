//! Pull requests between two branches of the repository.

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Client, Result};

#[derive(Debug, Clone, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    #[serde(default)]
    pub html_url: String,
    head: End,
    base: End,
}

#[derive(Debug, Clone, Deserialize)]
struct End {
    #[serde(rename = "ref")]
    branch: String,
    repo: Option<Repository>,
}

#[derive(Debug, Clone, Deserialize)]
struct Repository {
    full_name: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct NewPullRequest<'a> {
    pub title: &'a str,
    pub body: &'a str,
    pub head: &'a str,
    pub base: &'a str,
}

impl Client {
    /// The open pull request from `head` into `base`. A fork's branch of the same name is another
    /// one.
    pub async fn find_pull_request(&self, head: &str, base: &str) -> Result<Option<PullRequest>> {
        let owner = self.repository().split('/').next().unwrap_or_default();
        let is_it = async |pull: &PullRequest| {
            let source = pull.head.repo.as_ref().and_then(|repo| repo.full_name.as_deref());
            let is_fork = source.is_some_and(|name| !name.eq_ignore_ascii_case(self.repository()));
            Ok(pull.head.branch == head && pull.base.branch == base && !is_fork)
        };
        self.pages("pulls", &[("state", "open"), ("head", &format!("{owner}:{head}"))])
            .find(is_it)
            .await
    }

    pub async fn create_pull_request(&self, new: NewPullRequest<'_>) -> Result<PullRequest> {
        let find = async || self.find_pull_request(new.head, new.base).await;
        match self.create("pulls", json!(new), &find).await {
            // Another run opened it a moment ago.
            Err(error) if matches!(error.status(), Some(409 | 422)) => find().await?.ok_or(error),
            result => result,
        }
    }

    pub async fn edit_pull_request(&self, number: u64, title: &str, body: &str) -> Result<()> {
        self.write(Method::PATCH, &format!("pulls/{number}"), json!({"title": title, "body": body}))
            .await
    }
}
