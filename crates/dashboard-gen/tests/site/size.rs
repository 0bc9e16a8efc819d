//! Pages stay small however much there is to show.

use std::fs;

use eval_model::{Row, Verdict};

use crate::showcase::TODAY;
use crate::support::{Scratch, assert_has, daily, failed, night, timed};

/// For the browser's test.
pub(crate) fn twenty_thousand_cells() -> Scratch {
    let row = |number: usize| match number % 40 {
        0 => timed(&format!("bench::size-{number}"), 1.0, 2.0),
        _ => Row::new(
            format!("tests-{}", number % 250),
            Some(format!("case-{number}")),
            Verdict::Pass,
        ),
    };
    let nights = (43..=TODAY).map(|day| night(day, (0..20_000).map(row).collect()));
    Scratch::on(TODAY).with(daily("nightly"), nights)
}

#[test]
fn many_cells_are_paged() {
    let cells = 900;
    let reason = "<mismatch> ".repeat(100);
    let row = |number: usize| match number % 3 {
        0 => timed(&format!("tests::case-{number}"), 1.0, 2.0),
        1 => failed(&format!("tests::case-{number}"), &reason),
        _ => timed(&format!("workload-{}::case-{number}", number / 4 % 1000), 1.0, 2.0),
    };
    let site = Scratch::on(1)
        .with(daily("nightly"), (0..2).map(|day| night(day, (0..cells).map(row).collect())))
        .built();
    assert!(site.read("index.html").len() < 200_000);
    for page in site.files().iter().filter(|file| file.extension().is_some_and(|end| end == "html"))
    {
        assert!(fs::metadata(page).unwrap().len() < 2_000_000, "{}", page.display());
    }
    assert_has(&site.text("index.html"), &[&format!("{} more failures", cells / 3 - 8)]);
    for (first, second) in [
        ("cells.html", "cells-2.html"),
        ("grid.html", "grid-2.html"),
        ("w-tests.html", "w-tests.2.html"),
    ] {
        assert_has(
            &site.read(&format!("suites/nightly/{first}")),
            &[&format!("href=\"{second}\"")],
        );
    }
}

#[test]
fn past_a_thousand_only_the_cells_with_something_to_show_get_a_page() {
    let row = |n: usize, verdict| Row::new("tests", Some(format!("case-{n}")), verdict);
    let rows =
        |last| (0..1500).map(|n| row(n, if n == 1499 { last } else { Verdict::Pass })).collect();
    let nights = [night(0, rows(Verdict::Fail)), night(1, rows(Verdict::Pass))];
    let site = Scratch::on(1).with(daily("nightly"), nights).built();
    assert_has(
        &site.read("suites/nightly/w-tests.html"),
        &["1500 cells", "499 more cells only ever passed"],
    );
    let list = site.read("suites/nightly/cells-4.html");
    assert!(
        list.contains("c-tests-case-1499")
            && list.contains("case-1498")
            && !list.contains("c-tests-case-1498")
    );
}
