//! Decisions of every kind: the list, the head of each, and hindsight.

use maud::{Markup, html};
use serde_json::Value;

use super::{
    frame::{Section, page},
    judgment, manifest,
    parts::{self, badge, date_field, pager, select, text_field, version_url},
};
use crate::{
    audit::{Asked, Decision, Impact, Seen, Three, same_value},
    decide::{judgment::Judged, playbook::Manifest},
    front::http::{call::Call, http::Answer},
    model::{Read, Result},
    rules::plain_json,
    shapes::count,
    store::{DECISION_PREFIX, Diff, View},
};

const PER_PAGE: usize = 100;
const DISPOSITIONS: [&str; 6] =
    ["ACCEPT", "REVISE", "GATHER_EVIDENCE", "ABSTAIN", "ESCALATE", "REJECT"];

pub fn list(call: &Call) -> Answer {
    let mut found = call.view()?.decisions(&call.filter()?)?;
    found.reverse();
    let shown = call.page(found.len(), PER_PAGE)?;
    let choices = Vec::from_iter([("", "Any")].into_iter().chain(DISPOSITIONS.map(|it| (it, it))));
    let main = html! {
        header.title { h1 { "Decisions" } p.muted { (count(found.len(), "decision")) ", latest first" } }
        form.filters action="/decisions" {
            (text_field(call, "playbook", "Playbook", "Any"))
            (text_field(call, "input", "Input", "name=value"))
            (select(call, "disposition", "Disposition", &choices))
            (date_field(call, "since", "Sealed from"))
            (date_field(call, "until", "Sealed until"))
            button { "Filter" }
        }
        div.card.flush {
            table {
                thead { tr { th { "Decision" } th { "Sealed" } th { "Playbook" } th { "Input" } th { "Outcome" } } }
                tbody { @for it in &found[shown.clone()] {
                    tr data-item tabindex="-1" {
                        td { (parts::decision_link(&it.sealed.id)) }
                        td.date { (it.sealed.recorded.date()) }
                        td { (it.name) }
                        td { (parts::inputs(it.input())) }
                        td { (parts::verdict(&it.verdict)) }
                    }
                } }
            }
            @if found.is_empty() { p.empty { "No decision matches." } }
        }
        (pager(call, &shown, found.len(), PER_PAGE))
    };
    Ok(page(call, Section::Decisions, "Decisions", main))
}

/// The title, the tabs, and what has befallen the decision since it was sealed.
pub fn framed(call: &Call, view: &View, decision: &Decision, body: Markup) -> Answer {
    let (id, record) = (decision.sealed.id, &decision.sealed.record);
    let mut impact = Impact::all().open();
    (impact.decisions.since, impact.decisions.until) = [Some(decision.sealed.recorded); 2].into();
    let waiting = view.impact(impact)?.into_iter().find(|it| it.id == id);
    let sealed = decision.sealed.recorded.to_string();
    let worklist = parts::url("/impact", [("since", sealed.as_str()), ("until", &sealed)]);
    let follows = !record.body["proceedings"]["follows"].is_null();
    let first = if record.kind == "judgment" { "Memo" } else { "Manifest" };
    let tabs = [("", first), ("/hindsight", "Hindsight"), ("/diff", "Changes")];
    let here = |tail: &str| call.route.line.ends_with(&format!("}}{tail}")).then_some("page");
    let title = record.body["proceedings"]["record"]["title"].as_str().unwrap_or(&decision.name);
    let main = html! {
        header.title {
            nav.crumbs { a href="/decisions" { "Decisions" } span.id { (id.short()) } }
            h1 { (title) }
            p { (parts::verdict(&decision.verdict)) }
            div.actions { a.button href={ "/decisions/" (id) "/export" } { "Export the run directory" } }
        }
        p.provenance {
            span { "Sealed " (decision.sealed.recorded.date()) " by " (record.actor.as_deref().unwrap_or("the owner")) }
            span { "As known on " (decision.scope.known.date()) }
            span { "Evidence up to commit " (decision.scope.pin.commit) }
        }
        @if let Some(it) = waiting {
            p.banner.bad role="status" {
                strong { "Its evidence has changed since. " } "Outcome: " (parts::plain(it.outcome).to_lowercase()) ". "
                a href=(worklist) { "Open it in the worklist" }
            }
        }
        @for closed in view.closings_of(decision)? { p.banner.info { (parts::closing(&closed)) } }
        nav.tabs aria-label="This decision" {
            @for (tail, name) in tabs.into_iter().take(if follows { 3 } else { 2 }) {
                a href={ "/decisions/" (id) (tail) } aria-current=[here(tail)] { (name) }
            }
        }
        (body)
    };
    Ok(page(call, Section::Decisions, &format!("{title} {}", id.short()), main))
}

