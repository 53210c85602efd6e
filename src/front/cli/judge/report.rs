//! Faults, sealed judgments and diffs, for people.

use serde_json::{Value, json};

use crate::{
    decide::{
        judgment::{
            Examined, Judged,
            reasoning::{Diff, Edge, Node},
        },
        playbook::Disposition,
    },
    front::cli::{Reply, style},
    model::Result,
    rules::plain_json,
    store::{Sealed, View},
};

const QUESTION_CHARS: usize = 240;

pub fn validated(Examined { record, faults, unchecked }: &Examined) -> Reply {
    let mut text =
        String::from_iter(faults.iter().map(|it| format!("{} {it}\n", style::red("fault:"))));
    text.extend(unchecked.iter().map(|what| format!("{} {what}\n", style::yellow("not checked:"))));
    let [nodes, edges] = [(record.nodes.len(), "node"), (record.edges.len(), "edge")]
        .map(|(count, noun)| style::count(count, noun));
    text += &match faults.len() {
        0 => format!("{} {nodes} and {edges}.", style::green("Valid:")),
        count => format!("{} {}.", style::red("Not valid:"), style::count(count, "fault")),
    };
    let failures = Vec::from_iter(faults.iter().map(ToString::to_string));
    let json = json!({"ok": faults.is_empty(), "faults": faults, "failures": failures, "unchecked": unchecked});
    Reply::new(json, text).yes_if(faults.is_empty())
}

pub fn questions<'a>(nodes: impl Iterator<Item = &'a Node>) -> String {
    let row = |node: &Node| {
        let kind = node.challenge.as_ref().map_or("question".into(), |it| it.dimension.to_string());
        vec![style::bold(&node.id), style::dim(kind), style::excerpt(&node.text, QUESTION_CHARS)]
    };
    style::columns(&Vec::from_iter(nodes.map(row)))
}

fn summary(judged: &Judged) -> String {
    let outcome = &judged.body.outcome;
    let colour =
        if outcome.disposition == Disposition::Accept { style::green } else { style::yellow };
    let open = questions(judged.record.nodes.iter().filter(|node| node.is_open()));
    format!(
        "{} {}\n{}\n{}{}\n",
        colour(outcome.disposition),
        style::bold(outcome.decision.as_deref().unwrap_or_default()),
        outcome.answer,
        style::indent(&open, 2),
        style::dim(format!("judgment {} of case {}", judged.sealed.id.short(), judged.record.case)),
    )
}

/// Exits 1 unless it is accepted.
pub fn sealed(judged: &Judged) -> Reply {
    let accepted = judged.body.outcome.disposition == Disposition::Accept;
    Reply::new(judged.to_json(), summary(judged)).yes_if(accepted)
}

/// Where a judgment stands, in a line.
pub fn status(view: &View, judged: &Judged) -> Result<String> {
    let (Sealed { id, recorded, .. }, outcome) = (&judged.sealed, &judged.body.outcome);
    let (author, disposition) = (&judged.body.proceedings.author, outcome.disposition);
    let mut status =
        format!("Judgment {} by {author}, sealed {}: {disposition}.", id.short(), recorded.date());
    if disposition != Disposition::Accept {
        status += &format!(" {}", outcome.answer);
    }
    let last = view.judgment(&judged.record.case)?.sealed.id;
    if last != *id {
        status += &format!(" It has since been regenerated as {}.", last.short());
    }
    Ok(status)
}

/// For `knowable show`.
pub fn show(view: &View, sealed: Sealed) -> Result<String> {
    let judged = Judged::new(sealed)?;
    let mut text = summary(&judged);
    let annotations = Vec::from_iter(view.annotations(&judged)?.into_iter().map(|(_, it)| it));
    let rows = Vec::from_iter(annotations.iter().map(|it| {
        let note = style::excerpt(it.note.as_deref().unwrap_or_default(), QUESTION_CHARS);
        vec![it.reviewer.clone(), it.verdict.to_string(), it.node.clone(), note]
    }));
    text += &style::columns(&rows);
    text += &style::dim(format!(
        "`knowable judge memo {}` gives its reasoning.",
        judged.sealed.id.short()
    ));
    text.push('\n');
    Ok(text)
}

pub fn diff(diff: &Diff) -> Reply {
    let words = |value: &Value| if value.is_null() { String::new() } else { plain_json(value) };
    let change = |field: &str, before: &Value, after: &Value| {
        format!("    {field}: {}\n", style::redline(&words(before), &words(after)))
    };
    let node = |sign: String, node: &Node| {
        let gist = style::excerpt(node.gist(), QUESTION_CHARS);
        format!("{sign} {} {} {gist}\n", style::bold(&node.id), style::dim(node.kind))
    };
    let edge = |sign: String, Edge { from, to, link, quote }: &Edge| {
        let quote =
            quote.iter().map(|quote| format!(" “{}”", style::excerpt(quote, QUESTION_CHARS)));
        format!("{sign} {from} {link} {to}{}\n", String::from_iter(quote))
    };
    let mut text = String::new();
    text.extend((!diff.record.is_empty()).then(|| format!("{} the record\n", style::yellow("~"))));
    text.extend(diff.record.iter().map(|it| change(&it.field, &it.before, &it.after)));
    for changed in &diff.changed {
        text += &format!(
            "{} {} {}\n",
            style::yellow("~"),
            style::bold(&changed.id),
            style::dim(changed.kind)
        );
        let fields = changed.fields.iter().filter(|it| it.field != "captured.hash");
        text.extend(fields.map(|it| change(&it.field, &it.before, &it.after)));
    }
    text.extend(diff.removed.iter().map(|it| node(style::red("-"), it)));
    text.extend(diff.added.iter().map(|it| node(style::green("+"), it)));
    text.extend(diff.edges_removed.iter().map(|it| edge(style::red("-"), it)));
    text.extend(diff.edges_added.iter().map(|it| edge(style::green("+"), it)));
    Reply::new(json!(diff), if diff.is_empty() { "No difference.".into() } else { text })
}
