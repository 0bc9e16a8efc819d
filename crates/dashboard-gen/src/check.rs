//! Every route exists, and every link of our own pages leads to a file and an anchor.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::Error;

/// Addresses that others rely on.
const ROUTES: [&str; 9] = [
    "index.html",
    "data.json",
    "status.json",
    "badge.svg",
    "compare/index.html",
    "docs/index.html",
    "ci/index.html",
    "ci/data.json",
    "sanitizers/index.html",
];

#[derive(Default)]
pub(crate) struct Index {
    files: HashSet<String>,
    /// More routes, which depend on what is stored.
    required: Vec<String>,
    /// As `path#id`.
    anchors: HashSet<String>,
    /// Each folder's links as they are spelt, with one page that has each.
    links: HashMap<String, HashMap<String, String>>,
}

pub(crate) struct Scanned<'a> {
    pub(crate) anchors: Vec<&'a str>,
    links: Vec<&'a str>,
}

impl<'a> Scanned<'a> {
    /// Our pages escape `<` and `>` everywhere but in tags, and put every value in double quotes.
    pub(crate) fn of(html: &'a [u8]) -> Self {
        static NAMES: LazyLock<[Finder<'_>; 3]> =
            LazyLock::new(|| [" id=\"", " href=\"", " src=\""].map(Finder::new));
        // Few tags have any of these, so each is sought first, and then seen to stand in a tag.
        let [ids, hrefs, sources] = NAMES.each_ref().map(|name| {
            let in_a_tag =
                |&at: &usize| html[..at].iter().rfind(|it| b"<>".contains(it)) == Some(&b'<');
            name.find_iter(html).filter(in_a_tag).filter_map(|at| {
                let value = &html[at + name.needle().len()..];
                str::from_utf8(&value[..memchr::memchr(b'"', value)?]).ok()
            })
        });
        Self { anchors: ids.collect(), links: hrefs.chain(sources).collect() }
    }
}

impl Index {
    pub(crate) fn add_page(&mut self, path: &str, Scanned { mut anchors, links }: Scanned<'_>) {
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
        anchors.sort_unstable();
        self.anchors.extend(anchors.iter().map(|id| [path, "#", id].concat()));
        let known = self.links.entry(folder.to_owned()).or_default();
        for link in links {
            let unchecked = match link.strip_prefix('#') {
                Some(id) => anchors.binary_search(&id).is_err().then(|| [file, link].concat()),
                None => (!known.contains_key(link) && !link.contains(':')).then(|| link.to_owned()),
            };
            known.extend(unchecked.map(|link| (link, path.to_owned())));
        }
    }

    pub(crate) fn add_file(&mut self, path: &str) {
        self.files.insert(path.to_owned());
    }

    pub(crate) fn require(&mut self, route: String) {
        self.required.push(route);
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let routes = ROUTES.into_iter().chain(self.required.iter().map(String::as_str));
        let missing = routes.filter(|route| !self.files.contains(*route));
        let routes = missing.map(|route| format!("/{route} is missing"));
        let exists = |target: &str| {
            if target.contains('#') { &self.anchors } else { &self.files }.contains(target)
        };
        let targets = self.links.values().flatten().map(|(link, page)| {
            let link = link.split_once('?').map_or(&**link, |(file, _)| file);
            (resolve(page, link).unwrap_or_else(|| link.to_owned()), page)
        });
        let links = targets.filter(|(target, _)| !exists(target));
        let mut faults: Vec<_> =
            routes.chain(links.map(|(target, page)| format!("{page} links to {target}"))).collect();
        faults.sort();
        faults.truncate(10);
        if faults.is_empty() { Ok(()) } else { Err(Error::Links(faults)) }
    }
}

/// Where a relative link on the page `from` leads, unless that is above the root.
pub(crate) fn resolve(from: &str, link: &str) -> Option<String> {
    if link.starts_with('#') {
        return Some(format!("{from}{link}"));
    }
    let mut parts: Vec<_> = from.split('/').collect();
    parts.pop();
    for part in link.split('/') {
        match part {
            ".." => drop(parts.pop()?),
            "." => {}
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(html: &str) -> Vec<String> {
        let mut index = Index::default();
        ROUTES.iter().for_each(|route| index.add_file(route));
        index.add_page("docs/index.html", Scanned::of(html.as_bytes()));
        match index.check() {
            Err(Error::Links(faults)) => faults,
            _ => Vec::new(),
        }
    }

    #[test]
    fn a_link_needs_its_file_and_its_anchor() {
        let sound = r##"<a id="a" href="../data.json"></a><a href="#a"> href="text"</a><a href="https://x.test">"##;
        assert_eq!(faults(sound), [""; 0]);
        assert_eq!(
            faults(r##"<a href="#b"><img src="x.png"><a href="../../index.html">"##),
            ["../../index.html", "docs/index.html#b", "docs/x.png"]
                .map(|to| format!("docs/index.html links to {to}"))
        );
    }

    #[test]
    fn a_missing_route_fails() {
        let mut index = Index::default();
        index.require("sanitizers/runs/1/meta.json".to_owned());
        let error = index.check().unwrap_err().to_string();
        for route in ["/ci/data.json", "/sanitizers/runs/1/meta.json"] {
            assert!(error.contains(&format!("{route} is missing")), "{error}");
        }
    }
}
