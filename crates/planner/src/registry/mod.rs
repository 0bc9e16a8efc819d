//! Operator registries, as FlagTensor keeps one in `conf/operators.yaml`.

mod check;
mod entry;
mod read;
mod select;
mod settings;
mod task;

use std::path::PathBuf;

pub use check::{Coverage, Findings};
use decode::yaml::Fault;
pub(crate) use entry::OVERRIDES;
pub use select::Selection;
pub(crate) use settings::Settings;
pub(crate) use task::Task;

/// Where FlagTensor keeps its registry.
pub const DEFAULT_PATH: &str = "conf/operators.yaml";
/// The ways to time an operator. Their figures are never compared with each other.
pub const MODES: [&str; 3] = ["kernel", "operator", "wrapper"];
/// The mode of an operator, or of an entry, that names none.
const DEFAULT_MODE: &str = "operator";

/// The operators of one file, in its order.
#[derive(Debug, Clone, PartialEq)]
pub struct Registry {
    pub path: PathBuf,
    pub operators: Vec<Operator>,
}

/// One operator. Its paths start at the library's root.
#[derive(Debug, Clone, PartialEq)]
pub struct Operator {
    pub name: String,
    pub category: String,
    /// In lower case. Only `blocked` and `disabled` keep it from running.
    pub status: String,
    pub skip_reason: Option<String>,
    pub modes: Vec<String>,
    impl_file: String,
    correctness: Test,
    benchmark: Test,
    line: usize,
}

/// A pytest file, and the mark that selects an operator's tests in it.
#[derive(Debug, Clone, PartialEq)]
struct Test {
    file: String,
    mark: String,
}

impl Registry {
    fn fault(&self, operator: &Operator, message: String) -> Fault {
        Fault::at(&self.path, operator.line, message)
    }
}

impl Operator {
    /// Whether it runs only when blocked operators are asked for.
    pub fn is_blocked(&self) -> bool {
        self.status == "blocked"
    }

    /// Whether it never runs.
    pub(crate) fn is_disabled(&self) -> bool {
        self.status == "disabled"
    }

    /// Why it is blocked or disabled.
    pub fn reason(&self) -> &str {
        self.skip_reason.as_deref().unwrap_or("the registry gives no reason")
    }

    fn has_mode(&self, mode: &str) -> bool {
        self.modes.iter().any(|own| own == mode)
    }
}
