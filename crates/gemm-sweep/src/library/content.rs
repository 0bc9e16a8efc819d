//! The solutions of several files, read side by side.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use workloads::sweep::Part;

use super::damage::Damage;
use super::{file, shard};
use crate::solution::Solution;

/// Each holds a whole file in memory.
const READERS: usize = 2;

#[derive(Default)]
pub(super) struct Content {
    pub(super) checksum: u32,
    /// Of all its solutions.
    pub(super) indices: Vec<u32>,
    /// Those of the part.
    pub(super) solutions: Vec<Solution>,
}

/// In the order of `paths`. The error is that of the first file that has one.
pub(super) fn of_all(paths: &[&Path], part: Part) -> Result<Vec<Content>, Damage> {
    let (next, total) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let read = || {
        let (mut bytes, mut done) = (Vec::new(), Vec::new());
        loop {
            let place = next.fetch_add(1, Relaxed);
            let Some(path) = paths.get(place) else { return done };
            let content = of_one(path, place, part, &mut bytes, &total);
            if content.is_err() {
                next.store(paths.len(), Relaxed);
            }
            done.push((place, content));
        }
    };
    let mut all: Vec<_> = std::thread::scope(|scope| {
        let readers = [(); READERS].map(|()| scope.spawn(read));
        let ended = readers.into_iter().map(|reader| reader.join());
        ended
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    all.sort_by_key(|(place, _)| *place);
    all.into_iter().map(|(_, content)| content).collect()
}

fn of_one(
    path: &Path,
    place: usize,
    part: Part,
    bytes: &mut Vec<u8>,
    total: &AtomicUsize,
) -> Result<Content, Damage> {
    file::read(path, bytes)?;
    let mut content = Content { checksum: crc32fast::hash(bytes), ..Content::default() };
    let read = shard::solutions(bytes, &mut |mut solution, _| {
        content.indices.push(solution.index);
        solution.shard = place;
        content.solutions.extend(part.holds(solution.key).then_some(solution));
        shard::within(total.fetch_add(1, Relaxed) + 1, shard::MOST_SOLUTIONS, "solutions")
    });
    read.map(|()| content).map_err(|fault| Damage::of(path, fault))
}
