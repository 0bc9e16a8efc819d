//! The flags that choose a configuration and a suite.

use std::path::PathBuf;

use eval_model::suite::Suite;
use planner::{BaselinesFrom, Config, Overrides};

use crate::output;

#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct SuiteArgs {
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// The suite [default: the configuration's default_suite]
    #[arg(long, value_name = "NAME")]
    pub(crate) suite: Option<String>,
}

impl SuiteArgs {
    /// The configuration; the defaults if there is no file.
    pub(crate) fn config(&self) -> anyhow::Result<Config> {
        Ok(Config::load(self.config.as_deref())?)
    }

    /// The chosen suite, whole. Any fault in its files is an error.
    pub(crate) fn load(&self, overrides: &Overrides) -> anyhow::Result<(Config, Suite)> {
        let config = self.config()?;
        let suite = config.suite(self.suite.as_deref(), overrides)?;
        Ok((config, suite))
    }
}

/// The flags that change what a suite runs and is judged by.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct MatrixArgs {
    /// The matrix, in place of the suite's; it needs no configuration file
    #[arg(long, value_name = "FILE")]
    pub(crate) matrix: Option<PathBuf>,
    /// The baselines, in place of the suite's
    #[arg(long, value_name = "FILE")]
    pub(crate) baselines: Option<PathBuf>,
    /// Override a var or a parameter, which makes it a trial run (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub(crate) set: Vec<(String, String)>,
}

impl MatrixArgs {
    pub(crate) fn overrides(&self) -> Overrides {
        Overrides {
            matrix: self.matrix.clone(),
            baselines: self.baselines.clone().map_or(BaselinesFrom::Suite, BaselinesFrom::File),
            set: self.set.iter().cloned().collect(),
        }
    }
}

pub(crate) fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write it like seed=3")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// The settings for the records of a suite, configured or not, without its baselines.
///
/// A fault in its thresholds or acknowledgements is only a warning here: the record of a run that
/// such a fault stopped must still be published, shown and alerted on.
pub(crate) fn suite_of_records(config: &Config, name: &str) -> Suite {
    let (suite, faults) = config.suite_of_records(name);
    faults.iter().for_each(output::warning);
    suite
}
