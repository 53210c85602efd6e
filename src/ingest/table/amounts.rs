//! Amounts of money, and the lines that only add them up.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::grid::Line;
use crate::model::pattern;

/// The currency and the figures of a text such as `£35.00`, `-35,00 €` or `USD 35`.
pub fn split(text: &str) -> Option<(&str, String)> {
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
        let sign = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|SGD|HKD|ZAR|AED|BRL|MXN";
        let figures = r"[0-9](?:[0-9.,'’\s]*[0-9])?";
        Regex::new(&format!(r"^(?<minus>[-−(])?(?:(?<before>{sign})\s?(?<late>[-−])?)?(?<figures>{figures})(?:\s?(?<after>{sign}))?\)?$"))
            .expect("a valid pattern")
    });
    let found = AMOUNT.captures(text).filter(|_| text.starts_with('(') == text.ends_with(')'))?;
    let currency = found.name("before").xor(found.name("after"))?.as_str();
    let minus = found.name("minus").or(found.name("late")).map_or("", |_| "-");
    Some((currency, format!("{minus}{}", &found["figures"])))
}

/// Whether a line holds a word such as `Total`, and otherwise only numbers.
pub fn is_total(line: &Line) -> bool {
    static WORD: LazyLock<Regex> = pattern!(
        r"(?i)^(?:(?:grand|sub)[ -]?)?(?:totals?|totaal|totale|sum|summe|gesamt(?:summe)?|insgesamt|suma|razem|итого|合計|合计):?$"
    );
    static FIGURES: LazyLock<Regex> = pattern!(r"^[-−(]?[0-9][0-9.,'’\s]*%?\)?$");
    let mut cells = line.cells.iter().filter(|cell| !cell.is_null());
    let is_number = |cell: &Value| {
        cell.as_str().is_none_or(|it| {
            split(it).is_some() || FIGURES.is_match(it) && it.matches('.').count() != 2
        })
    };
    cells.next().and_then(Value::as_str).is_some_and(|word| WORD.is_match(word))
        && line.filled() > 1
        && cells.all(is_number)
}
