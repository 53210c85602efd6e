//! Turns a batch into the records of one commit: skips what is there already, settles what is
//! inherited, and counts what changes.

mod edition;
mod rereading;
mod row;
pub mod stager;
mod statements;
mod twins;
mod vectors;

use std::collections::BTreeMap;

use foldhash::HashSet;

use self::{
    stager::{Outcome, Stager, StagingPlan},
    twins::{LetterSums, Twins},
};
use super::{
    append::Appender,
    batch::{Batch, Item, Sealing},
};
use crate::{
    model::{Error, Hash, Read, Record, Refusal, Result, Zone},
    store::{
        disk::Tables,
        log::{Control, Controls, ERASED, ZoneBody},
        read::{DECISION_PREFIX, Resolver},
    },
};

/// A commit that has not been saved.
pub struct Staged {
    pub tables: Tables,
    pub outcome: Outcome,
}

/// Stages all but the no-ops. Pins that the plan lacks are noted in it.
pub fn stage(base: Tables, batch: &Batch, plan: &mut StagingPlan) -> Result<Staged> {
    let number = base.head()?.commits;
    let controls = Controls::at(&base, number)?;
    let sums = LetterSums::from(base.head()?.contents);
    let mut stager = Stager {
        log: Appender::new(base, plan.recorded)?,
        resolver: Resolver::for_load(number, controls.retracted.clone(), plan.filter()),
        number,
        controls,
        plan,
        outcome: Outcome::default(),
        row_changes: BTreeMap::new(),
        twins: Twins::default(),
        present: HashSet::default(),
        sums,
    };
    batch.items.iter().try_for_each(|item| stager.item(item))?;
    stager.zones()?;
    stager.embed(batch.embedder.as_ref())?;
    let Stager { log, mut outcome, row_changes, plan, .. } = stager;
    outcome.changes.extend(row_changes.into_values().map(|change| *change));
    Ok(Staged { tables: log.close(batch.note.clone(), plan.key.clone())?, outcome })
}

impl Stager<'_> {
    fn item(&mut self, item: &Item) -> Result<()> {
        let wrote = match item {
            Item::Row(row) => return self.row(row),
            Item::Rows(rows) => {
                return rows.read(&mut |row| {
                    self.plan.admission.row(row)?;
                    self.row(row)
                });
            }
            Item::Edition(edition) => {
                let wrote =
                    !self.plan.no_ops.has_source(&edition.source) && self.edition(edition)?;
                if wrote {
                    self.outcome.candidates.edition(edition);
                }
                // A map may come with an edition that is there already.
                self.moves_of(edition)? || wrote
            }
            Item::Commencement(it, _) => self.commencement(it)?,
            Item::Vector(it) => self.vector(it)?,
            Item::Control(control) => self.control(control)?,
            Item::Links(links) => self.state("links", &links.source, links)?,
            Item::Outstanding(it) => self.outstanding(it.clone())?,
            Item::Moves(moves) => self.moves(moves.clone())?,
            Item::Reaffirmation(it) => self.state("reaffirmation", &it.playbook.to_string(), it)?,
            Item::Record(sealing) => self.record(sealing).map(|()| true)?,
            Item::Sequel(record, key) => {
                let mut record = record.clone();
                record.links.extend(self.outcome.sealed.last());
                record.body[key] = serde_json::json!(self.outcome.sealed.last());
                self.record(&Sealing::new(record)).map(|()| true)?
            }
        };
        self.tally(wrote);
        Ok(())
    }

    fn zones(&mut self) -> Result<()> {
        let Some(Zone { name, offsets }) = self.plan.admission.zone().cloned() else {
            return Ok(());
        };
        for source in self.plan.admission.rezoned.clone() {
            let is_logged = self.log.tables().zone_rules(&name)?.is_some();
            let offsets = if is_logged { Vec::new() } else { offsets.clone() };
            let source = Some(source).filter(|source| !source.is_empty());
            self.log
                .append(&Record::new("zone", &ZoneBody { source, name: name.clone(), offsets }))?;
            self.tally(true);
        }
        Ok(())
    }

    /// A run that was under way during an erasure must not put back what it took.
    fn check_not_erased(&self, record: &Record) -> Result<()> {
        let (erasures, tables) = (&self.controls.erasures, self.log.tables());
        if erasures.is_empty() {
            return Ok(());
        }
        let shown = || record.reads.iter().flat_map(Read::shown);
        let mut is_erased = shown()
            .any(|it| erasures.get(&it.address).is_some_and(|(erased, _)| it.commit < *erased));
        let cited = shown()
            .filter_map(|it| it.address.as_str().strip_prefix(DECISION_PREFIX)?.parse().ok());
        for id in
            cited.chain(record.links.iter().copied()).filter(|id| !self.outcome.sealed.contains(id))
        {
            for position in tables.positions_of(&Hash::to_string(&id))? {
                is_erased |= tables.record(position)?.1.kind == ERASED;
            }
        }
        match is_erased {
            true => Err(Error::refused(
                Refusal::Conflict,
                "something that it read was erased before it could be sealed",
            )
            .with_hint("start again, on what is there now")),
            false => Ok(()),
        }
    }

    fn control(&mut self, control: &Control) -> Result<bool> {
        let before = self.controls.clone();
        self.controls.apply(control.clone());
        if self.controls == before {
            return Ok(false);
        }
        if let Control::Retract { commit } = control {
            self.check_retractable(*commit)?;
            self.outcome.candidates.retracts = true;
            let retracted = self.controls.retracted.clone();
            self.resolver = Resolver::for_load(self.number, retracted, self.plan.filter());
            self.twins = Twins::default();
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
        if first.kind == "vector" || first.body.get("rank").is_some() {
            return Err(Error::input(format!("commit {commit} is about how search ranks"))
                .with_hint("`knowable rank` and `knowable embed` change that"));
        }
        if first.kind == "zone" {
            return Err(Error::input(format!(
                "commit {commit} states a zone, which cannot be undone"
            )));
        }
        if !matches!(
            first.kind.as_str(),
            "row"
                | "edition"
                | "control"
                | "links"
                | "lineage"
                | "reaffirmation"
                | "unapplied"
                | "commencement"
                | ERASED
        ) {
            return Err(Error::input(format!("commit {commit} sealed a {}", first.kind))
                .with_hint("what was decided stays on record; `knowable close` withdraws it"));
        }
        Ok(())
    }

    fn record(&mut self, Sealing { record, bytes, contents }: &Sealing) -> Result<()> {
        self.check_not_erased(record)?;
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
