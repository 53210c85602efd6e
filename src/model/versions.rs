//! The versions of each component that a decision depends on.
//!
//! A decision records their names, and its replay runs those versions. So a change that could move
//! a result never edits a version: it adds a variant here, and an arm wherever that enum is matched.

use serde_json::{Value, json};

use super::{Error, Record, Result};

/// The versions of one component that this release can run.
pub trait Component: Copy + PartialEq + 'static {
    /// Its key in a record's `versions`.
    const KEY: &str;
    /// Oldest first.
    const ALL: &[Self];

    fn name(self) -> &'static str;

    /// The version that new decisions use.
    fn newest() -> Self {
        #[cfg(test)]
        if !BUMPED.with_borrow(|bumped| bumped.contains(&Self::KEY)) {
            return Self::ALL[Self::ALL.len() - 2];
        }
        Self::ALL[Self::ALL.len() - 1]
    }

    fn named(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|version| version.name() == name).ok_or_else(|| {
            let known = Vec::from_iter(Self::ALL.iter().map(|version| version.name()));
            Error::unsupported(format!("{name} is unsupported")).with_hint(format!(
                "this release has {}; use the release that sealed it",
                known.join(", ")
            ))
        })
    }

    /// The version that a record's `versions` names, or the first if it names none. A decision that
    /// never `used` the component is not held up by a version that this release lacks.
    fn recorded(versions: &Value, used: bool) -> Result<Self> {
        let named = match &versions[Self::KEY] {
            Value::Null => Ok(Self::ALL[0]),
            Value::String(name) => Self::named(name),
            other => Self::named(&other.to_string()),
        };
        if used { named } else { Ok(named.unwrap_or_else(|_| Self::newest())) }
    }
}

#[cfg(test)]
thread_local! {
    /// The keys of the components whose test version is their newest, on this thread.
    pub static BUMPED: std::cell::RefCell<Vec<&'static str>> = Default::default();
}

/// Under test, each component has one more version, which behaves differently.
macro_rules! component {
    ($(#[$doc:meta])* $enum:ident, $key:literal, $($variant:ident = $name:literal),+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $enum {
            $($variant,)+
            #[cfg(test)]
            Test,
        }

        impl Component for $enum {
            const KEY: &str = $key;
            const ALL: &[Self] = &[$(Self::$variant,)+ #[cfg(test)] Self::Test];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                    #[cfg(test)]
                    Self::Test => concat!($key, "/test"),
                }
            }
        }
    };
}

component! {
    /// How an expression is parsed and evaluated. The second limits templates and steps, and has named
    /// zones, vast numbers and functions in values.
    EvaluatorVersion, "evaluator", Feel1 = "feel/1", Feel2 = "feel/2"
}
component! {
    /// How a citation comes to an address. The first looks up its number; the second also walks
    /// the outline, follows a pin to a new number, and holds it to its lead-ins.
    CitationsVersion, "citations", Keys = "citations/1", Walk = "citations/2"
}
component! {
    /// How text becomes terms. The second knows more languages and scripts, signs and abbreviations.
    AnalyserVersion, "analyser", Snowball1 = "snowball/1", Snowball2 = "snowball/2"
}
component! {
    /// How terms become scores. The second also weighs word order, headings and meaning.
    ScorerVersion, "scorer", Bm25 = "bm25/1", InContext = "bm25/2"
}
component! {
    /// The stages of a playbook's run, and all that they record. The second abstains on an
    /// instant whose day is in doubt.
    PipelineVersion, "pipeline", Pipeline1 = "pipeline/1", Pipeline2 = "pipeline/2"
}
component! {
    /// The planner, and all that a trace or a lab report records.
    ActionVersion, "action", Action1 = "action/1"
}
component! {
    /// The validation of a judgment, and its checks.
    JudgmentVersion, "judgment", Judgment1 = "judgment/1"
}

/// The components of a read: how it resolves a citation, and how it searches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReadMethod {
    pub citations: CitationsVersion,
    pub analyser: AnalyserVersion,
    pub scorer: ScorerVersion,
}

impl ReadMethod {
    pub fn newest() -> Self {
        Self {
            citations: Component::newest(),
            analyser: Component::newest(),
            scorer: Component::newest(),
        }
    }

    /// The method of `record`'s searches. One that made none has no method that can be unsupported.
    pub fn of(record: &Record) -> Result<Self> {
        let versions = &record.body["versions"];
        Ok(Self {
            citations: Component::recorded(
                versions,
                record.reads.iter().any(|it| it.get.is_some()),
            )?,
            analyser: Component::recorded(versions, record.has_searched())?,
            scorer: Component::recorded(versions, record.has_searched())?,
        })
    }

    pub fn to_json(self) -> Value {
        json!({"citations": self.citations.name(), "analyser": self.analyser.name(), "scorer": self.scorer.name()})
    }
}
