//! What the scripts read, when a reader searches, zooms or compares.
//!
//! A page on disk may fetch nothing, so each file is a classic script that leaves its data on its
//! own element. `assets/scripts/shared.js` gives their types.

mod catalogue;
mod values;

use std::collections::BTreeSet;
use std::io::{self, Write};

use eval_model::units;
use serde::Serialize;
use serde_json::{Value, json};

use self::values::{Floats, Table};
use crate::draft::Draft;
use crate::suite::SuiteView;
use crate::{Error, Site, words};

/// The bytes of values that a site may hold, which the suites share.
const SITE_VALUE_BYTES: usize = 150_000_000;
/// Further units are only compared with themselves.
const MOST_UNITS: usize = 200;

struct Writer<'a> {
    draft: &'a Draft,
    /// Files refer to each other by position, so those of two builds must not be mixed.
    build: i64,
}

impl Writer<'_> {
    fn write(&self, path: &str, data: &impl Serialize) -> Result<(), Error> {
        self.script(path, |out| Ok(serde_json::to_writer(out, data)?))
    }

    /// Base64 needs no escaping, and is most of the bytes.
    fn write_floats(&self, path: &str, Floats { values, beside }: &Floats) -> Result<(), Error> {
        let beside = json!(beside).to_string();
        self.script(path, |out| write!(out, "{{\"values\":\"{values}\",{}", &beside[1..]))
    }

    fn script(
        &self,
        path: &str,
        data: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.draft.stream(path, |out| {
            write!(out, "Object.assign(document.currentScript,{{build:\"{}\",data:", self.build)?;
            data(out)?;
            out.write_all(b"})\n")
        })
    }
}

pub(crate) fn write_site(
    site: &Site,
    suites: &[SuiteView<'_>],
    draft: &Draft,
) -> Result<(), Error> {
    let suite = |suite: &SuiteView<'_>| {
        let due = suite.due().map(words::iso);
        json!({"name": suite.name(), "dir": suite.dir(), "due": due, "isOld": suite.is_old()})
    };
    let data = json!({
        "suites": suites.iter().filter(|it| !it.runs.is_empty()).map(suite).collect::<Vec<_>>(),
        "units": convertible(suites),
        "usualMove": eval_core::compare::USUAL_MOVE,
    });
    Writer { draft, build: site.now.as_second() }.write("lookup.js", &data)
}

pub(crate) fn write_suite(site: &Site, suite: &SuiteView<'_>, draft: &Draft) -> Result<(), Error> {
    let writer = Writer { draft, build: site.now.as_second() };
    let path = |name: &str| format!("{}lookup/{name}.js", suite.dir());
    let table = Table::of(suite, SITE_VALUE_BYTES / site.suites.len());
    writer.write(&path("catalogue"), &catalogue::of(suite, &table))?;
    for (run, column) in table.runs() {
        writer.write_floats(&path(&format!("run-{run}")), &column)?;
    }
    for (month, column) in table.months().enumerate() {
        writer.write_floats(&path(&format!("month-{month}")), &column)?;
    }
    table
        .rows()
        .enumerate()
        .try_for_each(|(at, it)| writer.write_floats(&path(&format!("series-{at}")), &it))
}

/// Each unit with the first of its kind, and its size in that.
fn convertible(suites: &[SuiteView<'_>]) -> Vec<Value> {
    let cells = suites.iter().flat_map(|suite| suite.history.cells().values());
    let all = cells.flat_map(|cell| cell.series.values()).filter_map(|it| it.unit.as_deref());
    let all: Vec<_> = all.collect::<BTreeSet<_>>().into_iter().take(MOST_UNITS).collect();
    let relate = |unit: &&str| {
        let size = |first| Some(json!([unit, first, units::factor(Some(unit), Some(first))?]));
        all.iter().copied().find_map(size)
    };
    all.iter().filter_map(relate).collect()
}
