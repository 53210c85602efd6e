//! The stages that a run and a playbook that it calls both go through.

use serde_json::{Map, Value as Json};

use super::{
    Check, Disposition, Stage, answer, cautions, decompose,
    disposition::{self, Facts, Gate},
    evidence,
    manifest::Resolution,
    outside::Outside,
    proposal::Offer,
    propose,
    receipt::{CheckResult, Receipt},
    state::State,
    verify::{self, Verified},
};
use crate::{
    inquiry::Evidence,
    model::{Component, Instant, PipelineVersion, Result},
    rules::{CallSpec, Step, Work, bind, feel::Value},
};

/// How many times one run may call other playbooks, at all depths.
const MAX_CALLS: usize = 100_000;

/// Stages 2 to 4, and the rules: all that does not depend on who proposes.
pub fn gather(state: &mut State, store: &mut dyn Evidence, outside: &mut Outside) -> Result<()> {
    decompose::work(state, store, outside, call)?;
    let from = store.reads().len();
    propose::apply_rules(state, store)?;
    cautions::heed(state, "rules", from, store, outside)
}

/// Stages 6 and 7, for one attempt. The checks that come back are all of the run's.
pub fn judge(
    state: &State,
    offer: Option<&Offer>,
    resolution: Option<&Resolution>,
    outside: &mut Outside,
) -> (Verified, Gate) {
    let mut verified = verify::verify(state, offer, outside);
    verified.checks.splice(..0, state.checks.iter().cloned());
    verified.checks.extend(answer::complete(state));
    let agreement = offer.and_then(|offer| Some((offer.favourite()?.1, offer.samples.len())));
    let gate = disposition::decide(&Facts {
        contract: &state.playbook.contract,
        checks: &verified.checks,
        tags: &state.packet.uncertainty_tags,
        decision: state.packet.decision.as_ref().or(verified.proposal.decision.as_ref()),
        open_points: &verified.proposal.open_points,
        revision: offer.map(|offer| offer.revision),
        agreement: agreement.unwrap_or_default(),
        late: outside.replies.late,
        resolution,
    });
    (verified, gate)
}

/// The input and the valid time of a call.
fn request(
    state: &State,
    spec: &CallSpec,
    store: &dyn Evidence,
) -> std::result::Result<(Json, Instant), String> {
    let mut given = Map::new();
    for (name, formula) in &spec.arguments {
        let value = formula.eval(&state.scope);
        if let Some(why) = value.unknown() {
            return Err(why.into());
        }
        given
            .insert(name.clone(), value.to_date_time().map_or_else(|| value.to_data(), Json::from));
    }
    let input = bind(&spec.playbook.inputs, &given.into()).map_err(|error| error.to_string())?;
    let valid = spec.valid.as_ref().map(|it| evidence::moment(it, &state.scope)).transpose()?;
    Ok((input, valid.map_or(state.valid, |moment| store.valid_time(moment))))
}

/// Decides by another playbook, on the same evidence. What holds it back holds the caller back.
fn call<'a>(
    state: &mut State<'a>,
    step: &'a Step,
    spec: &'a CallSpec,
    store: &mut dyn Evidence,
    outside: &mut Outside,
) -> Result<()> {
    let name = step.name.as_str();
    let called = &spec.playbook.name;
    outside.calls += 1;
    let asked = match outside.calls > MAX_CALLS {
        true => Err(format!("the run has made {MAX_CALLS} calls")),
        false => request(state, spec, store),
    };
    let (value, verdict) = match asked {
        Ok((input, valid)) => decide(state, step, spec, (&input, valid), store, outside)?,
        Err(why) => {
            (None, state.undecidable(step.formulas(), format!("{called} cannot be called: {why}.")))
        }
    };
    match value {
        Some(value) => state.set(name, value),
        None => state.lose(name, format!("{called} gave no decision")),
    }
    let check = [Check::new(format!("{name}_decided"), Stage::Tools, verdict)];
    let receipt =
        Receipt::new(Stage::Tools, name, format!("{name} = the playbook {called}"), state.pipeline);
    state.receipts.push(receipt.inputs(&step.needs).judged_by(&check));
    state.checks.extend(check);
    Ok(())
}

/// A function would read its caller's names. An unknown that blocks nothing is reported as null.
fn plain_value(value: &Value) -> Option<Value> {
    match value {
        Value::Function(_) => None,
        Value::Unknown(_) => Some(Value::Null),
        known => Some(known.clone()),
    }
}

fn decide<'a>(
    state: &mut State<'a>,
    step: &'a Step,
    spec: &CallSpec,
    (input, valid): (&Json, Instant),
    store: &mut dyn Evidence,
    outside: &mut Outside,
) -> Result<(Option<Value>, CheckResult)> {
    let playbook = &*spec.playbook;
    let mut inner = State {
        outermost: state.outermost,
        outermost_input: state.outermost_input,
        path: format!("{}{}{}/", state.path, step.name, state.item),
        is_stopped_above: state.forbids_effects(),
        ..State::new(playbook, input, valid, PipelineVersion::named(state.pipeline)?)
    };
    inner.scope.zones = state.scope.zones.clone();
    gather(&mut inner, store, outside)?;
    let (verified, gate) = judge(&inner, None, None, outside);

    let computed = playbook.steps.iter().filter(|it| !matches!(it.work, Work::Evidence(_)));
    let values = Value::context(
        computed.filter_map(|it| Some((&it.name, plain_value(inner.scope.get(&it.name)?)?))),
    );
    let exhibits = Vec::from_iter(inner.envelope.drain(..).map(|it| it.renamed(&step.name)));
    let table_reads = std::mem::take(&mut inner.table_reads);
    let matched = std::mem::take(&mut inner.matched);
    let outcome = answer::of_call(&inner, &verified, &gate);
    let tags = inner.packet.uncertainty_tags;
    state.envelope.extend(exhibits);
    state.table_reads.extend(table_reads);
    state.packet.uncertainty_tags.extend(tags);
    for (table, rows) in matched {
        state.note_rows(&format!("{}.{table}", step.name), rows);
    }

    let (decision, answer) = outcome;
    let verdict = match (gate.disposition, gate.blockers.first()) {
        (Disposition::Accept, _) | (_, None) => {
            CheckResult::Pass(format!("{} is accepted.", playbook.name))
        }
        (disposition, Some(first)) => {
            let governing = gate.blockers.iter().filter(|it| it.calls_for == disposition);
            let reasons = Vec::from_iter(governing.map(|it| it.proposition.as_str())).join(" ");
            // Nobody proposed to it, so no new proposal could mend it.
            let is_held =
                matches!(disposition, Disposition::Escalate | Disposition::GatherEvidence);
            CheckResult::fail(
                if is_held { disposition } else { Disposition::Abstain },
                format!("In {}: {reasons}", playbook.name),
                &first.next,
            )
        }
    };
    let stands = matches!(gate.disposition, Disposition::Accept | Disposition::Escalate);
    let fields = [
        ("decision", decision.map_or(Value::Null, Value::string)),
        ("answer", Value::string(answer)),
        ("values", values),
    ];
    Ok((stands.then(|| Value::context(fields)), verdict))
}
