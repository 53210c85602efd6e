//! From any JSON to as much of a record as it holds, with what the schema finds wrong.

use std::sync::LazyLock;

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind as Broken};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Fault, Judgment};

pub const SCHEMA: &str = include_str!("../../../../formats/judgment.schema.json");

static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
    let schema = serde_json::from_str(SCHEMA).expect("the schema is JSON");
    jsonschema::validator_for(&schema).expect("the schema is valid")
});

/// The record, less the fields that cannot be read. No JSON is refused: what is wrong is a fault.
pub fn parse(json: &Value) -> (Judgment, Vec<Fault>) {
    let mut record: Judgment = readable(json, &["nodes", "edges"]);
    let errors = Vec::from_iter(VALIDATOR.iter_errors(json));
    // The limits bound the work of every later check.
    if !errors.iter().any(|error| matches!(error.kind(), Broken::MaxItems { .. })) {
        let items = |key: &str| json[key].as_array().into_iter().flatten();
        record.nodes = items("nodes").map(|node| readable(node, &[])).collect();
        record.nodes.retain(|node| !node.id.is_empty());
        record.edges = items("edges").map(|edge| readable(edge, &[])).collect();
    }
    (record, errors.iter().map(|error| fault(json, error)).collect())
}

fn readable<T: DeserializeOwned + Default>(json: &Value, except: &[&str]) -> T {
    let fields = json.as_object().into_iter().flatten();
    let fields = fields.filter(|(key, _)| !except.contains(&key.as_str()));
    let fields = fields.map(|(key, value)| (key.clone(), value.clone()));
    let reads = |field: &(String, Value)| T::deserialize(Map::from_iter([field.clone()])).is_ok();
    T::deserialize(Map::from_iter(fields.filter(reads))).unwrap_or_default()
}

fn fault(json: &Value, error: &ValidationError) -> Fault {
    let path = error.instance_path().to_string();
    let parts = Vec::from_iter(path.split('/').skip(1));
    let item = |list: &str, at: &str| at.parse().map(|at: usize| (&json[list][at], at + 1)).ok();
    let (node, place, field) = match parts[..] {
        ["nodes", at, ref field @ ..] if let Some((node, number)) = item("nodes", at) => {
            let id = node["id"].as_str().filter(|id| !id.is_empty());
            (id, id.map_or(format!("node {number}: "), |_| String::new()), field)
        }
        ["edges", at, ref field @ ..] if let Some((edge, number)) = item("edges", at) => {
            (edge["from"].as_str(), format!("edge {number}: "), field)
        }
        _ => (None, String::new(), &parts[..]),
    };
    let field = field.join(".");
    let within =
        |name: &str| if field.is_empty() { name.into() } else { format!("{field}.{name}") };
    let subject = if field.is_empty() { "it".into() } else { format!("`{field}`") };
    let cause = match error.kind() {
        Broken::Required { property } => {
            format!("`{}` is missing", within(property.as_str().unwrap_or_default()))
        }
        Broken::AdditionalProperties { unexpected } => {
            let names = Vec::from_iter(unexpected.iter().map(|name| within(name)));
            format!("`{}` does not belong here", names.join("`, `"))
        }
        Broken::Enum { options } => format!("{subject} must be one of {options}"),
        Broken::Pattern { pattern } if pattern == r"\S" => format!("{subject} is blank"),
        Broken::Pattern { .. } if field == "id" => {
            "`id` must be 1 to 64 of A-Z, a-z, 0-9 and _.:- and start with a letter or digit".into()
        }
        _ => error.masked_with(subject).to_string(),
    };
    Fault { node: node.map(String::from), message: place + &cause }
}
