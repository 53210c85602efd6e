//! The commencements of one source, and what they do to its editions, rows and provisions.

use serde::{Deserialize, Serialize};

use super::timeline::Timeline;
use crate::{
    model::{Address, Commencement, Instant, Result, Span, Starting},
    store::{
        disk::{Table, Tables, decode, key, numbered},
        log::{EditionEntry, Entry, Stamp, StatedBy},
    },
};

/// The first part of their keys in `Table::Links`.
const KEY: &str = "commencements";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commenced {
    pub stamp: Stamp,
    pub body: Commencement,
}

impl Tables {
    pub fn put_commencement(&mut self, stamp: Stamp, body: Commencement) {
        let key = numbered(key(&[KEY, &body.source]), stamp.position);
        self.put_as(Table::Links, key, &Commenced { stamp, body });
    }

    /// Those of one source, or else of all, in any view and in load order.
    pub fn commencements(&self, source: Option<&str>) -> Result<Vec<Commenced>> {
        let prefix = key(&Vec::from_iter([KEY].into_iter().chain(source)));
        self.scan(Table::Links, &prefix).map(|pair| decode(&pair?.1)).collect()
    }
}

/// Those that one view keeps, in load order.
#[derive(Clone, Default)]
pub struct Commencements {
    all: Vec<Commenced>,
    /// For each, the position of the first edition that it moved.
    first_moved: Vec<Option<u64>>,
}

impl Commencements {
    /// Also gives `editions` their corrected dates.
    pub fn new(all: Vec<Commenced>, editions: &mut [EditionEntry]) -> Self {
        let mut first_moved = Vec::new();
        for Commenced { stamp, body } in &all {
            let mut first = None;
            for edition in editions.iter_mut().filter(|it| it.stamp.position < stamp.position) {
                if body.of == Starting::Editions(edition.effective) {
                    edition.effective = body.effective;
                    first = first.or(Some(edition.stamp.position));
                }
            }
            first_moved.push(first);
        }
        Self { all, first_moved }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has(&self, commencement: &Commencement) -> bool {
        self.all.iter().any(|it| it.body == *commencement)
    }

    /// Moves a row with its instruction, or with the edition that it corrects.
    pub fn move_row(&self, entry: &mut Entry) {
        let StatedBy::Row(mut from, end) = entry.stated else { return };
        let position = entry.stamp.position;
        for (Commenced { stamp, body }, first) in self.all.iter().zip(&self.first_moved) {
            let moves = match &body.of {
                Starting::Instruction(name) => {
                    entry.amends() && entry.edition.as_ref() == Some(name)
                }
                Starting::Editions(was) => {
                    !entry.amends() && from == *was && first.is_some_and(|it| it < position)
                }
                Starting::Paragraph(_) => false,
            };
            if moves && position < stamp.position {
                from = body.effective;
            }
        }
        entry.stated = StatedBy::Row(from, end);
    }

    /// The one that dates what `of` names: the latest publication where both state one, else the last loaded.
    pub fn deciding(&self, of: &Starting) -> Option<&Commenced> {
        let about = self.all.iter().filter(|it| it.body.of == *of);
        about.reduce(|old, new| match old.body.published.zip(new.body.published) {
            Some((earlier_load, later_load)) if earlier_load > later_load => old,
            _ => new,
        })
    }

    /// The nearest of `lineage` that has been commenced, by its place there.
    pub fn nearest<'a>(
        &self,
        lineage: impl Iterator<Item = &'a Address>,
    ) -> Option<(usize, &Commenced)> {
        if self.is_empty() {
            return None;
        }
        let found = lineage.enumerate().filter_map(|(index, address)| {
            let commenced = self.deciding(&Starting::Paragraph(address.key().into()))?;
            Some((address.paragraph().is_none(), index, commenced))
        });
        // The bare source comes early in a lineage, and lies above all the rest.
        let (_, index, commenced) =
            found.min_by_key(|(is_source, index, _)| (*is_source, *index))?;
        Some((index, commenced))
    }
}

/// When the life of a provision began that a start on `effective` is about. A number that was
/// repealed and used again has several lives.
pub fn start_of_life(timeline: &Timeline, effective: Instant) -> Option<Instant> {
    let mut lives: Vec<Span> = Vec::new();
    for (segment, _) in timeline.stated() {
        match lives.last_mut() {
            Some(life) if life.to == segment.span.from => life.to = segment.span.to,
            _ => lives.push(segment.span),
        }
    }
    lives.iter().find(|life| effective < life.to).or(lives.last()).map(|life| life.from)
}
