//! Decisions of every kind: the list, the head of each, and hindsight.

use maud::{Markup, html};
use serde_json::Value;

use super::{
    decision_frame::{evidence, framed},
    fields::{STANDINGS, date_field, others, select, text_field},
    frame::{Section, page},
    judgment, manifest,
    paging::{Allowance, Cut, weight},
    parts, prose,
    redline::{self, Change},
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
const FILTERS: [&str; 8] =
    ["playbook", "value", "input", "disposition", "standing", "since", "until", "offset"];
const DISPOSITIONS: [&str; 6] =
    ["ACCEPT", "REVISE", "GATHER_EVIDENCE", "ABSTAIN", "ESCALATE", "REJECT"];

pub fn filters(call: &Call) -> Markup {
    let choices = Vec::from_iter([("", "Any")].into_iter().chain(DISPOSITIONS.map(|it| (it, it))));
    html! {
        form.filters action="/decisions" {
            (text_field(call, "playbook", "Playbook", "Any"))
            (text_field(call, "value", "Any input", "A claim's number"))
            (text_field(call, "input", "One input", "name=value"))
            (select(call, "disposition", "Disposition", &choices))
            (select(call, "standing", "Standing", &STANDINGS))
            (date_field(call, "since", "Sealed from"))
            (date_field(call, "until", "Sealed until"))
            button { "Filter" }
            span.currency { (others(call, &FILTERS)) }
        }
    }
}

pub fn list(call: &Call) -> Answer {
    let request = ops::DecisionsRequest {
        latest_first: true,
        paging: call.paging(PER_PAGE)?,
        ..call.request()?
    };
    let ops::DecisionsReply { manifests: found, page: ops::Page { total, .. } } =
        ops::decisions(&call.session()?, request)?;
    let cut = Cut::even(call, total, PER_PAGE)?;
    let main = html! {
        header.title { h1 { "Decisions" } p.muted { (count(total, "decision")) ", latest first" } }
        (filters(call))
        div.card.flush {
            (parts::decision_table(&found))
            @if found.is_empty() { p.empty { "No decision matches." } }
        }
        (cut.pager(call))
    };
    Ok(page(call, Section::Decisions, "Decisions", main))
}

pub fn one(call: &Call) -> Answer {
    let found = ops::decision(&call.present(), call.request()?)?;
    let body = match &found.record {
        SealedRecord::Manifest(manifest) => manifest::body(&found, manifest),
        SealedRecord::Judgment(judged) => judgment::memo(call, &found, judged)?,
        other => html! {
            section.card { h2 { "The record" } pre tabindex="0" { (format!("{:#}", serde_json::json!(other))) } }
            @if let Some(scope) = &found.scope { (evidence(&found.reads, scope.pin.commit)) }
        },
    };
    framed(call, &found, body)
}

fn later(used: &Seen, seen: &Seen, allowance: &mut Allowance) -> Markup {
    let diff = Diff::between(&used.passages, &seen.passages);
    html! {
        @if !seen.differs { td.muted { "The same" } }
        @else if diff.is_empty() { td.differs { "The same words, restated or in another order." } }
        @else { td.differs { (redline::some_of(&Change::all_of(&diff), allowance)) } }
    }
}

fn columns(call: &Call) -> Result<Markup> {
    let session = call.session()?;
    let found = ops::hindsight(&session, call.request()?)?;
    let Three { used, knowable, now } = &found.outcomes;
    let value = |it: Option<&Value>| it.map_or("–".into(), plain_json);
    let mut for_texts = Allowance::of_a_page();
    let mut for_changes = Allowance::of_a_page();
    Ok(html! {
        @if let Some(why) = &found.caveat { p.banner.warn { strong { "Needs review: " } (why) } }
        div.card.flush tabindex="0" { table.hindsight {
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
                        @let passages = &seen.used.passages;
                        @let fit = for_texts.take(passages.iter().map(weight));
                        @for passage in &passages[..fit] { (prose::content(passage)) (parts::provenance(passage)) }
                        @if fit < passages.len() { p.muted { (count(passages.len() - fit, "more paragraph")) " left out here." } }
                        @if seen.used.passages.is_empty() { span.muted { "Nothing" } }
                    }
                    (later(&seen.used, &seen.knowable, &mut for_changes))
                    (later(&seen.used, &seen.now, &mut for_changes))
                } }
            }
        } }
    })
}

pub fn hindsight(call: &Call) -> Answer {
    framed(call, &ops::decision(&call.present(), call.request()?)?, columns(call)?)
}
