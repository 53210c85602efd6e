//! Lets provisions that are numbered in Roman numerals be cited in figures.

use std::collections::BTreeSet;

use crate::model::{Address, Paragraph, roman::from_roman};

/// Gives `II` and `II(1)` the aliases `2` and `2(1)`, unless a figure is already a number here.
pub fn alias_in_figures(paragraphs: &mut [Paragraph]) {
    let values = BTreeSet::from_iter(paragraphs.iter().filter_map(|it| numeral(&it.id)));
    // With no neighbour, `C`, `I` or `V` is a letter.
    let counts = |value: &u32| values.contains(&(value - 1)) || values.contains(&(value + 1));
    let figures =
        BTreeSet::from_iter(paragraphs.iter().filter_map(|it| split(&it.id).0.parse::<u32>().ok()));
    for paragraph in paragraphs {
        let (head, rest) = split(&paragraph.id);
        if let Some(value) = numeral(head).filter(|it| counts(it) && !figures.contains(it)) {
            paragraph.aliases.extend(Address::clean_paragraph(&format!("{value}{rest}")).ok());
        }
    }
}

fn numeral(id: &str) -> Option<u32> {
    from_roman(id).filter(|_| id.chars().all(|ch| ch.is_ascii_uppercase()))
}

/// An id's first step, and the rest.
fn split(id: &str) -> (&str, &str) {
    id.split_at(id.find(|ch: char| !ch.is_alphanumeric()).unwrap_or(id.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Content;

    fn aliases(ids: &str) -> String {
        let paragraph = |id: &str| Paragraph::new(id, Content::text("Words."));
        let mut paragraphs = Vec::from_iter(ids.split(' ').map(paragraph));
        alias_in_figures(&mut paragraphs);
        Vec::from_iter(paragraphs.into_iter().flat_map(|it| it.aliases)).join(" ")
    }

    #[test]
    fn only_numerals_in_a_series_get_figures_and_only_free_ones() {
        assert_eq!(aliases("I II II(1) II/section-1 IV V C"), "1 2 2(1) 2/section-1 4 5");
        assert_eq!(aliases("A B C H I J V1 V2 i ii"), "");
        assert_eq!(aliases("I II II(1) 2.1"), "1");
    }
}
