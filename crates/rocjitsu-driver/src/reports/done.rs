//! A case that has ended.

use eval_model::Details;
use gemm_sampler::Problem;
use serde::{Serialize, Serializer};

use crate::CaseResult;
use crate::workloads::Check;

/// It is stored as one item of `cases.json`.
pub(super) struct Done {
    pub(super) check: Box<dyn Check>,
    pub(super) result: CaseResult,
}

impl Serialize for Done {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Item<'a> {
            id: String,
            problem: Option<&'a Problem>,
            bench_input: Option<Details>,
            result: &'a CaseResult,
        }
        let Self { check, result } = self;
        Item { id: check.id(), problem: check.problem(), bench_input: check.bench_input(), result }
            .serialize(serializer)
    }
}
