//! What kind of project is here, and the configuration that suits it.

use std::fs;
use std::path::Path;

use decode::yaml::text_scalar;
use ignore::{DirEntry, WalkBuilder};
use planner::{CONFIG_PATH, DEFAULT_MATRIX, registry};

/// Where aorta keeps the recipes that its CI runs.
const CI_RECIPES: &str = "recipes/ci";

pub(super) struct Layout {
    pub(super) finding: String,
    /// The configuration comes last, so that a second `init` finishes one that was cut short.
    pub(super) files: Vec<NewFile>,
    pub(super) advice: Option<&'static str>,
}

pub(super) fn notice() -> Layout {
    if Path::new(DEFAULT_MATRIX).exists() {
        return nightly(
            format!(
                "Found aorta's matrix, {DEFAULT_MATRIX}; it and its baselines are used as they are"
            ),
            None,
        );
    }
    if Path::new(registry::DEFAULT_PATH).exists() {
        return operator_tiers();
    }
    let recipes = recipe_entries();
    if !recipes.is_empty() {
        return nightly(
            format!("Found aorta recipes in {CI_RECIPES}"),
            Some(format!("version: 1\nentries:\n{recipes}")),
        );
    }
    if uses_pytest() {
        return nightly(
            "Found a pytest project".to_owned(),
            Some(include_str!("templates/pytest.yaml").to_owned()),
        );
    }
    let finding =
        "Found no tests that Owlet knows, so the suite starts with the built-in CPU workload";
    nightly(finding.to_owned(), Some(include_str!("templates/built-in.yaml").to_owned()))
}

fn nightly(finding: String, matrix: Option<String>) -> Layout {
    let matrix = matrix.map(|text| NewFile { path: DEFAULT_MATRIX.to_owned(), text });
    let config = file(CONFIG_PATH, include_str!("templates/nightly.yaml"));
    Layout { finding, files: matrix.into_iter().chain([config]).collect(), advice: None }
}

fn operator_tiers() -> Layout {
    const MATRIX: &str = include_str!("templates/operators.yaml");
    Layout {
        finding: format!("Found an operator registry, {}", registry::DEFAULT_PATH),
        files: vec![
            file("config/ci/operators_matrix.yaml", MATRIX),
            file("config/ci/smoke_matrix.yaml", &format!("{MATRIX}      smoke: true\n")),
            file(CONFIG_PATH, include_str!("templates/tiers.yaml")),
        ],
        advice: Some(
            "The tiers need a GPU. Without one, `owlet registry check` finds missing files and duplicates.",
        ),
    }
}

/// A file to write, unless it exists.
pub(super) struct NewFile {
    pub(super) path: String,
    pub(super) text: String,
}

fn file(path: &str, text: &str) -> NewFile {
    NewFile { path: path.to_owned(), text: text.to_owned() }
}

fn recipe_entries() -> String {
    let entry = |name: String| {
        let stem = name.strip_suffix(".yaml").filter(|stem| eval_model::names::is_safe(stem))?;
        Some(format!("  - name: {}\n    recipe: {CI_RECIPES}/{name}\n", text_scalar(stem)))
    };
    names_in(Path::new(CI_RECIPES)).into_iter().filter_map(entry).collect()
}

fn uses_pytest() -> bool {
    let mentions_pytest = |name| fs::read_to_string(name).is_ok_and(|text| text.contains("pytest"));
    ["pytest.ini", "pytest.toml", ".pytest.ini"].iter().any(|name| Path::new(name).is_file())
        || ["pyproject.toml", "setup.cfg", "tox.ini"].into_iter().any(mentions_pytest)
        || holds_python_tests()
}

/// Anywhere in the project's own code: not in what git ignores, what is installed, or what is
/// vendored.
fn holds_python_tests() -> bool {
    const NOT_ITS_OWN: [&str; 9] = [
        "site-packages",
        "node_modules",
        "build",
        "dist",
        "third_party",
        "3rdparty",
        "vendor",
        "extern",
        "external",
    ];
    let is_own = |entry: &DirEntry| {
        let is_another_project = || {
            [".git", "pyvenv.cfg", "conda-meta"].iter().any(|sign| entry.path().join(sign).exists())
        };
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        !is_folder
            || !(NOT_ITS_OWN.iter().any(|name| entry.file_name() == *name) || is_another_project())
    };
    let is_test =
        |stem: &str| stem.starts_with("test_") || stem.ends_with("_test") || stem == "conftest";
    let mut found = WalkBuilder::new(".").filter_entry(is_own).build().flatten();
    found.any(|entry| entry.file_name().to_string_lossy().strip_suffix(".py").is_some_and(is_test))
}

fn names_in(folder: &Path) -> Vec<String> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> =
        children.filter_map(|child| child.file_name().into_string().ok()).collect();
    names.sort();
    names
}
