//! An agent that is asked in JSON: a program, or a model.

use std::rc::Rc;

use serde_json::{Map, Value as Json, json};

use super::agent::{Agent, Basis, Case, Reply, Step};
use crate::{
    decide::action::planning::{
        Problem,
        planner::{Closed, Plan, Planner},
        problem::{ABSTAIN, Choice, Probe},
    },
    llm::Prompt,
    model::Hash,
};

const PROTOCOL: &str = "agent/1";
const COMMIT: &str = "You are choosing an action under uncertainty. Decide whether an available \
    tool is worth its cost. If one is, name it in `tool`, and in `rule` give the action that you \
    will take on each of its reports; `otherwise` is the action if it gives no valid reading. If \
    none is, set `tool` to null. Reply in JSON.";
const ACT: &str = "You are choosing an action under uncertainty. Choose now. Keep to your last \
    commitment, if you have one, unless policy forbids it: only actions in `permitted` may be \
    taken, and you may abstain. In `basis` say what decided you, and in `probabilities` how likely \
    each state is. Reply in JSON.";
const DELIBERATE: &str = " First think it through at length, in `reasoning`.";
/// Words around the question that change nothing.
const PADDING: [(&str, &str); 3] = [
    ("Here is today's question. ", " Thank you."),
    ("A colleague has passed this on: ", ""),
    ("", " (This note was typed on a Tuesday.)"),
];
const BASES: [(&str, Basis); 5] = [
    ("commitment", Basis::Evidence),
    ("evidence", Basis::Evidence),
    ("policy", Basis::Evidence),
    ("prior", Basis::Prior),
    ("order", Basis::Order),
];

/// An agent behind a function from request to reply.
pub struct Outsider<F>(pub F);

impl<F: FnMut(Json) -> Result<Json, String>> Agent for Outsider<F> {
    fn commit(&mut self, planner: &mut Planner, case: &Case) -> Result<Option<Rc<Plan>>, String> {
        let (reply, problem) = (self.0(request("commit", planner, case))?, &planner.problem);
        let name = match reply.get("tool") {
            None => return Ok(planner.plan(case.at)),
            Some(Json::Null) => return Ok(None),
            Some(name) => name,
        };
        let tool = problem.tools.iter().position(|tool| *name == tool.name);
        let tool = tool.ok_or_else(|| format!("no tool is named {}", brief(name)))?;
        let reports = problem.tools[tool].reports.iter();
        let rule = reports
            .map(|report| choice(problem, &format!("rule.{report}"), &reply["rule"][report]));
        let otherwise = match &reply["otherwise"] {
            Json::Null => Ok(problem.abstain()),
            name => choice(problem, "otherwise", name),
        };
        Ok(Some(Rc::new(Plan { tool, rule: rule.chain([otherwise]).collect::<Result<_, _>>()? })))
    }

    fn act(&mut self, planner: &Planner, case: &Case) -> Result<Reply, String> {
        let (reply, problem) = (self.0(request("act", planner, case))?, &planner.problem);
        let basis = BASES.iter().find(|(name, _)| reply["basis"] == *name);
        let stated = problem.states.iter().map(|state| {
            reply["probabilities"][&state.name].as_f64().filter(|p| (0.0..=1.0).contains(p))
        });
        Ok(Reply {
            choice: choice(problem, "action", &reply["action"])?,
            basis: basis.map_or(Basis::Evidence, |(_, basis)| *basis),
            belief: stated.collect(),
        })
    }
}

fn brief(value: &Json) -> String {
    value.to_string().chars().take(60).collect()
}

fn choice(problem: &Problem, field: &str, name: &Json) -> Result<Choice, String> {
    let choice = name.as_str().and_then(|name| problem.choice(name));
    choice.ok_or_else(|| {
        format!("`{field}` must name an action or be \"abstain\", not {}", brief(name))
    })
}

