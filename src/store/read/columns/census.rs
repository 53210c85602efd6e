//! Everything that one view shows at one valid time.

use std::{collections::BTreeSet, hint::select_unpredictable, ops::Range, sync::Arc, thread};

use super::sections::{
    Columns, EDITION, FOREVER, Header, NONE, OPEN, Section, VARIES, field, malformed,
};
use crate::{
    model::{Address, Commencement, Error, Instant, Result, Span},
    store::{
        disk::{Table, Tables},
        log::{EditionBody, RowBody},
        read::view::View,
    },
};

/// How far a store may run ahead of its columns: this many records, and one for each so many marks.
const TOLERATED_LAG: usize = if cfg!(test) { 16 } else { 256 };
const MARKS_PER_LAG: usize = 2000;
/// From this many addresses on, a second thread takes half.
const MIN_ADDRESSES_SHARED: usize = if cfg!(test) { 100 } else { 50_000 };

/// One view at one valid time, in the columns' own numbers.
pub(super) struct Pass<'a> {
    /// A time has come if its rank is below `valid`, and is known if it is below `known`.
    valid: u32,
    known: u32,
    commit: u32,
    retracted: &'a BTreeSet<u64>,
    /// Where each edition gives way to one loaded before it.
    edition_ends: Vec<u32>,
}

impl<'a> Pass<'a> {
    pub fn new(
        columns: &Columns,
        valid: Instant,
        (commit, known): (u64, Instant),
        retracted: &'a BTreeSet<u64>,
    ) -> Self {
        let (valid, known) = (columns.times_by(valid), columns.times_by(known));
        let commit = commit.min(FOREVER.into()) as u32;
        let mut pass = Self { valid, known, commit, retracted, edition_ends: Vec::new() };
        let editions = columns.rows::<20>(Section::Editions);
        let rank = |row: &[u8; 20]| (field(row, 0), field(row, 1), field(row, 3) == 1);
        for (number, edition) in editions.iter().enumerate() {
            let (from, published, dated) = rank(edition);
            let earlier = editions.get(field(edition, 4) as usize..number).unwrap_or_default();
            let kept = earlier.iter().filter(|old| pass.keeps(field(old, 2), field(old, 1)));
            let rivals = kept.map(rank).filter(|old| {
                old.0 > from || (old.0 == from && dated && old.2 && old.1 > published)
            });
            let end = rivals.map(|old| old.0).min().unwrap_or(FOREVER);
            pass.edition_ends.push(end);
        }
        pass
    }

    #[inline]
    fn keeps(&self, commit: u32, published: u32) -> bool {
        (commit <= self.commit)
            & (published < self.known)
            & (self.retracted.is_empty() || !self.retracted.contains(&commit.into()))
    }

    /// The content and labels in force, from the marks of one address.
    ///
    /// This is painting, reduced to the last segment that starts by the valid time. Nothing that
    /// starts later can change what is in force.
    #[inline]
    pub fn winner(&self, marks: &[[u8; 24]]) -> [u32; 2] {
        let (mut start, mut end, mut shown) = (0, 0, u64::MAX);
        for mark in marks {
            let (from, to) = (field(mark, 0), field(mark, 1));
            let counts = (from < self.valid) & self.keeps(field(mark, 3), field(mark, 2));
            let own = u64::from(field(mark, 5)) << 32 | u64::from(field(mark, 4));
            // Whether a mark counts is hard to predict, so the commonest kind is taken without a branch.
            if to == OPEN {
                let (takes, corrects) =
                    (counts & (from >= start), (from == start) & (shown as u32 != NONE));
                end = select_unpredictable(takes & !corrects, FOREVER, end);
                start = select_unpredictable(takes, from, start);
                shown = select_unpredictable(takes, own, shown);
                continue;
            }
            let edition =
                |number: u32| self.edition_ends.get(number as usize).copied().unwrap_or(0);
            let to = if to & EDITION == 0 { to } else { edition(to ^ EDITION) };
            if !counts || to <= from {
                continue;
            }
            if to >= self.valid.min(end) {
                (start, end, shown) = (from, to, own);
            } else {
                start = start.max(to);
            }
        }
        let shown = select_unpredictable(end >= self.valid, shown, u64::MAX);
        [shown as u32, (shown >> 32) as u32]
    }
}

/// The passages of a view, each with a number.
pub(crate) struct Census {
    columns: Arc<Columns>,
    /// The content id of each, or [`NONE`] for a number that is not in use.
    contents: Vec<u32>,
    /// The addresses that the columns lack, whose numbers follow theirs.
    others: Vec<Address>,
    /// What has changed since the columns were built. They know neither its parent nor its children.
    stale: BTreeSet<Address>,
    valid: Instant,
    /// The valid times at which it is the same. It is empty for a day in a store with zones.
    steady: Span,
    has_zones: bool,
}

