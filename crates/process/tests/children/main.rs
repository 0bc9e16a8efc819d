//! Real children: how they end, what they print, and that none is left.

mod endings;
mod output;

use std::path::Path;
use std::time::Duration;

use owlet_process::{Command, Interrupt};

const AMPLE: Duration = Duration::from_secs(120);

fn sh(script: &str) -> Command {
    Command::new(["sh", "-c", script], AMPLE)
}

async fn is_running(pid_file: &Path) -> bool {
    let pid = std::fs::read_to_string(pid_file).unwrap();
    let state = sh(&format!("ps -o stat= -p {pid}")).capture(&Interrupt::never()).await.stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

async fn written(file: &Path) {
    while !std::fs::metadata(file).is_ok_and(|found| found.len() > 0) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}
