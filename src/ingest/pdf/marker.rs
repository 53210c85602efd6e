//! What the start of a line looks like. The outline builder decides what its number means.

use crate::ingest::outline::lines::split_number;

/// What follows the number that `text` starts with, if it starts with one.
pub fn after_number(text: &str) -> Option<&str> {
    let (number, words) = split_number(text);
    (!number.is_empty()).then_some(words)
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
