//! The programs and files that the cases need, found before the first one starts.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use eval_model::Details;
use eval_model::limits::CONFIG_FILE_BYTES;
use process::{Command, Interrupt};
use serde_json::{Value, json};

use crate::{Error, Options, Result};

const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) type Environment = Vec<(&'static str, OsString)>;

pub(crate) enum Need {
    File(PathBuf),
    /// The shared libraries of this program.
    Libraries(PathBuf),
    PythonModule {
        name: &'static str,
        remedy: String,
    },
}

pub(crate) struct Tools {
    /// With links resolved, as is the client: both find their files beside themselves.
    pub(crate) rocjitsu: PathBuf,
    pub(crate) client: PathBuf,
    /// The root of the ROCm installation.
    pub(crate) rocm: PathBuf,
    /// What is added to the inherited environment.
    pub(crate) env: Environment,
    pub(crate) config: Details,
}

impl Tools {
    /// Names every prerequisite that is missing, so that none shows up later as a hundred failed
    /// cases.
    pub(crate) async fn find(
        options: &Options,
        gfx_target_version: u64,
        needs: fn(&Self) -> Vec<Need>,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        let config = options.config.as_deref().ok_or_else(|| {
            Error::Usage(
                "--config is needed unless it is a dry run; name a file from rocjitsu's `configs` folder".to_owned(),
            )
        })?;
        let mut faults = Vec::new();
        let mut folder = |flag, path: &Option<PathBuf>| {
            let path = path.as_ref()?;
            let found = fs::canonicalize(path).ok().filter(|found| found.is_dir());
            if found.is_none() {
                faults.push(format!("there is no folder {}; check {flag}", path.display()));
            }
            found
        };
        let rocm = folder("--rocm-path", &options.rocm_path);
        let library = folder("--library-dir", &options.library_dir);
        let env = environment(rocm.as_deref(), library);
        let search = env.iter().find(|(name, _)| *name == "PATH").map(|(_, path)| path.clone());
        let search = search.or_else(|| std::env::var_os("PATH")).unwrap_or_default();

        let mut program = |flag, given: &Option<PathBuf>, name| {
            let found = find_program(given.as_deref().unwrap_or(Path::new(name)), &search);
            let remedy = format!("install it, or name it with {flag}");
            found.map_err(|fault| faults.push(format!("{fault}; {remedy}"))).ok()
        };
        let rocjitsu = program("--rocjitsu", &options.rocjitsu, "rocjitsu");
        let client = program("--client", &options.client, "hipblaslt-bench");
        let config = read_config(config, &options.target, gfx_target_version)
            .map_err(|fault| faults.push(fault));
        if let Err(fault) = find_program(Path::new("python3"), &search) {
            faults.push(format!("{fault}; install it"));
        }
        let Some(client) = client else { return Err(Error::Setup(faults)) };

        let inherited = std::env::var_os("ROCM_PATH").and_then(|path| fs::canonicalize(path).ok());
        let of_client = || client.ancestors().nth(2).map(Path::to_owned);
        let rocm = rocm.or(inherited).or_else(of_client).unwrap_or_default();
        let (rocjitsu, config) = (rocjitsu.unwrap_or_default(), config.unwrap_or_default());
        let tools = Self { rocjitsu, client, rocm, env, config };
        let programs =
            [&tools.rocjitsu, &tools.client].map(|program| Need::Libraries(program.clone()));
        for need in programs.into_iter().chain(needs(&tools)) {
            faults.extend(tools.lack(need, interrupt).await);
        }
        if faults.is_empty() { Ok(tools) } else { Err(Error::Setup(faults)) }
    }

    /// The folder of the client.
    pub(crate) fn bin(&self) -> &Path {
        self.client.parent().unwrap_or(&self.client)
    }

    /// The PCI id of the emulated device, which decides what kernels the library offers.
    pub(crate) fn device_id(&self) -> Option<String> {
        let id = self.config.get("vm")?.pointer("/gpu/device/device_id")?;
        id.as_u64().map(|id| format!("{id:#06x}")).or_else(|| Some(id.as_str()?.to_owned()))
    }

    /// The base configuration with the detector on, one thread, and file sinks in `folder` if there
    /// is one.
    pub(crate) fn config(&self, folder: Option<&Path>) -> Details {
        let sinks = match folder {
            Some(folder) => json!({"types": ["stderr", "file"], "dir": folder.to_string_lossy()}),
            None => json!({"types": ["stderr"]}),
        };
        let replaced = [
            ("plugins", json!({"race": {}, "logging": {}})),
            ("num_threads", 1.into()),
            ("cpu_dispatch_threads", 1.into()),
            ("async_helper_threads", 0.into()),
            ("cpu_thread_budget", 1.into()),
            ("sinks", sinks),
        ];
        let mut config = self.config.clone();
        config.extend(replaced.map(|(key, value)| (key.to_owned(), value)));
        config
    }

    async fn lack(&self, need: Need, interrupt: &Interrupt) -> Option<String> {
        let probe = |program| Command::new([program], PROBE_TIMEOUT).envs(self.env.clone());
        match need {
            Need::File(path) => (!path.is_file()).then(|| {
                format!("{} is missing; install hipBLASLt with its test files", path.display())
            }),
            Need::PythonModule { name, remedy } => {
                let ran =
                    probe("python3").args(["-c", &format!("import {name}")]).run(interrupt).await;
                matches!(ran.ending, process::Ending::Exited(1..))
                    .then(|| format!("python3 cannot import {name}; {remedy}"))
            }
            Need::Libraries(program) if is_elf(&program) => {
                let listing = probe("ldd").arg(&program).capture(interrupt).await.stdout;
                let lines = listing.lines().map(str::trim);
                let missing: Vec<_> =
                    lines.filter_map(|it| it.strip_suffix(" => not found")).collect();
                let remedy = "give --rocm-path, or add the folder to LD_LIBRARY_PATH";
                (!missing.is_empty()).then(|| {
                    format!("{} cannot find {}; {remedy}", program.display(), missing.join(", "))
                })
            }
            Need::Libraries(_) => None,
        }
    }
}

fn environment(rocm: Option<&Path>, library: Option<PathBuf>) -> Environment {
    let threads = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];
    let mut env: Environment = threads.map(|name| (name, "1".into())).into();
    env.extend(library.map(|folder| ("HIPBLASLT_TENSILE_LIBPATH", folder.into())));
    if let Some(rocm) = rocm {
        let runtime = format!("lib/llvm/lib/{}-unknown-linux-gnu", std::env::consts::ARCH);
        let libraries = ["lib", "lib/rocm_sysdeps/lib", "lib/llvm/lib", &runtime];
        env.push(prepended("PATH", ["bin", "lib/llvm/bin"].map(|folder| rocm.join(folder))));
        env.push(prepended("LD_LIBRARY_PATH", libraries.map(|folder| rocm.join(folder))));
        env.push(("ROCM_PATH", rocm.into()));
    }
    env
}

