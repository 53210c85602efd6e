//! The decisions that changes touch.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::{
    fields::{self, STANDINGS, select, text_field},
    frame::{Section, page},
    paging::{Allowance, Cut},
    parts::{self, again, badge, may_review, plain, sentence},
    redline::{self, Change},
};
use crate::{
    front::http::{
        call::Call,
        message::{Answer, Response},
    },
    model::words::{count, excerpt},
    ops::{
        self, ImpactReply,
        parts::{Affected, ImpactCounts, Outcome, Touch, Verdict, plain_json, same_value},
    },
};

const PER_PAGE: usize = 100;
/// Further redlines are folded away, so that the list stays in sight.
const REDLINES_OPEN: usize = 2;
const FILTERS: [&str; 9] =
    ["address", "commit", "playbook", "value", "outcome", "flipped", "standing", "open", "offset"];

pub fn filters(call: &Call) -> Markup {
    let outcomes =
        [("", "Any"), ("changed", "Changed"), ("needs_review", "Needs review"), ("same", "Same")];
    html! { form.filters action="/impact" {
        (text_field(call, "address", "Change at", "Any address"))
        (text_field(call, "commit", "Commit", "Any"))
        (text_field(call, "playbook", "Playbook", "Any"))
        (text_field(call, "value", "Any input", "A claim's number"))
        (select(call, "outcome", "Outcome", &outcomes))
        (select(call, "flipped", "Verdict", &[("", "Any"), ("true", "Flipped"), ("false", "Not flipped")]))
        (select(call, "standing", "Standing", &STANDINGS))
        (select(call, "open", "Status", &[("", "Open or closed"), ("true", "Open")]))
        button { "Filter" }
        span.currency {
            (fields::others(call, &FILTERS))
            @if !call.query.0.is_empty() { a href="/impact" { "Clear the filters" } }
        }
    } }
}

fn redlines(shown: &[Affected]) -> Markup {
    let mut seen = BTreeSet::new();
    let touches = shown.iter().flat_map(|entry| &entry.changes).filter(|touch| {
        let hashes = [&touch.before, &touch.after].map(|side| side.as_ref().map(|it| it.hash));
        seen.insert((&touch.address, hashes))
    });
    let all = Vec::from_iter(touches.map(|Touch { address, before, after, .. }| {
        let kind = match (before, after) {
            (Some(old), Some(new)) if old.says_the_same(new) => "Restated",
            (Some(_), Some(_)) => "Changed",
            (None, _) => "Added",
            (_, None) => "Removed",
        };
        Change { kind, address, before: before.as_ref(), after: after.as_ref() }
    }));
    let (first, rest) = all.split_at(all.len().min(REDLINES_OPEN));
    let allowance = &mut Allowance::of_a_page();
    html! { section.card {
        h2 { "What changed" }
        div.redlines { (redline::some_of(first, allowance)) }
        @if !rest.is_empty() { details { summary { (count(rest.len(), "more change")) } (redline::some_of(rest, allowance)) } }
    } }
}

/// One side's verdict, with the values in which the two sides differ.
fn side(entry: &Affected, own: &Verdict) -> Markup {
    let (before, after) = (&entry.before.values, &entry.after.values);
    let differs =
        |name| entry.after.disposition.is_some() && !same_value(before.get(name), after.get(name));
    html! {
        (parts::verdict(own))
        @if entry.outcome == Outcome::Changed && entry.before.effects != entry.after.effects {
            div.pair { span.muted { "effects" } " " (own.effects.join(", ")) }
        }
        @if entry.outcome == Outcome::Changed && before == after {
            small { (excerpt(own.answer.as_deref().unwrap_or_default(), 120)) }
        }
        @for (name, value) in &own.values { @if differs(name) {
            div.pair { span.muted { (name) } " " (excerpt(&plain_json(value), 60)) }
        } }
    }
}

fn row(call: &Call, entry: &Affected, may_choose: bool) -> Markup {
    let (id, last) = (entry.id, entry.closings.last());
    let addresses = BTreeSet::from_iter(entry.changes.iter().map(|touch| touch.address.as_str()));
    html! { tr data-item data-id=(id) tabindex="-1" {
        @if may_choose { td.pick { @if entry.open {
            input type="checkbox" name="id" value=(id) data-by-hand[!entry.is_remakeable]
                checked[call.sent.all("id").contains(&id.to_string().as_str())] aria-label={ "Choose " (id.short()) };
        } } }
        td {
            (parts::decision_link(&id)) " " b { (entry.playbook) }
            div { (parts::inputs(&entry.input)) }
        }
        td {
            (parts::outcome(entry.outcome)) " "
            @if entry.knowable_then {
                a.badge.warn href={ "/decisions/" (id) "/hindsight" } title="Published, and not yet loaded" { "Knowable then" }
            }
            small { (plain(entry.how)) ": " (excerpt(&Vec::from_iter(addresses).join(", "), 120)) }
            @if let Some(why) = entry.changes.iter().find_map(|touch| touch.why.as_ref()) { small { "It " (why) } }
            @if let Some(why) = &entry.why { small { (why) } }
            @if !entry.conclusions.is_empty() { small { "Conclusions: " (entry.conclusions.join(", ")) } }
        }
        td data-label="Before" { (side(entry, &entry.before)) }
        td data-label="After" { (side(entry, &entry.after)) }
        td.status {
            @if entry.open { (badge("info", if last.is_some() { "Reopened" } else { "Open" })) }
            @else { (badge("plain", "Closed")) }
            " " (parts::standing(entry.standing))
            @if let Some(closed) = last { small { (parts::closing(closed)) } }
        }
    } }
}

