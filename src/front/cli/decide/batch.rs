//! `run --batch`: a decision for each line of a file.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};

use crate::{
    decide::playbook::{Disposition, Runs},
    front::cli::{Reply, style},
    ingest,
    model::{Error, Result},
};

/// `shared` are the inputs that the command line sets, which override those of each line.
pub fn run(runs: &Runs, file: &Path, shared: &Value) -> Result<Reply> {
    let text = ingest::read_text(file)?;
    let inputs = || {
        ingest::json_lines(&text).map(|located| {
            let located = located?;
            let mut input = located.value;
            if let (Some(fields), Some(shared)) = (input.as_object_mut(), shared.as_object()) {
                fields.extend(shared.clone());
            }
            Ok((located.line, input))
        })
    };
    // A bad line is found before anything is sealed.
    let checked = inputs().map(|located: Result<_>| {
        let (line, input) = located?;
        runs.check(&input).map(|()| line).map_err(|error| error.at(format!("line {line}")))
    });
    let lines = checked.collect::<Result<Vec<_>>>().map_err(|error| error.at(file.display()))?;
    if lines.is_empty() {
        return Err(Error::input("the file has no inputs").at(file.display()));
    }

    let (mut sealed, mut rows, mut counts) =
        (Vec::new(), Vec::new(), BTreeMap::<String, usize>::new());
    let outcome = runs.run(inputs().map(|located| Ok(located?.1)), |decided| {
        let (line, disposition) = (lines[sealed.len()], decided.disposition.to_string());
        *counts.entry(disposition.clone()).or_default() += 1;
        let decision = decided.decision.clone().unwrap_or_default();
        rows.push(vec![format!("line {line}"), decided.id.short(), disposition, decision]);
        sealed.push(json!(decided));
        sealed[rows.len() - 1]["line"] = line.into();
        Ok(())
    });
    outcome.map_err(|error| match sealed.len() {
        0 => error,
        count => error.with_hint(format!(
            "the first {count} were sealed; with the same --key, a retry seals only the rest"
        )),
    })?;
    let tally =
        Vec::from_iter(counts.iter().map(|(disposition, count)| format!("{count} {disposition}")));
    let text = format!(
        "{}Sealed {}: {}.",
        style::columns(&rows),
        style::count(sealed.len(), "decision"),
        tally.join(", ")
    );
    let all_accepted = counts.get(&Disposition::Accept.to_string()) == Some(&sealed.len());
    let mut json = json!({"dispositions": counts});
    json["runs"] = sealed.into();
    Ok(Reply::new(json, text).yes_if(all_accepted))
}
