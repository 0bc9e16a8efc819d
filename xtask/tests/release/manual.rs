//! The README's commands work, and the manual's links and command lines lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Finish, Project, repository};
use crate::{XTASK, files_in};

fn pages() -> Vec<PathBuf> {
    let all =
        ["docs", "config"].into_iter().flat_map(|folder| files_in(&repository().join(folder)));
    all.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(["README.md", "CHANGELOG.md"].map(|name| repository().join(name)))
        .collect()
}

/// A page's text outside its code blocks, and the lines of its `sh` blocks.
fn prose_and_commands(page: &Path) -> (String, Vec<String>) {
    let text = fs::read_to_string(page).unwrap().replace("\\\n", " ");
    let parts: Vec<_> = text.split("```").collect();
    let shell = parts.iter().skip(1).step_by(2).filter_map(|block| block.strip_prefix("sh\n"));
    (
        parts.iter().step_by(2).copied().collect(),
        shell.flat_map(str::lines).map(|line| line.trim().to_owned()).collect(),
    )
}

/// The anchor that GitHub and the dashboard give a heading.
pub(crate) fn anchor(heading: &str) -> String {
    let dashed = heading.to_lowercase().replace(' ', "-");
    dashed.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

fn anchors(page: &Path) -> Vec<String> {
    let (prose, _) = prose_and_commands(page);
    let headings = prose.lines().filter(|line| line.starts_with('#'));
    headings.map(|line| anchor(line.trim_start_matches('#').trim())).collect()
}

/// The targets of a page's links into the repository.
fn links(page: &Path) -> Vec<String> {
    let (prose, _) = prose_and_commands(page);
    let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.contains("://")).map(str::to_owned).collect()
}

#[test]
fn the_readmes_first_command_is_graded_and_an_edited_checksum_turns_it_red() {
    let (_, commands) = prose_and_commands(&repository().join("README.md"));
    assert_eq!(commands[..2], ["cargo xtask nightly", "cargo test --workspace"]);
    let clone = Project::new();
    clone.copy(&repository().join("config"), "config");
    clone
        .program(XTASK)
        .arg("nightly")
        .finish()
        .exits(0)
        .says("PASSED nightly: 52 passed")
        .says("site/index.html");

    let row = clone.record(".owlet/records/nightly.json").rows.remove(0);
    let (file, checksum) =
        ("config/ci/regression_baselines.yaml", row.metrics["checksum"].value.to_string());
    clone.write(file, clone.read(file).replace(&checksum, "12345"));
    let red = clone.program(XTASK).args(["run", "--only", &row.entry]).finish().exits(1);
    red.says(&format!("'checksum' {checksum} != expected 12345"))
        .says("reproduce: cargo xtask run");
}

#[test]
fn the_readmes_commands_for_a_project_work_in_an_empty_folder() {
    let (_, commands) = prose_and_commands(&repository().join("README.md"));
    let project = Project::new();
    for arguments in commands.iter().filter_map(|line| line.strip_prefix("owlet ")) {
        project.owlet(arguments).exits(0);
    }
    assert!(project.read("config/ci/regression_baselines.yaml").contains("checksum"));
}

#[test]
fn every_command_line_in_the_manual_names_real_flags() {
    let (project, mut checked) = (Project::new(), 0);
    for line in pages().iter().flat_map(|page| prose_and_commands(page).1) {
        let Some(arguments) = line.strip_prefix("owlet ").or(line.strip_prefix("cargo xtask "))
        else {
            continue;
        };
        let words = shell_words::split(arguments)
            .unwrap()
            .into_iter()
            .take_while(|word| ![">", "|", "&&"].contains(&word.as_str()));
        // Help is printed only if everything before it parses.
        let answer = project.program(XTASK).args(words).arg("--help").finish();
        assert_eq!(answer.code, Some(0), "{line}\n{}", answer.stderr);
        checked += 1;
    }
    assert!(checked > 20);
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        for target in links(&page) {
            let (file, anchor) = target.split_once('#').unwrap_or((&target, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let found = path.exists()
                && (anchor.is_empty() || anchors(&path).iter().any(|known| known == anchor));
            if !found {
                broken.push(format!("{} links to {target}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let docs = repository().join("docs");
    let listed = links(&docs.join("README.md"));
    for page in pages() {
        let Ok(name) = page.strip_prefix(&docs).map(|name| name.display().to_string()) else {
            continue;
        };
        assert!(name == "README.md" || listed.contains(&name), "docs/README.md lacks {name}");
    }
}

#[test]
fn every_page_that_a_configuration_names_exists() {
    let files = files_in(&repository().join("config"));
    let text: String = files.iter().filter_map(|path| fs::read_to_string(path).ok()).collect();
    let words = text.split_whitespace().map(|word| word.trim_end_matches(['.', ',']));
    let named: Vec<_> = words.filter(|word| word.starts_with("docs/")).collect();
    assert!(!named.is_empty());
    for name in named {
        assert!(repository().join(name).exists(), "a file under config/ names {name}");
    }
}
