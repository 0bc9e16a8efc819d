//! What a suite's readers are told once: by its issue, by its webhooks and in the feed.

use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// It is stored, and posted as it is, so a field may be added but not changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct News {
    /// The same whoever tells it, and different from that of the suite's other news.
    pub id: String,
    pub suite: String,
    pub kind: Kind,
    pub time: Timestamp,
    /// Owlet's own words and the suite's name, with nothing from a workload.
    pub headline: String,
    /// The first few things that are new, worst first.
    pub items: Vec<Item>,
    /// How many items were left out.
    pub more: usize,
    pub run_id: String,
    pub run_url: Option<String>,
    pub commit: Option<String>,
    pub issue_url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Opened,
    Updated,
    Reopened,
    Closed,
    Silent,
}

/// Its texts are a workload's words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub kind: ItemKind,
    /// A cell's key, the title of a finding of several cells, or the kind of a fault.
    pub name: String,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Fault,
    Failure,
    Regression,
    Fixed,
}

impl News {
    /// Its items as plain text, and then how many were left out.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let more = (self.more > 0).then(|| format!("… and {} more", self.more));
        self.items.iter().map(Item::line).chain(more)
    }

    /// The label and address of each page that says more.
    pub fn links(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let is_web = |url: &&str| url.starts_with("https://") || url.starts_with("http://");
        [("Issue", &self.issue_url), ("CI log", &self.run_url)]
            .into_iter()
            .filter_map(move |(label, url)| Some((label, url.as_deref().filter(is_web)?)))
    }
}

impl Item {
    fn line(&self) -> String {
        let label = match self.kind {
            ItemKind::Fault => "",
            ItemKind::Failure => "Failing: ",
            ItemKind::Regression => "Regressed: ",
            ItemKind::Fixed => "Fixed: ",
        };
        let separator = if self.detail.is_empty() { "" } else { " — " };
        format!("{label}{}{separator}{}", self.name, self.detail)
    }
}

/// One item of a suite's `notify`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notify {
    /// The variable that holds the URL.
    pub url_env: String,
    pub format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Slack,
    Json,
}
