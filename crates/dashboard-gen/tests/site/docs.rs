//! `/docs/`.

use crate::support::dashboard::Docs;
use crate::support::{Scratch, assert_has};

pub(crate) fn documented_site() -> Scratch {
    let mut site = Scratch::on(0);
    let readme = "# Kernels\n\n![The page](docs/page.svg) [Use](docs/use.md#first-steps), [lost](docs/use.md#gone), \
        [code](src/lib.rs), [out](../../x.md), ![no picture](none.png)\n\n| a | b |\n|---|---|\n| `<a href=\"x\">` | 2 |\n";
    site.write("project/README.md", readme);
    site.write(
        "project/docs/use.md",
        &format!(
            "# Use\n\n## First `steps`\n\n[Back](../README.md)\n\n```\n{}\n```\n",
            "wide ".repeat(80)
        ),
    );
    site.write("project/docs/page.svg", "<svg xmlns=\"http://www.w3.org/2000/svg\"/>");
    site.site.docs = Docs::Project(site.path("project"));
    site.site.repo_url = Some("https://git.example/k".into());
    site
}

#[test]
fn the_projects_markdown_is_rendered_with_links_that_work() {
    let site = documented_site().built();
    let links = [
        "href=\"use.html#first-steps\"",
        "href=\"use.html\">lost",
        "k/blob/HEAD/src/lib.rs",
        ", out, no picture",
        "src=\"images/",
    ];
    assert_has(&site.read("docs/index.html"), &links);
    assert_has(
        &site.read("docs/use.html"),
        &["<h2 id=\"first-steps\">", "href=\"index.html\">Back"],
    );
}

#[test]
fn a_built_folder_is_copied_and_with_no_docs_there_is_a_guide() {
    let mut site = Scratch::on(0);
    site.site.docs = Docs::Project(site.path(""));
    let mut site = site.built();
    assert!(site.text("docs/index.html").starts_with("How to read this site"));
    site.write("book/index.html", "<a href=\"theirs.html\">");
    site.write("book/css/a.css", "p {}");
    site.site.docs = Docs::Folder(site.path("book"));
    let site = site.built();
    assert_eq!(
        [site.read("docs/index.html"), site.read("docs/css/a.css")],
        ["<a href=\"theirs.html\">", "p {}"]
    );
}

#[test]
fn a_docs_folder_that_is_missing_fails_the_build() {
    let mut site = Scratch::on(0);
    site.site.docs = Docs::Folder(site.path("typo"));
    assert_has(
        &crate::support::dashboard::build(&site.site, &site.path("site")).unwrap_err().to_string(),
        &["typo"],
    );
}

#[test]
fn nothing_ignored_or_from_outside_enters_the_site() {
    let mut site = Scratch::on(0);
    site.write("repo/.git/info/exclude", "excluded.md\n");
    site.write("repo/.gitignore", "README.md\nprivate/\n*.png\n");
    site.write("repo/p/docs/use.md", "![](a.png) ![](../private/b.svg) ![](out/c.svg) ![](d.svg)");
    for file in [
        "README.md",
        "docs/excluded.md",
        "docs/private/x.md",
        "docs/a.png",
        "private/b.svg",
        "docs/d.svg",
    ] {
        site.write(&format!("repo/p/{file}"), "door code");
    }
    site.write("outside/c.svg", "door code");
    std::os::unix::fs::symlink(site.path("outside"), site.path("repo/p/docs/out")).unwrap();
    site.site.docs = Docs::Project(site.path("repo/p"));
    let site = site.built();
    let count = |folder: &str| std::fs::read_dir(site.path(folder)).unwrap().count();
    assert_eq!((count("site/docs"), count("site/docs/images")), (3, 1));
    assert!(
        site.read("docs/use.html").contains("src=\"images/docs_d")
            && !site.read("docs/index.html").contains("door")
    );
}

#[test]
fn a_built_site_that_is_ignored_is_copied_without_its_private_files() {
    for patterns in ["book/\n*.pem\n", "book/*\n"] {
        let mut site = Scratch::on(0);
        site.write("repo/.git/HEAD", "");
        site.write("repo/.gitignore", patterns);
        for file in ["index.html", "a.css", "deploy.pem"] {
            site.write(&format!("repo/book/{file}"), file);
        }
        site.site.docs = Docs::Folder(site.path("repo/book"));
        let site = site.built();
        assert_eq!(
            [site.read("docs/index.html"), site.read("docs/a.css")],
            ["index.html", "a.css"]
        );
        assert!(!site.path("site/docs/deploy.pem").exists());
    }
}
