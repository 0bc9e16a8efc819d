//! What a log says, gathered line by line in bounded memory.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use workloads::races::Race;

const MOST_RACES: usize = 20;
const MOST_INSTRUCTIONS: usize = 8;
const MOST_WARNINGS: usize = 5;
const MOST_NAMES: usize = 1000;
/// A result has five lines. This is enough to tell a batch that is answered twice.
const MOST_RESULT_LINES: usize = 10 * gemm_sweep::BATCH;
const MOST_PREDICATES: usize = 20;
/// A kernel's name has about 600 characters.
const LONGEST_TEXT: usize = 4096;
const LONGEST_LINE: u64 = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct Evidence {
    /// The first few, and the first of each kind in each kernel of a batch.
    pub(crate) races: Vec<Race>,
    /// A line that speaks of a race outside any block, so that the block itself is lost.
    pub(crate) race_remnant: Option<String>,
    /// The first few `[rj warn]` and `[rj error]` lines, and the first of some more kinds.
    pub(crate) warnings: Vec<String>,
    /// The symbols that the race detector saw.
    pub(crate) dispatched: BTreeSet<String>,
    /// The texts of the `--kernel name:` lines.
    pub(crate) kernel_names: Vec<String>,
    /// The client's headers, each with its row and the names under it, and nothing else.
    pub(crate) results: String,
    /// How often the client found no solution.
    pub(crate) refusals: usize,
    /// The names of the predicates that caused it, where the log level shows them.
    pub(crate) unmet: BTreeSet<String>,
    pub(crate) lacks_mapping: bool,
    pub(crate) saw_mfma: bool,
    /// Whether a row of TensileLite's client says `PASSED`, and whether one says `FAILED`.
    pub(crate) validated: bool,
    pub(crate) invalidated: bool,
    /// The last line that is no routine output of the emulator.
    pub(crate) last_words: String,
    last_dispatch: Option<String>,
    in_block: bool,
    /// The commas of a header that has no row yet.
    awaited_commas: Option<usize>,
    result_lines: usize,
}

