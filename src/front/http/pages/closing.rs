//! Closing out the chosen decisions of a worklist; or all that match it, with a count and a receipt.

use maud::{Markup, html};

use super::{
    fields::{self, resent},
    frame::{Section, page},
    parts::{self, again, sentence},
};
use crate::{
    front::http::{
        call::Call,
        cookies,
        message::{Answer, Response},
    },
    model::{Result, words::count},
    ops::{self, CloseAction, CloseReply, CloseRequest, ImpactRequest, Paging},
};

const MAX_LISTED: usize = 200;

/// What both forms send.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Form {
    #[serde(default)]
    id: Vec<String>,
    action: CloseAction,
    #[serde(default)]
    reason: String,
    seen: Option<u64>,
    /// Whether the count has been shown.
    #[serde(default)]
    confirmed: bool,
}

pub fn chosen(call: &Call) -> Answer {
    let Form { id: ids, action, reason, seen, .. } = call.sent_as()?;
    ops::close(&call.present(), CloseRequest { ids, action, reason, seen, ..Default::default() })?;
    Ok(Response::redirect(&first_page(cookies::local(call.sent.get("from")))))
}

/// The page that was closed from may be past the end now.
fn first_page(list: &str) -> String {
    let (path, query) = list.split_once('?').unwrap_or((list, ""));
    let kept = query.split('&').filter(|pair| !pair.starts_with("offset="));
    format!("{path}?{}", Vec::from_iter(kept).join("&")).trim_end_matches('?').into()
}

fn filters_told(call: &Call) -> Markup {
    let filters = Vec::from_iter(call.query.0.iter().filter(|(name, _)| name != "open"));
    html! {
        @if filters.is_empty() { "None: every open decision that a change touches" }
        @for (name, value) in filters { (parts::badge("plain", format!("{name} {value}"))) " " }
    }
}

fn confirmation(call: &Call, form: &Form) -> Result<Markup> {
    let times = ops::Times { at_commit: form.seen, ..Default::default() };
    let paging = Paging { limit: Some(0), offset: None };
    let open = ImpactRequest { open: true, paging, ..call.request()? };
    let listed = ops::impact(&call.present().at(&times)?, open)?;
    let counts = listed.counts;
    let (verb, closable) = match form.action {
        CloseAction::Supersede => ("Supersede", counts.remakeable),
        CloseAction::Reaffirm => ("Reaffirm", counts.open),
        CloseAction::Withdraw => ("Withdraw", counts.open),
    };
    let deed = format!("{verb} {}", count(closable, "decision"));
    Ok(html! { form.card.narrow.stack method="post" action=(again(call, "/close/all", &[], &[])) {
        h1 { (deed) "?" }
        dl.fields {
            dt { "Filters" } dd { (filters_told(call)) }
            dt { "Open" } dd { (counts.open) ", as of commit " (listed.page.at_commit) }
            dt { "Flipped" } dd { (counts.flipped) }
            dt { "Need review" } dd { (counts.needs_review) }
            dt { "Reason" } dd { q { (form.reason) } }
        }
        @if closable < counts.open {
            p.banner.warn { "The other " (counts.open - closable) " cannot simply be made again, and will stay open." }
        }
        @if form.action == CloseAction::Reaffirm && counts.flipped > 0 {
            p.banner.warn { (counts.flipped) " of them would be decided otherwise now, and will stand as they are." }
        }
        p.muted { "Each closing is recorded in your name, and cannot be undone." }
        (resent(call, &["proof", "from", "action", "reason"]))
        (fields::seen(listed.page.at_commit))
        @if closable > 0 { button.primary name="confirmed" value="true" { (deed) } }
        a.button href=(again(call, "/impact", &[], &[])) data-back { "Cancel" }
    } })
}

fn receipt(call: &Call, reply: &CloseReply) -> Markup {
    let CloseReply { closed, closings, still_open, left, warnings } = reply;
    html! {
        header.title {
            h1 { "Receipt: " (count(*closed, "decision")) " closed" }
            div.actions {
                a.button href=(again(call, "/impact.csv", &["open", "standing"], &[])) { "Export as CSV" }
                a.button.primary href=(again(call, "/impact", &[], &[])) { "Back to the worklist" }
            }
        }
        @for warning in warnings { p.banner.warn { (sentence(warning)) } }
        section.card { dl.fields {
            dt { "Filters" } dd { (filters_told(call)) }
            @if let Some(first) = closings.first() {
                dt { "Standing" } dd { (parts::plain(first.action)) }
                dt { "By" } dd { (first.by.as_deref().unwrap_or("the owner")) }
                dt { "At" } dd { (first.recorded) ", having seen commit " (first.seen) }
                dt { "Reason" } dd { q { (first.reason) } }
            }
            dt { "Still open" } dd { (still_open) }
        } }
        @if !left.is_empty() { section.card.flush {
            h2 { "Left open" }
            table.stacks { tbody { @for it in left.iter().take(MAX_LISTED) {
                tr { td { (parts::decision_link(&it.id)) } td { (sentence(&it.why)) } }
            } } }
            @if *still_open > MAX_LISTED { p.more.muted { "These are the first " (MAX_LISTED) "." } }
        } }
        @if !closings.is_empty() { section.card {
            h2 { "Closed" }
            ul.closed { @for it in closings.iter().take(MAX_LISTED) {
                li { (parts::decision_link(&it.decision)) @if let Some(id) = &it.successor { " → " (parts::decision_link(id)) } }
            } }
            @if *closed > MAX_LISTED { p.muted { "These are the first " (MAX_LISTED) ". The CSV has them all." } }
        } }
    }
}

pub fn all(call: &Call) -> Answer {
    let form: Form = call.sent_as()?;
    if !form.confirmed {
        return Ok(page(call, Section::Impact, "Confirm", confirmation(call, &form)?));
    }
    let Form { action, reason, seen, .. } = form;
    let matching = Some(call.request::<ImpactRequest>()?.into());
    let request = CloseRequest { matching, action, reason, seen, ..Default::default() };
    Ok(page(
        call,
        Section::Impact,
        "Receipt",
        receipt(call, &ops::close(&call.present(), request)?),
    ))
}
