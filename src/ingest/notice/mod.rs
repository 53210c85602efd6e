//! What does a notice tell its reader to change?
//!
//! `instructions` and `errata` read a notice's paragraphs into [`Operation`]s, and a [`Draft`] applies
//! those to a source's text. Neither guesses: what is not understood, or does not fit, is named.

mod annexes;
mod dates;
mod designations;
mod draft;
mod edits;
mod errata;
mod instructions;
mod operation;
mod pieces;
mod places;
mod quotation;
mod register;
mod sentence;
mod stars;
mod tables;
#[cfg(test)]
mod tests;
mod wording;

use std::{path::PathBuf, sync::LazyLock};

use regex::Regex;

pub use draft::{Change, Draft, INSTRUCTIONS_APART};
pub use operation::{Notice, Operation, Subject, Unapplied};
pub use wording::is_row;

use dates::Starts;

use super::{Options, files, law::cfr::register::is_register, read_edition, read_text};
use crate::model::{Error, Paragraph, Result, pattern};

/// Whether a document is mainly instructions to amend another.
pub fn is_notice(paragraphs: &[Paragraph]) -> bool {
    let instructions = instructions::read(paragraphs);
    let understood = instructions.iter().filter(|it| it.operation.is_ok());
    let amending =
        std::collections::HashSet::<&str>::from_iter(instructions.iter().map(|it| it.id.as_str()));
    let enacting = paragraphs.iter().filter(|it| it.id.starts_with(char::is_numeric)).count();
    register::is_notice(paragraphs)
        || !errata::read(paragraphs).is_empty() && enacting < 3
        || understood.count() > 0 && amending.len() * 4 >= enacting
}

/// Whether this is one file of operations, and no notice.
pub fn is_operations(files: &[PathBuf]) -> bool {
    matches!(files, [file] if files::extension(file) == "toml")
}

/// The operations that a notice, or a file of operations, aims at one source.
pub fn read(files: &[PathBuf], options: &Options, subject: &Subject) -> Result<Notice> {
    if is_operations(files) {
        let file = &files[0];
        return Notice::parse(&read_text(file)?).map_err(|error| error.at(file.display()));
    }
    if let [file] = files
        && let Some(xml) = read_text(file).ok().filter(|it| is_register(it))
    {
        return register::read(&xml, subject).map_err(|error| error.at(file.display()));
    }
    let document = read_edition(files, &Options { accept_outline: true, ..options.clone() })?;
    from_paragraphs(&document.paragraphs, subject)
}

fn from_paragraphs(paragraphs: &[Paragraph], subject: &Subject) -> Result<Notice> {
    let mut found = errata::read(paragraphs);
    let corrects = !found.is_empty();
    if !corrects {
        found = instructions::read(paragraphs);
    }
    if found.is_empty() {
        return Err(Error::input("no amending instruction was found").with_hint(
            "write the operations in a TOML file, or `knowable load` it as a document",
        ));
    }
    let mut laws = Vec::from_iter(found.iter().filter_map(|it| it.law.as_deref()));
    laws.sort_unstable();
    laws.dedup();
    let ours = aimed_at(&laws, subject)?.map(String::from);
    let mut starts = if corrects { Starts::default() } else { Starts::read(paragraphs) };
    let mut notice =
        Notice { corrects, unread: std::mem::take(&mut starts.unread), ..Notice::default() };
    for it in found.into_iter().filter(|it| it.law.is_none() || it.law == ours) {
        match it.operation.and_then(|operations| Ok((operations, starts.of(&it.id)?))) {
            Ok((operations, from)) => {
                notice.operations.extend(operations.into_iter().map(|operation| Operation {
                    instruction: it.id.clone(),
                    from: from.clone(),
                    ..operation
                }))
            }
            Err(why) => {
                notice.unread.push(Unapplied { instruction: it.id, why, address: None, at: it.at })
            }
        }
    }
    Ok(notice)
}

/// Which of the laws that a notice amends is the subject.
fn aimed_at<'a>(laws: &[&'a str], subject: &Subject) -> Result<Option<&'a str>> {
    static NUMBER: LazyLock<Regex> = pattern!(r"\b[0-9]{1,4}/[0-9]{1,4}\b");
    static TITLE: LazyLock<Regex> =
        pattern!(r"(?i)\b(?:regulation|directive|decision)\b[^0-9]{0,24}([0-9]{1,4}/[0-9]{1,4})");
    // A title goes on to name the laws that it amends itself, so only its first number is its own.
    let named = subject.names.iter().find_map(|it| NUMBER.find(it)).map(|it| it.as_str());
    let own = named.or_else(|| Some(TITLE.captures(&subject.opening)?.get(1)?.as_str()));
    let plain = |text: &str| {
        String::from_iter(text.to_lowercase().chars().filter(|ch| ch.is_alphanumeric()))
    };
    let is_ours = |law: &&&str| match NUMBER.is_match(law) {
        true => own == Some(**law),
        false => {
            subject.names.iter().chain([&subject.opening]).any(|it| plain(it).contains(&plain(law)))
        }
    };
    match (laws.iter().find(is_ours), laws) {
        (Some(law), _) => Ok(Some(law)),
        (None, []) => Ok(None),
        (None, [only]) if own.is_none() || !NUMBER.is_match(only) => Ok(Some(only)),
        _ => Err(Error::input(format!(
            "the notice amends {}, and none is known to be {}",
            laws.join(", "),
            subject.names[0]
        ))
        .with_hint("if one is, give the source that name with `knowable alias`")),
    }
}
