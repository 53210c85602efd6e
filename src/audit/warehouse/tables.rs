//! The columns of each table, and the rows that a view gives them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    cells::{
        Cell, Columns,
        Kind::{Count, Flag, Json, Text, Time},
    },
    file::Table,
};
use crate::{
    audit::Decision,
    model::{Address, Found, Instant, Passage, Read, Result},
    store::{DecisionFilter, View},
};

pub(super) const PASSAGES: Columns = &[
    ("store", Text),
    ("address", Text),
    ("source", Text),
    ("parent", Text),
    ("text", Text),
    ("data", Json),
    ("edition", Text),
    ("valid_from", Time),
    ("valid_to", Time),
    ("published", Time),
    ("recorded", Time),
    ("commit", Count),
    ("hash", Text),
    ("labels", Json),
    ("derived_from", Json),
];

pub(super) const MANIFESTS: Columns = &[
    ("store", Text),
    ("id", Text),
    ("kind", Text),
    ("fingerprint", Text),
    ("playbook", Text),
    ("declared", Flag),
    ("actor", Text),
    ("input", Json),
    ("disposition", Text),
    ("decision", Text),
    ("values", Json),
    ("answer", Text),
    ("valid", Time),
    ("known", Time),
    ("pinned_commit", Count),
    ("recorded", Time),
    ("commit", Count),
    ("links", Json),
    ("standing", Text),
];

pub(super) const READS: Columns = &[
    ("store", Text),
    ("manifest", Text),
    ("read", Count),
    ("get", Text),
    ("search", Text),
    ("valid", Time),
    ("via", Json),
    ("stale", Flag),
    ("result", Text),
    ("rank", Count),
    ("address", Text),
    ("hash", Text),
    ("edition", Text),
    ("valid_from", Time),
    ("valid_to", Time),
    ("published", Time),
    ("recorded", Time),
    ("commit", Count),
];

fn text(value: impl ToString) -> Cell {
    Cell::Text(value.to_string())
}

fn maybe(value: Option<impl ToString>) -> Cell {
    value.map_or(Cell::Null, text)
}

fn time(value: Option<Instant>) -> Cell {
    value.map_or(Cell::Null, Cell::Time)
}

fn nested(value: &impl Serialize) -> Cell {
    match json!(value) {
        Value::Null => Cell::Null,
        value => Cell::Json(value),
    }
}

/// From `edition` to `commit`, which two tables share.
fn provenance(passage: Option<&Passage>) -> [Cell; 6] {
    [
        maybe(passage.and_then(|it| it.edition.as_ref())),
        time(passage.map(|it| it.valid_from)),
        time(passage.and_then(|it| it.valid_to)),
        time(passage.map(|it| it.published)),
        time(passage.map(|it| it.recorded)),
        passage.map_or(Cell::Null, |it| Cell::Count(it.commit)),
    ]
}

pub(super) fn passages(view: &View, table: &mut Table) -> Result<()> {
    for summary in view.sources(view.valid())? {
        let mut addresses = view.family(&Address::join(&summary.source, ""))?;
        addresses.sort();
        addresses.dedup();
        for address in addresses {
            for version in view.versions(&address)? {
                let passage = view.passage(&version)?;
                let parent = passage.parent.as_ref().map(|id| Address::join(address.source(), id));
                let mut row = vec![
                    text(&view.pin().store),
                    text(&address),
                    text(address.source()),
                    maybe(parent),
                    maybe(passage.text.as_ref()),
                    nested(&passage.data),
                ];
                row.extend(provenance(Some(&passage)));
                row.extend([
                    text(passage.hash),
                    nested(&passage.labels),
                    nested(&passage.derived_from),
                ]);
                table.push(row)?;
            }
        }
    }
    Ok(())
}

pub(super) fn decisions(view: &View, manifests: &mut Table, reads: &mut Table) -> Result<()> {
    // A later decision may hold evidence that the view does not know yet.
    let known = DecisionFilter { until: Some(view.scope().known), ..DecisionFilter::default() };
    for decision in view.decisions_at(view.decided(&known)?) {
        let decision = decision?;
        manifests.push(manifest(&decision))?;
        for (number, read) in (1..).zip(&decision.sealed.record.reads) {
            let mut push = |result: &str, rank: Option<u64>, passage: Option<&Passage>| {
                let mut row = vec![text(&view.pin().store), text(decision.sealed.id)];
                row.extend(question(number, read));
                row.extend([
                    text(result),
                    rank.filter(|_| read.search.is_some()).map_or(Cell::Null, Cell::Count),
                    maybe(passage.map(|it| &it.address)),
                    maybe(passage.map(|it| it.hash)),
                ]);
                row.extend(provenance(passage));
                reads.push(row)
            };
            for (rank, Found { passages, .. }) in (1..).zip(&read.found) {
                passages.iter().try_for_each(|it| push("found", Some(rank), Some(it)))?;
            }
            if read.found.is_empty() {
                push("miss", None, None)?;
            }
            for passage in read.nearest.iter().flat_map(|found| &found.passages) {
                push("nearest", None, Some(passage))?;
            }
        }
    }
    Ok(())
}

fn manifest(decision: &Decision) -> Vec<Cell> {
    let Decision { sealed, scope, name, verdict, standing } = decision;
    let body = &sealed.record.body;
    vec![
        text(&scope.pin.store),
        text(sealed.id),
        text(&sealed.record.kind),
        maybe(body["fingerprint"].as_str()),
        text(name),
        Cell::Flag(body["declared"] == true),
        maybe(sealed.record.actor.as_ref()),
        nested(decision.input()),
        maybe(verdict.disposition),
        maybe(verdict.decision.as_ref()),
        nested(&verdict.values),
        maybe(body["outcome"]["answer"].as_str()),
        time(Instant::deserialize(&body["valid"]).ok()),
        Cell::Time(scope.known),
        Cell::Count(scope.pin.commit),
        Cell::Time(sealed.recorded),
        Cell::Count(sealed.commit),
        nested(&sealed.record.links),
        text(standing),
    ]
}

fn question(number: u64, read: &Read) -> [Cell; 6] {
    [
        Cell::Count(number),
        maybe(read.get.as_ref()),
        maybe(read.search.as_ref().map(|query| &query.text)),
        Cell::Time(read.valid),
        nested(&read.via),
        Cell::Flag(!read.stale.is_empty()),
    ]
}
