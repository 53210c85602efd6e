//! Which defined terms each paragraph of a source uses.

use std::ops::Range;

use foldhash::HashMap;

use super::definitions::{self, Defined};
use crate::model::{
    vocabulary::{self, Level},
    walk::Outline,
};

/// A term's definition.
#[derive(Clone, Debug)]
pub struct Definition {
    pub at: usize,
    /// The bytes that are this definition's, if its paragraph holds others too.
    pub part: Option<Range<usize>>,
    /// The paragraphs in which it applies.
    scope: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Use {
    pub definition: usize,
    pub words: Range<usize>,
}

#[derive(Default)]
pub struct Terms {
    pub definitions: Vec<Definition>,
    /// For each paragraph, its first use of each definition.
    pub uses: Vec<Vec<Use>>,
}

struct Term {
    stems: Vec<String>,
    is_capitalised: bool,
    is_acronym: bool,
    definitions: Vec<usize>,
    /// How often it is written with a capital in mid-sentence, and how often without.
    capitals: usize,
    smalls: usize,
}

struct Occurrence {
    term: usize,
    words: Range<usize>,
    is_capitalised: bool,
    /// It is one word of a longer name, as `Act` is of `Companies Act`.
    is_in_name: bool,
}

fn is_ideograph(ch: char) -> bool {
    ('\u{3040}'..='\u{9fff}').contains(&ch)
}

/// Each word's bytes. In Chinese and Japanese each character counts as one.
fn words(text: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut joins = false;
    for (at, ch) in text.char_indices() {
        let end = at + ch.len_utf8();
        match words.last_mut() {
            _ if !ch.is_alphanumeric() => {}
            Some(word) if joins && !is_ideograph(ch) => word.end = end,
            _ => words.push(at..end),
        }
        joins = ch.is_alphanumeric() && !is_ideograph(ch);
    }
    words
}

/// Equal for a word and its plural.
fn stem(word: &str) -> String {
    let mut word = word.to_lowercase();
    if word.len() > 4 && word.ends_with("ies") {
        word.replace_range(word.len() - 3.., "y");
    } else if ["sses", "xes", "ches", "shes"].iter().any(|it| word.ends_with(it)) {
        word.truncate(word.len() - 2);
    } else if word.len() > 2 && word.ends_with('s') && !word.ends_with("ss") {
        word.pop();
    }
    word
}

/// What the search for terms knows of a source. `ends` has the paragraph after all that lies beneath each.
pub struct Text<'a> {
    pub outline: &'a Outline,
    pub texts: &'a [&'a str],
    pub ends: &'a [usize],
}

