//! A document whose tables shrink, by whole rows, until it fits its destination.

use super::inline::{in_table, link};

/// What a destination takes.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    /// GitHub counts characters, and never finds more of them than there are bytes.
    pub bytes: usize,
    /// The most rows that one table shows.
    pub rows: usize,
}

impl Limit {
    /// The body of an issue, a comment or a pull request.
    pub const BODY: Self = Self { bytes: 65_536, rows: 200 };
    /// One step's job summary.
    pub const SUMMARY: Self = Self { bytes: 1024 * 1024, rows: 1000 };
    /// A file or a terminal.
    pub const NONE: Self = Self { bytes: usize::MAX, rows: usize::MAX };

    /// What is left once `bytes` are spent on something else.
    #[must_use]
    pub fn less(self, bytes: usize) -> Self {
        Self { bytes: self.bytes.saturating_sub(bytes), ..self }
    }
}

/// Every table gets this many rows before the first gets more, so that one flood hides nothing
/// else.
const FIRST_ROWS: usize = 5;

/// Rows of Markdown under a title, worst first. A table without rows is left out.
#[derive(Debug, Clone)]
pub struct Table {
    title: String,
    header: String,
    rows: Vec<String>,
    folded: bool,
}

impl Table {
    /// The title, which may be empty, and the columns are Owlet's own words. The title gains the
    /// count of rows. A column that is empty in every row is left out.
    pub fn new<const N: usize>(
        title: &str,
        columns: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self::of_any_width(title, &columns, rows.into_iter().map(Vec::from))
    }

    pub(crate) fn of_any_width(
        title: &str,
        columns: &[&str],
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Self {
        let rows: Vec<_> = rows.collect();
        let is_used = |&column: &usize| rows.iter().any(|row| !row[column].is_empty());
        let used: Vec<_> = (0..columns.len()).filter(is_used).collect();
        let header =
            line(used.iter().map(|&column| columns[column])) + &line(used.iter().map(|_| "---"));
        let rows = rows.iter().map(|row| line(used.iter().map(|&at| row[at].as_str()))).collect();
        Self { title: title.to_owned(), header, rows, folded: false }
    }

    /// Shown closed, until the reader opens it.
    #[must_use]
    pub fn folded(self) -> Self {
        Self { folded: true, ..self }
    }

    fn render(&self, shown: usize, more: &str) -> String {
        let title = format!("{} ({})", self.title, self.rows.len());
        let mut text = match (self.folded, self.title.is_empty()) {
            (true, _) => format!("<details><summary>{title}</summary>\n\n"),
            (false, false) => format!("### {title}\n\n"),
            (false, true) => String::new(),
        };
        if shown > 0 {
            text += &format!("{}{}\n", self.header, self.rows[..shown].concat());
        }
        if shown < self.rows.len() {
            text += &format!("… and {} more{more}.\n\n", self.rows.len() - shown);
        }
        if self.folded {
            text += "</details>\n\n";
        }
        text
    }

    /// The most that it takes apart from its rows.
    fn frame_bytes(&self, more: &str) -> usize {
        self.render(0, more).len() + self.header.len() + 1
    }
}

fn line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    cells.fold("|".to_owned(), |line, cell| line + " " + &in_table(cell) + " |") + "\n"
}

#[derive(Debug, Clone)]
enum Block {
    Text(String),
    Table(Table),
}

/// Blocks of Markdown, the most important first.
#[derive(Debug, Clone, Default)]
pub struct Document {
    blocks: Vec<Block>,
    rest_url: Option<String>,
}

impl Document {
    /// `rest_url` is where a reader finds what did not fit.
    pub fn new(rest_url: Option<&str>) -> Self {
        Self { blocks: Vec::new(), rest_url: rest_url.map(str::to_owned) }
    }

    /// Adds a heading, a paragraph or a short list.
    pub fn text(&mut self, markdown: impl Into<String>) {
        self.blocks.push(Block::Text(markdown.into() + "\n\n"));
    }

    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    /// This, and then `other`.
    #[must_use]
    pub fn followed_by(mut self, other: Self) -> Self {
        self.blocks.extend(other.blocks);
        Self { rest_url: self.rest_url.or(other.rest_url), ..self }
    }

    /// The Markdown, never longer than `limit`. Each cut says how much is missing and where it is.
    pub fn render(&self, limit: Limit) -> String {
        let record = self.rest_url.as_deref().map(|url| link("the run's record", Some(url)));
        let more = record.map(|record| format!(", in {record}")).unwrap_or_default();
        let cut_short = format!("… and more than fits here{more}.\n");
        let mut room = limit.bytes.saturating_sub(cut_short.len());
        let frame_bytes = |block: &Block| match block {
            Block::Text(text) => text.len(),
            Block::Table(table) => table.frame_bytes(&more),
        };
        let blocks: Vec<_> =
            self.blocks.iter().take_while(|block| spend(&mut room, frame_bytes(block))).collect();

        let mut shown = vec![0; blocks.len()];
        for most in [FIRST_ROWS.min(limit.rows), limit.rows] {
            for (block, shown) in blocks.iter().zip(&mut shown) {
                if let Block::Table(table) = block {
                    let further = table.rows.iter().take(most).skip(*shown);
                    *shown += further.take_while(|row| spend(&mut room, row.len())).count();
                }
            }
        }

        let render = |(block, shown): (&&Block, usize)| match block {
            Block::Text(text) => text.clone(),
            Block::Table(table) => table.render(shown, &more),
        };
        let mut text: String = blocks.iter().zip(shown).map(render).collect();
        if blocks.len() == self.blocks.len() {
            text.pop();
        } else if cut_short.len() <= limit.bytes {
            text += &cut_short;
        }
        text
    }
}

fn spend(room: &mut usize, bytes: usize) -> bool {
    room.checked_sub(bytes).map(|left| *room = left).is_some()
}
