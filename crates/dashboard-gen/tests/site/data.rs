//! `data.json`, `status.json` and the badge.

use std::fs;

use eval_model::suite::Suite;
use serde_json::json;

use crate::support::{Scratch, assert_has, daily, failed, night, refused, timed};

#[test]
fn status() {
    let rows = vec![timed("gemm::f32", 4.0, 5.0), failed("gemm::f16", "wrong")];
    let site = Scratch::on(1)
        .with(Suite { advisory: true, ..daily("canary") }, [refused(1)])
        .with(daily("nightly"), [night(1, rows)])
        .built();
    insta::assert_snapshot!(site.read("status.json"));
    assert_has(&site.read("badge.svg"), &["nightly: failing"]);
    assert_has(&site.read("suites/canary/badge.svg"), &["canary: broken machine"]);
}

#[test]
fn documents_are_unchanged_but_valid() {
    let site = Scratch::on(1).with(daily("nightly"), [night(0, Vec::new()), night(1, Vec::new())]);
    let start = "\u{feff}{\"sum\":   18446744073709551615, \"loss\": NaN, \"name\": \"NaN\",";
    site.write(
        "results/nightly/100-1.json",
        &night(0, Vec::new()).to_json().replacen('{', start, 1),
    );
    let site = site.built();
    assert_has(
        &site.read("data.json"),
        &["{\"sum\":   18446744073709551615, \"loss\": null, \"name\": \"NaN\","],
    );
    assert_eq!(site.json("data.json")[1]["owlet"]["run_id"], "101-1");
    assert_eq!(site.read("ci/data.json"), site.read("data.json"));
}

#[test]
fn documents_are_cut_at_their_limit_and_the_status_says_so() {
    let site = Scratch::on(2).with(daily("nightly"), (0..3).map(|day| night(day, Vec::new())));
    fs::File::options()
        .write(true)
        .open(site.path("results/nightly/100-1.json"))
        .unwrap()
        .set_len(50_000_000)
        .unwrap();
    let site = site.built();
    assert_eq!(site.json("data.json").as_array().unwrap().len(), 2);
    let status = &site.json("status.json")["owlet"];
    assert_eq!(status["data_truncated"], true);
    assert_eq!(
        status["suites"]["nightly"]["data"],
        json!({"path": "data.json", "runs": 2, "truncated": true})
    );
}
