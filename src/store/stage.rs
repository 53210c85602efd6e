//! Turns a batch into the records of one commit: skips what is there already, settles what is
//! inherited, and counts what changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::json;

use super::{
    Change, Control,
    batch::{Batch, Item},
    bodies::{EditionBody, Inherited, ParagraphBody, RowBody},
    controls::Controls,
    entry::Entry,
    log::{Appender, ERASED},
    resolver::Resolver,
    tables::{Table, Tables, key, last_number, numbered},
};
use crate::model::{
    Address, Basis, Content, Edition, End, Error, Hash, Instant, Read, Record, Result, Row, Span,
};

/// The pins of each row that has any, by its index in the batch.
pub type Pins = HashMap<usize, Vec<Basis>>;

/// A commit that exists in an overlay only.
pub struct Staged {
    pub tables: Tables,
    /// The indexes of the batch's items that were written.
    pub written: Vec<usize>,
    pub changes: Vec<Change>,
}

/// Stages all items but those in `omit`.
pub fn stage(
    base: &Tables,
    batch: &Batch,
    recorded: Instant,
    pins: &Pins,
    omit: &BTreeSet<usize>,
) -> Result<Staged> {
    let number = base.head()?.commits;
    let controls = Controls::at(base, number)?;
    let mut stager = Stager {
        log: Appender::new(base.clone(), recorded)?,
        resolver: Resolver::new(number, Instant::MAX, controls.retracted.clone()),
        controls,
        changes: Vec::new(),
        row_changes: BTreeMap::new(),
    };
    let mut written = Vec::new();
    for (index, item) in batch.items.iter().enumerate().filter(|(at, _)| !omit.contains(at)) {
        let wrote = match item {
            Item::Row(row) => {
                stager.row(row, pins.get(&index).unwrap_or(&row.kept_pins).clone())?
            }
            Item::Edition(edition) => stager.edition(edition)?,
            Item::Control(control) => stager.control(control)?,
            Item::Record(record) => stager.record(record.clone())?,
        };
        written.extend(wrote.then_some(index));
    }
    let Stager { log, mut changes, row_changes, controls, .. } = stager;
    changes.extend(row_changes.into_values());
    for change in &mut changes {
        change.revived =
            change.added.iter().filter(|at| controls.erasures.contains_key(at)).cloned().collect();
    }
    let key = batch.key.clone().map(|key| (key, request_digest(batch)));
    Ok(Staged { tables: log.close(batch.note.clone(), key)?, written, changes })
}

/// Equal for a batch and its retry. A run's retry reads a later commit, so only its request counts.
pub fn request_digest(batch: &Batch) -> Hash {
    let items = batch.items.iter().map(|item| match item {
        Item::Row(row) => json!([row_body(row, Vec::new()).digest(), row.derived_from]),
        Item::Edition(edition) => {
            let (body, paragraphs) = edition_bodies(edition);
            json!(body.digest(&paragraphs))
        }
        Item::Control(control) => json!(control),
        Item::Record(Record { kind, actor, links, body, .. }) if kind == "manifest" => {
            json!([actor, links, body["playbook"], body["input"]])
        }
        Item::Record(Record { kind, actor, links, .. }) => json!([kind, actor, links]),
    });
    Hash::of_json("request", &items.collect())
}

fn row_body(row: &Row, derived_from: Vec<Basis>) -> RowBody {
    RowBody {
        address: row.address.clone(),
        content: row.content.as_ref().map(Content::hash),
        valid_from: row.valid_from,
        valid_to: if let End::At(end) = row.valid_to { Some(end) } else { None },
        forever: row.valid_to == End::Forever,
        published: row.published,
        edition: row.edition.clone(),
        parent: row.parent.clone(),
        labels: row.labels.clone(),
        derived_from,
        inherited: Inherited::default(),
    }
}

/// The records of an edition as its loader stated it, with nothing inherited yet.
fn edition_bodies(edition: &Edition) -> (EditionBody, Vec<ParagraphBody>) {
    let paragraphs = edition.paragraphs.iter().map(|paragraph| ParagraphBody {
        id: paragraph.id.clone(),
        content: paragraph.content.hash(),
        parent: paragraph.parent.clone(),
        aliases: paragraph.aliases.clone(),
        inherited: Inherited::default(),
    });
    let body = EditionBody {
        source: edition.source.clone(),
        name: edition.name.clone(),
        effective: edition.effective,
        valid_to: edition.valid_to,
        published: edition.published,
        partial: edition.partial,
        labels: edition.labels.clone(),
        reader: edition.reader.clone(),
        inherited: Inherited::default(),
    };
    (body, paragraphs.collect())
}

