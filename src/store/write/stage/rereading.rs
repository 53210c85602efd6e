//! An edition that a newer reader reads otherwise. That corrects the store, and changes no law.

use std::borrow::Cow;

use super::stager::Stager;
use crate::{
    model::{Address, Edition, Result, typography::with_carets},
    store::log::EditionEntry,
};

/// Whether two names, such as `pdf/1` and `pdf/2`, are versions of one reader.
fn are_versions(one: &str, other: &str) -> bool {
    let unnumbered = |name: &str| name.replace(|ch: char| ch.is_ascii_digit(), "");
    one != other && unnumbered(one) == unnumbered(other)
}

/// The reader that last read an edition of this name and these dates, if it was another version.
pub fn older_reader(new: &Edition, all: &[EditionEntry]) -> Option<String> {
    let last = all.iter().rfind(|old| {
        (old.effective, old.valid_to, old.partial) == (new.effective, new.valid_to, new.partial)
            && old.name == new.name
            && old.dated.then_some(old.stamp.published) == new.published
    })?;
    are_versions(&last.reader, &new.reader).then(|| last.reader.clone())
}

impl Stager<'_> {
    /// `edition`, with the stored text wherever an older reader only wrote a power otherwise.
    pub(super) fn in_stored_layout<'e>(&self, edition: &'e Edition) -> Result<Cow<'e, Edition>> {
        let (tables, mut kept) = (self.log.tables(), Cow::Borrowed(edition));
        let editions = self.resolver.editions(tables, &edition.source)?;
        if !editions.all.iter().any(|old| are_versions(&old.reader, &edition.reader)) {
            return Ok(kept);
        }
        for (at, paragraph) in edition.paragraphs.iter().enumerate() {
            let Some(new) = paragraph.content.text.as_ref().filter(|it| it.contains('^')) else {
                continue;
            };
            let address = Address::join(&edition.source, &paragraph.id);
            if let [Some(stored)] = self.contents_at(&[address], edition.effective)?[..]
                && let stored = tables.content(stored)?.1
                && stored.text.as_ref().is_some_and(|old| old != new && with_carets(old) == *new)
            {
                kept.to_mut().paragraphs[at].content = stored;
            }
        }
        Ok(kept)
    }
}
