//! The bodies of the store's own records, as `formats/log.md` specifies them.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::{Address, Basis, Edition, End, Force, Hash, Instant, Labels, NoticeKind, Row};

/// The version of the log that this release writes.
pub const FORMAT: u32 = 1;

fn is_false(flag: &bool) -> bool {
    !flag
}

#[derive(Serialize, Deserialize)]
pub struct StoreBody {
    pub format: u32,
    pub id: String,
}

/// How the edition at a position of the log was read. It follows that edition's paragraphs.
#[derive(Serialize, Deserialize)]
pub struct OriginBody {
    pub source: String,
    pub edition: u64,
    #[serde(flatten)]
    pub origin: crate::model::Origin,
}

/// States the zone of a source's days, or the store's default.
#[derive(Serialize, Deserialize)]
pub struct ZoneBody {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    pub name: String,
    /// Its rules, the first time that the log names it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offsets: Vec<(i64, i32)>,
}

/// Closes a commit.
#[derive(Serialize, Deserialize)]
pub struct CommitBody {
    pub number: u64,
    pub recorded: Instant,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The idempotency key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// What the commit's key was used for. It is a record of its own, so that it can be erased.
#[derive(Serialize, Deserialize)]
pub struct RequestBody {
    pub digest: Hash,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RowBody {
    pub address: Address,
    /// Absent for a repeal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<Hash>,
    pub valid_from: Instant,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub valid_to: Option<Instant>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub forever: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub published: Option<Instant>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edition: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Labels>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notice: Option<NoticeKind>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub derived_from: Vec<Basis>,
    #[serde(default, skip_serializing_if = "Inherited::is_empty")]
    pub inherited: Inherited,
}

impl RowBody {
    /// The record of a row as its loader stated it, with nothing inherited yet.
    pub fn stated(row: &Row, content: Option<Hash>, derived_from: Vec<Basis>) -> Self {
        Self {
            address: row.address.clone(),
            content,
            valid_from: row.valid_from,
            valid_to: if let End::At(end) = row.valid_to { Some(end) } else { None },
            forever: row.valid_to == End::Forever,
            published: row.published,
            edition: row.edition.clone(),
            parent: row.parent.clone(),
            after: row.after.clone(),
            notice: row.notice,
            labels: row.labels.clone(),
            derived_from,
            inherited: Inherited::default(),
        }
    }

    pub fn end(&self) -> End {
        match self.valid_to {
            Some(at) => End::At(at),
            None if self.forever => End::Forever,
            None => End::Open,
        }
    }
}

/// What the loader left out and the store took from the version replaced.
///
/// It is settled on loading, against all that the store knows. Settled per view, a correction
/// would lose its labels wherever the version it corrects is not yet known.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inherited {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

impl Inherited {
    fn is_empty(&self) -> bool {
        self.parent.is_none() && self.labels.is_empty() && self.aliases.is_empty()
    }
}

/// Opens an edition. Its `paragraph` records follow, in document order.
#[derive(Clone, Serialize, Deserialize)]
pub struct EditionBody {
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub effective: Instant,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub valid_to: Option<Instant>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub published: Option<Instant>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub partial: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Labels>,
    pub reader: String,
    /// Some of its paragraphs have a `force`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub own_dates: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omits: Vec<String>,
    /// It is a newer reading of an edition, and leaves standing what was loaded over that one.
    #[serde(default, skip_serializing_if = "is_false")]
    pub rereads: bool,
    #[serde(default, skip_serializing_if = "Inherited::is_empty")]
    pub inherited: Inherited,
}

impl EditionBody {
    /// The records of an edition as its loader stated it, with nothing inherited yet.
    pub fn stated(edition: &Edition) -> (Self, Vec<ParagraphBody>) {
        let paragraphs = edition.paragraphs.iter().map(|paragraph| ParagraphBody {
            id: paragraph.id.clone(),
            content: paragraph.content.hash(),
            parent: paragraph.parent.clone(),
            aliases: paragraph.aliases.clone(),
            force: paragraph.force.clone(),
            inherited: Inherited::default(),
        });
        let body = Self {
            source: edition.source.clone(),
            name: edition.name.clone(),
            effective: edition.effective,
            valid_to: edition.valid_to,
            published: edition.published,
            partial: edition.partial,
            labels: edition.labels.clone(),
            reader: edition.reader.clone(),
            own_dates: edition.paragraphs.iter().any(|it| it.force.is_some()),
            omits: edition.omits.clone(),
            rereads: false,
            inherited: Inherited::default(),
        };
        (body, paragraphs.collect())
    }

    /// Equal for editions that their loaders stated alike. It is never logged, since it would let
    /// an erased paragraph be guessed.
    pub fn digest(&self, paragraphs: &[ParagraphBody]) -> Hash {
        let Self { source, name, effective, valid_to, published, labels, partial, .. } = self;
        let each = paragraphs.iter().map(|p| json!([p.id, p.parent, p.content, p.aliases]));
        let head = json!([source, name, effective, valid_to, published, labels, partial]);
        let forces = paragraphs.iter().map(|it| &it.force).filter(|_| self.own_dates);
        let more = Some(json!([Vec::from_iter(forces), self.omits]));
        let more = more.filter(|_| self.own_dates || !self.omits.is_empty());
        Hash::of_json("edition", &[head].into_iter().chain(each).chain(more).collect())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ParagraphBody {
    pub id: String,
    pub content: Hash,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub force: Option<Force>,
    #[serde(default, skip_serializing_if = "Inherited::is_empty")]
    pub inherited: Inherited,
}
