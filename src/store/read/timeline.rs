//! One address along valid time, as one view knows it.
//!
//! Assertions are painted on in load order, each over its span:
//!
//! ```text
//!                  Jan       Apr       Jul       Oct
//! row A, open      |A-------------------------------->
//! row C, open      |A------------------|C------------>
//! row B, open      |A--------|B--------|C------------>   backdated: stops at C
//! repeal, open     |A--------|B--------|C--------|x-->
//! ```

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    model::{End, Force, Instant, Span},
    store::log::Entry,
};

#[derive(Clone, Debug)]
pub enum State {
    Version(Arc<Entry>),
    /// An edition has it, but these dates, its own or those above it, keep it out of force.
    Dormant(Arc<Entry>, Arc<Force>),
    Repealed,
    /// An edition leaves the address out, or has lapsed.
    Absent,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub span: Span,
    pub state: State,
}

impl Segment {
    pub fn version(&self) -> Option<&Arc<Entry>> {
        match &self.state {
            State::Version(entry) => Some(entry),
            State::Dormant(..) | State::Repealed | State::Absent => None,
        }
    }
}

/// Segments that do not overlap, by their start.
#[derive(Clone, Debug, Default)]
pub struct Timeline(BTreeMap<Instant, Segment>);

impl Timeline {
    pub fn at(&self, valid: Instant) -> Option<&Segment> {
        let (_, segment) = self.0.range(..=valid).next_back()?;
        segment.span.contains(valid).then_some(segment)
    }

    /// The span around `valid` in which nothing starts or ends.
    pub fn steady_around(&self, valid: Instant) -> Span {
        self.at(valid).map(|segment| segment.span).unwrap_or_else(|| {
            let before = self.0.range(..=valid).next_back().map(|(_, it)| it.span.to);
            Span::new(
                before.unwrap_or(Instant::MIN),
                self.0.range(valid..).next().map(|(start, _)| *start),
            )
        })
    }

    pub fn versions(&self) -> impl DoubleEndedIterator<Item = (Span, &Arc<Entry>)> {
        self.0.values().filter_map(|segment| Some((segment.span, segment.version()?)))
    }

    /// The versions, and what is dormant.
    pub fn stated(&self) -> impl Iterator<Item = (&Segment, &Arc<Entry>)> {
        self.0.values().filter_map(|segment| match &segment.state {
            State::Version(entry) | State::Dormant(entry, _) => Some((segment, entry)),
            State::Repealed | State::Absent => None,
        })
    }

    /// Takes what is dormant for a version.
    pub fn wake(&mut self) {
        for segment in self.0.values_mut() {
            if let State::Dormant(entry, _) = &segment.state {
                segment.state = State::Version(entry.clone());
            }
        }
    }

    /// Keeps every version within `span` out of force, as one that starts at its end.
    pub fn postpone(&mut self, span: Span) {
        let force = Arc::new(Force { from: Some(span.to), ..Force::default() });
        for segment in Vec::from_iter(self.overlapping(span).cloned()) {
            if let State::Version(entry) = segment.state {
                self.paint(segment.span.intersect(span), State::Dormant(entry, force.clone()));
            }
        }
    }

    pub fn overlapping(&self, span: Span) -> impl Iterator<Item = &Segment> {
        let from = self.at(span.from).map_or(span.from, |segment| segment.span.from);
        self.0.range(from..span.to.max(from)).map(|(_, segment)| segment)
    }

    /// The version in force at `valid`, else the last before it, else the first after it.
    pub fn closest(&self, valid: Instant) -> Option<&Arc<Entry>> {
        let mut around = self.0.range(..=valid).rev().chain(self.0.range(valid..));
        around.find_map(|(_, segment)| segment.version())
    }

    /// The span that a row would cover if it were applied now.
    pub fn row_span(&self, from: Instant, end: End) -> Span {
        let to = match end {
            End::At(to) => Some(to),
            End::Forever => None,
            End::Open => match self.0.get(&from) {
                Some(corrected) if corrected.version().is_some() => corrected.span.end(),
                _ => self.0.range(from.next()..).next().map(|(start, _)| *start),
            },
        };
        Span::new(from, to)
    }

    /// Applies a row, and returns the span that it covers.
    pub fn apply_row(&mut self, from: Instant, end: End, entry: &Arc<Entry>) -> Span {
        let span = self.row_span(from, end);
        let state = if entry.is_repeal() { State::Repealed } else { State::Version(entry.clone()) };
        self.paint(span, state);
        span
    }

    pub fn paint(&mut self, span: Span, state: State) {
        if span.is_empty() {
            return;
        }
        let covered: Vec<Segment> = self.overlapping(span).cloned().collect();
        for old in covered {
            self.0.remove(&old.span.from);
            for rest in old.span.without(span) {
                self.0.insert(rest.from, Segment { span: rest, state: old.state.clone() });
            }
        }
        self.0.insert(span.from, Segment { span, state });
    }

    /// Paints around the segments that `spare` picks, and returns the spans painted.
    pub fn paint_around(
        &mut self,
        span: Span,
        state: &State,
        spare: impl Fn(&Segment) -> bool,
    ) -> Vec<Span> {
        let spared = self.overlapping(span).filter(|segment| spare(segment));
        let painted = subtract(vec![span], spared.map(|segment| segment.span));
        for part in &painted {
            self.paint(*part, state.clone());
        }
        painted
    }
}

/// What is left of `spans` outside all `holes`.
pub fn subtract(spans: Vec<Span>, holes: impl Iterator<Item = Span>) -> Vec<Span> {
    holes.fold(spans, |left, hole| left.into_iter().flat_map(|span| span.without(hole)).collect())
}
