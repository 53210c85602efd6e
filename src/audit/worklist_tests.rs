//! The indexes of decisions, and the kept work of impact, against reading every record afresh.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Closing, Impact, Selection, close_each};
use crate::{
    AsOf, Batch, Content, Playbook, Reader, Row, Standing, Store, View,
    store::DecisionFilter,
    testing::{day, seeded, store},
};

const ADDRESSES: [&str; 4] = ["S#1", "S#2", "other", "late"];

/// Over the cap it reads `other`, so a correction can make it read what it never did.
const PLAYBOOK: &str = r#"
name = "cap"
amounts = ["paid"]
input = { at = "string", gbp = "number", cites = "string", tags = "list" }
evidence.cap = { get = "at" }
evidence.extra = { get = 'if gbp > cap.data.gbp then "other" else at' }
evidence.earlier = { get = "cites", optional = true }
values.paid = "min(gbp, cap.data.gbp) + extra.data.gbp"
rule = [
    { id = "OVER", when = "gbp > cap.data.gbp", decide = "PARTIAL", because = "Over." },
    { id = "IN", decide = "FULL", because = "Within." },
]
"#;

#[derive(Clone, Debug)]
enum Step {
    Load(usize, u32, bool),
    Decide(usize, u32, bool),
    Close(usize, u32),
    Restrict(usize),
    Erase,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        10 => (0..4usize, 0..4u32, prop::bool::weighted(0.15)).prop_map(|(a, b, c)| Step::Load(a, b, c)),
        12 => (0..4usize, 0..4u32, prop::bool::weighted(0.2)).prop_map(|(a, b, c)| Step::Decide(a, b, c)),
        6 => (0..3usize, 0..4u32).prop_map(|(action, gbp)| Step::Close(action, gbp)),
        1 => (0..3usize).prop_map(Step::Restrict),
        1 => Just(Step::Erase),
    ]
}

fn apply(store: &Store, playbook: &Playbook, step: Step, last: &mut String) {
    let view = store.view(Reader::owner(), AsOf::now().valid(day(5))).unwrap();
    match step {
        Step::Load(at, gbp, is_secret) => {
            let row = Row::new(
                ADDRESSES[at].parse().unwrap(),
                day(0),
                Content::data(json!({"gbp": gbp})),
            );
            store.commit(Batch::new().row(row.labels(is_secret.then_some("x")))).unwrap();
        }
        Step::Decide(at, gbp, cites) => {
            let cites = if cites { last.as_str() } else { "nothing" };
            let input =
                json!({"at": ADDRESSES[at], "gbp": gbp, "cites": cites, "tags": [{"n": at}]});
            *last = format!("decision:{}", playbook.run(view.inquiry(), input).unwrap().id());
        }
        Step::Close(action, gbp) => {
            let closing = &[Closing::Reaffirm, Closing::Supersede(None), Closing::Withdraw][action];
            let mut impact = Impact::all().open();
            impact.decisions.inputs.extend((gbp > 0).then(|| ("gbp".into(), format!("{gbp}.0"))));
            let (listing, _) =
                view.worklist(&impact, &Selection::default(), 0..0, &|_| {}).unwrap();
            let mut told = 0;
            let heard =
                |_, closed: Vec<_>, left: Vec<_>| told += (closed.len() + left.len()) as u64;
            close_each(view, (&listing.positions, None), (closing, "because"), heard).unwrap();
            assert_eq!(told, listing.positions.len());
        }
        Step::Restrict(at) => {
            store.commit(Batch::new().restrict(ADDRESSES[at].parse().unwrap(), ["x"])).unwrap();
        }
        Step::Erase => {
            drop(view);
            drop(store.erase(&"S#2".parse().unwrap(), "asked", false));
        }
    }
}

