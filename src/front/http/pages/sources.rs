//! The list of standards.

use maud::html;

use super::{
    frame::{Section, page},
    paging::Cut,
    parts::{may_load, read_url, url},
    when::when,
};
use crate::{
    front::http::{call::Call, message::Answer},
    model::words::count,
    ops::{self, NoArguments},
};

const PER_PAGE: usize = 200;

pub fn list(call: &Call) -> Answer {
    let session = call.session()?;
    let sight = session.sight()?;
    let mut sources = ops::sources(&session, NoArguments {})?.sources;
    sources.sort_by_key(|source| (source.editions.is_empty(), source.passages <= 1));
    let cut = Cut::even(call, sources.len(), PER_PAGE)?;
    let main = html! {
        header.title { h1 { "Standards" } p.muted { (count(sources.len(), "source")) } }
        (when(call, &sight))
        @if sources.is_empty() {
            p.card.empty { "There is nothing to read yet. " @if may_load(call) { a href="/load" { "Load an edition" } "." } }
        } @else {
            div.card.flush { table.sources {
                thead { tr { th { "Source" } th.number { "Passages in force" } th { "Editions" } } }
                tbody { @for source in &sources[cut.shown.clone()] {
                    tr data-item tabindex="-1" {
                        td { a.strong href=(read_url(call, &source.source)) { (source.source) } }
                        td.number { (source.passages) }
                        td { @for it in &source.editions {
                            @let (valid, day) = (it.effective, it.effective.brief());
                            @let chosen = it.edition.as_deref().map_or(("valid", day.as_str()), |name| ("edition", name));
                            a.chip href=(url("/read", [("address", source.source.as_str()), chosen])) title={ "Effective " (valid.date()) } {
                                (it.edition.clone().unwrap_or(valid.date()))
                            }
                        } }
                    }
                } }
            } }
        }
        (cut.pager(call))
    };
    Ok(page(call, Section::Standards, "Standards", main))
}
