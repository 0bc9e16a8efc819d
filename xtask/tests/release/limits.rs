//! Input beyond a limit is refused by name within 2 GB, and a failed write harms nothing that was
//! there.

use std::collections::BTreeMap;
use std::fs::{self, File};

use crate::files_in;
use crate::support::{Finish, Finished, OWLET, Project};

/// Runs Owlet after a line of shell that limits it.
fn limited(project: &Project, limit: &str, arguments: &str) -> Finished {
    project.program("sh").args(["-c", &format!("{limit}; exec \"$0\" {arguments}"), OWLET]).finish()
}

fn in_2_gb(project: &Project, arguments: &str) -> Finished {
    // macOS cannot limit the address space.
    limited(project, "ulimit -v 2000000 2>/dev/null", arguments)
}

fn sparse(project: &Project, name: &str, mebibytes: u64) {
    File::create(project.path(name)).unwrap().set_len(mebibytes << 20).unwrap();
}

#[test]
fn a_file_that_is_too_large_is_refused_unread() {
    let project = Project::new();
    sparse(&project, "huge.xml", 3000);
    in_2_gb(&project, "check huge.xml --entry e").exits(1).says("512 MiB");
    in_2_gb(&project, "run --matrix huge.xml").exits(2).says("16 MiB");
    project.git("init -q --bare remote.git");
    sparse(&project, "huge.json", 96);
    in_2_gb(&project, "publish --results huge.json --remote remote.git").exits(2).says("95 MiB");
}

#[test]
fn aliases_count_towards_the_size_of_a_configuration_file() {
    let project = Project::new();
    let (word, uses) = ("x".repeat(100_000), ["*word"; 50_000].join(", "));
    project.write("m.yaml", format!("entries: [{{name: e, command: [&word {word}, {uses}]}}]"));
    in_2_gb(&project, "run --matrix m.yaml").exits(2).says("16 MiB");
}

#[test]
fn too_many_jobs_are_counted_and_never_expanded() {
    let project = Project::new();
    let range = "{from: 1, to: 50000}";
    project.write(
        "m.yaml",
        format!("entries: [{{name: e, command: ['true'], for_each: {{a: {range}, b: {range}}}}}]"),
    );
    in_2_gb(&project, "run --matrix m.yaml").exits(2).says("limit of 100000");
}

#[test]
fn too_many_cells_are_refused_when_the_count_is_reached() {
    let project = Project::new();
    let cases: String = (0..=100_000).map(|n| format!("<testcase name=\"t{n}\"/>")).collect();
    // What follows the limit is never read, or this would be a syntax error.
    project.write("many.xml", format!("<testsuite>{cases}<<<"));
    in_2_gb(&project, "check many.xml --entry e").exits(1).says("limit of 100000");
}

fn contents(project: &Project, folder: &str) -> BTreeMap<std::path::PathBuf, Vec<u8>> {
    files_in(&project.path(folder))
        .into_iter()
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

/// A limit on file size cuts a write short: as a kill, or with its signal ignored as a full disk.
#[test]
fn a_write_that_is_cut_short_leaves_baselines_history_and_site_whole() {
    let project = Project::new();
    let cells = |salt: u64| -> String {
        let line = |n: u64| {
            format!(
                "{{\"cell\": \"c{n}\", \"passed\": true, \"metrics\": {{\"checksum\": {}}}}}\n",
                (n + salt).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            )
        };
        (0..400).map(line).collect()
    };
    project.write(
        "config/ci/nightly_eval_matrix.yaml",
        "entries: [{name: e, command: [cp, cells, '{{ out }}'], results: [{path: cells}]}]",
    );
    project.write("cells", cells(1)).owlet_on(0, "nightly --gpus none").exits(0);
    project.owlet("refresh-baselines --from .owlet/records/nightly.json").exits(0);
    project.write("cells", cells(2)).owlet_on(1, "check cells --entry e --out next.json").exits(1);
    let state = || {
        let tip = project.git("--git-dir .owlet/history.git rev-parse ci-results");
        (
            project.read("config/ci/regression_baselines.yaml"),
            tip,
            contents(&project, ".owlet/site"),
        )
    };
    let before = state();

    let writers = [
        "refresh-baselines --from next.json",
        "publish --results next.json --remote .owlet/history.git",
        "dashboard --results-dir .owlet/history/results --out-dir .owlet/site",
    ];
    for arguments in writers {
        limited(&project, "trap '' XFSZ; ulimit -f 4", arguments).exits(2);
        assert_ne!(limited(&project, "ulimit -c 0; ulimit -f 4", arguments).code, Some(0));
        assert!(state() == before, "{arguments}");
    }
    project.git("--git-dir .owlet/history.git fsck --strict");
    writers.into_iter().for_each(|arguments| drop(project.owlet(arguments).exits(0)));
}
