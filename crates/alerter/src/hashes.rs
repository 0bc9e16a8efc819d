//! The short hashes by which an issue remembers names.

use eval_model::names;

/// 40 bits of a name, in eight letters. Issues that are open rely on this recipe.
pub(crate) fn hash(name: &str) -> String {
    const LETTERS: &[u8; 32] = b"0123456789abcdefghijklmnopqrstuv";
    let bits = bits(name);
    (0..8).map(|place| char::from(LETTERS[(bits >> (5 * place)) as usize % 32])).collect()
}

fn bits(name: &str) -> u64 {
    u64::from_str_radix(&names::digest(name.as_bytes())[..12], 16).unwrap_or_default()
}

/// One short hash of a whole set of hashes, in any order.
pub(crate) fn fingerprint<'a>(hashes: impl IntoIterator<Item = &'a String>) -> u64 {
    hashes.into_iter().fold(0, |sum, hash| sum ^ u64::from_str_radix(hash, 32).unwrap_or_default())
}
