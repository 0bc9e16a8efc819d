//! A test's name, which follows from its own attributes and the suites around it.

use std::collections::HashMap;

use super::suites::Suites;
use super::xml::Case;

pub(super) struct Name {
    /// `[<suite>/...]<classname>::<name>`.
    pub(super) whole: String,
    /// Where the suites end in `whole`.
    bare_from: usize,
    innermost_suite: String,
}

impl Name {
    fn bare(&self) -> &str {
        &self.whole[self.bare_from..]
    }
}

pub(super) fn of(case: &Case, suites: &Suites) -> Name {
    let innermost = suites.innermost_name();
    // A listing has no class, where the run that it stands in for has the suite.
    let class = if case.is_only_listed(suites) { innermost } else { case.attribute("classname") };
    let bare = match (class, case.attribute("name")) {
        ("", "") if innermost.is_empty() => "suite".to_owned(),
        ("", "") => innermost.to_owned(),
        ("", only) | (only, "") => only.to_owned(),
        (class, name) => format!("{class}::{name}"),
    };
    // pytest's default suite, and ctest's, are the run itself.
    let says_more = |suite: &&str| {
        !(suite.is_empty() || suite.eq_ignore_ascii_case("pytest") || begins_with(&bare, suite))
    };
    let path = suites.path().filter(|_| !case.is_from_ctest()).map(without_time).filter(says_more);
    let front: String = path.flat_map(|suite| [suite, "/"]).collect();
    Name { bare_from: front.len(), whole: front + &bare, innermost_suite: innermost.to_owned() }
}

fn begins_with(name: &str, suite: &str) -> bool {
    // Surefire may file all of a class's tests under any one of its nested classes, as
    // `GraphTest$Fusion`.
    let suite = suite
        .split_once('$')
        .filter(|(outer, _)| !outer.contains(' '))
        .map_or(suite, |(outer, _)| outer);
    name.strip_prefix(suite)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '.', '/', '$', ' ']))
}

/// unittest-xml-reporting ends each suite's name with the time of the run, as `-20260304021011`.
fn without_time(suite: &str) -> &str {
    let is_time = |end: &str| end.len() == 14 && end.bytes().all(|byte| byte.is_ascii_digit());
    suite.rsplit_once('-').filter(|(_, end)| is_time(end)).map_or(suite, |(start, _)| start)
}

/// What release 0.1 called each test of one file: by its bare name, or where two suites had that,
/// by its innermost suite too. Baselines and histories still hold those names.
pub(super) fn former<'a>(names: impl Iterator<Item = &'a Name> + Clone) -> Vec<Vec<String>> {
    let mut suites_of = HashMap::<&str, Option<&str>>::new();
    for name in names.clone() {
        let only_suite = suites_of.entry(name.bare()).or_insert(Some(&name.innermost_suite));
        only_suite.take_if(|suite| *suite != name.innermost_suite);
    }
    let former = |name: &Name| {
        let qualified = suites_of[name.bare()]
            .is_none()
            .then(|| format!("{}/{}", name.innermost_suite, name.bare()));
        let bare = (name.bare_from > 0).then(|| name.bare().to_owned());
        qualified.into_iter().chain(bare).collect()
    };
    names.map(former).collect()
}
