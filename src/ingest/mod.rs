//! What paragraphs does this file hold?

#[cfg(feature = "documents")]
mod archive;
mod block;
mod dated;
mod dates;
mod decode;
mod document;
#[cfg(feature = "documents")]
mod docx;
mod edition;
mod fields;
mod files;
mod format;
mod guard;
#[cfg(feature = "documents")]
mod html;
mod ids;
mod json;
mod law;
#[cfg(feature = "documents")]
mod layout;
mod mapping;
pub(crate) mod markdown;
mod numerals;
mod oscal;
pub(crate) mod outline;
#[cfg(feature = "documents")]
mod pdf;
mod plan;
mod rows;
mod stream;
mod table;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod tree;
mod xml;

pub use dated::{Dated, read_dated, read_rows};
pub use dates::{DateOrder, parse_moment};
#[cfg(any(test, feature = "fuzzing"))]
pub use decode::decode;
pub use document::Document;
pub use edition::read_edition;
pub use files::read_text;
pub use format::Format;
pub use json::{parse_json, stream as json_lines};
pub use mapping::read_mapping;
pub use rows::from_json as rows_from_json;
pub use stream::stream_rows;

/// What a loader can say about a file when its content does not.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Overrides the format that the content suggests.
    pub format: Option<Format>,
    /// The column or field of a table that holds paragraph ids.
    pub id_column: Option<String>,
    /// The column or field that holds the text, or several with commas between them.
    pub text_column: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Settles dates such as `03/04/2026`.
    pub date_order: Option<DateOrder>,
    /// A date in `valid_to` is the first day not covered, as in SQL.
    pub exclusive_end: bool,
}
