//! A table's markup.

use crate::html::{Html, append, html};

/// A column's heading and its classes: `num` aligns right. A table with a `wide` column has no
/// room on a phone, and there stacks each row's cells under their headings.
pub(crate) type Column<'a> = (&'a str, &'static str);

/// A column that is empty throughout is left out. `more` rows were cut.
pub(super) fn markup(
    label: &str,
    columns: &[Column<'_>],
    mut rows: Vec<Vec<Html>>,
    more: usize,
) -> Html {
    let mut columns = columns.to_vec();
    for column in (0..columns.len()).rev() {
        if rows.iter().all(|row| row[column].is_empty()) {
            columns.remove(column);
            rows.iter_mut().for_each(|row| drop(row.remove(column)));
        }
    }
    let stacks = columns.iter().any(|(_, class)| class.contains("wide"));
    let mut out = html!(
        "<div class=\"panel scroll{}\" tabindex=\"0\" role=\"group\" aria-label=\"{}\"><table>\n<thead><tr>",
        stacks.then_some(" stacks"),
        label,
    );
    let mut openings = Vec::new();
    for (name, class) in &columns {
        let class = (!class.is_empty()).then(|| html!(" class=\"{}\"", class));
        append!(out, "<th scope=\"col\"{}>{}</th>", class, name);
        openings.push(html!("<td{}{}>", class, stacks.then(|| html!(" data-name=\"{}\"", name))));
    }
    append!(out, "</tr></thead>\n<tbody>\n");
    for row in &rows {
        append!(out, "<tr>");
        openings
            .iter()
            .zip(row)
            .for_each(|(opening, cell)| append!(out, "{}{}</td>", opening, cell));
        append!(out, "</tr>\n");
    }
    append!(out, "</tbody></table></div>\n");
    if more > 0 {
        append!(out, "<p class=\"note cut\">And {} more.</p>\n", more);
    }
    out
}
