//! SVG charts. What the charts of a page have in common (dates, tags, toolchain lines, a link
//! for each run) is drawn once, as a [`Timeline`], so that a point costs about five bytes.

mod path;
mod scale;

use std::fmt::Write;
use std::mem::replace;

use path::{push_pair, push_rises, strokes};
use scale::{LEAST_SPAN, LEAST_SPAN_OF_MEAN, LEVELS, Scale};

use crate::html::{Escaped, Html, html};
use crate::words;

/// The plot's edges in a 400 by 150 picture. The script knows the first two.
const LEFT: f64 = 46.0;
const WIDTH: f64 = 348.0;
const BOTTOM: f64 = 128.0;
const HEIGHT: f64 = 118.0;
/// With more points than this, only the line is drawn.
const DOTTED_POINTS: usize = 40;

/// One position on the horizontal axis.
#[derive(Default)]
pub(crate) struct Slot {
    /// `YYYY-MM-DD`, or `YYYY-MM` for a whole month.
    pub(crate) date: String,
    pub(crate) href: Option<String>,
    pub(crate) title: String,
    pub(crate) manual: bool,
    pub(crate) toolchain_changed: bool,
    pub(crate) tag: Option<String>,
}

pub(crate) struct Timeline {
    pub(crate) id: String,
    manual: Vec<bool>,
    tagged: Vec<usize>,
    /// Opens the group in which a point is its slot and its level.
    group: String,
    /// To be put on the page once.
    pub(crate) shapes: Html,
}

/// The values of one chart, by slot. NaN is a gap.
#[derive(Default)]
pub(crate) struct Plot {
    pub(crate) values: Vec<f64>,
    /// Empty, or one for each value.
    pub(crate) spreads: Vec<f64>,
    pub(crate) failed: Vec<usize>,
    /// The slots whose value was measured on a disturbed GPU.
    pub(crate) disturbed: Vec<usize>,
    /// `max` or `min`, and the value.
    pub(crate) bound: Option<(&'static str, f64)>,
    pub(crate) steps: Vec<Step>,
    pub(crate) is_percentage: bool,
    /// Whether it is a mean of many series.
    pub(crate) is_mean: bool,
}

/// A lasting change, from its level at one slot to its level at another.
pub(crate) struct Step {
    pub(crate) from: (usize, f64),
    pub(crate) to: (usize, f64),
}

impl Timeline {
    pub(crate) fn new(id: String, slots: &[Slot]) -> Self {
        let area = |(at, slot): (usize, &Slot)| {
            let area = html!("<title>{}</title><path d=\"M{} 0h1v1h-1\"/>", slot.title, at);
            match &slot.href {
                Some(href) => html!("<a href=\"{}\" tabindex=\"-1\">{}</a>", href, area),
                None => html!("<g>{}</g>", area),
            }
        };
        let areas = Html::join(slots.iter().enumerate().map(area), "");
        Self::with_areas(id, slots, areas)
    }

    /// A small one, whose slots have no titles and no links.
    pub(crate) fn bare(id: String, slots: &[Slot]) -> Self {
        Self::with_areas(id, slots, Html::default())
    }

    fn with_areas(id: String, slots: &[Slot], areas: Html) -> Self {
        let width = WIDTH / slots.len().max(1) as f64;
        let changed = slots.iter().enumerate().filter(|(_, slot)| slot.toolchain_changed);
        let changed = changed.map(|(at, _)| {
            html!("<path class=\"tool\" d=\"M{:.1} 4V{}\"/>", LEFT + width * at as f64, BOTTOM)
        });
        let marks = date_labels(slots, width).into_iter().chain(changed).chain(tags(slots, width));
        let shapes = html!(
            "<svg class=\"shared\" aria-hidden=\"true\"><defs><g id=\"{}\">{}<g class=\"slots\" transform=\"matrix({:.4} 0 0 {} {} 0)\">{}</g></g></defs></svg>",
            id,
            Html::join(marks, ""),
            width,
            BOTTOM,
            LEFT,
            areas,
        );
        let tagged = (0..slots.len()).filter(|&at| slots[at].tag.is_some()).collect();
        let (x, height) = (LEFT + width / 2.0, HEIGHT / LEVELS);
        let group = format!("<g transform=\"matrix({width:.4} 0 0 -{height} {x:.2} {BOTTOM})\">");
        Self { id, tagged, group, manual: slots.iter().map(|slot| slot.manual).collect(), shapes }
    }

