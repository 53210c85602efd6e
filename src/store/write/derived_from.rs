//! The wording that a batch's parameters pin.
//!
//! A row may pin wording that comes later in its batch. So the batch is staged once to learn what
//! is wanted, the pins are read from that state, and it is staged again.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use super::validate;
use crate::{
    model::{Address, Basis, Error, Found, Instant, Result, Row, wording},
    store::read::View,
};

#[derive(Default)]
pub struct Pins {
    /// The rows that want any, without their content.
    wanting: Vec<Row>,
    /// By citation and valid time: the pin, and the addresses that it covers.
    found: BTreeMap<(String, Instant), (Basis, Vec<Address>)>,
    /// The parameters that were loaded again unchanged, and kept a pin on other wording.
    pub kept: BTreeSet<Address>,
}

fn read_at(row: &Row) -> Instant {
    row.pinned_at.unwrap_or(row.valid_from)
}

impl Pins {
    /// The pins of `row`, as far as they are known.
    pub fn of(&mut self, row: &Row) -> Result<Vec<Basis>> {
        if row.derived_from.is_empty() {
            return Ok(row.kept_pins.clone());
        }
        if self.found.is_empty() {
            self.wanting.push(Row { content: None, ..row.clone() });
            return Ok(Vec::new());
        }
        let pin = |citation: &String| {
            let changed = || Error::input("the file changed while it was being loaded");
            let (basis, covered) =
                self.found.get(&(citation.clone(), read_at(row))).ok_or_else(changed)?;
            match covered.contains(&row.address) {
                true => {
                    Err(Error::input(format!("derived_from: {citation} holds this row itself")))
                }
                false => Ok(Basis { reaffirmed: row.reaffirmed_at, ..basis.clone() }),
            }
        };
        row.derived_from
            .iter()
            .map(pin)
            .collect::<Result<_>>()
            .map_err(|it| validate::at_row(it, row))
    }

    pub fn warning(&self) -> Option<String> {
        let (first, others) = (self.kept.first()?, self.kept.len() - 1);
        let others = if others > 0 { format!(", like {others} more") } else { String::new() };
        Some(format!(
            "{first} is unchanged and so stays STALE{others}; check it against the new wording, then correct or reaffirm it"
        ))
    }

    pub fn are_wanted(&self) -> bool {
        !self.wanting.is_empty()
    }

    pub fn read(&mut self, view: &View) -> Result<()> {
        for row in std::mem::take(&mut self.wanting) {
            for citation in &row.derived_from {
                if let Entry::Vacant(slot) = self.found.entry((citation.clone(), read_at(&row))) {
                    let found = view.basis_of(citation, read_at(&row));
                    let Found { address, passages, .. } =
                        found.map_err(|it| validate::at_row(it, &row))?;
                    let basis = Basis { wording: wording(&passages), address, reaffirmed: None };
                    slot.insert((basis, passages.into_iter().map(|it| it.address).collect()));
                }
            }
        }
        Ok(())
    }
}

impl View {
    /// What a row that starts at `from` pins when it is derived from `citation`.
    fn basis_of(&self, citation: &str, from: Instant) -> Result<Found> {
        let address = self.resolve(citation, from)?.single(citation)?;
        let found = address.map(|address| self.find(&address, from));
        found.transpose()?.flatten().ok_or_else(|| {
            let from = from.brief();
            Error::input(format!("derived_from: nothing is in force at {citation} on {from}"))
                .with_hint("load the text that the parameter was read from first")
        })
    }
}
