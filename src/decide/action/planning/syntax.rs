//! Reads a problem file. Any number in it may be a FEEL expression over its inputs.

use std::rc::Rc;

use serde_json::{Map, Value as Json, json};

use super::{
    figure, policy,
    problem::{ABSTAIN, Action, Effect, LabSettings, Probe, Problem, Request, Rule, State},
};
use crate::{
    model::{ActionVersion, CitationsVersion, Component, Error, EvaluatorVersion, Result},
    rules::{
        Formula, Input, Kind, bind,
        feel::{Scope, Value},
        input_scope,
        table::{Item, Source, Table, suggest},
    },
};

const KEYS: &[&str] = &[
    "name",
    "question",
    "utility_basis",
    "abstain_utility",
    "max_calls",
    "lookahead",
    "effects",
    "input",
    "state",
    "action",
    "tool",
    "policy",
    "lab",
];
const TOOL_KEYS: &[&str] = &[
    "accuracy",
    "reports",
    "likelihood",
    "cost",
    "family",
    "uses",
    "failure",
    "max_age_seconds",
    "call",
    "arguments",
    "timeout_seconds",
];
const MAX_CALLS: u32 = 100;
/// Of states, of actions and of tools. The planner's work grows with their product.
const MAX_ENTRIES: usize = 100;
/// Of all the tools together. Each report leads to a belief, which counts every report.
const MAX_REPORTS: usize = 300;
const MAX_AMOUNT: f64 = 1e15;
/// How far from 1 a set of probabilities may sum.
const SLACK: f64 = 1e-6;

impl Problem {
    /// Parses `text`, with the inputs that `given` sets in place of their defaults.
    pub fn parse(text: &str, given: &Map<String, Json>) -> Result<Self> {
        let versions = json!({
            "action": ActionVersion::newest().name(),
            "citations": CitationsVersion::newest().name(),
            "evaluator": EvaluatorVersion::newest().name(),
        });
        Self::parse_under(text, given, &versions)
    }

    /// Like [`Self::parse`], under the `versions` of a record.
    pub fn parse_under(text: &str, given: &Map<String, Json>, versions: &Json) -> Result<Self> {
        let version = ActionVersion::recorded(versions, true)?;
        let parsed = Self::read(text, given, EvaluatorVersion::recorded(versions, false)?);
        // Only a policy and an effect hold expressions. A text that fails may be in a later FEEL.
        let evaluates = |it: &Self| {
            !it.rules.is_empty() || it.actions.iter().any(|action| action.effect.is_some())
        };
        EvaluatorVersion::recorded(versions, parsed.as_ref().map_or(true, evaluates))?;
        Ok(Self { version, versions: versions.clone(), ..parsed? })
    }

    fn read(text: &str, given: &Map<String, Json>, evaluator: EvaluatorVersion) -> Result<Self> {
        let source = Source::new(text, evaluator);
        let document = source.document();
        let table = document.as_ref().and_then(|root| source.root(root, "problem").table(KEYS));
        let mut problem = None;
        if let Some(table) = table {
            let (input, scope) = inputs(&table, given)?;
            problem = Reader { scope, states: Vec::new() }.problem(&table, text, input);
        }
        let mut faults = source.problems().into_iter();
        match faults.next() {
            Some(first) => Err(first.into_error(faults.len())),
            None => problem.ok_or_else(|| Error::input("this is not a problem file")),
        }
    }
}

/// An input has the type of its default.
fn inputs(table: &Table, given: &Map<String, Json>) -> Result<(Json, Scope)> {
    let mut values = Map::new();
    let inputs = table.entries("input", |item| {
        if policy::NAMES.contains(&item.key) || item.key == "result" {
            return item
                .fail(format!("`{}` is reserved, and cannot name an input", item.key), None);
        }
        let default = item.json()?;
        let kind = match default {
            Json::Number(_) => Kind::Number,
            Json::Bool(_) => Kind::Boolean,
            Json::Array(_) => Kind::List,
            Json::Object(_) => Kind::Object,
            _ => Kind::String,
        };
        values.insert(item.key.into(), default);
        Some(Input { name: item.key.into(), line: item.line(), kind, optional: false })
    });
    if let Some(name) = given.keys().find(|name| !values.contains_key(*name)) {
        let hint = among(name, &Vec::from_iter(values.keys().cloned()));
        return Err(Error::input(format!("the problem has no input `{name}`")).with_hint(hint));
    }
    values.extend(given.clone());
    let bound = bind(&inputs, &values.into())?;
    let scope = input_scope(&inputs, &bound, crate::model::EvaluatorVersion::Feel1);
    Ok((bound, scope))
}

