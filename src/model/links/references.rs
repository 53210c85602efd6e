//! Finds the references in a text, and whose provisions they name.
//!
//! The store's tables file each source under the names that this finds, so a change raises their `LAYOUT`.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::tokens::{Kind, Token, tokens};
use crate::model::{
    citation::source_key,
    pattern,
    steps::is_number,
    vocabulary::{self, Level, List, Word, is_among},
};

const MAX_ITEMS: usize = 40;
const MAX_GROUPS: usize = 6;
const MAX_NAME_TOKENS: usize = 12;
const MAX_ASIDE_TOKENS: usize = 30;
/// A number before one of these is an amount.
const UNITS: &str = "% percent per day days hour hours minutes seconds week weeks month months year years \
                     business calendar working million billion times bits";
/// Words for a provision that are more often plain words. What they start is no reference unless it resolves.
const PLAIN_WORDS: &str = "no number letter step condition measure control principle requirement \
                           commitment provision criterion safeguard recommendation guideline book title regulation rule";
const NOT_NAMES: &str = "MUST SHALL SHOULD MAY NOT AND OR ONLY IS ARE";

/// One number of a list, as written.
#[derive(Clone, Debug)]
pub struct Item {
    pub number: String,
    /// All from the item before it up to this one are meant.
    pub ends_range: bool,
}

/// A word and its numbers: `paragraphs (a), (c) and (d)`.
#[derive(Clone, Debug)]
pub struct Group {
    pub word: Option<&'static Word>,
    pub items: Vec<Item>,
}

impl Group {
    pub fn level(&self) -> Option<Level> {
        self.word.map(|word| word.level)
    }

    /// Whether it means the same wherever in its source it stands.
    fn is_absolute(&self) -> bool {
        self.level().is_some_and(|level| level <= Level::Section)
    }
}

/// What a reference says of where its numbers lie.
#[derive(Clone, Copy, Debug)]
pub enum Frame {
    Unsaid,
    /// `of this section`, or with no such word, `of this Act`.
    This(Option<&'static Word>),
    /// In an instrument that it names.
    Named,
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub words: Range<usize>,
    /// Outermost first. None for a bare `this Article`.
    pub groups: Vec<Group>,
    pub frame: Frame,
    /// The keys of what could be the name of a source beside it, longest first.
    pub names: Vec<String>,
    /// It is a reference even if nothing answers to it.
    pub is_evident: bool,
}

struct Scanner<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// Other languages' words for a provision are ordinary words in English.
    is_english: bool,
    found: Vec<Reference>,
    /// The token after the last reference.
    done: usize,
}

pub fn find(text: &str) -> Vec<Reference> {
    let mut scanner = Scanner {
        text,
        tokens: tokens(text),
        is_english: [" the ", " of the", " and ", " shall "].iter().any(|it| text.contains(it)),
        found: Vec::new(),
        done: 0,
    };
    let mut at = 0;
    while at < scanner.tokens.len() {
        match scanner.may_start(at).then(|| scanner.reference(at)).flatten() {
            Some(end) => (at, scanner.done) = (end, end),
            None => at += 1,
        }
    }
    scanner.share_frames();
    scanner.found.extend(eastern(text));
    scanner.found
}

impl<'a> Scanner<'a> {
    fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    /// False for most words of any text: a small one with another after it, unless it is `this`.
    fn may_start(&self, at: usize) -> bool {
        let is_small = |token: &Token| {
            token.kind == Kind::Word && token.text.as_bytes()[0].is_ascii_lowercase()
        };
        match &self.tokens[at..] {
            [first, next, ..] if is_small(first) && is_small(next) => {
                next.text.len() == 1 || first.text.eq_ignore_ascii_case("this")
            }
            _ => true,
        }
    }

    fn is(&self, at: usize, list: List) -> bool {
        self.tokens.get(at).is_some_and(|it| it.kind == Kind::Word && list.has(it.text))
    }

