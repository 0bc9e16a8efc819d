//! Choosing operators. A name that selects nothing is an error, never a smaller run.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use decode::yaml::{Fault, suggestion};
use eval_model::limits;

use super::{MODES, Operator, Registry};
use crate::error::{Error, strictly};

/// Filters that must all hold. One that is empty holds for every operator. Letter case is ignored.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub names: Vec<String>,
    /// A file of more names, one a line. `#` starts a comment.
    pub list_file: Option<PathBuf>,
    pub excluded: Vec<String>,
    pub categories: Vec<String>,
    pub mode: Option<String>,
    /// Whether blocked operators run.
    pub include_blocked: bool,
}

impl Selection {
    /// Whether this operator, once selected, is run and not only listed.
    pub fn runs(&self, operator: &Operator) -> bool {
        !operator.is_disabled() && (self.include_blocked || !operator.is_blocked())
    }
}

impl Registry {
    /// The operators that pass the filters, in the registry's order, with blocked and disabled
    /// ones. At least one of them runs.
    pub fn select(&self, selection: &Selection) -> Result<Vec<&Operator>, Error> {
        let filters = strictly(|faults| self.filters(selection, faults))?;
        let chosen: Vec<_> =
            self.operators.iter().filter(|operator| filters.accept(operator)).collect();
        if chosen.iter().any(|operator| selection.runs(operator)) {
            return Ok(chosen);
        }
        let why = match chosen.first() {
            Some(first) => {
                let (name, reason) = (&first.name, first.reason());
                format!("each one selected is blocked or disabled (`{name}`: {reason})")
            }
            None => "none has all of the names, categories and mode asked for; loosen the filters"
                .to_owned(),
        };
        Err(Error::general(format!("no operator of {} would run: {why}", self.path.display())))
    }

    fn filters(&self, selection: &Selection, faults: &mut Vec<Fault>) -> Filters {
        let operators = || self.operators.iter();
        let names = Vocabulary::new("operator", operators().map(|it| it.name.as_str()));
        let categories = Vocabulary::new("category", operators().map(|it| it.category.as_str()));
        let modes = Vocabulary::new("mode", MODES.into_iter());
        let mut wanted = names.resolve(&selection.names, faults);
        if let Some(path) = &selection.list_file {
            wanted.extend(listed(path, &names, faults));
        }
        Filters {
            names: wanted,
            excluded: names.resolve(&selection.excluded, faults),
            categories: categories.resolve(&selection.categories, faults),
            modes: modes.resolve(selection.mode.as_slice(), faults),
        }
    }
}

/// In lower case.
struct Filters {
    names: HashSet<String>,
    excluded: HashSet<String>,
    categories: HashSet<String>,
    modes: HashSet<String>,
}

impl Filters {
    fn accept(&self, operator: &Operator) -> bool {
        let allows = |set: &HashSet<String>, word: &str| {
            set.is_empty() || set.contains(&word.to_lowercase())
        };
        allows(&self.names, &operator.name)
            && allows(&self.categories, &operator.category)
            && operator.modes.iter().any(|mode| allows(&self.modes, mode))
            && !self.excluded.contains(&operator.name.to_lowercase())
    }
}

/// The words of one kind that the registry knows, in lower case.
struct Vocabulary {
    kind: &'static str,
    words: BTreeSet<String>,
}

impl Vocabulary {
    fn new<'a>(kind: &'static str, words: impl Iterator<Item = &'a str>) -> Self {
        Self { kind, words: words.map(str::to_lowercase).collect() }
    }

    fn find(&self, word: &str) -> Result<String, String> {
        self.words.get(&word.trim().to_lowercase()).cloned().ok_or_else(|| {
            let remedy = suggestion(word, self.words.iter().map(String::as_str));
            format!("the registry has no {} `{word}`; {remedy}", self.kind)
        })
    }

    fn resolve(&self, words: &[String], faults: &mut Vec<Fault>) -> HashSet<String> {
        let found = words.iter().map(|word| self.find(word));
        found.filter_map(|word| word.map_err(|why| faults.push(Fault::general(why))).ok()).collect()
    }
}

fn listed(path: &Path, names: &Vocabulary, faults: &mut Vec<Fault>) -> Vec<String> {
    let text = match decode::text::read(path, limits::CONFIG_FILE_BYTES) {
        Ok(text) => text.replace("\r\n", "\n"),
        Err(error) => {
            faults.push(Fault::general(error.to_string()));
            return Vec::new();
        }
    };
    let mut fault = |line, message: String| faults.push(Fault::at(path, line, message));
    let words =
        text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default().trim());
    let words: Vec<_> = (1..).zip(words).filter(|(_, word)| !word.is_empty()).collect();
    if words.is_empty() {
        fault(0, "the list names no operator; write one name a line".to_owned());
    }
    let known = |(line, word)| names.find(word).map_err(|why| fault(line, why)).ok();
    words.into_iter().filter_map(known).collect()
}
