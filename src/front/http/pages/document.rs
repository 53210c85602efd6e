//! Paragraphs set like a book's, with their links and their notes.

use std::{collections::BTreeMap, ops::Range};

use maud::{Markup, html};

use super::{
    outline::{MAX_INDENT, number},
    parts::{self, history_url, read_url, url},
    prose::{self, Anchor},
};
use crate::{
    front::http::call::Call,
    model::{
        Address, NoticeKind, Passage,
        words::{body, count, excerpt},
    },
    ops::{Coming, Margin, Margins, parts::LinkKind},
};

/// The paragraph that a page is about lists more of those that refer to it than the others do.
const MAX_REFERRERS: usize = 8;
const MAX_OWN_REFERRERS: usize = 400;
/// More than these are folded away.
const FEW_REFERRERS: usize = 4;
const MAX_TARGETS: usize = 20;
/// For all the definitions of a page, and the least and most for one.
const DEFINITIONS_CHARS: usize = 50_000;
const DEFINITION_CHARS: Range<usize> = 120..1200;
const MAX_HEADING_BYTES: usize = 120;

pub struct Document<'a> {
    pub call: &'a Call<'a>,
    /// What the page is about.
    pub address: &'a Address,
    pub passages: &'a [Passage],
    pub depths: &'a [usize],
    pub margins: &'a Margins,
    pub coming: &'a [Coming],
    /// The words of the search that led here.
    pub query: Option<&'a str>,
}

/// Within its source, a paragraph goes by its number alone.
fn name_from<'a>(here: &Address, there: &'a Address) -> &'a str {
    there.paragraph().filter(|_| there.source() == here.source()).unwrap_or(there.as_str())
}

/// The page that sets a change to come against the text as it is read here.
pub fn coming_url(call: &Call, address: &str, change: &Coming) -> Option<String> {
    let from = call.query.get("valid").map(|valid| ("from", valid));
    let known = call.query.get("known").map(|known| ("known", known));
    let pairs = [("address", address), ("to", change.day.as_deref()?)];
    Some(url("/compare", pairs.into_iter().chain(from).chain(known)))
}

