//! What is wrong with a playbook that is good TOML: names, order, authority, dead rules.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Formula, Playbook, Problem, Rule, Template, Work, graph, lint_steps, syntax, table::suggest,
};
use crate::model::{Component, Error, EvaluatorVersion, Result};

/// How many inputs, steps, checks, rules and claims a playbook may have in all.
const MAX_PARTS: usize = 10_000;
/// How many calls and includes it may have, at all depths.
const MAX_NESTED: usize = 32;

impl Playbook {
    /// Reads a playbook. The error names the line of its first problem.
    pub fn parse(source: &str) -> Result<Self> {
        Self::parse_as(source, EvaluatorVersion::newest())
    }

    /// A playbook whose expressions mean what they meant to `evaluator`.
    pub(crate) fn parse_as(source: &str, evaluator: EvaluatorVersion) -> Result<Self> {
        Self::parse_within(source, evaluator, &Cell::new(0))
    }

    /// `nested` counts the playbooks read so far that the outermost one uses.
    fn parse_within(
        source: &str,
        evaluator: EvaluatorVersion,
        nested: &Cell<usize>,
    ) -> Result<Self> {
        let (playbook, problems) = Self::lint_as(source, evaluator, nested);
        let mut errors = problems.into_iter().filter(|problem| !problem.warning);
        match (errors.next(), playbook) {
            (None, Some(playbook)) => Ok(playbook),
            (Some(first), _) => Err(first.into_error(errors.count())),
            (None, None) => Err(Error::input("the playbook cannot be read")),
        }
    }

    /// Every problem in line order, and the playbook if it can be run.
    pub(crate) fn lint(source: &str) -> (Option<Self>, Vec<Problem>) {
        let (playbook, mut problems) =
            Self::lint_as(source, EvaluatorVersion::newest(), &Cell::new(0));
        // A run would meet these only on the inputs concerned, so they stop no playbook from being read.
        problems.extend(playbook.iter().flat_map(lint_steps::inline_tables));
        problems.sort_by_key(|problem| problem.line);
        (playbook, problems)
    }

    fn lint_as(
        source: &str,
        evaluator: EvaluatorVersion,
        nested: &Cell<usize>,
    ) -> (Option<Self>, Vec<Problem>) {
        let (mut playbook, mut problems) = syntax::read(source, evaluator, &|text| {
            if nested.replace(nested.get() + 1) >= MAX_NESTED {
                return Err(Error::input(format!("more than {MAX_NESTED} playbooks are used")));
            }
            Self::parse_within(text, evaluator, nested)
        });
        if let Some(playbook) = &mut playbook {
            // A table that failed to read would make every use of it look undeclared.
            if problems.is_empty() {
                check(playbook, &mut problems);
            }
        }
        problems.sort_by_key(|problem| problem.line);
        (playbook.filter(|_| problems.iter().all(|problem| problem.warning)), problems)
    }
}

/// Orders the steps and adds every problem found.
pub fn check(playbook: &mut Playbook, problems: &mut Vec<Problem>) {
    let Playbook { inputs, steps, conditions, rules: all, claims: made, .. } = &*playbook;
    let parts = inputs.len() + steps.len() + conditions.len() + all.len() + made.len();
    if parts > MAX_PARTS && playbook.evaluator != EvaluatorVersion::Feel1 {
        let message = format!(
            "it has {parts} inputs, steps, checks, rules and claims; the limit is {MAX_PARTS}"
        );
        return problems.push(Problem::error(1, message));
    }
    declared_once(playbook, problems);
    names_resolve(playbook, problems);
    if problems.is_empty() {
        problems.extend(graph::order(playbook).err());
    }
    if problems.is_empty() {
        advice_decides_nothing(playbook, problems);
        unused(playbook, problems);
        lint_steps::check(playbook, problems);
    }
    rules(playbook, problems);
    claims(playbook, problems);
    let Playbook { rules, steps, claims, answer, .. } = playbook;
    if rules.is_empty() && steps.is_empty() && claims.is_empty() && answer.is_none() {
        let hint = "add a [[rule]], or an `answer`".to_string();
        problems.push(Problem::error(1, "the playbook decides nothing").hint(hint));
    }
}

