//! Finding decisions, and looking into one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    action::ActReply,
    lab::LabReply,
    paging::{Page, Paging},
    session::{DecisionRequest, Session},
};
use crate::{
    audit::{Closed, Decision, Hindsight, Standing, Verdict, replay::scope_of},
    decide::{
        action::{LAB, TRACE},
        judgment::{
            self, Judged,
            reasoning::{Annotation, Objection},
        },
        playbook::{Disposition, Manifest},
    },
    model::{Error, Hash, Instant, Moment, Read, Result, Scope},
    rules::plain_json,
    store::{DecisionFilter, Sealed, View},
};

/// Which decisions. What is left out does not narrow the list.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Which {
    /// Only the decision whose id starts so.
    pub id: Option<String>,
    /// Only decisions of the playbook with this name.
    pub playbook: Option<String>,
    /// Only decisions with these inputs, by dotted name.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// Only decisions with this value in any input, such as a claim's number.
    pub value: Option<String>,
    /// Only decisions sealed with this disposition, such as ACCEPT.
    pub disposition: Option<String>,
    /// Only decisions sealed with this word of the playbook's.
    pub decision: Option<String>,
    /// Only decisions with this standing.
    pub standing: Option<Standing>,
    /// Only decisions sealed at or after this time.
    pub since: Option<String>,
    /// Only decisions sealed by this time; a date means its end.
    pub until: Option<String>,
    /// Only decisions that this reader has closed. The store's owner is `the owner`.
    pub closed_by: Option<String>,
    /// Only decisions closed on the evidence of this commit: the `seen` of their closing.
    pub closed_on: Option<u64>,
}

impl Which {
    pub(super) fn filter(self, session: &Session) -> Result<DecisionFilter> {
        let disposition = self.disposition.as_deref().map(str::parse::<Disposition>).transpose();
        let disposition = disposition.map_err(|error: Error| error.at_option("disposition"))?;
        Ok(DecisionFilter {
            id: self.id,
            value: self.value,
            playbook: self.playbook,
            inputs: self
                .input
                .into_iter()
                .map(|(name, value)| (name, plain_json(&value)))
                .collect(),
            disposition: disposition.map(|it| it.to_string()),
            decision: self.decision,
            standing: self.standing,
            closed_by: self.closed_by,
            closed_on: self.closed_on,
            since: session.times.read("since", &self.since)?.map(Moment::start),
            until: session.times.read("until", &self.until)?.map(Moment::last),
        })
    }
}

/// The request of [`decisions`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct DecisionsRequest {
    /// Only some decisions.
    #[serde(flatten)]
    pub which: Which,
    /// Start with the latest.
    #[serde(default)]
    pub latest_first: bool,
    /// Only a part of the list.
    #[serde(flatten)]
    pub paging: Paging,
}

/// The reply of [`decisions`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DecisionsReply {
    /// Oldest first, unless the latest were asked for first.
    pub manifests: Vec<DecisionSummary>,
    /// Where these lie in the whole list.
    #[serde(flatten)]
    pub page: Page,
}

/// A decision as one entry of a list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DecisionSummary {
    /// Names it.
    pub id: Hash,
    /// `manifest`, `judgment`, `trace` or `lab`.
    pub kind: String,
    /// The name of its playbook, pipeline or problem.
    pub playbook: String,
    /// What it was asked.
    pub input: Value,
    /// When it was sealed.
    pub decided: Instant,
    /// Who sealed it. Null for the store's owner.
    pub actor: Option<String>,
    /// What has become of it.
    pub standing: Standing,
    /// How it came out.
    #[serde(flatten)]
    pub verdict: Verdict,
}

impl DecisionSummary {
    pub(super) fn of(decision: &Decision) -> Self {
        Self {
            id: decision.sealed.id,
            kind: decision.sealed.record.kind.clone(),
            playbook: decision.name.clone(),
            input: decision.input().clone(),
            decided: decision.sealed.recorded,
            actor: decision.sealed.record.actor.clone(),
            standing: decision.standing,
            verdict: decision.verdict.clone(),
        }
    }
}

/// Lists the decisions that the reader may see.
pub fn decisions(session: &Session, request: DecisionsRequest) -> Result<DecisionsReply> {
    let DecisionsRequest { which, latest_first, paging } = request;
    let view = session.view()?;
    let found = view.decided(&which.filter(session)?)?;
    let places = paging.places();
    let last = (found.len() as usize).saturating_sub(1);
    let ranks = (places.start..places.end.min(found.len() as usize))
        .map(|place| if latest_first { last - place } else { place });
    let decisions = view.decisions_at(ranks.filter_map(|rank| found.select(rank as u64)));
    Ok(DecisionsReply {
        manifests: decisions.map(|it| Ok(DecisionSummary::of(&it?))).collect::<Result<_>>()?,
        page: Page::of(paging, found.len(), view.pin().commit),
    })
}

