//! `config/owlet.yaml`, and the choice of a suite.

mod file;
mod notify;
mod overrides;
mod suite;

use std::path::{Path, PathBuf};

use decode::yaml::{Document, Fault, suggestion};
use eval_model::suite::Suite;
use eval_model::{Labels, ci_health, names};
pub(crate) use file::ConfigFile;
use file::SuiteFile;
pub use notify::webhooks_in;
pub use overrides::{BaselinesFrom, Overrides};
pub use suite::apply_aliases;
use suite::is_same_file;
pub(crate) use suite::read_files;
pub use suite::{DEFAULT_BASELINES, DEFAULT_MATRIX};

use crate::error::{Error, is_absent, open, strictly};

/// Where the configuration is when `--config` is not given.
pub const CONFIG_PATH: &str = "config/owlet.yaml";
/// The branch that holds the history, unless the configuration names another.
pub const DEFAULT_BRANCH: &str = "ci-results";

/// The settings of a project. Without a file they are the defaults.
#[derive(Debug)]
pub struct Config {
    /// The dashboard's title.
    pub title: Option<String>,
    /// The branch that holds the history.
    pub branch: String,
    /// The repository that holds that branch.
    pub remote: Option<String>,
    /// The folder that the dashboard serves under `/docs/`.
    pub docs: Option<PathBuf>,
    /// The workflows that `ci-health` watches.
    pub ci_health: ci_health::Settings,
    file: ConfigFile,
    document: Option<Document>,
}

impl Config {
    /// Reads `path`, which must exist, or else [`CONFIG_PATH`] if that does.
    pub fn load(path: Option<&Path>) -> Result<Self, Error> {
        strictly(|faults| Self::read(path, faults))
    }

    pub(crate) fn read(path: Option<&Path>, faults: &mut Vec<Fault>) -> Self {
        let default_path = Some(Path::new(CONFIG_PATH)).filter(|path| !is_absent(path));
        let document = path.or(default_path).map(open);
        let file: ConfigFile = document.as_ref().and_then(Document::decode).unwrap_or_default();
        let config = Self {
            title: file.title.cloned(),
            branch: file.branch.cloned().unwrap_or_else(|| DEFAULT_BRANCH.to_owned()),
            remote: file.remote.cloned(),
            docs: file.docs.get().map(PathBuf::from),
            ci_health: file.ci_health.cloned().unwrap_or_default(),
            file,
            document,
        };
        if let Some(document) = &config.document {
            config.check(document);
            faults.extend(document.take_faults());
        }
        config
    }

    fn check(&self, document: &Document) {
        let file = &self.file;
        file.version.check_version(document);
        let is_branch = |name: &String| name.split('/').all(names::is_safe) && !name.contains("..");
        let branch_rule = "`branch` may hold letters, digits, `.`, `_`, `-` and `/`";
        file.branch.checked(document, is_branch, branch_rule);
        for (line, name, suite) in file.suites.pairs(document) {
            suite::check_name(line, name, suite, document);
            suite::settings(name, suite, &Labels::new(), document);
            notify::read(&suite.notify, document);
        }
        let names = self.suite_names();
        if let Some(default) = file.default_suite.get().filter(|default| !names.contains(default)) {
            let remedy = suggestion(default, names.iter().map(String::as_str));
            let message = format!("`{default}` is not among the suites; {remedy}");
            document.fault(file.default_suite.line(), message);
        }
        let workflows = || self.ci_health.critical.iter().chain(&self.ci_health.workflows);
        for (position, workflow) in workflows().enumerate() {
            let fault = |what| {
                let message = format!("the workflow `{}` {what}", workflow.file);
                document.fault(file.ci_health.line(), message);
            };
            if workflows().take(position).any(|earlier| earlier.file == workflow.file) {
                fault("is listed twice; keep one");
            }
            if workflow.file.is_empty() || workflow.file.contains('/') {
                fault("must be the bare name of a file in .github/workflows");
            }
            if workflow.every.is_some_and(|hours| !hours.is_finite() || hours <= 0.0) {
                fault("needs an `every` of more than 0 hours");
            }
        }
    }

