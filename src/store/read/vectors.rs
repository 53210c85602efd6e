//! The vector that each encoder gave each content.

use roaring::RoaringTreemap;

use super::view::View;
use crate::{
    model::{ContentVector, Error, Hash, Ranking, Result},
    store::{
        disk::{Table, Tables, key, last_number, numbered},
        log::History,
    },
};

fn prefix(encoder: &Hash) -> Vec<u8> {
    key(&["vectors", &encoder.to_string()[..16]])
}

impl Tables {
    /// The value is the record's position, and then the vector.
    pub fn put_vector(&mut self, position: u64, body: &ContentVector) -> Result<()> {
        let key = numbered(prefix(&body.encoder), self.content_id(&body.content)?);
        self.put(
            Table::Links,
            key,
            Vec::from_iter(position.to_be_bytes().into_iter().chain(body.vector.bytes())),
        );
        Ok(())
    }

    pub fn has_vector(&self, encoder: &Hash, content: u64) -> Result<bool> {
        Ok(self.with(Table::Links, &numbered(prefix(encoder), content), |_| Ok(()))?.is_some())
    }
}

impl View {
    /// How the store ranks at this view's commit.
    pub(crate) fn ranking(&self) -> &Ranking {
        &self.controls().ranking
    }

    /// The position of the record that gave `content` its vector, and that vector. A later commit
    /// may have made it. This checks no entitlement.
    pub(crate) fn vector<T>(
        &self,
        encoder: &Hash,
        content: u64,
        mut read: impl FnMut(u64, &[u8]) -> T,
    ) -> Result<Option<T>> {
        self.tables().with(Table::Links, &numbered(prefix(encoder), content), |stored| {
            let (position, vector) = stored
                .split_at_checked(8)
                .ok_or_else(|| Error::damaged("a vector is malformed"))?;
            Ok(read(last_number(position)?, vector))
        })
    }

    /// The contents that have been stated anywhere, and have no vector from `encoder`.
    pub(crate) fn lacking_vectors(&self, encoder: &Hash) -> Result<RoaringTreemap> {
        let tables = self.tables();
        let mut contents = RoaringTreemap::new();
        for pair in tables.scan(Table::Histories, &[]) {
            let (address, stored) = pair?;
            let marks =
                History::read(&stored)?.whole(tables, &String::from_utf8_lossy(&address))?;
            contents.extend(marks.all.iter().filter_map(|mark| mark.content));
        }
        for pair in tables.scan(Table::Links, &prefix(encoder)) {
            contents.remove(last_number(&pair?.0)?);
        }
        Ok(contents)
    }

    /// The id of the content with this hash, if the store has it.
    pub(crate) fn content_id(&self, hash: &Hash) -> Result<Option<u64>> {
        self.tables().find_content(hash)
    }
}
