//! Made-up records, and a built site read as text.

use std::fs;
use std::path::{Path, PathBuf};

use eval_model::suite::Suite;
use eval_model::{
    Baseline, Cell, FailureKind, Gate, History, Metric, Outcome, Policy, Record, Row, Timestamp,
    names,
};
pub(crate) use owlet_dashboard_gen::{self as dashboard, Site};

/// 06:00 UTC, counted from 1 January 2026.
pub(crate) fn morning(day: i64) -> Timestamp {
    Timestamp::from_second(1_767_247_200 + day * 86_400).unwrap()
}

pub(crate) fn night(day: i64, rows: Vec<Row>) -> Record {
    let mut record = Record::new("nightly", morning(day), rows);
    record.run_id = format!("{}-1", 100 + day);
    record.commit = Some(names::digest(&day.to_le_bytes())[..40].to_owned());
    record.repo_url = Some("https://git.example/kernels".into());
    record.run_url = Some(format!("https://git.example/kernels/actions/runs/{}", 100 + day));
    record.toolchain.insert("rocm".into(), "7.1".into());
    record
}

/// A cell whose `latency` is bounded by `max`.
pub(crate) fn timed(key: &str, milliseconds: f64, max: f64) -> Row {
    let (entry, name) = names::split_key(key);
    let cell = Cell::new(name.unwrap(), Outcome::Passed)
        .with_metric("latency", Metric::new(milliseconds).with_unit("ms"));
    let mut row = eval_core::judge(
        entry,
        cell,
        Some(&Baseline::default().with_gate("latency", Gate::new(Policy::Max, max))),
    );
    row.reproduce = row.failure.map(|_| format!("owlet run --only {entry}"));
    row
}

pub(crate) fn failed(key: &str, reason: &str) -> Row {
    let (entry, name) = names::split_key(key);
    let mut row = Row::new(entry, name.map(str::to_owned), eval_model::Verdict::Pass);
    row.fail(FailureKind::Workload, reason);
    row.reproduce = Some(format!("owlet run --only {entry}"));
    row
}

pub(crate) fn refused(day: i64) -> Record {
    night(
        day,
        vec![Row::about_run(
            FailureKind::Machine,
            "preflight 'power mode' printed default, not turbo",
        )],
    )
}

/// Within 1% of 1, and the same each time.
pub(crate) fn noise(day: i64, series: &str) -> f64 {
    let digest = names::digest(format!("{day} {series}").as_bytes());
    0.99 + f64::from(u8::from_str_radix(&digest[..2], 16).unwrap()) / 255.0 * 0.02
}

/// Of the commit that `day` tested.
pub(crate) fn tag(name: &str, day: i64) -> dashboard::Tag {
    let commit = night(day, Vec::new()).commit.unwrap();
    dashboard::Tag { name: name.to_owned(), commit, committed: morning(day), is_aside: false }
}

pub(crate) fn daily(name: &str) -> Suite {
    Suite { every_hours: Some(24.0), ..Suite::named(name) }
}

pub(crate) struct Scratch {
    dir: tempfile::TempDir,
    pub(crate) site: Site,
    /// How many of a suite's newest runs get pages.
    pub(crate) shown: usize,
}

impl Scratch {
    /// A site that is built two hours after the run of `day`.
    pub(crate) fn on(day: i64) -> Self {
        let now = Timestamp::from_second(morning(day).as_second() + 7200).unwrap();
        Self { dir: tempfile::tempdir().unwrap(), site: Site::empty(now), shown: usize::MAX }
    }

    pub(crate) fn with(self, settings: Suite, records: impl IntoIterator<Item = Record>) -> Self {
        self.adding_to(History::default(), settings, records)
    }

    pub(crate) fn adding_to(
        mut self,
        mut history: History,
        settings: Suite,
        records: impl IntoIterator<Item = Record>,
    ) -> Self {
        let mut runs = Vec::new();
        for mut record in records {
            record.suite.clone_from(&settings.name);
            let file = self.write(
                &format!("results/{}/{}.json", record.suite, record.run_id),
                &record.to_json(),
            );
            let digest = dashboard::Digest::of(&record);
            runs.push(dashboard::RunFile { path: file, digest, is_valid_json: false });
            history.push(record);
        }
        let state = eval_core::state::SuiteState::of(&history, &settings, self.site.now);
        self.site.suites.push(dashboard::SuiteHistory::new(
            settings,
            state,
            history,
            runs,
            self.shown,
            Default::default(),
        ));
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: &str) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    #[track_caller]
    pub(crate) fn built(self) -> Self {
        dashboard::build(&self.site, &self.path("site")).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path("site").join(file))
            .unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    /// The path of a cell's page.
    #[track_caller]
    pub(crate) fn cell_page(&self, suite: &str, key: &str) -> String {
        let end = format!("-{}.html", &names::digest(key.as_bytes())[..10]);
        let names = fs::read_dir(self.path(&format!("site/suites/{suite}"))).unwrap();
        let mut names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        format!("suites/{suite}/{}", names.find(|name| name.ends_with(&end)).unwrap())
    }

    pub(crate) fn json(&self, file: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(file)).unwrap()
    }

    /// What a reader without JavaScript sees of a page's content, line by line.
    pub(crate) fn text(&self, page: &str) -> String {
        let html = self.read(page);
        let content =
            html.split_once("<main id=\"main\">").unwrap().1.split("</main>").next().unwrap();
        let lines = content
            .lines()
            .filter(|line| !line.contains(" hidden>") && !line.starts_with("<svg"))
            .map(without_tags);
        lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect()
    }

    /// Every file of the site.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        fn walk(path: &Path) -> Vec<PathBuf> {
            fs::read_dir(path).map_or(vec![path.to_owned()], |entries| {
                entries.flat_map(|entry| walk(&entry.unwrap().path())).collect()
            })
        }
        walk(&self.path("site"))
    }
}

fn without_tags(line: &str) -> String {
    let line = line
        .replace("</dt>", ": ")
        .replace("<br>", " / ")
        .replace("</td>", " | ")
        .replace("</th>", " | ");
    let text: String =
        format!(">{line}").split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
    let text = text
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&quot;", "\"")
        .replace("&amp;", "&");
    text.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches([' ', '|']).to_owned()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, wanted: &[&str]) {
    for wanted in wanted {
        assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
    }
}
