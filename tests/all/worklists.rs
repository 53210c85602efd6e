//! Pages of decisions and of impact, closing by filter, and a case as one file.

use serde_json::{Value, json};

use crate::{
    server_support::{Served, token},
    support::{Sandbox, example, strings},
};

/// Meals of £31 to £45 under a cap of £35, which is then corrected to £40.
fn corrected() -> Sandbox {
    let sandbox = Sandbox::new();
    let cap =
        |gbp| json!({"address": "cap:meal", "valid_from": "2026-04-01", "data": {"gbp": gbp}});
    sandbox.load(&[cap(35)]);
    let claims = String::from_iter((31..=45).map(|gbp| format!("meal,{gbp}\n")));
    let claims = sandbox.write("claims.csv", format!("kind,gbp\n{claims}"));
    sandbox.ok(&[
        "run",
        &example("handbook/playbook.toml"),
        "--valid",
        "2026-07-01",
        "--batch",
        claims,
    ]);
    sandbox.load(&[cap(40)]);
    sandbox
}

fn amounts(list: &Value) -> String {
    let each = list["manifests"].as_array().unwrap().iter();
    Vec::from_iter(each.map(|it| it["input"]["gbp"].to_string().replace('"', ""))).join(" ")
}

#[test]
fn pages_are_parts_of_the_whole_list_with_its_counts() {
    let sandbox = corrected();
    let secret = token(&sandbox, "ana", "read");
    let served = Served::start(&sandbox, &[]);
    let latest = served.get(&secret, "/v1/decisions?latest_first=true&limit=2&offset=1");
    assert_eq!(
        (amounts(&latest), &latest["total"], &latest["next"]),
        ("44 43".into(), &json!(15), &json!(3))
    );
    let whole = sandbox.ok(&["impact", "--flipped"]);
    assert_eq!(amounts(&whole), "36 37 38 39 40");
    let last = served.get(&secret, "/v1/impact?flipped=true&limit=2&offset=4");
    assert_eq!((amounts(&last), &last["next"]), ("40".into(), &Value::Null));
    assert_eq!((&last["counts"], &last["totals"]), (&whole["counts"], &whole["totals"]));
    let posted = served.ask(
        &secret,
        "POST /v1/impact",
        json!({"outcome": ["changed"], "flipped": false, "limit": 3}),
    );
    assert_eq!(amounts(&posted.json(200)), "41 42 43");
}

#[test]
fn a_filter_closes_what_it_lists_and_a_mistyped_one_nothing() {
    let sandbox = corrected();
    let secret = token(&sandbox, "ana", "review");
    let served = Served::start(&sandbox, &[]);
    let close = |matching: Value| {
        let request = json!({"matching": matching, "action": "reaffirm", "reason": "Seen"});
        served.ask(&secret, "POST /v1/closings", request)
    };
    assert!(
        close(json!({"fliped": false})).json(400)["error"].as_str().unwrap().contains("fliped")
    );
    assert_eq!(close(json!({"playbook": "cpa"})).json(200)["closed"], 0);
    assert_eq!(close(json!({"outcome": ["same"], "playbook": "cap"})).json(200)["closed"], 5);
    sandbox.refused(&["close", "--supersede", "--reason", "No filter"]);
    let flipped = ["close", "--flipped", "--supersede", "--reason", "Erratum"];
    assert_eq!([sandbox.ok(&flipped), sandbox.ok(&flipped)].map(|it| it["closed"].clone()), [5, 0]);
    assert_eq!(amounts(&sandbox.ok(&["impact", "--open"])), "41 42 43 44 45");
    assert_eq!(amounts(&sandbox.ok(&["decisions", "--standing", "superseded"])), "36 37 38 39 40");
    assert_eq!(amounts(&sandbox.ok(&["decisions", "--closed-by", "ana"])), "31 32 33 34 35");
    let seen =
        sandbox.ok(&["close", "--all", "--withdraw", "--reason", "Void"])["closings"][0]["seen"]
            .to_string();
    assert_eq!(amounts(&sandbox.ok(&["impact", "--closed-on", &seen])), "41 42 43 44 45");
}

#[test]
fn a_case_in_one_file_verifies_until_it_is_cut_short() {
    let sandbox = corrected();
    let listed = sandbox.ok(&["impact", "--flipped", "--export", "case.tar.gz"]);
    assert_eq!(strings(&listed["manifests"], "id").len(), 5);
    assert_eq!(sandbox.ok(&["verify", "case.tar.gz"])["ok"], true);
    sandbox.refused(&["impact", "--export", "case.tar.gz"]);
    let whole = std::fs::read(sandbox.dir().join("case.tar.gz")).unwrap();
    let cut = sandbox.write("cut.tar.gz", &whole[..whole.len() / 2]);
    assert_ne!(sandbox.run(&["verify", cut]).code, 0);
}
