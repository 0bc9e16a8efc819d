//! Parses files on several cores and hands them over in order, a few at a time.

use std::collections::VecDeque;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;

/// Beyond this, filing the records is the slower half.
const MOST_THREADS: usize = 4;
/// So much is read ahead of a taker that waits for several files, and then takes long.
pub(crate) const BYTES_AT_ONCE: u64 = 16 << 20;
/// Fewer files are read ahead where they could be larger than this together.
const BYTES_AHEAD: u64 = 64 << 20;

pub(crate) fn in_order<File: Sync, T: Send>(
    files: &[File],
    bytes: impl Fn(&File) -> u64,
    load: impl Fn(&File) -> T + Sync,
    mut take: impl FnMut(&File, T) -> ControlFlow<()>,
) {
    let largest = files.iter().map(bytes).max().unwrap_or_default();
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    // One more than there are threads keeps them busy, and each costs several times its file.
    let ahead = (BYTES_AHEAD / largest.max(1)).clamp(1, threads as u64 + 1);
    let ahead = ahead.max(BYTES_AT_ONCE / largest.max(1)) as usize;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(ahead)).build();
    // A parallel iterator would hold every record before it gave the first.
    pool.expect("a few threads can be started").in_place_scope(|scope| {
        let mut started = files.iter().map(|file| {
            let ((sender, receiver), load) = (mpsc::sync_channel(1), &load);
            scope.spawn(move |_| drop(sender.send(load(file))));
            (file, receiver)
        });
        let mut waiting: VecDeque<_> = started.by_ref().take(ahead).collect();
        while let Some((file, receiver)) = waiting.pop_front() {
            // A task that hung up has panicked, which the scope passes on.
            let Ok(loaded) = receiver.recv() else { break };
            waiting.extend(started.next());
            if take(file, loaded).is_break() {
                break;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;
    use std::time::Duration;

    use super::*;

    #[test]
    fn files_arrive_in_order_and_few_are_read_ahead() {
        for (bytes, ahead) in [
            (BYTES_AT_ONCE / 8, 8),
            (BYTES_AT_ONCE / 2, MOST_THREADS + 1),
            (BYTES_AHEAD / 2, 2),
            (BYTES_AHEAD * 2, 1),
        ] {
            let (files, begun, mut taken) =
                (Vec::from_iter(0..40), AtomicUsize::new(0), Vec::new());
            let load = |&file: &usize| {
                begun.fetch_add(1, SeqCst);
                // The others get time to overtake this one.
                thread::sleep(Duration::from_millis(if file % 10 == 0 { 10 } else { 0 }));
                file
            };
            let take = |_: &usize, loaded| {
                taken.push(loaded);
                assert!(begun.load(SeqCst) <= taken.len() + ahead);
                ControlFlow::Continue(())
            };
            in_order(&files, |_| bytes, load, take);
            assert_eq!(taken, files);
        }
    }
}
