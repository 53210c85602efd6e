//! The planner against figures worked by hand, and against a search with no short cuts.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Map, Value as Json, json};

use super::{Planner, Problem, advice::Stop};

pub const BRIDGE: &str = include_str!("../../../../docs/examples/bridge/problem.toml");
pub const PUMP: &str = include_str!("../../../../docs/examples/pump/problem.toml");

pub fn planner(text: &str, input: Json) -> Planner {
    Planner::new(Problem::parse(text, input.as_object().unwrap()).unwrap(), &[])
}

#[test]
fn the_bridge_is_worth_a_look() {
    let mut planner = planner(BRIDGE, json!({}));
    let plan = planner.advise(&[]).unwrap();
    assert_eq!((plan.value_now, plan.value, plan.tools[0].information_value), (35.0, 55.2, 25.2));
    let rule = Vec::from_iter(plan.branches.iter().map(|b| (b.chance, b.action.as_str())));
    assert_eq!(rule, [(0.54, "north"), (0.46, "south"), (0.0, "south")]);
    assert_eq!(planner.advise(&[("drone", "clear")]).unwrap().belief["safe"], 0.9166666667);
}

#[test]
fn each_reason_to_stop_is_told_apart() {
    let stop = |input| planner(BRIDGE, input).advise(&[]).unwrap().stop;
    assert_eq!(stop(json!({"prior_safe": 1})), Some(Stop::Dominance));
    assert_eq!(stop(json!({"south_utility": 100})), Some(Stop::Dominance));
    assert_eq!(
        stop(json!({"tool_accuracy": 0.6, "tool_cost": 0})),
        Some(Stop::CannotImproveAction)
    );
    assert_eq!(stop(json!({"tool_cost": 25.2})), Some(Stop::NotWorthCost));
    assert_eq!(stop(json!({"tool_cost": 25.1})), None);
    assert_eq!(stop(json!({"tool_accuracy": 0.1})), None, "a liar informs too");
}

#[test]
fn information_that_cannot_lift_a_ban_is_not_bought() {
    let plan = planner(&BRIDGE.replace(">= 0.7", ">= 0.95"), json!({})).advise(&[]).unwrap();
    assert_eq!((plan.stop, plan.value), (Some(Stop::CannotImproveAction), 35.0));
}

#[test]
fn a_posterior_on_the_threshold_meets_it() {
    let mut planner = planner(&BRIDGE.replace(">= 0.7", ">= 0.9"), json!({"prior_safe": 0.5}));
    assert_eq!(planner.advise(&[("drone", "clear")]).unwrap().action, "north");
}

#[test]
fn policy_can_demand_a_reading_or_forbid_a_tool() {
    let demanding = BRIDGE.replace("\"p.safe >= 0.7\"", "'list contains(seen.drone, \"clear\")'");
    let plan = planner(&demanding, json!({"prior_safe": 0.99})).advise(&[]).unwrap();
    assert_eq!((plan.action.as_str(), plan.tool.as_deref()), ("south", Some("drone")));
    let grounded = format!("{BRIDGE}[[policy]]\nid = 'NO_FLY'\ncovers = 'drone'\nrequires = false");
    let plan = planner(&grounded, json!({})).advise(&[]).unwrap();
    assert_eq!((plan.stop, plan.tools[0].status.as_str()), (Some(Stop::NoToolLeft), "forbidden"));
}

#[test]
fn a_rule_that_cannot_be_decided_forbids() {
    let mut planner = planner(&BRIDGE.replace("p.safe", "p.saef"), json!({"prior_safe": 1}));
    let plan = planner.advise(&[]).unwrap();
    assert_eq!(plan.actions[0].forbidden_by.as_deref(), Some("BRIDGE_CONFIDENCE:UNDECIDED"));
    assert!(planner.doubts()[0].contains("saef"));
}

#[test]
fn one_source_counts_once_and_doubt_is_measured_again() {
    let mut planner = planner(PUMP, json!({}));
    let smooth = planner.advise(&[("sensor", "smooth")]).unwrap();
    assert_eq!((smooth.tool, smooth.tools[1].status.as_str()), (None, "same_source"));
    let echoed = planner.advise(&[("sensor", "smooth"), ("dashboard", "green")]).unwrap();
    assert_eq!(echoed.belief, smooth.belief);
    assert_eq!(planner.advise(&[("sensor", "knocking")]).unwrap().tool.as_deref(), Some("sensor"));
}

#[test]
fn a_free_tool_that_tells_nothing_is_not_called() {
    let text = BRIDGE.replace("[tool.drone]", "[tool.coin]\naccuracy = 0.5\n[tool.drone]");
    assert_eq!(planner(&text, json!({})).advise(&[]).unwrap().tool.as_deref(), Some("drone"));
}

