//! A manifest: what is wrong or open first, then the answer, the stages and the evidence.

use maud::{Markup, html};

use super::{
    decision_frame::evidence,
    parts::{self, badge, plain},
};
use crate::{
    front::http::{
        call::Call,
        message::{Answer, Response},
    },
    model::words::count,
    ops::{
        self, DecisionReply,
        parts::{Manifest, Standing, Status, word},
    },
};

fn status(status: Status) -> Markup {
    let tone = match status {
        Status::Passed => "good",
        Status::Failed => "bad",
        Status::Referred | Status::NotRun => "warn",
    };
    badge(tone, plain(status))
}

/// `is_open` until someone has ruled on it.
fn attention(manifest: &Manifest, is_open: bool) -> Markup {
    let outcome = &manifest.body.outcome;
    let failed = Vec::from_iter(outcome.checks.iter().filter(|check| !check.passed));
    let unchecked =
        outcome.blockers.iter().filter(|it| failed.iter().all(|check| check.id != it.id));
    let (unchecked, tags) = (Vec::from_iter(unchecked), &outcome.packet.uncertainty_tags);
    html! { @if failed.len() + unchecked.len() + tags.len() > 0 {
        section.card.flagged[is_open] #attention {
            h2 { (if is_open { "Failures and open questions" } else { "What had held it" }) }
            @for check in failed { article.change {
                h3 { (check.id) " " (status(check.status)) }
                p { (check.detail) }
                @if let Some(next) = check.next.as_ref().filter(|_| is_open) { p.muted { "Next: " (next) } }
            } }
            @for it in unchecked { article.change {
                h3 { (it.id) " " (parts::disposition(it.calls_for)) }
                p { (it.proposition) }
                @if is_open { p.muted { "Next: " (it.next) } }
            } }
            @if !tags.is_empty() { p { "Uncertainty: " @for tag in tags { (badge("warn", tag.name())) " " } } }
        }
    } }
}

fn stages(manifest: &Manifest) -> Markup {
    let receipts = &manifest.body.outcome.receipts;
    let mut sorted = Vec::from_iter(receipts);
    sorted.sort_by_key(|receipt| receipt.stage);
    // Once a rule has decided, work that never ran was not needed, such as the rules after it.
    let counts = |it: &Status| *it != Status::NotRun || manifest.decision().is_none();
    html! { @if !receipts.is_empty() { section.card {
        h2 { "Stages and receipts" }
        @for stage in sorted.chunk_by(|one, other| one.stage == other.stage) {
            @let worst = stage.iter().map(|receipt| receipt.result).filter(counts).min().unwrap_or(Status::Passed);
            details.stage open[worst != Status::Passed] {
                summary { b { (plain(stage[0].stage)) } span.muted { (count(stage.len(), "receipt")) } (status(worst)) }
                @for receipt in stage { div.receipt {
                    p { code { (receipt.id) } " " (receipt.assertion) }
                    @if let Some(reason) = &receipt.reason { p { (status(receipt.result)) " " (reason) } }
                    p.provenance {
                        span { "By " (receipt.transformation) }
                        @if !receipt.inputs.is_empty() { span { "From " (receipt.inputs.join(", ")) } }
                        @for flag in &receipt.flags { (badge("plain", flag)) }
                    }
                } }
            }
        }
    } } }
}

pub fn body(found: &DecisionReply, manifest: &Manifest) -> Markup {
    let (body, outcome) = (&manifest.body, &manifest.body.outcome);

    let passed = Vec::from_iter(outcome.checks.iter().filter(|check| check.passed));
    html! {
        (attention(manifest, body.resolution.is_none() && found.standing.is_some_and(Standing::is_live)))
        @if body.declared && body.resolution.is_none() {
            p.banner.warn { strong { "Declared. " } "An outside pipeline decided, and the outcome rests on its word." }
        }
        div.halves {
            div {
                section.card {
                    h2 { (outcome.question.as_deref().unwrap_or("The answer")) }
                    p.text { (outcome.answer) }
                    @if let Some(it) = &body.resolution {
                        p { "Resolved by " (it.by.as_deref().unwrap_or("the owner")) ": " code { (it.reason_code) } " " (word(&it.note)) }
                    }
                    @for id in &manifest.sealed.record.links { p.muted { "It follows " (parts::decision_link(id)) "." } }
                    @for id in &found.followed_by { p.muted { "It is followed by " (parts::decision_link(id)) "." } }
                    @if !manifest.cited().is_empty() { p { "It cites " (Vec::from_iter(manifest.cited()).join(", ")) ". The rest was only retrieved." } }
                    h3 { "Input, about " (body.valid.date()) }
                    (parts::fields(body.input.as_object().into_iter().flatten()))
                    @if !outcome.values.is_empty() { h3 { "Values" } (parts::fields(&outcome.values)) }
                    @if !outcome.provisional.is_empty() { p.muted { "Provisional: " (outcome.provisional.join(", ")) } }
                }
                (stages(manifest))
                section.card {
                    h2 { "The record" }
                    details { summary { (count(passed.len(), "check")) " passed" }
                        @for check in passed { p.receipt { code { (check.id) } " " (check.detail) } }
                    }
                    @if !body.declared { details { summary { "The playbook" } pre tabindex="0" { (body.playbook.source) } } }
                    dl.fields { dt { "Id" } dd { code { (manifest.id()) } } dt { "Fingerprint" } dd { code { (body.fingerprint) } } }
                }
            }
            div { (evidence(&manifest.sealed.record.reads, body.scope.pin.commit)) }
        }
    }
}

pub fn resolve(call: &Call) -> Answer {
    let manifest = ops::resolve(&call.present(), call.form()?)?.manifest;
    Ok(Response::redirect(&format!("/decisions/{}", manifest.id())))
}
