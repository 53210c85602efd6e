//! The links that start and end at a paragraph, across sources and as people have corrected them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
    sync::{Arc, Mutex},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{vantage::Vantage, view::View};
use crate::{
    model::{
        Address, Result,
        links::{Cited, LinkedSource, StatedLinks},
    },
    store::disk::locked,
};

/// A reference, or a use of a defined term.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Link {
    /// The paragraph whose words these are.
    pub from: Address,
    /// What they refer to, or the term's definition.
    pub to: Address,
    /// Which of the two it is.
    pub kind: LinkKind,
    /// As the text has them. Empty where only markup or a person states the link.
    pub words: String,
    /// Each stretch of the text that makes this link, in bytes.
    #[serde(skip)]
    pub(crate) spans: Vec<Range<usize>>,
}

/// The kinds of [`Link`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LinkKind {
    /// One paragraph names another.
    Reference,
    /// A paragraph uses a term that another defines.
    Term,
}

/// A reference to which nothing in the view answers.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Unresolved {
    /// The paragraph whose words these are.
    pub from: Address,
    /// As the text has them.
    pub words: String,
    /// Whether it is to an instrument that the reader has no source for.
    pub outside: bool,
}

/// Whether a person has added or removed each link that starts in a source.
type Corrections = BTreeMap<(Address, Address), bool>;

#[derive(Default)]
struct Known {
    corrections: HashMap<String, Arc<Corrections>>,
    sources_by_name: HashMap<String, Option<String>>,
}

/// Finds links at one vantage. Names and people's corrections are those of `present`, since they
/// say what the text meant all along.
#[derive(Clone, Copy)]
pub(crate) struct Linker<'a> {
    pub present: &'a View,
    pub at: &'a Vantage,
}

