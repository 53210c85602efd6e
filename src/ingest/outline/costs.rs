//! How well a mark fits at one place in an outline. Each score is added to the mark's own evidence,
//! and leaving the mark as text scores zero.

use std::ops::RangeInclusive;

use super::{
    candidates::{Candidate, Position},
    marks::{Counter, Mark, Punctuation, Series, gap},
    terms,
    unit::{Form, Unit, leads_on},
};
use crate::model::vocabulary::Level;

/// For the very next number.
const NEXT: f32 = 3.0;
/// For each level of depth, so that of two equal fits the shallower wins. It adds up over a
/// section, and must never make it worth leaving out the section's own number.
const DEEPER: f32 = -0.002;
const MAX_HEADING_LEVEL: usize = 31;

/// How a mark goes on from those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// It starts a sequence, which lacks this many numbers at its start.
    Starts { missing: u32 },
    /// It comes after this sibling.
    Follows { last: usize, missing: u32 },
    /// It comes after this mark under an earlier parent, as articles run on through chapters.
    Resumes { last: usize, missing: u32 },
    /// It is no later than this sibling.
    Repeats { last: usize },
    /// It only says an open number again before one of its own, as `4.1` does in `4.1(2)`.
    Echo,
}

pub struct Costs<'a> {
    units: &'a [Unit],
    candidates: &'a [Candidate],
    /// Whether each unit has a likely number at its start.
    is_numbered: Vec<bool>,
    /// The units before this one have been looked at.
    reached: usize,
    /// For each level, the last heading with no number that is at that level or further out.
    headings: [Option<usize>; MAX_HEADING_LEVEL + 1],
    /// The last running text, and the last definition, with no number.
    text: Option<usize>,
    term: Option<usize>,
    /// Whether each stated unit has ended, and those that have not.
    has_ended: Vec<bool>,
    stated: Vec<usize>,
}

impl<'a> Costs<'a> {
    pub fn new(units: &'a [Unit], candidates: &'a [Candidate]) -> Self {
        let mut is_numbered = vec![false; units.len()];
        for candidate in candidates.iter().filter(|it| it.start == 0 && it.evidence > 0.0) {
            is_numbered[candidate.unit] = true;
        }
        Self {
            units,
            candidates,
            is_numbered,
            reached: 0,
            headings: [None; MAX_HEADING_LEVEL + 1],
            text: None,
            term: None,
            has_ended: vec![false; units.len()],
            stated: Vec::new(),
        }
    }

    /// Takes note of all up to and including the unit `target`.
    pub fn reach(&mut self, target: usize) {
        for at in self.reached..=target {
            let unit = &self.units[at];
            while let Some(ended) =
                self.stated.pop_if(|it| self.units[*it].enclosed >= unit.enclosed)
            {
                self.has_ended[ended] = true;
            }
            if unit.is_stated {
                self.stated.push(at);
            }
            if self.is_numbered[at] {
                continue;
            }
            // Bold words that go on from a lead-in divide nothing.
            let divides = at == 0
                || !leads_on(&self.units[at - 1].text)
                    && !unit.text.starts_with(char::is_lowercase);
            match unit.form {
                Form::File => self.headings.fill(Some(at)),
                Form::Heading(level) if divides => {
                    self.headings[usize::from(level).min(MAX_HEADING_LEVEL)..].fill(Some(at));
                }
                Form::Verbatim => {}
                Form::Term(_) => self.term = Some(at),
                _ if terms::defined(&unit.text, false).is_some() => self.term = Some(at),
                _ => self.text = Some(at),
            }
        }
        self.reached = self.reached.max(target + 1);
    }

    /// What the format states cannot be left before it ends, nor entered after.
    pub fn depths_allowed(&self, open: &[usize]) -> RangeInclusive<usize> {
        let unit = |at: &usize| self.candidates[*at].unit;
        let is_stated = |at: &usize| self.units[unit(at)].is_stated;
        let ceiling = open.iter().position(|at| self.has_ended[unit(at)]).unwrap_or(open.len());
        let floor = open[..ceiling].iter().rposition(is_stated).map_or(0, |at| at + 1);
        floor..=ceiling
    }

