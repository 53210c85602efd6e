//! The bytes of each file. Verification compares them exactly, so any change needs a new format.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{
    bundle::{
        ANNOTATIONS, Bundle, EVIDENCE, Files, MANIFEST, META, PLAN, RECORD, SEAL, SIGNATURE,
        STANDING, TRACE,
    },
    trace::{self, list},
};
use crate::{
    audit::{
        findings::Layer,
        proof::{Envelope, PublicKey, SecretKey, pretty, sha256},
        spec,
    },
    decide::playbook::{Playbook, Versions},
    model::{Component, Content, EvaluatorVersion, Found, Hash, Read, Result, Standing, canonical},
    rules::{Step, Work},
};

/// The second is that of a directory with a `standing.json`, the third of one with `annotations.json`.
pub const FORMATS: [&str; 3] = ["run-directory/1", "run-directory/2", "run-directory/3"];
pub const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";

/// The files that every directory has, and the layer at fault when one is not what it should be.
pub const REQUIRED: [(&str, Layer); 12] = [
    (MANIFEST, Layer::Digests),
    (META, Layer::Schema),
    (RECORD, Layer::Schema),
    (SEAL, Layer::Schema),
    (SPEC, Layer::Schema),
    (PLAN, Layer::Plan),
    (TRACE, Layer::Plan),
    (RETRIEVAL, Layer::Evidence),
    (REPORT, Layer::Claims),
    (ANSWER, Layer::Outcome),
    (PROV, Layer::Outcome),
    (FINGERPRINT, Layer::Replay),
];
const SPEC: &str = "spec.json";
const REPORT: &str = "verify.json";
const ANSWER: &str = "answer.txt";
const FINGERPRINT: &str = "fingerprint.txt";
const RETRIEVAL: &str = "provenance/retrieval_provenance.json";
const PROV: &str = "provenance/prov.json";
const PLAYBOOK: &str = "provenance/playbook.toml";

/// What a directory is, and where it comes from.
#[derive(Serialize, JsonSchema)]
pub struct RunMeta<'a> {
    format: &'a str,
    id: Hash,
    kind: &'a str,
    fingerprint: &'a str,
    /// Null for the store's owner.
    actor: Option<&'a str>,
    /// The commit that sealed it. This and the next two are null for a run with no store.
    commit: Option<u64>,
    recorded: Option<&'a str>,
    root: Option<Hash>,
    /// What the run could see.
    scope: &'a Json,
    versions: &'a Json,
    /// This and `seed` are null unless the run is of a problem.
    preset: Option<&'a str>,
    seed: Option<&'a str>,
    /// The key that signed the directory. Without one, there is no signature file.
    signer: Option<PublicKey>,
}

/// What the run itself concluded.
#[derive(Serialize, JsonSchema)]
pub struct Report<'a> {
    disposition: Option<&'a str>,
    /// Whether the answer may be relied on.
    released: bool,
    /// Each check that did not pass, as `ID: DETAIL`.
    failures: Vec<String>,
    checks: &'a [Json],
}

