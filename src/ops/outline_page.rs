//! An edition's outline beside its text, as a page that needs nothing else to open.

use std::collections::HashMap;

use maud::{DOCTYPE, PreEscaped, html};

use crate::{ingest::Doubt, model::Edition};

const STYLE: &str = "body{font:15px/1.45 system-ui,sans-serif;margin:2em}table{border-collapse:collapse}\
    td,th{border-top:1px solid #ccc;padding:.3em .6em;text-align:left;vertical-align:top}\
    tbody th{font-family:monospace;white-space:nowrap}td{white-space:pre-wrap;overflow-wrap:anywhere}\
    .place{color:#555;white-space:nowrap}.doubt{background:#fff3cd}strong{display:block}";

pub fn page(edition: &Edition, doubts: &[Doubt]) -> String {
    let mut by_paragraph: HashMap<&str, Vec<&Doubt>> = HashMap::new();
    doubts.iter().for_each(|doubt| by_paragraph.entry(&doubt.paragraph).or_default().push(doubt));
    let rows: HashMap<&str, usize> =
        edition.paragraphs.iter().zip(0..).map(|(it, at)| (it.id.as_str(), at)).collect();
    let place =
        |id: &str| edition.origin.as_ref().and_then(|it| Some(it.spots.get(id)?.within(&it.files)));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                title { "Outline of " (edition.source) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { "Outline of " (edition.source) }
                p { (edition.paragraphs.len()) " paragraphs; " (doubts.len()) " doubts." }
                ol {
                    @for doubt in doubts {
                        li { a href={ "#p" (rows.get(&*doubt.paragraph).unwrap_or(&0)) } { (doubt.says) } " (" (doubt.place) ")" }
                    }
                }
                table {
                    thead { tr { th { "Address" } th { "Text" } th { "Place" } } }
                    tbody {
                        @for (at, (paragraph, depth)) in edition.paragraphs.iter().zip(depths(edition)).enumerate() {
                            @let own = by_paragraph.get(&*paragraph.id);
                            tr id={ "p" (at) } .doubt[own.is_some()] {
                                th scope="row" style={ "padding-left:" (depth + 1) "em" } { (paragraph.id) }
                                td dir="auto" {
                                    @for doubt in own.into_iter().flatten() { strong { (doubt.says) } }
                                    (paragraph.content.text.as_deref().unwrap_or_default())
                                }
                                td.place { (place(&paragraph.id).unwrap_or_default()) }
                            }
                        }
                    }
                }
            }
        }
    };
    page.into_string()
}

/// How many paragraphs each lies beneath.
pub(super) fn depths(edition: &Edition) -> impl Iterator<Item = usize> {
    let mut depths = HashMap::new();
    edition.paragraphs.iter().map(move |paragraph| {
        let above = paragraph.parent.as_ref().and_then(|parent| depths.get(parent));
        let depth = above.map_or(0, |depth| depth + 1);
        depths.insert(&paragraph.id, depth);
        depth
    })
}
