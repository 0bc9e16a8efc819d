//! Against the real cluster of `.ci/slurm.sh`: two nodes with two pretend GPUs each.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use eval_model::{FailureKind, Record, Verdict};
use rustix::process::{Pid, Signal, kill_process};

use crate::containers::{HANG, assert_work_stopped, with_docker};
use crate::support::{Finish, Finished, Project, component, eventually, is_running, repository};
use crate::{RUN, assert_failed, ctrl_c, entry, job, kill_outright, meanwhile, project, row};

/// Exits 0 when it is told to stop, which only its state gives away.
const POLITE: &str = r#"trap "exit 0" TERM; echo $SLURM_JOB_ID > ready; sleep 600 & wait"#;
const UNTIL_GO: &str = "echo $SLURM_JOB_ID > ready; until [ -e go ]; do sleep 0.1; done";

/// A project with the whole cluster to itself.
struct OnCluster {
    project: Project,
    folder: String,
    _turn: MutexGuard<'static, ()>,
}

impl OnCluster {
    fn new(settings: &str, entries: &str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let cluster = Self {
            project: with_docker(project(settings, entries)),
            folder: component("OWLET_TEST_SLURM"),
            _turn,
        };
        cluster.repair();
        cluster
    }

    /// Starts whatever is not running, and resumes the nodes.
    fn repair(&self) {
        self.project
            .program(repository().join(".ci/slurm-up.sh"))
            .args(["start", &self.folder])
            .finish()
            .exits(0);
    }

    fn pointed(&self, mut command: Command) -> Command {
        command.env("SLURM_CONF", format!("{}/etc/slurm.conf", self.folder));
        command
    }

    fn owlet(&self) -> Command {
        self.pointed(self.project.command(&format!("{RUN} --executor slurm")))
    }

    fn shell(&self, script: &str) -> String {
        self.pointed(self.project.program("sh")).args(["-c", script]).finish().exits(0).stdout
    }

    fn signal_controller(&self, signal: Signal) -> String {
        let pid = std::fs::read_to_string(format!("{}/run/slurmctld.pid", self.folder)).unwrap();
        kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), signal).unwrap();
        pid
    }

    /// The record, having checked the exit status and that the queue is empty.
    #[track_caller]
    fn record(&self, finished: Finished, code: i32) -> Record {
        finished.exits(code);
        assert_eq!(self.shell("squeue -h"), "");
        self.project.record("run.json")
    }
}

#[test]
#[ignore = "needs Slurm"]
fn a_pass_describes_the_node_and_asks_for_what_is_configured() {
    let settings = "slurm: {partition: gpu, nodelist: n2, cpus_per_gpu: 24, memory_mb_per_gpu: 242144}, \
        preflight: [{name: node, command: [printenv, SLURMD_NODENAME], expect: n2}], provenance: {node: [printenv, SLURMD_NODENAME]}";
    let script = r#"echo "$SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $CUDA_VISIBLE_DEVICES $ODD ${HIP_VISIBLE_DEVICES-} ${GITHUB_TOKEN-}" > seen"#;
    let entries =
        entry("two", "min_gpus: 2, env: {ODD: \"a,b : it's\", CUDA_VISIBLE_DEVICES: '9'}", script)
            + &entry("every", "", "true");
    let cluster = OnCluster::new(settings, &entries);
    let misleading = [
        ("SBATCH_PARTITION", "closed"),
        ("SLURM_NTASKS", "4"),
        ("HIP_VISIBLE_DEVICES", "7"),
        ("GITHUB_TOKEN", "made-up"),
    ];
    let record = cluster.record(cluster.owlet().envs(misleading).finish(), 0);
    assert_eq!(cluster.project.read("seen"), "48 484288 0,1 a,b : it's  \n");
    assert_eq!((record.machine.host.as_deref(), &*record.provenance["node"]), (Some("n2"), "n2"));
    let two = job(&record, "two");
    assert!(
        two.node.as_deref() == Some("n2")
            && two.devices == ["0", "1"]
            && two.queue_wait_sec.is_some(),
        "{two:?}"
    );
    assert_eq!(job(&record, "every").devices, ["0", "1"]);
}