/// The work that a playbook declares. A record with no playbook has none.
#[derive(Default, Serialize, JsonSchema)]
pub struct Plan {
    name: String,
    /// Each comes after the steps that it needs.
    steps: Vec<PlanStep>,
    /// In priority order.
    rules: Vec<String>,
    claims: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct PlanStep {
    id: String,
    /// `evidence`, `tool` or `value`.
    kind: &'static str,
    /// Inputs and earlier steps.
    needs: Vec<String>,
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

/// Every file but the manifest and the signature, which are about the others.
pub fn files(bundle: &Bundle, signer: Option<PublicKey>) -> Result<Files> {
    let Bundle { logged, record, seal, contents, afterwards, annotations } = bundle;
    let ended = Some(bundle.standing()).filter(|standing| !standing.is_live());
    let (body, outcome) = (&record.body, &record.body["outcome"]);
    let is_problem = record.kind == spec::KIND;
    let of_problem = |field: &str| if is_problem { &body["input"][field] } else { &Json::Null };
    let has_playbook = (is_problem || record.kind == "manifest") && body["declared"] == false;
    let source = has_playbook.then(|| text(&body["playbook"]["source"]));
    if has_playbook {
        Versions::of(record)?;
    }
    let meta = RunMeta {
        format: FORMATS[if annotations.is_empty() { afterwards.is_some().into() } else { 2 }],
        id: seal.id,
        kind: &record.kind,
        fingerprint: text(&body["fingerprint"]),
        actor: record.actor.as_deref(),
        commit: bundle.closing("number").as_u64(),
        recorded: bundle.closing("recorded").as_str(),
        root: seal.log.as_ref().map(|log| log.root),
        scope: &body["scope"],
        versions: &body["versions"],
        preset: of_problem("preset").as_str(),
        seed: of_problem("seed").as_str(),
        signer,
    };
    let spec = match of_problem("spec") {
        Json::Null => json!({
            "description": outcome["question"], "playbook": body["playbook"]["name"],
            "input": body["input"], "valid": body["valid"], "known": body["scope"]["known"],
        }),
        spec => spec.clone(),
    };
    let reads = Vec::from_iter(record.reads.iter().map(provenance));
    let mut files = Files::from_iter(
        [
            (META, pretty(&meta)),
            (RECORD, pretty(logged)),
            (SEAL, pretty(seal)),
            (SPEC, pretty(&spec)),
            (PLAN, pretty(&plan(text(&body["playbook"]["name"]), source, &body["versions"])?)),
            (TRACE, trace::events(record).into_iter().flat_map(|(_, line)| line).collect()),
            (RETRIEVAL, pretty(&json!({"corpus": of_problem("corpus"), "reads": reads}))),
            (REPORT, pretty(&report(outcome, ended))),
            (ANSWER, answer(outcome, ended).into_bytes()),
            (PROV, pretty(&bundle.prov())),
            (FINGERPRINT, format!("{}\n", meta.fingerprint).into_bytes()),
        ]
        .into_iter()
        .chain(source.map(|source| (PLAYBOOK, source.into())))
        .chain(afterwards.as_ref().map(|it| (STANDING, pretty(it))))
        .chain((!annotations.is_empty()).then(|| (ANNOTATIONS, pretty(annotations))))
        .map(|(path, bytes)| (path.to_string(), bytes)),
    );
    for (hash, Content { text, data }) in contents {
        let [text_path, data_path] = evidence_paths(hash);
        files.extend(text.clone().map(|text| (text_path, text.into_bytes())));
        files.extend(data.clone().map(|mut data| {
            data.sort_all_objects();
            (data_path, pretty(&data))
        }));
    }
    Ok(files)
}

/// Where the text and the data of one content go.
pub fn evidence_paths(hash: &Hash) -> [String; 2] {
    ["txt", "json"].map(|extension| format!("{EVIDENCE}/{hash}.{extension}"))
}

fn plan(name: &str, source: Option<&str>, versions: &Json) -> Result<Plan> {
    let Some(source) = source else { return Ok(Plan { name: name.into(), ..Plan::default() }) };
    let playbook = Playbook::parse_as(source, EvaluatorVersion::recorded(versions, false)?)
        .map_err(|error| error.at("the playbook"))?;
    let step = |step: &Step| {
        let kind = match step.work {
            Work::Evidence(_) => "evidence",
            Work::Tool(_) => "tool",
            Work::Value(_) => "value",
            Work::Table(_) => "table",
            Work::Call(_) => "call",
        };
        PlanStep { id: step.name.clone(), kind, needs: step.needs.clone() }
    };
    Ok(Plan {
        name: name.into(),
        steps: playbook.steps.iter().map(step).collect(),
        rules: playbook.rules.iter().map(|rule| rule.id.clone()).collect(),
        claims: playbook.claims.iter().map(|claim| claim.id.clone()).collect(),
    })
}

fn report(outcome: &Json, ended: Option<Standing>) -> Report<'_> {
    let (disposition, checks) = (outcome["disposition"].as_str(), list(&outcome["checks"]));
    let failed = checks.iter().filter(|check| check["passed"] != true);
    let failures =
        failed.map(|check| format!("{}: {}", text(&check["id"]), text(&check["detail"])));
    Report {
        disposition,
        released: disposition == Some("ACCEPT") && ended.is_none(),
        failures: failures.collect(),
        checks,
    }
}

fn answer(outcome: &Json, ended: Option<Standing>) -> String {
    let notice = ended.map(|it| {
        format!("{}: this no longer stands. See {STANDING}.", it.to_string().to_uppercase())
    });
    let headline = format!("{} {}", text(&outcome["disposition"]), text(&outcome["decision"]));
    let lines = [
        notice.as_deref().unwrap_or_default(),
        text(&outcome["question"]),
        headline.trim(),
        text(&outcome["answer"]),
    ];
    lines.into_iter().filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
}

/// A read, with the version of each passage and the hash that names its files.
fn provenance(read: &Read) -> Json {
    let version = |found: &Found| {
        let passages = found.passages.iter().map(|passage| {
            json!({
                "address": passage.address, "hash": passage.hash, "edition": passage.edition,
                "valid_from": passage.valid_from, "valid_to": passage.valid_to,
                "published": passage.published, "recorded": passage.recorded,
            })
        });
        json!({"address": found.address, "score": found.score, "passages": Vec::from_iter(passages)})
    };
    json!({
        "get": read.get, "search": read.search.as_ref().map(|query| &query.text),
        "valid": read.valid, "via": read.via, "stale": read.stale,
        "found": Vec::from_iter(read.found.iter().map(version)),
        "nearest": read.nearest.as_ref().map(version),
    })
}

/// The SHA-256 of every file but the manifest itself.
pub fn digests(files: &Files) -> BTreeMap<String, String> {
    let listed = files.iter().filter(|(path, _)| *path != MANIFEST);
    listed.map(|(path, bytes)| (path.clone(), sha256(bytes))).collect()
}

pub fn manifest(files: &Files) -> Vec<u8> {
    pretty(&digests(files))
}

/// An in-toto statement whose subjects are all the files but the manifest and the signature.
pub fn statement_about(files: &Files, kind: &str, predicate: Json) -> Vec<u8> {
    let signed = digests(files).into_iter().filter(|(path, _)| path != SIGNATURE);
    let subjects = signed.map(|(path, digest)| json!({"name": path, "digest": {"sha256": digest}}));
    canonical::to_bytes(&json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": Vec::from_iter(subjects),
        "predicateType": kind,
        "predicate": predicate,
    }))
}

pub fn statement(bundle: &Bundle, files: &Files) -> Vec<u8> {
    let predicate = json!({"id": bundle.id(), "fingerprint": bundle.record.body["fingerprint"]});
    statement_about(files, "urn:knowable:run-directory:1", predicate)
}

pub fn signature(bundle: &Bundle, files: &Files, key: &SecretKey) -> Vec<u8> {
    pretty(&Envelope::sign(STATEMENT_TYPE, &statement(bundle, files), key))
}
