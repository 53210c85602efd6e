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

/// The files of a zip archive, in a directory that goes when it is dropped. None for any other file.
#[cfg(feature = "documents")]
pub fn unzipped(path: &Path) -> Result<Option<tempfile::TempDir>> {
    use std::io::{self, Read, Seek};

    use crate::model::Error;

    const MAX_ENTRIES: usize = 1_000_000;
    const MAX_BYTES: u64 = 8 << 30;
    let unpack = || -> io::Result<_> {
        let (mut file, mut start) = (fs::File::open(path)?, [0; 2]);
        if !file.metadata()?.is_file() || file.read_exact(&mut start).is_err() || start != *b"PK" {
            return Ok(None);
        }
        file.rewind()?;
        let (mut zip, dir) =
            (zip::ZipArchive::new(io::BufReader::new(file))?, tempfile::tempdir()?);
        let too_large = || io::Error::other("it holds more than a million files or 8 GiB");
        if zip.len() > MAX_ENTRIES
            || zip.decompressed_size().is_some_and(|size| size > MAX_BYTES.into())
        {
            return Err(too_large());
        }
        // The directory may be open to others, and the files hold evidence.
        let (root, mut left) = (dir.path().join("unzipped"), MAX_BYTES);
        crate::store::create_private_dir(&root)?;
        for index in 0..zip.len() {
            let entry = zip.by_index(index)?;
            let name = entry
                .enclosed_name()
                .ok_or_else(|| io::Error::other("a path in it leads outside"))?;
            if !entry.is_dir() {
                let target = root.join(name);
                fs::create_dir_all(target.parent().unwrap_or(&root))?;
                let size = io::copy(&mut entry.take(left + 1), &mut fs::File::create_new(target)?)?;
                left = left.checked_sub(size).ok_or_else(too_large)?;
            }
        }
        Ok(Some(dir))
    };
    unpack()
        .map_err(|cause| Error::input(format!("it cannot be unpacked: {cause}")).at(path.display()))
}
