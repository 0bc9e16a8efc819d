//! The sweep of a build as large as the largest that is known, against its targets.

mod library;

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use eval_model::numbers::median;
use process::{Command, Finished, Interrupt};

use self::library::{SHARDS, SOLUTIONS};
use crate::chores::workspace::{PATIENCE, Workspace, output_of};
use crate::output;

pub(super) const STAGE: &str = "sweep";
const SWEEP: &str = "rocjitsu --workload sweep --library-dir library --reports reports";

/// Prints a table of its own.
pub(super) async fn run(owlet: &Path, runs: u8, interrupt: &Interrupt) -> anyhow::Result<()> {
    let build = "cargo build --release --locked --package owlet-gemm-sweep --example decode";
    output_of(build.split(' '), interrupt).await?;
    let workspace = Workspace::find(interrupt).await?;
    let decoder = workspace.target.join("release/examples/decode");
    let folder = tempfile::tempdir()?;
    let root = folder.path();
    tell!("{STAGE}: {SOLUTIONS} solutions");
    let megabytes = library::write(&root.join("library"))? / 1_000_000;
    let stand_ins = workspace.root.join("fixtures/rocjitsu/stand-ins.sh");
    output_of([OsStr::new("sh"), stand_ins.as_ref(), root.as_ref(), client().as_ref()], interrupt)
        .await?;
    let run = async |program: &Path, words: &str| {
        let _ = fs::remove_dir_all(root.join("reports"));
        let command = Command::new([program], PATIENCE).args(words.split(' ')).cwd(root);
        let ran = command.run(interrupt).await;
        anyhow::ensure!(ran.succeeded(), "`{words}` {}\n{}", ran.ending, ran.tail);
        Ok(ran)
    };

    let (mut decoded, mut planned) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        decoded.push(run(&decoder, "library").await?);
        planned.push(run(owlet, &format!("{SWEEP} --dry-run")).await?);
    }
    let ((decoding, _), (planning, peak)) = (figures(&decoded), figures(&planned));
    run(owlet, &format!("{SWEEP} --rocm-path . --config gfx950.json --memory memory --workers 2"))
        .await?;
    let summary: serde_json::Value =
        serde_json::from_slice(&fs::read(root.join("reports/summary.json"))?)?;
    anyhow::ensure!(
        summary["total"]["proven_in_build"] == SOLUTIONS,
        "the sweep proved too little"
    );
    let each =
        summary["driver_cpu_seconds"].as_f64().unwrap_or(f64::NAN) * 1e3 / f64::from(SOLUTIONS);
    let memory = fs::metadata(root.join("memory"))?.len() / 1000;
    output::line(format_args!(
        "\n| A sweep of {SOLUTIONS} solutions in {SHARDS} shards, {megabytes} MB | Figure | Target |\n|---|---|---|
| Merely decoding the files | {decoding:.2} s | |
| Planning | {planning:.2} s, {:.2} times that | at most 2 times |
| Planning's peak memory | {peak} MB | under 200 MB |
| The driver's own CPU time, for all three problems | {each:.2} ms a solution | under 1 ms |
| The memory's file | {memory} KB | well under 1 MB |",
        planning / decoding,
    ));
    Ok(())
}

/// The median time in seconds, and the peak memory in MB.
fn figures(runs: &[Finished]) -> (f64, u64) {
    let mut times: Vec<_> = runs.iter().map(|ran| ran.elapsed.as_secs_f64()).collect();
    let peak = runs.iter().filter_map(|ran| ran.peak_memory_bytes).max();
    (median(&mut times).unwrap_or_default(), peak.unwrap_or_default() / 1_000_000)
}

/// The client prints about as much as the real one does, and passes everything.
fn client() -> String {
    let (tail, program) = (library::name_tail(), include_str!("client.awk"));
    format!("exec awk -v dir=\"$dir\" -v tail={tail} '{program}' \"$2\"")
}
