//! Between pytest's node ids (`tests/test_ops.py::TestAdd::test_f16[8]`) and the names in its JUnit
//! file.

/// The `<classname>::<name>` that pytest's JUnit file gives this test.
pub(crate) fn cell_name(node: &str) -> String {
    let (path, parameters) = node.split_at(node.find('[').unwrap_or(node.len()));
    let Some((scope, function)) = path.rsplit_once("::") else { return node.to_owned() };
    let (file, classes) = scope.split_at(scope.find("::").unwrap_or(scope.len()));
    let module = file.strip_suffix(".py").unwrap_or(file).replace('/', ".");
    format!("{module}{}::{function}{parameters}", classes.replace("::", "."))
}

pub(crate) fn command(node: &str) -> String {
    eval_model::shell::join(["python3", "-m", "pytest", node])
}

/// The command for a test id in either spelling, if it is one of pytest's.
pub(crate) fn command_for_id(id: &str) -> Option<String> {
    let (scope, name) = id.split_once("::").filter(|(_, name)| name.contains("test"))?;
    Some(command(&if scope.ends_with(".py") { id.to_owned() } else { node_id(scope, name, None) }))
}

/// A class name does not show where the module ends. Without `file`, classes are known by their
/// capital letter.
pub(super) fn node_id(class: &str, name: &str, file: Option<&str>) -> String {
    // A module that could not be collected is a test without a class.
    if class.is_empty() {
        return file.map_or_else(|| name.replace('.', "/") + ".py", str::to_owned);
    }
    let parts: Vec<_> = class.split('.').collect();
    let file =
        file.filter(|file| class.starts_with(&file.trim_end_matches(".py").replace('/', ".")));
    let modules = match file {
        Some(file) => file.trim_end_matches(".py").split(['/', '.']).count(),
        None => {
            parts.iter().rposition(|part| !part.starts_with(char::is_uppercase)).unwrap_or(0) + 1
        }
    };
    let (module, classes) = parts.split_at(modules.min(parts.len()));
    let file = file.map_or_else(|| module.join("/") + ".py", str::to_owned);
    [file.as_str()].iter().chain(classes).chain([&name]).copied().collect::<Vec<_>>().join("::")
}

/// Whether a command starts pytest, itself or in a shell's script.
pub(crate) fn is_run_by(command: &[String]) -> bool {
    let mut words = command.iter().flat_map(|argument| argument.split([' ', '\n', '/', ';']));
    words.any(|word| ["pytest", "py.test", "-mpytest"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_id_survives_the_round_trip() {
        for node in ["test_a.py::test_b", "tests/gpu/test_a.py::TestB::TestC::test_d[a::b [c]/1.5]"]
        {
            let name = cell_name(node);
            let (class, test) = name.split_once("::").unwrap();
            assert_eq!(node_id(class, test, None), node);
        }
        assert_eq!(node_id("v1.2.test_a.b", "c", Some("v1.2/test_a.py")), "v1.2/test_a.py::b::c");
    }
}
