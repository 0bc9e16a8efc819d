//! Our requests against GitHub's description, and our files against mlir-aie's.

use std::collections::BTreeSet;

use eval_model::ci_health::{SHOWN_DAYS, Snapshot, Trend};
use github_client::Client;
use serde_json::{Value, json};

use crate::scene::{Scene, hours_ago};
use crate::support::{component, reference};

fn collected() -> Snapshot {
    let scene = Scene::busy();
    scene.collect(0.0, "").exits(0);
    Snapshot::from_json(&scene.project.read("snapshot.json")).unwrap()
}

/// Every path to a value, with the items of a list and the workflows of a trend taken as one.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    let name = |key: &str| {
        if key.ends_with(".yml") { format!("{path}.*") } else { format!("{path}.{key}") }
    };
    let mut found: BTreeSet<String> = match value {
        Value::Object(map) => {
            map.iter().flat_map(|(key, value)| fields(value, &name(key))).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| fields(item, path)).collect(),
        _ => BTreeSet::new(),
    };
    found.insert(path.to_owned());
    found
}

#[test]
fn the_trend_has_each_days_last_snapshot_and_a_gap_for_an_error() {
    let snapshot = collected();
    let at =
        |age: f64| Snapshot { generated_at: hours_ago(age).parse().unwrap(), ..snapshot.clone() };
    let mut newest = at(-1.0);
    newest.merge_time.error = Some("refused".into());
    let all: Vec<_> =
        [newest].into_iter().chain((0..200).map(|day| at(f64::from(day) * 24.0))).collect();
    let points = Trend::of(&all).unwrap().points;
    let [.., before, last] = &points[..] else { panic!() };
    assert_eq!(
        (points.len(), &*last.date, last.merge.merged, before.merge.merged),
        (SHOWN_DAYS, "2026-01-31", None, Some(3))
    );
    assert_eq!(last.critical["ci.yml"].main, Some(0.6));
    assert!(
        Snapshot::from_json(r#"{"schema": 2}"#).unwrap_err().to_string().contains("newer Owlet")
    );
}

#[test]
#[ignore = "needs the reference data"]
fn our_files_have_the_fields_of_mlir_aies() {
    let theirs = |name: &str| {
        std::fs::read_to_string(reference(&format!("mlir-aie/data/ci-health/{name}"))).unwrap()
    };
    let snapshot = collected();
    for (name, ours) in
        [("status.json", json!(snapshot)), ("history.json", json!(Trend::of(&[snapshot])))]
    {
        let wanted = fields(&serde_json::from_str(&theirs(name)).unwrap(), "");
        assert_eq!(Vec::from_iter(wanted.difference(&fields(&ours, ""))), [""; 0], "{name}");
    }
    // Their status.json gives the last point of their history.json.
    let derived = json!(Trend::of(&[Snapshot::from_json(&theirs("status.json")).unwrap()]));
    let history: Value = serde_json::from_str(&theirs("history.json")).unwrap();
    assert_eq!(derived["points"][0]["merge"], history["points"][1]["merge"]);
    for (file, figures) in derived["points"][0]["critical"].as_object().unwrap() {
        assert_eq!(figures, &history["points"][1]["critical"][file]);
    }
}

#[tokio::test]
#[ignore = "needs Prism"]
async fn every_request_passes_prism() {
    let (prism, scene) = (component("OWLET_TEST_PRISM"), Scene::busy());
    // Prism's answers are GitHub's own examples.
    scene.collect_from(&prism, 0.0, "--no-publish").exits(0);
    assert!(!scene.project.read("snapshot.json").contains("\"error\""), "{:#}", scene.snapshot());

    // Those lead to few calls, so the ones that a busy repository causes are sent again.
    for index in 0..1000 {
        scene.run("ci.yml", "pull_request", f64::from(index) / 4.0, "success", json!({}));
    }
    scene.collect(0.0, "--no-publish").exits(0);
    let calls = scene.github.state().calls.clone();
    assert!(calls.iter().any(|call| call.path.ends_with("annotations")));
    assert!(
        calls
            .iter()
            .any(|call| call.query.get("created").is_some_and(|range| range.contains("..")))
    );
    let client = Client::new(&prism, "o/r", "made-up-token").unwrap();
    for call in calls {
        let query: Vec<_> = call.query.iter().map(|(key, value)| (&**key, &**value)).collect();
        client
            .pages::<Value>(&call.path, &query)
            .next()
            .await
            .unwrap_or_else(|error| panic!("{call:?}: {error}"));
    }
    let invalid = client.pages::<Value>("pulls", &[("state", "merged")]).next().await;
    assert_eq!(invalid.unwrap_err().status(), Some(422), "Prism does not check requests");
}
