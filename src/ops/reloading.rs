//! How an edition that is being loaded stands to what the store has of its source.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    model::{Address, Commencement, Days, Edition, Error, Instant, Moment, Result, Starting},
    store::View,
};

/// A paragraph that the publisher's consolidation has otherwise than the notices left it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Disagreement {
    /// The paragraph.
    pub address: Address,
    /// The notice and the instruction behind our text, if one is.
    pub instruction: Option<String>,
    /// Null if we lack it.
    pub ours: Option<String>,
    /// Null if the publisher lacks it.
    pub theirs: Option<String>,
}

/// The source that `edition` is of, if the store has it, and the valid time at which the edition starts.
fn start_of(view: &View, edition: &Edition) -> Result<Option<(String, Instant)>> {
    let moment = if edition.days.from { Moment::Day } else { Moment::Exact }(edition.effective);
    Ok(view.sources_called(&edition.source)?.pop().map(|source| (source, view.valid_time(moment))))
}

/// Where `edition` differs from the amended text. None if no notice has been applied since the last edition.
pub fn disagreements(view: &View, edition: &Edition) -> Result<Option<Vec<Disagreement>>> {
    let Some((source, valid)) = start_of(view, edition)?.filter(|_| !edition.partial) else {
        return Ok(None);
    };
    let start = view.local_time(&source, valid)?;
    let root = Address::join(&source, "");
    let last = view
        .editions(&source)?
        .iter()
        .filter(|it| !it.partial)
        .map(|it| it.effective)
        .filter(|it| *it <= start)
        .max();
    let mut rows = view.notice_rows(&root)?;
    rows.retain(|row| last <= Some(row.from) && row.from <= start);
    rows.sort_by_key(|row| row.from);
    if rows.is_empty() {
        return Ok(None);
    }
    let instructions: HashMap<_, _> =
        rows.into_iter().map(|it| (it.address, it.instruction)).collect();
    let ours = view.waking().read(&root, valid)?;
    let by_id: HashMap<_, _> = ours.iter().map(|it| (it.address.key(), it)).collect();
    let mut found = Vec::new();
    let mut note = |id: &str, ours: Option<&String>, theirs: Option<&String>| {
        let address = Address::join(&source, id);
        let instruction = instructions.get(&address).cloned();
        found.push(Disagreement {
            address,
            instruction,
            ours: ours.cloned(),
            theirs: theirs.cloned(),
        });
    };
    let mut stated = BTreeSet::new();
    for paragraph in edition
        .paragraphs
        .iter()
        .filter(|it| it.force.as_ref().is_none_or(|it| it.span().contains(start)))
    {
        stated.insert(paragraph.id.as_str());
        let own = by_id.get(paragraph.id.as_str());
        if own.is_none_or(|own| !own.content().says_the_same(&paragraph.content)) {
            note(
                &paragraph.id,
                own.and_then(|it| it.text.as_ref()),
                paragraph.content.text.as_ref(),
            );
        }
    }
    for passage in &ours {
        let id = passage.address.key();
        if !stated.contains(id) && !edition.omits.iter().any(|start| id.starts_with(start)) {
            note(id, passage.text.as_ref(), None);
        }
    }
    Ok(Some(found))
}

/// The correction that `edition` makes, if it is one that the store has under another effective date.
pub fn corrected_date(view: &View, edition: &Edition) -> Result<Option<(Commencement, Days)>> {
    let Some((source, valid)) = start_of(view, edition)?.filter(|_| edition.name.is_some()) else {
        return Ok(None);
    };
    let start = view.local_time(&source, valid)?;
    let editions = view.editions(&source)?;
    if editions.iter().any(|it| it.effective == start) {
        return Ok(None);
    }
    // With another edition between the two dates, this one is brought back.
    let before = editions.iter().rfind(|it| it.effective < start);
    let after = editions.iter().find(|it| it.effective > start);
    for twin in before.into_iter().chain(after).filter(|it| it.edition == edition.name) {
        if !view.states_the_same(&source, twin, edition)? {
            continue;
        }
        let published = edition
            .published
            .map(|at| if edition.days.published { view.local_time("", at) } else { Ok(at) });
        if published.transpose()? != Some(twin.published) {
            let name = edition.name.as_deref().unwrap_or_default();
            return Err(Error::input(format!("edition {name} of {source} is already loaded, in force from {}", twin.effective.brief()))
                .with_hint(format!(
                    "`knowable commence '{source}' --edition '{name}' --effective {}` corrects its date; a new edition needs another name",
                    edition.effective.brief()
                )));
        }
        // One publication has one date, so the first load was a slip.
        let Edition { effective, published, days, .. } = *edition;
        return Ok(Some((
            Commencement { source, of: Starting::Editions(twin.effective), effective, published },
            days,
        )));
    }
    Ok(None)
}
