//! A problem as its author states it. See `formats/problem.schema.json`.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value as Json};

use super::sentences::Chunking;
use crate::{
    ingest,
    model::{Error, Hash, Result, canonical},
    rules::plain_json,
};

const DEFAULT_CHUNK_CHARS: u32 = 800;
const MAX_CHUNK_CHARS: u32 = 100_000;
const MAX_TOP: u32 = 1000;

/// A question, where to look for its answer, and what the answer should be.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProblemSpec {
    /// The caller's own name for it. If left out, it is derived from the rest.
    pub id: Option<String>,
    /// The question.
    pub description: String,
    #[serde(default)]
    pub constraints: Constraints,
    /// Only `Claim` can be given.
    expected_output_type: Option<String>,
    /// What the quote must state; and `subject`, `answerable` and `doc_ids`.
    expected: Option<Map<String, Json>>,
    version: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Constraints {
    /// Every answer is cited, whatever this says.
    #[serde(skip_serializing_if = "Option::is_none")]
    require_citation: Option<bool>,
    /// False leaves the corpus unread.
    #[serde(skip_serializing_if = "Option::is_none")]
    needs_retrieval: Option<bool>,
    /// JSON Lines of `doc_id` and `text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    corpus_path: Option<String>,
    /// The words to search for, in place of the question's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_k: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chunk_chars: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    overlap_chars: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bm25_k1: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bm25_b: Option<f64>,
    /// Kept in the record, and warned of.
    #[serde(flatten)]
    unknown: Map<String, Json>,
}

impl Constraints {
    pub fn corpus(&self) -> Option<&str> {
        self.corpus_path.as_deref().filter(|_| self.needs_retrieval != Some(false))
    }

    pub fn top(&self) -> u32 {
        self.top_k.unwrap_or(5)
    }

    pub fn chunking(&self) -> Chunking {
        let chars = self.chunk_chars.unwrap_or(DEFAULT_CHUNK_CHARS) as usize;
        Chunking {
            chars,
            overlap: self.overlap_chars.map_or(chars * 3 / 20, |given| given as usize),
        }
    }

    /// `k1` and `b`.
    pub fn bm25(&self) -> (f64, f64) {
        (self.bm25_k1.unwrap_or(1.2), self.bm25_b.unwrap_or(0.75))
    }

    fn validate(&self) -> Result<()> {
        let (Chunking { chars, overlap }, (k1, b)) = (self.chunking(), self.bm25());
        let rules = [
            ("top_k", (1..=MAX_TOP).contains(&self.top()), format!("1 to {MAX_TOP}")),
            (
                "chunk_chars",
                (1..=MAX_CHUNK_CHARS as usize).contains(&chars),
                format!("1 to {MAX_CHUNK_CHARS}"),
            ),
            ("overlap_chars", overlap < chars, format!("less than chunk_chars, {chars}")),
            ("bm25_k1", (0.0..=1000.0).contains(&k1), "0 to 1000".into()),
            ("bm25_b", (0.0..=1.0).contains(&b), "0 to 1".into()),
        ];
        match rules.into_iter().find(|(_, holds, _)| !holds) {
            Some((name, _, range)) => Err(Error::input(format!("it must be {range}")).at(name)),
            None => Ok(()),
        }
    }
}

/// What `expected` says, sorted by use.
#[derive(Default)]
pub struct Expected {
    /// What the question is about. It alone has a say in retrieval.
    pub subject: String,
    /// False if the corpus should give no answer.
    pub unanswerable: bool,
    /// The documents that retrieval should find.
    pub doc_ids: Vec<String>,
    /// Words and numbers that the quote must state.
    pub statements: Vec<String>,
}

