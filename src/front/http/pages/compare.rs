//! A redline between two readings of a source or paragraph.

use maud::{Markup, html};

use super::{
    fields::{date_field, select, text_field},
    frame::{Section, page},
    outline::number,
    paging::{Cut, page_url},
    parts::{self, read_url, sentence},
    redline::Change,
    when::miss,
};
use crate::{
    front::http::{call::Call, message::Answer},
    model::{Result, words::excerpt},
    ops::{self, DiffReply, NoArguments, Part},
};

const MAX_PARTS: usize = 400;

/// The names of the editions of the source that is asked about.
fn editions(call: &Call, citation: &str) -> Result<Vec<String>> {
    let session = call.present();
    let meant = ops::meanings(&session, citation)?;
    let sources = ops::sources(&session, NoArguments {})?.sources.into_iter();
    let own = sources.filter(|it| meant.first().is_some_and(|meant| meant.source() == it.source));
    Ok(own.flat_map(|it| it.editions).filter_map(|it| it.edition).collect())
}

pub fn form(call: &Call) -> Markup {
    let citation = call.query.get("address").unwrap_or_default();
    let names = editions(call, citation).unwrap_or_default();
    let names = names.iter().map(|it| (it.as_str(), it.as_str()));
    let editions = Vec::from_iter([("", "Whichever is in force")].into_iter().chain(names));
    html! { form.filters action="/compare" {
        input type="hidden" name="address" value=(citation);
        (parts::carried(call))
        @for (side, name) in [("from", "Before"), ("to", "After")] {
            fieldset {
                legend { (name) }
                @if editions.len() > 1 { (select(call, &format!("{side}_edition"), "Edition", &editions)) }
                (date_field(call, side, "In force on"))
                (date_field(call, &format!("{side}_known"), "As known on"))
                (text_field(call, &format!("{side}_commit"), "At commit", "latest"))
            }
        }
        button { "Compare" }
    } }
}

/// Each part of the text that has changes, leading to the first of them on whichever page.
fn outline(call: &Call, changes: &[(Change, &Part)], cut: &Cut) -> Markup {
    let mut start = 0;
    let runs = changes.chunk_by(|one, other| one.1.0 == other.1.0).map(|run| {
        start += run.len();
        (start - run.len()..start, run[0].1)
    });
    let runs = Vec::from_iter(runs);
    let here = runs.partition_point(|(run, _)| run.end <= cut.shown.start);
    let first = here.saturating_sub(MAX_PARTS / 4).min(runs.len().saturating_sub(MAX_PARTS));
    html! { nav.outline aria-label="Outline" {
        h2 { "Changes" }
        @for (at, (run, part)) in runs.iter().enumerate().skip(first).take(MAX_PARTS) {
            a.depth-0 aria-current=[(at == here).then_some("true")]
                href={ @if !cut.shown.contains(&run.start) { (page_url(call, run.start)) } "#change-" (run.start) } {
                span.badge { (run.len()) } " "
                @if let Some(number) = number(&part.0) { b { (number) } " " }
                (excerpt(&part.1, 50))
            }
        }
    } }
}

pub fn show(call: &Call) -> Answer {
    let citation = call.query.get("address").unwrap_or_default();
    let session = call.present().at(&call.request()?)?;
    let reply = ops::diff(&session, call.request()?)?;
    let DiffReply { diff, warnings, miss: missed, .. } = &reply;
    let title = format!("Redline of {citation}");
    let changes = Change::in_order(&reply);
    let cut = Cut::asked(call, &Vec::from_iter(changes.iter().map(|it| it.0.weight())), 0)?;
    let side = |name: &str| {
        ["", "_known", "_commit", "_edition"].map(|part| call.query.get(&format!("{name}{part}")))
    };
    let is_one_reading = side("from") == side("to");
    let main = html! {
        header.title {
            nav.crumbs aria-label="Above" { a href="/standards" { "Standards" } a href=(read_url(call, citation)) { (citation) } }
            h1 { (title) }
            @if missed.is_none() && !is_one_reading { p.muted {
                (diff.changed.len()) " changed, " (diff.moved.len()) " moved, "
                (diff.added.len()) " added, " (diff.removed.len()) " removed"
            } }
        }
        (form(call))
        @if let Some(missed) = missed {
            p.banner.warn role="status" { "Nothing was compared: neither side has any text." }
            (miss(call, missed))
        } @else {
            @for warning in warnings { p.banner.warn role="status" { (sentence(warning)) } }
            div.split[changes.len() > 1] {
                @if changes.len() > 1 { (outline(call, &changes, &cut)) }
                div {
                    section.card.document {
                        @for at in cut.shown.clone() { div.change id={ "change-" (at) } { (changes[at].0.shown()) } }
                        @if is_one_reading { p.empty { "Choose an edition or a date for either side. An empty date means today." } }
                        @else if changes.is_empty() { p.empty { "The two readings say the same." } }
                    }
                    (cut.pager(call))
                }
            }
        }
    };
    let status = if missed.is_some() { 404 } else { 200 };
    Ok(page(call, Section::Standards, &title, main).status(status))
}
