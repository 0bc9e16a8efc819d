//! What a night runs first, and what it remembers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use owlet_gemm_sweep::{BATCH, Conclusion, Device, Fault, Night, Problem, Settings, Verdict};
use proptest::prelude::*;
use workloads::sweep::{Memory, Shape, Size, Update};

use super::made::{only_for, predicate, solution, solutions};
use super::*;

const DAY: i64 = 86_400;

/// Night after night, each on a new build.
#[derive(Default)]
struct Nights {
    memory: Memory,
    day: i64,
    known: Vec<String>,
    device: Device,
    /// Of the last night: each problem that ran, like `A edge`.
    ran: Vec<String>,
}

impl Nights {
    /// Runs the first `budget` problems. `answer` gets each as `ran` has it.
    fn run(
        &mut self,
        all: &[Value],
        budget: usize,
        answer: impl Fn(&str) -> Verdict,
    ) -> Conclusion {
        self.day += 1;
        let library = Arc::new(library_of(all));
        let device = Device { target: "gfx950".into(), ..self.device.clone() };
        let (now, build) = (self.day * DAY, Some(self.day as u64));
        let mut settings = Settings { device, now, build, ..Settings::default() };
        self.known.iter().for_each(|name| settings.known.add(name).unwrap());
        let mut night = Night::new(Arc::clone(&library), self.memory.clone(), settings);
        self.ran.clear();
        for problem in night.batches().concat() {
            if self.ran.len() < budget && night.is_needed(&problem) {
                let label = label(all, &library, &problem);
                night.note(problem, answer(&label));
                self.ran.push(label);
            }
        }
        let conclusion = night.conclude();
        self.memory.apply(&Update { memory: conclusion.memory.clone(), ..Update::default() });
        self.memory = Memory::from_bytes(&self.memory.to_bytes()).unwrap();
        conclusion
    }

    fn shapes(&self) -> String {
        let mut shapes: Vec<_> = self.ran.iter().map(|it| it.split_once(' ').unwrap().1).collect();
        shapes.dedup();
        shapes.join(" ")
    }
}

fn label(all: &[Value], library: &Library, problem: &Problem) -> String {
    let made = all.iter().find(|it| it["index"] == library.solutions[problem.solution].index);
    let name = made.unwrap()["name"].as_str().unwrap().split('_').nth(1).unwrap();
    let shape = problem.shape.map_or("shrunk".into(), |it: Shape| format!("{it:?}").to_lowercase());
    format!("{name} {shape}")
}

fn pass(_: &str) -> Verdict {
    Verdict::Passed
}

fn fault(group: &str, shrunk: Option<Size>) -> Verdict {
    Verdict::Failed(Fault { group: group.into(), shrunk, ..Fault::default() }.into())
}

fn failing(which: &'static str) -> impl Fn(&str) -> Verdict {
    move |problem| match problem.starts_with(which) {
        true => fault("race/a+b", Some(Size([2, 2, 2]))),
        false => Verdict::Passed,
    }
}

fn many(count: usize) -> Vec<Value> {
    solutions(0, (0..count).map(|n| format!("N{n}x")))
}

#[test]
fn failures_go_first_then_new_solutions_then_the_longest_unchecked() {
    let mut nights = Nights::default();
    nights.run(&solutions(0, ["A", "B", "C"]), 99, failing("B tile"));
    assert_eq!(nights.shapes(), "edge tile least");

    nights.run(&solutions(50, ["C", "D", "B", "A"]), 4, pass);
    assert_eq!(nights.ran[..3], ["B shrunk", "B tile", "D edge"]);
    let mut edges = nights.ran[2..].to_vec();
    nights.run(&solutions(50, ["C", "D", "B", "A"]), 2, pass);
    edges.extend(nights.ran.clone());
    edges.sort();
    assert_eq!(edges, ["A edge", "B edge", "C edge", "D edge"]);
    nights.run(&solutions(50, ["C", "D", "B", "A"]), 4, pass);
    assert_eq!((&*nights.ran[0], &*nights.ran[3]), ("D tile", "D least"));
}

#[test]
fn a_night_without_a_budget_starts_with_the_edges_again() {
    let mut nights = Nights::default();
    nights.run(&many(3), 4, pass);
    nights.run(&many(3), 99, pass);
    assert_eq!(nights.shapes(), "tile least edge tile");
    let whole = nights.run(&many(4), 99, pass).coverage;
    assert_eq!((nights.shapes(), whole.shortfall()), ("edge tile least".into(), None));
}

