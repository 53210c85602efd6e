//! What is known and not yet in force, and what each change will make `STALE`.

use std::{collections::BTreeSet, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{run::PlaybookRef, session::Session};
use crate::{
    decide::playbook::Playbook,
    inquiry::{Evidence, is_pinned},
    model::{Address, Instant, Moment, Result},
    rules::{RulePin, Step, feel::Scope},
    store::{Upcoming, View},
};

/// The request of [`upcoming`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct UpcomingRequest {
    /// Only changes at or beneath this address or citation.
    pub address: Option<String>,
    /// Only changes up to and on this date.
    pub until: Option<String>,
    /// Playbooks to check, besides those that are offered or have run.
    #[serde(default)]
    pub playbooks: Vec<PlaybookRef>,
}

/// The reply of [`upcoming`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UpcomingReply {
    /// By date and source. Those with no date yet come last.
    pub changes: Vec<Coming>,
    /// The playbooks that rest on wording which has changed already. Empty if an address is given.
    pub already_stale: Vec<StalePlaybook>,
}

/// One source's change at one time.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Coming {
    /// When it takes effect. Null if no day has been fixed.
    pub effective: Option<Instant>,
    /// The source.
    pub source: String,
    /// That time as a day of the source's zone, if it is the start of one.
    pub day: Option<String>,
    /// What changes.
    #[serde(flatten)]
    pub what: Upcoming,
    /// The parameters that it makes `STALE`.
    pub stale_parameters: Vec<Address>,
    /// The playbooks that will abstain because of it.
    pub stale_playbooks: Vec<StalePlaybook>,
}

/// A playbook that a change stops.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StalePlaybook {
    /// Its name.
    pub playbook: String,
    /// What of it rests on the old wording.
    pub why: String,
}

/// A playbook, with the citations that it always reads and those that its last run read.
struct Watched {
    playbook: Arc<Playbook>,
    citations: BTreeSet<String>,
}

/// Lists what takes effect after the session's valid time.
pub fn upcoming(session: &Session, request: UpcomingRequest) -> Result<UpcomingReply> {
    let view = session.view()?;
    let within = request.address.map(|it| view.locate(&it)).transpose()?;
    let until = session.times.read("until", &request.until)?;
    let outlook = view.outlook(within.as_ref())?;
    let playbooks = match within.is_some() && outlook.changes.is_empty() {
        true => Vec::new(),
        false => watched(session, &view, &request.playbooks)?,
    };
    let mut changes = Vec::new();
    for ((effective, source), what) in outlook.changes {
        let end = until.map(|it| view.local_time(&source, it.end())).transpose()?;
        if end.is_some_and(|end| effective.is_none_or(|at| at >= end)) {
            continue;
        }
        let mut change = Coming {
            effective,
            day: effective.map(|at| day_of(&view, &source, at)).transpose()?,
            source,
            what,
            stale_parameters: Vec::new(),
            stale_playbooks: Vec::new(),
        };
        if let Some(at) = effective {
            let sides = [at.previous(), at].map(|it| view.valid_time(Moment::Exact(it)));
            let threshold = Threshold { view: &view, source: &change.source, sides };
            for parameter in &outlook.parameters {
                if threshold.makes_stale(parameter.as_str())? {
                    change.stale_parameters.push(parameter.clone());
                }
            }
            for watched in &playbooks {
                change.stale_playbooks.extend(threshold.stops(watched)?);
            }
        }
        changes.push(change);
    }
    changes.sort_by_key(|change| change.effective.is_none());
    let mut already_stale = Vec::new();
    for watched in playbooks.iter().filter(|_| within.is_none()) {
        already_stale.extend(watched.stale(watched.outdated(&view)?));
    }
    Ok(UpcomingReply { changes, already_stale })
}

impl Watched {
    /// Each rule's id, with wording that it encodes.
    fn pins(&self) -> impl Iterator<Item = (&str, &RulePin)> {
        let rules = self.playbook.with_callees().into_iter().flat_map(|it| &it.rules);
        rules.flat_map(|rule| rule.encodes.iter().map(|pin| (rule.id.as_str(), pin)))
    }

    /// What of it rests on wording that is no longer in force.
    fn outdated(&self, view: &View) -> Result<Vec<String>> {
        let mut causes = Vec::new();
        for (rule, pin) in self.pins().filter(|(_, pin)| pin.wording.is_some()) {
            if !holds(view, pin, view.valid())? {
                causes.push(format!("rule {rule} encodes other wording of {}", pin.address));
            }
        }
        for citation in &self.citations {
            if !view.inquiry().get(citation, view.valid())?.stale.is_empty() {
                causes.push(format!("it reads {citation}, which is STALE"));
            }
        }
        Ok(causes)
    }

