//! What a replay or a verification found, earliest cause first.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use crate::model::{ErrorKind, Hash, Result, Standing};

/// What is checked, in causal order: a fault in one layer can explain those in later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Files,
    Digests,
    Schema,
    Plan,
    Tools,
    Evidence,
    Claims,
    Outcome,
    Replay,
    Log,
    Signature,
}

impl Layer {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    Passed,
    Failed,
    /// Nothing failed, but a version is one that this release cannot check.
    Unsupported,
    /// Nothing failed, but what it rests on has been erased.
    Erased,
}

/// How far the origin of what was checked is established.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Authenticity {
    /// Its parts agree with each other. Anyone could have made it.
    SelfConsistent,
    /// A trusted key signed it.
    Authentic,
}

/// A place at which a replay departs from the record.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Difference {
    /// Such as `outcome.values.excess` or `reads[0].found[1].score`.
    pub path: String,
    pub recorded: Json,
    pub replayed: Json,
}

/// The answer of `replay` and `verify`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Verification {
    pub ok: bool,
    pub status: Conclusion,
    /// Each starts with its layer. The earliest layer comes first.
    pub failures: Vec<String>,
    /// The layers that were checked, and whether each held.
    pub layers: BTreeMap<Layer, bool>,
    pub diff: Vec<Difference>,
    #[serde(flatten)]
    pub subject: Subject,
    /// Null for a replay, for a failure, and for a record checked in its own store.
    pub authenticity: Option<Authenticity>,
    /// The id of the key that signed, trusted or not.
    pub signer: Option<String>,
}

impl Verification {
    /// A whole record of a decision that was withheld is then a failure too.
    pub fn requiring_accept(mut self) -> Self {
        let disposition = self.subject.disposition.as_deref().unwrap_or("not stated");
        let fault = match self.subject.standing.filter(|standing| !standing.is_live()) {
            _ if disposition != "ACCEPT" => {
                Some(format!("outcome: the disposition is {disposition}, not ACCEPT"))
            }
            ended => ended
                .map(|standing| format!("outcome: it was accepted, and has been {standing} since")),
        };
        if let Some(fault) = fault.filter(|_| self.ok) {
            self.failures.push(fault);
            self.layers.insert(Layer::Outcome, false);
            (self.ok, self.status, self.authenticity) = (false, Conclusion::Failed, None);
        }
        self
    }
}

/// What was checked.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Subject {
    /// A record's kind, or `case`, `runs`, `checkpoint`, `inclusion` or `consistency`.
    pub kind: Option<String>,
    pub id: Option<Hash>,
    pub disposition: Option<String>,
    /// For a directory, as it was when that was written.
    pub standing: Option<Standing>,
    pub fingerprint: Option<String>,
    pub replayed_fingerprint: Option<String>,
    /// False if the outcome stands on its author's word, and only its evidence was checked.
    pub rederived: bool,
}

/// Collects faults in any order.
#[derive(Default)]
pub struct Findings {
    faults: BTreeMap<Layer, Vec<String>>,
    /// Why it could not be checked, if so.
    unchecked: Option<(Conclusion, String)>,
    pub diff: Vec<Difference>,
    pub subject: Subject,
    pub authenticity: Option<Authenticity>,
    pub signer: Option<String>,
}

impl Findings {
    pub fn checked(&mut self, layers: &[Layer]) {
        layers.iter().for_each(|layer| _ = self.faults.entry(*layer).or_default());
    }

    pub fn fail(&mut self, layer: Layer, fault: impl Into<String>) {
        self.faults.entry(layer).or_default().push(fault.into());
    }

    /// Takes in the findings about one part, which is called `name`.
    pub fn absorb(&mut self, name: &str, part: Verification) {
        self.checked(&Vec::from_iter(part.layers.keys().copied()));
        for failure in part.failures {
            let (layer, fault) = failure.split_once(": ").unwrap_or_default();
            match part.layers.keys().find(|it| it.name() == layer) {
                Some(layer) => self.fail(*layer, format!("{name}: {fault}")),
                None => {
                    self.unchecked =
                        Some((Conclusion::Unsupported, format!("{layer}: {name}: {fault}")))
                }
            }
        }
    }

    pub fn erased(&mut self, what: impl std::fmt::Display) {
        self.unchecked = Some((Conclusion::Erased, format!("erased: {what}")));
    }

    /// Notes a failure of `result` as a fault of `layer`, or as an unsupported version.
    pub fn expect<T>(&mut self, layer: Layer, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => {
                self.checked(&[layer]);
                return Some(value);
            }
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                let hint = error.hint().map(|hint| format!(" ({hint})")).unwrap_or_default();
                self.unchecked.get_or_insert((
                    Conclusion::Unsupported,
                    format!("unsupported: {error}{hint}"),
                ));
            }
            Err(error) => self.fail(layer, error.to_string()),
        }
        None
    }

    pub fn finish(self) -> Verification {
        let Self { faults, unchecked, diff, subject, authenticity, signer } = self;
        let layers = faults.iter().map(|(layer, faults)| (*layer, faults.is_empty())).collect();
        let mut failures = Vec::new();
        for (layer, faults) in faults {
            failures.extend(faults.iter().map(|fault| format!("{}: {fault}", layer.name())));
        }
        let status = match (failures.is_empty(), &unchecked) {
            (false, _) => Conclusion::Failed,
            (true, Some((why, _))) => *why,
            (true, None) => Conclusion::Passed,
        };
        failures.extend(unchecked.map(|(_, told)| told));
        let ok = failures.is_empty();
        let authenticity = authenticity.filter(|_| ok);
        Verification { ok, status, failures, layers, diff, subject, authenticity, signer }
    }
}

/// Every innermost place at which two documents differ. What one side lacks shows as null.
pub fn differences(recorded: &Json, replayed: &Json) -> Vec<Difference> {
    fn walk(path: String, old: Option<&Json>, new: Option<&Json>, out: &mut Vec<Difference>) {
        match (old, new) {
            _ if old == new => {}
            (Some(Json::Object(old)), Some(Json::Object(new))) => {
                for key in keys(old, new) {
                    let dot = if path.is_empty() { "" } else { "." };
                    walk(format!("{path}{dot}{key}"), old.get(key), new.get(key), out);
                }
            }
            (Some(Json::Array(old)), Some(Json::Array(new))) => {
                for at in 0..old.len().max(new.len()) {
                    walk(format!("{path}[{at}]"), old.get(at), new.get(at), out);
                }
            }
            _ => {
                let [recorded, replayed] = [old, new].map(|side| side.cloned().unwrap_or_default());
                out.push(Difference { path, recorded, replayed });
            }
        }
    }
    fn keys<'a>(
        old: &'a Map<String, Json>,
        new: &'a Map<String, Json>,
    ) -> impl Iterator<Item = &'a String> {
        old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)))
    }
    let mut out = Vec::new();
    walk(String::new(), Some(recorded), Some(replayed), &mut out);
    out
}
