//! Times, names and figures as the pages spell them.

pub(crate) use eval_model::words::{clip, failure, verdicts};
use eval_model::{
    Better, FieldChange, Finding, MoveKind, RunRef, RunSummary, Shape, Timestamp, numbers,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::html::{Html, html};

/// At most so long that no name can swell a page.
pub(crate) fn name(text: &str) -> String {
    clip(text, 200)
}

pub(crate) fn clipped(text: &str, most: usize) -> Html {
    Html::text(clip(text, most))
}

pub(crate) fn code(text: &str) -> Html {
    html!("<code>{}</code>", name(text))
}

pub(crate) fn quiet(text: impl AsRef<str>) -> Html {
    if text.as_ref().is_empty() {
        Html::default()
    } else {
        html!("<span class=\"quiet\">{}</span>", text.as_ref())
    }
}

/// `2026-01-31T06:00:00Z`.
pub(crate) fn iso(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// `2026-01-31 06:00 UTC`.
pub(crate) fn minute(time: Timestamp) -> String {
    let text = iso(time).replace('T', " ");
    format!("{} UTC", text.rsplit_once(':').map_or(&*text, |(minute, _)| minute))
}

/// A time, to which the script adds how long ago it is for the reader.
pub(crate) fn moment(time: Timestamp) -> Html {
    html!("<time datetime=\"{}\">{}</time>", iso(time), minute(time))
}

/// Shows `then` in place of `now` once the reader's clock is past `due`.
pub(crate) fn until(due: Option<Timestamp>, now: Html, then: &Html) -> Html {
    match due {
        Some(due) => {
            html!("<span data-due=\"{}\" data-then=\"{}\">{}</span>", iso(due), then.source(), now)
        }
        None => now,
    }
}

/// Without scripts a page cannot tell that it is late, so it says how old its state is.
pub(crate) fn as_of(built: Timestamp) -> Html {
    html!("<noscript><span class=\"as-of\"> as of {}</span></noscript>", minute(built))
}

/// A page's address with these parameters.
pub(crate) fn with_query(page: &str, parameters: &[(&str, &str)]) -> String {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@');
    let pair =
        |(name, value): &(&str, &str)| format!("{name}={}", utf8_percent_encode(value, UNSAFE));
    format!("{page}?{}", parameters.iter().map(pair).collect::<Vec<_>>().join("&"))
}

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// `31 Jan`, from `2026-01-31`.
pub(crate) fn day(date: &str) -> String {
    let mut parts = date.rsplit('-').map(|part| part.parse::<usize>().unwrap_or_default());
    let (day, month) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    format!("{day} {}", MONTHS.get(month.wrapping_sub(1)).unwrap_or(&""))
}

/// `on 31 Jan`, for a value that is not tonight's.
pub(crate) fn on_day(run: &RunRef) -> Html {
    quiet(format!("on {}", day(&run.date())))
}

/// `Jan 2026`, from `2026-01`.
pub(crate) fn month(month: &str) -> String {
    let (year, number) = month.rsplit_once('-').unwrap_or_default();
    let name = number.parse::<usize>().ok().and_then(|number| MONTHS.get(number.wrapping_sub(1)));
    format!("{} {year}", name.unwrap_or(&""))
}

/// `step on 2026-01-31`.
pub(crate) fn onset(finding: &Finding) -> Html {
    let shape = match finding.shape {
        Shape::Drift => "drift from about",
        Shape::Alternation => "two levels from",
        _ => "step on",
    };
    html!("{} <span class=\"date\">{}</span>", shape, finding.first_bad.date())
}

pub(crate) fn direction(better: Option<Better>) -> &'static str {
    match better {
        Some(Better::Lower) => "lower is better",
        Some(Better::Higher) => "higher is better",
        _ => "",
    }
}

/// `40 hours` or `35 days`.
pub(crate) fn span(from: Timestamp, to: Timestamp) -> String {
    let hours = usize::try_from((to.as_second() - from.as_second()) / 3600).unwrap_or_default();
    if hours < 72 { numbers::count(hours, "hour") } else { numbers::count(hours / 24, "day") }
}

pub(crate) fn amount(number: f64, unit: Option<&str>) -> String {
    name(&numbers::with_unit(&number.into(), unit))
}

/// `▲ +6.1% worse`.
pub(crate) fn movement(percent: Option<f64>, kind: MoveKind) -> Html {
    let (class, word) = match kind {
        MoveKind::Regression => ("worse", " worse"),
        MoveKind::Improvement => ("better", " better"),
        _ => ("moved", ""),
    };
    let size = percent.map_or_else(|| "changed".to_owned(), numbers::percent);
    html!("<span class=\"{}\">{}{}</span>", class, size, word)
}

pub(crate) fn field_change(change: &FieldChange) -> Html {
    html!("{} {} → {}", clip(&change.name, 60), code(&change.before), code(&change.after))
}

/// A run's verdicts, if it has any to speak of.
pub(crate) fn results(run: &RunSummary) -> Html {
    Html::text(if run.measured { verdicts(run.counts) } else { "nothing measured".to_owned() })
}

pub(crate) fn workflow_link(run: &RunRef) -> Option<Html> {
    run.url.as_deref().map(|url| Html::web_link(Some(url), "workflow run"))
}

/// The first few, and how many more there are.
pub(crate) fn some<T>(
    items: impl IntoIterator<Item = T>,
    most: usize,
    show: impl FnMut(T) -> Html,
) -> Html {
    let mut items = items.into_iter();
    let shown = Html::join(items.by_ref().take(most).map(show), ", ");
    match items.count() {
        0 => shown,
        more => html!("{} and {} more", shown, more),
    }
}

pub(crate) fn tag(text: &str) -> Html {
    html!("<span class=\"tag\">{}</span>", text)
}

pub(crate) fn dotted(pieces: impl IntoIterator<Item = Html>) -> Html {
    Html::join(pieces, " · ")
}

/// What disturbed the GPU under a timing.
pub(crate) fn disturbed(why: &str) -> Html {
    html!("<span class=\"near\">Disturbed:</span> {}", clip(why, 200))
}
