//! Turns a batch into the records of one commit: skips what is there already, settles what is
//! inherited, and counts what changes.

mod edition;
mod row;

use std::{collections::BTreeMap, sync::Arc};

use foldhash::{HashMap, HashSet};

use super::{
    Change, Control, View,
    append::Appender,
    batch::{Batch, Item, Sealing},
    bodies::Inherited,
    controls::Controls,
    idle::{Idle, Written},
    log::ERASED,
    pins::Pins,
    resolver::{Filter, Resolver},
    tables::Tables,
    timeline::Timeline,
    validate,
};
use crate::model::{Address, Content, Error, Hash, Instant, Record, Result, Span};

/// A commit that has not been saved.
pub struct Staged {
    pub tables: Tables,
    pub outcome: Outcome,
}

#[derive(Default)]
pub struct Outcome {
    /// How many rows, editions, controls and records the batch holds, and how many were written.
    pub items: usize,
    pub wrote: usize,
    pub written: Written,
    pub changes: Vec<Change>,
    pub sealed: Vec<Hash>,
}

/// What is settled before a batch is staged, or between one try and the next.
pub struct Plan {
    pub recorded: Instant,
    pub key: Option<(String, Hash)>,
    pub pins: Pins,
    pub idle: Idle,
    /// A named writer's view of the store before the commit. With one, the batch is staged as if
    /// the store held only what they may see, which gives their receipt and is never saved.
    pub sight: Option<View>,
}

impl Plan {
    /// Keeps what the writer may see, and all that they are writing now.
    pub fn filter(&self) -> Option<Filter> {
        let sight = self.sight.clone()?;
        Some(Arc::new(move |address, stamp, _, labels| {
            Ok(stamp.commit > sight.pin().commit || sight.may_see(address, labels)?)
        }))
    }
}

/// Stages all that is not idle. Pins that the plan lacks are noted in it.
pub fn stage(base: Tables, batch: &Batch, plan: &mut Plan) -> Result<Staged> {
    let number = base.head()?.commits;
    let controls = Controls::at(&base, number)?;
    let sums = row::LetterSums::from(base.head()?.contents);
    let mut stager = Stager {
        log: Appender::new(base, plan.recorded)?,
        resolver: Resolver::for_load(number, controls.retracted.clone(), plan.filter()),
        number,
        controls,
        plan,
        outcome: Outcome::default(),
        row_changes: BTreeMap::new(),
        starts: HashMap::default(),
        present: HashSet::default(),
        sums,
    };
    batch.items.iter().try_for_each(|item| stager.item(item))?;
    let Stager { log, mut outcome, row_changes, plan, .. } = stager;
    outcome.changes.extend(row_changes.into_values().map(|change| *change));
    Ok(Staged { tables: log.close(batch.note.clone(), plan.key.clone())?, outcome })
}

struct Stager<'a> {
    log: Appender,
    /// The number that the commit will have.
    number: u64,
    resolver: Resolver,
    controls: Controls,
    plan: &'a mut Plan,
    outcome: Outcome,
    row_changes: BTreeMap<String, Box<Change>>,
    starts: HashMap<Address, row::Starts>,
    /// Content that records have read, and that the store is known to hold.
    present: HashSet<Hash>,
    sums: row::LetterSums,
}

/// The labels of every version replaced over `span`; where there is none, those of the closest
/// version, so that a gap in a secret's history does not publish it.
fn inheritance(timeline: &Timeline, span: Span) -> Inherited {
    let mut replaced: Vec<_> = timeline.overlapping(span).filter_map(|s| s.version()).collect();
    if replaced.is_empty() {
        replaced.extend(timeline.closest(span.from));
    }
    Inherited {
        parent: replaced.first().and_then(|entry| entry.parent.clone()),
        labels: replaced.iter().flat_map(|entry| entry.labels.iter().cloned()).collect(),
        aliases: replaced.first().map(|entry| entry.aliases.clone()).unwrap_or_default(),
    }
}

