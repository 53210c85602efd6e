//! A table within a paragraph. Its rows are lines of the text, and `data.tables` has their cells.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const KEY: &str = "tables";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub caption: Option<String>,
    /// The rows of column titles.
    pub header: Vec<Vec<String>>,
    /// A cell that spans others is repeated in each place that it covers.
    pub rows: Vec<Vec<String>>,
    /// For each such cell: its row, from 0 and header included; its column; its height; its width.
    pub spans: Vec<[usize; 4]>,
    /// The first and last line of the text that it takes up, from 0.
    pub lines: [usize; 2],
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(['|', '\n']).map(str::trim).filter(|piece| !piece.is_empty())
}

impl Table {
    fn pieces(&self) -> impl Iterator<Item = &str> {
        let cells = self.header.iter().chain(&self.rows).flatten();
        cells.chain(&self.caption).flat_map(|cell| pieces(cell))
    }

    /// Whether it holds all the words of these lines.
    #[cfg(feature = "server")]
    pub fn draws(&self, lines: &[&str]) -> bool {
        let own = HashSet::<&str>::from_iter(self.pieces());
        lines.iter().flat_map(|line| pieces(line)).all(|piece| own.contains(piece))
    }
}

/// The tables in `data`, if they only repeat `text`, and the rest of `data`. Such tables are layout.
pub fn split(text: Option<&str>, data: Option<&Value>) -> Option<(Vec<Table>, Option<Value>)> {
    let fields = data?.as_object()?;
    let tables = Vec::<Table>::deserialize(fields.get(KEY)?).ok().filter(|it| !it.is_empty())?;
    let worded = HashSet::<&str>::from_iter(pieces(text?));
    tables.iter().flat_map(Table::pieces).all(|piece| worded.contains(piece)).then_some(())?;
    let rest = fields.iter().filter(|(key, _)| *key != KEY);
    let rest = rest.map(|(key, value)| (key.clone(), value.clone())).collect();
    Some((tables, (fields.len() > 1).then_some(rest)))
}

/// `data` without the tables that only repeat `text`.
pub fn own_data(text: Option<&str>, data: Option<&Value>) -> Option<Value> {
    split(text, data).map_or_else(|| data.cloned(), |(_, rest)| rest)
}