    /// The ways in which `candidate` could go at `depth`, closing the open marks from there on.
    pub fn ways(
        &self,
        candidate: usize,
        open: &[usize],
        depth: usize,
        closed: &[usize],
    ) -> [Option<(Link, f32)>; 2] {
        let new = &self.candidates[candidate];
        let parent = depth.checked_sub(1).map(|above| &self.candidates[open[above]]);
        let sibling = open.get(depth).and_then(|at| {
            let old = &self.candidates[*at].mark;
            // `9.5.1` closes the list `1.`, `2.` of 9.5, and does not go on with it.
            let is_apart = |parent: &Candidate| {
                old.beneath(&parent.mark).is_none() && new.mark.beneath(&parent.mark).is_some()
            };
            let unlike = unlikeness(old, &new.mark).filter(|_| !parent.is_some_and(is_apart))?;
            Some((*at, unlike))
        });
        let is_echo = new.is_hollow
            && sibling.is_some_and(|(at, _)| self.candidates[at].mark.value == new.mark.value);
        let way = match sibling {
            Some((last, unlike)) => {
                self.after(new, last, parent).map(|(link, score)| (link, score + unlike))
            }
            None => self.first_of_level(new, open, depth, closed),
        };
        let placed = |(link, score): (Link, f32)| {
            // Only a new list can be the first of something that a heading has begun.
            let is_new = matches!(link, Link::Starts { .. });
            let held = parent.map_or(0.0, |parent| self.holding(parent, new, is_new));
            let closing = self.closing(new, &open[depth..], sibling.is_some(), is_new);
            (link, score + held + closing + DEEPER * depth as f32)
        };
        [way.map(placed), is_echo.then_some((Link::Echo, 1.0))]
    }

    /// `new` as the next sibling of `last`.
    fn after(
        &self,
        new: &Candidate,
        last: usize,
        parent: Option<&Candidate>,
    ) -> Option<(Link, f32)> {
        let old = &self.candidates[last];
        let leaves_parent = parent.is_some_and(|it| {
            old.mark.beneath(&it.mark).is_some() && new.mark.beneath(&it.mark).is_none()
        });
        if leaves_parent && !self.units[new.unit].is_stated
            || new.mark.beneath(&old.mark).is_some() && !self.has_ended[old.unit]
        {
            return None;
        }
        let looks = self.likeness(old, new);
        let is_same_code = old.mark.prefix() == new.mark.prefix();
        let missing = gap(if is_same_code { &old.mark.place } else { &[] }, &new.mark.place);
        Some(match missing {
            Some(missing) if is_same_code => {
                (Link::Follows { last, missing }, skipping(&new.mark, missing) + looks)
            }
            Some(missing) => {
                (Link::Starts { missing }, skipping(&new.mark, missing) - NEXT + looks)
            }
            None if gap(&[], &new.mark.place) == Some(0) && new.mark.style().is_some() => {
                (Link::Starts { missing: 0 }, self.restarting(old) + looks)
            }
            None if gap(&[], &new.mark.place) == Some(0) && old.mark.place != new.mark.place => {
                (Link::Starts { missing: 0 }, self.restarting(old) - 3.0)
            }
            None if old.mark.place == new.mark.place => (Link::Repeats { last }, -5.0),
            None => (Link::Repeats { last }, -7.5),
        })
    }

