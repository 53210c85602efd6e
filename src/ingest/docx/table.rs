//! Turns a table's cells into rows, or into running text where the table only lays out the page.

use crate::ingest::layout::is_identifier;
use crate::ingest::{block::Block, cells};

pub struct Cell {
    pub blocks: Vec<Block>,
    /// Whether it is merged with the cell above or beside it.
    pub covered: Option<&'static str>,
}

pub struct Row {
    /// One for each column of the grid.
    pub cells: Vec<Cell>,
    /// Whether the file marks it as a header, or formats it as one.
    pub header: bool,
}

pub fn blocks(rows: Vec<Row>, out: &mut Vec<Block>) {
    for row in rows {
        let first = row.cells.iter().map(|cell| text(&cell.blocks)).find(|text| !text.is_empty());
        let Some(first) = first else { continue };
        let has_id = is_identifier(&first);
        if !has_id && is_layout(&row) {
            out.extend(row.cells.into_iter().flat_map(|cell| cell.blocks));
            continue;
        }
        let (mut cells, mut nested) = (Vec::new(), Vec::new());
        for mut cell in row.cells {
            nested.extend(cell.blocks.extract_if(.., |block| is_numbered_row(block)));
            let text = text(&cell.blocks);
            cells.push(cell.covered.filter(|_| text.is_empty()).map_or(text, String::from));
        }
        out.push(Block::Row { cells, header: row.header && !has_id });
        out.append(&mut nested);
    }
}

/// A box around some text, or a frame that holds headings or other tables.
fn is_layout(row: &Row) -> bool {
    let mut blocks = row.cells.iter().flat_map(|cell| &cell.blocks);
    row.cells.len() == 1
        || !row.header
            && blocks.any(|block| matches!(block, Block::Heading { .. } | Block::Row { .. }))
}

fn is_numbered_row(block: &Block) -> bool {
    matches!(block, Block::Row { cells, .. } if is_identifier(&cells[0]))
}

/// The words of some blocks, a line for each.
pub fn text(blocks: &[Block]) -> String {
    let lines = blocks.iter().map(|block| match block {
        Block::Item { marker: Some(lead), text, .. } | Block::Term { term: lead, text } => {
            format!("{lead} {text}").trim_end().to_string()
        }
        Block::Heading { text, .. }
        | Block::Item { text, .. }
        | Block::More { text, .. }
        | Block::Text(text)
        | Block::Verbatim(text) => text.clone(),
        Block::Row { cells, .. } => cells::plain(&cells.join(" | ")),
        Block::Part(_) | Block::Page(_) | Block::Open | Block::Close => String::new(),
    });
    lines.collect::<Vec<_>>().join("\n")
}
