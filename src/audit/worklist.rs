//! The decisions that changes touch: which they are, their counts and totals, and a page of them.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::{Arc, Mutex},
};

use roaring::RoaringTreemap;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    cores::on_every_core,
    examiner::{Examined, Examiner},
    impact::{Affected, Impact},
    redecide::Outcome,
    summary::Shape,
    touch::How,
    worked::{self, Recent, Worked},
};
use crate::{
    model::{Address, Result, Standing},
    store::{View, locked},
};

/// This few are examined at once, and do not wait for another request's long work.
const FEW: u64 = if cfg!(test) { 0 } else { 50 };
const PROGRESS_EVERY: u64 = 500;
const MAX_LISTINGS_KEPT: usize = 16;

/// What to keep of the decisions that are touched. An empty one keeps all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub outcomes: Vec<Outcome>,
    pub hows: Vec<How>,
    pub flipped: Option<bool>,
    /// Values to total, besides the amounts that each playbook names.
    pub amounts: Vec<String>,
}

impl Selection {
    fn takes(&self, shape: &Shape) -> bool {
        (self.outcomes.is_empty() || self.outcomes.contains(&shape.outcome))
            && (self.hows.is_empty() || self.hows.contains(&shape.how))
            && self.flipped.is_none_or(|wanted| shape.flipped == wanted)
    }
}

/// How many of the listed decisions there are of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "ImpactCounts")]
#[non_exhaustive]
pub struct Counts {
    /// That nobody has closed.
    pub open: usize,
    /// That come out differently.
    pub changed: usize,
    /// That a person must look at.
    pub needs_review: usize,
    /// That come out as before.
    pub same: usize,
    /// Whose disposition or decision differs.
    pub flipped: usize,
    /// That are open, and that `close` can supersede by making them again.
    pub remakeable: usize,
}

/// One changed passage, and how many decisions it reaches.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangeCause {
    /// Where the change is.
    pub address: Address,
    /// The most direct way in which it reaches any.
    pub how: How,
    /// How many links that way passes.
    pub distance: usize,
    /// How many decisions it reaches.
    pub decisions: usize,
    /// How many of those are open.
    pub open: usize,
}

/// One amount, summed over the changed decisions of one playbook in which it differs.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Total {
    /// The playbook's name.
    pub playbook: String,
    /// The amount's name.
    pub value: String,
    /// How many decisions are summed.
    pub decisions: usize,
    /// The sum as they were decided.
    pub before: String,
    /// The sum as they come out now.
    pub after: String,
    /// The second less the first.
    pub difference: String,
}

/// A whole list, without its entries.
#[derive(Default)]
pub struct Listing {
    pub positions: RoaringTreemap,
    pub counts: Counts,
    /// Nearest first.
    pub causes: Vec<ChangeCause>,
    pub totals: Vec<Total>,
}

/// One question's work, and the lists that were drawn from it lately.
#[derive(Default)]
struct Desk {
    worked: Worked,
    listings: HashMap<String, Arc<Listing>>,
}

type Progress<'a> = &'a dyn Fn(&str);

impl View {
    /// The decisions that changes touch, oldest first, each made again on this view's knowledge.
    ///
    /// A decision is listed only if the reader may see its evidence both then and now.
    pub fn impact(&self, impact: impl Into<Impact>) -> Result<Vec<Affected>> {
        let impact: Impact = impact.into();
        let mut entries = BTreeMap::new();
        self.add_entries(&impact, &self.suspects(&impact)?, &mut entries, &|_| {})?;
        Ok(entries.into_values().filter(|entry| entry.open || !impact.open).collect())
    }

    /// The whole list summed up, and the entries at `places` in it.
    pub(crate) fn worklist(
        &self,
        impact: &Impact,
        selection: &Selection,
        places: Range<usize>,
        progress: Progress,
    ) -> Result<(Arc<Listing>, Vec<Affected>)> {
        let suspects = self.suspects(impact)?;
        let is_kept = self.is_plain() && impact.trial.is_none() && suspects.len() > FEW;
        let key = worked::key(&self.footing(), impact);
        let desk: Arc<Mutex<Desk>> = match is_kept {
            true => self.store().caches().get::<Recent<_>>().get(&key, self.last_erasure()),
            false => Arc::default(),
        };
        // A request for the same waits here, and then finds the work done.
        let mut desk = locked(&desk);
        let Desk { worked, listings } = &mut *desk;
        let asked =
            format!("{:?} {:?} {} {selection:?}", self.pin(), impact.decisions, impact.open);
        let mut entries = BTreeMap::new();
        if !listings.contains_key(&asked) {
            if is_kept {
                worked.bring_to(self, &key)?;
            }
            // Entries are large, so those met on the way are kept only if all are likely to be shown.
            let keeps_entries = suspects.len() <= places.len() as u64;
            self.examine_all(
                impact,
                &(&suspects - &worked.examined),
                progress,
                |position, found| {
                    entries.extend(
                        worked
                            .add(position, found)
                            .filter(|_| keeps_entries)
                            .map(|it| (position, it)),
                    );
                },
            )?;
            if is_kept {
                worked.save(self, &key);
            }
            if listings.len() >= MAX_LISTINGS_KEPT {
                listings.clear();
            }
            listings.insert(
                asked.clone(),
                self.listing(worked, &suspects, impact.open, selection)?.into(),
            );
        }
        let listing = listings[&asked].clone();
        drop(desk);

        let mut later = listing.positions.iter();
        later.advance_to(listing.positions.select(places.start as u64).unwrap_or(u64::MAX));
        let mut page = RoaringTreemap::from_iter(later.take(places.len()));
        entries.retain(|position, _| page.remove(*position));
        self.add_entries(impact, &page, &mut entries, progress)?;
        Ok((listing, entries.into_values().collect()))
    }