impl Document<'_> {
    /// A term's place among the page's definitions, as an id.
    fn term_id(&self, definition: &Address) -> String {
        format!("term-{}", self.margins.definitions.range(..definition).count())
    }

    /// The links in the text of the paragraph `at`, and a list for each that has several ends.
    fn anchors(&self, at: usize, margin: &Margin) -> (Vec<Anchor>, Vec<Markup>) {
        let here = &self.passages[at].address;
        let text = self.passages[at].text.as_deref().unwrap_or_default();
        let mut ends = BTreeMap::<_, Vec<&Address>>::new();
        for link in &margin.links {
            let is_term = link.kind == LinkKind::Term;
            // A term is marked once in a paragraph, or a dense text would be all links.
            for span in link.spans.iter().take(if is_term { 1 } else { usize::MAX }) {
                ends.entry((span.start, is_term, span.end)).or_default().push(&link.to);
            }
        }
        let mut anchors: Vec<Anchor> = Vec::new();
        let mut lists = Vec::new();
        for ((start, is_term, end), targets) in ends {
            let overlaps = anchors.last().is_some_and(|last| last.words.end > start);
            if overlaps || text.get(start..end).is_none_or(str::is_empty) {
                continue;
            }
            let tip = match targets[..] {
                [definition, ..] if is_term => Some(self.term_id(definition)),
                [_] => None,
                _ => {
                    let id = format!("ends-{at}-{start}");
                    lists.push(
                        html! { div hidden id=(id) { (self.links(here, &targets, MAX_TARGETS)) } },
                    );
                    Some(id)
                }
            };
            let href = match &tip {
                Some(id) if is_term => format!("#{id}"),
                _ => read_url(self.call, targets[0].as_str()),
            };
            anchors.push(Anchor { words: start..end, href, is_term, tip });
        }
        (anchors, lists)
    }

    fn links(&self, here: &Address, all: &[&Address], most: usize) -> Markup {
        html! {
            @for there in all.iter().take(most) {
                a.chip href=(read_url(self.call, there.as_str())) { (name_from(here, there)) }
            }
            @if all.len() > most { "and " (all.len() - most) " more" }
        }
    }

    fn notes(&self, passage: &Passage, margin: &Margin) -> Markup {
        let here = &passage.address;
        let unplaced = margin.links.iter().filter(|link| link.spans.iter().all(Range::is_empty));
        let unplaced = Vec::from_iter(unplaced.map(|link| &link.to));
        let most = if here == self.address { MAX_OWN_REFERRERS } else { MAX_REFERRERS };
        let referrers = Vec::from_iter(&margin.referrers);
        html! {
            @for row in margin.notices.iter().chain(&margin.deletions) {
                p.note {
                    @match row.kind {
                        _ if row.repeals => { (name_from(here, &row.address)) " deleted from " (row.from.date()) },
                        NoticeKind::Corrigendum => "Corrected",
                        NoticeKind::Amendment => { (if row.rewords { "Amended from " } else { "Inserted from " }) (row.from.date()) },
                    }
                    " by " a href=(history_url(&row.address)) { (row.instruction) }
                }
            }
            @for change in self.coming {
                @let ends = change.what.removed.contains(here);
                @if let Some(url) = coming_url(self.call, here.as_str(), change).filter(|_| ends || change.what.changed.contains(here)) {
                    p.note { a.badge.warn href=(url) { (if ends { "No longer in force from " } else { "Changes on " }) (change.day.as_deref().unwrap_or_default()) } }
                }
            }
            @for basis in &passage.derived_from {
                p.note { "Read from " a href=(read_url(self.call, basis.address.as_str())) { (basis.address) } }
            }
            @if !unplaced.is_empty() { p.note { "See also " (self.links(here, &unplaced, MAX_TARGETS)) } }
            @if (1..=FEW_REFERRERS).contains(&referrers.len()) {
                p.note.referrers { "Referred to by " (self.links(here, &referrers, most)) }
            } @else if !referrers.is_empty() {
                details.note.referrers open[here == self.address] {
                    summary { "Referred to by " (count(referrers.len(), "paragraph")) }
                    (self.links(here, &referrers, most))
                }
            }
        }
    }

    fn paragraph(&self, at: usize) -> Markup {
        let passage = &self.passages[at];
        let address = &passage.address;
        let none = Margin::default();
        let margin_of = |passage: &Passage| self.margins.of.get(&passage.address).unwrap_or(&none);
        let margin = margin_of(passage);
        let (anchors, lists) = self.anchors(at, margin);
        // A wording that a notice made has its note, and needs no stamp.
        let stamp = |it: &Passage| (it.span(), it.commit, it.edition.clone(), it.labels.clone());
        let before = self.passages[..at].iter().rfind(|it| margin_of(it).notices.is_empty());
        let is_stamped = at == 0
            || margin.notices.is_empty() && before.is_none_or(|it| stamp(it) != stamp(passage));
        let place = |it: &Passage| margin_of(it).origin.as_ref().map(|it| (&it.file, it.page));
        let origin = margin.origin.as_ref();
        let is_new_place = before.is_none_or(|it| place(it) != place(passage));
        // Beneath 37(1), the item 37(1)(c) is (c).
        let inner =
            passage.parent.as_deref().and_then(|parent| address.paragraph()?.strip_prefix(parent));
        let inner = inner.filter(|it| at > 0 && it.starts_with('('));
        let text = passage.text.as_deref().unwrap_or_default();
        let is_heading = self.depths.get(at + 1) > Some(&self.depths[at])
            && inner.is_none()
            && text.len() <= MAX_HEADING_BYTES
            && text.ends_with(|ch: char| ch.is_alphanumeric() || ch == ')');
        let query = self.query.filter(|_| address == self.address);
        html! {
            @if is_stamped { (parts::provenance(passage)) }
            @if let Some(origin) = origin.filter(|it| before.and_then(place).is_none_or(|(file, _)| *file != it.file)) {
                p.note.origin { "From " (origin.file) @if let Some(line) = origin.line { ", line " (line) } }
            }
            article class={ "paragraph depth-" (self.depths[at].min(MAX_INDENT)) @if is_heading { " heading" } }
                id=[query.map(|_| "hit")] data-item tabindex="-1" {
                a.number href=(read_url(self.call, address.as_str())) { (inner.map(String::from).or(number(address)).unwrap_or_else(|| "§".into())) }
                div { (prose::marked(passage, &anchors, query)) @for list in lists { (list) } (self.notes(passage, margin)) }
                div.aside {
                    @if let Some(page) = origin.and_then(|it| it.page).filter(|_| is_new_place) { span { "Page " (page) } }
                    a href=(history_url(address)) aria-label={ "History of " (address) } { "History" }
                }
            }
        }
    }

    /// Each paragraph of `places`, with those beneath it as a list of their own.
    fn nested(&self, places: Range<usize>) -> Markup {
        let mut items = Vec::new();
        let mut at = places.start;
        while at < places.end {
            let beneath = (at + 1..places.end).take_while(|it| self.depths[*it] > self.depths[at]);
            let end = at + 1 + beneath.count();
            items.push(html! { li { (self.paragraph(at)) @if at + 1 < end { (self.nested(at + 1..end)) } } });
            at = end;
        }
        html! { ol.provisions { @for item in items { (item) } } }
    }

    pub fn text(&self) -> Markup {
        html! { section.card.document { (self.nested(0..self.passages.len())) } }
    }

    /// The definitions that the text's terms lead to.
    pub fn terms(&self) -> Markup {
        let definitions = &self.margins.definitions;
        let most = (DEFINITIONS_CHARS / definitions.len().max(1))
            .clamp(DEFINITION_CHARS.start, DEFINITION_CHARS.end);
        html! { @if !definitions.is_empty() {
            details.card.terms {
                summary { (count(definitions.len(), "defined term")) " used on this page" }
                @for (address, passages) in definitions {
                    div.change id=(self.term_id(address)) {
                        p.text { (excerpt(&Vec::from_iter(passages.iter().map(body)).join(" "), most)) }
                        a href=(read_url(self.call, address.as_str())) { "Defined in " (address) }
                    }
                }
            }
        } }
    }
}
