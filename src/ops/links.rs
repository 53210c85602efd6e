//! The links of a paragraph, and what a person says of links and moves.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    access::Committed,
    get::Miss,
    session::{Session, Why},
};
use crate::{
    model::{
        Address, Error, Result,
        links::{StatedLinks, StatedMoves},
    },
    store::{Batch, Link, Linker, Unresolved},
};

/// The request of [`links`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct LinksRequest {
    /// An address or a citation.
    pub address: String,
}

/// The reply of [`links`].
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LinksReply {
    /// Every link that starts at or beneath the address.
    pub out: Vec<Link>,
    /// Every link that ends there.
    #[serde(rename = "in")]
    pub incoming: Vec<Link>,
    /// The references from there to which nothing answers.
    pub unresolved: Vec<Unresolved>,
    /// Set if nothing is in force.
    #[serde(flatten)]
    pub miss: Option<Miss>,
}

/// Lists the references and the uses of defined terms that start or end at or beneath an address.
pub fn links(session: &Session, request: LinksRequest) -> Result<LinksReply> {
    let view = session.view()?;
    let passages = view.get(&request.address, view.valid())?;
    let Some(first) = passages.first() else {
        return Ok(LinksReply {
            miss: Some(Miss::new(&view, &request.address, view.valid())?),
            ..LinksReply::default()
        });
    };
    let at = view.at(view.valid());
    let linker = Linker { present: &view, at: &at };
    let source = at.source(first.address.source())?;
    let places = BTreeSet::from_iter(passages.iter().filter_map(|it| source.place(&it.address)));
    let mut reply = LinksReply {
        incoming: linker.references_to(&source, &places, true)?,
        ..LinksReply::default()
    };
    for place in 0..source.passages.len() {
        let terms = linker.terms(&source, place)?;
        let ends_here = |it: &&Link| source.place(&it.to).is_some_and(|to| places.contains(&to));
        reply.incoming.extend(terms.iter().filter(ends_here).cloned());
        if places.contains(&place) {
            let (references, unresolved) = linker.references(&source, place)?;
            reply.out.extend(references.into_iter().chain(terms));
            reply.unresolved.extend(unresolved);
        }
    }
    Ok(reply)
}

/// The request of [`link`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct LinkRequest {
    /// The paragraph at which the link starts.
    pub from: String,
    /// The paragraph at which it ends.
    pub to: String,
    /// Say that there is no such link.
    #[serde(default)]
    pub remove: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Adds a link that was missed, or removes a wrong one, for all times.
pub fn link(session: &Session, request: LinkRequest) -> Result<Committed> {
    let view = session.present_at(session.times.valid)?;
    let from = view.locate(&request.from)?;
    let to = view.locate(&request.to)?;
    for address in [&from, &to] {
        if view.versions(address)?.is_empty() {
            return Err(Error::input(format!("{address} has no text of its own"))
                .with_hint("name one of its paragraphs"));
        }
    }
    if from == to {
        return Err(Error::input("a link needs two paragraphs"));
    }
    let mut links = StatedLinks { source: from.source().into(), ..StatedLinks::default() };
    if request.remove { &mut links.removed } else { &mut links.added }.push((from.clone(), to));
    commit(session, session.batch(request.why).links(links), Some(from))
}

/// The request of [`record_move`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct MoveRequest {
    /// The paragraph, by its old number.
    pub from: String,
    /// Its new number, or several after a split.
    pub to: Vec<String>,
    /// When the new numbers came into force.
    pub effective: String,
    /// Say that it did not move there, however alike the words.
    #[serde(default)]
    pub remove: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Says where a paragraph went within its source. State each part of a merge by itself.
pub fn record_move(session: &Session, request: MoveRequest) -> Result<Committed> {
    session.present()?;
    let view = session.present_at(session.times.read("effective", &Some(request.effective))?)?;
    let from = view.locate(&request.from)?;
    let effective = view.local_time(from.source(), view.valid())?;
    let mut pairs = Vec::new();
    for typed in &request.to {
        let to = view.locate(typed)?;
        if to.source() != from.source()
            || from.paragraph().is_none()
            || view.own(&to, view.valid())?.is_none()
        {
            return Err(Error::input(format!(
                "{to} is no paragraph of the source of {from} on {}",
                view.valid().date()
            ))
            .with_hint("a paragraph moves within its source; `knowable link` joins two sources"));
        }
        pairs.push((from.key().to_string(), to.key().to_string()));
    }
    if pairs.is_empty() {
        return Err(Error::input("a move needs `to`"));
    }
    let starts_then = view.editions(from.source())?.iter().any(|it| it.effective == effective);
    if !starts_then && !view.versions(&from)?.iter().any(|it| it.span.to == effective) {
        return Err(Error::input(format!("no version of {from} ends on {}", view.valid().date()))
            .with_hint("`knowable history` shows when it changed"));
    }
    let (added, removed) = if request.remove { (Vec::new(), pairs) } else { (pairs, Vec::new()) };
    let moves = StatedMoves { source: from.source().into(), effective, arrived: 0, added, removed };
    commit(session, session.batch(request.why).moves(moves), Some(from))
}

fn commit(session: &Session, batch: Batch, address: Option<Address>) -> Result<Committed> {
    let receipt = session.store()?.load(batch)?;
    Ok(Committed { commit: receipt.pin.commit, written: receipt.written, address })
}
