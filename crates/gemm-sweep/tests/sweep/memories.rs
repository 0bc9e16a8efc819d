//! The memory as a file, and updates that come out of order.

use sha2::{Digest, Sha256};
use workloads::sweep::{Check, Entry, Failure, Key, Memory, Outcome, Update};

use super::*;

fn key(number: u32) -> Key {
    Key::from_digest(&Sha256::digest(number.to_le_bytes()).into())
}

/// What a job that started from `memory` leaves, if only key 0 exists.
fn update(memory: &Memory, fails: bool) -> Update {
    let failure = Failure {
        group: "hang".into(),
        since: 0,
        last_failed: 0,
        shapes: [true; 3],
        shrunk: None,
        generation: None,
    };
    let entry = Entry { failure: fails.then(|| failure.into()), ..Entry::default() };
    let memory = Memory { entries: [(key(0), entry)].into(), ..memory.clone() };
    Update { name: "sweep".into(), part: Part::WHOLE, memory }
}

#[test]
fn only_a_job_that_knew_of_a_failure_closes_it() {
    let mut memory = Memory::default();
    let (failed, rival) = (update(&memory, true), update(&memory, false));
    let emptied = Update::default();
    for late in [&failed, &rival, &emptied, &rival] {
        memory.apply(late);
        assert_eq!(memory.failures().count(), 1);
    }
    let (fixed, again) = (update(&memory, false), update(&memory, true));
    let mut relapsed = memory.clone();
    memory.apply(&fixed);
    [&again, &fixed].into_iter().for_each(|update| relapsed.apply(update));
    assert_eq!([memory, relapsed].map(|it| it.failures().count()), [0, 1]);
}

#[test]
fn a_part_leaves_the_keys_of_the_others_alone() {
    let mut memory = Memory::default();
    memory.apply(&update(&memory, true));
    let other = Part::all(2).find(|part| !part.holds(key(0))).unwrap();
    let started = Memory { generation: memory.generation, ..Memory::default() };
    memory.apply(&Update { part: other, memory: started, ..Update::default() });
    assert_eq!(memory.failures().count(), 1);
}

#[test]
fn the_largest_build_is_remembered_in_half_a_megabyte() {
    let entry = |number: u32| {
        let check = |night: u32| {
            let night = night + number % 9;
            Some(Check {
                at: night.into(),
                build: night.into(),
                outcome: Outcome::Passed,
                in_lap: true,
            })
        };
        (key(number), Entry { checks: [0, 10, 20].map(check), ..Entry::default() })
    };
    let memory = Memory { entries: (0..85_000).map(entry).collect(), ..Memory::default() };
    let bytes = memory.to_bytes();
    assert!(bytes.len() < 520_000, "{}", bytes.len());
    assert!(Memory::from_bytes(&bytes).unwrap() == memory);
}

#[test]
fn a_damaged_or_newer_file_is_never_taken_for_an_empty_one() {
    let update = update(&Memory::default(), true);
    assert_eq!(Update::from_bytes(&update.to_bytes()).unwrap(), update);
    let bytes = update.memory.to_bytes();
    for length in 0..bytes.len() {
        assert!(Memory::from_bytes(&bytes[..length]).unwrap_err().contains("damaged"));
    }
    assert!(Memory::from_bytes(b"{\"version\":2}\n").unwrap_err().contains("upgrade Owlet"));
    let escaping = Update { name: "../results/x".into(), ..update };
    assert!(Update::from_bytes(&escaping.to_bytes()).unwrap_err().contains("its name"));
}
