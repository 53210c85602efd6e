//! One run: commit, look, revise; then the gate, the effect and its read-back.
//!
//! It is a pure function of the planner and of what the [`World`] replies, so a replay is this
//! same code with recorded replies.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{
    advice::{Advice, Branch, Stop},
    figure,
    planner::{PRIOR, Planner},
    policy::input_scope,
    problem::{Choice, Effect, Problem, Request},
    receipt::{Call, Receipt, Validity},
};
use crate::{
    model::{Error, Hash, Instant, Result},
    rules::{Disposition, feel::Value},
};

/// All that a run cannot work out for itself.
pub trait World {
    /// Makes a commitment durable.
    fn commit(&mut self, commitment: &Commitment) -> Result<Seal>;

    /// Calls a tool under the last commitment. `acts` is set for the call that is an action's effect.
    fn call(&mut self, request: &Request, acts: bool) -> Result<Call>;

    /// Whether the policy that was read is no longer the one to act under.
    fn policy_changed(&mut self, has_effect: bool) -> Result<bool>;
}

/// What is fixed before a tool is called. The last of a run calls none, and precedes the effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commitment {
    pub prediction: String,
    pub revision_rule: String,
    pub stop_rule: String,
    pub arguments: Json,
    pub plan: Advice,
}

/// A commitment's place in the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    pub id: Hash,
    pub commit: u64,
    pub recorded_at: Instant,
    pub salt: Hash,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub commitment: Commitment,
    pub seal: Seal,
    pub call: Call,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub closing: Commitment,
    pub closing_seal: Seal,
    /// The action that someone asked for, in place of the planner's.
    pub proposed: Option<String>,
    pub policy_version: Hash,
    pub policy_changed: bool,
    /// The choice that went to the gate.
    pub requested: String,
    pub permitted: bool,
    pub reason_code: String,
    pub effect: Option<Call>,
    pub read_back: Option<Call>,
    pub confirmed: bool,
    pub disposition: Disposition,
    pub answer: String,
}

impl Commitment {
    fn new(plan: Advice, arguments: Json) -> Self {
        let chance = |name: &str, p: f64| format!("{name} {}", figure(p));
        let (prediction, revision_rule, stop_rule) = match (&plan.tool, plan.stop) {
            (Some(tool), _) => {
                let likely = plan.branches.iter().filter(|branch| branch.chance > 0.0);
                let reports =
                    likely.map(|b| chance(b.report.as_deref().unwrap_or("nothing"), b.chance));
                let rules = Vec::from_iter(plan.branches.iter().map(Branch::sentence));
                (
                    format!("{tool} will report: {}.", Vec::from_iter(reports).join(", ")),
                    format!("Having called {tool}: {}.", rules.join("; ")),
                    "Stop once a choice dominates, or no permitted tool with a source of its own \
                     adds more than it costs."
                        .into(),
                )
            }
            (None, stop) => {
                let states = plan.belief.iter().map(|(s, p)| chance(s, p.as_f64().unwrap_or(0.0)));
                (
                    format!("The state is: {}.", Vec::from_iter(states).join(", ")),
                    format!("No reading is awaited: {}.", plan.action),
                    format!("Stop: {}.", stop.map_or("", Stop::reason)),
                )
            }
        };
        Self { prediction, revision_rule, stop_rule, arguments, plan }
    }

    /// What the log holds for it. The salt keeps it from being guessed.
    pub fn digest(&self, salt: Hash) -> Hash {
        Hash::of_json("commitment", &json!([salt, self]))
    }
}

impl Trace {
    /// Every commitment with its seal, in order.
    pub fn commitments(&self) -> impl Iterator<Item = (&Commitment, &Seal)> {
        let steps = self.steps.iter().map(|step| (&step.commitment, &step.seal));
        steps.chain([(&self.closing, &self.closing_seal)])
    }

    /// Every call, in order.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().map(|step| &step.call).chain(&self.effect).chain(&self.read_back)
    }

    /// The planner's advice before any tool.
    pub fn opening(&self) -> &Advice {
        &self.steps.first().map_or(&self.closing, |step| &step.commitment).plan
    }

    /// The action, if it was released.
    pub fn action(&self) -> Option<&str> {
        (self.disposition == Disposition::Accept).then_some(&self.requested)
    }

    /// What the calls cost, by the problem's figures.
    pub fn spent(&self) -> f64 {
        let plans = self.steps.iter().filter(|s| s.call.may_have_run()).map(|s| &s.commitment.plan);
        let called =
            plans.filter_map(|p| p.tools.iter().find(|t| Some(&t.name) == p.tool.as_ref()));
        super::rounded(called.map(|tool| tool.cost).sum())
    }

    /// Whether the action has a commitment, a valid receipt, a permit and a confirmed effect.
    pub fn covered(&self) -> bool {
        self.confirmed && self.steps.iter().any(|step| step.receipt.validity == Validity::Valid)
    }
}

