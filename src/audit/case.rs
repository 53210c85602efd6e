//! A whole case as one directory, for someone who has no store.

use std::{fs, path::Path};

use serde_json::{Map, json};

use super::{Affected, files::cannot_write, rundir, to_csv, totals};
use crate::{
    model::{Error, Result},
    store::View,
};

impl View {
    /// Writes `affected`, with the run directory of each decision and successor, to the new `dir`.
    /// `report` is the same list for people.
    pub(crate) fn export_case(
        &self,
        affected: &[Affected],
        report: &str,
        dir: &Path,
    ) -> Result<()> {
        if fs::read_dir(dir).map_or(dir.exists(), |mut entries| entries.next().is_some()) {
            return Err(Error::input(format!("{} is not empty", dir.display()))
                .with_hint("an export writes over nothing; name a new directory"));
        }
        let failed = |cause| cannot_write(dir, cause);
        let whole = std::path::absolute(dir).map_err(failed)?;
        let draft = rundir::draft(whole.parent().unwrap_or(&whole))?;
        let mut runs = Map::new();
        for entry in affected {
            let successors = entry.closings.iter().filter_map(|closing| closing.successor);
            for id in [entry.id].into_iter().chain(successors).map(|id| id.to_string()) {
                let sealed = self.decision_by_id(&id)?.sealed;
                let run = rundir::export(self, &sealed, &draft.path().join("runs"))?;
                let name = run.file_name().unwrap_or_default().to_string_lossy();
                runs.insert(id, format!("runs/{name}").into());
            }
        }
        let case = json!({"pin": self.pin(), "known": self.scope().known, "runs": runs});
        let impact = json!({"manifests": affected, "totals": totals(affected)});
        for (name, bytes) in [
            ("case.json", format!("{case:#}\n").into_bytes()),
            ("impact.json", format!("{impact:#}\n").into_bytes()),
            ("impact.csv", to_csv(affected)),
            ("report.txt", report.into()),
        ] {
            fs::write(draft.path().join(name), bytes).map_err(failed)?;
        }
        fs::rename(draft.path(), dir).map_err(failed)
    }
}
