//! Conducts a trace again from its recorded replies, and checks its commitments against the log.

use std::vec::IntoIter;

use serde_json::Value as Json;

use super::{
    body::{COMMITMENT, CommitmentBody, Setting, TRACE, TraceBody},
    planner,
};
use crate::{
    decide::action::planning::{Call, Commitment, Request, Seal, World, conduct},
    inquiry::Evidence,
    model::{Error, Instant, Record, Result, canonical},
    store::{Sealed, View},
};

/// The body that a trace should have: posteriors, validity, the permitted action and its release.
pub fn rederive(record: &Record, evidence: &mut dyn Evidence) -> Result<Json> {
    let body = TraceBody::of(record, TRACE)?;
    let seals = Vec::from_iter(body.run.commitments().map(|(_, seal)| seal.clone()));
    if !seals.iter().map(|seal| &seal.id).eq(&record.links) {
        return Err(Error::input("the trace does not link to the commitments that it names"));
    }
    let mut recorded = Recorded {
        seals: seals.into_iter(),
        calls: Vec::from_iter(body.run.calls().cloned()).into_iter(),
        policy_changed: body.run.policy_changed,
        committed: Instant::MIN,
    };
    let mut planner = planner(body.problem()?, evidence, body.valid)?;
    let trace = conduct(&mut planner, body.run.proposed.as_deref(), &mut recorded)?;
    let (scope, valid, reads) = (&body.scope, body.valid, evidence.reads());
    Ok(canonical::to_value(
        &Setting { scope, valid, problem: &planner.problem, reads }.trace(trace),
    ))
}

struct Recorded {
    seals: IntoIter<Seal>,
    calls: IntoIter<Call>,
    policy_changed: bool,
    committed: Instant,
}

impl World for Recorded {
    fn commit(&mut self, _: &Commitment) -> Result<Seal> {
        let missing = || Error::input("the plan calls for a commitment that was never made");
        let seal = self.seals.next().ok_or_else(missing)?;
        self.committed = seal.recorded_at;
        Ok(seal)
    }

    fn call(&mut self, Request { tool, arguments, .. }: &Request, _: bool) -> Result<Call> {
        match self.calls.next().filter(|call| (&call.tool, &call.arguments) == (tool, arguments)) {
            None => Err(Error::input(format!("the plan calls {tool}, and the trace did not"))),
            Some(call) if call.called_at < self.committed => {
                Err(Error::input(format!("{tool} was called before its commitment was sealed")))
            }
            Some(call) => Ok(call),
        }
    }

    fn policy_changed(&mut self, _: bool) -> Result<bool> {
        Ok(self.policy_changed)
    }
}

/// Where the commitments of a trace are not the ones in the log, in that order and at those times.
pub fn commitment_faults(view: &View, trace: &Sealed) -> Result<Vec<String>> {
    let Ok(body) = TraceBody::of(&trace.record, TRACE) else { return Ok(Vec::new()) };
    let (mut faults, mut previous) = (Vec::new(), None);
    for (commitment, seal) in body.run.commitments() {
        let logged = view.record(&seal.id.to_string())?;
        let fault = match logged.filter(|logged| logged.record.kind == COMMITMENT) {
            None => Some("is not in the log"),
            Some(Sealed { record, commit, recorded, .. }) => {
                if record.body::<CommitmentBody>()?.digest != commitment.digest(seal.salt) {
                    Some("is not the one that was sealed")
                } else if (commit, recorded) != (seal.commit, seal.recorded_at) {
                    Some("was not sealed when the trace says")
                } else {
                    let ordered = commit < trace.commit && record.links == previous.as_slice();
                    (!ordered).then_some("was sealed out of order")
                }
            }
        };
        faults.extend(fault.map(|fault| format!("commitment {} {fault}", seal.id.short())));
        previous = Some(seal.id);
    }
    Ok(faults)
}