/// A search path with `folders` before the inherited ones.
pub(crate) fn prepended(
    name: &'static str,
    folders: impl IntoIterator<Item = PathBuf>,
) -> (&'static str, OsString) {
    let inherited = std::env::var_os(name).filter(|value| !value.is_empty());
    let all: Vec<_> = folders.into_iter().map(OsString::from).chain(inherited).collect();
    (name, all.join(std::ffi::OsStr::new(":")))
}

/// A bare name is looked for in `search`, and then here.
fn find_program(name: &Path, search: &OsString) -> Result<PathBuf, String> {
    let is_bare = name.components().count() == 1;
    let is_program = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let on_path = std::env::split_paths(search).filter(|_| is_bare).map(|folder| folder.join(name));
    let found = on_path.chain([name.to_owned()]).find(is_program);
    found.and_then(|path| fs::canonicalize(path).ok()).ok_or_else(|| {
        match (is_bare, name.exists()) {
            (true, _) => format!("there is no program `{}` on PATH", name.display()),
            (false, true) => format!("{} is not an executable file", name.display()),
            (false, false) => format!("{} does not exist", name.display()),
        }
    })
}

fn is_elf(program: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(program).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
}

pub(crate) fn read_config(path: &Path, target: &str, wanted: u64) -> Result<Details, String> {
    let text = decode::text::read(path, CONFIG_FILE_BYTES).map_err(|error| error.to_string())?;
    let config = decode::json::value(&text)
        .map_err(|error| format!("{} is not valid JSON: {error}", path.display()))?;
    let found = config.pointer("/vm/gpu/device/gfx_target_version").cloned();
    match (config, found) {
        (Value::Object(config), Some(found)) if found == wanted => Ok(config),
        (_, found) => Err(format!(
            "in {}, vm.gpu.device.gfx_target_version is {}, but {target} needs {wanted}; name that target's configuration",
            path.display(),
            found.map_or("absent".to_owned(), |found| found.to_string()),
        )),
    }
}
