//! `impact` against a brute-force reading of its definition, with no index and no manifest: the
//! model keeps the whole state of the evidence as each decision saw it, and compares states.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::{How, Impact};
use crate::{
    AsOf, Batch, Content, Declaration, Disposition, Hash, Query, Reader, Row, Store,
    testing::{day, seeded, store},
};

/// Three paragraphs, one beneath the first, and two parameters.
const ADDRESSES: [&str; 6] = ["S#1", "S#2", "S#3", "S#1.1", "P#a", "P#b"];
const TEXTS: [&str; 6] = ["key's", "key’s", "key audit", "audit", "key key log log log log", "log"];
const TERMS: [&str; 3] = ["key", "audit", "key audit"];

#[derive(Clone, Debug)]
enum Ask {
    Get(usize),
    Search(usize),
    /// An earlier decision.
    Cite(usize),
}

#[derive(Clone, Debug)]
enum Step {
    /// A text of None repeals. Everything starts on day 0 or, as an amendment, on day 9.
    Load {
        at: usize,
        text: Option<usize>,
        secret: bool,
        amendment: bool,
    },
    Decide {
        asks: Vec<Ask>,
        cleared: bool,
    },
}

fn step() -> impl Strategy<Value = Step> {
    let ask = prop_oneof![
        5 => (0..ADDRESSES.len()).prop_map(Ask::Get),
        3 => (0..TERMS.len()).prop_map(Ask::Search),
        1 => (0..8usize).prop_map(Ask::Cite),
    ];
    let text = proptest::option::weighted(0.85, 0..TEXTS.len());
    let load = (0..ADDRESSES.len(), text, prop::bool::weighted(0.2), prop::bool::weighted(0.1));
    prop_oneof![
        3 => load.prop_map(|(at, text, secret, amendment)| Step::Load { at, text, secret, amendment }),
        2 => (prop::collection::vec(ask, 1..3), any::<bool>()).prop_map(|(asks, cleared)| Step::Decide { asks, cleared }),
    ]
}

/// What is in force on the day that decisions ask about: each address's wording and secrecy.
type State = BTreeMap<usize, (usize, bool)>;

/// `P#a` is read from `S#1`, and `P#b` from `P#a`.
fn basis(at: usize) -> Option<usize> {
    [(4, 0), (5, 4)].into_iter().find(|(parameter, _)| *parameter == at).map(|(_, basis)| basis)
}

/// No two addresses share a text, and none leads into another: `context_tests` has moves and lead-ins.
fn content(at: usize, text: usize) -> Content {
    Content::text(format!("W{at} {}", TEXTS[text]))
}

fn subtree(at: usize) -> Vec<usize> {
    if at == 0 { vec![0, 3] } else { vec![at] }
}

struct Decided {
    id: Hash,
    asks: Vec<Ask>,
    cleared: bool,
    state: State,
}

impl Decided {
    fn sees(&self, state: &State, at: usize) -> Option<usize> {
        // The first two texts differ in typography alone.
        state.get(&at).filter(|(_, secret)| self.cleared || !secret).map(|(text, _)| (*text).max(1))
    }

    fn changed(&self, now: &State, at: usize) -> bool {
        let (old, new) = (self.sees(&self.state, at), self.sees(now, at));
        let only_hidden = new.is_none() && now.get(&at).map(|(text, _)| (*text).max(1)) == old;
        old != new && !only_hidden
    }

    /// The hits of a fresh store that holds only what this decision's reader sees of `state`.
    fn ranking(&self, state: &State, terms: usize) -> Vec<usize> {
        let (_dir, fresh) = store();
        let rows = state.keys().filter_map(|at| {
            let text = content(*at, self.sees(state, *at)?);
            let parent = (*at == 3).then(|| "1".into());
            Some(Row { parent, ..Row::new(ADDRESSES[*at].parse().unwrap(), day(0), text) })
        });
        fresh.commit(rows.fold(Batch::new(), Batch::row)).unwrap();
        let view = fresh.view(Reader::owner(), AsOf::now()).unwrap();
        let hits = view.search(&Query::new(TERMS[terms]).top(2), day(5)).unwrap();
        hits.iter()
            .map(|hit| ADDRESSES.iter().position(|a| *a == hit.passage.address.as_str()).unwrap())
            .collect()
    }

    fn read(&self, now: &State, at: usize, how: How, touches: &mut Touches) {
        let mut seen = subtree(at);
        seen.retain(|at| self.sees(&self.state, *at).is_some());
        let how = if seen.is_empty() && how == How::Cited { How::Missed } else { how };
        touches.extend(
            subtree(at).into_iter().filter(|at| self.changed(now, *at)).map(|at| (how, at)),
        );
        for basis in seen.into_iter().filter_map(basis) {
            self.read(now, basis, How::Derived, touches);
        }
    }

