//! What has been worked out of one question about impact, kept in memory and beside the index.
//!
//! It follows the store from commit to commit. A load sets aside only the decisions that it may
//! touch, and a closing changes only its own decision, so nothing else is made again.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

use super::{
    examiner::Examined,
    impact::{Affected, Impact},
    summary::{Particulars, Shape, Summary},
};
use crate::{
    model::{Pin, Result, Standing},
    store::{Footing, View, decode, encode, locked},
};

/// Raise this with any change to what impact finds, or to the shape of [`Saved`].
const VERSION: u32 = 1;
/// How many questions a process keeps in memory.
const MAX_KEPT: usize = 6;
/// Less work than this, or than one row in so many, is not worth writing the file again.
const MIN_SAVED: usize = if cfg!(test) { 1 } else { 100 };
const ROWS_PER_SAVED: usize = 50;

#[derive(Default)]
pub struct Worked {
    /// The state of the store that it is true of.
    pin: Option<Pin>,
    pub examined: RoaringTreemap,
    /// Those of them that any load may change.
    strayed: RoaringTreemap,
    /// Each with its number.
    shapes: BTreeMap<Shape, u32>,
    /// The touched decisions, by position.
    pub rows: BTreeMap<u64, (u32, Particulars)>,
    unsaved: usize,
}

#[derive(Serialize, Deserialize)]
struct Saved<S, R> {
    pin: Pin,
    bitmaps: [Vec<u8>; 2],
    shapes: S,
    rows: R,
}

/// The questions that a process has been asked lately, latest first.
pub struct Recent<T>(Mutex<Vec<Asked<T>>>);

/// A key, the last erasure when it was asked, and what is kept.
type Asked<T> = (String, Option<u64>, Arc<T>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Default> Recent<T> {
    /// What is kept under `key`. Nothing from before the last erasure stays in memory.
    pub fn get(&self, key: &str, erasure: Option<u64>) -> Arc<T> {
        let mut all = locked(&self.0);
        all.retain(|(_, since, _)| *since >= erasure);
        let found = all.iter().position(|(known, ..)| known == key);
        let kept = found.map_or_else(Arc::default, |at| all.remove(at).2);
        all.insert(0, (key.into(), erasure, kept.clone()));
        all.truncate(MAX_KEPT);
        kept
    }
}

/// Equal for two questions whose answers about any one decision are, at any one commit.
pub fn key(footing: &Footing, Impact { address, commit, day, .. }: &Impact) -> String {
    let release = env!("CARGO_PKG_VERSION");
    format!("impact {release} {VERSION} {footing:?} {address:?} {commit:?} {day:?}")
}

impl Worked {
    /// Takes in what was found of the decision at `position`, and gives back its entry.
    pub fn add(&mut self, position: u64, examined: Examined) -> Option<Affected> {
        self.examined.insert(position);
        self.unsaved += 1;
        let (entry, Summary { shape, particulars, has_strayed }) = match examined {
            Examined::Untouched => return None,
            Examined::Hidden => {
                self.strayed.insert(position);
                return None;
            }
            Examined::Touched(found) => *found,
        };
        let next = self.shapes.len() as u32;
        self.rows.insert(position, (*self.shapes.entry(shape).or_insert(next), particulars));
        self.strayed.extend(has_strayed.then_some(position));
        Some(entry)
    }

    /// By their numbers.
    pub fn shapes(&self) -> Vec<&Shape> {
        let mut shapes = Vec::from_iter(&self.shapes);
        shapes.sort_by_key(|(_, number)| **number);
        shapes.into_iter().map(|(shape, _)| shape).collect()
    }

    /// Makes it true of `view`, starting from the file under `key` if it holds nothing yet.
    pub fn bring_to(&mut self, view: &View, key: &str) -> Result<()> {
        if self.pin.is_none() {
            *self = view.kept_file(key, Self::read).unwrap_or_default();
        }
        // It is true of no commit until this has finished.
        match self.pin.take() {
            Some(pin) if pin == *view.pin() => {}
            Some(pin) if view.has_state(&pin)? => self.follow(view, pin.commit)?,
            _ => *self = Self::default(),
        }
        self.pin = Some(view.pin().clone());
        Ok(())
    }

    /// Forgets what may differ between the commit `from` and that of `view`, which may be earlier.
    fn follow(&mut self, view: &View, from: u64) -> Result<()> {
        let to = view.pin().commit;
        let (earlier, later) = (from.min(to), view.at_commit(from.max(to))?);
        let mut stale = RoaringTreemap::new();
        if later.last_evidence() > earlier {
            stale = later.with_citing(later.within_reach_since(earlier)?)? | &self.strayed;
            // A change to what a reaffirmation read reopens its decision.
            for position in &stale - later.decided(&Default::default())? {
                stale.extend(later.closed_by(position)?);
            }
        }
        let hidden = view.hidden_records()?;
        for given in later.new_standings(later.end_of_commit(earlier)?) {
            let (position, given) = given?;
            if position >= later.record_count() {
                break;
            }
            match self.rows.get_mut(&given.decision) {
                None => {}
                Some(_) if to < from || hidden.contains(position) => {
                    stale.insert(given.decision);
                }
                Some((_, own)) => {
                    own.open &= given.standing != Standing::Stands;
                    own.successor = given.successor.or(own.successor);
                }
            }
        }
        for position in &stale & &self.examined {
            self.rows.remove(&position);
        }
        self.examined -= &stale;
        self.strayed -= &stale;
        Ok(())
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        let Saved { pin, bitmaps: [examined, strayed], shapes, rows } = decode(bytes).ok()?;
        let examined = RoaringTreemap::deserialize_from(&examined[..]).ok()?;
        let strayed = RoaringTreemap::deserialize_from(&strayed[..]).ok()?;
        Some(Self { pin: Some(pin), examined, strayed, shapes, rows, unsaved: 0 })
    }

    /// Writes it under `key` for other processes, if enough of it is new.
    pub fn save(&mut self, view: &View, key: &str) {
        if self.unsaved < MIN_SAVED.max(self.rows.len() / ROWS_PER_SAVED) {
            return;
        }
        let bitmaps = [&self.examined, &self.strayed].map(|bitmap| {
            let mut bytes = Vec::new();
            bitmap.serialize_into(&mut bytes).expect("writing to memory cannot fail");
            bytes
        });
        let saved =
            Saved { pin: view.pin().clone(), bitmaps, shapes: &self.shapes, rows: &self.rows };
        view.keep_file(key, &encode(&saved));
        self.unsaved = 0;
    }
}
