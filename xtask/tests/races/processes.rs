//! Children that misbehave.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use support::{eventually, is_running};

use super::*;

#[test]
fn a_hang_shows_its_warning_and_leaves_no_process() {
    let project = machine(
        "echo '[rj warn] unimplemented instruction' >&2; trap '' TERM; sleep 600 & echo $! > pid; wait",
    );
    drive(&project, "--count 1 --timeout 4")
        .exits(1)
        .says("bench timed out after 4 s: [rj warn] unimplemented instruction");
    let result = result(&project, "case-0001");
    assert_eq!(
        json!([result["reason"], result["exit_code"]]),
        json!(["bench timed out after 4 s", 124])
    );
    assert!(!is_running(&project.read("pid")));
}

#[test]
fn a_hung_converter_has_its_own_deadline() {
    let project = machine("pass");
    project.script("bin/python3", "sleep 600");
    drive(&project, "--count 1 --timeout 0.2")
        .exits(1)
        .says("input conversion timed out after 0.2 s");
}

#[test]
fn a_grandchild_that_holds_the_log_delays_nothing() {
    let project = machine("sleep 600 & echo $! > pid; pass");
    drive(&project, "--count 1").exits(0);
    assert!(!is_running(&project.read("pid")));
}

/// A warning amid this much output on each side, in the log that we write, and a race in the
/// emulator's own.
fn flood(bytes: u64) -> Project {
    let project = machine(&format!(
        r#"flood() {{ yes "$(printf %4000s | tr ' ' x)" | head -c {bytes}; echo; }}
        dispatch
        if [ $id = case-0001 ]; then flood; echo '[rj warn] buried'; flood
        else {{ flood; printf 'RACE kernel=buried\nEND_RACE\n'; flood; }} >> "$dir/race.log"; fi
        row"#
    ));
    project.write(
        "matrix.yaml",
        "entries: [{name: flood, rocjitsu: {config: gfx950.json, count: 2, timeout_sec: 900}}]",
    );
    project.owlet("run --matrix matrix.yaml --gpus none --work-dir work --out run.json").exits(1);
    let reasons: Vec<_> =
        project.record("run.json").rows.into_iter().flat_map(|row| row.reasons).collect();
    assert!(
        reasons[0].ends_with("[rj warn] buried") && reasons[1].ends_with("a race in buried"),
        "{reasons:?}"
    );
    for log in ["case-0001/bench.log", "case-0002/race.log"] {
        assert!(
            project.path(&format!("work/flood/reports/{log}")).metadata().unwrap().len() < 17 << 20
        );
    }
    project
}

#[test]
fn a_finding_is_seen_even_in_the_part_of_a_log_that_is_dropped() {
    let project = flood(10 << 20);
    assert!(!project.read("work/flood/reports/case-0001/bench.log").contains("buried"));
}

#[test]
#[ignore = "writes 2 GB"]
fn a_gigabyte_of_output_takes_little_memory() {
    let peak = flood(500_000_000).record("run.json").jobs[0].peak_memory_bytes.unwrap();
    assert!(peak < 100 << 20, "{peak}");
}

#[test]
fn an_interrupt_keeps_the_finished_cases_and_leaves_no_process() {
    let project = machine(
        r#"[ $id = case-0001 ] || { sleep 600 & echo $! > $id.new; mv $id.new $id.pid; wait; }; pass"#,
    );
    let mut command = project.command("rocjitsu --config gfx950.json --reports out --workers 2");
    let owlet = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let pids = ["case-0002.pid", "case-0003.pid"];
    eventually("two cases hang", || pids.iter().all(|name| project.path(name).exists()));
    kill_process(Pid::from_child(&owlet), Signal::INT).unwrap();
    let ended = Finished::from(owlet.wait_with_output().unwrap());
    ended
        .exits(2)
        .says("3 of 100 cases: 1 passed, 0 failed, 0 unsupported, 2 interrupted (incomplete)");
    assert!(pids.iter().all(|name| !is_running(&project.read(name))));
    assert_eq!(project.json("out/summary.json")["complete"], false);
    assert_eq!(project.json("out/cases.json")[2]["result"]["outcome"], "interrupted");
}
