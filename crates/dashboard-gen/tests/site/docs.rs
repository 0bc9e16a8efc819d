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
        &format!("# Use\n\n## First `steps`\n\n[Back](../README.md)\n\n```\n{}\n```\n", "wide ".repeat(80)),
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
    assert_has(&site.read("docs/use.html"), &["<h2 id=\"first-steps\">", "href=\"index.html\">Back"]);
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
    assert_eq!([site.read("docs/index.html"), site.read("docs/css/a.css")], ["<a href=\"theirs.html\">", "p {}"]);
}

#[test]
fn a_docs_folder_that_is_missing_fails_the_build() {
    let mut site = Scratch::on(0);
    site.site.docs = Docs::Folder(site.path("typo"));
    assert_has(&crate::support::dashboard::build(&site.site, &site.path("site")).unwrap_err().to_string(), &["typo"]);
}
