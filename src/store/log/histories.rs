//! The assertions about one address, packed so that one lookup fetches them.
//!
//! The table of histories holds an address's flags and its latest marks. Each time those fill a
//! chunk, they move to the table of chunks.

use super::entries::Traits;
use crate::{
    model::{Address, End, Error, Hash, Instant, Result},
    store::disk::{
        Table, Tables, Unpacker, decode, key, lost, numbered, put_number, put_sized, put_time,
    },
};

/// Small in tests, so that their short histories count as deep.
const CHUNK_MARKS: usize = if cfg!(test) { 4 } else { 48 };

/// What has ever been true of an address, in any view. They tell a read what it can skip.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Flags(pub u8);

impl Flags {
    pub const CHILDREN: Self = Self(1);
    pub const PARENT: Self = Self(2);
    pub const REPEALED: Self = Self(4);
    /// Of a bare source: it has editions or commencements.
    pub const EDITIONS: Self = Self(8);
    /// Of a bare source: one of its paragraphs has been repealed.
    pub const REPEALS_BENEATH: Self = Self(16);
    /// An amendment has made one of its rows.
    pub const AMENDED: Self = Self(32);
    /// A row or a partial edition has stated it.
    pub const UNEVEN: Self = Self(64);
    /// It, or something that it has lain beneath, has been repealed or has had dates of its own.
    pub const SHADOWED: Self = Self(128);

    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 == flag.0
    }

    pub fn and_if(self, so: bool, flag: Self) -> Self {
        if so { Self(self.0 | flag.0) } else { self }
    }
}

/// The times of a row. Those of an edition's paragraph are the edition's.
#[derive(Clone, Copy)]
pub struct RowTimes {
    pub from: Instant,
    pub end: End,
    pub commit: u64,
    pub recorded: Instant,
    pub published: Instant,
}

#[derive(Clone, Copy)]
pub enum Made {
    Row(RowTimes),
    /// By the edition at this position.
    Edition(u64),
}

/// One assertion.
#[derive(Clone, Copy)]
pub struct Mark {
    pub position: u64,
    pub made: Made,
    /// A content id; None for a repeal.
    pub content: Option<u64>,
    /// Where its traits start in [`Marks::traits`].
    pub traits: usize,
}

impl Mark {
    /// The position of the row, or of the paragraph's edition. It never falls along a history.
    fn anchor(&self) -> u64 {
        match self.made {
            Made::Row(_) => self.position,
            Made::Edition(edition) => edition,
        }
    }
}

/// Marks in load order, with their distinct traits still packed.
#[derive(Default)]
pub struct Marks {
    pub all: Vec<Mark>,
    traits: Vec<u8>,
}

const EDITION: u8 = 1;
const FOREVER: u8 = 2;
const ENDS: u8 = 4;
const NEW_COMMIT: u8 = 8;
const PUBLISHED: u8 = 16;

fn malformed() -> Error {
    Error::damaged("a history is malformed")
}

impl Marks {
    pub fn packed_traits(&self, mark: &Mark) -> Result<&[u8]> {
        self.traits.get(mark.traits..).and_then(|rest| Unpacker(rest).sized()).ok_or_else(malformed)
    }

    pub fn traits(&self, mark: &Mark) -> Result<Traits> {
        decode(self.packed_traits(mark)?)
    }

    /// The last mark that the edition at this position made.
    pub fn made_by(&self, edition: u64) -> Option<&Mark> {
        let earlier = &self.all[..self.all.partition_point(|mark| mark.anchor() <= edition)];
        earlier.last().filter(|mark| mark.anchor() == edition)
    }

    /// Whether no earlier chunk can hold the last mark of the edition at this position.
    pub fn reach_back_to(&self, edition: u64) -> bool {
        self.all.first().is_some_and(|first| first.anchor() <= edition)
    }

    /// Where these traits are, and whether they are new.
    fn place(&mut self, packed: &[u8]) -> (usize, bool) {
        let mut rest = Unpacker(&self.traits);
        loop {
            let at = self.traits.len() - rest.0.len();
            match rest.sized() {
                Some(known) if known == packed => return (at, false),
                Some(_) => {}
                None => {
                    put_sized(&mut self.traits, packed);
                    return (at, true);
                }
            }
        }
    }