pub fn one(call: &Call) -> Answer {
    let view = call.view()?;
    let decision = call.decision(&view, &call.id)?;
    let sealed = decision.sealed.clone();
    let body = match sealed.record.kind.as_str() {
        "manifest" => manifest::body(call, &view, &Manifest::from_sealed(sealed)?)?,
        "judgment" => judgment::memo(call, &view, &Judged::new(sealed)?)?,
        _ => html! {
            section.card { h2 { "The record" } pre { (format!("{:#}", sealed.record.body)) } }
            (evidence(&decision.sealed.record.reads, decision.scope.pin.commit))
        },
    };
    framed(call, &view, &decision, body)
}

/// Every read as it was captured, misses included.
pub fn evidence(reads: &[Read], commit: u64) -> Markup {
    html! { section.card {
        h2 { "Captured evidence" }
        @if reads.is_empty() { p.muted { "It read nothing." } }
        @for read in reads {
            article.change {
                h3 {
                    @match &read.search {
                        Some(query) => { "Search for " q { (query.text) } },
                        None => (read.get.as_deref().unwrap_or_default()),
                    }
                    span.muted { " on " (read.valid.date()) } " "
                    @if read.found.is_empty() { (badge("warn", "Nothing in force")) }
                    @if !read.stale.is_empty() { (badge("bad", "Stale")) }
                    @if let Some(holder) = read.via.last() { (badge("plain", format!("Basis of {holder}"))) }
                }
                @for passage in read.shown() {
                    @let valid = if read.found.is_empty() { passage.valid_from } else { read.valid };
                    blockquote {
                        @if let Some(id) = passage.address.as_str().strip_prefix(DECISION_PREFIX) {
                            a href={ "/decisions/" (id) } { "An earlier decision" }
                        } @else {
                            a href=(version_url(&passage.address, valid, commit)) { (passage.address) }
                        }
                        @if read.found.is_empty() { " " (badge("warn", "Nearest version, not in force")) }
                        (parts::content(passage))
                        (parts::provenance(passage))
                    }
                }
            }
        }
    } }
}

fn later(used: &Seen, seen: &Seen) -> Markup {
    let diff = Diff::between(&used.passages, &seen.passages);
    html! {
        @if !seen.differs { td.muted { "The same" } }
        @else if diff.is_empty() { td.differs { "The same words, restated or in another order." } }
        @else { td.differs { (parts::changes(&diff)) } }
    }
}

fn columns(view: &View, id: &str) -> Result<Markup> {
    let found = view.hindsight(id)?;
    let Three { used, knowable, now } = &found.outcomes;
    let value = |it: Option<&Value>| it.map_or("–".into(), plain_json);
    Ok(html! {
        @if let Some(why) = &found.caveat { p.banner.warn { strong { "Needs review: " } (why) } }
        div.card.flush { table.hindsight {
            thead { tr {
                td {}
                th { "What it used" small { "Loaded by " (found.decided.date()) } }
                th { "What was knowable then" small { "Published by " (found.known.date()) ", loaded or not" } }
                th { "What is known now" small { "Up to commit " (view.pin().commit) } }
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
    let view = call.view()?;
    let decision = call.decision(&view, &call.id)?;
    framed(call, &view, &decision, columns(&view, &call.id)?)
}