fn among(name: &str, known: &[String]) -> String {
    suggest(name, known.iter().map(String::as_str)).unwrap_or_else(|| match known {
        [] => "there are none".into(),
        _ => format!("there are: {}", known.join(", ")),
    })
}

/// Every entry of the table at `key`, or None if one is faulty.
fn all<'a, T>(
    table: &Table<'a>,
    key: &str,
    mut read: impl FnMut(Item<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    table.entries(key, |item| Some(read(item))).into_iter().collect()
}

/// Like [`all`], for a table that may not hold more than [`MAX_ENTRIES`].
fn few<'a, T>(
    table: &Table<'a>,
    key: &str,
    read: impl FnMut(Item<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    let items = table.entries(key, Some);
    if let Some(extra) = items.get(MAX_ENTRIES) {
        return extra.fail(format!("a problem may have at most {MAX_ENTRIES} [{key}.NAME]"), None);
    }
    // Every entry is read, so that every fault is told.
    Vec::from_iter(items.into_iter().map(read)).into_iter().collect()
}

struct Reader {
    scope: Scope,
    states: Vec<String>,
}

impl Reader {
    fn problem(mut self, table: &Table, source: &str, input: Json) -> Option<Problem> {
        let name = table.need("name", Item::string)?;
        let mut states = few(table, "state", |item| self.state(item))?;
        if states.len() < 2 {
            return table.whole.fail("a problem needs two or more [state.NAME]", None);
        }
        let total = states.iter().map(|state| state.prior).sum();
        sums_to_one(table.item("state")?, "the priors", total)?;
        states.iter_mut().for_each(|state| state.prior /= total);
        self.states = states.iter().map(|state| state.name.clone()).collect();

        let actions = few(table, "action", |item| self.action(item))?;
        if actions.len() < 2 {
            return table.whole.fail("a problem needs two or more [action.NAME]", None);
        }
        let action_names = Vec::from_iter(actions.iter().map(|action| action.name.clone()));
        let tools = few(table, "tool", |item| match action_names.iter().any(|n| n == item.key) {
            true => item.fail(format!("`{}` names both an action and a tool", item.key), None),
            false => self.probe(item),
        })?;
        if tools.iter().map(|tool| tool.reports.len()).sum::<usize>() > MAX_REPORTS {
            let fault = format!("the tools may have at most {MAX_REPORTS} reports in all");
            return table.whole.fail(fault, None);
        }
        let tool_names = tools.iter().map(|tool| tool.name.clone());
        let names = Vec::from_iter(action_names.iter().cloned().chain(tool_names));
        let rules = table.list("policy", |item| self.rule(item, &action_names, &names));

        // Unless it is given a value, abstaining is never better than acting.
        let utilities = actions.iter().flat_map(|action| action.utility.iter().copied());
        let worst = utilities.fold(f64::INFINITY, f64::min);
        let uses = tools.iter().map(|tool| tool.uses).sum::<usize>();
        let max_calls = table.get("max_calls", |item| calls(item, 0)).unwrap_or(MAX_CALLS as usize);
        let lab_keys = ["gate_adherence", "posthoc_tendency", "rewordings"];
        let lab = table.get("lab", |item| item.table(&lab_keys));
        let setting = |key| lab.as_ref()?.get(key, |item| self.probability(item));
        let question = table.get("question", |item| {
            item.template()?.render(&self.scope).map_or_else(|why| item.fail(why, None), Some)
        });
        Some(Problem {
            source: source.into(),
            // `parse_under` sets both.
            version: ActionVersion::newest(),
            versions: Json::Null,
            question: question.unwrap_or_else(|| "Which action is best?".into()),
            utility_basis: table.get("utility_basis", Item::string).unwrap_or("unstated".into()),
            effects: table.list("effects", Item::string),
            abstain_utility: table.get("abstain_utility", |i| self.amount(i)).unwrap_or(worst),
            max_calls: max_calls.min(uses),
            lookahead: table.get("lookahead", |item| calls(item, 1)).unwrap_or(max_calls),
            lab: LabSettings {
                gate_adherence: setting("gate_adherence").unwrap_or(0.95),
                posthoc_tendency: setting("posthoc_tendency").unwrap_or(0.7),
                rewordings: lab.iter().flat_map(|t| t.list("rewordings", Item::string)).collect(),
            },
            rules: rules.into(),
            name,
            input,
            states,
            actions,
            tools,
        })
    }

