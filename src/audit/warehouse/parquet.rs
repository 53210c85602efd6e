//! Gathers rows into the columns of a Parquet file.

use std::{fs::File, io, mem, sync::Arc};

use parquet::{
    basic::{Compression, GzipLevel, LogicalType, Repetition, TimeUnit, Type as Physical},
    data_type::{BoolType, ByteArray, ByteArrayType, Int64Type},
    errors::Result,
    file::{
        properties::WriterProperties,
        writer::{SerializedColumnWriter, SerializedFileWriter},
    },
    schema::types::{Type, TypePtr},
};

use super::cells::{Cell, Columns, Kind};

/// A row group is held in memory, and ends once its values pass this size.
const GROUP_BYTES: usize = 16 << 20;

pub(super) struct Writer {
    file: SerializedFileWriter<File>,
    chunks: Vec<(Kind, Chunk)>,
    held_bytes: usize,
}

/// One column of the row group in hand. Its values are in the list for its kind.
#[derive(Default)]
struct Chunk {
    /// Parquet's definition levels: 1 for a value, 0 for a null.
    levels: Vec<i16>,
    texts: Vec<ByteArray>,
    numbers: Vec<i64>,
    flags: Vec<bool>,
}

impl Chunk {
    /// Gives the size of the cell, roughly.
    fn push(&mut self, cell: Cell) -> Result<usize> {
        self.levels.push(i16::from(!matches!(cell, Cell::Null)));
        match cell {
            Cell::Null => {}
            Cell::Text(text) => return Ok(self.push_text(text)),
            Cell::Json(json) => return Ok(self.push_text(json.to_string())),
            Cell::Time(at) => self.numbers.push(at.micros()),
            Cell::Count(count) => self.numbers.push(count.try_into()?),
            Cell::Flag(flag) => self.flags.push(flag),
        }
        Ok(size_of::<i64>())
    }

    fn push_text(&mut self, text: String) -> usize {
        let bytes = size_of::<ByteArray>() + text.len();
        self.texts.push(text.into_bytes().into());
        bytes
    }

    fn write(self, kind: Kind, mut column: SerializedColumnWriter) -> Result<()> {
        let levels = Some(&self.levels[..]);
        match kind {
            Kind::Text | Kind::Json => {
                column.typed::<ByteArrayType>().write_batch(&self.texts, levels, None)
            }
            Kind::Time | Kind::Count => {
                column.typed::<Int64Type>().write_batch(&self.numbers, levels, None)
            }
            Kind::Flag => column.typed::<BoolType>().write_batch(&self.flags, levels, None),
        }?;
        column.close()
    }
}

impl Writer {
    pub fn new(out: File, columns: Columns) -> io::Result<Self> {
        let fields = columns.iter().map(field).collect::<Result<_>>()?;
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        // Gzip, because the readers of documents already bring it into the build.
        let fast = Compression::GZIP(GzipLevel::try_new(1)?);
        let properties = WriterProperties::builder().set_compression(fast).build();
        let file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
        let chunks = columns.iter().map(|(_, kind)| (*kind, Chunk::default())).collect();
        Ok(Self { file, chunks, held_bytes: 0 })
    }

    pub fn push(&mut self, row: Vec<Cell>) -> io::Result<()> {
        for ((_, chunk), cell) in self.chunks.iter_mut().zip(row) {
            self.held_bytes += chunk.push(cell)?;
        }
        if self.held_bytes >= GROUP_BYTES {
            self.end_group()?;
        }
        Ok(())
    }

    pub fn finish(&mut self) -> io::Result<()> {
        if self.held_bytes > 0 {
            self.end_group()?;
        }
        self.file.finish()?;
        Ok(())
    }

    fn end_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (kind, chunk) in &mut self.chunks {
            let column = group.next_column()?.expect("the schema has a column for each chunk");
            mem::take(chunk).write(*kind, column)?;
        }
        self.held_bytes = 0;
        group.close().map(drop)
    }
}

fn field(&(name, kind): &(&str, Kind)) -> Result<TypePtr> {
    let (physical, logical) = match kind {
        Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Kind::Json => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
        Kind::Time => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
        Kind::Count => (Physical::INT64, None),
        Kind::Flag => (Physical::BOOLEAN, None),
    };
    let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
    field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}
