//! What pages are made of. The templates know only these types.

mod table;

use std::sync::Arc;

use serde::{Serialize, Serializer};

pub(crate) use self::table::Column;
use crate::chart::Timeline;
use crate::html::{Html, Markup, append, html};
use crate::state::State;

/// A longer command is not shown: a part of one would mislead.
pub(crate) const COMMAND_CHARS: usize = 4000;

#[derive(Default, Serialize)]
pub(crate) struct Page {
    /// From the site's root.
    pub(crate) path: String,
    pub(crate) title: String,
    /// When the reader's clock makes its title another, and which.
    pub(crate) later_title: Option<(String, String)>,
    /// The file that the browser goes on to at once.
    pub(crate) moved_to: Option<String>,
    /// The pages above this one, after the overview.
    pub(crate) crumbs: Vec<Html>,
    /// Empty where the content brings its own.
    pub(crate) heading: Html,
    pub(crate) lede: Html,
    pub(crate) banners: Vec<Banner>,
    /// Whether it starts with links to its sections.
    pub(crate) contents: bool,
    pub(crate) sections: Vec<Section>,
    /// The shapes that its charts share.
    #[serde(skip)]
    pub(crate) timelines: Vec<Arc<Timeline>>,
}

impl Page {
    pub(crate) fn new(path: impl Into<String>, title: impl Into<String>) -> Self {
        let title = title.into();
        Self { path: path.into(), heading: Html::text(&title), title, ..Self::default() }
    }

    pub(crate) fn section(
        &mut self,
        id: &str,
        title: &str,
        blocks: impl IntoIterator<Item = Block>,
    ) {
        self.add(Section::new(id, title, blocks));
    }

