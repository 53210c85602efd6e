//! OSCAL catalogs. Each syntax is read into one model, so that twins give the same paragraphs.

mod catalog;
mod from_xml;
mod markup;
mod outline;
mod parameters;
#[cfg(test)]
mod tests;

use super::{Document, xml};
use crate::model::{Error, Result};
use catalog::File;

/// Reads a catalog written as JSON.
pub fn read_json(text: &str) -> Result<Document> {
    let file = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        let place = format!("line {} column {}", error.line(), error.column());
        let cause = error.to_string().replace(&format!(" at {place}"), "");
        Error::input(format!("the OSCAL JSON cannot be read: {cause}")).at(place)
    })?;
    read_file(file)
}

/// Reads a catalog written as YAML.
#[cfg(feature = "documents")]
pub fn read_yaml(text: &str) -> Result<Document> {
    // The default budget suits configuration files; a full catalog has far more nodes.
    let nodes = text.len().max(100_000);
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_nodes: nodes, max_events: 2 * nodes },
        with_snippet: false,
    };
    let file = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| Error::input(format!("the OSCAL YAML cannot be read: {error}")))?;
    read_file(file)
}

/// Reads a catalog written as XML.
pub fn read_xml(text: &str) -> Result<Document> {
    let document = xml::parse(text)?;
    match xml::name(document.root_element()) {
        "catalog" => outline::build(&from_xml::node(document.root_element())),
        other => Err(not_a_catalog(other)),
    }
}

fn read_file(file: File) -> Result<Document> {
    match file.catalog {
        Some(catalog) => outline::build(&catalog),
        None => Err(not_a_catalog(file.other_model.as_deref().unwrap_or_default())),
    }
}

fn not_a_catalog(model: &str) -> Error {
    match model {
        "profile" => Error::input("this is an OSCAL profile: it selects controls but has no text")
            .with_hint("load its resolved catalog, often named *-resolved-profile_catalog"),
        "" => Error::input("the file has no OSCAL catalog"),
        other => Error::input(format!("the file holds `{other}`, not an OSCAL catalog"))
            .with_hint("of the OSCAL models, only catalogs hold the text of controls"),
    }
}
