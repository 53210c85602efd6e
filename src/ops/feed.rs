//! Keeping up with the store: the passages that have changed, and the decisions newly affected.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{impact::changed_address, session::Session};
use crate::{
    audit::{Affected, Impact},
    model::{Error, Moment, Refusal, Result},
    store::{Cursor, PassageChange},
};

const PAGE: usize = 1000;
/// Another process may write, so there is nothing to be woken by.
const POLL: Duration = Duration::from_millis(100);
/// Well within a server's time limit.
const MAX_SERVED_WAIT: Duration = Duration::from_secs(30);
/// Half of the requests that a server has in hand, so that waiting cannot starve the rest.
const MAX_SERVED_WAITERS: usize = 32;

/// The request of [`changes`]. With neither `cursor` nor `since`, every passage in force has started.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ChangesRequest {
    /// The `cursor` of the last reply that was applied.
    pub cursor: Option<String>,
    /// Start from the store as it was after this commit.
    pub since: Option<u64>,
    /// Only what lies at or beneath this address. A cursor remembers it.
    pub address: Option<String>,
    /// The most addresses in one reply. The default is 1000.
    pub limit: Option<usize>,
    /// If nothing has changed, wait up to this many seconds for something to.
    pub wait: Option<f64>,
}

/// The reply of [`changes`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangesReply {
    /// By address. Apply them in order.
    pub changes: Vec<PassageChange>,
    /// Keep it once they are applied, and give it in the next request.
    pub cursor: String,
    /// Whether another page is ready.
    pub more: bool,
    /// The commit that these changes lead to.
    pub at_commit: u64,
    /// What the reader should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// What a copy of the passages in force, such as a vector index, must do to be right again.
///
/// ```
/// use knowable::{Batch, Content, Reader, Row, Store, ops};
///
/// # let dir = tempfile::tempdir().unwrap();
/// let store = Store::open(&dir)?;
/// let session = ops::Session::new(&store, Reader::named("indexer"));
/// let cursor = Some(ops::changes(&session, Default::default())?.cursor);
///
/// store.commit(Batch::new().row(Row::new("cap".parse()?, "2020-04-01".parse()?, Content::text("£35"))))?;
/// let reply = ops::changes(&session, ops::ChangesRequest { cursor, ..Default::default() })?;
/// assert_eq!(reply.changes[0].kind, ops::ChangeKind::Started);
/// # Ok::<(), knowable::Error>(())
/// ```
pub fn changes(session: &Session, request: ChangesRequest) -> Result<ChangesReply> {
    let limit = request.limit.unwrap_or(PAGE);
    if limit == 0 || (session.client.is_some() && limit > PAGE) {
        let most = if limit == 0 { "at least 1".into() } else { format!("at most {PAGE}") };
        return Err(Error::input(format!("it must be {most}")).at_option("limit"));
    }
    let mut patience = Patience::new(session, request.wait)?;
    let mut warnings = Vec::new();
    let mut cursor = starting_point(session, &request, &mut warnings)?;
    loop {
        let view = session.view()?;
        let page = view.changes(&cursor, limit)?;
        let text = page.cursor.to_text(&view)?;
        // An open view would keep the file from reusing pages for the whole wait.
        drop(view);
        if !page.changes.is_empty() || !patience.pause()? {
            let at_commit = page.commit;
            return Ok(ChangesReply {
                changes: page.changes,
                cursor: text,
                more: page.more,
                at_commit,
                warnings,
            });
        }
        cursor = page.cursor;
    }
}

