//! Which names are those of secrets. Only whole words count, so `MAX_TOKENS` is none.

use heck::ToSnakeCase;

const ANYWHERE: &str = "token secret secrets password passwords passwd passphrase credential credentials creds \
                        authorization jwt cookie webhook apikey authtoken accesstoken secretkey pgpassword sshpass";
/// Alone or first, these mean something else: `PWD`, `--key`, `PASS_PIPELINE`.
const AFTER_A_WORD: &str = "key pass pwd auth pat";
/// A model's special tokens, and keys that open nothing.
const HARMLESS_AFTER: &str = "eos bos pad unk sep cls mask stop per sort cache config metric primary public \
                              forward backward llvm mlir compiler";
/// Such a name says where a secret is, or is about something else.
const HARMLESS_LAST: &str = "file path dir sock name type mode limit count budget length len size";

pub(crate) fn is_secret(name: &str) -> bool {
    let name = name.to_snake_case();
    let words: Vec<&str> =
        name.split('_').map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let tells = |(position, word): (usize, &&str)| match position.checked_sub(1) {
        None => is_in(ANYWHERE, word),
        Some(before) => {
            (is_in(ANYWHERE, word) || is_in(AFTER_A_WORD, word))
                && !is_in(HARMLESS_AFTER, words[before])
        }
    };
    words.iter().enumerate().any(tells)
        && !words.last().is_some_and(|last| is_in(HARMLESS_LAST, last))
}
