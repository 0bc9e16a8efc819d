//! Links to a suite's runs, cells, files and commits.

use std::ops::Deref;

use eval_model::investigation::Investigation;
use eval_model::words::Commits;
use eval_model::{Finding, Row, RunRef, names};

use super::SuiteView;
use crate::html::{Html, Markup, html};
use crate::state::State;
use crate::view::Facts;
use crate::{layout, words};

impl<'a> SuiteView<'a> {
    /// For links on the suite's own pages.
    pub(crate) fn inside(&'a self) -> At<'a> {
        At { suite: self, dir: String::new(), root: "../../" }
    }

    /// For links on a page from which `root` leads to the site's root.
    pub(crate) fn seen_from(&'a self, root: &'static str) -> At<'a> {
        At { suite: self, dir: format!("{root}{}", self.dir()), root }
    }

    pub(crate) fn commit(&self, commit: Option<&str>) -> Html {
        commit.map(|commit| self.commits(Commits::One(commit))).unwrap_or_default()
    }

    /// The commits after `good`, up to `bad`.
    pub(crate) fn commit_range(&self, good: Option<&RunRef>, bad: &RunRef) -> Html {
        let bad = bad.commit.as_deref();
        match Commits::between(good.and_then(|run| run.commit.as_deref()), bad) {
            Some(same @ Commits::One(_)) => html!("none: both runs tested {}", self.commits(same)),
            Some(range) => self.commits(range),
            None if bad.is_some() => html!("up to {}", self.commit(bad)),
            None => Html::default(),
        }
    }

    /// What paired runs put something down to.
    pub(crate) fn cause(&self, found: &Investigation) -> Html {
        let commits = found.commits().map(|commits| self.commits(commits));
        Html::join(commits.into_iter().chain([Html::text(found.in_words())]), " ")
    }

    pub(crate) fn add_causes<'f>(
        &self,
        found: impl IntoIterator<Item = &'f Investigation>,
        facts: &mut Facts,
    ) {
        for found in found.into_iter().take(4) {
            let evidence = found.evidence_in_words().map(|it| words::quiet(words::clip(&it, 400)));
            let label = if found.culprit().is_some() { "Culprit" } else { "Cause" };
            facts.add(label, Html::join([self.cause(found)].into_iter().chain(evidence), "<br>"));
        }
    }

    fn commits(&self, commits: Commits<'_>) -> Html {
        Html::web_link(
            commits.url(self.repo_url).as_deref(),
            html!("<code class=\"commits\">{}</code>", words::name(&commits.label())),
        )
    }
}

/// A suite as seen from one page, which decides how links to it are spelt.
pub(crate) struct At<'a> {
    suite: &'a SuiteView<'a>,
    dir: String,
    root: &'static str,
}

impl<'a> Deref for At<'a> {
    type Target = SuiteView<'a>;

    fn deref(&self) -> &Self::Target {
        self.suite
    }
}

impl At<'_> {
    pub(crate) fn href(&self, file: &str) -> String {
        [&self.dir, file].concat()
    }

    /// A link to a page in the suite's folder.
    pub(crate) fn link(&self, file: &str, label: impl Markup) -> Html {
        Html::link(Some(self.href(file)), label)
    }

    pub(crate) fn home(&self) -> Html {
        self.link("index.html", self.name())
    }

    pub(crate) fn run_href(&self, run: usize) -> String {
        self.href(self.run_page(run))
    }

    /// A run's date, with its time where the day had several.
    pub(crate) fn run_link(&self, run: usize) -> Html {
        let date = self.date(run);
        let shares_day = |other: usize| self.dates.get(other).is_some_and(|other| other == date);
        let label = if shares_day(run.wrapping_sub(1)) || shares_day(run + 1) {
            &words::minute(self.runs[run].run.generated_at)
        } else {
            date
        };
        html!("<a class=\"date\" href=\"{}\">{}</a>", self.run_href(run), label)
    }

    pub(crate) fn ref_link(&self, run: &RunRef) -> Html {
        self.position_of(run).map_or_else(|| Html::text(run.date()), |run| self.run_link(run))
    }

    pub(crate) fn cell_href(&self, key: &str) -> Option<String> {
        Some(self.href(self.layout.files[self.position_of_cell(key)?].as_ref()?))
    }

    pub(crate) fn cell_link(&self, key: &str) -> Html {
        Html::link(self.cell_href(key), words::code(key))
    }

    pub(crate) fn workload_link(&self, workload: &layout::Workload) -> Html {
        self.link(&workload.files[0], words::name(&workload.name))
    }

    pub(crate) fn finding_link(&self, finding: &Finding, label: impl Markup) -> Html {
        self.link(&finding_file(finding), label)
    }

    /// A link that compares two of its runs, each given by its id, a tag or `latest`.
    pub(crate) fn compare_link(&self, [a, b]: [&str; 2], label: impl Markup) -> Html {
        let [a, b] = [a, b].map(|run| format!("{}@{run}", self.name()));
        let page = format!("{}compare/index.html", self.root);
        Html::link(Some(words::with_query(&page, &[("a", &a), ("b", &b)])), label)
    }

    /// A row's log and other files in one run, or that they are gone.
    pub(crate) fn file_links(&self, run: usize, row: &Row) -> Html {
        let base = |file: &str| words::clip(file.rsplit('/').next().unwrap_or_default(), 60);
        let log = row.log.iter().map(|log| (log, "log".to_owned()));
        let files = log.chain(row.files.iter().map(|file| (file, base(file))));
        let href = |file: &str| Some(format!("{}{}", self.root, self.kept.path(run, file)?));
        let kept = files.filter_map(|(file, label)| Some((href(file)?, label)));
        let links = words::some(kept, 8, |(href, label)| Html::link(Some(href), label));
        let had_any = row.log.is_some() || !row.files.is_empty();
        if links.is_empty() && had_any { words::quiet("no longer kept") } else { links }
    }

    /// The last `count` runs as marks, oldest first.
    pub(crate) fn strip(
        &self,
        count: usize,
        state: impl Fn(usize) -> (State, &'static str),
    ) -> Html {
        let marks = (self.runs.len().saturating_sub(count)..self.runs.len()).map(|run| {
            let (state, word) = state(run);
            state.mark(Some(&self.run_href(run)), html!("{}: {}", self.date(run), word))
        });
        let late = State::Late.mark(None, "a run is overdue");
        let late =
            if self.is_late() { late } else { words::until(self.due(), Html::default(), &late) };
        html!("<span class=\"strip\">{}{}</span>", Html::join(marks, ""), late)
    }

    /// Empty for a cell that was never judged.
    pub(crate) fn cell_strip(&self, key: &str, count: usize) -> Html {
        let Some(position) = self.position_of_cell(key) else { return Html::default() };
        let (key, cell) = self.cell(position);
        self.strip(count, |run| self.look_in(key, cell, run))
    }
}

pub(crate) fn finding_file(finding: &Finding) -> String {
    format!("finding-{}.html", names::slug(&finding.id))
}
