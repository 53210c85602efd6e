//! The decisions that changes touch, and closing them out.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::{
    frame::{Section, page},
    parts::{self, again, badge, may_review, pager, plain, proof, select, text_field},
};
use crate::{
    front::http::{
        call::{Call, Params},
        cookies,
        message::{Answer, Response},
    },
    model::{
        Error,
        words::{count, excerpt},
    },
    ops::{
        self, ImpactReply,
        parts::{Affected, Outcome, Touch, Verdict, plain_json, same_value},
    },
};

const PER_PAGE: usize = 100;
/// Further redlines are folded away, so that the list stays in sight.
const REDLINES_OPEN: usize = 2;
const FILTERS: [&str; 6] = ["address", "commit", "playbook", "outcome", "open", "offset"];

fn filters(call: &Call) -> Markup {
    let outcomes =
        [("", "Any"), ("changed", "Changed"), ("needs_review", "Needs review"), ("same", "Same")];
    let others =
        Vec::from_iter(call.query.0.iter().filter(|(name, _)| !FILTERS.contains(&name.as_str())));
    html! { form.filters action="/impact" {
        (text_field(call, "address", "Change at", "Any address"))
        (text_field(call, "commit", "Commit", "Any"))
        (text_field(call, "playbook", "Playbook", "Any"))
        (select(call, "outcome", "Outcome", &outcomes))
        (select(call, "open", "Status", &[("", "Open or closed"), ("true", "Open")]))
        @for (name, value) in &others { input type="hidden" name=(name) value=(value); }
        button { "Filter" }
        span.currency {
            @for (name, value) in &others { (badge("plain", format!("{name} {value}"))) " " }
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
        parts::change(kind, address, before.as_ref(), after.as_ref())
    }));
    let (first, rest) = all.split_at(all.len().min(REDLINES_OPEN));
    html! { section.card {
        h2 { "What changed" }
        div.redlines { @for it in first { (it) } }
        @if !rest.is_empty() { details { summary { (count(rest.len(), "more change")) } @for it in rest { (it) } } }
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

fn row(call: &Call, entry: &Affected) -> Markup {
    let (id, last) = (entry.id, entry.closings.last());
    let tone = match entry.outcome {
        Outcome::Changed => "bad",
        Outcome::NeedsReview => "warn",
        Outcome::Same => "good",
    };
    let addresses = BTreeSet::from_iter(entry.changes.iter().map(|touch| touch.address.as_str()));
    html! { tr data-item data-id=(id) tabindex="-1" {
        @if may_review(call) { td.pick { @if entry.open {
            input type="checkbox" name="id" value=(id) aria-label={ "Choose " (id.short()) };
        } } }
        td {
            (parts::decision_link(&id)) " " b { (entry.playbook) }
            div { (parts::inputs(&entry.input)) }
        }
        td {
            (badge(tone, plain(entry.outcome))) " "
            @if entry.knowable_then {
                a.badge.warn href={ "/decisions/" (id) "/hindsight" } title="Published, and not yet loaded" { "Knowable then" }
            }
            small { (plain(entry.how)) ": " (excerpt(&Vec::from_iter(addresses).join(", "), 120)) }
            @if let Some(why) = entry.changes.iter().find_map(|touch| touch.why.as_ref()) { small { "It " (why) } }
            @if let Some(why) = &entry.why { small { (why) } }
            @if !entry.conclusions.is_empty() { small { "Conclusions: " (entry.conclusions.join(", ")) } }
        }
        td { (side(entry, &entry.before)) }
        td { (side(entry, &entry.after)) }
        td.status {
            @if entry.open { (badge("info", if last.is_some() { "Reopened" } else { "Open" })) }
            @else { (badge("plain", "Closed")) }
            " " (parts::standing(entry.standing))
            @if let Some(closed) = last { small { (parts::closing(closed)) } }
        }
    } }
}

fn close_bar(call: &Call, seen: u64) -> Markup {
    html! { div.filters.closing {
        (proof(call))
        (parts::seen(seen))
        input type="hidden" name="next" value=(again(call, "/impact", &["offset"], &[]));
        label { "Close the chosen" select name="action" required {
            option value="" { "Choose…" }
            option value="supersede" { "Supersede: decide again now" }
            option value="reaffirm" { "Reaffirm: they stand" }
            option value="withdraw" { "Withdraw: they no longer stand" }
        } }
        label.wide { "Reason, for the record" input #reason name="reason" required; }
        button.primary { "Close out" }
    } }
}

pub fn show(call: &Call) -> Answer {
    let session = call.session()?;
    let request = ops::ImpactRequest { paging: call.paging(PER_PAGE)?, ..call.request()? };
    let ImpactReply {
        manifests: affected,
        totals,
        counts,
        page: ops::Page { total, at_commit, .. },
        warnings,
        ..
    } = ops::impact(&session, request)?;
    let shown = call.page(total, PER_PAGE)?;
    let open = counts.open;
    let main = html! {
        header.title {
            h1 { "Impact" }
            p.muted { (count(total, "decision")) " touched by changes, up to commit " (at_commit) }
            div.actions { a.button #export href=(again(call, "/impact.csv", &["offset", "limit"], &[])) {
                "Export " (count(total, "row")) " as CSV"
            } }
        }
        (filters(call))
        @for warning in &warnings { p.banner.warn role="status" { (warning) } }
        @if affected.is_empty() {
            @if warnings.is_empty() {
                p.card.empty { "No decision is affected" @if !call.query.0.is_empty() { " under these filters" } "." }
            } @else { p.card.empty { "This is no all-clear. Check the filters." } }
        } @else {
            div.figures {
                div { b { (open) } "Open" }
                div { b.bad { (counts.changed) } "Come out differently" }
                div { b.warn { (counts.needs_review) } "Need review" }
                div { b.good { (counts.same) } "Come out the same" }
                @for it in &totals { div title={ (it.playbook) ", over " (count(it.decisions, "decision")) } {
                    b { (it.difference) } (it.value) ": " (it.before) " → " (it.after)
                } }
            }
            (redlines(&affected))
            form.card.flush method="post" action="/close" {
                table.worklist {
                    thead { tr {
                        @if may_review(call) { th.pick { input type="checkbox" data-all aria-label="Choose all on this page"; } }
                        th { "Decision" } th { "Outcome" } th { "Before" } th { "After" } th { "Status" }
                    } }
                    tbody { @for entry in &affected { (row(call, entry)) } }
                }
                @if may_review(call) && open > 0 { (close_bar(call, at_commit)) }
            }
            (pager(call, &shown, total, PER_PAGE))
            p.keys { kbd { "j" } kbd { "k" } " move " kbd { "Enter" } " open "
                @if may_review(call) { kbd { "x" } " choose " kbd { "r" } " give the reason" } }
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

pub fn close(call: &Call) -> Answer {
    let form = Params::parse(&call.body);
    let ids = form.all("id").into_iter().map(String::from).collect();
    let action = serde_json::from_value(form.get("action").into());
    let action = action.map_err(|cause| Error::input(cause.to_string()).at("action"))?;
    let reason = form.get("reason").unwrap_or_default().into();
    let seen = form.get("seen").map(str::parse).transpose();
    let seen = seen.map_err(|_| Error::input("it is not a commit's number").at("seen"))?;
    ops::close(
        &call.present(),
        ops::CloseRequest { ids, action, reason, seen, ..Default::default() },
    )?;
    Ok(Response::redirect(cookies::local(form.get("next"))))
}
