//! What has moved or changed around a playbook's reads since it was written.
//!
//! A playbook has no date. What stands for one is each time it was reaffirmed, its first run, and
//! the time at which its pins first held. A read that agrees with any of those needs no caution.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    model::{
        Address, Found, Instant, Passage, Read, Result, Scope, links::wording_with_lead_ins,
        wording,
    },
    store::{AsOf, Bearing, ContextChange, Reaffirmation, Vantage, View, locked, playbook_hash},
};

/// How many changes of one read's context are named.
const MAX_TOLD: usize = 5;
/// How far back the first sight of a pin's wording is sought.
const MAX_COMMITS: usize = 64;

/// A playbook, as far as it bears on cautions.
pub struct Watched<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// The holder, the citation and the start of the hash of each rule's pin.
    pub pins: Vec<(String, &'a str, &'a str)>,
}

/// What a caution is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// The paragraph that the playbook read has left this address.
    Moved,
    /// The same, for an earlier wording of the playbook, which may have been rewritten for it.
    MovedBefore,
    /// A rule pins the paragraph alone, and a lead-in has changed.
    LeadIn,
    Context,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Caution {
    pub concern: Concern,
    /// The citation that was read.
    pub read: String,
    pub valid: Instant,
    /// All that `says` names, besides that.
    pub names: Vec<Address>,
    pub says: String,
}

/// An earlier run that read an address.
#[derive(Clone)]
struct FirstRun {
    scope: Scope,
    valid: Instant,
    /// Whether its playbook was this one, comments and tests aside.
    is_same: bool,
}

#[derive(Default)]
struct Known {
    runs: HashMap<String, Arc<roaring::RoaringTreemap>>,
    firsts: HashMap<(String, Address), Option<FirstRun>>,
}

/// What a playbook's text declares.
fn declared(text: &str) -> Option<toml::Table> {
    let mut table: toml::Table = text.parse().ok()?;
    table.remove("test");
    Some(table)
}

impl View {
    pub(crate) fn cautions(&self, playbook: &Watched, reads: &[Read]) -> Result<Vec<Caution>> {
        let mut cautions = Vec::new();
        // A pin's check follows the read of its parameter.
        let mut passages = HashMap::new();
        for read in reads.iter().filter(|it| it.via != [Read::CONTEXT]) {
            passages.extend(read.passages().map(|it| (it.address.as_str(), it)));
            let Some(citation) = &read.get else { continue };
            let holder = read.via.last().and_then(|it| passages.get(it.as_str()).copied());
            let shown = read.found.first().or(read.nearest.as_ref()).filter(|_| holder.is_none());
            let Some(address) =
                shown.map(|it| it.address.clone()).or_else(|| citation.parse().ok())
            else {
                continue;
            };
            if !self.is_versioned_text(address.source())? {
                continue;
            }
            let pin = playbook
                .pins
                .iter()
                .find(|(holder, typed, _)| read.via == [holder.as_str()] && typed == citation)
                .map(|it| it.2);
            let mut baselines = Vec::new();
            let hash = playbook_hash(playbook.text).to_string();
            for it in self.statements::<Reaffirmation>("reaffirmation", &hash)?.into_iter().rev() {
                baselines.push((self.at_commit(it.commit)?.at(it.valid), true));
            }
            match holder {
                Some(parameter) => {
                    for basis in parameter.derived_from.iter().filter(|it| it.address == address) {
                        baselines.push((self.pinned_from(parameter, basis)?, true));
                    }
                }
                None => {
                    let first = self.first_run(playbook, &hash, &address)?;
                    if let Some(pin) = pin.filter(|_| first.as_ref().is_none_or(|it| !it.is_same)) {
                        baselines.extend(
                            self.first_held(&address, pin, read.valid)?.map(|it| (it, true)),
                        );
                    } else if let Some(FirstRun { scope, valid, is_same }) = first {
                        let as_of = AsOf::commit(scope.pin.commit)
                            .known(scope.known.min(self.scope().known));
                        baselines
                            .push((self.reopen(&as_of, &self.scope().access)?.at(valid), is_same));
                    }
                }
            }
            let mut found: Option<Vec<Caution>> = None;
            for (then, is_same) in baselines {
                let sighting = Sighting {
                    read,
                    citation,
                    address: &address,
                    pin,
                    is_parameter: holder.is_some(),
                    is_same,
                };
                match self.since(&then, &sighting)? {
                    Some(none) if none.is_empty() => {
                        found = None;
                        break;
                    }
                    some => found = found.or(some),
                }
            }
            cautions.extend(found.into_iter().flatten());
        }
        Ok(cautions)
    }

