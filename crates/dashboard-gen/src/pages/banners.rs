//! Why the results on a page may not be what they seem.

use crate::html::html;
use crate::suite::At;
use crate::view::Banner;
use crate::words;

pub(super) fn of(suite: &At<'_>) -> Vec<Banner> {
    [trial(suite), stale(suite), ageing([suite].into_iter())].into_iter().flatten().collect()
}

pub(super) fn trial(suite: &At<'_>) -> Option<Banner> {
    let reasons = &suite.files.last()?.digest.trial;
    let reasons = (!reasons.is_empty()).then(|| words::clip(&reasons.join("; "), 400))?;
    let text = html!("The newest run of {} is not published: {}.", suite.name(), reasons);
    Some(Banner::new("info", html!("<b>Trial.</b> {}", text)))
}

fn stale(suite: &At<'_>) -> Option<Banner> {
    let (newest, (measured, _)) = (suite.runs.len().checked_sub(1)?, suite.measured?);
    let text = if measured < newest {
        let workflow =
            words::workflow_link(&suite.runs[newest].run).map(|link| html!(" ({})", link));
        let (failed, shown) = (suite.run_link(newest), suite.run_link(measured));
        let run = html!("The run of {}{}", failed, workflow);
        html!("{} measured nothing. The newest results are from {}.", run, shown)
    } else if suite.is_late() {
        let shown = words::moment(suite.runs[newest].run.generated_at);
        html!("A run is overdue. The newest results are from {}.", shown)
    } else if let Some(unread) = &suite.judged.unread {
        html!("{} cannot be read, and may hold a newer run.", words::code(&unread.file))
    } else {
        return None;
    };
    Some(Banner::new("stale", html!("<b>Stale.</b> {}", text)))
}

/// Shows itself if the page is read after the next run was due, as when nothing rebuilds the site.
pub(super) fn ageing<'a, 'b: 'a>(suites: impl Iterator<Item = &'a At<'b>>) -> Option<Banner> {
    let (due, name) = suites.filter_map(|suite| Some((suite.due()?, suite.name()))).min()?;
    let text = html!(
        "<b>Stale.</b> A newer run of {} was due by {}, and this page does not have it.",
        name,
        words::moment(due)
    );
    Some(Banner { after: Some(words::iso(due)), ..Banner::new("stale", text) })
}
