//! Scalars spelt so that readers of YAML 1.1 and 1.2 agree on them.

use std::fmt::Write;

/// The text bare if no reader could take it for anything else, and otherwise in double quotes.
pub fn text_scalar(text: &str) -> String {
    const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_bare = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && !text.ends_with(':')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:=+".contains(c))
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_bare {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            _ if c.is_control()
                || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
            {
                let _ = write!(quoted, "\\u{:04x}", u32::from(c));
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Every digit of a float. YAML 1.1 needs a point, and a sign on the exponent.
pub fn float_scalar(number: f64) -> String {
    let text = format!("{number:?}");
    match text.split_once('e') {
        Some((digits, power)) => {
            let point = if digits.contains('.') { "" } else { ".0" };
            let sign = if power.starts_with('-') { "" } else { "+" };
            format!("{digits}{point}e{sign}{power}")
        }
        None if number.is_finite() => text,
        None => text.to_lowercase().replace("inf", ".inf").replace("nan", ".nan"),
    }
}
