//! One suite that an import adds to.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use eval_core::state::Health;
use eval_model::numbers::count;
use eval_model::suite::Suite;
use eval_model::{Record, Timestamp, names};
use evaluator::{conceal, files};
use harvester::import::{Naming, Past, PastRun};
use planner::{Config, Overrides};

use super::names::Namer;
use super::record;
use crate::past::Judged;
use crate::{settings, surroundings};

pub(super) struct Target {
    pub(super) suite: Suite,
    folder: PathBuf,
    /// The new records.
    pub(super) files: Vec<PathBuf>,
    pub(super) present: usize,
    /// The id of each of the sources' runs, new or not, that is no run of Owlet's own.
    pub(super) imported: HashSet<String>,
    /// The key and metric of each regression that Owlet had found in its own runs.
    pub(super) open_before: HashSet<(String, String)>,
    /// The times of the runs that it has, by their ids, and whether Owlet made them.
    stored: HashMap<String, (Vec<Timestamp>, bool)>,
    /// The newest run, if Owlet made it and it needs someone. An import must not speak after it.
    in_trouble_at: Option<Timestamp>,
    too_new: usize,
    /// For each device, the suite that its first run would have had without `--suite`.
    origins: HashMap<Option<String>, String>,
    namer: Namer,
    has_verdicts: bool,
}

impl Target {
    pub(super) fn open(name: &str, config: &Config, results: &Path) -> anyhow::Result<Self> {
        anyhow::ensure!(
            names::is_safe(name),
            "a suite's name holds only letters, digits, `.`, `_` and `-`: {name:?}"
        );
        let suite = settings::suite_of_records(config, name);
        files::check_folder_writable(results)?;
        let Judged { history, state } = Judged::of(history::read(results, &suite)?, &suite)?;
        let mut stored = HashMap::<_, (Vec<_>, _)>::new();
        for run in history.runs() {
            let (times, is_own) = stored.entry(run.run.id.clone()).or_default();
            times.push(run.run.generated_at);
            *is_own |= run.ran_by_owlet;
        }
        let own_newest = history.runs().last().filter(|newest| newest.ran_by_owlet);
        let is_in_trouble = state.health <= Health::Broken || !state.open.is_empty();
        let open = state.open.regressions.iter().filter(|_| own_newest.is_some());
        Ok(Self {
            folder: results.join(if name == names::DEFAULT_SUITE { "" } else { name }),
            files: Vec::new(),
            present: 0,
            imported: HashSet::new(),
            open_before: open.map(|it| (it.key.clone(), it.metric.clone())).collect(),
            stored,
            in_trouble_at: own_newest.filter(|_| is_in_trouble).map(|run| run.place.order),
            too_new: 0,
            origins: HashMap::new(),
            namer: Namer::of(config, name, &history),
            has_verdicts: false,
            suite,
        })
    }

    /// Runs of two origins would each seem to have lost the other's cells, and may share their ids.
    /// asv's machines do neither.
    pub(super) fn claim(&mut self, past: &Past, source: &Path) -> anyhow::Result<()> {
        let (origin, machine) = match past {
            Past::Run(run) if run.naming != Naming::Known => (
                &run.suite,
                run.entries.last().and_then(|(_, it)| it.provenance.get("device").cloned()),
            ),
            Past::Run(PastRun { suite, .. }) | Past::Judged(Record { suite, .. }) => (suite, None),
        };
        let first = self.origins.entry(machine).or_insert_with(|| origin.clone());
        anyhow::ensure!(
            first == origin,
            "{} has a run of {origin}, but the suite {} already got those of {first}; import each with its own --suite, \
             and with --only where one file has several",
            source.display(),
            self.suite.name,
        );
        Ok(())
    }

    /// Today's bounds say nothing about past timings, but a positive control must be known as one.
    pub(super) fn expect_verdicts(
        &mut self,
        config: &Config,
        given: Option<&Path>,
    ) -> anyhow::Result<()> {
        if std::mem::replace(&mut self.has_verdicts, true) {
            return Ok(());
        }
        let suite = &mut self.suite;
        suite.baselines = match given {
            Some(path) => planner::read_baselines(path)?,
            None if config.suite_names().contains(&suite.name) => {
                config.suite(Some(&suite.name), &Overrides::default())?.baselines
            }
            None => Default::default(),
        };
        suite.baselines.retain(|_, baseline| baseline.sanitizer.is_some());
        suite.baselines.values_mut().for_each(|baseline| baseline.metrics.clear());
        Ok(())
    }

    pub(super) fn add_run(&mut self, mut run: PastRun, entry: Option<&str>) -> anyhow::Result<()> {
        if !self.is_new(&names::slug(&run.id), None, run.time) {
            return Ok(());
        }
        match (entry, run.entries.last_mut()) {
            (Some(entry), Some((measured, _))) => entry.clone_into(measured),
            _ if run.naming != Naming::Known => self.namer.rename(&mut run),
            _ => {}
        }
        self.write(record::of(run, &self.suite))
    }

    pub(super) fn add_record(
        &mut self,
        mut record: Record,
        entry: Option<&str>,
    ) -> anyhow::Result<()> {
        anyhow::ensure!(
            entry.is_none(),
            "a CSV file names its own entries; leave out --entry, and rename them with `aliases`"
        );
        if !self.is_new(&record.run_id, Some(record.generated_at), record.generated_at) {
            return Ok(());
        }
        (record.suite, record.advisory) = (self.suite.name.clone(), self.suite.advisory);
        conceal::record(&mut record, &surroundings::secrets());
        self.write(record)
    }

    /// Two of Owlet's own runs may share an id, so only one at the time `same_at` is the same.
    fn is_new(&mut self, id: &str, same_at: Option<Timestamp>, time: Timestamp) -> bool {
        let (times, is_own) = self.stored.entry(id.to_owned()).or_default();
        self.imported.extend((!*is_own).then(|| id.to_owned()));
        if times.iter().any(|&known| same_at.is_none_or(|time| time == known)) {
            self.present += 1;
            return false;
        }
        if self.in_trouble_at.is_some_and(|newest| time > newest) {
            self.too_new += 1;
            return false;
        }
        times.push(time);
        true
    }

    fn write(&mut self, mut record: Record) -> anyhow::Result<()> {
        let stem = format!("{}-{}", record.date(), record.run_id);
        let endings = [String::new()].into_iter().chain((2..).map(|copy| format!("-{copy}")));
        let mut free = endings.map(|ending| self.folder.join(format!("{stem}{ending}.json")));
        let file = free.find(|file| !file.exists()).expect("there is no end of names");
        record::keep_reports(&mut record, &file)?;
        files::write_record(&file, &record)?;
        self.files.push(file);
        Ok(())
    }

    /// Says what is left for the user to do.
    pub(super) fn advise(&self) {
        if self.too_new > 0 {
            caution!(
                "left out {} later than the newest run of {}, whose trouble it would hide; import again after its next night",
                count(self.too_new, "run"),
                self.suite.name
            );
        }
        self.namer.advise(&self.suite.name);
    }
}
