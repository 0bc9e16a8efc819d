//! Which names are those of secrets. Only whole words count, so `TOKENIZER` is none.

use heck::ToSnakeCase;

const ANYWHERE: &str = "secret secrets password passwords passwd passphrase credential credentials creds \
                        authorization bearer jwt cookie cookies webhook apikey apikeys accesskey secretkey \
                        privatekey sshkey sshpass dbpass dbpwd";
/// No other word ends in these, so they are words even without a break, as in `PGPASSWORD`.
const ENDINGS: [&str; 6] = ["password", "passwd", "passphrase", "secret", "token", "apikey"];
/// Such a name says where a secret is, or is about something else.
const HARMLESS_LAST: &str = "file path dir sock name type mode limit count budget length len size";

const BEFORE_A_MODELS_TOKEN: &str = "eos bos pad unk sep cls mask stop per max";
const BEFORE_SECRET_TOKENS: &str = "api access refresh github gh gitlab hf";
const BEFORE_A_KEY_TO_NOTHING: &str = "sort cache config metric public num max min total";
const BEFORE_A_PASS_OVER_DATA: &str = "forward backward llvm mlir compiler";
const AFTER_HARMLESS_AUTH: &str =
    "url uri host endpoint server domain user username method provider scheme backend";

pub(crate) fn is_secret(name: &str) -> bool {
    let name = name.to_snake_case();
    let words: Vec<&str> = name.split('_').flat_map(parts).collect();
    let tells = |(position, &word): (usize, &&str)| {
        let follows = |list| words[..position].last().is_some_and(|before| is_in(list, before));
        match word {
            "token" => !follows(BEFORE_A_MODELS_TOKEN),
            "tokens" => follows(BEFORE_SECRET_TOKENS),
            "auth" => !words.get(position + 1).is_some_and(|next| is_in(AFTER_HARMLESS_AUTH, next)),
            // Alone or first, the next few mean something else: `PWD`, `--key`, `PASS_PIPELINE`.
            _ if position == 0 => is_in(ANYWHERE, word),
            // A table's `PRIMARY_KEY` opens nothing, but a service's does.
            "key" | "keys" => !follows(BEFORE_A_KEY_TO_NOTHING) && words[..position] != ["primary"],
            "pass" => !follows(BEFORE_A_PASS_OVER_DATA),
            "pw" | "pwd" | "pat" => true,
            _ => is_in(ANYWHERE, word),
        }
    };
    words.iter().enumerate().any(tells)
        && !words.last().is_some_and(|last| is_in(HARMLESS_LAST, last))
}

/// Whether a URL's query holds a secret under this name.
pub(crate) fn is_secret_parameter(name: &str) -> bool {
    let name = name.to_snake_case();
    is_secret(&name) || is_in("key pass pw pwd sig", &name) || name.ends_with("signature")
}

pub(crate) fn is_name(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

fn parts(word: &str) -> impl Iterator<Item = &str> {
    let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let front = ENDINGS.iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    [front, &word[front.len()..]].into_iter().filter(|part| !part.is_empty())
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
