//! Markdown into HTML that is safe to show.

use std::collections::BTreeMap;

use pulldown_cmark::{CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::html::{Html, is_web};

/// Where a relative link or (if the flag is set) picture leads. With none, only its text is left.
pub(super) type Target<'a> = &'a dyn Fn(&str, bool) -> Option<String>;

pub(super) fn has_title(markdown: &str) -> bool {
    parse(markdown)
        .any(|event| matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H1, .. })))
}

fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// Each heading's text, and the anchor that GitHub gives it.
pub(super) fn headings(markdown: &str) -> Vec<(String, String)> {
    let (mut found, mut open, mut seen) = (Vec::new(), None, BTreeMap::new());
    for event in parse(markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => open = Some(String::new()),
            Event::Text(text) | Event::Code(text) => {
                open.iter_mut().for_each(|title| title.push_str(&text))
            }
            Event::End(TagEnd::Heading(_)) => {
                let title = open.take().unwrap_or_default();
                let id = title
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c), "");
                let copies = *seen.entry(id.clone()).and_modify(|copies| *copies += 1).or_insert(0);
                let id = if copies == 0 && !id.is_empty() { id } else { format!("{id}-{copies}") };
                found.push((title, id));
            }
            _ => {}
        }
    }
    found
}

/// Raw HTML is shown as text, and a picture from elsewhere by its description: a page loads nothing
/// from outside.
pub(super) fn render(markdown: &str, target: Target<'_>) -> Html {
    let mut anchors = headings(markdown).into_iter().map(|(_, id)| id);
    let raw = |markup: &'static str| Some(Event::Html(CowStr::Borrowed(markup)));
    let mut open = Vec::new();
    let events = parse(markdown).flat_map(|mut event| {
        let (mut before, mut after) = (None, None);
        let is_image = matches!(event, Event::Start(Tag::Image { .. }));
        let keep = match &mut event {
            Event::Html(text) | Event::InlineHtml(text) => {
                before = (!text.starts_with("<!--")).then(|| Event::Text(text.clone()));
                false
            }
            Event::Start(Tag::Heading { id, .. }) => {
                *id = anchors.next().map(CowStr::from);
                true
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                let is_relative = !dest_url.contains(':') && !dest_url.starts_with("//");
                let to = if is_relative {
                    target(dest_url, is_image)
                } else {
                    Some(dest_url.to_string()).filter(|url| !is_image && is_web(url))
                };
                open.push(to.is_some());
                to.map(|to| *dest_url = to.into()).is_some()
            }
            Event::End(TagEnd::Link | TagEnd::Image) => open.pop().unwrap_or_default(),
            Event::Start(Tag::Table(_) | Tag::CodeBlock(_)) => {
                before = raw("<div class=\"scroll\" tabindex=\"0\">");
                true
            }
            Event::End(TagEnd::Table | TagEnd::CodeBlock) => {
                after = raw("</div>");
                true
            }
            _ => true,
        };
        [before, keep.then_some(event), after].into_iter().flatten()
    });
    let mut markup = String::new();
    pulldown_cmark::html::push_html(&mut markup, events);
    Html::trusted(markup)
}