#[test]
#[ignore = "needs Slurm"]
fn a_jobs_own_failures_are_regressions() {
    let entries = [
        entry("exit", "min_gpus: 1", "echo last words; exit 200"),
        entry("timeout", "min_gpus: 1, timeout_sec: 2", POLITE),
        entry("crash", "min_gpus: 1", "kill -SEGV $$"),
        "- {name: absent, min_gpus: 1, command: [no-such-program]}\n".to_owned(),
        entry("nowhere", "min_gpus: 1, cwd: absent", "true"),
    ];
    let cluster = OnCluster::new("", &entries.concat());
    let record = cluster.record(cluster.owlet().finish(), 1);
    assert_failed(&record, "exit", FailureKind::Workload, "200");
    assert_failed(&record, "timeout", FailureKind::Timeout, "");
    assert_failed(&record, "crash", FailureKind::Workload, "signal 11");
    assert_failed(&record, "absent", FailureKind::NotStarted, "no-such-program");
    assert_failed(&record, "nowhere", FailureKind::NotStarted, "does not see the folder");
    assert!(cluster.project.read(".nightly-eval/_logs/exit.log").contains("last words"));
}

#[test]
#[ignore = "needs Slurm"]
fn an_outside_cancel_is_no_pass_though_the_job_exits_0() {
    let cluster = OnCluster::new("", &entry("cancelled", "min_gpus: 1", POLITE));
    let finished = meanwhile(&cluster.project, cluster.owlet(), |_| {
        drop(cluster.shell("scancel $(cat ready)"))
    });
    assert_failed(
        &cluster.record(finished, 2),
        "cancelled",
        FailureKind::Machine,
        "cancelled from outside",
    );
}

#[test]
#[ignore = "needs Slurm"]
fn running_and_pending_jobs_are_cancelled_when_owlet_is_killed() {
    let cluster =
        OnCluster::new("", &entry("hang", "min_gpus: 2, for_each: {n: [1, 2, 3]}", POLITE));
    meanwhile(&cluster.project, cluster.owlet(), kill_outright);
    eventually("the queue is empty", || cluster.shell("squeue -h").is_empty());
}

#[test]
#[ignore = "needs Slurm"]
fn a_log_that_slurm_wrote_is_masked() {
    let cluster = OnCluster::new("", &entry("leak", "min_gpus: 1", "echo $HF_TOKEN; exit 1"));
    let record = cluster.record(cluster.owlet().env("HF_TOKEN", "made-up-0123").finish(), 1);
    assert_failed(&record, "leak", FailureKind::Workload, "last output: REDACTED");
    assert_eq!(cluster.project.read(".nightly-eval/_logs/leak.log"), "REDACTED\n");
}

#[test]
#[ignore = "needs Slurm"]
fn an_impossible_request_is_a_broken_machine() {
    let entries = entry("wide", "min_gpus: 64", "true")
        + &entry("long", "min_gpus: 1, timeout_sec: 200000", "true");
    let cluster = OnCluster::new("", &entries);
    let record = cluster.record(cluster.owlet().finish(), 2);
    assert_failed(
        &record,
        "wide",
        FailureKind::Machine,
        "Requested node configuration is not available",
    );
    assert_failed(&record, "long", FailureKind::Machine, "PartitionTimeLimit");
}

#[test]
#[ignore = "needs Slurm"]
fn the_queue_has_its_own_deadline() {
    let cluster = OnCluster::new(
        "slurm: {partition: closed, queue_timeout_sec: 2}",
        &entry("never", "min_gpus: 1", "true"),
    );
    let record = cluster.record(cluster.owlet().finish().says("still queued after 2 s"), 2);
    assert_eq!(record.problems()[0].0, FailureKind::Machine);
}