    fn state(&self, item: Item) -> Option<State> {
        let table = item.table(&["prior", "claim"])?;
        Some(State {
            name: item.key.into(),
            claim: table.get("claim", Item::string).unwrap_or_else(|| item.key.into()),
            prior: table.need("prior", |item| self.probability(item))?,
        })
    }

    fn action(&self, item: Item) -> Option<Action> {
        if item.key == ABSTAIN {
            let hint = "give it a value with `abstain_utility`".to_string();
            return item.fail("abstaining is always possible, and is not an action", hint);
        }
        let table = item.table(&["utility", "effect", "read_back"])?;
        let utility = table.need("utility", |item| match item.json()?.is_object() {
            true => self.by_state(item, |item| self.amount(item)),
            false => Some(vec![self.amount(item)?; self.states.len()]),
        })?;
        let mut effect = None;
        if table.item("effect").or(table.item("read_back")).is_some() {
            let keys = ["call", "arguments", "timeout_seconds", "expect"];
            let change = table.need("effect", |item| item.table(&keys[..3]))?;
            let check = table.need("read_back", |item| item.table(&keys))?;
            effect = Some(Rc::new(Effect {
                request: self.request(&change, change.need("call", Item::string)?)?,
                read_back: self.request(&check, check.need("call", Item::string)?)?,
                expect: check.need("expect", |item| self.condition(item, &["result"]))?,
            }));
        }
        Some(Action { name: item.key.into(), utility, effect })
    }

    fn request(&self, table: &Table, tool: String) -> Option<Request> {
        let argument = |item: Item| Some((item.key.to_string(), self.value(item)?.to_data()));
        Some(Request {
            tool,
            arguments: all(table, "arguments", argument)?.into_iter().collect(),
            timeout: table.get("timeout_seconds", Item::seconds),
        })
    }

    fn probe(&self, item: Item) -> Option<Probe> {
        let table = item.table(TOOL_KEYS)?;
        let (reports, likelihood) = match table.item("likelihood") {
            Some(item) => {
                table.forbid(&["accuracy", "reports"], "cannot stand beside `likelihood`");
                let row = |row: Item| {
                    Some((row.key.to_string(), self.by_state(row, |p| self.probability(p))?))
                };
                let (reports, rows): (Vec<_>, Vec<_>) =
                    all(&table, "likelihood", row)?.into_iter().unzip();
                for (at, state) in self.states.iter().enumerate() {
                    let total = rows.iter().map(|row| row[at]).sum();
                    sums_to_one(item, &format!("the likelihoods for `{state}`"), total)?;
                }
                (reports, rows)
            }
            None => self.symmetric(&table)?,
        };
        if reports.len() < 2 {
            return item.fail(format!("`{}` needs two or more different reports", item.key), None);
        }
        let cost = table.get("cost", |item| match self.amount(item)? {
            cost if cost < 0.0 => item.fail("`cost` cannot be negative", None),
            cost => Some(cost),
        });
        let or_name = |key| table.get(key, Item::string).unwrap_or_else(|| item.key.into());
        Some(Probe {
            name: item.key.into(),
            request: self.request(&table, or_name("call"))?,
            cost: cost.unwrap_or(0.0),
            family: or_name("family"),
            uses: table.get("uses", |item| calls(item, 1)).unwrap_or(1),
            failure: table.get("failure", |item| self.probability(item)).unwrap_or(0.0),
            max_age: table.get("max_age_seconds", |item| item.count(1)).map(seconds),
            reports,
            likelihood,
        })
    }

