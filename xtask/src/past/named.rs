//! A stored run that the user names by its id, its date, or a tag or commit of the checkout.

use std::path::Path;

use anyhow::{Context, bail};
use eval_model::Record;
use publisher::{Branch, Listed, Part};

use super::store::Store;
use crate::{checkout, surroundings};

/// The newest such run of `suite`. The branch's index finds it, so no other record is fetched.
pub(crate) async fn stored_run(branch: &Branch, suite: &str, name: &str) -> anyhow::Result<Record> {
    let (runs, commit) = (branch.runs_of(suite).await?, commit_of(name).await?);
    let is_meant = |run: &&Listed| {
        run.run_id.as_deref() == Some(name)
            || publisher::date_in(&run.file) == Some(name)
            || (commit.is_some() && run.commit == commit)
    };
    let Some(run) = runs.iter().rfind(is_meant) else {
        match commit {
            Some(commit) => bail!(
                "no stored run of {suite} tested {name}, which is {commit:.12}; name a run by its date"
            ),
            None => bail!("{name} is no file, and no date, run or tag in the history of {suite}"),
        }
    };
    tell!("{name} is the run of {} in {suite}", run.file.trim_end_matches(".json"));
    let path = format!("{}/{}", publisher::results_dir(suite), run.file);
    let (store, _scratch) = Store::apart(branch.clone())?;
    store.fetch_part(Part::Chosen(&|other| other == path)).await?;
    surroundings::read_record(&store.folder.join(&path))
        .with_context(|| format!("cannot read {path}"))
}

async fn commit_of(revision: &str) -> anyhow::Result<Option<String>> {
    let ask =
        ["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")];
    let asked =
        checkout::git(Path::new(".")).args(ask).capture(&process::Interrupt::listen()?).await;
    Ok(asked.finished.succeeded().then(|| asked.stdout.trim().to_owned()))
}
