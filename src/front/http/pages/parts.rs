//! Pieces that several pages share.

use std::ops::Range;

use maud::{Markup, html};
use serde_json::Value;
use similar::ChangeTag;

use crate::{
    front::http::{call::Call, cookies},
    model::{
        Address, Hash, Instant, Passage, table,
        words::{self, body},
    },
    ops::{
        Paging, Role,
        parts::{Closed, Diff, Disposition, Standing, Verdict, plain_json, word},
    },
};

/// How many unchanged words a redline keeps on each side of a change.
const CONTEXT_WORDS: usize = 16;
const MAX_HEADING_BYTES: usize = 80;

pub fn url<'a>(path: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    match form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

/// `path` with this page's parameters, less those in `without`, and with those in `with`.
pub fn again(call: &Call, path: &str, without: &[&str], with: &[(&str, &str)]) -> String {
    let kept = call.query.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    url(path, kept.filter(|(name, _)| !without.contains(name)).chain(with.iter().copied()))
}

/// The times in this page's address, which its links and forms keep.
pub fn times<'a>(call: &'a Call) -> impl Iterator<Item = (&'a str, &'a str)> {
    let names = ["valid", "known", "recorded", "at_commit", "date_order"].into_iter();
    names.filter_map(|name| Some((name, call.query.get(name)?)))
}

/// A commit is not carried: it would hide every source that was loaded later.
pub fn carried(call: &Call) -> Markup {
    let dates = times(call).filter(|(name, _)| !["at_commit", "recorded"].contains(name));
    html! { @for (name, value) in dates { input type="hidden" name=(name) value=(value); } }
}

/// A chosen edition is kept within its own source.
pub fn read_url(call: &Call, address: &str) -> String {
    let is_own = call
        .query
        .get("address")
        .is_some_and(|own| own.split('#').next() == address.split('#').next());
    let edition = call.query.get("edition").filter(|_| is_own).map(|name| ("edition", name));
    url("/read", [("address", address)].into_iter().chain(edition).chain(times(call)))
}

pub fn history_url(address: &Address) -> String {
    url("/history", [("address", address.as_str())])
}

/// A passage as it was on one day and after one commit.
pub fn version_url(address: &Address, valid: Instant, commit: u64) -> String {
    let (valid, commit) = (valid.brief(), commit.to_string());
    url("/read", [("address", address.as_str()), ("valid", &valid), ("at_commit", &commit)])
}

pub fn decision_link(id: &Hash) -> Markup {
    html! { a.id href={ "/decisions/" (id) } { (id.short()) } }
}

pub fn proof(call: &Call) -> Markup {
    html! { input type="hidden" name="proof" value=(cookies::proof(call.app, call.head)); }
}

pub fn may_review(call: &Call) -> bool {
    call.token.role >= Role::Review
}

/// A picker; or a text field, if the address holds an instant, which a picker would drop.
pub fn date_field(call: &Call, name: &str, label: &str) -> Markup {
    let value = call.query.get(name);
    let is_date = |text: &str| text.parse::<Instant>().is_ok_and(|at| at.date() == text);
    let kind = if value.is_none_or(is_date) { "date" } else { "text" };
    html! { label { (label) input type=(kind) name=(name) value=[value]; } }
}

pub fn text_field(call: &Call, name: &str, label: &str, example: &str) -> Markup {
    html! { label { (label) input name=(name) value=[call.query.get(name)] placeholder=(example); } }
}

/// `choices` are the values and their names; the first is usually the empty one.
pub fn select(call: &Call, name: &str, label: &str, choices: &[(&str, &str)]) -> Markup {
    let chosen = call.query.get(name).unwrap_or_default();
    html! {
        label { (label) select name=(name) {
            @for (value, text) in choices { option value=(value) selected[*value == chosen] { (text) } }
        } }
    }
}

