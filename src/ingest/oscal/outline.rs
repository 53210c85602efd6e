//! Gives each group, control and part of a catalog its address and its text.

use std::collections::{HashMap, HashSet};

use super::{
    catalog::{Node, values},
    parameters::Parameters,
};
use crate::{
    ingest::{Document, ids::slug, tree::Tree},
    model::{Error, Result, citation, links::MarkedLink},
};

pub fn build(catalog: &Node) -> Result<Document> {
    let nodes = catalog.with_descendants();
    if nodes.iter().all(|node| node.controls.is_empty() && node.parts.is_empty()) {
        return Err(Error::input("the OSCAL catalog has no controls"));
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    for number in nodes.iter().filter_map(|node| number(node)) {
        *uses.entry(number).or_default() += 1;
    }
    let mut builder = Builder {
        tree: Tree::default(),
        parameters: Parameters::of(&nodes),
        uses,
        places: HashMap::new(),
        withdrawals: Vec::new(),
        linking: Vec::new(),
    };
    builder.members(catalog, None)?;
    Ok(builder.finish())
}

struct Builder<'a> {
    tree: Tree,
    parameters: Parameters<'a>,
    /// How many groups and controls have each number.
    uses: HashMap<String, usize>,
    /// The paragraph that holds each of the publisher's ids.
    places: HashMap<&'a str, usize>,
    withdrawals: Vec<(usize, &'a Node)>,
    linking: Vec<(usize, &'a Node)>,
}

impl<'a> Builder<'a> {
    fn members(&mut self, node: &'a Node, at: Option<usize>) -> Result<()> {
        node.controls.iter().chain(&node.groups).try_for_each(|member| self.member(member, at))
    }

    /// Adds a group or a control.
    fn member(&mut self, node: &'a Node, parent: Option<usize>) -> Result<()> {
        let at = match number(node) {
            // Labels that restart in each group cannot serve as addresses.
            Some(number) if self.uses[&number] == 1 || node.id.is_empty() => {
                self.tree.numbered(&number, parent)
            }
            Some(_) => self.tree.numbered(&node.id, parent),
            None => {
                let name = slug(&node.title.0);
                match parent.filter(|_| !self.is_free(&name)) {
                    Some(at) => self.tree.named(&format!("{}-{name}", self.tree.id(at)), parent),
                    None => self.tree.named(&name, parent),
                }
            }
        };
        self.place(node, at);
        for alias in values(&node.props, "label")
            .chain(values(&node.props, "sort-id"))
            .chain(values(&node.props, "alt-identifier"))
        {
            self.tree.alias(at, alias);
        }
        if !only_repeats(&node.title.0, self.tree.id(at)) {
            self.say(at, &node.title.0)?;
        }
        if values(&node.props, "status").any(|status| status.eq_ignore_ascii_case("withdrawn")) {
            self.withdrawals.push((at, node));
        }
        self.parts(node, at)?;
        let guidelines = node.params.iter().flat_map(|parameter| &parameter.guidelines);
        let guidelines: Vec<&str> = guidelines.map(|guideline| &*guideline.prose.0).collect();
        if !guidelines.is_empty() {
            let own = self.tree.named(&format!("{}-parameters", self.tree.id(at)), Some(at));
            self.say(own, &guidelines.join("\n"))?;
        }
        self.members(node, Some(at))
    }

    /// Adds the parts directly within a group or control.
    fn parts(&mut self, node: &'a Node, at: usize) -> Result<()> {
        let owner = self.tree.id(at).to_string();
        let mut seen = HashSet::new();
        let repeated: HashSet<String> =
            node.parts.iter().map(kind).filter(|kind| !seen.insert(kind.clone())).collect();
        for part in &node.parts {
            let kind = kind(part);
            let name = format!("{owner}-{kind}");
            // A group's overview, or a statement with nothing beside it, is its owner's own text.
            let is_own_text = node.parts.len() == 1
                && (kind == "overview" || kind == "statement" && node.controls.is_empty());
            let own = if is_own_text {
                self.tree.alias(at, &name);
                at
            } else if part.id.is_empty() || !(repeated.contains(&kind) || kind == "example") {
                self.tree.named(&name, Some(at))
            } else {
                self.tree.numbered(&part.id, Some(at))
            };
            let is_statement = kind == "statement" && !repeated.contains(&kind);
            let stem = if is_statement { owner.clone() } else { self.tree.id(own).into() };
            self.fill(part, own, &stem)?;
        }
        Ok(())
    }

    /// Gives paragraph `at` the words of `part`, and adds its items with ids built on `stem`.
    fn fill(&mut self, part: &'a Node, at: usize, stem: &str) -> Result<()> {
        self.place(part, at);
        self.say(at, &part.title.0)?;
        self.say(at, &part.prose.0)?;
        let is_anonymous =
            |item: &Node| item.id.is_empty() && item.label().is_none() && item.parts.is_empty();
        if part.parts.iter().all(is_anonymous) {
            return part.parts.iter().try_for_each(|item| self.fill(item, at, stem));
        }
        for item in &part.parts {
            let marker = item.label().and_then(marker);
            let cited = marker.as_ref().map(|marker| format!("{stem}{marker}"));
            let own = match cited.filter(|cited| self.is_free(cited)) {
                Some(cited) => self.tree.numbered(&cited, Some(at)),
                None if !item.id.is_empty() => self.tree.numbered(&item.id, Some(at)),
                None => {
                    let ending = marker.clone().unwrap_or_else(|| format!("-{}", kind(item)));
                    self.tree.named(&format!("{}{ending}", self.tree.id(at)), Some(at))
                }
            };
            if let Some(printed) = as_printed(self.tree.id(own)) {
                self.tree.alias(own, &printed);
            }
            if marker.is_none() {
                self.say(own, item.label().unwrap_or_default())?;
            }
            let stem = self.tree.id(own).to_string();
            self.fill(item, own, &stem)?;
        }
        Ok(())
    }

    fn is_free(&self, id: &str) -> bool {
        !self.tree.has(id) && !self.uses.contains_key(id)
    }

    fn place(&mut self, node: &'a Node, at: usize) {
        self.tree.alias(at, &node.id);
        self.places.insert(&node.id, at);
        self.linking.push((at, node));
    }

    fn say(&mut self, at: usize, words: &str) -> Result<()> {
        let resolved =
            self.parameters.resolve(words).map_err(|error| error.at(self.tree.id(at)))?;
        self.tree.say(at, &resolved);
        Ok(())
    }

    fn finish(mut self) -> Document {
        for (at, node) in std::mem::take(&mut self.withdrawals) {
            let notice = self.withdrawal(node);
            self.tree.say(at, &notice);
        }
        for id in &self.parameters.undefined {
            self.tree.warn(format!("parameter {id} is used but not defined"));
        }
        let mut links = Vec::new();
        let mut moves = Vec::new();
        for (at, node) in &self.linking {
            for link in &node.links {
                let Some(to) = self.places.get(link.href.trim_start_matches('#')) else { continue };
                let from = self.tree.id(*at).to_string();
                let to = self.tree.id(*to).to_string();
                if link.rel.starts_with("incorporated") || link.rel.starts_with("moved") {
                    moves.push((from.clone(), to.clone()));
                }
                // An objective points at the item that it assesses, which it does not qualify.
                if link.rel != "assessment-for" {
                    links.push(MarkedLink { from, to, words: (0, 0) });
                }
            }
        }
        Document { links, moves, ..self.tree.finish("oscal/1") }
    }

    fn withdrawal(&self, node: &Node) -> String {
        let mut notice = String::from("Withdrawn.");
        for (relation, words) in [("incorporated", "Incorporated into"), ("moved", "Moved to")] {
            let links = node.links.iter().filter(|link| link.rel.starts_with(relation));
            let targets: Vec<&str> = links
                .map(|link| link.href.trim_start_matches('#'))
                .map(|id| self.places.get(id).map_or(id, |&at| self.tree.id(at)))
                .collect();
            if !targets.is_empty() {
                notice += &format!(" {words} {}.", targets.join(", "));
            }
        }
        notice
    }
}

/// What people cite a group or control by: its label if that is a number, else its id.
fn number(node: &Node) -> Option<String> {
    let id = node.id.trim();
    match node.label() {
        // The same number as the id, which shows whether its zeros are mere padding.
        Some(label) if citation::paragraph_key(label) == citation::paragraph_key(id) => {
            let label = citation::bare_number(label);
            Some(if unpadded(id) == id { unpadded(&label) } else { label })
        }
        Some(label) if !label.contains(' ') => Some(label.trim_end_matches('.').into()),
        _ if id.is_empty() => None,
        // `Account Management (03.01.01)`, whose id ends in the same number.
        Some(label)
            if let Some(number) = bracketed(label).filter(|number| id.ends_with(number)) =>
        {
            Some(number.into())
        }
        // A family is cited in the case of its controls: `AC`, not `ac`.
        _ => {
            let first = node.controls.first().and_then(Node::label);
            let family = first.and_then(|label| label.get(..id.len()));
            Some(family.filter(|family| family.eq_ignore_ascii_case(id)).unwrap_or(id).into())
        }
    }
}

fn bracketed(label: &str) -> Option<&str> {
    Some(label.strip_suffix(')')?.rsplit_once(" (")?.1).filter(|number| number.len() > 1)
}

fn unpadded(number: &str) -> String {
    let mut plain = String::new();
    let mut chars = number.chars().peekable();
    while let Some(ch) = chars.next() {
        let leads = !plain.ends_with(|last: char| last.is_ascii_digit());
        if !(ch == '0' && leads && chars.peek().is_some_and(char::is_ascii_digit)) {
            plain.push(ch);
        }
    }
    plain
}

/// True for a title such as `Control: ism-1924`, which says nothing but the number.
fn only_repeats(title: &str, id: &str) -> bool {
    let title = title.split_once(": ").map_or(title, |(_, rest)| rest);
    title.eq_ignore_ascii_case(id) && title.contains(|ch: char| ch.is_ascii_digit())
}

/// A part's kind, under one name for all versions of OSCAL.
fn kind(part: &Node) -> String {
    // FedRAMP also notes a method on objectives, which remain objectives.
    let is_method = matches!(&*part.name, "assessment" | "assessment-method");
    let method = values(&part.props, "method").next().filter(|_| is_method);
    slug(method.unwrap_or(part.name.trim_start_matches("assessment-")))
}

/// The last step of an item's label: `a.` and `AC-02a.` give `(a)`, and `AC-02a.[01]` gives `[1]`.
fn marker(label: &str) -> Option<String> {
    let steps = citation::parts(label);
    let mut last = steps.rsplit('.').next().filter(|last| !last.is_empty())?;
    // The digits after a family's letters are the control's number, not the item's.
    let letters = last.trim_start_matches(|ch: char| ch.is_ascii_digit());
    if steps.starts_with(char::is_alphabetic)
        && steps.split('.').count() == 2
        && !letters.is_empty()
    {
        last = letters;
    }
    let is_number = last.len() <= 3 || last.chars().all(|ch| "ivxIVX".contains(ch));
    is_number.then(|| if label.ends_with(']') { format!("[{last}]") } else { format!("({last})") })
}

/// NIST sets an item's letter against its control's number: `AC-2(d)(1)` is also `AC-2d(1)`.
fn as_printed(id: &str) -> Option<String> {
    let (control, items) = id.split_once('(')?;
    let (letter, rest) = items.split_once(')')?;
    let joins = control.ends_with(|ch: char| ch.is_ascii_digit())
        && letter.chars().all(|ch| ch.is_ascii_lowercase());
    joins.then(|| format!("{control}{letter}{rest}"))
}