impl Census {
    /// Whether the view that was counted shows the same at `valid`.
    pub fn holds_at(&self, valid: Instant) -> bool {
        valid == self.valid || self.steady.contains(valid) && !(self.has_zones && valid.is_day())
    }

    /// Each passage's number and content id.
    pub fn passages(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(self.contents.iter().copied()).filter(|(_, content)| *content != NONE)
    }

    pub fn content(&self, passage: u32) -> Option<u32> {
        self.contents.get(passage as usize).copied().filter(|content| *content != NONE)
    }

    fn first_other(&self) -> usize {
        self.contents.len() - self.others.len()
    }

    pub fn address(&self, passage: u32) -> Result<&str> {
        match (passage as usize).checked_sub(self.first_other()) {
            Some(other) => Ok(self.others[other].as_str()),
            None => self.columns.name(passage as usize),
        }
    }

    pub fn number(&self, address: &Address) -> Result<Option<u32>> {
        let other = self.others.binary_search(address).ok().map(|at| at + self.first_other());
        Ok(self.columns.find(address.as_str())?.or(other).map(|number| number as u32))
    }

    fn visible(&self, address: &Address) -> Result<Option<u32>> {
        Ok(self.number(address)?.filter(|number| self.content(*number).is_some()))
    }

    fn is_stale(&self, passage: u32) -> Result<bool> {
        Ok(!self.stale.is_empty() && self.stale.contains(&Address::stored(self.address(passage)?)))
    }

    /// The visible passage that a visible one lies directly beneath, in the view that was counted.
    pub fn parent(&self, (view, valid): (&View, Instant), passage: u32) -> Result<Option<u32>> {
        let at = passage as usize * 4;
        let known = match self.is_stale(passage)? {
            true => VARIES,
            false => {
                field::<4>(&self.columns.part(Section::Parents, at..at + 4)?.as_chunks().0[0], 0)
            }
        };
        if known != VARIES {
            return Ok(self.content(known).map(|_| known));
        }
        let address = Address::stored(self.address(passage)?);
        let parent = view.version(&address, valid)?.and_then(|it| it.entry.parent.clone());
        parent.map_or(Ok(None), |id| self.visible(&Address::join(address.source(), &id)))
    }

    /// The visible passages directly beneath one.
    pub fn children(&self, at: (&View, Instant), passage: u32) -> Result<Vec<u32>> {
        let mut ever = Vec::new();
        if !self.stale.is_empty() {
            let address = Address::stored(self.address(passage)?);
            for id in
                at.0.tables().parts_under(Table::Children, &[address.source(), address.key()])?
            {
                ever.extend(self.number(&Address::join(address.source(), &id))?);
            }
        } else {
            let pair = |row: usize| {
                Ok::<_, Error>(
                    self.columns.part(Section::Children, row * 8..row * 8 + 8)?.as_chunks::<8>().0
                        [0],
                )
            };
            let count = self.columns.count::<8>(Section::Children);
            let mut rows = 0..count;
            while !rows.is_empty() {
                let middle = rows.start.midpoint(rows.end);
                if field(&pair(middle)?, 0) < passage {
                    rows.start = middle + 1
                } else {
                    rows.end = middle
                }
            }
            for row in rows.start..count {
                let pair = pair(row)?;
                if field(&pair, 0) != passage {
                    break;
                }
                ever.push(field(&pair, 1));
            }
        }
        let mut children = Vec::new();
        for child in ever.into_iter().filter(|it| self.content(*it).is_some()) {
            children.extend((self.parent(at, child)? == Some(passage)).then_some(child));
        }
        Ok(children)
    }

    /// The numbers of the passages of `source`, with some that are not in use.
    pub fn of_source(&self, source: &str) -> Result<Vec<u32>> {
        let others =
            (self.first_other()..).zip(&self.others).filter(|(_, it)| it.source() == source);
        let bare = self.columns.find(source)?;
        let all = self.columns.paragraphs(source)?.chain(bare).chain(others.map(|(at, _)| at));
        Ok(all.map(|number| number as u32).collect())
    }
}

/// How some columns stand to a view.
pub(crate) struct Fit {
    /// The last of the view's commits that they hold.
    commit: u64,
    /// What has changed since.
    stale: BTreeSet<Address>,
}

impl Columns {
    fn paragraphs(&self, source: &str) -> Result<Range<usize>> {
        // `$` follows `#`.
        Ok(self.before(&format!("{source}#"))?..self.before(&format!("{source}$"))?)
    }

    /// None if they are of another store or history, or lag too far to be of use.
    pub fn fit(&self, view: &View) -> Result<Option<Fit>> {
        let (tables, pin) = (view.tables(), &self.header.pin);
        let commit = match tables.holds(pin)? {
            _ if self.header.erasure != view.last_erasure() => return Ok(None),
            true => pin.commit,
            // They may be newer than the view.
            false if view.store().read()?.holds(pin)? => {
                pin.commit.min(tables.committed(None).last_commit()?.number)
            }
            false => return Ok(None),
        };
        let most = TOLERATED_LAG + self.marks() / MARKS_PER_LAG;
        let stale = changed(tables, commit, view.commit().evidence, most)?;
        Ok(stale.map(|stale| Fit { commit, stale }))
    }
}

