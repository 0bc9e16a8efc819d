//! The generated pages of the manual say what the binary says. So no flag or key comes or goes
//! without a line in the diff.

mod commands;
mod keys;
mod markdown;

use std::fs;

use crate::support::{Project, repository};

const REWRITE: &str = "INSTA_UPDATE=always cargo test -p owlet --test release reference";

fn schemas(project: &Project) -> [(&'static str, serde_json::Value); planner::SCHEMA_NAMES.len()] {
    project.owlet("schema --out-dir .").exits(0);
    planner::SCHEMA_NAMES.map(|kind| (kind, project.json(&format!("{kind}.schema.json"))))
}

#[test]
fn the_generated_pages_are_current() {
    let project = Project::new();
    let mut pages = vec![("commands".to_owned(), commands::page(&commands::helps(&project, "")))];
    pages.extend(
        schemas(&project).map(|(kind, schema)| (format!("{kind}-keys"), keys::page(kind, &schema))),
    );

    let mut stale = Vec::new();
    for (name, page) in pages {
        let name = format!("docs/reference/{name}.md");
        let path = repository().join(&name);
        let text = format!("<!-- Generated; do not edit. To rewrite: {REWRITE} -->\n\n{page}");
        // The snapshots' variable, so that one command brings all that is derived up to date.
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            fs::write(&path, &text).unwrap();
        }
        if fs::read_to_string(&path).ok() != Some(text) {
            stale.push(name);
        }
    }
    assert!(
        stale.is_empty(),
        "stale: {stale:?}\nRun `{REWRITE}` and read the diff. A flag or key that leaves is a break."
    );
}

#[test]
fn every_command_has_an_example_and_every_flag_a_row() {
    for help in commands::helps(&Project::new(), "") {
        let (command, text) = (help.command.clone(), help.text.clone());
        assert!(text.contains("\nExample"), "`{command} --help` has no example");
        let page = commands::page(&[help]);
        for flag in text.lines().filter_map(|line| line.strip_prefix("      --")) {
            let flag = flag.split(' ').next().unwrap();
            assert!(page.contains(&format!("\n| `--{flag}")), "{command} --{flag} has no row");
        }
    }
}

#[test]
fn every_key_has_a_row() {
    for (kind, schema) in schemas(&Project::new()) {
        let page = keys::page(kind, &schema);
        let types = schema["definitions"].as_object().unwrap().values().chain([&schema]);
        for (key, _) in types.filter_map(|keys| keys["properties"].as_object()).flatten() {
            assert!(page.contains(&format!("\n| `{key}` |")), "{kind}: `{key}` has no row");
        }
    }
}