#[test]
fn many_tools_shorten_the_lookahead() {
    let tool = |n| format!("[tool.t{n}]\naccuracy = 0.6\ncost = 4\nuses = 5\n");
    let text = BRIDGE.to_string() + &String::from_iter((0..40).map(tool));
    let plan = planner(&text, json!({})).advise(&[]).unwrap();
    assert_eq!((plan.lookahead, plan.tool.as_deref()), (2, Some("drone")));
    let whole = planner(PUMP, json!({})).advise(&[]).unwrap();
    let myopic = planner(&format!("lookahead = 1\n{PUMP}"), json!({})).advise(&[]).unwrap();
    assert_eq!((whole.lookahead, myopic.lookahead), (4, 1));
    assert!(myopic.value < whole.value);
}

#[test]
fn faults_name_their_line_and_cause() {
    for (from, to, said) in [
        ("\"1 - prior_safe\"", "0.5", "the priors sum to 1.05, not 1"),
        (
            "accuracy = \"tool_accuracy\"",
            "accuracy = 90",
            "line 31: `accuracy` must be from 0 to 1",
        ),
        ("accuracy = \"tool_accuracy\"", "acuracy = 0.9", "line 31: `acuracy` is not a key"),
        ("cost = \"tool_cost\"", "cost = -1", "cannot be negative"),
        ("cost = \"tool_cost\"", "cost = nan", "must be a decimal number"),
        ("cost = \"tool_cost\"", "cost = '1 / 0'", "line 32: `cost`"),
        ("cost = \"tool_cost\"", "command = ['true']", "`command` is not a key"),
        (", failed = \"north_failed_utility\"", "", "`utility` needs `failed`"),
        ("[\"north\"]", "[\"nrth\"]", "no action or tool is named `nrth`"),
        ("p.safe >= 0.7", "p.safe >= policy.data.least", "`policy` is not defined"),
        ("\"blocked\"", "\"clear\"", "two or more different reports"),
        ("[action.south]", "[action.abstain]", "not an action"),
        ("[action.south]", "[action.south]\neffect.call = 'go'", "needs `read_back`"),
    ] {
        let error = Problem::parse(&BRIDGE.replace(from, to), &Map::new()).unwrap_err();
        assert!(error.to_string().contains(said), "{to}: {error}");
    }
}

/// The best expected utility, with `weights` left unnormalised and every order of calls tried.
fn search(problem: &Problem, weights: &[f64], used: &mut [usize]) -> f64 {
    let worth = |utility: &[f64]| weights.iter().zip(utility).map(|(w, u)| w * u).sum::<f64>();
    let mut best = problem.actions.iter().map(|a| worth(&a.utility)).fold(f64::MIN, f64::max);
    for (at, tool) in problem.tools.iter().enumerate() {
        if used[at] < tool.uses {
            used[at] += 1;
            let mut value = -tool.cost * weights.iter().sum::<f64>();
            for row in &tool.likelihood {
                let next = weights.iter().zip(row).map(|(w, l)| w * l * (1.0 - tool.failure));
                value += search(problem, &Vec::from_iter(next), used);
            }
            value +=
                search(problem, &Vec::from_iter(weights.iter().map(|w| w * tool.failure)), used);
            used[at] -= 1;
            best = best.max(value);
        }
    }
    best
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn the_plan_is_as_good_as_any(
        priors in [0..10u32, 0..10, 1..10],
        utilities in prop::collection::vec([-100..100, -100..100, -100..100], 2..4),
        tools in prop::collection::vec((0..=10u32, 0..8u32, 1..3u32, 0..3u32), 0..3),
    ) {
        let (mut text, total) = ("name = 'any'\n".to_string(), priors.iter().sum::<u32>());
        for (name, weight) in ["a", "b", "c"].iter().zip(priors) {
            text += &format!("state.{name}.prior = '{weight} / {total}'\n");
        }
        for (n, [a, b, c]) in utilities.iter().enumerate() {
            text += &format!("action.do{n}.utility = {{a = {a}, b = {b}, c = {c}}}\n");
        }
        for (n, (accuracy, cost, uses, failure)) in tools.iter().enumerate() {
            text += &format!("[tool.t{n}]\naccuracy = '{accuracy} / 10'\ncost = {cost}\n");
            text += &format!("uses = {uses}\nfailure = 0.{failure}\n");
        }
        let mut planner = planner(&text, json!({}));
        let priors = Vec::from_iter(planner.problem.states.iter().map(|state| state.prior));
        let best = search(&planner.problem, &priors, &mut vec![0; tools.len()]);
        prop_assert!((planner.advise(&[]).unwrap().value - best).abs() < 1e-6, "{text}");
    }
}