#[test]
fn no_kernel_comes_twice_in_a_batch() {
    let mut all = many(100);
    all.iter_mut().take(9).for_each(|it| it["kernelName"] = "shared".into());
    let library = Arc::new(library_of(&all));
    let settings = Settings {
        device: Device { target: "gfx950".into(), ..Device::default() },
        ..Settings::default()
    };
    let batches = Night::new(Arc::clone(&library), Memory::default(), settings).batches();
    assert_eq!((batches.len(), batches.concat().len()), (27, 300));
    for batch in batches {
        let kernels: BTreeSet<_> =
            batch.iter().map(|it| &library.solutions[it.solution].kernel).collect();
        assert!(kernels.len() == batch.len() && batch.len() <= BATCH);
    }
}

#[test]
fn a_failure_outlasts_a_refusal_a_short_night_and_its_key() {
    let mut nights = Nights::default();
    let both = solutions(0, ["A", "B"]);
    let counts = |night: Conclusion| night.groups["race/a+b"].group.counts();
    assert_eq!(counts(nights.run(&both, 99, failing("B tile"))), "1 failed");
    assert!(!nights.ran.contains(&"B least".to_owned()));
    let refuse = |_: &str| Verdict::Refused("TypesEqual".into());
    assert_eq!(counts(nights.run(&both, 99, refuse)), "1 not passed since failing");
    assert_eq!(counts(nights.run(&both, 1, pass)), "1 not passed since failing");

    let without = nights.run(&both[..1], 99, pass);
    assert!(
        without
            .coverage
            .turnover()
            .unwrap()
            .starts_with("Keys since the last sweep: 1 vanished (k")
    );
    assert_eq!(counts(without), "1 vanished from the build");
    let later = nights.run(&both[..1], 99, pass);
    assert_eq!((later.coverage.turnover(), later.groups["race/a+b"].group.since), (None, DAY));

    let back = nights.run(&both, 1, pass);
    assert_eq!(nights.ran, ["B tile"]);
    assert!(back.groups.is_empty() && back.closed.contains("race/a+b"));
}

#[test]
fn a_key_passes_only_when_all_of_its_solutions_do() {
    let mut nights = Nights::default();
    let twins = solutions(0, ["A", "A"]);
    let count = std::cell::Cell::new(0);
    let second_fails = |_: &str| match count.replace(count.get() + 1) {
        1 => fault("hang", None),
        _ => Verdict::Passed,
    };
    assert_eq!(nights.run(&twins, 99, second_fails).coverage.total().failing, 2);
    assert_eq!(nights.run(&twins, 1, pass).groups.len(), 1);
    assert_eq!(nights.run(&twins, 2, pass).groups.len(), 0);
}

#[test]
fn a_known_key_rests_and_a_known_group_excuses_only_itself() {
    let mut nights = Nights::default();
    let all = solutions(0, ["A", "B"]);
    let key = nights.run(&all, 99, failing("B")).groups["race/a+b"].group.keys[0];
    nights.known = vec![key.to_string()];
    let rested = nights.run(&all, 99, failing("B"));
    assert!(nights.ran.iter().all(|it| it.starts_with('A')) && rested.groups.is_empty());
    assert_eq!((rested.coverage.total().known, rested.coverage.shortfall()), (1, None));
    nights.known.clear();
    assert_eq!(nights.run(&all, 0, pass).groups.len(), 1);

    nights.known = vec!["race/a+b".into()];
    assert!(nights.run(&all, 99, failing("B")).groups.is_empty());
    let also_hangs =
        |it: &str| if it == "B least" { fault("hang", None) } else { failing("B")(it) };
    assert_eq!(Vec::from_iter(nights.run(&all, 99, also_hangs).groups.keys()), ["hang"]);
    let refused =
        |it: &str| if it == "B least" { Verdict::Refused("".into()) } else { failing("B")(it) };
    assert_eq!(Vec::from_iter(nights.run(&all, 99, refused).groups.keys()), ["hang"]);

    nights.known.push("hang".into());
    nights.run(&all[..1], 99, pass);
    assert_eq!(nights.memory.failures().count(), 0);
}

