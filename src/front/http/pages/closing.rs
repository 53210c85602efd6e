//! Closing out the chosen decisions of a worklist; or all that match it, with a count and a receipt.

use maud::{Markup, html};

use super::{
    fields::{self, resent},
    frame::{Section, page},
    parts::{self, again, url},
};
use crate::{
    front::http::{
        call::Call,
        cookies,
        message::{Answer, Refusal, Response},
    },
    model::{Result, words::count},
    ops::{self, CloseAction, CloseRequest, ImpactRequest, Paging},
};

const MAX_LISTED: usize = 100;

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
    let filters = Vec::from_iter(
        call.query.0.iter().filter(|(name, _)| name != "open" && !name.starts_with("closed_")),
    );
    html! {
        @if filters.is_empty() { "None: every open decision that a change touches" }
        @for (name, value) in filters { (parts::badge("plain", format!("{name} {value}"))) " " }
    }
}

fn confirmation(call: &Call, form: &Form) -> Result<Markup> {
    let times = ops::Times { at_commit: form.seen, ..Default::default() };
    let paging = Paging::first(0);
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

pub fn all(call: &Call) -> Answer {
    let form: Form = call.sent_as()?;
    if form.reason.is_empty() {
        return Err(Refusal::new(400, "closing a decision needs a reason"));
    }
    let Some(seen) = form.seen.filter(|_| form.confirmed) else {
        return Ok(page(call, Section::Impact, "Confirm", confirmation(call, &form)?));
    };
    let matching = Some(call.request::<ImpactRequest>()?.into());
    let Form { action, reason, .. } = form;
    let request = CloseRequest { matching, action, reason, seen: Some(seen), ..Default::default() };
    ops::close(&call.present(), request)?;
    // The receipt is read from the log, so it is the same after a second click, and for a colleague.
    let own = [("closed_by", call.token.holder()), ("closed_on", &seen.to_string())];
    let outdated = ["open", "closed_by", "closed_on", "at_commit", "recorded"];
    Ok(Response::redirect(&again(call, "/receipt", &outdated, &own)))
}

/// What one reviewer closed on the evidence of one commit, and what is still open under their filters.
pub fn receipt(call: &Call) -> Answer {
    let session = call.session()?;
    let asked: ImpactRequest = call.request()?;
    let (closed_by, closed_on) = (asked.which.closed_by.clone(), asked.which.closed_on);
    let (Some(by), Some(seen)) = (closed_by.clone(), closed_on) else {
        return Err(Refusal::new(404, "there is no such receipt"));
    };
    let which = ops::Which { closed_by, closed_on, ..Default::default() };
    let closed =
        ops::DecisionsRequest { which, paging: Paging::first(MAX_LISTED), ..Default::default() };
    let closed = ops::decisions(&session, closed)?;
    let example = closed.manifests.first().map(|it| ops::DecisionRequest { id: it.id.to_string() });
    let example = example.map(|it| ops::decision(&session, it)).transpose()?;
    let closing = example.iter().flat_map(|it| &it.closings).find(|it| it.seen == seen);
    let which = ops::Which { closed_by: None, closed_on: None, ..asked.which.clone() };
    let left = ImpactRequest { open: true, which, paging: Paging::first(0), ..asked };
    let left = ops::impact(&session, left)?.page.total;
    let seen = seen.to_string();
    let own = [("closed_by", by.as_str()), ("closed_on", &seen)];
    let worklist = again(call, "/impact", &["closed_by", "closed_on"], &[("open", "true")]);
    let total = closed.page.total;
    let main = html! {
        header.title {
            h1 { "Receipt: " (count(total, "decision")) " closed" }
            div.actions {
                a.button href=(url("/impact.csv", own)) { "Export as CSV" }
                a.button.primary href="/impact?open=true" { "Back to the worklist" }
            }
        }
        section.card { dl.fields {
            dt { "Filters" } dd { (filters_told(call)) }
            dt { "By" } dd { (by) ", having seen commit " (seen) }
            @if let Some(closing) = closing {
                dt { (parts::plain(closing.action)) } dd { (closing.recorded) }
                dt { "Reason" } dd { q { (closing.reason) } }
            }
            dt { "Open now" } dd { @if left == 0 { "None under these filters" } @else { a href=(worklist) { (count(left, "decision")) } " under these filters" } }
        } }
        @if total > 0 { div.card.flush {
            (parts::decision_table(&closed.manifests))
            @if total > MAX_LISTED { p.more.muted { "These are the first " (MAX_LISTED) ". " a href=(url("/decisions", own)) { "See them all" } } }
        } }
    };
    Ok(page(call, Section::Impact, "Receipt", main))
}
