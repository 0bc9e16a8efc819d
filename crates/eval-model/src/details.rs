//! Typed parts of the free-form `details` of cells, rows and jobs.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Details, Labels, Row};

/// What is stored under one key of `details`. Its writer and its readers share the type.
pub trait Detail: Serialize + DeserializeOwned {
    const KEY: &'static str;

    fn is_in(details: &Details) -> bool {
        details.contains_key(Self::KEY)
    }

    /// None if it is absent or has another shape, as a harness may write anything.
    fn read(details: &Details) -> Option<Self> {
        Self::deserialize(details.get(Self::KEY)?).ok()
    }

    fn write(&self, details: &mut Details) {
        details.insert(Self::KEY.to_owned(), serde_json::json!(self));
    }
}

/// Of a job: its exit status, unless that was 0.
#[derive(Serialize, Deserialize)]
pub struct ExitCode(pub i64);

impl Detail for ExitCode {
    const KEY: &'static str = "exit_code";
}

/// Of a cell: the variables that make its harness run it alone. It is never stored.
#[derive(Serialize, Deserialize)]
pub struct Selector(pub Labels);

impl Detail for Selector {
    const KEY: &'static str = "reproduce_env";
}

/// Of a rolled-up cell: how many of its inputs were skipped.
#[derive(Serialize, Deserialize)]
pub struct SkippedInputs(pub u64);

impl Detail for SkippedInputs {
    const KEY: &'static str = "skipped_inputs";
}

/// How many inputs of a rolled-up row ran, and how many were skipped.
pub fn inputs(row: &Row) -> Option<(u64, u64)> {
    Some((row.trials?.total, SkippedInputs::read(&row.details)?.0))
}
