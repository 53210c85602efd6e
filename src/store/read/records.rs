//! Reading back sealed records, such as manifests, for a reader who may see all that they read.

use data_encoding::HEXLOWER;
use serde_json::json;

use super::{redaction::redact, view::View};
use crate::{
    model::{Address, Content, Error, Hash, Instant, Passage, Read, Record, Result},
    store::{
        disk::{Table, Tables, key, last_number, numbered},
        log::ERASED,
    },
};

/// A source named this, then a manifest's id, reads that decision as evidence.
pub(crate) const DECISION_PREFIX: &str = "decision:";

/// Who may use a server, and who loaded through one. Only the owner sees records of these kinds.
pub(crate) const TOKEN_KIND: &str = "token";
pub(crate) const UPLOAD_KIND: &str = "upload";

const MIN_ID_DIGITS: usize = 4;

/// The table of ids is keyed by this much of one, and the rest is compared in the log.
pub fn id_key(id: &Hash) -> &[u8] {
    &id.0[..6]
}

impl Tables {
    /// The positions of the records whose ids start with these lower-case digits.
    pub fn positions_of(&self, digits: &str) -> Result<Vec<u64>> {
        self.positions_before(digits, u64::MAX)
    }

    /// The same, among the records before the position `end`.
    pub fn positions_before(&self, digits: &str, end: u64) -> Result<Vec<u64>> {
        let Ok(padded) = format!("{digits:0<64}").parse::<Hash>() else { return Ok(Vec::new()) };
        let start = id_key(&padded);
        let keyed = &digits[..digits.len().min(start.len() * 2)];
        let mut found = Vec::new();
        for pair in self.scan_from(Table::Ids, &start[..keyed.len() / 2], start) {
            let (key, _) = pair?;
            if !HEXLOWER.encode(&key).starts_with(keyed) {
                break;
            }
            let position = last_number(&key)?;
            if position < end
                && (keyed == digits || self.logged(position)?.id().to_string().starts_with(digits))
            {
                found.push(position);
            }
        }
        Ok(found)
    }
}

/// A record with its place in the log, and the content of its reads filled in.
#[derive(Clone, Debug)]
pub(crate) struct Sealed {
    pub id: Hash,
    pub position: u64,
    pub commit: u64,
    pub recorded: Instant,
    pub record: Record,
    /// Something that it rests on, and that has been erased since. The record is then redacted.
    pub erased: Option<Address>,
}

impl Sealed {
    /// The address at which other decisions read this one.
    pub fn address(&self) -> Address {
        Address::join(&format!("{DECISION_PREFIX}{}", self.id), "")
    }

    /// This decision as evidence for another. It holds at every valid time.
    pub fn as_passage(&self) -> Passage {
        let outcome = &self.record.body["outcome"];
        let content = Content::data(json!({
            "disposition": outcome["disposition"],
            "decision": outcome["decision"],
            "values": outcome["values"],
        }));
        Passage {
            address: self.address(),
            hash: content.hash(),
            text: None,
            data: content.data,
            edition: None,
            valid_from: Instant::MIN,
            valid_to: None,
            published: self.recorded,
            recorded: self.recorded,
            commit: self.commit,
            parent: None,
            labels: self.record.labels(),
            derived_from: Vec::new(),
            zone: None,
        }
    }
}

impl View {
    /// The visible record whose id starts with `prefix`.
    pub(crate) fn record(&self, prefix: &str) -> Result<Option<Sealed>> {
        let prefix = prefix.trim().to_lowercase();
        if prefix.len() < MIN_ID_DIGITS {
            return Ok(None);
        }
        let mut found = self.records_at(self.tables().positions_of(&prefix)?)?;
        if found.len() > 1 {
            let ids: Vec<_> = found.iter().map(|sealed| sealed.id.short()).collect();
            return Err(Error::input(format!("{prefix} could mean {}", ids.join(" or ")))
                .with_hint("give more digits of the id"));
        }
        Ok(found.pop())
    }

    /// The record that this view's reader sealed with an idempotency key, if they may still see it.
    pub(crate) fn sealed_with_key(&self, key: &str) -> Result<Option<Sealed>> {
        let key = self.scope().access.to_reader().own_key(key);
        match self.tables().get_as::<(u64, Option<Hash>)>(Table::Keys, key.as_bytes())? {
            Some((commit, _)) => self.record_at(self.tables().commit(commit)?.records.start),
            None => Ok(None),
        }
    }

    /// The visible records that link to `id`, oldest first.
    pub(crate) fn linking(&self, id: &Hash) -> Result<Vec<Sealed>> {
        self.records_of_kind(&id.to_string())
    }

    /// Every record that links to `id`, with its commit. This checks no entitlement.
    pub(crate) fn all_linking(&self, id: &Hash) -> Result<Vec<(u64, Record)>> {
        let mut found = Vec::new();
        for link in self.tables().scan(Table::Links, &key(&[&id.to_string()])) {
            let position = last_number(&link?.0)?;
            if position < self.commit().records.end {
                let commit =
                    self.tables().find_commit(|commit| commit.records.start <= position)?;
                found.push((commit.number, self.tables().record(position)?.1));
            }
        }
        Ok(found)
    }

    /// Whether any record from this position on links to `id`. This checks no entitlement.
    pub(crate) fn is_linked_from(&self, first: u64, id: &Hash) -> Result<bool> {
        let prefix = key(&[&id.to_string()]);
        let start = numbered(prefix.clone(), first);
        Ok(self.tables().scan_from(Table::Links, &prefix, &start).next().transpose()?.is_some())
    }