#[test]
fn coverage_counts_each_solution_once_with_the_oldest_proof() {
    let device = Device { compute_units: Some(256), chip: Some(0x75a3), ..Device::default() };
    let mut nights = Nights { device, ..Nights::default() };
    let mut all = many(5);
    only_for(&mut all[0], predicate("CUCount", 64));
    only_for(
        &mut all[1],
        predicate("Or", [predicate("PciChipId", 0x75a2), predicate("PciChipId", 0x75b2)]),
    );
    only_for(&mut all[2], predicate("PciChipId", 0x75a0));
    all[3]["problemType"]["sparse"] = 1.into();
    nights.run(&all, 99, pass);
    all.extend([solution(10, "A"), solution(11, "B"), solution(12, "C")]);
    let first = std::cell::Cell::new(true);
    let refuse_one =
        |_: &str| if first.take() { Verdict::Refused("Workspace".into()) } else { Verdict::Passed };
    let coverage = nights.run(&all, 2, refuse_one).coverage;
    assert_eq!(
        coverage.counts(),
        "8 solutions: 1 proven in this build, 2 proven earlier, 1 never run, 4 unreachable"
    );
    assert_eq!((coverage.total().oldest_proof, coverage.by_type.len()), (Some(DAY), 2));
    assert_eq!(
        serde_json::json!(coverage.unreachable),
        serde_json::json!({
            "other_device": {"gfx950, 64 CUs": 1, "gfx950, chip 0x75a2 or chip 0x75b2": 1},
            "unplanned": {"a sparse tensor": 1},
            "refused": {"Workspace": 1},
        })
    );
}

#[test]
fn mass_turnover_is_one_event_that_closes_nothing() {
    let mut nights = Nights::default();
    assert_eq!(nights.run(&many(40), 999, failing("N7x")).coverage.turnover(), None);
    let renamed = nights.run(&solutions(0, (0..40).map(|n| format!("N{n}x_P1"))), 999, pass);
    assert!(
        renamed
            .coverage
            .turnover()
            .unwrap()
            .starts_with("Mass turnover: 40 of 40 keys vanished, and 40 are new")
    );
    assert_eq!((renamed.groups["race/a+b"].group.vanished, nights.memory.entries.len()), (1, 41));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn successive_nights_cover_everything_edges_first(count in 1..12usize, budget in 1..20usize) {
        let (mut nights, mut ran) = (Nights::default(), Vec::new());
        while ran.len() < 9 * count {
            nights.run(&many(count), budget.min(3 * count - 1), pass);
            ran.append(&mut nights.ran);
        }
        for lap in ran.chunks_exact(3 * count) {
            prop_assert_eq!(BTreeSet::from_iter(lap).len(), 3 * count, "{:?}", ran);
            prop_assert!(lap[..count].iter().all(|it| it.ends_with("edge")), "{:?}", ran);
        }
    }

    /// A night is which solutions exist, its budget, and how each of the three answers.
    #[test]
    fn a_failure_is_open_until_the_problem_that_failed_has_passed(
        plan in prop::collection::vec((1..8u8, 0..10usize, [0..6u8, 0..6u8, 0..6u8]), 1..10),
    ) {
        let (mut nights, mut owed) = (Nights::default(), BTreeMap::new());
        for (present, budget, answers) in plan {
            let names = ["A", "B", "C"].into_iter().enumerate().filter(|(bit, _)| present >> bit & 1 == 1);
            let answer = |problem: &str| match (answers[usize::from(problem.as_bytes()[0] - b'A')], &problem[2..]) {
                (0, _) | (1, "tile") => fault("hang", None),
                (2, _) => Verdict::Refused(String::new()),
                _ => Verdict::Passed,
            };
            let night = nights.run(&solutions(0, names.map(|(_, name)| name)), budget, answer);
            for problem in &nights.ran {
                match answer(problem) {
                    Verdict::Failed(_) => drop(owed.insert(problem.clone(), problem.as_bytes()[0])),
                    Verdict::Passed => drop(owed.remove(problem)),
                    Verdict::Refused(_) => {}
                }
            }
            let open = night.groups.values().map(|it| it.group.keys.len()).sum::<usize>();
            prop_assert_eq!(open, BTreeSet::from_iter(owed.values()).len());
        }
    }
}
