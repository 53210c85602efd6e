//! Verifies runs and cases in the forms in which people pass them on: within a folder, or zipped.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    case::{self, CASE},
    findings::{Findings, Verification},
    rundir::{self, Inspection, MANIFEST, META},
};
use crate::model::Result;

/// How many folders may lie around a run or a case.
const MAX_WRAPPERS: usize = 4;

/// The runs and cases at or within `dir`.
fn held(dir: &Path, depth: usize) -> Vec<PathBuf> {
    if [CASE, META, MANIFEST, "provenance"].iter().any(|name| dir.join(name).exists()) {
        return vec![dir.into()];
    }
    let entries =
        fs::read_dir(dir).into_iter().flatten().flatten().filter(|_| depth < MAX_WRAPPERS);
    let folders = entries.filter(|it| {
        it.file_type().is_ok_and(|kind| kind.is_dir()) && it.file_name() != "__MACOSX"
    });
    let mut found = Vec::from_iter(folders.flat_map(|folder| held(&folder.path(), depth + 1)));
    found.sort();
    found
}

/// Checks the run or the case in a directory, or all those that it holds.
pub fn verify(inspection: &Inspection) -> Result<Verification> {
    let one = |dir: &Path| match dir.join(CASE).exists() && !dir.join(META).exists() {
        true => case::verify(dir, &inspection.trusted),
        false => Ok(rundir::inspect(&Inspection { dir: dir.into(), ..inspection.clone() })?.0),
    };
    match &held(&inspection.dir, 0)[..] {
        [] => one(&inspection.dir),
        [only] => one(only),
        several => {
            let mut found = Findings::default();
            found.subject.kind = Some("runs".into());
            for dir in several {
                let part = one(dir)?;
                (found.authenticity, found.signer) = (
                    part.authenticity,
                    part.signer.clone().filter(|_| !inspection.trusted.is_empty()),
                );
                found.absorb(
                    &dir.strip_prefix(&inspection.dir).unwrap_or(dir).to_string_lossy(),
                    part,
                );
            }
            Ok(found.finish())
        }
    }
}
