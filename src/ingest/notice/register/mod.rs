//! Reads the amendatory instructions of the Federal Register.
//!
//! An instruction becomes `tokens`, those become `clauses` that name `targets`, and each clause takes
//! its new text from what the notice sets out. One unknown word leaves the instruction not understood.

mod clauses;
mod set_out;
mod targets;
mod tokens;

use std::sync::LazyLock;

use regex::Regex;

use super::{
    designations::Series,
    operation::{Notice, Operation, Subject, Unapplied},
};
use crate::{
    ingest::law::cfr::register::{self, Amendment},
    model::{Error, Paragraph, Result, pattern, words::excerpt},
};
use set_out::SetOut;
use targets::Target;

/// A longer instruction is not read.
const MAX_INSTRUCTION_BYTES: usize = 4000;

/// Whether a document, however it was outlined, has amendatory instructions.
pub fn is_notice(paragraphs: &[Paragraph]) -> bool {
    static INSTRUCTION: LazyLock<Regex> = pattern!(
        r"(?m)^(?:[0-9]+\. ?)?(?:The authority citation for (?:[0-9]+ CFR )?[Pp]art [0-9]+,? (?:continues|is revised) to read|(?:Section [0-9]+\.[0-9]+ is amended|Amend §\s[0-9]+\.[0-9]+) by )"
    );
    paragraphs.iter().filter_map(|it| it.content.text.as_ref()).any(|it| INSTRUCTION.is_match(it))
}

/// An instruction that others may lie beneath.
struct Level {
    label: String,
    series: Option<Series>,
    /// None if it is not understood.
    scope: Option<Target>,
    from: Option<String>,
}

/// The operations that a document's XML aims at the subject's parts.
pub fn read(source: &str, subject: &Subject) -> Result<Notice> {
    let amendments = register::read(source)?;
    let (title, parts) = parts_of(subject);
    let mut notice = Notice::default();
    let mut others = Vec::new();
    let mut ids = std::collections::HashSet::new();
    for (at, amendment) in amendments.iter().enumerate() {
        // Several numbered instructions may share the text that follows the last.
        let text =
            amendments[at..].iter().take(4).find(|it| it.sets_out_text()).unwrap_or(amendment);
        for (label, target, outcome) in instructions(amendment, &mut SetOut::new(amendment, text)) {
            let is_other_title = title
                .as_ref()
                .is_some_and(|it| *it != amendment.title && !amendment.title.is_empty());
            if is_other_title || !parts.is_empty() && !parts.contains(&target.part) {
                others.push(
                    format!("{} CFR part {}", amendment.title, target.part).trim().to_string(),
                );
                continue;
            }
            // Each agency that shares a notice counts from 1.
            let repeats = (2..).map(|it| format!("{label}-{it}"));
            let id = [label.clone()]
                .into_iter()
                .chain(repeats)
                .find(|it| ids.insert(it.clone()))
                .unwrap_or(label);
            match outcome {
                Ok(operations) => notice.operations.extend(
                    operations.into_iter().map(|it| Operation { instruction: id.clone(), ..it }),
                ),
                Err(why) => notice.unread.push(Unapplied {
                    instruction: id,
                    why,
                    address: None,
                    at: target.steps(),
                }),
            }
        }
    }
    if ids.is_empty() {
        others.sort();
        others.dedup();
        return Err(Error::input(match others.is_empty() {
            true => "no amending instruction was found".into(),
            false => format!(
                "the notice amends {}, and {} is none of those",
                others.join(", "),
                subject.names[0]
            ),
        }));
    }
    Ok(notice)
}

/// The title and the parts of the CFR that a source holds, as far as its ids and its names tell.
fn parts_of(subject: &Subject) -> (Option<String>, Vec<String>) {
    static NAME: LazyLock<Regex> = pattern!(r"(?i)\b([0-9]+)[ -]?CFR\b[ -]?(?:part )?([0-9]+)?");
    static ID: LazyLock<Regex> = pattern!(r"^(?:part-([0-9]+[a-z]?)$|([0-9]+[a-z]?)\.[0-9])");
    let named = subject.names.iter().find_map(|it| NAME.captures(it));
    let own = subject.ids.iter().filter_map(|it| ID.captures(it)?.iter().skip(1).flatten().next());
    let mut parts = Vec::from_iter(own.map(|it| it.as_str().to_string()));
    parts.extend(named.as_ref().and_then(|it| it.get(2)).map(|it| it.as_str().into()));
    parts.dedup();
    let title = subject.ids.iter().find_map(|it| it.strip_prefix("title-")).map(String::from);
    (named.map(|it| it[1].into()).or(title), parts)
}

type Outcome = std::result::Result<Vec<Operation>, String>;