    /// `new` with no sibling before it under its parent.
    fn first_of_level(
        &self,
        new: &Candidate,
        open: &[usize],
        depth: usize,
        closed: &[usize],
    ) -> Option<(Link, f32)> {
        let parent = depth.checked_sub(1).map(|above| &self.candidates[open[above]]);
        if let Some(rest) = parent.and_then(|parent| new.mark.beneath(&parent.mark)) {
            let missing = gap(&[], rest).unwrap_or(0);
            return Some((Link::Starts { missing }, skipping(&new.mark, missing) - 0.5));
        }
        let series = |at: &usize| self.candidates[*at].mark.series;
        let nested = match open[..depth].iter().rposition(|at| series(at) == new.mark.series) {
            None => 0.0,
            Some(_) if new.mark.style().is_none() => -10.0,
            Some(at)
                if self.units[new.unit].depth()
                    > self.units[self.candidates[open[at]].unit].depth() =>
            {
                0.0
            }
            Some(at) if at + 1 == depth => -2.0,
            Some(_) => -0.8,
        };
        let missing = gap(&[], &new.mark.place).unwrap_or(0);
        let start = match missing {
            0 => 0.0,
            // An article's first paragraph may go without a number.
            1 if new.mark.style().is_some_and(|it| it.counter == Counter::Digits)
                && parent.is_some_and(|it| it.mark.announced && !it.is_titled) =>
            {
                -1.5
            }
            // An extract may start anywhere, and a code at 101.
            _ if new.mark.announced || new.mark.series == Series::Decimal => {
                -3.0 - 0.3 * (missing as f32).ln()
            }
            _ => -3.5 - (missing as f32).ln(),
        };
        // Sections run on through chapters, but neither into an annex nor from item to item.
        let runs_on = parent.map_or(if is_item(&new.mark) { -6.0 } else { -1.0 }, |parent| {
            match parent.mark.series {
                Series::Worded(_, Level::Annex) => -7.0,
                Series::Worded(_, level) if level.is_group() => -0.2,
                _ if is_item(&new.mark) => -6.0,
                Series::Worded(..) if new.mark.announced => -0.5,
                _ if parent.is_titled && !is_item(&parent.mark) => -1.0,
                _ => -5.0,
            }
        });
        let earlier = open[depth..]
            .iter()
            .chain(closed.iter().rev())
            .find(|at| series(at) == new.mark.series);
        let resumed = earlier.and_then(|last| {
            let old = &self.candidates[*last];
            let missing = gap(&old.mark.place, &new.mark.place)
                .filter(|_| old.mark.prefix() == new.mark.prefix())?;
            Some((
                Link::Resumes { last: *last, missing },
                skipping(&new.mark, missing) + runs_on + self.likeness(old, new),
            ))
        });
        let (link, score) = resumed
            .filter(|(_, score)| *score > start)
            .unwrap_or((Link::Starts { missing }, start));
        Some((link, score + nested))
    }

    /// For a list that starts again after `old`, which takes something to lead into it.
    fn restarting(&self, old: &Candidate) -> f32 {
        let since = |at: Option<usize>| at > Some(old.unit);
        match () {
            _ if since(self.headings[MAX_HEADING_LEVEL]) || since(self.term) => 0.0,
            _ if since(self.text) && self.units[old.unit].level().is_none() && !old.is_titled => {
                -1.0
            }
            _ => -4.0,
        }
    }

    /// Siblings are set alike.
    fn likeness(&self, old: &Candidate, new: &Candidate) -> f32 {
        if old.position != Position::Line || new.position != Position::Line {
            return 0.0;
        }
        let (one, other) = (&self.units[old.unit], &self.units[new.unit]);
        let set = match ((one.level(), other.level()), (one.item_depth(), other.item_depth())) {
            _ if old.mark.place.len() != new.mark.place.len()
                && new.mark.series == Series::Decimal =>
            {
                -0.3
            }
            ((Some(first), Some(second)), _) if first != second => -1.0,
            ((Some(_), None) | (None, Some(_)), _) => -1.2,
            // Bullets around typed numbers are often indented by accident.
            (_, (Some(first), Some(second))) if first != second => {
                if other.is_counted() {
                    -3.0
                } else {
                    -1.5
                }
            }
            (_, (Some(_), None) | (None, Some(_))) => -0.6,
            _ => 0.0,
        };
        let is_lower =
            |it: &Candidate| self.units[it.unit].text[it.end()..].starts_with(char::is_lowercase);
        set - 0.3 * f32::from(old.is_titled != new.is_titled)
            - 0.5 * f32::from(is_lower(old) != is_lower(new))
    }

