//! The hits of a search.

use maud::html;

use super::{
    frame::{Section, page},
    parts::{self, again, read_url, url},
    reader::when,
};
use crate::{
    front::http::{call::Call, message::Answer},
    model::{
        Passage,
        words::{body, count, excerpt},
    },
    ops::{self, SearchHit, SearchReply, parts::snippet},
};

const HITS: usize = 30;
/// Stand around a match in a snippet, until it is escaped. Unicode keeps them for such use.
const MARK: char = '\u{fdd0}';

pub fn show(call: &Call) -> Answer {
    let session = call.session()?;
    let sight = session.sight()?;
    let words = call.query.get("q").unwrap_or_default();
    let mut request: ops::SearchRequest =
        if words.is_empty() { Default::default() } else { call.request()? };
    let top = *request.top.get_or_insert(HITS);
    let SearchReply { hits, suggestions, warnings, .. } = ops::search(&session, request)?;
    let mut sources = Vec::from_iter(hits.iter().map(|it| it.hit.passage.address.source()));
    sources.sort_unstable();
    sources.dedup();
    let cited = ops::meanings(&session, words)?;
    let marked = |passage: &Passage| {
        let text = body(passage).replace(MARK, "");
        let line = snippet(&text, words, |word| format!("{MARK}{word}{MARK}"));
        html! { @for (at, part) in line.split(MARK).enumerate() {
            @if at % 2 == 1 { mark { (part) } } @else { (part) }
        } }
    };
    let main = html! {
        header.title { h1 { "Search" } p.muted { (count(hits.len(), "hit")) " for " q { (words) } } }
        (when(call, &sight))
        @for address in &cited {
            p.banner.info data-item tabindex="-1" {
                "Go to " a.strong href=(read_url(call, address.as_str())) { (address) }
            }
        }
        @for warning in &warnings { p.banner.warn { "Note: " (warning) "." } }
        @for it in &suggestions {
            p.banner.info { q { (it.word) } " occurs nowhere. Did you mean "
                a href=(again(call, "/search", &["q"], &[("q", &words.replace(&it.word, &it.nearest))])) { (it.nearest) } "?" }
        }
        @if let Some(source) = call.query.get("source") {
            p { "Only in " (source) ". " a href=(again(call, "/search", &["source"], &[])) { "Search every source" } }
        } @else if sources.len() > 1 {
            p { "Only in: " @for source in &sources { a.chip href=(again(call, "/search", &[], &[("source", source)])) { (source) } } }
        }
        section.card {
            @for SearchHit { hit, headings, lead_in, .. } in &hits {
                article.change data-item tabindex="-1" {
                    h3 { a href=(read_url(call, hit.passage.address.as_str())) { (hit.passage.address) } }
                    @if !headings.is_empty() { small { (excerpt(&headings.join(" › "), 200)) } }
                    @if let Some(words) = lead_in { p.text.muted { (excerpt(words, 300)) } }
                    p.text { (marked(&hit.passage)) }
                    (parts::provenance(&hit.passage))
                }
            }
            @if hits.is_empty() { p.empty { "No text in force on " (sight.valid.date()) " matches." } }
        }
        @if words.contains(|it: char| it.is_ascii_digit()) && !words.contains(' ') {
            p { a href=(url("/decisions", [("value", words)])) { "Find the decisions that have " q { (words) } " as an input" } }
        }
        @if hits.len() == top {
            p.pager { "These are the best " (top) ". "
                a href=(again(call, "/search", &["top"], &[("top", "1000")])) { "Show up to 1000" } }
        }
    };
    Ok(page(call, Section::Standards, "Search", main))
}