    fn examine_all(
        &self,
        impact: &Impact,
        positions: &RoaringTreemap,
        progress: Progress,
        mut take: impl FnMut(u64, Examined),
    ) -> Result<()> {
        let (mut done, all) = (0, positions.len());
        on_every_core(
            positions,
            || Examiner::new(self, impact),
            Examiner::examine,
            |position, found| {
                take(position, found);
                done += 1;
                if done % PROGRESS_EVERY == 0 {
                    progress(&format!("examined {done} of {all} decisions"));
                }
            },
        )
    }

    fn add_entries(
        &self,
        impact: &Impact,
        positions: &RoaringTreemap,
        entries: &mut BTreeMap<u64, Affected>,
        progress: Progress,
    ) -> Result<()> {
        self.examine_all(impact, positions, progress, |position, found| {
            if let Examined::Touched(found) = found {
                entries.insert(position, found.0);
            }
        })
    }

    fn listing(
        &self,
        worked: &Worked,
        suspects: &RoaringTreemap,
        only_open: bool,
        selection: &Selection,
    ) -> Result<Listing> {
        let (standings, shapes) = (self.standings()?, worked.shapes());
        let mut listed = Vec::new();
        for (position, (shape, own)) in &worked.rows {
            if suspects.contains(*position) && selection.takes(shapes[*shape as usize]) {
                let standing = standings.of(*position);
                let is_open = own.open && standing.is_live();
                listed.extend(
                    (is_open || !only_open).then_some((*position, *shape, own, standing, is_open)),
                );
            }
        }
        let positions = RoaringTreemap::from_iter(listed.iter().map(|it| it.0));
        let mut sums = Sums::default();
        // For each shape, how many decisions have it, and how many of those are open.
        let mut tallies = vec![(0, 0); shapes.len()];
        for (_, shape, own, standing, is_open) in listed {
            let tally = &mut tallies[shape as usize];
            *tally = (tally.0 + 1, tally.1 + usize::from(is_open));
            // Each case counts once, and a withdrawn one not at all.
            let is_last = own.successor.is_none_or(|it| !positions.contains(it));
            if standing.is_live() || standing == Standing::Superseded && is_last {
                sums.add(shapes[shape as usize], &own.numbers, &selection.amounts);
            }
        }
        let used = Vec::from_iter(shapes.into_iter().zip(tallies).filter(|(_, (all, _))| *all > 0));
        Ok(Listing {
            positions,
            counts: counts(&used),
            causes: causes(&used),
            totals: sums.totals(),
        })
    }
}

/// Shapes, each with how many decisions have it and how many of those are open.
type Tallied<'a> = [(&'a Shape, (usize, usize))];

fn counts(shapes: &Tallied) -> Counts {
    let mut counts = Counts::default();
    for (shape, (all, open)) in shapes {
        *match shape.outcome {
            Outcome::Changed => &mut counts.changed,
            Outcome::NeedsReview => &mut counts.needs_review,
            Outcome::Same => &mut counts.same,
        } += all;
        counts.open += open;
        counts.flipped += all * usize::from(shape.flipped);
        counts.remakeable += open * usize::from(shape.is_remakeable);
    }
    counts
}

fn causes(shapes: &Tallied) -> Vec<ChangeCause> {
    let mut causes = BTreeMap::new();
    for (shape, (all, open)) in shapes {
        for &(ref address, how, distance) in &shape.causes {
            let new =
                || ChangeCause { address: address.clone(), how, distance, decisions: 0, open: 0 };
            let cause = causes.entry(address).or_insert_with(new);
            (cause.how, cause.distance) = (cause.how, cause.distance).min((how, distance));
            cause.decisions += all;
            cause.open += open;
        }
    }
    let mut causes = Vec::from_iter(causes.into_values());
    causes.sort_by_key(|cause| (cause.how, cause.distance));
    causes
}

/// How many decisions, and their sums before and after. None once it has overflowed.
type Sum = Option<(usize, Decimal, Decimal)>;

/// By playbook and amount.
#[derive(Default)]
struct Sums<'a>(BTreeMap<(&'a str, &'a str), Sum>);

impl<'a> Sums<'a> {
    fn add(&mut self, shape: &'a Shape, numbers: &[[[u8; 16]; 2]], also: &[String]) {
        for ((name, is_amount), pair) in shape.numbers.iter().zip(numbers) {
            if *is_amount || also.contains(name) {
                let [before, after] = pair.map(Decimal::deserialize);
                let sum = self.0.entry((&shape.playbook, name)).or_insert(Some(Default::default()));
                *sum = sum.and_then(|(count, old, new)| {
                    Some((count + 1, old.checked_add(before)?, new.checked_add(after)?))
                });
            }
        }
    }

    /// An amount too large to sum exactly has no total.
    fn totals(self) -> Vec<Total> {
        let total = |((playbook, value), sum): ((&str, &str), Sum)| {
            let (decisions, before, after) = sum?;
            Some(Total {
                playbook: playbook.into(),
                value: value.into(),
                decisions,
                before: before.to_string(),
                after: after.to_string(),
                difference: after.checked_sub(before)?.to_string(),
            })
        };
        self.0.into_iter().filter_map(total).collect()
    }
}
