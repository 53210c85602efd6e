//! One source or paragraph, read twice.

use std::{collections::HashMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{browse::title, get::Miss, session::Session, times::Moments};
use crate::{
    inquiry::check_day,
    model::{Address, Error, Passage, Result},
    store::{Diff, View},
};

/// The request of [`diff`]. A time that a side leaves out is the session's.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct DiffRequest {
    /// A source, or an address within one.
    pub address: String,
    /// The earlier valid time.
    pub from: Option<String>,
    /// The later valid time.
    pub to: Option<String>,
    /// The earlier side as known then.
    pub from_known: Option<String>,
    /// The later side as known then.
    pub to_known: Option<String>,
    /// The earlier side as held after that commit.
    pub from_commit: Option<u64>,
    /// The later side as held after that commit.
    pub to_commit: Option<u64>,
    /// The earlier side as the edition of this name stated it.
    pub from_edition: Option<String>,
    /// The later side as the edition of this name stated it.
    pub to_edition: Option<String>,
    /// The publisher's pairs of old and new paragraph numbers.
    #[serde(default)]
    pub map: Vec<(String, String)>,
}

/// The reply of [`diff`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffReply {
    /// What differs.
    #[serde(flatten)]
    pub diff: Diff,
    /// What the reader should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The addresses of both sides, in document order, each with the part that it lies in.
    #[serde(skip)]
    pub(crate) order: Vec<(Address, Part)>,
    /// Why, if neither side has anything.
    #[serde(skip)]
    pub(crate) miss: Option<Miss>,
}

/// A main division of a text, such as a chapter: its address and its first words.
pub(crate) type Part = Arc<(Address, String)>;

/// With fewer divisions than this at the top, the next level is taken too.
const MIN_PARTS: usize = 5;

fn parts(passages: &[Passage]) -> Vec<Part> {
    let depths = Passage::depths(passages);
    let deepest = usize::from(depths.iter().filter(|depth| **depth == 0).count() < MIN_PARTS);
    let mut parts: Vec<Part> = Vec::new();
    for (passage, depth) in passages.iter().zip(depths) {
        let above = parts.last().filter(|_| depth > deepest).cloned();
        parts.push(above.unwrap_or_else(|| Arc::new((passage.address.clone(), title(passage)))));
    }
    parts
}

/// The later side's order. What it lacks follows the paragraph that it followed.
fn order(old: &[Passage], new: &[Passage]) -> Vec<(Address, Part)> {
    let places: HashMap<&Address, usize> = new.iter().map(|it| &it.address).zip(1..).collect();
    let placed = new.iter().zip(parts(new)).map(|(it, part)| (places[&it.address], it, part));
    let mut placed = Vec::from_iter(placed);
    let mut last = 0;
    for (passage, part) in old.iter().zip(parts(old)) {
        match places.get(&passage.address) {
            Some(place) => last = *place,
            None => placed.push((last, passage, part)),
        }
    }
    placed.sort_by_key(|(place, ..)| *place);
    placed.into_iter().map(|(_, passage, part)| (passage.address.clone(), part)).collect()
}

impl DiffReply {
    /// How `source` differs between two views, at the valid time of the first.
    pub(super) fn across(before: &View, after: &View, source: &str) -> Result<Self> {
        let old = before.get(source, before.valid())?;
        let new = after.get(source, after.valid_time(before.moment()))?;
        let diff = after.diff(&old, &new, &[])?;
        Ok(Self { diff, warnings: Vec::new(), order: order(&old, &new), miss: None })
    }
}

/// Shows what changed between two dates, states of knowledge, commits or editions.
pub fn diff(session: &Session, request: DiffRequest) -> Result<DiffReply> {
    let citation = &request.address;
    let side = |name: &str, valid, known, commit: Option<u64>, edition: &Option<String>| {
        let both = session.times;
        let view = session.view_at(Moments {
            valid: both.read(name, valid)?.or(both.valid),
            known: both.read(&format!("{name}_known"), known)?.or(both.known),
            at_commit: commit.or(both.at_commit),
            ..both
        })?;
        let Some(edition) = edition else {
            check_day(view.moment(), |at| view.ask(citation, at))?;
            return Ok(Side { passages: view.get(citation, view.valid())?, view });
        };
        match view.get_edition(citation, edition)?.0 {
            passages if passages.is_empty() => {
                Err(Error::input(format!("no edition named {edition} has {citation}"))
                    .with_hint("`knowable ls` lists the editions"))
            }
            passages => Ok(Side { passages, view }),
        }
    };
    let old = side(
        "from",
        &request.from,
        &request.from_known,
        request.from_commit,
        &request.from_edition,
    )?;
    let new = side("to", &request.to, &request.to_known, request.to_commit, &request.to_edition)?;

    let mut map = Vec::new();
    for (from, to) in &request.map {
        map.extend(old.address_of(from)?.zip(new.address_of(to)?));
    }
    let mut warnings = Vec::new();
    let pairs = request.map.len();
    if map.len() < pairs {
        let unused = pairs - map.len();
        warnings.push(format!(
            "{unused} of the map's {pairs} pairs name a paragraph that is not there"
        ));
    }
    let mut miss = None;
    if old.passages.is_empty() && new.passages.is_empty() {
        miss = Some(Miss::new(&new.view, citation, new.view.valid())?);
        warnings.push(format!("nothing is in force at {citation} on either side"));
    }
    Ok(DiffReply {
        diff: new.view.diff(&old.passages, &new.passages, &map)?,
        warnings,
        order: order(&old.passages, &new.passages),
        miss,
    })
}

struct Side {
    view: View,
    passages: Vec<Passage>,
}

impl Side {
    /// The address that a map's paragraph number means on this side.
    fn address_of(&self, number: &str) -> Result<Option<Address>> {
        let Some(first) = self.passages.first() else { return Ok(None) };
        let citation = format!("{}#{number}", first.address.source());
        let address = self.view.resolve(&citation, first.valid_from)?.single(&citation);
        Ok(address.unwrap_or(None).filter(|at| self.passages.iter().any(|it| it.address == *at)))
    }
}
