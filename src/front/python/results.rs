//! What calls return: the command line's JSON, as objects with typed attributes.

use std::ffi::CString;

use pyo3::{IntoPyObjectExt, exceptions::PyUserWarning, prelude::*};
use serde_json::{Value, json};

use super::convert::{self, exact, instant, list, plain};
use crate::{
    model::Result,
    ops::{
        self, Session,
        parts::{self, feel::Scope},
    },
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
        address: plain, text: plain, score: plain, snippet: plain, headings: strings, lead_in: plain; passage
    }
    /// What a load did.
    Loaded [commit, added, changed, removed] {
        commit: plain, written: plain, added: plain, changed: plain, removed: plain, skipped: plain,
        affected: plain
    }
    /// One condition of release.
    Check [id, status, detail] { id: plain, passed: plain, status: plain, detail: plain }
    /// A sealed decision.
    Manifest [id, disposition, decision, answer] {
        id: plain, fingerprint: plain, playbook: plain, input: exact, declared: plain,
        disposition: plain, decision: plain, answer: plain, checks: checks, effects: plain,
        valid: instant, recorded: instant, commit: plain, cited: listed, retrieved: listed; values
    }
    /// How a decision came out. All of it is empty where it cannot be made again.
    Verdict [disposition, decision, values] {
        disposition: plain, decision: plain, answer: plain, effects: plain; values
    }
    /// A changed passage that reaches a decision.
    Change [address, how] {
        address: plain, how: plain, valid: instant, path: plain, before: passage, after: passage,
        reliance: plain
    }
    /// A decision that a change touches.
    Affected [id, playbook, how, outcome] {
        id: plain, playbook: plain, input: exact, decided: instant, how: plain, outcome: plain,
        why: plain, knowable_then: plain, changes: changes, open: plain,
        standing: plain, reliance: plain; before, after
    }
    /// One entry of the change feed.
    PassageChange [kind, address] { kind: plain, address: plain, passage: passage }
    /// One page of the change feed.
    Changes [changes, more] { changes: passage_changes, cursor: plain, more: plain, at_commit: plain }
    /// The decisions that are newly affected.
    Watched [manifests, at_commit] { at_commit: plain; manifests }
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

fn passage_changes<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    each(py, json, PassageChange::build)
}

/// A list that is left out where it does not apply.
fn listed<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    each(py, json, plain)
}

fn passage<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    if json.is_null() { plain(py, json) } else { Passage::build(py, json) }
}

/// A list that the JSON leaves out when it is empty.
fn strings<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    each(py, json, plain)
}

pub fn hit<'py>(py: Python<'py>, json: &Value) -> Built<'py> {
    let mut own = json.as_object().cloned().unwrap_or_default();
    own.retain(|key, _| !["score", "snippet", "headings", "lead_in"].contains(&key.as_str()));
    Hit::build(py, json, Passage::build(py, &own.into())?)
}

/// A manifest's JSON, with the types of its values.
pub struct Decided(Value, Scope);

impl Decided {
    pub fn new(manifest: &parts::Manifest) -> Self {
        Self(manifest.to_json(), ops::value_types(manifest))
    }

    pub fn build<'py>(&self, py: Python<'py>) -> Built<'py> {
        Manifest::build(py, &self.0, convert::values(py, &self.0["values"], &self.1)?)
    }
}

/// Gives each of a reply's warnings as a `UserWarning`.
pub fn warn(py: Python<'_>, reply: &Value) -> PyResult<()> {
    for warning in reply["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        let text = CString::new(warning.replace('\0', " "))?;
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, 1)?;
    }
    Ok(())
}

/// The passages of a `get`, after its warnings.
pub fn passages<'py>(py: Python<'py>, reply: &Value) -> Built<'py> {
    warn(py, reply)?;
    each(py, &reply["passages"], Passage::build)
}

/// An entry of an impact report, with the types of its values before and after.
pub struct Touched(Value, [Scope; 2]);

impl Touched {
    pub fn new(session: &Session, affected: &parts::Affected) -> Result<Self> {
        Ok(Self(json!(affected), ops::value_types_then_and_now(session, affected.id)?))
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
