//! Strict YAML: one loader that reports every fault at once, each with its file and line.
//!
//! A [`Document`] is parsed into a tree that remembers each scalar's line and spelling, and types
//! are deserialized from that tree. Beyond what serde_yaml does on its own:
//!
//! - duplicate keys, repeated anchors and unknown keys are faults;
//! - `<<` merges are applied, chained ones too;
//! - the size limit counts what aliases expand to;
//! - `6.10` and `1234e5` keep their spelling where a text is wanted;
//! - a bare `yes`, `no`, `on` or `off` is a boolean where one is wanted;
//! - a value read as [`Found`] knows its line, and its fault does not hide its neighbours'.

mod de;
mod fault;
mod found;
mod parse;
mod screen;
mod tree;
mod write;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

pub use fault::{Fault, suggestion};
pub use found::Found;
use tree::{Content, Node};
pub use write::{float_scalar, text_scalar};

/// A parsed file, and the faults found in it so far.
#[derive(Debug)]
pub struct Document {
    file: PathBuf,
    /// None if the file could not be parsed.
    root: Option<Node>,
    faults: RefCell<Vec<Fault>>,
}

impl Document {
    /// Reads a file in any usual encoding. If it cannot be read, the document holds that fault.
    pub fn read(path: &Path, max_bytes: u64) -> Self {
        match crate::text::read(path, max_bytes) {
            Ok(text) => Self::parse(path, &text, max_bytes),
            Err(error) => Self {
                file: path.to_owned(),
                root: None,
                faults: RefCell::new(vec![Fault::general(error.to_string())]),
            },
        }
    }

    /// Parses `text`, which faults attribute to `file`. `max_bytes` counts expanded aliases.
    pub fn parse(file: &Path, text: &str, max_bytes: u64) -> Self {
        let mut document = Self { file: file.to_owned(), root: None, faults: RefCell::default() };
        match parse::parse(text.trim_start_matches('\u{feff}'), max_bytes) {
            Ok(mut root) => {
                root.resolve_keys(&mut |line, message| document.fault(line, message));
                document.root = Some(root);
            }
            Err(refusal) => document.fault(refusal.line, refusal.message),
        }
        document
    }

    /// The path that its faults name.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Whether it holds nothing but comments, or a null.
    pub fn is_empty(&self) -> bool {
        self.root.as_ref().is_some_and(|root| matches!(root.content, Content::Null))
    }

    /// Whether this chain of keys leads to a value. `*` stands for any key.
    pub fn has(&self, keys: &[&str]) -> bool {
        self.root.as_ref().is_some_and(|root| root.has(keys))
    }

    /// Removes the keys that `is_comment` accepts, at every depth.
    pub fn drop_keys(&mut self, is_comment: impl Fn(&str) -> bool) {
        if let Some(root) = &mut self.root {
            root.drop_keys(&is_comment);
        }
    }

    /// Its content on one line: equal for files that differ only in comments, layout or encoding.
    pub fn canonical(&self) -> String {
        self.root.as_ref().map(Node::to_string).unwrap_or_default()
    }

    /// As much of `T` as can be read. Whatever is wrong is added to the faults.
    pub fn decode<T: DeserializeOwned>(&self) -> Option<T> {
        de::Reader::root(self, self.root.as_ref()?).read(std::marker::PhantomData).ok()
    }

    /// Adds a fault. Line 0 stands for the whole file.
    pub fn fault(&self, line: usize, message: impl Into<String>) {
        self.faults.borrow_mut().push(Fault {
            file: Some(self.file.clone()),
            line,
            message: message.into(),
        });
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
        let mut seen = std::collections::HashSet::new();
        faults.retain(|fault| seen.insert(fault.clone()));
        faults
    }
}

#[cfg(test)]
mod tests;
