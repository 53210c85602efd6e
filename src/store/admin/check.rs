//! Verifies the content, the tree and every derived table against the log.

use crate::{
    model::{ErrorKind, Result},
    store::disk::{File, Store, Table, Tables},
};

impl Store {
    /// One sentence for each fault found in the store's file.
    pub(crate) fn check_tables(&self) -> Result<Vec<String>> {
        let (stored, scratch) = (self.read()?, File::scratch()?);
        stored.check_layout()?;
        let mut faults = Vec::new();
        let mut note = |outcome: Result<Option<String>>| match outcome {
            // After one bad page, the file reads nothing more.
            Err(error) if error.kind() != ErrorKind::Damaged => {
                if faults.is_empty() {
                    Err(error)
                } else {
                    Ok(())
                }
            }
            outcome => {
                faults.extend(outcome.unwrap_or_else(|error| Some(error.to_string())));
                Ok(())
            }
        };
        // Rederiving verifies every content and recomputes the root of every commit.
        match stored.committed(Some(scratch.draft()?)).rederived() {
            Err(error) => note(Err(error))?,
            Ok(derived) => {
                for table in Table::ALL {
                    note(compare(table, &stored, &derived))?;
                }
            }
        }
        Ok(faults)
    }
}

fn compare(table: Table, stored: &Tables, derived: &Tables) -> Result<Option<String>> {
    let (mut found, mut agrees) = (stored.scan(table, &[]), true);
    for expected in derived.scan(table, &[]) {
        let (key, value) = expected?;
        // A scan walks the leaves alone; a lookup also needs the pages above them.
        agrees = stored.with(table, &key, |looked_up| Ok(looked_up == value))? == Some(true)
            && found.next().transpose()? == Some((key, value));
        if !agrees {
            break;
        }
    }
    Ok((!agrees || found.next().transpose()?.is_some()).then(|| match table {
        Table::Commits => "the log does not give the Merkle roots of its commits".into(),
        _ => format!("table {} does not agree with the log", table.name()),
    }))
}
