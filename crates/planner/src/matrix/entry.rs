//! The rules within one entry.

use std::collections::HashSet;

use decode::yaml::{Document, suggestion};
use eval_model::forms::{Across, RollUp};
use workloads::sweep::PART;

use super::file::{Entry, Values};
use crate::templates;

pub(super) fn check(line: usize, entry: &Entry, document: &Document) {
    check_kind(line, entry, document);
    for (line, name, values) in entry.for_each.pairs(document) {
        templates::name_fault(name).inspect(|fault| document.fault(line, fault));
        if name == PART && entry.rocjitsu.get().is_some_and(|it| it.is_sweep()) {
            document.fault(line, "a sweep names its own `part`; write `parts: N` under `rocjitsu`");
        }
        values_fault(values)
            .inspect(|fault| document.fault(line, format!("the parameter `{name}` {fault}")));
    }
    for (line, name, _) in entry.env.pairs(document) {
        if name.is_empty() || name.contains(['=', '\0']) {
            let message = format!("{name:?} cannot be a variable's name; write `NAME: value`");
            document.fault(line, message);
        } else if name == "OWLET_OUT" {
            document.fault(line, "Owlet sets `OWLET_OUT` itself; remove it");
        }
    }
    entry.rotating.checked(document, |rotating| rotating.count > 0, "`count` must be 1 or more");
    entry.retries.checked(document, |&retries| retries <= 100, "`retries` may be at most 100");
    check_forms(entry, document);
}

fn check_kind(line: usize, entry: &Entry, document: &Document) {
    let name = entry.name();
    let kinds = [
        entry.recipe.is_given(),
        entry.command.is_given(),
        entry.rocjitsu.is_given(),
        entry.registry.is_given(),
    ];
    let choices = "`recipe`, `command`, `rocjitsu` and `registry`";
    let fault = |what: &str| document.fault(line, format!("the entry `{name}` {what} {choices}"));
    match kinds.into_iter().filter(|&given| given).count() {
        0 => fault("has nothing to run; give it one of"),
        1 => {}
        _ => fault("may have only one of"),
    }
    if entry.nproc.is_given() && !entry.recipe.is_given() {
        document.fault(
            entry.nproc.line(),
            "`nproc` goes with `recipe`; put `torchrun` in the command, and set `min_gpus`",
        );
    }
    if entry.registry.is_given() {
        let misplaced = [("for_each", entry.for_each.line()), ("results", entry.results.line())];
        for (key, line) in misplaced.into_iter().filter(|(_, line)| *line > 0) {
            let remedy = "use an entry for each variant, and give `results` under `correctness` or `performance`";
            document.fault(line, format!("a `registry` entry has no `{key}` of its own; {remedy}"));
        }
    }
    if entry.blocked_on.is_given() {
        let rule = "an entry with `blocked_on` would still run here; move it to `pending_entries`, or remove the key";
        document.fault(entry.blocked_on.line(), rule);
    }
}

fn values_fault(values: &Values) -> Option<String> {
    if values.count() == 0 {
        let remedy = "list some, or make `to` at least `from`";
        return Some(format!("has no values, so the entry would never run; {remedy}"));
    }
    let Values::Listed(listed) = values else { return None };
    let mut seen = HashSet::new();
    let repeated = listed.iter().find(|value| !seen.insert(*value))?;
    Some(format!("lists `{repeated}` twice; keep one"))
}

fn check_forms(entry: &Entry, document: &Document) {
    let names_one_case = |RollUp(pattern): &RollUp| pattern.matches("{case}").count() == 1;
    let rule = "`roll_up` must hold `{case}` once, as in \"{case}/*\"";
    entry.roll_up.checked(document, names_one_case, rule);
    let mut seen = HashSet::new();
    for (line, across) in entry.across.items(document) {
        if !seen.insert(&across.over) {
            document.fault(line, format!("`across` lists `{}` twice; join the two", across.over));
        }
        across_fault(across, entry).inspect(|fault| document.fault(line, fault));
    }
}

fn across_fault(across: &Across, entry: &Entry) -> Option<String> {
    let over = &across.over;
    let Some(values) = entry.for_each.get().and_then(|parameters| parameters.get(over)) else {
        let known = suggestion(over, entry.for_each.names());
        return Some(format!("`{over}` is not a parameter in this entry's `for_each`; {known}"));
    };
    let values = values.get().filter(|values| values.count() <= eval_model::limits::JOBS)?.texts();
    if values.iter().any(|value| value == "all") {
        return Some(format!(
            "`{over}=all` names the figures across `{over}`; rename the value `all`"
        ));
    }
    let sizes: Option<Vec<u64>> = values.iter().map(|value| value.parse().ok()).collect();
    let can_stream =
        sizes.is_some_and(|sizes| sizes.contains(&1) && sizes.iter().any(|&size| size > 1));
    (!across.streaming.is_empty() && !can_stream).then(|| {
        format!("`streaming` needs whole numbers for `{over}`: 1, and at least one that is larger")
    })
}
