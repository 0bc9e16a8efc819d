use std::path::PathBuf;

use super::*;
use crate::row::Row;

fn read(log: &str) -> Evidence {
    let mut evidence = Evidence::default();
    log.lines().for_each(|line| evidence.see(line));
    evidence
}

#[test]
fn a_header_is_found_behind_another_threads_output() {
    let log = read(
        "N,T,0RACE kernel=? symbol=_Z4gemm type=LDS\nRace on LDS byte 8\n  ==>  0x10  ds_read_b32 v1, v1\n",
    );
    assert_eq!(
        log.races[0].describe(),
        "Race on LDS byte 8 at `ds_read_b32 v1, v1` (the report is cut off) in _Z4gemm"
    );
}

#[test]
fn a_race_without_a_name_belongs_to_the_last_dispatch() {
    let log = read(
        "[rocjitsu] Kernel dispatch: \"fill\" symbol=\"_Z4fill\"\nRACE type=VGPR reg=2\nEND_RACE",
    );
    assert_eq!((log.races[0].kernel.as_deref(), log.races[0].complete), (Some("_Z4fill"), true));
}

#[test]
fn any_piece_of_a_race_report_counts_but_the_clean_banner_does_not() {
    for piece in ["RACE", "RACE\tker", "Race on VGPR v2", "END_RACE", "  2 race(s) detected"] {
        let log = read(piece);
        assert!(!log.races.is_empty() || log.race_remnant.is_some(), "{piece}");
    }
    let clean = read(" ROCJITSU RACE DETECTION SUMMARY\n  No races detected.\nRACER\nTRACE on");
    assert!(clean.races.is_empty() && clean.race_remnant.is_none());
}

#[test]
fn endless_findings_are_not_hoarded() {
    let log = read(
        &(0..5000)
            .map(|n| format!("RACE reg={n}\nEND_RACE\n[rj warn] {n}\n[0]:transA,transB\n"))
            .collect::<String>(),
    );
    assert_eq!(
        (log.races.len(), log.warnings.len(), log.results.lines().count()),
        (MOST_RACES, MOST_WARNINGS, MOST_RESULT_LINES)
    );
}

fn recorded(name: &str) -> Evidence {
    let reference =
        std::env::var_os("OWLET_REFERENCE_DIR").expect("OWLET_REFERENCE_DIR is not set");
    let path = PathBuf::from(reference).join(format!("rocjitsu/logs/{name}.txt"));
    assert!(path.is_file(), "{} is missing", path.display());
    Evidence::of_file(&path).unwrap()
}

#[test]
#[ignore = "needs the reference data"]
fn the_emulators_recorded_output_is_read() {
    for (name, kernel) in [
        ("oldest-header", None),
        ("named-kernel", Some("transpose_lds")),
        ("newest-captured", Some("transpose_lds")),
    ] {
        let [race] = &recorded(&format!("race/{name}")).races[..] else {
            panic!("{name} holds one race")
        };
        assert_eq!(
            (race.kernel.as_deref(), race.storage.as_deref(), race.complete),
            (kernel, Some("LDS"), true)
        );
        let opcodes: Vec<_> =
            race.instructions.iter().filter_map(|text| text.split(' ').next()).collect();
        assert_eq!(opcodes, ["ds_write_b32", "ds_read_b32"], "{name}");
    }
    for (name, count) in [("hazard-warning", 2), ("unsupported-hwreg-warning", 1)] {
        let log = recorded(&format!("race/{name}"));
        assert_eq!((log.warnings.len(), log.races.len(), log.race_remnant), (count, 0, None));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn the_clients_recorded_output_is_read() {
    let unverified = "missing or failed numerical checks";
    let expected = [
        ("2024-verify", "verified"),
        ("v1500-verify", "verified"),
        ("2025-verify-current-columns", "verified"),
        ("v1200-nan", "invalid numerical result"),
        ("2023-wrong-result", unverified),
        ("2024-no-verify-extra-columns", unverified),
        ("v100200-gfx950-kernel-info", unverified),
        ("no-solution", "no heuristic solution"),
        ("runtime-fault-line", "expected one completed bench result"),
    ];
    for (name, verdict) in expected {
        let norm =
            Row::only(&recorded(&format!("bench/{name}"))).and_then(|row| row.verified_norm());
        assert_eq!(
            norm.map_or_else(|finding| finding.reason, |_| "verified".to_owned()),
            verdict,
            "{name}"
        );
    }
    let log = recorded("bench/v100200-gfx950-kernel-info");
    assert!(matches!(&log.kernel_names[..], [name] if name.starts_with("Cijk_")));
}
