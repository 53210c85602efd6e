//! Checks a run directory with no store, and writes nothing.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value as Json;

use super::{
    bundle::{
        ANNOTATIONS, Bundle, EVIDENCE, Files, MANIFEST, META, Proven, RECORD, SEAL, SIGNATURE,
        STANDING, TRACE,
    },
    disk,
    render::{self, FORMATS, REQUIRED, STATEMENT_TYPE},
    trace,
};
use crate::{
    audit::{
        findings::{Authenticity, Findings, Layer, Subject, Verification},
        proof::{Envelope, PublicKey, Seal, parse, pretty},
        replay::compare,
        spec,
    },
    inquiry::Frozen,
    model::{Content, Error, Hash, Read, Record, Result, Standing},
};

/// A directory to check, and what the caller brings to it.
#[derive(Clone, Default)]
pub struct Inspection {
    pub dir: PathBuf,
    /// Files, wherever they lie, that must equal the directory's file of this name.
    pub copies: Vec<(&'static str, PathBuf)>,
    /// If there are any, one of them must have signed.
    pub trusted: Vec<PublicKey>,
}

/// Checks that the files are those of the record, and derives the record again. The manifest of
/// digests and the signature are left to [`inspect`].
pub fn replay(inspection: &Inspection) -> Result<Verification> {
    let mut inspector = Inspector::open(inspection)?;
    inspector.run()?;
    Ok(inspector.found.finish())
}

impl Bundle {
    /// The run in a directory, which must verify.
    pub fn read(dir: &Path) -> Result<Self> {
        match inspect(&Inspection { dir: dir.into(), ..Inspection::default() })? {
            (found, Some(bundle)) if found.ok => Ok(bundle),
            _ => Err(Error::input("it does not verify")
                .at(dir.display())
                .with_hint("`knowable verify` says why")),
        }
    }
}

/// Checks every layer, and gives the run if it can be read.
pub fn inspect(inspection: &Inspection) -> Result<(Verification, Option<Bundle>)> {
    let mut inspector = Inspector::open(inspection)?;
    inspector.inventory();
    let bundle = inspector.run()?;
    if let Some((bundle, signer)) = &bundle {
        inspector.signature(bundle, *signer, &inspection.trusted);
        if let Some(fault) = spec::unmet_expectation(&bundle.record) {
            inspector.found.fail(Layer::Claims, fault);
        }
    }
    Ok((inspector.found.finish(), bundle.map(|(bundle, _)| bundle)))
}

struct Inspector {
    files: Files,
    found: Findings,
    /// Files that are missing or were added, each of which is reported once.
    misplaced: BTreeSet<String>,
}

impl Inspector {
    fn open(inspection: &Inspection) -> Result<Self> {
        let (files, faults) = disk::read(&inspection.dir)?;
        let mut found = Findings::default();
        found.checked(&[Layer::Files]);
        faults.into_iter().for_each(|fault| found.fail(Layer::Files, fault));
        for (name, path) in &inspection.copies {
            let own = files.get(*name);
            if disk::start(path, own.map_or(0, Vec::len) + 1).as_ref() != own {
                found.fail(Layer::Files, format!("{} is not this run's {name}", path.display()));
            }
        }
        Ok(Self { files, found, misplaced: BTreeSet::new() })
    }

    fn misplace(&mut self, path: &str, how: &str) {
        if self.misplaced.insert(path.into()) {
            self.found.fail(Layer::Files, format!("{path} {how}"));
        }
    }

    fn parsed<T: DeserializeOwned>(&mut self, path: &str) -> Option<T> {
        let Some(bytes) = self.files.get(path) else {
            self.misplace(path, "is missing");
            return None;
        };
        self.found.expect(Layer::Files, parse(bytes).map_err(|error| error.at(path)))
    }

    /// The files against their manifest. No path in it is ever opened.
    fn inventory(&mut self) {
        let Some(listed) = self.parsed::<BTreeMap<String, String>>(MANIFEST) else { return };
        let actual = render::digests(&self.files);
        self.found.checked(&[Layer::Digests]);
        for (path, digest) in &listed {
            let escapes =
                path.contains(['\\', ':']) || path.split('/').any(|part| matches!(part, "" | ".."));
            match actual.get(path) {
                _ if escapes => self.misplace(path, "is listed, but escapes the directory"),
                None if path == MANIFEST => self.misplace(path, "lists itself"),
                None => self.misplace(path, "is missing"),
                Some(actual) if actual == digest => {}
                Some(_) => {
                    let fault = format!("{path} does not have the SHA-256 that {MANIFEST} lists");
                    self.found.fail(Layer::Digests, fault);
                }
            }
        }
        for path in actual.keys().filter(|path| !listed.contains_key(*path)) {
            self.misplace(path, &format!("was added: {MANIFEST} does not list it"));
        }
        if self.files[MANIFEST] != pretty(&listed) {
            self.found
                .fail(Layer::Digests, format!("{MANIFEST} is not laid out as it was written"));
        }
    }

