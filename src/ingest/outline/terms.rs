//! Definitions that the format does not mark.

use std::sync::LazyLock;

use regex::Regex;

use super::unit::is_title;
use crate::model::{pattern, vocabulary::List};

/// True for the title of a section that defines terms.
pub fn is_glossary(title: &str) -> bool {
    let words = || title.split(|ch: char| !ch.is_alphabetic()).filter(|word| !word.is_empty());
    let pairs = words().zip(words().skip(1)).map(|(first, second)| format!("{first} {second}"));
    is_title(title) && words().map(String::from).chain(pairs).any(|it| List::Definitions.has(&it))
}

/// The term that `text` defines. `“Term” means` is evident anywhere, `Term:` only in a glossary.
pub fn defined(text: &str, in_glossary: bool) -> Option<&str> {
    static QUOTED: LazyLock<Regex> = pattern!(
        r#"^(?:(?:An?|The)(?: term)? )?["“‘'«„]\s*([^"“”»]+?)\s*["”’'»“][:,]?(?:\s+|—)((?:(?:in relation to|subject to|in respect of|or|and|when used|\()[^.;]*?)?(?:shall )?(?:means?|includes?|ha(?:s|ve) the (?:same )?meaning|refers? to)\b|—$)?"#
    );
    static LISTED: LazyLock<Regex> =
        pattern!(r"^(\w[^:;|]*?)(?::\s|\s[-–—|]\s|—|\s(?:means|shall mean)\b)");
    static ASIDE: LazyLock<Regex> =
        pattern!(r"(?i)^(notes?|examples?|see|source|table|figure)\b|\. ");
    let head = &text[..text.floor_char_boundary(160)];
    let term = match QUOTED.captures(head) {
        Some(found) if in_glossary || found.get(2).is_some() => found.get(1)?.as_str(),
        _ if in_glossary => LISTED.captures(head)?.get(1)?.as_str(),
        _ => return None,
    };
    let is_name = term.split_whitespace().count() <= 8 && term.contains(char::is_alphabetic);
    (is_name && !ASIDE.is_match(term)).then(|| term.trim_end_matches([',', ' ']))
}