    /// Adds the section unless it is empty.
    pub(crate) fn add(&mut self, section: Section) {
        if !section.blocks.is_empty() {
            self.sections.push(section);
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Banner {
    pub(crate) tone: &'static str,
    pub(crate) text: Html,
    /// If set, the banner is hidden until the reader's clock passes this time.
    pub(crate) after: Option<String>,
}

impl Banner {
    pub(crate) fn new(tone: &'static str, text: Html) -> Self {
        Self { tone, text, after: None }
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Section {
    pub(crate) id: String,
    pub(crate) title: String,
    /// Beside the title.
    pub(crate) aside: Html,
    pub(crate) blocks: Vec<Block>,
    pub(crate) part_of: Option<Listing>,
}

/// A list that a page has only a part of. Its filter reads the search's index.
#[derive(Serialize)]
pub(crate) struct Listing {
    /// `cell` or `workload`.
    pub(crate) kind: &'static str,
    pub(crate) suite: String,
    /// The place of the workload to which the cells must belong.
    pub(crate) workload: Option<usize>,
}

impl Listing {
    pub(crate) fn of(kind: &'static str, suite: &str) -> Self {
        Self { kind, suite: suite.to_owned(), workload: None }
    }
}

impl Section {
    pub(crate) fn new(
        id: impl Into<String>,
        title: impl Into<String>,
        blocks: impl IntoIterator<Item = Block>,
    ) -> Self {
        let blocks = blocks.into_iter().filter(|block| !block.is_empty()).collect();
        Self { id: id.into(), title: title.into(), blocks, ..Self::default() }
    }

    pub(crate) fn with_aside(self, aside: Html) -> Self {
        Self { aside, ..self }
    }

    pub(crate) fn part_of(self, listing: Option<Listing>) -> Self {
        Self { part_of: listing, ..self }
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "snake_case")]
pub(crate) enum Block {
    /// A line in a quiet colour.
    Note(Html),
    Subheading(Html),
    Prose(Html),
    List(Vec<Html>),
    Facts(Facts),
    /// Facts as large figures.
    Figures(Facts),
    Table(Html),
    Items(Vec<Item>),
    Cards(Vec<Card>),
    Grid(Grid),
    Charts(#[serde(serialize_with = "figures")] Vec<Chart>),
    /// What each is for, and the line to copy.
    Commands(Vec<(&'static str, String)>),
    /// Closed until it is asked for.
    Fold(String, Vec<Block>),
}

impl Block {
    pub(crate) fn note(text: impl AsRef<str>) -> Self {
        Self::Note(Html::text(text))
    }

    /// The first `most` of `items`, a row each.
    pub(crate) fn table<T, R: Into<Vec<Html>>>(
        label: &str,
        columns: &[Column<'_>],
        items: impl IntoIterator<Item = T>,
        most: usize,
        row: impl FnMut(T) -> R,
    ) -> Self {
        let mut items = items.into_iter();
        let rows: Vec<_> = items.by_ref().take(most).map(row).map(Into::into).collect();
        let markup = (!rows.is_empty()).then(|| table::markup(label, columns, rows, items.count()));
        Self::Table(markup.unwrap_or_default())
    }

    pub(crate) fn fold(summary: String, blocks: impl IntoIterator<Item = Self>) -> Self {
        Self::Fold(summary, blocks.into_iter().filter(|block| !block.is_empty()).collect())
    }

    pub(crate) fn commands(all: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        Self::Commands(all.into_iter().filter(|(_, it)| it.len() <= COMMAND_CHARS).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Note(html) | Self::Subheading(html) | Self::Prose(html) | Self::Table(html) => {
                html.is_empty()
            }
            Self::List(lines) => lines.is_empty(),
            Self::Facts(facts) | Self::Figures(facts) => facts.0.is_empty(),
            Self::Items(items) => items.is_empty(),
            Self::Cards(cards) => cards.is_empty(),
            Self::Grid(grid) => grid.runs.is_empty(),
            Self::Charts(charts) => charts.is_empty(),
            Self::Commands(commands) => commands.is_empty(),
            Self::Fold(_, blocks) => blocks.is_empty(),
        }
    }
}

/// Labelled values.
#[derive(Default, Serialize)]
pub(crate) struct Facts(pub(crate) Vec<(String, Html)>);

impl Facts {
    /// Leaves out a value that is empty.
    pub(crate) fn add(&mut self, label: impl Into<String>, value: impl Markup) {
        let value = html!("{}", value);
        if !value.is_empty() {
            self.0.push((label.into(), value));
        }
    }
}

/// One thing that needs a look.
#[derive(Serialize)]
pub(crate) struct Item {
    pub(crate) state: State,
    pub(crate) badge: Html,
    pub(crate) title: Html,
    /// Where it belongs, shown beside the title.
    pub(crate) place: Html,
    pub(crate) reasons: Vec<Html>,
    pub(crate) facts: Facts,
    /// A chart in small.
    pub(crate) chart: Html,
    pub(crate) command: Option<String>,
    pub(crate) advisory: bool,
}

impl Item {
    pub(crate) fn new(state: State, label: &str, title: Html) -> Self {
        Self {
            state,
            badge: state.badge_saying(label),
            title,
            place: Html::default(),
            reasons: Vec::new(),
            facts: Facts::default(),
            chart: Html::default(),
            command: None,
            advisory: false,
        }
    }

    /// About how many bytes it adds to a page.
    pub(crate) fn weight(&self) -> usize {
        let pieces = [&self.title, &self.place, &self.chart].into_iter().chain(&self.reasons);
        let markup: usize =
            pieces.chain(self.facts.0.iter().map(|fact| &fact.1)).map(Html::len).sum();
        500 + markup + self.command.as_ref().map_or(0, |command| Html::text(command).len())
    }
}

/// An area on the front page.
#[derive(Serialize)]
pub(crate) struct Card {
    pub(crate) title: String,
    pub(crate) state: State,
    pub(crate) entries: Vec<CardEntry>,
}

#[derive(Serialize)]
pub(crate) struct CardEntry {
    pub(crate) name: Html,
    pub(crate) badge: Html,
    pub(crate) lines: Vec<Html>,
    pub(crate) is_old: bool,
}

/// Workloads down, runs across.
#[derive(Default, Serialize)]
pub(crate) struct Grid {
    pub(crate) runs: Vec<Html>,
    /// A name, and its marks as table cells.
    pub(crate) rows: Vec<(Html, Html)>,
    pub(crate) is_old: bool,
}

#[derive(Default)]
pub(crate) struct Chart {
    /// The attributes by which the script can zoom it.
    pub(crate) source: Html,
    pub(crate) title: Html,
    pub(crate) value: Html,
    pub(crate) svg: Html,
    pub(crate) note: Html,
}

impl Chart {
    /// Its [`Self::source`]. An empty `cell` stands for the suite's speed.
    pub(crate) fn source(suite: &str, cell: &str, metric: &str) -> Html {
        html!(" data-suite=\"{}\" data-cell=\"{}\" data-metric=\"{}\"", suite, cell, metric)
    }
}

fn figures<S: Serializer>(charts: &[Chart], serializer: S) -> Result<S::Ok, S::Error> {
    let room = charts.iter().map(|chart| chart.svg.len() + 400).sum();
    let mut out = Html::formatted(room, format_args!("<div class=\"charts\">\n"));
    for Chart { source, title, value, svg, note } in charts {
        append!(
            out,
            "<figure{}><figcaption><span>{}</span> <b>{}</b></figcaption>\n",
            source,
            title,
            value
        );
        append!(out, "{}\n<p>{}</p></figure>\n", svg, note);
    }
    append!(out, "</div>\n");
    out.serialize_once(serializer)
}
