//! Gives imported cells the keys that they have when Owlet runs them. Another tool knows a
//! benchmark's name, but not its entry in the matrix.

use std::collections::{BTreeSet, HashMap};

use eval_model::numbers::count;
use eval_model::plan::Harvest;
use eval_model::{Cell, History, IndexMap, names, words};
use harvester::import::PastRun;
use planner::{Config, Overrides, PlanOptions};

/// A suite's name for a group of benchmarks or a machine.
pub(super) fn of_suite(origin: &str) -> String {
    let words = origin.split_whitespace().collect::<Vec<_>>().join("-");
    names::slug(&words)
}

pub(super) struct Namer {
    /// The keys of the suite's cells, by each end of their names that another tool may have used.
    known: HashMap<String, BTreeSet<String>>,
    /// The matrix's only entry, if nothing is known of its cells.
    only_entry: Option<String>,
    /// The keys that were guessed for the last run.
    guessed: Vec<String>,
}

impl Namer {
    pub(super) fn of(config: &Config, name: &str, history: &History) -> Self {
        let is_configured = config.suite_names().iter().any(|own| own == name);
        let suite =
            is_configured.then(|| config.suite(Some(name), &Overrides::default()).ok()).flatten();
        let blessed = suite.iter().flat_map(|suite| suite.baselines.keys().cloned());
        // An earlier import's guesses prove nothing, so only Owlet's own runs are asked.
        let runs = history.runs();
        let is_own = |cell: &eval_model::CellHistory| {
            (0..runs.len()).rev().any(|run| runs[run].ran_by_owlet && cell.verdict(run).is_some())
        };
        let seen =
            history.cells().iter().filter(|(_, cell)| is_own(cell)).map(|(key, _)| key.clone());
        let mut known = HashMap::<_, BTreeSet<_>>::new();
        for key in blessed.chain(seen) {
            // After the entry, and after a Go package or a test suite.
            for (at, _) in key.match_indices("::") {
                known.entry(key[at + 2..].to_owned()).or_default().insert(key.clone());
            }
        }
        let options = PlanOptions { work_dir: ".owlet/work".into(), ..PlanOptions::default() };
        let plan =
            suite.and_then(|suite| planner::plan(&suite, &options, &History::default()).ok());
        let only_entry = match plan.as_ref().map(|plan| &plan.jobs[..]) {
            Some([only]) if known.is_empty() && only.params.is_empty() => Some(only.entry.clone()),
            _ => None,
        };
        Self { known, only_entry, guessed: Vec::new() }
    }

    fn key_of(&self, name: &str) -> Option<(&str, &str)> {
        let key = self.known.get(name).filter(|keys| keys.len() == 1)?.first()?;
        key.split_once("::")
    }

    /// Files each cell under the one known key that ends with its name. The others go to the entry
    /// that has most of those.
    pub(super) fn rename(&mut self, run: &mut PastRun) {
        let Some((default, mut harvest)) = run.entries.pop() else { return };
        let (mut entries, mut unknown) =
            (IndexMap::<String, IndexMap<String, Cell>>::new(), Vec::new());
        for mut cell in std::mem::take(&mut harvest.cells) {
            // `benchmark-json` takes the end of a name for its metric.
            let split = cell.name.rsplit_once('/').filter(|_| cell.metrics.contains_key("value"));
            let split =
                split.and_then(|(case, metric)| Some((self.key_of(case)?, metric.to_owned())));
            let (entry, name) = match (self.key_of(&cell.name), split) {
                (Some(key), _) => key,
                (None, Some((key, metric))) => {
                    let value = cell.metrics.shift_remove("value");
                    cell.metrics.extend(value.map(|value| (metric, value)));
                    key
                }
                (None, None) => {
                    unknown.push(cell);
                    continue;
                }
            };
            name.clone_into(&mut cell.name);
            add(entries.entry(entry.to_owned()).or_default(), cell);
        }
        let commonest =
            entries.iter().max_by_key(|(_, cells)| cells.len()).map(|(entry, _)| entry.clone());
        let entry = commonest.or(self.only_entry.clone()).unwrap_or(default);
        self.guessed = unknown.iter().map(|cell| names::key(&entry, &cell.name)).collect();
        let cells = entries.entry(entry.clone()).or_default();
        unknown.into_iter().for_each(|cell| add(cells, cell));
        harvest.cells = entries.shift_remove(&entry).unwrap_or_default().into_values().collect();
        let alone = |(entry, cells): (_, IndexMap<_, _>)| {
            (entry, Harvest { cells: cells.into_values().collect(), ..Harvest::default() })
        };
        run.entries.extend(entries.into_iter().map(alone).chain([(entry, harvest)]));
    }

    pub(super) fn advise(&self, suite: &str) {
        let Some(example) = self.guessed.first() else { return };
        let (entry, _) = names::split_key(example);
        say!(
            "{suite}: Owlet has not run {} of the last imported run, such as {example}. If it gives them other names, \
             join the lines in the suite's `aliases`: {}",
            count(self.guessed.len(), "cell"),
            words::alias(&format!("{entry}::*"), "ENTRY::*")
        );
    }
}

fn add(cells: &mut IndexMap<String, Cell>, cell: Cell) {
    match cells.get_mut(&cell.name) {
        Some(first) => first.metrics.extend(cell.metrics),
        None => drop(cells.insert(cell.name.clone(), cell)),
    }
}
