//! What a regenerated judgment changed, and how its author met each objection.

use maud::{Markup, html};

use super::{
    decision_frame::framed,
    parts::{self, badge, plain},
    redline::redline_of,
};
use crate::{
    front::http::{call::Call, message::Answer},
    ops::{
        self,
        parts::{
            reasoning::{Diff, Node},
            word,
        },
    },
};

fn responses(objections: &[Node]) -> Markup {
    html! { @if !objections.is_empty() { section.card #responses {
        h2 { "Objections, and the author's responses" }
        @for question in objections { article.change {
            h3 { @if let Some(challenge) = &question.challenge { "From " (challenge.by) " " } span.badge { (question.id) } }
            p.text { (question.text) }
            blockquote { @match &question.response {
                Some(response) => p.text { (badge(if question.is_open() { "warn" } else { "good" }, plain(response.action))) " " (response.text) },
                None => (badge("bad", "Unanswered")),
            } }
        } }
    } } }
}

pub fn show(call: &Call) -> Answer {
    let session = call.session()?;
    let compared = ops::compare_judgments(&session, call.request()?)?;
    let diff = &compared.diff;
    // What is said of an objection stands with it, and not again among the changes.
    let is_told = |id: &String| compared.objections.iter().any(|it| it.id == *id);
    let changed = diff.changed.iter().filter(|node| !is_told(&node.id));
    let changed = changed.map(|node| (node.id.as_str(), &node.fields));
    let body = html! {
      @if let Some([before, after]) = compared.dispositions {
        p #disposition class={ "banner " (if before == after { "info" } else { "warn" }) } {
            @if before == after { "The disposition is still " } @else { "The disposition changed from " (parts::disposition(before)) " to " }
            (parts::disposition(after))
        }
      }
      (responses(&compared.objections))
      section.card {
        h2 { "Changes since " @if let Some(id) = &compared.against { (parts::decision_link(id)) } }
        @if *diff == Diff::default() { p.empty { "The two say the same." } }
        @for (name, fields) in [("The case", &diff.record)].into_iter().chain(changed) {
            @if !fields.is_empty() { article.change {
                h3 { (name) " " (badge("warn", "Changed")) }
                @for it in fields { small { (it.field) } (redline_of(&word(&it.before), &word(&it.after))) }
            } }
        }
        @for node in diff.added.iter().filter(|node| !is_told(&node.id)) { article.change { h3 { (node.id) " " (badge("good", "Added")) } (redline_of("", node.gist())) } }
        @for node in &diff.removed { article.change { h3 { (node.id) " " (badge("bad", "Removed")) } (redline_of(node.gist(), "")) } }
        @for it in diff.edges_added.iter().filter(|edge| !is_told(&edge.from)) { p { ins { (it.from) " " (plain(it.link).to_lowercase()) " " (it.to) } } }
        @for it in &diff.edges_removed { p { del { (it.from) " " (plain(it.link).to_lowercase()) " " (it.to) } } }
    } };
    framed(call, &ops::decision(&session, call.request()?)?, body)
}
