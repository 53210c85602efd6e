//! Records that govern evidence without being any: grants, restrictions, retractions, aliases.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    model::{Address, Labels, Ranking, Result, citation},
    store::disk::{Table, Tables, decode},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Control {
    Grant {
        reader: String,
        labels: Labels,
    },
    Revoke {
        reader: String,
        labels: Labels,
    },
    /// Labels the whole history of an address and of all beneath it.
    Restrict {
        address: Address,
        labels: Labels,
    },
    /// Undoes a commit.
    Retract {
        commit: u64,
    },
    /// Another name that citations may use for a source.
    Alias {
        name: String,
        source: String,
    },
    /// Blocks the erasure of an address and of all beneath it.
    Hold {
        address: Address,
        reason: String,
    },
    Release {
        address: Address,
    },
    Erase(Erasure),
    /// How searches are ranked from this commit on.
    Rank(Ranking),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Erasure {
    /// What was asked for, and every address that it covered.
    pub address: Address,
    pub addresses: Vec<Address>,
    pub reason: String,
    /// All the labels of what was erased. A reader without them is not told of it.
    pub labels: Labels,
    /// The records that lost their bytes.
    pub positions: Vec<u64>,
    /// Who could see each address. The first release wrote none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<ErasedGroup>,
}

/// Erased addresses that the same readers could see. The change feed tells those readers, who may
/// hold a copy although they lack the labels of some other part of the erasure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErasedGroup {
    /// The first commit that gave them a version with these labels.
    pub commit: u64,
    pub labels: Labels,
    /// The addresses, once or still restricted, that they lay at or beneath.
    pub beneath: BTreeSet<Address>,
    pub addresses: Vec<Address>,
}

impl Erasure {
    /// Where none were written, only a reader with every label is told.
    pub fn groups(self) -> Vec<ErasedGroup> {
        let Self { addresses, labels, groups, .. } = self;
        match groups.is_empty() {
            true => vec![ErasedGroup { commit: 0, labels, beneath: BTreeSet::new(), addresses }],
            false => groups,
        }
    }
}

/// Each erased address, with the commit that last erased it and the labels that it had.
pub type Erasures = BTreeMap<Address, (u64, Labels)>;

/// The sum of the controls up to one commit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Controls {
    pub grants: BTreeMap<String, Labels>,
    pub restrictions: BTreeMap<Address, Labels>,
    pub retracted: BTreeSet<u64>,
    /// The commits that could have changed the restrictions.
    pub restricting: BTreeSet<u64>,
    pub holds: BTreeMap<Address, String>,
    pub erasures: Erasures,
    /// By source key.
    pub aliases: BTreeMap<String, String>,
    pub ranking: Ranking,
}

impl Controls {
    pub fn at(tables: &Tables, commit: u64) -> Result<Self> {
        let stored = tables.scan(Table::Controls, &[]);
        let stored = stored.map(|pair| decode::<(u64, Control)>(&pair?.1));
        let mut all = stored.collect::<Result<Vec<_>>>()?;
        all.retain(|(made, _)| *made <= commit);
        let mut sum = Self::default();
        // Latest first, since a retraction can itself be retracted.
        for (made, control) in all.iter().rev() {
            if let Control::Retract { commit } = control
                && !sum.retracted.contains(made)
            {
                sum.retracted.insert(*commit);
            }
        }
        for (made, control) in all {
            if matches!(control, Control::Restrict { .. } | Control::Retract { .. }) {
                sum.restricting.insert(made);
            }
            if let Control::Erase(Erasure { addresses, labels, .. }) = &control {
                for address in addresses {
                    let (commit, all) = sum.erasures.entry(address.clone()).or_default();
                    (*commit, *all) = (made, &*all | labels);
                }
            }
            if !sum.retracted.contains(&made) {
                sum.apply(control);
            }
        }
        Ok(sum)
    }

    pub fn apply(&mut self, control: Control) {
        match control {
            Control::Grant { reader, labels } => {
                self.grants.entry(reader).or_default().extend(labels);
            }
            Control::Revoke { reader, labels } => {
                self.grants.entry(reader).and_modify(|held| *held = &*held - &labels);
            }
            Control::Restrict { address, labels } => {
                self.restrictions.entry(address).or_default().extend(labels);
            }
            Control::Hold { address, reason } => drop(self.holds.insert(address, reason)),
            Control::Release { address } => drop(self.holds.remove(&address)),
            Control::Erase(_) => {}
            Control::Rank(ranking) => self.ranking = ranking,
            Control::Retract { commit } => drop(self.retracted.insert(commit)),
            Control::Alias { name, source } => {
                self.aliases.insert(citation::source_key(&name), source);
            }
        }
    }
}