    fn pack(&self, out: &mut Vec<u8>) {
        put_number(out, self.all.len() as u64);
        put_sized(out, &self.traits);
        let (mut position, mut commit) = (0, None);
        for mark in &self.all {
            put_number(out, mark.position - std::mem::replace(&mut position, mark.position));
            put_number(out, mark.content.map_or(0, |id| id + 1));
            put_number(out, mark.traits as u64);
            let tag = out.len();
            out.push(0);
            match mark.made {
                Made::Edition(edition) => {
                    out[tag] = EDITION;
                    put_number(out, position - edition);
                }
                Made::Row(row) => {
                    put_time(out, row.from);
                    match row.end {
                        End::Open => {}
                        End::Forever => out[tag] |= FOREVER,
                        End::At(end) => {
                            out[tag] |= ENDS;
                            put_time(out, end);
                        }
                    }
                    if commit.replace(row.commit) != Some(row.commit) {
                        out[tag] |= NEW_COMMIT;
                        put_number(out, row.commit);
                        put_time(out, row.recorded);
                    }
                    if row.published != row.recorded {
                        out[tag] |= PUBLISHED;
                        put_time(out, row.published);
                    }
                }
            }
        }
    }

    /// Adds the marks of one chunk.
    fn unpack(&mut self, chunk: &[u8]) -> Option<()> {
        let mut rest = Unpacker(chunk);
        let (count, base) = (rest.number()?, self.traits.len());
        self.traits.extend_from_slice(rest.sized()?);
        self.all.reserve(chunk.len().min(count as usize) + 1);
        let (mut position, mut commit, mut recorded) = (0u64, 0, Instant::MIN);
        for _ in 0..count {
            position = position.checked_add(rest.number()?)?;
            let content = rest.number()?.checked_sub(1);
            let traits = base.checked_add(rest.number()? as usize)?;
            let made = match rest.byte()? {
                EDITION => Made::Edition(position.checked_sub(rest.number()?)?),
                tag => {
                    let from = rest.time()?;
                    let end = match tag & (FOREVER | ENDS) {
                        0 => End::Open,
                        FOREVER => End::Forever,
                        _ => End::At(rest.time()?),
                    };
                    if tag & NEW_COMMIT != 0 {
                        (commit, recorded) = (rest.number()?, rest.time()?);
                    }
                    let published = if tag & PUBLISHED == 0 { recorded } else { rest.time()? };
                    Made::Row(RowTimes { from, end, commit, recorded, published })
                }
            };
            self.all.push(Mark { position, made, content, traits });
        }
        Some(())
    }
}

/// Changes with every mark of a deep history, so that what is worked out from one can be kept.
pub type Digest = [u8; 16];

/// A value of the table of histories.
#[derive(Clone, Copy, Default)]
pub struct History<'a> {
    pub flags: Flags,
    /// For a deep history: how many chunks come before the latest marks, and its digest.
    pub earlier: Option<(u64, Digest)>,
    latest: Option<&'a [u8]>,
}

impl<'a> History<'a> {
    pub fn read(stored: &'a [u8]) -> Result<Self> {
        let mut rest = Unpacker(stored);
        let flags = Flags(rest.byte().ok_or_else(malformed)?);
        let earlier = match rest.number() {
            None | Some(0) => None,
            Some(chunks) => Some((chunks, rest.array().ok_or_else(malformed)?)),
        };
        Ok(Self { flags, earlier, latest: Some(rest.0).filter(|rest| !rest.is_empty()) })
    }

    pub fn latest(&self) -> Result<Marks> {
        self.after(Marks::default())
    }

    fn after(&self, mut marks: Marks) -> Result<Marks> {
        self.latest.map_or(Some(()), |chunk| marks.unpack(chunk)).ok_or_else(malformed)?;
        Ok(marks)
    }

    pub fn whole(&self, tables: &Tables, address: &str) -> Result<Marks> {
        let mut marks = Marks::default();
        let count = self.earlier.map_or(0, |(chunks, _)| chunks);
        let mut chunks = (count > 0).then(|| tables.scan(Table::Chunks, &key(&[address])));
        for _ in 0..count {
            let found = chunks.as_mut().and_then(Iterator::next).transpose()?;
            let (_, chunk) =
                found.ok_or_else(|| lost(format_args!("a part of the history of {address}")))?;
            marks.unpack(&chunk).ok_or_else(malformed)?;
        }
        self.after(marks)
    }
}

