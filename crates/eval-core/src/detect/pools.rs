//! The series of one metric under the same conditions, judged together.

use super::evidence::{NEAR, tail};
use super::families::{Families, LEAST_CELLS, sample};
use super::line;
use super::modes::{self, Alternation, Modes};
use super::nights::{Nights, Track};
use super::noise::{self, middle};
use super::pass::{Pass, Pool};
use super::series::Change;

/// Two modes are a finding if at least one in so many of the family's series has them.
const LEAST_SHARE: usize = 4;

/// One of those series, and where its results go.
pub(super) struct Member<'a, 'series> {
    pub(super) key: &'a str,
    pub(super) higher_is_worse: bool,
    pub(super) track: &'a mut Track<'series>,
    pub(super) moved: &'a mut Moved,
}

/// What one track has done.
#[derive(Default)]
pub(super) struct Moved {
    pub(super) changes: Vec<Change>,
    pub(super) alternation: Option<Alternation>,
}

/// Fills in what each member has done, in a suite of so many series. The track of one that has two
/// modes is brought to its usual one.
pub(super) fn judge(
    nights: &Nights,
    families: &Families,
    members: &mut [Member],
    series: usize,
    pass: &mut Pass,
) {
    // Many metrics are settings, such as a batch size.
    if members.iter().all(|it| it.track.values.is_sorted_by(|a, b| a == b)) {
        return;
    }
    // Only sizes that are shares of a level can be pooled.
    let has_shares = |member: &Member| member.track.values.iter().all(|&value| value > 0.0);
    members.sort_by_cached_key(|member| !has_shares(member));
    let pooled = members.partition_point(has_shares);
    let pools = families.among(members[..pooled].iter().map(|member| member.key));
    let mut values: Vec<_> = members.iter().map(|it| noise::rescale(&it.track.values)).collect();

    let everyone: Vec<usize> = (0..pooled).collect();
    let has_field = modes::has_recurring_field(nights);
    let smaller = pools.iter().filter(|family| has_field && family.len() < pooled);
    for family in [&everyone].into_iter().chain(smaller) {
        // A metric that only a cell or two of many have is no suite.
        let is_suite = family.len() == pooled && pooled >= LEAST_CELLS.min(series.div_ceil(4));
        take_out_modes(nights, family, members, &mut values, is_suite);
    }

    let is_ever_disturbed = nights.is_ever_disturbed();
    let disturbed = |member: &Member| -> Vec<bool> {
        let runs = member.track.runs.iter().take_while(|_| is_ever_disturbed);
        runs.map(|&run| nights.run(run).disturbed.cell(member.key).is_some()).collect()
    };
    let disturbed: Vec<_> = members.iter().map(disturbed).collect();
    let followed = members.iter().zip(&disturbed).map(|(Member { track, .. }, disturbed)| {
        line::Member { raw: &track.values, nights: &track.nights, disturbed }
    });
    let (followed, higher_is_worse) = (followed.collect::<Vec<_>>(), members[0].higher_is_worse);
    let pool = Pool { members: &followed, families: &pools, higher_is_worse, series };
    let changes = pass.changes(&pool, values);
    members.iter_mut().zip(changes).for_each(|(member, changes)| member.moved.changes = changes);
}

fn take_out_modes(
    nights: &Nights,
    family: &[usize],
    members: &mut [Member],
    values: &mut [Vec<f64>],
    is_suite: bool,
) {
    let sample = sample(family);
    let mut by_night: Vec<_> =
        (0..nights.len()).map(|_| (0, Vec::with_capacity(sample.len()))).collect();
    for &member in &sample {
        let (track, centre) = (&members[member].track, middle(tail(&values[member], NEAR)));
        for ((&night, &run), value) in track.nights.iter().zip(&*track.runs).zip(&values[member]) {
            by_night[night].0 = run;
            by_night[night].1.push(value - centre);
        }
    }
    let has_many = |&night: &usize| 4 * by_night[night].1.len() > sample.len();
    let measured: Vec<_> = (0..nights.len()).filter(has_many).collect();
    let medians: Vec<_> = measured.iter().map(|&night| middle(&by_night[night].1)).collect();
    let runs: Vec<_> = measured.iter().map(|&night| nights.run(by_night[night].0)).collect();
    let Some(modes) = Modes::of(&medians, &runs, is_suite) else { return };
    let mut parts = Vec::new();
    for &number in family {
        let Member { track, higher_is_worse, .. } = &mut members[number];
        let place = |night| measured.partition_point(|it| it < night).min(measured.len() - 1);
        let places: Vec<_> = track.nights.iter().map(place).collect();
        let part =
            modes.take_out(track.values.to_mut(), &mut values[number], &places, *higher_is_worse);
        parts.extend(part.map(|part| (number, part)));
    }
    // The median of cells that each have a second mode of their own can flip by chance.
    if parts.len() * LEAST_SHARE >= family.len() {
        for (number, part) in parts {
            members[number].moved.alternation.get_or_insert(part);
        }
    }
}
