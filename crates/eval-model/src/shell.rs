//! Words that sh, bash and zsh all take as they are.

use std::path::Path;

/// As a command's first word, these are the shell's own unless they are quoted.
const RESERVED: [&str; 8] =
    ["time", "select", "repeat", "function", "coproc", "foreach", "end", "noglob"];

/// The word, in quotes unless it is plain.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+/.,:@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) { word.to_owned() } else { in_quotes(word) }
}

/// Like [`quote`], for a path.
pub fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

/// A command line of these words.
pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted = words.into_iter().enumerate().map(|(position, word)| match word.as_ref() {
        word if position == 0 && RESERVED.contains(&word) => in_quotes(word),
        word => quote(word),
    });
    quoted.collect::<Vec<_>>().join(" ")
}

fn in_quotes(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn whatever_a_shell_would_expand_is_quoted() {
        assert_eq!(
            super::join([
                "time",
                "a{b,c}",
                "~",
                "!x",
                "=ls",
                "#",
                "^a",
                "it's",
                "",
                "-j",
                "a/µ.py::time"
            ]),
            r"'time' 'a{b,c}' '~' '!x' '=ls' '#' '^a' 'it'\''s' '' -j a/µ.py::time"
        );
    }
}
