//! The workflows that `init` writes.

use decode::yaml::text_scalar;
use eval_model::suite::Suite;

use super::layout::NewFile;

/// Stands where the repository that holds Owlet belongs, when none is named.
const PLACEHOLDER: &str = "OWNER/owlet";

/// From `OWNER/NAME[@REF]` to what a step's `uses` takes. The default is this version's tag.
pub(super) fn action(repository: &str) -> Result<String, String> {
    let (name, revision) =
        repository.split_once('@').unwrap_or((repository, concat!("v", env!("CARGO_PKG_VERSION"))));
    let is_plain = |text: &str| text.split('/').all(eval_model::names::is_safe);
    if name.matches('/').count() != 1 || !is_plain(name) || !is_plain(revision) {
        return Err("write it like some-org/owlet, or some-org/owlet@main".to_owned());
    }
    Ok(format!("{name}/.github/actions/owlet@{revision}"))
}

pub(super) fn files(suites: &[Suite], named_action: Option<&str>) -> Vec<NewFile> {
    let action =
        named_action.map_or_else(|| action(PLACEHOLDER).unwrap_or_default(), str::to_owned);
    let file = |name: &str, text: String| NewFile {
        path: format!(".github/workflows/owlet-{name}.yml"),
        text: text.replace("@ACTION@", &action),
    };
    let titles: Vec<_> = suites.iter().map(title).collect();
    let mut files: Vec<_> = suites
        .iter()
        .map(|suite| file(&format!("suite-{}", suite.name), of_suite(suite)))
        .collect();
    files.push(file(
        "pages",
        include_str!("templates/pages.yml").replace("@WORKFLOWS@", &titles.join(", ")),
    ));
    files.push(file("baselines", include_str!("templates/baselines.yml").to_owned()));
    files
}

fn title(suite: &Suite) -> String {
    text_scalar(&format!("Owlet {}", suite.name))
}

fn of_suite(suite: &Suite) -> String {
    let cron = match suite.every_hours.unwrap_or(24.0) {
        168.0.. => "17 2 * * 0".to_owned(),
        24.0.. => "17 2 * * *".to_owned(),
        hours => format!("17 */{} * * *", hours.floor().max(1.0)),
    };
    let may_fail = if suite.advisory {
        "        continue-on-error: true # The suite is advisory.\n"
    } else {
        ""
    };
    include_str!("templates/suite.yml")
        .replace("@TITLE@", &title(suite))
        .replace("@SUITE@", &suite.name)
        .replace("@CRON@", &cron)
        .replace("@MAY_FAIL@\n", may_fail)
}

pub(super) fn advice(action_is_named: bool) -> Vec<&'static str> {
    let settings = "On GitHub, set the Pages source to \"GitHub Actions\", let Actions create pull requests,\n\
                    and put your GPU runner's label in the repository variable GPU_RUNNER.\n\
                    If the repository already has a Pages site, delete owlet-pages.yml: it would replace that site.";
    let placeholder =
        "In the workflows, replace OWNER/owlet with the repository that you got Owlet from.";
    (!action_is_named).then_some(placeholder).into_iter().chain([settings]).collect()
}
