//! From files to a batch, and from a commit to what its writer is told.

use std::{collections::BTreeMap, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    ingest::{self, Dated},
    model::{
        Address, Content, Edition, Error, Instant, Labels, Moment, Reader, Record, Result,
        RowStream,
    },
    store::{AsOf, Batch, Change, Receipt, Store, UPLOAD_KIND, View},
};

/// What a loader says about its files.
#[derive(Clone, Default)]
pub struct Loading {
    /// The source and effective date of an edition. Without them the files hold rows or a plan.
    pub source: Option<(String, Moment)>,
    pub valid_to: Option<Moment>,
    pub edition: Option<String>,
    pub published: Option<Moment>,
    pub labels: Vec<String>,
    pub partial: bool,
    /// Refuses a plan, which names other files, and reads every row at once, as a server must.
    pub alone: bool,
    pub options: ingest::Options,
}

/// What the files assert.
pub type Stated = Dated;

impl Loading {
    /// `progress` hears the name of each file before it is read.
    pub fn read(&self, files: &[PathBuf], progress: &mut dyn FnMut(&str)) -> Result<Stated> {
        let mut stated = Stated::default();
        if let Some((source, effective)) = &self.source {
            let place = Vec::from_iter(files.iter().map(|file| file.display().to_string()));
            progress(&place.join(", "));
            let ingest::Document { paragraphs, reader, warnings } =
                ingest::read_edition(files, &self.options)?;
            let end = if self.options.exclusive_end { Moment::start } else { Moment::end };
            let (valid_to, place) = (self.valid_to.map(end), Some(place.join(", ")));
            let edition = Edition::new(source, effective.start(), paragraphs);
            stated.editions.push(Edition { reader, valid_to, place, ..edition });
            stated.warnings = warnings;
        } else {
            for file in files {
                if let Some(stream) =
                    (!self.alone).then(|| ingest::stream_rows(file, &self.options)).flatten()
                {
                    stated.streams.push(stream);
                    continue;
                }
                let dated = match self.alone {
                    true => ingest::read_rows(file, &self.options)?,
                    false => ingest::read_dated(file, &self.options, progress)?,
                };
                match stated.streams.is_empty() {
                    true => stated.rows.extend(dated.rows),
                    false => stated.streams.push(RowStream::new(move |sink| {
                        dated.rows.iter().try_for_each(|row| sink(&mut row.clone()))
                    })),
                }
                stated.editions.extend(dated.editions);
                stated.warnings.extend(dated.warnings);
            }
        }
        for edition in &mut stated.editions {
            self.fill(&mut edition.name, &mut edition.published, &mut edition.labels);
            edition.partial |= self.partial;
        }
        for row in &mut stated.rows {
            self.fill(&mut row.edition, &mut row.published, &mut row.labels);
        }
        for stream in &mut stated.streams {
            let (loading, unfilled) = (self.clone(), stream.clone());
            *stream = RowStream::new(move |sink| {
                unfilled.read(&mut |row| {
                    loading.fill(&mut row.edition, &mut row.published, &mut row.labels);
                    sink(row)
                })
            });
        }
        Ok(stated)
    }

    /// Adds what the loader says to what a file does.
    fn fill(
        &self,
        name: &mut Option<String>,
        published: &mut Option<Instant>,
        labels: &mut Option<Labels>,
    ) {
        *name = name.take().or_else(|| self.edition.clone());
        *published = published.or(self.published.map(Moment::start));
        for label in &self.labels {
            labels.get_or_insert_default().insert(label.clone());
        }
    }
}

impl Stated {
    pub fn add_to(self, batch: Batch) -> Batch {
        let batch = self.editions.into_iter().fold(batch, Batch::edition);
        let batch = self.rows.into_iter().fold(batch, Batch::row);
        self.streams.into_iter().fold(batch, Batch::rows)
    }
}

/// The commit, and how many passages it added, changed and removed.
pub fn receipt(receipt: &Receipt, dry_run: bool) -> Value {
    let total = |list: fn(&Change) -> usize| receipt.changes.iter().map(list).sum::<usize>();
    json!({
        "commit": receipt.pin.commit - u64::from(receipt.written && dry_run),
        "written": receipt.written && !dry_run,
        "added": total(|change| change.added.len()),
        "changed": total(|change| change.changed.len()),
        "removed": total(|change| change.removed.len()),
        "skipped": receipt.skipped,
    })
}

