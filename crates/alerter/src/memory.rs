//! What an issue remembers, and the marker at the top of its body that holds it.

use eval_model::open::Regression;
use eval_model::{IndexMap, Labels, Row, Timestamp, names};
use serde::{Deserialize, Serialize};

use crate::findings::OpenFindings;
use crate::hashes::hash;

const MARKER_START: &str = "<!-- owlet:issue ";
const MARKER_END: &str = " -->";
const FORMAT: u32 = 1;

/// The marker's share of the body's 65,536 characters: enough for about 5,000 cells.
const MARKER_BYTES: usize = 48_000;
/// The share of that for what change detection remembers, which holds whole names.
const WATCH_BYTES: usize = 16_000;
const MOST_REGRESSIONS: usize = 30;
/// The most that a [`Group`] takes apart from its cells.
const GROUP_BYTES: usize = 130;

/// A cell that fails for the second time keeps flipping.
pub(crate) const FLIPPING_EPISODES: u8 = 2;
pub(crate) const FLIPPING_GREEN_NIGHTS: u8 = 3;

/// The job that gives a cell, as hashes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) entry: String,
    /// Of its parameters, if it has any. It is short, since a clash only keeps the issue open.
    pub(crate) params: Option<String>,
}

impl Origin {
    pub(crate) fn of(row: &Row) -> Self {
        let params = (!row.params.is_empty())
            .then(|| hash(&names::params_prefix(&row.params))[..3].to_owned());
        Self { entry: hash(&row.entry), params }
    }
}

/// How a cell has fared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Streak {
    /// When it began to fail; once it is fixed, when that was.
    pub(crate) since: Timestamp,
    /// How often it began to fail.
    pub(crate) episodes: u8,
    /// The nights on which it has passed since it last failed.
    pub(crate) greens: u8,
    /// Whether a baseline took part in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) by_baseline: bool,
}

impl Streak {
    pub(crate) fn first(since: Timestamp) -> Self {
        Self { since, episodes: 1, greens: 0, by_baseline: false }
    }

    pub(crate) fn is_flipping(self) -> bool {
        self.episodes >= FLIPPING_EPISODES
    }

    pub(crate) fn is_fixed(self) -> bool {
        self.greens >= if self.is_flipping() { FLIPPING_GREEN_NIGHTS } else { 1 }
    }
}

/// A cell or a whole job that fails, or did so lately.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Watched {
    pub(crate) key: String,
    pub(crate) origin: Origin,
    pub(crate) streak: Streak,
}

/// The worst lasting regressions, so that the issue can show them without a history. The branch
/// holds them all.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Watch {
    pub(crate) open: Vec<Regression>,
}

impl Watch {
    pub(crate) fn of(worst_first: Vec<Regression>) -> Self {
        let mut bytes = 0;
        let fits = |regression: &Regression| {
            bytes += inert_json(regression).len();
            bytes <= WATCH_BYTES
        };
        Self { open: worst_first.into_iter().take(MOST_REGRESSIONS).take_while(fits).collect() }
    }
}

/// Failures too many to remember one by one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Overflow {
    pub(crate) count: usize,
    pub(crate) fingerprint: u64,
    pub(crate) since: Option<Timestamp>,
    /// The fingerprint of rows that went unjudged while all of these failed. Skipping those again
    /// hides none of them.
    pub(crate) unjudged: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memory {
    /// The newest run that the issue tells of.
    pub(crate) run_at: Timestamp,
    pub(crate) run_id: String,
    /// Its workflow run, whose attempts are one night; or else its id.
    pub(crate) night: String,
    pub(crate) workflow_run: Option<u64>,
    pub(crate) toolchain: Labels,
    pub(crate) broken_since: Option<Timestamp>,
    /// The last run before a silence that was reported.
    pub(crate) silent_after: Option<String>,
    pub(crate) findings: OpenFindings,
    pub(crate) watch: Watch,
    pub(crate) overflow: Option<Overflow>,
    #[serde(skip)]
    pub(crate) cells: Vec<Watched>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    #[serde(flatten)]
    memory: Memory,
    groups: Vec<Group>,
}