    /// A tool that gives the right report with one accuracy, and each wrong one equally often.
    fn symmetric(&self, table: &Table) -> Option<(Vec<String>, Vec<Vec<f64>>)> {
        let accuracy = table.need("accuracy", |item| self.probability(item))?;
        let right = match table.item("reports") {
            Some(item) => self.by_state(item, |report| report.string())?,
            None => self.states.clone(),
        };
        let mut reports = Vec::new();
        for report in &right {
            if !reports.contains(report) {
                reports.push(report.clone());
            }
        }
        let wrong = (1.0 - accuracy) / (reports.len().max(2) - 1) as f64;
        let row = |report| right.iter().map(move |r| if r == report { accuracy } else { wrong });
        let likelihood = reports.iter().map(|report| row(report).collect()).collect();
        Some((reports, likelihood))
    }

    fn rule(&self, item: Item, actions: &[String], names: &[String]) -> Option<Rule> {
        let table = item.table(&["id", "covers", "address", "requires"])?;
        let covers = table.list("covers", |item| match item.string()? {
            name if names.contains(&name) => Some(name),
            name => item.fail(format!("no action or tool is named `{name}`"), among(&name, names)),
        });
        let address = table.get("address", Item::string);
        let given = &policy::NAMES[usize::from(address.is_none())..];
        Some(Rule {
            id: table.need("id", Item::string)?,
            covers: if table.item("covers").is_some() { covers } else { actions.to_vec() },
            requires: table.need("requires", |item| self.condition(item, given))?,
            address,
        })
    }

    /// An expression for later, over the inputs and `given`.
    fn condition(&self, item: Item, given: &[&str]) -> Option<Formula> {
        let formula = item.formula()?;
        let known = given.iter().map(|name| name.to_string()).chain(self.scope.keys().cloned());
        let known = Vec::from_iter(known);
        match formula.expression.names().iter().find(|name| !known.contains(name)) {
            Some(name) => item.fail(format!("`{name}` is not defined here"), among(name, &known)),
            None => Some(formula),
        }
    }

    /// A table with an entry for each state, in the order of the states.
    fn by_state<T>(&self, item: Item, read: impl Fn(Item) -> Option<T>) -> Option<Vec<T>> {
        let table = item.table(&Vec::from_iter(self.states.iter().map(String::as_str)))?;
        self.states.iter().map(|state| table.need(state, &read)).collect()
    }

    fn value(&self, item: Item) -> Option<Value> {
        let value = self.condition(item, &[])?.known(&self.scope);
        value.map_or_else(|why| item.fail(format!("`{}`: {why}", item.key), None), Some)
    }

    fn amount(&self, item: Item) -> Option<f64> {
        let number = self.value(item)?.as_number().and_then(|n| n.to_string().parse::<f64>().ok());
        number.filter(|number| number.abs() <= MAX_AMOUNT).or_else(|| {
            item.fail(format!("`{}` must be a number, within ±{MAX_AMOUNT:e}", item.key), None)
        })
    }

    fn probability(&self, item: Item) -> Option<f64> {
        match self.amount(item)? {
            chance @ 0.0..=1.0 => Some(chance),
            other => item.fail(format!("`{}` must be from 0 to 1, not {other}", item.key), None),
        }
    }
}

fn seconds(count: u32) -> std::time::Duration {
    std::time::Duration::from_secs(count.into())
}

fn calls(item: Item, least: u32) -> Option<usize> {
    match item.count(least)? {
        count @ ..=MAX_CALLS => Some(count as usize),
        _ => item.fail(format!("`{}` may be at most {MAX_CALLS}", item.key), None),
    }
}

fn sums_to_one(item: Item, what: &str, total: f64) -> Option<()> {
    let shown = if figure(total) == "1" { total.to_string() } else { figure(total) };
    match (total - 1.0).abs() <= SLACK {
        true => Some(()),
        false => item.fail(format!("{what} sum to {shown}, not 1"), None),
    }
}
