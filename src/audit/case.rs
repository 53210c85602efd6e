//! A whole case as one directory, for someone who has no store. See `formats/case.md`.

use std::{collections::BTreeMap, fs, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Affected, Total, Verdict,
    files::{cannot_write, write_private},
    findings::{Authenticity, Findings, Layer, Verification},
    proof::{Envelope, PublicKey, SecretKey, parse, pretty},
    rundir::{self, Bundle, Files, Inspection, MANIFEST, SIGNATURE, STATEMENT_TYPE},
    to_csv,
};
use crate::{
    model::{Error, Hash, Instant, Pin, Result},
    store::View,
};

pub const CASE: &str = "case.json";
const FORMAT: &str = "case/2";
const IMPACT: &str = "impact.json";
const RUNS: &str = "runs";
const MAX_FILE_BYTES: u64 = 1 << 30;
const README: &str = "\
This is a case exported from a Knowable evidence store: the decisions that changes to their
evidence touched, and what was done about each.

Start with report.txt. impact.csv is the same list for a spreadsheet. runs/ has a folder for each
decision and for each one that took its place, with the evidence that it read. There, answer.txt
gives the outcome, and standing.json any closing, with its reason and author.

To check it, with no store and no network, run this on the folder or on an archive of it:

    knowable verify CASE

That holds every file to its digest in manifest.json, derives each decision again from its
evidence, and checks that each decision and closing has its place in the log.

Anyone can make a case that agrees with itself. If there is a signature.dsse.json, get the public
key from its owner, not with these files, and add --trust KEY.pub to establish who made it.
How each decision would come out today needs the store, and rests on the word of whoever signed.
";

#[derive(Serialize, Deserialize)]
struct Case {
    /// Absent in the first format, which has no manifest.
    #[serde(default)]
    format: Option<String>,
    pin: Pin,
    known: Instant,
    /// The directory of each decision.
    runs: BTreeMap<Hash, String>,
    #[serde(default)]
    signer: Option<PublicKey>,
}

impl Case {
    fn statement(&self, files: &Files) -> Vec<u8> {
        rundir::statement_about(files, "urn:knowable:case:2", json!({"pin": self.pin}))
    }
}

impl View {
    /// Writes `affected`, with the run directory of each decision and successor, to the new `dir`,
    /// or to one file if that is named as a tar.gz. `report` is the same list for people.
    pub(crate) fn export_case(
        &self,
        (affected, totals): (&[Affected], &[Total]),
        report: &str,
        dir: &Path,
        key: Option<&SecretKey>,
    ) -> Result<()> {
        if fs::read_dir(dir).map_or(dir.exists(), |mut entries| entries.next().is_some()) {
            return Err(Error::input(format!("{} is not empty", dir.display()))
                .with_hint("an export writes over nothing; give a new name"));
        }
        let failed = |cause| cannot_write(dir, cause);
        let whole = std::path::absolute(dir).map_err(failed)?;
        let draft = rundir::draft(whole.parent().unwrap_or(&whole))?;
        let (mut runs, mut files) = (BTreeMap::new(), Files::new());
        let mut todo = Vec::from_iter(affected.iter().map(|entry| entry.id));
        while let Some(id) = todo.pop() {
            let sealed = self.sealed(&id.to_string())?;
            if runs.contains_key(&id) || sealed.erased.is_some() {
                continue;
            }
            let bundle = Bundle::of(self, &sealed)?;
            todo.extend(bundle.afterwards.as_ref().and_then(|it| it.successor));
            let run = bundle.write(&draft.path().join(RUNS), None)?;
            let name = format!("{RUNS}/{}", run.file_name().unwrap_or_default().to_string_lossy());
            files.insert(
                format!("{name}/{MANIFEST}"),
                fs::read(run.join(MANIFEST)).map_err(failed)?,
            );
            runs.insert(id, name);
        }
        let (pin, known, signer) =
            (self.pin().clone(), self.scope().known, key.map(SecretKey::public));
        let case = Case { format: Some(FORMAT.into()), pin, known, runs, signer };
        let own = [
            (CASE, pretty(&case)),
            (IMPACT, pretty(&json!({"manifests": affected, "totals": totals}))),
            ("impact.csv", to_csv(affected)),
            ("report.txt", report.into()),
            ("README.txt", README.into()),
        ];
        files.extend(own.map(|(name, bytes)| (name.into(), bytes)));
        if let Some(key) = key {
            files.insert(
                SIGNATURE.into(),
                pretty(&Envelope::sign(STATEMENT_TYPE, &case.statement(&files), key)),
            );
        }
        files.insert(MANIFEST.into(), rundir::manifest(&files));
        for (name, bytes) in files.iter().filter(|(name, _)| !name.contains('/')) {
            write_private(&draft.path().join(name), bytes).map_err(failed)?;
        }
        #[cfg(feature = "documents")]
        if let Some(folder) = super::archive::folder_of(dir) {
            let beside = whole.parent().unwrap_or(&whole);
            let mut file = tempfile::NamedTempFile::new_in(beside).map_err(failed)?;
            super::archive::pack(draft.path(), folder, &mut file).map_err(failed)?;
            return file.persist_noclobber(dir).map(drop).map_err(|it| failed(it.error));
        }
        fs::rename(draft.path(), dir).map_err(failed)
    }
}

