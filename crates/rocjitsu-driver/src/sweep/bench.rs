//! Gives problems to the client, in a folder of their own.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use gemm_sweep::{Known, Library, Name, Problem};
use process::{Ending, Interrupt};
use serde_json::{Value, json};

use crate::files::write_text;
use crate::launch::{Launch, Launched};
use crate::outcome::Outcome;
use crate::tools::Tools;
use crate::{Error, Result, converter};

/// Past this many, the logs of a failure are kept only if it is among the first of its group.
const MOST_KEPT: usize = 200;

static FIXED: LazyLock<[(&str, Value); 12]> = LazyLock::new(|| {
    [
        ("function", json!("matmul")),
        ("algo_method", json!(2)),
        ("requested_solution_num", json!(1)),
        ("initialization", json!("rand_int")),
        ("norm_check", json!(1)),
        ("norm_check_assert", json!(true)),
        ("allclose_check", json!(1)),
        // The checked launch is then the only one.
        ("iters", json!(0)),
        ("cold_iters", json!(0)),
        ("use_gpu_timer", json!(false)),
        ("print_kernel_info", json!(true)),
        // Newer clients would refuse the solutions that do not promise it.
        ("uniform_summation_order", json!(0)),
    ]
});

/// The text of `input.yaml`.
pub(super) fn input(library: &Library, problems: &[Problem]) -> String {
    let record = |problem: &Problem| {
        let (solution, [m, n, k]) = (&library.solutions[problem.solution], problem.size.0);
        let numbers = [solution.index, m, n, k, solution.bounds.batch_count()].map(Value::from);
        let own = ["solution_index", "M", "N", "K", "batch_count"].into_iter().zip(&numbers);
        let of_kind = solution.kind.arguments.iter().flatten().map(|(key, it)| (key.as_str(), it));
        converter::record(own.chain(of_kind).chain(FIXED.iter().map(|(key, it)| (*key, it))))
    };
    problems.iter().map(record).collect()
}

/// What all workers share.
pub(super) struct Bench {
    pub(super) library: Arc<Library>,
    pub(super) known: Known,
    pub(super) tools: Tools,
    pub(super) reports: PathBuf,
    pub(super) timeout: Duration,
    pub(super) interrupt: Interrupt,
    /// When looking into failures must end too.
    pub(super) last_call: Option<Instant>,
    pub(super) tallies: Tallies,
}

#[derive(Default)]
pub(super) struct Tallies {
    launches: Cell<usize>,
    kept: Cell<usize>,
    /// How many failures each group has had.
    failures: RefCell<HashMap<String, usize>>,
    /// Whether the detector has seen the kernel of any solution that was asked for.
    pub(super) has_reached: Cell<bool>,
}

impl Tallies {
    pub(super) fn launches(&self) -> usize {
        self.launches.get()
    }

    /// Counts a failure, and says how many of its group came before it.
    pub(super) fn count_failure(&self, group: &str) -> usize {
        let mut failures = self.failures.borrow_mut();
        let count = failures.entry(group.to_owned()).or_default();
        std::mem::replace(count, *count + 1)
    }
}

/// A process that has ended. Its folder goes with it, unless it is kept.
pub(super) struct Trial {
    pub(super) launched: Launched,
    folder: PathBuf,
    is_kept: Cell<bool>,
}

impl Trial {
    pub(super) fn was_interrupted(&self) -> bool {
        let Launched { verdict, ending, .. } = &self.launched;
        *ending == Some(Ending::Interrupted)
            || verdict.as_ref().is_err_and(|finding| finding.outcome == Outcome::Interrupted)
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if !self.is_kept.get() {
            // What stays only takes room.
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

impl Bench {
    /// With `explain`, the library says why it refuses a problem.
    pub(super) async fn run(&self, problems: &[Problem], explain: bool) -> Result<Trial> {
        self.tallies.launches.update(|launches| launches + 1);
        let folder = self.reports.join(format!("launch-{:06}", self.tallies.launches()));
        fs::create_dir(&folder).map_err(Error::at(&folder))?;
        write_text(&folder.join("input.yaml"), &input(&self.library, problems))?;
        let mut commands = converter::commands(&self.tools, &folder);
        commands.env.extend(explain.then(|| ("HIPBLASLT_LOG_LEVEL", "4".into())));
        let launch = Launch {
            folder: &folder,
            tools: &self.tools,
            timeout: self.timeout,
            problems: problems.len() as u32,
            interrupt: &self.interrupt,
        };
        let launched = launch.run(&commands).await?;
        self.check_machine(&launched, &folder)?;
        let was_seen = |problem: &Problem| {
            let mut seen = launched.race_log.dispatched.iter().map(|symbol| Name::of(symbol));
            seen.any(|kernel| kernel == self.library.solutions[problem.solution].kernel)
        };
        self.tallies.has_reached.update(|has| has || problems.iter().any(was_seen));
        Ok(Trial { launched, folder, is_kept: Cell::new(false) })
    }

    /// These say nothing about a solution, and would only come again.
    fn check_machine(&self, launched: &Launched, folder: &Path) -> Result<()> {
        let fault = match &launched.verdict {
            _ if launched.output.lacks_mapping => format!(
                "the client found no usable mapping file in {}; fetch or build the library again",
                self.library.folder.display()
            ),
            Err(finding) if finding.reason.starts_with("execution error") => {
                format!("{}; see {}", finding.reason, folder.display())
            }
            _ => return Ok(()),
        };
        Err(Error::Setup(vec![fault]))
    }

    /// Gives its folder, if there is room for it.
    pub(super) fn keep(&self, trial: &Trial, is_wanted: bool) -> Option<PathBuf> {
        if !trial.is_kept.get() && (is_wanted || self.tallies.kept.get() < MOST_KEPT) {
            self.tallies.kept.update(|kept| kept + 1);
            trial.is_kept.set(true);
        }
        trial.is_kept.get().then(|| trial.folder.clone())
    }

    pub(super) fn must_stop(&self) -> bool {
        self.interrupt.is_raised() || self.last_call.is_some_and(|time| Instant::now() > time)
    }
}
