//! Parses files on several cores and hands them over in order, a few at a time.

use std::num::NonZero;
use std::sync::mpsc;
use std::thread;

use crate::listing::Listed;

/// Beyond this, filing the records is the slower half.
const MOST_THREADS: usize = 4;
/// Fewer threads are used where the files that they hold at once would be larger than this.
const BYTES_IN_FLIGHT: u64 = 128 << 20;

pub(crate) fn in_order<T: Send>(
    files: &[Listed],
    load: impl Fn(&Listed) -> T + Sync,
    mut take: impl FnMut(&Listed, T),
) {
    let largest = files.iter().map(|file| file.bytes).max().unwrap_or_default();
    let affordable = (BYTES_IN_FLIGHT / largest.max(1)).clamp(1, MOST_THREADS as u64) as usize;
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(affordable);
    thread::scope(|scope| {
        let start = |first: usize| {
            let (sender, receiver) = mpsc::sync_channel(usize::from(affordable == MOST_THREADS));
            let load = &load;
            scope.spawn(move || {
                files
                    .iter()
                    .skip(first)
                    .step_by(threads)
                    .all(|file| sender.send(load(file)).is_ok())
            });
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(start).collect();
        for (file, receiver) in files.iter().zip(receivers.iter().cycle()) {
            // A thread that hung up has panicked, which the scope passes on.
            let Ok(loaded) = receiver.recv() else { break };
            take(file, loaded);
        }
    });
}
