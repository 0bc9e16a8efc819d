//! `cargo xtask bench`: each stage as a whole process, at a usual size and at ten times that.

mod inputs;
mod sweep;
mod targets;

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use eval_model::numbers;
use process::Interrupt;

use super::workspace::{PATIENCE, Workspace};
use crate::exit::Exit;
use crate::output;

/// Measure each stage's time and peak memory, and print a Markdown table
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask bench --aorta /var/tmp/owlet-ci/aorta")]
pub(crate) struct Args {
    /// Only the stages whose name holds this text
    #[arg(default_value = "")]
    stage: String,
    /// Also time aorta's scripts: a Python environment with aorta, and its scripts/ci inside
    #[arg(long, value_name = "DIR")]
    aorta: Option<PathBuf>,
    /// Measure this program rather than build one
    #[arg(long, value_name = "FILE")]
    owlet: Option<PathBuf>,
    /// How often to run each measurement of Owlet; the median time counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

/// What is measured, as shell lines. `$OWLET` and `$AORTA` name the programs.
struct Stage {
    name: &'static str,
    /// Before each run, and not timed.
    reset: &'static str,
    ours: &'static str,
    aortas: Option<&'static str>,
}

/// Inputs, and the stages that read them. The first size is the usual one.
struct Load {
    sizes: &'static [(usize, usize)],
    label: fn(usize, usize) -> String,
    write: fn(&Path, usize, usize) -> anyhow::Result<()>,
    stages: &'static [Stage],
}

const NIGHTLY: &str = "\"$OWLET\" nightly --config owlet.yaml --gpus none --trigger scheduled --remote \"file://$PWD/branch\"";

const LOADS: [Load; 6] = [
    Load {
        sizes: &[(200, 180), (2_000, 180), (200, 1_800)],
        label: |cells, nights| format!("{cells} cells, {nights} nights"),
        write: |folder, cells, nights| {
            inputs::history(&folder.join("branch/results"), nights, cells)?;
            inputs::night(&folder.join("tonight.json"), nights, cells)
        },
        stages: &[
            Stage {
                name: "dashboard",
                reset: "rm -rf site",
                ours: "\"$OWLET\" dashboard --results-dir branch/results --out-dir site --max-builds 0",
                aortas: Some(
                    "$AORTA/bin/python3 $AORTA/scripts/ci/gen_dashboard.py --results-dir branch/results --out-dir site --max-builds 0",
                ),
            },
            Stage {
                name: "detection",
                reset: ":",
                ours: "\"$OWLET\" changes --results-dir branch/results --json",
                aortas: None,
            },
            Stage {
                name: "publish",
                reset: "cd branch; test -d .git || { git init -qb first; git add .; git -c user.name=bench -c user.email=bench@example.invalid commit -qm history; git repack -qad; }; git branch -f ci-results first",
                ours: "\"$OWLET\" publish --results tonight.json --remote \"file://$PWD/branch\" --keep 9999",
                aortas: None,
            },
        ],
    },
    Load {
        sizes: &[(200, 400), (200, 4_000)],
        label: |cells, nights| format!("{cells} cells, {nights} nights"),
        write: inputs::long_history,
        stages: &[
            Stage {
                name: "first nightly",
                reset: "sh reset.sh first",
                ours: NIGHTLY,
                aortas: None,
            },
            Stage { name: "nightly", reset: "sh reset.sh judged", ours: NIGHTLY, aortas: None },
        ],
    },
    Load {
        sizes: &[(2_000, 0), (20_000, 0)],
        label: |cells, _| format!("{cells} blessed cells"),
        write: |folder, cells, _| inputs::aorta_checkout(folder, cells),
        stages: &[Stage {
            name: "harvest and judge, aorta",
            reset: "test -z \"$AORTA\" || cp -R \"$AORTA/scripts\" .",
            ours: "env PATH=\"$PWD/bin:/usr/bin:/bin\" \"$OWLET\" run --gpus none",
            aortas: Some(
                "env PATH=\"$PWD/bin:/usr/bin:/bin\" $AORTA/bin/python3 scripts/ci/nightly_eval.py",
            ),
        }],
    },
    Load {
        sizes: &[(10_000, 0), (100_000, 0)],
        label: |cases, _| format!("{cases} cases, {} MB", cases / 1000),
        write: |folder, cases, _| inputs::junit_project(folder, cases),
        stages: &[
            Stage {
                name: "harvest and judge, JUnit",
                reset: ":",
                ours: "\"$OWLET\" check report.xml --entry e",
                aortas: None,
            },
            Stage {
                name: "run before a nightly, JUnit",
                reset: "rm -rf .owlet .nightly-eval",
                ours: "\"$OWLET\" run --config owlet.yaml --gpus none",
                aortas: None,
            },
            Stage {
                name: "fifth nightly, JUnit",
                reset: "rm -rf .owlet; for night in 1 2 3 4; do \"$OWLET\" nightly --config owlet.yaml --gpus none; done",
                ours: "\"$OWLET\" nightly --config owlet.yaml --gpus none",
                aortas: None,
            },
        ],
    },
    Load {
        sizes: &[(100_000, 0), (1_000_000, 0)],
        label: |lines, _| format!("{lines} lines, {} rows", lines / inputs::LINES_PER_ROW),
        write: |folder, lines, _| inputs::printed(folder, lines),
        stages: &[
            Stage {
                name: "printed log, table",
                reset: "rm -rf .nightly-eval",
                ours: "\"$OWLET\" run --matrix table.yaml --gpus none",
                aortas: None,
            },
            Stage {
                name: "printed log, lines",
                reset: "rm -rf .nightly-eval",
                ours: "\"$OWLET\" run --matrix lines.yaml --gpus none",
                aortas: None,
            },
            Stage {
                name: "printed log, recognised",
                reset: "rm -rf .nightly-eval",
                ours: "\"$OWLET\" run --matrix recognised.yaml --gpus none",
                aortas: None,
            },
        ],
    },
    Load {
        sizes: &[(1_000, 0), (10_000, 0)],
        label: |jobs, _| format!("{jobs} jobs of `true`"),
        write: |folder, jobs, _| inputs::trivial_jobs(&folder.join("jobs.yaml"), jobs),
        stages: &[Stage {
            name: "scheduling",
            reset: "rm -rf .nightly-eval",
            ours: "\"$OWLET\" run --matrix jobs.yaml --gpus 0,1,2,3,4,5,6,7",
            aortas: None,
        }],
    },
];

#[derive(Clone, Copy)]
struct Figure {
    seconds: f64,
    megabytes: f64,
}

struct Bench {
    owlet: PathBuf,
    aorta: Option<PathBuf>,
    runs: u8,
    interrupt: Interrupt,
    times: RefCell<targets::Times>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let interrupt = Interrupt::listen()?;
    let owlet = match &args.owlet {
        Some(program) => fs::canonicalize(program)?,
        None => Workspace::find(&interrupt).await?.release(&interrupt).await?,
    };
    let bench = Bench {
        owlet,
        aorta: args.aorta.map(fs::canonicalize).transpose()?,
        runs: args.runs,
        interrupt,
        times: RefCell::default(),
    };
    output::line(
        "| Stage | Input | Time | Peak memory | Growth in time, memory | aorta's script |\n|---|---|---|---|---|---|",
    );
    for load in &LOADS {
        let stages: Vec<_> =
            load.stages.iter().filter(|stage| stage.name.contains(&args.stage)).collect();
        if !stages.is_empty() {
            bench.load(load, &stages).await?.iter().flatten().for_each(output::line);
        }
    }
    bench.times.borrow().print_ratios();
    if sweep::STAGE.contains(&args.stage) {
        sweep::run(&bench.owlet, bench.runs, &bench.interrupt).await?;
    }
    Ok(Exit::Success)
}

impl Bench {
    /// The table's rows, by stage.
    async fn load(&self, load: &Load, stages: &[&Stage]) -> anyhow::Result<Vec<Vec<String>>> {
        let mut rows = vec![Vec::new(); stages.len()];
        let mut usual: Vec<Option<Figure>> = vec![None; stages.len()];
        for &(first, second) in load.sizes {
            let (folder, label) = (tempfile::tempdir()?, (load.label)(first, second));
            (load.write)(folder.path(), first, second)?;
            for (position, stage) in stages.iter().enumerate() {
                tell!("{}: {label}", stage.name);
                let ours = self.measure(folder.path(), stage.reset, stage.ours, self.runs).await?;
                let theirs = match stage.aortas.filter(|_| self.aorta.is_some()) {
                    Some(line) => Some(self.measure(folder.path(), stage.reset, line, 1).await?),
                    None => None,
                };
                self.times.borrow_mut().add(
                    stage.name,
                    &label,
                    ours.seconds,
                    theirs.map(|it| it.seconds),
                );
                let growth = usual[position].map(|usual| {
                    format!(
                        "{:.1}×, {:.1}×",
                        ours.seconds / usual.seconds,
                        ours.megabytes / usual.megabytes
                    )
                });
                let theirs = theirs
                    .map(|theirs| format!("{:.2} s, {:.0} MB", theirs.seconds, theirs.megabytes));
                let (growth, theirs) = (growth.unwrap_or_default(), theirs.unwrap_or_default());
                rows[position].push(format!(
                    "| {} | {label} | {:.2} s | {:.0} MB | {growth} | {theirs} |",
                    stage.name, ours.seconds, ours.megabytes
                ));
                usual[position].get_or_insert(ours);
            }
        }
        Ok(rows)
    }

    async fn measure(
        &self,
        folder: &Path,
        reset: &str,
        line: &str,
        runs: u8,
    ) -> anyhow::Result<Figure> {
        let (mut times, mut peak) = (Vec::new(), 0);
        for _ in 0..runs {
            self.shell(folder, reset).await?;
            let finished = self.shell(folder, &format!("exec {line}")).await?;
            times.push(finished.elapsed.as_secs_f64());
            peak = peak.max(finished.peak_memory_bytes.unwrap_or_default());
        }
        Ok(Figure {
            seconds: numbers::median(&mut times).unwrap_or_default(),
            megabytes: peak as f64 / 1e6,
        })
    }

    async fn shell(&self, folder: &Path, line: &str) -> anyhow::Result<process::Finished> {
        let shell = process::Command::new(["sh", "-ec", line], PATIENCE)
            .cwd(folder)
            .env("OWLET", &self.owlet);
        let finished =
            shell.env("AORTA", self.aorta.clone().unwrap_or_default()).run(&self.interrupt).await;
        anyhow::ensure!(finished.succeeded(), "`{line}` {}\n{}", finished.ending, finished.tail);
        Ok(finished)
    }
}
