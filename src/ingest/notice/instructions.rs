//! Finds the instructions of an EU or Commonwealth notice, and the law and the place that each is aimed at.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::{
    annexes,
    operation::Instruction,
    quotation,
    sentence::{Reading, Sentence, steps},
};
use crate::model::{Paragraph, pattern, words::excerpt};

/// What the instructions within a paragraph are aimed at.
#[derive(Clone, Default)]
struct Aim {
    law: Option<String>,
    at: Vec<String>,
    /// They amend another language's text.
    is_foreign: bool,
    is_lost: bool,
    /// It says `as follows`, so each of its items is an instruction.
    is_list: bool,
}

/// `text` with each quotation replaced by its number, and those quotations.
pub fn masked(text: &str) -> (String, Vec<String>) {
    static QUOTED: LazyLock<Regex> = pattern!(r#"‘((?:[^’]|’\w)*)’|“([^”]*)”|"([^"]*)""#);
    let mut quoted = Vec::new();
    let masked = QUOTED.replace_all(text, |found: &Captures| {
        quoted.push(found.iter().skip(1).flatten().next().map_or("", |it| it.as_str()).to_string());
        format!("⟦{}⟧", quoted.len() - 1)
    });
    (Vec::from_iter(masked.split_whitespace()).join(" "), quoted)
}

/// The law that `words` name, and the words without it.
pub fn without_law(words: &str) -> (Option<String>, String) {
    static LAW: LazyLock<Regex> = pattern!(
        r"(?:\b(?:of|to|[Ii]n) )?(?:(?:(?:Council|Commission|Delegated|Implementing) )*(?:Regulation|Directive|Decision) (?:\([A-Za-z, ]+\) )?(?:No\.? )?(?<number>[0-9]+/[0-9]+)(?:/[A-Z]+)?(?: of the European Parliament and of the Council)?|[Tt]he (?<name>principal Act|(?:\p{Lu}[\w’'-]* |\([^()]+\) |and |of )+Act,? [0-9]{4}|[0-9]{4} Act|Act of [0-9]{4})(?: \[[^\]]*\]| \(c\. ?[0-9]+\))?(?:, which is referred to as [^,]*,)?)"
    );
    let Some(found) = LAW.captures(words) else { return (None, words.into()) };
    let law = found.name("number").or(found.name("name")).map(|it| it.as_str().to_string());
    (law, Vec::from_iter(LAW.replace(words, " ").split_whitespace()).join(" ").replace(" ,", ","))
}

/// The name in `The Travel Handbook is amended as follows`, for a text that is no act.
fn titled_text(words: &str) -> Option<String> {
    static TITLED: LazyLock<Regex> = pattern!(
        r"^The (\p{Lu}[\w’'-]*(?: (?:[\p{Lu}0-9][\w’'-]*|of|and|for))*) (?:is|are) (?:hereby )?amended as follows:?$"
    );
    let name = &TITLED.captures(words)?[1];
    // `The Annex` is a place in a law.
    steps(name, &[]).is_none().then(|| name.into())
}

pub fn read(paragraphs: &[Paragraph]) -> Vec<Instruction> {
    static AMENDS: LazyLock<Regex> = pattern!(
        r"\b(?:is|are|shall be) (?:hereby |further )?(?:amended|corrected|replaced|deleted|inserted|added|renumbered|repealed)\b|\b(?:substitut|insert|omit|delet)(?:e|ing)?\b"
    );
    static BREAK: LazyLock<Regex> = pattern!(
        r#"(?:follow(?:s|ing)[^:\n‘“]{0,80}|insert|substitute)[:—–]\s*(?:[‘“"]|\n)|\n\s*[‘“]"#
    );
    let mut aims: HashMap<&str, Aim> = HashMap::new();
    let mut found: Vec<Instruction> = Vec::new();
    let mut last_law: Option<String> = None;
    // The instruction that points at each annex of the notice, until that annex gives one of its own.
    let mut pointers: Vec<Instruction> = Vec::new();
    let mut quoted_until = 0;
    for (at, paragraph) in paragraphs.iter().enumerate() {
        let id = paragraph.id.as_str();
        if at < quoted_until
            || ["recital-", "preamble", "note-", "header", "title", "closing", "signatures"]
                .iter()
                .any(|it| id.starts_with(it) && !id.starts_with("title-"))
        {
            continue;
        }
        let mut aim =
            paragraph.parent.as_deref().and_then(|it| aims.get(it)).cloned().unwrap_or_default();
        let is_listed = std::mem::take(&mut aim.is_list) && id.ends_with(')');
        if id.starts_with("annex") && aim.law.is_none() {
            let is_named = |it: &&Instruction| {
                it.operation.as_ref().is_err_and(|why| {
                    why.to_lowercase()
                        .replace(' ', "-")
                        .contains(&format!("{}-to-this", id.to_lowercase()))
                })
            };
            aim.law = pointers.iter().find(is_named).and_then(|it| it.law.clone());
        }
        let text = paragraph.content.text.as_deref().unwrap_or_default();
        let cut = BREAK.find(text).map_or(text.len(), |it| {
            it.start() + it.as_str().find([':', '—', '–', '\n']).unwrap_or(0)
        });
        let (head, quotation) = text.split_at(cut);
        let quotation = quotation.trim_start_matches([':', '—', '–', '\n', ' ']);
        let (quotation, taken) = quotation::completed(quotation, &paragraphs[at..]);
        let quotation = quotation.as_str();
        quoted_until = at + 1 + taken;
        let has_children =
            paragraphs.get(at + 1).is_some_and(|it| it.parent.as_deref() == Some(id));
        // A title may stand above it, and a line such as `X is amended as follows:` too.
        let lines = Vec::from_iter(head.lines().filter(|it| !it.trim().is_empty()).map(masked));
        let mut units =
            Vec::from_iter(lines.iter().enumerate().map(|(at, line)| {
                (line.clone(), if at + 1 == lines.len() { quotation } else { "" })
            }));
        if let Some((first, _)) = quotation
            .split_once('\n')
            .filter(|(first, _)| AMENDS.is_match(first) && !first.starts_with(['‘', '“', '"']))
        {
            units.last_mut().into_iter().for_each(|it| it.1 = "");
            units.push((masked(first), quotation[first.len()..].trim_start()));
        }
        let count = units.len();
        for (place, ((words, quoted), quotation)) in units.into_iter().enumerate() {
            let titled = aim.law.is_none().then(|| titled_text(&words)).flatten();
            let (law, words) = match without_law(&words) {
                (None, _) if titled.is_some() => (titled, "is amended as follows".into()),
                other => other,
            };
            let words = words
                .trim_end_matches(" and")
                .trim_end_matches([':', ';', '.', ',', '—', '–', ' ']);
            // A title such as `Amendments to X` may be all that names the law.
            let is_title =
                law.is_some() && ["Amendment", "Correction"].contains(&words.trim_end_matches('s'));
            let words = if is_title { "" } else { words };
            let is_within = aim.law.is_some();
            let is_scope = is_title
                || has_children
                    && place + 1 == count
                    && (is_within || law.is_some())
                    && steps(words, &quoted).is_some();
            let is_due = is_listed && count == 1 && !has_children;
            if !(AMENDS.is_match(words) && (law.is_some() || is_within) || is_scope || is_due) {
                continue;
            }
            if let Some(law) = law {
                let is_short = law == "principal Act"
                    || law.starts_with(char::is_numeric) && !law.contains('/')
                    || law.starts_with("Act of");
                let law = if is_short { last_law.clone().unwrap_or(law) } else { law };
                if aim.law.as_ref() != Some(&law) {
                    aim = Aim { law: Some(law), ..Aim::default() };
                }
                last_law.clone_from(&aim.law);
            }
            aim.is_foreign |= words.contains("language text") && !words.contains("English")
                || words.contains("not concern the English");
            let sentence = Sentence { quoted: &quoted, quotation, outer: &aim.at };
            let annexed =
                || annexes::read(words, paragraphs).map(|it| Reading::Operations(vec![it]));
            let read = if aim.is_lost { None } else { annexed().or_else(|| sentence.read(words)) };
            let operation = match read {
                _ if aim.is_foreign => continue,
                Some(Reading::Scope(at)) => {
                    (aim.at, aim.is_list) = (at, words.contains("as follows"));
                    continue;
                }
                Some(Reading::Operations(operations)) => {
                    Ok(operations.into_iter().map(annexes::whole).collect())
                }
                None if aim.is_lost => Err("what it lies within is not understood".into()),
                None => Err(format!(
                    "it is not understood: {}",
                    excerpt(&unmasked(words, &quoted), 160)
                )),
            };
            let subject =
                AMENDS.split(words).next().and_then(|it| steps(it, &quoted)).unwrap_or_default();
            aim.is_lost |= operation.is_err() && has_children && words.contains("as follows");
            let instruction = Instruction {
                id: id.into(),
                law: aim.law.clone(),
                at: [&aim.at[..], &subject].concat(),
                operation,
            };
            let is_pointer = words.contains("amended")
                && (words.contains("in accordance with") || words.contains("as set out in"));
            if is_pointer { &mut pointers } else { &mut found }.push(instruction);
        }
        aims.insert(id, aim);
    }
    pointers.retain(|pointer| {
        let adds = pointer
            .operation
            .as_ref()
            .is_err_and(|why| why.contains("added") || why.contains("replaced"));
        adds || !found.iter().any(|it| it.id.starts_with("annex") && it.law == pointer.law)
    });
    found.extend(pointers);
    found
}

fn unmasked(words: &str, quoted: &[String]) -> String {
    quoted
        .iter()
        .enumerate()
        .fold(words.into(), |words, (at, it)| words.replace(&format!("⟦{at}⟧"), &format!("‘{it}’")))
}
