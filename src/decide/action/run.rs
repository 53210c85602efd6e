//! Conducts a trace for real: commitments go to the log, and calls to the pipeline's tools.

use serde_json::{Value as Json, json};

use super::body::{COMMITMENT, CommitmentBody, Setting, TRACE};
use crate::{
    decide::{
        action::planning::{
            Call, Commitment, Failure, Planner, Problem, Request, Seal, World, conduct,
        },
        playbook::{
            RunOptions, ToolCall, ToolError, ToolErrorClass as Class,
            outside::{authorise, invoke},
        },
    },
    inquiry::Evidence,
    model::{ActionVersion, Error, Hash, Instant, Record, Result},
    rules::Contract,
    store::{AsOf, Sealed, View},
};

pub struct ActOptions<'a> {
    pub tools: &'a RunOptions,
    /// An action to put to the gate in place of the planner's.
    pub proposed: Option<&'a str>,
    /// The view is of the present, so its policy must still hold at the gate. An effect always
    /// needs that.
    pub current: bool,
}

/// Reads the problem's policy through `evidence`, and plans within it.
pub fn planner(problem: Problem, evidence: &mut dyn Evidence, valid: Instant) -> Result<Planner> {
    let reads = problem.addresses().into_iter().map(|address| evidence.get(address, valid));
    let reads = reads.collect::<Result<Vec<_>>>()?;
    Ok(match problem.version {
        ActionVersion::Action1 => Planner::new(problem, &reads),
        #[cfg(test)]
        ActionVersion::Test => Planner::new(Problem { max_calls: 0, ..problem }, &reads),
    })
}

/// Seals a trace whatever its disposition. Also gives the planner's doubts about policy.
pub fn act(view: &View, problem: Problem, options: &ActOptions) -> Result<(Sealed, Vec<String>)> {
    options.tools.validate()?;
    let mut inquiry = view.inquiry();
    let mut planner = planner(problem.clone(), &mut inquiry, view.valid())?;
    let policy = planner.policy_version();
    let mut live = Live { view, problem: &problem, options, policy, sealed: Vec::new() };
    let trace = conduct(&mut planner, options.proposed, &mut live)?;
    let (scope, valid, reads) = (view.scope(), view.valid(), inquiry.reads());
    let body = Setting { scope, valid, problem: &problem, reads }.trace(trace);
    let record = Record { links: live.sealed, ..Record::new(TRACE, &body) };
    Ok((inquiry.seal(record)?, planner.doubts()))
}

struct Live<'a> {
    view: &'a View,
    problem: &'a Problem,
    options: &'a ActOptions<'a>,
    policy: Hash,
    /// The commitments so far.
    sealed: Vec<Hash>,
}

impl Live<'_> {
    /// The same reader's view of this moment. Its clock is the log's, which never runs backwards.
    fn present(&self) -> Result<View> {
        self.view.store().view(self.view.scope().access.to_reader(), AsOf::now())
    }

    fn key(&self, request: &Request, acts: bool) -> String {
        let Problem { name, input, .. } = self.problem;
        match self.sealed.last() {
            // Holding the commitment's id, the tool is a witness that it came first.
            Some(commitment) if !acts => commitment.to_string(),
            // A run that is repeated after a crash must not act twice.
            _ => {
                let call = json!([name, input, request.tool, request.arguments]);
                Hash::of_json("idempotency key", &call).to_string()
            }
        }
    }
}

impl World for Live<'_> {
    fn commit(&mut self, commitment: &Commitment) -> Result<Seal> {
        let mut salt = Hash([0; 32]);
        getrandom::fill(&mut salt.0)
            .map_err(|cause| Error::unavailable(format!("no random salt can be had: {cause}")))?;
        let body = CommitmentBody {
            digest: commitment.digest(salt),
            commitment: self.problem.addresses().is_empty().then(|| commitment.clone()),
        };
        let links = Vec::from_iter(self.sealed.last().copied());
        let sealed =
            self.view.inquiry().seal(Record { links, ..Record::new(COMMITMENT, &body) })?;
        self.sealed.push(sealed.id);
        Ok(Seal { id: sealed.id, commit: sealed.commit, recorded_at: sealed.recorded, salt })
    }

    fn call(&mut self, request: &Request, acts: bool) -> Result<Call> {
        let called_at = self.present()?.scope().known;
        let found = self.options.tools.tools.iter().find(|(info, _)| info.name == request.tool);
        let missing =
            || ToolError::new(Class::Unavailable, format!("no tool is named {}", request.tool));
        let result = found.ok_or_else(missing).and_then(|(info, tool)| {
            let contract =
                Contract { effects: self.problem.effects.clone(), ..Contract::default() };
            authorise(&contract, info.effect.as_deref())?;
            let call = ToolCall {
                arguments: request.arguments.clone(),
                idempotency_key: self.key(request, acts),
                timeout: request.timeout.map_or(info.timeout, |limit| limit.min(info.timeout)),
            };
            invoke(info, tool, call)
        });
        let failure = |error: &ToolError| Failure {
            class: error.class.to_string(),
            message: error.message.clone(),
        };
        Ok(Call {
            tool: request.tool.clone(),
            version: found.map(|(info, _)| info.version.clone()),
            arguments: request.arguments.clone(),
            called_at,
            returned_at: self.present()?.scope().known.max(called_at),
            failure: result.as_ref().err().map(failure),
            reply: result.unwrap_or(Json::Null),
        })
    }

    fn policy_changed(&mut self, has_effect: bool) -> Result<bool> {
        if !self.options.current && !has_effect {
            return Ok(false);
        }
        let now = self.present()?;
        let planner = planner(self.problem.clone(), &mut now.inquiry(), now.valid())?;
        Ok(planner.policy_version() != self.policy)
    }
}
