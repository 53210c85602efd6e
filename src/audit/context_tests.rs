//! `impact` against a model that knows each section by its identity, whatever its number, and is told
//! its links where the store has to find them in the text.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::{How, Impact};
use crate::{
    AsOf, Batch, Content, Declaration, Disposition, Edition, Paragraph, Reader,
    testing::{day, seeded, store},
};

/// A lead-in, with one item beneath it.
#[derive(Clone)]
struct Section {
    identity: usize,
    /// How often the lead-in and the item have been corrected.
    corrections: [usize; 2],
    /// The identities of the sections whose term its item uses, and that it refers to.
    uses: Option<usize>,
    refers: Option<usize>,
}

#[derive(Clone, Debug)]
enum Step {
    Insert { at: usize, uses: Option<usize>, refers: Option<usize> },
    Delete(usize),
    Correct(usize, usize),
    Decide(usize),
}

fn step() -> impl Strategy<Value = Step> {
    let other = || proptest::option::weighted(0.4, 0..9usize);
    prop_oneof![
        3 => (0..9usize, other(), other()).prop_map(|(at, uses, refers)| Step::Insert { at, uses, refers }),
        1 => (0..9usize).prop_map(Step::Delete),
        2 => (0..9usize, 0..2usize).prop_map(|(at, part)| Step::Correct(at, part)),
        4 => (0..9usize).prop_map(Step::Decide),
    ]
}

/// A section's identity, and 0 for its lead-in or 1 for its item.
type Part = (usize, usize);

#[derive(Clone, Default)]
struct Law(Vec<Section>);

impl Law {
    fn place(&self, identity: usize) -> Option<usize> {
        self.0.iter().position(|it| it.identity == identity)
    }

    fn text(&self, (identity, part): Part) -> Option<String> {
        let section = &self.0[self.place(identity)?];
        let own = String::from_iter(('a'..='t').map(|it| format!("{it}{it}x{identity}y{part} ")));
        let words = format!("{own}take{}", section.corrections[part]);
        let term = section.uses.map(|it| format!(" for thing{it}")).unwrap_or_default();
        let reference = section
            .refers
            .and_then(|it| self.place(it))
            .map(|at| format!(" as in Article {}", at + 1));
        Some(match part {
            0 => format!("“thing{identity}” means {words}:"),
            _ => format!("{words}{term}{}.", reference.unwrap_or_default()),
        })
    }

    fn edition(&self) -> Edition {
        let paragraphs = self.0.iter().zip(1..).flat_map(|(section, number): (_, u32)| {
            let content = |part| Content::text(self.text((section.identity, part)).unwrap());
            [
                Paragraph::new(number.to_string(), content(0)),
                Paragraph::new(format!("{number}(a)"), content(1)).parent(number.to_string()),
            ]
        });
        Edition::new("Law", day(0), paragraphs).replace()
    }

    /// The context of a section's item.
    fn context(&self, identity: usize) -> BTreeSet<Part> {
        let section = |identity| self.place(identity).map(|at| &self.0[at]);
        let own = section(identity).unwrap();
        let mut wholes = BTreeSet::new();
        let mut next = own.uses.and_then(section);
        while let Some(defining) = next.filter(|it| wholes.insert(it.identity)) {
            next = defining.uses.and_then(section);
        }
        wholes.extend(own.refers.and_then(section).map(|it| it.identity));
        let referrers =
            self.0.iter().filter(|it| it.refers == Some(identity)).map(|it| (it.identity, 1));
        wholes
            .into_iter()
            .flat_map(|it| [(it, 0), (it, 1)])
            .chain(referrers)
            .chain([(identity, 0)])
            .collect()
    }

    fn touch(&self, now: &Self, identity: usize) -> Option<How> {
        let has_changed = |part: &Part| self.text(*part) != now.text(*part);
        if has_changed(&(identity, 1)) {
            return Some(How::Cited);
        }
        self.context(identity)
            .union(&now.context(identity))
            .any(has_changed)
            .then_some(How::Context)
    }
}

#[test]
fn impact_follows_context_and_renumbering_as_the_definition_does() {
    let seen = std::sync::Mutex::new(BTreeSet::new());
    seeded(40, prop::collection::vec(step(), 8..20), |steps| {
        let (_dir, store) = store();
        let view = || store.view(Reader::owner(), AsOf::now()).unwrap();
        let mut law = Law::default();
        let mut decisions = Vec::new();
        let first = vec![Step::Insert { at: 0, uses: None, refers: None }; 3];
        for (identity, step) in first.into_iter().chain(steps).enumerate() {
            let count = law.0.len();
            let other = |at: Option<usize>| Some(law.0[at? % count].identity);
            match step {
                Step::Insert { at, uses, refers } => {
                    let section = Section {
                        identity,
                        corrections: [0; 2],
                        uses: other(uses),
                        refers: other(refers),
                    };
                    law.0.insert(at % (count + 1), section);
                }
                Step::Delete(_) if count == 1 => {}
                Step::Delete(at) => drop(law.0.remove(at % count)),
                Step::Correct(at, part) => law.0[at % count].corrections[part] += 1,
                Step::Decide(at) => {
                    let mut inquiry = view().inquiry();
                    inquiry.read(format!("Law#{}(a)", at % count + 1), day(5)).unwrap();
                    let sealed = Declaration::new("outside", Disposition::Accept, "done")
                        .seal(inquiry)
                        .unwrap();
                    decisions.push((sealed.id(), law.clone(), law.0[at % count].identity));
                }
            }
            store.commit(Batch::new().edition(law.edition())).unwrap();
        }
        let touches = Vec::from_iter(
            decisions.iter().map(|(id, then, identity)| (*id, then.touch(&law, *identity))),
        );
        let expected = Vec::from_iter(touches.iter().filter_map(|(id, how)| Some((*id, (*how)?))));
        let affected = view().impact(Impact::all()).unwrap();
        assert_eq!(
            Vec::from_iter(affected.iter().map(|it| (it.id, it.how))),
            expected,
            "{affected:#?}"
        );
        let has_moved = decisions
            .iter()
            .map(|(_, then, identity)| then.place(*identity) != law.place(*identity));
        seen.lock().unwrap().extend(touches.iter().map(|(_, how)| *how).zip(has_moved));
    });
    let seen = seen.into_inner().unwrap();
    assert!(
        [None, Some(How::Cited), Some(How::Context)].iter().all(|how| seen.contains(&(*how, true))),
        "{seen:?}"
    );
}
