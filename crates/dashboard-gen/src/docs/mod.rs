//! `/docs/`: the project's Markdown, a site that the user built, or a page on how to read this one.

mod files;
mod markdown;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use eval_model::names;
use markdown::{Target, has_title, headings, render};

use crate::check::resolve;
use crate::draft::Draft;
use crate::html::{Html, is_web};
use crate::layout::Names;
use crate::render::Renderer;
use crate::view::{Block, Page, Section};
use crate::{Docs, Error, Site};

const GUIDE: &str = include_str!("../../assets/reading.md");
/// Larger Markdown is linked at its source, which keeps every page under 2 MB.
const MARKDOWN_BYTES: u64 = 500_000;
const IMAGE_BYTES: u64 = 10_000_000;

pub(crate) fn write(
    site: &Site,
    repo_url: Option<&str>,
    renderer: &Renderer<'_>,
    draft: &Draft,
) -> Result<(), Error> {
    renderer.write(&page("guide.html", GUIDE, &|_, _| None))?;
    let manual = match &site.docs {
        Docs::BuiltIn => Manual::new(Path::new(""), Vec::new(), None),
        Docs::Project(root) => {
            let files = [files::shown(root, "README.md")?, files::shown(root, "docs")?].concat();
            Manual::new(root, files, repo_url)
        }
        Docs::Folder(root) if root.join("index.html").is_file() => {
            return files::of_built_site(root)?
                .iter()
                .try_for_each(|file| draft.copy(&root.join(file), &format!("docs/{file}")));
        }
        Docs::Folder(root) => Manual::new(root, files::shown(root, "")?, None),
    };
    manual.write(renderer, draft)
}

/// Markdown files that link to each other. Their pages all lie in `docs/` itself.
struct Manual<'a> {
    root: &'a Path,
    repo_url: Option<&'a str>,
    /// By path from `root`.
    chapters: BTreeMap<String, Chapter>,
    has_front: bool,
}

struct Chapter {
    file: String,
    text: String,
    title: String,
    anchors: BTreeSet<String>,
}

impl<'a> Manual<'a> {
    fn new(root: &'a Path, files: Vec<String>, repo_url: Option<&'a str>) -> Self {
        let read = |path: String| {
            Some((decode::text::read_lossy(&root.join(&path), MARKDOWN_BYTES).ok()?, path))
        };
        let markdown = files.into_iter().filter(|path| path.ends_with(".md"));
        let texts: Vec<_> = markdown.filter_map(read).take(500).collect();
        let exists = |name: &&str| texts.iter().any(|(_, path)| path == name);
        let front = ["README.md", "index.md"].into_iter().find(exists);
        let mut taken = Names::default();
        taken.claim("index".to_owned());
        let chapter = |(text, path): (String, String)| {
            let in_docs = path.strip_prefix("docs/").unwrap_or(&path);
            let stem = in_docs.trim_end_matches(".md").replace('/', "-");
            let file = if Some(&*path) == front {
                "index".to_owned()
            } else {
                taken.claim(names::slug(&stem))
            } + ".html";
            let headings = headings(&text);
            let title = headings.first().map_or(stem, |(title, _)| title.clone());
            let anchors = headings.into_iter().map(|(_, id)| id).collect();
            (path, Chapter { file, title, anchors, text })
        };
        let chapters = texts.into_iter().map(chapter).collect();
        Self { root, repo_url, chapters, has_front: front.is_some() }
    }

    fn write(&self, renderer: &Renderer<'_>, draft: &Draft) -> Result<(), Error> {
        let contents = || {
            // A manual with an index of its own is entered through that.
            let index = self.chapters.get("docs/README.md").map_or("", |index| &index.text);
            let is_indexed = |path: &str| {
                path.strip_prefix("docs/").is_some_and(|path| index.contains(&format!("]({path})")))
            };
            let others = self.chapters.iter().filter(|(_, it)| it.file != "index.html");
            let others = others.filter(|(path, _)| !is_indexed(path));
            let links = others.map(|(_, chapter)| Html::link(Some(&chapter.file), &chapter.title));
            Section::new("all-pages", "Other pages", [Block::List(links.collect())])
        };
        if !self.has_front {
            let mut front = page("docs/index.html", GUIDE, &|_, _| None);
            front.add(contents());
            renderer.write(&front)?;
        }
        for (path, chapter) in &self.chapters {
            let target = |link: &str, is_image| {
                if is_image { self.image(path, link, draft) } else { self.link(path, link) }
            };
            let mut page = page(&format!("docs/{}", chapter.file), &chapter.text, &target);
            if chapter.file == "index.html" {
                page.add(contents());
            } else {
                page.crumbs.push(Html::link(Some("index.html"), "Docs"));
            }
            renderer.write(&page)?;
        }
        Ok(())
    }

    fn link(&self, from: &str, link: &str) -> Option<String> {
        let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
        let path = if path.is_empty() {
            from.to_owned()
        } else {
            resolve(from, &path.replace("%20", " "))?
        };
        match self.chapters.get(&path) {
            Some(chapter) if chapter.anchors.contains(anchor) => {
                Some(format!("{}#{anchor}", chapter.file))
            }
            Some(chapter) => Some(chapter.file.clone()),
            None => Some(source_url(self.repo_url?, &path)).filter(|url| is_web(url)),
        }
    }

    /// Copies a picture of the project's into the site.
    fn image(&self, from: &str, link: &str, draft: &Draft) -> Option<String> {
        let path =
            resolve(from, &link.replace("%20", " ")).filter(|path| !path.starts_with('/'))?;
        let (stem, extension) = path
            .rsplit_once('.')
            .filter(|(_, end)| ["png", "jpg", "jpeg", "gif", "webp", "svg"].contains(end))?;
        let source = self.root.join(&path);
        fs::metadata(&source).ok().filter(|found| found.len() <= IMAGE_BYTES)?;
        files::shown(self.root, &path).ok().filter(|shown| shown.contains(&path))?;
        let file = format!("images/{}.{extension}", names::slug(stem));
        draft.copy(&source, &format!("docs/{file}")).ok().map(|()| file)
    }
}

/// A file of the repository, at its default branch.
pub(crate) fn source_url(repo_url: &str, path: &str) -> String {
    format!("{repo_url}/blob/HEAD/{}", path.trim_start_matches('/'))
}

fn page(path: &str, markdown: &str, target: Target<'_>) -> Page {
    let title =
        headings(markdown).into_iter().next().map_or_else(|| "Docs".to_owned(), |(title, _)| title);
    let mut page = Page::new(path, title);
    if has_title(markdown) {
        page.heading = Html::default();
    }
    page.section("page-text", "", [Block::Prose(render(markdown, target))]);
    page
}

/// Markdown from the configuration, whose relative links are paths in the repository.
pub(crate) fn snippet(markdown: &str, repo_url: Option<&str>) -> Html {
    render(markdown, &|link, is_image| {
        Some(source_url(repo_url.filter(|url| !is_image && is_web(url))?, link))
    })
}
