//! Streams the `testcase` elements of a JUnit file.

use eval_model::Details;
use quick_xml::errors::SyntaxError;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use crate::problem::{Lines, Problem, Result, clip};

/// One `testcase` element, or a failure that a suite reports outside any.
#[derive(Default)]
pub(super) struct Case {
    pub(super) line: usize,
    pub(super) attributes: Attributes,
    /// The name of the innermost suite.
    pub(super) suite: String,
    pub(super) from_pytest: bool,
    pub(super) remarks: Vec<Remark>,
    pub(super) properties: Details,
}

/// A child such as `failure` or `skipped`.
pub(super) struct Remark {
    /// In lower case.
    pub(super) element: String,
    pub(super) kind: String,
    pub(super) message: String,
    pub(super) body: String,
}

#[derive(Default)]
pub(super) struct Attributes(Vec<(String, String)>);

impl Attributes {
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().to_owned()
    }
}

const REMARKS: [&str; 8] =
    ["failure", "error", "skipped", "rerun", "rerunfailure", "rerunerror", "flakyfailure", "flakyerror"];
const DEEPEST_SUITE: usize = 100;

struct Suite {
    name: String,
    line: usize,
    /// Whether its own counts hold a failure or an error.
    declares_failure: bool,
    declared_cases: usize,
    failures_before: usize,
    cases_before: usize,
}

pub(super) struct Cases<'a> {
    reader: Reader<&'a [u8]>,
    lines: Lines<'a>,
    suites: Vec<Suite>,
    from_pytest: bool,
    seen_root: bool,
    failures: usize,
    cases: usize,
}