impl Linker<'_> {
    fn corrections(&self, source: &str) -> Result<Arc<Corrections>> {
        let known = self.present.caches().get::<Mutex<Known>>();
        if let Some(found) = locked(&known).corrections.get(source) {
            return Ok(found.clone());
        }
        let mut all = Corrections::new();
        for links in self.present.statements::<StatedLinks>("links", source)? {
            all.extend(links.added.into_iter().map(|pair| (pair, true)));
            all.extend(links.removed.into_iter().map(|pair| (pair, false)));
        }
        Ok(locked(&known).corrections.entry(source.into()).or_insert(Arc::new(all)).clone())
    }

    /// The source that the longest of a reference's names means.
    fn named_source(&self, cited: &Cited) -> Result<Option<String>> {
        let known = self.present.caches().get::<Mutex<Known>>();
        for name in &cited.reference.names {
            let kept = locked(&known).sources_by_name.get(name).cloned();
            let source = match kept {
                Some(source) => source,
                None => {
                    let source = self.present.sources_called(name)?.into_iter().next();
                    locked(&known).sources_by_name.insert(name.clone(), source.clone());
                    source
                }
            };
            if source.is_some() {
                return Ok(source);
            }
        }
        Ok(None)
    }

    pub fn is_removed(&self, from: &Address, to: &Address) -> Result<bool> {
        Ok(self.corrections(from.source())?.get(&(from.clone(), to.clone())) == Some(&false))
    }

    /// The references in one paragraph: those that resolve, and those that do not.
    pub fn references(
        &self,
        source: &LinkedSource,
        at: usize,
    ) -> Result<(Vec<Link>, Vec<Unresolved>)> {
        let from = &source.passages[at].address;
        let mut found: Vec<(Address, Range<usize>)> = Vec::new();
        let mut unresolved: Vec<Unresolved> = Vec::new();
        let marked = source.marked(at);
        for cited in source.references(at) {
            let span = &cited.reference.words;
            let words = source.words(at, span);
            let named = self.named_source(cited)?;
            let is_marked = marked.iter().any(|(_, it)| it.start < span.end && span.start < it.end);
            let (targets, is_broken) = match &named {
                Some(other) if other != from.source() => {
                    let other = self.at.source(other)?;
                    let targets = other.cited_from_outside(&cited.reference);
                    (
                        Vec::from_iter(
                            targets.found.iter().map(|it| other.passages[*it].address.clone()),
                        ),
                        targets.is_broken,
                    )
                }
                None if !cited.is_own => (Vec::new(), true),
                _ => (
                    Vec::from_iter(
                        cited.targets.found.iter().map(|it| source.passages[*it].address.clone()),
                    ),
                    cited.targets.is_broken,
                ),
            };
            found.extend(targets.into_iter().map(|to| (to, span.clone())));
            if is_broken
                && cited.reference.is_evident
                && !is_marked
                && unresolved.last().is_none_or(|it| it.words != words)
            {
                unresolved.push(Unresolved {
                    from: from.clone(),
                    words: words.into(),
                    outside: named.is_none() && !cited.is_own,
                });
            }
        }
        for (to, words) in marked {
            // Markup often points at a whole section where the words name one paragraph of it.
            let is_refined = found
                .iter()
                .filter_map(|(it, _)| source.place(it))
                .any(|it| source.subtree(*to).contains(&it));
            found.extend(
                (!is_refined).then(|| (source.passages[*to].address.clone(), words.clone())),
            );
        }
        let corrections = self.corrections(from.source())?;
        let own = corrections
            .range((from.clone(), Address::stored(""))..)
            .take_while(|((it, _), _)| it == from);
        for ((_, to), is_added) in own {
            match is_added {
                true if self.at.own(to)?.is_some() => found.push((to.clone(), 0..0)),
                _ => found.retain(|(it, _)| it != to),
            }
        }
        Ok((gathered(source, at, LinkKind::Reference, found), unresolved))
    }

    pub fn terms(&self, source: &LinkedSource, at: usize) -> Result<Vec<Link>> {
        let from = &source.passages[at].address;
        let mut found = Vec::new();
        for (definition, words) in source.uses(at) {
            let to = &source.passages[definition.at].address;
            if !self.is_removed(from, to)? {
                found.push((to.clone(), words.clone()));
            }
        }
        Ok(gathered(source, at, LinkKind::Term, found))
    }

    /// The references, from any source, that end at these places of `source`.
    pub fn references_to(
        &self,
        source: &Arc<LinkedSource>,
        places: &BTreeSet<usize>,
        with_facts: bool,
    ) -> Result<Vec<Link>> {
        let Some(name) = source.passages.first().map(|it| it.address.source()) else {
            return Ok(Vec::new());
        };
        let ends_here = |to: &Address| source.place(to).is_some_and(|at| places.contains(&at));
        let names = self.present.names_of(name);
        let mut links = Vec::new();
        for other in
            [name.to_string()].into_iter().chain(self.present.mentioners(name, with_facts)?)
        {
            let linked = if other == name { source.clone() } else { self.at.source(&other)? };
            let mut candidates: BTreeSet<usize> = match other == name {
                true => places.iter().flat_map(|at| source.referrers(*at)).copied().collect(),
                false => names.iter().flat_map(|name| linked.naming(name)).copied().collect(),
            };
            let corrections = self.corrections(&other)?;
            candidates.extend(
                corrections
                    .keys()
                    .filter(|(_, to)| ends_here(to))
                    .filter_map(|(from, _)| linked.place(from)),
            );
            for at in candidates {
                links.extend(
                    self.references(&linked, at)?.0.into_iter().filter(|it| ends_here(&it.to)),
                );
            }
        }
        Ok(links)
    }
}

/// One link for each other paragraph that some words of the paragraph `at` lead to.
fn gathered(
    source: &LinkedSource,
    at: usize,
    kind: LinkKind,
    found: Vec<(Address, Range<usize>)>,
) -> Vec<Link> {
    let from = &source.passages[at].address;
    let mut links: Vec<Link> = Vec::new();
    let mut places = BTreeMap::new();
    for (to, span) in found.into_iter().filter(|(to, _)| to != from) {
        let place = *places.entry(to.clone()).or_insert_with(|| {
            let words = source.words(at, &span).into();
            links.push(Link { from: from.clone(), to, kind, words, spans: Vec::new() });
            links.len() - 1
        });
        links[place].spans.push(span);
    }
    links
}