/// Reads `json`. Serde does not say which field is at fault, so each is tried by itself in `base`.
fn shaped<T: DeserializeOwned>(json: &Json, base: &Json) -> Result<T> {
    let fields = json.as_object().ok_or_else(|| Error::input("it must be a JSON object"))?;
    T::deserialize(json).map_err(|whole| {
        let fault = fields.iter().find_map(|(name, value)| {
            let mut alone = base.clone();
            alone[name] = value.clone();
            Some(Error::input(T::deserialize(&alone).err()?.to_string()).at(name))
        });
        fault
            .unwrap_or(Error::input(whole.to_string()))
            .with_hint("see formats/problem.schema.json")
    })
}

/// The strings and numbers in `value`.
fn leaves(value: &Json, out: &mut Vec<String>) -> Result<()> {
    match value {
        Json::Array(items) => items.iter().try_for_each(|item| leaves(item, out))?,
        Json::Object(fields) => fields.values().try_for_each(|field| leaves(field, out))?,
        Json::String(_) | Json::Number(_) => out.push(plain_json(value)),
        Json::Null => {}
        Json::Bool(_) => {
            return Err(Error::input("true or false cannot be compared with a quote")
                .with_hint("expect words or numbers, or write \"answerable\": false"));
        }
    }
    Ok(())
}

impl ProblemSpec {
    pub fn read(path: &Path) -> Result<Self> {
        let json = ingest::parse_json(&ingest::read_text(path)?);
        json.and_then(|json| Self::from_json(&json)).map_err(|error| error.at(path.display()))
    }

    pub fn from_json(json: &Json) -> Result<Self> {
        if let Some(constraints) = json.get("constraints") {
            let read = shaped::<Constraints>(constraints, &Map::new().into());
            read.and_then(|it| it.validate()).map_err(|error| error.at("constraints"))?;
        }
        let mut spec: Self = shaped(json, &serde_json::json!({"description": ""}))?;
        let output = spec.expected_output_type.get_or_insert("Claim".into());
        let rules = [
            ("description", !spec.description.trim().is_empty(), "it is empty"),
            ("id", spec.id.as_ref().is_none_or(|id| !id.trim().is_empty()), "it is empty"),
            (
                "expected_output_type",
                output.eq_ignore_ascii_case("claim"),
                "only Claim can be given",
            ),
            ("version", *spec.version.get_or_insert(1) == 1, "only version 1 is known"),
        ];
        if let Some((name, _, fault)) = rules.into_iter().find(|(_, holds, _)| !holds) {
            return Err(Error::input(fault).at(name));
        }
        spec.expected.get_or_insert_default();
        spec.expected()?;
        if spec.id.is_none() {
            spec.id = Some(Hash::of_json("problem", &canonical::to_value(&spec)).to_string());
        }
        Ok(spec)
    }

    pub(super) fn expected(&self) -> Result<Expected> {
        let (mut expected, mut subject) = (Expected::default(), Vec::new());
        let mut fields = Json::from(self.expected.clone().unwrap_or_default());
        fields.sort_all_objects();
        for (name, value) in fields.as_object().into_iter().flatten() {
            let into = match (name.as_str(), value) {
                ("answerable", Json::Bool(answerable)) => {
                    expected.unanswerable = !answerable;
                    continue;
                }
                ("subject", _) => &mut subject,
                (name, _) if name.ends_with("doc_ids") || name.ends_with("doc_id") => {
                    &mut expected.doc_ids
                }
                ("relevant" | "relevant_docs", _) => &mut expected.doc_ids,
                _ => &mut expected.statements,
            };
            leaves(value, into).map_err(|error| error.at(name).at("expected"))?;
        }
        Ok(Expected { subject: subject.join(" "), ..expected })
    }

    pub fn warnings(&self) -> Vec<String> {
        let unknown = self.constraints.unknown.keys();
        let mut all =
            Vec::from_iter(unknown.map(|name| format!("the constraint `{name}` has no effect")));
        if self.constraints.corpus().is_none() {
            all.push("there is no evidence without `corpus_path` and `needs_retrieval`".into());
        }
        all
    }
}