impl<'a> Cases<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        Self {
            reader,
            lines: Lines::new(text),
            suites: Vec::new(),
            from_pytest: false,
            seen_root: false,
            failures: 0,
            cases: 0,
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<Case>> {
        loop {
            match self.event()? {
                Event::Start(start) => {
                    if let Some(case) = self.enter(&start)? {
                        self.failures += usize::from(case.remarks.iter().any(|remark| remark.element != "skipped"));
                        self.cases += 1;
                        return Ok(Some(case));
                    }
                }
                Event::End(_) => self.leave_suite()?,
                Event::Eof if !self.seen_root => return Err("there is no <testsuites> or <testsuite>".into()),
                Event::Eof if self.suites.is_empty() => return Ok(None),
                Event::Eof => return Err(self.cut_off()),
                _ => {}
            }
        }
    }

    fn enter(&mut self, start: &BytesStart<'_>) -> Result<Option<Case>> {
        let element = element_name(start);
        let is_suite = matches!(element.as_str(), "testsuites" | "testsuite");
        if self.suites.is_empty() && std::mem::replace(&mut self.seen_root, true) {
            return Err(
                self.problem("more follows the end of the XML; write one document to a file, and do not append")
            );
        }
        if self.suites.is_empty() && !is_suite {
            return Err(self.problem(format!("the root is <{element}>; JUnit has <testsuites> or <testsuite>")));
        }
        let mut case = Case { line: self.line(), from_pytest: self.from_pytest, ..Case::default() };
        case.suite = self.suites.last().map(|suite| suite.name.clone()).unwrap_or_default();
        match element.as_str() {
            _ if is_suite => return self.enter_suite(start).map(|()| None),
            "testcase" => self.read_case(start, &mut case)?,
            "failure" | "error" => case.remarks.push(self.remark(element, start)?),
            _ => return self.body().map(|_| None),
        }
        Ok(Some(case))
    }

    fn enter_suite(&mut self, start: &BytesStart<'_>) -> Result {
        if self.suites.len() == DEEPEST_SUITE {
            return Err(self.problem(format!("suites are nested more than {DEEPEST_SUITE} deep")));
        }
        let attributes = self.attributes(start)?;
        let name = clip(&attributes.text("name"));
        self.from_pytest |= ["pytest", "pytest tests"].iter().any(|known| name.eq_ignore_ascii_case(known));
        let count = |key| attributes.get(key).and_then(|count| count.trim().parse::<usize>().ok()).unwrap_or(0);
        // pytest counts subtests here, and Catch2 and doctest count assertions.
        let counts_more = self.from_pytest
            || attributes.get("hostname") == Some("tbd")
            || attributes.get("doctest_version").is_some();
        let counts_cases = element_name(start) == "testsuite" && !counts_more;
        self.suites.push(Suite {
            name,
            line: self.line(),
            declares_failure: count("failures") > 0 || count("errors") > 0,
            declared_cases: if counts_cases { count("tests").saturating_sub(count("disabled")) } else { 0 },
            failures_before: self.failures,
            cases_before: self.cases,
        });
        Ok(())
    }

    fn leave_suite(&mut self) -> Result {
        let Some(suite) = self.suites.pop() else { return Ok(()) };
        let held = self.cases - suite.cases_before;
        let contradiction = if suite.declares_failure && suite.failures_before == self.failures {
            "a failure or an error that none of its tests shows".to_owned()
        } else if held < suite.declared_cases {
            format!("{} tests but holds {held}; check that its harness finished", suite.declared_cases)
        } else {
            return Ok(());
        };
        Err(Problem::at(suite.line, format!("the suite {:?} counts {contradiction}", suite.name)))
    }

    fn read_case(&mut self, start: &BytesStart<'_>, case: &mut Case) -> Result {
        case.attributes = self.attributes(start)?;
        let mut depth = 1;
        while depth > 0 {
            match self.event()? {
                Event::Start(child) => match element_name(&child) {
                    element if REMARKS.contains(&element.as_str()) => case.remarks.push(self.remark(element, &child)?),
                    element if element == "property" => {
                        let attributes = self.attributes(&child)?;
                        let body = self.body()?;
                        let value = attributes.get("value").map_or(body, clip);
                        case.properties.insert(attributes.text("name"), value.into());
                    }
                    _ => depth += 1,
                },
                Event::End(_) => depth -= 1,
                Event::Eof => return Err(self.cut_off()),
                _ => {}
            }
        }
        // Some writers mark a failure only in an attribute.
        let status = case.attributes.text("status").to_ascii_lowercase();
        if matches!(status.as_str(), "fail" | "failed" | "failure" | "error") && case.remarks.is_empty() {
            let (element, message) = ("failure".to_owned(), format!("its status is {status}"));
            case.remarks.push(Remark { element, kind: String::new(), message, body: String::new() });
        }
        Ok(())
    }

    fn remark(&mut self, element: String, start: &BytesStart<'_>) -> Result<Remark> {
        let attributes = self.attributes(start)?;
        Ok(Remark { element, kind: attributes.text("type"), message: attributes.text("message"), body: self.body()? })
    }

    /// Reads to the end of the current element, and returns its text.
    fn body(&mut self) -> Result<String> {
        let (mut text, mut depth) = (String::new(), 1);
        while depth > 0 {
            match self.event()? {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                Event::Text(part) => text += &String::from_utf8_lossy(&part),
                Event::CData(part) => text += &String::from_utf8_lossy(&part),
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", String::from_utf8_lossy(&name));
                    text += escape::unescape(&reference).as_deref().unwrap_or(&reference);
                }
                Event::Eof => return Err(self.cut_off()),
                _ => {}
            }
        }
        Ok(text)
    }

    fn attributes(&self, start: &BytesStart<'_>) -> Result<Attributes> {
        let pairs = start.attributes().map(|attribute| {
            let attribute = attribute.map_err(|error| self.problem(format!("this is not valid XML ({error})")))?;
            // A message may quote characters that XML forbids.
            let value = attribute
                .normalized_value(XmlVersion::Implicit1_0)
                .unwrap_or_else(|_| String::from_utf8_lossy(&attribute.value));
            Ok((String::from_utf8_lossy(attribute.key.as_ref()).into_owned(), value.into_owned()))
        });
        pairs.collect::<Result<_>>().map(Attributes)
    }

    fn event(&mut self) -> Result<Event<'a>> {
        self.reader.read_event().map_err(|error| match error {
            quick_xml::Error::Syntax(what) if what != SyntaxError::InvalidBangMarkup => self.cut_off(),
            _ => self.problem(format!("this is not valid XML ({error})")),
        })
    }

    fn line(&self) -> usize {
        self.lines.at(self.reader.buffer_position() as usize)
    }

    fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::at(self.line(), message)
    }

    fn cut_off(&self) -> Problem {
        self.problem("the XML is cut off here; check that its writer finished")
    }
}

fn element_name(start: &BytesStart<'_>) -> String {
    String::from_utf8_lossy(start.local_name().as_ref()).to_ascii_lowercase()
}
