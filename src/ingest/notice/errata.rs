//! Reads corrigenda and errata sheets, which give the old wording and the new.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    instructions::{masked, without_law},
    operation::{Instruction, Operation},
    quotation::{unlabelled, unquoted},
    sentence::steps,
    wording::sentences,
};
use crate::model::{Paragraph, pattern, words::excerpt};

pub fn read(paragraphs: &[Paragraph]) -> Vec<Instruction> {
    static BLOCK: LazyLock<Regex> =
        pattern!(r"(?m)^([^\n]+?):?\s*\n\s*(?i:for|instead of)\s*:\s*(?:\|\s*)?");
    static READ: LazyLock<Regex> = pattern!(r"(?mi)^\s*read\s*:\s*(?:\|\s*)?");
    static LINE: LazyLock<Regex> = pattern!(
        r"^(?:[0-9]+\. )?(?:(.+?)[:,.—] ?)?(?i:for ⟦([0-9]+)⟧,? read|change ⟦([0-9]+)⟧ to|replace ⟦([0-9]+)⟧ (?:with|by)|⟦([0-9]+)⟧ should (?:read|be)) ⟦([0-9]+)⟧[.;]?$"
    );
    static VERB: LazyLock<Regex> =
        pattern!(r"(?i)\b(?:read|change|replace|delete|insert|add|omit|remove|should be)\b");
    let texts = Vec::from_iter(paragraphs.iter().filter_map(|it| it.content.text.as_deref()));
    let text = texts.join("\n\n");
    let law = text
        .lines()
        .find(|it| it.starts_with("Corrigendum to"))
        .and_then(|it| without_law(&masked(it).0).0);
    let mut found = Vec::new();
    let heads = Vec::from_iter(
        BLOCK.captures_iter(&text).filter_map(|it| Some((it.get(0)?, it.get(1)?.as_str()))),
    );
    for (at, (head, place)) in heads.iter().enumerate() {
        let body =
            &text[head.end()..heads.get(at + 1).map_or(text.len(), |(next, _)| next.start())];
        if let Some(read) = READ.find(body) {
            found.push(correction(
                place,
                &law,
                &unquoted(&body[..read.start()]),
                &unquoted(&body[read.end()..]),
            ));
        }
    }
    let mut unread = Vec::new();
    let lines = paragraphs.iter().flat_map(|it| {
        it.content.text.as_deref().unwrap_or_default().lines().map(move |line| (&it.id, line))
    });
    for (id, text) in lines.filter(|(_, line)| heads.is_empty() && VERB.is_match(line)) {
        let (line, quoted) = masked(text);
        let Some(parts) = LINE.captures(&line) else {
            let operation = Err(format!("it is not understood: {}", excerpt(text, 160)));
            unread.push(Instruction {
                id: id.clone(),
                law: law.clone(),
                at: Vec::new(),
                operation,
            });
            continue;
        };
        let words = Vec::from_iter(
            parts
                .iter()
                .skip(2)
                .flatten()
                .filter_map(|it| quoted.get(it.as_str().parse::<usize>().ok()?)),
        );
        if let [old, new] = words[..] {
            // A place that opens its line has been taken for that paragraph's own number.
            found.push(correction(parts.get(1).map_or(id, |it| it.as_str()), &law, old, new));
        }
    }
    if !found.is_empty() {
        found.extend(unread);
    }
    found
}

fn correction(place: &str, law: &Option<String>, old: &str, new: &str) -> Instruction {
    static PAGE: LazyLock<Regex> =
        pattern!(r"(?i)^(?:[0-9]+\. )?(?:on )?pages? [0-9]+(?: (?:and|to) [0-9]+)?,? ?");
    // The old words find the place, however a corrigendum counts its sentences.
    static COUNTED: LazyLock<Regex> = pattern!(
        r",? (?:\p{Ll}+(?:,| and) )*\p{Ll}+ (?:sentence|line)s?$|^(?:Erratum|Errata)\b.*?: "
    );
    let id = masked(&PAGE.replace(place, "")).0;
    let named = COUNTED.replace(&id, "").replace('§', "section");
    let named =
        if named.starts_with(char::is_numeric) { format!("section {named}") } else { named };
    let at = steps(&named, &[]);
    let lines = |text: &str| {
        Vec::from_iter(
            text.lines()
                .map(|it| unlabelled(it).trim_matches(['…', ' ']).to_string())
                .filter(|it| !it.is_empty()),
        )
    };
    let (old_lines, new_lines) = (lines(old), lines(new));
    let operation = match &at {
        None => Err(format!("its place is not understood: {}", excerpt(&id, 120))),
        Some(at) if old_lines.len() == new_lines.len() => {
            let differing = old_lines.into_iter().zip(new_lines).filter(|(old, new)| old != new);
            let replace = |(old, new): (String, String)| {
                // An ellipsis stands for words that stay.
                let (olds, news) = (
                    Vec::from_iter(old.split('…').map(str::trim)),
                    Vec::from_iter(new.split('…').map(str::trim)),
                );
                let parts = if olds.len() == news.len() {
                    Vec::from_iter(olds.into_iter().zip(news))
                } else {
                    vec![(&*old, &*new)]
                };
                let changed = parts.into_iter().filter(|(old, new)| old != new);
                Vec::from_iter(changed.map(|(old, new)| from_difference(old, new)).map(
                    |(old, new)| Operation {
                        at: at.clone(),
                        old: Some(old.into()),
                        new: Some(new.into()),
                        ..Operation::default()
                    },
                ))
            };
            Ok(differing.flat_map(replace).collect())
        }
        Some(at) => Ok(vec![Operation {
            at: at.clone(),
            old: Some(old_lines.join("\n\n")),
            new: Some(new_lines.join("\n\n")),
            ..Operation::default()
        }]),
    };
    Instruction { id, law: law.clone(), at: at.unwrap_or_default(), operation }
}

/// Both wordings without the sentences that open them alike, which may stand in an earlier subparagraph.
fn from_difference<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let starts = sentences(old).into_iter().map(|it| it.start);
    let start =
        starts.rev().find(|at| new.len() > *at && new.starts_with(&old[..*at])).unwrap_or(0);
    (&old[start..], &new[start..])
}
