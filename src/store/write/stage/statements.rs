//! Staging what is stated of links, moves and starts.

use serde::Serialize;
use serde_json::Value;

use super::stager::Stager;
use crate::{
    model::{Commencement, Edition, Record, Result, Starting, links::StatedMoves},
    store::read::{Outstanding, stated_link},
};

impl Stager<'_> {
    /// Appends a record about `subject`, unless the last one says the same.
    pub(super) fn state(
        &mut self,
        kind: &str,
        subject: &str,
        body: &impl Serialize,
    ) -> Result<bool> {
        let record = Record::new(kind, body);
        let is_repeat = self.earlier(kind, subject)?.last() == Some(&record.body);
        if !is_repeat {
            self.log.append(&record)?;
        }
        Ok(!is_repeat)
    }

    fn earlier(&self, kind: &str, subject: &str) -> Result<Vec<Value>> {
        self.log.tables().stated(&stated_link(kind, subject), self.log.first(), &self.controls)
    }

    pub(super) fn moves(&mut self, mut moves: StatedMoves) -> Result<bool> {
        let editions = self.resolver.editions(self.log.tables(), &moves.source)?;
        let starting =
            editions.governing(moves.effective).filter(|it| it.effective == moves.effective);
        moves.arrived = starting.map_or(0, |edition| edition.stamp.commit);
        self.state("lineage", &moves.source, &moves)
    }

    pub(super) fn commencement(&mut self, commencement: &Commencement) -> Result<bool> {
        let editions = self.resolver.editions(self.log.tables(), &commencement.source)?;
        let is_repeat = match &commencement.of {
            Starting::Editions(was) => *was == commencement.effective,
            of => {
                editions.commencements.deciding(of).is_some_and(|old| {
                    old.body.effective == commencement.effective
                        && commencement.published.is_none_or(|at| at == old.stamp.published)
                }) || commencement.published.is_some() && editions.commencements.has(commencement)
            }
        };
        if !is_repeat {
            self.log.append(&Record::new("commencement", commencement))?;
            self.resolver.forget();
            self.outcome.candidates.commencement(&commencement.source);
        }
        Ok(!is_repeat)
    }

    pub(super) fn outstanding(&mut self, outstanding: Outstanding) -> Result<bool> {
        let is_same = |it: &Value| {
            it["notice"] == outstanding.notice
                && it["instructions"] == serde_json::json!(outstanding.instructions)
        };
        if self.earlier("unapplied", &outstanding.source)?.last().is_some_and(is_same) {
            return Ok(false);
        }
        self.state(
            "unapplied",
            &outstanding.source.clone(),
            &Outstanding { commit: self.number, ..outstanding },
        )
    }

    /// States an edition's map once, so that loading it again undoes no person's correction.
    pub(super) fn moves_of(&mut self, edition: &Edition) -> Result<bool> {
        let Edition { source, effective, moves, .. } = edition;
        let is_same = |it: &Value| {
            it["added"] == serde_json::json!(moves)
                && it["effective"] == serde_json::json!(effective)
        };
        if moves.is_empty() || self.earlier("lineage", source)?.iter().any(is_same) {
            return Ok(false);
        }
        self.moves(StatedMoves {
            source: source.clone(),
            effective: *effective,
            arrived: 0,
            added: moves.clone(),
            removed: Vec::new(),
        })
    }
}
