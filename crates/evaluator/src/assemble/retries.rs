//! What a job's last attempt inherits from those before it.

use std::collections::HashMap;

use eval_model::{Row, Verdict};

/// Hands each earlier failure, with its log, to the rows that now speak for it.
/// A retry that skips or leaves out the cell that failed has not passed it, so that failure stands.
pub(super) fn remember(rows: &mut Vec<Row>, earlier: &[Row]) {
    if earlier.is_empty() {
        return;
    }
    let mut positions: HashMap<_, _> =
        rows.iter().enumerate().map(|(at, row)| (row.key(), at)).collect();
    let whole_job = rows.iter().position(|row| row.cell.is_none());
    let judged = rows.len();
    for failure in earlier {
        let heirs = match positions.get(&failure.key()).copied().or(whole_job) {
            Some(at) if rows[at].verdict == Verdict::Skip && rows[at].cell == failure.cell => {
                rows[at] = failure.clone();
                continue;
            }
            Some(at) if rows[at].verdict != Verdict::Skip => at..at + 1,
            None if failure.cell.is_none() => 0..judged,
            _ => {
                positions.insert(failure.key(), rows.len());
                rows.push(failure.clone());
                continue;
            }
        };
        for row in &mut rows[heirs] {
            row.earlier_failures.push(failure.reasons.join("; "));
            row.files.extend(failure.log.clone());
        }
    }
}
