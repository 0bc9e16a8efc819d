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

#[test]
fn a_harmless_word_excuses_only_what_it_goes_with() {
    let secret = "BUILD_CACHE_PASSWORD REMOTE_CACHE_TOKEN APP_CONFIG_SECRET LLVM_TOKEN NPM_CONFIG__AUTH CACHE_PASS \
                  COSMOS_PRIMARY_KEY EOS_PASSWORD API_KEYS API_TOKENS DB_PW DBPASSWORD GITHUBTOKEN AUTH_HEADER";
    let harmless = "CACHE_KEY SORT_KEYS NUM_KEYS PRIMARY_KEY LLVM_PASS EOSTOKEN SPECIAL_TOKENS TOKENIZER_PATH TOKENIZER \
                    OLDPWD BYPASS AUTH_URL GIT_AUTHOR_EMAIL XAUTHORITY SECRETARY PW_BROWSER";
    secret.split(' ').for_each(|name| assert!(names::is_secret(name), "{name}"));
    harmless.split(' ').for_each(|name| assert!(!names::is_secret(name), "{name}"));
}

#[test]
fn a_secret_within_a_value_is_masked_alone_too() {
    for (name, value) in [
        ("API_KEYS", "other0123,madeUp@0123"),
        ("AUTH_HEADER", "Basic madeUp@0123"),
        ("HEADERS", "Authorization: Bearer madeUp@0123"),
        ("DATABASE", "Server=db;Password=madeUp@0123;Port=1"),
        ("DB_URL", "postgres://me:madeUp%400123@host/db"),
        ("DATA_URL", "https://host/x?a=1&token=madeUp%400123"),
    ] {
        let mut secrets = Secrets::default();
        secrets.learn_variable(name, value);
        assert_eq!(secrets.masked("is madeUp@0123!"), "is REDACTED!", "{name}");
    }
}

#[test]
fn a_query_or_a_password_with_a_slash_is_masked() {
    for url in [
        "https://me:*@host/a@b",
        "redis://:*@host",
        "https://first.last:*@git.example.org/x",
        "postgres://first.last:*@db:5432",
        "https://me:*@10.0.0.1/x",
        "https://host/x?token=*&a=1",
        "url: /x?a=1&amp;X-Amz-Signature=* failed",
        r#""https://host?a=1\u0026api_key=*""#,
    ] {
        for secret in ["madeUp/0123", "/madeUp/0123", r"1madeUp\/0123", "123/madeUp", "1+2/madeUp"]
        {
            let masked = Secrets::default().masked(url.replace('*', secret));
            assert_eq!(masked, url.replace('*', "REDACTED"));
        }
    }
    for url in [
        "https://host:8080/@scope/a",
        r"https:\/\/host:8080\/@scope",
        "http://[::1]/a@b",
        "http://localhost:8080/users/me@example.org",
        "git+https://git.example.org:8443/kern.git@main",
        "https://mirror:8443/kern@v1.2.0",
        "https://mirror:8443/logo@2x.png",
        "https://host:8443/mail?to=me@example.org",
        "docker://registry:5000/kern@sha256:2",
        "http://host:${PORT}/a@b",
        "file://C:/a@b",
        "https://host?max_tokens=12345678&token=short&key=${A_LONG_NAME}",
    ] {
        assert_eq!(Secrets::default().masked(url), url);
    }
}

#[test]
fn the_end_of_a_value_is_masked_after_an_ellipsis() {
    for (text, masked) in [
        ("'hf_madeUp...0123456789' == 'x'", "'REDACTED...REDACTED' == 'x'"),
        ("…p0123456789, ...madeUp012...", "…REDACTED, ...REDACTED..."),
        ("0123456789 ...3456789 ...01234567x", "0123456789 ...3456789 ...01234567x"),
    ] {
        assert_eq!(knowing(TOKEN).masked(text), masked);
    }
    assert_eq!(knowing("é-madeUp<0123&456").masked("...&lt;0123&amp;456"), "...REDACTED");
}
