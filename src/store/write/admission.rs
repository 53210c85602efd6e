//! Settles what each row and edition means before it is staged, and whether its writer may state it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{batch::Batch, validate};
use crate::{
    model::{
        Address, Commencement, Days, Edition, End, Error, Instant, Moment, Refusal, Result, Row,
        Starting, Zone, citation,
    },
    store::{disk::Table, read::View},
};

const MAX_RESPELLINGS_TOLD: usize = 3;

pub struct Admission {
    /// The writer's view, before the commit.
    before: View,
    recorded: Instant,
    zone: Option<Arc<Zone>>,
    sources: Option<Vec<String>>,
    guards_hidden: bool,
    /// The first spelling of each source that the batch gives paragraphs, by its key.
    spellings: BTreeMap<String, String>,
    /// The last source as typed, what it meant, and whether the store has it.
    last: Option<(String, String, bool)>,
    /// The sources that take the batch's zone.
    pub rezoned: BTreeSet<String>,
    /// What each name that was spelt otherwise came to.
    respelt: BTreeMap<String, String>,
}

impl Admission {
    pub fn new(before: View, batch: &Batch, recorded: Instant) -> Result<Self> {
        // The log's rules for a zone outrank this release's, so that all its days agree.
        let logged = |zone: &Zone| {
            Ok::<_, Error>(before.tables().zone_rules(&zone.name)?.unwrap_or_else(|| zone.clone()))
        };
        let mut admission = Self {
            zone: batch.zone.as_ref().map(logged).transpose()?.map(Arc::new),
            sources: batch.sources.clone(),
            guards_hidden: !batch.is_trial && before.scope().access.reader.is_some(),
            before,
            recorded,
            spellings: BTreeMap::new(),
            last: None,
            rezoned: BTreeSet::new(),
            respelt: BTreeMap::new(),
        };
        if batch.items.is_empty() {
            admission.zone_of("")?;
        }
        Ok(admission)
    }

    pub fn zone(&self) -> Option<&Zone> {
        self.zone.as_deref()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.respelt.iter().map(|(typed, meant)| format!("{typed} is taken to mean {meant}"))
    }

    pub fn row(&mut self, row: &mut Row) -> Result<()> {
        self.settle_row(row).map_err(|error| validate::at_row(error, row))
    }

    fn settle_row(&mut self, row: &mut Row) -> Result<()> {
        if let Some(address) = self.meant(&row.address, row.valid_from)? {
            self.note(row.address.as_str(), address.as_str());
            row.address = address;
        }
        self.check_source(row.address.source())?;
        if self.guards_hidden {
            let reach = if row.content.is_none() {
                self.before.family(&row.address)?
            } else {
                vec![row.address.clone()]
            };
            self.check_in_sight(&row.address, &reach)?;
        }
        if !row.derived_from.is_empty() {
            // Its basis may be in another zone, and is read on the same day there.
            let from = if row.days.from { Moment::Day } else { Moment::Exact }(row.valid_from);
            let valid = *row.pinned_at.get_or_insert(self.before.valid_time(from));
            if row.reaffirms {
                row.reaffirmed_at = self.before.reaffirmed_at(&row.address, valid)?;
            }
        }
        let end = if let End::At(end) = &mut row.valid_to { Some(end) } else { None };
        self.place(row.address.source(), row.days, (&mut row.valid_from, end, &mut row.published))?;
        validate::row(row, self.recorded)
    }

    pub fn edition(&mut self, edition: &mut Edition) -> Result<()> {
        self.settle_edition(edition)
            .map_err(|error| error.at(edition.place.as_ref().unwrap_or(&edition.source)))
    }