fn starting_point(
    session: &Session,
    request: &ChangesRequest,
    warnings: &mut Vec<String>,
) -> Result<Cursor> {
    let view = session.view()?;
    let typed = request.address.as_deref();
    match (&request.cursor, request.since) {
        (Some(_), Some(_)) => Err(Error::input("give `cursor` or `since`, not both")),
        (Some(text), None) => {
            let cursor = Cursor::from_text(text, &view)?;
            if let Some(typed) = typed {
                // What the citation named may have gone since, and then it resolves to nothing.
                let named = view.resolve(typed, view.valid())?.single(typed)?;
                if cursor.within.is_none() || named.is_some_and(|it| Some(it) != cursor.within) {
                    return Err(Error::input("the cursor follows another part of the store")
                        .at_option("address")
                        .with_hint("leave the address out, or start without a cursor"));
                }
            }
            Ok(cursor)
        }
        (None, since) => {
            let within = typed.map(|typed| changed_address(&view, typed, warnings)).transpose()?;
            let valid = session.times.valid.map(|_| view.valid());
            match since {
                Some(commit) => Cursor::after_commit(&view, commit, valid, within),
                None => Ok(Cursor::start(within)),
            }
        }
    }
}

/// The request of [`watch`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct WatchRequest {
    /// The `at_commit` of the last reply, or any other commit. The default is the latest.
    pub since: Option<u64>,
    /// Only changes at or beneath this address.
    pub address: Option<String>,
    /// Only decisions of the playbook or pipeline with this name.
    pub playbook: Option<String>,
    /// If none is newly affected, wait up to this many seconds for one to be.
    pub wait: Option<f64>,
}

/// The reply of [`watch`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WatchReply {
    /// Oldest first, each with the changes that are new.
    pub manifests: Vec<Affected>,
    /// The `since` of the next request.
    pub at_commit: u64,
    /// What the reader should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The open decisions that have come to be affected since a commit.
pub fn watch(session: &Session, request: WatchRequest) -> Result<WatchReply> {
    let mut patience = Patience::new(session, request.wait)?;
    let mut warnings = Vec::new();
    let mut impact = Impact::all().open();
    impact.decisions.playbook = request.playbook;
    impact.day = session.times.valid.map(Moment::start);
    if let Some(typed) = &request.address {
        impact = impact.address(changed_address(&session.view()?, typed, &mut warnings)?);
    }
    let mut since = request.since;
    loop {
        let view = session.view()?;
        let at_commit = view.pin().commit;
        let manifests = match since.replace(at_commit).filter(|since| *since != at_commit) {
            Some(since) => view.impact(impact.clone().since(since))?,
            None => Vec::new(),
        };
        drop(view);
        if !manifests.is_empty() || !patience.pause()? {
            return Ok(WatchReply { manifests, at_commit, warnings });
        }
    }
}

static SERVED_WAITERS: AtomicUsize = AtomicUsize::new(0);

/// How much longer a request may wait.
struct Patience {
    began: Instant,
    most: Duration,
    is_served: bool,
    is_counted: bool,
}

impl Patience {
    fn new(session: &Session, seconds: Option<f64>) -> Result<Self> {
        let most = Duration::try_from_secs_f64(seconds.unwrap_or(0.0)).map_err(|_| {
            Error::input("it must be a number of seconds, 0 or more").at_option("wait")
        })?;
        let is_served = session.client.is_some();
        let most = if is_served { most.min(MAX_SERVED_WAIT) } else { most };
        Ok(Self { began: Instant::now(), most, is_served, is_counted: false })
    }

    /// Sleeps a little. False if the time is up.
    fn pause(&mut self) -> Result<bool> {
        let left = self.most.saturating_sub(self.began.elapsed());
        if left.is_zero() {
            return Ok(false);
        }
        if self.is_served && !self.is_counted {
            self.is_counted = true;
            if SERVED_WAITERS.fetch_add(1, Ordering::Relaxed) >= MAX_SERVED_WAITERS {
                let cause = format!("{MAX_SERVED_WAITERS} requests are waiting already");
                return Err(Error::refused(Refusal::TooMany, cause).with_hint("ask again later"));
            }
        }
        thread::sleep(left.min(POLL));
        Ok(true)
    }
}

impl Drop for Patience {
    fn drop(&mut self) {
        SERVED_WAITERS.fetch_sub(usize::from(self.is_counted), Ordering::Relaxed);
    }
}
