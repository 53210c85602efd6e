//! What is permitted at a given belief. A rule that cannot be decided forbids.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::problem::{Problem, Rule};
use crate::{
    model::{Hash, Read, joined_text, wording},
    rules::feel::{Scope, Value},
};

/// What a rule may read beside the inputs. Only one with an address has the first.
pub const NAMES: [&str; 4] = ["policy", "p", "seen", "action"];

/// The rules of a problem, with what their addresses hold.
#[derive(Clone)]
pub struct Policy {
    /// For each rule: its passage, null if it has no address, or why it cannot be used.
    passages: Vec<Result<Json, &'static str>>,
    values: Vec<Value>,
    inputs: Scope,
    /// Changes with a rule or with the wording at an address, typography aside.
    pub version: Hash,
    /// Why some rules could not be decided. It may quote policy, so it is never sealed.
    pub doubts: BTreeSet<String>,
}

impl Policy {
    /// `reads` holds a read of each of the problem's addresses.
    pub fn new(problem: &Problem, reads: &[Read]) -> Self {
        let (mut passages, mut covered) = (Vec::new(), Vec::new());
        for rule in problem.rules.iter() {
            let asked = |read: &&Read| read.via.is_empty() && read.get == rule.address;
            let read = rule.address.as_ref().and_then(|_| reads.iter().find(asked));
            let found = read.and_then(|read| read.found.first());
            let stale = read.is_some_and(|read| !read.stale.is_empty());
            let words = found.map(|found| wording(&found.passages));
            covered.push(json!([rule.id, rule.covers, rule.requires.source, words, stale]));
            passages.push(match found {
                None if rule.address.is_none() => Ok(Json::Null),
                None => Err("MISSING"),
                Some(_) if stale => Err("STALE"),
                Some(found) => Ok(json!({
                    "address": found.address,
                    "text": joined_text(&found.passages),
                    "data": found.head().and_then(|head| head.data.as_ref()),
                })),
            });
        }
        let value =
            |passage: &Result<Json, _>| passage.as_ref().map_or(Value::Null, Value::from_json);
        Self {
            values: passages.iter().map(value).collect(),
            passages,
            inputs: input_scope(problem),
            version: Hash::of_json("policy", &covered.into()),
            doubts: BTreeSet::new(),
        }
    }

    /// For each action and then each tool, the reason code of the first rule that forbids it.
    pub fn bars(&mut self, problem: &Problem, p: &[f64], seen: Value) -> Vec<Option<String>> {
        let mut scope = self.inputs.clone();
        // Twelve places, so that a posterior of exactly 0.9 meets a threshold of 0.9.
        let decimal = |p: &f64| format!("{p:.12}").parse().map_or(Value::Null, Value::Number);
        let states = problem.states.iter().zip(p).map(|(state, p)| (&state.name, decimal(p)));
        scope.insert("p".into(), Value::context(states));
        scope.insert("seen".into(), seen);
        let actions = problem.actions.iter().map(|action| &action.name);
        let names = actions.chain(problem.tools.iter().map(|tool| &tool.name));
        let bar = |name: &String| {
            let mut rules = problem.rules.iter().enumerate();
            rules.find_map(|(at, rule)| match rule.covers.contains(name) {
                true => self.bar(at, rule, name, &mut scope),
                false => None,
            })
        };
        names.map(bar).collect()
    }

    fn bar(&mut self, at: usize, rule: &Rule, name: &str, scope: &mut Scope) -> Option<String> {
        let (id, address) = (&rule.id, rule.address.as_deref().unwrap_or_default());
        let (code, why) = match self.passages[at] {
            Err(code @ "STALE") => (code, format!("{address} rests on wording that has changed")),
            Err(code) => (code, format!("nothing is in force at {address}")),
            Ok(_) => {
                scope.insert("policy".into(), self.values[at].clone());
                scope.insert("action".into(), Value::string(name));
                match rule.requires.test(scope, &mut BTreeSet::new()) {
                    Ok(holds) => return (!holds).then(|| id.clone()),
                    Err(why) => ("UNDECIDED", why),
                }
            }
        };
        self.doubts.insert(format!("policy {id} forbids all that it covers: {why}"));
        Some(format!("{id}:{code}"))
    }

    /// The rules as an agent is shown them.
    pub fn to_json(&self, problem: &Problem) -> Json {
        let each = problem.rules.iter().zip(&self.passages).map(|(rule, passage)| {
            let (requires, passage) = (&rule.requires.source, passage.as_ref().ok());
            json!({"id": rule.id, "covers": rule.covers, "requires": requires, "policy": passage})
        });
        each.collect()
    }
}

pub fn input_scope(problem: &Problem) -> Scope {
    let inputs = problem.input.as_object().into_iter().flatten();
    inputs.map(|(name, value)| (name.clone(), Value::from_json(value))).collect()
}