/// The addresses that the commits after `since`, up to `last`, may have changed, if they are few.
fn changed(
    tables: &Tables,
    since: u64,
    mut last: u64,
    most: usize,
) -> Result<Option<BTreeSet<Address>>> {
    let (mut stale, mut records) = (BTreeSet::new(), 0);
    while last > since {
        let positions = tables.commit(last)?.records;
        records += (positions.end - positions.start) as usize;
        for position in positions {
            if records.max(stale.len()) > most {
                return Ok(None);
            }
            let (_, record) = tables.record(position)?;
            let (address, reaches_beneath) = match record.kind.as_str() {
                "edition" => (Address::join(&record.body::<EditionBody>()?.source, ""), true),
                "commencement" => (Address::join(&record.body::<Commencement>()?.source, ""), true),
                "row" => {
                    let RowBody { address, content, parent, .. } = record.body()?;
                    (address, content.is_none() || parent.is_some())
                }
                _ => continue,
            };
            if reaches_beneath {
                stale.extend(tables.ever_beneath(&address)?);
            }
            stale.insert(address);
        }
        last = tables.commit(last - 1)?.evidence;
    }
    Ok(Some(stale))
}

impl View {
    pub(crate) fn census(&self, columns: Arc<Columns>, fit: Fit, valid: Instant) -> Result<Census> {
        let (knowledge, access) = (&self.resolver().knowledge, &self.scope().access);
        let commit = knowledge.commit.min(fit.commit);
        let usual = self.local_time("", valid)?;
        let pass = Pass::new(&columns, usual, (commit, knowledge.known), &knowledge.retracted);
        let Header { evidence, published, retracted, label_sets, .. } = &columns.header;
        let holds_all = commit >= *evidence
            && knowledge.known >= *published
            && knowledge.retracted == *retracted;
        let allowed = Vec::from_iter(label_sets.iter().map(|labels| access.allows(labels)));

        let addresses = columns.rows::<16>(Section::Addresses);
        let fill = |first: usize, contents: &mut [u32]| {
            let mut start =
                first.checked_sub(1).map_or(0, |before| field(&addresses[before], 0) as usize);
            for (row, slot) in addresses[first..].iter().zip(contents) {
                let own =
                    std::mem::replace(&mut start, field(row, 0) as usize)..field(row, 0) as usize;
                let [content, labels] = match holds_all && field(row, 1) <= pass.valid {
                    true => [field(row, 2), field(row, 3)],
                    false => pass.winner(
                        columns.part(Section::Marks, own.start * 24..own.end * 24)?.as_chunks().0,
                    ),
                };
                *slot = select_unpredictable(
                    allowed.get(labels as usize) == Some(&true),
                    content,
                    NONE,
                );
            }
            Ok(())
        };
        let mut contents = vec![0; addresses.len()];
        if addresses.len() < MIN_ADDRESSES_SHARED {
            fill(0, &mut contents)?;
        } else {
            let (low, high) = contents.split_at_mut(addresses.len() / 2);
            thread::scope(|scope| {
                let other = scope.spawn(|| fill(addresses.len() / 2, high));
                fill(0, low).and(other.join().map_err(|_| malformed())?)
            })?;
        }

        let mut unsure = fit.stale.clone();
        for row in columns.rows::<4>(Section::Irregular) {
            unsure.insert(Address::stored(columns.name(field(row, 0) as usize)?));
        }
        for source in self.zoned_sources()? {
            if self.local_time(&source, valid)? != usual {
                unsure.extend(self.family(&Address::join(&source, ""))?);
            }
        }
        for address in self.restricted() {
            match address.paragraph() {
                Some(_) => unsure.extend(self.family(address)?),
                None => {
                    let hidden = columns
                        .paragraphs(address.source())?
                        .chain(columns.find(address.as_str())?);
                    hidden
                        .for_each(|at| contents.get_mut(at).into_iter().for_each(|it| *it = NONE));
                }
            }
        }
        let mut others = Vec::new();
        let has_zones = self.has_zones();
        let mut steady = match has_zones && valid.is_day() {
            true => Span { from: valid, to: valid },
            false => columns.steady_around(valid),
        };
        for address in unsure {
            if !steady.is_empty() {
                steady = steady.intersect(self.resolver().steady_around(
                    self.tables(),
                    &address,
                    valid,
                )?);
            }
            let content = self.version(&address, valid)?.map_or(NONE, |it| it.content_id() as u32);
            match columns.find(address.as_str())? {
                Some(at) => *contents.get_mut(at).ok_or_else(malformed)? = content,
                None => {
                    contents.push(content);
                    others.push(address);
                }
            }
        }
        Ok(Census { columns, contents, others, stale: fit.stale, valid, steady, has_zones })
    }
}
