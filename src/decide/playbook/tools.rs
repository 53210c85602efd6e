//! Stage 4: calls a tool, if its preconditions hold, and types its result.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json, json};

use super::{
    Check, Stage, ToolError, ToolErrorClass, builtin,
    outside::{Outside, ToolRequest},
    receipt::{CheckResult, Receipt},
    state::State,
};
use crate::{
    model::{EvaluatorVersion, Hash},
    rules::{Step, ToolSpec, feel::Value},
};

pub fn call<'a>(state: &mut State<'a>, step: &'a Step, spec: &ToolSpec, outside: &mut Outside) {
    let (name, tool) = (step.name.as_str(), &spec.tool);
    let mut receipt = Receipt::new(Stage::Tools, name, format!("{name} = {tool}"), tool)
        .inputs(&step.needs)
        .flag(if spec.advisory { "advisory" } else { "authoritative" }, true)
        .flag("provisional", state.provisional.contains(name));
    let result =
        match prepare(state, spec) {
            Err(why) => Err(state
                .undecidable(step.formulas(), format!("Tool `{name}` cannot be called: {why}."))),
            Ok((arguments, ready)) => {
                receipt.assertion = format!("{name} = {tool}({})", brief(&arguments));
                let result = match (ready, &spec.requires) {
                    (false, Some(requires)) => {
                        let message = format!("`{}` does not hold", requires.source);
                        Err(ToolError::new(ToolErrorClass::Precondition, message))
                    }
                    _ => invoke(state, step, spec, arguments.into(), outside, &mut receipt),
                };
                result.and_then(|result| typed(spec, &result, state.playbook.evaluator)).map_err(
                    |error| {
                        receipt.flags.push(error.class.to_string());
                        CheckResult::abstain(
                            format!("Tool `{name}` gave no result ({error})."),
                            remedy(error.class),
                        )
                    },
                )
            }
        };
    let verdict = match result {
        Ok(value) => {
            if let Some(number) = value.as_number() {
                receipt.assertion += &format!(" = {number}");
            }
            state.set(name, value);
            CheckResult::Pass(format!("{}.", receipt.assertion))
        }
        Err(verdict) => {
            let reason = format!("the tool `{name}` gave no result");
            match spec.advisory {
                true => state.set(name, Value::Unknown(reason.into())),
                false => state.lose(name, reason),
            }
            verdict
        }
    };
    let check = [Check::new(format!("{name}_returned"), Stage::Tools, verdict)];
    state.receipts.push(receipt.judged_by(&check));
    if !spec.advisory {
        state.checks.extend(check);
    }
}

/// The arguments, and whether the precondition holds.
fn prepare(state: &State, spec: &ToolSpec) -> Result<(Map<String, Json>, bool), String> {
    let requires = spec.requires.as_ref();
    if !requires.map_or(Ok(true), |requires| requires.test(&state.scope, &mut BTreeSet::new()))? {
        return Ok((Map::new(), false));
    }
    let mut arguments = Map::new();
    for (name, formula) in &spec.arguments {
        let value = formula.eval(&state.scope);
        if let Some(reason) = value.unknown() {
            return Err(reason.into());
        }
        arguments.insert(name.clone(), value.to_data());
    }
    Ok((arguments, true))
}

fn invoke(
    state: &State,
    step: &Step,
    spec: &ToolSpec,
    arguments: Json,
    outside: &mut Outside,
    receipt: &mut Receipt,
) -> Result<Json, ToolError> {
    if let Some(builtin) = builtin::find(&spec.tool) {
        receipt.transformation = format!("{} ({})", builtin.name, state.evaluator);
        return builtin.call(&arguments, state.playbook.evaluator);
    }
    // Each call of another playbook has tool calls of its own.
    let call =
        Hash::of_json("tool call", &json!([state.path.clone() + &step.name, spec.tool, arguments]));
    let key = Hash::of_json(
        "idempotency key",
        &json!([state.outermost.name, state.outermost_input, call]),
    );
    receipt.inputs.push(format!("idempotency key {key}"));
    let reply = outside.tool(ToolRequest {
        call,
        key,
        arguments,
        spec,
        contract: &state.playbook.contract,
        blocked: state.forbids_effects(),
    });
    if let Some(version) = &reply.version {
        receipt.transformation = format!("{}/{version}", spec.tool);
    }
    match reply.error {
        Some(error) => Err(error),
        None => Ok(reply.result),
    }
}

fn typed(spec: &ToolSpec, result: &Json, evaluator: EvaluatorVersion) -> Result<Value, ToolError> {
    let Some(kind) = spec.returns else {
        return Ok(Value::from_json_as(result, evaluator));
    };
    let wrong =
        || ToolError::new(ToolErrorClass::Result, format!("its result is no {}", kind.name()));
    Ok(kind.value(&kind.coerce(result).ok_or_else(wrong)?, evaluator))
}

/// Arguments for a receipt. Text is left out, since it may be evidence that is later erased.
fn brief(arguments: &Map<String, Json>) -> String {
    let each = arguments.iter().map(|(name, value)| match value {
        Json::Number(_) | Json::Bool(_) | Json::Null => format!("{name}: {value}"),
        _ => format!("{name}: …"),
    });
    each.collect::<Vec<_>>().join(", ")
}

fn remedy(class: ToolErrorClass) -> &'static str {
    match class {
        ToolErrorClass::Precondition | ToolErrorClass::Arguments => "Correct what it is given.",
        ToolErrorClass::Authority => "Use a playbook whose contract allows it.",
        ToolErrorClass::Timeout | ToolErrorClass::Unrecorded => "Run the decision again.",
        ToolErrorClass::Unavailable => "Have the operator configure it.",
        ToolErrorClass::Result | ToolErrorClass::Failed => "Take it to the tool's owner.",
    }
}
