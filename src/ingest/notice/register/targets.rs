//! The provisions that the words of an amendatory instruction name.

use std::mem::discriminant;

use super::tokens::{Extent, Token};
use crate::ingest::notice::designations::{bracketed, continued, entry_key, labels, range};

/// The most that `§§ 1.1 through 1.9` may name.
const MAX_SECTIONS: u32 = 500;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub part: String,
    pub subpart: Option<String>,
    pub section: Option<String>,
    /// As its heading has it: `Appendix A to Part 12`.
    pub appendix: Option<String>,
    /// The entry of a commentary.
    pub entry: Option<String>,
    /// The defined term, after the labels of the paragraph that holds it.
    pub term: Option<(Vec<String>, String)>,
    pub labels: Vec<String>,
    pub extent: Extent,
}

impl Target {
    /// The steps to the whole provision.
    pub fn steps(&self) -> Vec<String> {
        let subpart = self.subpart.as_ref().map_or(String::new(), |it| format!("-subpart-{it}"));
        let division = format!("part-{}{subpart}", self.part);
        let mut steps = vec![match (&self.section, &self.appendix) {
            (Some(number), _) => format!("§ {number}"),
            (_, Some(name)) => {
                let name = name.split(" to ").next().unwrap_or(name);
                let (word, letter) = name.split_at(name.find(' ').unwrap_or(name.len()));
                format!("{division}-{}{}", word.to_lowercase(), letter.replace(' ', "-"))
            }
            _ => division,
        }];
        steps.extend(self.entry.as_ref().map(|it| format!("entry {it}")));
        if let Some((outer, term)) = &self.term {
            steps.extend((!outer.is_empty()).then(|| bracketed(outer)));
            steps.push(format!("definition of {term}"));
        }
        steps.extend((!self.labels.is_empty()).then(|| bracketed(&self.labels)));
        steps
    }

    pub fn is_division(&self) -> bool {
        self.section.is_none() && self.appendix.is_none()
    }

    /// Whether `other` is a paragraph within this.
    pub fn holds(&self, other: &Self) -> bool {
        let unlabelled = |it: &Self| Self { labels: Vec::new(), ..it.clone() };
        self.extent == Extent::Whole
            && unlabelled(self) == unlabelled(other)
            && other.labels.len() > self.labels.len()
            && other.labels.starts_with(&self.labels)
    }

    fn with_entry(&self, key: String) -> Option<Self> {
        self.appendix.as_ref()?;
        Some(Self { entry: Some(key), labels: Vec::new(), ..self.clone() })
    }

    /// What `token` names, when this was named last.
    fn then(&self, token: &Token) -> Option<Self> {
        let last = Self { extent: Extent::Whole, ..self.clone() };
        let part = Self { part: self.part.clone(), ..Self::default() };
        Some(match token {
            Token::Part(number) => Self { part: number.clone(), ..part },
            // A commentary's own subparts only group its entries.
            Token::Subpart(_) if self.appendix.is_some() => last,
            Token::Subpart(letter) => Self { subpart: Some(letter.clone()), ..part },
            Token::Section(number, inner) if self.appendix.is_some() => {
                last.with_entry(entry_key(&format!("{number}{}", bracketed(inner)))?)?
            }
            Token::Section(number, inner) => Self {
                part: number.split('.').next()?.into(),
                subpart: self.subpart.clone(),
                section: Some(number.clone()),
                labels: inner.clone(),
                ..part
            },
            Token::Appendix(name, ..)
                if name.starts_with("Appendix")
                    && self.appendix.as_ref().is_some_and(|it| it.starts_with("Supplement")) =>
            {
                last.with_entry(name.clone())?
            }
            Token::Appendix(name, subpart, number) => {
                let number = number.as_ref().unwrap_or(&self.part);
                let within =
                    subpart.as_ref().map_or(String::new(), |it| format!("Subpart {it} of "));
                Self {
                    part: number.clone(),
                    subpart: subpart.clone(),
                    appendix: Some(format!("{name} to {within}Part {number}")),
                    ..part
                }
            }
            Token::Entry(key) => last.with_entry(key.clone())?,
            Token::Bracketed(own) => match &self.entry {
                Some(key) => {
                    let before = labels(key);
                    let (section, before) = before.split_first().filter(|it| !it.1.is_empty())?;
                    last.with_entry(format!("{section}{}", bracketed(&continued(before, own)?)))?
                }
                None if self.is_division() => return None,
                // The paragraphs of a definition start at `(1)`.
                None if self.term.is_some() && own.first()?.starts_with(char::is_numeric) => {
                    Self { labels: own.clone(), ..last }
                }
                None if self.term.is_some() => return None,
                None => Self { labels: continued(&self.labels, own)?, ..last },
            },
            Token::Dotted(own) if self.appendix.is_some() => Self { labels: own.clone(), ..last },
            Token::Words(term) if self.section.is_some() => {
                let outer = self.term.as_ref().map_or(&self.labels, |it| &it.0).clone();
                let term = term.trim_end_matches([',', '.', ';']).into();
                Self { term: Some((outer, term)), labels: Vec::new(), ..last }
            }
            _ => return None,
        })
    }

