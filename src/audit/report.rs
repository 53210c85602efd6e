//! A list of affected decisions as a spreadsheet.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Affected, decision::same_value, sheet::as_text};
use crate::rules::plain_json;

impl Affected {
    /// Each value or effect that differs, or else the answer, as `name: old -> new`.
    pub(crate) fn changed_values(&self) -> Vec<String> {
        let (before, after) = (&self.before.values, &self.after.values);
        let names = before.keys().chain(after.keys().filter(|name| !before.contains_key(*name)));
        let shown = |value: Option<&Value>| value.map_or("none".into(), plain_json);
        let differ = names.filter(|name| !same_value(before.get(*name), after.get(*name)));
        let line =
            |name| format!("{name}: {} -> {}", shown(before.get(name)), shown(after.get(name)));
        let mut lines = Vec::from_iter(differ.map(line));
        let (old, new) = (&self.before, &self.after);
        let effects =
            |side: &[String]| if side.is_empty() { "none".into() } else { side.join(", ") };
        lines.extend(
            (old.effects != new.effects).then(|| {
                format!("effects: {} -> {}", effects(&old.effects), effects(&new.effects))
            }),
        );
        if lines.is_empty()
            && (old.disposition, &old.decision) == (new.disposition, &new.decision)
            && !old.agrees_with(new)
        {
            lines.push(format!("answer: {} -> {}", word(&old.answer), word(&new.answer)));
        }
        lines.retain(|_| new.disposition.is_some());
        lines
    }
}

/// A value as the word that JSON has for it; null as nothing.
pub fn word(value: impl Serialize) -> String {
    match json!(value) {
        Value::Null => String::new(),
        other => plain_json(&other),
    }
}

/// One row for each decision, and two columns for each value that differs in any.
pub fn to_csv(affected: &[Affected]) -> Vec<u8> {
    let differing = affected.iter().flat_map(|entry| {
        let (before, after) = (&entry.before.values, &entry.after.values);
        after.keys().filter(|name| !same_value(before.get(*name), after.get(*name)))
    });
    let names = BTreeSet::from_iter(differing);
    let fixed = "id playbook input decided how outcome why knowable_then changed before_disposition \
        before_decision after_disposition after_decision status reason successor";
    let per_value =
        names.iter().flat_map(|name| [format!("before_{name}"), format!("after_{name}")]);
    let last = [
        "standing",
        "before_answer",
        "after_answer",
        "before_effects",
        "after_effects",
        "closed_by",
        "closed",
        "flipped",
    ]
    .map(String::from);
    let mut rows =
        vec![fixed.split(' ').map(String::from).chain(per_value).chain(last).collect::<Vec<_>>()];
    for entry in affected {
        let Affected { before, after, .. } = entry;
        let closing = entry.closings.last().filter(|_| !entry.open);
        let changed: Vec<_> = entry.changes.iter().map(|touch| touch.address.as_str()).collect();
        let mut row = vec![
            word(entry.id),
            word(&entry.playbook),
            entry.input.to_string(),
            word(entry.decided),
            word(entry.how),
            word(entry.outcome),
            word(&entry.why),
            word(entry.knowable_then),
            changed.join("; "),
            word(before.disposition),
            word(&before.decision),
            word(after.disposition),
            word(&after.decision),
            closing.map_or_else(
                || if entry.open { "open".into() } else { word(entry.standing) },
                |closing| word(closing.action),
            ),
            word(closing.map(|closing| &closing.reason)),
            word(closing.map(|closing| closing.successor)),
        ];
        row.extend(
            names.iter().flat_map(|name| [before, after].map(|side| word(side.values.get(*name)))),
        );
        row.extend([
            word(entry.standing),
            word(&before.answer),
            word(&after.answer),
            word(&before.effects),
            word(&after.effects),
            word(closing.map(|closing| closing.by.as_deref().unwrap_or("the owner"))),
            word(closing.map(|closing| closing.recorded)),
            word(entry.flipped),
        ]);
        rows.push(row);
    }
    // Quoting every cell keeps a locale that splits on semicolons from finding a formula inside one.
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.into_iter().map(as_text)).expect("writing to memory cannot fail");
    }
    writer.into_inner().expect("writing to memory cannot fail")
}
