//! A table has no end mark, and where no job wrote it, no exit status says that it is whole.

use eval_model::results::Format;

use crate::collect::Collector;
use crate::problem::{Problem, Result};
use crate::text::is_json;

const TABLES: [Format; 8] = [
    Format::Table,
    Format::Lines,
    Format::SpeedupCsv,
    Format::LlamaBench,
    Format::Cutlass,
    Format::Triton,
    Format::RocblasBench,
    Format::HipblasltBench,
];
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// Refuses a table that was just read, if it may end within a row. Some editors leave out the last
/// line's end, so that alone proves nothing.
pub(super) fn check(format: Format, text: &str, out: &Collector) -> Result {
    let Some((above, last)) = text.rsplit_once('\n') else { return Ok(()) };
    if !TABLES.contains(&format) || is_json(text) || last.trim().is_empty() || last.ends_with('\r')
    {
        return Ok(());
    }
    let (line, previous) =
        (above.matches('\n').count() + 2, above.lines().next_back().unwrap_or_default());
    // hipblaslt-bench heads each row anew, and its cell stands at that header.
    let last_row = out.last_row().map(|row| row + usize::from(format == Format::HipblasltBench));
    let is_cut = match last_row {
        Some(row) if row == line => lacks_fields(last, previous) || lacks_digits(last, above),
        // Too little is left of it to be read as a row.
        Some(row) if row + 1 == line => is_a_beginning(last, previous),
        _ => false,
    };
    let message = "the file stops in this row without a line end, so it may be cut off; if it is whole, end the line";
    if is_cut { Err(Problem::at(line, message)) } else { Ok(()) }
}

fn lacks_fields(row: &str, previous: &str) -> bool {
    let separators = |row: &str| {
        row.split('"')
            .step_by(2)
            .map(|unquoted| unquoted.matches(SEPARATORS).count())
            .sum::<usize>()
    };
    // A row that leaves another field empty may do so with its last.
    let mut fields = row.trim_start_matches(SEPARATORS).split(SEPARATORS).map(str::trim);
    let lacks_the_last = fields.next_back() == Some("") && fields.all(|field| !field.is_empty());
    separators(row) < separators(previous) || (lacks_the_last && !last_field(previous).is_empty())
}

/// Whether it ends within a number, or in one that is shorter than its column's have been.
fn lacks_digits(row: &str, above: &str) -> bool {
    let decimals = |number: &str| {
        number.parse::<f64>().ok().filter(|number| number.is_finite())?;
        Some(number.split_once('.').map_or(0, |(_, decimals)| decimals.len()))
    };
    let field = last_field(row);
    let digits = field.trim_end_matches(['.', 'e', 'E', '-', '+']);
    let Some(own) = decimals(digits) else { return false };
    let others: Vec<_> = above.lines().filter_map(|row| decimals(last_field(row))).collect();
    // One row shows that the column has decimals, but not how many.
    let enough = if own == 0 { 1 } else { 2 };
    digits != field || (others.len() >= enough && others.iter().all(|other| *other > own))
}

fn last_field(row: &str) -> &str {
    row.rsplit(|c| c == ' ' || SEPARATORS.contains(&c)).next().unwrap_or_default()
}

fn is_a_beginning(line: &str, previous: &str) -> bool {
    let line = line.trim();
    let is_a_remark = line.contains(' ') || line.starts_with(['#', '`', '+', '-', '=']);
    // A row of totals gives no cell either.
    if line.contains(SEPARATORS) && !lacks_fields(line, previous) {
        return false;
    }
    previous.trim_start().starts_with(line)
        || line.starts_with(['|', '"'])
        || line.parse::<f64>().is_ok()
        || !(is_a_remark || line.ends_with(['.', '!']))
}
