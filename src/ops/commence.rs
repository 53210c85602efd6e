//! Starts that are stated apart from the text: of a provision, an edition or an instruction.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    load::{LoadReply, commit},
    session::{Session, Why},
};
use crate::{
    ingest::{self, Start, notice::INSTRUCTIONS_APART},
    model::{Address, Commencement, Days, Error, Instant, Moment, NoticeKind, Result, Starting},
    store::{NoticeRow, Resolution, View},
};

/// The request of [`commence`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CommenceRequest {
    /// Addresses or citations, each with all beneath it.
    #[serde(default)]
    pub addresses: Vec<String>,
    /// Their first day in force.
    pub effective: Option<String>,
    /// In place of those two, a table with a provision and a date on each line.
    #[serde(skip)]
    pub table: Option<PathBuf>,
    /// The source of citations that name none.
    pub source: Option<String>,
    /// Correct the effective date of this edition of the source, named or given by its old date.
    pub edition: Option<String>,
    /// Date what this notice does to the addresses, and leave the earlier wording in force until then.
    pub notice: Option<String>,
    /// Only these instructions of the notice, and those beneath them.
    #[serde(default)]
    pub instructions: Vec<String>,
    /// Date the provisions themselves, although a notice has reworded them.
    #[serde(default)]
    pub provision: bool,
    /// When the date became knowable. The default is now.
    pub published: Option<String>,
    /// Show what would change, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// The reply of [`commence`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CommenceReply {
    /// What the commit did.
    #[serde(flatten)]
    pub load: LoadReply,
    /// Each thing that was dated.
    pub starts: Vec<Started>,
}

/// A provision, an edition or an instruction, and its start.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Started {
    /// What it is, in words.
    pub what: String,
    /// When it starts, as that was given.
    pub effective: Instant,
}

/// Gives provisions a start of their own, or corrects that of an edition or an instruction.
pub fn commence(session: &Session, request: CommenceRequest) -> Result<CommenceReply> {
    session.present()?;
    let kinds = [request.edition.is_some(), request.notice.is_some(), request.provision];
    if kinds.iter().filter(|it| **it).count() > 1 {
        return Err(Error::input("give at most one of `edition`, `notice` and `provision`"));
    }
    if request.notice.is_none() && !request.instructions.is_empty() {
        return Err(Error::input("an instruction needs its `notice`"));
    }
    let (starts, warnings) = request.starts(session)?;
    let mut batch = session.batch(request.why.clone());
    let mut dated = BTreeMap::new();
    let mut started = Vec::new();
    for start in starts {
        let placed = |error: Error| start.place.iter().fold(error, Error::at);
        let moment = if start.days.from { Moment::Day } else { Moment::Exact }(start.effective);
        let view = session.present_at(Some(moment))?;
        for (source, of) in request.subjects(session, &view, &start).map_err(placed)? {
            let what = describe(&source, &of);
            match dated.insert((what.clone(), start.published), start.effective) {
                Some(other) if other == start.effective => continue,
                Some(other) => {
                    return Err(placed(Error::input(format!(
                        "{what} is already given the start {}",
                        other.brief()
                    ))));
                }
                None => started.push(Started { what, effective: start.effective }),
            }
            let Start { effective, published, days, .. } = start;
            batch = batch.commencement(Commencement { source, of, effective, published }, days);
        }
    }
    let mut load = commit(session, batch, request.dry_run)?;
    load.warnings.extend(warnings);
    Ok(CommenceReply { load, starts: started })
}

fn describe(source: &str, of: &Starting) -> String {
    match of {
        Starting::Paragraph(id) => Address::join(source, id).to_string(),
        Starting::Editions(was) => format!("the edition of {source} from {}", was.brief()),
        Starting::Instruction(name) => name.clone(),
    }
}

impl CommenceRequest {
    fn starts(&self, session: &Session) -> Result<(Vec<Start>, Vec<String>)> {
        let effective = session.times.read("effective", &self.effective)?;
        let (mut starts, warnings) = match (&self.table, &self.addresses[..], effective) {
            (Some(table), [], None) => {
                let options =
                    ingest::Options { date_order: session.times.date_order, ..Default::default() };
                ingest::read_commencements(table, &options)?
            }
            (None, [_, ..], Some(effective)) => {
                let start = |citation: &String| Start {
                    citation: citation.clone(),
                    source: None,
                    effective: effective.start(),
                    published: None,
                    days: Days { from: effective.is_day(), ..Days::default() },
                    place: None,
                };
                (self.addresses.iter().map(start).collect(), Vec::new())
            }
            _ => return Err(Error::input("give either addresses and `effective`, or a table")),
        };
        if let Some(published) = session.times.read("published", &self.published)? {
            for start in starts.iter_mut().filter(|it| it.published.is_none()) {
                start.published = Some(published.start());
                start.days.published = published.is_day();
            }
        }
        Ok((starts, warnings))
    }

    /// What one start dates, each with its source.
    fn subjects(
        &self,
        session: &Session,
        view: &View,
        start: &Start,
    ) -> Result<Vec<(String, Starting)>> {
        let citation = match start.source.as_ref().or(self.source.as_ref()) {
            Some(source)
                if view.cited_source(&start.citation)?.is_none()
                    && view.sources_called(&start.citation)?.is_empty() =>
            {
                format!("{source} {}", start.citation)
            }
            _ => start.citation.clone(),
        };
        let addresses = match view.resolve(&citation, view.valid())? {
            Resolution::Range(addresses) => addresses,
            _ => vec![view.locate(&citation)?],
        };
        let mut subjects = Vec::new();
        for address in addresses {
            let effective = view.local_time(address.source(), view.valid())?;
            let dated = match (&self.edition, &self.notice) {
                (Some(edition), _) => {
                    vec![edition_called(session, view, &address, edition, effective)?]
                }
                (_, Some(notice)) => self.instructions_of(view, &address, notice, effective)?,
                _ => vec![self.provision_at(view, &address, effective)?],
            };
            subjects.extend(dated.into_iter().map(|of| (address.source().to_string(), of)));
        }
        Ok(subjects)
    }

