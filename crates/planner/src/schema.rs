//! JSON Schemas of the files that users write, generated from the types that read them.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::acknowledged::AcknowledgedFile;
use crate::baselines::BaselinesFile;
use crate::config::ConfigFile;
use crate::matrix::MatrixFile;
use crate::thresholds::ThresholdsFile;

/// The kinds of file that have a schema.
pub const SCHEMA_NAMES: [&str; 5] = ["config", "matrix", "baselines", "thresholds", "acknowledged"];

/// The schema of one of [`SCHEMA_NAMES`]. It checks keys and types; only `validate` knows every
/// rule.
pub fn schema(name: &str) -> Option<Value> {
    let mut schema = match name {
        "config" => schema_of::<ConfigFile>(),
        "matrix" => schema_of::<MatrixFile>(),
        "baselines" => schema_of::<BaselinesFile>(),
        "thresholds" => with_comments(schema_of::<ThresholdsFile>()),
        "acknowledged" => schema_of::<AcknowledgedFile>(),
        _ => return None,
    };
    schema["title"] = json!(format!("Owlet {name}"));
    Some(schema)
}

/// Draft 7 is the one that editors know best.
fn schema_of<T: JsonSchema>() -> Value {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().into()
}

fn with_comments(mut schema: Value) -> Value {
    schema["patternProperties"] = json!({"^_": true});
    schema["definitions"]["Threshold"]["patternProperties"] = json!({"^_": true});
    schema
}
