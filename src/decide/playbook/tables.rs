//! Looks a case up in a decision table.

use std::sync::Arc;

use super::{
    Check, Stage, evidence,
    receipt::{CheckResult, Receipt},
    state::{Exhibit, State, TableRead},
};
use crate::{
    inquiry::Evidence,
    model::{Moment, Read, Result},
    rules::{
        EvidenceSpec, Step, TableRows, TableSpec, Tag,
        decision_table::{Ready, Row},
        feel::Value,
    },
};

pub fn look_up<'a>(
    state: &mut State<'a>,
    step: &'a Step,
    spec: &TableSpec,
    store: &mut dyn Evidence,
) -> Result<()> {
    let name = step.name.as_str();
    let first_check = state.checks.len();
    let inputs = Vec::from_iter(spec.layout.inputs.iter().map(|it| it.value.eval(&state.scope)));
    let (table, read) = match &spec.rows {
        TableRows::Inline(table) => (Some(Ok(table.clone())), None),
        TableRows::Stored(stored) => fetch(state, step, (spec, stored), &inputs, store)?,
    };
    let mut receipt =
        Receipt::new(Stage::Tools, name, format!("{name} = a decision table"), state.evaluator)
            .inputs(&step.needs);
    let mut value = None;
    if let Some(table) = table {
        let matching = table
            .as_deref()
            .map_err(String::clone)
            .and_then(|table| spec.layout.matching(table, &inputs));
        if let (Ok(rows), Some(read), TableRows::Stored(stored)) = (&matching, &read, &spec.rows) {
            check_pins(state, name, (stored, read), rows, store)?;
        }
        let verdict = match matching
            .and_then(|rows| spec.layout.result(rows))
            .and_then(|it| or_default(state, spec, it))
        {
            Ok((result, rows)) => {
                let names = Vec::from_iter(rows.iter().map(|row| row.line.name.clone()));
                let detail = if names.is_empty() {
                    "No row matches.".into()
                } else {
                    format!("It matches {}.", names.join(", "))
                };
                receipt = receipt.inputs(&names);
                state.note_rows(name, names);
                value = Some(result);
                CheckResult::Pass(detail)
            }
            Err(why) => {
                state.packet.uncertainty_tags.insert(Tag::Unknown);
                state
                    .undecidable(step.formulas(), format!("Table `{name}` gives no result: {why}."))
            }
        };
        state.checks.push(Check::new(format!("{name}_matched"), Stage::Tools, verdict));
    }
    match value {
        Some(value) => state.set(name, value),
        None => state.lose(name, format!("the table `{name}` gave no result")),
    }
    state.receipts.push(receipt.judged_by(&state.checks[first_check..]));
    state.envelope.extend(read.map(|read| Exhibit {
        name,
        read,
        optional: true,
        historical: false,
        is_table: true,
    }));
    Ok(())
}

type Hit<'r> = (Value, Vec<&'r Row>);

fn or_default<'r>(
    state: &State,
    spec: &TableSpec,
    hit: Option<Hit<'r>>,
) -> std::result::Result<Hit<'r>, String> {
    match (hit, &spec.default) {
        (Some(hit), _) => Ok(hit),
        (None, None) => Err("no row matches".into()),
        (None, Some(default)) => {
            let value = default.eval(&state.scope);
            value.unknown().map(String::from).map_or(Ok((value, Vec::new())), Err)
        }
    }
}

type Fetched = (Option<std::result::Result<Arc<Ready>, String>>, Option<Read>);

/// The table in force and the read that gave it. If there is none, a check says so.
fn fetch(
    state: &mut State,
    step: &Step,
    (spec, stored): (&TableSpec, &EvidenceSpec),
    inputs: &[Value],
    store: &mut dyn Evidence,
) -> Result<Fetched> {
    let name = step.name.as_str();
    let (citation, _, valid) = match evidence::request(stored, &state.scope) {
        Ok(request) => request,
        Err(why) => return Ok((Some(Err(format!("it cannot be looked up, since {why}"))), None)),
    };
    let (read, doubt) =
        evidence::read_at(state, store, valid, |store, at| store.get(&citation, at))?;
    let effective =
        evidence::effective(name, stored, &citation, valid.map(Moment::start), &read, &state.scope);
    let verdicts = [
        ("day", doubt),
        ("effective", Some(effective)),
        ("edition", evidence::edition(state, stored, &read)),
    ];
    for (what, verdict) in verdicts {
        state
            .checks
            .extend(verdict.map(|it| Check::new(format!("{name}_{what}"), Stage::Evidence, it)));
    }
    state.packet.uncertainty_tags.extend(read.found.is_empty().then_some(Tag::Unknown));
    state.table_reads.push(TableRead {
        citation,
        valid: read.valid,
        layout: spec.layout.clone(),
        inputs: inputs.to_vec(),
    });
    Ok((read.found.first().map(|found| spec.layout.prepare_stored(found)), Some(read)))
}

/// Only a row that matches can make the result `STALE`.
fn check_pins(
    state: &mut State,
    name: &str,
    (stored, read): (&EvidenceSpec, &Read),
    rows: &[&Row],
    store: &mut dyn Evidence,
) -> Result<()> {
    if read.passages().all(|it| it.derived_from.is_empty()) {
        return Ok(());
    }
    let mut reads = Vec::new();
    for line in rows.iter().map(|row| &row.line) {
        match line.address.as_ref().filter(|_| line.is_passage) {
            Some(address) => reads.push(store.get(address.as_str(), read.valid)?),
            None if reads.is_empty() => reads.push(read.clone()),
            None => {}
        }
    }
    let worst = reads.iter().find(|it| !it.stale.is_empty()).or(reads.first());
    state
        .packet
        .uncertainty_tags
        .extend(worst.filter(|it| !it.stale.is_empty()).map(|_| Tag::Stale));
    let verdict =
        worst.filter(|it| !it.found.is_empty()).and_then(|it| evidence::provenance(stored, it));
    state
        .checks
        .extend(verdict.map(|it| Check::new(format!("{name}_provenance"), Stage::Evidence, it)));
    Ok(())
}

impl State<'_> {
    pub(super) fn note_rows(&mut self, table: &str, rows: Vec<String>) {
        let known = self.matched.entry(table.into()).or_default();
        for row in rows {
            known.extend((!known.contains(&row)).then_some(row));
        }
    }
}
