//! Paragraph ids for what its publisher did not number, and for numbers used twice.

use std::collections::{HashMap, HashSet};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const MAX_SLUG_CHARS: usize = 64;

/// A heading's words in lower case, joined by hyphens: `Who's in Scope?` gives `whos-in-scope`.
///
/// Letters of every script are kept. A long heading is cut between words, and one with no letter
/// or digit gives `untitled`.
pub fn slug(text: &str) -> String {
    let mut slug = String::new();
    let mut length = 0;
    let mut gap = false;
    for ch in text.chars().flat_map(char::to_lowercase).nfkc().flat_map(char::to_lowercase) {
        if matches!(ch, '\'' | '’' | 'ʼ' | '\u{ad}' | '\u{200b}') {
            continue;
        }
        if !ch.is_alphanumeric() && !is_combining_mark(ch) {
            gap = !slug.is_empty();
            continue;
        }
        length += 1 + usize::from(gap);
        if length > MAX_SLUG_CHARS {
            if let Some(word) = slug.rfind('-').filter(|_| !gap) {
                slug.truncate(word);
            }
            break;
        }
        if std::mem::take(&mut gap) {
            slug.push('-');
        }
        slug.push(ch);
    }
    if slug.is_empty() { "untitled".into() } else { slug }
}

/// Hands out each id once.
#[derive(Debug, Default)]
pub struct Unique {
    taken: HashSet<String>,
    /// The last suffix tried for each id, so that many repeats stay cheap.
    repeats: HashMap<String, usize>,
}

impl Unique {
    /// `id` the first time, then `id-2`, `id-3` and so on, skipping any that are taken.
    pub fn claim(&mut self, id: &str) -> String {
        let mut free = id.to_string();
        while !self.taken.insert(free.clone()) {
            let repeat = self.repeats.entry(id.to_string()).or_insert(1);
            *repeat += 1;
            free = format!("{id}-{repeat}");
        }
        free
    }

    pub fn set_free(&mut self, id: &str, free: bool) {
        self.repeats.remove(id);
        _ = if free { self.taken.remove(id) } else { self.taken.insert(id.into()) };
    }

    /// True if `id` has been handed out.
    pub fn contains(&self, id: &str) -> bool {
        self.taken.contains(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_keep_the_letters_of_any_script() {
        for (heading, expected) in [
            (" Who’s in Scope? ", "whos-in-scope"),
            ("PRE\u{301}AMBULE", "préambule"),
            ("適用範囲 / Deﬁnitions", "適用範囲-definitions"),
            ("हिन्दी", "हिन्दी"),
            ("* * *", "untitled"),
        ] {
            assert_eq!(slug(heading), expected);
        }
    }

    #[test]
    fn long_slugs_are_cut_between_words() {
        assert_eq!(slug(&"abcdefghi ".repeat(50)), ["abcdefghi"; 6].join("-"));
        assert_eq!(slug(&"é".repeat(500)).chars().count(), MAX_SLUG_CHARS);
    }

    #[test]
    fn repeats_skip_ids_that_are_taken() {
        let mut ids = Unique::default();
        let claimed = ["a", "a-2", "a", "a", "a-2"].map(|id| ids.claim(id));
        assert_eq!(claimed, ["a", "a-2", "a-3", "a-4", "a-2-2"]);
        assert!(ids.contains("a-4") && !ids.contains("a-5"));
    }
}
