//! The driver's own cost per case, its children aside, against stand-in programs. Linux only.
//!
//! From the repository's root: `cargo run --release -p owlet-rocjitsu-driver --example overhead --
//! 100 10000`
#![expect(clippy::print_stdout, reason = "a benchmark prints its figures")]

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::Duration;

use owlet_rocjitsu_driver::{Options, Workload};
use process::{Command, Interrupt};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    for count in std::env::args().skip(1) {
        let (count, root) = (count.parse()?, tempfile::tempdir()?);
        let options = stand_ins(root.path(), count).await?;
        let before = own_cpu_ms()?;
        let summary =
            owlet_rocjitsu_driver::run(&Workload::ALL[0], &options, &Interrupt::never(), |_| ())
                .await?;
        println!(
            "{}; {:.2} ms of CPU a case",
            summary.counts(),
            (own_cpu_ms()? - before) / f64::from(count)
        );
    }
    Ok(())
}

/// User and system time of this process alone, which Linux counts in hundredths of a second.
fn own_cpu_ms() -> Result<f64, Box<dyn Error>> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    Ok(10.0 * stat.split(' ').skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()?)
}

async fn stand_ins(root: &Path, count: u32) -> Result<Options, Box<dyn Error>> {
    let client = fs::read_to_string("fixtures/rocjitsu/client.sh")? + "pass";
    let script = Command::new(["sh", "fixtures/rocjitsu/stand-ins.sh"], Duration::from_secs(60));
    let written = script.args([root]).args([client]).run(&Interrupt::never()).await;
    if !written.succeeded() {
        return Err(written.tail.into());
    }
    Ok(Options {
        rocjitsu: None,
        client: None,
        config: Some(root.join("gfx950.json")),
        library_dir: None,
        rocm_path: Some(root.to_owned()),
        revision: None,
        reports: root.join("reports"),
        target: "gfx950".to_owned(),
        profile: None,
        workers: 1,
        timeout: None,
        count,
        seed: 0.into(),
        case: None,
        dry_run: false,
        continue_on_failure: false,
        cells: Some(root.join("cells.jsonl")),
        search: None,
        invocation: String::new(),
    })
}
