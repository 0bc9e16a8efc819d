//! Against a stand-in for nvidia-smi, in `nvidia-smi.sh`.

use eval_model::details::Detail;
use eval_model::health::Health;
use eval_model::{FailureKind, Record, Verdict};

use crate::support::Project;
use crate::{RUN, assert_failed, entry, job, project, row};

pub(crate) const ERRORS: &str =
    "<ecc_errors><volatile><dram_uncorrectable>3</dram_uncorrectable></volatile></ecc_errors>";
pub(crate) const HOT: &str = "<clocks_event_reasons><clocks_event_reason_hw_thermal_slowdown>Active\
    </clocks_event_reason_hw_thermal_slowdown></clocks_event_reasons>";

pub(crate) fn with_gpus(project: Project) -> Project {
    project.script("bin/nvidia-smi", include_str!("nvidia-smi.sh"));
    project
}

pub(crate) fn disturbance(record: &Record, entry: &str) -> Option<String> {
    Health::read(&job(record, entry).details).unwrap().disturbance()
}

#[test]
fn one_reading_serves_all_gpus_and_a_job_without_one_needs_none() {
    let entries = entry("wide", "min_gpus: 4", "true") + &entry("cpu", "min_gpus: 0", "true");
    let project = with_gpus(project("", &entries));
    project.owlet(RUN).exits(0);
    assert_eq!(project.read("readings").lines().count(), 2);
    let record = project.record("run.json");
    let Health(gpus) = Health::read(&job(&record, "wide").details).unwrap();
    assert_eq!((&*gpus[3].id, gpus[3].after.temperature_c), ("GPU-a3", Some(63)));
    assert!(!Health::is_in(&job(&record, "cpu").details));
}

#[test]
fn a_gpu_with_errors_breaks_one_job_and_the_rest_run_on_the_others() {
    let entries = entry("first", "min_gpus: 1, retries: 2", "touch ran")
        + &entry("rest", "min_gpus: 1, for_each: {n: [1, 2, 3, 4, 5]}", "true")
        + &entry("wide", "min_gpus: 4, needs: [rest]", "true");
    for devices in ["", "--gpus 0,1,2,3"] {
        let project = with_gpus(project("", &entries));
        project.write("gpu0.xml", ERRORS).owlet(&format!("{RUN} {devices}")).exits(2);
        let record = project.record("run.json");
        assert_failed(&record, "first", FailureKind::Machine, "3 uncorrected memory errors");
        assert_failed(&record, "wide", FailureKind::Machine, "too few sound GPUs");
        assert_eq!((record.counts().record, job(&record, "first").attempts), (5, 1));
        assert!(!project.path("ran").exists());
    }
}

#[test]
fn errors_that_arise_under_a_job_void_its_pass_and_its_failure() {
    for status in [0, 1] {
        let script = format!("cp errors.xml gpu0.xml; exit {status}");
        let project = with_gpus(project("", &entry("job", "min_gpus: 1", &script)));
        project.write("errors.xml", ERRORS).owlet(RUN).exits(2);
        assert_failed(&project.record("run.json"), "job", FailureKind::Machine, "GPU-a0");
    }
}

#[test]
fn a_failed_reading_is_told_once_and_turns_no_later_one_off() {
    const WARNING: &str = "`nvidia-smi -q -x` gave no reading (exit status 9) on this host";
    let entries = entry("first", "min_gpus: 4", "true") + &entry("second", "min_gpus: 4", "true");
    let project = with_gpus(project("", &entries));
    let run = project.write("before.sh", "exit 9").owlet(RUN).exits(0);
    assert_eq!(run.stderr.matches(WARNING).count(), 1, "{run:?}");
    assert_eq!(project.read("readings").lines().count(), 4);

    project.write("gpu0.xml", ERRORS).write("before.sh", "rm before.sh; exit 9");
    project.owlet(RUN).exits(2).says(WARNING);
    assert_failed(&project.record("run.json"), "first", FailureKind::Machine, "3 uncorrected");

    let run = project.write("after.sh", "exit 14").owlet(RUN).exits(2).says("3 uncorrected");
    assert!(!run.stderr.contains("no reading"), "{run:?}");
}

#[test]
fn a_gpu_that_is_lost_under_a_job_voids_its_pass_and_its_failure() {
    let lost = "echo 'Unable to determine the device handle for GPU0000:01:00.0: GPU is lost.'";
    for status in [0, 1] {
        let script = format!("cp lost.sh before.sh; exit {status}");
        let entries = entry("job", "min_gpus: 4", &script) + &entry("next", "min_gpus: 4", "true");
        let project = with_gpus(project("", &entries));
        project.write("lost.sh", format!("{lost}; exit 15")).owlet(RUN).exits(2);
        let record = project.record("run.json");
        assert_failed(&record, "job", FailureKind::Machine, "GPU-a0 is lost");
        assert_failed(&record, "next", FailureKind::Machine, "too few sound GPUs");
    }
}

