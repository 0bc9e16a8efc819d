//! What paired runs of two commits showed.

use eval_model::numbers::count;
use eval_model::paired::{Failures, Paired};
use eval_model::{Comparison, MoveKind};

use crate::comparison::{add_sections, interval, moves};
use crate::markdown::{Document, Table, code, text};

/// The report of `ab`.
pub fn paired(paired: &Paired) -> Document {
    let mut document = Document::new(None);
    if paired.runs == 0 {
        document.text("## This change could not be measured");
        paired.unmeasured.iter().for_each(|why| document.text(text(why)));
        return document;
    }
    document.text(format!("## {}", headline(paired)));
    let overall = paired.overall_percent.map(|percent| match percent {
        -0.05..0.05 => "Overall, the metrics are level. ".to_owned(),
        _ => format!(
            "Overall, the metrics measure {:.1}% {}, noise included. ",
            percent.abs(),
            if percent > 0.0 { "worse" } else { "better" }
        ),
    });
    document.text(format!(
        "{}Compared {} with {} in {}. Proven within the margin: {}.",
        overall.unwrap_or_default(),
        text(&paired.head),
        text(&paired.base),
        count(paired.runs, "run"),
        count(paired.same, "metric")
    ));
    document.table(failures_table("New failures", &paired.new_failures));
    document.table(Table::new(
        "Not measured",
        ["Why"],
        paired.unmeasured.iter().map(|why| [text(why)]),
    ));
    let mut rest: Comparison = paired.comparison.clone();
    rest.flips.clear();
    add_sections(&mut document, &rest);
    let undecided = paired.undecided.iter().map(|it| {
        let resolution = it.resolution_percent.map(|percent| format!("{percent:.1}%"));
        [
            code(&it.key),
            code(&it.metric),
            it.interval.map(interval).unwrap_or_default(),
            resolution.unwrap_or("unknown".to_owned()),
        ]
    });
    let columns = ["Cell", "Metric", "Interval", "Smallest change that would have shown"];
    document.table(Table::new("Cannot tell", columns, undecided).folded());
    document.table(
        failures_table("Failures that are not blamed on the change", &paired.other_failures)
            .folded(),
    );
    document
}

fn headline(paired: &Paired) -> String {
    let Comparison { not_compared, lost, .. } = &paired.comparison;
    let doubts =
        paired.undecided.len() + paired.other_failures.len() + not_compared.len() + lost.len();
    let improved = moves(&paired.comparison, MoveKind::Improvement).count();
    match (paired.new_failures.len(), paired.regressions()) {
        (0, 0) if !paired.unmeasured.is_empty() => {
            "This change could not be measured in full".to_owned()
        }
        (0, 0) if doubts > 0 => format!(
            "Nothing is proven worse, but these runs cannot tell for {}",
            count(doubts, "result")
        ),
        (0, 0) if improved > 0 => {
            format!("This change improves {}, and makes nothing worse", count(improved, "metric"))
        }
        (0, 0) => "This change makes nothing worse".to_owned(),
        (0, worse) => format!("This change makes {} worse", count(worse, "metric")),
        (broken, 0) => format!("This change breaks {}", count(broken, "cell")),
        (broken, worse) => format!(
            "This change breaks {}, and makes {} worse",
            count(broken, "cell"),
            count(worse, "metric")
        ),
    }
}

fn failures_table(title: &str, all: &[Failures]) -> Table {
    let rows = all.iter().map(|it| {
        [
            code(&it.key),
            format!("{} of {}", it.base, it.runs),
            format!("{} of {}", it.head, it.runs),
            text(&it.reason),
        ]
    });
    Table::new(title, ["Cell", "Failed on the base", "On the head", "Why"], rows)
}
