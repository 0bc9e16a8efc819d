//! Evaluations as a library, with real processes.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use eval_model::suite::Suite;
use eval_model::{History, Record, Status, Timestamp};
use owlet_evaluator::{Clock, Environment, Evaluation, Event, Origin, Placement, Rerun, Selection};
use planner::{Config, Overrides};

const CONFIG: &str = r#"
suites:
  nightly:
    matrix: MATRIX
    setup: [{name: build, command: [sh, -c, 'cp source built']}]
    toolchain: {side: [sh, -c, 'echo $SIDE']}
"#;

const MATRIX: &str = "
entries:
  - {name: bench, command: [./bench.sh], results: [{format: cells, path: cells.jsonl}]}
  - {name: inner, command: [test, -f, marker], cwd: inner}
";

/// It ends only once the other side's job has begun, so the two must run at the same time.
const BENCH: &str = r#"#!/bin/sh
touch "../began-$SIDE"
until [ -e ../began-base ] && [ -e ../began-head ]; do sleep 0.02; done
echo "{\"cell\": \"c\", \"passed\": true, \"metrics\": {\"size\": $(cat built)}}" > "$OWLET_OUT/cells.jsonl"
"#;

fn checkout(root: &Path, source: &str) {
    use std::os::unix::fs::PermissionsExt;
    fs::create_dir_all(root.join("inner")).unwrap();
    for (name, text) in [("source", source), ("inner/marker", ""), ("bench.sh", BENCH)] {
        fs::write(root.join(name), text).unwrap();
    }
    fs::set_permissions(root.join("bench.sh"), fs::Permissions::from_mode(0o755)).unwrap();
}

async fn evaluate(suite: &Suite, root: &Path, side: &str) -> (Record, Vec<String>) {
    let told = RefCell::new(Vec::new());
    let listener = |event: Event<'_>| match event {
        Event::Stage { name, .. } => told.borrow_mut().push(name.to_owned()),
        Event::Ended { job, .. } => told.borrow_mut().push(job.id()),
        _ => {}
    };
    let variables = [("SIDE".to_owned(), side.to_owned())].into();
    let evaluation = Evaluation {
        root,
        suite,
        selection: Selection::default(),
        placement: Placement { gpus: Some("none".to_owned()), ..Placement::default() },
        origin: &Origin { clock: Clock::Fixed(Timestamp::UNIX_EPOCH), ..Origin::default() },
        environment: Environment { variables, ..Environment::default() },
        rerun: Rerun::Line("again".to_owned()),
        past: Some(&History::default()),
        work_dir: &root.join("work"),
        out: &root.join("record.json"),
        listener: &listener,
    };
    (evaluation.run().await.unwrap(), told.take())
}

#[tokio::test]
async fn two_roots_are_evaluated_at_once_in_one_process() {
    let scratch = tempfile::tempdir().unwrap();
    let [config, matrix, base, head] =
        ["owlet.yaml", "matrix.yaml", "base", "head"].map(|name| scratch.path().join(name));
    fs::write(&config, CONFIG.replace("MATRIX", matrix.to_str().unwrap())).unwrap();
    fs::write(&matrix, MATRIX).unwrap();
    checkout(&base, "1");
    checkout(&head, "2");
    let suite = Config::load(Some(&config)).unwrap().suite(None, &Overrides::default()).unwrap();
    let here = std::env::current_dir().unwrap();

    let both = tokio::join!(evaluate(&suite, &base, "base"), evaluate(&suite, &head, "head"));

    for ((record, told), (side, size)) in
        [both.0, both.1].into_iter().zip([("base", 1), ("head", 2)])
    {
        assert_eq!(record.status(), Status::Recording, "{:?}", record.rows);
        assert_eq!(record.rows[0].metrics["size"].value, size.into());
        assert_eq!(record.rows[0].source.as_deref(), Some("work/bench/cells.jsonl"));
        assert_eq!(
            (&*record.toolchain["side"], record.generated_at),
            (side, Timestamp::UNIX_EPOCH)
        );
        assert_eq!(told, ["build", "bench", "inner"]);
    }
    assert_eq!(std::env::current_dir().unwrap(), here);
}
