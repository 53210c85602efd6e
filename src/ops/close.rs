//! Closing decisions out: by their ids, or all that match a filter of impact.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    impact::{Matching, changed_address, mistyped},
    run::PlaybookRef,
    session::Session,
};
use crate::{
    audit::{Closed, Closing, How, Left, close_each},
    model::{Error, Result},
    store::View,
};

/// A reply lists this many closings of a filter, and as many that were left.
const MAX_LISTED: usize = 1000;

/// What to do with a decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CloseAction {
    /// It stands on the evidence as it is now. A further change reopens it.
    #[default]
    Reaffirm,
    /// It is made again now, and the new decision takes its place.
    Supersede,
    /// It no longer stands, and nothing takes its place.
    Withdraw,
}

/// The request of [`close`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CloseRequest {
    /// The decisions. If any cannot be closed, none is.
    #[serde(default)]
    pub ids: Vec<String>,
    /// In place of `ids`: every open decision that `impact` lists under these filters. One that
    /// cannot be closed is left. If it is interrupted, asking again goes on with the rest.
    pub matching: Option<Matching>,
    /// In place of `ids`: every open decision that only changes at or beneath this address touch.
    pub cause: Option<String>,
    /// With `cause`: only decisions that are reached in one of these ways.
    #[serde(default)]
    pub how: Vec<How>,
    /// What to do with them.
    pub action: CloseAction,
    /// Why, for the record.
    pub reason: String,
    /// To supersede: a sealed decision that takes their place.
    pub by: Option<String>,
    /// To supersede: a rewritten playbook to decide with.
    pub playbook: Option<PlaybookRef>,
    /// The last commit that the reviewer saw. The default is the latest.
    pub seen: Option<u64>,
}

/// The reply of [`close`].
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CloseReply {
    /// How many decisions were closed.
    pub closed: usize,
    /// One for each. Under a filter, the first 1000.
    pub closings: Vec<Closed>,
    /// How many matched a filter and stay open.
    pub still_open: usize,
    /// The first 1000 of those, each with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left: Vec<Left>,
    /// What the reviewer should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Reaffirms, supersedes or withdraws decisions, on all that is known now.
pub fn close(session: &Session, request: CloseRequest) -> Result<CloseReply> {
    let CloseRequest { ids, matching, cause, how, action, reason, by, playbook, seen } = request;
    let view = session.seen(seen)?;
    let playbook = playbook.map(|it| it.find_for_others(session)).transpose()?;
    let closing = match (action, &by, playbook.as_deref()) {
        (CloseAction::Reaffirm, None, None) => Closing::Reaffirm,
        (CloseAction::Withdraw, None, None) => Closing::Withdraw,
        (CloseAction::Supersede, Some(id), None) => Closing::SupersedeBy(id),
        (CloseAction::Supersede, None, playbook) => Closing::Supersede(playbook),
        _ => return Err(Error::input("only supersede takes `by` or `playbook`, and not both")),
    };
    match (ids.is_empty(), matching.is_some() || cause.is_some()) {
        (true, false) => Err(Error::input("no decision is chosen")),
        (true, true) => {
            let mut matching = matching.unwrap_or_default();
            matching.how.extend(how);
            if cause.is_some() && std::mem::replace(&mut matching.address, cause.clone()).is_some()
            {
                return Err(Error::input("give `cause` or an `address`, not both"));
            }
            close_matching(session, view, (matching, cause.as_deref()), (&closing, &reason))
        }
        (false, false) if how.is_empty() => {
            let closings = view.close(&ids, &closing, &reason)?;
            Ok(CloseReply { closed: closings.len(), closings, ..CloseReply::default() })
        }
        (false, _) => Err(Error::input("give either `ids` or filters")),
    }
}

fn close_matching(
    session: &Session,
    view: View,
    (matching, cause): (Matching, Option<&str>),
    how: (&Closing, &str),
) -> Result<CloseReply> {
    let mut reply = CloseReply::default();
    let (impact, selection) = matching.question(session, &view, &mut reply.warnings)?;
    let impact = impact.open();
    let (listing, _) = view.worklist(&impact, &selection, 0..0, &*session.progress)?;
    reply.warnings.extend(mistyped(&view, &impact)?);
    let cause = cause.map(|it| changed_address(&view, it, &mut Vec::new())).transpose()?;
    let (mut done, all) = (0, listing.positions.len());
    let outcome =
        close_each(view, (&listing.positions, cause.as_ref()), how, |count, closed, left| {
            done += count;
            (session.progress)(&format!("closed {done} of {all} decisions"));
            reply.closed += closed.len();
            reply.still_open += left.len();
            reply.closings.extend(closed.into_iter().take(MAX_LISTED - reply.closings.len()));
            reply.left.extend(left.into_iter().take(MAX_LISTED - reply.left.len()));
        });
    match (outcome, cause) {
        (Err(error), _) if reply.closed > 0 => Err(error
            .at(format!("after {} were closed", reply.closed))
            .with_hint("those stay closed; the same request goes on with the rest")),
        (Ok(()), Some(cause)) if reply.closed + reply.still_open == 0 => {
            Err(Error::input(format!("no open decision is touched by a change at {cause}")))
        }
        (outcome, _) => outcome.map(|()| reply),
    }
}
