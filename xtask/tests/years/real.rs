//! Real histories in, and the real pandas and DuckDB on what comes out.

use super::support::{Finish, component, reference};
use super::*;

/// Reads the samples by itself, and holds both readers' view of the export against them.
const CHECK: &str = r#"
import collections, glob, itertools, json, math, sys
import duckdb, pandas

samples = sys.argv[1]
wanted = collections.Counter()
script = open(f"{samples}/data.js").read()
for runs in json.loads(script[script.index("{"):])["entries"].values():
    for run in runs:
        for bench in run["benches"]:
            wanted[run["date"], run["commit"]["id"], None, bench["name"], bench["value"], bench["unit"]] += 1
for file in glob.glob(f"{samples}/asv/*/*-*.json"):
    run = json.load(open(file))
    for name, columns in run["results"].items():
        for chosen, value in zip(itertools.product(*columns[1]), columns[0] or []):
            cell = f"{name}({', '.join(chosen)})"
            wanted[run["date"], run["commit_hash"], run["params"]["machine"], cell, value, "s"] += 1
assert wanted.total() == 250 + 324, wanted.total()

for file in ["rows.csv", "rows.jsonl"]:
    query = f"select epoch_ms(date::timestamptz), commit, device, split_part(cell, '@', 1), value, unit from '{file}' where value is not null"
    assert collections.Counter(duckdb.sql(query).fetchall()) == wanted, file
frame = pandas.read_csv("rows.csv")
assert ",".join(frame.columns) == "suite,run,date,commit,device,entry,cell,verdict,metric,value,unit"
assert pandas.to_datetime(frame.date).min() == pandas.Timestamp("2024-05-07T18:18:39Z")
values = sorted(key[4] for key in wanted.elements())
assert all(map(math.isclose, sorted(frame.value.dropna()), values)) and frame.value.count() == len(values)
assert len(pandas.read_json("rows.jsonl", lines=True)) == len(frame)
assert len(pandas.read_csv("awkward.csv")) == len(duckdb.sql("from 'awkward.csv'").fetchall()) == 10
assert duckdb.sql("select value from 'whole.csv' where metric = 'time'").fetchall() == [(0.51,)]
"#;

#[test]
#[ignore = "needs the reference data, pandas and DuckDB"]
fn every_value_of_the_samples_comes_back_and_pandas_and_duckdb_read_it() {
    let (project, samples) = (project(""), reference("harnesses"));
    project.copy(&samples.join("data.js"), "old/data.js").copy(&samples.join("asv"), "old/asv");
    project
        .owlet("import old")
        .exits(0)
        .says("nightly: imported 50 runs")
        .says("laptop: imported 2 runs");
    project.write("rows.csv", project.owlet("export").exits(0).stdout);
    project.write("rows.jsonl", project.owlet("export --format jsonl").exits(0).stdout);
    project
        .write("awkward.csv", exporting::awkward().owlet("export --results-dir r").exits(0).stdout);
    project.write(
        "whole.csv",
        exporting::whole_at_first().owlet("export --results-dir r").exits(0).stdout,
    );
    let python = component("OWLET_TEST_NOTEBOOK_PYTHON");
    project.program(python).args(["-c", CHECK]).arg(samples).finish().exits(0);
    project.owlet("dashboard --out-dir site").exits(0);
}
