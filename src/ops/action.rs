//! Planning an action, taking it, and exporting its trace.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::session::{NoArguments, Session};
use crate::{
    audit::Standing,
    decide::{
        action::{
            self, ActOptions, Outcome, TRACE, TraceBody,
            planning::{self, Advice, Planner, Problem, Trace},
        },
        playbook::{Disposition, RunOptions},
    },
    model::{Hash, Instant, Result},
    store::Sealed,
};

/// An action problem, and its inputs.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Posed {
    /// The problem's TOML itself, or the name of one that is offered.
    pub problem: String,
    /// Inputs, in place of their defaults.
    #[serde(default)]
    pub input: Map<String, Value>,
}

impl Posed {
    pub(crate) fn parse(&self, session: &Session) -> Result<Problem> {
        let text = session.offered().problems.get(&self.problem).unwrap_or(&self.problem);
        Problem::parse(text, &self.input).map_err(|error| error.at("problem"))
    }
}

/// The request of [`plan`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct PlanRequest {
    /// The problem.
    #[serde(flatten)]
    pub posed: Posed,
    /// Suppose that tools have made these reports, as pairs of tool and report.
    #[serde(default)]
    pub given: Vec<(String, String)>,
}

/// The reply of [`plan`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanReply {
    /// What the problem asks.
    pub question: String,
    /// The belief, each action and tool, and the next move.
    #[serde(flatten)]
    pub advice: Advice,
    /// The expected utility if the best tool is called first.
    pub value_with_tool: Option<f64>,
    /// The planner's doubts about policy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Weighs a problem's actions, and the information that could be bought first.
pub fn plan(session: &Session, request: PlanRequest) -> Result<PlanReply> {
    let problem = request.posed.parse(session)?;
    let mut planner = if problem.addresses().is_empty() {
        Planner::new(problem, &[])
    } else {
        let view = session.view()?;
        action::planner(problem, &mut view.inquiry(), view.valid())?
    };
    let given =
        Vec::from_iter(request.given.iter().map(|(tool, report)| (tool.as_str(), report.as_str())));
    let advice = planner.advise(&given)?;
    Ok(PlanReply {
        question: planner.problem.question.clone(),
        value_with_tool: advice.value_with_tool(),
        advice,
        warnings: planner.doubts(),
    })
}

/// The request of [`act`].
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ActRequest {
    /// The problem.
    #[serde(flatten)]
    pub posed: Posed,
    /// Put this action to the gate, in place of the planner's.
    pub propose: Option<String>,
    /// Tools that live in this process.
    #[serde(skip)]
    pub own: RunOptions,
}

/// A sealed trace.
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ActReply {
    /// Names it.
    pub id: Hash,
    /// Equal for equal runs.
    pub fingerprint: Hash,
    /// Its disposition, action and answer.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Every commitment, call and receipt, as [`trace`] exports them.
    pub trace: Value,
    /// Calls that failed, and the planner's doubts about policy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) run: Trace,
}

impl ActReply {
    pub(super) fn of(sealed: &Sealed) -> Result<Self> {
        let body = TraceBody::of(&sealed.record, TRACE)?;
        let failures = body.run.calls().filter_map(|call| {
            Some(format!("{} gave no result: {}", call.tool, call.failure.as_ref()?.message))
        });
        Ok(Self {
            id: sealed.id,
            fingerprint: body.fingerprint,
            trace: planning::export(sealed.id, &body.problem()?, &body.run),
            warnings: failures.collect(),
            outcome: body.outcome,
            run: body.run,
        })
    }
}

/// Commits, calls tools and acts within policy, and seals the trace whatever its disposition.
pub fn act(session: &Session, request: ActRequest) -> Result<ActReply> {
    let problem = request.posed.parse(session)?;
    let mut tools = request.own;
    tools.tools.extend(session.config_for(Some(&problem.source)).tools.tools);
    let current = session.times.given().is_none();
    let options = ActOptions { tools: &tools, proposed: request.propose.as_deref(), current };
    let (sealed, doubts) = action::act(&session.view()?, problem, &options)?;
    let mut reply = ActReply::of(&sealed)?;
    reply.warnings.extend(doubts);
    Ok(reply)
}

/// The request of [`trace`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct TraceRequest {
    /// A trace's id, or its first digits.
    pub id: String,
    /// Give OpenTelemetry spans, in OTLP JSON.
    #[serde(default)]
    pub otlp: bool,
}

/// Exports one trace.
pub fn trace(session: &Session, request: TraceRequest) -> Result<Value> {
    let Sealed { id, recorded, record, .. } = session.view()?.sealed(&request.id)?;
    let body = TraceBody::of(&record, TRACE)?;
    Ok(match request.otlp {
        true => planning::otlp(id, recorded, &body.problem()?, &body.run),
        false => planning::export(id, &body.problem()?, &body.run),
    })
}

/// The reply of [`traces`].
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TracesReply {
    /// Oldest first.
    pub traces: Vec<TraceSummary>,
    /// How many took an action.
    pub acted: u32,
    /// How many of those are covered.
    pub covered: u32,
    /// The one over the other.
    pub receipt_coverage: Option<f64>,
}

/// A trace as one entry of a list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TraceSummary {
    /// Names it.
    pub id: Hash,
    /// The problem's name.
    pub problem: String,
    /// When it was sealed.
    pub decided: Instant,
    /// Whether its action was released.
    pub disposition: Disposition,
    /// The action.
    pub decision: Option<String>,
    /// Whether that had a commitment, a valid receipt, a permit and a read-back.
    pub covered: bool,
    /// What has become of it.
    pub standing: Standing,
}

/// Lists the traces, with their receipt coverage.
pub fn traces(session: &Session, _: NoArguments) -> Result<TracesReply> {
    let mut reply = TracesReply::default();
    let view = session.view()?;
    for sealed in view.records_of_kind(TRACE)? {
        let TraceBody { playbook, run, .. } = TraceBody::of(&sealed.record, TRACE)?;
        reply.acted += u32::from(run.action().is_some() || run.read_back.is_some());
        reply.covered += u32::from(run.covered());
        reply.traces.push(TraceSummary {
            id: sealed.id,
            problem: playbook.name,
            decided: sealed.recorded,
            disposition: run.disposition,
            decision: run.action().map(String::from),
            covered: run.covered(),
            standing: view.standing(&sealed)?.0,
        });
    }
    reply.receipt_coverage =
        (reply.acted > 0).then(|| f64::from(reply.covered) / f64::from(reply.acted));
    Ok(reply)
}
