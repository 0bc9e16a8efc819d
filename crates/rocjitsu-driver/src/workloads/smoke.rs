//! Two short checks for a pull request: one library GEMM, and one kernel that TensileLite
//! generates.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::check::{Check, Plan, Workload};
use crate::detector::{no_diagnostic, no_dispatch, saw_dispatch};
use crate::evidence::Evidence;
use crate::launch::{Commands, word};
use crate::outcome::Finding;
use crate::row::{Row, UNUSABLE};
use crate::tools::{Environment, Need, Tools, prepended};
use crate::{Error, Options, Result};

pub(super) const WORKLOAD: Workload = Workload { name: "smoke", plan, needs };

const TARGETS: [(&str, u64); 2] = [("gfx942", 90402), ("gfx950", 90500)];
const BENCH_FLAGS: &str =
    "--precision f32_r --initialization hpl --verify -m 128 -n 128 -k 128 --iters 1 --cold_iters 0";
/// The client's own limit for f32, which `--verify` stops it from applying.
const NORM_LIMIT: f64 = 1e-5;

const TENSILELITE: &str = "share/hipblaslt/tensilelite";
const TENSILELITE_CLIENT: &str = "libexec/hipblaslt/tensilelite/tensilelite-client";
const COMPILER: &str = "bin/amdclang++";

fn plan(options: &Options) -> Result<Plan> {
    if options.case.is_some() || options.profile.is_some() || options.search.is_some() {
        return Err(Error::Usage(
            "the smoke workload samples nothing, so it takes no --case and no --profile".to_owned(),
        ));
    }
    let Some(&(target, gfx_target_version)) =
        TARGETS.iter().find(|(target, _)| *target == options.target)
    else {
        return Err(Error::Usage(format!(
            "the smoke workload runs on gfx942 or gfx950, not on {:?}",
            options.target
        )));
    };
    let checks: Vec<Box<dyn Check>> = vec![Box::new(Bench), Box::new(TensileLite { target })];
    Ok(Plan { checks, gfx_target_version, sampler: None })
}

fn needs(tools: &Tools) -> Vec<Need> {
    let (compiler, client) =
        (Need::File(tools.rocm.join(COMPILER)), tools.rocm.join(TENSILELITE_CLIENT));
    if tensile_script(tools).is_some() {
        return vec![compiler, Need::File(client.clone()), Need::Libraries(client)];
    }
    let remedy = format!("install the wheel in {}/wheels", tools.rocm.join(TENSILELITE).display());
    vec![compiler, Need::PythonModule { name: "tensilelite", remedy }]
}

/// Older installations ship a script, in a package whose name has changed. Newer ones ship a wheel.
fn tensile_script(tools: &Tools) -> Option<PathBuf> {
    let packages = std::fs::read_dir(tools.rocm.join(TENSILELITE)).ok()?.flatten();
    let scripts = packages.map(|package| package.path().join("bin/Tensile"));
    scripts.filter(|script| script.is_file()).max()
}

/// There are no file sinks here, because each child process would truncate them.
fn emulated(words: Vec<String>, mut env: Environment) -> Commands {
    env.push(("HSA_ENABLE_SDMA", "1".into()));
    Commands { emulated: words, env, ..Commands::default() }
}

/// The race plugin saw a kernel, the logging plugin saw one multiply matrices, and the emulator
/// found no fault.
fn ran_under_the_detector(output: &Evidence) -> Result<(), Finding> {
    if output.dispatched.is_empty() {
        let detail = output.warnings.first().map_or("the detector saw no kernel", String::as_str);
        return Err(no_dispatch(detail.to_owned()));
    }
    if !output.saw_mfma {
        return Err(Finding::failed("no matrix instruction (mfma) was executed"));
    }
    no_diagnostic(output)
}

fn selection() -> Vec<String> {
    vec!["--workload".to_owned(), WORKLOAD.name.to_owned()]
}

struct Bench;

impl Check for Bench {
    fn id(&self) -> String {
        "hipblaslt-bench".to_owned()
    }

    fn describe(&self) -> String {
        "fp32 128x128x128 through the library".to_owned()
    }

    fn selection(&self) -> Vec<String> {
        selection()
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(180)
    }

    fn inputs(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn commands(&self, tools: &Tools, _: &Path) -> Commands {
        let flags = BENCH_FLAGS.split(' ').map(str::to_owned);
        emulated([word(&tools.client)].into_iter().chain(flags).collect(), Vec::new())
    }

    fn judge(&self, output: &Evidence, _: &Evidence) -> Result<(), Finding> {
        let row = Row::only(output)?;
        let sizes = [("m", 128), ("n", 128), ("k", 128)];
        row.echoes("bench result dimensions differ from input", sizes)?;
        let types =
            ["a_type", "b_type", "c_type", "d_type"].map(|column| (column, "f32_r".to_owned()));
        row.echoes("bench result types or transposes differ from input", types)?;
        let norm = row.verified_norm()?;
        if norm >= NORM_LIMIT {
            return Err(Finding::failed("wrong numerical result")
                .because(format!("norm_error is {norm}, not below {NORM_LIMIT}")));
        }
        ran_under_the_detector(output)?;
        output.kernel_names.iter().try_for_each(|kernel| saw_dispatch(kernel, output))
    }
}

struct TensileLite {
    target: &'static str,
}

impl Check for TensileLite {
    fn id(&self) -> String {
        "tensilelite".to_owned()
    }

    fn describe(&self) -> String {
        "fp32 32x32x32 through a generated kernel".to_owned()
    }

    fn selection(&self) -> Vec<String> {
        selection()
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(420)
    }

    fn inputs(&self) -> Vec<(&'static str, String)> {
        vec![("input.yaml", include_str!("smoke-tensilelite.yaml").to_owned())]
    }

    fn commands(&self, tools: &Tools, folder: &Path) -> Commands {
        let [input, out] = ["input.yaml", "out"].map(|name| word(folder.join(name)));
        let [client, compiler] =
            [TENSILELITE_CLIENT, COMPILER].map(|path| word(tools.rocm.join(path)));
        let script = tensile_script(tools).map(word);
        let (mut words, env) = match &script {
            Some(script) => (
                vec!["python3", script, &input, &out, "--prebuilt-client", &client],
                vec![prepended("PYTHONPATH", [tools.rocm.join(TENSILELITE)])],
            ),
            None => (vec!["python3", "-m", "tensilelite", "run", &input, &out], Vec::new()),
        };
        words.extend(["--gpu-targets", self.target, "--library-format", "msgpack"]);
        words.extend(["--cxx-compiler", &compiler]);
        emulated(words.into_iter().map(str::to_owned).collect(), env)
    }

    fn judge(&self, output: &Evidence, _: &Evidence) -> Result<(), Finding> {
        if output.invalidated || !output.validated {
            let detail =
                if output.invalidated { "a row says FAILED" } else { "no row says PASSED" };
            return Err(Finding::failed(UNUSABLE).because(detail.to_owned()));
        }
        ran_under_the_detector(output)
    }
}
