//! Derives every other table from the records of one commit, for a write and a rebuild alike.

use std::sync::Arc;

use crate::{
    model::{
        Address, Commencement, Content, End, Error, Force, Hash, Instant, NoticeKind, Record,
        Result, citation, links::StatedLinks,
    },
    store::{
        disk::{Table, Tables, encode, key, numbered},
        log::{
            Commit, CommitBody, Control, ERASED, EditionBody, EditionEntry, Entry, Flags, Head,
            Made, Mark, OriginBody, ParagraphBody, RequestBody, RowBody, RowTimes, Stamp, StatedBy,
            StoreBody, Traits, check_kind, stated_requirement,
        },
        read::{
            DecisionIndexer, LinkIndexer, ReaderIndexer, SETTINGS_LINK, Stated, Tallier, Touch,
            id_key, origin_link, stated_link, turning_point,
        },
    },
};

pub struct Indexer {
    pub tables: Tables,
    pub head: Head,
    pub recorded: Instant,
    pub first: u64,
    /// The last commit that changed evidence, and the latest publication time, so far.
    evidence: (u64, Instant),
    /// The last commit whose changes no index lists.
    untraced: u64,
    /// Whether this one has links, moves or vectors. Beside evidence, they are traced with it.
    has_extras: bool,
    /// The edition whose paragraphs are being read.
    edition: Option<(EditionBody, EditionEntry, Vec<ParagraphBody>)>,
    request: Option<Hash>,
    readers: ReaderIndexer,
    decisions: DecisionIndexer,
    links: LinkIndexer,
    tallier: Tallier,
}

impl Indexer {
    pub fn new(tables: Tables, recorded: Instant) -> Result<Self> {
        let head = tables.head()?;
        let last = (head.commits > 0).then(|| tables.last_commit()).transpose()?;
        Ok(Self {
            first: head.frontier.size(),
            readers: ReaderIndexer::new(&tables, head.commits)?,
            decisions: DecisionIndexer::new(head.frontier.size()),
            tallier: Tallier::new(head.commits),
            tables,
            head,
            recorded,
            evidence: last.as_ref().map_or((0, Instant::MIN), |it| (it.evidence, it.published)),
            untraced: last.map_or(0, |it| it.untraced),
            has_extras: false,
            edition: None,
            request: None,
            links: LinkIndexer::default(),
        })
    }

    /// Adds a leaf to the tree, and returns its position.
    pub fn leaf(&mut self, id: Hash) -> u64 {
        self.head.frontier.push(id);
        self.tables.note_peak(&self.head.frontier);
        self.head.frontier.size() - 1
    }

