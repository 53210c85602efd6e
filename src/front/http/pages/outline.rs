//! The outline beside a text, and the way down to one of its paragraphs.

use std::ops::Range;

use maud::{Markup, html};

use super::parts::{plain, read_url};
use crate::{
    front::http::call::Call,
    model::{Address, steps::is_number, vocabulary, words::excerpt},
    ops::OutlineEntry,
};

pub const MAX_INDENT: usize = 6;
/// An outline this short is shown whole.
const SHORT: usize = 50;
const MAX_SHOWN: usize = 400;
const MAX_NUMBER_BYTES: usize = 12;
const MAX_ID_BYTES: usize = 24;
/// As in `xvii`.
const MAX_LETTERS: usize = 4;

/// The paragraph's number as a book prints it: `37(1)`, or `Section 2` for `chapter-IV/section-2`.
/// None if its id is only the slug of the heading shown beside it.
pub fn number(address: &Address) -> Option<String> {
    let id = address.paragraph()?;
    // A long id spells the way down to it, which the page shows already.
    if id.len() > MAX_ID_BYTES {
        let own = id.rfind('(').map(|at| &id[at..]).filter(|it| it.ends_with(')'));
        if own.is_some() || !id.contains('/') {
            return own.map(String::from);
        }
    } else if !id.starts_with(char::is_lowercase) {
        return Some(id.into());
    }
    let own = id.rsplit('/').next().unwrap_or(id);
    let is_numbered = |(word, number): &(&str, &str)| {
        (*word == "note" || vocabulary::word(word).is_some())
            && is_number(number)
            && !number.contains('-')
    };
    if let Some((word, number)) = own.split_once('-').filter(is_numbered) {
        return Some(format!("{} {number}", plain(word)));
    }
    let is_slug = !id.contains(['.', '(', '_'])
        && (id.len() > MAX_NUMBER_BYTES
            || id.len() > MAX_LETTERS && !id.contains(char::is_numeric));
    (!is_slug).then(|| id.into())
}

/// The whole outline of a source, with one address in it.
pub struct Outline<'a> {
    all: &'a [OutlineEntry],
    address: &'a Address,
    /// None for a source, and for an address that is only a parent's name.
    place: Option<usize>,
    /// The places of the entries above it, outermost first.
    above: Vec<usize>,
}

impl<'a> Outline<'a> {
    pub fn new(all: &'a [OutlineEntry], address: &'a Address) -> Self {
        let place = all.iter().position(|it| it.address == *address);
        let mut above = Vec::new();
        for (at, entry) in all.iter().enumerate().take(place.map_or(0, |it| it + 1)) {
            above.truncate(entry.depth);
            above.push(at);
        }
        above.pop();
        Self { all, address, place, above }
    }

    /// The paragraphs above the address, outermost first.
    pub fn ancestors(&self) -> impl Iterator<Item = &'a Address> {
        let addresses = self.above.iter().map(|at| &self.all[*at].address);
        addresses.filter(|it| it.paragraph().is_some())
    }

    fn subtree(&self, at: usize) -> Range<usize> {
        let beneath = self.all[at + 1..].iter().take_while(|it| it.depth > self.all[at].depth);
        at..at + 1 + beneath.count()
    }

    /// The widest provision around the address with at most `most` paragraphs, or else the nearest.
    pub fn surroundings(&self, most: usize) -> Address {
        let fitting = self.above.iter().find(|at| self.subtree(**at).len() <= most);
        match fitting.or(self.above.last()).filter(|_| self.all.len() > most) {
            Some(at) => self.all[*at].address.clone(),
            None => Address::join(self.address.source(), ""),
        }
    }

    /// The top level, opened along the way to the address and one level beneath it.
    pub fn shown(&self, call: &Call) -> Markup {
        let mut trail = Vec::new();
        let open = (0..self.all.len()).filter(|at| {
            trail.truncate(self.all[*at].depth);
            let parent = trail.last().copied();
            trail.push(*at);
            self.all.len() <= SHORT
                || parent.is_none_or(|it| Some(it) == self.place || self.above.contains(&it))
        });
        let open = Vec::from_iter(open);
        let here = open.iter().position(|at| Some(*at) == self.place).unwrap_or(0);
        let start = here.saturating_sub(MAX_SHOWN / 2).min(open.len().saturating_sub(MAX_SHOWN));
        let end = open.len().min(start + MAX_SHOWN);
        let url = |at: usize| read_url(call, self.all[at].address.as_str());
        html! { nav.outline aria-label="Outline" {
            h2 { a href=(read_url(call, self.address.source())) { (self.address.source()) } }
            @if start > 0 { a.depth-0 href=(url(open[start - 1])) { (start) " earlier…" } }
            @for &at in &open[start..end] {
                @let entry = &self.all[at];
                a class={ "depth-" (entry.depth.min(MAX_INDENT)) } href=(url(at))
                    aria-current=[(Some(at) == self.place).then_some("true")] {
                    @if let Some(number) = number(&entry.address) { b { (number) } " " }
                    (excerpt(&entry.title, 60))
                }
            }
            @if let Some(&next) = open.get(end) { a.depth-0 href=(url(next)) { (open.len() - end) " more…" } }
        } }
    }
}

#[test]
fn a_number_is_shown_and_a_slug_is_not() {
    let ids = "37(1)(c) AC-2 chapter-IV/section-2 schedule-20-paragraph-61(4) xvii data-user preamble \
               schedule-20-paragraph-61(4)-scottish-public-authority chapter-and-verse";
    let shown = ids.split(' ').filter_map(|id| number(&Address::join("Act", id)));
    assert_eq!(Vec::from_iter(shown), ["37(1)(c)", "AC-2", "Section 2", "(4)", "xvii"]);
}
