//! The parts of a law, and the address that each gets.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    ingest::{Document, ids::slug, tree::Tree},
    model::{Error, Result},
};

/// How a unit's address is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A group of provisions, such as `part-2-chapter-1`. It holds the word for it.
    Division(String),
    /// A schedule or annex, whose provisions are numbered afresh: `schedule-1-paragraph-2`.
    Schedule(String),
    /// A group whose number is its whole address.
    Container,
    /// A cross-heading, addressed by its words.
    Heading,
    /// A section or article, such as `17A`; within another provision, a step such as `(a)`.
    /// It holds the word that cites it in a schedule.
    Provision(&'static str),
    Recital,
    /// The definition of the term that stands as its number.
    Term,
    /// Text with a name for a number, such as `preamble` or `notes`.
    Named,
}

#[derive(Debug)]
pub enum Item {
    Text(String),
    Unit(Unit),
}

#[derive(Debug)]
pub struct Unit {
    pub kind: Kind,
    pub number: String,
    /// Its heading, its words and the units within it, in order.
    pub body: Vec<Item>,
}

impl Item {
    pub fn is_term(&self) -> bool {
        matches!(self, Self::Unit(unit) if unit.kind == Kind::Term)
    }

    pub fn unit(kind: Kind, number: impl Into<String>, body: Vec<Self>) -> Self {
        Self::Unit(Unit { kind, number: number.into(), body })
    }
}

/// The line that `body` opens with, if it opens with text.
pub fn first_line(body: &[Item]) -> &str {
    match body.first() {
        Some(Item::Text(text)) => text.lines().next().unwrap_or_default(),
        _ => "",
    }
}

/// The term in a line such as `“court” means …`.
pub fn quoted_term(line: &str) -> Option<&str> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"(?i:(?:the|an?) (?:(?:term|word|expression)s? )?)?";
        let term = r#"[“"‘«„`]+ ?([^“”"«»]+?) ?[”“"’»']+"#;
        let verb = r"means?|includes?|ha(?:s|ve) the|refers?|is|are|shall|does not|désigne";
        Regex::new(&format!(r"^{lead}{term}(?: ?[:—]|[ ,](?:[^.;]*? )?(?:{verb})\b)"))
            .expect("a valid regex")
    });
    Some(DEFINITION.captures(line)?.get(1)?.as_str()).filter(|term| term.len() <= 120)
}

/// Addresses all of `body`. `format` names the format in a refusal.
pub fn document(body: &[Item], reader: &str, format: &str) -> Result<Document> {
    if !body.iter().any(|item| matches!(item, Item::Unit(_))) {
        return Err(Error::input(format!("the file holds no provisions in {format}"))
            .with_hint("check that it is the full text, not a table of contents or metadata"));
    }
    let mut tree = Tree::default();
    add_body(&mut tree, body, None, &Place::default());
    Ok(tree.finish(reader))
}

/// The ids that addresses within a unit are built on. Each may be empty.
#[derive(Clone, Default)]
struct Place<'a> {
    schedule: String,
    /// The nearest unit that is no cross-heading.
    holder: String,
    /// The provision that numbered units are steps of.
    provision: String,
    /// That provision's own number.
    number: &'a str,
    /// The outermost provision.
    section: String,
}

fn add_body(tree: &mut Tree, body: &[Item], at: Option<usize>, place: &Place) {
    // Text after a child needs a paragraph of its own to stay in order.
    let (mut open, mut last) = (at, None);
    for item in body {
        match item {
            Item::Text(text) => {
                let own = *open.get_or_insert_with(|| match at {
                    Some(at) => tree.named(&format!("{}-continued", tree.id(at)), Some(at)),
                    None => match last {
                        Some(last) => tree.named(&format!("after-{}", tree.id(last)), None),
                        None => tree.named("preface", None),
                    },
                });
                tree.say(own, text);
            }
            Item::Unit(unit) => {
                last = Some(add_unit(tree, unit, at, place));
                open = None;
            }
        }
    }
}

fn add_unit(tree: &mut Tree, unit: &Unit, parent: Option<usize>, place: &Place) -> usize {
    let Place { schedule, holder, provision, .. } = place;
    let number = &*unit.number;
    let at = match &unit.kind {
        Kind::Division(word) => {
            let at = tree.numbered(&joined(&[holder, word, number]), parent);
            if provision.is_empty() {
                tree.alias(at, &joined(&[schedule, word, number]));
            }
            at
        }
        Kind::Schedule(word) => tree.numbered(&joined(&[schedule, word, number]), parent),
        Kind::Container => tree.numbered(number, parent),
        Kind::Heading => tree.named(&joined(&[holder, &slug(first_line(&unit.body))]), parent),
        Kind::Recital => tree.numbered(&joined(&[schedule, "recital", number]), parent),
        Kind::Term | Kind::Named => tree.named(&joined(&[holder, &slug(number)]), parent),
        Kind::Provision(_) if !provision.is_empty() => {
            // A decimal number repeats that of its parent: 4.2 within 4.
            let step = match number.strip_prefix(place.number) {
                Some(rest) if rest.starts_with('.') => rest.to_string(),
                _ => format!("({number})"),
            };
            let at = tree.numbered(&format!("{provision}{step}"), parent);
            if let Some(term) = quoted_term(first_line(&unit.body)) {
                tree.alias(at, &joined(&[&place.section, &slug(term)]));
            }
            at
        }
        Kind::Provision(_) if schedule.is_empty() => tree.numbered(number, parent),
        Kind::Provision(word) => {
            let at = tree.numbered(&joined(&[schedule, word, number]), parent);
            tree.alias(at, &joined(&[schedule, number]));
            at
        }
    };
    let id = tree.id(at).to_string();
    let mut within = place.clone();
    match unit.kind {
        Kind::Heading => {}
        Kind::Schedule(_) => {
            within = Place { schedule: id.clone(), holder: id, ..Place::default() };
        }
        Kind::Container | Kind::Division(_) if provision.is_empty() => within.holder = id,
        _ => {
            if within.section.is_empty() {
                within.section.clone_from(&id);
            } else if unit.kind == Kind::Term {
                tree.alias(at, &joined(&[&place.section, &slug(number)]));
            }
            within = Place { holder: id.clone(), provision: id, number, ..within };
        }
    }
    add_body(tree, &unit.body, Some(at), &within);
    at
}

pub fn joined(words: &[&str]) -> String {
    words.iter().copied().filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
