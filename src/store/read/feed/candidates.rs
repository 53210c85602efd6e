//! The addresses that may read differently from two standpoints. This checks no entitlement.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use super::cursor::Standpoint;
use crate::{
    model::{Address, DAY_MICROS, Error, Instant, Result},
    store::{
        disk::{Table, Tables, locked},
        log::RowBody,
        read::view::View,
    },
};

/// Once the commits to read are this share of the log, it is quicker to walk every address.
const MAX_SHARE_OF_LOG: u64 = 4;
/// Up to this many records are read whatever their share.
const FEW_RECORDS: u64 = 1000;
const MAX_REMEMBERED: usize = 4;

/// None stands for every address.
pub type Candidates = Option<Arc<BTreeSet<Address>>>;

/// The last few results, so that each page of a large change does not read its commits again.
#[derive(Default)]
struct Remembered(Mutex<Vec<(Question, Candidates)>>);

/// The reader, and the two standpoints.
type Question = (Option<String>, Standpoint, Standpoint);

fn time_key(time: Instant) -> [u8; 8] {
    time.micros().abs_diff(Instant::MIN.micros()).to_be_bytes()
}

/// The key that says that something at or beneath `address` starts or ends at `time`.
pub fn turning_point(time: Instant, address: &str) -> Vec<u8> {
    [&time_key(time), address.as_bytes()].concat()
}

pub fn stored_address(bytes: &[u8]) -> Result<Address> {
    str::from_utf8(bytes).map(Address::stored).map_err(|_| Error::damaged("a key is malformed"))
}

/// A standpoint, and its view.
pub type Side<'a> = (Standpoint, &'a View);

pub fn between(before: Side, after: Side) -> Result<Candidates> {
    let view = after.1;
    let question = (view.scope().access.reader.clone(), before.0, after.0);
    let remembered = view.store().caches().get::<Remembered>();
    if let Some((_, found)) = locked(&remembered.0).iter().find(|(asked, _)| *asked == question) {
        return Ok(found.clone());
    }
    let Some(tops) = tops(before, after)? else { return Ok(None) };
    let mut all = BTreeSet::new();
    for top in tops {
        // A repeal, a start or a restriction covers all beneath it.
        if !all.contains(&top) {
            all.extend(view.family(&top)?);
        }
    }
    let all = Arc::new(all);
    if all.len() as u64 > FEW_RECORDS {
        let mut remembered = locked(&remembered.0);
        remembered.insert(0, (question, Some(all.clone())));
        remembered.truncate(MAX_REMEMBERED);
    }
    Ok(Some(all))
}

/// The addresses at or beneath which all differences lie. None if they could be anywhere.
fn tops((from, before): Side, (to, after): Side) -> Result<Option<BTreeSet<Address>>> {
    let tables = after.tables();
    let first = from.commit.min(to.commit);
    // No index leads from a label, or from a time of publication, to its passages.
    let other_grants = before.scope().access.grants != after.scope().access.grants;
    let other_news =
        from.known != to.known && from.known.min(to.known) < after.published_by(first)?;
    if other_grants || other_news || before.zone("")? != after.zone("")? {
        return Ok(None);
    }

    let mut tops = BTreeSet::new();
    let old = before.all_restrictions();
    let new = after.all_restrictions();
    tops.extend(old.keys().chain(new.keys()).filter(|it| old.get(it) != new.get(it)).cloned());
    // A row that puts a paragraph beneath a restricted one hides it in earlier commits too.
    let last = match old.is_empty() && new.is_empty() {
        true => from.commit.max(to.commit),
        false => from.access.max(to.access),
    };
    let mut commits = tables.evidence_commits(first, last)?;
    commits.extend(before.controls().retracted.symmetric_difference(&after.controls().retracted));
    let records = commits.iter().map(|number| Ok(tables.commit(*number)?.records));
    let records = records.collect::<Result<Vec<_>>>()?;
    let count: u64 = records.iter().map(|range| range.end - range.start).sum();
    if count > FEW_RECORDS.max(after.record_count() / MAX_SHARE_OF_LOG) {
        return Ok(None);
    }
    for position in records.into_iter().flatten() {
        let (_, record) = tables.record(position)?;
        match record.kind.as_str() {
            "row" => tops.extend([record.body::<RowBody>()?.address]),
            "edition" | "commencement" => {
                tops.extend(record.body["source"].as_str().map(|it| Address::join(it, "")));
            }
            _ => {}
        }
    }

    // A plain day begins at another instant in each zone.
    let is_local = after.has_zones() && (from.valid.is_day() || to.valid.is_day());
    if is_local {
        for source in after.zoned_sources()? {
            if before.zone(&source)? != after.zone(&source)? {
                tops.insert(Address::join(&source, ""));
            }
        }
    }
    if from.valid != to.valid {
        let slack = if is_local { DAY_MICROS } else { 0 };
        let early = from.valid.min(to.valid).micros() - slack;
        let late = from.valid.max(to.valid).micros() + slack;
        // A time is filed only if it was still to come when it was loaded.
        let loaded = tables.commit(tables.commit(first)?.evidence)?.recorded;
        if early < loaded.micros() {
            return Ok(None);
        }
        let late = Instant::from_micros(late).unwrap_or(Instant::MAX);
        tables.turning_between(Instant::from_micros(early)?, late, &mut tops)?;
    }
    Ok(Some(tops))
}

impl Tables {
    /// The commits after `first` and up to `last` that changed any evidence.
    fn evidence_commits(&self, first: u64, last: u64) -> Result<Vec<u64>> {
        let mut found = Vec::new();
        let mut number = self.commit(last)?.evidence;
        while number > first {
            found.push(number);
            number = self.commit(number - 1)?.evidence.min(number - 1);
        }
        Ok(found)
    }

    pub(in crate::store::read) fn turning_between(
        &self,
        early: Instant,
        late: Instant,
        into: &mut BTreeSet<Address>,
    ) -> Result<()> {
        let mut done = time_key(early).to_vec();
        loop {
            let page = self.after(Table::TurningPoints, Some(&done))?;
            if page.last().is_none_or(|(last, _)| *last <= done) {
                return Ok(());
            }
            for (key, _) in page {
                match key.split_first_chunk() {
                    Some((time, address)) if *time <= time_key(late) => {
                        into.insert(stored_address(address)?);
                    }
                    _ => return Ok(()),
                }
                done = key;
            }
        }
    }
}

impl View {
    /// The commits of this view after `since` that changed any evidence.
    pub(crate) fn evidence_commits_since(&self, since: u64) -> Result<Vec<u64>> {
        self.tables().evidence_commits(since, self.pin().commit)
    }

    /// The position of the first record after `commit`.
    pub(crate) fn end_of_commit(&self, commit: u64) -> Result<u64> {
        Ok(self.tables().commit(commit)?.records.end)
    }
}

#[cfg(test)]
impl View {
    pub(crate) fn candidates_towards(&self, later: &Self) -> Vec<String> {
        let found = between((Standpoint::of(self), self), (Standpoint::of(later), later));
        found.unwrap().expect("not every address").iter().map(Address::to_string).collect()
    }
}
