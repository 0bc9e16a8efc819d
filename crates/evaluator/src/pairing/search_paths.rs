//! Makes a side find its own code where the environment leads to the user's checkout.

use std::env;
use std::path::{Path, PathBuf};

use eval_model::Labels;
use eval_model::plan::Plan;
use eval_model::suite::Suite;

use super::installs::{SEARCH_PATHS, matches, site_packages};

/// The search paths that must change for a side in `folder`. What it lacks, such as a virtual
/// environment, is still found in `home`.
pub(super) fn of(folder: &Path, home: &Path, suite: &Suite, plan: &Plan) -> Labels {
    let own = |path: &PathBuf| Some(folder.join(path.strip_prefix(home).ok()?));
    let changed = |name: &str| {
        let list = env::var_os(name).filter(|list| !list.is_empty());
        let inherited: Vec<_> = list.iter().flat_map(env::split_paths).collect();
        let mut first: Vec<_> =
            inherited.iter().filter(|_| folder != home).filter_map(own).collect();
        if name == "PYTHONPATH" {
            let projects = installed_projects(suite, plan);
            let sources = projects
                .iter()
                .filter_map(own)
                .flat_map(|project| [project.join("src"), project.join("python"), project]);
            first.extend(sources.filter(|path| path.is_dir()));
        }
        (!first.is_empty()).then_some(())?;
        let joined = env::join_paths(first.into_iter().chain(inherited)).ok()?;
        Some((name.to_owned(), joined.into_string().ok()?))
    };
    SEARCH_PATHS.into_iter().filter_map(changed).collect()
}

/// The folders from which pip has installed a project that no `setup` will install anew: any that
/// is editable, and without `setup` all.
fn installed_projects(suite: &Suite, plan: &Plan) -> Vec<PathBuf> {
    let source = |file: PathBuf| {
        let origin: serde_json::Value = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
        let is_editable = origin.get("dir_info")?["editable"] == true;
        (is_editable || suite.setup.is_empty()).then_some(())?;
        url::Url::parse(origin["url"].as_str()?).ok()?.to_file_path().ok()
    };
    let origins =
        site_packages(plan).flat_map(|site| matches(&site, "*.dist-info/direct_url.json"));
    origins.filter_map(source).collect()
}
