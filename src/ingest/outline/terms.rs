//! Definitions that the format does not mark.

use std::sync::LazyLock;

use regex::Regex;

use super::unit::is_title;
use crate::model::pattern;

/// True for the title of a section that defines terms.
pub fn is_glossary(title: &str) -> bool {
    static TITLE: LazyLock<Regex> = pattern!(
        r"(?i)\b(d[eé]finitions|defined terms|glossary|glossaire|glossar|terminology|interpretation|begriffsbestimmungen|definiciones)\b"
    );
    is_title(title) && TITLE.is_match(title)
}

/// The term that `text` defines. `“Term” means` is evident anywhere, `Term:` only in a glossary.
pub fn defined(text: &str, in_glossary: bool) -> Option<&str> {
    static QUOTED: LazyLock<Regex> = pattern!(
        r#"^(?:(?:An?|The)(?: term)? )?["“‘'«„]\s*([^"“”»]+?)\s*["”’'»“][:,]?\s+((?:shall )?(?:means?|ha(?:s|ve) the meaning|refers? to)\b)?"#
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
