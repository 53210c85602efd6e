//! The hits of a search.

use maud::html;

use super::{
    frame::{Section, page},
    paging::page_url,
    parts::{self, again, read_url, sentence, url},
    when::when,
};
use crate::{
    front::http::{
        call::{Call, MAX_LISTED},
        message::Answer,
    },
    model::{
        Passage,
        words::{body, count, excerpt},
    },
    ops::{self, Paging, SearchHit, SearchReply, parts::snippet},
};

const MAX_DECISIONS: usize = 10;
const HITS: usize = 30;
/// Stand around a match in a snippet, until it is escaped. Unicode keeps them for such use.
const MARK: char = '\u{fdd0}';

pub fn show(call: &Call) -> Answer {
    let session = call.session()?;
    let sight = session.sight()?;
    let words = call.query.get("q").unwrap_or_default();
    let mut request: ops::SearchRequest =
        if words.is_empty() { Default::default() } else { call.request()? };
    let offset = call.request::<Paging>()?.offset.unwrap_or(0).min(MAX_LISTED);
    // One more than is shown tells whether there is a next page.
    request.top = Some((offset + HITS + 1).min(MAX_LISTED));
    let SearchReply { hits, suggestions, warnings, .. } = ops::search(&session, request)?;
    let shown = &hits[offset.min(hits.len())..hits.len().min(offset + HITS)];
    let has_more = hits.len() > offset + HITS;
    let mut sources = Vec::from_iter(hits.iter().map(|it| it.hit.passage.address.source()));
    sources.sort_unstable();
    sources.dedup();
    let cited = ops::meanings(&session, words)?;
    let has_number = words.contains(|it: char| it.is_ascii_digit());
    let near = if has_number && cited.is_empty() {
        ops::short_meanings(&session, words)?
    } else {
        Vec::new()
    };
    let about = ops::DecisionsRequest {
        which: ops::Which { value: Some(words.into()), ..Default::default() },
        latest_first: true,
        paging: Paging::first(MAX_DECISIONS),
    };
    let decided = ops::decisions(&session, about)?;
    let marked = |passage: &Passage| {
        let text = body(passage).replace(MARK, "");
        let line = snippet(&text, words, |word| format!("{MARK}{word}{MARK}"));
        html! { @for (at, part) in line.split(MARK).enumerate() {
            @if at % 2 == 1 { mark { (part) } } @else { (part) }
        } }
    };
    let main = html! {
        header.title { h1 { "Search" } p.muted { @if has_more { "More than " (offset + HITS) " hits" } @else { (count(hits.len(), "hit")) } " for " q { (words) } } }
        (when(call, &sight))
        @for address in &cited {
            p.banner.info data-item tabindex="-1" {
                "Go to " a.strong href=(read_url(call, address.as_str())) { (address) }
            }
        }
        @for address in &near {
            p.banner.info data-item tabindex="-1" {
                "Did you mean " a.strong href=(read_url(call, address.as_str())) { (address) } "?"
            }
        }
        @if decided.page.total > 0 && !words.is_empty() { section.card.flush {
            h2 { a href=(url("/decisions", [("value", words)])) { (count(decided.page.total, "decision")) " about " q { (words) } } }
            (parts::decision_table(&decided.manifests))
        } }
        @for warning in &warnings { p.banner.warn { (sentence(warning)) } }
        @for it in suggestions.iter().filter(|_| decided.page.total == 0 && near.is_empty()) {
            p.banner.info { q { (it.word) } " occurs nowhere. Did you mean "
                a href=(again(call, "/search", &["q", "offset"], &[("q", &words.replace(&it.word, &it.nearest))])) { (it.nearest) } "?" }
        }
        @if let Some(source) = call.query.get("source") {
            p { "Only in " (source) ". " a href=(again(call, "/search", &["source", "offset"], &[])) { "Search every source" } }
        } @else if sources.len() > 1 {
            p { "Only in: " @for source in &sources { a.chip href=(again(call, "/search", &["offset"], &[("source", source)])) { (source) } } }
        }
        section.card.hits {
            @for SearchHit { hit, headings, lead_in, .. } in shown {
                article.change data-item tabindex="-1" {
                    h2 { a href={ (read_url(call, hit.passage.address.as_str())) (url("", [("q", words)]).replace('?', "&")) "#hit" } { (hit.passage.address) } }
                    @if !headings.is_empty() { small { (excerpt(&headings.join(" › "), 200)) } }
                    @if let Some(words) = lead_in { p.text.muted { (excerpt(words, 300)) } }
                    p.text { (marked(&hit.passage)) }
                    (parts::provenance(&hit.passage))
                }
            }
            @if hits.is_empty() { p.empty { "No text in force on " (sight.valid.date()) " matches." } }
        }
        nav.pager aria-label="Pages" {
            @if offset > 0 { a.button rel="prev" href=(page_url(call, offset.saturating_sub(HITS))) { "Previous" } }
            @if has_more { a.button rel="next" href=(page_url(call, offset + HITS)) { "Next" } }
        }
    };
    Ok(page(call, Section::Standards, "Search", main))
}