    /// Rebuilds the run from its record, and returns it with the key that is said to have signed.
    fn run(&mut self) -> Result<Option<(Bundle, Option<PublicKey>)>> {
        let Some((mut bundle, signer)) = self.bundle() else { return Ok(None) };
        if self.files.contains_key(STANDING) {
            bundle.afterwards = self.parsed(STANDING);
        }
        if self.files.contains_key(ANNOTATIONS) {
            bundle.annotations = self.parsed(ANNOTATIONS).unwrap_or_default();
        }
        self.found.subject = Subject {
            standing: Some(bundle.standing()),
            ..Subject::of(bundle.id(), &bundle.record)
        };
        self.closings(&bundle);
        self.annotations(&bundle);
        self.log(&bundle);
        let broken = self.evidence(&mut bundle);
        if let Some(expected) = self.found.expect(Layer::Schema, render::files(&bundle, signer)) {
            self.compare(&bundle, &expected, &broken, signer.is_some());
        }
        if broken.is_empty() {
            let mut record = bundle.record.clone();
            for passage in record.reads.iter_mut().flat_map(Read::shown_mut) {
                let Content { text, data } = bundle.contents[&passage.hash].clone();
                (passage.text, passage.data) = (text, data);
            }
            compare(&record, &mut Frozen::new(record.reads.clone()), &mut self.found)?;
        }
        Ok(Some((bundle, signer)))
    }

    fn bundle(&mut self) -> Option<(Bundle, Option<PublicKey>)> {
        let meta = self.parsed::<Json>(META);
        let format = meta.as_ref().and_then(|meta| meta["format"].as_str());
        if let Some(later) =
            format.filter(|it| !FORMATS.contains(it) && it.starts_with("run-directory/"))
        {
            let error = Error::unsupported(format!("{later} is unsupported"));
            return self.found.expect(Layer::Schema, Err(error));
        }
        for (path, _) in REQUIRED.iter().filter(|(path, _)| *path != MANIFEST) {
            match self.files.get(*path) {
                None => self.misplace(path, "is missing"),
                Some(_) if [META, SEAL, RECORD].contains(path) => {}
                Some(_) if path.ends_with(".json") => _ = self.parsed::<Json>(path),
                Some(_) => {}
            }
        }
        let signer = meta.and_then(|meta| meta["signer"].as_str()?.to_string().try_into().ok());
        let (logged, seal) = (self.parsed::<Json>(RECORD), self.parsed::<Seal>(SEAL));
        let (logged, seal) = (logged?, seal?);
        // This comes before any version is read, so that an edited one is not taken for a later one.
        self.found.checked(&[Layer::Digests]);
        if !seal.names(&logged) {
            let fault =
                format!("{RECORD} is not the record that was sealed as {}", seal.id.short());
            self.found.fail(Layer::Digests, fault);
        }
        let bundle = Bundle::new(logged, seal, BTreeMap::new()).map_err(|error| error.at(RECORD));
        Some((self.found.expect(Layer::Schema, bundle)?, signer))
    }

    fn log(&mut self, Bundle { record, seal, .. }: &Bundle) {
        if record.kind != spec::KIND || seal.log.is_some() {
            self.found.checked(&[Layer::Log]);
            if !seal.is_rooted() {
                self.found
                    .fail(Layer::Log, format!("{SEAL} does not lead to the root that it states"));
            }
        }
    }

    /// Each closing must be in the log, and be of this decision. That there is no other is attested.
    fn closings(&mut self, bundle: &Bundle) {
        for Proven { record, seal } in bundle.afterwards.iter().flat_map(|it| &it.closings) {
            let given = Record::deserialize(record)
                .ok()
                .and_then(|it| Standing::given_by(&it, &bundle.id()));
            if !seal.names(record) || !seal.is_rooted() {
                self.found.fail(
                    Layer::Log,
                    format!("a closing in {STANDING} is not the one that was sealed"),
                );
            } else if given.is_none_or(|given| given > bundle.standing()) {
                self.found
                    .fail(Layer::Outcome, format!("{STANDING} does not follow from its closings"));
            }
        }
    }

