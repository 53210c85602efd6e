//! The zones of a view's sources.
//!
//! The log holds instants. A valid time at midnight UTC stands for that day, and each source is
//! read at the start of that day in its own zone.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use super::view::View;
use crate::{
    model::{Instant, Moment, Result, Zone},
    store::{
        disk::{Table, Tables, decode, key, last_number, locked, lost, numbered},
        log::ZoneBody,
    },
};

/// The zones that a view has read, by name.
#[derive(Default)]
struct Rules(Mutex<HashMap<String, Arc<Zone>>>);

impl Tables {
    pub fn put_zone(&mut self, commit: u64, ZoneBody { source, name, offsets }: ZoneBody) {
        let source = source.unwrap_or_default();
        self.put_as(Table::Zones, numbered(key(&["source", &source]), commit), &name);
        if !offsets.is_empty() {
            self.put_as(Table::Zones, key(&["rules", &name]), &Zone { name, offsets });
        }
    }

    /// The rules that the log has for a zone. They never change.
    pub fn zone_rules(&self, name: &str) -> Result<Option<Zone>> {
        self.get_as(Table::Zones, &key(&["rules", name]))
    }

    /// The name of the zone that `source` had after `commit`. The empty source gives the default.
    pub fn zone_name(&self, source: &str, commit: u64) -> Result<Option<String>> {
        let mut last = None;
        for pair in self.scan(Table::Zones, &key(&["source", source])) {
            let (key, name) = pair?;
            last = if last_number(&key)? <= commit { Some(decode(&name)?) } else { last };
        }
        match last {
            None if !source.is_empty() => self.zone_name("", commit),
            last => Ok(last),
        }
    }
}

impl View {
    /// The zone of a source's days. The empty source gives the store's default.
    pub(crate) fn zone(&self, source: &str) -> Result<Option<Arc<Zone>>> {
        if !self.has_zones() {
            return Ok(None);
        }
        let Some(name) = self.tables().zone_name(source, self.pin().commit)? else {
            return Ok(None);
        };
        let rules = self.caches().get::<Rules>();
        let mut rules = locked(&rules.0);
        if !rules.contains_key(&name) {
            let zone = self.tables().zone_rules(&name)?.ok_or_else(|| lost(&name))?;
            rules.insert(name.clone(), Arc::new(zone));
        }
        Ok(rules.get(&name).cloned())
    }

    /// The instant at which `source` is read for the valid time `valid`.
    pub(crate) fn local_time(&self, source: &str, valid: Instant) -> Result<Instant> {
        match self.has_zones() && valid.is_day() {
            true => Ok(self.zone(source)?.map_or(valid, |zone| zone.start_of(valid))),
            false => Ok(valid),
        }
    }

    /// The valid time that `moment` means. An exact midnight is moved on by a microsecond where it
    /// could be taken for a day.
    pub(crate) fn valid_time(&self, moment: Moment) -> Instant {
        let at = moment.start();
        if self.has_zones() && at.is_day() && !moment.is_day() { at.next() } else { at }
    }

    /// The sources that state a zone of their own, in any view.
    pub(in crate::store) fn zoned_sources(&self) -> Result<Vec<String>> {
        let mut sources = self.tables().parts_under(Table::Zones, &["source"])?;
        sources.retain(|source| !source.is_empty());
        Ok(sources)
    }
}
