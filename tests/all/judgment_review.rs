//! Reviewing, regenerating, querying and correcting judgments, and who may see them.

use serde_json::{Value, json};

use crate::{
    judgment::{id, judge, node, push, revenue, small, sound, waiting},
    pipeline::loaded,
    support::{Sandbox, example, shared, strings},
};

fn load_gdpr(sandbox: &Sandbox, file: &str, flags: &[&str]) {
    sandbox.ok(&[&["load", file, "--source", "GDPR", "--effective", "2018-05-25"], flags].concat());
}

#[test]
fn a_judgment_on_the_gdpr_goes_from_challenge_to_its_corrigendum() {
    let Some(corpus) = shared("corpora/eurlex") else { return };
    let sandbox = Sandbox::new();
    load_gdpr(&sandbox, &format!("{corpus}/gdpr_oj.xhtml"), &["--published", "2016-05-04"]);
    let says = "The clinic processes health data on a large scale, and no data on offences.";
    sandbox.load(&[json!({"address": "client:clinic", "valid_from": "2018-01-01", "text": says})]);
    let anchor = ["GDPR Art. 37(1)(c)", "pursuant to Article 9 and personal data"];
    let reading = "The core activities must cover special categories of data and criminal convictions on a large scale.";
    let record = small("clinic", ["client:clinic", says], anchor, reading, "NO_OFFICER");

    let first = judge(&sandbox, 1, "seal", &record, &[]);
    let challenges = Value::from_iter(waiting(&first).iter().map(|it| it["challenge"].clone()));
    assert_eq!(strings(&challenges, "paragraph"), ["GDPR#9", "GDPR#10"]);
    let note = "Would a court read \"and\" so strictly?";
    sandbox.ok(&["judge", "review", "clinic", "c1", "push-back", "--by", "ana", "--note", note]);

    let mut record = sandbox.ok(&["judge", "record", "clinic"]);
    for question in waiting(&json!({"record": record})) {
        let action = match question["challenge"]["paragraph"].as_str() {
            Some("GDPR#9") => {
                push(
                    &mut record,
                    "nodes",
                    json!({"id": "s2", "type": "standard", "source": "GDPR#9(1)"}),
                );
                push(
                    &mut record,
                    "edges",
                    json!({"from": "i1", "to": "s2", "type": "governed_by"}),
                );
                "extend"
            }
            Some(_) => "defend",
            None => {
                node(&mut record, "c1")["confidence"] = json!(0.7);
                "extend"
            }
        };
        node(&mut record, id(&question))["response"] =
            json!({"action": action, "text": "Considered."});
    }
    let second = judge(&sandbox, 0, "seal", &record, &[]);
    assert_eq!(second["follows"], first["id"]);
    let diff = sandbox.ok(&["judge", "diff", "clinic"]);
    assert_eq!(strings(&diff["added"], "type"), ["open_question", "standard"]);
    assert_eq!(
        diff["changed"][0]["fields"],
        json!([{"field": "confidence", "before": 0.9, "after": 0.7}])
    );

    // The adversary looked at Article 10. Nothing rests on it, but Article 37(1)(c) refers to it.
    sandbox.load(&[json!({"address": "GDPR#10", "valid_from": "2018-05-25", "text": "Reworded."})]);
    assert_eq!(strings(&sandbox.ok(&["impact"])["manifests"], "how"), ["context"; 2]);
    load_gdpr(
        &sandbox,
        &format!("{corpus}/gdpr_consolidated.xhtml"),
        &["--published", "2018-05-23", "--partial"],
    );
    let touched = &sandbox.ok(&["impact", "GDPR#37(1)(c)"])["manifests"];
    assert_eq!(strings(touched, "id"), [id(&first), id(&second)]);
    assert_eq!(
        (&touched[1]["nodes"], &touched[1]["conclusions"]),
        (&json!(["c1", "i1", "s1"]), &json!(["c1"]))
    );
    assert_eq!(touched[1]["outcome"], "needs_review");
    sandbox.ok(&["replay", id(&second)]);
    let faults = &judge(&sandbox, 1, "validate", &second["record"], &[])["faults"];
    assert_eq!(strings(faults, "node"), ["s1", "i1"]);
}

