//! Where a paragraph went, and where it came from.
//!
//! Moves are found by comparing the text that a view shows on the two sides of a change, so they
//! tell nothing of what it hides. What a publisher or a person has stated comes first.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    diff::{Diff, Moved},
    vantage::Vantage,
    view::View,
};
use crate::{
    model::{
        Address, Instant, Passage, Result,
        citation::paragraph_key,
        links::{LinkedSource, StatedMoves},
    },
    store::disk::locked,
};

/// Beyond this many versions, the rest of the way is taken in one step.
const MAX_STEPS: usize = 200;
const MAX_SHIFTS_KEPT: usize = 64;

/// What became of a source's paragraphs between two readings.
struct Shift {
    /// Kept so that their addresses in memory, which are the cache's key, stay theirs.
    _readings: [Arc<LinkedSource>; 2],
    moved: Vec<Moved>,
    /// For each paragraph that did not simply stay, where it is in the other reading.
    onward: BTreeMap<Address, Vec<Address>>,
    backward: BTreeMap<Address, Vec<Address>>,
}

type Shifts = Mutex<HashMap<(usize, usize), Arc<Shift>>>;

/// One step of a paragraph's lineage.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Descent {
    /// Whether it went whole, or was split, or merged with others.
    pub kind: DescentKind,
    /// When the new number came into force.
    pub effective: Instant,
    /// The two addresses, and what each said.
    #[serde(flatten)]
    pub moved: Moved,
}

/// The kinds of [`Descent`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DescentKind {
    /// One paragraph took another number.
    Moved,
    /// One became several.
    Split,
    /// Several became one.
    Merged,
}

/// A reading's passages by id, and by the key of any way to type that.
struct Numbers<'a>(HashMap<String, &'a Passage>);

impl<'a> Numbers<'a> {
    fn of(passages: &'a [Passage]) -> Self {
        let loose = passages.iter().map(|it| (paragraph_key(it.address.key()), it));
        Self(
            loose.chain(passages.iter().map(|it| (format!("#{}", it.address.key()), it))).collect(),
        )
    }

    fn get(&self, typed: &str) -> Option<&'a Passage> {
        self.0.get(&format!("#{typed}")).or_else(|| self.0.get(&paragraph_key(typed))).copied()
    }
}

impl View {
    /// Compares two readings of one source, with the moves stated for the time between them, and `map`.
    pub(crate) fn diff(
        &self,
        before: &[Passage],
        after: &[Passage],
        map: &[(Address, Address)],
    ) -> Result<Diff> {
        let mut stated: BTreeMap<(Address, Address), bool> = BTreeMap::new();
        let statements = match before.first() {
            Some(first) => self.statements::<StatedMoves>("lineage", first.address.source())?,
            None => Vec::new(),
        };
        let numbers = (!statements.is_empty()).then(|| (Numbers::of(before), Numbers::of(after)));
        for (moves, (old, new)) in statements.iter().zip(numbers.iter().cycle()) {
            let is_earlier = |it: &Passage| {
                it.valid_from < moves.effective
                    || it.valid_from == moves.effective && it.commit < moves.arrived
            };
            for (pairs, is_added) in [(&moves.added, true), (&moves.removed, false)] {
                for (from, to) in
                    pairs.iter().filter_map(|(from, to)| old.get(from).zip(new.get(to)))
                {
                    // Its old number must have been given up, or restated, by the change that this is about.
                    let has_left = match new.get(from.address.key()) {
                        Some(there) => !is_earlier(there) && !there.says_the_same(from),
                        None => true,
                    };
                    if is_earlier(from) && has_left {
                        stated.insert((from.address.clone(), to.address.clone()), is_added);
                    }
                }
            }
        }
        stated.extend(map.iter().map(|pair| (pair.clone(), true)));
        Ok(Diff::mapped(before, after, &stated))
    }