    pub fn add(&mut self, id: Hash, record: &Record) -> Result<()> {
        let position = self.leaf(id);
        if !matches!(record.kind.as_str(), "paragraph" | ERASED) {
            self.end_edition();
        }
        match record.kind.as_str() {
            "links" | "lineage" | "unapplied" | "vector" => self.has_extras = true,
            "reaffirmation" | "zone" => self.untraced = self.head.commits,
            _ => {}
        }
        match record.kind.as_str() {
            "request" => self.request = Some(record.body::<RequestBody>()?.digest),
            "store" => match stated_requirement(record)? {
                Some(name) => _ = self.head.requires.insert(name.into()),
                None => self.head.store = record.body::<StoreBody>()?.id,
            },
            "commit" => self.close(record.body()?)?,
            "row" => {
                let row: RowBody = record.body()?;
                let content = row.content.map(|hash| self.tables.content_id(&hash)).transpose()?;
                self.row(position, row, content, None)?;
            }
            "edition" => self.edition(position, record.body()?)?,
            "paragraph" => {
                let body: ParagraphBody = record.body()?;
                let content = self.tables.content_id(&body.content)?;
                self.paragraph(position, body, content)?;
            }
            "control" => self.control(position, record.body()?)?,
            "origin" => {
                // It is as long as its edition, and the log tells nothing of either.
                self.tallier.take(&mut self.tables, position);
                let OriginBody { edition, origin, .. } = record.body()?;
                let has_settings = origin.settings != Default::default();
                for link in [origin_link(edition)]
                    .into_iter()
                    .chain(has_settings.then(|| SETTINGS_LINK.into()))
                {
                    self.tables.put(Table::Links, numbered(key(&[&link]), position), Vec::new());
                }
            }
            kind @ ("links" | "lineage" | "reaffirmation" | "unapplied") => {
                let mut subject = record.body
                    [if kind == "reaffirmation" { "playbook" } else { "source" }]
                .as_str()
                .unwrap_or_default()
                .to_string();
                if kind == "links" {
                    let links: StatedLinks = record.body()?;
                    self.links.stated(&mut self.tables, &links);
                    if links.edition.is_some() {
                        self.tallier.take(&mut self.tables, position);
                    }
                    subject = links.edition.map_or(subject, |edition| format!("#{edition}"));
                }
                self.tables.put(
                    Table::Links,
                    numbered(key(&[&stated_link(kind, &subject)]), position),
                    Vec::new(),
                );
            }
            "commencement" => self.commencement(position, record.body()?)?,
            "vector" => {
                self.tallier.take(&mut self.tables, position).vectors += 1;
                self.tables.put_vector(position, &record.body()?)?;
            }
            "zone" => self.tables.put_zone(self.head.commits, record.body()?),
            kind => {
                check_kind(kind)?;
                self.tables.put(Table::Ids, numbered(id_key(&id).into(), position), Vec::new());
                for link in record.links.iter().map(Hash::to_string).chain([kind.into()]) {
                    self.tables.put(Table::Links, numbered(key(&[&link]), position), Vec::new());
                }
                self.readers.reader(position, record, self.evidence.0);
                self.decisions.add((&mut self.tables, &mut self.readers), position, id, record)?;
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

    /// Files the times at which the change feed must look at `address` again, though nothing is loaded.
    fn turns(&mut self, address: &str, times: [Option<Instant>; 2]) {
        for time in times.into_iter().flatten().filter(|time| *time > self.recorded) {
            self.tables.put(Table::TurningPoints, turning_point(time, address), Vec::new());
        }
    }

    /// `in_hand` is what `content` numbers, if the caller has it.
    pub fn row(
        &mut self,
        position: u64,
        row: RowBody,
        content: Option<u64>,
        in_hand: Option<&Content>,
    ) -> Result<Entry> {
        let (stamp, from, end) = (self.stamp(position, row.published), row.valid_from, row.end());
        let traits = Traits {
            given: [row.published.is_some(), row.parent.is_some(), row.labels.is_some()],
            edition: row.edition,
            parent: row.parent.or(row.inherited.parent),
            labels: row.labels.unwrap_or(row.inherited.labels),
            derived_from: row.derived_from,
            aliases: row.inherited.aliases,
            force: None,
            after: row.after,
            notice: row.notice,
        };
        if !traits.derived_from.is_empty() {
            self.links.parameter(&mut self.tables, &row.address);
        }
        let until = if let End::At(until) = end { Some(until) } else { None };
        self.turns(row.address.as_str(), [Some(from), until]);
        let touch = match content {
            None => Touch::Source(row.address.source()),
            Some(_) => Touch::Paragraph(&row.address, traits.parent.as_deref()),
        };
        self.readers.touch(&mut self.tables, touch)?;
        let Stamp { commit, recorded, published, .. } = stamp;
        let tally = self.tallier.take(&mut self.tables, position);
        tally.row(row.address.source(), &traits.labels, published);
        let made = Made::Row(RowTimes { from, end, commit, recorded, published });
        self.mark(
            &row.address,
            (Mark { position, made, content, traits: 0 }, in_hand),
            &traits,
            true,
        )?;
        Ok(Entry { stamp, stated: StatedBy::Row(from, end), content, traits: Arc::new(traits) })
    }

    fn edition(&mut self, position: u64, body: EditionBody) -> Result<()> {
        let edition = EditionEntry {
            stamp: self.stamp(position, body.published),
            name: body.name.clone(),
            effective: body.effective,
            valid_to: body.valid_to,
            dated: body.published.is_some(),
            partial: body.partial,
            reader: body.reader.clone(),
            own_dates: body.own_dates,
            omits: body.omits.clone(),
            rereads: body.rereads,
            labels: body.labels.as_ref().unwrap_or(&body.inherited.labels).clone(),
        };
        self.tables.put_as(Table::Editions, numbered(key(&[&body.source]), position), &edition);
        self.raise_source(&body.source, Flags::EDITIONS)?;
        self.links.changed(&mut self.tables, self.head.commits, &body.source);
        self.readers.touch(&mut self.tables, Touch::Source(&body.source))?;
        self.turns(&body.source, [Some(body.effective), body.valid_to]);
        self.edition = Some((body, edition, Vec::new()));
        Ok(())
    }

    fn commencement(&mut self, position: u64, body: Commencement) -> Result<()> {
        self.raise_source(&body.source, Flags::EDITIONS)?;
        self.links.changed(&mut self.tables, self.head.commits, &body.source);
        self.readers.touch(&mut self.tables, Touch::Source(&body.source))?;
        let stamp = self.stamp(position, body.published);
        self.turns(&body.source, [Some(body.effective), None]);
        self.tables.put_commencement(stamp, body);
        Ok(())
    }

    pub fn end_edition(&mut self) {
        if let Some((body, _, paragraphs)) = self.edition.take().filter(|(_, entry, _)| entry.dated)
        {
            let seen = numbered(body.digest(&paragraphs).0.to_vec(), self.head.commits);
            self.tables.put(Table::Seen, seen, Vec::new());
        }
    }

    pub fn paragraph(&mut self, position: u64, body: ParagraphBody, content: u64) -> Result<()> {
        let stray = || Error::damaged(format!("record {position} is a paragraph of no edition"));
        let (stated, edition, paragraphs) = self.edition.as_mut().ok_or_else(stray)?;
        paragraphs.push(body.clone());
        let (address, made) =
            (Address::join(&stated.source, &body.id), Made::Edition(edition.stamp.position));
        let traits = Traits {
            parent: body.parent.or(body.inherited.parent),
            labels: &edition.labels | &body.inherited.labels,
            aliases: body.aliases,
            force: body.force.map(Box::new),
            ..Traits::default()
        };
        let is_partial = edition.partial;
        self.tallier.take(&mut self.tables, position);
        if let Some(force) = &traits.force {
            self.turns(address.as_str(), [force.from, force.to]);
            // What waits for a day to be fixed is to come, however late it is.
            let is_pending = force.status.as_deref() == Some(Force::PENDING);
            self.turns(address.as_str(), [is_pending.then_some(Instant::MAX), None]);
        }
        let mark = Mark { position, made, content: Some(content), traits: 0 };
        self.mark(&address, (mark, None), &traits, is_partial)
    }

    /// Flags `address` and all that has lain beneath it. A source's own flag covers its paragraphs.
    fn shadow(&mut self, address: &Address) -> Result<()> {
        if self.is_shadowed(address)? {
            return Ok(());
        }
        let beneath = address.paragraph().map(|_| self.tables.ever_beneath(address)).transpose()?;
        for member in beneath.iter().flatten().chain([address]) {
            self.tables.raise(member.as_str(), Flags::SHADOWED)?;
        }
        Ok(())
    }

    fn is_shadowed(&self, address: &Address) -> Result<bool> {
        Ok(self.tables.flags(address.as_str())?.is_some_and(|it| it.has(Flags::SHADOWED)))
    }

    fn mark(
        &mut self,
        address: &Address,
        (mark, in_hand): (Mark, Option<&Content>),
        traits: &Traits,
        is_uneven: bool,
    ) -> Result<()> {
        let (source, repeals) = (address.source(), mark.content.is_none());
        let flags =
            Flags::default().and_if(repeals, Flags::REPEALED).and_if(is_uneven, Flags::UNEVEN);
        let flags = flags.and_if(traits.parent.is_some(), Flags::PARENT);
        let flags = flags.and_if(traits.notice == Some(NoticeKind::Amendment), Flags::AMENDED);
        let content = in_hand
            .map(Stated::InHand)
            .or(mark.content.map(Stated::Stored))
            .unwrap_or(Stated::Repeal);
        let added = self.tables.add_mark(address.as_str(), mark, &encode(traits), flags)?;
        let has_parent = traits.parent.is_some();
        let commit = self.head.commits;
        self.links.assertion(&mut self.tables, commit, (address, content), has_parent, &added)?;
        if repeals || traits.force.is_some() {
            self.shadow(address)?;
        }
        let Some(paragraph) = address.paragraph() else {
            self.list_source(source, added.address);
            return Ok(());
        };
        if added.first_mark || repeals {
            self.raise_source(source, Flags::CHILDREN.and_if(repeals, Flags::REPEALS_BENEATH))?;
        }
        if let Some(parent) = traits.parent.as_ref().filter(|_| added.traits) {
            let above = Address::join(source, parent);
            self.tables.raise(above.as_str(), Flags::CHILDREN)?;
            self.tables.put(Table::Children, key(&[source, parent, paragraph]), Vec::new());
            if self.is_shadowed(&above)? {
                self.shadow(address)?;
            }
        }
        let aliases = traits.aliases.iter().map(String::as_str).filter(|_| added.traits);
        for name in aliases.chain(added.first_mark.then_some(paragraph)) {
            let name = citation::paragraph_key(name);
            self.tables.put(Table::Names, key(&[&name, source, paragraph]), Vec::new());
        }
        Ok(())
    }

    fn raise_source(&mut self, source: &str, flag: Flags) -> Result<()> {
        let is_new = self.tables.raise(source, flag)?;
        self.list_source(source, is_new);
        Ok(())
    }

    fn list_source(&mut self, source: &str, is_new: bool) {
        if is_new {
            self.tables.put(
                Table::Sources,
                key(&[&citation::source_key(source), source]),
                Vec::new(),
            );
        }
    }

    fn control(&mut self, position: u64, control: Control) -> Result<()> {
        let commit = self.head.commits;
        if matches!(control, Control::Retract { .. } | Control::Alias { .. }) {
            self.evidence.0 = commit;
            self.readers.touch(&mut self.tables, Touch::Everything)?;
        }
        if !matches!(control, Control::Grant { .. } | Control::Revoke { .. }) {
            self.untraced = commit;
        }
        self.tables.put_as(Table::Controls, position.to_be_bytes(), &(commit, control));
        Ok(())
    }

    fn close(&mut self, body: CommitBody) -> Result<()> {
        let number = self.head.commits;
        if body.number != number {
            return Err(Error::damaged(format!("commit {number} is numbered {}", body.number)));
        }
        self.readers.close(&mut self.tables)?;
        self.tallier.close(&mut self.tables);
        if self.has_extras && self.evidence.0 != number {
            self.untraced = number;
        }
        if let Some(key) = body.key {
            self.tables.put_as(Table::Keys, key, &(number, self.request));
        }
        let commit = Commit {
            number,
            recorded: self.recorded,
            records: self.first..self.head.frontier.size(),
            root: self.head.frontier.root(),
            evidence: self.evidence.0,
            untraced: self.untraced,
            published: self.evidence.1,
        };
        self.head.commits += 1;
        self.tables.put_as(Table::Commits, number.to_be_bytes(), &commit);
        self.tables.put_as(Table::Meta, b"head", &self.head);
        self.tables.put_layout(&self.head.requires);
        Ok(())
    }
}
