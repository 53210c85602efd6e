//! What a loader asserts: rows, and editions made of paragraphs.

use std::{fmt, sync::Arc};

use super::{
    Address, Basis, Content, Force, Instant, Labels, NoticeKind, Origin, Result, links::MarkedLink,
};

/// Where a row's span ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum End {
    /// At the next version or repeal in the view.
    Open,
    /// Never: the row overrides all that follows.
    Forever,
    /// At this instant, which is excluded.
    At(Instant),
}

/// Which of an assertion's times were written as plain dates, and so move with a zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Days {
    pub from: bool,
    pub to: bool,
    pub published: bool,
}

/// One address over one span: a version, or a repeal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub(crate) address: Address,
    /// None for a repeal.
    pub(crate) content: Option<Content>,
    pub(crate) valid_from: Instant,
    pub(crate) valid_to: End,
    pub(crate) published: Option<Instant>,
    pub(crate) edition: Option<String>,
    /// A paragraph of the same source. None inherits from the version replaced.
    pub(crate) parent: Option<String>,
    /// The sibling that it follows, or nothing if it is the first. None leaves it last.
    pub(crate) after: Option<String>,
    pub(crate) notice: Option<NoticeKind>,
    /// None inherits from the version replaced.
    pub(crate) labels: Option<Labels>,
    /// Addresses or citations, pinned when the row is committed.
    pub(crate) derived_from: Vec<String>,
    /// Pins carried over as they are, when only a parameter's text is corrected.
    pub(crate) kept_pins: Vec<Basis>,
    /// Pins the wording in force even if the row is unchanged.
    pub(crate) reaffirms: bool,
    /// What its pins then say of that, which the store settles.
    pub(crate) reaffirmed_at: Option<u64>,
    /// The valid time at which to read that wording, if it is not `valid_from`.
    pub(crate) pinned_at: Option<Instant>,
    pub(crate) days: Days,
    /// The file and line, for errors.
    pub(crate) place: Option<String>,
}

impl Row {
    /// A version that holds from `valid_from` until the next version or repeal.
    pub fn new(address: Address, valid_from: Instant, content: Content) -> Self {
        Self { content: Some(content), ..Self::repeal(address, valid_from) }
    }

    /// Ends `address`, and all beneath it, at `valid_from`.
    pub fn repeal(address: Address, valid_from: Instant) -> Self {
        Self {
            address,
            content: None,
            valid_from,
            valid_to: End::Open,
            published: None,
            edition: None,
            parent: None,
            labels: None,
            derived_from: Vec::new(),
            kept_pins: Vec::new(),
            after: None,
            notice: None,
            reaffirms: false,
            reaffirmed_at: None,
            pinned_at: None,
            days: Days::default(),
            place: None,
        }
    }

    /// Ends the span at `end`, which is excluded.
    pub fn until(mut self, end: Instant) -> Self {
        self.valid_to = End::At(end);
        self
    }

    /// Overrides every later version loaded so far.
    pub fn forever(mut self) -> Self {
        self.valid_to = End::Forever;
        self
    }

    /// When this became knowable. The default is the time of recording.
    pub fn published(mut self, at: Instant) -> Self {
        self.published = Some(at);
        self
    }

    /// The publisher's name for this version.
    pub fn edition(mut self, name: impl Into<String>) -> Self {
        self.edition = Some(name.into());
        self
    }

    /// The paragraph of the same source that this one lies beneath.
    pub fn parent(mut self, paragraph: impl Into<String>) -> Self {
        self.parent = Some(paragraph.into());
        self
    }

    /// The labels a reader needs. The default is those of the version replaced.
    pub fn labels(mut self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.labels = Some(labels.into_iter().map(Into::into).collect());
        self
    }

    /// Pins the wording that this parameter was read from.
    pub fn derived_from(mut self, citation: impl Into<String>) -> Self {
        self.derived_from.push(citation.into());
        self
    }

    /// Says that the data has been checked against the wording in force. Without this, a row that
    /// repeats the data and dates of an earlier one keeps that one's pins.
    pub fn reaffirmed(mut self) -> Self {
        self.reaffirms = true;
        self
    }
}

type Sink<'a> = &'a mut dyn FnMut(&mut Row) -> Result<()>;
type Source = dyn Fn(Sink) -> Result<()> + Send + Sync;

/// More rows than memory should hold. They can be read any number of times.
#[derive(Clone)]
pub struct RowStream(Arc<Source>);

impl RowStream {
    pub fn new(read: impl Fn(Sink) -> Result<()> + Send + Sync + 'static) -> Self {
        Self(Arc::new(read))
    }

    /// Hands each row to `sink`, until either fails.
    pub fn read(&self, sink: Sink) -> Result<()> {
        self.0(sink)
    }
}

impl fmt::Debug for RowStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RowStream")
    }
}

