//! The sizes beyond which Owlet refuses its input.

const MIB: u64 = 1024 * 1024;

pub const RESULT_FILE_BYTES: u64 = 512 * MIB;
/// Counted after YAML aliases are expanded.
pub const CONFIG_FILE_BYTES: u64 = 16 * MIB;
/// GitHub rejects a file of 100 MiB.
pub const PUBLISHED_FILE_BYTES: u64 = 95 * MIB;
pub const DATA_JSON_BYTES: u64 = 50_000_000;
/// A longer log keeps its head and its tail.
pub const LOG_BYTES: u64 = 16 * MIB;
pub const JOBS: usize = 100_000;
pub const CELLS: usize = 100_000;
/// How many of a suite's runs on the history branch are read, once the others have been judged.
pub const WINDOW_RUNS: usize = 200;
