//! Whether the wording that a parameter pins still holds, and what it stood among when it was pinned.

use super::{context::ContextChange, vantage::Vantage, view::View};
use crate::{
    model::{
        Address, Basis, CitationsVersion, Found, Instant, Passage, Result,
        links::wording_with_lead_ins, wording,
    },
    store::log::StatedBy,
};

/// What is in force for a pin.
pub(crate) struct PinCheck {
    /// At its new number, if it has only been renumbered.
    pub found: Option<Found>,
    pub lead_ins: Vec<Passage>,
    pub holds: bool,
}

impl View {
    /// Whether pins are held to their lead-ins, as they were not in the first release.
    pub(crate) fn minds_context(&self) -> bool {
        self.read_method().citations != CitationsVersion::Keys
    }

    /// Where `parameter` stood when it pinned `basis`. Mending its text or its labels moves nothing.
    pub(crate) fn pinned_from(&self, parameter: &Passage, basis: &Basis) -> Result<Vantage> {
        let entries = self.resolver().entries(self.tables(), &parameter.address)?;
        let earlier = entries.iter().rev().skip_while(|it| it.stamp.commit > parameter.commit);
        let mut rows = earlier
            .filter_map(|entry| match entry.stated {
                StatedBy::Row(from, _) if from <= parameter.valid_from => Some((from, entry)),
                _ => None,
            })
            .peekable();
        while rows.next_if(|(_, it)| !it.derived_from.contains(basis)).is_some() {}
        let from = rows.peek().map_or(parameter.valid_from, |(from, _)| *from);
        let mut commit = parameter.commit;
        for (_, entry) in rows.filter(|(start, _)| *start == from) {
            let Some(content) = entry.content.filter(|_| entry.derived_from.contains(basis)) else {
                break;
            };
            let content = self.content(content)?.1;
            if content.data != parameter.data
                || content.data.is_none() && content.text != parameter.text
            {
                break;
            }
            commit = entry.stamp.commit;
        }
        // A parameter that starts on a day was read from what held on that day, in whatever zone.
        let is_day = self.local_time(parameter.address.source(), from.start_of_day())? == from;
        let next_day = from.end_of_day().next();
        let view = if commit == self.pin().commit { self.clone() } else { self.at_commit(commit)? };
        Ok(match self.local_time(parameter.address.source(), next_day)? == from {
            true => view.at(next_day),
            false if is_day => view.at(from.start_of_day()),
            false => view.at(from).at_instant(from),
        })
    }

    pub(crate) fn check_pin(
        &self,
        parameter: &Passage,
        basis: &Basis,
        valid: Instant,
    ) -> Result<PinCheck> {
        let is_pinned = |found: &Found| wording(&found.passages) == basis.wording;
        let found = self.find(&basis.address, valid)?;
        let holds = found.as_ref().is_some_and(is_pinned);
        let is_top = found.as_ref().and_then(Found::head).is_none_or(|it| it.parent.is_none());
        let mut check = PinCheck { found, lead_ins: Vec::new(), holds };
        if !self.minds_context() || basis.address.paragraph().is_none() || holds && is_top {
            return Ok(check);
        }
        let then = self.pinned_from(parameter, basis)?;
        let now = self.at(valid);
        let Some(old) = then.own(&basis.address)? else { return Ok(check) };
        // Only the very same words are followed, so that no likeness decides a replay.
        if !holds {
            for twin in now
                .source(basis.address.source())?
                .passages
                .iter()
                .filter(|it| it.says_the_same(&old))
            {
                let was_there = then.own(&twin.address)?.is_some_and(|it| it.says_the_same(&old));
                if let Some(found) =
                    self.find(&twin.address, valid)?.filter(|it| !was_there && is_pinned(it))
                {
                    check = PinCheck { found: Some(found), holds: true, ..check };
                    break;
                }
            }
        }
        if let Some(head) = check.found.as_ref().and_then(Found::head).filter(|_| check.holds) {
            check.lead_ins = now.lead_ins(head)?;
            check.holds = wording_with_lead_ins(&check.lead_ins, &[])
                == wording_with_lead_ins(&then.lead_ins(&old)?, &[]);
        }
        Ok(check)
    }

    /// Where the paragraph that `basis` pins is at `valid`, and what has changed in its context.
    pub(super) fn changes_around(
        &self,
        parameter: &Passage,
        basis: &Basis,
        valid: Instant,
    ) -> Result<(Address, Vec<ContextChange>)> {
        let then = self.pinned_from(parameter, basis)?;
        let now = self.at(valid);
        let mut reached = self.follow(&then, &now, &basis.address)?;
        let address = if reached.len() == 1 { reached.remove(0) } else { basis.address.clone() };
        let old = then.view.read(&basis.address, then.valid)?;
        let changes = self.context_changes((&then, &old), (&now, &self.read(&address, valid)?))?;
        Ok((address, changes))
    }

    /// What the pins of a row that reaffirms `address` should say, so that they differ from the old if its context does.
    pub(in crate::store) fn reaffirmed_at(
        &self,
        address: &Address,
        valid: Instant,
    ) -> Result<Option<u64>> {
        let Some(parameter) = self.own(address, valid)? else { return Ok(None) };
        for basis in &parameter.derived_from {
            if !self.changes_around(&parameter, basis, valid)?.1.is_empty() {
                return Ok(Some(self.pin().commit + 1));
            }
        }
        Ok(parameter.derived_from.iter().find_map(|basis| basis.reaffirmed))
    }
}
