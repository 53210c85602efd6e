//! The sections of the columns, and the file that holds them.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    ops::Range,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{
    model::{Error, Instant, Labels, Pin, Result, Span},
    store::disk::{Summed, Summing, decode, encode},
};

/// Raised with any change to the sections.
pub(super) const COLUMNS_LAYOUT: u32 = 3;

/// Stands for no content.
pub(super) const NONE: u32 = u32::MAX;
/// Stands for a parent that differs between versions.
pub(super) const VARIES: u32 = u32::MAX - 1;
/// In place of a mark's end. Any other end with the top bit set is the number of an edition.
pub(super) const OPEN: u32 = u32::MAX;
pub(super) const EDITION: u32 = 1 << 31;
pub(super) const FOREVER: u32 = EDITION - 1;

/// Each is an array of rows of little-endian numbers. A time is its rank among all the times.
#[derive(Clone, Copy)]
pub(super) enum Section {
    /// Microseconds, in 64 bits, ascending.
    Times,
    /// The addresses, in order, end to end.
    Names,
    /// Where each name ends.
    NameEnds,
    /// For each address: where its marks end; a count of times, by which it has settled; and the
    /// content and labels that it has from then on, in a view that holds everything.
    Addresses,
    /// In load order for each address: from, end, published, commit, content, labels.
    Marks,
    /// In load order for each source: effective, published, commit, whether the publication time was
    /// stated, and the number of the source's first edition.
    Editions,
    /// For each address, the number of the one that it lies beneath, or [`NONE`], or [`VARIES`].
    Parents,
    /// In order, each address with each that has ever lain directly beneath it.
    Children,
    /// The addresses that must be looked up in the tables.
    Irregular,
}

pub(super) const SECTIONS: usize = Section::Irregular as usize + 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub layout: u32,
    /// The last commit that they hold.
    pub pin: Pin,
    pub erasure: Option<u64>,
    /// What a view holds if it holds everything.
    pub evidence: u64,
    pub published: Instant,
    pub retracted: BTreeSet<u64>,
    pub label_sets: Vec<Labels>,
    pub lengths: [usize; SECTIONS],
}

pub(super) type Shared = Arc<Summed>;

pub(crate) struct Columns {
    pub(super) header: Header,
    pub(super) sections: [(Shared, Range<usize>); SECTIONS],
}

pub(super) fn malformed() -> Error {
    Error::damaged("the text index's columns are malformed")
}

/// One number of a row.
#[inline]
pub(super) fn field<const N: usize>(row: &[u8; N], at: usize) -> u32 {
    u32::from_le_bytes(row.as_chunks().0[at])
}

impl Columns {
    /// A part of a section, verified.
    #[inline]
    pub(super) fn part(&self, section: Section, part: Range<usize>) -> Result<&[u8]> {
        let (bytes, whole) = &self.sections[section as usize];
        let found = bytes.get(whole.start + part.start..whole.start + part.end);
        found.filter(|_| part.end <= whole.len()).ok_or_else(malformed)
    }

    /// How many rows of `N` bytes a section has.
    pub(super) fn count<const N: usize>(&self, section: Section) -> usize {
        self.header.lengths[section as usize] / N
    }

    /// A section that was built here or verified on opening.
    pub(super) fn rows<const N: usize>(&self, section: Section) -> &[[u8; N]] {
        self.part(section, 0..self.count::<1>(section)).unwrap_or_default().as_chunks().0
    }

    /// How many assertions they hold.
    pub fn marks(&self) -> usize {
        self.count::<24>(Section::Marks)
    }

    pub fn erasure(&self) -> Option<u64> {
        self.header.erasure
    }

    /// How many of the times are `time` or earlier.
    pub(super) fn times_by(&self, time: Instant) -> u32 {
        let times = self.rows(Section::Times);
        times.partition_point(|micros| i64::from_le_bytes(*micros) <= time.micros()) as u32
    }

    /// The span around `time` that holds none of the times, except at its start.
    pub(super) fn steady_around(&self, time: Instant) -> Span {
        let times = self.rows::<8>(Section::Times);
        let at = |rank: usize| Instant::from_micros(i64::from_le_bytes(*times.get(rank)?)).ok();
        let next = self.times_by(time) as usize;
        Span::new(next.checked_sub(1).and_then(at).unwrap_or(Instant::MIN), at(next))
    }

    pub(super) fn name(&self, address: usize) -> Result<&str> {
        let end = |address: usize| {
            let row = self.part(Section::NameEnds, address * 4..address * 4 + 4)?;
            Ok(field::<4>(&row.as_chunks().0[0], 0) as usize)
        };
        let name =
            self.part(Section::Names, address.checked_sub(1).map_or(Ok(0), end)?..end(address)?)?;
        str::from_utf8(name).map_err(|_| malformed())
    }

    /// How many addresses sort before `name`.
    pub(super) fn before(&self, name: &str) -> Result<usize> {
        let (mut low, mut high) = (0, self.count::<4>(Section::NameEnds));
        while low < high {
            let middle = low + (high - low) / 2;
            if self.name(middle)? < name { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    pub(super) fn find(&self, name: &str) -> Result<Option<usize>> {
        let at = self.before(name)?;
        Ok((at < self.count::<4>(Section::NameEnds) && self.name(at)? == name).then_some(at))
    }

    /// The header's length and the header, then the sections.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let (header, mut out) = (encode(&self.header), Summing::new(out));
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        for (bytes, range) in &self.sections {
            out.write_all(bytes.get(range.clone()).ok_or(io::ErrorKind::InvalidData)?)?;
        }
        out.finish()
    }

    /// Verifies the sections that every search reads whole. The others are verified as they are read.
    pub fn read(file: Summed) -> Result<Self> {
        let length = file.get(0..8).and_then(<[u8]>::first_chunk).ok_or_else(malformed)?;
        let mut start = (u64::from_le_bytes(*length) as usize).saturating_add(8);
        let header: Header = decode(file.get(8..start).ok_or_else(malformed)?)?;
        let end = header.lengths.iter().try_fold(start, |end, length| end.checked_add(*length));
        if (header.layout, end) != (COLUMNS_LAYOUT, Some(file.len())) {
            return Err(malformed());
        }
        let file = Arc::new(file);
        let sections = header.lengths.map(|length| {
            start += length;
            (file.clone(), start - length..start)
        });
        let columns = Self { header, sections };
        for section in [Section::Times, Section::Addresses, Section::Editions, Section::Irregular] {
            columns.part(section, 0..columns.count::<1>(section))?;
        }
        Ok(columns)
    }
}
