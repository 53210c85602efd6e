//! One reader's sight of the store at one commit and known time.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    as_of::AsOf,
    lookup::{DeepHistories, InForce},
    resolution::Resolution,
    resolver::{Filter, Resolver, SharedResolvers},
    timeline::Timeline,
};
use crate::{
    model::{
        Access, Address, Content, Error, Found, Hash, Instant, Labels, Moment, Passage, Pin, Query,
        Read, ReadMethod, Reader, Record, Result, Scope, Span,
    },
    store::{
        disk::{Caches, Store, Tables},
        log::{Commit, Controls, Entry, Erasures, Flags, Traits, ZONES},
    },
};

/// A visible version, before its content is fetched.
#[derive(Clone)]
pub(crate) struct Version {
    pub address: Address,
    pub span: Span,
    pub(in crate::store) entry: Arc<Entry>,
}

impl Version {
    pub fn is_row(&self) -> bool {
        self.entry.is_row()
    }

    /// Equal for equal content, within one store.
    pub fn content_id(&self) -> u64 {
        self.entry.content.unwrap_or(u64::MAX)
    }
}

/// See [`View::footing`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Footing {
    store: String,
    pub untraced: u64,
    /// None if all that it holds was known.
    known: Option<Instant>,
    /// None for the owner.
    grants: Option<Labels>,
    restricted_at: u64,
    pub erasure: Option<u64>,
}

/// What one reader may see at one commit and known time. Its answers never change.
#[derive(Clone)]
pub struct View(Arc<Inner>, Manner);

/// How a view reads and seals, which the views made from it keep.
#[derive(Clone)]
struct Manner {
    /// The method and the searches of a record that it reads like.
    recorded: Option<(ReadMethod, Arc<[Query]>)>,
    /// It shows every pin, as the record that it derives again was shown them.
    bare_pins: bool,
    /// The id of the owner's token that asks.
    token: Option<Arc<str>>,
}

#[derive(Clone)]
struct Inner {
    store: Store,
    tables: Arc<Tables>,
    /// Whether the tables hold a commit that was never made.
    imagined: bool,
    resolver: Arc<Resolver>,
    scope: Scope,
    commit: Commit,
    valid: Moment,
    has_zones: bool,
    method: ReadMethod,
    /// Whether a known time in the past was asked for.
    is_known_earlier: bool,
    controls: Controls,
    /// The controls of the commit that decides access.
    present: Controls,
    /// From the last commit, since an erasure reaches every view.
    erasures: Erasures,
    /// Finds what an address lies beneath, if anything is restricted. It leaves no assertion out,
    /// or a reader could lift a restriction by choosing a view that lacks the parent.
    lineages: Option<Arc<Resolver>>,
    deep_histories: Arc<DeepHistories>,
    caches: Arc<Caches>,
}

fn last_erasure(erasures: &Erasures) -> Option<u64> {
    erasures.values().map(|(commit, _)| *commit).max()
}

impl Store {
    /// What `reader` may see of the state of knowledge that `as_of` names.
    pub fn view(&self, reader: Reader, as_of: AsOf) -> Result<View> {
        let tables = self.read()?;
        // A later release may have written since this store was opened.
        tables.check_layout()?;
        View::open(self.clone(), (Arc::new(tables), false), &reader, &as_of, None)
    }

    /// The view that an inquiry had, with the access that it recorded.
    pub(crate) fn view_at(&self, scope: &Scope) -> Result<View> {
        self.view(Reader::owner(), AsOf::now())?.at_scope(scope)
    }
}