/// One paragraph of an edition, without those beneath it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paragraph {
    pub(crate) id: String,
    pub(crate) parent: Option<String>,
    pub(crate) content: Content,
    /// Other numbers that the publisher gives it.
    pub(crate) aliases: Vec<String>,
    /// Its own dates. With these, an edition may have an id more than once.
    pub(crate) force: Option<Force>,
}

impl Paragraph {
    /// A top-level paragraph with the publisher's own number.
    pub fn new(id: impl Into<String>, content: Content) -> Self {
        Self { id: id.into(), parent: None, content, aliases: Vec::new(), force: None }
    }

    /// The paragraph that this one lies beneath.
    pub fn parent(mut self, id: impl Into<String>) -> Self {
        self.parent = Some(id.into());
        self
    }
}

/// A whole source as it stood from one date, absences included.
///
/// ```
/// use knowable::{AsOf, Batch, Content, Diff, Edition, Paragraph, Query, Reader, Store};
///
/// # let dir = tempfile::tempdir().unwrap();
/// let store = Store::open(&dir)?;
/// let (first, second) = ("2025-01-01".parse()?, "2026-01-01".parse()?);
/// let meals = || Paragraph::new("4.2", Content::text("Meals are capped."));
/// let taxis = Paragraph::new("4.3", Content::text("Taxis need a receipt."));
/// let batch = Batch::new()
///     .edition(Edition::new("Handbook", first, [meals(), taxis]))
///     .edition(Edition::new("Handbook", second, [meals()]));
/// let view = store.view(Reader::owner(), AsOf::pin(store.commit(batch)?))?;
///
/// let diff = Diff::between(&view.get("Handbook", first)?, &view.get("Handbook", second)?);
/// assert_eq!(diff.removed[0].address.as_str(), "Handbook#4.3");
/// assert_eq!(view.search(&Query::new("taxi receipts"), first)?.len(), 1);
/// assert_eq!(view.search(&Query::new("taxi receipts"), second)?.len(), 0);
/// # Ok::<(), knowable::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edition {
    pub(crate) source: String,
    pub(crate) name: Option<String>,
    pub(crate) effective: Instant,
    pub(crate) valid_to: Option<Instant>,
    pub(crate) published: Option<Instant>,
    /// None inherits from the versions replaced.
    pub(crate) labels: Option<Labels>,
    pub(crate) partial: bool,
    /// Whether its loader has confirmed that it may remove much of its source. It is never logged.
    pub(crate) replace: bool,
    /// The reader and its version, such as `markdown/1`.
    pub(crate) reader: String,
    /// How the ids start that it leaves out without removing them, as a consolidation does recitals.
    pub(crate) omits: Vec<String>,
    /// In document order.
    pub(crate) paragraphs: Vec<Paragraph>,
    /// Each id that ends in a repeat's `-2`, with the id that it repeats.
    pub(crate) repeats: Vec<(String, String)>,
    pub(crate) origin: Option<Origin>,
    pub(crate) links: Vec<MarkedLink>,
    /// The publisher's word on which old numbers became which of its own.
    pub(crate) moves: Vec<(String, String)>,
    pub(crate) days: Days,
    /// The file, for errors.
    pub(crate) place: Option<String>,
}

impl Edition {
    /// An edition of `source` with these paragraphs, in document order.
    pub fn new(
        source: impl Into<String>,
        effective: Instant,
        paragraphs: impl IntoIterator<Item = Paragraph>,
    ) -> Self {
        Self {
            source: source.into(),
            name: None,
            effective,
            valid_to: None,
            published: None,
            labels: None,
            partial: false,
            replace: false,
            reader: "library/1".into(),
            omits: Vec::new(),
            repeats: Vec::new(),
            origin: None,
            links: Vec::new(),
            moves: Vec::new(),
            paragraphs: paragraphs.into_iter().collect(),
            days: Days::default(),
            place: None,
        }
    }

    /// The publisher's name for this edition.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// When this became knowable. The default is the time of recording.
    pub fn published(mut self, at: Instant) -> Self {
        self.published = Some(at);
        self
    }

    /// Lets the edition lapse at `end`, which is excluded.
    pub fn until(mut self, end: Instant) -> Self {
        self.valid_to = Some(end);
        self
    }

    /// The labels a reader needs. The default is those of the versions replaced.
    pub fn labels(mut self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.labels = Some(labels.into_iter().map(Into::into).collect());
        self
    }

    /// States only the paragraphs it names, and leaves the rest as they are.
    pub fn partial(mut self) -> Self {
        self.partial = true;
        self
    }

    /// Confirms that this is the whole source, however much it leaves out. Without this, a commit
    /// refuses an edition that removes over half of the paragraphs in force and at least eight, or
    /// over 70% and at least three.
    pub fn replace(mut self) -> Self {
        self.replace = true;
        self
    }
}
