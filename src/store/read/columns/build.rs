//! Building the columns from the tables.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;

use super::{
    census::Pass,
    sections::{
        COLUMNS_LAYOUT, Columns, EDITION, FOREVER, Header, NONE, OPEN, SECTIONS, Section, Shared,
        VARIES, field, malformed,
    },
};
use crate::{
    model::{Address, End, Error, Instant, Labels, Pin, Result},
    store::{
        disk::{Summed, Table, Tables, decode, next_part},
        log::{Controls, EditionEntry, Flags, History, Made, Mark, Marks},
        read::view::View,
    },
};

/// Bounds the memo of traits, of which a large store may have one for every parent.
const MAX_TRAITS_REMEMBERED: usize = 50_000;

/// The editions of one source, with the number of the first.
type Editions = (u32, Vec<EditionEntry>);

#[derive(Default)]
struct Builder {
    sections: [Vec<u8>; SECTIONS],
    /// Each time, numbered as it is met. They are ranked at the end.
    times: HashMap<Instant, u32>,
    label_sets: HashMap<Labels, u32>,
    by_traits: HashMap<Vec<u8>, u32>,
    /// Each address that has had a parent, by its number, with all that it has had.
    parents: Vec<(u32, BTreeSet<Option<String>>)>,
    irregular: BTreeSet<Address>,
}

fn narrow(number: u64) -> Result<u32> {
    let fits = u32::try_from(number).ok().filter(|number| *number < FOREVER);
    fits.ok_or_else(|| Error::unsupported("the store is too large to search"))
}

impl Builder {
    fn push<const N: usize>(&mut self, section: Section, row: [u32; N]) {
        self.sections[section as usize].extend_from_slice(row.map(u32::to_le_bytes).as_flattened());
    }

    fn count(&self, section: Section, row_bytes: usize) -> Result<u32> {
        narrow((self.sections[section as usize].len() / row_bytes) as u64)
    }

    fn time(&mut self, time: Instant) -> u32 {
        let next = self.times.len() as u32;
        *self.times.entry(time).or_insert(next)
    }

    /// A mark's content and labels.
    fn shown(&mut self, marks: &Marks, mark: &Mark) -> Result<[u32; 2]> {
        let (content, packed) =
            (mark.content.map_or(Ok(NONE), narrow)?, marks.packed_traits(mark)?);
        if let Some(labels) = self.by_traits.get(packed) {
            return Ok([content, *labels]);
        }
        if self.by_traits.len() > MAX_TRAITS_REMEMBERED {
            self.by_traits.clear();
        }
        let next = self.label_sets.len() as u32;
        let labels = *self.label_sets.entry(marks.traits(mark)?.labels).or_insert(next);
        self.by_traits.insert(packed.into(), labels);
        Ok([content, labels])
    }

    fn editions(&mut self, tables: &Tables) -> Result<HashMap<String, Editions>> {
        let mut by_source = HashMap::<String, Editions>::default();
        for pair in tables.scan(Table::Editions, &[]) {
            let (key, stored) = pair?;
            let (source, edition): (_, EditionEntry) = (next_part(&key, &[])?, decode(&stored)?);
            let number = self.count(Section::Editions, 20)?;
            let (first, all) = by_source.entry(source.into()).or_insert((number, Vec::new()));
            // A partial edition is no rival of a whole one, so it is given a commit that no view keeps.
            let commit = if edition.partial { NONE } else { narrow(edition.stamp.commit)? };
            let times = [edition.effective, edition.stamp.published].map(|time| self.time(time));
            self.push(
                Section::Editions,
                [times[0], times[1], commit, edition.dated.into(), *first],
            );
            if edition.own_dates || !edition.partial && !edition.is_even() {
                self.irregular.insert(Address::join(source, ""));
                self.irregular.extend(tables.ever_beneath(&Address::join(source, ""))?);
            }
            all.push(edition);
        }
        for source in
            BTreeSet::from_iter(tables.commencements(None)?.into_iter().map(|it| it.body.source))
        {
            self.irregular.extend(tables.ever_beneath(&Address::join(&source, ""))?);
            self.irregular.insert(Address::join(&source, ""));
        }
        Ok(by_source)
    }

