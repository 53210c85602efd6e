//! The first page: what waits for someone.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{
    document::coming_url,
    frame::{Section, page},
    parts::{self, badge, history_url, plain, read_url, sentence, url},
    reader::what_comes,
};
use crate::{
    front::http::{call::Call, message::Answer},
    model::words::{count, excerpt},
    ops::{self, Coming, ImpactReply, NodesReply, Paging, StalePlaybook, parts::Standing},
};

const MAX_ROWS: usize = 12;

/// One list. With more than `MAX_ROWS` entries it says so, and leads to them `all` if a page has them.
fn card(id: &str, heading: &str, total: usize, all: Option<&str>, rows: Markup) -> Markup {
    html! { section.card.flush id=(id) {
        h2 { (heading) " " (badge(if total == 0 { "plain" } else { "warn" }, total)) }
        @if total == 0 { p.more.muted { "None." } } @else { (rows) }
        @if total > MAX_ROWS { p.more.muted {
            "These are " (MAX_ROWS) " of " (total) ". " @if let Some(all) = all { a href=(all) { "See them all" } }
        } }
    } }
}

fn causes(impact: &ImpactReply) -> Markup {
    let mut causes = Vec::from_iter(&impact.causes);
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.open));
    let rows = html! { table.stacks {
        thead { tr { th { "Open" } th { "Change at" } th { "Reaches them as" } } }
        tbody { @for cause in causes.iter().take(MAX_ROWS) { tr data-item tabindex="-1" {
            td { a.strong href=(url("/impact", [("address", cause.address.as_str()), ("open", "true")])) { (count(cause.open, "decision")) } }
            td { a href=(history_url(&cause.address)) { (cause.address) } }
            td { (plain(cause.how)) }
        } } }
    } };
    card("causes", "Changes with open impact", causes.len(), Some("/impact?open=true"), rows)
}

fn objections(objected: &NodesReply) -> Markup {
    let mut cases = BTreeMap::<_, Vec<&str>>::new();
    for it in &objected.nodes {
        cases.entry((&it.case, it.judgment)).or_default().push(&it.node.id);
    }
    let rows = html! { table.stacks { tbody { @for ((case, id), nodes) in cases.iter().take(MAX_ROWS) {
        tr data-item tabindex="-1" {
            td { a href={ "/decisions/" (id) "?flagged=true" } { (case) } }
            td { "Objected to: " (excerpt(&nodes.join(", "), 120)) }
        }
    } } } };
    card("objections", "Judgments with open objections", cases.len(), None, rows)
}

fn stale(playbooks: &[StalePlaybook]) -> Markup {
    let each = Vec::from_iter(playbooks.chunk_by(|one, other| one.playbook == other.playbook));
    let rows = html! { table.stacks { tbody { @for causes in each.iter().take(MAX_ROWS) {
        tr data-item tabindex="-1" {
            td { a href=(url("/decisions", [("playbook", causes[0].playbook.as_str())])) { (causes[0].playbook) } }
            td { @for it in causes.iter().take(MAX_ROWS) { div { (sentence(&it.why)) } } }
        }
    } } } };
    card("stale", "Stale playbooks", each.len(), None, rows)
}

fn to_come(call: &Call, changes: &[Coming]) -> Markup {
    let rows = html! { table.stacks { tbody { @for change in changes.iter().take(MAX_ROWS) {
        tr data-item tabindex="-1" {
            td.date { @match coming_url(call, &change.source, change) {
                Some(url) => a href=(url) { (change.day.as_deref().unwrap_or_default()) },
                None => "No date yet",
            } }
            td {
                a.strong href=(read_url(call, &change.source)) { (change.source) } ": " (what_comes(change))
                @if !change.stale_parameters.is_empty() { small { "It makes " (count(change.stale_parameters.len(), "parameter")) " stale." } }
                @for it in change.stale_playbooks.iter().take(MAX_ROWS) { small { "It stops " b { (it.playbook) } ": " (it.why) "." } }
            }
        }
    } } } };
    card("coming", "Changes to come", changes.len(), None, rows)
}

pub fn show(call: &Call) -> Answer {
    let session = call.session()?;
    let which = ops::Which { standing: Some(Standing::Waiting), ..Default::default() };
    let waiting =
        ops::DecisionsRequest { which, paging: Paging::first(MAX_ROWS), ..Default::default() };
    let waiting = ops::decisions(&session, waiting)?;
    let open = ops::ImpactRequest { open: true, paging: Paging::first(0), ..Default::default() };
    let impact = ops::impact(&session, open)?;
    let objected = ops::NodesRequest { objected: true, ..Default::default() };
    let objected = ops::judgment_nodes(&session, objected)?;
    let upcoming = ops::upcoming(&session, Default::default())?;
    let all_waiting = "/decisions?standing=waiting";
    let main = html! {
        header.title { h1 { "What needs attention" } p.muted { "Up to commit " (impact.page.at_commit) } }
        div.figures {
            a href=(all_waiting) { b.warn[waiting.page.total > 0] { (waiting.page.total) } "Waiting for a ruling" }
            a href="/impact?open=true" { b.warn[impact.counts.open > 0] { (impact.counts.open) } "Touched by a change, and open" }
            a href="/impact?open=true&flipped=true" { b.bad[impact.counts.flipped > 0] { (impact.counts.flipped) } "Of those, decided otherwise now" }
        }
        (card("waiting", "Waiting for a ruling, oldest first", waiting.page.total, Some(all_waiting), parts::decision_table(&waiting.manifests)))
        div.halves {
            div { (causes(&impact)) (objections(&objected)) }
            div { (stale(&upcoming.already_stale)) (to_come(call, &upcoming.changes)) }
        }
    };
    Ok(page(call, Section::Attention, "What needs attention", main))
}
