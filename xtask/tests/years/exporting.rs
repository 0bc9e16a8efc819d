//! `export`, and `import` of what it wrote.

use super::*;

/// Two runs with every kind of value and name.
pub(crate) fn awkward() -> Project {
    let project = Project::new();
    let mut first = record(0, 0.1 + 0.2);
    (first.commit, first.machine.device) =
        (Some("abc123".into()), Some("MI300X, rev \"B\"".into()));
    let mut row = Row::new("e", Some("=HYPERLINK(\"x\")".into()), Verdict::Pass);
    row.metrics.extend([
        ("checksum".into(), Metric::new(u64::MAX)),
        ("tiny".into(), Metric::new(-5e-324).with_unit("@s")),
        ("whole".into(), Metric::new(2.0)),
        ("lost".into(), Metric::new(f64::NAN)),
        ("digest".into(), Metric::new("007")),
        ("-label".into(), Metric::new("'a;b\nc")),
    ]);
    let mut job = Row::new("job", None, Verdict::Skip);
    job.params.insert("seed".into(), "3".into());
    first.rows.extend([row, job, Row::new("tests", Some("ops.py::add".into()), Verdict::Fail)]);
    let mut second = record(1, 10.0);
    second.suite = "other".into();
    project
        .write("r/2026-01-01.json", first.to_json())
        .write("r/other/2026-01-02.json", second.to_json());
    project
}

/// So many whole values that a reader has chosen its type before the one fraction comes.
pub(crate) fn whole_at_first() -> Project {
    let (project, mut first) = (Project::new(), record(0, 0.0));
    first.rows[0].metrics = (0..21_000).map(|n| (format!("m{n}"), Metric::new(n))).collect();
    project
        .write("r/2026-01-01.json", first.to_json())
        .write("r/2026-01-02.json", record(1, 0.5).to_json());
    project
}

#[test]
fn a_long_start_of_whole_values_has_one_that_is_spelt_as_a_float() {
    let project = whole_at_first();
    assert!(rows(&project, "").contains(",m0,0.0,\n") && rows(&project, "").contains(",m1,1,\n"));
    assert!(rows(&project, "--format jsonl").contains(r#""m0","value":0.0,"unit":null}"#));
    assert!(rows(&project, "--metric m0").ends_with(",m0,0,\n"));
}

fn rows(project: &Project, flags: &str) -> String {
    project.owlet(&format!("export --results-dir r {flags}")).exits(0).stdout
}

#[test]
fn each_value_is_a_row_with_every_digit_and_no_formula() {
    let project = awkward();
    insta::assert_snapshot!(rows(&project, "") + &rows(&project, "--format jsonl"));
}

#[test]
fn what_it_wrote_comes_back_the_same_in_any_order_and_only_once() {
    let project = awkward();
    let written = rows(&project, "");
    project.write("rows.csv", format!("\u{feff}{written}"));
    project.owlet("import rows.csv --results-dir back").exits(0).says("other: imported 1 run");
    project.owlet("import rows.csv --results-dir back").exits(0).says("imported 0 runs, 1 already");
    for format in ["csv", "jsonl"] {
        let back = project.owlet(&format!("export --results-dir back --format {format}")).stdout;
        assert_eq!(back, rows(&project, &format!("--format {format}")));
    }

    let saved = "Value;Metric;Cell;Entry;Date;Run\r\n1,5;t;a;e;2026-01-01;r1\r\n2,25;t;a;e;2026-01-02;r2\r\n3;t;b;e;2026-01-01;r1\r\n";
    project
        .write("saved.csv", saved.replace('\n', ""))
        .owlet("import saved.csv --results-dir sheet")
        .exits(0)
        .says("imported 2 runs");
    let back = project.owlet("export --results-dir sheet").stdout;
    assert_eq!(
        Vec::from_iter(back.lines().skip(1).map(|line| line.rsplit(',').nth(1).unwrap())),
        ["1.5", "3", "2.25"]
    );
}

#[test]
fn a_damaged_csv_file_is_refused_whole_with_its_line() {
    let project = Project::new();
    let header = "run,date,entry,cell,metric,value\nr0,2026-01-01,e,a,t,1\n";
    for (rest, message) in [
        ("r1,2026-01-02,e,a", "line 3: the row has 4 fields"),
        ("r1,yesterday,e,a,t,1", "line 3: `date` is \"yesterday\""),
        ("r1,2026-01-02,e,a,,1", "line 3: the value has no `metric`"),
        ("r1,2026-01-02,e,a,t,1\nr1,2026-01-02,e,a,t,2", "line 4: e::a has `t` twice"),
    ] {
        project.write("rows.csv", format!("{header}{rest}\n"));
        project.owlet("import rows.csv --results-dir r").exits(2).says(message);
        assert!(!project.path("r").exists());
    }
}

#[test]
fn it_filters_by_suite_cell_metric_and_date_under_todays_names() {
    let project = project("aliases: {'e::was': 'e::red'}");
    store(&project, (0..5).map(|night| with_cell(record(night, 10.0), "was", Verdict::Fail)));
    let count =
        |flags: &str| project.owlet(&format!("export {flags}")).exits(0).stdout.lines().count() - 1;
    for (flags, rows) in [
        ("--cell e", 10),
        ("--cell 'e::r*' --suite nightly", 5),
        ("--metric 't*' --since 2026-01-02 --until 2026-01-04", 3),
        ("--cell e::c --cell e::red --until 2026-01-01", 2),
        ("--since 2027-01-01", 0),
    ] {
        assert_eq!(count(flags), rows, "{flags}");
    }
    project.owlet("export --cell e::was").exits(0).says("no row matches");
    project.owlet("export --suite nigtly").exits(2).says("choose one of: nightly");
    project.owlet("export --since 2026-01-02 --until 2026-01-01").exits(2).says("swap them");
    project.owlet("export --since 1/2/2026").exits(2).says("like 2026-01-31");
    by_hand(&project, || _ = project.write("hand/results/2026-01-03.json", "{"));
    let damaged = project.owlet("export").exits(2).says("2026-01-03.json is left out");
    assert_eq!(damaged.stdout.lines().count(), 1 + 8);
}

#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_none() {
    let project = awkward();
    let shell = |line: &str| {
        support::Finish::finish(project.program("bash").args([
            "-o",
            "pipefail",
            "-c",
            line,
            support::OWLET,
        ]))
    };
    shell("$0 export --results-dir r > /dev/full").exits(2).says("cannot write the rows");
    assert_eq!(shell("$0 export --results-dir r | true").exits(0).stderr, "");
}

#[test]
fn a_workloads_page_offers_the_rows_that_export_gives() {
    let project = awkward();
    project.write("r/2026-01-02.json", record(1, 3.0).to_json());
    project.owlet_on(1, "dashboard --results-dir r --out-dir site").exits(0);
    let page = project.read("site/suites/nightly/w-e.html");
    assert!(
        page.contains(r#"<a href="w-e.csv" download>"#)
            && page.contains("owlet export --suite nightly --cell e<")
    );
    assert_eq!(
        project.read("site/suites/nightly/w-e.csv"),
        rows(&project, "--suite nightly --cell e")
    );
}
