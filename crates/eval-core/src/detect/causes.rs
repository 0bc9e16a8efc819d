//! The steps that a pass has raised, joined into causes, and what they come to for each series.

use eval_model::Shape;

use super::course::{Course, Outline};
use super::evidence::{LASTING_NIGHTS, NEAR, head, tail};
use super::families::sample;
use super::line::{Line, Member, Onset};
use super::noise::middle;
use super::series::Change;

/// A gain that is lost sooner than this was luck, and its loss is no regression.
const LASTING_GAIN_NIGHTS: usize = 10;
/// The share of a cause's size that a series must show to be listed with it.
const OWN_SHARE: f64 = 1.0 / 3.0;
/// The standard errors that a series' move against its family needs.
const CONTRARY_EVIDENCE: f64 = 8.0;

/// One step of some series, or the steps of one drift.
struct Cause {
    members: Vec<usize>,
    steps: Vec<Onset>,
    /// The night on which its first step was raised.
    raised: usize,
}

/// Where one series left a level.
#[derive(Clone, Copy)]
struct Edge {
    at: usize,
    cause: usize,
    /// As it was raised.
    size: f64,
}

#[derive(Default)]
pub(super) struct Causes {
    all: Vec<Cause>,
    /// Each series' edges, in order.
    edges: Vec<Vec<Edge>>,
    higher_is_worse: bool,
}

impl Causes {
    pub(super) fn among(members: usize, higher_is_worse: bool) -> Self {
        Self { all: Vec::new(), edges: vec![Vec::new(); members], higher_is_worse }
    }

    /// Starts a new level in each of `members` that has values on both sides of the step. Returns
    /// those, and the first night whose level has changed.
    pub(super) fn add(
        &mut self,
        members: &[usize],
        step: Onset,
        night: usize,
        lines: &mut [Line],
    ) -> (Vec<usize>, usize) {
        let mut since = step.night;
        // One that went the other way keeps its level, so that its own step can still be raised.
        let may_follow = |&member: &usize| {
            let line = &lines[member];
            line.move_since(step.night).is_some_and(|own| own * step.size.signum() >= -line.noise)
        };
        let moved: Vec<_> = members.iter().copied().filter(may_follow).collect();
        let is_worse = (step.size > 0.0) == self.higher_is_worse;
        let lasting = if is_worse { LASTING_GAIN_NIGHTS } else { LASTING_NIGHTS };
        let mut stepped = Vec::new();
        for &member in &moved {
            let (line, edges) = (&mut lines[member], &mut self.edges[member]);
            let at = line.place(step.night);
            let is_return = |last: &mut Edge| {
                at - last.at < lasting && (-2.0..-0.5).contains(&(step.size / last.size))
            };
            match edges.pop_if(is_return) {
                // The level that it has left was an excursion.
                Some(left) => {
                    line.resume_level(edges.last().map_or(0, |edge| edge.at), left.at);
                    since = since.min(line.nights()[left.at]);
                }
                None => stepped.push(member),
            }
        }
        if !stepped.is_empty() {
            let cause = self.drifting(&stepped, step, lines).unwrap_or_else(|| {
                self.all.push(Cause { members: stepped.clone(), steps: Vec::new(), raised: night });
                self.all.len() - 1
            });
            self.all[cause].steps.push(step);
            for member in stepped {
                let at = lines[member].place(step.night);
                self.edges[member].push(Edge { at, cause, size: step.size });
                lines[member].begin_level(at);
            }
        }
        (moved, since)
    }

    /// The earlier cause of about the same series that `step` goes on with, if one ramp explains
    /// both about as well as steps do.
    fn drifting(&self, members: &[usize], step: Onset, lines: &[Line]) -> Option<usize> {
        let member = members[members.len() / 2];
        let is_alike = |edge: &&Edge| {
            let others = &self.all[edge.cause].members;
            let common = members.iter().filter(|it| others.binary_search(it).is_ok()).count();
            2 * common > members.len().max(others.len())
        };
        let last = self.edges[member]
            .iter()
            .rev()
            .take(3)
            .find(is_alike)
            .filter(|it| it.size * step.size > 0.0)?;
        let earlier = self.all[last.cause].steps.last()?;
        (step.is_slow || earlier.is_slow || step.night <= earlier.night + NEAR).then_some(())?;
        let steps = [&self.all[last.cause].steps[..], &[step]].concat();
        self.course(members, last.cause, &steps, lines)?.is_one_ramp().then_some(last.cause)
    }

