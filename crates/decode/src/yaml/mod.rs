//! Strict YAML, read by serde-saphyr. No value changes on the way in, and a fault names its file,
//! its line and the remedy.

mod explain;
mod fault;
mod screen;
mod write;

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use fault::{Fault, suggestion};
use serde::de::DeserializeOwned;
pub use serde_saphyr::{Location, Spanned};
use serde_saphyr::{NonFiniteFloatPolicy, Options};
pub use write::{float_scalar, text_scalar};

/// A file's text, and the faults found in it so far.
#[derive(Debug)]
pub struct Document {
    file: PathBuf,
    /// None if it is unreadable or refused.
    source: Option<String>,
    max_bytes: usize,
    faults: RefCell<Vec<Fault>>,
}

impl Document {
    /// Reads a file. If it cannot be read, the document holds that fault.
    pub fn read(path: &Path, max_bytes: u64) -> Self {
        let text = crate::text::read(path, max_bytes);
        Self::new(path, text.map_err(|error| Fault::general(error.to_string())), max_bytes)
    }

    /// Takes `text`, which faults attribute to `file`. `max_bytes` counts expanded aliases.
    pub fn parse(file: &Path, text: &str, max_bytes: u64) -> Self {
        Self::new(file, Ok(text.to_owned()), max_bytes)
    }

    fn new(file: &Path, text: Result<String, Fault>, max_bytes: u64) -> Self {
        let max_bytes = max_bytes as usize;
        let source = text.and_then(|text| screen::screened(file, text, max_bytes));
        let faults = RefCell::new(source.as_ref().err().into_iter().cloned().collect());
        Self { file: file.to_owned(), source: source.ok(), max_bytes, faults }
    }

    /// The path that its faults name.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Whether it holds nothing but comments, or a null.
    pub fn is_empty(&self) -> bool {
        self.peek::<()>().is_some()
    }

    /// Its content on one line: equal for files that differ only in comments, layout or encoding.
    pub fn canonical(&self) -> String {
        self.source.as_deref().map(screen::canonical).unwrap_or_default()
    }

    /// What is written at the place of a [`Spanned`] scalar.
    pub fn spelling(&self, place: Location) -> &str {
        explain::around(self.source.as_deref().unwrap_or_default(), place).1
    }

    /// Its content as a `T`. Otherwise the first thing that does not fit is added to the faults.
    pub fn decode<T: DeserializeOwned>(&self) -> Option<T> {
        let source = self.source.as_deref()?;
        let (line, message) = match serde_saphyr::from_str_with_options(source, self.options()) {
            Ok(Some(value)) => return Some(value),
            Ok(None) => (0, "the file is empty; fill it in".to_owned()),
            Err(error) => explain::misfit(error.original_error(), source, self.max_bytes),
        };
        self.fault(line, message);
        None
    }

    /// Like [`decode`](Self::decode), but it is no fault if the content is no `T`.
    pub fn peek<T: DeserializeOwned>(&self) -> Option<T> {
        serde_saphyr::from_str_with_options(self.source.as_deref()?, self.options()).ok()
    }

    fn options(&self) -> Options {
        serde_saphyr::options! {
            // `max_bytes` bounds the text, and the screen counts the values that aliases add.
            budget: serde_saphyr::budget! {
                max_total_scalar_bytes: self.max_bytes,
                max_recorded_anchor_events: usize::MAX,
                max_events: usize::MAX,
                max_nodes: usize::MAX,
                max_aliases: usize::MAX,
                max_anchors: usize::MAX,
                max_merge_keys: usize::MAX,
                enforce_alias_anchor_ratio: false,
            },
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: usize::MAX },
            // `007`, `1_000` and `0XFF` are texts, because readers disagree on their values.
            leading_zero_numbers_as_strings: true,
            allow_numeric_underscores: false,
            lowercase_radix_prefixes_only: true,
            // The hash `1234e567` overflows, and only its reader knows what it is.
            non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
            with_snippet: false,
        }
    }

    /// Adds a fault. Line 0 stands for the whole file.
    pub fn fault(&self, line: usize, message: impl Into<String>) {
        self.faults.borrow_mut().push(Fault::at(&self.file, line, message));
    }

    /// Adds a fault of a file that this one names on `line`. One that has no place gets that line.
    pub fn adopt(&self, line: usize, fault: Fault) {
        match fault.file {
            Some(_) => self.faults.borrow_mut().push(fault),
            None => self.fault(line, fault.message),
        }
    }

    /// How many faults were added so far.
    pub fn fault_count(&self) -> usize {
        self.faults.borrow().len()
    }

    /// Takes the faults so far, in the order of their lines.
    pub fn take_faults(&self) -> Vec<Fault> {
        let mut faults = self.faults.take();
        faults.sort_by_key(|fault| (fault.file.as_ref() != Some(&self.file), fault.line));
        // A fault under an anchor is met once for each alias.
        let mut seen = HashSet::new();
        faults.retain(|fault| seen.insert(fault.clone()));
        faults
    }
}
