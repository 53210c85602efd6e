//! The fields with which Word counts: `SEQ`, `AUTONUM` and `LISTNUM`. The last two never save a result.

use std::collections::HashMap;

use crate::ingest::numbering::numeral;

/// The counts at each level, by the name of the sequence or list.
#[derive(Default)]
pub struct Counters(HashMap<String, Vec<u32>>);

impl Counters {
    /// The number that a field with this code shows, if it is one that counts.
    pub fn next(&mut self, code: &str) -> Option<String> {
        let words = Vec::from_iter(code.split_whitespace().map(|word| word.trim_matches('"')));
        let kind = words.first()?.to_uppercase();
        if !matches!(&*kind, "SEQ" | "LISTNUM" | "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT") {
            return None;
        }
        let switch = |name: &str| words.windows(2).find(|it| it[0] == name).map(|it| it[1]);
        let list = words.get(1).filter(|it| !it.starts_with('\\')).copied().unwrap_or_default();
        let level = switch("\\l").and_then(|it| it.parse().ok()).unwrap_or(1usize).clamp(1, 9);
        let counts = self.0.entry(format!("{kind} {list}")).or_default();
        counts.resize(level, 0);
        let restart =
            switch(if kind == "SEQ" { "\\r" } else { "\\s" }).and_then(|it| it.parse().ok());
        let step = u32::from(!words.contains(&"\\c"));
        counts[level - 1] = restart.unwrap_or(counts[level - 1].saturating_add(step));
        let count = counts[level - 1];
        let style = match switch("\\*") {
            Some("alphabetic") => "a",
            Some("ALPHABETIC") => "A",
            Some("roman") => "i",
            Some("ROMAN") => "I",
            _ => "1",
        };
        let shown = |pattern: &str| {
            let style = pattern.trim_matches(['(', ')', '.']);
            pattern.replace(style, &numeral(style, count))
        };
        Some(match (&*kind, list) {
            ("SEQ", _) if words.contains(&"\\h") => return None,
            ("SEQ", _) => numeral(style, count),
            ("LISTNUM", "LegalDefault") => counts.iter().map(|it| format!("{it}.")).collect(),
            ("LISTNUM", "OutlineDefault") => {
                shown(["I.", "A.", "1.", "a)", "(1)", "(a)", "(i)", "(a)", "(i)"][level - 1])
            }
            ("LISTNUM", _) => {
                shown(["1)", "a)", "i)", "(1)", "(a)", "(i)", "1.", "a.", "i."][level - 1])
            }
            ("AUTONUMOUT", _) => shown("I."),
            _ => format!("{}.", numeral(style, count)),
        })
    }
}
