//! What the start of a line looks like. The outline builder decides what its number means.

use std::sync::LazyLock;

use regex::Regex;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\(?(\d{1,3}[a-z]?|[a-zA-Z]{1,2}|[ivxl]{1,6}|[IVXL]{1,6})\)",
        r"(\d{1,3}[a-zA-Z]?|[a-zA-Z]|[ivxl]{1,6}|[IVXL]{1,6})\.",
        r"([A-Z]\.?)?\d{1,3}(\.\d{1,3})+[a-zA-Z]?\.?",
        r"\[\d{1,3}\]",
        r"(§+ ?|(?i:article|artikel|artículo|art\.|section|sec\.|chapter|part|title|annex|appendix|schedule|clause|rule) )(\d[\w.-]*|[IVXLC]+\.?|[A-Z]\.?):?",
        r"\d{1,3}",
    ];
    Regex::new(&format!("^(?:{})(?: |$)", forms.join("|"))).expect("a valid pattern")
});

/// What follows the number that `text` starts with, if it starts with one.
pub fn after_number(text: &str) -> Option<&str> {
    Some(&text[NUMBER.find(text)?.end()..])
}

/// What follows the bullet that `text` starts with, if it starts with one.
pub fn after_bullet(text: &str) -> Option<&str> {
    let is_bullet = |ch| "•◦▪▫■□●○‣⁃∙·➢►".contains(ch) || ('\u{e000}'..='\u{f8ff}').contains(&ch);
    text.strip_prefix(is_bullet).map(str::trim_start)
}

/// Whether `text` is a bullet only where it stands apart from the words after it.
pub fn is_weak_bullet(text: &str) -> bool {
    matches!(text, "-" | "–" | "—" | "*" | "o" | "\u{fffd}")
}

/// Whether `text` is a number or a bullet and nothing else.
pub fn is_marker(text: &str) -> bool {
    is_weak_bullet(text) || after_bullet(text).or_else(|| after_number(text)) == Some("")
}
