//! Files that were saved another way, are too large, or are damaged.

use eval_model::plan::Harvest;
use eval_model::results::Format;
use eval_model::{Outcome, limits};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{Look, fixture, read, read_some, sound};

const SAMPLES: [(Format, &str); 13] = [
    (Format::Cells, "cells.jsonl"),
    (Format::Aorta, "matrix.json"),
    (Format::Sanitizer, "sanitizer_report.json"),
    (Format::BenchmarkJson, "kernel-rows.json"),
    (Format::Junit, "pytest-mixed.xml"),
    (Format::Junit, "gtest.xml"),
    (Format::SpeedupCsv, "speedups.csv"),
    (Format::GoogleBenchmark, "gbench-aggregates-only.json"),
    (Format::PytestBenchmark, "pytest-benchmark.json"),
    (Format::Hyperfine, "hyperfine.json"),
    (Format::Nvbench, "nvbench-states.json"),
    (Format::HipblasltBench, "hipblaslt.txt"),
    (Format::Libtest, "libtest.txt"),
];

/// What harnesses print. A log may be whole without an end mark, and may repeat a result.
const LOGS: [(Format, &str); 11] = [
    (Format::LlamaBench, "llama-bench.md"),
    (Format::NcclTests, "nccl-tests.txt"),
    (Format::Vllm, "vllm.json"),
    (Format::Vllm, "vllm.txt"),
    (Format::Cutlass, "cutlass.csv"),
    (Format::RocblasBench, "rocblas-bench.txt"),
    (Format::Triton, "triton.txt"),
    (Format::Lit, "lit.json"),
    (Format::CargoBench, "cargo-bench.txt"),
    (Format::GoTest, "go-test.jsonl"),
    (Format::GoBench, "go-bench.txt"),
];

/// What must not depend on how a file was saved. It is a text because NaN differs from itself.
fn essence(harvest: &Harvest) -> String {
    format!(
        "{:?}",
        harvest
            .cells
            .iter()
            .map(|cell| (&cell.name, cell.outcome, &cell.metrics))
            .collect::<Vec<_>>()
    )
}

#[test]
fn encoding_line_ends_and_blank_lines_change_nothing() {
    for (format, name) in SAMPLES.into_iter().chain(LOGS) {
        let text = fixture(name);
        let expected = essence(&read_some(&[("results", text.as_bytes())], 1, Some(format)));
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for saved in [
            little,
            big,
            marked.into_bytes(),
            format!("\n{}", text.replace('\n', "\n\n")).into_bytes(),
        ] {
            assert_eq!(essence(&sound(saved)), expected, "{name}");
        }
    }
}

#[test]
fn a_stray_byte_in_a_digest_is_refused() {
    let line = b"{\"cell\": \"c\", \"passed\": true, \"metrics\": {\"checksum\": \"ab\xb5\"}}\n";
    read_some(&[("results", line)], 1, Some(Format::Cells)).assert_fault("not valid UTF-8");
}

#[test]
fn letter_case_of_keys_changes_nothing() {
    for (name, keys) in [
        ("cells.jsonl", ["\"cell\"", "\"passed\"", "\"value\""]),
        ("kernel-rows.json", ["\"name\"", "\"unit\"", "\"value\""]),
        ("gtest.xml", ["testcase", "<failure ", " classname"]),
        ("hipblaslt.txt", ["transA", ",m,n,k", "norm_error"]),
    ] {
        let shouted =
            keys.iter().fold(fixture(name), |text, key| text.replace(key, &key.to_uppercase()));
        assert_eq!(
            essence(&sound(shouted.replace("</failure", "</FAILURE"))),
            essence(&sound(fixture(name))),
            "{name}"
        );
    }
}

