//! Making a store, checking it, and copying it out.

use std::{io::BufWriter, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    evidence,
    session::{NoArguments, Session},
};
use crate::{
    audit::cannot_write,
    model::{Error, Pin, Reader, Result},
    store::{AsOf, Backup, Batch, Store},
};

/// The request of [`init`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct InitRequest {
    /// The time zone of the store's days, such as Australia/Sydney. A source may state another.
    pub zone: Option<String>,
}

/// The reply of [`init`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InitReply {
    /// The store's random id.
    pub store: String,
    /// Where it is.
    pub dir: String,
    /// False if it was there already.
    pub created: bool,
    /// Its last commit.
    pub commit: u64,
}

/// Makes an empty store in the session's directory, unless there is one.
pub fn init(session: &Session, request: InitRequest) -> Result<InitReply> {
    let (dir, zone) = (session.new_dir(), evidence::zone(&request.zone)?);
    let created = !Store::exists(&dir);
    let made = Store::open(&dir)?;
    if zone.is_some() {
        session.check_is_owner()?;
        made.commit(Batch::new().in_zone(zone))?;
    }
    let Pin { store, commit, .. } = made.view(Reader::owner(), AsOf::now())?.pin().clone();
    Ok(InitReply { store, dir: dir.display().to_string(), created, commit })
}

/// The reply of [`check`] and [`reindex`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReply {
    /// Whether the store is whole.
    pub ok: bool,
    /// A sentence for each fault.
    pub failures: Vec<String>,
}

/// Verifies the whole store against its log.
pub fn check(session: &Session, _: NoArguments) -> Result<CheckReply> {
    let failures = session.store()?.check()?;
    Ok(CheckReply { ok: failures.is_empty(), failures })
}

/// Rebuilds every derived table and the text index from the log.
pub fn reindex(session: &Session, _: NoArguments) -> Result<CheckReply> {
    // No view is opened, since the tables that one needs may be what is damaged.
    session.check_is_owner()?;
    let store = session.store()?;
    store.rebuild_tables()?;
    store.reindex(true)?;
    Ok(CheckReply { ok: true, failures: Vec::new() })
}

/// The request of [`backup`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct BackupRequest {
    /// The new file. It holds everything, whatever its labels.
    pub file: PathBuf,
    /// Only what follows this commit.
    pub since: Option<u64>,
}

/// The reply of [`backup`] and [`restore`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BackupReply {
    /// The state that the backup ends in.
    pub pin: Pin,
    /// The commit that it starts after, if it is not whole.
    pub since: Option<u64>,
}

/// Writes the log to a file, beside any writers.
pub fn backup(session: &Session, request: BackupRequest) -> Result<BackupReply> {
    let view = session.as_owner()?;
    let failed = |cause| cannot_write(&request.file, cause);
    let path = std::path::absolute(&request.file).map_err(failed)?;
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(failed)?;
    let mut out = BufWriter::new(draft.as_file());
    view.backup(request.since, &mut out)?;
    let file = out.into_inner().map_err(|cause| failed(cause.into_error()))?;
    file.sync_all().map_err(failed)?;
    draft.persist_noclobber(&path).map_err(|cause| failed(cause.error))?;
    Ok(BackupReply { pin: view.pin().clone(), since: request.since })
}

/// The request of [`restore`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RestoreRequest {
    /// A backup.
    pub file: PathBuf,
}

/// Makes the session's store from a backup, or brings the replica there up to date.
pub fn restore(session: &Session, request: RestoreRequest) -> Result<BackupReply> {
    session.check_is_owner()?;
    let restored =
        Backup::open(&request.file).and_then(|it| Store::restore(&it, &session.new_dir()));
    let store = restored.map_err(|error: Error| error.at(request.file.display()))?;
    Ok(BackupReply { pin: store.view(Reader::owner(), AsOf::now())?.pin().clone(), since: None })
}

/// The request of [`dump`].
#[cfg(feature = "cli")]
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct DumpRequest {
    /// Where to write the files, over those of an earlier dump.
    pub dir: PathBuf,
    /// Write JSON Lines, in place of Parquet.
    #[serde(default)]
    pub jsonl: bool,
}

/// The reply of [`dump`].
#[cfg(feature = "cli")]
#[derive(Serialize)]
#[non_exhaustive]
pub struct DumpReply {
    /// The state that was dumped.
    pub pin: Pin,
    /// Nothing published later is in it.
    pub known: crate::model::Instant,
    /// Each table, its file and its number of rows.
    pub tables: Vec<crate::audit::warehouse::Dumped>,
}

/// Writes passages, manifests and reads as flat tables, for a warehouse.
#[cfg(feature = "cli")]
pub fn dump(session: &Session, request: DumpRequest) -> Result<DumpReply> {
    use crate::audit::warehouse::Format;
    if session.times.valid.is_some() {
        return Err(Error::input("a dump covers every valid time")
            .with_hint("leave --valid out, and filter on valid_from and valid_to"));
    }
    let view = session.view()?;
    let format = if request.jsonl { Format::JsonLines } else { Format::Parquet };
    let tables = view.dump(&request.dir, format)?;
    Ok(DumpReply { pin: view.pin().clone(), known: view.scope().known, tables })
}
