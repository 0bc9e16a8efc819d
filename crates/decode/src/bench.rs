//! The result rows in the output of `hipblaslt-bench`. Columns vary by version, so they are found
//! by name.

/// A header and the row under it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BenchRow<'a> {
    /// The header's line, counted from 1.
    pub line: usize,
    /// The `n` of the header's `[n]:`. Old versions print none.
    pub index: Option<usize>,
    /// Whether it follows `Winner:`, and so repeats the best of several solutions.
    pub winner: bool,
    pub columns: Vec<&'a str>,
    /// Empty when no row followed the header, as after a crash.
    pub values: Vec<&'a str>,
    /// The `--name: text` lines under the row, such as `kernel name`.
    pub notes: Vec<(&'a str, &'a str)>,
}

impl<'a> BenchRow<'a> {
    /// The value in the column of this name, in any letter case.
    pub fn get(&self, column: &str) -> Option<&'a str> {
        self.values
            .get(self.columns.iter().position(|name| name.eq_ignore_ascii_case(column))?)
            .copied()
    }

    /// The text of the `--name:` line, in any letter case.
    pub fn note(&self, name: &str) -> Option<&'a str> {
        self.notes.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|&(_, text)| text)
    }
}

/// Each header in `log` with its row: the next line that has as many fields. Other lines may come
/// between.
pub fn rows(log: &str) -> impl Iterator<Item = BenchRow<'_>> {
    let mut lines = log.lines().map(str::trim).zip(1..).peekable();
    let mut winner = false;
    std::iter::from_fn(move || {
        let mut row = lines.find_map(|(text, line)| {
            winner |= is_winner(text);
            header(text).map(|(index, columns)| BenchRow {
                line,
                index,
                columns,
                ..BenchRow::default()
            })
        })?;
        row.winner = std::mem::take(&mut winner);
        while let Some((text, _)) =
            lines.next_if(|(text, _)| !is_winner(text) && header(text).is_none())
        {
            if row.values.is_empty() {
                if text.split(',').count() == row.columns.len() {
                    row.values = text.split(',').map(str::trim).collect();
                }
            } else if let Some((name, text)) =
                text.strip_prefix("--").and_then(|note| note.split_once(':'))
            {
                row.notes.push((name.trim(), text.trim()));
            }
        }
        Some(row)
    })
}

fn is_winner(line: &str) -> bool {
    line.get(..7).is_some_and(|word| word.eq_ignore_ascii_case("winner:"))
}

fn header(line: &str) -> Option<(Option<usize>, Vec<&str>)> {
    let numbered = line.strip_prefix('[').and_then(|rest| rest.split_once("]:"));
    let (index, names) = match numbered {
        Some((digits, names)) => (Some(digits.parse().ok()?), names),
        None => (None, line),
    };
    let columns = || names.split(',').map(str::trim);
    let is_header = ["transA", "transB"]
        .iter()
        .all(|known| columns().any(|name| name.eq_ignore_ascii_case(known)));
    is_header.then(|| (index, columns().collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_found_among_other_output() {
        let log = "banner\n[0]:transA,transB,M\n[emulator] noise\n  N,T, 8\n  --kernel name:  k0\n\
                   Winner: \n[0]:transA,transB,M\nN,T,8\n[1]:transA,transB,M\nN,";
        let rows: Vec<_> = rows(log).collect();
        assert_eq!(
            (rows[0].line, rows[0].get("m"), rows[0].note("kernel name")),
            (2, Some("8"), Some("k0"))
        );
        assert_eq!(rows.iter().map(|row| row.winner).collect::<Vec<_>>(), [false, true, false]);
        assert_eq!((rows[2].index, rows[2].get("transA")), (Some(1), None));
    }
}