    /// The plot from the slot `first` on, with no axes.
    pub(crate) fn draw_small(&self, plot: &Plot, first: usize, label: &str) -> Option<Html> {
        let shown = plot.points().filter(|(slot, _)| *slot >= first);
        let scale = Scale::around(shown.map(|(_, value)| value), None, LEAST_SPAN)?;
        let width = 232.0 / (self.manual.len() - first).max(2) as f64;
        let mut svg = String::new();
        let tagged = self.tagged.iter().filter(|&&slot| slot >= first);
        strokes(&mut svg, "tagged", tagged.map(|&slot| ((slot as i32, 0), LEVELS as i32)));
        self.series(&mut svg, plot, &scale);
        Some(html!(
            "<svg class=\"small\" viewBox=\"0 0 240 72\" role=\"img\" aria-label=\"{}\"><g transform=\"matrix({:.4} 0 0 -0.066 {:.2} 69)\">{}</g></svg>",
            label,
            width,
            -width * first as f64,
            Html::trusted(svg),
        ))
    }

    /// None if there is nothing to draw. `label` is what a screen reader says.
    pub(crate) fn draw(&self, plot: &Plot, label: &str) -> Option<Html> {
        let bound = plot.bound.map(|(_, value)| value);
        let scale = if plot.is_percentage {
            Scale::PERCENT
        } else {
            let least_span = if plot.is_mean { LEAST_SPAN_OF_MEAN } else { LEAST_SPAN };
            Scale::around(plot.points().map(|(_, value)| value), bound, least_span)?
        };
        let mut svg = String::with_capacity(1000 + 6 * plot.values.len());
        let _ = write!(
            svg,
            "<svg viewBox=\"0 0 400 150\" role=\"img\" aria-label=\"{}\" data-range=\"{:e} {:e}\">",
            Escaped(label),
            scale.low as f32,
            scale.high as f32,
        );
        axis(&mut svg, &scale, plot.bound);
        svg.push_str(&self.group);
        self.series(&mut svg, plot, &scale);
        let _ = write!(svg, "</g><use href=\"#{}\"/></svg>", Escaped(&self.id));
        Some(Html::trusted(svg))
    }

    fn series(&self, svg: &mut String, plot: &Plot, scale: &Scale) {
        let point = |(slot, value): (usize, f64)| (slot as i32, scale.level(value));
        let whiskers = plot.points().take(plot.spreads.len()).filter_map(|(slot, value)| {
            let spread = plot.spreads.get(slot).filter(|spread| **spread > 0.0)?;
            let (low, high) = (value - spread, value + spread);
            Some((point((slot, low)), scale.level(high) - scale.level(low)))
        });
        strokes(svg, "spread", whiskers);
        self.line(svg, plot, scale);
        for Step { from, to } in &plot.steps {
            let ((x1, y1), (x2, y2)) = (point(*from), point(*to));
            let (start, end) = ((x1 - 8).max(0), (x2 + 8).min(self.manual.len() as i32 - 1));
            let _ = write!(svg, "<path class=\"step\" d=\"M{start} {y1}H{x1}L{x2} {y2}H{end}\"/>");
        }
        let mut dots = |class, slots: &[usize]| {
            let measured =
                |&slot: &usize| Some((slot, *plot.values.get(slot)?)).filter(|it| !it.1.is_nan());
            strokes(svg, class, slots.iter().filter_map(measured).map(|at| (point(at), 0)));
        };
        let is_gap = |slot: usize| plot.values.get(slot).is_none_or(|value| value.is_nan());
        // The end of a line gets a dot, and so does a point between gaps, which no line would show.
        let is_dotted = |slot: &usize| plot.values.len() <= DOTTED_POINTS || is_gap(slot + 1);
        dots("halo", &plot.disturbed);
        dots("dot", &Vec::from_iter((0..plot.values.len()).filter(is_dotted)));
        let manual = Vec::from_iter((0..self.manual.len()).filter(|&slot| self.manual[slot]));
        dots("ring", &manual);
        dots("hole", &manual);
        dots("bad", &plot.failed);
    }

