//! The commits of the log, told in as much detail as the reader may see.

use schemars::JsonSchema;
use serde::Serialize;

use super::{tallies::Rows, view::View};
use crate::{
    model::{Address, Hash, Instant, Ranking, Record, Result},
    store::log::{
        CommitBody, Control, ERASED, EditionBody, Erasure, RowBody, ZoneBody, stated_requirement,
    },
};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CommitSummary {
    pub commit: u64,
    pub recorded: Instant,
    pub root: Hash,
    /// Shown only to a reader who may see all of the commit.
    pub note: Option<String>,
    pub retracted: bool,
    /// What it holds, a sentence each.
    pub entries: Vec<String>,
    /// The ids of the records that it sealed.
    pub records: Vec<Hash>,
}

impl View {
    /// None if the view lacks the commit, or the reader may see nothing of it.
    pub(crate) fn commit_summary(&self, number: u64) -> Result<Option<CommitSummary>> {
        if number > self.pin().commit {
            return Ok(None);
        }
        let commit = self.tables().commit(number)?;
        let (mut entries, mut records, mut note, mut whole) = (Vec::new(), Vec::new(), None, true);
        let (mut rows, mut erased) = (Rows::default(), 0);
        let mut vectors = 0;
        let tallies = self.tables().tallies(number)?;
        let mut positions = commit.records;
        while let Some(position) = positions.next() {
            // Labels settle which rows count, unless some are restricted or not yet known.
            if let Some(tally) = tallies.get(&position)
                && tally.published.is_none_or(|last| {
                    last <= self.scope().known && self.restricted().next().is_none()
                })
            {
                for (labels, some) in &tally.rows {
                    match self.scope().access.allows(labels) {
                        true => rows.add(some),
                        false => whole = false,
                    }
                }
                vectors += tally.vectors;
                positions.start = tally.end;
                continue;
            }
            let (id, record) = self.tables().record(position)?;
            if let Some(name) = stated_requirement(&record)? {
                // It may be needed by a record that a named reader must not learn of.
                let is_owner = self.scope().access.reader.is_none();
                entries.extend(is_owner.then(|| format!("requires a release with {name}")));
                continue;
            }
            match record.kind.as_str() {
                "commit" => note = record.body::<CommitBody>()?.note,
                "paragraph" | "request" => {}
                ERASED => erased += 1,
                "row" => {
                    let row: RowBody = record.body()?;
                    let labels = row.labels.as_ref().unwrap_or(&row.inherited.labels);
                    let known = row.published.unwrap_or(commit.recorded) <= self.scope().known;
                    match known && self.may_see(&row.address, labels)? {
                        true => rows.add_one(row.address.source()),
                        false => whole = false,
                    }
                }
                "origin" => {}
                "vector" => vectors += 1,
                "links" if record.body.get("edition").is_some() => {}
                // They name paragraphs and playbooks that a named reader may not know of.
                kind @ ("links" | "lineage" | "reaffirmation" | "unapplied" | "commencement") => {
                    match self.scope().access.reader {
                        None => {
                            let subject =
                                record.body["source"].as_str().or(record.body["name"].as_str());
                            entries.push(format!("{kind} of {}", subject.unwrap_or_default()));
                        }
                        Some(_) => whole = false,
                    }
                }
                kind => match self.describe(&record, id, commit.recorded)? {
                    Some(entry) => {
                        entries.push(entry);
                        records.extend(
                            (!matches!(kind, "store" | "edition" | "control" | "zone"))
                                .then_some(id),
                        );
                    }
                    None => whole = false,
                },
            }
        }
        match self.scope().access.reader {
            None => entries.extend((erased > 0).then(|| format!("records since erased: {erased}"))),
            Some(_) => whole &= erased == 0,
        }
        entries.extend(
            (vectors > 0 && self.scope().access.reader.is_none())
                .then(|| format!("vectors: {vectors}")),
        );
        entries.extend(rows.sentences());
        Ok((!entries.is_empty()).then(|| CommitSummary {
            commit: number,
            recorded: commit.recorded,
            root: commit.root,
            note: note.filter(|_| whole),
            retracted: self.controls().retracted.contains(&number),
            entries,
            records,
        }))
    }

