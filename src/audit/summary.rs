//! As much of an affected decision as filters, counts and totals need. It quotes no evidence.

use std::collections::BTreeSet;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    impact::Affected,
    redecide::{Again, Outcome},
    touch::How,
};
use crate::{
    model::{Address, Read, Record, Result},
    store::View,
};

/// What many affected decisions have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shape {
    pub playbook: String,
    pub how: How,
    pub outcome: Outcome,
    pub flipped: bool,
    pub is_remakeable: bool,
    /// Each changed address, with the most direct way from it and that way's length.
    pub causes: Vec<(Address, How, usize)>,
    /// The numbers that differ, and whether the playbook calls each an amount.
    pub numbers: Vec<(String, bool)>,
}

/// What is one decision's own.
#[derive(Serialize, Deserialize)]
pub struct Particulars {
    pub open: bool,
    /// The position of the decision that a closing put in its place.
    pub successor: Option<u64>,
    /// Each of the shape's numbers, before and after.
    pub numbers: Vec<[[u8; 16]; 2]>,
}

pub struct Summary {
    pub shape: Shape,
    pub particulars: Particulars,
    /// Its entry rests on evidence that it never read, so no index says when that changes.
    pub has_strayed: bool,
}

impl Summary {
    pub fn of(view: &View, entry: &Affected, record: &Record, again: &Again) -> Result<Self> {
        let number = |value: Option<&Value>| Decimal::from_str_exact(value?.as_str()?).ok();
        let (mut names, mut numbers) = (Vec::new(), Vec::new());
        for (name, before) in
            entry.before.values.iter().filter(|_| entry.outcome == Outcome::Changed)
        {
            let pair = number(Some(before)).zip(number(entry.after.values.get(name)));
            if let Some((before, after)) = pair.filter(|(before, after)| before != after) {
                names.push((name.clone(), again.amounts.contains(name)));
                numbers.push([before, after].map(|it| it.serialize()));
            }
        }
        let mut seen = BTreeSet::new();
        let causes = entry.changes.iter().filter(|it| seen.insert(&it.address));
        let shape = Shape {
            playbook: entry.playbook.clone(),
            how: entry.how,
            outcome: entry.outcome,
            flipped: entry.flipped,
            is_remakeable: entry.is_remakeable,
            causes: causes.map(|it| (it.address.clone(), it.how, it.distance)).collect(),
            numbers: names,
        };
        let successor = entry.closings.iter().rev().find_map(|it| it.successor);
        let successor = successor.map_or(Ok(None), |id| view.position_of(&id))?;
        let particulars = Particulars { open: entry.open, successor, numbers };
        Ok(Self { shape, particulars, has_strayed: strays(entry, &record.reads, &again.reads) })
    }
}

/// Whether making it again asked a new question, or met a source that it had not read.
fn strays(entry: &Affected, then: &[Read], now: &[Read]) -> bool {
    let asked = BTreeSet::from_iter(then.iter().map(|read| &read.get));
    let sources =
        BTreeSet::from_iter(then.iter().flat_map(Read::passages).map(|it| it.address.source()));
    let found = now.iter().flat_map(Read::shown).map(|it| &it.address);
    let mut met = found.chain(entry.changes.iter().map(|it| &it.address));
    now.iter().any(|read| !asked.contains(&read.get))
        || met.any(|it| !sources.contains(it.source()))
}
