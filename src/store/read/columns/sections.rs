//! The sections of the columns, and the file that holds them.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    ops::Range,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{
    model::{Error, Instant, Labels, Pin, Result},
    store::disk::{decode, encode},
};

/// Raised with any change to the sections.
pub(super) const COLUMNS_LAYOUT: u32 = 1;

/// Stands for no content.
pub(super) const NONE: u32 = u32::MAX;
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

pub(super) type Shared = Arc<dyn AsRef<[u8]> + Send + Sync>;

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
    pub(super) fn bytes(&self, section: Section) -> &[u8] {
        let (bytes, range) = &self.sections[section as usize];
        &(**bytes).as_ref()[range.clone()]
    }

    pub(super) fn rows<const N: usize>(&self, section: Section) -> &[[u8; N]] {
        self.bytes(section).as_chunks().0
    }

    /// How many assertions they hold.
    pub fn marks(&self) -> usize {
        self.rows::<24>(Section::Marks).len()
    }

    pub fn erasure(&self) -> Option<u64> {
        self.header.erasure
    }

    /// How many of the times are `time` or earlier.
    pub(super) fn times_by(&self, time: Instant) -> u32 {
        let times = self.rows(Section::Times);
        times.partition_point(|micros| i64::from_le_bytes(*micros) <= time.micros()) as u32
    }

    pub(super) fn name(&self, address: usize) -> Result<&str> {
        let ends = self.rows::<4>(Section::NameEnds);
        let end = |address: usize| ends.get(address).map_or(0, |row| field(row, 0) as usize);
        let name =
            self.bytes(Section::Names).get(address.checked_sub(1).map_or(0, end)..end(address));
        name.and_then(|name| str::from_utf8(name).ok()).ok_or_else(malformed)
    }

    /// How many addresses sort before `name`.
    pub(super) fn before(&self, name: &str) -> Result<usize> {
        let (mut low, mut high) = (0, self.rows::<4>(Section::NameEnds).len());
        while low < high {
            let middle = low + (high - low) / 2;
            if self.name(middle)? < name { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    pub(super) fn find(&self, name: &str) -> Result<Option<usize>> {
        let at = self.before(name)?;
        Ok((at < self.rows::<4>(Section::NameEnds).len() && self.name(at)? == name).then_some(at))
    }

    /// The header's length and the header, the sections, and a checksum of all those.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let header = encode(&self.header);
        let (length, mut sum) = ((header.len() as u64).to_le_bytes(), crc32fast::Hasher::new());
        let sections =
            self.sections.iter().map(|(bytes, range)| &(**bytes).as_ref()[range.clone()]);
        for part in [&length[..], &header].into_iter().chain(sections) {
            sum.update(part);
            out.write_all(part)?;
        }
        out.write_all(&sum.finalize().to_le_bytes())
    }

    /// Unless `verify`, this touches nothing but the header.
    pub fn read(file: impl AsRef<[u8]> + Send + Sync + 'static, verify: bool) -> Result<Self> {
        let (body, sum) = file.as_ref().split_last_chunk().ok_or_else(malformed)?;
        let (length, rest) = body.split_first_chunk().ok_or_else(malformed)?;
        let header = rest.get(..u64::from_le_bytes(*length) as usize).ok_or_else(malformed)?;
        let mut start = length.len() + header.len();
        let header: Header = decode(header)?;
        let end = header.lengths.iter().try_fold(start, |end, length| end.checked_add(*length));
        if (header.layout, end) != (COLUMNS_LAYOUT, Some(body.len()))
            || (verify && crc32fast::hash(body) != u32::from_le_bytes(*sum))
        {
            return Err(malformed());
        }
        let file: Shared = Arc::new(file);
        let sections = header.lengths.map(|length| {
            start += length;
            (file.clone(), start - length..start)
        });
        Ok(Self { header, sections })
    }
}
