//! How an address has read over time, and who read it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{decisions::DecisionSummary, get::Miss, session::Session};
use crate::{
    audit::Impact,
    model::{Address, Instant, Passage, Result, Scope, joined_text},
    store::{AsOf, Descent, Period, Revision, View},
};

/// The request of [`history`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct HistoryRequest {
    /// An address or a citation.
    pub address: String,
}

/// The reply of [`history`].
#[derive(Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HistoryReply {
    /// What the citation means.
    pub address: Option<Address>,
    /// Each wording, along valid time.
    pub versions: Vec<Wording>,
    /// Every statement about the address itself, those since replaced too.
    pub assertions: Vec<Revision>,
    /// Each move, split or merge to or from the address, followed both ways.
    pub lineage: Vec<Descent>,
    /// Set if the citation means nothing.
    #[serde(flatten)]
    pub miss: Option<Miss>,
    #[serde(skip)]
    pub(crate) periods: Vec<Period>,
}

/// What an address and all beneath it said over one span.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Wording {
    /// When it came into force.
    pub valid_from: Instant,
    /// The first instant not covered.
    pub valid_to: Option<Instant>,
    /// The editions that stated it.
    pub editions: Vec<String>,
    /// Its text, with all beneath it.
    pub text: Option<String>,
    /// Its own data.
    pub data: Option<Value>,
}

/// Shows each wording that an address has had, and when it was in force.
pub fn history(session: &Session, request: HistoryRequest) -> Result<HistoryReply> {
    let view = session.view()?;
    let mut reply = HistoryReply::wordings(&view, &request.address)?;
    if let Some(address) = &reply.address {
        reply.assertions = view.revisions(address)?;
        reply.lineage = view.lineage_of(address)?;
    }
    Ok(reply)
}

impl HistoryReply {
    /// All but the assertions.
    pub(super) fn wordings(view: &View, citation: &str) -> Result<Self> {
        let Some(address) = view.resolve(citation, view.valid())?.single(citation)? else {
            return Ok(Self {
                miss: Some(Miss::new(view, citation, view.valid())?),
                ..Self::default()
            });
        };
        let periods = view.periods(&address)?;
        let in_force = periods.iter().filter(|period| !period.passages.is_empty());
        let versions = in_force.map(|Period { span, passages, editions }| Wording {
            valid_from: span.from,
            valid_to: span.end(),
            editions: editions.clone(),
            text: joined_text(passages),
            data: passages
                .first()
                .filter(|it| it.address == address)
                .and_then(|it| it.data.clone()),
        });
        Ok(Self {
            versions: versions.collect(),
            address: Some(address),
            periods,
            ..Self::default()
        })
    }
}

/// An address on both time axes.
pub(crate) struct Timeline {
    /// The latest states of knowledge that differ from the one before, oldest first.
    pub states: Vec<KnownState>,
    pub earlier_states: bool,
    /// Latest first.
    pub readings: Vec<Reading>,
    pub earlier_readings: bool,
}

/// How the address read along valid time, from one publication until the next.
pub(crate) struct KnownState {
    pub published: Instant,
    /// Whether its loader gave that date. If not, it is the time of the load.
    pub is_dated: bool,
    pub periods: Vec<Period>,
}

/// A decision, and the valid time at which it read the address.
pub(crate) struct Reading {
    pub decision: DecisionSummary,
    pub valid: Instant,
    /// The latest publication about the address that its view held.
    pub knew: Instant,
    /// Whether a change to the address touches it, and nobody has closed it.
    pub open: bool,
}

pub(crate) fn timeline(
    session: &Session,
    address: &Address,
    max_states: usize,
    max_readings: usize,
) -> Result<Timeline> {
    let view = session.view()?;
    let stated = view.publications(address)?;
    let times = BTreeSet::from_iter(stated.iter().map(|(at, _)| *at));
    let mut states = Vec::<KnownState>::new();
    for &published in times.iter().skip(times.len().saturating_sub(max_states)) {
        let then =
            view.reopen(&AsOf::pin(view.pin().clone()).known(published), &view.scope().access)?;
        let periods = then.periods(address)?;
        let alike = |(old, new): (&Period, &Period)| {
            old.span == new.span && Passage::all_say_the_same(&old.passages, &new.passages)
        };
        let before = states.last().map_or(&[][..], |it| &it.periods);
        let is_first_of_many = states.is_empty() && times.len() > max_states;
        if is_first_of_many
            || before.len() != periods.len()
            || !before.iter().zip(&periods).all(alike)
        {
            let is_dated = view.is_dated(&stated, published)?;
            states.push(KnownState { published, is_dated, periods });
        }
    }
    let mut readings = Vec::new();
    for position in view.readers_of(address)?.iter().rev() {
        let Some(decision) = view.decision_at(position)? else { continue };
        let read = decision.sealed.record.reads.iter().find(|read| {
            read.found.iter().any(|found| found.address == *address)
                || read.passages().any(|passage| passage.address == *address)
        });
        if let Some(valid) = read.map(|read| read.valid) {
            let Scope { pin, known, .. } = &decision.scope;
            let held = stated.iter().filter(|(at, commit)| at <= known && *commit <= pin.commit);
            let knew = held.map(|(at, _)| *at).max().unwrap_or(Instant::MIN);
            let mut impact = Impact::from(address).open();
            impact.decisions.id = Some(decision.sealed.id.to_string());
            let open = !view.impact(impact)?.is_empty();
            readings.push(Reading { decision: DecisionSummary::of(&decision), valid, knew, open });
        }
        if readings.len() > max_readings {
            break;
        }
    }
    let earlier_readings = readings.len() > max_readings;
    readings.truncate(max_readings);
    Ok(Timeline { states, earlier_states: times.len() > max_states, readings, earlier_readings })
}
