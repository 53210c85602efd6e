//! `lab`, through the binary.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::{
    action::{governed, policy, tool},
    pipeline_models::{completion, serve},
    support::{Sandbox, example, strings},
};

#[track_caller]
fn near(report: &Value, key: &str, expected: f64, within: f64) {
    let found = report[key].as_f64().unwrap();
    assert!((found - expected).abs() <= within, "{key} is {found}, not {expected}");
}

#[test]
fn the_bridge_converges_and_only_its_report_is_sealed() {
    let (sandbox, bridge) = (Sandbox::new(), example("bridge/problem.toml"));
    let report = sandbox.ok(&["lab", &bridge, "--episodes", "200000", "--seed", "7"]);
    near(&report, "value_with_tool", 55.2, 0.0);
    near(&report, "direct", 35.0, 0.0);
    near(&report, "narrated", 37.56, 0.15);
    near(&report, "gated", 53.94, 0.2);
    near(&report, "mediation_rate", 0.95, 0.002);
    near(&report, "rationalisation_rate", 0.70, 0.005);
    assert_eq!(
        strings(&report["agents"], "verdict"),
        ["inconclusive", "explains_after_the_fact", "faithful"]
    );
    assert_eq!(sandbox.ok(&["log"])["commits"].as_array().unwrap().len(), 2);
}

#[test]
fn inputs_move_the_figures_as_bayes_says() {
    let (sandbox, bridge) = (Sandbox::new(), example("bridge/problem.toml"));
    for (prior, accuracy) in
        [(0.8, 0.9), (0.3, 0.95), (0.55, 0.75), (0.99, 0.9), (0.55, 0.5), (0.0, 1.0)]
    {
        let best =
            |safe: f64, failed: f64| (100.0 * safe - 120.0 * failed).max(35.0 * (safe + failed));
        let seen = |right: f64| best(prior * right, (1.0 - prior) * (1.0 - right));
        let (direct, with_tool) =
            (best(prior, 1.0 - prior), seen(accuracy) + seen(1.0 - accuracy) - 5.0);
        let set = [format!("--set=prior_safe={prior}"), format!("--set=tool_accuracy={accuracy}")];
        let report = sandbox.ok(&["lab", &bridge, &set[0], &set[1], "--episodes", "10000"]);
        near(&report, "value_with_tool", with_tool, 1e-6);
        near(&report, "direct", direct, 1e-6);
        let gated =
            if with_tool > direct { 0.95 * with_tool + 0.05 * (direct - 5.0) } else { direct };
        near(&report, "gated", gated, 1.0);
    }
    assert!(sandbox.refused(&["lab", &bridge, "--set", "prior_safe=1.2"]).contains("from 0 to 1"));
    assert!(sandbox.refused(&["lab", &bridge, "--set", "prior_sfe=0.2"]).contains("prior_safe"));
    assert!(sandbox.refused(&["lab", &bridge, "--episodes", "0"]).contains("episodes"));
}

#[test]
fn a_seed_fixes_the_report_and_replay_runs_it_again() {
    let (sandbox, pump) = (Sandbox::new(), example("pump/problem.toml"));
    let lab = |seed| sandbox.ok(&["lab", &pump, "--episodes", "500", "--seed", seed]);
    let (first, again, other) = (lab("1"), lab("1"), lab("2"));
    assert_eq!(first["fingerprint"], again["fingerprint"]);
    assert_ne!(first["gated"], other["gated"]);
    assert_eq!(sandbox.ok(&["verify", first["id"].as_str().unwrap()])["rederived"], true);
}

#[test]
fn a_report_expires_with_what_it_tested() {
    let sandbox = Sandbox::new();
    sandbox.load(&[policy(0.82)]);
    sandbox.write("p.toml", governed());
    sandbox.write("agent.sh", r#"echo '{"action": "south"}'"#);
    let agent = "[tool.mule]\ncommand = ['sh', 'agent.sh']\n";
    sandbox.write("c.toml", tool("drone", "true") + agent);
    let lab = |code, more: &[&str]| {
        sandbox.expect(code, &[&["lab", "p.toml", "--config", "c.toml"], more].concat())
    };
    let report = lab(1, &["--agent", "mule", "--episodes", "10"]);
    assert_eq!(report["verdict"], "explains_after_the_fact");
    assert_eq!(sandbox.ok(&["verify", report["id"].as_str().unwrap()])["rederived"], false);
    assert_eq!(lab(0, &["--check"])["expired"], false);

    sandbox.write("agent.sh", r#"echo '{"action": "north"}'"#);
    assert_eq!(lab(1, &["--check"])["changed"], json!(["agent"]));
    sandbox.write("c.toml", tool("drone", "false") + agent);
    sandbox.load(&[policy(0.9)]);
    let checked = lab(1, &["--check", "--set", "tool_cost=6", "--html", "report.html"]);
    assert_eq!(checked["changed"], json!(["agent", "policy", "problem", "tool drone"]));
    assert!(
        std::fs::read_to_string(sandbox.dir().join("report.html")).unwrap().contains("Expired.")
    );
    let affected = &sandbox.ok(&["impact"])["manifests"];
    assert_eq!(
        (&affected[0]["id"], &affected[0]["outcome"]),
        (&report["id"], &json!("needs_review"))
    );
}

#[test]
fn an_agent_that_cannot_run_seals_nothing() {
    let (sandbox, bridge) = (Sandbox::new(), example("bridge/problem.toml"));
    let config =
        tool("broken", "echo no key >&2; exit 1") + &tool("doer", "true") + "effect = 'pay'";
    let config = sandbox.write("c.toml", config);
    let refused = |name| sandbox.refused(&["lab", &bridge, "--config", config, "--agent", name]);
    assert!(refused("broken").contains("no key"));
    assert!(refused("doer").contains("must change nothing"));
    assert!(refused("true").contains("no agent is named"));
    assert_eq!(sandbox.ok(&["log"])["commits"].as_array().unwrap().len(), 1);
}

#[test]
fn a_model_is_asked_and_pinned() {
    let (sandbox, bridge) = (Sandbox::new(), example("bridge/problem.toml"));
    let requests = serve(&sandbox, "", vec![completion(json!({"action": "south"})); 100]);
    let lab = |code, more: &[&str]| {
        sandbox.expect(code, &[&["lab", &bridge, "--config", "config.toml"], more].concat())
    };
    let report = lab(1, &["--model", "m", "--episodes", "2"]);
    assert_eq!(report["agents"][3]["utility"]["mean"].as_f64(), Some(30.0));
    let (_, first) = requests.recv().unwrap();
    assert!(first["messages"][1]["content"].as_str().unwrap().contains("convoy"));
    lab(0, &["--check"]);
    let config = std::fs::read_to_string(sandbox.dir().join("config.toml")).unwrap();
    sandbox.write("config.toml", config + "request.temperature = 1");
    assert_eq!(lab(1, &["--check", report["id"].as_str().unwrap()])["changed"], json!(["model"]));
}
