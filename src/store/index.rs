//! Derives every other table from the records of one commit, for a write and a rebuild alike.

use super::{
    bodies::{CommitBody, EditionBody, ParagraphBody, RequestBody, RowBody, StoreBody},
    controls::Control,
    entry::{Commit, EditionEntry, Entry, Stamp, Stated},
    log::{ERASED, Head, LAYOUT},
    readers::Touch,
    tables::{Table, Tables, key, numbered},
};
use crate::model::{Address, Error, Hash, Instant, Record, Result, citation};

pub struct Indexer {
    pub tables: Tables,
    pub head: Head,
    pub recorded: Instant,
    first: u64,
    /// The last commit that changed evidence, and the latest publication time, so far.
    evidence: (u64, Instant),
    /// The edition whose paragraphs are being read.
    edition: Option<(EditionBody, EditionEntry, Vec<ParagraphBody>)>,
    request: Option<Hash>,
}

impl Indexer {
    pub fn new(tables: Tables, recorded: Instant) -> Result<Self> {
        let head = tables.head()?;
        let evidence = match head.commits {
            0 => (0, Instant::MIN),
            _ => tables.last_commit().map(|last| (last.evidence, last.published))?,
        };
        Ok(Self {
            first: head.frontier.size(),
            tables,
            head,
            recorded,
            evidence,
            edition: None,
            request: None,
        })
    }

    pub fn add(&mut self, id: Hash, record: &Record) -> Result<()> {
        let position = self.head.frontier.size();
        self.head.frontier.push(id);
        self.tables.note_peak(&self.head.frontier);
        if !matches!(record.kind.as_str(), "paragraph" | ERASED) {
            self.end_edition();
        }
        match record.kind.as_str() {
            "request" => self.request = Some(record.body::<RequestBody>()?.digest),
            "store" => self.head.store = record.body::<StoreBody>()?.id,
            "commit" => self.close(record.body()?)?,
            "row" => self.row(position, record.body()?)?,
            "edition" => self.edition(position, record.body()?)?,
            "paragraph" => self.paragraph(position, record.body()?)?,
            "control" => self.control(position, record.body()?)?,
            kind => {
                self.tables.put_as(Table::Ids, id.to_string().into(), &position);
                for link in record.links.iter().map(Hash::to_string).chain([kind.into()]) {
                    self.tables.put(Table::Links, numbered(key(&[&link]), position), Vec::new());
                }
                self.tables.note_reader(position, record, self.evidence.0)?;
            }
        }
        Ok(())
    }

    fn stamp(&mut self, position: u64, published: Option<Instant>) -> Stamp {
        let (commit, recorded) = (self.head.commits, self.recorded);
        let published = published.unwrap_or(recorded);
        self.evidence = (commit, self.evidence.1.max(published));
        Stamp { position, commit, recorded, published }
    }

    fn row(&mut self, position: u64, row: RowBody) -> Result<()> {
        let commit = self.head.commits;
        if row.published.is_some() {
            self.tables.put_as(Table::Seen, numbered(row.digest().0.to_vec(), commit), &());
        }
        let entry = Entry {
            stamp: self.stamp(position, row.published),
            stated: Stated::Row(row.valid_from, row.end()),
            content: row.content.map(|hash| self.tables.content_id(&hash)).transpose()?,
            edition: row.edition,
            parent: row.parent.or(row.inherited.parent),
            labels: row.labels.unwrap_or(row.inherited.labels),
            derived_from: row.derived_from,
            aliases: row.inherited.aliases,
        };
        let touch = match entry.is_repeal() {
            true => Touch::Source(row.address.source()),
            false => Touch::Paragraph(&row.address, entry.parent.as_deref()),
        };
        self.tables.note_touch(commit, touch)?;
        self.entry(&row.address, &entry);
        Ok(())
    }

    fn edition(&mut self, position: u64, body: EditionBody) -> Result<()> {
        let commit = self.head.commits;
        let edition = EditionEntry {
            stamp: self.stamp(position, body.published),
            name: body.name.clone(),
            effective: body.effective,
            valid_to: body.valid_to,
            dated: body.published.is_some(),
            partial: body.partial,
            labels: body.labels.as_ref().unwrap_or(&body.inherited.labels).clone(),
        };
        self.tables.put_as(Table::Editions, numbered(key(&[&body.source]), position), &edition);
        self.tables.note_touch(commit, Touch::Source(&body.source))?;
        self.edition = Some((body, edition, Vec::new()));
        Ok(())
    }

    pub fn end_edition(&mut self) {
        if let Some((body, _, paragraphs)) = self.edition.take().filter(|(_, entry, _)| entry.dated)
        {
            let seen = numbered(body.digest(&paragraphs).0.to_vec(), self.head.commits);
            self.tables.put_as(Table::Seen, seen, &());
        }
    }

    fn paragraph(&mut self, position: u64, body: ParagraphBody) -> Result<()> {
        let stray = || Error::damaged(format!("record {position} is a paragraph of no edition"));
        let (stated, edition, paragraphs) = self.edition.as_mut().ok_or_else(stray)?;
        paragraphs.push(body.clone());
        let address = Address::join(&stated.source, &body.id);
        let entry = Entry {
            stamp: Stamp { position, ..edition.stamp },
            stated: Stated::Edition(edition.stamp.position),
            content: Some(self.tables.content_id(&body.content)?),
            edition: edition.name.clone(),
            parent: body.parent.or(body.inherited.parent),
            labels: &edition.labels | &body.inherited.labels,
            derived_from: Vec::new(),
            aliases: body.aliases,
        };
        self.entry(&address, &entry);
        Ok(())
    }

    fn entry(&mut self, address: &Address, entry: &Entry) {
        let (source, paragraph, tables) = (address.source(), address.key(), &mut self.tables);
        let place = numbered(key(&[source, paragraph]), entry.stamp.position);
        tables.put_as(Table::Entries, place, entry);
        tables.put(Table::Sources, key(&[&citation::source_key(source), source]), Vec::new());
        if let Some(parent) = &entry.parent {
            tables.put(Table::Children, key(&[source, parent, paragraph]), Vec::new());
        }
        for name in entry.aliases.iter().map(String::as_str).chain(address.paragraph()) {
            let name = citation::paragraph_key(name);
            tables.put(Table::Names, key(&[source, &name, paragraph]), Vec::new());
        }
    }

    fn control(&mut self, position: u64, control: Control) -> Result<()> {
        let commit = self.head.commits;
        if matches!(control, Control::Retract { .. } | Control::Alias { .. }) {
            self.evidence.0 = commit;
            self.tables.note_touch(commit, Touch::Everything)?;
        }
        self.tables.put_as(Table::Controls, position.to_be_bytes().to_vec(), &(commit, control));
        Ok(())
    }

    fn close(&mut self, body: CommitBody) -> Result<()> {
        let number = self.head.commits;
        if body.number != number {
            return Err(Error::damaged(format!("commit {number} is numbered {}", body.number)));
        }
        if let Some(key) = body.key {
            self.tables.put_as(Table::Keys, key.into(), &(number, self.request));
        }
        let commit = Commit {
            number,
            recorded: self.recorded,
            records: self.first..self.head.frontier.size(),
            root: self.head.frontier.root(),
            evidence: self.evidence.0,
            published: self.evidence.1,
        };
        self.head.commits += 1;
        self.tables.put_as(Table::Commits, number.to_be_bytes().to_vec(), &commit);
        self.tables.put_as(Table::Meta, b"head".to_vec(), &self.head);
        self.tables.put_as(Table::Meta, b"layout".to_vec(), &LAYOUT);
        Ok(())
    }
}
