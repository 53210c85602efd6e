//! Decisions of every kind: the list, the head of each, and hindsight.

use maud::{Markup, html};
use serde_json::Value;

use super::{
    decision_frame::{evidence, framed},
    frame::{Section, page},
    judgment, manifest,
    parts::{self, date_field, pager, select, text_field},
};
use crate::{
    front::http::{call::Call, message::Answer},
    model::{Result, words::count},
    ops::{
        self, SealedRecord,
        parts::{Asked, Diff, Seen, Three, plain_json, same_value},
    },
};

const PER_PAGE: usize = 100;
const DISPOSITIONS: [&str; 6] =
    ["ACCEPT", "REVISE", "GATHER_EVIDENCE", "ABSTAIN", "ESCALATE", "REJECT"];

const STANDINGS: [(&str, &str); 6] = [
    ("", "Any"),
    ("stands", "Stands"),
    ("waiting", "Waiting"),
    ("resolved", "Resolved"),
    ("superseded", "Superseded"),
    ("withdrawn", "Withdrawn"),
];

pub fn list(call: &Call) -> Answer {
    let request = ops::DecisionsRequest {
        latest_first: true,
        paging: call.paging(PER_PAGE)?,
        ..call.request()?
    };
    let ops::DecisionsReply { manifests: found, page: ops::Page { total, .. } } =
        ops::decisions(&call.session()?, request)?;
    let shown = call.page(total, PER_PAGE)?;
    let choices = Vec::from_iter([("", "Any")].into_iter().chain(DISPOSITIONS.map(|it| (it, it))));
    let main = html! {
        header.title { h1 { "Decisions" } p.muted { (count(total, "decision")) ", latest first" } }
        form.filters action="/decisions" {
            (text_field(call, "playbook", "Playbook", "Any"))
            (text_field(call, "value", "Any input", "A claim's number"))
            (text_field(call, "input", "One input", "name=value"))
            (select(call, "disposition", "Disposition", &choices))
            (select(call, "standing", "Standing", &STANDINGS))
            (date_field(call, "since", "Sealed from"))
            (date_field(call, "until", "Sealed until"))
            button { "Filter" }
        }
        div.card.flush {
            table {
                thead { tr { th { "Decision" } th { "Sealed" } th { "Playbook" } th { "Input" } th { "Outcome" } th { "Standing" } } }
                tbody { @for it in &found {
                    tr data-item tabindex="-1" {
                        td { (parts::decision_link(&it.id)) }
                        td.date { (it.decided.date()) }
                        td { (it.playbook) }
                        td { (parts::inputs(&it.input)) }
                        td { (parts::verdict(&it.verdict)) } td { (parts::standing(it.standing)) }
                    }
                } }
            }
            @if found.is_empty() { p.empty { "No decision matches." } }
        }
        (pager(call, &shown, total, PER_PAGE))
    };
    Ok(page(call, Section::Decisions, "Decisions", main))
}

pub fn one(call: &Call) -> Answer {
    let found = ops::decision(&call.present(), call.request()?)?;
    let body = match &found.record {
        SealedRecord::Manifest(manifest) => manifest::body(&found, manifest),
        SealedRecord::Judgment(judged) => judgment::memo(call, &found, judged)?,
        other => html! {
            section.card { h2 { "The record" } pre { (format!("{:#}", serde_json::json!(other))) } }
            @if let Some(scope) = &found.scope { (evidence(&found.reads, scope.pin.commit)) }
        },
    };
    framed(call, &found, body)
}

fn later(used: &Seen, seen: &Seen) -> Markup {
    let diff = Diff::between(&used.passages, &seen.passages);
    html! {
        @if !seen.differs { td.muted { "The same" } }
        @else if diff.is_empty() { td.differs { "The same words, restated or in another order." } }
        @else { td.differs { (parts::changes(&diff)) } }
    }
}

fn columns(call: &Call) -> Result<Markup> {
    let session = call.session()?;
    let found = ops::hindsight(&session, call.request()?)?;
    let Three { used, knowable, now } = &found.outcomes;
    let value = |it: Option<&Value>| it.map_or("–".into(), plain_json);
    Ok(html! {
        @if let Some(why) = &found.caveat { p.banner.warn { strong { "Needs review: " } (why) } }
        div.card.flush { table.hindsight {
            thead { tr {
                td {}
                th { "What it used" small { "Loaded by " (found.decided.date()) } }
                th { "What was knowable then" small { "Published by " (found.known.date()) ", loaded or not" } }
                th { "What is known now" small { "Up to commit " (session.sight()?.pin.commit) } }
            } }
            tbody {
                tr {
                    th scope="row" { "Outcome" }
                    @for it in [used, knowable, now] { td.differs[!it.agrees_with(used)] { (parts::verdict(it)) } }
                }
                @for (name, was) in &used.values { tr {
                    th scope="row" { (name) }
                    @for it in [used, knowable, now].map(|side| side.values.get(name)) {
                        td.differs[!same_value(it, Some(was))] { (value(it)) }
                    }
                } }
                @for Asked { asked, search, valid, seen, .. } in &found.reads { tr {
                    th scope="row" { @if *search { "Search " q { (asked) } } @else { (asked) } small { "on " (valid.date()) } }
                    td {
                        @for passage in &seen.used.passages { (parts::content(passage)) (parts::provenance(passage)) }
                        @if seen.used.passages.is_empty() { span.muted { "Nothing" } }
                    }
                    (later(&seen.used, &seen.knowable))
                    (later(&seen.used, &seen.now))
                } }
            }
        } }
    })
}

pub fn hindsight(call: &Call) -> Answer {
    framed(call, &ops::decision(&call.present(), call.request()?)?, columns(call)?)
}
