//! A decision for each line of a file.

use std::{collections::BTreeMap, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    run::{Helpers, PlaybookRef},
    session::Session,
};
use crate::{
    decide::playbook::{Decided, Runs},
    ingest,
    model::{Error, Result},
};

/// The request of [`run_batch`].
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct RunBatchRequest {
    /// The playbook.
    pub playbook: PlaybookRef,
    /// A JSON Lines file, with the inputs of one decision on each line.
    pub file: PathBuf,
    /// Inputs that override those of every line.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// Makes a retry safe: it seals only what the first try did not.
    pub key: Option<String>,
    /// The models to ask.
    #[serde(flatten)]
    pub helpers: Helpers,
}

/// The reply of [`run_batch`].
#[derive(Default, Serialize)]
#[non_exhaustive]
pub struct RunBatchReply {
    /// How many decisions ended in each disposition.
    pub dispositions: BTreeMap<String, usize>,
    /// In the file's order.
    pub runs: Vec<DecidedLine>,
}

/// One decision of a batch.
#[derive(Serialize)]
#[non_exhaustive]
pub struct DecidedLine {
    /// Its id and outcome.
    #[serde(flatten)]
    pub decided: Decided,
    /// The line that holds its inputs.
    pub line: usize,
}

/// Decides each line of a file on one view, and seals the decisions in groups.
pub fn run_batch(session: &Session, request: RunBatchRequest) -> Result<RunBatchReply> {
    let playbook = request.playbook.find(session)?;
    let options = request.helpers.options(session, &playbook.source)?;
    let runs = Runs::new(&playbook, session.view()?, &options, request.key.as_deref());
    let text = ingest::read_text(&request.file)?;
    let inputs = || {
        ingest::json_lines(&text).map(|located| {
            let mut located = located?;
            if let Some(fields) = located.value.as_object_mut() {
                fields.extend(request.input.clone());
            }
            Ok(located)
        })
    };
    // A bad line is found before anything is sealed.
    let checked = inputs().map(|located: Result<_>| {
        let located = located?;
        runs.check(&located.value).map_err(|error| error.at(format!("line {}", located.line)))?;
        Ok(located.line)
    });
    let lines: Vec<_> =
        checked.collect::<Result<_>>().map_err(|error| error.at(request.file.display()))?;
    if lines.is_empty() {
        return Err(Error::input("the file has no inputs").at(request.file.display()));
    }
    let mut reply = RunBatchReply::default();
    let outcome = runs.run(inputs().map(|located| Ok(located?.value)), |decided| {
        *reply.dispositions.entry(decided.disposition.to_string()).or_default() += 1;
        reply.runs.push(DecidedLine { decided, line: lines[reply.runs.len()] });
        Ok(())
    });
    match (outcome, reply.runs.len()) {
        (Ok(()), _) => Ok(reply),
        (Err(error), 0) => Err(error),
        (Err(error), count) => Err(error.with_hint(format!(
            "the first {count} were sealed; with the same --key, a retry seals only the rest"
        ))),
    }
}
