//! aorta's `sanitizer_report.json`: one cell, named after the report's folder.
//!
//! A report states verdicts that its own checks determine. One that contradicts itself proves
//! nothing.

use std::collections::HashSet;

use eval_model::details::Detail;
use eval_model::{Cell, Metric, Outcome};
use serde_json::Value as Tree;
use workloads::sanitizers::{self, Finding, Report};

use crate::collect::Collector;
use crate::json::{Json, Object, missing};
use crate::problem::{Result, clip};

const SCHEMA: &str = "aorta.sanitizer_report/0.1";
/// From best to worst.
const VERDICTS: [&str; 5] = ["pass", "not_checked", "warn", "error", "fail"];
const STATES: [&str; 4] = ["ran", "not_checked", "error", "timed_out"];
const STATUSES: [&str; 4] = ["complete", "partial", "not_checked", "error"];

pub(super) fn read(json: &Json<'_>, out: &mut Collector) -> Result {
    let tree = json.tree(json.text)?;
    let report = Object::of(&tree)?;
    let schema = report.name("schema")?;
    if !schema.eq_ignore_ascii_case(SCHEMA) {
        return Err(format!("its schema is {schema:?}, and only {SCHEMA} is known").into());
    }
    let name = out.folder_name().unwrap_or_else(|| "report".to_owned());
    let mut cell = read_report(&name, report).unwrap_or_else(|problem| {
        Cell::new(name, Outcome::Errored)
            .with_reason(format!("the report is not valid: {}", out.locate(problem)))
    });
    cell.files
        .extend(std::path::absolute(out.path()).map(|path| path.to_string_lossy().into_owned()));
    out.add(cell);
    Ok(())
}

/// What a check and each of its kernels both state.
struct Check<'a> {
    state: &'static str,
    verdict: &'static str,
    reason: Option<&'a str>,
    findings: Vec<Object<'a>>,
}

fn read_report(name: &str, report: Object<'_>) -> Result<Cell> {
    let target = report.name("target")?;
    let kernels = worklist(report.object("worklist")?.ok_or_else(|| missing("worklist"))?, target)?;
    let (mut checks, mut names) = (Vec::new(), HashSet::new());
    for check in report.objects("checks")? {
        let name = check.name("sanitizer")?;
        require(names.insert(name), || format!("the check {name} is listed twice"))?;
        checks.push((
            name,
            read_check(check)
                .map_err(|problem| format!("in the check {name}, {}", problem.message))?,
        ));
    }
    let worst = checks.iter().max_by_key(|(_, check)| rank(check.verdict));
    let verdict = declared(
        report,
        "overall_verdict",
        &VERDICTS,
        worst.map_or("not_checked", |(_, check)| check.verdict),
    )?;
    let status = declared(report, "execution_status", &STATUSES, execution_status(&checks))?;

    let outcome = match (verdict, status) {
        ("error", _) | (_, "error") => Outcome::Errored,
        ("fail", _) => Outcome::Failed,
        ("not_checked", _) => Outcome::Skipped,
        _ => Outcome::Passed,
    };
    let count: usize = checks.iter().map(|(_, check)| check.findings.len()).sum();
    let mut cell = Cell::new(name, outcome).with_metric("findings", Metric::new(count as u64));
    let words =
        worst.map_or_else(|| "no check ran".to_owned(), |(name, check)| check.in_words(name));
    cell.reason = (verdict != "pass").then_some(words);
    if verdict == "warn" {
        cell.warnings.extend(cell.reason.clone());
    }
    let report = Report {
        target: target.to_owned(),
        overall_verdict: verdict.to_owned(),
        execution_status: status.to_owned(),
        kernels: kernels.into_iter().map(str::to_owned).collect(),
        checks: checks.iter().map(|(name, check)| check.summary(name)).collect(),
    };
    report.write(&mut cell.details);
    Ok(cell)
}

/// The names of the kernels that were to be checked.
fn worklist<'a>(list: Object<'a>, target: &str) -> Result<Vec<&'a str>> {
    let kernels = list.objects("kernels")?;
    let (count, most) = (kernels.len() as u64, list.count("top_n")?.unwrap_or(u64::MAX));
    require(list.count("kernel_count")? == Some(count), || {
        format!("`kernel_count` is not the {count} that are listed")
    })?;
    require(count <= most, || format!("{count} kernels are listed, but `top_n` is {most}"))?;
    let identities = identities(&kernels)?;
    for identity in &identities {
        let (name, own) = (identity.name("name")?, identity.name("target")?);
        require(own == target, || {
            format!("the kernel {name} is for {own}, but the report is for {target}")
        })?;
    }
    identities.into_iter().map(|identity| identity.name("name")).collect()
}

