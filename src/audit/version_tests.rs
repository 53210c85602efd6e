//! A component gains a version, and old decisions go on under the one that they recorded.

use serde_json::{Map, Value, json};

use super::{Closing, findings::Conclusion};
use crate::{
    AsOf, Batch, Content, Declaration, Disposition, Impact, Manifest, Playbook, Query, Reader, Row,
    Ruling, RunOptions, Store, View,
    decide::action::{self, planning::Problem},
    model::{Record, versions::BUMPED},
    testing::{day, store},
};

const SEARCHES: &str = r#"
name = "p"
evidence.hits = { search = '"keys"' }
values = { first = "hits[1].address", many = "count(hits) > 1" }
rule = [{ id = "R", decide = "OK", because = "Read." }]
"#;

fn view(store: &Store) -> View {
    store.view(Reader::owner(), AsOf::now()).unwrap()
}

fn load(store: &Store, address: &str, text: &str) {
    let row = Row::new(address.parse().unwrap(), day(0), Content::text(text));
    store.commit(Batch::new().row(row)).unwrap();
}

fn filled() -> (tempfile::TempDir, Store) {
    let (dir, store) = store();
    load(&store, "a", "key key key");
    load(&store, "b", "keys are kept for a long time");
    (dir, store)
}

fn run(store: &Store, source: &str) -> Manifest {
    Playbook::parse(source).unwrap().run(view(store).inquiry(), Value::Null).unwrap()
}

fn replay(store: &Store, id: impl ToString) -> Conclusion {
    view(store).replay(&id.to_string()).unwrap().status
}

#[test]
fn old_decisions_replay_and_are_made_again_as_recorded_while_new_ones_use_the_new_version() {
    for component in ["evaluator", "analyser", "scorer", "pipeline"] {
        BUMPED.take();
        let (_dir, store) = filled();
        let old = run(&store, SEARCHES);
        let escalated =
            run(&store, &format!("{SEARCHES}[check.c]\nrequire = 'false'\notherwise = 'ESCALATE'"));
        BUMPED.set(vec![component]);
        store
            .commit(
                Batch::new()
                    .control(crate::store::Control::Rank(crate::model::Ranking::newest(None))),
            )
            .unwrap();
        let new = run(&store, SEARCHES);
        assert_eq!(new.sealed.record.body["versions"][component], format!("{component}/test"));
        let result = |it: &Manifest| (it.values().clone(), it.body.outcome.receipts.len());
        assert_ne!(result(&new), result(&old), "{component}");

        let ruled =
            view(&store).rule_on(&escalated.id().to_string(), Ruling::accept("OK")).unwrap();
        assert_eq!((&ruled.body.versions, ruled.values()), (&old.body.versions, old.values()));
        for manifest in [&old, &new, &ruled] {
            assert_eq!(replay(&store, manifest.id()), Conclusion::Passed, "{component}");
        }

        load(&store, "a", "Key key key");
        let affected = view(&store).impact(Impact::all()).unwrap();
        let again = affected.iter().find(|it| it.id == old.id()).unwrap();
        assert_eq!(&again.after.values, old.values(), "{component}");

        let closed =
            view(&store).close(&[new.id().to_string()], &Closing::Reaffirm, "Seen.").unwrap();
        assert_eq!(replay(&store, closed[0].id), Conclusion::Passed, "{component}");
    }
}

#[test]
fn an_unknown_version_is_unsupported_only_by_the_decisions_that_used_it() {
    let (_dir, store) = filled();
    let searched = run(&store, SEARCHES);
    let read = run(&store, &SEARCHES.replace(r#"search = '"keys"'"#, r#"get = '"a"'"#));
    let mut inquiry = view(&store).inquiry();
    inquiry.find(&Query::new("keys"), day(1)).unwrap();
    let declared = Declaration::new("d", Disposition::Accept, "Yes.").seal(inquiry).unwrap();
    for (manifest, unused) in
        [(searched, &[][..]), (read, &["analyser", "scorer"]), (declared, &["evaluator"])]
    {
        for component in ["evaluator", "analyser", "scorer", "pipeline"] {
            let mut record: Record = manifest.sealed.record.clone();
            record.body["versions"][component] = json!("later/9");
            let id = store
                .view(Reader::owner(), AsOf::now())
                .unwrap()
                .seal(Batch::new().record(record), || Ok(()))
                .unwrap()
                .id;
            let expected = if unused.contains(&component) {
                Conclusion::Passed
            } else {
                Conclusion::Unsupported
            };
            assert_eq!(replay(&store, id), expected, "{component} of {unused:?}");
        }
    }
}

#[test]
fn an_old_trace_replays_under_its_own_planner() {
    let (_dir, store) = store();
    let act = || {
        let text = include_str!("../../docs/examples/bridge/problem.toml");
        let tools = &RunOptions::new().tool(action::tests::Drone);
        let options = action::ActOptions { tools, proposed: None, current: true };
        action::act(&view(&store), Problem::parse(text, &Map::new()).unwrap(), &options).unwrap().0
    };
    let old = act();
    BUMPED.set(vec!["action"]);
    let new = act();
    assert_ne!(new.record.body["outcome"], old.record.body["outcome"]);
    assert_eq!([old.id, new.id].map(|id| replay(&store, id)), [Conclusion::Passed; 2]);
}