impl Stager<'_> {
    fn item(&mut self, item: &Item) -> Result<()> {
        let wrote = match item {
            Item::Row(row) => return self.row(row),
            Item::Rows(rows) => {
                return rows.read(&mut |row| {
                    validate::placed_row(row, self.plan.recorded)?;
                    self.row(row)
                });
            }
            Item::Edition(edition) => {
                let wrote = !self.plan.idle.has_source(&edition.source) && self.edition(edition)?;
                if wrote {
                    self.outcome.written.edition(edition);
                }
                wrote
            }
            Item::Control(control) => self.control(control)?,
            Item::Record(sealing) => self.record(sealing).map(|()| true)?,
        };
        self.tally(wrote);
        Ok(())
    }

    fn tally(&mut self, wrote: bool) {
        self.outcome.items += 1;
        self.outcome.wrote += usize::from(wrote);
    }

    /// The id of the content in force at each address.
    fn contents_at(&self, addresses: &[Address], valid: Instant) -> Result<Vec<Option<u64>>> {
        let content = |address| {
            let timeline = self.resolver.timeline(self.log.tables(), address)?;
            Ok(timeline.at(valid).and_then(|segment| segment.version()?.content))
        };
        addresses.iter().map(content).collect()
    }

    /// Counts one address, from content ids. `at_hand` is the new content, if the caller has it.
    /// Only `across_loads` is a new text looked at for having nothing to do with the old.
    fn count(
        &self,
        change: &mut Change,
        address: &Address,
        (old, new): (Option<u64>, Option<u64>),
        at_hand: Option<&Content>,
        across_loads: bool,
    ) -> Result<bool> {
        let read = |id| Ok::<_, Error>(self.log.tables().content(id)?.1);
        match (old, new, at_hand) {
            _ if old == new => return Ok(false),
            (None, ..) => {
                change.added.push(address);
                if let Some((_, labels)) = self.controls.erasures.get(address)
                    && self
                        .plan
                        .sight
                        .as_ref()
                        .map_or(Ok(true), |it| it.may_see(address, labels))?
                {
                    change.revived.push(address.clone());
                }
            }
            (Some(_), None, _) => change.removed.push(address),
            (Some(old), Some(new), _) if !across_loads && self.sums.differ(old, new) => {
                change.changed.push(address);
            }
            (Some(old), _, Some(new)) => {
                return Ok(change.replace(address, &read(old)?, new, across_loads));
            }
            (Some(old), Some(new), None) => {
                return Ok(change.replace(address, &read(old)?, &read(new)?, across_loads));
            }
        }
        Ok(old.is_some())
    }

    fn control(&mut self, control: &Control) -> Result<bool> {
        let before = self.controls.clone();
        self.controls.apply(control.clone());
        if self.controls == before {
            return Ok(false);
        }
        if let Control::Retract { commit } = control {
            self.check_retractable(*commit)?;
            self.outcome.written.retracts = true;
            let retracted = self.controls.retracted.clone();
            self.resolver = Resolver::for_load(self.number, retracted, self.plan.filter());
            self.starts.clear();
        }
        self.log.append(&Record::new("control", control))?;
        Ok(true)
    }

    fn check_retractable(&self, commit: u64) -> Result<()> {
        let tables = self.log.tables();
        if commit == 0 || commit >= self.number {
            return Err(Error::input(format!("there is no commit {commit} to retract"))
                .with_hint("`knowable log` lists the commits"));
        }
        let (_, first) = tables.record(tables.commit(commit)?.records.start)?;
        if first.body.get("erase").is_some() {
            return Err(Error::input(format!(
                "commit {commit} is an erasure, which cannot be undone"
            )));
        }
        if !matches!(first.kind.as_str(), "row" | "edition" | "control" | ERASED) {
            return Err(Error::input(format!("commit {commit} sealed a {}", first.kind))
                .with_hint("what was decided stays on record; `knowable close` withdraws it"));
        }
        Ok(())
    }

    fn record(&mut self, Sealing { record, bytes, contents }: &Sealing) -> Result<()> {
        for (hash, content) in contents {
            if self.present.insert(*hash) && self.log.tables().find_content(hash)?.is_none() {
                self.log.put_content(&content.hash(), &content.to_bytes())?;
            }
        }
        let id = self.log.append_as(record, bytes.as_ref().map_err(Error::clone)?)?;
        self.outcome.sealed.push(id);
        Ok(())
    }
}
