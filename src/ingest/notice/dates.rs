//! The dates from which a notice says that its instructions apply.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;

use super::{operation::Unapplied, wording::sentences};
use crate::model::{Paragraph, pattern, words::excerpt};

/// A date as the notice spells it. None is its entry into force.
type Start = Option<String>;

#[derive(Default)]
pub struct Starts {
    /// By the id of a provision of the notice. The empty id is the whole of it.
    by_id: HashMap<String, Result<Start, String>>,
    parents: HashMap<String, String>,
    /// Each sentence that gives a date to something that was not found.
    pub unread: Vec<Unapplied>,
}

impl Starts {
    pub fn read(paragraphs: &[Paragraph]) -> Self {
        static APPLIES: LazyLock<Regex> = pattern!(
            r"^(?:However, )?(.*?)(?:,? of this (?:amending )?Regulation)?,?(?: however,)? shall(?:, however,)? apply (?:as |with effect )?from (.*)$"
        );
        static START: LazyLock<Regex> = pattern!(
            r"^(?:([0-9]{1,2} \p{L}+ [0-9]{4})|the \w* ?day (?:following that )?of its publication[^.]*|the (?:(?:date|day) of )?(?:its )?entry into force(?: of this \w+)?)[.;]?$"
        );
        static EXCEPTION: LazyLock<Regex> =
            pattern!(r",? (?:with the exception of|except for|except) (.*?),? which shall apply");
        let mut starts = Self::default();
        let Some(last) = paragraphs.iter().rfind(|it| {
            it.content.text.as_ref().is_some_and(|text| text.contains(" shall enter into force "))
        }) else {
            return starts;
        };
        let article = last.id.split(['(', '/']).next();
        for paragraph in paragraphs.iter().filter(|it| it.id.split(['(', '/']).next() == article) {
            let text = paragraph.content.text.as_deref().unwrap_or_default().replace('\u{a0}', " ");
            let text = EXCEPTION.replace_all(&text, ".\n$1 shall apply");
            for line in
                text.lines().flat_map(|line| sentences(line).into_iter().map(|it| &line[it]))
            {
                let Some(found) = APPLIES.captures(line) else { continue };
                let start =
                    START.captures(&found[2]).map(|it| it.get(1).map(|it| it.as_str().to_string()));
                let mut is_understood = start.is_some();
                let ids = match &found[1] {
                    "It" | "This Regulation" | "This Decision" => vec![(String::new(), true)],
                    named => points(named, paragraphs, &mut is_understood),
                };
                for (id, is_whole) in ids {
                    let why =
                        || format!("the date that {} gives it is not understood", paragraph.id);
                    let own = start.clone().filter(|_| is_whole).ok_or_else(why);
                    // A doubt outlasts a date for the whole, such as `It shall apply from`.
                    if !starts.by_id.get(&id).is_some_and(Result::is_err) {
                        starts.by_id.insert(id, own);
                    }
                }
                starts.unread.extend((!is_understood).then(|| Unapplied {
                    instruction: paragraph.id.clone(),
                    why: format!("its date is not understood: {}", excerpt(line, 160)),
                    address: None,
                    at: Vec::new(),
                }));
            }
        }
        starts.parents =
            paragraphs.iter().filter_map(|it| Some((it.id.clone(), it.parent.clone()?))).collect();
        starts.adopt_annexes(paragraphs);
        starts
    }

    /// The instructions in an annex start with the one point that says `amended in accordance with` it.
    fn adopt_annexes(&mut self, paragraphs: &[Paragraph]) {
        static POINTER: LazyLock<Regex> =
            pattern!(r"\bamended\b[^‘\n]*\bAnnex(?:\s([IVXL]+))? to this \p{Lu}");
        let mut pointers: HashMap<String, Vec<&str>> = HashMap::new();
        for paragraph in paragraphs.iter().filter(|it| it.id.starts_with(char::is_numeric)) {
            for found in
                POINTER.captures_iter(paragraph.content.text.as_deref().unwrap_or_default())
            {
                let annex =
                    found.get(1).map_or("annex".into(), |it| format!("annex-{}", it.as_str()));
                pointers.entry(annex).or_default().push(&paragraph.id);
            }
        }
        for (annex, points) in pointers {
            let mut starts = Vec::from_iter(points.iter().map(|it| self.of(it)));
            starts.dedup();
            let start = match &starts[..] {
                [only] => only.clone(),
                _ => Err(format!("{} give it different dates", points.join(" and "))),
            };
            self.by_id.entry(annex).or_insert(start);
        }
    }

