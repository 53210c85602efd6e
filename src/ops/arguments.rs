//! From named JSON arguments to a typed request, for the front ends that get them that way.

use std::panic;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    ingest,
    model::{Error, Result},
};

/// The JSON Schema of each field of a request, with nothing left as a reference.
#[derive(Clone, Default)]
pub(crate) struct Parameters {
    pub properties: Map<String, Value>,
    pub required: Vec<String>,
}

impl Parameters {
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
        let schema = settings.into_generator().root_schema_for::<T>().to_value();
        Self {
            properties: schema["properties"].as_object().cloned().unwrap_or_default(),
            required: serde_json::from_value(schema["required"].clone()).unwrap_or_default(),
        }
    }

    pub fn and(mut self, more: Self) -> Self {
        self.properties.extend(more.properties);
        self.required.extend(more.required);
        self
    }

    /// These, with `name` spelt as `spelling`, or left out if that is empty.
    pub fn spelt(mut self, name: &str, spelling: &str) -> Self {
        let spell = |own: String| if own == name { spelling.to_string() } else { own };
        let properties = self.properties.into_iter().map(|(own, schema)| (spell(own), schema));
        self.properties = properties.filter(|(own, _)| !own.is_empty()).collect();
        self.required = self.required.into_iter().map(spell).filter(|it| !it.is_empty()).collect();
        self
    }

    /// Whether the field called `name` takes this JSON Schema type.
    pub fn takes(&self, name: &str, kind: &str) -> bool {
        match self.properties.get(name).map(|schema| &schema["type"]) {
            Some(Value::Array(kinds)) => kinds.iter().any(|own| own == kind),
            own => own.is_some_and(|own| own == kind),
        }
    }

    pub fn to_schema(&self) -> Value {
        serde_json::json!({
            "type": "object",
            "properties": self.properties,
            "required": self.required,
            "additionalProperties": false,
        })
    }

    /// Refuses a name that means nothing, since a misspelt `valid` would give today's text for a
    /// question about the past. Then refuses a required one that is missing.
    pub fn check(&self, given: &mut Map<String, Value>) -> Result<()> {
        if let Some(name) = given.keys().find(|name| !self.properties.contains_key(*name)) {
            let names = Vec::from_iter(self.properties.keys().map(String::as_str));
            return Err(Error::input(format!("`{name}` means nothing here"))
                .with_hint(format!("this takes: {}", names.join(", "))));
        }
        // Models often write null for an argument that they leave out, and 5.0 for 5.
        given.retain(|_, value| !value.is_null());
        for (_, value) in given.iter_mut().filter(|(name, _)| self.takes(name, "integer")) {
            if let Some(whole) = value.to_string().strip_suffix(".0") {
                *value = whole.parse().unwrap_or_default();
            }
        }
        match self.required.iter().find(|name| !given.contains_key(*name)) {
            Some(name) => Err(Error::input(format!("`{name}` is missing"))),
            None => Ok(()),
        }
    }

    /// The request that `arguments` spell. Those that it has no field for are ignored.
    pub fn read<T: DeserializeOwned>(arguments: &Map<String, Value>) -> Result<T> {
        // From text, since that alone keeps every digit of a number.
        let text = serde_json::json!(arguments).to_string();
        let mut reader = serde_json::Deserializer::from_str(&text);
        serde_path_to_error::deserialize(&mut reader).map_err(|error| {
            // Its line and column are those of our own text.
            let cause = error.inner().to_string();
            let cause = Error::input(cause.rsplit_once(" at line ").map_or(&*cause, |it| it.0));
            if error.path().iter().len() == 0 { cause } else { cause.at(error.path()) }
        })
    }
}

/// Reads each `NAME=VALUE`. With `as_json`, a value that is JSON is taken as that, not as text.
pub(crate) fn assignments(
    settings: &[impl AsRef<str>],
    as_json: bool,
) -> Result<Map<String, Value>> {
    let mut fields = Map::new();
    for setting in settings.iter().map(AsRef::as_ref) {
        let (name, text) = setting.split_once('=').ok_or_else(|| {
            Error::input(format!("{setting:?} has no `=`")).with_hint("write NAME=VALUE")
        })?;
        let json = as_json.then(|| ingest::parse_json(text).ok()).flatten();
        if fields.insert(name.trim().into(), json.unwrap_or_else(|| text.into())).is_some() {
            return Err(Error::input(format!("`{name}` is given twice")));
        }
    }
    Ok(fields)
}

/// Turns a panic in `work` into an error.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(panic::AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let said = cause.downcast_ref::<String>().map(String::as_str);
        let said = said.or(cause.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::unavailable(format!("an internal fault stopped the command: {said}"))
            .with_hint("run `knowable check`; set RUST_BACKTRACE=1 to see where"))
    })
}