    fn past(&self, at: usize, mark: &str) -> usize {
        at + usize::from(self.text(at) == mark)
    }

    fn word(&self, at: usize) -> Option<&'static Word> {
        let token = self.tokens.get(at).filter(|it| it.kind == Kind::Word)?;
        vocabulary::word(token.text).filter(|word| word.is_english || !self.is_english)
    }

    /// The token at `at` if it could be a provision's number. `IV` and `B` can, and `a` only as a point.
    fn number(&self, at: usize, may_be_small: bool) -> Option<&'a str> {
        let token = self.tokens.get(at)?;
        let is_lettered = || {
            token.text.len() <= 7
                && (token.is_capitalised() || may_be_small && token.text.len() == 1)
                && is_number(token.text)
        };
        let fits = match token.kind {
            Kind::Number => !token.text.contains('/'),
            Kind::Word => is_lettered(),
            Kind::Mark => false,
        };
        (fits && !is_among(UNITS, self.text(at + 1))).then_some(token.text)
    }

    /// Past a title in brackets, as in `section 5 (Fees) of the Act`, and past `et seq.`.
    fn past_aside(&self, at: usize) -> usize {
        match (self.text(at), self.text(at + 1)) {
            ("(", _) => {
                (at..at + MAX_ASIDE_TOKENS).find(|it| self.text(*it) == ")").map_or(at, |it| it + 1)
            }
            ("°", _) => at + 1,
            ("et", "seq") => self.past(at + 2, "."),
            (",", "inclusive") => self.past(at + 2, ","),
            _ => at,
        }
    }

    fn list(
        &self,
        mut at: usize,
        is_plural: bool,
        may_be_small: bool,
    ) -> Option<(Vec<Item>, usize)> {
        let mut items = Vec::new();
        let mut ends_range = false;
        let first = self.text(at);
        loop {
            let mut number = self.number(at, may_be_small)?.to_string();
            at += 1;
            if crate::model::numerals::latin(self.text(at)).is_some()
                && self.number(at + 1, false).is_none()
            {
                number += self.text(at);
                at += 1;
            }
            if may_be_small && number.len() == 1 {
                at = self.past(at, ")");
            }
            let comma = self.past(self.past_aside(at), ",");
            let is_range =
                self.is(comma, List::To) || ["–", "—", "-", "bis"].contains(&self.text(comma));
            let is_joined = is_range || self.is(comma, List::And);
            let next = comma + usize::from(is_joined);
            let is_like = |other: &str| {
                let class = |it: &str| it.starts_with(|ch: char| ch.is_ascii_digit());
                let is_compound = |it: &str| it.contains(['.', '(']);
                let is_closed = self.tokens.get(next + 1).is_none_or(|it| it.kind == Kind::Mark)
                    || self.is(next + 1, List::Of);
                // `Article 5, 30 members` ends at the comma.
                other.starts_with('(') && (number.ends_with(')') || is_joined && is_plural)
                    || !other.starts_with('(')
                        && class(other) == class(first)
                        && (!number.starts_with('(') || is_compound(other) && class(other))
                        && (is_plural
                            || is_compound(other)
                            || is_closed
                            || self.is(next + 1, List::And))
            };
            let goes_on = (is_joined || self.text(comma - 1) == ",")
                && items.len() < MAX_ITEMS
                && self.number(next, may_be_small).is_some_and(is_like);
            items.push(Item { number, ends_range });
            if !goes_on {
                return Some((items, at));
            }
            ends_range = is_range;
            at = next;
        }
    }

    fn group(&self, at: usize) -> Option<(Group, usize)> {
        let one = |word, number: String, end| {
            Some((Group { word: Some(word), items: vec![Item { number, ends_range: false }] }, end))
        };
        let first = self.tokens.get(at)?;
        if first.kind == Kind::Number {
            // `5 §` and `5. cikk`.
            let after = self.past(at + 1, ".");
            let word = self.word(after).filter(|it| it.follows_number && !self.is_english)?;
            let is_last = self.number(after + 1, false).is_none() || self.word(after + 2).is_some();
            return one(word, first.text.into(), after + 1)
                .filter(|_| is_last && word.level <= Level::Section);
        }
        // Most words have no number after them, and need not be looked up.
        if self.number(self.past(at + 1, "."), true).is_none() {
            let is_annex = first.is_capitalised() && self.tokens.get(at + 1)?.is_capitalised();
            let value = is_annex.then(|| vocabulary::ordinal(first.text)).flatten()?;
            return one(
                self.word(at + 1).filter(|it| it.level == Level::Annex)?,
                value.to_string(),
                at + 2,
            );
        }
        let word = self.word(at)?;
        let spelling = first.text.to_lowercase();
        let is_short = !spelling.starts_with(&word.name) && spelling.len() <= 6;
        // The `s` of `holder's 5` is no section.
        if at > 0 && ["'", "’"].contains(&self.text(at - 1)) && spelling.len() == 1 {
            return None;
        }
        let next = if is_short { self.past(at + 1, ".") } else { at + 1 };
        let is_plural = spelling.len() > 1 && spelling.ends_with('s') || spelling == "§§";
        let may_be_small =
            word.level >= Level::Paragraph && (!word.is_english || self.text(next + 1) == ")");
        let (items, end) = self.list(next, is_plural, may_be_small)?;
        Some((Group { word: Some(word), items }, end))
    }

    /// Past `of`, `of the` or `de l'`.
    fn past_of(&self, at: usize) -> Option<usize> {
        let at = self.past_aside(at);
        let is_annexed = self.text(at) == "to"
            && (self.is(at + 1, List::This)
                || self.text(at + 1) == "the"
                || self.is(at + 1, List::Law)
                || self.word(at + 1).is_some_and(|it| it.name == "regulation"));
        let mut next = (self.is(at, List::Of) || is_annexed).then_some(at + 1)?;
        next += usize::from(self.is(next, List::The) && !self.is(next, List::This));
        Some(self.past(self.past(next, "'"), "’"))
    }

    /// Past `first subparagraph`, which has no address of its own.
    fn past_counted(&self, at: usize) -> Option<usize> {
        let is_counted = self.word(at + 1).is_some_and(|it| it.level >= Level::Paragraph)
            || self.text(at + 1) == "sentence";
        (is_counted && (self.text(at) == "last" || vocabulary::ordinal(self.text(at)).is_some()))
            .then_some(at + 2)
    }

    /// The keys of the names that could start at `at`.
    fn names_after(&self, at: usize) -> (Vec<String>, usize) {
        let mut names = Vec::new();
        let mut end = at;
        for (token, count) in
            self.tokens[at.min(self.tokens.len())..].iter().zip(1..=MAX_NAME_TOKENS)
        {
            let may_end = token.is_capitalised() || token.kind == Kind::Number;
            let is_word = token.kind == Kind::Word;
            if may_end || is_word && (count == 1 || !self.is_english && count < 4) {
                if count > 1
                    && self
                        .group(at + count - 1)
                        .is_some_and(|(it, _)| it.level() >= Some(Level::Article))
                {
                    break;
                }
                names.insert(0, source_key(&self.text[self.tokens[at].start..token.end()]));
                end = at + count;
            } else if !is_among("( ) of on for and", token.text) {
                break;
            }
        }
        (names, end)
    }

    /// The keys of the names that could end before `at`, and whether they are surely a name.
    fn names_before(&self, at: usize) -> (Vec<String>, bool) {
        let has_comma = at > 0 && self.text(at - 1) == ",";
        let mut end = at - usize::from(has_comma);
        let is_bracketed = end > 0 && self.text(end - 1) == "]";
        end -= usize::from(is_bracketed);
        let is_part =
            |it: &usize| self.tokens[*it].is_capitalised() || self.tokens[*it].kind == Kind::Number;
        let starts = Vec::from_iter((self.done.min(end)..end).rev().take(6).take_while(is_part));
        let Some(last) = starts.first().map(|it| self.tokens[*it]) else {
            return (Vec::new(), false);
        };
        let names = starts
            .iter()
            .rev()
            .map(|it| source_key(&self.text[self.tokens[*it].start..last.end()]));
        let is_law = |it: &usize| {
            let token = self.tokens[*it];
            token.is_acronym() && !is_among(NOT_NAMES, token.text) || self.is(*it, List::Law)
        };
        let is_numbered_law = last.kind == Kind::Number
            && (last.text.contains('/')
                || last.text.starts_with("RFC")
                || starts.get(1).is_some_and(is_law));
        let is_sure = is_bracketed || is_numbered_law || !has_comma && is_law(&starts[0]);
        (names.collect(), is_sure)
    }

    /// `12 CFR 1005.2(b)` and `15 U.S.C. § 1601`.
    fn code(&self, at: usize) -> Option<(Group, Vec<String>, usize)> {
        let name = self.text(at + 1);
        (self.tokens[at].kind == Kind::Number && is_among("CFR C.F.R USC U.S.C", name))
            .then_some(())?;
        let next = self.past(at + 2, ".");
        let bare = || {
            self.list(next, false, false)
                .map(|(items, end)| (Group { word: vocabulary::word("§"), items }, end))
        };
        let (group, end) = self.group(next).or_else(bare)?;
        let title = source_key(&format!("{} {name}", self.text(at)));
        let part = group.items[0].number.split(['.', '(']).next().unwrap_or_default();
        let names = vec![format!("{title} part {part}"), format!("{title} {part}"), title];
        Some((group, names, end))
    }

    /// A number with no word before it: `see 4.2`, `(b) above`, `AC-2`, `Handbook#4.2`.
    fn bare(&self, at: usize) -> Option<(Group, Frame, usize)> {
        let token = self.tokens.get(at).filter(|it| it.kind == Kind::Number)?;
        let before = if at > 0 { self.text(at - 1) } else { "" };
        let (items, end) = self.list(at, false, false)?;
        let is_placed = is_among("above below hereof", self.text(end))
            || self.text(end) == "of"
                && self.is(end + 1, List::This)
                && self.word(end + 2).is_some();
        let stops = token.text.matches('.').count();
        let is_pointed_at = stops > 0 && is_among("see under per", before)
            || stops > 1 && is_among("in with to of by", before);
        let is_coded = token.text.starts_with(char::is_uppercase) && token.text.contains('-');
        let follows_name =
            at > self.done && (before == "#" || stops > 0 && self.tokens[at - 1].is_capitalised());
        let frame = match is_placed && (stops > 0 || token.text.ends_with(')'))
            || is_pointed_at
            || is_coded
        {
            true => Frame::Unsaid,
            false => follows_name.then_some(Frame::Named)?,
        };
        Some((Group { word: None, items }, frame, end))
    }

    /// `This Article does not apply`, which is how one paragraph limits its neighbours.
    fn own_provision(&self, at: usize) -> Option<Reference> {
        self.text(at).eq_ignore_ascii_case("this").then_some(())?;
        let word = self.word(at + 1).filter(|it| is_among("article section clause", &it.name))?;
        (at + 2..at + 5).find(|it| is_among("apply applies", self.text(*it)))?;
        let words = self.tokens[at].start..self.tokens[at + 1].end();
        Some(Reference {
            words,
            groups: Vec::new(),
            frame: Frame::This(Some(word)),
            names: Vec::new(),
            is_evident: false,
        })
    }

    /// Reads a reference that starts at `at`, and says where it ends.
    fn reference(&mut self, at: usize) -> Option<usize> {
        let start = self.tokens[at].start;
        let new = |group, frame, names, is_evident| Reference {
            words: start..start,
            groups: vec![group],
            frame,
            names,
            is_evident,
        };
        let (mut reference, mut end) = if let Some((group, names, end)) = self.code(at) {
            (new(group, Frame::Named, names, true), end)
        } else if let Some((group, end)) = self.group(at) {
            // A lone letter is a page or a statute's chapter more often than a provision.
            if self.text(at).len() == 1
                && self.tokens[at].kind == Kind::Word
                && !(group.word?.is_english && self.tokens.get(at + 1)?.kind != Kind::Word)
            {
                return None;
            }
            // In `1961 Nr. 7` and `151 Abs. 3`, it belongs to the number before it.
            if !group.is_absolute()
                && at > self.done
                && self.tokens[at - 1].kind == Kind::Number
                && !self.is_english
            {
                return None;
            }
            let (names, is_sure) = self.names_before(at);
            let is_plain =
                is_among(PLAIN_WORDS, &group.word?.name) || is_among(PLAIN_WORDS, self.text(at));
            // `No 45` is a law's number, but `no. (2)` a point.
            if is_plain
                && group.level() == Some(Level::Point)
                && !group.items[0].number.starts_with('(')
            {
                return None;
            }
            let is_named = is_sure && group.is_absolute();
            (new(group, if is_named { Frame::Named } else { Frame::Unsaid }, names, !is_plain), end)
        } else if let Some((group, frame, end)) = self.bare(at) {
            let names = self.names_before(at - usize::from(at > 0 && self.text(at - 1) == "#")).0;
            (new(group, frame, names, false), end)
        } else {
            self.found.extend([self.own_provision(at)?]);
            return Some(at + 2);
        };
        let mut others = None;
        while reference.groups.len() < MAX_GROUPS {
            let comma = self.past(end, ",");
            let innermost = reference.groups.last()?.level();
            let is_inner = |(group, next): &(Group, usize)| {
                let outer = self.past_of(*next).and_then(|it| self.group(it));
                let is_sign = |it: &Group| it.word.is_some_and(|word| word.name == "§");
                innermost.is_some()
                    && (group.level() > innermost
                        || is_sign(group)
                            && innermost == Some(Level::Article)
                            && !reference.groups.iter().any(is_sign))
                    && group.level() <= Some(Level::Point)
                    && outer.is_none_or(|(outer, _)| outer.level() < reference.groups[0].level())
            };
            let of = self.past_of(end).or_else(|| (self.text(end) == "to").then_some(end + 1));
            let is_outer = |(group, _): &(Group, usize)| match self.text(end) {
                "to" => {
                    group.level() == Some(Level::Annex)
                        && reference.groups[0].level() > group.level()
                }
                // `Regulation 5` may be a provision, but `Regulation 2016` and `Regulation Z` are laws.
                _ => {
                    !is_among("regulation rule", group.word.map_or("", |it| &it.name))
                        || group.items[0].number.starts_with(|ch: char| ch.is_ascii_digit())
                            && !reference.groups[0].is_absolute()
                }
            };
            if let Some(next) = self.past_counted(comma).or_else(|| self.past_counted(of?)) {
                end = next;
            } else if let Some((group, next)) = self.group(comma).filter(is_inner) {
                // In `Articles 5 and 6, point (b)`, the point is that of the last.
                if let [only] = &mut reference.groups[..]
                    && only.items.len() > 1
                    && only.is_absolute()
                {
                    let last = only.items.pop()?;
                    others = Some(only.clone());
                    only.items = vec![Item { ends_range: false, ..last }];
                }
                reference.groups.push(group);
                end = next;
            } else if let Some((group, next)) = of.and_then(|it| self.group(it)).filter(is_outer) {
                // `section 552 of title 5` is in another title of a code.
                if self.text(of?) == "title" && self.tokens[of? + 1].kind == Kind::Number {
                    reference.frame = Frame::Named;
                    reference.names = vec![format!("{} usc", group.items[0].number)];
                } else {
                    reference.groups.insert(0, group);
                }
                end = next;
            } else {
                break;
            }
        }
        let end = self.frame(&mut reference, end);
        reference.words.end = self.tokens[end - 1].end();
        self.found
            .extend(others.map(|group| Reference { groups: vec![group], ..reference.clone() }));
        self.found.push(reference);
        Some(end)
    }

    /// Reads what follows a reference's numbers, and says where that ends.
    fn frame(&self, reference: &mut Reference, end: usize) -> usize {
        let mut named = |at: usize| {
            let (names, end) = self.names_after(at);
            (reference.frame, reference.names) = (Frame::Named, names);
            end
        };
        let is_name = |at: usize| {
            let is_acronym = |it: &Token| {
                it.is_acronym() && !is_among(NOT_NAMES, it.text) || it.text.starts_with("RFC")
            };
            self.tokens.get(at).is_some_and(is_acronym)
                || self.is(at, List::Law) && (!self.is_english || self.tokens[at].is_capitalised())
        };
        if self.text(end) == "thereof" {
            self.refer_back(reference, None);
            return end + 1;
        }
        let Some(next) = self
            .past_of(end)
            .or(self.is(end, List::This).then_some(end).filter(|_| !self.is_english))
        else {
            // In capitals, every word looks like an acronym.
            let is_shouted = self.text[reference.words.start..]
                .chars()
                .take(3)
                .filter(|ch| ch.is_uppercase())
                .count()
                == 3;
            return if is_name(end) && !is_shouted { named(end) } else { end };
        };
        let is_possessive = !is_among("in under to", self.text(self.past_aside(end)));
        if self.is(next, List::This) {
            if !matches!(reference.frame, Frame::Named) {
                reference.frame = Frame::This(self.word(next + 1));
                reference.names.clear();
            }
            (next + 2).min(self.tokens.len())
        } else if self.is(next, List::That) && is_possessive {
            self.refer_back(reference, self.word(next + 1));
            (next + 2).min(self.tokens.len())
        } else if let Some(word) =
            self.word(next).filter(|it| it.level == Level::Annex && is_possessive)
        {
            let items = vec![Item { number: String::new(), ends_range: false }];
            reference.groups.insert(0, Group { word: Some(word), items });
            self.frame(reference, next + 1)
        } else if self.text(next) == "[" {
            named(next + 1).max(end)
        } else if self.tokens.get(next).is_some_and(|it| it.kind != Kind::Mark)
            && (is_name(next)
                || is_possessive
                || self.tokens[next].is_capitalised()
                    && reference.groups[0].level() == Some(Level::Annex)
                    && self.group(next).is_none())
        {
            named(next).max(end)
        } else {
            end
        }
    }

    /// `of that Article` and `thereof` lie where the last reference did. What cannot be told is not our own.
    fn refer_back(&self, reference: &mut Reference, word: Option<&'static Word>) {
        let last = self.found.iter().rfind(|it| it.groups.first().is_some_and(Group::is_absolute));
        let is_within =
            !reference.groups[0].is_absolute() || word.is_some_and(|it| it.level < Level::Article);
        (reference.frame, reference.names) = (Frame::Named, Vec::new());
        match last {
            Some(last) if is_within && last.groups[0].items.len() == 1 => {
                let mut outer = last.groups[0].clone();
                // `paragraph 2 of that Article`, after `Article 5(1)`.
                if word.is_some_and(|it| it.level <= Level::Section) {
                    let number = &mut outer.items[0].number;
                    number.truncate(number.find('(').unwrap_or(number.len()));
                }
                reference.groups.insert(0, outer);
                (reference.frame, reference.names) = (last.frame, last.names.clone());
            }
            Some(last) if matches!(last.frame, Frame::Named) => {
                reference.names.clone_from(&last.names)
            }
            _ => {}
        }
    }

    /// In `Article 5 and Article 6 of the Directive`, both are the Directive's.
    fn share_frames(&mut self) {
        let text = self.text;
        let are_listed = |one: &Reference, next: &Reference| {
            let between = text.get(one.words.end..next.words.start).unwrap_or("");
            let mut words = between.split([' ', ',', '\u{a0}']).filter(|it| !it.is_empty());
            !one.groups.is_empty()
                && !next.groups.is_empty()
                && words.all(|it| {
                    List::And.has(it)
                        || List::To.has(it)
                        || is_among("in the", it)
                        || vocabulary::ordinal(it).is_some()
                        || is_among("of paragraph subparagraph sentence", it)
                })
        };
        for at in (1..self.found.len()).rev() {
            let [one, next] = &mut self.found[at - 1..=at] else { continue };
            if !matches!(one.frame, Frame::Unsaid) || !are_listed(one, next) {
                continue;
            }
            let is_code = text[next.words.start..].starts_with(|ch: char| ch.is_ascii_digit());
            let level = one.groups[0].level();
            let outer = next
                .groups
                .iter()
                .position(|it| it.level() == level)
                .filter(|_| !one.groups[0].is_absolute());
            // The point of `paragraph 2 and Article 5, paragraph 1` is that the two lie apart.
            let is_inside_out = text[next.words.clone()].contains(" of ");
            if let Some(outer) = outer.filter(|_| is_inside_out) {
                one.groups.splice(..0, next.groups[..outer].iter().cloned());
                (one.frame, one.names) = (next.frame, next.names.clone());
            } else if one.groups[0].is_absolute() && matches!(next.frame, Frame::Named) && !is_code
            {
                (one.frame, one.names) = (next.frame, next.names.clone());
            }
        }
        // And in `RFC 5280, Section 4 and Section 5`, both are the RFC's.
        for at in 1..self.found.len() {
            let [one, next] = &mut self.found[at - 1..=at] else { continue };
            let ends_in_number = text[..one.words.end]
                .ends_with(|ch: char| ch.is_ascii_digit() || ch == ')')
                && !text[one.words.clone()].contains(" of ");
            if matches!((one.frame, next.frame), (Frame::Named, Frame::Unsaid))
                && ends_in_number
                && are_listed(one, next)
                && next.groups[0].is_absolute()
            {
                (next.frame, next.names) = (one.frame, one.names.clone());
            }
        }
    }
}

