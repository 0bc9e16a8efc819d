//! Names stay text, and a build destroys nothing.

use std::fs;
use std::os::unix::fs::symlink;

use eval_model::suite::Suite;
use eval_model::{Metric, Row};

use crate::support::{Scratch, assert_has, daily, dashboard, failed, night, timed};

const MARKUP: &str = "<script>alert(\"x\")</script>'\"><img src=x onerror=alert(1)>";

/// Markup, quotes and `../` wherever a workload or a configuration can put them.
pub(crate) fn awkward_site() -> Scratch {
    let record = |day: i64| {
        let mut row = failed(&format!("../../{MARKUP}::../{MARKUP}"), MARKUP);
        row.metrics.insert(MARKUP.into(), Metric::new(day as f64).with_unit(MARKUP));
        row.params.insert(MARKUP.into(), MARKUP.into());
        row.details.insert(
            "sanitizer".into(),
            serde_json::json!({"checks": [{"findings": [{"message": MARKUP}]}, 7]}),
        );
        (row.log, row.files) = (
            Some("report.html".into()),
            vec!["../../../secret".into(), "link".into(), "/etc/hostname".into()],
        );
        let long =
            timed(&format!("{}::{}", "w".repeat(400), "c".repeat(4000)), 1.0 + day as f64, 9.0);
        let mut record = night(
            day,
            vec![
                row,
                long,
                timed("GEMM::a", 1.0, 2.0),
                timed("gemm::a", 1.0, 2.0),
                timed("index::#?%", 1.0, 2.0),
            ],
        );
        (record.commit, record.repo_url) =
            (Some(MARKUP.into()), Some("javascript:alert(1)//".into()));
        record.run_url = Some(format!("javascript:{MARKUP}"));
        record.toolchain.insert(MARKUP.into(), format!("{MARKUP}{day}"));
        record
    };
    let about = Some(format!(
        "{MARKUP}\n\n[a](javascript:alert(1)) ![b](https://outside.example/b.png) [c](//outside.example)"
    ));
    let sources = [(MARKUP.to_owned(), "javascript:alert(1)".to_owned())].into();
    let mut site = Scratch::on(1).with(
        Suite { area: Some(MARKUP.into()), about, sources, ..daily("nightly") },
        (0..2).map(record),
    );
    site.site.title = Some(MARKUP.into());
    site.write("files/nightly/101-1/report.html", MARKUP);
    symlink(site.write("secret", "hunter2"), site.path("files/nightly/101-1/link")).unwrap();
    site
}

#[test]
fn names_stay_text() {
    let site = awkward_site().built();
    assert_has(&site.text("index.html"), &[&format!("../../{MARKUP}::../{MARKUP}")]);
    for file in site
        .files()
        .iter()
        .filter(|file| file.extension().is_some_and(|end| end == "html" || end == "svg"))
    {
        let page = fs::read_to_string(file).unwrap();
        for live in ["<script>", "<img src=x", "\"javascript:", "outside.example"] {
            assert!(!page.contains(live), "{live} in {}", file.display());
        }
    }
    let lowercase: std::collections::HashSet<_> =
        site.files().iter().map(|file| file.to_string_lossy().to_lowercase()).collect();
    assert_eq!(lowercase.len(), site.files().len());
}

#[test]
fn kept_files_are_plain_text_and_come_from_their_own_folder_only() {
    let site = awkward_site().built();
    let kept: Vec<_> =
        site.files().into_iter().filter(|file| file.starts_with(site.path("site/files"))).collect();
    assert_eq!(kept, [site.path("site/files/nightly/101-1/report.html.txt")]);
}

#[test]
fn a_folder_that_is_not_ours_is_left_alone() {
    let site = Scratch::on(0);
    site.write("site/index.html", "mine");
    let error = dashboard::build(&site.site, &site.path("site")).unwrap_err();
    assert_has(&error.to_string(), &["is not a site that Owlet built"]);
    assert_eq!(site.files(), [site.path("site/index.html")]);
    assert!(dashboard::build(&site.site, &site.path("site/index.html")).is_err());
    assert_eq!(site.read("index.html"), "mine");
}

#[test]
fn a_rebuild_drops_old_pages_and_keeps_what_others_added() {
    let site = Scratch::on(0).with(daily("nightly"), [night(0, vec![timed("a::b", 1.0, 2.0)])]);
    fs::create_dir(site.path("site")).unwrap();
    let mut site = site.built();
    site.write("site/CNAME", "results.example");
    site.site.suites.clear();
    let site = site.built();
    assert_eq!(site.read("CNAME"), "results.example");
    assert!(!site.path("site/suites").exists());
}

#[test]
fn a_failed_build_leaves_the_old_site_whole() {
    let site = Scratch::on(0).with(daily("nightly"), [night(0, Vec::<Row>::new())]).built();
    let before = (site.files(), site.read("data.json"));
    fs::remove_dir_all(site.path("results")).unwrap();
    assert_has(
        &dashboard::build(&site.site, &site.path("site")).unwrap_err().to_string(),
        &["cannot read", "100-1.json"],
    );
    assert_eq!((site.files(), site.read("data.json")), before);
    assert_eq!(fs::read_dir(site.path("")).unwrap().count(), 1, "a draft was left behind");
}
