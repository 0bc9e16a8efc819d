//! The credentials of URLs within any text.

use std::net::Ipv4Addr;
use std::ops::Range;

use crate::names;
use crate::value::SHORTEST;

/// Bounds the search for a URL's `@`.
const LONGEST_LOGIN: usize = 4096;
const LONGEST_PARAMETER_NAME: usize = 64;

pub(crate) fn credentials(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    in_logins(text).chain(in_queries(text))
}

/// The value of each parameter such as `?token=`. An error often quotes a URL without its scheme.
fn in_queries(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    (0..text.len()).filter(|&at| b"?&\\".contains(&text[at])).filter_map(|mark| {
        // XML and JSON may escape an ampersand.
        let rest = [&b"&amp;"[..], br"\u0026", b"&", b"?"]
            .into_iter()
            .find_map(|separator| text[mark..].strip_prefix(separator))?;
        let equals = rest.iter().take(LONGEST_PARAMETER_NAME).position(|&byte| byte == b'=')?;
        let name = str::from_utf8(&rest[..equals]).ok().filter(|name| names::is_name(name))?;
        let start = text.len() - rest.len() + equals + 1;
        // A brace or a dollar begins a template, which only says where a secret is.
        let is_end = |&at: &usize| {
            (text[at] <= b' ' || b"?&#\"'<>`)]{$\\".contains(&text[at]))
                && !text[at..].starts_with(br"\/")
        };
        let end = (start..text.len()).find(is_end).unwrap_or(text.len());
        (end - start >= SHORTEST && names::is_secret_parameter(name)).then_some(start..end)
    })
}

/// Each password, and each token that stands in a user's place.
fn in_logins(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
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
    let rest = &rest[..rest.len().min(LONGEST_LOGIN)];
    let is_end = |byte: &u8| *byte <= b' ' || b"\"<>`".contains(byte);
    let up_to_slash = |from: usize| {
        let length = rest[from..].iter().position(|byte| is_end(byte) || *byte == b'/');
        &rest[..length.map_or(rest.len(), |length| from + length)]
    };
    let mut authority = up_to_slash(0);
    let word = rest.split(is_end).next()?;
    let first_at = word.iter().position(|&byte| byte == b'@')?;
    let beyond = up_to_slash(first_at);
    if ends_within_a_password(authority, || is_a_login(&word[..first_at], &beyond[first_at + 1..]))
    {
        authority = beyond;
    }
    let at = authority.iter().rposition(|&byte| byte == b'@')?;
    // An image's digest follows an `@` too.
    (!authority[at..].starts_with(b"@sha256:")).then_some(&authority[..at])
}

/// Whether what follows the colon is no port, so that the next slash is a password's own.
/// `is_a_login` decides for what reads as a port.
fn ends_within_a_password(authority: &[u8], is_a_login: impl Fn() -> bool) -> bool {
    let Some(colon) = authority.iter().position(|&byte| byte == b':') else { return false };
    let after = &authority[colon + 1..];
    let digits = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_port = match after.get(digits) {
        Some(next) if digits == 0 => b"${".contains(next),
        // `C:` is a drive.
        None if digits == 0 => colon == 1,
        next => digits <= 5 && !next.is_some_and(u8::is_ascii_alphabetic) && !is_a_login(),
    };
    !is_port && !authority.contains(&b'@') && !authority.starts_with(b"[")
}

/// `me:123/abc@host` and `host:123/pkg@main` have one form, so each side of the `@` is asked
/// whether it looks like a host. In doubt it is a login.
fn is_a_login(before: &[u8], after: &[u8]) -> bool {
    let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
    let user = before.split(':').next().unwrap_or_default();
    let mut parts = after.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let name = parts.next().unwrap_or_default().trim_end_matches('.');
    let is_address = |name: &str| name == "localhost" || name.parse::<Ipv4Addr>().is_ok();
    let is_version = name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    let has_port = after[name.len()..].starts_with(':')
        && parts.next().is_some_and(|port| port.parse::<u16>().is_ok());
    let is_host = is_address(name) || has_port || (name.contains('.') && !is_version);
    let is_query = before.split_once('?').is_some_and(|(_, query)| query.contains('='));
    // A package's scope follows a slash.
    let is_scope = before.ends_with('/') && !is_host;
    !(is_query || is_scope || is_address(user)) && (is_host || !(is_version || user.contains('.')))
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