fn declared(playbook: &Playbook) -> impl Iterator<Item = (&str, usize)> {
    let inputs = playbook.inputs.iter().map(|input| (input.name.as_str(), input.line));
    inputs.chain(playbook.steps.iter().map(|step| (step.name.as_str(), step.line)))
}

fn declared_once(playbook: &Playbook, problems: &mut Vec<Problem>) {
    let rules = playbook.rules.iter().map(|rule| (rule.id.as_str(), rule.line));
    let conditions = playbook.conditions.iter().map(|check| (check.id.as_str(), check.line));
    let claims = playbook.claims.iter().map(|claim| (claim.id.as_str(), claim.line));
    let groups: [Vec<_>; 3] =
        [declared(playbook).collect(), rules.collect(), conditions.chain(claims).collect()];
    for mut group in groups {
        group.sort_by_key(|(_, line)| *line);
        let mut seen = BTreeMap::new();
        for (name, line) in group {
            if let Some(first) = seen.insert(name, line) {
                let message = format!("`{name}` is already declared on line {first}");
                problems.push(Problem::error(line, message));
            }
        }
    }
}

fn formulas(playbook: &Playbook) -> Vec<&Formula> {
    let texts = playbook.question.iter().chain(&playbook.answer);
    (playbook.steps.iter().flat_map(|step| step.formulas()))
        .chain(playbook.rules.iter().flat_map(Rule::formulas))
        .chain(playbook.claims.iter().flat_map(|claim| claim.formulas()))
        .chain(playbook.conditions.iter().flat_map(|check| check.formulas()))
        .chain(texts.flat_map(Template::formulas))
        .collect()
}

fn names_resolve(playbook: &Playbook, problems: &mut Vec<Problem>) {
    let known: BTreeSet<&str> = declared(playbook).map(|(name, _)| name).collect();
    // The item of an `each` is known to the step's other expressions.
    let mut items = BTreeMap::new();
    for (step, each) in playbook.steps.iter().filter_map(|step| Some((step, step.each.as_ref()?))) {
        items.extend(
            step.formulas().into_iter().skip(1).map(|it| (std::ptr::from_ref(it), &each.variable)),
        );
        if known.contains(each.variable.as_str()) {
            let message =
                format!("`{}` is already declared, so it cannot name the item too", each.variable);
            problems.push(Problem::error(each.list.line, message));
        }
    }
    let values = playbook.steps.iter().filter(|step| matches!(step.work, Work::Value(_)));
    let values = BTreeSet::from_iter(values.map(|step| step.name.as_str()));
    for formula in formulas(playbook) {
        let item = items.get(&std::ptr::from_ref(formula)).copied();
        for name in formula
            .expression
            .names()
            .iter()
            .filter(|name| !known.contains(&name[..]) && Some(*name) != item)
        {
            let hint = suggest(name, known.iter().copied()).unwrap_or_else(|| {
                format!("declare it under [input] or [values]; text needs quotes: '\"{name}\"'")
            });
            let message = format!("`{name}` is not declared");
            problems.push(Problem::error(formula.line, message).hint(hint));
        }
        for name in
            formula.expression.unknown_functions().iter().filter(|name| !values.contains(&name[..]))
        {
            problems.push(Problem::error(formula.line, format!("there is no function `{name}`")));
        }
    }
}

fn unused(playbook: &Playbook, problems: &mut Vec<Problem>) {
    let used: BTreeSet<String> =
        formulas(playbook).into_iter().flat_map(Formula::all_names).collect();
    for input in playbook.inputs.iter().filter(|input| !used.contains(&input.name)) {
        problems.push(Problem::warning(input.line, format!("nothing uses `{}`", input.name)));
    }
}

