//! Legislation in its publishers' XML. Each reader yields [`unit::Unit`]s, which share one way
//! of being addressed.

pub mod akn;
pub mod cfr;
pub mod clml;
mod clml_marks;
pub mod formex;
mod number;
#[cfg(test)]
mod tests;
mod unit;
pub mod uslm;
mod walk;

use super::Document;
use crate::model::Result;

/// The reader for a document with this root element, if it is legislation.
pub fn recognise(root_name: &str, namespace: Option<&str>) -> Option<fn(&str) -> Result<Document>> {
    let within = |name| namespace.is_some_and(|namespace| namespace.contains(name));
    Some(match root_name {
        "akomaNtoso" => akn::read,
        _ if within("/legaldocml/ns/akn") || within("akomantoso.org") => akn::read,
        "uscDoc" | "lawDoc" | "pLaw" | "statuteCompilation" => uslm::read,
        _ if within("/uslm") => uslm::read,
        "Legislation" if namespace.is_none() || within("legislation.gov.uk") => clml::read,
        "ECFR" | "DLPSTEXTCLASS" | "ECFRBRWS" | "CFRDOC" | "CFRGRANULE" => cfr::read,
        "PART" | "SUBPART" | "SECTION" | "APPENDIX" if namespace.is_none() => cfr::read,
        "DIV1" | "DIV2" | "DIV3" | "DIV4" | "DIV5" | "DIV6" | "DIV7" | "DIV8" | "DIV9" => cfr::read,
        "ACT" | "CONS.ACT" | "CONS.DOC" | "ANNEX" => formex::read,
        _ => return None,
    })
}
