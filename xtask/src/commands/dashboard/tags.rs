//! The checkout's tags, which the site marks and compares.

use std::collections::HashSet;
use std::path::Path;

use dashboard_gen::Tag;
use eval_model::Timestamp;

use crate::checkout;

const MOST_TAGS: &str = "--count=500";
/// An annotated tag's commit is behind a `*`, and comes first.
const FORMAT: &str = "--format=%(refname:strip=2) %(*objectname) %(*committerdate:unix) \
                      %(objectname) %(committerdate:unix)";

/// None outside a checkout, or in one that has none of the `tested` commits though it is whole:
/// the records are then another project's. A shallow one cannot tell which tags are aside.
pub(super) async fn of_checkout(tested: &[&str]) -> Vec<Tag> {
    let listing = ask(&["for-each-ref", "--sort=-creatordate", MOST_TAGS, FORMAT, "refs/tags"]);
    let mut tags: Vec<_> = listing.await.lines().filter_map(tag).collect();
    if tags.is_empty() || ask(&["rev-parse", "--is-shallow-repository"]).await == "true" {
        return tags;
    }
    let is_hash = |commit: &&str| commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    let hashes = tested.iter().copied().filter(is_hash);
    let known: Vec<_> =
        ["rev-list", "--no-walk", "--ignore-missing"].into_iter().chain(hashes).collect();
    let known = ask(&known).await;
    let merged: Vec<_> = known.lines().map(|commit| format!("--merged={commit}")).collect();
    if merged.is_empty() {
        return Vec::new();
    }
    let names = ["for-each-ref", "--format=%(refname:strip=2)", "refs/tags"];
    let merged =
        ask(&names.into_iter().chain(merged.iter().map(String::as_str)).collect::<Vec<_>>()).await;
    let merged: HashSet<_> = merged.lines().collect();
    tags.iter_mut().for_each(|tag| tag.is_aside = !merged.contains(&*tag.name));
    tags
}

fn tag(line: &str) -> Option<Tag> {
    let mut words = line.split(' ').filter(|word| !word.is_empty());
    let (name, commit) = (words.next()?.to_owned(), words.next()?.to_owned());
    let committed = Timestamp::from_second(words.next()?.parse().ok()?).ok()?;
    Some(Tag { name, commit, committed, is_aside: false })
}

async fn ask(arguments: &[&str]) -> String {
    checkout::ask(Path::new("."), arguments).await.unwrap_or_default()
}
