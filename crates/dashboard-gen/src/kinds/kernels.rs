//! One table of kernels for all the suites of an area, which are usually its devices.

use eval_model::IndexMap;
use workloads::kernels::{self, Line, MOST_KERNELS};
use workloads::summary::Tone;

use super::summary::{newest, show};
use crate::html::{Html, html};
use crate::layout::MOST_PEERS;
use crate::suite::{At, SuiteView, are_peers};
use crate::view::Block;
use crate::words;

struct Device<'a> {
    suite: At<'a>,
    lines: IndexMap<String, Line>,
}

/// None unless the suite and another of its area both list kernels.
pub(super) fn across_area<'a>(
    own: &'a SuiteView<'a>,
    all: &'a [SuiteView<'a>],
) -> Option<Vec<Block>> {
    let device = |suite: At<'a>| {
        let lines = kernels::lines(newest(&suite)?);
        (!lines.is_empty()).then_some(Device { suite, lines })
    };
    let mut devices = vec![device(own.inside())?];
    let peers = all.iter().filter(|other| are_peers(own.settings, other.settings));
    devices.extend(peers.filter_map(|peer| device(peer.seen_from("../../"))).take(MOST_PEERS));
    (devices.len() > 1).then(|| vec![table(&devices), Block::Note(sources(&devices))])
}

fn table(devices: &[Device<'_>]) -> Block {
    // Each with the first device that lists it, and its worst tone on any.
    let mut kernels: IndexMap<&str, (&Device<'_>, Tone)> = IndexMap::new();
    for device in devices {
        for (name, line) in &device.lines {
            let (_, worst) = kernels.entry(name).or_insert((device, line.tone));
            *worst = line.tone.min(*worst);
        }
    }
    kernels.sort_by_cached_key(|_, (_, worst)| *worst);
    let titles: Vec<_> = devices.iter().map(|it| words::clip(it.suite.name(), 60)).collect();
    let mut columns = vec![("Kernel", "")];
    columns.extend(titles.iter().flat_map(|title| [(title.as_str(), ""), ("Cycles", "num")]));
    columns.push(("Family", "wide"));
    Block::table("Kernels", &columns, kernels, MOST_KERNELS, |(name, (first, _))| {
        let mut row = vec![show(&first.suite, &first.lines[name].kernel)];
        row.extend(devices.iter().flat_map(|Device { suite, lines }| match lines.get(name) {
            Some(line) => {
                let [standing, cycles] = [&line.standing, &line.cycles].map(|it| show(suite, it));
                let run = suite.measured.filter(|_| suite.is_old() && !cycles.is_empty());
                let date = run.map(|(run, _)| words::on_day(suite.date(run)));
                [standing, Html::join([cycles].into_iter().chain(date), " ")]
            }
            None => [words::quiet("not listed"), Html::default()],
        }));
        row.push(show(&first.suite, &first.lines[name].family));
        row
    })
}

/// A device's figures may be older than tonight, and its state then says why.
fn sources(devices: &[Device<'_>]) -> Html {
    let source = |Device { suite, .. }: &Device<'_>| {
        let run = suite.measured.map(|(run, _)| suite.run_link(run));
        html!("{} {}, as measured on {}", suite.home(), suite.badges(), run.unwrap_or_default())
    };
    words::dotted(devices.iter().map(source))
}