    fn touches(&self, now: &State, earlier: &[Touches]) -> Touches {
        let mut touches = Touches::new();
        for ask in &self.asks {
            match *ask {
                Ask::Get(at) => self.read(now, at, How::Cited, &mut touches),
                Ask::Cite(index) => {
                    let version = |state: &State, at| {
                        state.get(at).map(|(text, secret)| ((*text).max(1), *secret))
                    };
                    let since = earlier[index]
                        .iter()
                        .filter(|(_, at)| version(&self.state, at) != version(now, at));
                    touches.extend(since.map(|(_, at)| (How::Derived, *at)));
                }
                Ask::Search(terms) => {
                    let hits = self.ranking(&self.state, terms);
                    // A hit is shown without what lies beneath it.
                    for at in &hits {
                        touches.extend(self.changed(now, *at).then_some((How::Cited, *at)));
                        basis(*at)
                            .into_iter()
                            .for_each(|it| self.read(now, it, How::Derived, &mut touches));
                    }
                    let holds = |text: usize| {
                        TERMS[terms].split(' ').any(|term| TEXTS[text].contains(term))
                    };
                    let holder_changed = |at: &usize| {
                        let sides = [self.sees(&self.state, *at), self.sees(now, *at)];
                        self.changed(now, *at) && sides.into_iter().flatten().any(holds)
                    };
                    if hits != self.ranking(now, terms) {
                        touches.extend(
                            (0..ADDRESSES.len()).filter(holder_changed).map(|at| (How::Missed, at)),
                        );
                    }
                }
            }
        }
        touches
    }
}

/// Each changed address that reaches a decision, and how.
type Touches = BTreeSet<(How, usize)>;

fn load(
    store: &Store,
    state: &mut State,
    at: usize,
    text: Option<usize>,
    secret: bool,
    from: usize,
) {
    let mut row =
        Row::repeal(ADDRESSES[at].parse().unwrap(), day(from)).labels(secret.then_some("x"));
    row.content = text.map(|text| content(at, text));
    row.parent = (at == 3).then(|| "1".into());
    if let Some(basis) = basis(at).filter(|_| text.is_some()) {
        // A parameter is loaded once here, so that its pin never moves, and only on a basis.
        if from > 0
            || state.contains_key(&(at + 10))
            || !subtree(basis).iter().any(|at| state.contains_key(at))
        {
            return;
        }
        state.insert(at + 10, (0, true));
        row = row.derived_from(ADDRESSES[basis]);
    }
    store.commit(Batch::new().row(row)).unwrap();
    match text {
        _ if from > 0 => {}
        Some(text) => drop(state.insert(at, (text, secret))),
        None => state.retain(|other, _| !subtree(at).contains(other)),
    }
}

#[test]
fn impact_lists_exactly_what_the_definition_does() {
    let found = std::sync::Mutex::new(BTreeSet::new());
    seeded(60, prop::collection::vec(step(), 8..26), |steps| {
        let (_dir, store) = store();
        store.commit(Batch::new().grant("cleared", ["x"])).unwrap();
        let (mut state, mut decisions) = (State::new(), Vec::<Decided>::new());
        let in_force = |state: &State| -> State {
            state.range(..ADDRESSES.len()).map(|(k, v)| (*k, *v)).collect()
        };
        // The paragraph beneath S#1 is tied to it from the start, so that a repeal covers it.
        load(&store, &mut state, 3, Some(5), false, 0);
        for step in steps {
            let (mut asks, cleared) = match step {
                Step::Decide { asks, cleared } => (asks, cleared),
                Step::Load { at, text, secret, amendment } => {
                    load(&store, &mut state, at, text, secret, if amendment { 9 } else { 0 });
                    continue;
                }
            };
            asks.retain(
                |ask| !matches!(ask, Ask::Cite(index) if !cleared || *index >= decisions.len()),
            );
            let reader = Reader::named(if cleared { "cleared" } else { "other" });
            let mut inquiry = store.view(reader, AsOf::now()).unwrap().inquiry();
            for ask in &asks {
                match *ask {
                    Ask::Get(at) => drop(inquiry.read(ADDRESSES[at], day(5)).unwrap()),
                    Ask::Cite(at) => drop(
                        inquiry.read(format!("decision:{}", decisions[at].id), day(5)).unwrap(),
                    ),
                    Ask::Search(terms) => {
                        drop(inquiry.find(&Query::new(TERMS[terms]).top(2), day(5)).unwrap())
                    }
                }
            }
            let id = Declaration::new("outside", Disposition::Accept, "done")
                .seal(inquiry)
                .unwrap()
                .id();
            decisions.push(Decided { id, asks, cleared, state: in_force(&state) });
        }
        let mut hows = Vec::new();
        for decided in &decisions {
            hows.push(decided.touches(&in_force(&state), &hows));
        }
        let expected: Vec<_> = decisions
            .iter()
            .zip(hows)
            .filter_map(|(d, how)| Some((d.id, how.first()?.0)))
            .collect();
        let listed =
            |reader| store.view(reader, AsOf::now()).unwrap().impact(Impact::all()).unwrap();
        let affected = listed(Reader::owner());
        assert_eq!(Vec::from_iter(affected.iter().map(|entry| (entry.id, entry.how))), expected);
        found.lock().unwrap().extend(expected.iter().map(|(_, how)| *how));

        let shown = serde_json::to_string(&listed(Reader::named("other"))).unwrap();
        assert!(!shown.contains("[\"x\"]"), "a labelled passage is shown: {shown}");
        let view = store.view(Reader::owner(), AsOf::now()).unwrap();
        let by_commit =
            (0..=view.pin().commit).flat_map(|n| view.impact(Impact::all().commit(n)).unwrap());
        let by_commit: BTreeSet<_> = by_commit.map(|entry| entry.id).collect();
        assert_eq!(
            by_commit,
            expected.iter().map(|(id, _)| *id).collect(),
            "each has a commit to blame"
        );
    });
    assert_eq!(*found.lock().unwrap(), [How::Cited, How::Missed, How::Derived].into());
}
