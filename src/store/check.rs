//! Verifies the content, the tree and every derived table against the log.

use super::{
    Store,
    tables::{Table, Tables},
};
use crate::model::{ErrorKind, Result};

impl Store {
    /// One sentence for each fault found.
    pub(crate) fn check(&self) -> Result<Vec<String>> {
        let stored = self.read()?;
        let mut faults = Vec::new();
        let mut note = |outcome: Result<Option<String>>| match outcome {
            Err(error) if error.kind() != ErrorKind::Damaged => Err(error),
            outcome => {
                faults.extend(outcome.unwrap_or_else(|error| Some(error.to_string())));
                Ok(())
            }
        };
        // Rederiving verifies every content and recomputes the root of every commit.
        match stored.rederived() {
            Err(error) => note(Err(error))?,
            Ok(derived) => {
                for table in Table::ALL.into_iter().filter(|table| table.is_derived()) {
                    note(compare(table, &stored, &derived))?;
                }
            }
        }
        Ok(faults)
    }
}

fn compare(table: Table, stored: &Tables, derived: &Tables) -> Result<Option<String>> {
    let expected = derived.scan(table, &[])?;
    let mut agrees = stored.scan(table, &[])? == expected;
    // A scan walks the leaves alone; a lookup also needs the pages above them.
    for (key, value) in &expected {
        agrees = agrees && stored.get(table, key)?.as_ref() == Some(value);
    }
    Ok((!agrees).then(|| match table {
        Table::Commits => "the log does not give the Merkle roots of its commits".into(),
        _ => format!("table {} does not agree with the log", table.name()),
    }))
}