    /// The file that it was read from, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.document.as_ref().map(Document::file)
    }

    /// The suites, in the file's order. Without a file, `nightly` if aorta's matrix is there.
    pub fn suite_names(&self) -> Vec<String> {
        match self.document {
            Some(_) => self.file.suites.names().map(str::to_owned).collect(),
            None if is_absent(Path::new(DEFAULT_MATRIX)) => Vec::new(),
            None => vec![names::DEFAULT_SUITE.to_owned()],
        }
    }

    /// The suite of a command without `--suite`: `default_suite`, the only one, or `nightly`.
    pub fn default_suite(&self) -> Option<String> {
        let mut names = self.suite_names();
        if names.len() > 1 {
            names.retain(|name| name == names::DEFAULT_SUITE);
        }
        self.file.default_suite.cloned().or(names.pop())
    }

    /// A suite with its baselines, thresholds and acknowledgements read.
    pub fn suite(&self, name: Option<&str>, overrides: &Overrides) -> Result<Suite, Error> {
        let mut suite = self.outline(name, overrides)?;
        strictly(|faults| read_files(&mut suite, &overrides.baselines, faults))?;
        Ok(suite)
    }

    /// The settings for a suite's stored records, configured or not: all but its baselines, as far
    /// as they can be read, and the faults met on the way.
    pub fn suite_of_records(&self, name: &str) -> (Suite, Vec<Fault>) {
        let (overrides, mut faults) = (Overrides::default(), Vec::new());
        let configured = self.outline_with_faults(Some(name), &overrides, &mut faults);
        let mut suite = configured.unwrap_or_else(|_| suite::unconfigured(name, &overrides));
        read_files(&mut suite, &BaselinesFrom::Nowhere, &mut faults);
        (suite, faults)
    }

    /// A suite's own settings, with none of the files that it names read.
    pub fn outline(&self, name: Option<&str>, overrides: &Overrides) -> Result<Suite, Error> {
        let mut faults = Vec::new();
        let suite = self.outline_with_faults(name, overrides, &mut faults)?;
        if faults.is_empty() { Ok(suite) } else { Err(Error { faults }) }
    }

    pub(crate) fn outline_with_faults(
        &self,
        name: Option<&str>,
        overrides: &Overrides,
        faults: &mut Vec<Fault>,
    ) -> Result<Suite, Error> {
        let name = self.choose(name, overrides.matrix.as_deref())?;
        let configured = name
            .as_deref()
            .and_then(|name| Some((name, self.suite_file(name)?, self.document.as_ref()?)));
        let mut suite = match configured {
            Some((name, file, document)) => {
                let suite = suite::settings(name, file, &overrides.set, document);
                faults.extend(document.take_faults());
                suite
            }
            None => suite::unconfigured(name.as_deref().unwrap_or(names::DEFAULT_SUITE), overrides),
        };
        if let Some(matrix) = &overrides.matrix {
            suite.matrix_path.clone_from(matrix);
        }
        suite.given_matrix = overrides.matrix.as_deref().map(from_here);
        suite.given_config = self.path().map(from_here).filter(|path| path != CONFIG_PATH);
        if let BaselinesFrom::File(path) = &overrides.baselines {
            suite.baselines_path = Some(path.clone());
        }
        Ok(suite)
    }

    fn suite_file(&self, name: &str) -> Option<&SuiteFile> {
        self.file.suites.get()?.get(name)?.get()
    }

    /// The suite that the flags mean; none for a matrix that stands alone.
    fn choose(&self, name: Option<&str>, matrix: Option<&Path>) -> Result<Option<String>, Error> {
        let names = self.suite_names();
        let ask = |names: &[String]| {
            Error::general(format!("choose a suite with --suite: {}", names.join(", ")))
        };
        match (name, matrix) {
            (Some(name), _) if names.iter().any(|known| known == name) => Ok(Some(name.to_owned())),
            (Some(name), Some(_)) if self.document.is_none() && names::is_safe(name) => {
                Ok(Some(name.to_owned()))
            }
            (Some(name), Some(_)) if self.document.is_none() => {
                Err(Error::general(suite::name_rule(name)))
            }
            (None, Some(matrix)) => {
                let path_of = |name: &str| self.suite_file(name)?.matrix.get();
                let mut owners = names;
                owners.retain(|name| {
                    path_of(name).is_some_and(|path| is_same_file(Path::new(path), matrix))
                });
                match self.default_suite().filter(|default| owners.contains(default)) {
                    None if owners.len() > 1 => Err(ask(&owners)),
                    default => Ok(default.or(owners.pop())),
                }
            }
            _ if names.is_empty() => Err(Error::general(match self.path() {
                Some(path) => format!("{} has no suites; add one under `suites`", path.display()),
                None => format!(
                    "there is no {CONFIG_PATH} here; run `owlet init`, or name a file with --config"
                ),
            })),
            (Some(name), _) => {
                let remedy = suggestion(name, names.iter().map(String::as_str));
                Err(Error::general(format!("there is no suite `{name}`; {remedy}")))
            }
            (None, None) => self.default_suite().map(Some).ok_or_else(|| ask(&names)),
        }
    }
}

/// A path as it reads in another checkout: one on a CI runner means nothing there.
fn from_here(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let inside = path.strip_prefix(here).or_else(|_| path.strip_prefix("."));
    inside.unwrap_or(path).display().to_string()
}
