use owlet_reports::markdown::{Document, Limit, Table, code, link, text};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, TagEnd};

/// What a reader sees in each cell of a table. Anything that could mention, link or vanish fails.
fn cells(markdown: &str) -> Vec<String> {
    let (mut cells, mut cell) = (Vec::new(), String::new());
    for event in Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH,
    ) {
        match event {
            Event::Code(code) => cell += &code,
            Event::Text(text) => {
                assert!(
                    !text.contains(['@', '#']) && !text.contains("://"),
                    "{text} is live in {markdown}"
                );
                cell += &text;
            }
            Event::End(TagEnd::TableCell) => cells.push(std::mem::take(&mut cell)),
            Event::Start(_) | Event::End(_) => {}
            other => panic!("{other:?} in {markdown}"),
        }
    }
    cells
}

fn table_of(rows: impl IntoIterator<Item = [String; 2]>) -> Document {
    let mut document = Document::new(Some("https://forge.invalid/run"));
    document.table(Table::new("", ["A", "B"], rows));
    document
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn names_and_messages_show_literally(name in r"[a1é<>|@#`*_~$&;:/\\!\[\]()-]( ?[a1é<>|@#`*_~$&;:/\\!\[\]()-]){0,8}") {
        let markdown = table_of([[code(&name), text(&name)]]).render(Limit::NONE);
        prop_assert_eq!(cells(&markdown), ["A", "B", &name, &name]);
    }

    #[test]
    fn a_document_never_outgrows_its_limit(bytes in 0..1500usize, rows in 0..40usize) {
        let mut document = table_of((0..rows).map(|row| [row.to_string(), "é".repeat(row)]));
        document.text("The end.");
        document.table(Table::new("More", ["A"], (0..rows).map(|row| [row.to_string()])).folded());
        let markdown = document.render(Limit { bytes, rows: 30 });
        prop_assert!(markdown.len() <= bytes);
    }
}

#[test]
fn line_breaks_and_colours_cannot_break_a_row() {
    let markdown = table_of([[code("a\n::error::b"), text("\x1b[31mone\x1b[0m\r\n\r\n# two")]])
        .render(Limit::NONE);
    assert_eq!(cells(&markdown)[2..], ["a\\n::error::b", "one # two"]);
}

#[test]
fn only_web_addresses_become_links() {
    assert_eq!(link("run", Some("javascript:alert(1)")), "run");
    assert_eq!(
        link("run", Some("https://forge.invalid/a b)|")),
        "[run](https://forge.invalid/a%20b%29%7C)"
    );
}

#[test]
fn a_flood_is_cut_at_a_whole_row_and_hides_no_other_table() {
    let mut document = table_of((0..2000).map(|row| [row.to_string(), "é".repeat(300)]));
    document.table(Table::new("Fixed", ["Cell"], [["last".to_owned()]]));
    let markdown = document.render(Limit::BODY);
    let shown = markdown.lines().filter(|line| line.ends_with("é |")).count();
    assert!((100..2000).contains(&shown) && markdown.len() <= 65_536);
    assert!(markdown.contains(&format!(
        "… and {} more, in [the run's record](https://forge.invalid/run)",
        2000 - shown
    )));
    assert!(markdown.contains("| last |"));
}
