//! What a loader can say about a file.

use super::{dates::DateOrder, format::Format};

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