/// Each instruction that does more than lead into others: its number, what it is aimed at, and what it does.
fn instructions(amendment: &Amendment, set_out: &mut SetOut) -> Vec<(String, Target, Outcome)> {
    static OPENING: LazyLock<Regex> = pattern!(
        r"^⟨?(?:(?:([0-9]+[a-z]?|[A-Za-z]{1,2}|[ivx]+)\.|\((\w{1,4})\) ) ?)?(?:Effective (\p{Lu}\p{Ll}+) ([0-9]{1,2}), ([0-9]{4}), )?"
    );
    let part = Target { part: amendment.part.clone(), ..Target::default() };
    let mut open: Vec<Level> = Vec::new();
    let mut found = Vec::new();
    let mut is_renumbering_lost = false;
    for (at, line) in amendment.instructions.iter().enumerate() {
        let Some(opening) = OPENING.captures(line) else { continue };
        let label = opening.get(1).or(opening.get(2)).map_or("", |it| it.as_str());
        let words = &line[opening[0].len()..];
        let (depth, series) = level_of(label, &open);
        open.truncate(depth);
        let from = opening
            .get(3)
            .map(|month| format!("{} {} {}", &opening[4], month.as_str(), &opening[5]));
        let from = from.or(open.last().and_then(|it| it.from.clone()));
        let outer = open.last().map_or(Some(part.clone()), |it| it.scope.clone());
        let known = open.iter().rev().find_map(|it| it.scope.clone());
        let mut scope = known.unwrap_or(part.clone());
        let shown = excerpt(&words.replace(['⟨', '⟩'], " "), 160);
        let clauses = match tokens::read(words) {
            _ if outer.is_none() => Err("what it lies within is not understood".into()),
            Err(word) => Err(format!("‘{word}’ is not understood in: {shown}")),
            Ok(tokens) => (words.len() <= MAX_INSTRUCTION_BYTES)
                .then(|| clauses::read(&tokens, &mut scope))
                .flatten()
                .ok_or(format!("it is not understood: {shown}")),
        };
        let next = amendment.instructions.get(at + 1);
        // `Appendix A is revised as follows:` may only lead into a list.
        let leads_in = next.is_some() && words.ends_with("is revised as follows:");
        let aimed = clauses.iter().flatten().find_map(clauses::Clause::target).cloned();
        let own = if leads_in { aimed.clone().unwrap_or(scope.clone()) } else { scope.clone() };
        open.push(Level {
            label: label.into(),
            series,
            scope: clauses.is_ok().then_some(own),
            from: from.clone(),
        });
        let outcome = match clauses {
            Ok(clauses) if leads_in || clauses.is_empty() && next.is_some() => continue,
            Ok(clauses) if clauses.is_empty() => {
                Err(format!("it does not say what changes: {shown}"))
            }
            Ok(_) if is_renumbering_lost => {
                Err("it follows a redesignation that is not understood".into())
            }
            Ok(clauses) => set_out.operations(clauses),
            Err(why) => Err(why),
        };
        is_renumbering_lost |= outcome.is_err()
            && scope.entry.is_none()
            && scope.section.is_some()
            && words.contains("edesignat");
        let dated = |operations: Vec<Operation>| {
            operations.into_iter().map(|it| Operation { from: from.clone(), ..it }).collect()
        };
        let labels =
            open.iter().map(|it| if it.label.is_empty() { "unnumbered" } else { &it.label });
        found.push((Vec::from_iter(labels).join("."), aimed.unwrap_or(scope), outcome.map(dated)));
    }
    found
}

/// How many open instructions the one with this label lies beneath, and the series that it is counted in.
fn level_of(label: &str, open: &[Level]) -> (usize, Option<Series>) {
    let all = [Series::Roman, Series::Letter, Series::Capital, Series::Digit];
    let step = |at: usize| {
        let series = open[at].series?;
        series.value(label)?.checked_sub(series.value(&open[at].label)?).filter(|it| *it > 0)
    };
    let inner = || (1..open.len()).rev();
    let opened = all.into_iter().find(|it| it.value(label) == Some(1));
    // `i.` after `h.` is a letter, and a list may skip some of its own, but not from `a.` to `ii.`.
    let continued = inner().find(|at| step(*at) == Some(1));
    let skipping = inner()
        .filter(|at| opened.is_none() && step(*at).is_some_and(|it| it < 20))
        .min_by_key(|at| step(*at));
    match continued.or(skipping) {
        Some(at) => (at, open[at].series),
        None if open.last().is_some_and(|it| it.label.is_empty()) && open.len() > 1 => {
            (open.len() - 1, opened)
        }
        None => (open.len(), opened.or(all.into_iter().find(|it| it.value(label).is_some()))),
    }
}
