//! A decision for each line of a file.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    run::{Helpers, PlaybookRef},
    session::Session,
};
use crate::{
    audit::{
        cannot_write,
        sheet::{Column, SheetFormat},
        word, write_whole,
    },
    decide::playbook::{Decided, Runs},
    ingest::{
        self,
        inputs::{Case, Cases, Wanted},
    },
    model::{Error, Result},
    rules::bind,
};

/// The request of [`run_batch`].
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct RunBatchRequest {
    /// The playbook.
    pub playbook: PlaybookRef,
    /// The inputs of each decision: JSON Lines, a JSON array, CSV, TSV or xlsx.
    pub file: PathBuf,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Also write the results to this .csv, .tsv or .xlsx file.
    pub results: Option<PathBuf>,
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
    /// What was left out of the file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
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
    let wanted = Vec::from_iter(playbook.inputs.iter().map(|input| Wanted {
        name: &input.name,
        kind: input.kind.name(),
        may_lack: input.optional || request.input.contains_key(&input.name),
    }));
    let reading = ingest::Options {
        sheet: request.sheet,
        date_order: session.times.date_order,
        ..Default::default()
    };
    let in_file = |error: Error| error.at(request.file.display());
    let cases = Cases::read(&request.file, &wanted, &reading).map_err(in_file)?;
    let inputs = || {
        cases.iter().map(|case| {
            let mut case = case?;
            if let Some(fields) = case.input.as_object_mut() {
                fields.extend(request.input.clone());
            }
            Ok(case)
        })
    };
    // A bad line is found before anything is sealed.
    let checked = inputs().map(|case: Result<Case>| {
        let Case { line, input } = case?;
        runs.check(&input).map_err(|error| error.at(format!("line {line}")))?;
        Ok(line)
    });
    let lines: Vec<_> = checked.collect::<Result<_>>().map_err(in_file)?;
    if lines.is_empty() {
        return Err(in_file(Error::input("the file has no inputs")));
    }
    let results = request.results.as_deref();
    let format = results.map(|path| check_results(path, &request.file, lines.len())).transpose()?;

    let warnings = cases.warnings.iter().map(|it| format!("{}: {it}", request.file.display()));
    let mut reply = RunBatchReply { warnings: warnings.collect(), ..Default::default() };
    let outcome = runs.run(inputs().map(|case| Ok(case?.input)), |decided| {
        *reply.dispositions.entry(decided.disposition.to_string()).or_default() += 1;
        reply.runs.push(DecidedLine { decided, line: lines[reply.runs.len()] });
        Ok(())
    });
    let outcome = outcome.and_then(|()| {
        let Some((path, format)) = results.zip(format) else { return Ok(()) };
        let inputs = inputs()
            .map(|case| bind(&playbook.inputs, &case?.input))
            .collect::<Result<Vec<_>>>()?;
        write_whole(path, &format.write(&table(&reply.runs, &wanted, &inputs, &cases))?)
    });
    match (outcome, reply.runs.len()) {
        (Ok(()), _) => Ok(reply),
        (Err(error), 0) => Err(error),
        (Err(error), count) => Err(error.with_hint(format!(
            "the first {count} were sealed; with the same --key, a retry seals only the rest"
        ))),
    }
}

/// Finds, before anything is sealed, what would keep the results from being written.
fn check_results(path: &Path, input: &Path, rows: usize) -> Result<SheetFormat> {
    let format = SheetFormat::of(path)?;
    let refuse = |cause: &str| Err(Error::input(cause).at(path.display()));
    if rows > format.max_rows() {
        return refuse("a sheet cannot hold this many rows; write CSV");
    }
    if path.is_dir() {
        return refuse("this is a directory");
    }
    if path.canonicalize().is_ok_and(|own| input.canonicalize().is_ok_and(|it| it == own)) {
        return refuse("the results would overwrite the inputs");
    }
    let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(dir).map_err(|cause| cannot_write(path, cause))?;
    Ok(format)
}

/// A row for each decision: what it was asked, how it came out, and its id.
fn table(runs: &[DecidedLine], wanted: &[Wanted], inputs: &[Value], cases: &Cases) -> Vec<Column> {
    let column = |name: &str, is_numeric, cell: &dyn Fn(&DecidedLine) -> String| Column {
        name: name.into(),
        cells: runs.iter().map(cell).collect(),
        is_numeric,
    };
    let mut given = Vec::from_iter(wanted.iter().map(|input| Column {
        name: input.name.into(),
        cells: inputs.iter().map(|it| word(&it[input.name])).collect(),
        is_numeric: input.kind == "number",
    }));
    given.extend(cases.others.iter().map(|(name, cells)| Column {
        name: name.clone(),
        cells: cells.iter().map(word).collect(),
        is_numeric: cells.iter().all(|it| !it.is_string()),
    }));
    let mut names: Vec<&String> = Vec::new();
    for name in runs.iter().flat_map(|it| it.decided.values.keys()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    // A manifest keeps numbers as text, so a value is a number if it is one on every line, and is
    // not a text input passed on.
    let values = Vec::from_iter(names.into_iter().map(|name| {
        let values = column(name, false, &|it| word(it.decided.values.get(name)));
        let is_numeric = values
            .cells
            .iter()
            .all(|it| it.is_empty() || it.parse::<rust_decimal::Decimal>().is_ok())
            && given.iter().all(|it| it.is_numeric || it.cells != values.cells);
        Column { is_numeric, ..values }
    }));
    let first = [column("line", true, &|it| it.line.to_string())];
    let outcome = [
        column("disposition", false, &|it| word(it.decided.disposition)),
        column("decision", false, &|it| word(&it.decided.decision)),
        column("answer", false, &|it| it.decided.answer.clone()),
    ];
    let last = [
        column("id", false, &|it| word(it.decided.id)),
        column("fingerprint", false, &|it| word(it.decided.fingerprint)),
    ];
    // The fixed columns keep their names, whatever the playbook calls its own.
    let mut taken =
        BTreeSet::from_iter(first.iter().chain(&outcome).chain(&last).map(|it| it.name.clone()));
    let mut apart = |prefix: &str, mut columns: Vec<Column>| {
        for column in &mut columns {
            while !taken.insert(column.name.clone()) {
                column.name = format!("{prefix}.{}", column.name);
            }
        }
        columns
    };
    let given = apart("input", given);
    let values = apart("value", values);
    first.into_iter().chain(given).chain(outcome).chain(values).chain(last).collect()
}