/// The reply of [`decision`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DecisionReply {
    /// The record, as the operation that sealed it reported it.
    #[serde(flatten)]
    pub record: SealedRecord,
    /// Its kind, such as `manifest`.
    pub kind: String,
    /// What has become of it. Null for a record that decides nothing.
    pub standing: Option<Standing>,
    /// The commit as of which this is told: the `seen` of a ruling or a closing.
    pub at_commit: u64,
    /// What fixed its view, if it had one.
    pub scope: Option<Scope>,
    /// All that it read.
    pub reads: Vec<Read>,
    /// What reviewers have made of it, oldest first.
    pub closings: Vec<Closed>,
    /// For a judgment, what reviewers said of its nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Vec<Annotation>>,
    /// For a judgment, reviewers' objections to it and to those that it regenerates.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objections: Vec<Objection>,
    /// If it waits for a ruling, and this reader cannot release it: why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bar_to_release: Option<String>,
    /// The later decisions that carry on from it, or that regenerate its case.
    pub followed_by: Vec<Hash>,
    /// None for a record that decides nothing.
    #[serde(skip)]
    pub(crate) summary: Option<DecisionSummary>,
}

/// A sealed record of any kind.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum SealedRecord {
    /// A run of a playbook, or a declared decision.
    Manifest(Box<Manifest>),
    /// A judgment.
    Judgment(Box<Judged>),
    /// The trace of an action.
    Trace(Box<ActReply>),
    /// A lab report.
    #[schemars(with = "Map<String, Value>")]
    Lab(Box<LabReply>),
    /// Any other, as it was recorded.
    Other {
        /// Names it.
        id: Hash,
        /// The commit that sealed it.
        commit: u64,
        /// When that was.
        recorded: Instant,
        /// What it says.
        body: Value,
    },
}

/// Shows a decision or another sealed record in full. One that is forbidden looks absent.
pub fn decision(session: &Session, request: DecisionRequest) -> Result<DecisionReply> {
    let view = session.view()?;
    let sealed = view.sealed(&request.id)?;
    let decision = Decision::new(&view, sealed.clone())?;
    let mut later = view.linking(&sealed.id)?;
    later.retain(|it| it.record.kind == "manifest");
    let waiting = decision.as_ref().filter(|it| it.standing == Standing::Waiting);
    let mut reply = DecisionReply {
        kind: sealed.record.kind.clone(),
        scope: scope_of(&sealed.record),
        reads: sealed.record.reads.clone(),
        closings: decision.as_ref().map_or(Ok(Vec::new()), |it| view.closings_of(it))?,
        annotations: None,
        objections: Vec::new(),
        bar_to_release: waiting.map_or(Ok(None), |it| view.bar_to_release(it))?,
        followed_by: later.iter().map(|it| it.id).collect(),
        summary: decision.as_ref().map(DecisionSummary::of),
        standing: decision.as_ref().map(|it| it.standing),
        at_commit: view.pin().commit,
        record: SealedRecord::of(sealed)?,
    };
    if let SealedRecord::Judgment(judged) = &reply.record {
        reply.annotations = Some(annotations_of(&view, judged)?);
        reply.objections = view.objections_to(judged)?;
        let last = view.judgment(&judged.record.case)?.sealed.id;
        reply.followed_by.extend((last != judged.sealed.id).then_some(last));
    }
    Ok(reply)
}

pub(super) fn annotations_of(view: &View, judged: &Judged) -> Result<Vec<Annotation>> {
    Ok(view.annotations(judged)?.into_iter().map(|(_, annotation)| annotation).collect())
}

impl SealedRecord {
    fn of(sealed: Sealed) -> Result<Self> {
        Ok(match sealed.record.kind.as_str() {
            "manifest" => Self::Manifest(Manifest::from_sealed(sealed)?.into()),
            judgment::KIND => Self::Judgment(Judged::new(sealed)?.into()),
            TRACE => Self::Trace(ActReply::of(&sealed)?.into()),
            LAB => Self::Lab(LabReply::of(&sealed)?.into()),
            _ => Self::Other {
                id: sealed.id,
                commit: sealed.commit,
                recorded: sealed.recorded,
                body: sealed.record.body,
            },
        })
    }
}

/// Sets what a decision used beside what was knowable then and what is known now.
pub fn hindsight(session: &Session, request: DecisionRequest) -> Result<Hindsight> {
    session.view()?.hindsight(&request.id)
}
