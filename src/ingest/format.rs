//! The formats that can be loaded, and their names.

use std::str::FromStr;

use crate::model::{Error, Result};

/// A kind of file that can be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// An OSCAL catalog in JSON, XML or YAML.
    Oscal,
    /// eCFR or annual CFR XML.
    Cfr,
    /// Akoma Ntoso.
    Akn,
    /// United States Legislative Markup.
    Uslm,
    /// The XML of legislation.gov.uk.
    Clml,
    /// The XML of the EU's Official Journal.
    Formex,
    /// HTML or XHTML.
    Html,
    /// Markdown.
    Markdown,
    /// AsciiDoc.
    Asciidoc,
    /// reStructuredText.
    Rst,
    /// Plain text.
    Text,
    /// A Word document.
    Docx,
    /// A PDF that holds text.
    Pdf,
    /// A table with any common separator.
    Csv,
    /// A table with tabs.
    Tsv,
    /// An Excel workbook.
    Xlsx,
    /// Records in JSON or JSON Lines.
    Json,
    /// Any other XML: by a mapping, by its evident structure, or as records.
    Xml,
}

/// Each format's name, then its other names and file extensions.
const NAMES: &[(Format, &[&str])] = &[
    (Format::Oscal, &["oscal"]),
    (Format::Cfr, &["cfr", "ecfr"]),
    (Format::Akn, &["akn"]),
    (Format::Uslm, &["uslm"]),
    (Format::Clml, &["clml"]),
    (Format::Formex, &["formex"]),
    (Format::Html, &["html", "htm", "xhtml"]),
    (Format::Markdown, &["markdown", "md"]),
    (Format::Asciidoc, &["asciidoc", "adoc"]),
    (Format::Rst, &["rst", "rest"]),
    (Format::Text, &["text", "txt"]),
    (Format::Docx, &["docx"]),
    (Format::Pdf, &["pdf"]),
    (Format::Csv, &["csv"]),
    (Format::Tsv, &["tsv"]),
    (Format::Xlsx, &["xlsx", "xlsm"]),
    (Format::Json, &["json", "jsonl", "ndjson"]),
    (Format::Xml, &["xml"]),
];

impl Format {
    pub(super) fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(_, names)| names.contains(&name)).map(|(format, _)| *format)
    }

    /// True for the formats that rows and plans come in.
    pub(super) fn holds_rows(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv | Self::Xlsx | Self::Json)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::named(&text.trim().to_lowercase()).ok_or_else(|| {
            let choices: Vec<_> = NAMES.iter().map(|(_, names)| names[0]).collect();
            Error::input(format!("{text:?} is not a format: choose {}", choices.join(", ")))
        })
    }
}

#[cfg(not(feature = "documents"))]
pub fn not_built(what: &str) -> Error {
    Error::input(format!("this build cannot read {what}"))
        .with_hint("build with the Cargo feature \"documents\"")
}