struct Stager {
    log: Appender,
    /// Sees all that the store knows, and all that is staged so far.
    resolver: Resolver,
    controls: Controls,
    changes: Vec<Change>,
    row_changes: BTreeMap<String, Change>,
}

impl Stager {
    /// Whether an identical assertion stands in a commit that has not been retracted.
    fn seen(&self, digest: Hash) -> Result<bool> {
        for (key, _) in self.log.tables().scan(Table::Seen, &digest.0)? {
            if !self.controls.retracted.contains(&last_number(&key)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `row` is a version exactly as `get` shows it, so that loading an export is no change.
    fn shown(&self, row: &RowBody) -> Result<bool> {
        let timeline = self.resolver.timeline(self.log.tables(), &row.address)?;
        let Some(segment) = timeline.at(row.valid_from) else { return Ok(false) };
        let Some((entry, id)) = segment.version().and_then(|e| Some((e, e.content?))) else {
            return Ok(false);
        };
        Ok(segment.span == Span::new(row.valid_from, row.valid_to)
            && (Some(entry.stamp.published), Some(&entry.labels))
                == (row.published, row.labels.as_ref())
            && (&entry.edition, &entry.parent) == (&row.edition, &row.parent)
            && entry.derived_from == row.derived_from
            && Some(self.log.tables().content(id)?.0) == row.content)
    }

    fn content_at(&self, address: &Address, valid: Instant) -> Result<Option<Content>> {
        let tables = self.log.tables();
        let timeline = self.resolver.timeline(tables, address)?;
        let id = timeline.at(valid).and_then(|segment| segment.version()?.content);
        id.map(|id| Ok(tables.content(id)?.1)).transpose()
    }

    fn contents_at(&self, addresses: &[Address], valid: Instant) -> Result<Vec<Option<Content>>> {
        addresses.iter().map(|address| self.content_at(address, valid)).collect()
    }

    /// The labels of every version replaced over `span`; where there is none, those of the closest
    /// version, so that a gap in a secret's history does not publish it.
    fn inheritance(&self, address: &Address, span: Span) -> Result<Inherited> {
        let timeline = self.resolver.timeline(self.log.tables(), address)?;
        let mut replaced: Vec<_> = timeline.overlapping(span).filter_map(|s| s.version()).collect();
        if replaced.is_empty() {
            replaced.extend(timeline.closest(span.from));
        }
        Ok(Inherited {
            parent: replaced.first().and_then(|entry| entry.parent.clone()),
            labels: replaced.iter().flat_map(|entry| entry.labels.iter().cloned()).collect(),
            aliases: replaced.first().map(|entry| entry.aliases.clone()).unwrap_or_default(),
        })
    }

    fn row(&mut self, row: &Row, pins: Vec<Basis>) -> Result<bool> {
        let (address, from) = (&row.address, row.valid_from);
        let mut body = row_body(row, pins);
        if row.published.is_some() && (self.seen(body.digest())? || self.shown(&body)?) {
            return Ok(false);
        }
        let (span, corrects) = {
            let timeline = self.resolver.timeline(self.log.tables(), address)?;
            let replaced = timeline.at(from).and_then(|segment| segment.version());
            // Rows of one load that follow each other are history, not corrections.
            let loaded_before = replaced.is_some_and(|old| old.stamp.commit < self.resolver.commit);
            (timeline.row_span(from, row.valid_to), loaded_before)
        };
        body.inherited = self.inheritance(address, span)?;
        body.inherited.parent.take_if(|_| row.parent.is_some());
        body.inherited.labels.retain(|_| row.labels.is_none());

        let mut touched = vec![address.clone()];
        match &row.content {
            Some(content) => drop(self.log.put_content(content)?),
            None => touched.extend(self.log.tables().ever_beneath(address)?),
        }
        let before = self.contents_at(&touched, from)?;
        let place = numbered(key(&[address.source(), address.key()]), self.log.position());
        self.log.append(&Record::new("row", &body))?;
        if let Some(entry) = self.log.tables().get_as::<Entry>(Table::Entries, &place)? {
            self.resolver.learn_row(self.log.tables(), address, entry)?;
        }
        let after = self.contents_at(&touched, from)?;
        let lapses = row.valid_to == End::Open
            && row.content.is_some()
            && span.end().is_some()
            && self.resolver.timeline(self.log.tables(), address)?.at(span.to).is_none();
        let change = self.row_changes.entry(address.source().into());
        let change = change
            .or_insert_with(|| Change { source: address.source().into(), ..Change::default() });
        change.lapses = change.lapses.take().or(lapses.then(|| (address.clone(), span)));
        for ((address, old), new) in touched.iter().zip(&before).zip(&after) {
            if change.count(address, old.as_ref(), new.as_ref()) && corrects {
                change.note_correction(from, row.published);
            }
        }
        Ok(true)
    }

    fn edition(&mut self, edition: &Edition) -> Result<bool> {
        let Edition { source, effective, published, .. } = edition;
        let (mut body, mut paragraphs) = edition_bodies(edition);
        if published.is_some() && self.seen(body.digest(&paragraphs))? {
            return Ok(false);
        }
        let stated: Vec<_> =
            edition.paragraphs.iter().map(|p| Address::join(source, &p.id)).collect();
        let root = Address::join(source, "");
        let named: BTreeSet<_> = stated.iter().cloned().collect();
        let mut others = self.log.tables().ever_beneath(&root)?;
        others.push(root);
        others.retain(|address| !named.contains(address));
        let touched = [stated.as_slice(), &others].concat();
        let before = self.contents_at(&touched, *effective)?;

        let editions = self.resolver.editions(self.log.tables(), source)?;
        let replaced = editions.governing(*effective).or(editions.all.last());
        let corrects = replaced.is_some_and(|old| old.effective == *effective || edition.partial);
        if edition.labels.is_none() {
            body.inherited.labels = replaced.map(|old| old.labels.clone()).unwrap_or_default();
        }
        for ((logged, given), address) in
            paragraphs.iter_mut().zip(&edition.paragraphs).zip(&stated)
        {
            let Inherited { parent, labels, .. } =
                self.inheritance(address, Span::new(*effective, Some(effective.next())))?;
            logged.inherited.parent = parent.filter(|_| edition.partial && given.parent.is_none());
            if edition.labels.is_none() {
                logged.inherited.labels = &labels - &body.inherited.labels;
            }
            self.log.put_content(&given.content)?;
        }
        let position = self.log.position();
        self.log.append(&Record::new("edition", &body))?;
        for paragraph in &paragraphs {
            self.log.append(&Record::new("paragraph", paragraph))?;
        }
        self.log.end_edition();
        self.resolver.forget();

        let after = self.contents_at(&touched, *effective)?;
        let editions = self.resolver.editions(self.log.tables(), source)?;
        let winner = editions.governing(*effective).map(|winner| winner.stamp.position);
        let mut change = Change {
            edition: edition.name.clone(),
            effective: Some(*effective),
            before: before.iter().flatten().count(),
            later_unlabelled: edition.labels.as_ref().is_some_and(|labels| {
                editions
                    .all
                    .iter()
                    .any(|other| other.effective > *effective && !labels.is_subset(&other.labels))
            }),
            outranked: !edition.partial && winner != Some(position),
            source: source.clone(),
            ..Change::default()
        };
        for ((address, old), new) in touched.iter().zip(&before).zip(&after) {
            if change.count(address, old.as_ref(), new.as_ref()) && corrects {
                change.note_correction(*effective, *published);
            }
        }
        self.changes.push(change);
        Ok(true)
    }

    fn control(&mut self, control: &Control) -> Result<bool> {
        let before = self.controls.clone();
        self.controls.apply(control.clone());
        if self.controls == before {
            return Ok(false);
        }
        if let Control::Retract { commit } = control {
            self.check_retractable(*commit)?;
            let retracted = self.controls.retracted.clone();
            self.resolver = Resolver::new(self.resolver.commit, Instant::MAX, retracted);
        }
        self.log.append(&Record::new("control", control))?;
        Ok(true)
    }

    fn check_retractable(&self, commit: u64) -> Result<()> {
        let tables = self.log.tables();
        if commit == 0 || commit >= self.resolver.commit {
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

    fn record(&mut self, mut record: Record) -> Result<bool> {
        for passage in record.reads.iter_mut().flat_map(Read::shown_mut) {
            let content = Content { text: passage.text.take(), data: passage.data.take() };
            self.log.put_content(&content)?;
        }
        self.log.append(&record)?;
        Ok(true)
    }
}
