//! The dependency graph of a playbook's steps: their order, their cycles, what rests on what.

use std::collections::{BTreeMap, BTreeSet};

use super::{Formula, Playbook, Problem, Step, Work};

/// Fills in what each step needs, and puts it after all of that.
pub fn order(playbook: &mut Playbook) -> Result<(), Problem> {
    let steps = &playbook.steps;
    let index: BTreeMap<&str, usize> =
        steps.iter().enumerate().map(|(at, step)| (step.name.as_str(), at)).collect();
    let certain = |step: &Step| -> BTreeSet<usize> {
        let formulas = step.formulas().into_iter();
        let names = formulas.flat_map(|formula| formula.expression.names());
        // A function may call itself.
        let called =
            step.formulas().into_iter().flat_map(|formula| formula.expression.unknown_functions());
        let names = names.chain(called.filter(|name| *name != step.name));
        names.filter_map(|name| index.get(&name[..]).copied()).collect()
    };
    let mut edges: Vec<_> = steps.iter().map(certain).collect();
    sorted(&edges).map_err(|cycle| {
        let names: Vec<&str> = cycle.iter().map(|at| steps[*at].name.as_str()).collect();
        let message = format!("`{}` depends on itself: {}", names[0], names.join(" -> "));
        Problem::error(steps[cycle[0]].line, message)
    })?;

    // A name in a filter may be a step or a field of the items. One that closes a cycle is a field.
    let mut needs = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let mut names: BTreeSet<String> =
            step.formulas().into_iter().flat_map(Formula::all_names).collect();
        names.retain(|name| match index.get(name.as_str()) {
            None => playbook.inputs.iter().any(|input| input.name == *name),
            Some(other) if edges[at].contains(other) => true,
            Some(other) => !reaches(&edges, *other, at) && edges[at].insert(*other),
        });
        needs.push(names.into_iter().collect());
    }
    let mut order = sorted(&edges).unwrap_or_default();

    // A tool may have an effect, so all that can be read and checked without one comes first.
    let mut after_a_tool = vec![false; steps.len()];
    for &at in &order {
        let is_tool = match &steps[at].work {
            Work::Call(call) => call
                .playbook
                .with_callees()
                .iter()
                .flat_map(|it| &it.steps)
                .any(|it| matches!(it.work, Work::Tool(_))),
            other => matches!(other, Work::Tool(_)),
        };
        after_a_tool[at] = is_tool || edges[at].iter().any(|need| after_a_tool[*need]);
    }
    order.sort_by_key(|at| after_a_tool[*at]);
    let steps = playbook.steps.drain(..).zip(needs);
    let mut steps: Vec<_> = steps.map(|(step, needs)| Some(Step { needs, ..step })).collect();
    playbook.steps = order.into_iter().filter_map(|at| steps[at].take()).collect();
    Ok(())
}

/// An order in which each node follows those it points to, otherwise as written; or a cycle.
fn sorted(edges: &[BTreeSet<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let (mut order, mut entered, mut done) =
        (Vec::new(), vec![false; edges.len()], vec![false; edges.len()]);
    for start in 0..edges.len() {
        if std::mem::replace(&mut entered[start], true) {
            continue;
        }
        let mut path = vec![(start, edges[start].iter())];
        while let Some((node, pending)) = path.last_mut() {
            match pending.next().copied() {
                None => {
                    done[*node] = true;
                    order.push(*node);
                    path.pop();
                }
                Some(next) if done[next] => {}
                Some(next) if entered[next] => {
                    let cycle = path.iter().map(|(node, _)| *node).skip_while(|node| *node != next);
                    return Err(cycle.chain([next]).collect());
                }
                Some(next) => {
                    entered[next] = true;
                    path.push((next, edges[next].iter()));
                }
            }
        }
    }
    Ok(order)
}

fn reaches(edges: &[BTreeSet<usize>], from: usize, to: usize) -> bool {
    let (mut seen, mut pending) = (BTreeSet::from([from]), vec![from]);
    while let Some(node) = pending.pop() {
        pending.extend(edges[node].iter().filter(|next| seen.insert(**next)));
    }
    seen.contains(&to)
}

impl Playbook {
    /// The steps that `formulas` rest on at any depth, in order of evaluation.
    pub(crate) fn lineage<'a>(
        &self,
        formulas: impl IntoIterator<Item = &'a Formula>,
    ) -> Vec<&Step> {
        let mut wanted: BTreeSet<String> =
            formulas.into_iter().flat_map(Formula::all_names).collect();
        let mut found = Vec::new();
        for step in self.steps.iter().rev() {
            if wanted.contains(&step.name) {
                wanted.extend(step.needs.iter().cloned());
                found.push(step);
            }
        }
        found.reverse();
        found
    }
}
