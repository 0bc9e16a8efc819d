//! The page of commands and flags, from every `--help`.

use super::markdown::{inline, names, table};
use crate::manual::anchor;
use crate::support::Project;

pub(super) struct Help {
    pub(super) command: String,
    pub(super) text: String,
}

/// The help of `owlet<path>` and of every command below it.
pub(super) fn helps(project: &Project, path: &str) -> Vec<Help> {
    let text = project.owlet(&format!("{path} --help")).exits(0).stdout;
    let listed = blocks(&text).into_iter().filter(|block| block[0] == "Commands:");
    let below: Vec<_> = listed
        .flat_map(|block| items(&block[1..]))
        .flat_map(|(name, _)| helps(project, &format!("{path} {name}")))
        .collect();
    std::iter::once(Help { command: format!("owlet{path}"), text }).chain(below).collect()
}

pub(super) fn page(helps: &[Help]) -> String {
    let mut parts = vec![
        "# Commands".to_owned(),
        "This is every `--help`. In Owlet's own repository, `cargo xtask` takes the place of `owlet`."
            .to_owned(),
    ];
    for Help { command, text } in helps {
        parts.push(format!("## {command}"));
        parts.extend(blocks(text).iter().filter_map(|block| markdown(command, block)));
    }
    parts.join("\n\n") + "\n"
}

/// Each paragraph, and each heading with the indented lines below it.
fn blocks(text: &str) -> Vec<Vec<&str>> {
    let (mut blocks, mut after_gap) = (Vec::<Vec<&str>>::new(), true);
    for line in text.lines() {
        if after_gap && line.starts_with(|first| first != ' ') {
            blocks.push(Vec::new());
        }
        after_gap = line.trim().is_empty();
        blocks.last_mut().unwrap().extend((!after_gap).then_some(line));
    }
    blocks
}

/// The names under a heading, each with its text, which clap puts beside it or below it.
fn items(lines: &[&str]) -> Vec<(String, String)> {
    let mut items = Vec::<(String, String)>::new();
    for line in lines {
        // A name is indented by six at most.
        if line.starts_with("       ") {
            items.last_mut().unwrap().1 += &format!(" {}", line.trim());
        } else {
            let (name, text) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
            items.push((name.to_owned(), text.to_owned()));
        }
    }
    items.retain(|(name, _)| !["help", "-h, --help"].contains(&name.as_str()));
    items
}

fn markdown(command: &str, block: &[&str]) -> Option<String> {
    let (first, rest) = (block[0], &block[1..]);
    if let Some(usage) = first.strip_prefix("Usage: ") {
        return Some(format!("Usage: `{}`", [&[usage], rest].concat().join(" ")));
    }
    let Some(heading) = first.strip_suffix(':') else {
        return Some(inline(&block.join(" ")).trim_end_matches('.').to_owned() + ".");
    };
    if heading.starts_with("Example") {
        let lines: Vec<_> = rest.iter().map(|line| line.trim()).collect();
        return Some(format!("```text\n{}\n```", lines.join("\n")));
    }
    let row = |(name, mut text): (String, String)| {
        let default = take_note(&mut text, "default").unwrap_or_default();
        let values = take_note(&mut text, "possible values");
        let variable = take_note(&mut text, "env");
        // Values with help of their own come as a list, which a table's cell cannot hold.
        let mut meaning =
            inline(&text).replace(" Possible values: - ", ". One of ").replace(" - ", "; ");
        meaning.extend(values.map(|values| format!(". One of {}", names(values.split(", ")))));
        meaning.extend(variable.map(|name| format!(". Also `{}`", name.trim_end_matches('='))));
        let name = match heading {
            "Commands" => format!("[`{name}`](#{})", anchor(&format!("{command} {name}"))),
            _ => format!("`{name}`"),
        };
        [name, meaning, inline(&default)]
    };
    let rows: Vec<_> = items(rest).into_iter().map(row).collect();
    (!rows.is_empty()).then(|| table([heading, "Meaning", "Default"], &rows))
}

/// Cuts a note such as `[default: 8]` out of `text`.
fn take_note(text: &mut String, label: &str) -> Option<String> {
    let (before, rest) = text.split_once(&format!("[{label}: "))?;
    let (note, after) = rest.split_once(']')?;
    let note = note.to_owned();
    *text = format!("{before}{after}");
    Some(note)
}