    /// The earliest run of this playbook, or else of its name, that read `address` and that the reader may see.
    fn first_run(
        &self,
        playbook: &Watched,
        hash: &str,
        address: &Address,
    ) -> Result<Option<FirstRun>> {
        let cache = self.caches().get::<Mutex<Known>>();
        let key = (hash.to_string(), address.clone());
        if let Some(first) = locked(&cache).firsts.get(&key) {
            return Ok(first.clone());
        }
        let readers = self.readers_of(address)?;
        let mut first = None;
        for subject in [hash, playbook.name].into_iter().filter(|_| !readers.is_empty()) {
            let kept = locked(&cache).runs.get(subject).cloned();
            let runs = kept.map_or_else(|| self.runs_of(subject).map(Arc::new), Ok)?;
            locked(&cache).runs.insert(subject.into(), runs.clone());
            for position in &readers & &*runs {
                let Some(sealed) =
                    self.record_at(position)?.filter(|it| it.recorded <= self.scope().known)
                else {
                    continue;
                };
                let record = &sealed.record;
                let is_asked = |it: &&Read| {
                    it.get.is_some()
                        && it.via != [Read::CONTEXT]
                        && it.found.iter().any(|found| found.address == *address)
                };
                if let (Some(read), Ok(scope)) =
                    (record.reads.iter().find(is_asked), Scope::deserialize(&record.body["scope"]))
                {
                    let text = record.body["playbook"]["source"].as_str().unwrap_or_default();
                    let is_same = subject == hash || declared(text) == declared(playbook.text);
                    first = Some(FirstRun { scope, valid: read.valid, is_same });
                    break;
                }
            }
            if first.is_some() {
                break;
            }
        }
        locked(&cache).firsts.insert(key, first.clone());
        Ok(first)
    }

    /// The earliest state of the store in which a rule's pin held at `valid`, or else any time at which it holds.
    fn first_held(&self, address: &Address, pin: &str, valid: Instant) -> Result<Option<Vantage>> {
        let holds = |at: &Vantage| -> Result<bool> {
            let passages = at.view.read(address, at.valid)?;
            let lead_ins =
                passages.first().map(|head| at.lead_ins(head)).transpose()?.unwrap_or_default();
            Ok(is_pinned(pin, &lead_ins, &passages))
        };
        let mut commits = self.changes_of(address.source(), MAX_COMMITS)?;
        commits.reverse();
        for commit in commits {
            let then = self.at_commit(commit)?.at(valid);
            if holds(&then)? {
                return Ok(Some(then));
            }
        }
        for period in self.periods(address)?.iter().rev() {
            let then = self.at(valid).at_instant(period.span.from);
            if holds(&then)? {
                return Ok(Some(then));
            }
        }
        Ok(None)
    }

    /// The cautions for one read against one earlier time. None if there was nothing at its address then.
    fn since(&self, then: &Vantage, sighting: &Sighting) -> Result<Option<Vec<Caution>>> {
        let Sighting { read, citation, address, pin, is_parameter, is_same } = *sighting;
        let now = self.at(read.valid);
        let old = then.view.read(address, then.valid)?;
        if old.is_empty() {
            return Ok(None);
        }
        let caution = |concern, names, says| Caution {
            concern,
            read: citation.into(),
            valid: read.valid,
            names,
            says,
        };
        let found = read.found.first();
        let passages = found.map_or(&[][..], |it: &Found| &it.passages);
        let went = self.follow(then, &now, address)?;
        if !went.contains(found.map_or(address, |it| &it.address)) {
            let places = Vec::from_iter(went.iter().map(Address::as_str)).join(" and ");
            let says = match went.is_empty() {
                true => format!(
                    "The paragraph that was at {address} is gone, and another has moved to its number."
                ),
                false => format!("The paragraph that was at {address} has moved to {places}."),
            };
            let concern = if is_same { Concern::Moved } else { Concern::MovedBefore };
            return Ok(Some(vec![caution(concern, went, says)]));
        }
        // A pin that fails says enough by itself.
        if !is_same
            || passages.is_empty()
            || pin.is_some_and(|pin| !is_pinned(pin, &read.lead_ins, passages))
        {
            return Ok(Some(Vec::new()));
        }
        let is_bare = pin.is_some_and(|pin| wording(passages).to_string().starts_with(pin));
        let mut changes = self.context_changes((then, &old), (&now, passages))?;
        changes.retain(|it| {
            it.bearing != Bearing::LeadIn || is_bare || pin.is_none() && !is_parameter
        });
        let others = changes.len().saturating_sub(MAX_TOLD);
        let mut cautions = Vec::from_iter(changes.into_iter().take(MAX_TOLD).map(|change| {
            let ContextChange { address: changed, bearing, through, why, .. } = change;
            let concern = if bearing == Bearing::LeadIn && is_bare {
                Concern::LeadIn
            } else {
                Concern::Context
            };
            let names = through.into_iter().skip(1).map(|(it, _)| it).chain([changed]).collect();
            caution(concern, names, format!("The context of {address} has changed: it {why}."))
        }));
        cautions.extend((others > 0).then(|| {
            caution(
                Concern::Context,
                Vec::new(),
                format!("{others} more paragraphs have changed in the context of {address}."),
            )
        }));
        Ok(Some(cautions))
    }
}

/// One read, as it is held against an earlier time.
struct Sighting<'a> {
    read: &'a Read,
    citation: &'a str,
    /// What the playbook or the parameter asks for.
    address: &'a Address,
    pin: Option<&'a str>,
    is_parameter: bool,
    is_same: bool,
}

/// Whether a rule's pin is on these words, with or without their lead-ins.
pub fn is_pinned(pin: &str, lead_ins: &[Passage], passages: &[Passage]) -> bool {
    [wording(passages), wording_with_lead_ins(lead_ins, passages)]
        .iter()
        .any(|hash| hash.to_string().starts_with(pin))
}