#[test]
fn a_correction_names_only_what_rests_on_the_paragraph() {
    let sandbox = loaded("revenue/evidence.jsonl");
    let judged = judge(&sandbox, 1, "seal", &revenue(), &[]);
    for paragraph in ["4", "7"] {
        let address = format!("Example Revenue Standard#{paragraph}");
        sandbox
            .load(&[json!({"address": address, "valid_from": "2025-01-01", "text": "Reworded."})]);
    }
    assert_eq!(sandbox.ok(&["impact", "Example Revenue Standard#7"])["manifests"], json!([]));
    let touched = &sandbox.ok(&["impact"])["manifests"][0];
    assert_eq!(
        (&touched["nodes"], &touched["conclusions"]),
        (&json!(["c2", "s4", "t2"]), &json!(["c2"]))
    );
    let memo = sandbox.run(&["judge", "memo", id(&judged)]).stdout;
    assert!(memo.contains("The price is allocated") && !memo.contains("Reworded"));
}

#[test]
fn an_objection_must_be_answered_and_a_rubber_stamp_shows() {
    let (sandbox, record) = (loaded("revenue/evidence.jsonl"), sound("a", "SEPARATE"));
    judge(&sandbox, 0, "seal", &record, &[]);
    let review = |args: &[&str]| sandbox.ok(&[&["judge", "review", "a"], args].concat());
    for node in ["f1", "s1", "i1", "a1", "c1"] {
        review(&[node, "approve", "--by", "bo"]);
    }
    review(&["a1", "reject", "--as", "ana", "--note", "A straw man."]);
    review(&["f1", "push-back", "--as", "ana", "--note", "Sure?"]);
    review(&["f1", "approve", "--as", "ana"]);
    assert!(
        sandbox
            .refused(&["judge", "review", "a", "c9", "approve", "--by", "bo"])
            .contains("no node c9")
    );
    assert!(
        sandbox.refused(&["judge", "review", "a", "c1", "reject", "--by", "bo"]).contains("--note")
    );
    assert!(sandbox.run(&["judge", "memo", "a"]).stdout.contains("ana, reject: A straw man."));
    let reviewers = &sandbox.ok(&["judge", "reviewers"])["reviewers"];
    assert_eq!([0, 1].map(|at| reviewers[at]["approves_everything"] == true), [false, true]);
    assert_eq!(reviewers[1]["disputed"], 2);
    let again = judge(&sandbox, 1, "seal", &record, &["--at-commit", "1"]);
    assert_eq!(strings(&waiting(&again).into(), "text"), ["Rejects a1: A straw man."]);
    let surviving =
        sandbox.ok(&["judge", "query", "--challenge", "surviving", "--type", "alternative"]);
    assert_eq!(surviving["nodes"][0]["judgment"], again["id"]);
}

#[test]
fn queries_and_conflicts_look_at_the_last_judgment_of_each_case() {
    let sandbox = loaded("revenue/evidence.jsonl");
    judge(&sandbox, 1, "seal", &revenue(), &[]);
    let query = |flags: &[&str]| {
        let found = sandbox.ok(&[&["judge", "query"], flags].concat());
        Vec::from_iter(
            found["nodes"].as_array().unwrap().iter().map(|it| id(&it["node"]).to_string()),
        )
    };
    assert_eq!(query(&["--type", "threshold", "--below", "0.65"]), ["t1"]);
    assert_eq!(query(&["--standard", "Example Revenue Standard para 5"]), ["s5", "i2", "c1", "c2"]);
    let conflicts = |issue: &str, decision: &str| {
        let mut record = sound("beta", decision);
        node(&mut record, "c1")["issue"] = json!(issue);
        judge(&sandbox, 0, "seal", &record, &[]);
        sandbox.ok(&["judge", "conflicts"])["conflicts"].clone()
    };
    let found = conflicts("Implementation", "COMBINED");
    assert_eq!(strings(&found, "paragraph"), ["Example Revenue Standard#3"]);
    assert_eq!(strings(&found[0]["conclusions"], "case"), ["acme-subscription", "beta"]);
    assert_eq!(conflicts("implementation", "separate"), json!([]));
    assert_eq!(conflicts("renewal", "COMBINED"), json!([]));
    assert_eq!(
        [query(&["--type", "conclusion"]), query(&["--type", "conclusion", "--all"])]
            .map(|it| it.len()),
        [3, 5]
    );
}