    fn address(
        &mut self,
        address: &Address,
        marks: &Marks,
        (first, editions): &Editions,
    ) -> Result<()> {
        let mut editions = (*first..).zip(editions).peekable();
        for mark in marks.all.iter().map(Some).chain([None]) {
            // A whole edition that leaves the address out paints it all the same.
            let next = mark.map_or(u64::MAX, |mark| mark.position);
            while let Some((number, edition)) = editions.next_if(|(_, it)| it.stamp.position < next)
            {
                let names = |mark: &&Mark| matches!(mark.made, Made::Edition(by) if by == edition.stamp.position);
                let own = mark.filter(names);
                if edition.partial {
                    self.irregular.extend(own.map(|_| address.clone()));
                    continue;
                }
                let [content, labels] =
                    own.map_or(Ok([NONE; 2]), |mark| self.shown(marks, mark))?;
                let [from, published] =
                    [edition.effective, edition.stamp.published].map(|it| self.time(it));
                let commit = narrow(edition.stamp.commit)?;
                self.push(
                    Section::Marks,
                    [from, EDITION | number, published, commit, content, labels],
                );
            }
            if let Some(mark @ Mark { made: Made::Row(row), .. }) = mark {
                let end = match row.end {
                    End::Open => OPEN,
                    End::Forever => FOREVER,
                    End::At(end) => self.time(end),
                };
                let [content, labels] = self.shown(marks, mark)?;
                let [from, published] = [row.from, row.published].map(|time| self.time(time));
                self.push(
                    Section::Marks,
                    [from, end, published, narrow(row.commit)?, content, labels],
                );
            }
        }
        self.sections[Section::Names as usize].extend_from_slice(address.as_str().as_bytes());
        self.push(Section::NameEnds, [self.count(Section::Names, 1)?]);
        self.push(Section::Addresses, [self.count(Section::Marks, 24)?, 0, NONE, NONE]);
        Ok(())
    }

    /// Puts ranks in place of the numbers that the times were given.
    fn rank_times(&mut self) {
        let mut times = Vec::from_iter(std::mem::take(&mut self.times));
        times.sort_unstable();
        let mut ranks = vec![0; times.len()];
        for (rank, (time, number)) in (0u32..).zip(times) {
            ranks[number as usize] = rank;
            self.sections[Section::Times as usize].extend(time.micros().to_le_bytes());
        }
        for (section, width, times) in [(Section::Marks, 6, 3), (Section::Editions, 5, 2)] {
            let numbers = self.sections[section as usize].as_chunks_mut::<4>().0;
            for number in numbers.chunks_mut(width).flat_map(|row| &mut row[..times]) {
                // An end that is no time is far beyond the ranks.
                if let Some(rank) = ranks.get(u32::from_le_bytes(*number) as usize) {
                    *number = rank.to_le_bytes();
                }
            }
        }
    }
}

