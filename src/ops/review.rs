//! Reviewing judgments: memos, annotations, diffs and queries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    decisions::annotations_of,
    judge::{Drafted, IfValid, examine},
    session::{NoArguments, Session},
};
use crate::{
    decide::{
        judgment::{
            ChallengeState, Conflict, Filter, Match, Reviewer,
            reasoning::{self, Annotation, Judgment, Kind, Node, Objection, Stance, memo::Memo},
        },
        playbook::Disposition,
    },
    model::{Error, Hash, Result},
};

const DEFAULT_APPROVALS: usize = 5;

/// Names a sealed judgment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct JudgmentRequest {
    /// Its id; or the name of a case, for its latest.
    pub id: String,
}

/// The request of [`memo`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct MemoRequest {
    /// A judgment's id or a case's name; or a record that is not sealed.
    pub id: Value,
    /// One self-contained HTML page, in place of Markdown.
    #[serde(default)]
    pub html: bool,
}

/// The reply of [`memo`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoReply {
    /// The whole document.
    pub memo: String,
}

/// Writes the memo of a judgment or a draft.
pub fn memo(session: &Session, request: MemoRequest) -> Result<IfValid<MemoReply>> {
    let write = |memo: Memo| {
        IfValid::Valid(MemoReply { memo: if request.html { memo.html() } else { memo.markdown() } })
    };
    let Some(id) = request.id.as_str() else {
        let examined = examine(session, &request.id)?;
        if !examined.faults.is_empty() {
            return Ok(examined.into());
        }
        let unchecked = examined.unchecked.iter().map(|what| format!(" Not checked: {what}."));
        let status = format!("A draft, not sealed.{}", String::from_iter(unchecked));
        return Ok(write(Memo {
            record: &examined.record,
            status,
            transcript: &[],
            annotations: &[],
            objections: &[],
        }));
    };
    let view = session.view()?;
    let judged = view.judgment(id)?;
    let (sealed, body) = (&judged.sealed, &judged.body);
    let mut status = format!(
        "Judgment {} by {}, sealed {}: {}.",
        sealed.id.short(),
        body.proceedings.author,
        sealed.recorded.date(),
        body.outcome.disposition
    );
    if body.outcome.disposition != Disposition::Accept {
        status += &format!(" {}", body.outcome.answer);
    }
    let last = view.judgment(&judged.record.case)?.sealed.id;
    if let (standing, _) = view.standing(sealed)?
        && !standing.is_live()
        && last == sealed.id
    {
        status += &format!(" It has since been {standing}.");
    }
    if last != sealed.id {
        status += &format!(" It has since been regenerated as {}.", last.short());
    }
    let annotations = &annotations_of(&view, &judged)?;
    Ok(write(Memo {
        record: &judged.record,
        status,
        transcript: &body.proceedings.transcript,
        annotations,
        objections: &view.objections_to(&judged)?,
    }))
}

/// Gives the record to regenerate from: as sealed, with reviewers' objections as open questions.
pub fn judgment_record(session: &Session, request: JudgmentRequest) -> Result<Drafted> {
    let view = session.view()?;
    Ok(Drafted { record: view.to_answer(&view.judgment(&request.id)?)?, warnings: Vec::new() })
}

/// The reply of [`annotations`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AnnotationsReply {
    /// Oldest first.
    pub annotations: Vec<Annotation>,
    /// The rejections and push-backs on it and on those that it regenerates, open or not.
    pub objections: Vec<Objection>,
}

/// Lists what reviewers said of a judgment.
pub fn annotations(session: &Session, request: JudgmentRequest) -> Result<AnnotationsReply> {
    let view = session.view()?;
    let judged = view.judgment(&request.id)?;
    Ok(AnnotationsReply {
        annotations: annotations_of(&view, &judged)?,
        objections: view.objections_to(&judged)?,
    })
}

/// The request of [`annotate`].
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct AnnotateRequest {
    /// A judgment's id, or a case's name.
    pub id: String,
    /// The node's id.
    pub node: String,
    /// What the reviewer makes of it.
    pub verdict: Stance,
    /// Why. It is needed except to approve.
    pub note: Option<String>,
    /// The reviewer's name, if the store's owner reviews.
    #[serde(skip)]
    pub by: Option<String>,
    /// Makes a retry safe: one annotation with one key is sealed once.
    pub key: Option<String>,
}

/// The reply of [`annotate`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AnnotateReply {
    /// The id of the annotation's own record.
    pub id: Hash,
    /// The judgment that it is about.
    pub judgment: Hash,
    /// What it says.
    pub annotation: Annotation,
}

/// Approves, rejects, pushes back on or notes a node, in the reader's name.
pub fn annotate(session: &Session, request: AnnotateRequest) -> Result<AnnotateReply> {
    let AnnotateRequest { id, node, verdict, note, by, key } = request;
    let reviewer = match (session.reader.name(), by) {
        (Some(name), None) => name.into(),
        (None, Some(name)) => name,
        (None, None) if session.client.is_some() => "the owner".into(),
        _ => return Err(Error::input("name the reviewer either as the reader or with `by`")),
    };
    let view = session.present()?;
    let judged = view.judgment(&id)?;
    let annotation = Annotation { reviewer, node, verdict, note };
    let id = view.annotate(&judged, &annotation, key.as_deref())?.id;
    Ok(AnnotateReply { id, judgment: judged.sealed.id, annotation })
}

