//! What every sealed decision has, whether a playbook, a judgment or an outside pipeline made it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::standing::Standing;
use crate::{
    decide::playbook::Disposition,
    model::{Error, Instant, Refusal, Result, Scope, typography},
    store::{Sealed, View},
};

/// The kinds of record that are decisions.
const KINDS: [&str; 4] = ["manifest", "judgment", "trace", "lab"];

/// How a decision came out. All of it is empty where it cannot be made again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether it may be released.
    pub disposition: Option<Disposition>,
    /// The playbook's own word.
    pub decision: Option<String>,
    /// Its values by name, numbers and dates as strings.
    #[serde(default)]
    pub values: Map<String, Value>,
    /// What it said.
    #[serde(default)]
    pub answer: Option<String>,
    /// What it allowed its caller to do.
    #[serde(default)]
    pub effects: Vec<String>,
}

impl Verdict {
    /// True if they differ in typography at most, such as `3.00` against `3`.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        (self.disposition, &self.decision, &self.effects)
            == (other.disposition, &other.decision, &other.effects)
            && self.answer.as_deref().map(typography::fold)
                == other.answer.as_deref().map(typography::fold)
            && self.values.len() == other.values.len()
            && self
                .values
                .iter()
                .all(|(name, value)| same_value(Some(value), other.values.get(name)))
    }
}

pub fn same_value(one: Option<&Value>, other: Option<&Value>) -> bool {
    fn folded(value: &Value) -> Value {
        match value {
            Value::String(text) => {
                typography::fold_number(text).unwrap_or_else(|| typography::fold(text)).into()
            }
            Value::Array(items) => items.iter().map(folded).collect(),
            Value::Object(fields) => fields.iter().map(|(k, v)| (k.clone(), folded(v))).collect(),
            other => other.clone(),
        }
    }
    one.map(folded) == other.map(folded)
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub sealed: Sealed,
    pub scope: Scope,
    /// The name of its playbook or pipeline.
    pub name: String,
    pub verdict: Verdict,
    pub standing: Standing,
}

impl Decision {
    /// None for a record that decides nothing, such as an annotation.
    pub fn new(view: &View, sealed: Sealed) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Shared {
            scope: Scope,
            playbook: Named,
            outcome: Verdict,
        }
        #[derive(Deserialize)]
        struct Named {
            name: String,
        }
        if !KINDS.contains(&sealed.record.kind.as_str()) {
            return Ok(None);
        }
        let Shared { scope, playbook, outcome } = sealed.record.body()?;
        Ok(Some(Self {
            standing: view.standing(&sealed)?.0,
            sealed,
            scope,
            name: playbook.name,
            verdict: outcome,
        }))
    }

    pub fn input(&self) -> &Value {
        &self.sealed.record.body["input"]
    }
}

/// Which decisions to list. An empty filter takes all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub id: Option<String>,
    pub playbook: Option<String>,
    /// As typed, in any input.
    pub value: Option<String>,
    /// Inputs by dotted name, each with its value as typed.
    pub inputs: Vec<(String, String)>,
    pub disposition: Option<Disposition>,
    pub decision: Option<String>,
    pub standing: Option<Standing>,
    /// When it was sealed, both ends included.
    pub since: Option<Instant>,
    pub until: Option<Instant>,
}

fn is(value: &Value, wanted: &str) -> bool {
    match value {
        Value::String(text) => text == wanted,
        Value::Number(number) => {
            typography::fold_number(number.as_str()) == typography::fold_number(wanted)
        }
        Value::Null => false,
        other => serde_json::from_str::<Value>(wanted).is_ok_and(|it| it == *other),
    }
}

fn holds(value: &Value, wanted: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|it| holds(it, wanted)),
        Value::Object(fields) => fields.values().any(|it| holds(it, wanted)),
        _ => is(value, wanted),
    }
}

impl Filter {
    pub fn takes(&self, found: &Decision) -> bool {
        let has_input = |(name, wanted): &(String, String)| {
            is(name.split('.').fold(found.input(), |value, field| &value[field]), wanted)
        };
        self.playbook.as_ref().is_none_or(|name| *name == found.name)
            && self.id.as_ref().is_none_or(|start| found.sealed.id.to_string().starts_with(start))
            && self.inputs.iter().all(has_input)
            && self.value.as_ref().is_none_or(|wanted| holds(found.input(), wanted))
            && self.disposition.is_none_or(|wanted| found.verdict.disposition == Some(wanted))
            && (self.decision.is_none() || self.decision == found.verdict.decision)
            && self.standing.is_none_or(|wanted| found.standing == wanted)
            && self.since.is_none_or(|since| found.sealed.recorded >= since)
            && self.until.is_none_or(|until| found.sealed.recorded <= until)
    }
}

impl View {
    /// The visible decision whose id starts with `id`.
    pub(crate) fn decision_by_id(&self, id: &str) -> Result<Decision> {
        self.record(id)?.map(|it| Decision::new(self, it)).transpose()?.flatten().ok_or_else(|| {
            Error::refused(Refusal::NotFound, "no decision has this id")
                .with_hint("`knowable decisions` lists them")
        })
    }

    pub(crate) fn has_decision(&self, filter: &Filter) -> Result<bool> {
        for sealed in KINDS.into_iter().flat_map(|kind| self.each_of_kind(kind)) {
            if Decision::new(self, sealed?)?.is_some_and(|decision| filter.takes(&decision)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What `keep` makes of each visible decision that `filter` takes, oldest first.
    pub(crate) fn decisions<T>(
        &self,
        filter: &Filter,
        keep: impl Fn(Decision) -> T,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for kind in KINDS {
            for sealed in self.each_of_kind(kind) {
                found.extend(
                    Decision::new(self, sealed?)?
                        .filter(|it| filter.takes(it))
                        .map(|it| (it.sealed.position, keep(it))),
                );
            }
        }
        found.sort_by_key(|(position, _)| *position);
        Ok(found.into_iter().map(|(_, kept)| kept).collect())
    }
}