    /// Each annotation must be in the log. That an earlier one is of this case, and open, is attested.
    fn annotations(&mut self, bundle: &Bundle) {
        for it in &bundle.annotations {
            let Proven { record, seal } = &it.annotation;
            let is_own = record["links"][0] == bundle.id().to_string();
            if !seal.names(record) || !seal.is_rooted() {
                let fault = format!("an entry of {ANNOTATIONS} is not the one that was sealed");
                self.found.fail(Layer::Log, fault);
            } else if record["kind"] != "annotation" || !(is_own || it.open) {
                let fault = format!("an entry of {ANNOTATIONS} is no annotation of this judgment");
                self.found.fail(Layer::Outcome, fault);
            }
        }
    }

    /// Reads the content of every passage, and returns the files of that which is not whole.
    fn evidence(&mut self, bundle: &mut Bundle) -> BTreeSet<String> {
        let shown = bundle.record.reads.iter().flat_map(Read::shown);
        let wanted: BTreeMap<Hash, _> =
            shown.map(|passage| (passage.hash, &passage.address)).collect();
        let mut broken = BTreeSet::new();
        self.found.checked(&[Layer::Evidence]);
        for (hash, address) in wanted {
            let paths = render::evidence_paths(&hash);
            let [text, data] = paths.each_ref().map(|path| self.files.get(path));
            let content = Content {
                text: text.map(|bytes| String::from_utf8_lossy(bytes).into()),
                data: data.and_then(|bytes| parse(bytes).ok()),
            };
            if content.hash() == hash {
                bundle.contents.insert(hash, content);
                continue;
            }
            let (layer, how) = match text.or(data) {
                None => (Layer::Files, "is missing"),
                Some(_) => (Layer::Evidence, "is altered or partly missing"),
            };
            self.found.fail(layer, format!("{address}, in {EVIDENCE}/{hash}.*, {how}"));
            broken.extend(paths);
        }
        broken
    }

    /// The files against those that the record gives.
    fn compare(
        &mut self,
        bundle: &Bundle,
        expected: &Files,
        broken: &BTreeSet<String>,
        signed: bool,
    ) {
        for (path, bytes) in expected {
            let (layer, place) = match self.files.get(path) {
                Some(actual) if actual == bytes => continue,
                None => {
                    self.misplace(path, "is missing");
                    continue;
                }
                Some(actual) => locate(bundle, path, actual, bytes),
            };
            self.found.fail(layer, format!("{place} is not what the sealed record gives"));
        }
        let belongs = |path: &String| {
            expected.contains_key(path)
                || broken.contains(path)
                || path == MANIFEST
                || (signed && path == SIGNATURE)
        };
        for path in Vec::from_iter(self.files.keys().filter(|path| !belongs(path)).cloned()) {
            self.misplace(&path, "was added: it is no part of this run");
        }
    }

    fn signature(&mut self, bundle: &Bundle, signer: Option<PublicKey>, trusted: &[PublicKey]) {
        let Some(signer) = signer else {
            self.found.authenticity = Some(Authenticity::SelfConsistent);
            if !trusted.is_empty() {
                self.found.fail(Layer::Signature, "the directory is not signed");
            }
            return;
        };
        let Some(envelope) = self.parsed::<Envelope>(SIGNATURE) else { return };
        envelope.check(SIGNATURE, &signer, trusted, &mut self.found);
        if envelope.payload_type != STATEMENT_TYPE
            || envelope.payload().ok() != Some(render::statement(bundle, &self.files))
        {
            self.found.fail(Layer::Signature, "the files are not the ones that were signed");
        }
    }
}

/// The first line at which a file goes wrong, and the layer that the line belongs to.
fn locate(bundle: &Bundle, path: &str, actual: &[u8], expected: &[u8]) -> (Layer, String) {
    let same = actual.iter().zip(expected).take_while(|(one, other)| one == other);
    let line = same.filter(|(byte, _)| **byte == b'\n').count();
    let layer = match REQUIRED.iter().find(|(name, _)| *name == path) {
        Some((TRACE, _)) => {
            trace::events(&bundle.record).get(line).map_or(Layer::Outcome, |(layer, _)| *layer)
        }
        Some((_, layer)) => *layer,
        None if path.starts_with(EVIDENCE) => Layer::Evidence,
        None => Layer::Plan,
    };
    (layer, format!("{path}, line {},", line + 1))
}