/// The case's own files, and the manifest of each run. No link is followed.
fn read(dir: &Path, found: &mut Findings) -> Result<Files> {
    let (mut files, mut folders) = (Files::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        let unreadable = |cause| {
            Error::input(format!("it cannot be read: {cause}")).at(dir.join(&folder).display())
        };
        for entry in fs::read_dir(dir.join(&folder)).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let mut path = format!("{folder}{}", entry.file_name().to_string_lossy());
            match (entry.file_type().map_err(unreadable)?.is_dir(), folder.is_empty()) {
                (true, true) if path == RUNS => {
                    folders.push(path + "/");
                    continue;
                }
                (true, false) => path = format!("{path}/{MANIFEST}"),
                _ => {}
            }
            match fs::symlink_metadata(dir.join(&path)) {
                Ok(about) if about.is_file() && about.len() <= MAX_FILE_BYTES => {
                    files.insert(path.clone(), fs::read(dir.join(path)).map_err(unreadable)?);
                }
                _ => found.fail(
                    Layer::Files,
                    format!("{path} is missing, or is not a plain file of up to 1 GiB"),
                ),
            }
        }
    }
    Ok(files)
}

fn parsed<T: serde::de::DeserializeOwned>(
    files: &Files,
    name: &str,
    found: &mut Findings,
) -> Option<T> {
    let bytes = files.get(name).ok_or_else(|| Error::input("it is missing"));
    found.expect(Layer::Files, bytes.and_then(|bytes| parse(bytes)).map_err(|error| error.at(name)))
}

/// Checks the case in `dir`, and every run in it.
pub fn verify(dir: &Path, trusted: &[PublicKey]) -> Result<Verification> {
    let mut found = Findings::default();
    found.subject.kind = Some("case".into());
    let files = read(dir, &mut found)?;
    let Some(case) = parsed::<Case>(&files, CASE, &mut found) else { return Ok(found.finish()) };
    match case.format.as_deref() {
        None if !files.contains_key(MANIFEST) => {}
        None | Some(FORMAT) => check_digests(&files, &mut found),
        Some(later) => {
            found.expect::<()>(
                Layer::Schema,
                Err(Error::unsupported(format!("{later} is unsupported"))),
            );
            return Ok(found.finish());
        }
    }
    let impact: Value = parsed(&files, IMPACT, &mut found).unwrap_or_default();
    let entries = impact["manifests"].as_array().into_iter().flatten();
    let entries = BTreeMap::from_iter(entries.filter_map(|it| Some((it["id"].as_str()?, it))));
    for (id, name) in &case.runs {
        if !files.contains_key(&format!("{name}/{MANIFEST}")) {
            found.fail(Layer::Files, format!("{name} is missing"));
            continue;
        }
        let (run, bundle) =
            rundir::inspect(&Inspection { dir: dir.join(name), ..Inspection::default() })?;
        found.absorb(name, run);
        let entry = entries.get(id.to_string().as_str());
        if bundle
            .is_some_and(|it| it.id() != *id || entry.is_some_and(|entry| !describes(entry, &it)))
        {
            found.fail(Layer::Outcome, format!("{name} is not the decision that the list says"));
        }
    }
    found.authenticity = Some(Authenticity::SelfConsistent);
    match case.signer {
        None if !trusted.is_empty() => found.fail(Layer::Signature, "the case is not signed"),
        None => {}
        Some(signer) => {
            if let Some(envelope) = parsed::<Envelope>(&files, SIGNATURE, &mut found) {
                envelope.check(SIGNATURE, &signer, trusted, &mut found);
                if envelope.payload_type != STATEMENT_TYPE
                    || envelope.payload().ok() != Some(case.statement(&files))
                {
                    found.fail(Layer::Signature, "the files are not the ones that were signed");
                }
            }
        }
    }
    Ok(found.finish())
}

fn check_digests(files: &Files, found: &mut Findings) {
    let Some(listed) = parsed::<BTreeMap<String, String>>(files, MANIFEST, found) else { return };
    let actual = rundir::digests(files);
    found.checked(&[Layer::Digests]);
    for path in listed.keys().filter(|path| !actual.contains_key(*path)) {
        found.fail(Layer::Files, format!("{path} is missing"));
    }
    for (path, digest) in &actual {
        match listed.get(path) {
            None => {
                found.fail(Layer::Files, format!("{path} was added: {MANIFEST} does not list it"))
            }
            Some(own) if own == digest => {}
            Some(_) => found.fail(
                Layer::Digests,
                format!("{path} does not have the SHA-256 that {MANIFEST} lists"),
            ),
        }
    }
}

/// Whether an entry of the list agrees with its decision, in all that it states of it.
fn describes(entry: &Value, bundle: &Bundle) -> bool {
    let body = &bundle.record.body;
    let verdict = json!(Verdict::deserialize(&body["outcome"]).unwrap_or_default());
    entry["before"]
        .as_object()
        .is_some_and(|before| before.iter().all(|(key, value)| verdict[key] == *value))
        && entry["input"] == body["input"]
        && entry.get("standing").is_none_or(|standing| *standing == json!(bundle.standing()))
}
