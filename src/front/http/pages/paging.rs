//! Keeps pages light: long lists and long texts are cut, and say so.

use std::ops::Range;

use maud::{Markup, html};

use super::parts::again;
use crate::{
    front::http::call::Call,
    model::{Passage, Result},
    ops::Paging,
};

/// The weight that a page takes. With links, notes and an outline, it stays under 500 kB.
const PAGE_WEIGHT: usize = 150_000;
/// What the markup around a passage weighs.
pub const MARKUP_WEIGHT: usize = 500;

/// About how many bytes a passage takes on a page.
pub fn weight(passage: &Passage) -> usize {
    let data = passage.data.as_ref().map_or(0, |data| data.to_string().len());
    passage.text.as_ref().map_or(0, String::len) + data + MARKUP_WEIGHT
}

/// The room that is left on a page of many short lists.
pub struct Allowance(usize);

impl Allowance {
    pub fn of_a_page() -> Self {
        Self(PAGE_WEIGHT)
    }

    /// Takes room for as many of these as fit, from the first, and says how many.
    pub fn take(&mut self, weights: impl Iterator<Item = usize>) -> usize {
        let mut fit = 0;
        for weight in weights {
            let Some(left) = self.0.checked_sub(weight) else { break };
            self.0 = left;
            fit += 1;
        }
        fit
    }
}

/// The part of a list that a page shows.
pub struct Cut {
    pub shown: Range<usize>,
    /// Where the page before starts.
    pub previous: usize,
    pub total: usize,
}

impl Cut {
    /// For entries that weigh alike.
    pub fn even(call: &Call, total: usize, per_page: usize) -> Result<Self> {
        let shown = call.page(total, per_page)?;
        let limit = call.paging(per_page)?.limit.unwrap_or(per_page);
        Ok(Self { previous: shown.start.saturating_sub(limit), shown, total })
    }

    /// The page that holds the entry at `offset`. Pages start at the same places whichever is asked for.
    pub fn by_weight(weights: &[usize], offset: usize, limit: Option<usize>) -> Self {
        let mut cut = Self { shown: 0..0, previous: 0, total: weights.len() };
        while cut.shown.end <= offset && cut.shown.end < weights.len() {
            let start = cut.shown.end;
            let rest = weights[start..].iter().copied().take(limit.unwrap_or(usize::MAX));
            cut.previous = cut.shown.start;
            cut.shown = start..start + Allowance::of_a_page().take(rest).max(1);
        }
        cut
    }

    /// The same for the page that is asked for, or else the one that holds the entry at `wanted`.
    pub fn asked(call: &Call, weights: &[usize], wanted: usize) -> Result<Self> {
        let Paging { limit, offset } = call.request()?;
        Ok(Self::by_weight(weights, offset.unwrap_or(wanted), limit))
    }

    pub fn is_whole(&self) -> bool {
        self.shown.len() == self.total
    }

    pub fn told(&self) -> String {
        let Range { start, end } = self.shown;
        format!("Showing {}–{end} of {}", (start + 1).min(end), self.total)
    }

    /// Says which part is shown, unless that is all.
    pub fn pager(&self, call: &Call) -> Markup {
        html! { @if !self.is_whole() {
            nav.pager aria-label="Pages" {
                span { (self.told()) }
                @if self.shown.start > 0 { a.button rel="prev" href=(page_url(call, self.previous)) { "Previous" } }
                @if self.shown.end < self.total { a.button rel="next" href=(page_url(call, self.shown.end)) { "Next" } }
            }
        } }
    }
}

pub fn page_url(call: &Call, offset: usize) -> String {
    again(call, &call.head.path, &["offset"], &[("offset", &offset.to_string())])
}

#[test]
fn pages_cover_a_list_once_and_a_giant_has_one_to_itself() {
    let weights = [60_000, 60_000, 60_000, 900_000, 10, 10];
    let pages = (0..weights.len()).map(|at| Cut::by_weight(&weights, at, None));
    let pages = Vec::from_iter(pages.map(|cut| (cut.previous, cut.shown)));
    assert_eq!(pages, [(0, 0..2), (0, 0..2), (0, 2..3), (2, 3..4), (3, 4..6), (3, 4..6)]);
    assert_eq!(Cut::by_weight(&weights, 99, None).shown, 4..6);
    assert!(Cut::by_weight(&[], 0, None).is_whole());
}