    fn shift(&self, old: &Vantage, new: &Vantage, source: &str) -> Result<Arc<Shift>> {
        let readings = [old.source(source)?, new.source(source)?];
        let key = (Arc::as_ptr(&readings[0]).addr(), Arc::as_ptr(&readings[1]).addr());
        let cache = self.caches().get::<Shifts>();
        if let Some(shift) = locked(&cache).get(&key) {
            return Ok(shift.clone());
        }
        let Diff { added, removed, changed, moved } =
            self.diff(&readings[0].passages, &readings[1].passages, &[])?;
        let mut onward =
            BTreeMap::from_iter(removed.into_iter().map(|it| (it.address, Vec::new())));
        let mut backward =
            BTreeMap::from_iter(added.into_iter().map(|it| (it.address, Vec::new())));
        let in_place = changed.iter().map(|it| (&it.address, &it.address));
        for (from, to) in in_place.chain(moved.iter().map(|it| (&it.from, &it.to))) {
            onward.entry(from.clone()).or_default().push(to.clone());
            backward.entry(to.clone()).or_default().push(from.clone());
        }
        let shift = Arc::new(Shift { _readings: readings, moved, onward, backward });
        let mut cache = locked(&cache);
        if cache.len() >= MAX_SHIFTS_KEPT {
            cache.clear();
        }
        cache.insert(key, shift.clone());
        Ok(shift)
    }

    /// Where `addresses` at `from` are at `to`, which is the later of the two if `is_onward`.
    fn hop(
        &self,
        (from, to): (&Vantage, &Vantage),
        is_onward: bool,
        addresses: Vec<Address>,
    ) -> Result<Vec<Address>> {
        let mut reached = BTreeSet::new();
        for address in addresses {
            let there = to.own(&address)?;
            // Values that trade places are changes, not moves: only text can move.
            let may_move = |here: &Passage| {
                here.text.is_some() && there.as_ref().is_none_or(|it| !it.says_the_same(here))
            };
            if !from.own(&address)?.as_ref().is_some_and(may_move) {
                reached.insert(address);
                continue;
            }
            let (old, new) = if is_onward { (from, to) } else { (to, from) };
            let shift = self.shift(old, new, address.source())?;
            match if is_onward { &shift.onward } else { &shift.backward }.get(&address) {
                // Its number is not another's, so what comes there later is taken to be it.
                Some(none) if none.is_empty() && there.is_none() => drop(reached.insert(address)),
                Some(others) => reached.extend(others.iter().cloned()),
                None => drop(reached.insert(address)),
            }
        }
        Ok(reached.into_iter().collect())
    }

    /// Where the paragraph at `address` in `from` is in `to`: mostly the same address; several after a
    /// split; and none if it is gone and another has moved to its number.
    pub(crate) fn follow(
        &self,
        from: &Vantage,
        to: &Vantage,
        address: &Address,
    ) -> Result<Vec<Address>> {
        let mut addresses = vec![address.clone()];
        let here = address.paragraph().map(|_| from.own(address)).transpose()?.flatten();
        let Some(here) = here.filter(|it| it.text.is_some()) else { return Ok(addresses) };
        if to.own(address)?.is_some_and(|there| there.says_the_same(&here)) {
            return Ok(addresses);
        }
        // Step by step, since a paragraph that moved and was then rewritten is like nothing it was.
        let (first, last) = (from.view.pin().commit, to.view.pin().commit);
        let editions = self.resolver().editions(self.tables(), address.source())?;
        let around = editions.all.iter().flat_map(|it| [it.stamp.commit - 1, it.stamp.commit]);
        let mut commits =
            Vec::from_iter(around.filter(|it| first.min(last) < *it && *it < first.max(last)));
        commits.dedup();
        if last < first {
            commits.reverse();
        }
        let later = if last < first { &from.view } else { &to.view };
        let is_onward = (first, from.view.scope().known) <= (last, to.view.scope().known);
        let mut at = from.clone();
        for view in commits.into_iter().map(|it| later.at_commit(it)).chain([Ok(to.view.clone())]) {
            let next = view?.at(from.valid);
            addresses = self.hop((&at, &next), is_onward, addresses)?;
            at = next;
        }
        let local = |it: &Vantage| it.view.local_time(address.source(), it.valid);
        let goal = local(to)?;
        let is_onward = local(&at)? <= goal;
        for _ in 0..MAX_STEPS {
            let now = local(&at)?;
            let steady = addresses.iter().map(|it| Ok(to.view.timeline(it)?.steady_around(now)));
            let steady = steady
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .reduce(|one, other| one.intersect(other));
            let Some(steady) = steady.filter(|it| !it.contains(goal)) else { return Ok(addresses) };
            let (near, far) = match is_onward {
                true => (steady.to.previous(), steady.to),
                false => (steady.from, steady.from.previous()),
            };
            let next = at.at_instant(far);
            addresses = self.hop((&at.at_instant(near), &next), is_onward, addresses)?;
            at = next;
        }
        self.hop((&at, to), is_onward, addresses)
    }