/// Commits `stated` for `writer`, whose receipt tells nothing of what they may not see.
/// Unless `replace`, an edition that removes much of its source is refused.
pub fn load_as(
    store: &Store,
    writer: &Reader,
    mut stated: Stated,
    batch: Batch,
    replace: bool,
) -> Result<Receipt> {
    let guard = |changes: &[Change]| match changes.iter().find_map(Change::heavy_removal) {
        Some(removal) if !replace => Err(Error::input(removal).with_hint(
            "say `partial` if the file holds only what changed, or `replace` if it is the whole",
        )),
        _ => Ok(()),
    };
    let Some(name) = writer.name() else {
        return store.load(stated.add_to(batch), |receipt| guard(&receipt.changes));
    };
    settle_pins(store, writer, &mut stated)?;
    let changes = changes_in_sight(&store.view(writer.clone(), AsOf::now())?, &stated)?;
    guard(&changes)?;
    // With this record there is always a commit, or its absence would confirm a guess at a secret.
    let upload = Record { actor: Some(name.into()), ..Record::new(UPLOAD_KIND, &json!({})) };
    let receipt = store.load(stated.add_to(batch).record(upload), |_| Ok(()))?;
    let changes = if receipt.written { changes } else { Vec::new() };
    Ok(Receipt { changes, skipped: 0, ..receipt })
}

/// Resolves each `derived_from` in the writer's own sight, since a commit does so in the owner's.
fn settle_pins(store: &Store, writer: &Reader, stated: &mut Stated) -> Result<()> {
    if stated.rows.iter().all(|row| row.derived_from.is_empty()) {
        return Ok(());
    }
    let mut unpinned = stated.clone();
    unpinned.rows.iter_mut().for_each(|row| row.derived_from.clear());
    let (_, view) = store.imagine(unpinned.add_to(Batch::new()), writer)?;
    for row in &mut stated.rows {
        for citation in &mut row.derived_from {
            *citation = view.basis_of(citation, row.valid_from)?.address.into();
        }
    }
    Ok(())
}

/// What `stated` changes of the passages that `view` shows.
fn changes_in_sight(view: &View, stated: &Stated) -> Result<Vec<Change>> {
    let contents = |address: &Address, valid| -> Result<BTreeMap<Address, Content>> {
        Ok(view.read(address, valid)?.iter().map(|p| (p.address.clone(), p.content())).collect())
    };
    let mut changes = Vec::new();
    for Edition { source, name, effective, partial, paragraphs, .. } in &stated.editions {
        let source = Address::clean_source(source)?;
        let mut old = contents(&Address::join(&source, ""), *effective)?;
        let (edition, effective, before) = (name.clone(), Some(*effective), old.len());
        let mut change = Change { source, edition, effective, before, ..Change::default() };
        for paragraph in paragraphs {
            let address = Address::join(&change.source, &paragraph.id);
            change.count(&address, old.remove(&address).as_ref(), Some(&paragraph.content));
        }
        old.keys().filter(|_| !partial).for_each(|address| change.removed.push(address));
        changes.push(change);
    }
    let mut by_source = BTreeMap::<&str, Change>::new();
    let mut earlier = BTreeMap::<&Address, BTreeMap<Instant, Option<Content>>>::new();
    for row in &stated.rows {
        let (address, from) = (&row.address, row.valid_from);
        let source = address.source();
        let change = by_source.entry(source);
        let change =
            change.or_insert_with(|| Change { source: source.into(), ..Change::default() });
        let (stored, own) = (view.own(address, from)?, earlier.entry(address).or_default());
        // An earlier row of this load counts where it starts no earlier than the stored version.
        let floor = stored.as_ref().map_or(Instant::MIN, |passage| passage.valid_from);
        let old = own.range(floor..=from).next_back().map(|(_, content)| content.clone());
        let old = old.unwrap_or(stored.map(|passage| passage.content()));
        change.count(address, old.as_ref(), row.content.as_ref());
        if row.content.is_none() {
            let beneath = contents(address, from)?.into_keys().filter(|at| at != address);
            beneath.for_each(|at| change.removed.push(&at));
        }
        own.insert(from, row.content.clone());
    }
    Ok(changes.into_iter().chain(by_source.into_values()).collect())
}