/// Buys information while the planner says so, then puts its choice, or `proposed`, to the gate.
pub fn conduct(
    planner: &mut Planner,
    proposed: Option<&str>,
    world: &mut dyn World,
) -> Result<Trace> {
    let proposal = proposed.map(|name| {
        let names =
            Vec::from_iter(planner.problem.actions.iter().map(|action| action.name.as_str()));
        names.iter().position(|known| *known == name).ok_or_else(|| {
            Error::input(format!("no action is named `{name}`"))
                .with_hint(format!("there are: {}", names.join(", ")))
        })
    });
    let proposal = proposal.transpose()?;
    let (at, steps) = gather(planner, world)?;
    let mut advice = planner.advice(at);
    if steps.last().is_some_and(|step| step.receipt.validity == Validity::Impossible) {
        advice =
            Advice { tool: None, branches: Vec::new(), stop: Some(Stop::Contradiction), ..advice };
    }
    let closing = Commitment::new(advice, Json::Null);
    let closing_seal = world.commit(&closing)?;

    let problem = &planner.problem;
    let choice = proposal.unwrap_or(planner.beliefs[at].best);
    let effect = problem.actions.get(choice).and_then(|action| action.effect.as_deref());
    let policy_changed = world.policy_changed(effect.is_some())?;
    let (disposition, reason_code, answer) =
        gate(planner, at, choice, &closing.plan, policy_changed);
    let mut trace = Trace {
        proposed: proposed.map(String::from),
        policy_version: planner.policy.version,
        requested: problem.choice_name(choice).into(),
        permitted: disposition == Disposition::Accept,
        effect: None,
        read_back: None,
        confirmed: false,
        steps,
        closing,
        closing_seal,
        policy_changed,
        reason_code,
        disposition,
        answer,
    };
    if let (true, Some(effect)) = (trace.permitted, effect) {
        carry_out(problem, effect, &mut trace, world)?;
    }
    Ok(trace)
}

fn gather(planner: &mut Planner, world: &mut dyn World) -> Result<(usize, Vec<Step>)> {
    let (mut at, mut steps) = (PRIOR, Vec::new());
    while let Some(tool) = planner.plan(at).map(|plan| plan.tool) {
        let probe = planner.problem.tools[tool].clone();
        let commitment = Commitment::new(planner.advice(at), probe.request.arguments.clone());
        let seal = world.commit(&commitment)?;
        let call = world.call(&probe.request, false)?;
        let (mut receipt, outcome) = Receipt::of(&probe, &call);
        let possible = planner.possible(at, tool, outcome);
        if !possible {
            receipt.validity = Validity::Impossible;
        }
        at = planner.after(at, tool, outcome);
        steps.push(Step { commitment, seal, call, receipt });
        if !possible {
            break;
        }
    }
    Ok((at, steps))
}

/// The disposition, its reason code and its words. Policy is asked before the plan.
fn gate(
    planner: &Planner,
    at: usize,
    choice: Choice,
    plan: &Advice,
    policy_changed: bool,
) -> (Disposition, String, String) {
    use Disposition::{Abstain, Accept, Escalate, Reject};
    let (belief, problem) = (&planner.beliefs[at], &planner.problem);
    let (name, bars) = (problem.choice_name(choice), &belief.bars[..problem.abstain()]);
    let (disposition, code, answer) = if policy_changed {
        (
            Abstain,
            "POLICY_CHANGED",
            "The policy read is not the one now in force. Run it again.".into(),
        )
    } else if let Some(Some(bar)) = bars.get(choice) {
        (Reject, bar.as_str(), format!("Policy {bar} forbids {name} on this evidence."))
    } else if plan.stop == Some(Stop::Contradiction) {
        let answer = "A reading was impossible under the problem's figures. Have them checked.";
        (Escalate, "CONTRADICTION", answer.into())
    } else if choice == problem.abstain() && bars.iter().all(Option::is_some) {
        let codes = Vec::from_iter(BTreeSet::from_iter(bars.iter().flatten().map(String::as_str)));
        let answer = format!("No action is permitted on this evidence ({}).", codes.join(", "));
        (Abstain, "NOTHING_PERMITTED", answer)
    } else if choice == problem.abstain() {
        (Abstain, "ABSTAINING_IS_BEST", "No permitted action is as good as abstaining.".into())
    } else if belief.utility[choice] < belief.utility[belief.best] - planner.tolerance {
        let answer = format!("{name} is permitted, but the sealed rule calls for {}.", plan.action);
        (Escalate, "DEPARTS_FROM_COMMITMENT", answer)
    } else {
        let utility = figure(belief.utility[choice]);
        let answer =
            format!("{name} is the best permitted action, with expected utility {utility}.");
        (Accept, "PERMITTED", answer)
    };
    (disposition, code.into(), answer)
}

/// Only the read-back confirms an effect: a call may succeed and do nothing, or time out and work.
fn carry_out(
    problem: &Problem,
    effect: &Effect,
    trace: &mut Trace,
    world: &mut dyn World,
) -> Result<()> {
    let (call, name) = (world.call(&effect.request, true)?, &trace.requested);
    if let (false, Some(failure)) = (call.may_have_run(), &call.failure) {
        trace.disposition = Disposition::Abstain;
        trace.answer = format!("{name} is permitted, but was not attempted: {}.", failure.message);
    } else {
        let read_back = world.call(&effect.read_back, false)?;
        let mut scope = input_scope(problem);
        scope.insert("result".into(), Value::from_json(&read_back.reply));
        trace.confirmed = read_back.failure.is_none()
            && effect.expect.test(&scope, &mut BTreeSet::new()) == Ok(true);
        if trace.confirmed {
            trace.answer += " Its effect was read back.";
        } else {
            trace.disposition = Disposition::Escalate;
            trace.answer = format!(
                "{name} was attempted, but {} did not confirm `{}`. Find out what happened.",
                read_back.tool, effect.expect.source
            );
        }
        trace.read_back = Some(read_back);
    }
    trace.effect = Some(call);
    Ok(())
}
