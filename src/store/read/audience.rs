//! Which records a reader may not see, all at once, so that a count needs to read none of them.
//!
//! This is `View::may_see_record` over bitmaps, and a property test holds the two together. Whatever
//! is shown is still read through that.

use roaring::RoaringTreemap;

use super::{
    reader_index::{passage_topic, source_topic},
    view::View,
};
use crate::{
    model::{Address, Read, Record, Result},
    store::{
        disk::{Table, decode, last_number},
        log::ERASED,
    },
};

const LABEL: &str = "label ";

/// For what was shown beside a read: a lead-in, or the nearest version to a miss.
fn beside_topic(address: &str) -> String {
    ["beside ", address].concat()
}

fn pinned_topic(address: &Address) -> String {
    ["pinned ", address.as_str()].concat()
}

/// The topics of the records that lose something if `address` is erased.
pub fn erased_topics(address: &Address) -> [String; 3] {
    [passage_topic(address), beside_topic(address.as_str()), pinned_topic(address)]
}

/// The topics that settle who may see `record`, besides those of what it found.
pub fn topics(record: &Record) -> Vec<String> {
    let mut topics = Vec::from_iter(record.labels().iter().map(|it| [LABEL, it].concat()));
    topics.extend((record.kind == ERASED).then(|| ERASED.into()));
    for read in &record.reads {
        let nearest = read.nearest.iter().flat_map(|it| &it.passages);
        for address in nearest.chain(&read.lead_ins).map(|it| &it.address) {
            topics.extend([address.as_str(), address.source()].map(beside_topic));
        }
    }
    let pins = record.reads.iter().flat_map(Read::shown).flat_map(|it| &it.derived_from);
    topics.extend(pins.map(|pin| pinned_topic(&pin.address)));
    topics
}

impl View {
    pub(super) fn filed_under(
        &self,
        topics: impl IntoIterator<Item = String>,
    ) -> Result<RoaringTreemap> {
        let mut each = topics.into_iter().map(|topic| self.tables().readers(&topic));
        each.try_fold(RoaringTreemap::new(), |all, some| Ok(all | some?))
    }

    pub(super) fn erased_records(&self) -> Result<RoaringTreemap> {
        self.tables().readers(ERASED)
    }

    /// The positions of the records that this view's reader may not see. For a closing, only its
    /// own reads count.
    pub(crate) fn hidden_records(&self) -> Result<RoaringTreemap> {
        let access = &self.scope().access;
        if access.reader.is_none() {
            return Ok(RoaringTreemap::new());
        }
        let lacks = |label: &str| !access.grants.contains(label);
        let mut hidden = self.tables().readers_where(LABEL, lacks)? | self.erased_records()?;
        let showing = |address: &Address| [passage_topic(address), beside_topic(address.as_str())];
        for address in self.restricted() {
            hidden |= match address.paragraph() {
                None => self.filed_under([
                    source_topic(address.source()),
                    beside_topic(address.source()),
                ])?,
                Some(_) => self.filed_under(self.family(address)?.iter().flat_map(showing))?,
            };
        }
        for (address, (commit, labels)) in self.erasures() {
            if !access.allows(labels) {
                let mut readers = self.filed_under(showing(address))?;
                readers.remove_range(self.tables().commit(*commit)?.records.start..);
                hidden |= readers;
            }
        }
        self.spread(hidden, true)
    }

    /// `positions`, and those of the records that cite any of them, at any depth.
    pub(crate) fn with_citing(&self, positions: RoaringTreemap) -> Result<RoaringTreemap> {
        self.spread(positions, false)
    }

    /// A record comes after those that it rests on, so one pass in log order reaches them all.
    fn spread(&self, mut positions: RoaringTreemap, by_links: bool) -> Result<RoaringTreemap> {
        let Some(first) = positions.min() else { return Ok(positions) };
        // Those that cite are few, and are kept apart from the many that only link.
        let kind = [u8::from(by_links)];
        let start = [&kind[..], &first.to_be_bytes()].concat();
        for pair in self.tables().scan_from(Table::Grounds, &kind, &start) {
            let (key, grounds) = pair?;
            if decode::<Vec<u64>>(&grounds)?.iter().any(|it| positions.contains(*it)) {
                positions.insert(last_number(&key)?);
            }
        }
        Ok(positions)
    }
}