/// What a mark brought to its history.
pub struct Added {
    /// The table had nothing for the address.
    pub address: bool,
    pub first_mark: bool,
    pub traits: bool,
    /// The mark before it has the same content.
    pub repeats: bool,
}

fn chunk_key(address: &str, anchor: u64, number: u64) -> Vec<u8> {
    numbered(numbered(key(&[address]), anchor), number)
}

impl Tables {
    pub fn flags(&self, address: &str) -> Result<Option<Flags>> {
        self.with(Table::Histories, address.as_bytes(), |stored| Ok(History::read(stored)?.flags))
    }

    /// Every assertion about `address`, in any view.
    pub fn marks(&self, address: &Address) -> Result<(Flags, Marks)> {
        let stored = self.get(Table::Histories, address.as_str().as_bytes())?;
        let history = stored.as_deref().map(History::read).transpose()?.unwrap_or_default();
        Ok((history.flags, history.whole(self, address.as_str())?))
    }

    /// The earlier chunk of a deep history that would hold a mark of the edition at this position.
    pub fn chunk_for(&self, address: &str, edition: u64) -> Result<Marks> {
        let mut marks = Marks::default();
        let found = self.at_most(Table::Chunks, &chunk_key(address, edition, u64::MAX))?;
        if let Some((_, chunk)) = found.filter(|(found, _)| found.starts_with(&key(&[address]))) {
            marks.unpack(&chunk).ok_or_else(malformed)?;
        }
        Ok(marks)
    }

    /// Sets a flag, and says whether the table had nothing for the address.
    pub fn raise(&mut self, address: &str, flag: Flags) -> Result<bool> {
        let old = self.flags(address)?;
        if !old.is_some_and(|old| old.has(flag)) {
            let mut stored = self.get(Table::Histories, address.as_bytes())?.unwrap_or(vec![0]);
            stored[0] |= flag.0;
            self.put(Table::Histories, address, stored);
        }
        Ok(old.is_none())
    }

    /// Adds `mark`, whose own `traits` field is ignored, and sets `flags`.
    pub fn add_mark(
        &mut self,
        address: &str,
        mark: Mark,
        traits: &[u8],
        flags: Flags,
    ) -> Result<Added> {
        let found = self.with(Table::Histories, address.as_bytes(), |stored| {
            History::read(stored).and_then(|it| Ok((it.flags, it.earlier, it.latest()?)))
        })?;
        let is_new = found.is_none();
        let (old_flags, earlier, mut marks) = found.unwrap_or_default();
        let (first_mark, (mut chunks, digest)) =
            (marks.all.is_empty(), earlier.unwrap_or_default());
        let packed = |marks: &Marks| {
            let mut chunk = Vec::with_capacity(marks.traits.len() + marks.all.len() * 24 + 32);
            marks.pack(&mut chunk);
            chunk
        };
        let repeats = marks.all.last().is_some_and(|last| last.content == mark.content);
        let mut sealed = Vec::new();
        if marks.all.len() >= CHUNK_MARKS {
            let key = chunk_key(address, marks.all[0].anchor(), chunks);
            sealed = packed(&std::mem::take(&mut marks));
            self.put(Table::Chunks, key, sealed.clone());
            chunks += 1;
        }
        let (at, new_traits) = marks.place(traits);
        marks.all.push(Mark { traits: at, ..mark });
        let (mut stored, mut head) = (packed(&marks), vec![old_flags.0 | flags.0]);
        put_number(&mut head, chunks);
        if chunks > 0 {
            head.extend(&Hash::of("node", &[&digest, &sealed, &stored]).0[..digest.len()]);
        }
        stored.splice(..0, head);
        self.put(Table::Histories, address, stored);
        Ok(Added { address: is_new, first_mark, traits: new_traits, repeats })
    }

    /// The paragraphs that `source` has in any view.
    pub fn paragraphs_of(&self, source: &str) -> impl Iterator<Item = Result<Address>> + use<'_> {
        let all = self.scan(Table::Histories, format!("{source}#").as_bytes());
        // One that is only named as a parent has flags and nothing more.
        all.filter(|pair| !matches!(pair, Ok((_, stored)) if stored.len() == 1))
            .map(|pair| String::from_utf8(pair?.0).map(Address::stored).map_err(|_| malformed()))
    }
}
