//! Committing a batch, or only imagining it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    admission::Admission,
    batch::{Batch, Item, Receipt, Sealing},
    change::Change,
    derived_from::Pins,
    no_op_loads::NoOps,
    stage::{
        Staged, stage,
        stager::{Outcome, StagingPlan},
    },
    validate,
};
use crate::{
    model::{Content, Error, Hash, Pin, Reader, Record, Result, Row, canonical},
    store::{
        disk::{Store, Table, Tables},
        log::{Commit, EditionBody, RowBody},
        read::{AsOf, Sealed, UPLOAD_KIND, View},
    },
};

impl Store {
    /// Commits the batch, whole or not at all, and says what changed.
    pub(crate) fn load(&self, batch: Batch) -> Result<Receipt> {
        self.load_if(batch, || Ok(()))
    }

    /// Like [`Self::load`], if `allows` does. No other commit can come between the two.
    pub(crate) fn load_if(
        &self,
        batch: Batch,
        allows: impl FnOnce() -> Result<()>,
    ) -> Result<Receipt> {
        self.load_made(|| allows().map(|()| batch))
    }

    /// Commits the batch that `make` gives. No other commit can come between the two.
    pub(crate) fn load_made(&self, make: impl FnOnce() -> Result<Batch>) -> Result<Receipt> {
        let lock = self.write_lock()?;
        let batch = make()?;
        let (receipt, tables) = self.prepare(batch, || self.draft(&lock))?;
        let unconfirmed = receipt.changes.iter().filter(|change| !change.confirmed);
        if let Some(removal) = unconfirmed.filter_map(Change::heavy_removal).next() {
            return Err(Error::input(removal).with_hint(
                "add --partial if the file holds only what changed, or --replace if it is the whole",
            ));
        }
        if receipt.written {
            tables.save()?;
        }
        Ok(receipt)
    }

    /// What committing would do, and the view that `reader` would then have. Writes nothing.
    pub(crate) fn imagine(&self, batch: Batch, reader: &Reader) -> Result<(Receipt, View)> {
        let stored = self.read()?;
        let (receipt, tables) = self.prepare(batch, || Ok(stored.committed(None)))?;
        Ok((receipt, self.unsaved_view(Arc::new(tables), reader)?))
    }

    fn unsaved_view(&self, tables: Arc<Tables>, reader: &Reader) -> Result<View> {
        View::open(self.clone(), (tables, true), reader, &AsOf::now(), None)
    }

    /// `fresh` gives the same tables each time, with nothing written to them.
    fn prepare(
        &self,
        mut batch: Batch,
        fresh: impl Fn() -> Result<Tables>,
    ) -> Result<(Receipt, Tables)> {
        let first = fresh()?;
        first.check_layout()?;
        let base = first.committed(None);
        let last = base.last_commit()?;
        let store = base.head()?.store;
        let recorded = self.clock().max(last.recorded.next());
        validate::batch(&mut batch)?;
        let writer = batch.by.take().unwrap_or_else(Reader::owner);
        let before = self.unsaved_view(Arc::new(base.committed(None)), &writer)?;
        let mut admission = Admission::new(before, &batch, recorded)?;
        // The rows of a stream are admitted as they come.
        for item in &mut batch.items {
            match item {
                Item::Row(row) => admission.row(row)?,
                Item::Edition(edition) => admission.edition(edition)?,
                Item::Commencement(it, days) => admission.commencement(it, *days)?,
                Item::Links(links) => admission.check_source(&links.source)?,
                Item::Outstanding(it) => admission.check_source(&it.source)?,
                Item::Moves(moves) => admission.check_source(&moves.source)?,
                _ => {}
            }
        }
        if let Some(name) = writer.name() {
            // With this record there is always a commit. Without one, the writer would learn that
            // their guess at a hidden passage was there already.
            let upload = Record::new(UPLOAD_KIND, &json!({}));
            batch = batch.record(Record { actor: Some(name.into()), ..upload });
        }
        let uploads = usize::from(writer.name().is_some());
        let receipt = |commit: Commit, outcome: Outcome| Receipt {
            pin: Pin { store: store.clone(), commit: commit.number, root: commit.root },
            recorded: commit.recorded,
            written: outcome.wrote > 0,
            skipped: outcome.items - outcome.wrote,
            changes: outcome.changes,
            warnings: outcome.warnings,
            first: commit.records.start,
            sealed: outcome.sealed,
        };
        let mut plan = StagingPlan {
            admission,
            recorded,
            key: None,
            pins: Pins::default(),
            no_ops: NoOps::default(),
            sight: None,
        };
        if let Some(key) = &batch.key {
            let holder = batch.key_holder.as_ref().unwrap_or(&writer);
            let (digest, items) = request_digest(&batch)?;
            if let Some(earlier) = earlier_use_of_key(&base, holder, key, digest)? {
                let outcome = Outcome { items: items - uploads, ..Outcome::default() };
                return Ok((receipt(earlier, outcome), base));
            }
            plan.key = Some((holder.own_key(key), digest));
        }

        let mut staged = stage(first, &batch, &mut plan)?;
        if plan.pins.are_wanted() {
            plan.pins.read(&self.unsaved_view(Arc::new(staged.tables), &writer)?)?;
            staged = stage(fresh()?, &batch, &mut plan)?;
        }
        let Staged { tables, mut outcome } =
            self.without_no_ops(staged, &batch, &mut plan, &fresh)?;
        if writer.name().is_some() {
            let unsaved = || Ok(base.committed(None));
            plan.no_ops = NoOps::default();
            plan.pins.kept.clear();
            plan.sight = Some(self.unsaved_view(Arc::new(unsaved()?), &writer)?);
            let in_sight = stage(unsaved()?, &batch, &mut plan)?;
            let in_sight = self.without_no_ops(in_sight, &batch, &mut plan, &unsaved)?.outcome;
            outcome.sealed.pop();
            outcome = Outcome { sealed: outcome.sealed, ..in_sight };
        }
        outcome.warnings.extend(plan.admission.warnings().chain(plan.pins.warning()));
        Ok(match outcome.wrote {
            0 => (receipt(last, outcome), base),
            _ => (receipt(tables.last_commit()?, outcome), tables),
        })
    }

