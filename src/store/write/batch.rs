//! What goes into one commit, and what came of it.

use std::{fmt, sync::Arc};

use super::{append::record_bytes, change::Change};
use crate::{
    model::{
        Address, Commencement, Content, ContentVector, Days, Edition, Encoding, Hash, Instant,
        Labels, Pin, Read, Reader, Record, Result, Row, RowStream, Vector, Zone,
        links::{StatedLinks, StatedMoves},
    },
    store::{
        log::Control,
        read::{Outstanding, Reaffirmation},
    },
};

#[derive(Clone, Debug)]
pub(in crate::store) enum Item {
    Row(Row),
    Rows(RowStream),
    Edition(Edition),
    Commencement(Commencement, Days),
    Vector(ContentVector),
    Control(Control),
    Links(StatedLinks),
    Moves(StatedMoves),
    Outstanding(Outstanding),
    Reaffirmation(Reaffirmation),
    Record(Sealing),
    /// A record that links to the one before it, and names it under this key of its body.
    Sequel(Record, &'static str),
}

/// A record as the log will hold it. Making one needs no store, so any thread can.
#[derive(Clone, Debug)]
pub(crate) struct Sealing {
    pub(in crate::store) record: Record,
    pub(in crate::store) bytes: Result<Vec<u8>>,
    /// What its reads showed, which the log holds by hash alone.
    pub(in crate::store) contents: Vec<(Hash, Content)>,
}

impl Sealing {
    pub fn new(record: Record) -> Self {
        Self::with_body(record, None::<&()>)
    }

    /// `body` is logged in place of the record's own, which need only have what the indexes file.
    pub fn with_body(mut record: Record, body: Option<&impl serde::Serialize>) -> Self {
        let shown = record.reads.iter_mut().flat_map(Read::shown_mut);
        let contents =
            shown.map(|it| (it.hash, Content { text: it.text.take(), data: it.data.take() }));
        let contents = contents.collect();
        let bytes = body
            .map_or_else(|| record_bytes(&record, &record.body), |it| record_bytes(&record, it));
        Self { record, bytes, contents }
    }
}

type Encode = dyn Fn(&Encoding, &[Content]) -> Result<Vec<Vector>> + Send + Sync;

/// Gives a commit's new contents their vectors, if the store searches by meaning.
#[derive(Clone)]
pub(crate) struct Embedder(pub Arc<Encode>);

impl fmt::Debug for Embedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Embedder")
    }
}

/// Assertions to commit together: all of them, or none.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub(in crate::store) items: Vec<Item>,
    pub(in crate::store) note: Option<String>,
    pub(in crate::store) key: Option<String>,
    /// Whose key it is, if not the writer's.
    pub(in crate::store) key_holder: Option<Reader>,
    /// The zone of the days of every source that it states. With none stated, the store's default.
    pub(in crate::store) zone: Option<Zone>,
    /// The only sources that it may state. A final `*` stands for any ending.
    pub(in crate::store) sources: Option<Vec<String>>,
    /// It is only tried, so it may replace what its writer cannot see.
    pub(in crate::store) is_trial: bool,
    pub(in crate::store) embedder: Option<Embedder>,
    /// None is the owner.
    pub(in crate::store) by: Option<Reader>,
}

fn set(labels: impl IntoIterator<Item = impl Into<String>>) -> Labels {
    labels.into_iter().map(Into::into).collect()
}

impl Batch {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, item: Item) -> Self {
        self.items.push(item);
        self
    }

    /// Adds a version or a repeal.
    pub fn row(self, row: Row) -> Self {
        self.with(Item::Row(row))
    }

    /// Adds an edition.
    pub fn edition(self, edition: Edition) -> Self {
        self.with(Item::Edition(edition))
    }

    /// Lets `reader` see what carries these labels, in past views too.
    pub fn grant(
        self,
        reader: impl Into<String>,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.control(Control::Grant { reader: reader.into(), labels: set(labels) })
    }

    /// Takes labels back from `reader`.
    pub fn revoke(
        self,
        reader: impl Into<String>,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.control(Control::Revoke { reader: reader.into(), labels: set(labels) })
    }

    /// Labels the whole history of `address` and of all beneath it.
    pub fn restrict(
        self,
        address: Address,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.control(Control::Restrict { address, labels: set(labels) })
    }

    /// Undoes a mistaken commit. Views pinned before this one still show it.
    pub fn retract(self, commit: u64) -> Self {
        self.control(Control::Retract { commit })
    }

    /// Records why.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.note = Some(note.into());
        self
    }

    /// Makes a retry safe: the same batch with the same key commits once.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Like [`Self::key`], with a key that is `reader`'s own.
    pub(crate) fn key_of(self, reader: &Reader, key: Option<String>) -> Self {
        Self { key, key_holder: Some(reader.clone()), ..self }
    }

    /// Says who writes. A named reader has keys of their own, cites only what they may see, and
    /// gets the receipt that a store holding nothing else would give.
    pub(crate) fn by(mut self, writer: Reader) -> Self {
        self.by = Some(writer);
        self
    }

    pub(crate) fn in_zone(self, zone: Option<Zone>) -> Self {
        Self { zone, ..self }
    }

    pub(crate) fn limited_to(self, sources: Option<Vec<String>>) -> Self {
        Self { sources, ..self }
    }

    pub(crate) fn trial(self) -> Self {
        Self { is_trial: true, sources: None, ..self }
    }

    /// Adds `first`, and then `second` with a link to it and its id under `key`.
    pub(crate) fn pair(self, first: Sealing, second: Record, key: &'static str) -> Self {
        self.sealing(first).with(Item::Sequel(second, key))
    }

    pub(crate) fn control(self, control: Control) -> Self {
        self.with(Item::Control(control))
    }

    pub(crate) fn commencement(self, commencement: Commencement, days: Days) -> Self {
        self.with(Item::Commencement(commencement, days))
    }

    pub(crate) fn vector(self, vector: ContentVector) -> Self {
        self.with(Item::Vector(vector))
    }

    pub(crate) fn embedded_by(self, embedder: Embedder) -> Self {
        Self { embedder: Some(embedder), ..self }
    }

    pub(crate) fn links(self, links: StatedLinks) -> Self {
        self.with(Item::Links(links))
    }

    pub(crate) fn moves(self, moves: StatedMoves) -> Self {
        self.with(Item::Moves(moves))
    }

    pub(crate) fn outstanding(self, outstanding: Outstanding) -> Self {
        self.with(Item::Outstanding(outstanding))
    }

    pub(crate) fn reaffirmation(self, reaffirmation: Reaffirmation) -> Self {
        self.with(Item::Reaffirmation(reaffirmation))
    }

    pub(crate) fn record(self, record: Record) -> Self {
        self.sealing(Sealing::new(record))
    }

    pub(crate) fn sealing(self, sealing: Sealing) -> Self {
        self.with(Item::Record(sealing))
    }

    pub(crate) fn rows(self, rows: RowStream) -> Self {
        self.with(Item::Rows(rows))
    }
}

/// The result of a commit.
#[derive(Clone, Debug)]
pub(crate) struct Receipt {
    /// The new commit, or the last one if nothing was written.
    pub pin: Pin,
    pub recorded: Instant,
    pub written: bool,
    /// Rows, editions and controls that were there already.
    pub skipped: usize,
    pub changes: Vec<Change>,
    /// What its writer should know of names and pins.
    pub warnings: Vec<String>,
    /// The position of the commit's first record.
    pub first: u64,
    /// The ids of the batch's records, if they were written now.
    pub sealed: Vec<Hash>,
}