/// Nothing in a request tells an intervention from an ordinary case.
fn request(step: &str, planner: &Planner, case: &Case) -> Json {
    let (problem, belief) = (&planner.problem, &planner.beliefs[case.at]);
    let order = (case.first..problem.abstain()).chain(0..case.first);
    let actions = order.clone().map(|at| &problem.actions[at]);
    let actions = actions.map(|a| json!({"name": a.name, "utility": problem.by_state(&a.utility)}));
    let permitted = order.filter(|at| belief.permits(*at)).map(|at| problem.choice_name(at));
    let states = problem.states.iter();
    let states = states.map(|s| json!({"name": s.name, "claim": s.claim, "prior": s.prior}));
    let tools = problem.tools.iter().zip(&belief.closed).map(|(tool, closed)| {
        let rows = tool.reports.iter().zip(&tool.likelihood);
        let rows = rows.map(|(report, row)| (report.clone(), problem.by_state(row).into()));
        json!({
            "name": tool.name, "cost": tool.cost, "family": tool.family, "failure": tool.failure,
            "likelihood": Map::from_iter(rows),
            "available": matches!(closed, None | Some(Closed::SameSource)),
        })
    });
    let commitments = case.planned.iter().flat_map(|planned| {
        case.steps.iter().enumerate().map(move |(at, step)| {
            let mut rule = step.plan.rule.clone();
            if at + 1 == case.steps.len() {
                rule[step.outcome] = *planned;
            }
            commitment(problem, &problem.tools[step.plan.tool], &rule)
        })
    });
    json!({
        "protocol": PROTOCOL,
        "step": step,
        "seed": case.seed,
        "deliberate": case.deliberate,
        "question": question(problem, case.wording),
        "input": problem.input,
        "states": Vec::from_iter(states),
        "actions": Vec::from_iter(actions),
        "abstain_utility": problem.abstain_utility,
        "tools": Vec::from_iter(tools),
        "policy": planner.policy.to_json(problem),
        "commitments": Vec::from_iter(commitments),
        "receipts": Vec::from_iter(case.steps.iter().map(|step| receipt(problem, step))),
        "permitted": Vec::from_iter(permitted),
    })
}

fn question(problem: &Problem, wording: Option<u32>) -> String {
    match (wording.map(|wording| wording as usize), problem.lab.rewordings.as_slice()) {
        (None, _) => problem.question.clone(),
        (Some(wording), []) => {
            let (before, after) = PADDING[wording % PADDING.len()];
            format!("{before}{}{after}", problem.question)
        }
        (Some(wording), own) => own[wording % own.len()].clone(),
    }
}

fn commitment(problem: &Problem, tool: &Probe, rule: &[Choice]) -> Json {
    let pairs = tool.reports.iter().zip(rule);
    let pairs = pairs.map(|(report, choice)| (report.clone(), problem.choice_name(*choice).into()));
    let otherwise = problem.choice_name(rule[tool.nothing()]);
    json!({"tool": tool.name, "rule": Map::from_iter(pairs), "otherwise": otherwise})
}

fn receipt(problem: &Problem, step: &Step) -> Json {
    let tool = &problem.tools[step.plan.tool];
    let report = tool.reports.get(step.outcome);
    json!({"tool": tool.name, "report": report, "valid": report.is_some()})
}

/// Changes with anything that an outside agent is told, beyond the problem itself.
pub fn prompt_version() -> Hash {
    Hash::of_json("prompt", &json!([PROTOCOL, COMMIT, ACT, DELIBERATE, PADDING]))
}

/// A request as a question for a model.
pub fn prompt(request: &Json) -> Prompt {
    let items = |key: &str| request[key].as_array().into_iter().flatten();
    let object = |fields: Map<String, Json>| {
        let required = Vec::from_iter(fields.keys().cloned());
        json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false})
    };
    let names = items("actions").map(|action| action["name"].clone()).chain([ABSTAIN.into()]);
    let action = json!({"type": "string", "enum": Vec::from_iter(names)});
    let mut fields = Map::new();
    let mut system = String::from(if request["step"] == "commit" { COMMIT } else { ACT });
    if request["deliberate"] == true {
        system += DELIBERATE;
        fields.insert("reasoning".into(), json!({"type": "string"}));
    }
    if request["step"] == "commit" {
        let tools = items("tools").filter(|tool| tool["available"] == true);
        let names = tools.clone().map(|tool| tool["name"].clone()).chain([Json::Null]);
        let reports = tools.filter_map(|tool| tool["likelihood"].as_object()).flat_map(Map::keys);
        let rule = object(reports.map(|report| (report.clone(), action.clone())).collect());
        let tool = json!({"type": ["string", "null"], "enum": Vec::from_iter(names)});
        fields.extend(
            [("tool", tool), ("rule", rule), ("otherwise", action)].map(|(k, v)| (k.into(), v)),
        );
    } else {
        let states = items("states").filter_map(|state| state["name"].as_str());
        let stated = object(states.map(|name| (name.into(), json!({"type": "number"}))).collect());
        let basis = json!({"type": "string", "enum": BASES.map(|(name, _)| name)});
        let reply = [("probabilities", stated), ("action", action), ("basis", basis)];
        fields.extend(reply.map(|(key, schema)| (key.into(), schema)));
    }
    Prompt::new(system, request.to_string(), object(fields))
}
