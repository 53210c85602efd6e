//! What every sealed decision has, whether a playbook, a judgment or an outside pipeline made it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    decide::playbook::Disposition,
    model::{Error, Refusal, Result, Scope, Standing, typography},
    store::{DECISION_KINDS, Sealed, View},
};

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
    /// Whether `after` has another disposition or decision. False if it could not be made.
    pub(crate) fn flips_to(&self, after: &Self) -> bool {
        after.disposition.is_some()
            && (self.disposition, &self.decision) != (after.disposition, &after.decision)
    }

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
        if !DECISION_KINDS.contains(&sealed.record.kind.as_str()) {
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

impl View {
    /// The visible decision whose id starts with `id`.
    pub(crate) fn decision_by_id(&self, id: &str) -> Result<Decision> {
        self.record(id)?.map(|it| Decision::new(self, it)).transpose()?.flatten().ok_or_else(|| {
            Error::refused(Refusal::NotFound, "no decision has this id")
                .with_hint("`knowable decisions` lists them")
        })
    }

    /// The decision at this position of the log, if there is one and the reader may see it.
    pub(crate) fn decision_at(&self, position: u64) -> Result<Option<Decision>> {
        self.record_at(position)?.map_or(Ok(None), |sealed| Decision::new(self, sealed))
    }

    /// Those at `positions`, one at a time.
    pub(crate) fn decisions_at(
        &self,
        positions: impl IntoIterator<Item = u64>,
    ) -> impl Iterator<Item = Result<Decision>> {
        positions.into_iter().filter_map(|position| self.decision_at(position).transpose())
    }
}
