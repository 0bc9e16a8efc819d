//! The pages in a suite's folder: their names, and the links between the parts of a long list.

use super::banners;
use crate::html::{Html, html};
use crate::suite::At;
use crate::view::{Block, Page};

pub(super) fn suite_page(suite: &At<'_>, file: &str, title: impl Into<String>) -> Page {
    let crumbs = vec![Html::link(Some("index.html"), suite.name())];
    Page { crumbs, banners: banners::of(suite), ..Page::new(suite.dir() + file, title) }
}

/// `cells.html`, then `cells-2.html`.
pub(super) fn numbered(stem: &str, number: usize) -> String {
    if number == 0 { format!("{stem}.html") } else { format!("{stem}-{}.html", number + 1) }
}

/// Links to the first and last of `count` pages, and to those near `current`.
pub(super) fn pager(current: usize, count: usize, file: impl Fn(usize) -> String) -> Block {
    let near = current.saturating_sub(4)..count.min(current + 5);
    let mut shown: Vec<_> = [0].into_iter().chain(near).chain([count - 1]).collect();
    shown.dedup();
    let link = |number: usize| match number == current {
        true => html!("<b aria-current=\"page\">{}</b>", number + 1),
        false => Html::link(Some(file(number)), number + 1),
    };
    let links =
        html!("<span class=\"pager\">Page {}</span>", Html::join(shown.into_iter().map(link), " "));
    Block::Note(if count > 1 { links } else { Html::default() })
}
