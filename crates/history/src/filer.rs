//! Adds runs to a history, several at a time, and keeps the list of their files.

use std::path::PathBuf;

use eval_model::History;
use eval_model::skimmed::Skimmed;

use crate::file::Read;
use crate::listing::Listed;
use crate::stream::BYTES_AT_ONCE;

/// The file of one run, with what [`read_with`](crate::read_with) took from its record.
#[derive(Debug)]
pub struct Stored<T> {
    pub path: PathBuf,
    pub digest: T,
    /// Whether it is known to need no repair.
    pub is_valid_json: bool,
}

pub(crate) struct Filer<T> {
    history: History,
    stored: Vec<Stored<T>>,
    waiting: (Vec<Skimmed>, Vec<Stored<T>>),
    waiting_bytes: u64,
}

impl<T> Filer<T> {
    pub(crate) fn of(history: History) -> Self {
        Self { history, stored: Vec::new(), waiting: Default::default(), waiting_bytes: 0 }
    }

    pub(crate) fn add(&mut self, file: &Listed, read: Read, digest: T) {
        let is_valid_json = matches!(read, Read::Skimmed(_));
        let stored = Stored { path: file.path.clone(), digest, is_valid_json };
        match read {
            Read::Whole(record) => {
                self.file_waiting();
                self.history.push(record);
                let is_new = self.history.runs().len() > self.stored.len();
                self.stored.extend(is_new.then_some(stored));
            }
            Read::Skimmed(skimmed) => {
                self.waiting.extend([(skimmed, stored)]);
                self.waiting_bytes += file.bytes;
                if self.waiting_bytes >= BYTES_AT_ONCE {
                    self.file_waiting();
                }
            }
        }
    }

    fn file_waiting(&mut self) {
        let (runs, files) = std::mem::take(&mut self.waiting);
        let are_new = self.history.push_skimmed(&runs);
        self.stored.extend(files.into_iter().zip(are_new).filter(|it| it.1).map(|it| it.0));
        self.waiting_bytes = 0;
    }

    /// The list has one item for each run.
    pub(crate) fn finish(mut self) -> (History, Vec<Stored<T>>) {
        self.file_waiting();
        (self.history, self.stored)
    }
}
