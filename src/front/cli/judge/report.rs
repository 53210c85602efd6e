//! Faults, sealed judgments and diffs, for people.

use serde_json::Value;

use crate::{
    front::cli::{Reply, style},
    model::Result,
    ops::{
        IfValid, Validation,
        parts::{
            Disposition, Judged, plain_json,
            reasoning::{Annotation, Diff, Edge, Node},
        },
    },
};

const QUESTION_CHARS: usize = 240;

/// The result as `show` gives it, or the faults that stood in its way.
pub fn if_valid<T>(reply: IfValid<T>, show: impl FnOnce(T) -> Result<Reply>) -> Result<Reply> {
    match reply {
        IfValid::Valid(result) => show(result),
        IfValid::Invalid(validation) => Ok(validated(&validation)),
    }
}

pub fn validated(validation: &Validation) -> Reply {
    let Validation { record, faults, unchecked, .. } = validation;
    let mut text =
        String::from_iter(faults.iter().map(|it| format!("{} {it}\n", style::red("fault:"))));
    text.extend(unchecked.iter().map(|what| format!("{} {what}\n", style::yellow("not checked:"))));
    let [nodes, edges] = [(record.nodes.len(), "node"), (record.edges.len(), "edge")]
        .map(|(count, noun)| style::count(count, noun));
    text += &match faults.len() {
        0 => format!("{} {nodes} and {edges}.", style::green("Valid:")),
        count => format!("{} {}.", style::red("Not valid:"), style::count(count, "fault")),
    };
    Reply::new(validation, text).yes_if(faults.is_empty())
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
    Reply::new(judged, summary(judged)).yes_if(accepted)
}

/// For `knowable show`.
pub fn show(judged: &Judged, annotations: &[Annotation]) -> String {
    let mut text = summary(judged);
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
    text
}

pub fn diff(diff: &Diff) -> String {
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
    if diff.is_empty() { "No difference.".into() } else { text }
}

/// A change of disposition, and the author's response to each objection.
pub fn answers(compared: &crate::ops::CompareJudgmentsReply) -> String {
    let changed = compared.dispositions.iter().filter(|[before, after]| before != after);
    let mut text =
        String::from_iter(changed.map(|[before, after]| format!("{before} is now {after}.\n")));
    for question in &compared.objections {
        let gist = style::excerpt(&question.text, QUESTION_CHARS);
        let response = question.response.as_ref().map(|it| format!("{}: {}", it.action, it.text));
        let response = response.unwrap_or_else(|| "unanswered".into());
        text += &format!("{} {gist}\n    {response}\n", style::bold(&question.id));
    }
    text
}
