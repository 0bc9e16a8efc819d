//! The tutorial, played from its own code blocks.

use std::fs;

use crate::support::{Finish, OWLET, Project, repository};

/// Whether `line` reads as `shown`, in which `...` stands for any text.
fn reads_as(line: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return line == shown };
    line.strip_prefix(start).is_some_and(|line| {
        (0..=line.len()).filter_map(|at| line.get(at..)).any(|end| reads_as(end, rest))
    })
}

/// Each `sh` block is run, and a `text` block holds lines that the one before it printed, in order.
#[test]
fn the_tutorial_prints_what_it_shows() {
    let page = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let home = Project::new();
    fs::create_dir(home.path("bin")).unwrap();
    std::os::unix::fs::symlink(OWLET, home.path("bin/owlet")).unwrap();

    let blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let (mut folder, mut printed, mut red_pages) = (home.path(""), String::new(), Vec::new());
    for (language, body) in blocks {
        if language == "text" {
            let mut lines = printed.lines();
            for shown in body.lines() {
                assert!(lines.any(|line| reads_as(line, shown)), "no {shown:?} in:\n{printed}");
            }
            continue;
        }
        assert_eq!(language, "sh");
        // A block that shows an exit status may fail, and no other. The next one starts where this
        // one ends, as in the reader's shell.
        let strict = if body.contains("$?") { "" } else { "set -e" };
        let script = format!("exec 3>&2 2>&1\n{strict}\n{body}pwd >&3");
        let step = home.program("sh").current_dir(&folder).args(["-c", &script]).finish().exits(0);
        (folder, printed) = (step.stderr.trim().into(), step.stdout);
        if printed.contains("FAILED nightly") {
            red_pages.push(fs::read_to_string(folder.join(".owlet/site/index.html")).unwrap());
        }
    }
    let front = red_pages.last().expect("no night went red");
    assert!(front.contains("Failing") && front.contains("size=1000/sum"), "{front}");
}
