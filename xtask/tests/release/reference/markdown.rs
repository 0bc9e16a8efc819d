//! The little Markdown that the generated pages need.

/// Help text or a doc comment on one line, with no markup but its own code spans.
pub(super) fn inline(text: &str) -> String {
    let mut line = String::new();
    let mut in_code = false;
    for character in text.split_whitespace().collect::<Vec<_>>().join(" ").chars() {
        in_code ^= character == '`';
        if !in_code && "<*[".contains(character) {
            line.push('\\');
        }
        line.push(character);
    }
    line
}

/// A table, less the columns that are empty in every row.
pub(super) fn table<const N: usize>(head: [&str; N], rows: &[[String; N]]) -> String {
    let used: Vec<_> = (0..N).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
    let line = |cells: [&str; N]| {
        let cells: Vec<_> = used.iter().map(|&at| cells[at].replace('|', "\\|")).collect();
        format!("| {} |", cells.join(" | "))
    };
    let rows = rows.iter().map(|row| line(row.each_ref().map(String::as_str)));
    let rule = "|---".repeat(used.len()) + "|";
    [line(head), rule].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

/// Names in code spans, with commas between them.
pub(super) fn names<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let spans: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    spans.join(", ")
}
