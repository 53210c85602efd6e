//! Stage 2: works through the dependency graph.

use std::collections::BTreeSet;

use super::{
    Stage, Status, cautions, contract, each, evidence, outside::Outside, receipt::Receipt,
    state::State, tables, tools,
};
use crate::{
    inquiry::Evidence,
    model::Result,
    rules::{CallSpec, Formula, Step, Work, feel},
};

/// The weight of all a run's values, each of which its manifest spells out.
const MAX_WEIGHT: usize = 2_000_000;

/// Does a step that calls another playbook, which starts these stages afresh.
pub type Caller = for<'a> fn(
    &mut State<'a>,
    &'a Step,
    &'a CallSpec,
    &mut dyn Evidence,
    &mut Outside,
) -> Result<()>;

/// Gives every step a value, known or not, and tests the playbook's own checks as early as it can.
pub fn work(
    state: &mut State,
    store: &mut dyn Evidence,
    outside: &mut Outside,
    call: Caller,
) -> Result<()> {
    let steps = &state.playbook.steps;
    if steps.len() > 1 {
        let order = steps.iter().map(|step| format!("{}({})", step.name, step.needs.join(", ")));
        let order = order.collect::<Vec<_>>().join("; ");
        state.receipts.push(Receipt::new(Stage::Decomposition, "plan", order, state.pipeline));
    }
    let mut conditions = Vec::from_iter(&state.playbook.conditions);
    let mut room = MAX_WEIGHT;
    for step in steps {
        for tainted in [&mut state.missing, &mut state.provisional] {
            if step.needs.iter().any(|need| tainted.contains(need.as_str())) {
                tainted.insert(&step.name);
            }
        }
        match &step.work {
            Work::Evidence(spec) => {
                let from = store.reads().len();
                done(state, step, store, |state, store| {
                    evidence::acquire(state, step, spec, store)
                })?;
                cautions::heed(state, &step.name, from, store, outside)?;
            }
            Work::Table(spec) => {
                done(state, step, store, |state, store| tables::look_up(state, step, spec, store))?
            }
            Work::Call(spec) => {
                contract::conditions(state, &mut conditions);
                done(state, step, store, |state, store| call(state, step, spec, store, outside))?;
            }
            Work::Tool(spec) => {
                contract::conditions(state, &mut conditions);
                tools::call(state, step, spec, outside);
            }
            Work::Value(formula) => compute(state, step, formula, &mut room),
        }
    }
    contract::conditions(state, &mut conditions);
    Ok(())
}

/// Does `work` once, or for each item.
fn done<'a>(
    state: &mut State<'a>,
    step: &'a Step,
    store: &mut dyn Evidence,
    mut work: impl FnMut(&mut State<'a>, &mut dyn Evidence) -> Result<()>,
) -> Result<()> {
    match &step.each {
        Some(each) => each::repeat(state, (step, each), store, work),
        None => work(state, store),
    }
}

fn compute<'a>(state: &mut State<'a>, step: &'a Step, formula: &Formula, room: &mut usize) {
    let name = step.name.as_str();
    let mut used = BTreeSet::new();
    let mut value = formula.trace(&state.scope, &mut used);
    if let Some(left) = room.checked_sub(value.weight()) {
        *room = left;
    } else {
        let reason = format!("the budget is spent: the values hold more than {MAX_WEIGHT} parts");
        value = feel::Value::Unknown(reason.into());
    }
    let mut receipt =
        Receipt::new(Stage::Tools, name, format!("{name} = {}", formula.source), state.evaluator)
            .inputs(&used)
            .flag("provisional", state.provisional.contains(name));
    if let Some(reason) = value.unknown() {
        let status = if state.missing.contains(name) { Status::NotRun } else { Status::Failed };
        receipt = receipt.ended(status, reason).flag("unknown", true);
    }
    state.receipts.push(receipt);
    state.used.insert(name, used);
    state.set(name, value);
}
