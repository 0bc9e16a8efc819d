//! What one process proves of each problem that it was given.

use decode::bench::BenchRow;
use eval_model::words::clip;
use gemm_sweep::{Fault, Known, Name, Solution, Verdict};
use process::Ending;
use workloads::races::Race;
use workloads::sweep::Size;

use crate::detector::{diagnostic, saw_dispatch};
use crate::evidence::{gist, is_same_bug, opcodes};
use crate::launch::{Launched, gave_up_silently};
use crate::outcome::Finding;
use crate::row::Row;

pub(super) const WRONG_NUMBERS: &str = "wrong-numbers";
const NO_PROOF: &str = "no-proof";
const UNREPORTED: &str = "race/unreported";

pub(super) struct Hearing<'a> {
    launched: &'a Launched,
    known: &'a Known,
    rows: Vec<BenchRow<'a>>,
}

impl<'a> Hearing<'a> {
    pub(super) fn of(launched: &'a Launched, known: &'a Known) -> Self {
        Self { launched, known, rows: decode::bench::rows(&launched.output.results).collect() }
    }

    pub(super) fn is_excused(&self, fault: &Fault) -> bool {
        self.known.has_group(&fault.group)
    }

    /// What spoils every result of the process: its races, or else a crash or a hang, or else its
    /// warnings. Each may follow from the one before, but an excused one hides nothing.
    pub(super) fn taints(&self) -> Vec<Fault> {
        let mut taints = Vec::new();
        for more in [self.races(), Vec::from_iter(self.bad_end()), self.warnings()] {
            if taints.iter().all(|fault| self.is_excused(fault)) {
                taints.extend(more);
            }
        }
        taints.sort_by_key(|fault| self.is_excused(fault));
        taints
    }

    /// The first of each kind in each kernel, from either log.
    fn races(&self) -> Vec<Fault> {
        let Launched { verdict, output, race_log, .. } = self.launched;
        let mut firsts: Vec<&Race> = Vec::new();
        for race in race_log.races.iter().chain(&output.races) {
            // A report that is cut off may be of any race of its kernel.
            let is_like = |first: &&Race| {
                is_same_bug(first, race) || (!race.complete && first.kernel == race.kernel)
            };
            if !firsts.iter().any(is_like) {
                firsts.push(race);
            }
        }
        if firsts.is_empty() && (output.race_remnant.is_some() || race_log.race_remnant.is_some()) {
            return Vec::from_iter(verdict.as_ref().err().map(|it| fault(UNREPORTED, it)));
        }
        let as_fault = |race: &Race| Fault {
            group: group_of(race),
            cause: race.describe(),
            race: Some(race.clone()),
            ..Fault::default()
        };
        firsts.into_iter().map(as_fault).collect()
    }

    fn bad_end(&self) -> Option<Fault> {
        let Launched { ended, ending, output, .. } = self.launched;
        let finding = ended.as_ref().err()?;
        let group = match ending.as_ref()? {
            Ending::TimedOut => "hang".to_owned(),
            // Clients of before October 2024 exit so after a refusal.
            Ending::Exited(1) if output.refusals > 0 && self.rows.is_empty() => return None,
            ending if gave_up_silently(ending, output) => WRONG_NUMBERS.to_owned(),
            Ending::Exited(status) => format!("crash/exit-{status}"),
            Ending::Signalled(signal) => format!("crash/signal-{signal}"),
            Ending::Interrupted | Ending::NotStarted(_) => return None,
        };
        Some(fault(&group, finding))
    }

    fn warnings(&self) -> Vec<Fault> {
        let as_fault = |it: &String| fault(&format!("diagnostic/{}", gist(it)), &diagnostic(it));
        self.launched.output.warnings.iter().map(as_fault).collect()
    }

    /// Whether the client printed a row for this solution.
    pub(super) fn has_row(&self, solution: &Solution) -> bool {
        self.rows_of(solution).next().is_some()
    }

    fn rows_of(&self, solution: &Solution) -> impl Iterator<Item = &BenchRow<'a>> {
        let index = |row: &BenchRow<'_>| row.note("Solution index")?.parse().ok();
        self.rows.iter().filter(move |row| !row.winner && index(row) == Some(solution.index))
    }

    /// Of one problem, taint aside.
    pub(super) fn verdict(&self, solution: &Solution, size: Size) -> Verdict {
        let Launched { verdict, ending, output, .. } = self.launched;
        if let (None, Err(finding)) = (ending, verdict) {
            return Verdict::Refused(finding.explanation());
        }
        let mut rows = self.rows_of(solution);
        let proof = match (rows.next(), rows.next()) {
            (Some(row), None) => self.proof(&Row(row.clone()), solution, size),
            (Some(_), Some(_)) => Err(no_proof("the client printed several results for it")),
            (None, _) if output.refusals > 0 => {
                let unmet = Vec::from_iter(output.unmet.iter().map(String::as_str)).join(", ");
                let why = if unmet.is_empty() { "it named no predicate" } else { &unmet };
                return Verdict::Refused(why.to_owned());
            }
            (None, _) if self.rows.is_empty() => Err(no_proof("the client printed no result")),
            (None, _) => Err(no_proof("the client did not print its index")),
        };
        proof.map_or_else(Verdict::Failed, |()| Verdict::Passed)
    }

    fn proof(&self, row: &Row<'_>, solution: &Solution, size: Size) -> Result<(), Box<Fault>> {
        for (note, own) in [("Solution name", solution.name), ("kernel name", solution.kernel)] {
            if row.0.note(note).map(Name::of) != Some(own) {
                let printed = row.0.note(note).unwrap_or("absent");
                return Err(no_proof(&format!(
                    "the client's {note} is not the library's, but {printed}"
                )));
            }
        }
        let unproven = |finding| Box::new(fault(NO_PROOF, &finding));
        let sizes = ["m", "n", "k"].into_iter().zip(size.0);
        row.echoes("bench result dimensions differ from input", sizes).map_err(unproven)?;
        let layout = ["a_type", "b_type", "c_type", "d_type", "transA", "transB"].map(|column| {
            let arguments = solution.kind.arguments.as_ref().ok();
            let wanted = arguments.and_then(|arguments| arguments.get(column)?.as_str());
            (column, wanted.unwrap_or_default().to_owned())
        });
        row.echoes("bench result types or transposes differ from input", layout)
            .map_err(unproven)?;
        let is_checked = row.0.get("norm_error").is_some();
        let numbers = if is_checked { WRONG_NUMBERS } else { NO_PROOF };
        row.verified_norm().map_err(|finding| fault(numbers, &finding))?;
        saw_dispatch(row.0.note("kernel name").unwrap_or_default(), &self.launched.race_log)
            .map_err(unproven)
    }
}

fn fault(group: &str, finding: &Finding) -> Fault {
    Fault { group: group.to_owned(), cause: clip(&finding.explanation(), 800), ..Fault::default() }
}

fn no_proof(cause: &str) -> Box<Fault> {
    fault(NO_PROOF, &Finding::failed(cause)).into()
}

fn group_of(race: &Race) -> String {
    let safe = |opcode: &str| opcode.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match opcodes(race).map(|opcode| clip(&safe(opcode), 60)).collect::<Vec<_>>().join("+") {
        opcodes if opcodes.is_empty() => UNREPORTED.to_owned(),
        opcodes => format!("race/{opcodes}"),
    }
}
