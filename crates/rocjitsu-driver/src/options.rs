//! What to run, and the command that runs one case of it again.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use gemm_sampler::{Seed, case_id};

/// The flags of `owlet rocjitsu`, but for `--workload`.
#[derive(Debug, Clone)]
pub struct Options {
    pub rocjitsu: Option<PathBuf>,
    pub client: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub library_dir: Option<PathBuf>,
    pub rocm_path: Option<PathBuf>,
    pub revision: Option<String>,
    pub reports: PathBuf,
    pub target: String,
    pub profile: Option<PathBuf>,
    pub workers: usize,
    /// Of each command. With none, the workload's own.
    pub timeout: Option<Duration>,
    pub count: u32,
    pub seed: Seed,
    pub case: Option<u32>,
    pub dry_run: bool,
    pub continue_on_failure: bool,
    /// Where to write the results as `cells`, too.
    pub cells: Option<PathBuf>,
    pub search: Option<Search>,
    /// The shell text that starts `owlet rocjitsu`, for replay commands.
    pub invocation: String,
}

/// The state of a search whose seed changes each night. Its cells are named by seed and case.
#[derive(Debug, Clone, Default)]
pub struct Search {
    /// Earlier failures to run first.
    pub carried: Vec<Replay>,
    /// How many more must wait for another night.
    pub waiting: usize,
}

/// One case of one seed, written `seed-7/case-0072`.
#[derive(Debug, Clone, PartialEq)]
pub struct Replay {
    pub(crate) seed: Seed,
    pub(crate) number: u32,
}

impl Replay {
    pub(crate) fn name(&self) -> String {
        format!("seed-{}/{}", self.seed, case_id(self.number))
    }
}

impl FromStr for Replay {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (seed, number) = text.strip_prefix("seed-")?.split_once("/case-")?;
            let number =
                number.parse().ok().filter(|number| (1..=Options::MOST_CASES).contains(number))?;
            Some(Self { seed: seed.parse().ok()?, number })
        };
        parse().ok_or("write it like seed-7/case-0072")
    }
}

impl Options {
    pub const MOST_CASES: u32 = eval_model::limits::CELLS as u32;

    /// A shell command that runs what `selection` chooses, with the same programs, into a new
    /// folder.
    pub(crate) fn replay(&self, selection: &[String]) -> String {
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let flags = [
            ("--rocjitsu", path(&self.rocjitsu)),
            ("--client", path(&self.client)),
            ("--config", path(&self.config)),
            ("--library-dir", path(&self.library_dir)),
            ("--rocm-path", path(&self.rocm_path)),
            ("--profile", path(&self.profile)),
            ("--target", Some(self.target.clone())),
            ("--timeout", self.timeout.map(|timeout| timeout.as_secs_f64().to_string())),
        ];
        let flags =
            flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten();
        let words = eval_model::shell::join(flags.chain(selection.iter().cloned()));
        format!("{} {words} --reports \"$(mktemp -d)/replay\"", self.invocation)
    }
}
