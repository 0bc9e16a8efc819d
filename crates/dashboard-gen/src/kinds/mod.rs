//! What only some kinds of suite have: the workloads' summaries, and grids of parameters.

mod parameters;
pub(crate) mod summary;

use workloads::Workload;

use crate::suite::At;
use crate::view::Section;

/// Sections on the newest results, most of them empty.
pub(crate) fn sections(suite: &At<'_>) -> Vec<Section> {
    let Some((_, record)) = suite.measured else { return Vec::new() };
    let of_workloads = Workload::ALL.iter().map(|&workload| {
        let (anchor, title) = workload.heading();
        Section::new(anchor, title, summary::blocks(suite, workload))
    });
    let grids = Section::new("parameters", "Seeds and batches", parameters::blocks(suite, record));
    of_workloads.chain([grids]).collect()
}
