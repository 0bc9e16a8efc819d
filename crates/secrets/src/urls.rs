//! The credentials of URLs within any text.

use std::ops::Range;

use crate::value::SHORTEST;

/// Bounds the search for a URL's `@`.
const LONGEST_LOGIN: usize = 4096;

/// Each password, and each token that stands in a user's place.
pub(crate) fn credentials(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    (0..text.len()).filter(|&at| text[at] == b':').filter_map(|colon| {
        // JSON may escape a slash.
        let slashes = [&b"//"[..], br"\/\/"]
            .into_iter()
            .find(|slashes| text[colon + 1..].starts_with(slashes))?;
        let start = colon + 1 + slashes.len();
        let secret = secret_of(login(&text[start..])?, text[..colon].ends_with(b"ssh"))?;
        Some(start + secret.start..start + secret.end)
    })
}

/// What stands before the host, given all that follows `://`.
fn login(rest: &[u8]) -> Option<&[u8]> {
    let is_end = |byte: &u8| *byte <= b' ' || b"/\"<>`".contains(byte);
    let authority = rest[..rest.len().min(LONGEST_LOGIN)].split(is_end).next()?;
    let at = authority.iter().rposition(|&byte| byte == b'@')?;
    // An image's digest follows an `@` too.
    (!authority[at..].starts_with(b"@sha256:")).then_some(&authority[..at])
}

fn secret_of(login: &[u8], is_ssh: bool) -> Option<Range<usize>> {
    let colon = login.iter().position(|&byte| byte == b':').unwrap_or(login.len());
    let (user, password) = (&login[..colon], login.get(colon + 1..).unwrap_or_default());
    // In `host:80?to=a@b`, the `@` lies beyond the host.
    let ends_host = |byte: &u8| b"?#,;".contains(byte);
    let digits = password.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if user.iter().any(ends_host)
        || ((2..=5).contains(&digits) && password.get(digits).is_some_and(ends_host))
    {
        return None;
    }
    let span = match password {
        b"" | b"x-oauth-basic" => (user.len() >= SHORTEST && !is_ssh).then_some(0..colon)?,
        _ => colon + 1..login.len(),
    };
    (!is_reference(&login[span.clone()])).then_some(span)
}

/// `$TOKEN` and `${TOKEN}` only say where a secret is.
fn is_reference(word: &[u8]) -> bool {
    let is_of_a_name =
        |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"_{}".contains(byte);
    word.strip_prefix(b"$").is_some_and(|name| name.iter().all(is_of_a_name))
}
