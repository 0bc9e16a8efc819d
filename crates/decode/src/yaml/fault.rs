//! What is wrong with a file, and where.

use std::fmt;
use std::path::{Path, PathBuf};

/// One thing to repair.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Fault {
    /// None if the message says where, or the fault is in no file.
    pub file: Option<PathBuf>,
    /// From 1; 0 for the whole file.
    pub line: usize,
    /// What is wrong, and the remedy.
    pub message: String,
}

impl Fault {
    /// A fault on a line of a file.
    pub fn at(file: &Path, line: usize, message: impl Into<String>) -> Self {
        Self { file: Some(file.to_owned()), line, message: message.into() }
    }

    /// A fault that has no place in a file.
    pub fn general(message: impl Into<String>) -> Self {
        Self { file: None, line: 0, message: message.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (None, _) => f.write_str(&self.message),
            (Some(file), 0) => write!(f, "{}: {}", file.display(), self.message),
            (Some(file), line) => write!(f, "{}:{line}: {}", file.display(), self.message),
        }
    }
}

/// The remedy for a name that is not among `known`: the nearest one, or else what there is.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 30;
    const COMPARED: usize = 2000;
    let known: Vec<_> = known.into_iter().take(COMPARED).collect();
    let name = excerpt(name).to_lowercase();
    let scored =
        known.iter().map(|known| (strsim::jaro_winkler(&name, &known.to_lowercase()), known));
    match scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)) {
        None => "there are none".to_owned(),
        Some((score, nearest)) if score >= 0.8 => format!("did you mean `{nearest}`?"),
        Some(_) if known.len() > SHOWN => {
            format!("use one of `{}`, ...", known[..SHOWN].join("`, `"))
        }
        Some(_) => format!("use one of `{}`", known.join("`, `")),
    }
}

/// Enough of a text to recognise it in a message.
pub(super) fn excerpt(text: &str) -> String {
    let shown: String = text.chars().take_while(|&c| c != '\n').take(80).collect();
    if shown.len() < text.len() { shown + "..." } else { shown }
}
