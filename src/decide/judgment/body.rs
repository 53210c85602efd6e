//! A sealed judgment, and how its outcome follows from its record. See `docs/judgments.md`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::capture::{Capture, capture};
use crate::{
    decide::judgment::reasoning::{self, Fault, Graph, Judgment, Kind, Node, Turn},
    inquiry::{Evidence, Frozen},
    model::{
        Address, CitationsVersion, Component, Error, EvaluatorVersion, Hash, Instant,
        JudgmentVersion, Record, Result, Scope, canonical,
    },
    rules::{Disposition, feel},
    store::Sealed,
};

pub const KIND: &str = "judgment";

/// What happened. All else in a [`Body`] follows from this and the evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proceedings {
    /// Without captured text, which the reads hold, so that erasure reaches it.
    pub record: Judgment,
    pub author: String,
    /// Whether a model or a program had the last word for the author.
    pub automated: bool,
    pub transcript: Vec<Turn>,
    /// Why the adversary did not finish, if it did not.
    pub cut_short: Option<String>,
    /// The judgment that this one regenerates.
    pub follows: Option<Hash>,
    /// Read only so that the record carries the labels of what its author was shown.
    pub shown: Vec<(Address, Instant)>,
    /// Names the request, if it came with an idempotency key.
    pub request: Option<Hash>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    pub scope: Scope,
    pub valid: Instant,
    pub playbook: Json,
    pub input: Json,
    pub versions: Json,
    pub proceedings: Proceedings,
    pub outcome: Outcome,
    pub rests_on: BTreeMap<Address, Resting>,
    pub fingerprint: Hash,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub disposition: Disposition,
    /// The conclusions' own words, whether or not they may be released.
    pub decision: Option<String>,
    /// Thresholds by id.
    pub values: Map<String, Json>,
    pub question: String,
    pub answer: String,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub id: String,
    pub passed: bool,
    pub detail: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Resting {
    pub nodes: Vec<String>,
    pub conclusions: Vec<String>,
}

impl Body {
    /// Reads the record's sources from `evidence`, and works out the rest.
    pub fn derive(
        scope: Scope,
        proceedings: Proceedings,
        evidence: &mut dyn Evidence,
    ) -> Result<Self> {
        let versions = json!({
            "citations": CitationsVersion::newest().name(),
            "evaluator": EvaluatorVersion::newest().name(),
            "judgment": JudgmentVersion::newest().name(),
        });
        Self::derive_under(versions, scope, proceedings, evidence)
    }

    fn derive_under(
        versions: Json,
        scope: Scope,
        mut proceedings: Proceedings,
        evidence: &mut dyn Evidence,
    ) -> Result<Self> {
        let evaluates = proceedings.record.nodes.iter().any(|node| node.expression.is_some());
        let evaluator = EvaluatorVersion::recorded(&versions, evaluates)?;
        let Capture { mut faults, readers, stale } = capture(&mut proceedings.record, evidence)?;
        for (address, valid) in &proceedings.shown {
            evidence.get(address.as_str(), *valid)?;
        }
        faults.extend(reasoning::validate(&proceedings.record, evaluator));
        let outcome = match JudgmentVersion::recorded(&versions, true)? {
            JudgmentVersion::Judgment1 => outcome(&proceedings, &faults, &stale),
            #[cfg(test)]
            JudgmentVersion::Test => outcome(&proceedings, &[], &stale),
        };
        let graph = Graph::new(&proceedings.record);
        let rests_on = BTreeMap::from_iter(readers.iter().map(|(address, readers)| {
            let nodes = graph.resting_on(readers.iter().map(String::as_str));
            let conclusions = nodes.iter().filter(|node| node.kind == Kind::Conclusion);
            let conclusions = conclusions.map(|node| node.id.clone()).collect();
            let nodes = nodes.iter().map(|node| node.id.clone()).collect();
            (address.clone(), Resting { nodes, conclusions })
        }));
        let record = &mut proceedings.record;
        for captured in record.nodes.iter_mut().filter_map(|node| node.captured.as_mut()) {
            (captured.text, captured.data) = (None, None);
        }
        Ok(Self {
            scope,
            valid: record.valid.parse()?,
            playbook: json!({"name": KIND}),
            input: json!({"case": record.case, "question": record.question}),
            versions,
            fingerprint: Hash::of_json(
                "fingerprint",
                &json!({"record": record, "outcome": outcome}),
            ),
            proceedings,
            outcome,
            rests_on,
        })
    }

    fn of(record: &Record) -> Result<Self> {
        // A later release may have changed the rest of the body.
        JudgmentVersion::recorded(&record.body["versions"], true)?;
        record.body()
    }
}

/// The body that a sealed judgment should have, given `evidence`. No author or adversary is asked.
pub fn rederive(record: &Record, evidence: &mut dyn Evidence) -> Result<Json> {
    let Body { versions, scope, proceedings, .. } = Body::of(record)?;
    Ok(canonical::to_value(&Body::derive_under(versions, scope, proceedings, evidence)?))
}

