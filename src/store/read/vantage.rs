//! A source as one view shows it at one valid time, kept for all the views that show the same.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use super::{as_of::AsOf, view::View};
use crate::{
    model::{
        Address, Hash, Instant, Labels, Moment, Passage, Result, Span,
        links::{LinkedSource, StatedLinks, leads_in},
    },
    store::{disk::locked, log::StatedBy},
};

/// How many passages are kept before the cache starts afresh.
const MAX_KEPT: usize = 100_000;
/// Rows can make paragraphs each other's parents.
const MAX_DEPTH: usize = 64;

/// A view, and a valid time to read it at.
#[derive(Clone)]
pub(crate) struct Vantage {
    pub view: View,
    pub valid: Instant,
}

/// All that decides what a view shows of one source.
#[derive(PartialEq, Eq, Hash)]
struct State {
    source: String,
    /// Of the last commit to change it. An imagined commit has a root of its own.
    root: Hash,
    known: Instant,
    retracted: BTreeSet<u64>,
    /// None for the owner.
    grants: Option<Labels>,
    restricted_at: u64,
}

#[derive(Default)]
struct Kept {
    sources: HashMap<State, Vec<(Span, Arc<LinkedSource>)>>,
    passages: usize,
    last_erasure: Option<u64>,
}

impl View {
    pub(crate) fn at(&self, valid: Instant) -> Vantage {
        Vantage { view: self.clone(), valid }
    }

    /// This view's reader and known time, at another commit.
    pub(crate) fn at_commit(&self, commit: u64) -> Result<Self> {
        self.reopen(&AsOf::commit(commit).known(self.scope().known), &self.scope().access)
    }
}

impl Vantage {
    pub fn own(&self, address: &Address) -> Result<Option<Passage>> {
        self.view.own(address, self.valid)
    }

    /// The same view at an exact instant.
    pub fn at_instant(&self, at: Instant) -> Self {
        self.view.at(self.view.valid_time(Moment::Exact(at)))
    }

    /// The paragraphs above `passage` that lead into it, nearest first.
    pub fn lead_ins(&self, passage: &Passage) -> Result<Vec<Passage>> {
        let mut found = Vec::new();
        let mut child = passage.clone();
        for _ in 0..MAX_DEPTH {
            let parent =
                child.parent.as_deref().map(|id| Address::join(child.address.source(), id));
            let Some(parent) = parent.map(|it| self.own(&it)).transpose()?.flatten() else { break };
            found.extend(leads_in(&parent, &child).then(|| parent.clone()));
            child = parent;
        }
        Ok(found)
    }

    pub fn source(&self, source: &str) -> Result<Arc<LinkedSource>> {
        let view = &self.view;
        let tables = view.tables();
        let Some(commit) = tables.last_change(source, view.pin().commit)? else {
            return Ok(Arc::new(self.read_source(source)?));
        };
        let commit = tables.commit(commit)?;
        let access = &view.scope().access;
        let state = State {
            source: source.into(),
            root: commit.root,
            known: view.scope().known.min(commit.published),
            retracted: view.resolver().knowledge.retracted.clone(),
            grants: access.reader.as_ref().map(|_| access.grants.clone()),
            restricted_at: view.access_since(access.commit),
        };
        let local = view.local_time(source, self.valid)?;
        let cache = view.store().caches().get::<Mutex<Kept>>();
        let mut kept = locked(&cache);
        if kept.passages > MAX_KEPT || kept.last_erasure != view.last_erasure() {
            *kept = Kept { last_erasure: view.last_erasure(), ..Kept::default() };
        }
        if let Some((_, found)) =
            kept.sources.get(&state).into_iter().flatten().find(|(span, _)| span.contains(local))
        {
            return Ok(found.clone());
        }
        drop(kept);
        let mut span = Span::new(Instant::MIN, None);
        for address in view.family(&Address::join(source, ""))? {
            span = span.intersect(view.resolver().steady_around(tables, &address, local)?);
        }
        let linked = Arc::new(self.read_source(source)?);
        let mut kept = locked(&cache);
        if kept.last_erasure == view.last_erasure() {
            kept.passages += linked.passages.len() + 1;
            kept.sources.entry(state).or_default().push((span, linked.clone()));
        }
        Ok(linked)
    }

    fn read_source(&self, source: &str) -> Result<LinkedSource> {
        let view = &self.view;
        let mut paragraphs = Vec::new();
        let mut editions = HashMap::new();
        for (_, version) in view.outline(&Address::join(source, ""), self.valid)? {
            if let StatedBy::Edition(edition) = version.entry.stated {
                editions.insert(version.address.key().to_string(), edition);
            }
            paragraphs.push((view.passage(&version)?, version.entry.aliases.clone()));
        }
        let mut marked = Vec::new();
        for edition in BTreeSet::from_iter(editions.values()) {
            for links in view.statements::<StatedLinks>("links", &format!("#{edition}"))? {
                // A row that has replaced a paragraph has replaced its markup too.
                marked.extend(
                    links.marked.into_iter().filter(|it| editions.get(&it.from) == Some(edition)),
                );
            }
        }
        Ok(LinkedSource::new(paragraphs, marked))
    }
}
