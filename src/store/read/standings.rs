//! What has become of decisions: of one, from the records about it, and of many, from bitmaps.

use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

use super::{audience::erased_topics, records::Sealed, view::View};
use crate::{
    model::{Result, Standing},
    store::disk::{Table, decode, last_number},
};

/// For the decisions that have ever had this standing. Of several, the last in its order counts.
pub fn standing_topic(standing: Standing) -> String {
    format!("standing {standing}")
}

/// What a closing, a ruling or a regeneration made of a decision.
#[derive(Serialize, Deserialize)]
pub struct NewStanding {
    pub decision: u64,
    pub standing: Standing,
    /// Whether the decision had never had it before.
    pub is_first: bool,
    /// The decision that a closing names in its place.
    pub successor: Option<u64>,
}

/// The positions of the decisions that have each standing. Any other stands.
pub struct Standings([(Standing, RoaringTreemap); 4]);

impl Standings {
    pub fn of(&self, position: u64) -> Standing {
        let found = self.0.iter().find(|(_, positions)| positions.contains(position));
        found.map_or(Standing::Stands, |(standing, _)| *standing)
    }

    /// Those of `positions` whose standing is `wanted`.
    pub fn among(
        &self,
        mut positions: RoaringTreemap,
        wanted: impl Fn(Standing) -> bool,
    ) -> RoaringTreemap {
        let mut found = RoaringTreemap::new();
        for (standing, own) in &self.0 {
            if wanted(*standing) {
                found |= &positions & own;
            }
            positions -= own;
        }
        if wanted(Standing::Stands) { found | positions } else { found }
    }
}

impl View {
    /// A decision's standing, and the last commit that closed it or ruled on it. It is the same for
    /// every reader of the decision, even one who may not see why.
    pub(crate) fn standing(&self, decision: &Sealed) -> Result<(Standing, u64)> {
        let (mut standing, mut last) = (Standing::when_sealed(&decision.record), decision.commit);
        for (commit, later) in self.all_linking(&decision.id)? {
            if let Some(given) = Standing::given_by(&later, &decision.id) {
                (standing, last) = (standing.max(given), commit);
            }
        }
        // Nobody can be shown what they would be ruling on.
        let has_lapsed = standing == Standing::Waiting && decision.erased.is_some();
        Ok((if has_lapsed { Standing::Withdrawn } else { standing }, last))
    }

    /// The standing of every decision. This checks no entitlement.
    pub(crate) fn standings(&self) -> Result<Standings> {
        use Standing::{Resolved, Superseded, Waiting, Withdrawn};
        let mut all = [Withdrawn, Superseded, Resolved, Waiting].map(|it| (it, Default::default()));
        for (standing, positions) in &mut all {
            *positions = self.tables().readers(&standing_topic(*standing))?;
        }
        let mut all = Standings(all);
        for later in self.new_standings(self.record_count()) {
            let (_, later) = later?;
            let own = all.0.iter_mut().find(|(it, _)| *it == later.standing && later.is_first);
            own.map(|(_, positions)| positions.remove(later.decision));
        }
        let waiting = all.among(all.0[3].1.clone(), |it| it == Waiting);
        if !waiting.is_empty() && self.last_erasure().is_some() {
            let topics = self.erasures().keys().flat_map(erased_topics);
            let suspects = self.with_citing(self.filed_under(topics)? | self.erased_records()?)?;
            let owner = self.as_owner()?;
            for position in waiting & suspects {
                if owner.record_at(position)?.is_some_and(|it| it.erased.is_some()) {
                    all.0[0].1.insert(position);
                }
            }
        }
        Ok(all)
    }

    /// Each record from this position on that gave a decision a standing, in any view.
    pub(crate) fn new_standings(
        &self,
        first: u64,
    ) -> impl Iterator<Item = Result<(u64, NewStanding)>> + use<'_> {
        let later = self.tables().scan_from(Table::Standings, &[], &first.to_be_bytes());
        later.map(|pair| pair.and_then(|(key, it)| Ok((last_number(&key)?, decode(&it)?))))
    }

    /// The position of the decision that the record at `position` closed or ruled on.
    pub(crate) fn closed_by(&self, position: u64) -> Result<Option<u64>> {
        let given = self.tables().get_as(Table::Standings, &position.to_be_bytes())?;
        Ok(given.map(|it: NewStanding| it.decision))
    }
}