/// Says which part of a list is shown, unless that is all of it.
pub fn pager(call: &Call, page: &Range<usize>, total: usize, limit: usize) -> Markup {
    let limit = call.request().ok().and_then(|paging: Paging| paging.limit).unwrap_or(limit);
    let at = |offset: usize| {
        again(call, &call.head.path, &["offset"], &[("offset", &offset.to_string())])
    };
    html! {
        @if page.len() < total {
            nav.pager aria-label="Pages" {
                span { "Showing " ((page.start + 1).min(page.end)) "–" (page.end) " of " (total) }
                @if page.start > 0 {
                    a.button rel="prev" href=(at(page.start.saturating_sub(limit))) { "Previous" }
                }
                @if page.end < total { a.button rel="next" href=(at(page.end)) { "Next" } }
            }
        }
    }
}

/// `needs_review` as `Needs review`.
pub fn plain(value: impl serde::Serialize) -> String {
    let words = word(value).replace('_', " ");
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn badge(tone: &str, text: impl maud::Render) -> Markup {
    html! { span class={ "badge " (tone) } { (text) } }
}

pub fn disposition(disposition: Disposition) -> Markup {
    let tone = match disposition {
        Disposition::Accept => "good",
        Disposition::Reject => "bad",
        _ => "warn",
    };
    badge(tone, word(disposition))
}

pub fn verdict(verdict: &Verdict) -> Markup {
    html! {
        @match verdict.disposition {
            Some(it) => { (disposition(it)) " " strong.word { (word(&verdict.decision)) } },
            None => span.muted { "Cannot be decided again" },
        }
    }
}

pub fn standing(standing: Standing) -> Markup {
    let tone = match standing {
        Standing::Stands => "plain",
        Standing::Waiting => "warn",
        _ => "bad",
    };
    badge(tone, plain(standing))
}

/// Has a form name the commit that its page showed.
pub fn seen(commit: u64) -> Markup {
    html! { input type="hidden" name="seen" value=(commit); }
}

/// An object's fields on one line.
pub fn inputs(input: &Value) -> Markup {
    html! {
        @for (name, value) in input.as_object().into_iter().flatten() {
            span.pair { span.muted { (name) } " " (words::excerpt(&plain_json(value), 60)) } " "
        }
    }
}

pub fn fields<'a>(pairs: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Markup {
    html! { dl.fields { @for (name, value) in pairs { dt { (name) } dd { (plain_json(value)) } } } }
}

fn prose(text: &str, opens: bool) -> Markup {
    let blocks = Vec::from_iter(text.trim_matches('\n').split_terminator("\n\n"));
    html! {
        @for (at, block) in blocks.iter().enumerate() {
            @let heads = opens && at == 0 && block.len() <= MAX_HEADING_BYTES && block.ends_with(|ch: char| ch.is_alphanumeric() || ch == ')');
            p.text.strong[heads && blocks.len() > 1] { (block) }
        }
    }
}

pub fn content(passage: &Passage) -> Markup {
    let (tables, data) = table::split(passage.text.as_deref(), passage.data.as_ref())
        .unwrap_or_else(|| (Vec::new(), passage.data.clone()));
    let lines = Vec::from_iter(passage.text.iter().flat_map(|text| text.split('\n')));
    let (mut parts, mut done) = (Vec::new(), 0);
    for table in &tables {
        // A loader's own data may name any lines, and must not hide one that it does not draw.
        let [first, last] = table.lines;
        if let Some((before, own)) = lines.get(done..first).zip(lines.get(first..=last))
            && table.draws(own)
        {
            parts.extend([prose(&before.join("\n"), done == 0), super::table::drawn(table)]);
            done = last + 1;
        }
    }
    html! {
        @for part in parts { (part) }
        (prose(&lines[done..].join("\n"), done == 0))
        @match &data {
            Some(Value::Object(data)) => (fields(data)),
            Some(data) => p { code { (data) } },
            None if passage.text.is_none() => p.muted { "Its content was erased." },
            None => {},
        }
    }
}

