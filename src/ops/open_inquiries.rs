//! The inquiries that are open between requests.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::{
    inquiry::Parked,
    model::{Error, Refusal, Result},
    store::locked,
};

const MAX_OPEN_PER_CLIENT: usize = 1000;
const MAX_IDLE: Duration = Duration::from_secs(3600);

/// None once it is sealed. Requests to one inquiry take turns by its lock.
pub(super) type Slot = Arc<Mutex<Option<Parked>>>;

#[derive(Default)]
pub(super) struct OpenInquiries(Mutex<HashMap<String, Kept>>);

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
        let mut all = locked(&self.0);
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
        let mut all = locked(&self.0);
        let kept = all.get_mut(id).filter(|kept| kept.client == client && kept.is_alive());
        let kept = kept.ok_or_else(gone)?;
        kept.used = Instant::now();
        Ok(kept.slot.clone())
    }

    pub fn remove(&self, id: &str) {
        locked(&self.0).remove(id);
    }
}
