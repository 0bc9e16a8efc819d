//! What the YAML loader reads, what it refuses, and what it says then.

use std::collections::BTreeMap;
use std::path::Path;

use owlet_decode::yaml::{Document, Fault, float_scalar, text_scalar};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

type Texts = BTreeMap<String, String>;

fn parse(text: &str) -> Document {
    Document::parse(Path::new("f.yaml"), text, 1 << 20)
}

#[track_caller]
fn clean<T: DeserializeOwned>(text: &str) -> T {
    let document = parse(text);
    let value = document.decode();
    assert_eq!(document.take_faults(), [], "{text}");
    value.unwrap()
}

#[track_caller]
fn fault<T: DeserializeOwned>(text: &str) -> String {
    let document = parse(text);
    assert!(document.decode::<T>().is_none(), "{text}");
    document.take_faults().iter().map(Fault::to_string).collect::<Vec<_>>().join("\n")
}

#[test]
fn scalars_keep_their_spelling_in_texts() {
    let texts: Texts = clean(
        "\u{feff}a: 6.10\r\nb: 1234e5\r\nc: no\r\nd: 18446744073709551616\r\n007: 0x1F\r\n7: 1_0\r\n",
    );
    assert_eq!(
        Vec::from_iter(texts.values()),
        ["0x1F", "1_0", "6.10", "1234e5", "no", "18446744073709551616"]
    );
    assert!(texts.contains_key("007"));
}

#[test]
fn the_words_of_a_command_need_no_quotes() {
    let words = ["diff", "-", "--", "-n", "a:b", "http://x/y?z", "a#b", "é", "-"];
    assert_eq!(clean::<Vec<String>>(&format!("[{}]", words.join(", "))), words);
}

#[test]
fn old_booleans_count_only_without_quotes() {
    assert_eq!(clean::<Vec<bool>>("[yes, No, ON, off, true]"), [true, false, true, false, true]);
    for quoted in ["['yes']", "[\"false\"]", "[1]", "[~]"] {
        assert!(fault::<Vec<bool>>(quoted).contains("must be true or false"), "{quoted}");
    }
}

#[test]
fn chained_merges_resolve_and_own_keys_win() {
    let text =
        "a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2}\nc: &c {y: 3, z: 3}\nd: {z: 4, <<: [*b, *c]}\n";
    let merged = &clean::<BTreeMap<String, BTreeMap<String, u32>>>(text)["d"];
    assert_eq!([merged["x"], merged["y"], merged["z"]], [1, 2, 4]);
    assert!(fault::<Texts>("<<: 3").contains("merge value must be"));
}

#[test]
fn a_fault_of_type_names_its_line_and_remedy() {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "only its faults are read")]
    struct Entry {
        name: String,
        timeout: Option<u64>,
    }
    for (entry, expected) in [
        ("nmae: b", "2: unknown key `nmae`; did you mean `name`?"),
        ("timeout: 5", "2: this lacks the key `name`; add it"),
        ("name: a\n  name: b", "3: duplicate key `name`; keep one of them"),
        ("{name: é, timeout: -1}", "2: `timeout` must be a whole number, 0 or more, but is `-1`"),
        ("name: {{ seed }}", "2: `name` must be one value (in quotes, if it starts with `{{`"),
        ("name:\u{a0}b", "2: replace the no-break space"),
        ("text", "2: this must be a mapping, but is `text`"),
    ] {
        let fault = fault::<Vec<Entry>>(&format!("- name: first\n- {entry}\n"));
        assert!(fault.starts_with(&format!("f.yaml:{expected}")), "{fault}");
    }
}

#[test]
fn alias_bombs_meet_the_limit() {
    let flat = format!("a: &a [{}]\nb: [{}]\n", "1,".repeat(2000), "*a,".repeat(2000));
    let long = format!("a: &a 0.{}\nb: [{}]\n", "1".repeat(2000), "*a,".repeat(2000));
    let levels = (1..12).map(|n| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9)));
    let nested = format!("l0: &l0 x\n{}", levels.collect::<String>());
    for bomb in [flat, long, nested] {
        let fault = fault::<IgnoredAny>(&bomb);
        assert!(fault.contains("beyond the limit of 1 MiB"), "{fault}");
    }
}

#[test]
fn one_anchor_may_serve_every_entry() {
    let text = format!("- &a {{x: y}}\n{}", "- <<: *a\n".repeat(20_000));
    assert_eq!(clean::<Vec<Texts>>(&text)[20_000]["x"], "y");
}

#[test]
fn what_is_no_single_plain_document_is_refused() {
    for (text, expected) in [
        ("a: 1\n---\nb: 2\n", "a second document"),
        ("a: 1\n...\nb: 2\n", "a second document"),
        ("a: 1\nb: [1\n", "not valid YAML"),
        ("a: 1\n\0b: 2\n", "f.yaml:2: not valid YAML"),
        ("a\0:\0 \0b\0", "save the file as UTF-8"),
        ("a:\n\tb: 1\n", "not tabs"),
        ("a:\u{a0}1\nb: 2\n", "no-break space"),
        ("a: [x, --out={{ out }}/a]\n", "holds `{{` in quotes"),
        ("a: !secret x\n", "tags are not supported"),
        ("a: ! grep x\n", "tags are not supported"),
        ("a: &a {x: 1}\nb:\n  <<: *a\n  <<: {x: 2}\n", "f.yaml:4: duplicate key `<<`"),
        ("a: &a [*a]\n", "holds itself"),
        (&format!("{}{}", "[".repeat(100), "]".repeat(100)), "nested too deeply"),
        (&"[".repeat(200_000), "f.yaml:1: "),
        ("# é\na: &x 1\nb: &x 2\nc: &y 3\nd: *x\n", "f.yaml:3: the anchor `&x` is defined twice"),
    ] {
        let fault = fault::<IgnoredAny>(text);
        assert!(fault.contains(expected), "{fault}");
    }
    assert_eq!(clean::<Texts>("# &x is used below\na: &x 1\nb: run &x\nc: *x\n")["c"], "1");
}

#[test]
fn json_is_read() {
    let escapes = r#""\ud83e\udd89 \\ud83e\u00e9\u00e9\/""#;
    assert_eq!(clean::<Texts>(&format!("{{\n\t\"a\":{escapes}\n}}"))["a"], "🦉 \\ud83eéé/");
}

#[test]
fn a_file_of_comments_is_empty() {
    assert!(parse("# nothing\n").is_empty());
    assert!(!parse("{}").is_empty());
    assert!(fault::<Texts>("# nothing\n").contains("the file is empty"));
}

#[test]
fn the_canonical_form_follows_content_and_not_layout() {
    let canonical = |text| parse(text).canonical();
    assert_eq!(canonical("a: [x, 6.10]"), canonical("# why\r\na:\r\n  - 'x'\r\n  - 6.10\r\n"));
    assert_ne!(canonical("a: [x, 6.10]"), canonical("a: [x, 6.1]"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// serde_yaml is libyaml, which PyYAML follows, so it stands in for aorta.
    #[test]
    fn written_scalars_read_back(text in "(?s).{0,12}|[a-z0-9:#~ .e<-]{0,5}", number in proptest::num::f64::NORMAL) {
        let scalar = text_scalar(&text);
        let file = format!("{scalar}: {scalar}\n");
        let ours: BTreeMap<String, serde_json::Value> = clean(&file);
        prop_assert_eq!(ours[&text].as_str(), Some(text.as_str()));
        prop_assert_eq!(ours, serde_yaml::from_str(&file).unwrap());
        prop_assert_eq!(clean::<f64>(&float_scalar(number)), number);
    }
}
