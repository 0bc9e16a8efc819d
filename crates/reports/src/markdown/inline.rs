//! Foreign text within a line. Only a code span stops mentions, references and emoji; a backslash
//! does not.

use eval_model::words::clip;

/// Names and commands are cut only when one alone could crowd out a report.
const LONGEST_CODE: usize = 2000;
const LONGEST_TEXT: usize = 300;

/// A name or a command, shown literally.
pub fn code(name: &str) -> String {
    let mut shown = String::new();
    for c in clip(name, LONGEST_CODE).chars() {
        if is_invisible(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    let fence = "`".repeat(shown.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let padded = shown.is_empty() || shown.starts_with(['`', ' ']) || shown.ends_with(['`', ' ']);
    let pad = if padded { " " } else { "" };
    format!("{fence}{pad}{shown}{pad}{fence}")
}

/// A message on one line, without a terminal's colours: as it is where that is safe, else as code.
pub fn text(message: &str) -> String {
    let words: Vec<_> = message.split_whitespace().take(LONGEST_TEXT).collect();
    let mut line = words.join(" ");
    if line.contains('\x1b') {
        line = strip_ansi_escapes::strip_str(line).trim().to_owned();
    }
    let line = clip(&line, LONGEST_TEXT);
    if is_plain(&line) { line } else { code(&line) }
}

/// `label`, which is Markdown, as a link. Without a web address it stays a label.
pub fn link(label: &str, url: Option<&str>) -> String {
    let is_web = |url: &&str| {
        url.len() <= LONGEST_CODE && (url.starts_with("https://") || url.starts_with("http://"))
    };
    let Some(url) = url.filter(is_web) else { return label.to_owned() };
    let encode = |byte: u8| match byte {
        b'(' | b')' | b'<' | b'>' | b'\\' | b'|' | b'"' | b'`' | ..=b' ' | 0x7f.. => {
            format!("%{byte:02X}")
        }
        _ => char::from(byte).to_string(),
    };
    format!("[{label}]({})", url.bytes().map(encode).collect::<String>())
}

/// Markdown as one cell of a table.
pub fn in_table(markdown: &str) -> String {
    markdown.replace('|', "\\|")
}

/// Control characters, and those that reorder the text around them.
fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_plain(line: &str) -> bool {
    let chars: Vec<char> = line.chars().collect();
    let harmless = |(at, &c): (usize, &char)| {
        let before = at.checked_sub(1).map(|before| chars[before]);
        let after = chars.get(at + 1).copied();
        match c {
            '_' => {
                before.is_some_and(char::is_alphanumeric)
                    && after.is_some_and(char::is_alphanumeric)
            }
            '<' => matches!(after, Some(' ' | '=')),
            ':' => matches!(after, None | Some(' ')),
            '\\' | '`' | '*' | '[' | ']' | '~' | '$' | '@' | '#' | '&' | '|' => false,
            _ => !is_invisible(c),
        }
    };
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let opens_block = line.starts_with(['>', '-', '+', '='])
        || [". ", ") "].iter().any(|m| after_number.starts_with(m));
    let is_linked = ["www.", "gh-"].iter().any(|start| line.to_lowercase().contains(start));
    chars.iter().enumerate().all(harmless) && !opens_block && !is_linked
}
