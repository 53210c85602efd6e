//! The records in which a publisher or a person states links and moves, or reaffirms a playbook.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::view::View;
use crate::{
    model::{Hash, Instant, Result},
    store::{
        disk::{Table, Tables, key, last_number},
        log::Controls,
    },
};

/// Says that a playbook has been checked against the evidence as it stood then.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reaffirmation {
    pub name: String,
    /// The hash of its text.
    pub playbook: Hash,
    pub commit: u64,
    pub valid: Instant,
}

/// The key in `Table::Links` of the records of one kind about a source, an edition or a playbook.
pub fn stated_link(kind: &str, subject: &str) -> String {
    format!("{kind} of {}", subject.replace('\0', " "))
}

impl Tables {
    /// The bodies of those records before position `end` that stand, oldest first.
    pub fn stated<T: DeserializeOwned>(
        &self,
        link: &str,
        end: u64,
        controls: &Controls,
    ) -> Result<Vec<T>> {
        let mut bodies = Vec::new();
        for pair in self.scan(Table::Links, &key(&[link])) {
            let position = last_number(&pair?.0)?;
            if position < end
                && !controls
                    .retracted
                    .contains(&self.find_commit(|it| it.records.start <= position)?.number)
            {
                bodies.push(self.record(position)?.1.body()?);
            }
        }
        Ok(bodies)
    }
}

impl View {
    /// This checks no entitlement: a link or a move shows only where both its ends do.
    pub(crate) fn statements<T: DeserializeOwned>(
        &self,
        kind: &str,
        subject: &str,
    ) -> Result<Vec<T>> {
        self.tables().stated(&stated_link(kind, subject), self.record_count(), self.controls())
    }
}
