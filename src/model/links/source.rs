//! One source as one reader sees it at one time, with the links among its paragraphs.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use regex::Regex;

use super::{
    references::{self, Frame, Reference},
    stated::MarkedLink,
    targets::{Finder, Targets},
    terms::{Definition, Terms, Text},
};
use crate::model::{
    Address, Passage, pattern,
    vocabulary::Level,
    walk::{Listed, Outline},
};

/// A reference in a paragraph's text.
pub struct Cited {
    pub reference: Reference,
    /// Whether it is to this source, unless a name beside it turns out to be another's.
    pub is_own: bool,
    /// What it names, if it is to this source.
    pub targets: Targets,
}

struct References {
    by_paragraph: Vec<Vec<Cited>>,
    /// For each paragraph, those that may refer to it.
    referrers: Vec<Vec<usize>>,
    /// The paragraphs that have each name beside a reference.
    naming: HashMap<String, Vec<usize>>,
}

pub struct LinkedSource {
    /// In document order, which gives the places that the methods take.
    pub passages: Vec<Passage>,
    pub outline: Outline,
    places: HashMap<Address, usize>,
    ends: Vec<usize>,
    /// For each paragraph, the targets and words of the links in its markup.
    marked: Vec<Vec<(usize, Range<usize>)>>,
    references: OnceLock<References>,
    terms: OnceLock<Terms>,
}

impl LinkedSource {
    /// From each passage with its aliases.
    pub fn new(paragraphs: Vec<(Passage, Vec<String>)>, links: Vec<MarkedLink>) -> Self {
        let (passages, aliases): (Vec<Passage>, Vec<_>) = paragraphs.into_iter().unzip();
        let listed = passages.iter().zip(aliases).map(|(it, aliases)| Listed {
            id: it.address.key().into(),
            parent: it.parent.clone(),
            aliases,
        });
        let outline = Outline::new(listed.collect());
        let mut ends = Vec::from_iter(1..=passages.len());
        for at in (0..passages.len()).rev() {
            if let Some(parent) = outline.above(Some(at)).nth(1) {
                ends[parent] = ends[parent].max(ends[at]);
            }
        }
        let places: HashMap<_, _> = passages.iter().map(|it| it.address.clone()).zip(0..).collect();
        let mut marked = vec![Vec::new(); passages.len()];
        for MarkedLink { from, to, words } in links {
            let place =
                |id: &str| places.get(&Address::join(passages.first()?.address.source(), id));
            if let Some((from, to)) = place(&from).zip(place(&to)) {
                marked[*from].push((*to, words.0..words.1));
            }
        }
        Self {
            passages,
            outline,
            places,
            ends,
            marked,
            references: OnceLock::new(),
            terms: OnceLock::new(),
        }
    }

    pub fn place(&self, address: &Address) -> Option<usize> {
        self.places.get(address).copied()
    }

    /// A paragraph and all beneath it.
    pub fn subtree(&self, at: usize) -> Range<usize> {
        at..self.ends[at]
    }

    pub fn text(&self, at: usize) -> &str {
        self.passages[at].text.as_deref().unwrap_or_default()
    }

    pub fn words(&self, at: usize, words: &Range<usize>) -> &str {
        self.text(at).get(words.clone()).unwrap_or_default()
    }

    pub fn marked(&self, at: usize) -> &[(usize, Range<usize>)] {
        &self.marked[at]
    }

    pub fn references(&self, at: usize) -> &[Cited] {
        &self.all_references().by_paragraph[at]
    }

    pub fn referrers(&self, at: usize) -> &[usize] {
        &self.all_references().referrers[at]
    }

    pub fn naming(&self, name: &str) -> &[usize] {
        self.all_references().naming.get(name).map_or(&[], Vec::as_slice)
    }

    /// What a reference in another source names here.
    pub fn cited_from_outside(&self, reference: &Reference) -> Targets {
        let texts = |at: usize| self.text(at).to_string();
        Finder { outline: &self.outline, texts: &texts, top_word: None, signs_are_inner: false }
            .targets(None, reference)
    }

