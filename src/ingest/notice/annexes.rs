//! Instructions whose new text is one of the notice's own annexes.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    operation::{Operation, Verb},
    quotation::{unquoted, with_items},
};
use crate::model::{Paragraph, pattern};

/// `Annex IV is replaced by the text in Annex II to this Regulation`, and the ways of adding one.
pub fn read(words: &str, paragraphs: &[Paragraph]) -> Option<Operation> {
    static OWN: LazyLock<Regex> = pattern!(
        r"(?:(?:[Tt]he text|as) (?:(?:set out|appearing) )?in )?(?:[Tt]he )?Annex(?: ([IVXL]+))? to this \p{Lu}\w+"
    );
    static SENTENCE: LazyLock<Regex> = pattern!(
        r"^(?:(?:[Tt]he )?(?<replaced>Annex(?: [IVXL]+[a-z]?)?) is replaced by ⟦⟧|⟦⟧ is (?:added|inserted) as (?<as>Annex [IVXL]+[a-z]?)|(?<added>Annex [IVXL]+[a-z]?)(?:,? (?:the text of which is set out in )?⟦⟧,? is (?:added|inserted)| is (?:added|inserted) ⟦⟧))$"
    );
    static LABEL: LazyLock<Regex> = pattern!(r"(?i)^annex(?:\s[IVXL]+[a-z]?)?\n");
    let own = OWN.captures(words)?;
    let id = own.get(1).map_or("annex".into(), |it| format!("annex-{}", it.as_str()));
    let at = paragraphs.iter().position(|it| it.id == id)?;
    let start = paragraphs[at].content.text.as_deref().unwrap_or_default();
    let text = unquoted(with_items(start, &paragraphs[at..]).0.trim());
    let text = LABEL.replace(&text, "");
    let sentence = OWN.replace(words, "⟦⟧");
    let found = SENTENCE.captures(&sentence).filter(|_| !text.trim().is_empty())?;
    Some(match found.name("replaced") {
        Some(old) => Operation {
            at: vec![old.as_str().into()],
            new: Some(text.into()),
            ..Operation::default()
        },
        None => {
            let label = found.name("as").or(found.name("added"))?.as_str();
            Operation {
                verb: Verb::Insert,
                new: Some(format!("{label}\n{text}")),
                ..Operation::default()
            }
        }
    })
}
