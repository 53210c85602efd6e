//! What changed in a passage, word by word.

use std::collections::HashMap;

use maud::{Markup, html};
use similar::ChangeTag;

use super::{
    paging::{Allowance, weight},
    parts::{badge, history_url, provenance},
};
use crate::{
    model::{
        Address, Passage,
        words::{self, body, count},
    },
    ops::{DiffReply, Part, parts::Diff},
};

/// How many unchanged words a redline keeps on each side of a change.
const CONTEXT_WORDS: usize = 16;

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

/// One passage that differs.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub kind: &'static str,
    pub address: &'a Address,
    pub before: Option<&'a Passage>,
    pub after: Option<&'a Passage>,
}

impl<'a> Change<'a> {
    pub fn all_of(diff: &'a Diff) -> Vec<Self> {
        let change = |kind, address, before, after| Self { kind, address, before, after };
        let changed = diff.changed.iter();
        let changed =
            changed.map(|it| change("Changed", &it.address, Some(&it.before), Some(&it.after)));
        let moved =
            diff.moved.iter().map(|it| change("Moved", &it.to, Some(&it.before), Some(&it.after)));
        let added = diff.added.iter().map(|it| change("Added", &it.address, None, Some(it)));
        let removed = diff.removed.iter().map(|it| change("Removed", &it.address, Some(it), None));
        changed.chain(moved).chain(added).chain(removed).collect()
    }

    /// In document order, each with the part that it lies in.
    pub fn in_order(reply: &'a DiffReply) -> Vec<(Self, &'a Part)> {
        let mut changes = HashMap::<_, Vec<_>>::new();
        for change in Self::all_of(&reply.diff) {
            changes.entry(change.address).or_default().push(change);
        }
        let placed = reply.order.iter().flat_map(|(address, part)| {
            changes.remove(address).into_iter().flatten().map(move |change| (change, part))
        });
        placed.collect()
    }

    /// About how many bytes it takes on a page.
    pub fn weight(&self) -> usize {
        self.before.into_iter().chain(self.after).map(weight).sum()
    }

    pub fn shown(&self) -> Markup {
        let Self { kind, address, before, after } = *self;
        let tone = match (before, after) {
            (None, _) => "good",
            (_, None) => "bad",
            _ => "warn",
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
}

/// As many as `allowance` has room for, and how many more there are.
pub fn some_of(changes: &[Change], allowance: &mut Allowance) -> Markup {
    let fit = allowance.take(changes.iter().map(Change::weight));
    html! {
        @for change in &changes[..fit] { (change.shown()) }
        @if fit < changes.len() { p.muted { (count(changes.len() - fit, "more change")) " left out here." } }
    }
}