#[test]
fn a_judgment_and_its_reviews_carry_its_labels_and_the_adversary_leaks_none() {
    let sandbox = loaded("revenue/evidence.jsonl");
    let better = "Another firm could perform the implementation work, another firm could.";
    sandbox.load(&[
        json!({"address": "Secret#1", "valid_from": "2020-01-01", "text": better, "labels": ["legal"]}),
        json!({"address": "client:b", "valid_from": "2020-01-01", "text": "So they do.", "labels": ["legal"]}),
    ]);
    let public = judge(&sandbox, 0, "seal", &sound("public", "A"), &[]);
    assert!(!sandbox.ok(&["show", id(&public), "--as", "eve"]).to_string().contains("Secret"));

    let mut record = sound("private", "B");
    node(&mut record, "f1")["source"] = json!("client:b");
    let private = judge(&sandbox, 1, "seal", &record, &[]);
    assert_eq!(waiting(&private)[0]["challenge"]["paragraph"], "Secret#1");
    sandbox.ok(&["judge", "review", "private", "c1", "approve", "--by", "bo"]);
    // The regenerated record reads nothing labelled, but its transcript still names Secret#1.
    judge(&sandbox, 0, "seal", &sound("private", "B"), &[]);
    sandbox.refused(&["judge", "memo", "private", "--as", "eve"]);
    sandbox.ok(&["grant", "ana", "legal"]);
    for (command, list) in [("conflicts", "conflicts"), ("reviewers", "reviewers")] {
        let seen = |reader| {
            sandbox.ok(&["judge", command, "--as", reader])[list].as_array().unwrap().len()
        };
        assert_eq!([seen("eve"), seen("ana")], [0, 1]);
    }
}

#[test]
fn an_objection_to_a_labelled_judgment_stays_out_of_a_public_one_of_the_same_name() {
    let (sandbox, mut record) = (loaded("revenue/evidence.jsonl"), sound("a", "X"));
    let row = json!({"address": "client:b", "valid_from": "2020-01-01", "text": "So they do.", "labels": ["legal"]});
    sandbox.load(&[row]);
    node(&mut record, "f1")["source"] = json!("client:b");
    judge(&sandbox, 0, "seal", &record, &[]);
    sandbox.ok(&["judge", "review", "a", "c1", "reject", "--by", "bo", "--note", "Privileged."]);
    judge(&sandbox, 0, "seal", &sound("a", "X"), &["--as", "eve"]);
    let last = judge(&sandbox, 0, "seal", &sound("a", "X"), &[]);
    assert!(!sandbox.ok(&["show", id(&last), "--as", "eve"]).to_string().contains("Privileged"));
}

#[test]
fn an_objection_made_after_a_regeneration_reaches_it_and_its_export() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &example("revenue/evidence.jsonl")]);
    let seal = || sandbox.run(&["judge", "seal", &example("revenue/record.json"), "--json"]).json();
    let [first, last] = [seal(), seal()].map(|it| it["id"].as_str().unwrap().to_string());
    sandbox.ok(&["judge", "review", &first, "t1", "reject", "--note", "Too wide.", "--as", "rui"]);
    let objected = || sandbox.ok(&["judge", "query", "--objected"])["nodes"].clone();
    assert_eq!(
        (&objected()[0]["judgment"], &objected()[0]["node"]["id"]),
        (&json!(last), &json!("t1"))
    );
    assert!(sandbox.run(&["judge", "memo", &last]).stdout.contains("Too wide"));

    sandbox.ok(&["export", &last, "--artifacts-dir", "runs"]);
    let dir = format!("runs/{}", &last[..16]);
    assert_eq!(sandbox.ok(&["verify", &dir])["ok"], true);
    let file = sandbox.dir().join(&dir).join("annotations.json");
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("Too wide", "Fine"))
        .unwrap();
    assert!(
        sandbox.expect(1, &["replay", &dir]).to_string().contains("not the one that was sealed")
    );

    sandbox.ok(&["judge", "review", &last, "t1", "approve", "--as", "eve"]);
    assert_eq!(objected().as_array().unwrap().len(), 1);
    sandbox.ok(&["judge", "review", &last, "t1", "approve", "--as", "rui"]);
    assert_eq!(objected(), json!([]));
}
