//! Applying an amending act, a corrigendum or an errata sheet to a source.

use std::{collections::BTreeSet, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    load::{LoadReply, commit},
    notice_rows::{Applied, Rewording, Target},
    session::{Session, Why},
    upload::Upload,
};
use crate::{
    ingest::{
        self,
        notice::{self, Notice, Subject, Unapplied},
    },
    model::{Address, Error, Moment, Result, words::excerpt},
    store::{Batch, Outstanding},
};

const MAX_UNAPPLIED_TOLD: usize = 20;
/// How much of a source's start is searched for its own number.
const OPENING_CHARS: usize = 1500;

/// A notice, and what its loader says of it. Give one of `files`, `upload`, `text` and `operations`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Amendment {
    /// The notice in any format that is read, or a `.toml` file of operations.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// The bytes of one such file.
    #[serde(skip)]
    pub upload: Option<Vec<u8>>,
    /// What an uploaded file is called.
    pub file_name: Option<String>,
    /// The text of the notice.
    pub text: Option<String>,
    /// Operations, as TOML.
    pub operations: Option<String>,
    /// The source that it amends.
    pub source: String,
    /// When it comes into force. For a corrigendum, a date on which the text has the error.
    pub effective: String,
    /// When it became knowable. The default is now.
    pub published: Option<String>,
    /// What `history` calls it. The default is its file's name.
    pub name: Option<String>,
    /// Apply what fits, even if some instruction does not.
    #[serde(default)]
    pub partial: bool,
}

/// The request of [`amend`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct AmendRequest {
    /// The notice.
    #[serde(flatten)]
    pub amendment: Amendment,
    /// Give the operations and a redline, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// The reply of [`amend`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AmendReply {
    /// What the commit did.
    #[serde(flatten)]
    pub load: LoadReply,
    /// How many instructions were applied.
    pub applied: usize,
    /// Each that is not understood or does not fit.
    pub unapplied: Vec<Unapplied>,
    /// For a dry run, the operations as TOML, to check or finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operations: Option<String>,
    /// For a dry run, each paragraph that would differ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub redline: Vec<Rewording>,
}

/// Applies the instructions that a notice aims at one source, as one commit.
pub fn amend(session: &Session, request: AmendRequest) -> Result<AmendReply> {
    session.present()?;
    let AmendRequest { amendment, dry_run, why } = request;
    let amendment = Amendment { partial: amendment.partial || dry_run, ..amendment };
    let (batch, Applied { notice, unapplied, redline, .. }) =
        amendment.add(session, session.batch(why))?;
    let failed = BTreeSet::from_iter(unapplied.iter().map(|it| &it.instruction));
    let applied = BTreeSet::from_iter(notice.operations.iter().map(|it| &it.instruction))
        .difference(&failed)
        .count();
    Ok(AmendReply {
        load: commit(session, batch, dry_run)?,
        applied,
        operations: dry_run.then(|| notice.to_toml(&unapplied)),
        redline: if dry_run { redline } else { Vec::new() },
        unapplied,
    })
}

impl Amendment {
    /// `batch`, with the rows that this comes to.
    pub(super) fn add(&self, session: &Session, batch: Batch) -> Result<(Batch, Applied)> {
        session.check_may_write()?;
        let view =
            session.present_at(session.times.read("effective", &Some(self.effective.clone()))?)?;
        // A provision can be amended before it starts.
        let view = view.unpostponed();
        let source = view.locate(&self.source)?;
        let source = source.source();
        let paragraphs = view.paragraphs(source, view.valid())?;
        if paragraphs.is_empty() {
            return Err(Error::input(format!(
                "no paragraph of {source} is in force on {}",
                view.valid().date()
            )));
        }
        let opening =
            Vec::from_iter(paragraphs.iter().take(4).filter_map(|it| it.content.text.as_deref()))
                .join(" ");
        let subject = Subject {
            names: [source.into()].into_iter().chain(view.names_of(source)).collect(),
            opening: excerpt(&opening, OPENING_CHARS),
            ids: paragraphs.iter().map(|it| it.id.clone()).collect(),
        };
        let bytes = self.upload.as_deref().or(self.text.as_deref().map(str::as_bytes));
        let upload = bytes.map(|it| Upload::new(it, self.file_name.as_deref(), "the notice"));
        let upload = upload.transpose()?;
        let notice = self.read(&subject, upload.as_ref())?;
        let named = upload.as_ref().filter(|_| self.file_name.is_some());
        let files = named.map_or(&self.files[..], Upload::files);
        let file =
            files.first().and_then(|it| Some(it.file_name()?.to_str()?.split('.').next()?.into()));
        let name = &self
            .name
            .clone()
            .or(file)
            .unwrap_or_else(|| format!("notice of {}", view.valid().date()));
        let target = Target { view: &view, source, name };
        if let Some(commit) = target
            .applied_in()?
            .filter(|_| self.operations.is_none() && !notice::is_operations(files))
        {
            return Err(Error::input(format!("{name} was applied to {source} in commit {commit}"))
                .with_hint("`knowable retract` undoes that; give another notice another --name"));
        }
        let mut applied = target.apply(notice, &paragraphs, session)?;
        if !applied.unapplied.is_empty() && !self.partial {
            let told = applied
                .unapplied
                .iter()
                .take(MAX_UNAPPLIED_TOLD)
                .map(|it| format!("\n  {}: {}", it.instruction, it.why));
            return Err(Error::input(format!(
                "{} of its instructions cannot be applied:{}",
                applied.unapplied.len(),
                String::from_iter(told)
            ))
            .with_hint(
                "--dry-run --operations FILE writes them out to finish; --partial applies the rest",
            ));
        }
        let published = session.times.read("published", &self.published)?;
        let mut batch = batch;
        for mut row in std::mem::take(&mut applied.rows) {
            (row.published, row.days.published) =
                (published.map(Moment::start), published.is_some_and(Moment::is_day));
            batch = batch.row(row);
        }
        if !applied.unapplied.is_empty() {
            let id = |it: &Unapplied| it.address.as_ref().map_or("", Address::key).to_string();
            batch = batch.outstanding(Outstanding {
                source: source.into(),
                notice: name.clone(),
                effective: view.local_time(source, view.valid())?,
                published: published.map_or(view.scope().known, Moment::start),
                commit: 0,
                instructions: applied
                    .unapplied
                    .iter()
                    .map(|it| (it.instruction.clone(), id(it)))
                    .collect(),
            });
        }
        Ok((batch, applied))
    }

    fn read(&self, subject: &Subject, upload: Option<&Upload>) -> Result<Notice> {
        let options = ingest::Options::default();
        match (&self.files[..], upload, &self.operations) {
            ([_, ..], None, None) => notice::read(&self.files, &options, subject),
            ([], None, Some(operations)) => {
                Notice::parse(operations).map_err(|error| error.at("the operations"))
            }
            ([], Some(upload), None) if self.upload.is_none() || self.text.is_none() => {
                notice::read(upload.files(), &options, subject)
                    .map_err(|error| error.reworded(|it| upload.unplaced(it)))
            }
            _ => Err(Error::input("give either a notice's files, or its text, or operations")),
        }
    }
}
