use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;

use super::*;

type Texts = BTreeMap<String, String>;

fn load<T: DeserializeOwned>(text: &str) -> (Option<T>, Vec<String>) {
    let document = Document::parse(Path::new("f.yaml"), text, 1 << 20);
    (document.decode(), document.take_faults().iter().map(Fault::to_string).collect())
}

#[track_caller]
fn clean<T: DeserializeOwned>(text: &str) -> T {
    let (value, faults) = load(text);
    assert_eq!(faults, [""; 0], "{text}");
    value.unwrap()
}

fn faults(text: &str) -> String {
    load::<serde::de::IgnoredAny>(text).1.join("\n")
}

#[test]
fn scalars_keep_their_spelling_in_texts() {
    let texts: Texts =
        clean("\u{feff}a: 6.10\r\nb: 1234e5\r\nc: no\r\nd: 18446744073709551616\r\n007: 0x1F\r\n");
    assert_eq!(
        Vec::from_iter(texts.values()),
        ["0x1F", "6.10", "1234e5", "no", "18446744073709551616"]
    );
    assert!(texts.contains_key("007"));
}

#[test]
fn old_booleans_count_only_without_quotes() {
    assert_eq!(clean::<Vec<bool>>("[yes, No, ON, off, true]"), [true, false, true, false, true]);
    for quoted in ["['yes']", "[\"false\"]", "[1]", "[~]"] {
        assert!(load::<Vec<bool>>(quoted).1[0].contains("must be true or false"), "{quoted}");
    }
}

#[test]
fn chained_merges_resolve_and_own_keys_win() {
    let text =
        "a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2}\nc: &c {y: 3, z: 3}\nd: {z: 4, <<: [*b, *c]}\n";
    let merged = &clean::<BTreeMap<String, BTreeMap<String, u32>>>(text)["d"];
    assert_eq!([merged["x"], merged["y"], merged["z"]], [1, 2, 4]);
    assert!(faults("a: {<<: 3}").contains("merges mappings"));
}

#[test]
fn every_fault_is_reported_with_its_line() {
    #[derive(Deserialize)]
    struct Entry {
        name: Found<String>,
        timeout: Found<u32>,
    }
    let text = "- name: [a]\n  timeout: -1\n- nmae: b\n- name: c\n  timeout: 5\n  timeout: 6\n";
    let (entries, faults) = load::<Vec<Found<Entry>>>(text);
    let expected = [
        "f.yaml:1: `name` must be a text (in quotes, if it could be read as anything else), but is a list",
        "f.yaml:2: `timeout` must be a whole number, 0 or more, but is `-1`",
        "f.yaml:3: unknown key `nmae`; did you mean `name`?",
        "f.yaml:3: an item of `the list` lacks the key `name`; add it",
        "f.yaml:6: duplicate key `timeout`, first on line 5; keep one of them",
    ];
    assert_eq!(faults, expected);
    let last = entries.unwrap().pop().unwrap().value.unwrap();
    assert_eq!((last.name.line, last.timeout.value), (4, Some(5)));
}

#[test]
fn alias_bombs_meet_the_limit() {
    let flat = format!("a: &a [{}]\nb: [{}]\n", "1,".repeat(2000), "*a,".repeat(2000));
    let long = format!("a: &a 0.{}\nb: [{}]\n", "1".repeat(2000), "*a,".repeat(2000));
    let levels = (1..12).map(|n| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9)));
    let nested = format!("l0: &l0 x\n{}", levels.collect::<String>());
    for bomb in [flat, long, nested] {
        assert!(faults(&bomb).contains("beyond the limit of 1 MiB"), "{}", faults(&bomb));
    }
}

#[test]
fn what_is_no_single_plain_document_is_refused() {
    for (text, expected) in [
        ("a: 1\n---\nb: 2\n", "more than one YAML document"),
        ("a: 1\nb: [1\n", "not valid YAML"),
        ("a: 1\nb: {{ seed }}\n", "f.yaml:2: a mapping or a list stands where a plain key should"),
        ("a:\n\tb: 1\n", "not tabs"),
        ("a:\u{a0}1\nb: 2\n", "no-break space"),
        ("a: [x, --out={{ out }}/a]\n", "holds `{{` in quotes"),
        ("a: !secret x\n", "tags are not supported"),
        ("a: &a [*a]\n", "its own anchor"),
        (&"[".repeat(200_000), "nested more than"),
        ("# é\na: &x 1\nb: &x 2\nc: &y 3\nd: *x\n", "f.yaml:3: the anchor `&x` is defined twice"),
    ] {
        assert!(faults(text).contains(expected), "{}", faults(text));
    }
    assert_eq!(clean::<Texts>("# &x is used below\na: &x 1\nb: run &x\nc: *x\n")["c"], "1");
}

#[test]
fn json_escapes_are_read() {
    assert_eq!(
        clean::<Texts>(r#"{"a":"\ud83e\udd89 \\ud83e\u00e9\u00e9\/"}"#)["a"],
        "🦉 \\ud83eéé/"
    );
}

#[test]
fn a_file_of_comments_is_empty() {
    assert!(Document::parse(Path::new("f"), "# nothing\n", 100).is_empty());
    assert!(!Document::parse(Path::new("f"), "{}", 100).is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn written_scalars_read_back(text in "(?s).{0,12}|[a-z0-9:#~ .e<-]{0,5}", number in proptest::num::f64::NORMAL) {
        let scalar = text_scalar(&text);
        let read: BTreeMap<String, serde_json::Value> = clean(&format!("{scalar}: {scalar}\n"));
        prop_assert_eq!(read[&text].as_str(), Some(text.as_str()));
        prop_assert_eq!(clean::<f64>(&float_scalar(number)), number);
    }
}
