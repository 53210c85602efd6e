//! Checking, challenging and sealing a record of judgment.

use std::{path::PathBuf, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::session::Session;
use crate::{
    decide::judgment::{
        self, Examined, Judged, Panel, Party, Score,
        reasoning::{self, Fault, Judgment, Node},
    },
    ingest,
    model::{Error, Moment, Result},
    store::View,
};

const DEFAULT_STANDARDS: usize = 5;
const DEFAULT_ROUNDS: u32 = 3;
const MAX_ROUNDS: u32 = 100;

/// A record of judgment. The session's valid time, if it has one, replaces the record's own date.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RecordRequest {
    /// The record, as `formats/judgment.schema.json` has it.
    pub record: Value,
}

/// What validation found.
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Validation {
    /// Whether there is no fault.
    pub ok: bool,
    /// Each fault, with its place.
    pub faults: Vec<Fault>,
    /// The same, as sentences.
    pub failures: Vec<String>,
    /// What could not be checked, for want of a store.
    pub unchecked: Vec<String>,
    #[serde(skip)]
    pub(crate) record: Judgment,
}

impl From<Examined> for Validation {
    fn from(Examined { record, faults, unchecked }: Examined) -> Self {
        let failures = faults.iter().map(ToString::to_string).collect();
        Self { ok: faults.is_empty(), faults, failures, unchecked, record }
    }
}

/// What an operation made of a record, unless the record has faults.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum IfValid<T> {
    /// The result.
    Valid(T),
    /// Why there is none.
    Invalid(Box<Validation>),
}

impl<T> From<Examined> for IfValid<T> {
    fn from(examined: Examined) -> Self {
        Self::Invalid(Box::new(examined.into()))
    }
}

fn hearing<'a>(
    session: &Session,
    view: &'a View,
    max_seconds: Option<u64>,
) -> judgment::Session<'a> {
    judgment::Session::new(
        view,
        session.times.valid.map(|_| view.valid()),
        max_seconds.map(Duration::from_secs),
    )
}

/// Validates against the store, or by itself if there is no store or it shows nothing.
pub(super) fn examine(session: &Session, record: &Value) -> Result<Examined> {
    let valid = session.times.valid.map(Moment::start);
    match session.view_if_any()? {
        Some(view) if !view.sources(view.valid())?.is_empty() => {
            judgment::examine(record, valid, Some(&mut view.inquiry()))
        }
        _ => judgment::examine(record, valid, None),
    }
}

/// Names every fault of a record.
pub fn validate_judgment(session: &Session, request: RecordRequest) -> Result<Validation> {
    Ok(examine(session, &request.record)?.into())
}

/// A record that an operation has filled in.
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Drafted {
    /// The record.
    #[serde(flatten)]
    pub record: Judgment,
    /// The faults that it still has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Copies into a record what its sources say on its date.
pub fn capture_judgment(session: &Session, request: RecordRequest) -> Result<IfValid<Drafted>> {
    let mut json = request.record;
    let nodes = json.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten();
    nodes.filter_map(Value::as_object_mut).for_each(|node| drop(node.shift_remove("captured")));
    let examined = hearing(session, &session.view()?, None).examine(&json)?;
    // Giving back a record that was only partly understood would lose the rest.
    if !reasoning::parse(&json).1.is_empty() {
        return Ok(examined.into());
    }
    let warnings = examined.faults.iter().map(ToString::to_string).collect();
    Ok(IfValid::Valid(Drafted { record: examined.record, warnings }))
}

/// How to find the standards that match a case.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Retrieval {
    /// Take standards only from these sources.
    #[serde(default)]
    pub sources: Vec<String>,
    /// How many paragraphs. The default is 5.
    pub top: Option<usize>,
}

/// The request of [`prepare_judgment`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct PrepareJudgmentRequest {
    /// A record that holds the question and the facts.
    pub record: Value,
    /// Where to look.
    #[serde(flatten)]
    pub retrieval: Retrieval,
}

/// Adds to a case the standards that match it, for someone to write up.
pub fn prepare_judgment(
    session: &Session,
    request: PrepareJudgmentRequest,
) -> Result<IfValid<Drafted>> {
    let Retrieval { sources, top } = request.retrieval;
    let view = session.view()?;
    let case = hearing(session, &view, None).prepare(
        &request.record,
        &sources,
        top.unwrap_or(DEFAULT_STANDARDS),
    )?;
    Ok(match case.faults.is_empty() {
        true => IfValid::Valid(Drafted { record: case.record, warnings: Vec::new() }),
        false => case.into(),
    })
}

/// Who attacks a record, and for how long. The built-in adversary always does.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Rounds {
    /// Configured models or tools that attack the record. Several take turns.
    #[serde(default)]
    pub adversaries: Vec<String>,
    /// The most rounds of challenge and answer, from 1 to 100. The default is 3.
    pub rounds: Option<u32>,
    /// The most time for models and programs, all told.
    pub max_seconds: Option<u64>,
}

