//! What a load did to what was in force, and what its loader should be told about that.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    model::{Address, Content, Instant, Span},
    store::read::similarity,
};

/// Below this share of words in common, a new text has little to do with the old.
const UNRELATED: f64 = 0.25;
/// Shorter texts, such as headings, say too little to judge that.
const MIN_WORDS_TO_JUDGE: usize = 5;
/// A removal is heavy from this many paragraphs on, if it is more than this many hundredths.
const HEAVY_REMOVALS: [(usize, usize); 2] = [(3, 70), (8, 50)];
const YEAR_MICROS: i64 = 31_557_600_000_000;
const MAX_ADDRESSES_NAMED: usize = 3;
const MAX_ADDRESSES_LISTED: usize = 50_000;

/// How many addresses there were, and the first of them. It serialises as that list.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct AddressList {
    listed: Vec<Address>,
    #[serde(skip)]
    count: usize,
}

impl AddressList {
    pub fn push(&mut self, address: &Address) {
        if self.count < MAX_ADDRESSES_LISTED {
            // Most sources of a large load of rows are one record, which should take one place.
            self.listed.reserve_exact(usize::from(self.count == 0));
            self.listed.push(address.clone());
        }
        self.count += 1;
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// The first few, and how many more there are.
    fn brief(&self) -> String {
        let named = Vec::from_iter(self.iter().take(MAX_ADDRESSES_NAMED).map(Address::as_str));
        match self.count - named.len() {
            0 => named.join(", "),
            others => format!("{} and {others} more", named.join(", ")),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Address> {
        self.listed.iter()
    }
}

/// What one edition, or the rows of one source, did to what was in force when they start.
/// Typography alone is no change.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Change {
    pub source: String,
    pub edition: Option<String>,
    /// None for rows.
    pub effective: Option<Instant>,
    /// How many paragraphs were in force before the edition.
    pub before: usize,
    pub added: AddressList,
    pub changed: AddressList,
    pub removed: AddressList,
    /// How many paragraphs have a new number and the same words. They are in no other list.
    pub moved: usize,
    /// Changed addresses whose new text has little to do with the old.
    pub reused: AddressList,
    /// Those that their own dates keep out of force when the edition starts.
    #[serde(skip)]
    pub dormant: AddressList,
    /// For a newer reading of an edition: the old reader, the new one, and the commit before.
    #[serde(skip)]
    pub rereads: Option<Box<(String, String, u64)>>,
    /// An open row that corrects a version with an end, and so lapses with it.
    #[serde(skip)]
    pub lapses: Option<(Address, Span)>,
    /// Whether a later edition, loaded before, lacks a label that this one has.
    pub later_unlabelled: bool,
    /// Added addresses that had been erased.
    pub revived: Vec<Address>,
    /// The valid and stated publication time of the correction that reaches furthest back.
    #[serde(skip)]
    pub reaches: Option<(Instant, Option<Instant>)>,
    /// Whether an edition with the same effective date and a later publication outranks this one.
    pub outranked: bool,
    /// Whether the loader confirmed that the edition may remove much.
    #[serde(skip)]
    pub(in crate::store) confirmed: bool,
}

impl Change {
    /// Keeps its counts, and only as many addresses as a message names.
    pub(in crate::store) fn shorten(&mut self) {
        for list in [&mut self.added, &mut self.changed, &mut self.removed, &mut self.reused] {
            list.listed.truncate(MAX_ADDRESSES_NAMED);
        }
    }

    /// Counts a change unless the two say the same, and says whether it did.
    pub(in crate::store) fn replace(
        &mut self,
        address: &Address,
        old: &Content,
        new: &Content,
        judge: bool,
    ) -> bool {
        if old.says_the_same(new) {
            return false;
        }
        self.changed.push(address);
        let long =
            |text: &&String| judge && text.split_whitespace().nth(MIN_WORDS_TO_JUDGE - 1).is_some();
        let texts = old.text.as_ref().filter(long).zip(new.text.as_ref().filter(long));
        if texts.is_some_and(|(old, new)| similarity(old, new) < UNRELATED) {
            self.reused.push(address);
        }
        true
    }

    pub(in crate::store) fn note_correction(&mut self, from: Instant, published: Option<Instant>) {
        if self.reaches.is_none_or(|(earliest, _)| from < earliest) {
            self.reaches = Some((from, published));
        }
    }

    /// The source, with the edition's name or date.
    pub fn title(&self) -> String {
        let edition = self.edition.clone().or(self.effective.map(Instant::brief));
        edition.iter().fold(self.source.clone(), |source, edition| format!("{source} {edition}"))
    }

    /// Says so if this edition removes much of its source.
    pub(in crate::store) fn heavy_removal(&self) -> Option<String> {
        let (removed, before) = (self.removed.len(), self.before);
        let heavy = HEAVY_REMOVALS
            .iter()
            .any(|(least, share)| removed >= *least && removed * 100 > before * share);
        (self.effective.is_some() && heavy).then(|| {
            format!("{} removes {removed} of the {before} paragraphs in force", self.title())
        })
    }

    pub fn warnings(&self, recorded: Instant) -> Vec<String> {
        let title = self.title();
        let mut warnings = Vec::from_iter(self.heavy_removal());
        if self.dormant.len() > 0 {
            warnings.push(format!(
                "these are marked as not in force when {title} starts: {}; `knowable get --out-of-force` reads them",
                self.dormant.brief()
            ));
        }
        if let Some((old, new, before)) = self.rereads.as_deref() {
            let lists =
                [("changes", &self.changed), ("adds", &self.added), ("removes", &self.removed)];
            let told = lists.iter().filter(|it| it.1.len() > 0);
            let told = Vec::from_iter(told.map(|(verb, list)| format!("{verb} {}", list.brief())));
            let (source, day) = (&self.source, self.effective.unwrap_or(recorded).brief());
            warnings.push(match told.is_empty() {
                true => format!("the reading of {title} changed from {old} to {new}, with no change to the words in force on {day}"),
                false => format!(
                    "the reading of {title} changed from {old} to {new}, and is loaded as a correction: it {}; \
                     `knowable diff '{source}' --valid {day} --from-commit {before}` shows the words",
                    told.join("; ")
                ),
            });
        } else if self.reused.len() > 0 {
            warnings.push(format!(
                "{title} reuses an address for unrelated text, as when paragraphs are renumbered: \
                 {}; `knowable diff` shows what moved",
                self.reused.brief(),
            ));
        }
        warnings.extend(
            self.revived
                .first()
                .map(|address| format!("{address} had been erased, and this load fills it again")),
        );
        warnings.extend(self.lapses.as_ref().map(|(address, span)| {
            format!("{address} holds only {span}, like the version that it corrects; a valid_to of \"forever\" overrides that")
        }));
        warnings.extend(self.later_unlabelled.then(|| {
            format!("a later edition lacks a label of {title}; `knowable restrict` labels them all")
        }));
        if let Some((from, published)) = self.reaches {
            let years = (published.unwrap_or(recorded).micros() - from.micros()) / YEAR_MICROS;
            let span = if years == 1 { "over a year".into() } else { format!("{years} years") };
            warnings.extend((years >= 1).then(|| {
                format!("this correction of {title} reaches {span} back, to {}", from.date())
            }));
        }
        warnings.extend(self.outranked.then(|| {
            format!("{title} is kept for history: a later publication has the same effective date")
        }));
        warnings
    }
}