    fn describe(&self, record: &Record, id: Hash, recorded: Instant) -> Result<Option<String>> {
        Ok(match record.kind.as_str() {
            "store" => Some(format!("made store {}", self.pin().store)),
            "edition" => {
                let edition: EditionBody = record.body()?;
                let labels = edition.labels.as_ref().unwrap_or(&edition.inherited.labels);
                let published = edition.published.unwrap_or(recorded);
                let visible = published <= self.scope().known
                    && self.may_see(&Address::join(&edition.source, ""), labels)?;
                let kind = if edition.partial { "partial edition" } else { "edition" };
                let name = edition.name.map(|name| format!(" {name}")).unwrap_or_default();
                let dates = (edition.effective.brief(), published.date());
                visible.then(|| {
                    let (source, (effective, published)) = (edition.source, dates);
                    format!(
                        "{kind}{name} of {source}, effective {effective}, published {published}"
                    )
                })
            }
            "control" => self.describe_control(record.body()?)?,
            "zone" => match record.body()? {
                ZoneBody { source: None, name, .. } => {
                    Some(format!("put the store's days in {name}"))
                }
                ZoneBody { source: Some(source), name, .. } => self
                    .shows(&Address::join(&source, ""))?
                    .then(|| format!("put the days of {source} in {name}")),
            },
            kind => self.may_see_record(record)?.then(|| {
                let (name, outcome) = (&record.body["playbook"]["name"], &record.body["outcome"]);
                let words = [name, &outcome["disposition"], &outcome["decision"]];
                let words = words.iter().filter_map(|word| word.as_str());
                words.fold(format!("{kind} {}", id.short()), |line, word| line + " " + word)
            }),
        })
    }

    fn describe_control(&self, control: Control) -> Result<Option<String>> {
        let me = self.scope().access.reader.as_ref();
        let list = |labels: crate::model::Labels| Vec::from_iter(labels).join(", ");
        Ok(match control {
            Control::Grant { reader, .. } | Control::Revoke { reader, .. }
                if me.is_some_and(|me| *me != reader) =>
            {
                None
            }
            Control::Grant { reader, labels } => Some(format!("granted {reader} {}", list(labels))),
            Control::Revoke { reader, labels } => {
                Some(format!("revoked {} from {reader}", list(labels)))
            }
            Control::Restrict { address, labels } => {
                let visible = me.is_none() || self.shows(&address)?;
                visible.then(|| format!("restricted {address} to {}", list(labels)))
            }
            Control::Retract { commit } => {
                self.commit_summary(commit)?.map(|_| format!("retracted commit {commit}"))
            }
            Control::Hold { address, reason } => {
                me.is_none().then(|| format!("put {address} on hold: {reason}"))
            }
            Control::Rank(Ranking { analyser, scorer, encoder }) => {
                // Its name may be a folder of the owner's.
                let model =
                    encoder.map(|it| if me.is_none() { it.model } else { "a model".into() });
                let meaning =
                    model.map(|it| format!(", and by meaning with {it}")).unwrap_or_default();
                Some(format!("ranks with {analyser} and {scorer}{meaning}"))
            }
            Control::Release { address } => {
                me.is_none().then(|| format!("lifted the hold on {address}"))
            }
            Control::Erase(Erasure { address, reason, labels, .. }) => {
                self.may_see(&address, &labels)?.then(|| format!("erased {address}: {reason}"))
            }
            Control::Alias { name, source } => {
                let visible = self.shows(&Address::join(&source, ""))?;
                visible.then(|| format!("named {source} also {name}"))
            }
        })
    }
}
