//! What is open in a suite, in a form that outlives the runs that showed it.

use serde::{Deserialize, Serialize};

use crate::investigation::Investigation;
use crate::{FailingSince, FailureKind, FieldChange, Row, RunRef, Shape, Timestamp, Verdict};

const VERSION: u64 = 1;
const MOST_REASONS: usize = 8;
const LONGEST_REASON: usize = 700;

/// A suite's file, from the root of the history branch.
pub fn path_of(suite: &str) -> String {
    format!("findings/{suite}.json")
}

/// All that is neither fixed nor accepted, but for the newest run's failures, which its record
/// holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Open {
    pub regressions: Vec<Regression>,
    pub failures: Vec<Failure>,
    /// What is known of the causes of all that is open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub investigations: Vec<Investigation>,
    pub earlier: crate::Earlier,
    #[serde(skip)]
    pub file: File,
}

/// What became of reading a suite's file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum File {
    #[default]
    Absent,
    Read,
    /// It must not be replaced then, nor anything pruned.
    Unreadable,
}

/// One series' lasting regression. Open issues hold these too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    /// The id of its finding; empty if it has none yet.
    #[serde(default)]
    pub finding: String,
    pub key: String,
    pub metric: String,
    pub unit: Option<String>,
    pub shape: Shape,
    pub before: f64,
    pub after: f64,
    pub noise: f64,
    pub evidence: f64,
    /// Device, power mode and method.
    pub conditions: [Option<String>; 3],
    /// The id, time and commit of the last good and the first bad run.
    pub runs: [(String, Timestamp, Option<String>); 2],
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coincides: Vec<FieldChange>,
}

/// An earlier failure that no run has cleared since.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The outline of its last failed row.
    pub row: Row,
    /// The run of that row, and where that stands in the history.
    pub run: RunRef,
    pub order: Timestamp,
    /// Whether a baseline took part, so that only a graded run can clear it.
    pub by_baseline: bool,
    /// The devices that it failed on, where they are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<String>,
    /// Its key is today's name.
    pub since: FailingSince,
}

impl Failure {
    /// Why a run on `device` says nothing of it, if that is so.
    pub fn elsewhere(&self, device: Option<&str>) -> Option<String> {
        let own = self.devices.join(" and ");
        let other = device.filter(|_| is_elsewhere(&self.devices, device))?;
        Some(format!("it failed on {own}, and this run was on {other}"))
    }
}

/// Whether `device` is known to be none of those that something `failed_on`.
pub fn is_elsewhere(failed_on: &[String], device: Option<&str>) -> bool {
    !failed_on.is_empty() && device.is_some_and(|device| failed_on.iter().all(|own| own != device))
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    #[serde(flatten)]
    open: T,
}

impl Open {
    pub fn is_empty(&self) -> bool {
        self.regressions.is_empty() && self.failures.is_empty() && self.investigations.is_empty()
    }

    pub fn from_json(text: &str) -> Result<Self, String> {
        match serde_json::from_str::<Stored<Self>>(text) {
            Ok(Stored { version: VERSION, open }) => Ok(Self { file: File::Read, ..open }),
            Ok(Stored { version, .. }) => {
                Err(format!("it has version {version}, which is newer; upgrade Owlet"))
            }
            Err(error) => Err(format!(
                "it is damaged ({error}); restore it from an earlier commit of the branch"
            )),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&Stored { version: VERSION, open: self })
            .expect("it has only text keys")
            + "\n"
    }
}

/// Whether the row failed, and its cell would not have been judged the same without its baseline.
pub fn failed_by_baseline(row: &Row) -> bool {
    let is_its_kind = matches!(row.failure, Some(FailureKind::Bound | FailureKind::Missing));
    row.verdict == Verdict::Fail && row.cell.is_some() && (is_its_kind || !row.checks.is_empty())
}

/// What it takes to show a row and to reproduce it, in a bounded size.
pub fn outline(row: &Row) -> Row {
    let clip = |text: &String| crate::words::clip(text, LONGEST_REASON);
    let clipped = |texts: &[String]| texts.iter().take(MOST_REASONS).map(clip).collect();
    let mut outline = Row::new(&row.entry, row.cell.clone(), row.verdict);
    outline.params.clone_from(&row.params);
    outline.failure = row.failure;
    outline.expectation.clone_from(&row.expectation);
    outline.reasons = clipped(&row.reasons);
    outline.earlier_failures = clipped(&row.earlier_failures);
    outline.reproduce.clone_from(&row.reproduce);
    outline.recipe.clone_from(&row.recipe);
    outline.log.clone_from(&row.log);
    outline.files.clone_from(&row.files);
    outline
}
