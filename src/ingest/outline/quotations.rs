//! Provisions that a document quotes, as an amending Act does. Their numbers are not its own.

use super::{
    marks::Mark,
    terms,
    unit::{Form, Unit},
};

/// How many units a quotation may run for.
const MAX_UNITS: usize = 600;
const QUOTES: [(char, &[char]); 5] =
    [('“', &['”']), ('‘', &['’']), ('«', &['»']), ('„', &['“', '”']), ('"', &['"'])];

/// Marks the units from an opening quote, up to the one that ends with its closing quote.
pub fn find(units: &mut [Unit]) {
    let mut at = 1;
    while at < units.len() {
        let end = end_of_quotation(units, at).map_or(at, |last| last + 1);
        units[at..end].iter_mut().for_each(|unit| unit.is_quoted = true);
        at = end.max(at + 1);
    }
}

fn end_of_quotation(units: &[Unit], start: usize) -> Option<usize> {
    let text = &units[start].text;
    let (open, close) = QUOTES.into_iter().find(|(open, _)| text.starts_with(*open))?;
    let is_announced = units[start - 1].text.ends_with([':', '—', '–', '-']);
    let is_numbered = Mark::opening(text[open.len_utf8()..].trim_start()).is_some();
    let is_definition = terms::defined(text, false).is_some();
    if units[start].form == Form::Verbatim || is_definition || !is_announced && !is_numbered {
        return None;
    }
    let mut depth = 0;
    for (at, unit) in units.iter().enumerate().skip(start).take(MAX_UNITS) {
        if unit.is_boundary() || unit.is_stated {
            return None;
        }
        // Where each quoted paragraph opens with a quote, none can be taken for the document's.
        if at > start
            && depth == 1
            && unit.text.starts_with(open)
            && Mark::opening(&unit.text[open.len_utf8()..]).is_some()
        {
            return None;
        }
        let mut characters = unit.text.chars().peekable();
        let mut last = ' ';
        while let Some(ch) = characters.next() {
            let is_apostrophe = ch == '’' && characters.peek().is_some_and(|it| it.is_alphabetic());
            let opens = ch == open && (open != '"' || matches!(last, ' ' | '(' | '—'));
            if opens {
                depth += 1;
            } else if close.contains(&ch) && !is_apostrophe {
                depth -= 1;
            }
            last = ch;
        }
        if depth <= 0 {
            let tail = unit.text.rsplit(close).next().unwrap_or_default();
            return (tail.chars().count() <= 6).then_some(at);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::ingest::outline::tests::outline;

    #[test]
    fn quoted_provisions_stay_in_the_one_that_quotes_them() {
        let act = outline(
            "1. Section 4 is replaced by the following:
            “4. (1) A keeper’s hive is marked.
            (2) It is also “registered”:
            (a) yearly.
            2. Fees are due.”.
            2. This Act starts today.",
        );
        assert_eq!(act.shape(), "1 2");
        assert!(act.own_text("1").ends_with("2. Fees are due.”."));
    }
}
