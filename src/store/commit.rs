//! Committing a batch, or only imagining it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    AsOf, Sealed, Store, View,
    batch::{Batch, Item, Receipt},
    entry::{Commit, Entry},
    stage::{Pins, request_digest, stage},
    tables::{Table, Tables},
    validate,
};
use crate::model::{Address, Basis, Error, Found, Hash, Instant, Pin, Reader, Result, wording};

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
        let writer = self.write()?;
        let (receipt, tables) = self.prepare(batch)?;
        if receipt.written {
            approve(&receipt)?;
            writer.commit(&tables)?;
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
        let (receipt, tables) = self.prepare(batch)?;
        Ok((receipt, View::open(self.clone(), (tables, true), reader, &AsOf::now(), None)?))
    }

    fn owner_view(&self, tables: &Arc<Tables>) -> Result<View> {
        View::open(self.clone(), (tables.clone(), true), &Reader::owner(), &AsOf::now(), None)
    }

    fn prepare(&self, mut batch: Batch) -> Result<(Receipt, Arc<Tables>)> {
        let base = Arc::new(self.read()?);
        let last = base.last_commit()?;
        let recorded = self.clock().max(last.recorded.next());
        validate::batch(&mut batch, recorded)?;
        let store = base.head()?.store;
        let receipt = |commit: Commit, written: usize, changes| Receipt {
            pin: Pin { store: store.clone(), commit: commit.number, root: commit.root },
            recorded: commit.recorded,
            written: written > 0,
            skipped: batch.items.len() - written,
            changes,
            first: commit.records.start,
        };
        if let Some(earlier) = earlier_use_of_key(&base, &batch)? {
            return Ok((receipt(earlier, 0, Vec::new()), base));
        }

        let attempt = |pins: &Pins, omit: &BTreeSet<usize>| {
            let staged = stage(&base, &batch, recorded, pins, omit)?;
            Ok::<_, Error>((Arc::new(staged.tables), staged.written, staged.changes))
        };
        let (mut pins, mut omit) = (Pins::new(), BTreeSet::new());
        let mut staged = attempt(&pins, &omit)?;
        // A row may pin wording that comes later in its batch, so pins need a first pass.
        if batch.items.iter().any(|item| matches!(item, Item::Row(r) if !r.derived_from.is_empty()))
        {
            pins = pin_wording(&self.owner_view(&staged.0)?, &batch)?;
            staged = attempt(&pins, &omit)?;
        }
        if batch.items.iter().any(|item| undated_source(item).is_some()) {
            let views = (self.owner_view(&base)?, self.owner_view(&staged.0)?);
            omit = idle_items(&views, &batch, &staged.1)?;
        }
        if !omit.is_empty() {
            staged = attempt(&pins, &omit)?;
        }
        let (tables, written, changes) = staged;
        Ok(match written.len() {
            0 => (receipt(last, 0, Vec::new()), base),
            count => (receipt(tables.last_commit()?, count, changes), tables),
        })
    }
}

fn earlier_use_of_key(tables: &Tables, batch: &Batch) -> Result<Option<Commit>> {
    let Some(key) = &batch.key else { return Ok(None) };
    match tables.get_as::<(u64, Option<Hash>)>(Table::Keys, key.as_bytes())? {
        None => Ok(None),
        // Once its request is erased, a key still keeps a retry from bringing that back.
        Some((commit, request)) if request.is_none_or(|used| used == request_digest(batch)) => {
            tables.commit(commit).map(Some)
        }
        Some(_) => Err(Error::input(format!("the key {key:?} was used for another request"))
            .with_hint("a key makes a retry safe; give each new request a new one")),
    }
}

impl View {
    /// What a row that starts at `from` pins when it is derived from `citation`.
    pub(crate) fn basis_of(&self, citation: &str, from: Instant) -> Result<Found> {
        let address = self.resolve(citation, from)?.single(citation)?;
        let found = address.map(|address| self.find(&address, from));
        found.transpose()?.flatten().ok_or_else(|| {
            let from = from.brief();
            Error::input(format!("derived_from: nothing is in force at {citation} on {from}"))
                .with_hint("load the text that the parameter was read from first")
        })
    }
}