/// Cells that share an entry and a streak, each written `key` or `key.params`.
#[derive(Serialize, Deserialize)]
struct Group {
    entry: String,
    #[serde(flatten)]
    streak: Streak,
    cells: String,
}

impl Memory {
    /// The memory in a body; none unless the body starts with this suite's marker.
    pub(crate) fn read(body: &str, suite: &str) -> Option<Self> {
        let json =
            body.trim_start().strip_prefix(MARKER_START)?.strip_prefix(suite)?.strip_prefix(' ')?;
        let parse = |(json, _)| serde_json::from_str::<Stored>(json).ok();
        let stored = json.split_once(MARKER_END).and_then(parse).filter(|it| it.format == FORMAT);
        // What a damaged marker held is unknown, so only a run that skips nothing may close its
        // issue.
        let unknown = || Self { overflow: Some(Overflow::default()), ..Self::default() };
        Some(stored.map_or_else(unknown, Stored::into_memory))
    }

    /// One line, which Markdown hides.
    pub(crate) fn marker(&self, suite: &str) -> String {
        let mut groups = IndexMap::<_, Vec<String>>::new();
        for Watched { key, origin, streak } in &self.cells {
            let params = origin.params.as_ref();
            let cell = params.map_or_else(|| key.clone(), |params| format!("{key}.{params}"));
            groups.entry((&origin.entry, *streak)).or_default().push(cell);
        }
        let group = |((entry, streak), cells): ((&String, _), Vec<_>)| Group {
            entry: entry.clone(),
            streak,
            cells: cells.join(" "),
        };
        let groups = groups.into_iter().map(group).collect();
        let stored = Stored { format: FORMAT, memory: self.clone(), groups };
        format!("{MARKER_START}{suite} {}{MARKER_END}\n", inert_json(&stored))
    }

    /// Drops the cells that the marker has no room for, the fixed ones first, and returns those
    /// that are not fixed.
    pub(crate) fn shed(&mut self) -> Vec<Watched> {
        self.cells.sort_by_key(|cell| cell.streak.is_fixed());
        let (mut groups, mut bytes) = (std::collections::HashSet::new(), inert_json(self).len());
        let fits = |cell: &&Watched| {
            let params = cell.origin.params.as_ref().map_or(0, |params| params.len() + 1);
            let starts_group = groups.insert((cell.origin.entry.clone(), cell.streak));
            bytes += cell.key.len() + 1 + params + if starts_group { GROUP_BYTES } else { 0 };
            bytes <= MARKER_BYTES
        };
        let kept = self.cells.iter().take_while(fits).count();
        self.cells.drain(kept..).filter(|cell| !cell.streak.is_fixed()).collect()
    }
}

impl Stored {
    fn into_memory(self) -> Memory {
        let cells = self.groups.iter().flat_map(|group| {
            group.cells.split_whitespace().map(|cell| {
                let (key, params) =
                    cell.split_once('.').map_or((cell, None), |(key, params)| (key, Some(params)));
                let origin =
                    Origin { entry: group.entry.clone(), params: params.map(str::to_owned) };
                Watched { key: key.to_owned(), origin, streak: group.streak }
            })
        });
        Memory { cells: cells.collect(), ..self.memory }
    }
}

/// A name or a version must not end the comment, nor mention anyone if the comment is ever shown.
fn inert_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("a memory has only text keys");
    json.replace("--", "-\\u002d").replace('>', "\\u003e").replace('@', "\\u0040")
}

/// Whether Owlet wrote this body, for any suite.
pub(crate) fn has_marker(body: &str) -> bool {
    body.trim_start().starts_with(MARKER_START)
}

/// What a reader sees of a body.
pub(crate) fn without_marker(body: &str) -> &str {
    let parts = body.split_once(MARKER_END).filter(|_| has_marker(body));
    parts.map_or(body, |(_, rest)| rest).trim_start()
}