/// An advisory result may hold a decision back, but no release may rest on it.
fn advice_decides_nothing(playbook: &Playbook, problems: &mut Vec<Problem>) {
    let advisory = |work: &Work| matches!(work, Work::Tool(tool) if tool.advisory);
    if !playbook.steps.iter().any(|step| advisory(&step.work)) {
        return;
    }
    let releasing = playbook.rules.iter().filter(|rule| rule.hold.is_none());
    let deciding = releasing.filter(|rule| rule.decide.is_some() || !rule.suppress.is_empty());
    let claims = playbook.claims.iter().filter(|claim| claim.material);
    let claimed = claims.flat_map(|claim| claim.value.iter().chain(&claim.recompute));
    for formula in deciding.flat_map(Rule::triggers).chain(claimed) {
        if let Some(step) = playbook.lineage([formula]).iter().find(|step| advisory(&step.work)) {
            let message = format!("a release may not rest on the advisory tool `{}`", step.name);
            let hint = "give the rule `hold = \"ESCALATE\"`, or make the tool authoritative";
            problems.push(Problem::error(formula.line, message).hint(hint.to_string()));
        }
    }
}

fn rules(playbook: &Playbook, problems: &mut Vec<Problem>) {
    let Playbook { rules, contract, .. } = playbook;
    let mut catch_all: Option<&str> = None;
    let mut suppressible = BTreeSet::new();
    for (at, rule) in rules.iter().enumerate() {
        let Rule { id, line, .. } = rule;
        let mut fail = |message: String| problems.push(Problem::error(*line, message));
        if let Some(decision) = rule.decide.as_ref().filter(|word| !contract.allows_decision(word))
        {
            fail(format!("`{id}` decides {decision}, which is not in the contract's `decisions`"));
        }
        for effect in rule.effects.iter().filter(|effect| !contract.allows(effect)) {
            fail(format!(
                "`{id}` has the effect {effect}, which is not in the contract's `effects`"
            ));
        }
        for target in &rule.suppress {
            match rules.iter().position(|other| other.id == *target) {
                None => fail(format!("`{id}` suppresses `{target}`, but no rule has that id")),
                Some(other) if other <= at => {
                    fail(format!(
                        "`{id}` cannot suppress `{target}`, which does not come after it"
                    ));
                }
                Some(_) => {}
            }
        }
        suppressible.extend(&rule.suppress);
        if let Some(earlier) = catch_all {
            let message = format!("`{id}` is never reached, since `{earlier}` always decides");
            problems.push(Problem::warning(*line, message));
        } else if rule.decide.is_some()
            && rule.triggers().count() == 0
            && !suppressible.contains(id)
        {
            catch_all = Some(id);
        }
    }
    if let (Some(last), None) = (rules.last(), catch_all) {
        let hint = "end with a rule that has `decide` and no `when`".to_string();
        let message = "if no rule decides, the run abstains";
        problems.push(Problem::warning(last.line, message).hint(hint));
    }
}

fn claims(playbook: &Playbook, problems: &mut Vec<Problem>) {
    let evidence = playbook.steps.iter().filter(|step| step.brings_evidence());
    let evidence: Vec<&str> = evidence.map(|step| step.name.as_str()).collect();
    let steps: Vec<&str> = (playbook.steps.iter().map(|step| step.name.as_str()))
        .chain(playbook.conditions.iter().map(|check| check.id.as_str()))
        .chain(playbook.rules.iter().map(|rule| rule.id.as_str()))
        .collect();
    for claim in &playbook.claims {
        let lists = [(&claim.support, &evidence, "evidence"), (&claim.steps, &steps, "step")];
        for (names, known, what) in lists {
            for name in names.iter().filter(|name| !known.contains(&name.as_str())) {
                let problem = Problem::error(claim.line, format!("no {what} is named `{name}`"));
                problems.push(problem.hint(suggest(name, known.iter().copied())));
            }
        }
    }
}
