//! Walks a citation down the outline that a view shows of one source.

use std::cell::RefCell;

use std::collections::HashSet;

use super::{
    resolution::Resolution,
    view::{Version, View},
};
use crate::model::{
    Address, Instant, Result,
    steps::Citation,
    walk::{Listed, Outline, Reached},
};

impl View {
    /// What `typed` means among the paragraphs in force, or else among all that the source ever had.
    pub(super) fn walk(&self, source: &str, typed: &str, valid: Instant) -> Result<Resolution> {
        let readings = Citation::readings(typed);
        let in_force = self.outline(&Address::join(source, ""), valid)?;
        let in_force = Vec::from_iter(in_force.into_iter().map(|(_, version)| version));
        match self.walk_among(&in_force, &readings)? {
            Resolution::Unknown => {}
            found => return Ok(found),
        }
        let first_of = |address: &Address| {
            let visible = |span, entry: &_| self.if_visible(address, span, entry);
            self.resolver().first_stated(self.tables(), address, visible)
        };
        let all = self.tables().paragraphs_of(source).collect::<Result<Vec<_>>>()?;
        let walked = HashSet::<_>::from_iter(in_force.iter().map(|it| &it.address));
        let (present, absent): (Vec<_>, Vec<_>) = all.iter().partition(|it| walked.contains(it));
        let mut ever = Vec::new();
        for address in absent {
            ever.extend(first_of(address)?);
        }
        if ever.is_empty() {
            return Ok(Resolution::Unknown);
        }
        for address in present {
            ever.extend(first_of(address)?);
        }
        // A paragraph is first stated after its parent.
        ever.sort_by_key(|version| version.entry.stamp.position);
        self.walk_among(&ever, &readings)
    }

    fn walk_among(&self, versions: &[Version], readings: &[Citation]) -> Result<Resolution> {
        let listed = versions.iter().map(|version| Listed {
            id: version.address.key().into(),
            parent: version.entry.parent.clone(),
            aliases: version.entry.aliases.clone(),
        });
        let outline = Outline::new(listed.collect());
        let failure = RefCell::new(Ok(()));
        let text = |at: usize| match self.passage(&versions[at]) {
            Ok(passage) => passage.text.unwrap_or_default(),
            Err(error) => {
                *failure.borrow_mut() = Err(error);
                String::new()
            }
        };
        let reached = readings.iter().find_map(|citation| outline.walk(None, citation, &text));
        failure.into_inner()?;
        let addresses = |places: Vec<usize>| {
            places.into_iter().map(|at| versions[at].address.clone()).collect()
        };
        Ok(match reached {
            Some(Reached::Paragraphs(places)) => Resolution::of(addresses(places)),
            Some(Reached::Range(places)) => Resolution::Range(addresses(places)),
            None => Resolution::Unknown,
        })
    }
}
