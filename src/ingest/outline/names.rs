//! Gives each node its id. Where two want the same, the stronger claim wins wherever it stands.

use std::collections::HashSet;

use serde_json::Value;

use crate::{
    ingest::{Document, cells, ids::Unique},
    model::{Address, Paragraph, Result, citation::paragraph_key},
};

const MAX_REPEATS_TOLD: usize = 20;

/// Why a node wants an id, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Section,
    Row,
    Title,
    Part,
    Term,
}

/// The id that a node wants.
pub enum Name {
    Own(String, Claim),
    /// The id of an earlier node, followed by this.
    Under(usize, String),
}

pub fn document(nodes: Vec<Node>, reader: &str) -> Result<Document> {
    let (ids, warnings) = ids(&nodes)?;
    let keys: HashSet<String> = ids.iter().map(|id| paragraph_key(id)).collect();
    let paragraphs = nodes.into_iter().zip(&ids).map(|(mut node, id)| {
        // An alias must add a way to cite this paragraph, and take none from another.
        let mut own = HashSet::new();
        node.aliases.retain(|alias| {
            let key = paragraph_key(alias);
            let clean = Address::clean_paragraph(alias).is_ok();
            clean && !key.is_empty() && !keys.contains(&key) && own.insert(key)
        });
        Paragraph {
            id: id.clone(),
            parent: node.parent.map(|parent| ids[parent].clone()),
            content: cells::content(&node.text, node.data),
            aliases: node.aliases,
            force: None,
        }
    });
    Ok(Document {
        paragraphs: paragraphs.collect(),
        reader: reader.into(),
        warnings,
        ..Document::default()
    })
}

fn ids(nodes: &[Node]) -> Result<(Vec<String>, Vec<String>)> {
    let mut claims: Vec<(Claim, usize, &str)> = Vec::new();
    for (at, node) in nodes.iter().enumerate() {
        if let Name::Own(id, claim) = &node.name {
            claims.push((*claim, at, id));
        }
    }
    claims.sort();
    let mut unique = Unique::default();
    let mut ids = vec![String::new(); nodes.len()];
    for (_, at, id) in claims {
        if !unique.contains(id) {
            ids[at] = unique.claim(id);
        }
    }
    // Repeats come last, so that a second `61` cannot take the id of article `61-2`.
    let mut repeats = Vec::new();
    for (at, node) in nodes.iter().enumerate() {
        match &node.name {
            Name::Own(..) if !ids[at].is_empty() => {}
            Name::Own(id, claim) => {
                ids[at] = unique.claim(id);
                if *claim <= Claim::Row {
                    repeats.push(format!(
                        "the number {id} is used again; the repeat is at {}",
                        ids[at]
                    ));
                }
            }
            Name::Under(outer, rest) => ids[at] = unique.claim(&format!("{}{rest}", ids[*outer])),
        }
        ids[at] = Address::clean_paragraph(&ids[at])?;
    }
    if repeats.len() > MAX_REPEATS_TOLD {
        let untold = repeats.split_off(MAX_REPEATS_TOLD).len();
        repeats.push(format!("{untold} more numbers are used again"));
    }
    Ok((ids, repeats))
}

/// A paragraph that has no id yet.
pub struct Node {
    pub parent: Option<usize>,
    pub name: Name,
    pub text: String,
    pub data: Value,
    pub aliases: Vec<String>,
    /// The node whose id goes before this one's number, where numbers start again in each part.
    pub scope: Option<usize>,
    pub glossary: bool,
}
