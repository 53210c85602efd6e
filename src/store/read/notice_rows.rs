//! The rows that notices have made, and the starts that lie around them.

use super::view::View;
use crate::{
    model::{Address, Instant, NoticeKind, Result},
    store::log::{Flags, StatedBy},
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
                    rewords: self.stated(address)?.iter().any(|it| it.span.from < from),
                });
            }
        }
        Ok(rows)
    }

    /// Whether `address` has been given a start of its own.
    pub(crate) fn is_commenced(&self, address: &Address) -> Result<bool> {
        let editions = self.resolver().editions(self.tables(), address.source())?;
        let lineage = self.resolver().lineage(self.tables(), address)?;
        Ok(editions.commencements.nearest(lineage.iter()).is_some())
    }
}
