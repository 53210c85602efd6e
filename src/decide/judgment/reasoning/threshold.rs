//! Holds a threshold's inputs to the nodes they come from, and its value to its expression.

use serde_json::Value as Json;

use super::{Graph, Input, Kind, Node};
use crate::{
    model::EvaluatorVersion,
    model::typography::fold_number,
    rules::{
        Figures,
        feel::{Expression, Mode, Value},
        plain_json,
    },
};

pub fn check(graph: &Graph, node: &Node, evaluator: EvaluatorVersion) -> Vec<String> {
    let inputs = node.inputs.iter().filter_map(|(name, input)| {
        let fault = input_fault(graph, node, input)?;
        Some(format!("its input `{name}` is {}, but {fault}", plain_json(&input.value)))
    });
    inputs.chain(recompute(node, evaluator)).collect()
}

fn input_fault(graph: &Graph, node: &Node, input: &Input) -> Option<String> {
    let from = input.from.as_ref()?;
    let Some((_, origin)) = graph.from(&node.id).find(|(edge, _)| edge.to == *from) else {
        return Some(format!("no edge leads to {from}, which it names as `from`"));
    };
    let given = match (origin.kind, &input.field) {
        (Kind::Threshold, None) => origin.value.as_ref()?,
        (Kind::Fact | Kind::Standard, None) => {
            let mut figures = Figures::default();
            figures.add(&origin.text);
            if origin.citation().is_some() {
                figures.add(&origin.captured.as_ref()?.words());
            }
            let stated = figures.strangers(&plain_json(&input.value)).is_empty();
            return (!stated).then(|| format!("{from} does not state that"));
        }
        (_, Some(field)) if origin.citation().is_some() => {
            let data = origin.captured.as_ref()?.data.as_ref();
            match data.and_then(|data| data.pointer(&format!("/{}", field.replace('.', "/")))) {
                Some(value) => value,
                None => return Some(format!("the source of {from} has no field `{field}`")),
            }
        }
        _ => return Some(format!("{from} has no such value to give")),
    };
    (!same(given, &input.value)).then(|| format!("{from} gives {}", plain_json(given)))
}

fn recompute(node: &Node, evaluator: EvaluatorVersion) -> Option<String> {
    let expression = match Expression::parse_as(node.expression.as_ref()?, evaluator) {
        Ok(expression) => expression,
        Err(error) => return Some(format!("its expression is not FEEL: {error}")),
    };
    if let Some(name) = expression.names().iter().find(|name| !node.inputs.contains_key(*name)) {
        return Some(format!("its expression uses `{name}`, which is not among its inputs"));
    }
    let scope = node.inputs.iter().map(|(name, it)| (name.clone(), Value::from_json(&it.value)));
    let result = expression.eval(&scope.collect(), Mode::Strict).value;
    if let Some(cause) = result.unknown() {
        return Some(format!("its expression cannot be worked out: {cause}"));
    }
    let stated = node.value.as_ref()?;
    (!same(&result.to_json(), stated)).then(|| {
        format!("its value is {}, but its expression comes to {result}", plain_json(stated))
    })
}

/// Numbers compare by value, whether they are written as numbers or as strings.
fn same(one: &Json, other: &Json) -> bool {
    let [one, other] = [one, other].map(|value| {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        let number = text.parse::<serde_json::Number>().ok();
        number.and_then(|number| fold_number(number.as_str())).unwrap_or(text)
    });
    one == other
}
