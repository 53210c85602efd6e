//! The words of an amendatory instruction, as the few kinds that matter.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::{
    ingest::notice::designations::{entry_key, labels},
    model::{pattern, vocabulary},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Amend,
    Revise,
    Add,
    Remove,
    Reserve,
    Redesignate,
    /// Republished, or `continues to read`.
    Keep,
}

/// How much of a provision is meant.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Extent {
    #[default]
    Whole,
    Introduction,
    Heading,
    /// By its number, or `last`. Empty if the instruction does not say which.
    Sentence(String),
    Authority,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Does(Action),
    /// `is` or `are`.
    Is,
    Part(String),
    Subpart(String),
    Section(String, Vec<String>),
    /// `Appendix A`, and the subpart and the part that it is to.
    Appendix(String, Option<String>, Option<String>),
    Entry(String),
    /// `(b)(1)`.
    Bracketed(Vec<String>),
    /// `2.ii`.
    Dotted(Vec<String>),
    Extent(Extent),
    Definition,
    /// The word before a list of designations.
    Paragraph,
    Words(String),
    And,
    /// Until `jointed` has settled what it means.
    Comma,
    /// Joins the places of one `in`, as in `in paragraphs (a) and (b)`.
    Also,
    Semicolon,
    Through,
    /// `in`, `under`, `of`, `from`, `for` or `to`.
    In,
    As,
    With,
    InItsPlace,
    Everywhere,
    AtEnd,
    After,
    Before,
    /// `it` or `them`.
    It,
}

/// Each kind of token by the name of its group, in the order in which they are tried.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"“(?<words>[^”]*)”",
        r"(?i:(?:the|an?) (?<mark>period|comma|semicolon|colon)\b)",
        r"(?i:(?<place>in (?:its|their) place|in place thereof)\b)",
        r"(?i:(?<everywhere>(?:wherever|everywhere|(?:in )?(?:each|every|all|both) (?:places?|times?|instances?)(?: that| where)?) (?:it|they) (?:appears?|occurs?)|(?:each|all) (?:occurrence|instance)s? of|in (?:both|all) places)\b)",
        r"(?i:(?<end>(?:at|from|to) the end)\b)",
        r"(?i:(?<filler>(?:to |and )?reads?(?: in part)?(?: as follows| as set (?:forth|out) (?:above|below))?$|as follows|in (?:appropriate )?(?:alphabetical|numerical) order|under that (?:sub)?heading|newly[ -](?:re)?(?:designated|added|revised)|of this (?:section|part)|[0-9]+ CFR|to (?:the|its) (?:reference|words?)|(?:phrase|word|reference|citation|term)s? to)\b)",
        r"(?i:(?<authority>(?:general )?authority(?: citation)?)\b)",
        r"(?i:(?<introduction>introductory (?:text|paragraph))\b)",
        r"(?i:(?<heading>(?:(?:section|subject|paragraph|part|subpart) )?(?:sub)?headings?)\b)",
        r"(?i:(?:(?<nth>first|second|third|fourth|fifth|sixth|seventh|eighth|last|final) |(?:two|three|four) (?:new )?)?(?<sentence>sentences?)\b)",
        r"(?<appendix>(?i:appendix|supplement)(?: [A-Z]+(?:-?[0-9]+)?\b| [0-9]+\b)?)(?: (?:to|of) (?i:subpart) (?<ofsubpart>[A-Z]+)\b)?(?: (?:to|of|in) (?i:part) (?<ofpart>[0-9]+[a-z]?))?",
        r"(?i:subpart) (?<subpart>[A-Z]+)\b",
        r"(?i:part) (?<part>[0-9]+[a-z]?)\b",
        r"(?<section>[0-9]+[a-z]?\.[0-9]+[a-zA-Z]?(?:-[0-9]+[A-Z]?)?)(?<inner>(?:\(\w+\))*)",
        r"(?<entry>[0-9]+(?:\(\w+\))+)(?:-(?<comment>[0-9]+(?:\.[A-Za-z]+)*))?",
        r"(?<bracketed>(?:\([\w-]+\))+)",
        r"(?<dotted>[0-9]{1,3}(?:\.(?:[ivx]+|[A-Z]|[0-9]+)\b)*)\b",
        r"(?<word>\p{L}+|\S)",
    ];
    Regex::new(&format!("^(?:{})", kinds.join("|"))).expect("a valid regex")
});

