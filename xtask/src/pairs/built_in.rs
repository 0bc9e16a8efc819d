//! The built-in workload is part of Owlet, so in Owlet's own repository each side builds its own.

use std::path::Path;
use std::time::Duration;

use eval_model::plan::{Job, Plan, Probe};
use eval_model::suite::Suite;

pub(super) fn adapt(suite: &mut Suite, plan: &Plan, folder: &Path) {
    let own = std::env::current_exe().unwrap_or_default();
    let is_built_in = |job: &Job| matches!(&job.command[..], [program, word, ..] if own == Path::new(program) && word == "cpu-gemm");
    if !plan.jobs.iter().any(is_built_in) || !folder.join("crates/cpu-gemm/Cargo.toml").is_file() {
        return;
    }
    let command =
        ["cargo", "build", "--package", "owlet", "--bin", "owlet", "--target-dir", "target"];
    suite.setup.push(Probe {
        name: "build Owlet".to_owned(),
        command: command.map(str::to_owned).into(),
        expect: None,
        timeout: Duration::from_secs(3600),
        is_local: true,
    });
    suite.vars.insert("owlet".to_owned(), folder.join("target/debug/owlet").display().to_string());
}
