use std::fs;

use owlet_process::{Command, Interrupt, Stream, is_token, log_tail, settle_log};

use crate::{AMPLE, sh};

#[tokio::test]
async fn the_log_has_both_streams_in_order() {
    let dir = tempfile::tempdir().unwrap();
    let log = dir.path().join("new/job.log");
    let finished = sh("echo a; echo b >&2; echo c").log(&log).run(&Interrupt::never()).await;
    assert_eq!(fs::read_to_string(log).unwrap(), "a\nb\nc\n");
    assert_eq!(finished.tail, "a\nb\nc");
    assert_eq!(
        sh("echo a; echo b >&2; echo c").merged().capture(&Interrupt::never()).await.stdout,
        "a\nb\nc\n"
    );
}

#[tokio::test]
async fn a_long_log_keeps_head_and_tail_and_a_watcher_sees_the_middle() {
    let dir = tempfile::tempdir().unwrap();
    let (ours, theirs) = (dir.path().join("ours"), dir.path().join("theirs"));
    let script = "{ echo first; yes noise | head -n 50000; echo RACE; yes noise | head -n 50000; printf last; } | tee theirs";
    let mut seen = Vec::new();
    let watch =
        |stream, line: &str| seen.extend((line != "noise").then(|| (stream, line.to_owned())));
    let finished = sh(script)
        .cwd(dir.path())
        .log(&ours)
        .log_limit(24)
        .watch_lines(&Interrupt::never(), watch)
        .await;
    assert_eq!(seen, ["first", "RACE", "last"].map(|line| (Stream::Stdout, line.to_owned())));
    assert_eq!(finished.tail, "noise\n".repeat(19) + "last");
    assert_eq!(log_tail(&theirs).unwrap(), finished.tail);
    settle_log(&theirs, 24, &secrets::Secrets::default()).unwrap();
    for log in [ours, theirs] {
        assert_eq!(
            fs::read_to_string(log).unwrap(),
            "first\nnoise\n\n[owlet: 599991 bytes left out]\ne\nnoise\nlast"
        );
    }
}

#[tokio::test]
async fn input_larger_than_a_pipe_passes_through() {
    let input = "0123456789".repeat(100_000);
    let captured =
        sh("cat; echo warning >&2").stdin(input.clone()).capture(&Interrupt::never()).await;
    assert!(captured.stdout == input && captured.finished.succeeded() && !captured.cut);
    assert_eq!(captured.stderr, "warning\n");
    assert!(sh("true").stdin(input).run(&Interrupt::never()).await.succeeded());
}

#[tokio::test]
async fn there_is_no_input_unless_it_is_given() {
    assert_eq!(
        sh("cat; echo $A").env("A", "end").capture(&Interrupt::never()).await.stdout,
        "end\n"
    );
}

#[tokio::test]
async fn pwd_names_the_childs_own_folder() {
    let printenv = Command::new(["printenv", "PWD"], AMPLE).cwd("/dev");
    assert_eq!(printenv.run(&Interrupt::never()).await.tail, "/dev");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_is_reported_and_does_not_stop_the_child() {
    let finished = sh("echo a; echo b").log("/dev/full").run(&Interrupt::never()).await;
    assert!(finished.succeeded() && finished.log_error.is_some());
    assert_eq!(finished.tail, "a\nb");
}

#[test]
fn only_githubs_tokens_are_withheld() {
    assert!(
        ["GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"]
            .into_iter()
            .all(is_token)
    );
    assert!(!["HF_TOKEN", "GITHUB_SHA"].into_iter().any(is_token));
}
