//! `owlet cpu-gemm`.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use evaluator::files;
use gemm_sampler::Seed;

use crate::exit::Exit;
use crate::{output, surroundings};

/// The built-in workload: sampled GEMMs on the CPU, checked, checksummed and timed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  owlet cpu-gemm --case 72")]
pub(crate) struct Args {
    /// The families to run
    #[arg(long, value_parser = cpu_gemm::FAMILIES, value_delimiter = ',', default_values = cpu_gemm::FAMILIES)]
    family: Vec<String>,
    /// The seed of the stream of problems
    #[arg(long, default_value = "0", allow_negative_numbers = true)]
    seed: Seed,
    /// How many problems to draw; those of other families are passed over
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    count: u32,
    /// Run only this case of the stream
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    case: Option<u32>,
    /// The folder for cells.jsonl [default: print the cells]
    #[arg(long, env = "OWLET_OUT", value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let path = args.out_dir.map(|folder| folder.join("cells.jsonl"));
    let create = |path: &PathBuf| {
        let created =
            std::fs::create_dir_all(files::folder_of(path)).and_then(|()| File::create(path));
        created.with_context(|| format!("cannot write {}", path.display()))
    };
    let mut file = path.as_ref().map(create).transpose()?;
    let command = surroundings::owlet("cpu-gemm", ["--seed", &args.seed.to_string()]);
    let numbers = args.case.map_or(1..=args.count, |number| number..=number);
    let selection = cpu_gemm::Selection { seed: args.seed, numbers, families: args.family };

    let mut write = |line: serde_json::Value| match &mut file {
        Some(file) => {
            file.write_all(format!("{line}\n").as_bytes()).context("cannot write cells.jsonl")
        }
        None => {
            output::data(&format!("{line}\n"));
            Ok(())
        }
    };

    let batches = cpu_gemm::measure(&selection)?;
    write(conditions())?;
    let mut exit = Exit::Success;
    for batch in batches {
        for measured in batch? {
            write(measured.cell(&format!("{command} --case {}", measured.case.number)))?;
            if let Some(fault) = &measured.fault {
                tell!("{}: {fault}", measured.case.id());
                exit = Exit::Failed;
            }
        }
    }
    Ok(exit)
}

/// Speeds are only compared on one model of processor, and within one kind of build.
fn conditions() -> serde_json::Value {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors
        .lines()
        .find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    let build = if cfg!(debug_assertions) { "dev build" } else { "release build" };
    serde_json::json!({"provenance": {"device": model.unwrap_or(std::env::consts::ARCH), "measurement": build}})
}