#[test]
#[ignore = "needs Slurm"]
fn one_poll_serves_all_jobs_and_waiting_does_not_count_against_them() {
    let entries =
        entry("wait", "min_gpus: 2, timeout_sec: 6, for_each: {n: {from: 1, to: 10}}", "sleep 2");
    let cluster = OnCluster::new("", &entries);
    cluster.project.script("bin/squeue", r#"mkdir "$HOME/polling" || touch "$HOME/overlap"; date +%s >> "$HOME/polls"; /usr/bin/squeue "$@"; s=$?; rmdir "$HOME/polling"; exit $s"#);
    let record = cluster.record(cluster.owlet().finish(), 0);
    assert!(record.jobs.iter().any(|job| job.queue_wait_sec.unwrap() > 6.0), "{:#?}", record.jobs);
    let polls = cluster.project.read("polls");
    let seconds: Vec<&str> = polls.lines().collect();
    assert!(
        seconds.chunk_by(|a, b| a == b).all(|within_a_second| within_a_second.len() <= 3),
        "{polls}"
    );
    assert!(!cluster.project.path("overlap").exists());
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_survives_a_controller_restart() {
    let cluster = OnCluster::new("", &entry("steady", "min_gpus: 1", UNTIL_GO));
    let finished = meanwhile(&cluster.project, cluster.owlet(), |_| {
        let controller = cluster.signal_controller(Signal::TERM);
        eventually("the controller is down", || !is_running(&controller));
        cluster.project.write("go", "");
        // Long enough for a poll to give up.
        std::thread::sleep(Duration::from_secs(12));
        cluster.repair();
    });
    let record = cluster.record(finished, 0);
    assert!(
        row(&record, "steady").verdict == Verdict::Record && job(&record, "steady").seconds < 12.0
    );
}

#[test]
#[ignore = "needs Slurm"]
fn a_submission_whose_answer_is_lost_runs_once() {
    let cluster = OnCluster::new("", &entry("once", "min_gpus: 1", "echo ran >> runs"));
    let lose = "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1";
    cluster.project.script("bin/sbatch", &format!("/usr/bin/sbatch \"$@\" > /dev/null; {lose}"));
    cluster.record(cluster.owlet().finish(), 0);
    assert_eq!(cluster.project.read("runs"), "ran\n");
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_that_slurm_has_forgotten_is_judged_by_its_report() {
    let cluster = OnCluster::new(
        "",
        &(entry("good", "min_gpus: 1", "true") + &entry("bad", "min_gpus: 1", "exit 3")),
    );
    cluster
        .project
        .script("bin/squeue", r#"/usr/bin/squeue "$@" | sed -E '/\|(COMPLETED|FAILED)\|/d'"#);
    let record = cluster.record(cluster.owlet().finish(), 1);
    assert_eq!(row(&record, "good").verdict, Verdict::Record);
    assert_failed(&record, "bad", FailureKind::Workload, "3");
}

#[test]
#[ignore = "needs Slurm"]
fn a_node_failure_is_a_broken_machine() {
    let cluster = OnCluster::new("slurm: {nodelist: n1}", &entry("victim", "min_gpus: 1", POLITE));
    let fail_node = |_| drop(cluster.shell("scontrol update nodename=n1 state=down reason=test"));
    let finished = meanwhile(&cluster.project, cluster.owlet(), fail_node);
    assert_failed(&cluster.record(finished, 2), "victim", FailureKind::Machine, "lost its node");
}

#[test]
#[ignore = "needs Slurm"]
fn ctrl_c_cancels_running_and_pending_jobs() {
    let cluster =
        OnCluster::new("", &entry("many", "min_gpus: 2, for_each: {n: [1, 2, 3, 4]}", POLITE));
    let finished = meanwhile(&cluster.project, cluster.owlet(), |owlet| {
        eventually("all four are submitted", || cluster.shell("squeue -h").lines().count() == 4);
        ctrl_c(owlet);
    });
    let record = cluster.record(finished, 2);
    assert_eq!((record.counts().skip, record.problems()[0].0), (4, FailureKind::Interrupted));
}

#[test]
#[ignore = "needs Slurm"]
fn work_in_a_container_gets_the_allocated_gpu_and_ends_with_its_job() {
    for container in ["{exec: box}", "{image: 'lib:1'}"] {
        let pass = entry("pass", "min_gpus: 2", "echo $INSIDE $CUDA_VISIBLE_DEVICES > seen");
        let entries = pass + &entry("hang", "min_gpus: 1, needs: [pass]", HANG);
        let cluster = OnCluster::new(&format!("container: {container}"), &entries);
        let finished = meanwhile(&cluster.project, cluster.owlet(), |_| {
            drop(cluster.shell("squeue -h -o %i | xargs scancel"))
        });
        let record = cluster.record(finished, 2);
        assert_eq!(cluster.project.read("seen"), "yes 0,1\n");
        assert_eq!(job(&record, "pass").image_digest.as_deref(), Some("lib@sha256:2222"));
        assert_failed(&record, "hang", FailureKind::Machine, "cancelled from outside");
        assert_work_stopped(&cluster.project);
    }
}
