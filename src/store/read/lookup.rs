//! The version of one address at one valid time, by the quickest way that is sure.
//!
//! Most paragraphs of a standard are *even*: only whole editions have stated them. One of those is
//! read from the edition that reigns, however many others there are. A history of plain rows is
//! searched, and any other is painted.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::{
    painter::Editions,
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
            let is_needed = history.earlier.is_none() || !history.flags.has(Flags::UNEVEN);
            let marks = if is_needed { history.latest()? } else { Marks::default() };
            Ok((history.flags, history.earlier, marks))
        })?;
        let Some((flags, earlier, shallow)) = found else { return Ok((Flags::default(), None)) };
        let paint = || {
            let timeline = self.timeline(tables, address)?;
            Ok((flags, timeline.at(valid).and_then(|at| Some((at.span, at.version()?.clone())))))
        };
        let source = self.source_of(tables, address, flags)?;
        let editions = &source.editions;
        if source.is_even(address, flags) {
            let reign = editions.reigns().at(valid);
            let Some((span, edition)) = reign.and_then(|it| Some((it.span, it.version()?))) else {
                return Ok((flags, None));
            };
            let edition = edition.stamp.position;
            let marks = match earlier.is_none() || shallow.reach_back_to(edition) {
                true => shallow,
                false => tables.chunk_for(address.as_str(), edition)?,
            };
            let entry = self.stated_by(address, &marks, editions, edition)?;
            return Ok((flags, entry.map(|entry| (span, entry))));
        }
        let is_plain = editions.are_plain && (earlier.is_none() || editions.all.is_empty());
        if !is_plain
            || flags.has(Flags::AMENDED)
            || source.may_cascade(address, flags) && source.shadows(flags)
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

    /// What the edition at this position says of `address`, if the view keeps that.
    fn stated_by(
        &self,
        address: &Address,
        marks: &Marks,
        editions: &Editions,
        edition: u64,
    ) -> Result<Option<Arc<Entry>>> {
        let Some(mark) = marks.made_by(edition) else { return Ok(None) };
        let Some(entry) = entry_of(mark, Arc::new(marks.traits(mark)?), editions) else {
            return Ok(None);
        };
        let is_kept = self.keeps(address, &entry.stamp, entry.edition.as_deref(), &entry.labels)?;
        Ok(is_kept.then(|| Arc::new(entry)))
    }

    /// The editions of its source, if `address` is even.
    fn if_even(&self, tables: &Tables, address: &Address) -> Result<Option<Arc<Editions>>> {
        let Some(flags) = tables.flags(address.as_str())? else { return Ok(None) };
        let source = self.source_of(tables, address, flags)?;
        Ok(source.is_even(address, flags).then_some(source.editions))
    }

    /// What is in force at `address`, for a load, which may be adding to its history.
    pub fn staged_version(
        &self,
        tables: &Tables,
        address: &Address,
        valid: Instant,
    ) -> Result<Option<Arc<Entry>>> {
        Ok(match self.if_even(tables, address)? {
            Some(_) => {
                self.version((tables, &DeepHistories::default()), address, valid)?.1.map(|it| it.1)
            }
            None => self.timeline(tables, address)?.at(valid).and_then(|it| it.version().cloned()),
        })
    }

    /// The span around `valid` in which nothing starts or ends at `address`.
    pub fn steady_around(
        &self,
        tables: &Tables,
        address: &Address,
        valid: Instant,
    ) -> Result<Span> {
        Ok(match self.if_even(tables, address)? {
            Some(editions) => editions.reigns().steady_around(valid),
            None => self.timeline(tables, address)?.steady_around(valid),
        })
    }

    /// The earliest version of `address`, in force or dormant, of which `accept` makes anything.
    pub fn first_stated<T>(
        &self,
        tables: &Tables,
        address: &Address,
        accept: impl Fn(Span, &Arc<Entry>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let Some(editions) = self.if_even(tables, address)? else {
            let timeline = self.timeline(tables, address)?;
            let mut stated = timeline.stated();
            return stated.find_map(|(at, entry)| accept(at.span, entry).transpose()).transpose();
        };
        // Most paragraphs are in the first edition, and one chunk of a deep history shows that.
        if let Some((span, edition)) = editions.reigns().versions().next() {
            let edition = edition.stamp.position;
            let chunk = tables.chunk_for(address.as_str(), edition)?;
            if let Some(entry) = self.stated_by(address, &chunk, &editions, edition)?
                && let Some(accepted) = accept(span, &entry)?
            {
                return Ok(Some(accepted));
            }
        }
        let (_, marks) = tables.marks(address)?;
        for (span, edition) in editions.reigns().versions() {
            if let Some(entry) =
                self.stated_by(address, &marks, &editions, edition.stamp.position)?
                && let Some(accepted) = accept(span, &entry)?
            {
                return Ok(Some(accepted));
            }
        }
        Ok(None)
    }
}