/// Chinese and Japanese write `第二条第一項` with no spaces, straight after a law's name if it is another's.
fn eastern(text: &str) -> Vec<Reference> {
    static STEPS: LazyLock<Regex> = pattern!(
        r"(?:《([^《》]{1,60})》|(本法|この法律)|([\p{Han}]{0,20}?[法令則则])(?:（[^（）]{1,60}）)?)?((?:第[0-9０-９〇零一二三四五六七八九十百千]+[条條章节節款项項号](?:[の之][一二三四五六七八九十]+)*)+)"
    );
    if !text.contains('第') {
        return Vec::new();
    }
    let reference = |found: regex::Captures| {
        let steps = found.get(4)?;
        // With a space after it, it is a line of the contents.
        (!text[steps.end()..].starts_with([' ', '\u{3000}'])).then_some(())?;
        let name = found.get(1).or(found.get(3));
        let word =
            steps.as_str().chars().find_map(|ch| vocabulary::word(ch.encode_utf8(&mut [0; 4])));
        Some(Reference {
            words: found.get(0)?.range(),
            groups: vec![Group {
                word,
                items: vec![Item { number: steps.as_str().into(), ends_range: false }],
            }],
            frame: if name.is_some() { Frame::Named } else { Frame::Unsaid },
            names: Vec::from_iter(name.map(|it| source_key(it.as_str()))),
            is_evident: true,
        })
    };
    STEPS.captures_iter(text).filter_map(reference).collect()
}
