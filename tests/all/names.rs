//! A name that would resolve to something that exists means that thing, or is refused.

use serde_json::json;

use crate::support::{Sandbox, strings};

#[test]
fn no_spelling_makes_a_twin_of_a_source_or_a_paragraph() {
    let sandbox = Sandbox::new();
    let book = |cap: u32| sandbox.write("book.md", format!("# 4.2 Meals\n\nUp to {cap}.\n"));
    let holds = |cap: u32| {
        assert!(sandbox.text(&["Handbook#4.2"]).unwrap().contains(&cap.to_string()), "{cap}");
        assert_eq!(strings(&sandbox.ok(&["search", "up to"])["hits"], "address"), ["Handbook#4.2"]);
    };
    sandbox.ok(&["load", book(35), "--source", "Handbook", "--effective", "2020-01-01"]);
    sandbox.ok(&["alias", "Handbook", "HB"]);
    for (cap, source) in [(36, "handbook"), (37, "HB")] {
        let reply =
            sandbox.ok(&["load", book(cap), "--source", source, "--effective", "2020-01-01"]);
        assert!(reply["warnings"].to_string().contains("is taken to mean Handbook"), "{reply}");
        holds(cap);
    }
    let plan = format!(
        "file,standard,version,effective_from,published\n{},HANDBOOK,2,2020-01-01,\n",
        book(38)
    );
    sandbox.ok(&["load", sandbox.write("plan.csv", plan)]);
    holds(38);
    for (cap, address) in [(39, "Handbook § 4.2"), (40, "handbook#4.2")] {
        sandbox.load(&[json!({"address": address, "valid_from": "2020-01-01", "text": format!("Up to {cap}.")})]);
        holds(cap);
    }
    let edition = ["load", book(41), "--source", "Handbook § 4.2", "--effective", "2020-01-01"];
    assert!(sandbox.refused(&edition).contains("already means"));
}