fn outcome(proceedings: &Proceedings, faults: &[Fault], stale: &[String]) -> Outcome {
    use Disposition::{Abstain, Accept, Escalate, Revise};
    let Proceedings { record, automated, cut_short, .. } = proceedings;
    let ids = |which: fn(&Node) -> bool| {
        Vec::from_iter(record.nodes.iter().filter(|node| which(node)).map(|node| node.id.clone()))
    };
    let unanswered = ids(Node::is_unanswered_challenge);
    let open = ids(|node| node.is_open() && !node.is_unanswered_challenge());
    let uneasy = ids(|node| node.in_comfort_zone == Some(false));
    // An automated author has had its chances, so what it left undone goes to a person.
    let undone = if *automated { Escalate } else { Revise };
    let faults = Vec::from_iter(faults.iter().map(Fault::to_string));
    let conditions = [
        ("valid_record", "The record is not valid", faults, undone),
        ("sources_current", "Resting on a STALE parameter", stale.to_vec(), Abstain),
        ("challenges_answered", "Challenges to answer", unanswered, undone),
        (
            "adversary_finished",
            "The adversary did not finish",
            Vec::from_iter(cut_short.clone()),
            Escalate,
        ),
        ("questions_settled", "Questions for a reviewer", open, Escalate),
        ("in_comfort_zone", "Outside the comfort zone", uneasy, Escalate),
    ];
    let failed = conditions.iter().find(|(_, _, against, _)| !against.is_empty());
    let disposition = failed.map_or(Accept, |(.., disposition)| *disposition);
    let checks = Vec::from_iter(conditions.iter().map(|(id, lead, against, _)| {
        let passed = against.is_empty();
        let detail =
            if passed { String::new() } else { format!("{lead}: {}.", against.join("; ")) };
        Check { id: id.to_string(), passed, detail }
    }));
    let conclusions = || record.of_kind(Kind::Conclusion);
    let answer: Vec<&str> = match disposition {
        Accept => conclusions().map(|node| &*node.text).collect(),
        _ => checks.iter().filter(|check| !check.passed).map(|check| &*check.detail).collect(),
    };
    let decisions = Vec::from_iter(conclusions().filter_map(|node| node.decision.as_deref()));
    let values = record.of_kind(Kind::Threshold).filter_map(|node| {
        Some((node.id.clone(), feel::Value::from_json(node.value.as_ref()?).to_json()))
    });
    Outcome {
        disposition,
        decision: (!decisions.is_empty()).then(|| decisions.join(", ")),
        values: values.collect(),
        question: record.question.clone(),
        answer: answer.join(" "),
        checks,
    }
}

/// A judgment as sealed in the log.
#[derive(Clone, Debug)]
pub struct Judged {
    pub(crate) sealed: Sealed,
    pub body: Body,
    /// The record with its captured text.
    pub record: Judgment,
}

impl Judged {
    pub(crate) fn new(sealed: Sealed) -> Result<Self> {
        if sealed.record.kind != KIND {
            let (id, kind) = (sealed.id.short(), &sealed.record.kind);
            return Err(Error::input(format!("{id} is a record of kind {kind}, not a judgment")));
        }
        let body = Body::of(&sealed.record)?;
        let mut record = body.proceedings.record.clone();
        capture(&mut record, &mut Frozen::new(sealed.record.reads.clone()))?;
        Ok(Self { sealed, body, record })
    }
}

/// A sealed judgment.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SealedJudgment")]
struct Shown<'a> {
    id: Hash,
    kind: &'a str,
    fingerprint: Hash,
    case: &'a str,
    #[serde(flatten)]
    outcome: &'a Outcome,
    valid: Instant,
    commit: u64,
    recorded: Instant,
    author: &'a str,
    follows: Option<Hash>,
    record: &'a Judgment,
    transcript: &'a [Turn],
    rests_on: &'a BTreeMap<Address, Resting>,
}

crate::model::shown_as!(Judged, Shown, |Judged { sealed, body, record }| Shown {
    id: sealed.id,
    kind: KIND,
    fingerprint: body.fingerprint,
    case: &record.case,
    outcome: &body.outcome,
    valid: body.valid,
    commit: sealed.commit,
    recorded: sealed.recorded,
    author: &body.proceedings.author,
    follows: body.proceedings.follows,
    record,
    transcript: &body.proceedings.transcript,
    rests_on: &body.rests_on,
});

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AsOf, ErrorKind, Reader, model::versions::BUMPED, testing::store};

    #[test]
    fn a_judgment_is_derived_again_under_the_versions_that_it_names() {
        let (_dir, store) = store();
        let view = store.view(Reader::owner(), AsOf::now()).unwrap();
        let example = include_str!("../../../docs/examples/revenue/record.json");
        let judge = || {
            let mut example: Json = serde_json::from_str(example).unwrap();
            // The test evaluator differs in truth values alone.
            let nodes = example["nodes"].as_array_mut().unwrap();
            let threshold = nodes.iter_mut().find(|node| node["id"] == "t1").unwrap();
            threshold["expression"] = "1 < 2".into();
            threshold["value"] = true.into();
            let record = reasoning::parse(&example).0;
            let proceedings = json!({"record": record, "author": "a", "automated": false, "transcript": [], "shown": []});
            let proceedings = serde_json::from_value(proceedings).unwrap();
            Record::new(
                KIND,
                &Body::derive(view.scope().clone(), proceedings, &mut view.inquiry()).unwrap(),
            )
        };
        let old = judge();
        for component in ["evaluator", "judgment"] {
            BUMPED.set(vec![component]);
            let mut new = judge();
            assert_ne!(new.body["outcome"], old.body["outcome"], "{component}");
            for record in [&old, &new] {
                assert_eq!(rederive(record, &mut view.inquiry()).unwrap(), record.body);
            }
            new.body["versions"][component] = "later/9".into();
            assert_eq!(
                rederive(&new, &mut view.inquiry()).unwrap_err().kind(),
                ErrorKind::Unsupported
            );
        }
    }
}
