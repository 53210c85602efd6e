//! The numbers in a text, in a form that can be compared.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use crate::model::{pattern, typography::fold_number};

/// A minus sign counts only where it starts a word, so `P-17` and `2026-07-14` have none.
static FIGURE: LazyLock<Regex> = pattern!(concat!(
    r"(?:(?:^|[\s(\[:=\p{Sc}])([-−])\p{Sc}?)?",
    r"([0-9]{1,3}(?:,[0-9]{3})+\b(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|\B\.[0-9]+|\p{N}+)",
));

/// A set of numbers, in which `1,200.50` and `1200.5` are the same.
#[derive(Clone, Debug, Default)]
pub struct Figures(BTreeSet<String>);

impl Figures {
    pub fn add(&mut self, text: &str) {
        self.0.extend(figures(text).map(|(_, folded)| folded));
    }

    /// The numbers of `text` that are not in the set, as written.
    pub fn strangers(&self, text: &str) -> Vec<String> {
        let strange = figures(text).filter(|(_, folded)| !self.0.contains(folded));
        strange.map(|(written, _)| written).collect()
    }
}

fn figures(text: &str) -> impl Iterator<Item = (String, String)> {
    FIGURE.captures_iter(text).map(|found| {
        let (sign, digits) = (found.get(1).map_or("", |_| "-"), &found[2]);
        let bare = format!("{sign}0{}", digits.replace(',', ""));
        (format!("{sign}{digits}"), fold_number(&bare).unwrap_or(bare))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_compare_by_value() {
        let mut known = Figures::default();
        known.add("£1,200.50 under P-17, or 0.5 of 3.");
        assert!(known.strangers("1200.5, 17, .50 and 3.00").is_empty());
        assert_eq!(
            known.strangers("1,200 or 200.50, -£3, ٣, 5"),
            ["1,200", "200.50", "-3", "٣", "5"]
        );
    }
}