    /// Each move to or from `address`, and on from there in both directions, earliest first.
    pub(crate) fn lineage_of(&self, address: &Address) -> Result<Vec<Descent>> {
        let source = address.source();
        let present = self.at(self.valid());
        let mut found: Vec<Descent> = Vec::new();
        // An address to look at, and if a move led to it, when that was and whether it led onward.
        let mut todo: Vec<(Address, Option<(Instant, bool)>)> =
            Vec::from_iter(address.paragraph().map(|_| (address.clone(), None)));
        while let Some((address, since)) = todo.pop() {
            let versions = self.versions(&address)?;
            let mut times = Vec::from_iter(BTreeSet::from_iter(
                versions.iter().flat_map(|it| [Some(it.span.from), it.span.end()]).flatten(),
            ));
            times.retain(|at| {
                *at > Instant::MIN
                    && since.is_none_or(
                        |(since, is_onward)| if is_onward { *at > since } else { *at < since },
                    )
            });
            if since.is_some_and(|(_, is_onward)| !is_onward) {
                times.reverse();
            }
            let mut sides = Vec::from_iter(
                times
                    .iter()
                    .take(MAX_STEPS)
                    .map(|at| (*at, present.at_instant(at.previous()), present.at_instant(*at))),
            );
            // An edition that corrects one of the same date renumbers at no valid time.
            let editions = self.editions(source)?;
            for pair in editions.windows(2).filter(|it| {
                it[0].effective == it[1].effective && it[0].commit < it[1].commit && since.is_none()
            }) {
                let at = |commit| {
                    Ok::<_, crate::model::Error>(
                        self.at_commit(commit)?.at(self.valid()).at_instant(pair[1].effective),
                    )
                };
                sides.push((pair[1].effective, at(pair[1].commit - 1)?, at(pair[1].commit)?));
            }
            for (effective, old, new) in sides {
                let (before, after) = (old.own(&address)?, new.own(&address)?);
                let has_text = before.iter().chain(&after).any(|it| it.text.is_some());
                if !has_text
                    || before.zip(after).is_some_and(|(before, after)| before.says_the_same(&after))
                {
                    continue;
                }
                let shift = self.shift(&old, &new, source)?;
                for moved in &shift.moved {
                    let is_onward = moved.from == address;
                    let is_wanted = (is_onward || moved.to == address)
                        && since.is_none_or(|(_, way)| way == is_onward);
                    let is_known = |it: &Descent| {
                        (&it.moved.from, &it.moved.to, it.effective)
                            == (&moved.from, &moved.to, effective)
                    };
                    if is_wanted && !found.iter().any(is_known) {
                        let kind = match (
                            shift.onward[&moved.from].len(),
                            shift.backward[&moved.to].len(),
                        ) {
                            (1, 1) => DescentKind::Moved,
                            (1, _) => DescentKind::Merged,
                            _ => DescentKind::Split,
                        };
                        found.push(Descent { kind, effective, moved: moved.clone() });
                        todo.push((
                            if is_onward { &moved.to } else { &moved.from }.clone(),
                            Some((effective, is_onward)),
                        ));
                    }
                }
                // Beyond here the number is another paragraph's.
                let side = since
                    .map(|(_, is_onward)| if is_onward { &shift.onward } else { &shift.backward });
                if side.and_then(|it| it.get(&address)).is_some_and(|it| !it.contains(&address)) {
                    break;
                }
            }
        }
        found.sort_by_key(|it| it.effective);
        Ok(found)
    }
}
