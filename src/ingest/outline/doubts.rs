//! Where the best outline still does not fit the document.

use std::collections::{HashMap, HashSet};

use super::{
    candidates::{Candidate, Position},
    contents::Entry,
    costs::Link,
    fit::Choice,
    names::{Id, Node},
    provisions::{Provision, Role},
    unit::Unit,
};
use crate::{
    ingest::{
        cells,
        doubts::{Doubt, DoubtKind},
    },
    model::words::excerpt,
};

/// No provision that anyone cites is longer, tables aside.
const GIANT_CHARS: usize = 12_000;
/// A mark with this much evidence would have been taken had it fitted.
const LIKELY: f32 = 1.4;
const QUOTED_CHARS: usize = 40;

/// The words of a mark that was left as text, and how many provisions come before it.
pub type Unused = (String, usize);

pub fn unused_marks(units: &[Unit], candidates: &[Candidate], choices: &[Choice]) -> Vec<Unused> {
    let taken =
        Vec::from_iter(choices.iter().filter(|it| it.link != Link::Echo).map(|it| it.candidate));
    let mut told: HashSet<usize> = choices.iter().map(|it| candidates[it.candidate].unit).collect();
    let likely = candidates
        .iter()
        .enumerate()
        .filter(|(_, it)| it.position == Position::Line && it.evidence > LIKELY);
    let unused = likely.filter(|(_, it)| told.insert(it.unit));
    let tell = |(at, it): (usize, &Candidate)| {
        (excerpt(&units[it.unit].text, QUOTED_CHARS), taken.partition_point(|it| *it < at))
    };
    unused.map(tell).collect()
}

pub struct Outline<'a> {
    pub nodes: &'a [Node],
    pub ids: &'a [Id],
    pub provisions: &'a [Provision],
}

impl Outline<'_> {
    pub fn doubts(&self, unused: &[Unused], listed: &[Entry]) -> Vec<Doubt> {
        let numbered =
            self.nodes.iter().enumerate().filter_map(|(at, node)| Some((node.provision?, at)));
        let nodes: HashMap<usize, usize> = numbered.collect();
        let id = |provision: usize| &self.ids[nodes[&provision]].given;
        // Some codes number their sections 100, 105, 110, to leave room.
        let mut spacing: HashMap<usize, (usize, usize)> = HashMap::new();
        for provision in self.provisions {
            let (members, gaps) = spacing.entry(provision.first).or_default();
            *members += 1;
            *gaps += usize::from(matches!(
                provision.link,
                Link::Follows { missing: 2.., .. } | Link::Resumes { missing: 2.., .. }
            ));
        }
        let is_spaced = |it: &Provision| {
            it.mark.style().is_none()
                && spacing[&it.first].1 >= 5
                && spacing[&it.first].1 * 3 > spacing[&it.first].0
        };
        let mut doubts = Vec::new();
        let mut add = |node: usize, kind, says: String| {
            doubts.push((node, Doubt::new(kind, &self.ids[node].given, says)))
        };
        for (at, provision) in self.provisions.iter().enumerate() {
            let node = nodes[&at];
            let is_main = provision.role != Role::Item;
            let numbers = |count: u32| {
                if count == 1 { "a number is".into() } else { format!("{count} numbers are") }
            };
            match (provision.link, &self.ids[node].wanted) {
                // One doubt does for a whole run of repeats.
                (link, Some(_))
                    if link
                        .last()
                        .or(provision.parent)
                        .is_some_and(|it| self.ids[nodes[&it]].wanted.is_some()) => {}
                (_, Some(wanted))
                    if is_main
                        || provision.first != at
                            && self.ids[nodes[&provision.first]].wanted.is_none() =>
                {
                    add(
                        node,
                        DoubtKind::Repeat,
                        format!("the number {wanted} is used again; the repeat is at {}", id(at)),
                    );
                }
                (Link::Repeats { last }, _) => {
                    add(node, DoubtKind::Repeat, format!("{} comes after {}", id(at), id(last)))
                }
                (Link::Follows { last, missing } | Link::Resumes { last, missing }, _)
                    if missing > 0 && !is_spaced(provision) =>
                {
                    add(
                        node,
                        DoubtKind::Gap,
                        format!("{} missing between {} and {}", numbers(missing), id(last), id(at)),
                    );
                }
                (Link::Starts { missing }, _)
                    if missing > 0
                        && provision.parent.is_some()
                        && provision.mark.style().is_some() =>
                {
                    add(
                        node,
                        DoubtKind::Gap,
                        format!("{} missing before {}", numbers(missing), id(at)),
                    );
                }
                _ => {}
            }
        }
        for (words, before) in unused {
            let node = before.checked_sub(1).map_or(0, |last| nodes[&last]);
            add(
                node,
                DoubtKind::MarkInText,
                format!("{words:?} fits no sequence, and is left as text"),
            );
        }
        for (at, node) in
            self.nodes.iter().enumerate().filter(|(_, it)| it.text.len() > GIANT_CHARS)
        {
            let prose =
                node.text.lines().filter(|line| !line.ends_with([cells::ROW, cells::HEADER]));
            let length: usize = prose.map(|line| line.chars().count()).sum();
            if length > GIANT_CHARS {
                add(
                    at,
                    DoubtKind::Giant,
                    format!(
                        "{} holds {length} characters with no number among them",
                        self.ids[at].given
                    ),
                );
            }
        }
        let found: HashSet<&str> =
            self.provisions.iter().map(|it| it.mark.value.as_str()).collect();
        for entry in listed
            .iter()
            .filter(|it| it.mark.set_off || it.mark.announced || it.mark.style().is_none())
        {
            if !found.contains(entry.mark.value.as_str()) {
                add(
                    0,
                    DoubtKind::NoSection,
                    format!(
                        "the contents list {:?}, which was not found",
                        excerpt(&entry.text, QUOTED_CHARS)
                    ),
                );
            }
        }
        doubts.sort_by_key(|(node, _)| *node);
        doubts.into_iter().map(|(_, doubt)| doubt).collect()
    }
}