/// Where a passage comes from, on all three time axes.
pub fn provenance(passage: &Passage) -> Markup {
    html! {
        p.provenance {
            @if let Some(edition) = &passage.edition { span { "Edition " (edition) } }
            span { (if passage.edition.is_some() { "In force as that edition " } else { "In force " }) (passage.span()) }
            // Without a date of its own, it counts as published when it was loaded.
            @if passage.published != passage.recorded { span { "Published " (passage.published.date()) } }
            span { "Recorded " (passage.recorded.date()) ", commit " (passage.commit) }
            @for label in &passage.labels { (badge("label", label)) }
        }
    }
}

pub fn redline(before: Option<&Passage>, after: Option<&Passage>) -> Markup {
    let [before, after] = [before, after].map(|side| side.map(body).unwrap_or_default());
    redline_of(&before, &after)
}

/// The stretch of `text` from the first of `words` to the last, which are slices of it.
fn stretch<'a>(text: &'a str, words: &[&str]) -> &'a str {
    let start = |word: &&str| word.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    let ends = words.first().zip(words.last());
    let found = ends.and_then(|(first, last)| text.get(start(first)..start(last) + last.len()));
    found.unwrap_or_default()
}

/// Changed words with some around them. A longer stretch that is unchanged is left out, and says so.
pub fn redline_of(before: &str, after: &str) -> Markup {
    let [before, after] = [before, after].map(|text| text.replace("\n\n", "\n"));
    let (before, after) = (before.as_str(), after.as_str());
    let runs = words::redline(before, after);
    html! {
        p.text.redline {
            @for (at, (tag, words)) in runs.iter().enumerate() {
                @let head = if at == 0 { 0 } else { CONTEXT_WORDS };
                @let tail = if at + 1 == runs.len() { 0 } else { CONTEXT_WORDS };
                @match tag {
                    ChangeTag::Delete => del { (stretch(before, words)) },
                    ChangeTag::Insert => ins { (stretch(after, words)) },
                    ChangeTag::Equal if words.len() > head + tail + CONTEXT_WORDS => {
                        (stretch(after, &words[..head])) " "
                        span.badge { (words.len() - head - tail) " words unchanged" } " "
                        (stretch(after, &words[words.len() - tail..]))
                    },
                    ChangeTag::Equal => (stretch(after, words)),
                }
                " "
            }
        }
    }
}

pub fn change(
    kind: &str,
    address: &Address,
    before: Option<&Passage>,
    after: Option<&Passage>,
) -> Markup {
    let tone = if before.is_none() {
        "good"
    } else if after.is_none() {
        "bad"
    } else {
        "warn"
    };
    html! {
        article.change data-item tabindex="-1" {
            h3 {
                @if let Some(old) = before.filter(|old| old.address != *address) { (old.address) " → " }
                a href=(history_url(address)) { (address) } " " (badge(tone, kind))
            }
            (redline(before, after))
            @if let Some(passage) = after.or(before) { (provenance(passage)) }
        }
    }
}

type Change<'a> = (&'static str, &'a Address, Option<&'a Passage>, Option<&'a Passage>);

pub fn each_change(diff: &Diff) -> Vec<Change<'_>> {
    let changed =
        diff.changed.iter().map(|it| ("Changed", &it.address, Some(&it.before), Some(&it.after)));
    let moved = diff.moved.iter().map(|it| ("Moved", &it.to, Some(&it.before), Some(&it.after)));
    let added = diff.added.iter().map(|it| ("Added", &it.address, None, Some(it)));
    let removed = diff.removed.iter().map(|it| ("Removed", &it.address, Some(it), None));
    changed.chain(moved).chain(added).chain(removed).collect()
}

pub fn changes(diff: &Diff) -> Markup {
    html! { @for (kind, address, before, after) in each_change(diff) { (change(kind, address, before, after)) } }
}

pub fn closing(closed: &Closed) -> Markup {
    html! {
        (plain(closed.action)) " on " (closed.recorded.date()) " by "
        (closed.by.as_deref().unwrap_or("the owner")) ": " q { (closed.reason) }
        @if let Some(id) = &closed.successor { " See " (decision_link(id)) "." }
    }
}
