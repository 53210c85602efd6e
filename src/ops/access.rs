//! Who sees what, and by which names.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::session::{NoArguments, Role, Session, Why};
use crate::{
    model::{Address, Error, Labels, Result},
    store::{Batch, Control},
};

/// What a commit that holds no evidence did.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Committed {
    /// The new commit, or the last one if nothing was written.
    pub commit: u64,
    /// False if it was so already.
    pub written: bool,
    /// What the citation came to, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
}

pub(super) fn commit(
    session: &Session,
    batch: Batch,
    address: Option<Address>,
) -> Result<Committed> {
    let receipt = session.as_owner()?.store().load(batch)?;
    Ok(Committed { commit: receipt.pin.commit, written: receipt.written, address })
}

/// The reply of [`whoami`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WhoamiReply {
    /// Null for the store's owner.
    pub name: Option<String>,
    /// What a server lets it do. Null where no server is between.
    pub role: Option<Role>,
    /// The labels that it holds.
    pub grants: Labels,
}

/// Says who the session's reader is.
pub fn whoami(session: &Session, _: NoArguments) -> Result<WhoamiReply> {
    let access = session.view()?.scope().access.clone();
    let role = session.client.as_ref().map(|client| client.role);
    Ok(WhoamiReply { name: access.reader, role, grants: access.grants })
}

/// The request of [`grant`] and [`revoke`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct GrantRequest {
    /// The reader.
    pub name: String,
    /// The labels.
    pub labels: Vec<String>,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Lets a reader see what carries these labels, in past views too.
pub fn grant(session: &Session, request: GrantRequest) -> Result<Committed> {
    commit(session, session.batch(request.why).grant(request.name, request.labels), None)
}

/// Takes labels back from a reader.
pub fn revoke(session: &Session, request: GrantRequest) -> Result<Committed> {
    commit(session, session.batch(request.why).revoke(request.name, request.labels), None)
}

/// The request of [`restrict`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RestrictRequest {
    /// An address or a citation.
    pub address: String,
    /// The labels that a reader will need.
    pub labels: Vec<String>,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Labels the whole history of an address and of all beneath it.
pub fn restrict(session: &Session, request: RestrictRequest) -> Result<Committed> {
    let address = session.as_owner()?.locate(&request.address)?;
    commit(
        session,
        session.batch(request.why).restrict(address.clone(), request.labels),
        Some(address),
    )
}

/// The request of [`alias`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct AliasRequest {
    /// A source in the store.
    pub source: String,
    /// Its other name.
    pub name: String,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Gives a source another name for citations.
pub fn alias(session: &Session, request: AliasRequest) -> Result<Committed> {
    let AliasRequest { source, name, why } = request;
    let view = session.as_owner()?;
    let source = view.locate(&source)?;
    if source.paragraph().is_some() {
        return Err(Error::input(format!("{source} is a paragraph; only sources have aliases")));
    }
    if view.sources_called(&name)?.contains(&name) {
        return Err(Error::input(format!("{name} is already the name of a source")));
    }
    let alias = Control::Alias { name, source: source.to_string() };
    commit(session, session.batch(why).control(alias), Some(source))
}
