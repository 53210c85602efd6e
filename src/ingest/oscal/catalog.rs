//! As much of the OSCAL catalog model as bears on wording. Aliases are the names used before 1.0.

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};

use super::markup::{Line, Prose};

/// The top of a JSON or YAML file.
#[derive(Default)]
pub struct File {
    pub catalog: Option<Node>,
    /// The first other key, which names the model if it is no catalog.
    pub other_model: Option<String>,
}

/// A catalog, group, control or part: they share one shape.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub id: String,
    /// A part's kind, such as `statement`.
    pub name: String,
    pub title: Line,
    pub prose: Prose,
    #[serde(alias = "parameters")]
    pub params: Vec<Parameter>,
    #[serde(alias = "properties")]
    pub props: Vec<Property>,
    pub links: Vec<Link>,
    pub parts: Vec<Node>,
    pub controls: Vec<Node>,
    pub groups: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Property {
    pub name: String,
    pub value: String,
    pub class: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Link {
    pub href: String,
    pub rel: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameter {
    pub id: String,
    pub label: Line,
    #[serde(alias = "properties")]
    pub props: Vec<Property>,
    pub values: Vec<String>,
    /// Before 1.0 there was one value at most.
    pub value: Option<String>,
    pub select: Option<Selection>,
    pub constraints: Vec<Remark>,
    #[serde(alias = "guidance")]
    pub guidelines: Vec<Remark>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Selection {
    pub how_many: String,
    #[serde(alias = "alternatives")]
    pub choice: Vec<Line>,
}

/// A constraint on a parameter, or a guideline for it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Remark {
    #[serde(alias = "description", alias = "detail")]
    pub prose: Prose,
}

/// The values of the properties called `name`.
pub fn values<'a>(props: &'a [Property], name: &'a str) -> impl Iterator<Item = &'a str> {
    props.iter().filter(move |prop| prop.name == name).map(|prop| prop.value.trim())
}

impl Node {
    /// The label for general use: one with a class is a variant for some special purpose.
    pub fn label(&self) -> Option<&str> {
        let labels = self.props.iter().filter(|prop| prop.name == "label");
        let label = labels.min_by_key(|prop| !prop.class.is_empty())?.value.trim();
        (!label.is_empty()).then_some(label)
    }

    /// This node and every group and control beneath it.
    pub fn with_descendants(&self) -> Vec<&Self> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(&node) = all.get(next) {
            all.extend(node.controls.iter().chain(&node.groups));
            next += 1;
        }
        all
    }
}

impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for File {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object with a `catalog`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == "catalog" {
                self.catalog = Some(map.next_value()?);
                continue;
            }
            map.next_value::<IgnoredAny>()?;
            if key != "$schema" {
                self.other_model.get_or_insert(key);
            }
        }
        Ok(self)
    }
}
