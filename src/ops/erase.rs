//! Erasure, and the legal hold that blocks it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    access::{Committed, commit},
    session::{Session, Why},
};
use crate::{
    model::{Error, Result, words::count},
    store::{Control, Erased},
};

/// The request of [`erase`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct EraseRequest {
    /// The exact address. This cannot be undone, so no citation is resolved.
    pub address: String,
    /// Why, for the log. It is kept, so leave out what is being erased.
    pub reason: String,
    /// Erase every decision that rests on it, and not only those that repeat its words.
    #[serde(default)]
    pub decisions: bool,
    /// Say what would be erased, and erase nothing.
    #[serde(default)]
    pub dry_run: bool,
}

/// The reply of [`erase`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EraseReply {
    /// What went, and what stayed.
    #[serde(flatten)]
    pub erased: Erased,
    /// What the owner should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Removes an address and its history from every file of the store, for good.
pub fn erase(session: &Session, request: EraseRequest) -> Result<EraseReply> {
    let store = session.as_owner()?.store().clone();
    let address = request.address.parse()?;
    let erased = match request.dry_run {
        true => store.erase_from_log(&address, &request.reason, request.decisions, true)?,
        false => store.erase(&address, &request.reason, request.decisions)?,
    };
    let kept = (!erased.records_kept.is_empty()).then(|| {
let kept = count(erased.records_kept.len(), "sealed record");
format!("readers no longer see the values or hashes of {kept}, which the log keeps; erasing with decisions takes those too")
});
    let pinned =
        erased.pinned_by.iter().map(|at| format!("{at} was derived from it, and is now STALE"));
    Ok(EraseReply { warnings: kept.into_iter().chain(pinned).collect(), erased })
}

/// The request of [`hold`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct HoldRequest {
    /// An address or a citation. The hold covers all beneath it.
    pub address: String,
    /// Why nothing here may be erased.
    pub reason: Option<String>,
    /// Lift the hold.
    #[serde(default)]
    pub release: bool,
}

/// Puts an address under a legal hold, or lifts it.
pub fn hold(session: &Session, request: HoldRequest) -> Result<Committed> {
    let held = session.as_owner()?.locate(&request.address)?;
    let address = held.clone();
    let (control, note) = match (request.release, request.reason) {
        (true, note) => (Control::Release { address }, note),
        (false, Some(reason)) => (Control::Hold { address, reason }, None),
        (false, None) => return Err(Error::input("a hold needs a `reason`")),
    };
    commit(session, session.batch(Why { note, key: None }).control(control), Some(held))
}
