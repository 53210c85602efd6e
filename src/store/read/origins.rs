//! What the log says of the files that editions were read from.

use std::collections::{BTreeMap, btree_map::Entry};

use super::view::View;
use crate::{
    model::{Address, Instant, Origin, Paragraph, Provenance, Result, citation::source_key},
    store::{
        disk::{Table, key, last_number},
        log::{ERASED, OriginBody, StatedBy},
    },
};

/// The key in `Table::Links` of the origin of the edition at this position.
pub(in crate::store) fn origin_link(edition: u64) -> String {
    format!("origin of {edition}")
}

/// The key there of each origin that sets how its source is read.
pub(in crate::store) const SETTINGS_LINK: &str = "origin with settings";

impl View {
    /// The origins under a link that this reader may see, oldest first.
    fn origins_under(&self, link: &str) -> Result<Vec<OriginBody>> {
        let mut origins = Vec::new();
        for pair in self.tables().scan(Table::Links, &key(&[link])) {
            let (_, record) = self.tables().record(last_number(&pair?.0)?)?;
            if record.kind != ERASED {
                origins.push(record.body()?);
            }
        }
        Ok(origins)
    }

    /// A file's hash and its line numbers tell of every paragraph in it.
    fn sees_all_of(&self, origin: &OriginBody) -> Result<bool> {
        for id in origin.origin.spots.keys().filter(|_| self.scope().access.reader.is_some()) {
            let address = Address::join(&origin.source, id);
            let entries = self.resolver().entries(self.tables(), &address)?;
            match entries.iter().find(|it| it.stated == StatedBy::Edition(origin.edition)) {
                Some(entry) if self.may_see(&address, &entry.labels)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Where each of these paragraphs, as in force at `valid`, was read from. Rows have no origin.
    pub(crate) fn provenance<'a>(
        &self,
        addresses: impl Iterator<Item = &'a Address>,
        valid: Instant,
    ) -> Result<Vec<Provenance>> {
        let mut origins: BTreeMap<u64, Option<Origin>> = BTreeMap::new();
        let mut found = Vec::new();
        for address in addresses {
            let Some(StatedBy::Edition(edition)) =
                self.version(address, valid)?.map(|it| it.entry.stated)
            else {
                continue;
            };
            if let Entry::Vacant(slot) = origins.entry(edition) {
                let body = self.origins_under(&origin_link(edition))?.pop();
                let is_seen = body.as_ref().map_or(Ok(false), |body| self.sees_all_of(body))?;
                slot.insert(body.filter(|_| is_seen).map(|body| body.origin));
            }
            found.extend(origins[&edition].as_ref().and_then(|origin| origin.of(address)));
        }
        Ok(found)
    }

    /// The latest overrides and XML mapping that were given for each source, by its key.
    pub(crate) fn kept_settings(&self) -> Result<BTreeMap<String, crate::model::Settings>> {
        let mut kept = BTreeMap::new();
        for body in self.origins_under(SETTINGS_LINK)? {
            let commit = self.tables().find_commit(|it| it.records.start <= body.edition)?.number;
            if !self.controls().retracted.contains(&commit) && self.sees_all_of(&body)? {
                kept.insert(source_key(&body.source), body.origin.settings);
            }
        }
        Ok(kept)
    }

    /// The paragraphs of a source at `valid`, in document order.
    pub(crate) fn paragraphs(&self, source: &str, valid: Instant) -> Result<Vec<Paragraph>> {
        let mut paragraphs = Vec::new();
        for (_, version) in self.outline(&Address::join(source, ""), valid)? {
            let Some(id) = version.address.paragraph() else { continue };
            paragraphs.push(Paragraph {
                parent: version.entry.parent.clone(),
                aliases: version.entry.aliases.clone(),
                ..Paragraph::new(id, self.passage(&version)?.content())
            });
        }
        Ok(paragraphs)
    }

    /// The paragraphs of a source at `valid`, and the reader of the edition that governs then.
    pub(crate) fn as_loaded(
        &self,
        source: &str,
        valid: Instant,
    ) -> Result<Option<(Vec<Paragraph>, String)>> {
        let Some(source) = self.sources_called(source)?.into_iter().next() else { return Ok(None) };
        let editions = self.resolver().editions(self.tables(), &source)?;
        let Some(edition) = editions.governing(self.local_time(&source, valid)?) else {
            return Ok(None);
        };
        Ok(Some((self.paragraphs(&source, valid)?, edition.reader.clone())))
    }
}