    fn settle_edition(&mut self, edition: &mut Edition) -> Result<()> {
        let typed = Address::clean_source(&edition.source)?;
        let (source, exists) = self.source(&typed)?;
        if !exists && let Some(paragraph) = self.cited(&typed, edition.effective)? {
            return Err(Error::input(format!("{typed} already means {paragraph}"))
                .with_hint("give the edition's source another name"));
        }
        self.note(&typed, &source);
        self.check_source(&source)?;
        let times = (&mut edition.effective, edition.valid_to.as_mut(), &mut edition.published);
        self.place(&source, edition.days, times)?;
        if let Some(zone) = self.zone_of(&source)? {
            for force in edition.paragraphs.iter_mut().flat_map(|it| &mut it.force) {
                force.from.iter_mut().chain(&mut force.to).for_each(|at| *at = zone.place(*at));
            }
        }
        let root = Address::join(&source, "");
        edition.source = source;
        validate::edition(edition, self.recorded)?;
        match (self.guards_hidden, edition.partial) {
            (false, _) => Ok(()),
            (true, false) => self.check_in_sight(&root, &self.before.family(&root)?),
            (true, true) => {
                let named =
                    edition.paragraphs.iter().map(|it| Address::join(root.source(), &it.id));
                self.check_in_sight(&root, &Vec::from_iter(named))
            }
        }
    }

    pub fn commencement(&mut self, commencement: &mut Commencement, days: Days) -> Result<()> {
        let Commencement { source, of, effective, published } = commencement;
        self.check_source(source)?;
        self.place(source, days, (effective, None, published))?;
        validate::published(*published, self.recorded)?;
        let reach = Address::join(source, if let Starting::Paragraph(id) = of { id } else { "" });
        match self.guards_hidden {
            true => self.check_in_sight(&reach, &self.before.family(&reach)?),
            false => Ok(()),
        }
    }

    fn note(&mut self, typed: &str, meant: &str) {
        if typed != meant && self.respelt.len() < MAX_RESPELLINGS_TOLD {
            self.respelt.insert(typed.into(), meant.into());
        }
    }

    /// The source that a name means, and whether the writer sees anything of it yet.
    fn source(&mut self, typed: &str) -> Result<(String, bool)> {
        if let Some((_, source, exists)) = self.last.as_ref().filter(|last| last.0 == typed) {
            return Ok((source.clone(), *exists));
        }
        let (source, exists) = match &self.before.sources_called(typed)?[..] {
            [] => (
                self.spellings.entry(citation::source_key(typed)).or_insert(typed.into()).clone(),
                false,
            ),
            [source, others @ ..] if others.iter().all(|other| other == source) => {
                (source.clone(), true)
            }
            several => {
                return Err(Error::input(format!("{typed:?} could mean {}", several.join(" or ")))
                    .with_hint("name one of them exactly"));
            }
        };
        self.last = Some((typed.into(), source.clone(), exists));
        Ok((source, exists))
    }

    /// What a name with no `#` would be taken for by a reader, if that is not the name itself.
    fn cited(&self, typed: &str, valid: Instant) -> Result<Option<Address>> {
        if self.before.commit().evidence == 0 {
            return Ok(None);
        }
        // Most are records such as `claim:17`, which nothing else is spelt like.
        let key = citation::source_key(typed);
        if !typed.contains([' ', ',', '§'])
            && !self.before.controls().aliases.contains_key(&key)
            && self
                .before
                .tables()
                .parts_under(Table::Sources, &[&key])?
                .iter()
                .all(|it| it == typed)
        {
            return Ok(None);
        }
        Ok(self.before.resolve(typed, valid)?.single(typed)?.filter(|it| it.as_str() != typed))
    }