impl Text<'_> {
    fn defined_in(&self, at: usize) -> Vec<Defined> {
        let text = self.texts[at];
        let in_glossary =
            self.outline.above(Some(at)).take(3).any(|it| definitions::is_glossary(self.texts[it]));
        let mut found = definitions::find(text, in_glossary);
        // A glossary may set each term as a heading.
        let under_title = self
            .outline
            .above(Some(at))
            .nth(1)
            .is_some_and(|it| definitions::is_glossary(self.texts[it]));
        if let Some((title, _)) = text.split_once('\n')
            && under_title
            && found.iter().all(|it| it.line.start > 0)
            && !definitions::is_glossary(title)
            && !title.ends_with(['.', ':', ';'])
            && title.split(' ').count() <= 6
            && (found.is_empty() || self.outline.is_named(at))
        {
            let (term, short) = title.split_once(" (").unwrap_or((title, ""));
            let terms = [term, short.trim_end_matches(')')].into_iter().filter(|it| it.len() > 1);
            found = terms
                .map(|term| Defined { term: term.into(), line: 0..text.len(), start: 0 })
                .collect();
        }
        found
    }

    fn scope(&self, at: usize, defined: &Defined) -> Range<usize> {
        let whole = 0..self.texts.len();
        let text = self.texts[at];
        let line = &text[defined.start.max(defined.line.start)..defined.line.end];
        let opening = line.find(" mean").map_or("", |end| &line[..end]);
        let above = self.outline.above(Some(at)).skip(1).map(|it| self.texts[it]);
        let provision = self.outline.provision(at);
        // Rows may set a section's opening words beside its items, and not above them.
        let first = self.texts.get(provision + 1).copied().filter(|it| {
            provision + 1 < at && it.ends_with(':') && self.ends[provision + 1] == provision + 2
        });
        let said = [opening, &text[..defined.start]]
            .into_iter()
            .chain(above)
            .chain(first)
            .find_map(definitions::scope);
        let Some((said, word)) = said.and_then(|it| Some((it, vocabulary::word(it)?))) else {
            return whole;
        };
        let is_group = |it: &usize| self.outline.word(*it).is_some_and(|own| own.name == word.name);
        let holder = match (self.outline.above(Some(at)).find(is_group), word.level) {
            (Some(group), _) => group,
            // A regulation may be one provision, or all of them.
            (_, Level::Article) if ["regulation", "rule"].contains(&&*word.name) => return whole,
            (_, Level::Article | Level::Section) => provision,
            (_, Level::Paragraph | Level::Point) => self
                .outline
                .above(Some(at))
                .take_while(|it| *it != provision)
                .last()
                .unwrap_or(provision),
            // Where subparts are not in the outline, each opens with its definitions.
            _ if said.to_lowercase().starts_with("sub") => return provision..whole.end,
            _ => return whole,
        };
        holder..self.ends[holder]
    }

    pub fn terms(&self) -> Terms {
        let mut all = Terms::default();
        let mut terms: Vec<Term> = Vec::new();
        let mut places: HashMap<Vec<String>, usize> = HashMap::default();
        for at in 0..self.texts.len() {
            let found = self.defined_in(at);
            let mut starts = Vec::from_iter(found.iter().map(|it| it.line.start));
            starts.dedup();
            for defined in &found {
                let stems = Vec::from_iter(
                    words(&defined.term).into_iter().map(|it| stem(&defined.term[it])),
                );
                let place = *places.entry(stems.clone()).or_insert(terms.len());
                if place == terms.len() {
                    let is_acronym = !defined.term.contains(char::is_lowercase)
                        && defined.term.len() < 7
                        && defined.term.is_ascii();
                    let is_capitalised = defined.term.starts_with(char::is_uppercase);
                    terms.push(Term {
                        stems,
                        is_capitalised,
                        is_acronym,
                        definitions: Vec::new(),
                        capitals: 0,
                        smalls: 0,
                    });
                }
                let next = starts.get(starts.partition_point(|it| *it <= defined.line.start));
                let part = (starts.len() > 1)
                    .then(|| defined.line.start..next.copied().unwrap_or(self.texts[at].len()));
                terms[place].definitions.push(all.definitions.len());
                all.definitions.push(Definition { at, part, scope: self.scope(at, defined) });
            }
        }
        let occurrences = self.occurrences(&mut terms);
        // A contract tells its `Services` from mere services. A regulation only capitalises what it defines.
        let capitalised = || terms.iter().filter(|it| it.is_capitalised && !it.is_acronym);
        let minds_case = capitalised().filter(|it| it.capitals >= it.smalls.max(1)).count() * 2
            > capitalised().count();
        for (at, occurrences) in occurrences.into_iter().enumerate() {
            let mut uses: Vec<Use> = Vec::new();
            let mut seen = foldhash::HashSet::default();
            let mut done = 0;
            for Occurrence { term, words, is_capitalised, is_in_name } in occurrences {
                let term = &terms[term];
                let needs_capital = term.is_acronym
                    || term.is_capitalised
                        && (minds_case || term.capitals > 2 * term.smalls && term.stems.len() == 1);
                let definition = self.governing(at, term, &all.definitions);
                // A longer term that does not apply here leaves its words to a shorter one.
                let Some(definition) = definition
                    .filter(|_| words.start >= done && (is_capitalised || !needs_capital))
                else {
                    continue;
                };
                done = words.end;
                let own = &all.definitions[definition];
                let is_own =
                    own.at == at && own.part.as_ref().is_none_or(|it| it.contains(&words.start));
                let is_other_name = is_in_name && !term.is_acronym && !minds_case;
                if !is_own && !is_other_name && (own.at == at || seen.insert(definition)) {
                    uses.push(Use { definition, words });
                }
            }
            all.uses.push(uses);
        }
        all
    }

    /// For each paragraph, in order, and the longest first where several start together.
    fn occurrences(&self, terms: &mut [Term]) -> Vec<Vec<Occurrence>> {
        let mut by_first: HashMap<String, Vec<usize>> = HashMap::default();
        for (at, term) in terms.iter().enumerate() {
            by_first.entry(term.stems.first().cloned().unwrap_or_default()).or_default().push(at);
        }
        by_first
            .values_mut()
            .for_each(|all| all.sort_by_key(|it| std::cmp::Reverse(terms[*it].stems.len())));
        let in_text = |text: &&str| {
            let mut found = Vec::new();
            let words = if terms.is_empty() { Vec::new() } else { words(text) };
            let stems = Vec::from_iter(words.iter().map(|it| stem(&text[it.clone()])));
            let has_capital = |at: usize| {
                words.get(at).is_some_and(|it| text[it.clone()].starts_with(char::is_uppercase))
            };
            let follows_space = |at: usize| {
                at > 0 && words.get(at).is_some_and(|it| text[words[at - 1].end..it.start] == *" ")
            };
            for at in 0..words.len() {
                for &place in by_first.get(&stems[at]).into_iter().flatten() {
                    let term = &mut terms[place];
                    let end = at + term.stems.len();
                    if stems.get(at..end) != Some(&term.stems) {
                        continue;
                    }
                    let bytes = words[at].start..words[end - 1].end;
                    let is_capitalised = match term.is_acronym {
                        true => {
                            !text[bytes.clone()].trim_end_matches('s').contains(char::is_lowercase)
                        }
                        false => has_capital(at),
                    };
                    let is_law = |it: &Range<usize>| vocabulary::List::Law.has(&text[it.clone()]);
                    if has_capital(end) && follows_space(end) && words.get(end).is_some_and(is_law)
                    {
                        continue;
                    }
                    let is_in_name = is_capitalised
                        && term.stems.len() == 1
                        && follows_space(at)
                        && (has_capital(at - 1) && follows_space(at - 1)
                            || has_capital(end) && follows_space(end));
                    if follows_space(at) && !is_in_name {
                        *(if is_capitalised { &mut term.capitals } else { &mut term.smalls }) += 1;
                    }
                    found.push(Occurrence {
                        term: place,
                        words: bytes,
                        is_capitalised,
                        is_in_name,
                    });
                }
            }
            found
        };
        self.texts.iter().map(in_text).collect()
    }

    /// Of a term's definitions, the one with the narrowest scope around `at`.
    fn governing(&self, at: usize, term: &Term, all: &[Definition]) -> Option<usize> {
        let provision = self.outline.provision(at);
        let applying = term.definitions.iter().copied().filter(|it| all[*it].scope.contains(&at));
        applying.min_by_key(|it| {
            (all[*it].scope.len(), self.outline.provision(all[*it].at) != provision, *it)
        })
    }
}