    /// Stages the batch again if some of it turns out to change no answer.
    fn without_no_ops(
        &self,
        staged: Staged,
        batch: &Batch,
        plan: &mut StagingPlan,
        fresh: &dyn Fn() -> Result<Tables>,
    ) -> Result<Staged> {
        if !staged.outcome.candidates.may_hold_no_ops() {
            return Ok(staged);
        }
        let view = |tables| -> Result<View> {
            let all = self.unsaved_view(tables, &Reader::owner())?;
            Ok(plan.filter().map(|filter| all.filtered(filter)).unwrap_or(all))
        };
        let after = Arc::new(staged.tables);
        let views = (view(Arc::new(after.committed(None)))?, view(after.clone())?);
        plan.no_ops = staged.outcome.candidates.no_ops(&views)?;
        drop(views);
        // Unless the tables are kept, their draft ends here, before the next begins.
        let kept = Arc::into_inner(after).filter(|_| plan.no_ops.is_empty());
        match kept {
            Some(tables) => Ok(Staged { tables, outcome: staged.outcome }),
            None => stage(fresh()?, batch, plan),
        }
    }
}

impl View {
    /// Commits a batch of one record if `allows` does, and returns that record as sealed, now or by
    /// an earlier try.
    pub(crate) fn seal(&self, batch: Batch, allows: impl FnOnce() -> Result<()>) -> Result<Sealed> {
        let through = self.token().map(|id| Record::new(UPLOAD_KIND, &json!({"token": id})));
        let position =
            self.store().load_if(through.into_iter().fold(batch, Batch::record), allows)?.first;
        let sealed = self.store().view(Reader::owner(), AsOf::now())?.record_at(position)?;
        sealed.ok_or_else(|| Error::damaged("the record just sealed cannot be read back"))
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
            Item::Commencement(it, _) => add(json!(it)),
            Item::Vector(it) => add(json!(it)),
            Item::Links(links) => add(json!(links)),
            Item::Outstanding(it) => add(json!(it.instructions)),
            Item::Moves(moves) => add(json!(moves)),
            Item::Reaffirmation(it) => add(json!(it.playbook)),
            Item::Record(Sealing { record: Record { kind, actor, links, body, .. }, .. })
            | Item::Sequel(Record { kind, actor, links, body, .. }, _) => {
                add(match kind.as_str() {
                    "manifest" => json!([actor, links, body["playbook"], body["input"]]),
                    _ => json!([kind, actor, links]),
                })
            }
        }?;
    }
    Ok((Hash(hasher.finalize().into()), items))
}

fn earlier_use_of_key(
    tables: &Tables,
    writer: &Reader,
    key: &str,
    digest: Hash,
) -> Result<Option<Commit>> {
    match tables.get_as::<(u64, Option<Hash>)>(Table::Keys, writer.own_key(key).as_bytes())? {
        None => Ok(None),
        // Once its request is erased, a key still keeps a retry from bringing that back.
        Some((commit, request)) if request.is_none_or(|used| used == digest) => {
            tables.commit(commit).map(Some)
        }
        Some(_) => Err(Error::input(format!("the key {key:?} was used for another request"))
            .with_hint("a key makes a retry safe; give each new request a new one")),
    }
}