    /// Each provision after this one, up to `last`.
    fn through(&self, last: &Self) -> Option<Vec<Self>> {
        if self.section == last.section {
            let is_inner = last.labels.first()?.starts_with(char::is_numeric);
            let all = range(&self.labels, &last.labels, is_inner.into())?;
            return Some(all.into_iter().map(|labels| Self { labels, ..last.clone() }).collect());
        }
        let number = |it: &Self| {
            let own = it.section.as_ref()?.split_once('.')?.1;
            own.parse::<u32>().ok().filter(|_| it.labels.is_empty() && !own.starts_with('0'))
        };
        let from = number(self)?;
        let to = number(last).filter(|it| *it > from && it - from <= MAX_SECTIONS)?;
        let section = |it| Self { section: Some(format!("{}.{it}", last.part)), ..last.clone() };
        Some((from + 1..=to).map(section).collect())
    }
}

/// What `paragraphs (a) and (b)(1) introductory text of § 1.2` names within `scope`.
pub fn read(tokens: &[Token], scope: &Target) -> Option<Vec<Target>> {
    let is_container = |at: &usize| {
        let before = tokens[..*at].last();
        // The `of` in `the heading of` and `the definition of` leads to the provision itself.
        tokens[*at] == Token::In
            && before.is_some_and(|it| {
                !matches!(it, Token::Extent(_) | Token::Definition | Token::And | Token::In)
            })
    };
    if let Some(at) = (0..tokens.len()).find(is_container) {
        let outer = read(&tokens[at + 1..], scope)?;
        let inner = outer.iter().map(|it| read(&tokens[..at], it));
        return Some(inner.collect::<Option<Vec<_>>>()?.concat());
    }
    let mut all: Vec<Target> = Vec::new();
    let mut announced: Option<Extent> = None;
    let mut is_defining = false;
    // `The headings of paragraphs (a) and (b)` are both headings, until `paragraph` starts a new list.
    let mut is_shared = false;
    for (at, token) in tokens.iter().enumerate() {
        let before = tokens[..at].iter().rfind(|it| **it != Token::Paragraph);
        let follows_number = before.is_some_and(is_number);
        let last = all.last().unwrap_or(scope).clone();
        match token {
            Token::And | Token::Also => {
                // In `the heading and paragraph (a)`, the heading is that of the scope.
                all.extend(announced.take().map(|extent| Target { extent, ..scope.clone() }));
            }
            Token::In | Token::Through => {}
            Token::Paragraph => is_shared = false,
            Token::Definition => is_defining = true,
            Token::Words(_) if !is_defining => return None,
            Token::Extent(extent) if follows_number => all.last_mut()?.extent = extent.clone(),
            Token::Extent(Extent::Introduction)
                if matches!(announced, Some(Extent::Sentence(_))) =>
            {
                return None;
            }
            Token::Extent(extent) => announced = Some(extent.clone()),
            _ => {
                let mut next = last.then(token)?;
                if before == Some(&Token::Through) {
                    all.extend(last.through(&next)?);
                    continue;
                }
                // `§ 1.2 paragraph (a)` is one provision.
                if follows_number && before.map(discriminant) != Some(discriminant(token)) {
                    next.extent = all.pop()?.extent;
                } else if let Some(extent) = announced.take() {
                    next.extent = extent;
                    is_shared = true;
                } else if is_shared {
                    next.extent = last.extent;
                }
                all.push(next);
            }
        }
    }
    all.extend(announced.map(|extent| Target { extent, ..scope.clone() }));
    Some(all)
}

pub fn is_number(token: &Token) -> bool {
    use Token::*;
    matches!(
        token,
        Part(_)
            | Subpart(_)
            | Section(..)
            | Appendix(..)
            | Entry(_)
            | Bracketed(_)
            | Dotted(_)
            | Words(_)
    )
}