impl View {
    /// `recorded` stands in for the reader's present grants and restrictions.
    pub(in crate::store) fn open(
        store: Store,
        (tables, imagined): (Arc<Tables>, bool),
        reader: &Reader,
        as_of: &AsOf,
        recorded: Option<&Access>,
    ) -> Result<Self> {
        let head = tables.head()?;
        let last = tables.commit(head.commits.saturating_sub(1))?;
        // A commit on a fast clock is still known, but it does not move the present.
        let clock = store.clock();
        let now = clock.max(last.recorded);
        let has_zones = head.requires.contains(ZONES);
        let home = if has_zones { tables.zone_name("", last.number)? } else { None };
        let home = home.map_or(Ok(None), |name| tables.zone_rules(&name))?;
        // The last instant of a day in UTC stands for the end of that day in the store's zone.
        let at_home = |at: Instant| match &home {
            Some(zone) if at == at.end_of_day() => zone.start_of(at.next()).previous(),
            _ => at,
        };
        let commit = match (as_of.commit, as_of.recorded) {
            (Some(number), _) if number > last.number => {
                return Err(Error::input(format!("there is no commit {number}"))
                    .with_hint(format!("the last is {}", last.number)));
            }
            (Some(number), _) => tables.commit(number)?,
            (None, Some(at)) => tables.find_commit(|commit| commit.recorded <= at_home(at))?,
            (None, None) => last.clone(),
        };
        let pin = Pin { store: head.store, commit: commit.number, root: commit.root };
        if as_of.pin.as_ref().is_some_and(|asked| *asked != pin) {
            return Err(Error::input("the pin is from another store, or another history of it"));
        }
        let access_commit = recorded.map_or(last.number, |access| access.commit);
        let present = Controls::at(&tables, access_commit)?;
        let access = recorded.cloned().unwrap_or_else(|| Access {
            reader: reader.name().map(String::from),
            grants: reader
                .name()
                .and_then(|name| present.grants.get(name).cloned())
                .unwrap_or_default(),
            commit: access_commit,
        });
        let controls = match commit.number == access_commit {
            true => present.clone(),
            false => Controls::at(&tables, commit.number)?,
        };
        let erasures = match access_commit == last.number {
            true => present.erasures.clone(),
            false => Controls::at(&tables, last.number)?.erasures,
        };
        let known = as_of.known.map_or(now, |known| at_home(known).min(now));
        let mut retracted = controls.retracted.clone();
        if let Some(believed) = as_of.believed.filter(|believed| *believed < commit.number) {
            retracted.retain(|commit| *commit > believed);
            retracted.extend(Controls::at(&tables, believed)?.retracted);
        }
        let shared = |mut resolver: Resolver| {
            resolver.last_erasure = last_erasure(&erasures);
            if imagined {
                Arc::new(resolver)
            } else {
                store.caches().get::<SharedResolvers>().share(resolver)
            }
        };
        let resolver =
            shared(Resolver::new(commit.evidence, known.min(commit.published), retracted));
        let lineages = match present.restrictions.is_empty() {
            true => None,
            false => {
                let latest = tables.commit(access_commit.max(commit.number))?;
                Some(shared(Resolver::new(latest.evidence, latest.published, BTreeSet::new())))
            }
        };
        Ok(Self(
            Arc::new(Inner {
                deep_histories: store.caches().get(),
                store,
                tables,
                imagined,
                lineages,
                resolver,
                scope: Scope { pin, known, access },
                commit,
                valid: as_of.valid.unwrap_or(Moment::Exact(clock)),
                has_zones,
                method: controls.ranking.method()?,
                // An open inquiry keeps the moment at which it began, which nobody asked for.
                is_known_earlier: known < if recorded.is_some() { now.start_of_day() } else { now },
                controls,
                present,
                erasures,
                caches: Arc::default(),
            }),
            Manner { recorded: None, bare_pins: false, token: None },
        ))
    }

    /// Another view of the same tables, with an access recorded earlier.
    pub(crate) fn reopen(&self, as_of: &AsOf, access: &Access) -> Result<Self> {
        let tables = (self.0.tables.clone(), self.0.imagined);
        let other =
            Self::open(self.0.store.clone(), tables, &Reader::owner(), as_of, Some(access))?;
        Ok(Self(other.0, self.1.clone()))
    }