/// Words that add nothing to the numbers beside them.
const FILLERS: &str = "the a an new by further section sections § comment comments \
    entry entries respectively word words phrase phrases term text reference citation number date amount \
    existing current also hereby immediately consisting . : —";

/// The instruction without its italics, its references to earlier notices and its closing marks.
fn plain(words: &str) -> String {
    static ITALIC_LABEL: LazyLock<Regex> = pattern!(r"\( ?⟨ ?(\w+) ?⟩ ?\)");
    static ITALICS: LazyLock<Regex> = pattern!(r"⟨([^⟩]*?)([ ,.;]*)⟩");
    static EARLIER: LazyLock<Regex> = pattern!(
        r"\b(?:as|which was) (?:amended|added|revised|redesignated)\b(?:[ ,;]*(?:(?:and|amended|added|at|by|on|the|final|interim|rule|published|effective|elsewhere|in this issue of the Federal Register)\b|[0-9]+ FR [0-9]+|\(?\p{Lu}\p{Ll}+\.? [0-9]{1,2}, [0-9]{4}\)?))+,?"
    );
    let words = ITALIC_LABEL.replace_all(words, "($1)").replace("``", "“").replace("''", "”");
    let words = ITALICS.replace_all(&words, |found: &Captures| {
        let before = &words[..found.get_match().start()];
        let is_quoted = before.matches('“').count() > before.matches('”').count();
        match before.contains("definition") {
            _ if is_quoted => format!("{}{}", &found[1], &found[2]),
            _ if found[1].starts_with('(') => format!("{}{} ", &found[1], &found[2]),
            true => format!(" “{}”{} ", &found[1], &found[2]),
            false => format!(" {}{} ", &found[1], &found[2]),
        }
    });
    let words = Vec::from_iter(words.split_whitespace()).join(" ");
    let words = EARLIER.replace_all(&words, "").replace(['⟨', '⟩'], "").replace(" )", ")");
    // A change of words in the passive says no more than one in the active.
    static REMOVED: LazyLock<Regex> = pattern!(
        r"((?i:the) [a-z ]+)?(“[^”]*”) (?:is|are) removed,? and (?:the [a-z ]+)?(“[^”]*”) (?:is|are) added in"
    );
    static REVISED: LazyLock<Regex> = pattern!(
        r"(?i:the) (?:words?|phrase|reference to) (“[^”]*”) (?:is|are) revised to read (“[^”]*”)"
    );
    let words = REMOVED.replace_all(&words, "remove $1$2 and add $3 in");
    let words = REVISED.replace_all(&words, "remove $1 and add $2 in its place");
    words.trim_end_matches(" and").trim_end_matches([':', ';', '.', ',', ' ', '—']).into()
}

/// `rest` after the title that follows a number, as in `35(b) Escrow accounts, paragraph 1`.
fn after_title(rest: &str) -> &str {
    static START: LazyLock<Regex> = pattern!(r"^(?: ?[—–]| ?“?\p{Lu})");
    static END: LazyLock<Regex> = pattern!(
        r"[,:] ?(?:(?:and )?(?:under|in|the|new|newly|subheading|add|amend|revise|remove|redesignate|comments?|(?i:paragraphs?|sections?|appendix|subpart)|introductory)\b|§|[0-9]+\()| (?:and )?paragraphs? [0-9]| and [0-9]+\(| (?:is|are) (?:further )?(?:revised|added|removed|amended|redesignated|republished)\b| by \w+ing\b"
    );
    // In `Appendix A Table 2 is revised`, that is a part of the appendix and not its title.
    static INNER: LazyLock<Regex> = pattern!(
        r"(?i)\b(?:table|figure|note|example|form|item|section|paragraph|part|exhibit)s? (?:[0-9(]|[A-Z]{1,4}\b[-.0-9]|(?-i:[A-Z]+)\b)|^ (?:table|figure|note)s?$|[0-9]\(\w+\)"
    );
    let end = END.find(rest).map_or(rest.len(), |it| it.start());
    if START.is_match(rest) && !INNER.is_match(&rest[..end]) { &rest[end..] } else { rest }
}