fn identities<'a>(kernels: &[Object<'a>]) -> Result<Vec<Object<'a>>> {
    let mut seen = HashSet::new();
    let identity = |kernel: &Object<'a>| {
        let identity = kernel.object("identity")?.ok_or_else(|| missing("identity"))?;
        let name = identity.name("name")?;
        let keys =
            ["name", "code_object", "code_object_sha256", "code_object_index", "entry_offset"];
        require(seen.insert(keys.map(|key| identity.get(key))), || {
            format!("the kernel {name} is listed twice")
        })?;
        Ok(identity)
    };
    kernels.iter().map(identity).collect()
}

fn read_check(fields: Object<'_>) -> Result<Check<'_>> {
    let check = Check::of(fields)?;
    fields.objects("coverage")?.into_iter().try_for_each(check_coverage)?;
    for kernel in fields.objects("kernel_results")? {
        let verdict = Check::of(kernel)?.verdict;
        require(rank(verdict) <= rank(check.verdict), || {
            format!("the verdict is {}, but that of one of its kernels is {verdict}", check.verdict)
        })?;
    }
    Ok(check)
}

fn check_coverage(object: Object<'_>) -> Result {
    let is = |key, wanted: Tree| object.get(key) == Some(&wanted);
    let flags = ["applicable", "analysis_complete", "static_complete", "dynamic_complete"];
    let complete = flags.into_iter().all(|flag| is(flag, true.into()))
        && ["incomplete_code_objects", "unsupported"].into_iter().all(|count| is(count, 0.into()));
    require(object.flag("complete")?.is_none_or(|stated| stated == complete), || {
        "a coverage entry's `complete` contradicts its flags and counts".to_owned()
    })
}

impl<'a> Check<'a> {
    fn of(fields: Object<'a>) -> Result<Self> {
        let (state, verdict) =
            (one_of(fields, "state", &STATES)?, one_of(fields, "verdict", &VERDICTS)?);
        let (reason, findings) = (fields.text("reason")?, fields.objects("findings")?);
        let allowed: &[&str] = match state {
            "ran" => &["pass", "warn", "fail"],
            "not_checked" => &["not_checked"],
            _ => &["error", "fail"],
        };
        require(allowed.contains(&verdict), || {
            format!("the state {state} cannot give the verdict {verdict}")
        })?;
        require(state != "not_checked" || reason.is_some_and(|reason| !reason.is_empty()), || {
            "`not_checked` has no reason".to_owned()
        })?;
        require(verdict != "pass" || findings.is_empty(), || {
            "the verdict is pass, but there are findings".to_owned()
        })?;
        findings.iter().try_for_each(|finding| finding.name("message").map(drop))?;
        Ok(Self { state, verdict, reason, findings })
    }

    fn in_words(&self, name: &str) -> String {
        let first = self.findings.first().and_then(|finding| finding.name("message").ok());
        clip(&match (first, self.findings.len()) {
            (Some(only), 1) => format!("{name} found: {only}"),
            (Some(first), count) => format!("{name} has {count} findings, the first: {first}"),
            (None, _) => {
                format!("{name} says {}: {}", self.verdict, self.reason.unwrap_or(self.state))
            }
        })
    }

    fn summary(&self, name: &str) -> sanitizers::Check {
        let brief = |finding: &Object<'_>| {
            let [severity, code, kernel_name] = ["severity", "code", "kernel_name"]
                .map(|key| finding.get(key).cloned().unwrap_or_default());
            let message = finding.name("message").unwrap_or_default().to_owned();
            Finding { severity, code, message, kernel_name }
        };
        sanitizers::Check {
            sanitizer: name.to_owned(),
            state: self.state.to_owned(),
            verdict: self.verdict.to_owned(),
            finding_count: self.findings.len(),
            reason: self.reason.map(str::to_owned),
            findings: self.findings.iter().map(brief).collect(),
        }
    }
}

fn execution_status(checks: &[(&str, Check<'_>)]) -> &'static str {
    let count =
        |states: &[&str]| checks.iter().filter(|(_, check)| states.contains(&check.state)).count();
    match (count(&["error", "timed_out"]), count(&["ran"]), count(&["not_checked"])) {
        (1.., _, _) => "error",
        (_, 0, _) => "not_checked",
        (_, _, 1..) => "partial",
        _ => "complete",
    }
}

fn declared(
    report: Object<'_>,
    key: &str,
    words: &[&'static str],
    derived: &str,
) -> Result<&'static str> {
    let stated = one_of(report, key, words)?;
    require(stated == derived, || format!("`{key}` is {stated}, but its checks give {derived}"))?;
    Ok(stated)
}

fn one_of(fields: Object<'_>, key: &str, words: &[&'static str]) -> Result<&'static str> {
    let word = fields.name(key)?;
    let known = words.iter().copied().find(|known| known.eq_ignore_ascii_case(word.trim()));
    known.ok_or_else(|| format!("`{key}` is {word:?}, and not one of {}", words.join(", ")).into())
}

fn rank(verdict: &str) -> Option<usize> {
    VERDICTS.iter().position(|&known| known == verdict)
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result {
    if holds { Ok(()) } else { Err(otherwise().into()) }
}
