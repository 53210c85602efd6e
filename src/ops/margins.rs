//! What stands beside a text as it is read: its links, its notices, and its place in the original.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use super::session::Session;
use crate::{
    model::{Address, Passage, Provenance, Result, links::LinkedSource},
    store::{Link, LinkKind, Linker, NoticeRow},
};

/// For some passages of one source.
#[derive(Default)]
pub(crate) struct Margins {
    pub of: HashMap<Address, Margin>,
    /// The definition of each term that they use, with all beneath it.
    pub definitions: BTreeMap<Address, Vec<Passage>>,
}

#[derive(Default)]
pub(crate) struct Margin {
    /// Its references, then its uses of defined terms.
    pub links: Vec<Link>,
    /// The paragraphs that refer to it. A record that cites it, such as a claim, is none.
    pub referrers: Vec<Address>,
    /// The instructions that have worded it so far.
    pub notices: Vec<NoticeRow>,
    /// Those that have deleted a paragraph directly beneath it.
    pub deletions: Vec<NoticeRow>,
    pub origin: Option<Provenance>,
}

/// `shown` were read at the session's times, or else from the edition of this name.
pub(crate) fn margins(
    session: &Session,
    shown: &[Passage],
    edition: Option<&str>,
) -> Result<Margins> {
    let Some(name) = shown.first().map(|it| it.address.source()) else {
        return Ok(Margins::default());
    };
    let view = session.view()?;
    let vantage = view.at(view.valid());
    let linker = Linker { present: &view, at: &vantage };
    let source = match edition {
        None => vantage.source(name)?,
        Some(edition) => {
            let stated = view.get_edition(name, edition)?.0.into_iter();
            Arc::new(LinkedSource::new(stated.map(|it| (it, Vec::new())).collect(), Vec::new()))
        }
    };
    let mut margins = Margins::default();
    let places = BTreeSet::from_iter(shown.iter().filter_map(|it| source.place(&it.address)));
    for &place in &places {
        let mut links = linker.references(&source, place)?.0;
        links.extend(linker.terms(&source, place)?);
        let terms = links.iter().filter(|it| it.kind == LinkKind::Term);
        for defined in terms.filter_map(|it| source.place(&it.to)) {
            let address = source.passages[defined].address.clone();
            let whole = || source.passages[source.subtree(defined)].to_vec();
            margins.definitions.entry(address).or_insert_with(whole);
        }
        let address = source.passages[place].address.clone();
        margins.of.insert(address, Margin { links, ..Margin::default() });
    }
    for link in linker.references_to(&source, &places, false)? {
        margins.of.entry(link.to).or_default().referrers.push(link.from);
    }
    if edition.is_some() {
        return Ok(margins);
    }
    let now = view.local_time(name, view.valid())?;
    for passage in shown {
        let mut rows = view.own_notice_rows(&passage.address)?;
        rows.retain(|row| row.from <= now);
        rows.sort_by_key(|row| row.from);
        // A corrigendum is one row for each version that it reaches.
        rows.dedup_by(|later, earlier| later.instruction == earlier.instruction);
        let margin = margins.of.entry(passage.address.clone()).or_default();
        margin.notices = rows;
        margin.deletions = view.deleted_beneath(&passage.address, view.valid())?;
    }
    for origin in view.provenance(shown.iter().map(|it| &it.address), view.valid())? {
        let margin = margins.of.entry(origin.address.clone()).or_default();
        margin.origin = Some(origin);
    }
    Ok(margins)
}