    /// What is said of the innermost provision that holds this instruction.
    pub fn of(&self, instruction: &str) -> Result<Start, String> {
        let outward =
            std::iter::successors(Some(instruction), |it| self.parents.get(*it).map(|it| &**it));
        outward.chain([""]).find_map(|it| self.by_id.get(it)).cloned().unwrap_or(Ok(None))
    }
}

/// The notice's own provisions that `Article 1, point (6)(b) and (c), and points (11) to (14)` names,
/// each with whether all of it is meant. A word that leads nowhere clears `is_understood`, and the
/// provision that it may mean a part of is given as not wholly meant.
fn points(phrase: &str, paragraphs: &[Paragraph], is_understood: &mut bool) -> Vec<(String, bool)> {
    static QUALIFIER: LazyLock<Regex> =
        pattern!(r"(?:with (?:respect|regard) to|as regards|in so far as) [^,]*");
    let phrase = &QUALIFIER.replace_all(phrase, "partly");
    let mut partial = Vec::new();
    let mut doubted = Vec::new();
    static INVERTED: LazyLock<Regex> = pattern!(r"(?i)(points? [^A]*?) of (Article [0-9]+)");
    static TOKEN: LazyLock<Regex> = pattern!(r"[0-9]*(?:\([0-9a-z]+\))+|\w+|[^\s,;]");
    let place = |id: &str| paragraphs.iter().position(|it| it.id == id);
    let mut lists =
        paragraphs.iter().filter_map(|it| it.id.strip_suffix("(4)").or(it.id.strip_suffix("(3)")));
    // An article need not be named if only one has a long list.
    let first = lists.find(|it| !it.contains('(')).unwrap_or_default();
    let mut article = if lists.all(|it| it == first || it.contains('(')) {
        first.to_string()
    } else {
        String::new()
    };
    let mut found: Vec<usize> = Vec::new();
    let (mut word, mut is_range, mut is_fresh) = (String::new(), false, true);
    for token in TOKEN
        .find_iter(&INVERTED.replace_all(phrase, "$2, $1"))
        .map(|it| it.as_str().to_lowercase())
    {
        match token.trim_end_matches('s') {
            "and" => continue,
            "to" => is_range = true,
            "partly" => partial.extend(found.last().copied()),
            "article" => (word, is_fresh) = ("article".into(), true),
            "point" => {
                // `Article 1` before it is only where the points are.
                if word == "article" {
                    article = found.pop().map(|at| paragraphs[at].id.clone()).unwrap_or_default();
                }
                (word, is_fresh) = ("point".into(), true);
            }
            _ => {
                let figures = token.find('(').unwrap_or(token.len());
                let last = found.last().copied();
                let before = last.map_or("", |at| &paragraphs[at].id);
                let is_number = token.starts_with(|it: char| it == '(' || it.is_numeric());
                let ids = if !is_number {
                    vec![format!("{before}()")]
                } else if figures > 0 && word == "article" {
                    vec![token.clone()]
                } else if figures > 0 {
                    vec![format!("{article}({}){}", &token[..figures], &token[figures..])]
                } else if is_fresh {
                    vec![format!("{article}{token}")]
                } else {
                    // `(c)` goes on from the innermost list that has one.
                    before
                        .rmatch_indices('(')
                        .map(|(cut, _)| format!("{}{token}", &before[..cut]))
                        .collect()
                };
                let at = ids.iter().find_map(|it| place(it));
                let start = if std::mem::take(&mut is_range) { last } else { at };
                let Some((start, at)) = start.zip(at).filter(|(start, at)| start <= at) else {
                    *is_understood = false;
                    let id = ids.first().map_or("", String::as_str);
                    let holder = id.rmatch_indices('(').find_map(|(cut, _)| place(&id[..cut]));
                    doubted.push(holder.map_or(String::new(), |at| paragraphs[at].id.clone()));
                    continue;
                };
                found.extend(
                    (start..=at).filter(|it| paragraphs[*it].parent == paragraphs[at].parent),
                );
                is_fresh = false;
            }
        }
    }
    let named = found.into_iter().map(|at| (paragraphs[at].id.clone(), !partial.contains(&at)));
    named.chain(doubted.into_iter().map(|id| (id, false))).collect()
}