    /// The median course of `members` around `steps`, less what other causes did meanwhile.
    fn course<'a>(
        &self,
        members: &[usize],
        cause: usize,
        steps: &'a [Onset],
        lines: &[Line],
    ) -> Option<Course<'a>> {
        let (first, last) = (steps.first()?.night, steps.last()?.night);
        let mut offs = Vec::new();
        for member in sample(members) {
            let (line, edges) = (&lines[member], &self.edges[member]);
            let (from, to) = (line.place(first), line.place(last));
            let others = || edges.iter().filter(|edge| edge.cause != cause);
            let start = others().map(|edge| edge.at).rfind(|&at| at < from).unwrap_or(0);
            let end = others().map(|edge| edge.at).find(|&at| at > to).unwrap_or(line.len());
            let reach = if steps.iter().any(|step| step.is_slow) { line.len() } else { NEAR };
            let span = start.max(from.saturating_sub(reach))..end.min(to + reach);
            let old = middle(&line.values()[span.start..from]);
            for at in span.filter(|_| old.is_finite()) {
                let passed = others().filter(|edge| (from..=at).contains(&edge.at));
                let passed: f64 = passed.map(|edge| edge.size).sum();
                offs.push((line.nights()[at], line.values()[at] - old - passed));
            }
        }
        Course::of(offs, steps)
    }

    /// The changes of each series, as all its values so far show them.
    pub(super) fn changes(&self, lines: &[Line], members: &[Member]) -> Vec<Vec<Change>> {
        let outline = |(number, cause): (usize, &Cause)| {
            Some(self.course(&cause.members, number, &cause.steps, lines)?.outline())
        };
        let outlines: Vec<_> = self.all.iter().enumerate().map(outline).collect();
        let of_member = |(edges, (line, member)): (&Vec<Edge>, (&Line, &Member))| {
            let firsts = (0..edges.len())
                .filter(|&it| edges[..it].iter().all(|earlier| earlier.cause != edges[it].cause));
            let change = |first: usize| {
                let cause = edges[first].cause;
                let Cause { steps, raised, .. } = &self.all[cause];
                let outline = outlines[cause].as_ref();
                let change = measure(edges, first, outline, line, member.raw)?;
                Some(Change { raised: Some((*raised, steps[0].night)), ..change })
            };
            firsts.filter_map(change).collect()
        };
        self.edges.iter().zip(lines.iter().zip(members)).map(of_member).collect()
    }
}

/// What the cause of the edge `first` did to one series. None if that did not follow it.
fn measure(
    edges: &[Edge],
    first: usize,
    outline: Option<&Outline>,
    line: &Line,
    raw: &[f64],
) -> Option<Change> {
    let cause = edges[first].cause;
    let last = edges.iter().rposition(|edge| edge.cause == cause)?;
    let start = first.checked_sub(1).map_or(0, |earlier| edges[earlier].at);
    let end = edges.get(last + 1).map_or(raw.len(), |next| next.at);
    let inside = |night| line.place(night).clamp(start + 1, end - 1);
    let (first_bad, settled) = outline
        .map_or((edges[first].at, edges[last].at), |it| (inside(it.began), inside(it.settled)));
    let shape = outline.map_or(Shape::Step, |it| it.shape);
    // A drift that goes on has no level yet; its newest nights stand in.
    let new = settled.min(end.saturating_sub(3)).max(first_bad)..end;
    let old = start..first_bad;
    let others: f64 =
        edges[first..last].iter().filter(|it| it.cause != cause).map(|it| it.size).sum();
    let before = middle(tail(&line.values()[old.clone()], NEAR));
    let size = middle(head(&line.values()[new.clone()], NEAR)) - before - others;
    let mut change = Change::step(first_bad, tail(&raw[old], NEAR), head(&raw[new], NEAR));
    change.after /= others.exp();
    if let Some(outline) = outline {
        change.plausible = inside(outline.plausible[0])..=inside(outline.plausible[1]);
    }
    let share = size / edges[first].size;
    // Its level began anew with its family's, so a move the other way would not be raised again.
    let is_contrary = share <= -OWN_SHARE && change.evidence >= CONTRARY_EVIDENCE;
    (share >= OWN_SHARE || is_contrary).then_some(Change {
        shape,
        settled,
        surprise: f64::INFINITY,
        ..change
    })
}
