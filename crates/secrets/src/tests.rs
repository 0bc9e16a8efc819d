use crate::{Masker, Secrets, names};

const TOKEN: &str = "hf_madeUp0123456789";

fn knowing(value: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.learn_variable("HF_TOKEN", value);
    secrets
}

#[test]
fn only_whole_words_make_a_name_secret() {
    for name in
        "HF_TOKEN apiKey --api-key AWS_SECRET_ACCESS_KEY db_pass PGPASSWORD TOKEN2 MYSQL_PWD"
            .split(' ')
    {
        assert!(names::is_secret(name), "{name}");
    }
    for name in "MAX_TOKENS TOKENIZERS_PARALLELISM PWD MONKEY EOS_TOKEN SSH_AUTH_SOCK HF_TOKEN_PATH sort_key".split(' ')
    {
        assert!(!names::is_secret(name), "{name}");
    }
    assert_eq!(knowing("1234567").masked("1234567"), "1234567");
    assert_eq!(knowing("12345678").masked("12345678"), "REDACTED");
}

#[test]
fn a_value_is_masked_however_it_is_escaped() {
    let secrets = knowing(r#"<a&b"c\\d'é/9"#);
    for spelling in [
        r#"<a&b"c\\d'é/9"#,
        r#"<a&b\"c\\\\d'\u00E9\/9"#,
        r"&lt;a&amp;b&quot;c\\d&#39;&#xe9;/9",
        "%3Ca%26b%22c%5C%5Cd%27%C3%A9%2F9",
        r#"<a&b"c\\d'\''é/9"#,
    ] {
        assert_eq!(secrets.masked(format!("is {spelling}!")), "is REDACTED!");
    }
}

#[test]
fn the_start_of_a_value_is_masked_only_where_a_text_was_cut() {
    let masked = knowing(TOKEN).masked("hf_madeUp0 and hf_madeUp012… and hf_madeUp01");
    assert_eq!(masked, "hf_madeUp0 and REDACTED… and REDACTED");
    assert_eq!(knowing("first line\nsecond line").masked("2: second line;"), "2: REDACTED;");
}

#[test]
fn a_urls_credentials_are_masked_and_nothing_else_of_it() {
    for (url, masked) in [
        ("https://me:p@s#s@host/a@b", "https://me:REDACTED@host/a@b"),
        (r"redis:\/\/:pw@host", r"redis:\/\/:REDACTED@host"),
        ("https://madeUp0123@host", "https://REDACTED@host"),
        ("https://madeUp0123:x-oauth-basic@host", "https://REDACTED:x-oauth-basic@host"),
    ] {
        assert_eq!(Secrets::default().masked(url), masked);
    }
    for url in [
        "ssh://buildbot7@host",
        "http://host:80?to=a@b",
        "docker://lib:1@sha256:2",
        "https://me:${PW}@host",
    ] {
        assert_eq!(Secrets::default().masked(url), url);
    }
}

#[test]
fn commands_give_their_secrets_away() {
    let script =
        "export A_TOKEN='aaaaaaa1'; get --token=ccccccc3 https://me:ddddddd4@host --size eeeeeee5";
    let mut secrets = Secrets::default();
    secrets.learn_command(&[script, "--password", "bbbbbbb2"].map(str::to_owned), |value| {
        value == "ccccccc3"
    });
    let masked = secrets.masked("aaaaaaa1 bbbbbbb2 ccccccc3 ddddddd4 eeeeeee5");
    assert_eq!(masked, "REDACTED REDACTED ccccccc3 REDACTED eeeeeee5");
}

#[test]
fn a_name_changes_only_for_a_value_that_is_no_word() {
    let mut secrets = knowing(TOKEN);
    secrets.learn_variable("DB_PASSWORD", "postgres");
    let mut name = format!("test_postgres[{TOKEN}-http://a:b@c]");
    secrets.mask_name(&mut name);
    assert_eq!(name, "test_postgres[REDACTED-http://a:b@c]");
}

#[test]
fn a_stream_is_masked_wherever_its_pieces_end() {
    let secrets = knowing(TOKEN);
    let line = format!("a {TOKEN} https://me:pw@host ");
    for (text, sizes) in [(format!("{line}\n{line}"), 1..50), (line.repeat(8000), 50_000..50_045)] {
        let whole = secrets.masked(&text);
        assert!(!whole.contains("madeUp") && !whole.contains(":pw"));
        for size in sizes {
            let mut masker = Masker::new(&secrets);
            let mut masked: Vec<u8> =
                text.as_bytes().chunks(size).flat_map(|piece| masker.push(piece)).collect();
            masked.extend(masker.finish());
            assert!(masked == whole.as_bytes(), "in pieces of {size}");
        }
    }
}
