//! What a loader can say about a file.

use std::collections::BTreeMap;

use super::{dates::DateOrder, format::Format};
use crate::model::{Settings, citation::source_key};

/// What a loader can say about a file when its content does not.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Overrides the format that the content suggests.
    pub format: Option<Format>,
    /// The column or field of a table that holds paragraph ids.
    pub id_column: Option<String>,
    /// The column or field that holds the text, or several with commas between them.
    pub text_column: Option<String>,
    /// Keep a table as one paragraph.
    pub whole_table: bool,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The overrides and the XML mapping.
    pub settings: Settings,
    /// Those that each source has from earlier loads, by its key.
    pub kept: BTreeMap<String, Settings>,
    /// Load an outline that fits its document badly.
    pub accept_outline: bool,
    /// Settles dates such as `03/04/2026`.
    pub date_order: Option<DateOrder>,
    /// A date in `valid_to` is the first day not covered, as in SQL.
    pub exclusive_end: bool,
}

impl Options {
    /// These options, with the settings that `source` has kept wherever none are given.
    pub fn for_source(&self, source: &str) -> Self {
        let kept = self.kept.get(&source_key(source)).cloned().unwrap_or_default();
        let given = self.settings.clone();
        let overrides = given.overrides.or(kept.overrides);
        let xml_mapping = given.xml_mapping.or(kept.xml_mapping);
        Self { settings: Settings { overrides, xml_mapping }, ..self.clone() }
    }
}
