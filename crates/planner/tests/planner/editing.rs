//! Baselines and acknowledgements change only where their meaning does.

use eval_model::{Acknowledgement, Baseline, Baselines, Gate, Labels, Policy};
use owlet_planner::{acknowledged_text_with, read_baselines, refreshed_baselines_text};

use crate::Scratch;

fn refreshed(text: &str, change: impl FnOnce(&mut Baselines)) -> String {
    let scratch = Scratch::new();
    let file = scratch.write("b.yaml", text);
    let mut baselines = read_baselines(&file).unwrap();
    change(&mut baselines);
    let aliases = Labels::from([("e::old".to_owned(), "e::new".to_owned())]);
    refreshed_baselines_text(&file, &baselines, &aliases)
        .unwrap_or_else(|error| scratch.plain(error))
}

fn set_checksum(baselines: &mut Baselines, key: &str) {
    baselines
        .entry(key.to_owned())
        .or_default()
        .metrics
        .insert("checksum".to_owned(), Gate::new(Policy::Equal, 2_i64));
}

const BY_HAND: &str = "\
# Head.
---
version: 1  # Trailing.
baselines:
    # Above.
    'e::z # it''s': {passed: no}   # Known.

    e::old:  # On the key.
        metrics:
            # Inside.
            checksum:
                value: 1 # Since May.
                required: true
            # At the end.
# Foot.
";

#[test]
fn a_blessing_changes_only_the_lines_that_it_must() {
    for text in [BY_HAND.to_owned(), BY_HAND.replace('\n', "\r\n")] {
        let changed = refreshed(&text, |baselines| {
            let moved = baselines.remove("e::old").unwrap();
            baselines
                .extend([("e::new".to_owned(), moved), ("e::a".to_owned(), Baseline::default())]);
            set_checksum(baselines, "e::new");
        });
        let expected = BY_HAND.replace("value: 1", "value: 2").replace("e::old", "e::new");
        assert_eq!(
            changed.replace('\r', ""),
            expected.replace("# Foot", "    e::a:\n      passed: true\n# Foot")
        );
        assert_eq!(changed.matches("\r\n").count() > 10, text.contains('\r'));
    }
}

#[test]
fn a_sorted_file_stays_sorted() {
    let changed = refreshed("baselines:\n  e::b: {}\n  # Of d.\n  e::d: {}\n", |baselines| {
        baselines.extend(["e::a", "e::c"].map(|key| (key.to_owned(), Baseline::default())));
    });
    assert_eq!(
        changed,
        "baselines:\n  e::a:\n    passed: true\n  e::b: {}\n  e::c:\n    passed: true\n  # Of d.\n  e::d: {}\n"
    );
}

#[test]
fn comments_outlive_retired_cells_braces_and_anchors() {
    for text in [
        "baselines:\n  # one\n  e::gone: {} # two\n  e::c: {metrics: {checksum: {value: 1}}} # three\n",
        "# one\n{baselines: {e::c: {}, # two\n  e::gone: {}}} # three\n",
        "baselines: {} # one\n# two\n# three",
        "baselines:\n  e::c: &all # one\n    metrics: {checksum: {value: 1}}\n  e::d: *all # two\n  e::e:\n    <<: *all # three\n",
        "baselines:\n  e::gone: &all {passed: false} # one\n  # two\n  e::d: *all # three\n",
    ] {
        let mut wanted = Baselines::new();
        let changed = refreshed(text, |baselines| {
            baselines.remove("e::gone");
            set_checksum(baselines, "e::c");
            wanted = baselines.clone();
        });
        assert!(
            ["# one", "# two", "# three"].iter().all(|comment| changed.contains(comment)),
            "{changed}"
        );
        assert_eq!(read_baselines(&Scratch::new().write("b.yaml", &changed)), Ok(wanted));
    }
}

#[test]
fn baselines_that_could_not_be_read_again_are_refused() {
    let refusal = refreshed("baselines: {}", |baselines| {
        let digest = eval_model::Value::Text("x".repeat(16 << 20));
        baselines.insert(
            "e::c".to_owned(),
            Baseline::default().with_gate("checksum", Gate::new(Policy::Equal, digest)),
        );
    });
    assert!(
        refusal.starts_with("b.yaml is unchanged") && refusal.contains("16 MiB"),
        "{refusal:.200}"
    );
}

#[test]
fn an_acknowledgement_is_added_to_a_list_of_any_layout() {
    let mut added = Acknowledgement::default();
    (added.cell, added.metric, added.reason) =
        ("e::new".to_owned(), "t".to_owned(), "why".to_owned());
    let item = "{cell: e::c, metric: t, level: 1, reason: 'a # b'}";
    for (text, stays) in [
        (format!("acknowledged: # one\n- {item} # two\nversion: 1\n"), true),
        (format!("# one\nacknowledged:\n      - {item}\n# two\n"), true),
        ("acknowledged: [] # one\n# two\n".to_owned(), false),
        (format!("acknowledged: [ # one\n  {item}] # two\n"), false),
        ("# one\n# two\n".to_owned(), true),
    ] {
        let scratch = Scratch::new();
        let changed =
            acknowledged_text_with(&scratch.write("a.yaml", &text), std::slice::from_ref(&added))
                .unwrap();
        let kept = if stays { text.lines().collect() } else { vec!["# one", "# two"] };
        assert!(kept.iter().all(|line| changed.contains(line)), "{changed}");
        let read = owlet_planner::read_acknowledged(&scratch.write("a.yaml", &changed)).unwrap();
        assert_eq!((read.len(), read.last()), (1 + text.matches("e::c").count(), Some(&added)));
    }
}