#[test]
fn a_job_that_ended_or_never_began_on_a_broken_gpu_keeps_no_later_run_out_of_its_folder() {
    let project = with_gpus(project("", &entry("job", "min_gpus: 1", "cp errors.xml gpu0.xml")));
    project.write("errors.xml", ERRORS);
    for _ in 0..3 {
        let run = project.owlet(RUN).exits(2);
        assert!(!format!("{run:?}").contains("killed run"), "{run:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_that_setup_started_is_no_stranger() {
    let serve = r#"setsid -f env -u OWLET_LINEAGE sh -c 'echo $$ > pid; while [ -e matrix.yaml ]; do sleep 0.1; done' >/dev/null 2>&1
until [ -s pid ]; do sleep 0.01; done
on() { echo "<processes><process_info><pid>$1</pid><type>C</type><process_name>serve</process_name></process_info></processes>"; }
on $(cat pid) > gpu0.xml; on 1 > gpu1.xml"#;
    let entries = entry("ours", "min_gpus: 1", "true") + &entry("theirs", "min_gpus: 1", "true");
    let project = with_gpus(project("setup: [{command: [serve]}]", &entries));
    project.script("bin/serve", serve).owlet(RUN).exits(0);
    let record = project.record("run.json");
    assert_eq!(disturbance(&record, "ours"), None);
    let theirs = disturbance(&record, "theirs");
    assert_eq!(theirs.as_deref(), Some("GPU-a1 had another process on it (serve, pid 1)"));
    assert_eq!(row(&record, "theirs").verdict, Verdict::Record);
}

/// A suite whose one cell takes as long as the file `time` says.
fn timed(settings: &str) -> Project {
    let script = r#"echo "{\"cell\": \"c\", \"passed\": true, \"metrics\": {\"time_ms\": $(cat time)}}" > $OWLET_OUT/cells.jsonl"#;
    with_gpus(project(
        settings,
        &entry("gemm", "min_gpus: 1, results: [{path: cells.jsonl}]", script),
    ))
}

fn quiet_nights(project: &Project) {
    for night in 0..16 {
        project.write("time", format!("10.0{}", night % 3)).owlet_on(night, "nightly").exits(0);
    }
}

#[test]
fn a_disturbed_timing_says_so_wherever_it_is_shown() {
    const WHY: &str = "GPU-a0 had a thermal slowdown";
    let project = timed("");
    quiet_nights(&project);
    project.write("time", "15").write("gpu0.xml", HOT);
    project
        .owlet_on(16, "nightly")
        .exits(0)
        .says(&format!("DISTURBED gemm: {WHY}"))
        .says(&format!("%); {WHY}"));
    project.owlet("report .owlet/records/nightly.json").exits(0).says("Timings in doubt").says(WHY);
    let workload = project.read(".owlet/site/suites/nightly/w-gemm.html");
    assert!(workload.contains(r#"class="halo" d="M16 "#) && workload.contains(WHY), "{workload}");

    (17..20).for_each(|night| drop(project.owlet_on(night, "nightly")));
    project.owlet_on(19, "changes").says("No lasting change");
    (20..25).for_each(|night| drop(project.owlet_on(night, "nightly")));
    let finding = format!("on 9 of its first 9 nights, {WHY}");
    project.owlet_on(24, "changes").says(&finding);
    let flags = "--results .owlet/records/nightly.json --results-dir .owlet/history/results";
    project.owlet_on(24, &format!("alert {flags} --dry-run")).exits(0).says(&finding);
    assert!(project.read(".owlet/site/index.html").contains(&finding));
}

#[test]
fn a_disturbed_gpu_excuses_no_bound_confirms_no_step_and_is_named_at_a_bless() {
    let project = timed("confirm: 3, baselines: baselines.yaml");
    quiet_nights(&project);
    project
        .write("time", "15")
        .write("gpu0.xml", HOT)
        .owlet_on(16, "nightly")
        .exits(0)
        .says("confirming");
    assert_eq!(
        project.record(".owlet/records/nightly.json").rows[0].metrics["time_ms"].samples,
        [0.0; 0]
    );

    let bless =
        "refresh-baselines --from .owlet/records/nightly.json --out baselines.yaml --perf-gate";
    project.owlet(bless).exits(0).says("gemm::c: its bounds may be too loose, since GPU-a0");
    project.write("time", "30").owlet_on(17, "nightly").exits(1);
    assert_failed(
        &project.record(".owlet/records/nightly.json"),
        "gemm",
        FailureKind::Bound,
        "meanwhile, GPU-a0 had",
    );
}
