//! The rows of a decision table, from a playbook or from evidence.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::model::{Address, Found, table};

#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub columns: Vec<String>,
    pub rows: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Line {
    /// What an answer calls it.
    pub name: String,
    /// The passage that holds it, if it is stored.
    pub address: Option<Address>,
    /// Whether it is all of that passage.
    pub is_passage: bool,
    pub cells: Vec<String>,
}

/// A column's name without its case, spacing and marks.
fn squashed(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn cell_text(cell: &Json) -> String {
    match cell {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        Json::Array(items) => Vec::from_iter(items.iter().map(Json::to_string)).join(", "),
        other => other.to_string(),
    }
}

impl Grid {
    pub fn column(&self, name: &str) -> Result<usize, String> {
        let exact = self.columns.iter().position(|it| it == name);
        let alike = Vec::from_iter(
            (0..self.columns.len()).filter(|at| squashed(&self.columns[*at]) == squashed(name)),
        );
        match (exact, &alike[..]) {
            (Some(at), _) | (None, &[at]) => Ok(at),
            (None, []) => Err(format!(
                "it has no column {name:?}; its columns are {}",
                self.columns.join(", ")
            )),
            _ => Err(format!("it has several columns called {name:?}")),
        }
    }

    /// The table within `found` that has these columns, or else its paragraphs, each as a row.
    pub fn of(found: &Found, columns: &[&str], number: Option<usize>) -> Result<Self, String> {
        let mut grids = Vec::new();
        for passage in &found.passages {
            let tables = passage
                .data
                .as_ref()
                .and_then(|it| Vec::<table::Table>::deserialize(it.get(table::KEY)?).ok());
            grids.extend(tables.into_iter().flatten().map(|it| Self::within(it, &passage.address)));
        }
        if let Some(number) = number {
            let count = grids.len();
            return grids
                .into_iter()
                .nth(number - 1)
                .ok_or(format!("it has {count} tables, and none with the number {number}"));
        }
        let fault = |grid: &Self| columns.iter().find_map(|name| grid.column(name).err());
        let first_fault = grids.first().and_then(fault);
        grids.retain(|grid| fault(grid).is_none());
        match (grids.pop(), first_fault) {
            (Some(_), _) if !grids.is_empty() => {
                Err("several of its tables have those columns; give `number`".into())
            }
            (Some(grid), _) => Ok(grid),
            (None, Some(fault)) => Err(fault),
            (None, None) => Self::of_paragraphs(found),
        }
    }

    fn within(mut table: table::Table, address: &Address) -> Self {
        if table.header.is_empty() && !table.rows.is_empty() {
            table.header.push(table.rows.remove(0));
        }
        let width = table.header.iter().map(Vec::len).max().unwrap_or(0);
        // A title that spans several columns is followed by each one's own.
        let title = |at: usize| {
            let mut parts = Vec::from_iter(
                table.header.iter().filter_map(|row| row.get(at)).map(|it| it.trim()),
            );
            parts.dedup();
            parts.join(" ").trim().to_string()
        };
        let columns = (0..width).map(title).collect();
        let rows = table
            .rows
            .into_iter()
            .zip(1..)
            .filter(|(cells, _)| cells.iter().any(|it| !it.trim().is_empty()));
        let line = |(mut cells, number): (Vec<String>, usize)| {
            cells.resize(width, String::new());
            Line {
                name: format!("{address} row {number}"),
                address: Some(address.clone()),
                is_passage: false,
                cells,
            }
        };
        Self { columns, rows: rows.map(line).collect() }
    }

    /// The columns are the fields of their data, and `id` and `text` where no field has the name.
    fn of_paragraphs(found: &Found) -> Result<Self, String> {
        let beneath = &found.passages[usize::from(found.head().is_some())..];
        let records = Vec::from_iter(
            beneath.iter().filter_map(|it| Some((it, it.data.as_ref()?.as_object()?))),
        );
        if records.is_empty() {
            return Err("it has no table, and no paragraphs with data".into());
        }
        let names = records.iter().flat_map(|(_, data)| data.keys().map(String::as_str));
        let names = std::collections::BTreeSet::from_iter(names.chain(["id", "text"]));
        let rows = records.iter().map(|(passage, data)| {
            let cell = |name: &&str| match (data.get(*name), *name) {
                (Some(value), _) => cell_text(value),
                (None, "id") => passage.address.key().into(),
                (None, "text") => passage.text.clone().unwrap_or_default(),
                (None, _) => String::new(),
            };
            let address = passage.address.clone();
            Line {
                name: address.to_string(),
                address: Some(address),
                is_passage: true,
                cells: names.iter().map(cell).collect(),
            }
        });
        Ok(Self { rows: rows.collect(), columns: names.iter().map(|it| it.to_string()).collect() })
    }
}