#[test]
fn a_spreadsheet_may_save_the_rows_its_own_way() {
    let expected = essence(&sound(fixture("speedups.csv")));
    for saved in [
        "Speedups;;\n\nShape;DType;Mode;Latency (ms);Latency Base;Speedup\n(1024,);torch.float16;kernel;0,004;0,006;1,5\n\
         ;;;;;\n(1024,);TORCH.FLOAT16;Operator;0,04;0,01;0,25\n(32, 64);torch.bfloat16;kernel;1,125;;\nTotal;;;1,169;0,016;\n",
        "speedup\tlatency\tlatency_base\tmode\tdtype\tshape\n1.5\t0.004\t0.006\tkernel\tfp16\t[1024]\n\
         0.25\t4e-2\t0.01\toperator\tfp16\t[1024]\nN/A\t1.125\t\tkernel\tbf16\t[32, 64]",
    ] {
        assert_eq!(essence(&sound(saved)), expected);
    }
    read("shape;latency\n8;1,125")
        .assert_fault("line 2: in the column `latency`, \"1,125\" is ambiguous");
    read("shape,latency,latency_ms\n8,1,1").assert_fault("columns 2 and 3");
}

#[test]
fn a_file_of_no_or_two_formats_says_so() {
    read("hello").assert_fault("fits none of the formats");
    read(r#"{"cells": [], "results": []}"#).assert_fault("ambiguous: it fits aorta and hyperfine");
    read(r#"{"schema_version": 1, "entries": []}"#).assert_fault("a run's record");
    read(format!("Results of March\n{}", fixture("matrix.json")))
        .assert_fault("line 2: JSON or XML begins here");
    read(fixture("hipblaslt.txt").replace(',', ";")).assert_fault("with commas between");
    read(" \n").assert_fault("is empty");
    let misnamed = read_some(&[("a", fixture("gtest.xml").as_bytes())], 1, Some(Format::Hyperfine));
    misnamed.assert_fault("it was read as hyperfine, but looks like junit");
}

#[test]
fn a_whole_file_without_results_is_excused_by_another_of_its_format() {
    for (full, name, empty) in [
        ("cells.jsonl", "a.jsonl", ""),
        ("cells.jsonl", "a", r#"{"provenance": {"host": "h"}}"#),
        ("matrix.json", "a", r#"{"cells": []}"#),
        ("kernel-rows.json", "a", "[]"),
        ("gtest.xml", "a", "<testsuite tests='0'/>"),
        ("speedups.csv", "a", "shape,latency\n"),
        ("gbench-single.json", "a", r#"{"context": {}, "benchmarks": []}"#),
        ("pytest-benchmark.json", "a", r#"{"machine_info": {}, "benchmarks": []}"#),
        ("hyperfine.json", "a", r#"{"results": []}"#),
        ("nvbench-states.json", "a", r#"{"devices": [], "benchmarks": []}"#),
    ] {
        let beside = |other| {
            read_some(&[(name, empty.as_bytes()), ("b", fixture(other).as_bytes())], 2, None)
        };
        assert_eq!(beside(full).faults, [], "{full}");
        beside("hipblaslt.txt").assert_fault("selected nothing");
    }
    let unwritten =
        read_some(&[("a.xml", b""), ("b.xml", fixture("gtest.xml").as_bytes())], 2, None);
    unwritten.assert_fault("a.xml is empty");
    assert_eq!(unwritten.cells.len(), 9);
}

#[test]
fn no_file_is_sound_when_doubled_or_cut_short() {
    for (_, name) in SAMPLES {
        let text = fixture(name);
        assert_ne!(read(text.repeat(2)).faults, [], "{name}");
        let separator = if name == "libtest.txt" { "test result" } else { "," };
        let cut = text
            .trim_end()
            .rfind(separator)
            .filter(|_| !name.ends_with("xml"))
            .unwrap_or(text.len() - 5);
        assert_ne!(read(&text[..cut]).faults, [], "{name}");
    }
}

#[test]
fn a_table_that_is_cut_before_the_last_field_of_a_row_is_refused() {
    let llama = "model_type,n_prompt,n_gen,avg_ts\nowl,512,0,9.5\n\"owl 1B\",0,128,1234.25\nelk,8,0,1.5e3\n";
    let files =
        ["speedups.csv", "cutlass.csv", "llama-bench.md", "rocblas-bench.txt", "hipblaslt.txt"];
    let triton = "N,Triton,Torch\n8.000000,1.500000,2.500000\n16.000000,31.500000,12.500000\n";
    let mut passed = Vec::new();
    for (text, format) in files.map(|name| (fixture(name), None)).into_iter().chain([
        (llama.to_owned(), None),
        ("shape,latency\n8,1.25\n16,125\n32,2.125\n".to_owned(), None),
        (triton.to_owned(), Some(Format::Triton)),
    ]) {
        let read = |text: &str| read_some(&[("results", text.as_bytes())], 1, format);
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let cells = |count: usize| read(&lines[..count].concat()).cells.len();
        let last = (0..lines.len()).rfind(|&at| cells(at + 1) > cells(at)).unwrap();
        let (above, row) = (lines[..last].concat(), lines[last].trim_end());
        let last_field = row.trim_end_matches('|').rfind([',', '|']).unwrap();
        let starts = (1..=last_field).filter_map(|end| row.get(..end));
        let is_read = |start: &&str| read(&format!("{above}{start}")).faults.is_empty();
        passed.extend(starts.filter(|it| !it.trim().is_empty()).filter(is_read).map(str::to_owned));
    }
    assert_eq!(passed, [""; 0]);
}

#[test]
fn a_last_number_without_a_line_end_is_refused_if_it_is_shorter_than_its_column() {
    let table = |rows: &str| format!("shape,latency\n8,1.25\n{rows}");
    for rows in ["16,2.5", "16,\"2\"", "16,2 ms", "16,2.5\n32,4.5", "16,2\n32,4", "16,2\n"] {
        assert_eq!(sound(table(rows)).cells.len(), 1 + rows.lines().count());
    }
    assert_eq!(sound(fixture("speedups.csv").trim_end()).cells.len(), 3);
    for rows in ["16,", "16,2", "16,2.", "16,2.75\n32,4.5"] {
        read(table(rows)).assert_fault("the file stops in this row");
    }
}

#[test]
fn input_past_the_limits_is_refused() {
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(limits::RESULT_FILE_BYTES + 1).unwrap();
    owlet_harvester::read_files(&[huge.path().into()], Default::default())
        .assert_fault("limit of 512 MiB");
    let rows: String =
        (0..=limits::CELLS).map(|case| format!("{{\"cell\":{case},\"passed\":true}}\n")).collect();
    let harvest = read(rows);
    harvest.assert_fault("limit of 100000 cells");
    assert_eq!(harvest.cells, []);
    assert_eq!(read("{\"details\": {}}\n".to_owned() + &"[\n".repeat(1000)).faults.len(), 10);
}

pub(crate) const PIECES: [&str; 22] = [
    "",
    "\"",
    "{",
    "}",
    "[",
    "]",
    ",",
    ";",
    ":",
    "\n",
    "\r",
    "\\",
    "null",
    "-1",
    "1e999",
    "NaN",
    "99999999999999999999",
    "é",
    "\0",
    "<",
    "/>",
    "&#x0;",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(600, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_reader_panics_or_stays_silent_on_mutated_input(
        (format, name) in select([&SAMPLES[..], &LOGS].concat()),
        named: bool,
        edits in prop::collection::vec((any::<Index>(), 0..12usize, select(&PIECES[..])), 1..4),
    ) {
        let mut bytes = fixture(name).into_bytes();
        for (at, length, piece) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + length).min(bytes.len()), piece.bytes());
        }
        let harvest = read_some(&[("results", &bytes)], 1, named.then_some(format));
        prop_assert!(!harvest.cells.is_empty() || !harvest.faults.is_empty());
        let names: std::collections::HashSet<_> = harvest.cells.iter().map(|cell| &cell.name).collect();
        prop_assert_eq!(names.len(), harvest.cells.len());
        if format == Format::Sanitizer {
            prop_assert!(harvest.cells.iter().all(|cell| cell.outcome != Outcome::Passed));
        }
    }
}
