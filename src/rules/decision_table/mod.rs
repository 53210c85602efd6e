//! Decision tables: rows whose cells test a case's values, and give a result. See `docs/tables.md`.

mod cells;
mod coverage;
mod grid;
mod lookup;

pub use grid::{Grid, Line, cell_text};
pub use lookup::{HitPolicy, InputColumn, Layout, Ready, Row};
