//! Several processes on one store, and a store that is ruined.

use knowable::{AsOf, Reader, Store};
use serde_json::json;

use crate::support::Sandbox;

fn rows(source: &str, count: usize) -> String {
    let row = |at| json!({"address": format!("{source}#{at}"), "valid_from": "2020-01-01", "text": format!("word {source} {at}")});
    (0..count).map(|at| format!("{}\n", row(at))).collect()
}

#[test]
fn writers_wait_their_turn_beside_a_program_that_holds_the_store_open() {
    let sandbox = Sandbox::new();
    let store = Store::open(sandbox.dir().join(".knowable")).unwrap();
    let pinned = store.view(Reader::owner(), AsOf::now()).unwrap();
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let sandbox = &sandbox;
            scope.spawn(move || {
                sandbox.ok(&["load", sandbox.write(&format!("{name}.jsonl"), rows(name, 200))]);
                let hits = sandbox.ok(&["search", "word", "--source", name, "--top", "999"]);
                assert_eq!(hits["hits"].as_array().unwrap().len(), 200);
            });
        }
    });
    let view = store.view(Reader::owner(), AsOf::now()).unwrap();
    assert_eq!((view.pin().commit, view.get("c", view.valid()).unwrap().len()), (4, 200));
    assert!(pinned.get("c", view.valid()).unwrap().is_empty());
    sandbox.ok(&["check"]);
}

#[test]
fn a_missing_or_ruined_store_exits_3_with_json() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.expect(3, &["ls", "--store", "nowhere"])["ok"], false);
    assert!(!sandbox.dir().join("nowhere").exists());
    sandbox.load(&[json!({"address": "a", "valid_from": "2020-01-01", "text": "The cap is 100."})]);
    let file = sandbox.dir().join(".knowable/store.redb");
    let mut bytes = std::fs::read(&file).unwrap();
    let places: Vec<_> =
        (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"is 100")).collect();
    places.iter().for_each(|at| bytes[at + 3] = b'9');
    std::fs::write(&file, &bytes).unwrap();
    assert!(!sandbox.expect(3, &["get", "a"]).to_string().contains("900"));
    assert_eq!(sandbox.expect(3, &["check"])["ok"], false);
    std::fs::write(&file, &bytes[..100]).unwrap();
    sandbox.expect(3, &["ls"]);
}