    fn stale(&self, causes: Vec<String>) -> impl Iterator<Item = StalePlaybook> {
        causes.into_iter().map(|why| StalePlaybook { playbook: self.playbook.name.clone(), why })
    }
}

/// Whether the wording that `pin` names is in force at `valid`.
fn holds(view: &View, pin: &RulePin, valid: Instant) -> Result<bool> {
    let read = view.inquiry().basis("rule", &pin.address, valid)?;
    let found = read.found.first().zip(pin.wording.as_ref());
    Ok(found.is_some_and(|(found, wording)| is_pinned(wording, &read.lead_ins, &found.passages)))
}

fn day_of(view: &View, source: &str, at: Instant) -> Result<String> {
    for day in [at.start_of_day(), at.end_of_day().next()] {
        if view.local_time(source, day)? == at {
            return Ok(day.brief());
        }
    }
    Ok(at.brief())
}

fn watched(session: &Session, view: &View, given: &[PlaybookRef]) -> Result<Vec<Watched>> {
    let runs = view.latest_runs()?;
    let mut playbooks = given.iter().map(|it| it.find(session)).collect::<Result<Vec<_>>>()?;
    playbooks.extend(session.offered().playbooks.iter().cloned());
    let sealed = runs.values().filter_map(|run| run.body["playbook"]["source"].as_str());
    playbooks.extend(sealed.filter_map(|text| Playbook::parse(text).ok()).map(Arc::new));
    let mut names = BTreeSet::new();
    playbooks.retain(|playbook| names.insert(playbook.name.clone()));
    let watch = |playbook: Arc<Playbook>| {
        let constant =
            playbook.with_callees().into_iter().flat_map(|it| &it.steps).filter_map(Step::reads);
        let constant = constant
            .filter(|it| it.top.is_none())
            .filter_map(|it| it.target.text(&Scope::default()).ok());
        let run =
            runs.get(&playbook.name).filter(|it| it.body["playbook"]["source"] == playbook.source);
        let reads = run.into_iter().flat_map(|run| &run.reads).filter(|it| it.via.is_empty());
        Watched {
            citations: constant.chain(reads.filter_map(|it| it.get.clone())).collect(),
            playbook,
        }
    };
    Ok(playbooks.into_iter().map(watch).collect())
}

/// One source's change, with the valid times just before it and at it.
struct Threshold<'a> {
    view: &'a View,
    source: &'a str,
    sides: [Instant; 2],
}

impl Threshold<'_> {
    fn makes_stale(&self, citation: &str) -> Result<bool> {
        let [before, after] = self.sides.map(|at| self.view.inquiry().get(citation, at));
        let (before, after) = (before?, after?);
        Ok(after.stale.iter().any(|it| it.source() == self.source && !before.stale.contains(it)))
    }

    fn stops(&self, watched: &Watched) -> Result<Vec<StalePlaybook>> {
        let [before, after] = self.sides;
        let mut causes = Vec::new();
        for (rule, pin) in watched.pins() {
            if self.is_read_by(&pin.address)?
                && holds(self.view, pin, before)?
                && !holds(self.view, pin, after)?
            {
                causes.push(format!("rule {rule} encodes {}", pin.address));
            }
        }
        for citation in &watched.citations {
            if self.makes_stale(citation)? {
                causes.push(format!("it reads {citation}, which goes STALE"));
            } else if self.is_read_by(citation)? {
                causes.extend(self.loss(citation)?);
            }
        }
        Ok(watched.stale(causes).collect())
    }

    /// Whether `citation` means something of this source before the change.
    fn is_read_by(&self, citation: &str) -> Result<bool> {
        let read = self.view.ask(citation, self.sides[0])?;
        Ok(read.found.iter().any(|it| it.address.source() == self.source))
    }

    /// Says so if what `citation` meant ends, or leaves its number.
    fn loss(&self, citation: &str) -> Result<Option<String>> {
        let [before, after] = self.sides.map(|at| self.view.at(at));
        let Some(old) = self.view.ask(citation, before.valid)?.found.pop() else { return Ok(None) };
        let went = match old.head().and(old.address.paragraph()) {
            Some(_) => self.view.follow(&before, &after, &old.address)?,
            None => Vec::new(),
        };
        Ok(match went.first() {
            Some(to) if !went.contains(&old.address) => {
                Some(format!("it reads {citation}, which moves to {to}"))
            }
            _ if self.view.ask(citation, after.valid)?.found.is_empty() => {
                Some(format!("it reads {citation}, which ends"))
            }
            _ => None,
        })
    }
}