    /// This view, searching with the analyser and scorer that `record` names. Where this release
    /// lacks them it keeps its own, so that impact can still compare hits. Whatever derives the
    /// record again asks [`ReadMethod::of`] first, and so refuses it.
    pub(crate) fn reading_like(&self, record: &Record) -> Self {
        let mut method = ReadMethod::of(record).unwrap_or(self.read_method());
        // One that names no scorer searched as the store did when it read.
        if record.body["versions"]["scorer"].is_null() && record.has_searched() {
            let then = record.body["scope"]["pin"]["commit"]
                .as_u64()
                .map(|it| Controls::at(self.tables(), it)?.ranking.method());
            method = then
                .and_then(Result::ok)
                .map_or(method, |it| ReadMethod { citations: method.citations, ..it });
        }
        let searches = record.reads.iter().filter_map(|read| read.search.clone());
        Self(
            self.0.clone(),
            Manner { recorded: Some((method, searches.collect())), ..self.1.clone() },
        )
    }

    /// The searches of the record that it reads like, if it reads like one.
    pub(crate) fn recorded_searches(&self) -> Option<&[Query]> {
        self.1.recorded.as_ref().map(|(_, searches)| &**searches)
    }

    /// The view in which `record` was made, reading as it did.
    pub(crate) fn as_seen_by(&self, record: &Record, scope: &Scope) -> Result<Self> {
        let mut then = self.at_scope(scope)?.reading_like(record);
        let mut pins = record.reads.iter().flat_map(Read::shown).flat_map(|it| &it.derived_from);
        then.1.bare_pins = pins.all(|pin| pin.wording != Hash::BLANK);
        Ok(then)
    }

    /// This view, for the holder of one of the owner's tokens, who has no name to seal under.
    pub(crate) fn for_token(mut self, id: Option<&str>) -> Self {
        self.1.token = id.map(Arc::from);
        self
    }

    pub(crate) fn token(&self) -> Option<&str> {
        self.1.token.as_deref()
    }

    pub(in crate::store) fn shows_bare_pins(&self) -> bool {
        self.1.bare_pins
    }

    /// The known time that a pin fixed is no time in the past that anyone asked for.
    pub(crate) fn pinned_by(mut self, pinned: &Self) -> Self {
        if self.0.scope.known == pinned.0.scope.known {
            Arc::make_mut(&mut self.0).is_known_earlier = pinned.0.is_known_earlier;
        }
        self
    }

    pub(crate) fn is_known_earlier(&self) -> bool {
        self.0.is_known_earlier
    }

    pub(in crate::store) fn has_zones(&self) -> bool {
        self.0.has_zones
    }

    /// The valid time as it was written.
    pub(crate) fn moment(&self) -> Moment {
        self.0.valid
    }

    pub(crate) fn read_method(&self) -> ReadMethod {
        self.1.recorded.as_ref().map_or(self.0.method, |(method, _)| *method)
    }

    /// The view that an inquiry had, from the same tables.
    pub(crate) fn at_scope(&self, scope: &Scope) -> Result<Self> {
        self.reopen(&AsOf::pin(scope.pin.clone()).known(scope.known), &scope.access)
    }

    /// This view with nothing forbidden. What it shows must not reach the reader.
    pub(crate) fn as_owner(&self) -> Result<Self> {
        let Scope { pin, known, access } = self.scope();
        let access = Access { reader: None, ..access.clone() };
        self.reopen(&AsOf::commit(pin.commit).known(*known), &access)
    }

    /// The latest publication time of anything that the store held at `commit`.
    pub(crate) fn published_by(&self, commit: u64) -> Result<Instant> {
        Ok(self.tables().commit(commit)?.published)
    }

    /// The earliest commit with the same restrictions as `commit`, so that the many decisions
    /// sealed between two restrictions can share a view.
    pub(crate) fn access_since(&self, commit: u64) -> u64 {
        let made = &self.0.present.restricting;
        match commit <= self.scope().access.commit {
            true => made.range(..=commit).next_back().copied().unwrap_or(0),
            false => commit,
        }
    }

