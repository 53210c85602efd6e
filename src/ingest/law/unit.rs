//! The parts of a law, and the address that each gets.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    ingest::{Document, ids::slug, tree::Tree},
    model::{DAY_MICROS, Error, Force, Result},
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

#[derive(Clone, Debug)]
pub enum Item {
    Text(String),
    Unit(Unit),
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub kind: Kind,
    pub number: String,
    /// Its heading, its words and the units within it, in order.
    pub body: Vec<Item>,
    pub force: Option<Force>,
    /// The places to which it and all within it extend, if it names any.
    pub extent: Option<String>,
}

impl Unit {
    pub fn new(kind: Kind, number: impl Into<String>, body: Vec<Item>) -> Self {
        Self { kind, number: number.into(), body, force: None, extent: None }
    }

    /// Keeps it out of force wherever `force` is.
    pub fn narrow(&mut self, force: &Force) {
        self.force = Some(self.force.take().unwrap_or_default().within(force));
    }

    /// Its dates, but for a last day that is also the first of `next`.
    fn force_before(&self, next: Option<&Self>) -> Force {
        let mut force = self.force.clone().unwrap_or_default();
        let starts = next.and_then(|it| it.force.as_ref()?.from);
        if force
            .to
            .zip(starts)
            .is_some_and(|(to, starts)| to.micros() - starts.micros() == DAY_MICROS)
        {
            force.to = starts;
        }
        force
    }

    /// Whether `next` is this provision again, for other dates.
    fn is_twin(&self, next: &Self) -> bool {
        (&self.kind, &self.number) == (&next.kind, &next.number)
            && (self.kind != Kind::Heading || first_line(&self.body) == first_line(&next.body))
            && !self.force_before(Some(next)).overlaps(&next.force_before(None))
    }
}

impl Item {
    pub fn is_term(&self) -> bool {
        matches!(self, Self::Unit(unit) if unit.kind == Kind::Term)
    }

    pub fn unit(kind: Kind, number: impl Into<String>, body: Vec<Self>) -> Self {
        Self::Unit(Unit::new(kind, number, body))
    }

    pub fn as_unit(&self) -> Option<&Unit> {
        if let Self::Unit(unit) = self { Some(unit) } else { None }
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
    /// Within a provision that has several texts: the dates of this one.
    force: Option<Force>,
    /// Unless it is that of the whole law.
    extent: Option<String>,
}

fn add_body(tree: &mut Tree, body: &[Item], at: Option<usize>, place: &Place) {
    // Text after a child needs a paragraph of its own to stay in order.
    let (mut open, mut last) = (at, None);
    let are_twins = |one: &Item, next: &Item| {
        one.as_unit().zip(next.as_unit()).is_some_and(|(one, next)| one.is_twin(next))
    };
    for run in body.chunk_by(are_twins) {
        let [Item::Text(text)] = run else {
            last = add_twins(tree, &Vec::from_iter(run.iter().flat_map(Item::as_unit)), at, place);
            open = None;
            continue;
        };
        let own = *open.get_or_insert_with(|| {
            let own = match (at, last) {
                (Some(at), _) => tree.named(&format!("{}-continued", tree.id(at)), Some(at)),
                (None, Some(last)) => tree.named(&format!("after-{}", tree.id(last)), None),
                (None, None) => tree.named("preface", None),
            };
            mark(tree, own, place);
            own
        });
        tree.say(own, text);
    }
}

fn mark(tree: &mut Tree, at: usize, place: &Place) {
    let paragraph = tree.paragraph(at);
    paragraph.force.clone_from(&place.force);
    paragraph.content.data = place.extent.as_ref().map(|it| serde_json::json!({"extent": it}));
}

/// Adds each text of one provision at the same address. Most have just one.
fn add_twins(tree: &mut Tree, twins: &[&Unit], at: Option<usize>, place: &Place) -> Option<usize> {
    let (first, mut last) = (tree.count(), None);
    let mut earlier: Vec<Force> = Vec::new();
    for (index, unit) in twins.iter().enumerate() {
        let mut place = place.clone();
        if let Some(extent) = &unit.extent {
            place.extent = Some(extent.clone()).filter(|it| !it.is_empty());
        }
        let own = unit.force_before(twins.get(index + 1).copied());
        if twins.len() > 1 || place.force.is_some() {
            place.force = Some(own.within(&place.force.unwrap_or_default()));
        }
        if index > 0 {
            tree.set_free(first, !earlier.iter().any(|it| it.overlaps(&own)));
        }
        let added = add_unit(tree, unit, at, &place);
        let paragraph = tree.paragraph(added);
        paragraph.force = paragraph.force.take().or_else(|| unit.force.clone());
        last = Some(added);
        earlier.push(own);
    }
    if twins.len() > 1 {
        tree.set_free(first, false);
    }
    last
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
    mark(tree, at, place);
    let id = tree.id(at).to_string();
    let mut within = place.clone();
    match unit.kind {
        Kind::Heading => {}
        Kind::Schedule(_) => {
            let Place { force, extent, .. } = within;
            within = Place { schedule: id.clone(), holder: id, force, extent, ..Place::default() };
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