    /// The address that a row means, if that is not the one written.
    fn meant(&mut self, address: &Address, valid: Instant) -> Result<Option<Address>> {
        let Some(paragraph) = address.paragraph() else {
            let cited = self.cited(address.as_str(), valid)?;
            let Some((source, number)) =
                address.as_str().split_once('§').filter(|_| cited.is_none())
            else {
                return Ok(cited);
            };
            let is_new = !self.before.shows(address)? && !source.trim().is_empty();
            return match is_new.then(|| self.source(source.trim())).transpose()? {
                Some((source, true)) => {
                    Ok(Some(Address::join(&source, &Address::clean_paragraph(number)?)))
                }
                _ => Ok(None),
            };
        };
        let (source, exists) = self.source(address.source())?;
        let mut meant = Address::join(&source, paragraph);
        if exists && self.before.tables().flags(meant.as_str())?.is_none() {
            match self.before.resolve(meant.as_str(), valid)?.single(meant.as_str())? {
                Some(old)
                    if citation::bare_number(old.key()) == citation::bare_number(paragraph) =>
                {
                    meant = old
                }
                Some(old) => {
                    return Err(Error::input(format!("{meant} is new, and as a citation it means {old}")).with_hint(
                        format!("write {old}; or, to add a paragraph beside it, load an edition with --partial"),
                    ));
                }
                None => {}
            }
        }
        Ok(Some(meant).filter(|meant| meant != address))
    }

    pub fn check_source(&self, source: &str) -> Result<()> {
        let Some(own) = &self.sources else { return Ok(()) };
        let covers = |own: &String| {
            own.strip_suffix('*').map_or(source == own, |start| source.starts_with(start))
        };
        if own.iter().any(covers) {
            return Ok(());
        }
        Err(Error::refused(Refusal::Forbidden, format!("this token may not load {source}")).with_hint(match own.is_empty() {
            true => "it has no sources; `knowable token create NAME --role write --source S` makes one that has".into(),
            false => format!("its sources are {}", own.join(", ")),
        }))
    }

    /// Refuses to state `stated` if the writer cannot read all that it would replace.
    fn check_in_sight(&self, stated: &Address, reach: &[Address]) -> Result<()> {
        for address in reach {
            for (_, entry) in self.before.timeline(address)?.stated() {
                if !self.before.may_see(address, &entry.labels)? {
                    let cause = format!(
                        "{stated} holds something that this writer may not read, and so may not replace"
                    );
                    return Err(Error::refused(Refusal::Forbidden, cause));
                }
            }
        }
        Ok(())
    }

    /// The zone of a source's days after this commit. The empty source gives the store's default.
    fn zone_of(&mut self, source: &str) -> Result<Option<Arc<Zone>>> {
        let Some(new) = self.zone.clone() else { return self.before.zone(source) };
        if self.rezoned.contains(source) {
            return Ok(Some(new));
        }
        let old = self.before.zone(source)?.map(|zone| zone.name.clone());
        if old.as_ref() == Some(&new.name) {
            return Ok(Some(new));
        }
        let old = old.unwrap_or("UTC".into());
        let (whose, is_loaded) = match source {
            "" => ("this store", self.before.commit().evidence > 0),
            _ => (source, self.before.as_owner()?.shows(&Address::join(source, ""))?),
        };
        // Days of two zones would leave hours between them in which the wrong version holds.
        if is_loaded && old != new.name {
            return Err(Error::input(format!("the days of {whose} are already in {old}")).with_hint(
                "state --zone with the first load of a source; to change it, `knowable retract` its loads and load them again",
            ));
        }
        self.rezoned.insert(source.into());
        Ok(Some(new))
    }

    /// Moves each plain date to the start of its day in its zone.
    fn place(
        &mut self,
        source: &str,
        days: Days,
        (from, to, published): (&mut Instant, Option<&mut Instant>, &mut Option<Instant>),
    ) -> Result<()> {
        if let Some(zone) = self.zone_of(source)? {
            for at in days.from.then_some(from).into_iter().chain(to.filter(|_| days.to)) {
                *at = zone.start_of(*at);
            }
        }
        // What is known is one axis for the whole store, so its days are the store's.
        if let Some(at) = published.as_mut().filter(|_| days.published) {
            *at = self.before.local_time("", *at)?;
        }
        Ok(())
    }
}