    /// It passes by manual runs, and breaks at each scheduled run without a value.
    fn line(&self, svg: &mut String, plot: &Plot, scale: &Scale) {
        svg.push_str("<path class=\"line\" d=\"");
        let levels = Vec::from_iter(plot.values.iter().map(|&value| scale.level(value)));
        let (mut last, mut command, mut slot) = (None, 'M', 0);
        let ends = |slot: &usize| self.manual[*slot] || plot.values[*slot].is_nan();
        while slot < levels.len() {
            let end = (slot..levels.len()).find(ends).unwrap_or(levels.len());
            if let [first, ..] = levels[slot..end] {
                match last {
                    Some((x, y)) => {
                        push_pair(svg, replace(&mut command, ' '), (slot - x) as i32, first - y)
                    }
                    None => {
                        push_pair(svg, 'M', slot as i32, first);
                        command = 'l';
                    }
                }
                let mut rises = levels[slot..end].windows(2).map(|pair| pair[1] - pair[0]);
                rises.next().inspect(|&rise| push_pair(svg, replace(&mut command, ' '), 1, rise));
                push_rises(svg, rises);
                last = Some((end - 1, levels[end - 1]));
            }
            last = last.filter(|_| self.manual.get(end) == Some(&true));
            slot = end + 1;
        }
        svg.push_str("\"/>");
    }
}

impl Plot {
    fn points(&self) -> impl Iterator<Item = (usize, f64)> {
        self.values.iter().copied().enumerate().filter(|(_, value)| !value.is_nan())
    }
}

fn axis(svg: &mut String, scale: &Scale, bound: Option<(&str, f64)>) {
    let y = |level: i32| (BOTTOM - f64::from(level) * HEIGHT / LEVELS).round() as i32;
    svg.push_str("<path class=\"rule\" d=\"");
    for tick in scale.ticks() {
        push_pair(svg, 'M', 46, y(scale.level(tick)));
        svg.push_str("h348");
    }
    svg.push_str("\"/><g class=\"ticks\">");
    for tick in scale.ticks() {
        let (at, label) = (y(scale.level(tick)) + 4, scale.label(tick));
        let _ = write!(svg, "<text x=\"41\" y=\"{at}\">{label}</text>");
    }
    svg.push_str("</g>");
    if let Some((policy, value)) = bound.filter(|(_, value)| scale.holds(*value)) {
        let (at, amount) = (y(scale.level(value)), words::amount(value, None));
        // The label goes on the side where passing values are not.
        let label_at = if policy == "max" { (at - 4).max(9) } else { at + 11 };
        let _ = write!(
            svg,
            "<path class=\"bound\" d=\"M46 {at}h348\"/><text class=\"limit\" x=\"50\" y=\"{label_at}\">{policy} {amount}</text>"
        );
    }
}

/// A line for each tag, and its name where a newer one leaves room.
fn tags(slots: &[Slot], width: f64) -> Vec<Html> {
    const LETTER: f64 = 6.0;
    let mut free = LEFT + WIDTH + 6.0;
    let mark = |(at, slot): (usize, &Slot)| {
        let (name, x) = (words::clip(slot.tag.as_ref()?, 16), LEFT + width * (at as f64 + 0.5));
        let length = LETTER * name.chars().count() as f64;
        let end = (x + length / 2.0).min(LEFT + WIDTH + 6.0);
        let label = (end <= free).then(|| {
            free = end - length - LETTER;
            html!(
                "<text class=\"tag-name\" x=\"{:.0}\" y=\"8\">{}</text>",
                end - length / 2.0,
                name
            )
        });
        // Without its name a tag is only a tick, so that a tag a night hides nothing.
        let end = if label.is_some() { BOTTOM } else { 15.0 };
        Some(html!("<path class=\"tagged\" d=\"M{:.1} 11V{}\"/>{}", x, end, label))
    };
    slots.iter().enumerate().rev().filter_map(mark).collect()
}

fn date_labels(slots: &[Slot], width: f64) -> Vec<Html> {
    let last = slots.len().saturating_sub(1);
    let mut chosen = vec![0, last / 3, last * 2 / 3, last];
    chosen.dedup_by_key(|at| slots.get(*at).map(|slot| &slot.date));
    let label = |at: usize| {
        let date = &slots.get(at)?.date;
        let x = LEFT + width * (at as f64 + 0.5);
        let year = if at == 0 { format!(" {}", date.get(..4)?) } else { String::new() };
        let is_month = date.len() == "YYYY-MM".len();
        let text_x = x.clamp(LEFT + 16.0, LEFT + WIDTH - if is_month { 22.0 } else { 14.0 });
        let tick = html!("<path class=\"rule\" d=\"M{:.0} {}v4\"/>", x, BOTTOM);
        let day = if is_month { words::month(date) } else { words::day(date) + &year };
        Some(html!("{}<text class=\"day\" x=\"{:.0}\" y=\"145\">{}</text>", tick, text_x, day))
    };
    chosen.into_iter().filter_map(label).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_passes_by_manual_runs_and_breaks_at_gaps() {
        let values = [1.0, 9.0, 2.0, 3.0, 1.0, f64::NAN, 9.0, 4.0, f64::NAN, 5.0, 5.0];
        let slot = |at: usize| Slot { manual: [1, 6, 8].contains(&at), ..Slot::default() };
        let timeline = Timeline::bare(String::new(), &Vec::from_iter((0..values.len()).map(slot)));
        let (mut svg, plot) = (String::new(), Plot { values: values.into(), ..Plot::default() });
        timeline.line(&mut svg, &plot, &Scale::PERCENT);
        assert_eq!(svg, r#"<path class="line" d="M0 10l2 10 1 10 1-20M7 40l2 10 1 0"/>"#);
    }
}
