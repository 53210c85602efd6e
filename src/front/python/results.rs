//! What calls return: the command line's JSON, as objects with typed attributes.

use pyo3::{IntoPyObjectExt, prelude::*};
use serde_json::{Value, json};

use super::convert::{self, exact, instant, list, plain};
use crate::{
    decide::playbook::{self, typed_values},
    inquiry::Frozen,
    model::Result,
    rules::feel::Scope,
    store::{AsOf, View},
};

type Built<'py> = PyResult<Bound<'py, PyAny>>;

/// Declares a class for each shape. A field is built from the JSON by the function beside it, and
/// those after the semicolon are handed in. The fields in brackets make its `repr`.
macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident [$($shown:ident),*] {
        $($field:ident: $build:expr),* $(; $($given:ident),*)?
    })*) => {
        $(
            $(#[$doc])*
            #[pyclass(frozen, module = "knowable")]
            pub struct $name {
                json: Value,
                $(#[pyo3(get)] $field: Py<PyAny>,)*
                $($(#[pyo3(get)] $given: Py<PyAny>,)*)?
            }

            impl $name {
                pub fn build<'py>(
                    py: Python<'py>,
                    json: &Value,
                    $($($given: Bound<'py, PyAny>,)*)?
                ) -> Built<'py> {
                    let built = Self {
                        json: json.clone(),
                        $($field: $build(py, &json[stringify!($field)])?.unbind(),)*
                        $($($given: $given.unbind(),)*)?
                    };
                    built.into_bound_py_any(py)
                }
            }

            #[pymethods]
            impl $name {
                /// All of it, as the command line prints it with `--json`.
                fn to_json(&self) -> String {
                    self.json.to_string()
                }

                fn __eq__(&self, other: &Self) -> bool {
                    self.json == other.json
                }

                fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
                    let shown =
                        [$(format!("{}={}", stringify!($shown), self.$shown.bind(py).repr()?)),*];
                    Ok(format!("{}({})", stringify!($name), shown.join(", ")))
                }
            }
        )*

        pub fn add_classes(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_class::<$name>()?;)*
            Ok(())
        }
    };
}

shapes! {
    /// One version of one paragraph, with its three times.
    Passage [address, text, data] {
        address: plain, text: plain, data: exact, edition: plain, valid_from: instant,
        valid_to: instant, published: instant, recorded: instant, commit: plain, hash: plain,
        parent: plain, labels: plain, derived_from: plain
    }
    /// A passage that matches a query.
    Hit [address, score, snippet] {
        address: plain, text: plain, score: plain, snippet: plain; passage
    }
    /// What a load did.
    Loaded [commit, added, changed, removed] {
        commit: plain, written: plain, added: plain, changed: plain, removed: plain, skipped: plain
    }
    /// One condition of release.
    Check [id, status, detail] { id: plain, passed: plain, status: plain, detail: plain }
    /// A sealed decision.
    Manifest [id, disposition, decision, answer] {
        id: plain, fingerprint: plain, playbook: plain, input: exact, declared: plain,
        disposition: plain, decision: plain, answer: plain, checks: checks, effects: plain,
        valid: instant, recorded: instant, commit: plain; values
    }
    /// How a decision came out. All of it is empty where it cannot be made again.
    Verdict [disposition, decision, values] { disposition: plain, decision: plain; values }
    /// A changed passage that reaches a decision.
    Change [address, how] {
        address: plain, how: plain, valid: instant, path: plain, before: passage, after: passage
    }
    /// A decision that a change touches.
    Affected [id, playbook, how, outcome] {
        id: plain, playbook: plain, input: exact, decided: instant, how: plain, outcome: plain,
        why: plain, knowable_then: plain, changes: changes, open: plain; before, after
    }
    /// The result of deriving a decision again.
    Replay [ok, failures] { ok: plain, failures: plain }
    /// One question for a model.
    Prompt [system, user] {
        system: plain, user: plain, schema: plain, sample: plain, time_left: plain
    }
}

pub fn each<'py>(
    py: Python<'py>,
    json: &Value,
    build: fn(Python<'py>, &Value) -> Built<'py>,
) -> Built<'py> {
    list(py, json.as_array().into_iter().flatten().map(|item| build(py, item)))
}

fn checks<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    each(py, json, Check::build)
}

fn changes<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    each(py, json, Change::build)
}

fn passage<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    if json.is_null() { plain(py, json) } else { Passage::build(py, json) }
}

pub fn hit<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    let mut own = json.as_object().cloned().unwrap_or_default();
    own.retain(|key, _| key != "score" && key != "snippet");
    Hit::build(py, json, Passage::build(py, &own.into())?)
}

/// A manifest's JSON, with the types of its values.
pub struct Decided(Value, Scope);

impl Decided {
    pub fn new(manifest: &playbook::Manifest) -> Self {
        Self(manifest.to_json(), types_then(manifest))
    }

    pub fn build<'py>(&self, py: Python<'py>) -> Built<'py> {
        Manifest::build(py, &self.0, convert::values(py, &self.0["values"], &self.1)?)
    }
}

/// Empty where there is no playbook to run again, so that the values stay text.
fn types_then(manifest: &playbook::Manifest) -> Scope {
    let mut evidence = Frozen::new(manifest.sealed.record.reads.clone());
    typed_values(&manifest.body, &mut evidence).unwrap_or_default()
}

/// An entry of an impact report, with the types of its values before and after.
pub struct Touched(Value, [Scope; 2]);

impl Touched {
    pub fn new(view: &View, affected: &crate::audit::Affected) -> Result<Self> {
        let sealed = view.record(&affected.id.to_string())?;
        let Some(Ok(manifest)) = sealed.map(playbook::Manifest::from_sealed) else {
            return Ok(Self(json!(affected), Default::default()));
        };
        let today = AsOf::commit(view.pin().commit).known(view.scope().known);
        let today = view.reopen(&today, &manifest.body.scope.access)?;
        let after = typed_values(&manifest.body, &mut today.inquiry()).unwrap_or_default();
        Ok(Self(json!(affected), [types_then(&manifest), after]))
    }

    pub fn build<'py>(&self, py: Python<'py>) -> Built<'py> {
        let Self(json, [before, after]) = self;
        let verdict = |json: &Value, types: &Scope| {
            Verdict::build(py, json, convert::values(py, &json["values"], types)?)
        };
        let (before, after) = (verdict(&json["before"], before)?, verdict(&json["after"], after)?);
        Affected::build(py, json, before, after)
    }
}