fn pin_wording(view: &View, batch: &Batch) -> Result<Pins> {
    let mut pins = Pins::new();
    for (index, item) in batch.items.iter().enumerate() {
        let Item::Row(row) = item else { continue };
        for citation in &row.derived_from {
            let pin = || {
                let found = view.basis_of(citation, row.valid_from)?;
                if found.passages.iter().any(|passage| passage.address == row.address) {
                    return Err(Error::input(format!(
                        "derived_from: {citation} holds this row itself"
                    )));
                }
                Ok(Basis { wording: wording(&found.passages), address: found.address })
            };
            pins.entry(index).or_default().push(pin().map_err(|e| validate::at_row(e, row))?);
        }
    }
    Ok(pins)
}

/// The source of a row or edition that states no publication time.
fn undated_source(item: &Item) -> Option<&str> {
    match item {
        Item::Row(row) if row.published.is_none() => Some(row.address.source()),
        Item::Edition(edition) if edition.published.is_none() => Some(&edition.source),
        _ => None,
    }
}

/// The written items without a publication time that change no answer.
///
/// They are judged together, since a file may set a value and then correct it: loaded again, each
/// of those rows changes something and the two together nothing.
fn idle_items(views: &(View, View), batch: &Batch, written: &[usize]) -> Result<BTreeSet<usize>> {
    let mut by_source = BTreeMap::<&str, Vec<usize>>::new();
    for &index in written {
        match &batch.items[index] {
            Item::Row(row) => by_source.entry(row.address.source()).or_default().push(index),
            Item::Edition(edition) => by_source.entry(&edition.source).or_default().push(index),
            Item::Control(super::Control::Retract { .. }) => return Ok(BTreeSet::new()),
            Item::Control(_) | Item::Record(_) => {}
        }
    }
    let mut idle = BTreeSet::new();
    for (source, indexes) in by_source {
        // Plain rows bear on their own address alone; editions and repeals on the whole source.
        let plain = |index: &usize| match &batch.items[*index] {
            Item::Row(row) if row.content.is_some() => Some((row.address.clone(), *index)),
            _ => None,
        };
        let groups = match indexes.iter().map(plain).collect::<Option<Vec<_>>>() {
            None => vec![(views.1.family(&Address::join(source, ""))?, indexes)],
            Some(rows) => {
                let mut by_address = BTreeMap::<_, Vec<_>>::new();
                for (address, index) in rows {
                    by_address.entry(vec![address]).or_default().push(index);
                }
                by_address.into_iter().collect()
            }
        };
        for (addresses, indexes) in groups {
            let items = || indexes.iter().map(|index| &batch.items[*index]);
            if items().all(|item| undated_source(item).is_some())
                && same_answers(views, &addresses)?
                && same_order(views, items())?
            {
                idle.extend(indexes);
            }
        }
    }
    Ok(idle)
}

fn same_answers((before, after): &(View, View), addresses: &[Address]) -> Result<bool> {
    fn answer(entry: &Entry) -> impl PartialEq {
        let Entry { content, edition, parent, labels, derived_from, aliases, .. } = entry;
        (content, edition, parent, labels, derived_from, aliases)
    }
    for address in addresses {
        let (old, new) = (before.timeline(address)?, after.timeline(address)?);
        let old = old.versions().map(|(span, entry)| (span, answer(entry)));
        if !old.eq(new.versions().map(|(span, entry)| (span, answer(entry)))) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn same_order<'a>(views: &(View, View), items: impl Iterator<Item = &'a Item>) -> Result<bool> {
    for item in items {
        let Item::Edition(edition) = item else { continue };
        let order = |view: &View| {
            let outline = view.outline(&Address::join(&edition.source, ""), edition.effective)?;
            Ok::<Vec<_>, Error>(outline.into_iter().map(|(_, version)| version.address).collect())
        };
        if order(&views.0)? != order(&views.1)? {
            return Ok(false);
        }
    }
    Ok(true)
}
