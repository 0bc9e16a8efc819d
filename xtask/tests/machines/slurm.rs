//! Against the real cluster of `.ci/slurm.sh`: two nodes with two pretend GPUs each.
//!
//! With `OWLET_TEST_SLURM_USER`, Owlet runs as that user id instead of root.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use eval_model::{FailureKind, Record, Verdict};
use rustix::process::{Pid, Signal, kill_process};

use crate::containers::{HANG, assert_work_stopped, with_docker};
use crate::health::{ERRORS, HOT, disturbance, with_gpus};
use crate::podman::{AMD_TOPOLOGY, Engine, SHOW_AMD_GPU, pretend_amd};
use crate::support::{
    Finish, Finished, OWLET, Project, component, eventually, is_running, repository,
};
use crate::{RUN, assert_failed, ctrl_c, entry, job, kill_outright, meanwhile, project, row};

/// Exits 0 when it is told to stop, which only its state gives away.
const POLITE: &str = r#"trap "exit 0" TERM; echo $SLURM_JOB_ID > ready; sleep 600 & wait"#;
const NOBODY: u32 = 65534;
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
        match std::env::var("OWLET_TEST_SLURM_USER") {
            Ok(user) => self.owlet_as(user.parse().unwrap()),
            Err(_) => self.owlet_as_root(),
        }
    }

    /// The user gets the project, and a copy of the binary, which may lie in root's home.
    fn owlet_as(&self, user: u32) -> Command {
        self.shell(&format!("cp {OWLET} bin/owlet && chown -R {user}:{user} ."));
        let mut command = self.pointed(self.project.program(self.project.path("bin/owlet")));
        command.args(RUN.split(' ')).args(["--executor", "slurm"]).uid(user).gid(user);
        command
    }

    fn owlet_as_root(&self) -> Command {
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
        assert_eq!(self.shell("squeue -h --all"), "");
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

#[test]
#[ignore = "needs Slurm"]
fn a_job_in_a_hidden_partition_is_followed_to_its_end() {
    let cluster = OnCluster::new("slurm: {partition: hidden}", &entry("slow", "", "sleep 3"));
    let record = cluster.record(cluster.owlet_as(NOBODY).finish(), 0);
    assert_eq!(job(&record, "slow").devices, ["0", "1"]);
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_that_is_declared_lost_is_cancelled() {
    let cluster = OnCluster::new("", &entry("lost", "min_gpus: 1", POLITE));
    cluster.project.script("bin/squeue", r#"/usr/bin/squeue "$@" | sed /^owlet-lost/d"#);
    cluster.owlet().finish().exits(2).says("is lost");
    eventually("the job has ended", || cluster.shell("/usr/bin/squeue -h").is_empty());
}

#[test]
#[ignore = "needs Slurm"]
fn an_entry_without_min_gpus_is_never_left_without_gpus_unasked() {
    let devices = |slurm: &str, code| {
        let cluster = OnCluster::new(&format!("slurm: {{{slurm}}}"), &entry("tests", "", "true"));
        cluster.shell("scontrol update partitionname=cpu default=yes");
        let finished = cluster.owlet().finish();
        cluster.shell("scontrol update partitionname=gpu default=yes");
        let record = cluster.record(finished, code);
        (job(&record, "tests").devices.len(), row(&record, "tests").reasons.concat())
    };
    assert_eq!(devices("args: [--partition=gpu]", 0).0, 2);
    assert_eq!(devices("partition: cpu, args: [-p, gpu]", 0).0, 2);
    assert!(devices("", 2).1.contains("write `partition: gpu`, or `gpus: 0`"));
    assert_eq!(devices("gpus: 0", 0).0, 0);
}

#[test]
#[ignore = "needs Slurm"]
fn a_submit_limit_is_waited_out_within_the_queues_deadline() {
    let limited = |most: u32, settings| {
        let entries = entry("job", "min_gpus: 1, for_each: {n: [1, 2, 3, 4, 5]}", "sleep 1");
        let cluster = OnCluster::new(settings, &entries);
        let refusal =
            "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; touch $HOME/refused; exit 1";
        let sbatch = format!(
            r#"[ $(squeue -h | wc -l) -lt {most} ] || {{ {refusal}; }}; exec /usr/bin/sbatch "$@""#
        );
        cluster.project.script("bin/sbatch", &sbatch);
        let finished = cluster.owlet().finish();
        assert!(cluster.project.path("refused").exists());
        finished
    };
    limited(2, "").exits(0);
    limited(0, "slurm: {queue_timeout_sec: 2}")
        .exits(2)
        .says("still refused the job after 2 s: QOSMax");
}

#[test]
#[ignore = "needs Slurm"]
fn every_tool_is_told_of_the_cluster_that_the_arguments_name() {
    let cluster = OnCluster::new("slurm: {args: [-M, far]}", &entry("job", "", POLITE));
    // The real option needs an accounting database.
    let told = r#"case "$*" in *"-M far"* | *--clusters=far*) ;; *) exit 1 ;; esac
for word; do shift; case $word in -M | far | --clusters=far) ;; *) set -- "$@" "$word" ;; esac; done
exec /usr/bin/${0##*/} "$@""#;
    for tool in ["sbatch", "squeue", "sinfo", "scancel"] {
        cluster.project.script(&format!("bin/{tool}"), told);
    }
    meanwhile(&cluster.project, cluster.owlet(), ctrl_c).exits(2);
    assert_eq!(cluster.project.record("run.json").problems()[0].0, FailureKind::Interrupted);
    assert_eq!(cluster.shell("/usr/bin/squeue -h"), "");
}

#[test]
#[ignore = "needs Slurm"]
fn a_nodes_gpus_are_read_around_a_job() {
    let entries = entry("hot", "min_gpus: 2", "cp hot.xml gpu1.xml")
        + &entry("faulty", "min_gpus: 2, needs: [hot]", "cp errors.xml gpu0.xml");
    let mut cluster = OnCluster::new("", &entries);
    cluster.project = with_gpus(cluster.project);
    cluster.project.write("hot.xml", HOT).write("errors.xml", ERRORS).write("gpu3.xml", ERRORS);
    let record = cluster.record(cluster.owlet().finish(), 2);
    assert_eq!(disturbance(&record, "hot").as_deref(), Some("GPU 1 had a thermal slowdown"));
    assert_failed(&record, "faulty", FailureKind::Machine, "GPU 0 has had 3 uncorrected");
}

#[test]
#[ignore = "needs Slurm"]
fn a_node_pulls_outside_the_jobs_time_and_within_the_partitions_limit() {
    let far = entry("far", "min_gpus: 1, timeout_sec: 86000, container: {image: 'far:1'}", "true");
    let cluster = OnCluster::new("", &(far + &entry("gone", "container: {image: gone}", "true")));
    // Without this, the job often starts before Owlet has seen that it asks for too long.
    let unheeded = r#"for word; do shift; case $word in --time-min=*) ;; *) set -- "$@" "$word" ;; esac; done
exec /usr/bin/sbatch "$@""#;
    cluster.project.script("bin/sbatch", unheeded);
    let record = cluster.record(cluster.owlet().finish(), 2);
    let far = row(&record, "far");
    assert!(far.failure.is_none() && cluster.project.path("engine/far:1").exists(), "{far:?}");
    assert_failed(&record, "gone", FailureKind::Machine, "could not pull gone: Error response");
}

/// The site confines each job to one card and calls it GPU 0, while the engine sees all three.
#[test]
#[ignore = "needs Slurm and Podman"]
fn a_job_in_podman_gets_the_amd_gpu_that_slurm_gave_it_and_ends_with_its_job() {
    const CONFINE: &str = r#"sed '1a [ -n "$CONFINED" ] || CONFINED=1 ROCR_VISIBLE_DEVICES=0 exec amd-host 130 sh "$0"' | /usr/bin/sbatch "$@""#;
    for is_running in [false, true] {
        let engine = Engine::new();
        let container =
            if is_running { engine.exec("") } else { engine.image("plain", AMD_TOPOLOGY, "") };
        let entries = entry("pass", "min_gpus: 1", &format!("{SHOW_AMD_GPU} > seen"))
            + &entry("host", "min_gpus: 1, container: null", &format!("{SHOW_AMD_GPU} > on-host"))
            + &entry("hang", "min_gpus: 1, needs: [pass, host]", "echo > ready; sleep 600");
        let cluster = OnCluster::new(&container, &entries);
        let project = &cluster.project;
        pretend_amd(project);
        let podman = format!(
            r#"exec amd-host "128 129 130" {}/podman "$@""#,
            component("OWLET_TEST_PODMAN")
        );
        project.script("bin/sbatch", CONFINE).script("bin/podman", &podman);
        if is_running {
            let devices = "--device /dev/kfd --device /dev/dri -v ./class:/sys/class";
            engine.start(project, "amd-host '128 129 130'", "$HOME", devices);
        }
        let record = cluster.record(meanwhile(project, cluster.owlet_as_root(), ctrl_c), 2);
        assert_eq!([project.read("seen"), project.read("on-host")], ["2 0\n", "0 0\n"]);
        assert_eq!(record.machine.gpus.len(), 1);
        engine.assert_nothing_is_left();
    }
}

#[test]
#[ignore = "needs Slurm"]
fn standard_output_is_a_result() {
    let cluster = OnCluster::new("", &crate::printing_entry());
    crate::assert_printed_result(&cluster.record(cluster.owlet().finish(), 0));
}

#[test]
#[ignore = "needs Slurm"]
fn both_sides_of_a_pair_get_one_node() {
    let nodes = tempfile::tempdir().unwrap();
    let script =
        format!("echo $SLURMD_NODENAME >> {}/seen; test ! -e broken", nodes.path().display());
    let cluster = OnCluster::new("", &entry("e", "min_gpus: 1", &script));
    cluster.project.git("init --quiet");
    cluster.project.git("commit --quiet --allow-empty --message base");
    let ab = cluster.project.write("broken", "").command("ab --base HEAD --executor slurm");
    cluster.pointed(ab).finish().exits(1).says("This change breaks 1 cell");
    let seen = std::fs::read_to_string(nodes.path().join("seen")).unwrap();
    let seen: Vec<_> = seen.lines().collect();
    assert!(seen.len() > 10 && seen.iter().all(|node| *node == seen[0]), "{seen:?}");
}