/// An error is the first word that is not known.
pub fn read(words: &str) -> Result<Vec<Token>, String> {
    let words = plain(words);
    let mut rest = words.as_str();
    let mut tokens = Vec::new();
    while let Some(found) = TOKEN.captures(rest) {
        rest = &rest[found[0].len()..];
        let has = |name| found.name(name).is_some();
        let group = |name| found.name(name).map(|it| it.as_str().to_string());
        let has_title = ["appendix", "subpart", "part", "section", "entry"].into_iter().any(has);
        if has_title && !rest.trim_start().starts_with('“') || has("entry") {
            rest = after_title(rest);
        }
        rest = rest.trim_start();
        let token = if let Some(words) = group("words") {
            Token::Words(words)
        } else if let Some(mark) = group("mark") {
            let marks = [("period", "."), ("comma", ","), ("semicolon", ";")];
            Token::Words(marks.iter().find(|it| it.0 == mark).map_or(":", |it| it.1).into())
        } else if has("sentence") {
            let nth = group("nth")
                .map(|it| vocabulary::ordinal(&it).map_or("last".into(), |it| it.to_string()));
            Token::Extent(Extent::Sentence(nth.unwrap_or_default()))
        } else if let Some(name) = group("appendix") {
            let name = name[..1].to_uppercase() + &name[1..];
            Token::Appendix(name, group("ofsubpart"), group("ofpart"))
        } else if let Some(number) = group("section") {
            Token::Section(number, labels(&found["inner"]))
        } else if let Some(key) = group("entry").and_then(|it| entry_key(&it)) {
            match group("comment") {
                Some(comment) => {
                    tokens.push(Token::Entry(key));
                    Token::Dotted(labels(&comment))
                }
                None => Token::Entry(key),
            }
        } else if let Some(word) = group("word").map(|it| it.to_lowercase()) {
            if FILLERS.split_whitespace().any(|it| it == word) {
                continue;
            }
            keyword(&word).ok_or(word)?
        } else {
            let fixed = [
                ("place", Token::InItsPlace),
                ("everywhere", Token::Everywhere),
                ("end", Token::AtEnd),
                ("authority", Token::Extent(Extent::Authority)),
                ("introduction", Token::Extent(Extent::Introduction)),
                ("heading", Token::Extent(Extent::Heading)),
            ];
            let token = (fixed.into_iter().find(|it| has(it.0)).map(|it| it.1))
                .or(group("subpart").map(Token::Subpart))
                .or(group("part").map(Token::Part))
                .or(group("bracketed").map(|it| Token::Bracketed(labels(&it))))
                .or(group("dotted").map(|it| Token::Dotted(labels(&it))));
            let Some(token) = token else { continue };
            token
        };
        // `, and` is one joint, and the `to` of `to revise` is none.
        let is_spare = |last: &mut Token| {
            matches!(
                (&*last, &token),
                (Token::And | Token::Comma, Token::And) | (Token::In, Token::Does(_))
            )
        };
        tokens.pop_if(is_spare);
        tokens.push(token);
    }
    jointed(tokens).ok_or_else(|| ",".into())
}

