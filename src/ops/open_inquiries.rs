//! The inquiries that are open between requests.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::{
    inquiry::Parked,
    model::{Error, Refusal, Result},
    store::locked,
};

const MAX_OPEN_PER_CLIENT: usize = 1000;
const MAX_SEALED_REMEMBERED: usize = 10_000;
const MAX_IDLE: Duration = Duration::from_secs(3600);

/// None once it is sealed. Requests to one inquiry take turns by its lock.
pub(super) type Slot = Arc<Mutex<Option<Parked>>>;

#[derive(Default)]
pub(super) struct OpenInquiries {
    open: Mutex<HashMap<String, Kept>>,
    /// The latest that were sealed with a key, so that a retry need not repeat it.
    sealed: Mutex<VecDeque<Ended>>,
}

struct Ended {
    id: String,
    client: Option<String>,
    key: String,
}

struct Kept {
    /// The server's client that opened it. Only theirs are limited in time and number.
    client: Option<String>,
    used: Instant,
    slot: Slot,
}

impl Kept {
    fn is_alive(&self) -> bool {
        self.client.is_none() || self.used.elapsed() < MAX_IDLE
    }
}

pub(super) fn gone() -> Error {
    Error::refused(Refusal::NotFound, "no open inquiry has this id").with_hint("open a new inquiry")
}

impl OpenInquiries {
    pub fn add(&self, id: String, client: Option<String>, parked: Parked) -> Result<()> {
        let mut all = locked(&self.open);
        all.retain(|_, kept| kept.is_alive());
        let own = all.values().filter(|kept| kept.client == client).count();
        if client.is_some() && own >= MAX_OPEN_PER_CLIENT {
            return Err(Error::refused(
                Refusal::TooMany,
                format!("{own} inquiries are open already"),
            )
            .with_hint("seal some; one left idle for an hour ends by itself"));
        }
        all.insert(
            id,
            Kept { client, used: Instant::now(), slot: Arc::new(Mutex::new(Some(parked))) },
        );
        Ok(())
    }

    pub fn find(&self, id: &str, client: Option<String>) -> Result<Slot> {
        let mut all = locked(&self.open);
        let kept = all.get_mut(id).filter(|kept| kept.client == client && kept.is_alive());
        let kept = kept.ok_or_else(gone)?;
        kept.used = Instant::now();
        Ok(kept.slot.clone())
    }

    pub fn end(&self, id: &str, key: Option<String>) {
        let mut open = locked(&self.open);
        if let Some((kept, key)) = open.remove(id).zip(key) {
            let mut sealed = locked(&self.sealed);
            sealed.push_front(Ended { id: id.into(), client: kept.client, key });
            sealed.truncate(MAX_SEALED_REMEMBERED);
        }
    }

    pub fn key_of_sealed(&self, id: &str, client: Option<String>) -> Option<String> {
        let sealed = locked(&self.sealed);
        sealed.iter().find(|it| it.id == id && it.client == client).map(|it| it.key.clone())
    }
}
