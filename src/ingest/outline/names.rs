//! Gives each node its id. Where two want the same, the stronger claim wins wherever it stands.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::provisions::Provision;
use crate::{
    ingest::{Document, cells, ids::Unique},
    model::{
        Address, Paragraph, Result, Spot,
        citation::{bare_number, paragraph_key},
    },
};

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
#[derive(Default)]
pub enum Name {
    #[default]
    Unset,
    Own(String, Claim),
    /// The id of an earlier node, followed by this.
    Under(usize, String),
}

/// A paragraph that has no id yet.
#[derive(Default)]
pub struct Node {
    pub parent: Option<usize>,
    pub name: Name,
    pub text: String,
    pub data: Value,
    pub aliases: Vec<String>,
    pub provision: Option<usize>,
    pub glossary: bool,
    pub file: usize,
    pub page: Option<u32>,
}

/// A node's id, and the id that it wanted if another node has that.
#[derive(Clone, Default)]
pub struct Id {
    pub given: String,
    pub wanted: Option<String>,
}

pub fn document(nodes: Vec<Node>, ids: &[Id]) -> Document {
    let keys: HashSet<String> = ids.iter().map(|id| paragraph_key(&id.given)).collect();
    let mut document = Document::default();
    for (mut node, id) in nodes.into_iter().zip(ids) {
        // An alias must add a way to cite this paragraph, and take none from another.
        let mut own = HashSet::new();
        node.aliases.retain(|alias| {
            let key = paragraph_key(alias);
            let clean = Address::clean_paragraph(alias).is_ok();
            // `Clause 8` of an annex leaves `8` to Article 8.
            let is_told_apart = bare_number(alias) != *alias
                && paragraph_key(&id.given) != key
                && id.wanted.is_none();
            clean && !key.is_empty() && (!keys.contains(&key) || is_told_apart) && own.insert(key)
        });
        document.spots.push(Spot { file: node.file, page: node.page, line: None });
        document.repeats.extend(id.wanted.clone().map(|wanted| (id.given.clone(), wanted)));
        document.paragraphs.push(Paragraph {
            id: id.given.clone(),
            parent: node.parent.map(|parent| ids[parent].given.clone()),
            content: cells::content(&node.text, node.data),
            aliases: node.aliases,
            force: None,
        });
    }
    document
}

/// For each id that nodes want, the one with the strongest claim among those that `may_claim`.
fn winners<'a>(
    nodes: &'a [Node],
    provisions: &[Provision],
    may_claim: impl Fn(usize) -> bool,
) -> HashMap<&'a str, usize> {
    let mut claims = Vec::new();
    for (at, node) in nodes.iter().enumerate().filter(|(at, _)| may_claim(*at)) {
        if let Name::Own(id, claim) = &node.name {
            // A line that only mentions a section yields to the section.
            let is_hollow = node.provision.is_some_and(|it| provisions[it].is_hollow);
            claims.push(((*claim, is_hollow, at), id.as_str()));
        }
    }
    claims.sort();
    claims.into_iter().rev().map(|((.., at), id)| (id, at)).collect()
}

/// What a node's own id adds to its parent's: `.1` for `2.1` beneath `2`.
fn extension<'a>(nodes: &'a [Node], node: &'a Node) -> Option<(usize, &'a str)> {
    let parent = node.parent?;
    let (Name::Own(id, _), Name::Own(outer, _)) = (&node.name, &nodes[parent].name) else {
        return None;
    };
    Some((parent, id.strip_prefix(outer).filter(|rest| rest.starts_with('.'))?))
}

pub fn ids(nodes: &[Node], provisions: &[Provision]) -> Result<Vec<Id>> {
    let winning: HashSet<usize> = winners(nodes, provisions, |_| true).into_values().collect();
    // Beneath a second `2`, which is `2-2`, comes `2-2.1`.
    let mut is_in_repeat = vec![false; nodes.len()];
    for (at, node) in nodes.iter().enumerate() {
        is_in_repeat[at] = extension(nodes, node)
            .is_some_and(|(parent, _)| is_in_repeat[parent] || !winning.contains(&parent));
    }
    let mut unique = Unique::default();
    let mut ids = vec![Id::default(); nodes.len()];
    for (id, at) in winners(nodes, provisions, |at| !is_in_repeat[at]) {
        ids[at].given = unique.claim(id);
    }
    // Repeats come last, so that a second `61` cannot take the id of article `61-2`.
    for (at, node) in nodes.iter().enumerate() {
        let wanted = match (&node.name, extension(nodes, node)) {
            (_, Some((parent, rest))) if is_in_repeat[at] => {
                Some(format!("{}{rest}", ids[parent].given))
            }
            (Name::Own(id, _), _) if ids[at].given.is_empty() => Some(id.clone()),
            (Name::Under(outer, rest), _) => Some(format!("{}{rest}", ids[*outer].given)),
            _ => None,
        };
        if let Some(wanted) = wanted {
            let given = unique.claim(&wanted);
            ids[at] = Id { wanted: Some(wanted).filter(|it| *it != given), given };
        }
        ids[at].given = Address::clean_paragraph(&ids[at].given)?;
    }
    Ok(ids)
}