/// The tokens with each joint settled: a list goes on, or a place is narrowed. None if that cannot be told.
fn jointed(tokens: Vec<Token>) -> Option<Vec<Token>> {
    use Token::*;
    let mut all = Vec::new();
    let mut has_verb = false;
    // The phrase so far says where, as `in paragraph (a)` does.
    let mut is_place = false;
    for (at, token) in tokens.iter().enumerate() {
        let before = tokens[..at].last();
        let rest = &tokens[at + 1..];
        let next = rest.iter().find(|it| **it != Paragraph);
        let is_unit = matches!(before, Some(Entry(_) | Appendix(..)))
            || matches!(before, Some(Section(_, labels)) if labels.is_empty());
        let is_list = matches!(
            (before, next),
            (Some(Bracketed(_)), Some(Bracketed(_)))
                | (Some(Dotted(_)), Some(Dotted(_)))
                | (Some(Section(..)), Some(Section(..)))
        ) || !is_unit
            && matches!((before, next), (Some(Section(..)), Some(Bracketed(_))))
            || *token == And && matches!((before, next), (Some(Entry(_)), Some(Entry(_))));
        match token {
            And | Comma if is_place && !has_verb && is_list => all.push(Also),
            // `§ 1.2, paragraph (a) is removed` leaves the rest of the section.
            Comma
                if is_unit
                    && !is_place
                    && matches!(next, Some(Bracketed(_) | Dotted(_) | Extent(_))) =>
            {
                (!has_verb).then_some(())?;
                let start =
                    all.iter().rposition(|it| matches!(it, And | Does(_))).map_or(0, |at| at + 1);
                all.insert(start, In);
                all.push(And);
            }
            // `…, and in paragraph (b) by removing` starts afresh.
            And | Comma
                if has_verb
                    && rest.first() == Some(&In)
                    && rest.iter().any(|it| matches!(it, Does(_))) =>
            {
                all.push(Semicolon)
            }
            And | Comma => all.push(And),
            // The dash in `comments 2(a)-1 and -3` is no range.
            Through if matches!(before, Some(And | Comma)) => {}
            // In `§ 1.2 in paragraph (a)` and `in § 1.2 paragraph (a)`, the section comes first.
            In if is_unit && matches!(next, Some(Bracketed(_) | Dotted(_) | Definition)) => {
                (!has_verb).then_some(())?;
                all.extend([And, In]);
            }
            Paragraph if is_unit && is_place && !has_verb => all.extend([And, Paragraph]),
            _ => all.push(token.clone()),
        }
        has_verb = matches!(token, Does(action) if *action != Action::Amend)
            || has_verb && all.last() != Some(&Semicolon);
        is_place = *token == In
            || is_place
                && !matches!(all[all.len().saturating_sub(2)..], [.., And] | [And, Paragraph]);
    }
    Some(all)
}

fn keyword(word: &str) -> Option<Token> {
    let stem = ["ing", "ed", "es", "e"].iter().find_map(|it| word.strip_suffix(it)).unwrap_or(word);
    Some(match (word, stem) {
        (_, "amend") => Token::Does(Action::Amend),
        (_, "revis") => Token::Does(Action::Revise),
        (_, "add" | "insert") => Token::Does(Action::Add),
        (_, "remov" | "delet" | "replac") => Token::Does(Action::Remove),
        (_, "reserv") => Token::Does(Action::Reserve),
        (_, "redesignat") => Token::Does(Action::Redesignate),
        (_, "republish" | "continu") => Token::Does(Action::Keep),
        (_, "definition") | ("definitions", _) => Token::Definition,
        ("paragraph" | "paragraphs", _) => Token::Paragraph,
        ("is" | "are", _) => Token::Is,
        ("and", _) => Token::And,
        (",", _) => Token::Comma,
        ("introduction", _) => Token::Entry("Introduction".into()),
        (";", _) => Token::Semicolon,
        ("through" | "–" | "-", _) => Token::Through,
        ("in" | "under" | "of" | "from" | "for" | "to", _) => Token::In,
        ("as", _) => Token::As,
        ("with", _) => Token::With,
        ("after" | "following", _) => Token::After,
        ("before" | "preceding", _) => Token::Before,
        ("it" | "them", _) => Token::It,
        _ => return None,
    })
}
