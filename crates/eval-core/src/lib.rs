//! Judge, bless and compare benchmark results, and detect lasting changes.
//!
//! These are the decisions of the Owlet nightly pipeline, as pure functions: nothing here reads a
//! file, a clock, a variable or the network.
//!
//! | Question | Function |
//! |---|---|
//! | Is this result right? | [`judge`], against baselines that [`bless`] makes |
//! | What moved between two runs? | [`compare()`], or [`what_changed`] for the newest of a [`History`] |
//! | What moved for good, and since when? | [`analyse`], or [`detect`] for one series |
//!
//! ```
//! use owlet_eval_core::{Baselines, BlessOptions, Cell, Metric, Outcome, Record, Status, Timestamp, bless, judge};
//!
//! let run = |checksum: u64, baselines: &Baselines| {
//!     let cell = Cell::new("f32/128", Outcome::Passed).with_metric("checksum", Metric::new(checksum));
//!     let row = judge("gemm", cell, baselines.get("gemm::f32/128"));
//!     Record::new("nightly", Timestamp::UNIX_EPOCH, vec![row])
//! };
//!
//! let first = run(7, &Baselines::new());
//! assert_eq!(first.status(), Status::Recording);
//!
//! let baselines = bless(&[first], &Baselines::new(), &BlessOptions::default())?.baselines;
//! assert_eq!(run(7, &baselines).status(), Status::Passing);
//! assert_eq!(run(8, &baselines).rows[0].reasons, ["metric 'checksum' 8 != expected 7"]);
//! # Ok::<(), owlet_eval_core::BlessError>(())
//! ```
//!
//! Types may grow, so they are `#[non_exhaustive]`: start from a constructor or from `Default`, and
//! set fields. What this documentation hides serves Owlet's own stages, and may change in any
//! release.

mod bless;
#[doc(hidden)]
pub mod compare;
mod detect;
mod expect;
#[doc(hidden)]
pub mod flaws;
mod judge;
#[doc(hidden)]
pub mod liveness;
#[doc(hidden)]
pub mod renames;
#[doc(hidden)]
pub mod state;

pub use bless::{BaselineChange, BaselineChangeKind, BlessError, BlessOptions, Blessing, bless};
pub use compare::{compare, what_changed};
pub use detect::{Alarm, Change, Detection, analyse, detect, replay};
#[doc(hidden)]
pub use detect::{confirm, failures::Members, watch};
pub use eval_model::{
    Acknowledgement, Analysis, Baseline, Baselines, Better, Cell, CellHistory, CellThreshold,
    Check, Comparison, Conditions, Counts, Details, Device, Excuse, Expectation, FailingSince,
    FailureKind, FieldChange, Finding, Flaky, Flip, Gate, History, IndexMap, JobReport, Labels,
    Machine, Metric, Metrics, Move, MoveKind, NotCompared, Outcome, Policy, ReadError, Record, Row,
    RunRef, RunSummary, STEP_TIME, Scope, Series, SetAside, Shape, Shard, Shift, ShiftState, Stage,
    Status, Threshold, Thresholds, Timestamp, Trials, Trigger, Value, Verdict,
};
pub use expect::expire;
pub use judge::judge;
