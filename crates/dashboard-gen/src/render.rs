//! Pages into HTML, inside the frame that they all share.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, context};

use crate::draft::Draft;
use crate::html::Escaped;
use crate::view::Page;
use crate::{Error, Site, words};

/// One classic script, as a page on disk can load no module.
const SCRIPT: &str = concat!(
    include_str!("../assets/scripts/shared.js"),
    include_str!("../assets/scripts/frame.js"),
    include_str!("../assets/scripts/search.js"),
    include_str!("../assets/scripts/filter.js"),
    include_str!("../assets/scripts/plot.js"),
    include_str!("../assets/scripts/lines.js"),
    include_str!("../assets/scripts/zoom.js"),
    include_str!("../assets/scripts/difference.js"),
    include_str!("../assets/scripts/compare.js"),
);

const ASSETS: [(&str, &str); 4] = [
    ("site.css", include_str!("../assets/site.css")),
    ("site.js", SCRIPT),
    ("icon.svg", include_str!("../assets/icon.svg")),
    ("ci/index.html", include_str!("../assets/moved.html")),
];

const USUAL_PAGE_BYTES: usize = 60_000;

pub(crate) struct Renderer<'a> {
    templates: Environment<'static>,
    site: &'a Site,
    draft: &'a Draft,
    /// Labels and paths.
    navigation: Vec<(&'static str, &'static str)>,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(
        site: &'a Site,
        draft: &'a Draft,
        navigation: Vec<(&'static str, &'static str)>,
    ) -> Result<Self, Error> {
        ASSETS.iter().try_for_each(|(path, content)| draft.write(path, content))?;
        let mut templates = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?;
        templates.set_syntax(syntax);
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_formatter(|out, state, value| match value.as_str() {
            // Unlike the default, this leaves `/` alone, which every path is full of.
            Some(text) if !value.is_safe() => Ok(write!(out, "{}", Escaped(text))?),
            _ => minijinja::escape_formatter(out, state, value),
        });
        templates.add_template("page.html", include_str!("../templates/page.html"))?;
        templates.add_template("blocks.html", include_str!("../templates/blocks.html"))?;
        Ok(Self { templates, site, draft, navigation })
    }

    pub(crate) fn write(&self, page: &Page) -> Result<(), Error> {
        let context = context! {
            page => Serde(page),
            root => "../".repeat(page.path.matches('/').count()),
            site => self.site.title(),
            notice => Serde(&self.site.notice),
            navigation => Serde(&self.navigation),
            built => Serde(words::moment(self.site.now)),
            build => self.site.now.as_second(),
        };
        let mut html = Vec::with_capacity(USUAL_PAGE_BYTES);
        self.templates.get_template("page.html")?.render_captured_to(context, &mut html)?;
        self.draft.page(&page.path, html, &page.timelines)
    }
}