/// The request of [`compare_judgments`]. Each side is an id, a case's name, or a record.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CompareJudgmentsRequest {
    /// The later one.
    pub id: Value,
    /// The earlier one. The default is the judgment that the later one regenerates.
    pub against: Option<Value>,
}

/// The reply of [`compare_judgments`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CompareJudgmentsReply {
    /// What differs.
    #[serde(flatten)]
    pub diff: reasoning::Diff,
    /// The id of the earlier one, if it is sealed.
    pub against: Option<Hash>,
    /// The disposition of the earlier and of the later, if both are sealed.
    pub dispositions: Option<[Disposition; 2]>,
    /// Each challenge that the earlier one had not answered, with the later one's `response`.
    pub objections: Vec<Node>,
}

/// Shows how a record differs from the last of its case, or from another.
pub fn compare_judgments(
    session: &Session,
    request: CompareJudgmentsRequest,
) -> Result<CompareJudgmentsReply> {
    let after = Side::of(session, &request.id)?;
    let earlier = request.against.or(after.regenerates.map(Value::from)).ok_or_else(|| {
        Error::input("it is the first judgment of its case")
            .with_hint("name another to compare it with")
    })?;
    let before = Side::of(session, &earlier)?;
    let is_news = |node: &&Node| {
        let earlier = before.record.node(&node.id);
        node.challenge.is_some()
            && earlier.is_none_or(|it| it.is_open() || it.response != node.response)
    };
    Ok(CompareJudgmentsReply {
        dispositions: before.disposition.zip(after.disposition).map(Into::into),
        objections: after.record.nodes.iter().filter(is_news).cloned().collect(),
        diff: reasoning::Diff::between(&before.record, &after.record),
        against: before.id,
    })
}

struct Side {
    id: Option<Hash>,
    disposition: Option<Disposition>,
    record: Judgment,
    /// The name of the judgment that it follows.
    regenerates: Option<String>,
}

impl Side {
    fn of(session: &Session, named: &Value) -> Result<Self> {
        if let Some(id) = named.as_str() {
            let judged = session.view()?.judgment(id)?;
            let regenerates = judged.body.proceedings.follows.map(|id| id.to_string());
            let id = Some(judged.sealed.id);
            let disposition = Some(judged.body.outcome.disposition);
            return Ok(Self { id, disposition, record: judged.record, regenerates });
        }
        let (mut record, faults) = reasoning::parse(named);
        if let Some(fault) = faults.first() {
            return Err(Error::input(fault.to_string()));
        }
        if record.nodes.iter().any(|node| node.citation().is_some() && node.captured.is_none()) {
            record = examine(session, named)?.record;
        }
        Ok(Self { id: None, disposition: None, regenerates: Some(record.case.clone()), record })
    }
}

/// The request of [`judgment_nodes`].
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct NodesRequest {
    /// Only nodes of this type.
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    /// Confidence below this, from 0 to 1.
    pub below: Option<f64>,
    /// Resting on this paragraph or source.
    pub standard: Option<String>,
    /// With a challenge in this state.
    pub challenge: Option<ChallengeState>,
    /// With a reviewer's objection that is still open.
    #[serde(default)]
    pub objected: bool,
    /// Also search judgments that have since been regenerated.
    #[serde(default)]
    pub all: bool,
}

/// The reply of [`judgment_nodes`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NodesReply {
    /// Each with its judgment and case.
    pub nodes: Vec<Match>,
}

/// Lists nodes across judgments.
pub fn judgment_nodes(session: &Session, request: NodesRequest) -> Result<NodesReply> {
    let NodesRequest { kind, below, standard, challenge, objected, all } = request;
    if below.is_some_and(|limit| !(0.0..=1.0).contains(&limit)) {
        return Err(Error::input("a confidence is from 0 to 1").at_option("below"));
    }
    Ok(NodesReply {
        nodes: session.view()?.judgment_nodes(&Filter {
            kind,
            below,
            standard,
            challenge,
            objected,
            all,
        })?,
    })
}

/// The reply of [`conflicts`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ConflictsReply {
    /// Each paragraph, with the conclusions that differ.
    pub conflicts: Vec<Conflict>,
}

/// Lists cases that reach opposite conclusions on one paragraph.
pub fn conflicts(session: &Session, _: NoArguments) -> Result<ConflictsReply> {
    Ok(ConflictsReply { conflicts: session.view()?.conflicts()? })
}

/// The request of [`reviewers`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ReviewersRequest {
    /// How many approvals without an objection it takes to be flagged. The default is 5.
    pub min: Option<usize>,
}

/// The reply of [`reviewers`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewersReply {
    /// By name.
    pub reviewers: Vec<Reviewer>,
}

/// Shows what each reviewer has approved and objected to.
pub fn reviewers(session: &Session, request: ReviewersRequest) -> Result<ReviewersReply> {
    Ok(ReviewersReply {
        reviewers: session.view()?.reviewers(request.min.unwrap_or(DEFAULT_APPROVALS))?,
    })
}
