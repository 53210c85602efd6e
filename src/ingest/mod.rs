//! What paragraphs does this file hold?

mod anchors;
#[cfg(feature = "documents")]
mod archive;
mod asciidoc;
mod block;
mod cells;
mod commencements;
mod dated;
mod dates;
mod decode;
mod document;
#[cfg(feature = "documents")]
mod docx;
mod doubts;
mod edition;
mod fields;
mod files;
mod format;
mod guard;
#[cfg(feature = "documents")]
mod html;
mod ids;
mod input;
pub(crate) mod inputs;
mod json;
mod law;
#[cfg(feature = "documents")]
mod layout;
mod left_out;
mod mapped;
mod mapping;
pub(crate) mod markdown;
mod math;
pub(crate) mod notice;
mod numbering;
mod numerals;
mod options;
mod originals;
mod oscal;
pub(crate) mod outline;
#[cfg(feature = "documents")]
mod pdf;
mod plan;
mod raised;
mod restructured;
mod rows;
pub(crate) mod steady_ids;
mod stream;
mod table;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod tree;
mod xml;
mod xml_text;

pub use commencements::{Start, read_commencements};
pub use dated::{read_dated, read_rows};
pub use dates::{DateOrder, parse_moment};
#[cfg(any(test, feature = "fuzzing"))]
pub use decode::decode;
pub use document::Dated;
pub use document::Document;
pub use doubts::{Doubt, DoubtKind};
pub use edition::read_edition;
pub use files::{read_json, read_text};
pub use format::Format;
pub use json::{parse_json, stream as json_lines};
pub use mapping::read_mapping;
pub use options::Options;
pub use rows::from_json as rows_from_json;
pub use stream::stream_rows;