fn check_filters(view: &View) {
    let all = Vec::from_iter(view.decisions_at(0..view.record_count()).map(Result::unwrap));
    let check = |filter: DecisionFilter, takes: &dyn Fn(&super::Decision) -> bool| {
        let expected =
            Vec::from_iter(all.iter().filter(|it| takes(it)).map(|it| it.sealed.position));
        assert_eq!(Vec::from_iter(view.decided(&filter).unwrap()), expected, "{filter:?}");
    };
    let any = DecisionFilter::default;
    check(any(), &|_| true);
    for standing in [Standing::Stands, Standing::Superseded, Standing::Withdrawn] {
        check(DecisionFilter { standing: Some(standing), ..any() }, &|it| it.standing == standing);
    }
    let inputs = vec![("gbp".into(), "2.00".into())];
    check(DecisionFilter { inputs, ..any() }, &|it| it.input()["gbp"] == 2);
    let holds_one = |input: &Value| input["gbp"] == 1 || input["tags"][0]["n"] == 1;
    check(DecisionFilter { value: Some("1".into()), ..any() }, &|it| holds_one(it.input()));
    let inputs = vec![("tags".into(), r#"[{"n": 0}]"#.into())];
    check(DecisionFilter { inputs, ..any() }, &|it| it.input()["at"] == "S#1");
    let is_full = |it: &super::Decision| it.verdict.decision.as_deref() == Some("FULL");
    check(DecisionFilter { decision: Some("FULL".into()), ..any() }, &is_full);
    if let Some(middle) = all.get(all.len() / 2).map(|it| &it.sealed) {
        let (at, start) = (Some(middle.recorded), &middle.id.to_string()[..1]);
        check(DecisionFilter { since: at, ..any() }, &|it| Some(it.sealed.recorded) >= at);
        check(DecisionFilter { until: at, ..any() }, &|it| Some(it.sealed.recorded) <= at);
        let id = Some(start.into());
        check(DecisionFilter { id, ..any() }, &|it| it.sealed.id.to_string().starts_with(start));
    }
}

/// Returns how many decisions are affected.
fn check_worklist(view: &View) -> usize {
    let afresh = view.impact(Impact::all()).unwrap();
    let list = |impact: Impact, flipped| {
        let selection = Selection { flipped, ..Selection::default() };
        view.worklist(&impact, &selection, 1..3, &|_| {}).unwrap()
    };
    let (listing, page) = list(Impact::all(), None);
    assert_eq!(json!(page), json!(Vec::from_iter(afresh.iter().skip(1).take(2))));
    assert_eq!(listing.positions.len() as usize, afresh.len());
    let count = |holds: fn(&super::Affected) -> bool| afresh.iter().filter(|it| holds(it)).count();
    assert_eq!(listing.counts.open, count(|it| it.open));
    assert_eq!(listing.counts.changed, count(|it| it.outcome == crate::Outcome::Changed));
    let flipped = list(Impact::all().open(), Some(true)).0;
    assert_eq!(flipped.positions.len() as usize, count(|it| it.open && it.flipped));
    let paid = |verdict: &crate::Verdict| verdict.values.get("paid")?.as_str()?.parse::<i64>().ok();
    let live = afresh.iter().filter(|it| it.open && it.outcome == crate::Outcome::Changed);
    let difference: i64 = live.filter_map(|it| Some(paid(&it.after)? - paid(&it.before)?)).sum();
    let totals = &list(Impact::all().open(), None).0.totals;
    assert_eq!(totals.first().map_or(0, |it| it.difference.parse().unwrap()), difference);
    afresh.len()
}

#[test]
fn lists_and_counts_are_those_of_reading_every_record() {
    let playbook = Playbook::parse(PLAYBOOK).unwrap();
    let affected = std::cell::Cell::new(0);
    seeded(12, prop::collection::vec(step(), 14..24), |steps| {
        let (dir, store) = store();
        let mut last = "nothing".to_string();
        let first = (0..3).map(|at| Step::Load(at, 2, false));
        for (number, step) in first.chain(steps).enumerate() {
            apply(&store, &playbook, step, &mut last);
            // Another process starts from the file that this one has kept.
            let other = (number % 5 == 4).then(|| Store::open(&dir).unwrap());
            let reader = if number % 3 == 2 { Reader::named("ana") } else { Reader::owner() };
            let view = other.as_ref().unwrap_or(&store).view(reader, AsOf::now()).unwrap();
            let earlier = view.at_commit(view.pin().commit.saturating_sub(2)).unwrap();
            for view in [&view, &earlier].into_iter().take(1 + number % 2) {
                check_filters(view);
                affected.set(affected.get() + check_worklist(view));
            }
        }
        assert_eq!(store.check().unwrap(), [""; 0]);
    });
    assert!(affected.get() > 100, "{affected:?}");
}
