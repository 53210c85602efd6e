//! Whether a quote is true to its source.

use super::Figures;
use crate::model::typography::fold;

/// Whether `quote` stands in `text`, typography aside, cutting no word or number short.
pub fn quotes(text: &str, quote: &str) -> bool {
    let mut figures = Figures::default();
    figures.add(text);
    figures.strangers(quote).is_empty()
        && (stands_in(quote.trim(), text) || stands_in(&fold(quote), &fold(text)))
}

fn stands_in(quote: &str, text: &str) -> bool {
    /// Whether the text beyond an edge of the quote carries on its word or number.
    fn carries_on(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
        match (edge, beyond.next()) {
            (Some(edge), Some('.' | ',')) => {
                edge.is_numeric() && beyond.next().is_some_and(char::is_numeric)
            }
            // Scripts without spaces have no word edges to respect.
            (Some(edge), Some(next)) => [edge, next]
                .iter()
                .all(|ch| ch.is_numeric() || ch.is_lowercase() || ch.is_uppercase()),
            _ => false,
        }
    }
    quote.contains(char::is_alphanumeric)
        && text.match_indices(quote).any(|(at, _)| {
            !carries_on(quote.chars().next(), text[..at].chars().rev())
                && !carries_on(quote.chars().next_back(), text[at + quote.len()..].chars())
        })
}

#[cfg(test)]
mod tests {
    use super::stands_in;

    #[test]
    fn a_quote_may_not_cut_a_word_or_a_number() {
        let text = "Up to £350.50 within 15 days is unlawful. 上限は三万円です";
        for quote in ["£350.50", "15 days", "is unlawful.", "Up", "三万円"] {
            assert!(stands_in(quote, text), "{quote}");
        }
        for quote in ["Up to £35", "to £350", "50 within", "5 days", "lawful", "", " ", "."] {
            assert!(!stands_in(quote, text), "{quote}");
        }
    }
}