    /// The definitions that a paragraph uses, each with the words that do.
    pub fn uses(&self, at: usize) -> impl Iterator<Item = (&Definition, &Range<usize>)> {
        let terms = self.terms.get_or_init(|| {
            let amending = self.amending();
            let texts = Vec::from_iter(
                (0..self.passages.len()).map(|at| if amending[at] { "" } else { self.text(at) }),
            );
            Text { outline: &self.outline, texts: &texts, ends: &self.ends }.terms()
        });
        terms.uses[at].iter().map(|it| (&terms.definitions[it.definition], &it.words))
    }

    /// For each paragraph, whether it lies in a provision that amends or enacts another law.
    fn amending(&self) -> Vec<bool> {
        static AMENDS: LazyLock<Regex> = pattern!(
            r"(?:Act|Regulations?|Directive|Code|Ordinance|Order|Decision)\b[^.;:]{0,100} (?:is|are) (?:hereby |further )?(?:amended(?: as follows| in | by (?:the )?(?:insert|substitut|delet|add|strik|replac|repeal)|\s?[—:])|replaced by the following|enacted as follows)|^Amendments? (?:of|to) (?:[Ss]ections? [0-9]|Regulation \(|Directive [0-9(]|[^\n]{0,60} Act\b)"
        );
        let mut amending = vec![false; self.passages.len()];
        let may_amend = |at: &usize| {
            ["mend", "replaced by", "enacted"].iter().any(|it| self.text(*at).contains(it))
        };
        for at in
            (0..self.passages.len()).filter(may_amend).filter(|at| AMENDS.is_match(self.text(*at)))
        {
            let provision = self.outline.provision(at);
            if !amending[provision] {
                amending[self.subtree(provision)].fill(true);
            }
        }
        amending
    }

    fn all_references(&self) -> &References {
        self.references.get_or_init(|| {
            let count = self.passages.len();
            let found = Vec::from_iter((0..count).map(|at| references::find(self.text(at))));
            let own = found.iter().flatten().filter(|it| !matches!(it.frame, Frame::Named));
            let said = own.filter_map(|it| match (it.groups.first(), it.frame) {
                (_, Frame::This(Some(word))) if word.level == Level::Section => Some(word.level),
                (group, _) => group?.level(),
            });
            let is_called = |word: &str| (0..count).any(|at| self.text(at).contains(word));
            let top_word = said.filter(|it| matches!(it, Level::Article | Level::Section)).min();
            let top_word = top_word.or(is_called("this Article").then_some(Level::Article));
            // `of the Agreement` is our own if the text also says `this Agreement`.
            let own_names: HashSet<String> = (0..count)
                .flat_map(|at| self.text(at).split("his ").skip(1))
                .filter(|rest| rest.starts_with(char::is_uppercase))
                .filter_map(|rest| rest.split(|ch: char| !ch.is_alphabetic()).next())
                .map(str::to_lowercase)
                .collect();
            let texts = |at: usize| self.text(at).to_string();
            let words = found.iter().flatten().filter_map(|it| {
                it.groups.first()?.word.filter(|_| !matches!(it.frame, Frame::Named))
            });
            let (signs, others): (Vec<_>, Vec<_>) =
                words.filter(|it| it.level == Level::Article).partition(|it| it.name == "§");
            let signs_are_inner = signs.len() < others.len();
            let finder =
                Finder { outline: &self.outline, texts: &texts, top_word, signs_are_inner };
            let amending = self.amending();
            let mut all = References {
                by_paragraph: Vec::new(),
                referrers: vec![Vec::new(); count],
                naming: HashMap::new(),
            };
            for (at, references) in found.into_iter().enumerate() {
                let cite = |reference: Reference| {
                    // An instruction's `section 5` is that of the law which it amends.
                    let is_named = matches!(reference.frame, Frame::Named) || amending[at];
                    let is_own = !is_named
                        || !amending[at]
                            && matches!(&reference.names[..], [name] if own_names.contains(name));
                    let targets = finder.targets(Some(at).filter(|_| !is_named), &reference);
                    Cited { reference, is_own, targets }
                };
                let cited = Vec::from_iter(references.into_iter().map(cite));
                let targets = cited.iter().flat_map(|it| &it.targets.found);
                for target in targets.chain(self.marked[at].iter().map(|(to, _)| to)) {
                    all.referrers[*target].push(at);
                }
                for name in cited.iter().flat_map(|it| &it.reference.names) {
                    all.naming.entry(name.clone()).or_default().push(at);
                }
                all.by_paragraph.push(cited);
            }
            all
        })
    }
}