impl Evidence {
    /// A log that was never created says nothing.
    pub(crate) fn of_file(path: &Path) -> io::Result<Self> {
        let mut evidence = Self::default();
        let mut reader = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(evidence),
            file => BufReader::new(file?),
        };
        let mut line = Vec::new();
        while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
            evidence.see(&String::from_utf8_lossy(&line));
            line.clear();
        }
        Ok(evidence)
    }

    pub(crate) fn see(&mut self, line: &str) {
        let text = line.trim_ascii();
        if text.is_empty() {
            return;
        }
        let is_routine =
            self.see_race(line, text) | self.see_emulator(text) | self.see_client(text);
        if !is_routine && !line.starts_with([' ', '=']) {
            self.last_words.clear();
            self.last_words.push_str(clipped(text));
        }
    }

    /// It changes whenever the client gets further.
    pub(crate) fn progress(&self) -> usize {
        self.dispatched.len() + self.result_lines + self.refusals
    }

    fn see_race(&mut self, line: &str, text: &str) -> bool {
        let ends_word = |rest: &&str| rest.is_empty() || rest.starts_with(char::is_whitespace);
        let at_start = line.strip_prefix("RACE").filter(ends_word);
        // Another thread's unfinished line may stand before a header.
        if let Some(header) = at_start.or_else(|| Some(&text[find(text, "RACE kernel=")?..])) {
            self.open_block(header);
            return true;
        }
        let is_end = text == "END_RACE";
        let is_summary = text.starts_with("Race on ");
        let Some(race) = self.races.last_mut().filter(|_| self.in_block) else {
            let count = text.strip_suffix(" race(s) detected");
            if is_end || is_summary || count.is_some_and(|count| count != "0") {
                self.race_remnant.get_or_insert_with(|| clipped(text).to_owned());
            }
            return false;
        };
        if is_end {
            (race.complete, self.in_block) = (true, false);
            self.drop_repeat();
        } else if is_summary {
            race.summary = Some(clipped(text).to_owned());
        } else if let Some(access) =
            text.strip_prefix("==>").filter(|_| race.instructions.len() < MOST_INSTRUCTIONS)
        {
            race.instructions.push(instruction(clipped(access)));
        }
        true
    }

    /// Past the first few, the newest race stays only if it tells something new.
    fn drop_repeat(&mut self) {
        let Some((newest, earlier)) = self.races.split_last() else { return };
        if earlier.len() >= MOST_RACES && earlier.iter().any(|race| is_same_bug(race, newest)) {
            self.races.pop();
        }
    }

    fn open_block(&mut self, header: &str) {
        if self.in_block {
            self.drop_repeat();
        }
        let field = |key: &str| {
            let mut words = header.split_whitespace();
            let value = words.find_map(|word| word.strip_prefix(key)?.strip_prefix('='))?;
            (!matches!(value, "" | "?")).then(|| clipped(value))
        };
        let kernel = field("kernel").or_else(|| field("symbol")).or(self.last_dispatch.as_deref());
        self.in_block = self.races.len() < MOST_RACES + 8 * gemm_sweep::BATCH;
        if self.in_block {
            let [kernel, storage, access] =
                [kernel, field("type"), field("access")].map(|it| it.map(str::to_owned));
            self.races.push(Race { kernel, storage, access, ..Race::default() });
        }
    }

    fn see_emulator(&mut self, text: &str) -> bool {
        if let Some(start) = find(text, "[rj warn]").or_else(|| find(text, "[rj error]")) {
            let warning = clipped(&text[start..]);
            let is_known = self.warnings.iter().any(|known| known == warning);
            let is_new_kind = || self.warnings.iter().all(|known| gist(known) != gist(warning));
            let count = self.warnings.len();
            if !is_known && (count < MOST_WARNINGS || (count < 4 * MOST_WARNINGS && is_new_kind()))
            {
                self.warnings.push(warning.to_owned());
            }
            return true;
        }
        let Some(start) = find(text, "[rocjitsu] ") else { return false };
        let message = &text[start + "[rocjitsu] ".len()..];
        self.saw_mfma |= message.starts_with("mfma detected");
        let symbol = message
            .strip_prefix("Kernel dispatch:")
            .and_then(|rest| rest.split_once("symbol=\"")?.1.split_once('"'));
        if let Some((symbol, _)) = symbol {
            self.last_dispatch = Some(clipped(symbol).to_owned()).filter(|symbol| symbol != "?");
            if self.dispatched.len() < MOST_NAMES {
                self.dispatched.insert(clipped(symbol).to_owned());
            }
        }
        true
    }

    fn see_client(&mut self, text: &str) -> bool {
        if text.starts_with("--") {
            self.see_name(text);
            return false;
        }
        let refusal =
            find(text, "NO solution found!").filter(|&at| text[..at].ends_with("error: "));
        self.refusals += usize::from(refusal.is_some());
        self.lacks_mapping |= find(text, "Could not initialize Tensile library mapping").is_some();
        // Newer libraries print a table, with this mark on what is unmet.
        if let Some(unmet) = text.strip_prefix("0: ").or_else(|| text.strip_prefix("[!!]")) {
            let name = unmet.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next();
            let has_room = self.unmet.len() < MOST_PREDICATES;
            let name = name.filter(|name| has_room && !matches!(*name, "" | "And"));
            self.unmet.extend(name.map(|name| clipped(name).to_owned()));
        }
        if !text.contains(',') {
            return false;
        }
        self.validated |= text.contains(",PASSED,");
        self.invalidated |= text.contains(",FAILED,");
        let commas = || text.matches(',').count();
        let is_header = text.contains("transA,");
        let is_result = is_header || self.awaited_commas.is_some_and(|awaited| awaited == commas());
        if is_result && self.result_lines < MOST_RESULT_LINES {
            self.awaited_commas = is_header.then(commas);
            self.result_lines += 1;
            self.results.extend([clipped(text), "\n"]);
        }
        is_result
    }

    fn see_name(&mut self, text: &str) {
        if let Some(name) =
            text.strip_prefix("--kernel name:").filter(|_| self.kernel_names.len() < MOST_NAMES)
        {
            self.kernel_names.push(clipped(name.trim()).to_owned());
        }
        if (1..MOST_RESULT_LINES).contains(&self.result_lines) {
            self.result_lines += 1;
            self.results.extend([clipped(text), "\n"]);
        }
    }
}

/// One bug of the generator has other registers each time.
pub(crate) fn opcodes(race: &Race) -> impl Iterator<Item = &str> {
    race.instructions.iter().take(2).filter_map(|it| it.split_whitespace().next())
}

pub(crate) fn is_same_bug(a: &Race, b: &Race) -> bool {
    a.kernel == b.kernel && opcodes(a).eq(opcodes(b))
}

/// A warning's first words, without those that hold a number, such as an address.
pub(crate) fn gist(warning: &str) -> String {
    let text = warning.split_once(']').map_or(warning, |(_, text)| text);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let is_plain = |word: &&str| (1..30).contains(&word.len()) && !word.contains(char::is_numeric);
    words.filter(is_plain).take(4).collect::<Vec<_>>().join("-").to_lowercase()
}

/// Looking for one character first is much quicker, which counts in a log of a gigabyte.
fn find(text: &str, wanted: &str) -> Option<usize> {
    let start = text.find(wanted.chars().next()?)?;
    Some(start + text[start..].find(wanted)?)
}

fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_TEXT)]
}

/// Without its address, which changes from run to run.
fn instruction(access: &str) -> String {
    let words = access.split_whitespace().skip_while(|word| word.starts_with("0x"));
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests;