    /// All but its commit and valid time that settles what this view shows. It can be a cache's key.
    pub(crate) fn footing(&self) -> Footing {
        let Scope { pin, known, access } = self.scope();
        Footing {
            store: pin.store.clone(),
            untraced: self.commit().untraced,
            known: Some(*known).filter(|known| *known < self.commit().published),
            grants: access.reader.as_ref().map(|_| access.grants.clone()),
            restricted_at: self.access_since(access.commit),
            erasure: self.last_erasure(),
        }
    }

    /// The last of its commits that changed any evidence.
    pub(crate) fn last_evidence(&self) -> u64 {
        self.commit().evidence
    }

    /// Whether it shows just what its commit and [`Self::footing`] say.
    pub(crate) fn is_plain(&self) -> bool {
        !self.is_imagined()
            && !self.resolver().is_filtered()
            && self.resolver().knowledge.retracted == self.controls().retracted
    }

    /// Whether `pin` is a state of this store's history, before or after this view's.
    pub(crate) fn has_state(&self, pin: &Pin) -> Result<bool> {
        self.tables().holds(pin)
    }

    /// This view, as if nothing had been loaded but what `filter` keeps.
    pub(in crate::store) fn filtered(&self, filter: Filter) -> Self {
        self.resolved_by(self.0.resolver.filtered(filter))
    }

    /// This view, showing also what a provision's own dates keep out of force.
    pub(crate) fn waking(&self) -> Self {
        self.resolved_by(self.0.resolver.waking())
    }

    /// This view, keeping every timeline for as long as it lasts itself.
    pub(in crate::store) fn remembering(&self) -> Self {
        self.resolved_by(self.0.resolver.remembering())
    }

    /// This view, showing also what `commence` has put off.
    pub(crate) fn unpostponed(&self) -> Self {
        self.resolved_by(self.0.resolver.unpostponed())
    }

    fn resolved_by(&self, resolver: Resolver) -> Self {
        let resolver = Arc::new(resolver);
        Self(
            Arc::new(Inner { resolver, caches: Arc::default(), ..Inner::clone(&self.0) }),
            self.1.clone(),
        )
    }

    /// The state of the store that this view shows.
    pub fn pin(&self) -> &Pin {
        &self.0.scope.pin
    }

    /// The valid time that [`AsOf::valid`] set, else the time at which the view was opened.
    pub fn valid(&self) -> Instant {
        self.valid_time(self.0.valid)
    }

    /// An address or citation and all beneath it, as in force at `valid`, in document order.
    /// Midnight UTC stands for the start of that day in the source's zone.
    /// Empty if nothing is; an error if the citation is ambiguous.
    pub fn get(&self, citation: impl AsRef<str>, valid: Instant) -> Result<Vec<Passage>> {
        if let Some(passage) = self.leaf(citation.as_ref(), valid)? {
            return Ok(vec![passage]);
        }
        match self.resolve(citation.as_ref(), valid)? {
            Resolution::Range(addresses) => self.read_all(&addresses, valid),
            other => self.read_all(other.single(citation.as_ref())?.as_slice(), valid),
        }
    }

