//! What the derived tables hold about commits and assertions. Changing these raises `LAYOUT`.

use std::{ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::model::{Basis, End, Force, Hash, Instant, Labels, NoticeKind};

/// One commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub number: u64,
    pub recorded: Instant,
    /// The positions of its records, the closing `commit` record included.
    pub records: std::ops::Range<u64>,
    pub root: Hash,
    /// The last commit up to this one that changed any evidence.
    pub evidence: u64,
    /// The last that may have changed what an old read gives, in a way that no index lists. It
    /// states links, zones, vectors or a ranking, say.
    pub untraced: u64,
    /// The latest publication time of any assertion up to this commit.
    pub published: Instant,
}

/// When and where an assertion entered the log, and since when it was knowable.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// Its position in the log, which is load order and, within an edition, document order.
    pub position: u64,
    pub commit: u64,
    pub recorded: Instant,
    pub published: Instant,
}

/// How an entry was stated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatedBy {
    Row(Instant, End),
    /// By the edition at this position.
    Edition(u64),
}

/// What an assertion says besides its content and its times. A history repeats few of these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    /// The table leaves this out for an edition's paragraph, whose edition has it.
    pub edition: Option<String>,
    pub parent: Option<String>,
    /// The sibling that a row puts it after.
    pub after: Option<String>,
    pub notice: Option<NoticeKind>,
    pub labels: Labels,
    pub derived_from: Vec<Basis>,
    pub aliases: Vec<String>,
    pub force: Option<Box<Force>>,
    /// Whether a row's loader stated its publication time, its parent and its labels.
    pub given: [bool; 3],
}

/// One assertion about one address.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub stamp: Stamp,
    pub stated: StatedBy,
    /// A content id; None for a repeal.
    pub content: Option<u64>,
    pub traits: Arc<Traits>,
}

impl Deref for Entry {
    type Target = Traits;

    fn deref(&self) -> &Traits {
        &self.traits
    }
}

impl Entry {
    pub fn is_repeal(&self) -> bool {
        self.content.is_none()
    }

    pub fn amends(&self) -> bool {
        self.notice == Some(NoticeKind::Amendment)
    }

    pub fn is_row(&self) -> bool {
        matches!(self.stated, StatedBy::Row(..))
    }
}

/// One edition of one source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EditionEntry {
    pub stamp: Stamp,
    pub name: Option<String>,
    pub effective: Instant,
    pub valid_to: Option<Instant>,
    /// Whether the loader stated the publication time.
    pub dated: bool,
    pub partial: bool,
    pub labels: Labels,
    pub reader: String,
    pub own_dates: bool,
    pub omits: Vec<String>,
    pub rereads: bool,
}

impl EditionEntry {
    /// Whether it says the same of each address over all of its reach.
    pub fn is_even(&self) -> bool {
        self.valid_to.is_none() && !self.own_dates && self.omits.is_empty() && !self.rereads
    }

    pub fn may_omit(&self, paragraph: &str) -> bool {
        self.omits.iter().any(|start| paragraph.starts_with(start))
    }
}
