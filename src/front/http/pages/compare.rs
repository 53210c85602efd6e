//! A redline between two readings of a source or paragraph.

use std::collections::HashMap;

use maud::html;

use super::{
    frame::{Section, page},
    parts::{self, date_field, pager, read_url, select},
    reader,
};
use crate::{
    front::http::{call::Call, message::Answer},
    ops::{self, DiffReply, NoArguments},
};

const PER_PAGE: usize = 100;

pub fn show(call: &Call) -> Answer {
    let citation = call.query.get("address").unwrap_or_default();
    let session = call.present().at(&call.request()?)?;
    let DiffReply { diff, warnings, order, miss } = ops::diff(&session, call.request()?)?;
    let title = format!("Redline of {citation}");
    let places: HashMap<_, _> = order.iter().zip(0..).collect();
    let mut changes = parts::each_change(&diff);
    changes.sort_by_key(|(_, address, ..)| places.get(address).copied().unwrap_or(usize::MAX));
    let shown = call.page(changes.len(), PER_PAGE)?;

    let sources = ops::sources(&session, NoArguments {})?.sources;
    let own =
        sources.iter().filter(|it| order.first().is_some_and(|first| first.source() == it.source));
    let names = own.flat_map(|it| &it.editions).filter_map(|it| it.edition.as_deref());
    let editions =
        Vec::from_iter([("", "Whichever is in force")].into_iter().chain(names.map(|it| (it, it))));
    let side = |name: &str| {
        ["", "_known", "_commit", "_edition"].map(|part| call.query.get(&format!("{name}{part}")))
    };
    let is_one_reading = side("from") == side("to");
    let main = html! {
        header.title {
            nav.crumbs aria-label="Above" { a href="/" { "Standards" } a href=(read_url(call, citation)) { (citation) } }
            h1 { (title) }
            @if miss.is_none() && !is_one_reading { p.muted {
                (diff.changed.len()) " changed, " (diff.moved.len()) " moved, "
                (diff.added.len()) " added, " (diff.removed.len()) " removed"
            } }
        }
        form.filters action="/compare" {
            input type="hidden" name="address" value=(citation);
            (parts::carried(call))
            @for (side, name) in [("from", "Before"), ("to", "After")] {
                fieldset {
                    legend { (name) }
                    @if editions.len() > 1 { (select(call, &format!("{side}_edition"), "Edition", &editions)) }
                    (date_field(call, side, "In force on"))
                    (date_field(call, &format!("{side}_known"), "As known on"))
                    (parts::text_field(call, &format!("{side}_commit"), "At commit", "latest"))
                }
            }
            button { "Compare" }
        }
        @if let Some(miss) = &miss {
            p.banner.warn role="status" { "Nothing was compared: neither side has any text." }
            (reader::miss(call, miss))
        } @else {
            @for warning in &warnings { p.banner.warn role="status" { (warning) } }
            section.card {
                @for (kind, address, before, after) in &changes[shown.clone()] { (parts::change(kind, address, *before, *after)) }
                @if is_one_reading { p.empty { "Choose an edition or a date for either side. An empty date means today." } }
                @else if changes.is_empty() { p.empty { "The two readings say the same." } }
            }
            (pager(call, &shown, changes.len(), PER_PAGE))
        }
    };
    Ok(page(call, Section::Standards, &title, main).status(if miss.is_some() { 404 } else { 200 }))
}