    /// For `new` beneath `parent`.
    fn holding(&self, parent: &Candidate, new: &Candidate, is_new: bool) -> f32 {
        let (outer, inner) = (&self.units[parent.unit], &self.units[new.unit]);
        if parent.unit == new.unit || outer.is_stated {
            return 0.0;
        }
        let is_group = parent.mark.level().is_some_and(Level::is_group);
        let extends = new.mark.beneath(&parent.mark).is_some();
        let is_set_deeper =
            matches!((outer.level(), inner.level()), (Some(one), Some(other)) if one < other);
        let ranked = match () {
            _ if extends => 0.0,
            _ if new.mark.is_annex() => {
                if is_set_deeper {
                    -2.0
                } else {
                    -9.0
                }
            }
            _ if rank(&new.mark) >= rank(&parent.mark) => 0.0,
            _ if is_set_deeper
                || parent.is_titled
                    && !is_item(&parent.mark)
                    && parent.mark.style().is_some_and(|it| it.upper) =>
            {
                -0.5
            }
            _ => -3.0,
        };
        let set = match ((outer.level(), inner.level()), (outer.item_depth(), inner.item_depth())) {
            _ if is_group => 0.0,
            ((Some(one), Some(other)), _) if one > other => -2.5,
            ((Some(one), Some(other)), _) if one == other && !extends && !parent.mark.announced => {
                -1.0
            }
            ((None, Some(_)), _) if is_item(&parent.mark) || outer.depth().is_some() => -2.0,
            (_, (Some(one), Some(other))) if one > other => -4.0,
            // Lists are often flat in the file though `(a)` after `1.` plainly goes deeper.
            (_, (Some(one), Some(other))) if one == other && !extends => -0.8,
            (_, (Some(one), None)) if inner.depth().is_none_or(|other| other < one) => -0.8,
            _ => 0.0,
        };
        let is_stray = inner.is_stated && !is_group && outer.level().is_none();
        ranked
            + set
            + if is_stray {
                -20.0
            } else if is_new && !extends && self.is_left_behind(parent, new) {
                -2.0
            } else {
                0.0
            }
    }

    /// Whether a heading or some text has come between the two, of a kind that would end `old`.
    fn is_left_behind(&self, old: &Candidate, new: &Candidate) -> bool {
        // The lines just after `PART I` or `SCHEDULE 2` are its titles.
        let titles =
            if old.mark.level().is_some_and(Level::is_group) && !old.is_titled { 3 } else { 0 };
        let since =
            |level: usize| self.headings[level.min(MAX_HEADING_LEVEL)] > Some(old.unit + titles);
        let is_typed = |at: usize| self.units[at].form == Form::Text;
        match self.units[old.unit].level() {
            None if self.units[old.unit].is_counted()
                && (is_typed(new.unit) || self.units[new.unit].depth() == Some(0))
                && self.text.is_some_and(|at| at > old.unit && is_typed(at))
                && old.mark.style().is_some() =>
            {
                true
            }
            Some(level) => since(level.into()),
            None if is_item(&old.mark) => {
                let is_point = old.mark.style().is_some_and(|it| it.counter != Counter::Digits);
                let has_ended = !old.is_titled
                    && self.units[old.unit].text.ends_with('.')
                    && self.text > Some(old.unit);
                since(MAX_HEADING_LEVEL) || is_point && (has_ended || self.term > Some(old.unit))
            }
            None => since(0) || self.units[old.unit].is_counted() && since(MAX_HEADING_LEVEL),
        }
    }