    /// Where the record with this id lies. This checks no entitlement.
    pub(crate) fn position_of(&self, id: &Hash) -> Result<Option<u64>> {
        Ok(self.tables().positions_of(&id.to_string())?.pop())
    }

    /// The visible records of one kind, oldest first.
    pub(crate) fn records_of_kind(&self, kind: &str) -> Result<Vec<Sealed>> {
        let links = self.tables().scan(Table::Links, &key(&[kind]));
        links
            .map(|link| self.record_at(last_number(&link?.0)?))
            .filter_map(Result::transpose)
            .collect()
    }

    fn records_at(&self, positions: Vec<u64>) -> Result<Vec<Sealed>> {
        positions.into_iter().filter_map(|position| self.record_at(position).transpose()).collect()
    }

    /// The record at `position`, if the view holds it and the reader may see it.
    pub(crate) fn record_at(&self, position: u64) -> Result<Option<Sealed>> {
        super::abandonment::check()?;
        if position >= self.commit().records.end {
            return Ok(None);
        }
        let (id, mut record) = self.tables().record(position)?;
        if !self.may_see_record(&record)? {
            return Ok(None);
        }
        let commit = self.tables().find_commit(|commit| commit.records.start <= position)?;
        let erased = self.erased_beneath(&record, commit.number)?;
        for passage in record.reads.iter_mut().flat_map(Read::shown_mut) {
            // Another address may hold the same content, which must not show through here.
            let is_decision = passage.address.as_str().starts_with(DECISION_PREFIX);
            if self.is_erased(&passage.address, passage.commit) || (erased.is_some() && is_decision)
            {
                passage.hash = Hash::BLANK;
                continue;
            }
            let (_, content) = self.content(self.tables().content_id(&passage.hash)?)?;
            (passage.text, passage.data) = (content.text, content.data);
        }
        if erased.is_some() {
            redact(&mut record);
        }
        Ok(Some(Sealed {
            id,
            position,
            commit: commit.number,
            recorded: commit.recorded,
            record,
            erased,
        }))
    }

    /// What `record`, sealed in `commit`, or a decision that it cites, read or pinned and has lost.
    fn erased_beneath(&self, record: &Record, commit: u64) -> Result<Option<Address>> {
        if !self.has_erased_since(commit) {
            return Ok(None);
        }
        let (mut todo, mut seen) = (vec![record.reads.clone()], std::collections::BTreeSet::new());
        while let Some(reads) = todo.pop() {
            for passage in reads.iter().flat_map(Read::shown) {
                let mut named = [&passage.address]
                    .into_iter()
                    .chain(passage.derived_from.iter().map(|pin| &pin.address));
                if let Some(address) = named.find(|address| self.is_erased(address, commit)) {
                    return Ok(Some(address.clone()));
                }
                if let Some(id) = passage.address.as_str().strip_prefix(DECISION_PREFIX)
                    && id.parse::<Hash>().is_ok()
                    && let Some(position) = self.tables().positions_of(id)?.pop()
                    && seen.insert(position)
                {
                    match self.tables().record(position)?.1 {
                        cited if cited.kind == ERASED => return Ok(Some(passage.address.clone())),
                        cited => todo.push(cited.reads),
                    }
                }
            }
        }
        Ok(None)
    }

    /// The id of the owner's token through which `sealed` came, if it came through one.
    pub(crate) fn token_behind(&self, sealed: &Sealed) -> Result<Option<String>> {
        let (_, next) = self.tables().record(sealed.position + 1)?;
        Ok(next.body["token"].as_str().filter(|_| next.kind == UPLOAD_KIND).map(String::from))
    }

    /// A record carries the labels of all that it read, and of the records that it is about.
    pub(in crate::store) fn may_see_record(&self, record: &Record) -> Result<bool> {
        if self.scope().access.reader.is_none() {
            return Ok(true);
        }
        if [TOKEN_KIND, UPLOAD_KIND].contains(&record.kind.as_str()) {
            return Ok(false);
        }
        let mut seen = std::collections::BTreeSet::new();
        let mut todo = vec![record.clone()];
        while let Some(Record { kind, reads, links, .. }) = todo.pop() {
            // An erased record has lost its labels with the rest.
            if kind == ERASED || !self.may_see_reads(&reads)? {
                return Ok(false);
            }
            let cited = reads.iter().flat_map(Read::shown);
            let cited = cited.filter_map(|p| p.address.as_str().strip_prefix(DECISION_PREFIX));
            for id in links.iter().map(Hash::to_string).chain(cited.map(String::from)) {
                if id.parse::<Hash>().is_ok()
                    && let Some(position) = self.tables().positions_of(&id)?.pop()
                    && seen.insert(position)
                {
                    todo.push(self.tables().record(position)?.1);
                }
            }
        }
        Ok(true)
    }

    pub(crate) fn may_see_reads(&self, reads: &[Read]) -> Result<bool> {
        for passage in reads.iter().flat_map(Read::shown) {
            // An erasure keeps the labels of the restrictions that it cut an address off from.
            let erased = self.erasures().get(&passage.address);
            let erased =
                erased.filter(|(commit, _)| passage.commit < *commit).map(|(_, labels)| labels);
            if !self.may_see(&passage.address, &passage.labels)?
                || !self.scope().access.allows(erased.into_iter().flatten())
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
