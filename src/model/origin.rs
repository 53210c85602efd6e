//! Where an edition's paragraphs were read from, so that they can be checked against the original.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Address;

/// How an edition was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub files: Vec<SourceFile>,
    /// By paragraph id.
    pub spots: BTreeMap<String, Spot>,
    #[serde(flatten)]
    pub settings: Settings,
}

/// What an engineer has said of how a source is read, as TOML. Its later editions keep it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrides: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub xml_mapping: Option<String>,
}

/// Where a paragraph is in the file that it was loaded from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Provenance {
    /// The paragraph.
    pub address: Address,
    /// The file's name.
    pub file: String,
    /// The SHA-256 of the file's bytes, in hexadecimal.
    pub sha256: String,
    /// The page on which it starts, from 1, in a PDF or a Word document.
    pub page: Option<u32>,
    /// The line at which it starts, from 1, in a file of text.
    pub line: Option<u32>,
}

impl Origin {
    pub fn of(&self, address: &Address) -> Option<Provenance> {
        let Spot { file, page, line } = *self.spots.get(address.paragraph()?)?;
        let SourceFile { name, sha256 } = self.files.get(file)?.clone();
        Some(Provenance { address: address.clone(), file: name, sha256, page, line })
    }
}

/// A file that an edition was read from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// Without its folder.
    pub name: String,
    /// Of its bytes, in hexadecimal.
    pub sha256: String,
}

/// Where a paragraph starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spot {
    /// Which of its edition's files, from 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub file: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Spot {
    /// In words: `act.pdf, page 4`.
    pub fn within(&self, files: &[SourceFile]) -> String {
        let name = files.get(self.file).map_or("", |file| &file.name);
        match (self.page, self.line) {
            (Some(page), _) => format!("{name}, page {page}"),
            (_, Some(line)) => format!("{name}, line {line}"),
            _ => name.into(),
        }
    }
}