    /// For the open marks that `new` would close. The outermost may be its sibling.
    fn closing(&self, new: &Candidate, closed: &[usize], has_sibling: bool, is_new: bool) -> f32 {
        let inner = &self.units[new.unit];
        let mut score = 0.0;
        for (at, old) in closed.iter().map(|at| &self.candidates[*at]).enumerate() {
            let outer = &self.units[old.unit];
            if self.has_ended[old.unit] || at == 0 && has_sibling {
                continue;
            }
            if matches!((outer.item_depth(), inner.item_depth()), (Some(one), Some(other)) if one < other)
            {
                score -= if inner.is_counted() { 3.0 } else { 0.7 };
            }
            if at == 0 && new.mark.beneath(&old.mark).is_some() {
                score -= 1.0;
            }
            let is_set_outside = inner
                .level()
                .is_some_and(|level| outer.level().map_or(is_item(&old.mark), |it| it > level));
            let outranks = rank(&new.mark) < rank(&old.mark) || new.mark.is_annex();
            if !(has_sibling
                || outranks
                || is_set_outside
                || is_new && self.is_left_behind(old, new))
            {
                score -= 3.0;
            }
            if !has_sibling
                && matches!((outer.level(), inner.level()), (Some(one), Some(other)) if one < other)
            {
                score -= 2.5;
            }
            if outer.level().is_some() && inner.level().is_none() && is_item(&new.mark) {
                score -= 1.0;
            }
        }
        // After `…; and` the list goes on.
        let last = closed.last().map(|at| &self.candidates[*at]);
        let is_cut_short = last.is_some_and(|last| {
            let text = &self.units[last.unit].text;
            last.unit + 1 == new.unit
                && [" and", " or", ":", "—"].iter().any(|end| text.ends_with(end))
        });
        score - if is_cut_short && closed.len() > usize::from(has_sibling) { 1.0 } else { 0.0 }
    }
}

/// For a number that comes after this many missing ones.
fn skipping(mark: &Mark, missing: u32) -> f32 {
    let is_evident = mark.announced || mark.style().is_none();
    match missing {
        // `12a` fits after `12` a little less well than `13` does.
        0 if mark.style().is_some() && mark.place.len() > 1 => NEXT - 0.3,
        0 => NEXT,
        _ if is_evident => -0.5 - 0.7 * (missing as f32).ln(),
        _ => -1.2 - 1.2 * (missing as f32).ln(),
    }
}

/// The cost of taking marks that are written differently for siblings. None if they cannot be.
fn unlikeness(old: &Mark, new: &Mark) -> Option<f32> {
    let counts_sections = |mark: &Mark| match mark.series {
        Series::Marker(style) => style.counter == Counter::Digits && style.suits_sections(),
        Series::Worded(_, level) => matches!(level, Level::Article | Level::Section),
        _ => false,
    };
    match (old.series, new.series) {
        (one, other) if one == other => Some(0.0),
        (Series::Marker(one), Series::Marker(other)) => {
            let is_alike =
                (one.counter, one.upper) == (other.counter, other.upper) && !new.is_first();
            match (one.punctuation, other.punctuation) {
                _ if !is_alike => None,
                (Punctuation::Stop, Punctuation::Brackets)
                | (Punctuation::Brackets, Punctuation::Stop)
                    if one.counter == Counter::Digits =>
                {
                    None
                }
                _ if one.suits_sections() == other.suits_sections() => Some(-2.0),
                _ => Some(-4.0),
            }
        }
        (Series::Decimal, _) => (counts_sections(new) && !new.is_first()).then_some(-1.5),
        (_, Series::Decimal) => counts_sections(old).then_some(-1.5),
        _ => None,
    }
}

/// Whether it is written as only the items of a list are.
fn is_item(mark: &Mark) -> bool {
    mark.style().is_some_and(|style| !style.suits_sections())
}

/// How far in a kind of mark stands, where nothing else tells.
fn rank(mark: &Mark) -> u8 {
    match mark.series {
        Series::Worded("§", _) => Level::Article as u8 + 1,
        Series::Worded(_, Level::Section) | Series::Worded("subsection", _) => Level::Article as u8,
        Series::Worded(_, level) => level as u8,
        Series::Code | Series::Decimal => Level::Paragraph as u8,
        Series::Marker(style) if style.punctuation == Punctuation::Raised => 15,
        Series::Marker(style)
            if style.punctuation == Punctuation::Bare
                && style.counter == Counter::Roman
                && !style.upper =>
        {
            17
        }
        Series::Marker(_) => 16,
    }
}