pub fn table(call: &Call, affected: &[Affected], may_choose: bool) -> Markup {
    html! { table.worklist.stacks {
        thead { tr {
            @if may_choose { th.pick { input type="checkbox" data-all aria-label="Choose all on this page"; } }
            th { "Decision" } th { "Outcome" } th { "Before" } th { "After" } th { "Status" }
        } }
        tbody { @for entry in affected { (row(call, entry, may_choose)) } }
    } }
}

fn close_bar(call: &Call, counts: ImpactCounts, seen: u64) -> Markup {
    let actions = [
        ("supersede", "Supersede: decide again now"),
        ("reaffirm", "Reaffirm: they stand"),
        ("withdraw", "Withdraw: they no longer stand"),
    ];
    let actions = &actions[usize::from(counts.remakeable == 0)..];
    html! { div.filters.closing {
        (fields::from_here(call))
        (fields::seen(seen))
        (fields::choice("action", "Close out by", actions, call.sent.get("action")))
        label.wide { "Reason, for the record" input #reason name="reason" value=[call.sent.get("reason")] pattern=(fields::NOT_BLANK) required; }
        button.primary data-chosen { "Close the chosen" }
        // A closing is of the whole decision, whatever day the list was narrowed to.
        @if call.query.get("valid").is_none() {
            button formaction=(again(call, "/close/all", &["offset", "limit"], &[])) { "Close all " (counts.open) " that match…" }
        }
    } }
}

pub fn figures(reply: &ImpactReply) -> Markup {
    let counts = reply.counts;
    html! { div.figures {
        div { b { (counts.open) } "Open" }
        div { b.bad { (counts.changed) } "Come out differently" }
        div { b.bad { (counts.flipped) } "Flipped" }
        div { b.warn { (counts.needs_review) } "Need review" }
        div { b.good { (counts.same) } "Come out the same" }
        @for it in &reply.totals { div title={ (it.playbook) ", over " (count(it.decisions, "decision")) } {
            b { (it.difference) } (it.value) ": " (it.before) " → " (it.after)
        } }
    } }
}

pub fn show(call: &Call) -> Answer {
    let session = call.session()?;
    let request = ops::ImpactRequest { paging: call.paging(PER_PAGE)?, ..call.request()? };
    let reply = ops::impact(&session, request)?;
    let ImpactReply { manifests: affected, counts, warnings, .. } = &reply;
    let ops::Page { total, at_commit, .. } = reply.page;
    let cut = Cut::even(call, total, PER_PAGE)?;
    // What is listed as known on another day is not what a closing would act on.
    let may_close = may_review(call) && counts.open > 0 && call.query.get("known").is_none();
    let main = html! {
        header.title {
            h1 { "Impact" }
            p.muted { (count(total, "decision")) " touched by changes, up to commit " (at_commit) }
            div.actions { a.button #export href=(again(call, "/impact.csv", &["offset", "limit"], &[])) {
                "Export " (count(total, "row")) " as CSV"
            } }
        }
        (filters(call))
        @for warning in warnings { p.banner.warn role="status" { (sentence(warning)) } }
        @if affected.is_empty() {
            @if warnings.is_empty() {
                p.card.empty { "No decision is affected" @if !call.query.0.is_empty() { " under these filters" } "." }
            } @else { p.card.empty { "This is no all-clear. Check the filters." } }
        } @else {
            (figures(&reply))
            (redlines(affected))
            form.card.flush method="post" action="/close" {
                (table(call, affected, may_close))
                @if may_close { (close_bar(call, *counts, at_commit)) }
            }
            (cut.pager(call))
            p.keys { kbd { "j" } kbd { "k" } " move " kbd { "Enter" } " open "
                @if may_close { kbd { "x" } " choose " kbd { "r" } " give the reason" } }
        }
    };
    Ok(page(call, Section::Impact, "Impact", main))
}

/// Excel reads UTF-8 only after a byte-order mark.
pub fn csv(call: &Call) -> Answer {
    let csv = ops::impact(&call.session()?, call.request()?)?.to_csv();
    Ok(Response::new("text/csv; charset=utf-8", ["\u{feff}".as_bytes(), &csv].concat())
        .download("impact.csv"))
}