    pub(crate) fn read_all(&self, addresses: &[Address], valid: Instant) -> Result<Vec<Passage>> {
        let each = addresses.iter().map(|address| self.read(address, valid));
        Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The commonest read in one lookup: an exact address, in force, with never anything beneath it.
    pub(crate) fn leaf(&self, citation: &str, valid: Instant) -> Result<Option<Passage>> {
        let Ok(address) = citation.parse::<Address>() else { return Ok(None) };
        match self.flagged_version(&address, valid)? {
            (flags, Some((span, entry)))
                if !flags.has(Flags::CHILDREN) && self.may_see(&address, &entry.labels)? =>
            {
                self.passage_of(address, span, Arc::unwrap_or_clone(entry)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Like [`Self::get`], for an exact address.
    pub(crate) fn read(&self, address: &Address, valid: Instant) -> Result<Vec<Passage>> {
        self.outline(address, valid)?.iter().map(|(_, version)| self.passage(version)).collect()
    }

    /// Like [`Self::read`], with None for nothing.
    pub(crate) fn find(&self, address: &Address, valid: Instant) -> Result<Option<Found>> {
        let (address, passages) = (address.clone(), self.read(address, valid)?);
        Ok((!passages.is_empty()).then_some(Found { address, passages, score: None }))
    }

    /// The visible versions closest before and after `valid`, for an address with none in force.
    pub(crate) fn nearest(&self, address: &Address, valid: Instant) -> Result<Vec<Found>> {
        let mut spans: Vec<Span> = self.versions(address)?.iter().map(|v| v.span).collect();
        if spans.is_empty() {
            for beneath in self.tables().ever_beneath(address)? {
                spans.extend(self.versions(&beneath)?.iter().map(|version| version.span));
            }
        }
        let valid = self.local_time(address.source(), valid)?;
        let before = spans.iter().map(|span| span.to).filter(|to| *to <= valid).max();
        let after = spans.iter().map(|span| span.from).filter(|from| *from > valid).min();
        let times = before.map(Instant::previous).into_iter().chain(after);
        times
            .filter_map(|time| self.find(address, self.valid_time(Moment::Exact(time))).transpose())
            .collect()
    }

    /// The visible version of `address` itself at `valid`.
    pub(crate) fn version(&self, address: &Address, valid: Instant) -> Result<Option<Version>> {
        let (_, found) = self.flagged_version(address, valid)?;
        found.map_or(Ok(None), |(span, entry)| self.if_visible(address, span, &entry))
    }

    /// This checks no entitlement.
    pub(in crate::store) fn flagged_version(
        &self,
        address: &Address,
        valid: Instant,
    ) -> Result<(Flags, InForce)> {
        let valid = self.local_time(address.source(), valid)?;
        self.resolver().version((self.tables(), &self.0.deep_histories), address, valid)
    }

    /// The visible passage at `address` itself, without those beneath it.
    pub(crate) fn own(&self, address: &Address, valid: Instant) -> Result<Option<Passage>> {
        self.version(address, valid)?.map(|version| self.passage(&version)).transpose()
    }

    /// Whether `address` is `above`, or has ever lain beneath it.
    pub(crate) fn lies_at_or_beneath(&self, address: &Address, above: &Address) -> Result<bool> {
        Ok(self.resolver().lineage(self.tables(), address)?.contains(above))
    }

    /// Every visible version of `address` itself, in valid-time order.
    pub(crate) fn versions(&self, address: &Address) -> Result<Vec<Version>> {
        let timeline = self.timeline(address)?;
        let all = timeline.versions().map(|(span, entry)| self.if_visible(address, span, entry));
        all.filter_map(Result::transpose).collect()
    }

    pub(in crate::store) fn in_force(&self, source: &str, valid: Instant) -> Result<Vec<Version>> {
        let addresses = self.family(&Address::join(source, ""))?;
        addresses.iter().filter_map(|address| self.version(address, valid).transpose()).collect()
    }

    /// `address`, and all that has lain beneath it in any view.
    pub(crate) fn family(&self, address: &Address) -> Result<Vec<Address>> {
        let mut family = vec![address.clone()];
        family.extend(self.tables().ever_beneath(address)?);
        Ok(family)
    }

    pub(in crate::store) fn if_visible(
        &self,
        address: &Address,
        span: Span,
        entry: &Arc<Entry>,
    ) -> Result<Option<Version>> {
        let visible = self.may_see(address, &entry.labels)?;
        Ok(visible.then(|| Version { address: address.clone(), span, entry: entry.clone() }))
    }

    /// Whether the reader may see something at `address` that carries `labels`.
    pub(crate) fn may_see(&self, address: &Address, labels: &Labels) -> Result<bool> {
        let access = &self.0.scope.access;
        Ok(access.reader.is_none()
            || (access.allows(labels) && access.allows(&self.restrictions(address)?)))
    }

    pub(in crate::store) fn restrictions(&self, address: &Address) -> Result<Labels> {
        let restrictions = &self.0.present.restrictions;
        let Some(lineages) = &self.0.lineages else { return Ok(Labels::new()) };
        let lineage = lineages.lineage(self.tables(), address)?;
        Ok(lineage.iter().filter_map(|above| restrictions.get(above)).flatten().cloned().collect())
    }

    pub(crate) fn passage(&self, version: &Version) -> Result<Passage> {
        super::abandonment::check()?;
        self.passage_of(version.address.clone(), version.span, Entry::clone(&version.entry))
    }

    fn passage_of(&self, address: Address, span: Span, entry: Entry) -> Result<Passage> {
        let (hash, Content { text, data }) = self.content(entry.content.unwrap_or(u64::MAX))?;
        let Traits { edition, parent, mut labels, derived_from, .. } =
            Arc::unwrap_or_clone(entry.traits);
        labels.extend(self.restrictions(&address)?);
        Ok(Passage {
            zone: self.zone(address.source())?.map(|zone| zone.name.clone()),
            address,
            text,
            data,
            edition,
            valid_from: span.from,
            valid_to: span.end(),
            published: entry.stamp.published,
            recorded: entry.stamp.recorded,
            commit: entry.stamp.commit,
            hash,
            parent,
            labels,
            derived_from: self.shown_pins(derived_from, span.from)?,
        })
    }

    /// Verified content by its id. This checks no entitlement.
    pub(crate) fn content(&self, id: u64) -> Result<(Hash, Content)> {
        self.tables().content(id)
    }

    /// How many distinct contents the store holds, in any view. Their ids count up from 0.
    pub(crate) fn content_count(&self) -> Result<u64> {
        Ok(self.tables().head()?.contents)
    }

    /// Like [`Self::content_count`], without the content of an imagined commit.
    pub(crate) fn stored_content_count(&self) -> Result<u64> {
        Ok(self.tables().committed(None).head()?.contents)
    }

    /// How many records the view's log holds.
    pub(crate) fn record_count(&self) -> u64 {
        self.commit().records.end
    }

    pub(crate) fn scope(&self) -> &Scope {
        &self.0.scope
    }

    pub(crate) fn store(&self) -> &Store {
        &self.0.store
    }

    /// Whether this view shows a commit that was never made.
    pub(crate) fn is_imagined(&self) -> bool {
        self.0.imagined
    }

    pub(crate) fn caches(&self) -> &Caches {
        &self.0.caches
    }

    pub(in crate::store) fn timeline(&self, address: &Address) -> Result<Arc<Timeline>> {
        self.resolver().timeline(self.tables(), address)
    }

    pub(in crate::store) fn tables(&self) -> &Tables {
        &self.0.tables
    }

    pub(in crate::store) fn resolver(&self) -> &Resolver {
        &self.0.resolver
    }

    pub(in crate::store) fn erasures(&self) -> &Erasures {
        &self.0.erasures
    }

    /// The commit of the last erasure, if there has been one.
    pub(crate) fn last_erasure(&self) -> Option<u64> {
        last_erasure(self.erasures())
    }

    pub(in crate::store) fn controls(&self) -> &Controls {
        &self.0.controls
    }

    /// The restrictions that apply to this view's reader.
    pub(in crate::store) fn restricted(&self) -> impl Iterator<Item = &Address> {
        let all = self.0.present.restrictions.iter();
        all.filter(|(_, labels)| !self.scope().access.allows(*labels)).map(|(address, _)| address)
    }

    /// The restrictions that apply to anyone in this view.
    pub(in crate::store) fn all_restrictions(&self) -> &BTreeMap<Address, Labels> {
        &self.0.present.restrictions
    }

    pub(in crate::store) fn commit(&self) -> &Commit {
        &self.0.commit
    }
}
