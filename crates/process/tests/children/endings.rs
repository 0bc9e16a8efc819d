use std::time::Duration;

use owlet_process::{Command, Ending, Interrupt};

use crate::{AMPLE, is_running, sh, written};

const SHORT: Duration = Duration::from_millis(50);
/// Ignores TERM, says so in the file `pid`, and holds the pipe.
const STUBBORN: &str = r#"sh -c 'trap "" TERM; echo $$ > pid; exec sleep 600'"#;
const AWAIT_PID: &str = "until [ -s pid ]; do sleep 0.01; done";

async fn ending(command: Command) -> Ending {
    command.run(&Interrupt::never()).await.ending
}

#[tokio::test]
async fn endings_are_told_apart() {
    assert_eq!(ending(sh("exit 200")).await, Ending::Exited(200));
    assert_eq!(ending(sh("kill -KILL $$")).await, Ending::Signalled(9));
    let polite =
        Command::new(["sh", "-c", "trap 'exit 0' TERM; sleep 600 & wait"], SHORT).grace(SHORT);
    assert_eq!(ending(polite).await, Ending::TimedOut);
}

#[tokio::test]
async fn a_failure_to_start_names_its_cause() {
    let cases = [
        (Command::new(["no-such-program"], AMPLE), "no program `no-such-program` on PATH"),
        (Command::new(["./absent"], AMPLE), "`./absent` does not exist"),
        (Command::new(["/dev/null"], AMPLE), "is not executable"),
        (Command::new([""; 0], AMPLE), "the command is empty"),
        (sh("true").cwd("/no/such/folder"), "the folder /no/such/folder"),
        (sh("true").log("/dev/null/log"), "cannot write its log /dev/null/log"),
    ];
    for (command, cause) in cases {
        let ending = ending(command).await;
        assert!(matches!(&ending, Ending::NotStarted(why) if why.contains(cause)), "{ending}");
    }
}

#[tokio::test]
async fn a_worker_is_killed_after_its_parent_has_passed() {
    let dir = tempfile::tempdir().unwrap();
    let command = sh(&format!("{STUBBORN} & {AWAIT_PID}")).cwd(dir.path()).grace(SHORT);
    assert_eq!(ending(command).await, Ending::Exited(0));
    assert!(!is_running(&dir.path().join("pid")).await);
}

/// Runs `script` until it has written `pid`, raises the interrupt, and checks that the process is
/// gone.
async fn assert_interrupt_ends(script: &str, grace: Duration, raises: usize) -> String {
    let (dir, interrupt) = (tempfile::tempdir().unwrap(), Interrupt::never());
    let (command, pid) = (sh(script).cwd(dir.path()).grace(grace), dir.path().join("pid"));
    let raise = async {
        written(&pid).await;
        (0..raises).for_each(|_| interrupt.raise());
    };
    let (finished, ()) = tokio::join!(command.run(&interrupt), raise);
    assert_eq!((finished.ending, finished.unkillable), (Ending::Interrupted, false));
    assert!(!is_running(&pid).await);
    finished.tail
}

#[tokio::test]
async fn u22_a_worker_that_ignores_term_is_killed_though_its_parent_died() {
    assert_interrupt_ends(&format!("{STUBBORN} & wait"), SHORT, 1).await;
}

#[tokio::test]
async fn a_second_interrupt_does_not_wait_for_the_grace_period() {
    assert_interrupt_ends(STUBBORN, Duration::MAX, 2).await;
}

#[tokio::test]
async fn term_comes_first_unless_there_is_no_grace() {
    let script =
        "trap 'echo tidied; exit' TERM; echo $$ > pid; while :; do sleep 0.05 & wait; done";
    assert_eq!(assert_interrupt_ends(script, AMPLE, 1).await, "tidied");
    assert_eq!(assert_interrupt_ends(script, Duration::ZERO, 1).await, "");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_worker_in_a_session_of_its_own_is_found() {
    // By ancestry, though it has dropped its environment.
    assert_interrupt_ends(&format!("env -u OWLET_LINEAGE setsid {STUBBORN} & wait"), SHORT, 1)
        .await;
    // By its environment, though it is an orphan.
    let dir = tempfile::tempdir().unwrap();
    let command = sh(&format!("(setsid {STUBBORN} &); {AWAIT_PID}")).cwd(dir.path()).grace(SHORT);
    assert_eq!(ending(command).await, Ending::Exited(0));
    assert!(!is_running(&dir.path().join("pid")).await);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_daemon_that_is_let_go_cannot_hang_us_by_holding_the_pipe() {
    let dir = tempfile::tempdir().unwrap();
    let command = sh(&format!("(setsid {STUBBORN} &); {AWAIT_PID}; echo done")).cwd(dir.path());
    let finished = command.env_remove(owlet_process::LINEAGE).run(&Interrupt::never()).await;
    assert_eq!(finished.tail, "done");
    assert_eq!(ending(sh("kill -KILL $(cat pid)").cwd(dir.path())).await, Ending::Exited(0));
}

#[tokio::test]
async fn a_dropped_run_kills_its_child() {
    let (dir, interrupt) = (tempfile::tempdir().unwrap(), Interrupt::never());
    let (command, pid) = (sh(STUBBORN).cwd(dir.path()), dir.path().join("pid"));
    tokio::select! {
        finished = command.run(&interrupt) => panic!("{finished:?}"),
        () = written(&pid) => (),
    }
    let gone = async { while is_running(&pid).await {} };
    tokio::time::timeout(AMPLE, gone).await.unwrap();
}

#[tokio::test]
async fn nothing_starts_after_an_interrupt() {
    let interrupt = Interrupt::never();
    interrupt.raise();
    let finished = sh("echo started").run(&interrupt).await;
    assert_eq!((finished.ending, finished.cpu), (Ending::Interrupted, None));
}

#[tokio::test]
async fn usage_is_that_of_the_child() {
    let finished =
        sh("dd if=/dev/zero of=/dev/null bs=100000k count=1").run(&Interrupt::never()).await;
    assert!(
        (100_000_000..400_000_000).contains(&finished.peak_memory_bytes.unwrap()),
        "{finished:?}"
    );
    assert!(finished.cpu.unwrap() > Duration::ZERO);
}
