//! Committing a batch, or only imagining it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    AsOf, Sealed, Store, View,
    batch::{Batch, Item, Receipt, Sealing},
    bodies::{EditionBody, RowBody},
    entry::Commit,
    stage::{Outcome, Plan, Staged, stage},
    tables::{Table, Tables},
    validate,
};
use crate::model::{Content, Error, Hash, Pin, Reader, Record, Result, Row, canonical};

impl Store {
    /// Commits the batch, whole or not at all, and returns the state of the store after it.
    /// What is there already is skipped, and if that is everything there is no new commit.
    pub fn commit(&self, batch: Batch) -> Result<Pin> {
        Ok(self.load(batch, |_| Ok(()))?.pin)
    }

    /// Like [`Self::commit`]. `approve` sees what would change, and can still refuse it.
    pub(crate) fn load(
        &self,
        batch: Batch,
        approve: impl FnOnce(&Receipt) -> Result<()>,
    ) -> Result<Receipt> {
        let turn = self.turn()?;
        let (receipt, tables) = self.prepare(batch, || self.draft(&turn))?;
        if receipt.written {
            approve(&receipt)?;
            tables.save()?;
        }
        Ok(receipt)
    }

    /// Commits a batch of one record, and returns that record as sealed, now or by an earlier try.
    pub(crate) fn seal(&self, batch: Batch) -> Result<Sealed> {
        let position = self.load(batch, |_| Ok(()))?.first;
        let sealed = self.view(Reader::owner(), AsOf::now())?.record_at(position)?;
        sealed.ok_or_else(|| Error::damaged("the record just sealed cannot be read back"))
    }

    /// What committing would do, and the view that `reader` would then have. Writes nothing.
    pub(crate) fn imagine(&self, batch: Batch, reader: &Reader) -> Result<(Receipt, View)> {
        let stored = self.read()?;
        let (receipt, tables) = self.prepare(batch, || Ok(stored.committed(None)))?;
        Ok((
            receipt,
            View::open(self.clone(), (Arc::new(tables), true), reader, &AsOf::now(), None)?,
        ))
    }

    fn owner_view(&self, tables: Arc<Tables>) -> Result<View> {
        View::open(self.clone(), (tables, true), &Reader::owner(), &AsOf::now(), None)
    }

    /// `fresh` gives the same tables each time, with nothing written to them.
    fn prepare(
        &self,
        mut batch: Batch,
        fresh: impl Fn() -> Result<Tables>,
    ) -> Result<(Receipt, Tables)> {
        let first = fresh()?;
        let base = first.committed(None);
        let (last, store) = (base.last_commit()?, base.head()?.store);
        let recorded = self.clock().max(last.recorded.next());
        validate::batch(&mut batch, recorded)?;
        let receipt = |commit: Commit, outcome: Outcome| Receipt {
            pin: Pin { store: store.clone(), commit: commit.number, root: commit.root },
            recorded: commit.recorded,
            written: outcome.wrote > 0,
            skipped: outcome.items - outcome.wrote,
            changes: outcome.changes,
            first: commit.records.start,
            sealed: outcome.sealed,
        };
        let (pins, idle) = Default::default();
        let mut plan = Plan { recorded, key: None, pins, idle };
        if let Some(key) = &batch.key {
            let (digest, items) = request_digest(&batch)?;
            if let Some(earlier) = earlier_use_of_key(&base, key, digest)? {
                return Ok((receipt(earlier, Outcome { items, ..Outcome::default() }), base));
            }
            plan.key = Some((key.clone(), digest));
        }

        let mut staged = stage(first, &batch, &mut plan)?;
        if plan.pins.are_wanted() {
            plan.pins.read(&self.owner_view(Arc::new(staged.tables))?)?;
            staged = stage(fresh()?, &batch, &mut plan)?;
        }
        if staged.outcome.written.may_be_idle() {
            let (before, after) = (Arc::new(base.committed(None)), Arc::new(staged.tables));
            let views = (self.owner_view(before)?, self.owner_view(after.clone())?);
            plan.idle = staged.outcome.written.idle(&views)?;
            drop(views);
            // Unless the tables are kept, their draft ends here, before the next begins.
            staged = match Arc::into_inner(after).filter(|_| plan.idle.is_empty()) {
                Some(tables) => Staged { tables, outcome: staged.outcome },
                None => stage(fresh()?, &batch, &mut plan)?,
            };
        }
        Ok(match staged.outcome.wrote {
            0 => (receipt(last, staged.outcome), base),
            _ => (receipt(staged.tables.last_commit()?, staged.outcome), staged.tables),
        })
    }
}

/// Equal for a batch and its retry, with how many items it has. A run's retry reads a later commit,
/// so only its request counts.
fn request_digest(batch: &Batch) -> Result<(Hash, usize)> {
    let (mut hasher, mut items) = (Hash::hasher("request"), 0);
    let mut add = |item: Value| {
        hasher.update(&canonical::to_bytes(&item));
        items += 1;
        Ok(())
    };
    let stated = |row: &Row| {
        let body = RowBody::stated(row, row.content.as_ref().map(Content::hash), Vec::new());
        json!([body, row.derived_from])
    };
    for item in &batch.items {
        match item {
            Item::Row(row) => add(stated(row)),
            Item::Rows(rows) => rows.read(&mut |row| add(stated(row))),
            Item::Edition(edition) => {
                let (body, paragraphs) = EditionBody::stated(edition);
                add(json!(body.digest(&paragraphs)))
            }
            Item::Control(control) => add(json!(control)),
            Item::Record(Sealing { record: Record { kind, actor, links, body, .. }, .. }) => {
                add(match kind.as_str() {
                    "manifest" => json!([actor, links, body["playbook"], body["input"]]),
                    _ => json!([kind, actor, links]),
                })
            }
        }?;
    }
    Ok((Hash(hasher.finalize().into()), items))
}

fn earlier_use_of_key(tables: &Tables, key: &str, digest: Hash) -> Result<Option<Commit>> {
    match tables.get_as::<(u64, Option<Hash>)>(Table::Keys, key.as_bytes())? {
        None => Ok(None),
        // Once its request is erased, a key still keeps a retry from bringing that back.
        Some((commit, request)) if request.is_none_or(|used| used == digest) => {
            tables.commit(commit).map(Some)
        }
        Some(_) => Err(Error::input(format!("the key {key:?} was used for another request"))
            .with_hint("a key makes a retry safe; give each new request a new one")),
    }
}