    fn provision_at(&self, view: &View, address: &Address, effective: Instant) -> Result<Starting> {
        // Dating the provision would take its earlier wording out of force too.
        let is_in_doubt = !self.provision
            && !view.is_commenced(address)?
            && !view
                .read(address, view.valid_time(Moment::Exact(effective.previous())))?
                .is_empty();
        let rows = if is_in_doubt { view.notice_rows(address)? } else { Vec::new() };
        let is_new = rows.iter().any(|it| it.address == *address && !it.rewords);
        if let Some(row) = rows.iter().find(|it| it.kind == NoticeKind::Amendment && !is_new) {
            return Err(Error::input(format!(
                "{address} is amended by {}, so the date could be that of the amendment or of the provision",
                row.instruction
            ))
            .with_hint("add --notice NAME to date the amendment, or --provision to date the provision itself"));
        }
        Ok(Starting::Paragraph(address.key().into()))
    }

    fn instructions_of(
        &self,
        view: &View,
        address: &Address,
        notice: &str,
        effective: Instant,
    ) -> Result<Vec<Starting>> {
        let mut rows = view.notice_rows(&Address::join(address.source(), ""))?;
        rows.retain(|it| it.kind == NoticeKind::Amendment);
        let is_asked = |name: &str| {
            let is_within = |asked: &String| {
                name.strip_prefix(asked.as_str())
                    .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
            };
            self.instructions.is_empty() || self.instructions.iter().any(is_within)
        };
        let mut names = BTreeSet::new();
        for row in &rows {
            let Some(own) = row.instruction.strip_prefix(&format!("{notice}, ")) else { continue };
            let asked = own.split(INSTRUCTIONS_APART).filter(|it| is_asked(it)).count();
            if asked == 0 || !view.lies_at_or_beneath(&row.address, address)? {
                continue;
            }
            if asked < own.split(INSTRUCTIONS_APART).count() {
                return Err(in_the_way(row, "they change it together"));
            }
            names.insert(&row.instruction);
        }
        if names.is_empty() {
            return Err(Error::input(format!("no such instruction of {notice} amends {address}"))
                .with_hint(
                    "`knowable history` names the notice and the instruction behind each wording",
                ));
        }
        let parts = |name: &'_ String| {
            Vec::from_iter(
                name.strip_prefix(&format!("{notice}, "))
                    .into_iter()
                    .flat_map(|it| it.split(INSTRUCTIONS_APART))
                    .map(String::from),
            )
        };
        let moved = BTreeSet::from_iter(names.iter().flat_map(|it| parts(it)));
        for row in &rows {
            if names.contains(&row.instruction) {
                check_may_move(view, row, effective)?;
            } else if parts(&row.instruction).iter().any(|it| moved.contains(it)) {
                return Err(in_the_way(row, "they change it together"));
            }
        }
        Ok(names.into_iter().cloned().map(Starting::Instruction).collect())
    }
}

fn in_the_way(row: &NoticeRow, cause: &str) -> Error {
    Error::input(format!(
        "{} cannot be given that start at {}: {cause}",
        row.instruction, row.address
    ))
    .with_hint("retract the notice, and apply its operations with a `from` for each")
}

/// A row holds its whole paragraph, so it cannot pass another change to that paragraph.
fn check_may_move(view: &View, row: &NoticeRow, effective: Instant) -> Result<()> {
    let passed = row.from.min(effective).next()..=row.from.max(effective);
    let starts = view.revisions(&row.address)?.into_iter().map(|it| it.valid_from);
    let mut others = starts.filter(|at| *at != row.from && passed.contains(at));
    others.next().map_or(Ok(()), |at| {
        Err(in_the_way(row, &format!("it has another wording from {}", at.brief())))
    })
}

fn edition_called(
    session: &Session,
    view: &View,
    address: &Address,
    typed: &str,
    effective: Instant,
) -> Result<Starting> {
    let source = address.source();
    if address.paragraph().is_some() {
        return Err(Error::input(format!(
            "an edition is of all of {source}, and not of {address}"
        )));
    }
    let editions = view.editions(source)?;
    let named = editions.iter().filter(|it| it.edition.as_deref() == Some(typed));
    let mut dates = BTreeSet::from_iter(named.map(|it| it.effective));
    if let Ok(Some(day)) = session.times.read("edition", &Some(typed.into()))
        && dates.is_empty()
    {
        let at = view.local_time(source, view.valid_time(day))?;
        dates.extend(editions.iter().map(|it| it.effective).filter(|it| *it == at));
    }
    let hint =
        format!("`knowable ls` lists the editions of {source}; one can be given by its date");
    match Vec::from_iter(dates)[..] {
        [] => Err(Error::input(format!("{source} has no edition {typed}")).with_hint(hint)),
        [was] if was != effective && editions.iter().any(|it| it.effective == effective) => Err(
            Error::input(format!("another edition of {source} starts on {}", effective.brief()))
                .with_hint(
                    "the two would correct each other; `knowable retract` the one that is wrong",
                ),
        ),
        [was] => Ok(Starting::Editions(was)),
        _ => Err(Error::input(format!("{source} has editions called {typed} on several dates"))
            .with_hint(hint)),
    }
}
