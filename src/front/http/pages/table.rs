//! Draws a table of a passage.

use std::collections::HashMap;

use maud::{Markup, html};

use crate::model::table::Table;

pub fn drawn(table: &Table, words: impl Fn(&str) -> Markup) -> Markup {
    let rows = Vec::from_iter(table.header.iter().chain(&table.rows));
    // The height and width of each cell that spans others, and None for those that it covers.
    let mut sizes = HashMap::new();
    for &[row, column, height, width] in &table.spans {
        let inside = rows.iter().enumerate().skip(row).take(height).flat_map(|(at, cells)| {
            (0..cells.len()).skip(column).take(width).map(move |column| ((at, column), None))
        });
        sizes.extend(inside);
        sizes.insert((row, column), Some((height, width)));
    }
    html! {
        table.passage tabindex="0" {
            @if let Some(caption) = &table.caption { caption { (caption) } }
            @for (row, cells) in rows.iter().enumerate() {
                tr {
                    @for (column, cell) in cells.iter().enumerate() {
                        @if let Some((height, width)) = sizes.get(&(row, column)).copied().unwrap_or(Some((1, 1))) {
                            @let [height, width] = [height, width].map(|size| (size > 1).then_some(size));
                            @if row < table.header.len() {
                                th scope="col" rowspan=[height] colspan=[width] { (words(cell)) }
                            } @else {
                                td rowspan=[height] colspan=[width] { (words(cell)) }
                            }
                        }
                    }
                }
            }
        }
    }
}
