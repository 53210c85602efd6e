//! An amendatory instruction as clauses, each of which does one thing to some provisions.

use super::{
    targets::{self, Target},
    tokens::{Action, Extent, Token},
};
use crate::ingest::notice::operation::{Occurrence, Operation, Verb};

pub enum Clause {
    /// The text that it needs is set out after the instruction.
    Provisions(Action, Vec<Target>),
    /// From, and to.
    Moves(Vec<(Target, Target)>),
    /// A change of words, to be made in each of these.
    Words(Box<Operation>, Vec<Target>),
}

impl Clause {
    /// The first provision that it names.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Provisions(_, targets) | Self::Words(_, targets) => targets.first(),
            Self::Moves(moves) => moves.first().map(|it| &it.0),
        }
    }
}

fn is_verb(token: &Token) -> bool {
    matches!(token, Token::Does(_) | Token::Is)
}

fn trimmed(mut tokens: &[Token]) -> &[Token] {
    while let [Token::And, rest @ ..] | [rest @ .., Token::And] = tokens {
        tokens = rest;
    }
    tokens
}

/// Narrows `scope` by `In § 1.2, under paragraph (a),`.
fn narrow(scope: &mut Target, tokens: &[Token]) -> Option<()> {
    let mut is_named = false;
    for phrase in tokens.split(|it| *it == Token::And).filter(|it| !it.is_empty()) {
        let [only] = &targets::read(phrase, scope)?[..] else { return None };
        // `§§ 1.2 and 1.3 are amended` is a list, of which the last must not hide the first.
        let is_beside = !scope.labels.is_empty() && !only.labels.starts_with(&scope.labels);
        if is_named && (only.section != scope.section || is_beside) {
            return None;
        }
        is_named |= only.section.is_some() || !only.labels.is_empty();
        *scope = only.clone();
    }
    Some(())
}

/// The clauses of an instruction. `scope` becomes what the instructions beneath it apply to.
pub fn read(tokens: &[Token], scope: &mut Target) -> Option<Vec<Clause>> {
    let mut sentences = tokens.split(|it| *it == Token::Semicolon).map(trimmed);
    let mut first = sentences.next()?;
    if let Some(at) = first.iter().position(|it| *it == Token::Does(Action::Amend)) {
        let before = &first[..at];
        narrow(scope, before.strip_suffix(&[Token::Is]).unwrap_or(before))?;
        first = &first[at + 1..];
    }
    let mut clauses = sentence(first, scope)?;
    for tokens in sentences {
        clauses.extend(sentence(tokens, &mut scope.clone())?);
    }
    Some(clauses)
}

fn sentence(tokens: &[Token], scope: &mut Target) -> Option<Vec<Clause>> {
    let Some(verb) = tokens.iter().position(is_verb) else {
        return narrow(scope, tokens).map(|()| Vec::new());
    };
    let subject = trimmed(&tokens[..verb]);
    let is_passive = tokens[verb] == Token::Is
        || verb + 1 == tokens.len() && subject.first() != Some(&Token::In);
    if !is_passive {
        // `In paragraphs (a) and (b), remove the word` has two places.
        let last = subject.iter().rposition(|it| *it == Token::And).map_or(0, |at| at + 1);
        if !subject[last..].contains(&Token::Also) {
            narrow(scope, subject)?;
            return active(&tokens[verb..], scope);
        }
        narrow(scope, &subject[..last])?;
        let places = targets::read(&subject[last..], scope)?;
        let each = places.iter().map(|place| active(&tokens[verb..], place));
        return Some(each.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect());
    }
    // `Under § 1.2, 2(a) Scope, paragraph 1 is revised`: each heading but the last phrase narrows the scope.
    let mut start = 0;
    while let Some(length) = subject[start..].iter().position(|it| *it == Token::And) {
        let phrase = &subject[start..start + length];
        let is_heading = phrase
            .iter()
            .all(|it| matches!(it, Token::Entry(_) | Token::Section(..) | Token::Paragraph));
        let leads_to_comment =
            subject[start + length..].iter().any(|it| matches!(it, Token::Dotted(_)));
        if !(phrase.first() == Some(&Token::In) || start > 0 && is_heading && leads_to_comment) {
            break;
        }
        narrow(scope, phrase)?;
        start += length + 1;
    }
    passive(&tokens[start..], scope)
}

/// `Paragraph 1 is revised, and paragraph 2 is redesignated as paragraph 3 and revised`.
fn passive(mut tokens: &[Token], scope: &Target) -> Option<Vec<Clause>> {
    let mut clauses = Vec::new();
    while !tokens.is_empty() {
        let verb = tokens.iter().position(is_verb)?;
        let mut named = targets::read(trimmed(&tokens[..verb]), scope)?;
        if named.is_empty() {
            named.push(scope.clone());
        }
        tokens = tokens[verb..].strip_prefix(&[Token::Is]).unwrap_or(&tokens[verb..]);
        let count = clauses.len();
        while let [Token::Does(action), rest @ ..] = tokens {
            tokens = rest;
            if *action == Action::Redesignate {
                let rest = tokens.strip_prefix(&[Token::As])?;
                let ends =
                    (1..=rest.len()).filter(|at| rest.get(*at).is_none_or(|it| *it == Token::And));
                let (end, new) = ends
                    .filter_map(|end| Some((end, targets::read(&rest[..end], scope)?)))
                    .find(|(_, new)| new.len() == named.len())?;
                clauses.push(Clause::Moves(named.into_iter().zip(new.clone()).collect()));
                named = new;
                tokens = &rest[end..];
            } else {
                clauses.push(Clause::Provisions(*action, named.clone()));
            }
            match tokens {
                [] => {}
                [Token::And, rest @ ..] => tokens = rest,
                _ => return None,
            }
        }
        (clauses.len() > count).then_some(())?;
    }
    Some(clauses)
}

