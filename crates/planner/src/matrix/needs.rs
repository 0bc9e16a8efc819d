//! What entries wait for: every name must exist, and no chain may come back to its start.

use std::collections::HashMap;

use decode::yaml::{Document, suggestion};

use super::file::{Entry, MatrixFile};

pub(super) fn check(matrix: &MatrixFile, document: &Document) {
    let entries: Vec<&Entry> = matrix.entries.items(document).map(|(_, entry)| entry).collect();
    let positions: HashMap<&str, usize> =
        entries.iter().enumerate().map(|(at, entry)| (entry.name(), at)).collect();
    let resolve = |(line, name): (usize, &String)| {
        let position = positions.get(name.as_str()).map(|&position| (line, position));
        if position.is_none() {
            let is_pending =
                matrix.pending_entries.items(document).any(|(_, pending)| pending.name() == name);
            let remedy = match is_pending {
                true => "it is under `pending_entries`, which never run".to_owned(),
                false => suggestion(name, entries.iter().map(|entry| entry.name())),
            };
            document.fault(line, format!("there is no entry `{name}` to wait for; {remedy}"));
        }
        position
    };
    let waits_of = |entry: &&Entry| {
        let cases_from = entry.cases_from.get().map(|name| (entry.cases_from.line(), name));
        entry.needs.items(document).chain(cases_from).filter_map(resolve).collect()
    };
    let waits: Vec<Vec<(usize, usize)>> = entries.iter().map(waits_of).collect();
    for (line, circle) in circles(&waits) {
        let names: Vec<_> = circle.iter().map(|&position| entries[position].name()).collect();
        let chain = names.join(" -> ");
        let message = format!("entries wait for each other: {chain}; remove one of these links");
        document.fault(line, message);
    }
}

/// Each circle, with the line of the link that closes it. The walk keeps its own stack: chains can
/// be long.
fn circles(waits: &[Vec<(usize, usize)>]) -> Vec<(usize, Vec<usize>)> {
    const MOST: usize = 20;
    let mut circles = Vec::new();
    let mut links: Vec<_> = waits.iter().map(|links| links.iter()).collect();
    let mut depths = vec![None; waits.len()];
    for start in 0..waits.len() {
        let mut path = vec![start];
        while let Some(&current) = path.last() {
            depths[current] = Some(path.len() - 1);
            match links[current].next().map(|&(line, next)| (line, next, depths[next])) {
                Some((_, next, None)) => path.push(next),
                Some((line, next, Some(depth))) if circles.len() < MOST => {
                    circles.push((line, [&path[depth..], &[next]].concat()));
                }
                Some(_) => {}
                None => {
                    depths[current] = None;
                    path.pop();
                }
            }
        }
    }
    circles
}
