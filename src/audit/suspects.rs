//! The decisions that changes may touch. The indexes give a superset, which is then examined.

use roaring::RoaringTreemap;

use super::{cores::on_every_core, examiner::Examiner, impact::Impact};
use crate::{
    model::{Result, Standing},
    store::{DecisionFilter, View},
};

impl View {
    /// The positions of the earlier records that `commit`, or else any commit, may have touched.
    fn within_reach(&self, commit: Option<u64>) -> Result<RoaringTreemap> {
        Ok(self.maybe_touched(commit)? | self.maybe_touched_in_context(commit)?)
    }

    /// The same for all the commits after `since`.
    pub(super) fn within_reach_since(&self, since: u64) -> Result<RoaringTreemap> {
        let mut positions = RoaringTreemap::new();
        for commit in self.evidence_commits_since(since)? {
            positions |= self.within_reach(Some(commit))?;
        }
        Ok(positions)
    }

    /// The positions of the visible decisions that `impact` may list.
    pub(super) fn suspects(&self, impact: &Impact) -> Result<RoaringTreemap> {
        impact.commit.iter().chain(&impact.since).try_for_each(|it| self.check_has_commit(*it))?;
        let mut behind = self.sealed_behind()?;
        let mut suspects = match (impact.since, impact.commit) {
            (Some(since), _) => {
                behind.remove_range(..self.end_of_commit(since)?);
                self.within_reach_since(since)?
            }
            (None, commit) => {
                // Only a run that read before that commit, and was sealed after it, can have missed it.
                if let Some(commit) = commit {
                    behind.remove_range(..self.end_of_commit(commit)?);
                }
                self.within_reach(commit)?
            }
        } | behind;
        if let Some(trial) = impact.trial.as_ref().filter(|_| impact.address.is_none()) {
            let playbook = Some(trial.name.clone());
            suspects |= self.decided(&DecisionFilter { playbook, ..DecisionFilter::default() })?;
        }
        if suspects.is_empty() {
            return Ok(suspects);
        }
        let suspects = self.with_citing(suspects)? & self.decided(&impact.decisions)?;
        Ok(if impact.open {
            self.standings()?.among(suspects, Standing::is_live)
        } else {
            suspects
        })
    }

    /// How many decisions `commit` touches, without making any again. None if more than `most`
    /// would have to be looked at.
    pub(crate) fn count_affected(&self, commit: u64, most: u64) -> Result<Option<usize>> {
        let impact = Impact::all().commit(commit);
        let suspects = self.suspects(&impact)?;
        if suspects.len() > most {
            return Ok(None);
        }
        let mut count = 0;
        let start = || Examiner::new(self, &impact);
        on_every_core(&suspects, start, Examiner::is_touched, |_, is| count += usize::from(is))?;
        Ok(Some(count))
    }
}