impl Columns {
    /// From all that the tables of `view` hold, whatever the view itself keeps of it.
    pub fn build(view: &View) -> Result<Self> {
        let (tables, mut builder) = (view.tables(), Builder::default());
        let (editions, none) = (builder.editions(tables)?, Editions::default());
        for pair in tables.scan(Table::Histories, &[]) {
            let (name, stored) = pair?;
            let address = Address::stored(String::from_utf8(name).map_err(|_| malformed())?);
            let history = History::read(&stored)?;
            if history.flags.has(Flags::REPEALED) && history.flags.has(Flags::CHILDREN) {
                builder.irregular.extend(tables.ever_beneath(&address)?);
            }
            builder.irregular.extend(history.flags.has(Flags::AMENDED).then(|| address.clone()));
            let marks = history.whole(tables, address.as_str())?;
            if history.flags.has(Flags::PARENT) {
                let mut stating =
                    Vec::from_iter(marks.all.iter().filter(|mark| mark.content.is_some()));
                stating.dedup_by_key(|mark| mark.traits);
                let parents = stating
                    .into_iter()
                    .map(|mark| Ok(marks.traits(mark)?.parent))
                    .collect::<Result<_>>()?;
                builder.parents.push((builder.count(Section::NameEnds, 4)?, parents));
            }
            if !marks.all.is_empty() {
                builder.address(
                    &address,
                    &marks,
                    editions.get(address.source()).unwrap_or(&none),
                )?;
            }
        }
        builder.rank_times();

        let last = tables.last_commit()?;
        let mut label_sets = vec![Labels::new(); builder.label_sets.len()];
        builder
            .label_sets
            .drain()
            .for_each(|(labels, number)| label_sets[number as usize] = labels);
        let header = Header {
            layout: COLUMNS_LAYOUT,
            pin: Pin { store: view.pin().store.clone(), commit: last.number, root: last.root },
            erasure: view.last_erasure(),
            evidence: last.evidence,
            published: last.published,
            retracted: Controls::at(tables, last.number)?.retracted,
            label_sets,
            lengths: builder.sections.each_ref().map(Vec::len),
        };
        let mut columns = Self { header, sections: builder.sections.map(section) };
        let irregular =
            builder.irregular.iter().filter_map(|it| columns.find(it.as_str()).transpose());
        let irregular =
            irregular.map(|at| Ok((at? as u32).to_le_bytes())).collect::<Result<Vec<_>>>()?;
        columns.set(Section::Irregular, irregular.into_flattened());
        columns.set(Section::Addresses, columns.settled());
        columns.set_parents(builder.parents)?;
        Ok(columns)
    }

    fn set_parents(&mut self, named: Vec<(u32, BTreeSet<Option<String>>)>) -> Result<()> {
        let mut parents = vec![NONE; self.count::<4>(Section::NameEnds)];
        let mut children = Vec::new();
        for (child, ids) in named.into_iter().filter(|(_, ids)| !ids.is_empty()) {
            let source = Address::stored(self.name(child as usize)?);
            let mut only = VARIES;
            for id in ids.iter().flatten() {
                // A parent that no commit so far has stated may come later.
                let found =
                    self.find(Address::join(source.source(), id).as_str())?.map(|it| it as u32);
                children.extend(found.map(|parent| [parent, child]));
                only = found.filter(|_| ids.len() == 1).unwrap_or(VARIES);
            }
            parents[child as usize] = only;
        }
        children.sort_unstable();
        self.set(Section::Parents, parents.into_iter().flat_map(u32::to_le_bytes).collect());
        self.set(
            Section::Children,
            children.into_iter().flatten().flat_map(u32::to_le_bytes).collect(),
        );
        Ok(())
    }

    fn set(&mut self, which: Section, bytes: Vec<u8>) {
        self.header.lengths[which as usize] = bytes.len();
        self.sections[which as usize] = section(bytes);
    }

    /// The section of addresses, with how each ends up.
    fn settled(&self) -> Vec<u8> {
        let Header { evidence, published, retracted, .. } = &self.header;
        let pass = Pass::new(self, Instant::MAX, (*evidence, *published), retracted);
        let (mut out, mut start) = (Vec::with_capacity(self.count::<1>(Section::Addresses)), 0);
        let all = self.rows::<24>(Section::Marks);
        for row in self.rows::<16>(Section::Addresses) {
            let end = field(row, 0);
            let marks = &all[std::mem::replace(&mut start, end as usize)..end as usize];
            let times = marks.iter().flat_map(|mark| [field(mark, 0), field(mark, 1)]);
            let settled = times.filter(|time| *time < FOREVER).max().map_or(0, |last| last + 1);
            let [content, labels] = pass.winner(marks);
            out.extend_from_slice(
                [end, settled, content, labels].map(u32::to_le_bytes).as_flattened(),
            );
        }
        out
    }
}

fn section(bytes: Vec<u8>) -> (Shared, std::ops::Range<usize>) {
    let length = bytes.len();
    (Arc::new(Summed::in_memory(bytes)), 0..length)
}