/// `Revising paragraph (a), and removing and reserving paragraph (b)`.
fn active(tokens: &[Token], scope: &Target) -> Option<Vec<Clause>> {
    let mut phrases = tokens.chunk_by(|_, next| !is_verb(next)).peekable();
    let mut clauses = Vec::new();
    let mut waiting = Vec::new();
    let mut last = Vec::new();
    while let Some(phrase) = phrases.next() {
        let [Token::Does(action), object @ ..] = phrase else { return None };
        let object = trimmed(object);
        if !quoted(object).0.is_empty() {
            let added = phrases
                .next_if(|it| it[0] == Token::Does(Action::Add) && it.contains(&Token::InItsPlace));
            let both = [object, added.map_or(&[], |it| trimmed(&it[1..]))].concat();
            clauses.push(words(*action, &both, scope)?);
            continue;
        }
        waiting.push(*action);
        if object.is_empty() && phrases.peek().is_some() {
            continue;
        }
        let mut sides = object.splitn(2, |it| *it == Token::As);
        let own = sides.next()?;
        let is_at_end = own.contains(&Token::AtEnd);
        let own = Vec::from_iter(
            own.iter().filter(|it| ![Token::AtEnd, Token::InItsPlace].contains(it)).cloned(),
        );
        let mut named = match &own[..] {
            [Token::It] => std::mem::take(&mut last),
            [] => vec![scope.clone()],
            _ => targets::read(&own, scope)?,
        };
        // Only `at the end` says where a new sentence goes.
        for target in named.iter_mut().filter(|_| is_at_end) {
            (target.extent == Extent::Sentence(String::new())).then_some(())?;
            target.extent = Extent::Sentence("last".into());
        }
        let mut new = sides.next();
        for action in waiting.drain(..) {
            if action == Action::Redesignate {
                let new = targets::read(new.take()?, scope).filter(|it| it.len() == named.len())?;
                clauses.push(Clause::Moves(named.into_iter().zip(new.clone()).collect()));
                named = new;
            } else {
                clauses.push(Clause::Provisions(action, named.clone()));
            }
        }
        (new.is_none() && !named.is_empty()).then_some(())?;
        last = named;
    }
    Some(clauses)
}

/// The quoted words that are no defined terms, each with the token before it, and the other tokens.
fn quoted(tokens: &[Token]) -> (Vec<(Option<&Token>, &str)>, Vec<Token>) {
    let mut words = Vec::new();
    let mut rest = Vec::new();
    let mut is_defining = false;
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Words(text) if !is_defining => words.push((tokens[..at].last(), text.as_str())),
            _ => rest.push(token.clone()),
        }
        is_defining = *token == Token::Definition
            || is_defining && matches!(token, Token::In | Token::And | Token::Words(_));
    }
    (words, rest)
}

/// `Removing “or” from the end of paragraph (a) and adding “and” in its place`.
fn words(action: Action, tokens: &[Token], scope: &Target) -> Option<Clause> {
    use Token::{After, AtEnd, Before, Everywhere, InItsPlace, It, With};
    let (words, mut place) = quoted(tokens);
    let has = |token| tokens.contains(&token);
    let own = |words: &str| Some(words.to_string());
    let r#where = (has(Everywhere).then_some(Occurrence::Everywhere))
        .or(has(AtEnd).then_some(Occurrence::End));
    let mut operation = Operation { r#where, ..Operation::default() };
    let is_beside = has(After) || has(Before);
    match (action, &words[..]) {
        (Action::Remove, [(_, old), (_, new)]) if (has(InItsPlace) || has(With)) && !is_beside => {
            operation.old = own(old);
            operation.new = own(new);
        }
        (Action::Remove, [(_, old)]) if !has(InItsPlace) && !has(With) && !is_beside => {
            operation.verb = Verb::Delete;
            operation.old = own(old);
        }
        (Action::Add, [(_, new), (Some(side @ (After | Before)), beside)]) => {
            operation.verb = Verb::Insert;
            operation.new = own(new);
            *(if **side == After {
                &mut operation.after_words
            } else {
                &mut operation.before_words
            }) = own(beside);
        }
        (Action::Add, [(_, new)]) if has(AtEnd) && !is_beside && !has(InItsPlace) => {
            operation =
                Operation { verb: Verb::Add, new: own(new), runs_on: true, ..Operation::default() };
        }
        _ => return None,
    }
    place.retain(|it| ![After, AtEnd, Before, Everywhere, InItsPlace, It, With].contains(it));
    let places = targets::read(trimmed(&place), scope)?;
    Some(Clause::Words(
        operation.into(),
        if places.is_empty() { vec![scope.clone()] } else { places },
    ))
}
