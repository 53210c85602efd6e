//! The paragraphs of its own source that a text refers to.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    model::{Address, Instant, Result, pattern},
    store::{Resolution, View},
};

const NUMBER: &str = r"(?:[A-Z]{0,3}[0-9]+[A-Za-z]?(?:[.-][0-9A-Za-z]+)*(?:\([0-9A-Za-z]{1,4}\))*|(?:\([0-9A-Za-z]{1,4}\))+)";

/// A word such as `Article` with a list of numbers and what follows it; or a control such as `AC-2`.
static REFERENCE: LazyLock<Regex> = pattern!(&format!(
    r"(?x)
        (?:\b(?i:(?<inner>(?:sub)?para(?:graph)?|subsection|point)|article|art|section|clause|rule|requirement)s?\b\.?|§+)
        \s*(?<numbers>{NUMBER}(?:(?:,\s*|,?\s+(?:and|or|to|through)\s+){NUMBER})*)
        (?<elsewhere>\s+of\s+(?:that\s|the\s+\p{{Lu}}|\p{{Lu}}))?
        |\b(?<control>[A-Z]{{2,3}}(?:\.[A-Z]{{2}})?-[0-9]+(?:\([0-9]+\))?)"
));

static ONE_NUMBER: LazyLock<Regex> = pattern!(NUMBER);

/// For each reference in `text`, which stands at the paragraph `within`, the numbers that it could
/// mean, likeliest first. A reference into another instrument is left out.
fn readings(within: &str, text: &str) -> Vec<Vec<String>> {
    let mut all = Vec::new();
    for found in REFERENCE.captures_iter(text).filter(|found| found.name("elsewhere").is_none()) {
        all.extend(found.name("control").map(|control| vec![control.as_str().into()]));
        let numbers = found.name("numbers").map_or("", |numbers| numbers.as_str());
        for number in ONE_NUMBER.find_iter(numbers).map(|number| number.as_str()) {
            let (head, tail) = number.split_at(number.find('(').unwrap_or(number.len()));
            let relative = match head {
                "" => tail.into(),
                _ if found.name("inner").is_some() && !head.contains(['.', '-']) => {
                    format!("({head}){tail}")
                }
                _ => {
                    all.push(vec![number.into()]);
                    continue;
                }
            };
            // `paragraph 2` within 37(1)(c) is 37(2), failing that 37(1)(2), and so on.
            let ends = within.match_indices('(').map(|(at, _)| at).chain([within.len()]);
            let inner = ends.map(|end| format!("{}{relative}", &within[..end]));
            let outer = (!head.is_empty() && !within.contains('(')).then(|| number.into());
            all.push(inner.chain(outer).collect());
        }
    }
    all
}

/// The addresses in force that the text at `address` refers to.
pub fn referred_to(
    view: &View,
    address: &Address,
    text: &str,
    valid: Instant,
) -> Result<Vec<Address>> {
    let mut targets = Vec::new();
    for reading in readings(address.key(), text) {
        for number in reading {
            let citation = format!("{}#{number}", address.source());
            if let Resolution::One(target) = view.resolve(&citation, valid)?
                && view.find(&target, valid)?.is_some()
            {
                targets.push(target);
                break;
            }
        }
    }
    Ok(targets)
}

#[cfg(test)]
mod tests {
    use super::readings;

    #[test]
    fn references_are_read_as_drafters_write_them() {
        let first =
            |within, text| Vec::from_iter(readings(within, text).iter().map(|r| r[0].clone()));
        assert_eq!(
            first("37(1)(c)", "under Articles 9(2) and 10, or paragraph 4."),
            ["9(2)", "10", "37(4)"]
        );
        assert_eq!(
            first("12.1(a)", "see §§ 12.2, 12.3(b) and paragraph (c) of this section"),
            ["12.2", "12.3(b)", "12.1(c)"]
        );
        assert_eq!(first("4", "Subject to paragraph 5.2 and AC-2(1)."), ["5.2", "AC-2(1)"]);
        assert!(
            first("2", "Article 8 of Directive 95/46/EC, and 30 days apart 7 times").is_empty()
        );
    }
}
