//! Markup in which every name and message is escaped by construction.

use std::fmt::{self, Display, Write};

use serde::{Serialize, Serializer};

/// Like `format!`, but each argument is escaped unless it is [`Html`].
macro_rules! html {
    // `concat!` forbids `{name}` captures, which would not be escaped.
    ($template:literal $(, $argument:expr)* $(,)?) => {
        $crate::html::Html::formatted(
            $template.len(),
            format_args!(concat!($template) $(, $crate::html::Escaped(&$argument))*),
        )
    };
}
pub(crate) use html;

/// Like [`html`], at the end of a piece.
macro_rules! append {
    ($piece:expr, $template:literal $(, $argument:expr)* $(,)?) => {
        $piece.append_trusted(format_args!(concat!($template) $(, $crate::html::Escaped(&$argument))*))
    };
}
pub(crate) use append;

/// A piece of a page.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Html(String);

impl Html {
    /// For markup that holds nothing but our own words and numbers.
    pub(crate) fn trusted(markup: String) -> Self {
        Self(markup)
    }

    /// For [`html`]. Growing a short text costs more than writing it, so it starts with some room.
    pub(crate) fn formatted(template_bytes: usize, markup: fmt::Arguments<'_>) -> Self {
        let mut piece = Self(String::with_capacity(template_bytes + 70));
        piece.append_trusted(markup);
        piece
    }

    pub(crate) fn append_trusted(&mut self, markup: fmt::Arguments<'_>) {
        let _ = self.0.write_fmt(markup);
    }

    /// For a template, without the copy that a borrowed piece needs.
    pub(crate) fn serialize_once<S: Serializer>(self, serializer: S) -> Result<S::Ok, S::Error> {
        minijinja::Value::from_safe_string(self.0).serialize(serializer)
    }

    pub(crate) fn text(text: impl AsRef<str>) -> Self {
        html!("{}", text.as_ref())
    }

    /// A link, or only its label where there is nowhere to go.
    pub(crate) fn link(href: Option<impl AsRef<str>>, label: impl Markup) -> Self {
        match href {
            Some(href) => html!("<a href=\"{}\">{}</a>", href.as_ref(), label),
            None => html!("{}", label),
        }
    }

    /// A link that came from outside. Only a web address is followed.
    pub(crate) fn web_link(url: Option<&str>, label: impl Markup) -> Self {
        Self::link(url.filter(|url| is_web(url)), label)
    }

    /// The pieces that are not empty, with `separator` between them.
    pub(crate) fn join(pieces: impl IntoIterator<Item = Self>, separator: &'static str) -> Self {
        let mut pieces = pieces.into_iter().filter(|piece| !piece.is_empty());
        let mut joined = pieces.next().unwrap_or_default();
        pieces.for_each(|piece| joined.0.extend([separator, &piece.0]));
        joined
    }

    /// Its markup as text, which a page would escape again.
    pub(crate) fn source(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }
}

impl Serialize for Html {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.clone().serialize_once(serializer)
    }
}

pub(crate) fn is_web(url: &str) -> bool {
    (url.starts_with("https://") || url.starts_with("http://")) && url.len() <= 2000
}

/// What may be written into a page.
pub(crate) trait Markup {
    fn write(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result;
}

pub(crate) struct Escaped<'a, T: ?Sized>(pub(crate) &'a T);

impl<T: Markup + ?Sized> Display for Escaped<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.write(out)
    }
}

impl Markup for Html {
    fn write(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Markup for str {
    fn write(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain =
            |byte| matches!(byte, b' '..=b'~') & !matches!(byte, b'&' | b'<' | b'>' | b'"');
        // With no early exit, the check is vectorised.
        if self.bytes().fold(true, |all, byte| all & is_plain(byte)) {
            return out.write_str(self);
        }
        self.chars().try_for_each(|c| match c {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            '\n' | '\t' => out.write_char(c),
            '\r' => Ok(()),
            // A direction override would reorder the words around a name.
            '\0'..='\x1f' | '\x7f' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                out.write_char('\u{fffd}')
            }
            _ => out.write_char(c),
        })
    }
}

impl Markup for String {
    fn write(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().write(out)
    }
}

impl<T: Markup + ?Sized> Markup for &T {
    fn write(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).write(out)
    }
}

/// What is absent writes nothing.
impl<T: Markup> Markup for Option<T> {
    fn write(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().map_or(Ok(()), |present| present.write(out))
    }
}

macro_rules! numbers_are_markup {
    ($($number:ty),*) => {$(
        impl Markup for $number {
            fn write(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                Display::fmt(self, out)
            }
        }
    )*};
}
numbers_are_markup!(usize, u32, u64, f64);
