//! Writes flat Parquet: optional columns, plain encoding, one gzipped page to a column chunk.
//!
//! The numbers of fields and enumerations are those of `parquet.thrift`.

use std::{
    io::{self, Write},
    mem,
};

use flate2::{Compression, write::GzEncoder};

use super::{
    Cell, Columns, Kind,
    thrift::{
        Thrift::{self, I32, I64, List, Struct, Text, True},
        varint,
    },
};

const MAGIC: &[u8] = b"PAR1";
/// A row group is held in memory, and ends once its values pass this size.
const GROUP_BYTES: usize = 16 << 20;
const PLAIN: i32 = 0;
const RLE: i32 = 3;
const GZIP: i32 = 2;
const OPTIONAL: i32 = 1;
const DATA_PAGE: i32 = 0;

pub(super) struct Writer<W> {
    out: W,
    columns: Columns,
    /// How many bytes have been written.
    offset: i64,
    chunks: Vec<Chunk>,
    groups: Vec<Thrift>,
    rows: i64,
}

/// One column of the row group in hand.
#[derive(Default)]
struct Chunk {
    present: Vec<bool>,
    values: Vec<u8>,
    flags: Vec<bool>,
}

impl Chunk {
    fn push(&mut self, cell: &Cell) -> io::Result<()> {
        self.present.push(!matches!(cell, Cell::Null));
        match cell {
            Cell::Null => {}
            Cell::Text(text) => self.push_text(text)?,
            Cell::Json(json) => self.push_text(&json.to_string())?,
            Cell::Time(at) => self.values.extend(at.micros().to_le_bytes()),
            Cell::Count(count) => self.values.extend(count.to_le_bytes()),
            Cell::Flag(flag) => self.flags.push(*flag),
        }
        Ok(())
    }

    fn push_text(&mut self, text: &str) -> io::Result<()> {
        self.values.extend(size(text.len())?.to_le_bytes());
        self.values.extend(text.as_bytes());
        Ok(())
    }

    /// The definition levels as one bit-packed run, then the values that are present.
    fn page(&self) -> io::Result<Vec<u8>> {
        let (packed, mut levels) = (bits(&self.present), Vec::new());
        varint((packed.len() as u64) << 1 | 1, &mut levels);
        levels.extend(packed);
        let length = size(levels.len())?.to_le_bytes();
        Ok([&length[..], &levels, &self.values, &bits(&self.flags)].concat())
    }
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, columns: Columns) -> io::Result<Self> {
        let chunks = columns.iter().map(|_| Chunk::default()).collect();
        let mut writer = Self { out, columns, offset: 0, chunks, groups: Vec::new(), rows: 0 };
        writer.write(MAGIC)?;
        Ok(writer)
    }

    pub fn push(&mut self, row: &[Cell]) -> io::Result<()> {
        self.chunks.iter_mut().zip(row).try_for_each(|(chunk, cell)| chunk.push(cell))?;
        let held: usize = self.chunks.iter().map(|chunk| chunk.values.len()).sum();
        if held >= GROUP_BYTES { self.end_group() } else { Ok(()) }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.end_group()?;
        let root = Struct(vec![(4, Text("schema")), (5, I32(size(self.columns.len())?))]);
        let schema = [root].into_iter().chain(self.columns.iter().map(schema_element));
        let footer = Struct(vec![
            (1, I32(1)),
            (2, List(schema.collect())),
            (3, I64(self.rows)),
            (4, List(mem::take(&mut self.groups))),
            (6, Text(concat!("knowable version ", env!("CARGO_PKG_VERSION")))),
        ])
        .to_bytes();
        self.write(&[&footer[..], &size(footer.len())?.to_le_bytes(), MAGIC].concat())?;
        self.out.flush()
    }

    fn end_group(&mut self) -> io::Result<()> {
        let rows = size(self.chunks.first().map_or(0, |chunk| chunk.present.len()))?;
        if rows == 0 {
            return Ok(());
        }
        let (mut described, mut total) = (Vec::new(), 0);
        for (at, (name, kind)) in self.columns.iter().enumerate() {
            let page = mem::take(&mut self.chunks[at]).page()?;
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&page)?;
            let packed = encoder.finish()?;
            let layout = vec![(1, I32(rows)), (2, I32(PLAIN)), (3, I32(RLE)), (4, I32(RLE))];
            let header = Struct(vec![
                (1, I32(DATA_PAGE)),
                (2, I32(size(page.len())?)),
                (3, I32(size(packed.len())?)),
                (5, Struct(layout)),
            ])
            .to_bytes();
            let (start, unpacked) = (self.offset, (header.len() + page.len()) as i64);
            self.write(&header)?;
            self.write(&packed)?;
            total += unpacked;
            let metadata = Struct(vec![
                (1, physical_type(*kind)),
                (2, List(vec![I32(PLAIN), I32(RLE)])),
                (3, List(vec![Text(name)])),
                (4, I32(GZIP)),
                (5, I64(rows.into())),
                (6, I64(unpacked)),
                (7, I64(self.offset - start)),
                (9, I64(start)),
            ]);
            described.push(Struct(vec![(2, I64(0)), (3, metadata)]));
        }
        self.rows += i64::from(rows);
        self.groups.push(Struct(vec![
            (1, List(described)),
            (2, I64(total)),
            (3, I64(rows.into())),
        ]));
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.offset += bytes.len() as i64;
        self.out.write_all(bytes)
    }
}

fn physical_type(kind: Kind) -> Thrift {
    I32(match kind {
        Kind::Flag => 0,
        Kind::Time | Kind::Count => 2,
        Kind::Text | Kind::Json => 6,
    })
}

fn schema_element(&(name, kind): &(&'static str, Kind)) -> Thrift {
    let empty = || Struct(Vec::new());
    let mut fields = vec![(1, physical_type(kind)), (3, I32(OPTIONAL)), (4, Text(name))];
    // Older readers know only the converted type, and newer ones prefer the logical type.
    let meaning = match kind {
        Kind::Text => Some((0, (1, empty()))),
        Kind::Json => Some((19, (12, empty()))),
        Kind::Time => {
            let utc_micros = Struct(vec![(1, True), (2, Struct(vec![(2, empty())]))]);
            Some((10, (8, utc_micros)))
        }
        Kind::Count | Kind::Flag => None,
    };
    if let Some((converted, logical)) = meaning {
        fields.extend([(6, I32(converted)), (10, Struct(vec![logical]))]);
    }
    Struct(fields)
}

/// Eight to a byte, the first in the lowest bit.
fn bits(flags: &[bool]) -> Vec<u8> {
    let byte = |eight: &[bool]| eight.iter().rev().fold(0, |byte, bit| byte << 1 | u8::from(*bit));
    flags.chunks(8).map(byte).collect()
}

fn size(length: usize) -> io::Result<i32> {
    i32::try_from(length).map_err(|_| io::Error::other("a value is too large for Parquet"))
}
