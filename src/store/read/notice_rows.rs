//! The rows that notices have made, and the starts that lie around them.

use super::view::View;
use crate::{
    model::{Address, Instant, NoticeKind, Result},
    store::{
        disk::Table,
        log::{Flags, StatedBy},
    },
};

/// What one instruction did to one address.
pub(crate) struct NoticeRow {
    pub address: Address,
    pub kind: NoticeKind,
    /// The notice's name, a comma, and the instruction.
    pub instruction: String,
    pub from: Instant,
    /// Whether the address had another text before it.
    pub rewords: bool,
    pub repeals: bool,
}

impl View {
    /// The visible ones at or beneath `address`.
    pub(crate) fn notice_rows(&self, address: &Address) -> Result<Vec<NoticeRow>> {
        let each = self.family(address)?.into_iter().map(|it| self.own_notice_rows(&it));
        Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The visible ones at `address` itself.
    pub(crate) fn own_notice_rows(&self, address: &Address) -> Result<Vec<NoticeRow>> {
        let mut rows = Vec::new();
        if !self.tables().flags(address.as_str())?.is_some_and(|it| it.has(Flags::UNEVEN)) {
            return Ok(rows);
        }
        for entry in self.resolver().entries(self.tables(), address)?.iter() {
            if let (Some(kind), StatedBy::Row(from, _)) = (entry.notice, entry.stated)
                && self.may_see(address, &entry.labels)?
            {
                rows.push(NoticeRow {
                    address: address.clone(),
                    kind,
                    instruction: entry.edition.clone().unwrap_or_default(),
                    from,
                    repeals: entry.content.is_none(),
                    rewords: self.stated(address)?.iter().any(|it| it.span.from < from),
                });
            }
        }
        Ok(rows)
    }

    /// The paragraphs that notices have taken from directly beneath `address`, and are gone at `valid`.
    pub(crate) fn deleted_beneath(
        &self,
        address: &Address,
        valid: Instant,
    ) -> Result<Vec<NoticeRow>> {
        let Some(parent) = address.paragraph() else { return Ok(Vec::new()) };
        let now = self.local_time(address.source(), valid)?;
        let mut deleted = Vec::new();
        for child in self.tables().parts_under(Table::Children, &[address.source(), parent])? {
            let child = Address::join(address.source(), &child);
            let rows = self.own_notice_rows(&child)?.into_iter().filter(|row| row.from <= now);
            if let Some(last) = rows.max_by_key(|row| row.from).filter(|row| row.repeals)
                && self.version(&child, valid)?.is_none()
            {
                deleted.push(last);
            }
        }
        Ok(deleted)
    }

    /// Whether `address` has been given a start of its own.
    pub(crate) fn is_commenced(&self, address: &Address) -> Result<bool> {
        let editions = self.resolver().editions(self.tables(), address.source())?;
        let lineage = self.resolver().lineage(self.tables(), address)?;
        Ok(editions.commencements.nearest(lineage.iter()).is_some())
    }
}
