//! The command line, as its help shows it. A flag that leaves the snapshot breaks someone's
//! workflow.

use crate::support::Project;

/// The help of `command` and of every command below it.
fn pages(project: &Project, command: &str) -> Vec<(String, String)> {
    let page = project.owlet(&format!("{command} --help")).exits(0).stdout;
    let listed = page
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let below: Vec<_> =
        names.flat_map(|name| pages(project, &format!("{command} {name}"))).collect();
    std::iter::once((format!("owlet{command}"), page)).chain(below).collect()
}

#[test]
fn every_command_has_its_help_and_an_example() {
    let pages = pages(&Project::new(), "");
    for (command, page) in &pages {
        assert!(page.contains("\nExample"), "`{command} --help` has no example");
    }
    let all: String =
        pages.iter().map(|(command, page)| format!("$ {command} --help\n{page}\n")).collect();
    insta::assert_snapshot!(all);
}