impl Rounds {
    fn panel(&self, session: &Session, author: Option<&str>) -> Result<Panel> {
        let rounds = self.rounds.unwrap_or(DEFAULT_ROUNDS);
        if !(1..=MAX_ROUNDS).contains(&rounds) {
            return Err(
                Error::input(format!("it must be from 1 to {MAX_ROUNDS}")).at_option("rounds")
            );
        }
        let config = session.config_for(None);
        let party = |name: &str| Party::configured(&config, name);
        let adversaries = self.adversaries.iter().map(|name| party(name)).collect::<Result<_>>()?;
        Ok(Panel { author: author.map(party).transpose()?, adversaries, rounds })
    }
}

fn person(session: &Session) -> String {
    session.reader.name().unwrap_or("the author").into()
}

/// The request of [`challenge_judgment`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ChallengeRequest {
    /// The record.
    pub record: Value,
    /// The adversaries.
    #[serde(flatten)]
    pub rounds: Rounds,
}

/// The reply of [`challenge_judgment`].
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChallengeReply {
    /// Whether the adversary finished, and nothing waits for an answer.
    pub ok: bool,
    /// The challenges to answer.
    pub challenges: Vec<Node>,
    /// The record, with those in it.
    pub record: Judgment,
    /// Why the adversary did not finish, if it did not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Runs the adversary on a record, and seals nothing.
pub fn challenge_judgment(
    session: &Session,
    request: ChallengeRequest,
) -> Result<IfValid<ChallengeReply>> {
    let view = session.view()?;
    let panel = request.rounds.panel(session, None)?;
    let mut hearing = hearing(session, &view, request.rounds.max_seconds);
    let examined = hearing.examine(&request.record)?;
    if !examined.faults.is_empty() {
        return Ok(examined.into());
    }
    let heard = hearing.deliberate(examined.record, person(session), &panel)?;
    let challenges = Vec::from_iter(
        heard.record.nodes.iter().filter(|it| it.is_unanswered_challenge()).cloned(),
    );
    let warnings = Vec::from_iter(heard.cut_short);
    let ok = challenges.is_empty() && warnings.is_empty();
    Ok(IfValid::Valid(ChallengeReply { ok, challenges, record: heard.record, warnings }))
}

/// The request of [`seal_judgment`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct SealJudgmentRequest {
    /// The record, as `formats/judgment.schema.json` has it.
    pub record: Value,
    /// A configured model or tool that answers challenges, which otherwise wait for you.
    pub author: Option<String>,
    /// The record holds only the question and the facts: find standards, and have `author` write it.
    pub draft: Option<Retrieval>,
    /// The adversaries.
    #[serde(flatten)]
    pub rounds: Rounds,
    /// Makes a retry safe: one record with one key is sealed once.
    pub key: Option<String>,
}

/// Runs the adversary on a record, and seals it whatever its disposition.
pub fn seal_judgment(session: &Session, request: SealJudgmentRequest) -> Result<IfValid<Judged>> {
    let SealJudgmentRequest { record: json, author, draft, rounds, key } = request;
    let panel = rounds.panel(session, author.as_deref())?;
    let view = session.view()?;
    let mut hearing = hearing(session, &view, rounds.max_seconds);
    if let Some(key) = &key
        && let Some(judged) = hearing.retried(key, &json)?
    {
        return Ok(IfValid::Valid(judged));
    }
    let examined = match &draft {
        Some(Retrieval { sources, top }) => {
            hearing.prepare(&json, sources, top.unwrap_or(DEFAULT_STANDARDS))?
        }
        None => hearing.examine(&json)?,
    };
    if !examined.faults.is_empty() {
        return Ok(examined.into());
    }
    let (record, author) = match (draft, &panel.author) {
        (Some(_), Some(party)) => (hearing.draft(party, &examined.record)?, party.name()),
        (Some(_), None) => return Err(Error::input("a `draft` needs an `author`")),
        (None, _) => (examined.record, person(session)),
    };
    let heard = hearing.deliberate(record, author, &panel)?;
    Ok(IfValid::Valid(hearing.seal(heard, key.as_deref().map(|key| (key, &json)))?))
}

/// The request of [`calibrate`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CalibrateRequest {
    /// Sound records, into which defects are seeded.
    pub files: Vec<PathBuf>,
    /// Configured models or tools to score, beside the built-in adversary.
    #[serde(default)]
    pub adversaries: Vec<String>,
}

/// The reply of [`calibrate`].
#[derive(Serialize)]
#[non_exhaustive]
pub struct CalibrateReply {
    /// One for each adversary.
    pub scores: Vec<Score>,
}

/// Scores adversaries on records with seeded defects.
pub fn calibrate(session: &Session, request: CalibrateRequest) -> Result<CalibrateReply> {
    let read = |path: &PathBuf| Ok((path.display().to_string(), ingest::read_json(path)?));
    let records = request.files.iter().map(read).collect::<Result<Vec<_>>>()?;
    let panel =
        Rounds { adversaries: request.adversaries, ..Rounds::default() }.panel(session, None)?;
    Ok(CalibrateReply {
        scores: judgment::calibrate(&session.view()?, &records, &panel.adversaries)?,
    })
}
