//! A page of keys, from a JSON Schema.

use serde_json::Value;

use super::markdown::{inline, names, table};
use crate::manual::anchor;

pub(super) fn page(kind: &str, schema: &Value) -> String {
    let mut walk = Walk { schema, tables: Vec::new() };
    // A file that maps names of the user's choice, as thresholds do, has no keys of its own.
    let top = match schema.get("properties") {
        Some(_) => schema,
        None => walk.resolve(&schema["additionalProperties"]),
    };
    walk.find_tables(top);

    let mut parts = vec![
        format!("# Keys of the {kind} file"),
        format!("This is `owlet schema {kind}`. See also [how files are read](configuration.md)."),
    ];
    parts.extend(walk.section(top));
    for (keys, holders) in &walk.tables {
        parts.push(format!("## {}", names(holders)));
        parts.extend(walk.section(keys));
    }
    parts.join("\n\n") + "\n"
}

struct Walk<'a> {
    schema: &'a Value,
    /// Each nested set of keys, with the keys that hold it. Those name its section, since the
    /// schema's own names are Rust's.
    tables: Vec<(&'a Value, Vec<&'a str>)>,
}

impl<'a> Walk<'a> {
    fn resolve(&self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |path| self.schema.pointer(&path[1..]).unwrap())
    }

    fn find_tables(&mut self, keys: &'a Value) {
        for (key, node) in keys["properties"].as_object().unwrap() {
            self.visit(key, node);
        }
    }

    fn visit(&mut self, holder: &'a str, node: &'a Value) {
        let node = self.resolve(node);
        if node.get("properties").is_none() {
            let inner = ["items", "additionalProperties"].into_iter().filter_map(|at| node.get(at));
            inner.chain(alternatives(node)).for_each(|inner| self.visit(holder, inner));
        } else if let Some((_, holders)) = self.tables.iter_mut().find(|(it, _)| *it == node) {
            holders.extend((!holders.contains(&holder)).then_some(holder));
        } else {
            self.tables.push((node, vec![holder]));
            self.find_tables(node);
        }
    }

    fn section(&self, keys: &'a Value) -> impl Iterator<Item = String> {
        let row = |(key, node): (&String, &'a Value)| {
            let required =
                keys["required"].as_array().is_some_and(|all| all.contains(&(**key).into()));
            let value = self.value(node) + if required { ", required" } else { "" };
            [format!("`{key}`"), value, inline(node["description"].as_str().unwrap_or_default())]
        };
        let rows: Vec<_> = keys["properties"].as_object().unwrap().iter().map(row).collect();
        let about = keys["description"].as_str().map(inline);
        about.into_iter().chain([table(["Key", "Value", "Meaning"], &rows)])
    }

    /// What a key takes, in words.
    fn value(&self, node: &'a Value) -> String {
        let node = self.resolve(node);
        if let Some((_, holders)) = self.tables.iter().find(|(keys, _)| *keys == node) {
            return format!("[settings](#{})", anchor(&names(holders)));
        }
        let options: Vec<_> = alternatives(node).map(|option| self.value(option)).collect();
        if !options.is_empty() {
            return options.join(" or ");
        }
        if let Some(words) = node["enum"].as_array() {
            return names(words.iter().filter_map(Value::as_str).filter(|word| !word.is_empty()));
        }
        // The first type is the one that is meant. The others are tolerated, as 1 is for "1".
        match node["type"].get(0).unwrap_or(&node["type"]).as_str() {
            Some("array") => format!("list of {}", self.value(&node["items"])),
            Some("object") => format!("map of {}", self.value(&node["additionalProperties"])),
            Some("string") => "text".to_owned(),
            Some(simple) => simple.to_owned(),
            None => panic!("teach the generator this schema: {node}"),
        }
    }
}

fn alternatives(node: &Value) -> impl Iterator<Item = &Value> {
    let lists = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|list| node[list].as_array());
    lists.flatten().filter(|option| option["type"] != "null")
}
