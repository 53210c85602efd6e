//! The version of one address at one valid time, by the quickest way that is sure.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::{
    resolver::{Resolver, entry_of},
    seek::{SeekResult, Stroke, Strokes},
};
use crate::{
    model::{Address, Instant, Result, Span},
    store::{
        disk::{Table, Tables, locked},
        log::{Digest, Entry, Flags, History, Made, Marks},
    },
};

/// About 150 MB.
const MAX_MARKS_KEPT: usize = 1_000_000;

struct DeepHistory {
    digest: Digest,
    marks: Marks,
    strokes: Strokes,
}

/// The deep histories that a store has read, unpacked and summarised. They suit every view.
#[derive(Default)]
pub struct DeepHistories(Mutex<HashMap<Address, Arc<DeepHistory>>>);

impl DeepHistories {
    fn get(&self, tables: &Tables, address: &Address, digest: Digest) -> Result<Arc<DeepHistory>> {
        if let Some(deep) = locked(&self.0).get(address).filter(|deep| deep.digest == digest) {
            return Ok(deep.clone());
        }
        let (_, marks) = tables.marks(address)?;
        let deep = Arc::new(DeepHistory {
            digest,
            strokes: Strokes::many(Stroke::of_rows(&marks)),
            marks,
        });
        let mut kept = locked(&self.0);
        if kept.values().map(|deep| deep.marks.all.len().max(500)).sum::<usize>() > MAX_MARKS_KEPT {
            kept.clear();
        }
        kept.insert(address.clone(), deep.clone());
        Ok(deep)
    }
}

pub type InForce = Option<(Span, Arc<Entry>)>;

impl Resolver {
    /// The flags of `address`, and what is in force there.
    pub fn version(
        &self,
        (tables, histories): (&Tables, &DeepHistories),
        address: &Address,
        valid: Instant,
    ) -> Result<(Flags, InForce)> {
        let found = tables.with(Table::Histories, address.as_str().as_bytes(), |stored| {
            let history = History::read(stored)?;
            let marks =
                if history.earlier.is_some() { Marks::default() } else { history.latest()? };
            Ok((history.flags, history.earlier, marks))
        })?;
        let Some((flags, earlier, shallow)) = found else { return Ok((Flags::default(), None)) };
        let paint = || {
            let timeline = self.timeline(tables, address)?;
            Ok((flags, timeline.at(valid).and_then(|at| Some((at.span, at.version()?.clone())))))
        };
        let source = self.source_of(tables, address, flags)?;
        let editions = &source.editions;
        let is_plain = editions.are_plain && (earlier.is_none() || editions.all.is_empty());
        if !is_plain
            || flags.has(Flags::AMENDED)
            || source.may_cascade(address, flags)
            || self.is_filtered()
        {
            return paint();
        }
        let deep = earlier.map(|(_, digest)| histories.get(tables, address, digest)).transpose()?;
        let marks = deep.as_ref().map_or(&shallow, |deep| &deep.marks);
        let sought = match &deep {
            Some(deep) => deep.strokes.at(&self.knowledge, valid),
            None => {
                let mut strokes = Stroke::of_rows(marks);
                for (edition, span) in editions.winning() {
                    let position = edition.stamp.position;
                    let mark = marks
                        .all
                        .iter()
                        .position(|it| matches!(it.made, Made::Edition(by) if by == position));
                    let (commit, published) = (edition.stamp.commit, edition.stamp.published);
                    strokes.push(Stroke {
                        from: span.from,
                        to: Some(span.to),
                        position,
                        commit,
                        published,
                        mark,
                    });
                }
                Strokes::few(strokes).at(&self.knowledge, valid)
            }
        };
        match sought {
            SeekResult::Unsure => paint(),
            SeekResult::Nothing => Ok((flags, None)),
            SeekResult::Version(index, span) => {
                let mark = &marks.all[index];
                let entry = entry_of(mark, Arc::new(marks.traits(mark)?), editions);
                Ok((flags, entry.map(|entry| (span, Arc::new(entry)))))
            }
        }
    }
}
