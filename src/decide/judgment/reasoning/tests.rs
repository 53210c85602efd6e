use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::{memo::Memo, *};

fn example() -> Value {
    serde_json::from_str(include_str!("../../../../docs/examples/revenue/record.json")).unwrap()
}

fn faults(json: &Value) -> Vec<String> {
    let (record, faults) = parse(json);
    faults
        .iter()
        .chain(&validate(&record, crate::model::EvaluatorVersion::Feel1))
        .map(Fault::to_string)
        .collect()
}

fn node<'a>(json: &'a mut Value, id: &str) -> &'a mut Value {
    json["nodes"].as_array_mut().unwrap().iter_mut().find(|node| node["id"] == id).unwrap()
}

#[test]
fn each_fault_is_named_with_its_node() {
    assert_eq!(faults(&example()), [""; 0]);
    for (id, field, value, fault) in [
        ("f1", "source", Value::Null, "f1: `source` is missing"),
        ("f3", "quote", json!("changes the platform"), "f3: the quote"),
        ("f1", "valid", json!("soon"), "f1: `valid`"),
        ("f1", "rejected_because", json!("x"), "f1: `rejected_because` does not belong"),
        ("i1", "text", json!(" "), "i1: `text` is blank"),
        ("i1", "type", json!("opinion"), "i1: `type` must be one of"),
        ("i2", "id", json!("i1"), "i1: two nodes have this id"),
        ("t1", "sensitivity", Value::Null, "t1: `sensitivity` is missing"),
        (
            "t1",
            "value",
            json!(360000),
            "t1: its value is 360000, but its expression comes to 390000",
        ),
        ("t1", "value", json!(360000), "t2: its input `price` is 390000, but t1 gives 360000"),
        ("t1", "expression", json!("months * rate"), "t1: its expression uses `rate`"),
        ("t1", "expression", json!("months *"), "t1: its expression is not FEEL"),
        ("t1", "expression", json!("months / 0"), "t1: its expression cannot be worked out"),
        (
            "t1",
            "inputs",
            json!({"n": {"value": 33, "from": "f1", "field": "months"}}),
            "f1 gives 36",
        ),
        ("t1", "inputs", json!({"n": {"value": 33, "from": "f1"}}), "f1 does not state that"),
        ("t1", "inputs", json!({"n": {"value": 33, "from": "f3"}}), "no edge leads to f3"),
        ("oq1", "response", json!({"action": "defend", "text": "]["}), "oq1: its response has no"),
        ("c1", "confidence", json!(85), "c1: `confidence` is greater than"),
        ("c1", "confidence", "1e999".parse().unwrap(), "c1: `confidence` is"),
        ("c1", "in_comfort_zone", json!(false), "c1: it is outside the comfort zone"),
    ] {
        let mut json = example();
        let fields = node(&mut json, id).as_object_mut().unwrap();
        fields.insert(field.into(), value);
        fields.retain(|_, value| !value.is_null());
        let faults = faults(&json);
        assert!(faults.iter().any(|it| it.contains(fault)), "{fault} is not in {faults:#?}");
    }
}

#[test]
fn any_edge_turned_back_is_a_cycle_whatever_its_type() {
    for (at, edge) in example()["edges"].as_array().unwrap().iter().enumerate() {
        let link = [json!("supported_by"), json!("supports"), Value::Null][at % 3].clone();
        for to in [&edge["from"], &edge["to"]] {
            let mut json = example();
            let back = json!({"from": edge["to"], "to": to, "type": link});
            json["edges"].as_array_mut().unwrap().push(back);
            let id = edge["to"].as_str().unwrap();
            assert!(
                faults(&json).iter().any(|it| it.contains("cycle") && it.contains(id)),
                "{edge}"
            );
        }
    }
}

#[test]
fn the_longest_chain_is_walked_without_recursion() {
    let nodes = (0..2000).map(|n| Node::new(format!("n{n}"), Kind::Interpretation, "x"));
    let mut record = Judgment { nodes: nodes.collect(), ..Judgment::default() };
    (0..2000).for_each(|n| {
        record.link(&format!("n{n}"), Link::SupportedBy, &format!("n{}", (n + 1) % 2000))
    });
    assert_eq!(Vec::from_iter(Graph::new(&record).cycles().iter().map(Vec::len)), [2001]);
}

#[test]
fn anything_in_the_wrong_place_is_a_fault() {
    let places = ["", "/case", "/valid", "/nodes", "/nodes/1", "/nodes/1/id", "/nodes/1/captured"];
    for place in places.into_iter().chain(["/edges", "/edges/0", "/edges/0/from"]) {
        for wrong in [Value::Null, json!(7), json!(""), json!([[]]), json!({"a": 1})] {
            let mut json = example();
            *json.pointer_mut(place).unwrap() = wrong.clone();
            assert!(!faults(&json).is_empty(), "{wrong} at {place}");
        }
    }
}

#[test]
fn a_diff_ignores_order_and_names_fields() {
    let (before, mut json) = (parse(&example()).0, example());
    ["nodes", "edges"].iter().for_each(|list| json[list].as_array_mut().unwrap().reverse());
    assert!(Diff::between(&before, &parse(&json).0).is_empty());
    node(&mut json, "t1")["inputs"]["months"]["value"] = json!(33);
    let mut after = parse(&json).0;
    after.remove("a7");
    let diff = Diff::between(&before, &after);
    assert_eq!(
        (&*diff.changed[0].id, &*diff.changed[0].fields[0].field),
        ("t1", "inputs.months.value")
    );
    assert_eq!((&*diff.removed[0].id, diff.edges_removed.len(), diff.added.len()), ("a7", 1, 0));
}

#[test]
fn words_stay_words_in_both_memos() {
    let words =
        "1. <script>x</script> [a](javascript:b) ![i](u) *c* `d` &amp; \"q\"\n# e\n---\n    f\n- g";
    let mut record = parse(&example()).0;
    let render = |record: &Judgment, words: &str| {
        let (by, text, act) = (words.into(), words.into(), "note".into());
        let transcript = &[Turn { round: 1, by, act, question: None, text }];
        let (reviewer, note) = (words.into(), Some(words.into()));
        let annotations =
            &[Annotation { reviewer, node: "c1".into(), verdict: Stance::Note, note }];
        let memo = Memo { record, status: words.into(), transcript, annotations, objections: &[] };
        (memo.markdown(), memo.html())
    };
    let markup = |markdown: &str| {
        let is_markup = |event: &Event| {
            !matches!(event, Event::Text(_) | Event::End(_) | Event::Start(Tag::Paragraph))
        };
        Parser::new_ext(markdown, Options::all() - Options::ENABLE_MATH).filter(is_markup).count()
    };
    let plain = render(&record, "x");
    (record.title, record.question) = (Some(words.into()), words.into());
    for node in record.nodes.iter_mut() {
        node.title = Some(words.into());
        node.text = if node.text.is_empty() { String::new() } else { words.into() };
        node.captured.iter_mut().for_each(|captured| captured.text = Some(words.into()));
    }
    let (markdown, html) = render(&record, words);
    assert_eq!(markup(&markdown), markup(&plain.0));
    assert!(
        !html.contains("<script") && html.contains("&lt;script&gt;") && !html.contains("\"q\"")
    );
    for (_, link) in html.match_indices("href=\"").map(|(at, _)| html.split_at(at + 6)) {
        let target =
            link[..link.find('"').unwrap()].strip_prefix('#').expect("no link leaves the page");
        assert!(html.contains(&format!("id=\"{target}\"")), "{target}");
    }
}
