//! What is wrong with a playbook's look-ups, tables, functions and calls.

use std::collections::BTreeSet;

use super::{
    Kind, Playbook, Problem, Step, TableRows, TableSpec, Work, decision_table::Ready, feel,
};
use crate::model::EvaluatorVersion;

/// The steps are in order.
pub fn check(playbook: &Playbook, problems: &mut Vec<Problem>) {
    if playbook.evaluator == EvaluatorVersion::Feel1 {
        return;
    }
    let inputs = playbook.inputs.iter().filter(|input| input.kind == Kind::List);
    let mut lists = BTreeSet::from_iter(inputs.map(|input| input.name.as_str()));
    for step in &playbook.steps {
        let is_list = |name: &str| lists.contains(name);
        if let Some(spec) = step.reads().filter(|spec| spec.target.expression.gives_list(&is_list))
        {
            let key = if spec.top.is_some() { "search" } else { "get" };
            let hint = "look up each item with each = \"item in LIST\"".to_string();
            problems.push(
                Problem::error(
                    spec.target.line,
                    format!("`{key}` takes one text, and this gives a list"),
                )
                .hint(hint),
            );
        }
        let gives_list = match &step.work {
            Work::Value(formula) => formula.expression.gives_list(&is_list),
            Work::Evidence(spec) => spec.top.is_some(),
            _ => false,
        };
        lists.extend((gives_list || step.each.is_some()).then_some(step.name.as_str()));
        match &step.work {
            Work::Value(formula)
                if formula.expression.defines_function() && feel::is_built_in(&step.name) =>
            {
                problems.push(Problem::error(
                    step.line,
                    format!("`{}` is a built-in function", step.name),
                ));
            }
            Work::Call(call) => {
                let name = &call.playbook.name;
                for effect in
                    call.playbook.contract.effects.iter().filter(|it| !playbook.contract.allows(it))
                {
                    let message = format!(
                        "{name} may have the effect {effect}, which is not in the contract's `effects`"
                    );
                    problems.push(Problem::error(step.line, message));
                }
            }
            _ => {}
        }
    }
}

pub fn inline_tables(playbook: &Playbook) -> Vec<Problem> {
    let each = playbook.steps.iter().flat_map(|step| match &step.work {
        Work::Table(spec) => match &spec.rows {
            TableRows::Inline(table) => table_problems(step, spec, table),
            TableRows::Stored(_) => Vec::new(),
        },
        _ => Vec::new(),
    });
    each.collect()
}

/// An overlap that the hit policy forbids is an error. A gap is a warning, unless there is a default.
pub fn table_problems(step: &Step, spec: &TableSpec, table: &Ready) -> Vec<Problem> {
    let found = spec.layout.coverage(table);
    let told = |what: &str, fault: &String| format!("the table `{}`{what}: {fault}", step.name);
    let overlaps =
        found.overlaps.iter().map(|it| Problem::error(step.line, told(" has an overlap", it)));
    let gaps = found.gaps.iter().filter(|_| spec.default.is_none()).map(|it| {
        Problem::warning(step.line, told(" has a gap", it))
            .hint("a run abstains there; add a row, or a `default`".to_string())
    });
    overlaps
        .chain(gaps)
        .chain(found.doubts.iter().map(|it| Problem::warning(step.line, told("", it))))
        .collect()
}
