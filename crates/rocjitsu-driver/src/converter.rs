//! hipBLASLt's converter, which turns a list of problems into the client's input.

use std::fmt::Display;
use std::path::Path;

use serde_json::Value;

use crate::launch::{Commands, word};
use crate::tools::{Need, Tools};

const CONVERTER: &str = "hipblaslt_gentest.py";
const TEMPLATE: &str = "hipblaslt_template.yaml";

pub(crate) fn needs(tools: &Tools) -> Vec<Need> {
    let files = [CONVERTER, TEMPLATE, "hipblaslt_common.yaml"];
    let mut needs = Vec::from(files.map(|name| Need::File(tools.bin().join(name))));
    let converter = std::fs::read_to_string(tools.bin().join(CONVERTER)).unwrap_or_default();
    if converter.contains("import yaml") || converter.contains("from yaml ") {
        let remedy = format!("install PyYAML, which {CONVERTER} needs");
        needs.push(Need::PythonModule { name: "yaml", remedy });
    }
    needs
}

/// One problem of `input.yaml`. The converter appends it to a template that ends in `Tests:`.
pub(crate) fn record<'a>(fields: impl IntoIterator<Item = (impl Display, &'a Value)>) -> String {
    use std::fmt::Write;
    let mut text = String::with_capacity(1024);
    for (key, value) in fields {
        let indent = if text.is_empty() { "- " } else { "  " };
        // Writing to a text cannot fail.
        let _ = writeln!(text, "{indent}{key}: {value}");
    }
    text
}

/// Those that run the `input.yaml` in `folder`.
pub(crate) fn commands(tools: &Tools, folder: &Path) -> Commands {
    let [converter, template] = [CONVERTER, TEMPLATE].map(|name| word(tools.bin().join(name)));
    let [input, data] = ["input.yaml", "input.data"].map(|name| word(folder.join(name)));
    let conversion = ["python3", &converter, "--template", &template, "-o", &data, &input];
    Commands {
        conversion: Some(conversion.map(str::to_owned).to_vec()),
        emulated: vec![word(&tools.client), "--data".into(), data],
        file_sinks: true,
        ..Commands::default()
    }
}
