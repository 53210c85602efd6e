//! A standard, read on any date and as known on any other.

use maud::{Markup, html};

use super::{
    document::{Document, coming_url},
    frame::{Section, page},
    outline::{Outline, number},
    paging::{Cut, weight},
    parts::{history_url, may_load, read_url, sentence, times, url},
    when::{compare_url, miss, when},
};
use crate::{
    front::http::{call::Call, message::Answer},
    model::{
        Address, Passage, Result,
        words::{count, excerpt},
    },
    ops::{self, Coming, GetReply, GetRequest, Paging},
};

/// A hit is shown within the widest provision that has no more paragraphs than this.
const AROUND_A_HIT: usize = 60;
const MAX_COMING: usize = 5;

/// What the reader takes, besides the request of `get`.
#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "it only describes the address")]
pub struct Hit {
    /// The words of a search. The paragraph is shown in its context, with these marked.
    q: Option<String>,
}

fn to_come(call: &Call, address: &Address, changes: &[Coming]) -> Markup {
    html! { @if !changes.is_empty() { div.banner.info.coming {
        strong { "Changes to come" }
        ul {
            @for change in changes.iter().take(MAX_COMING) { li {
                @match coming_url(call, address.as_str(), change) {
                    Some(url) => a href=(url) { (change.day.as_deref().unwrap_or_default()) },
                    None => "No date yet",
                }
                ": " (what_comes(change))
            } }
            @if changes.len() > MAX_COMING { li { "And " (count(changes.len() - MAX_COMING, "later change")) "." } }
        }
    } } }
}

/// `2 paragraphs starting, 1 changing, by Act 7`.
pub fn what_comes(change: &Coming) -> String {
    let what = &change.what;
    let lists = [(&what.added, "starting"), (&what.changed, "changing"), (&what.removed, "ending")];
    let lists = lists.into_iter().filter(|(list, _)| !list.is_empty());
    let mut parts = Vec::from_iter(
        lists.map(|(list, verb)| format!("{} {verb}", count(list.len(), "paragraph"))),
    );
    let editions = Vec::from_iter(what.editions.iter().map(String::as_str)).join("; ");
    parts.extend((!editions.is_empty()).then(|| format!("by {}", excerpt(&editions, 120))));
    parts.join(", ")
}

fn open_impact(call: &Call, address: &Address) -> Result<Markup> {
    let request = ops::ImpactRequest {
        address: Some(address.to_string()),
        open: true,
        paging: Paging::first(0),
        ..Default::default()
    };
    let open = ops::impact(&call.present(), request)?.page.total;
    let worklist = url("/impact", [("address", address.as_str()), ("open", "true")]);
    Ok(html! { @if open > 0 {
        p.banner.info.touched { "Changes here touch " a href=(worklist) { (count(open, "open decision")) } "." }
    } })
}

pub fn read(call: &Call) -> Answer {
    let session = call.session()?;
    let sight = session.sight()?;
    let citation = call.query.get("address").unwrap_or_default();
    let edition = call.query.get("edition");
    let request: GetRequest = call.request()?;
    let GetReply { mut passages, stale, miss: missed, warnings, .. } =
        ops::get(&session, request.clone())?;
    if let Some(missed) = missed {
        let main =
            html! { header.title { h1 { (citation) } } (when(call, &sight)) (miss(call, &missed)) };
        return Ok(page(call, Section::Standards, citation, main).status(404));
    }
    let meant = ops::meanings(&session, citation)?.pop();
    let meant = meant.filter(|it| edition.is_none() || it.paragraph().is_none());
    let address = &meant.unwrap_or_else(|| passages[0].address.clone());
    let whole = ops::OutlineRequest {
        address: address.source().into(),
        depth: None,
        edition: request.edition.clone(),
    };
    let all = ops::outline(&session, whole)?.passages;
    let outline = Outline::new(&all, address);
    let query = call.query.get("q");
    let read = if query.is_some() { outline.surroundings(AROUND_A_HIT) } else { address.clone() };
    if read != *address {
        passages =
            ops::get(&session, GetRequest { address: read.to_string(), ..request })?.passages;
    }
    let own = passages.iter().position(|it| it.address == *address).unwrap_or(0);
    let cut = Cut::asked(call, &Vec::from_iter(passages.iter().map(weight)), own)?;
    let shown = &passages[cut.shown.clone()];
    let later = ops::UpcomingRequest { address: Some(read.to_string()), ..Default::default() };
    let coming =
        if edition.is_none() { ops::upcoming(&session, later)?.changes } else { Vec::new() };
    let document = Document {
        call,
        address,
        passages: shown,
        depths: &Passage::depths(&passages)[cut.shown.clone()],
        margins: &ops::margins(&session, shown, edition)?,
        coming: &coming,
        query,
    };
    let main = html! {
        div.split {
            (outline.shown(call))
            div {
                header.title {
                    nav.crumbs aria-label="Above" {
                        a href=(url("/standards", times(call))) { "Standards" }
                        @if address.paragraph().is_some() { a href=(read_url(call, address.source())) { (address.source()) } }
                        @for it in outline.ancestors() { a href=(read_url(call, it.as_str())) { (number(it).unwrap_or_else(|| it.key().into())) } }
                    }
                    h1 { (address) }
                    div.actions {
                        a.button href=(history_url(address)) { "History" }
                        a.button href=(compare_url(call, address.as_str())) { "Compare" }
                        button hidden data-print { "Print" }
                        @if may_load(call) { a.button href=(url("/load", [("source", address.source())])) { "Update" } }
                    }
                }
                (when(call, &sight))
                (open_impact(call, address)?)
                (to_come(call, &read, &coming))
                @for it in &stale {
                    p.banner.bad { strong { "Stale. " } "This was read from wording of "
                        a href=(history_url(it)) { (it) } " that is not in force." }
                }
                @for warning in warnings.iter().skip(stale.len()) { p.banner.warn { (sentence(warning)) } }
                (document.text())
                (cut.pager(call))
                (document.terms())
            }
        }
    };
    Ok(page(call, Section::Standards, address.as_str(), main))
}
