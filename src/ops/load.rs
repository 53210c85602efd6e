//! Committing evidence, and what its writer is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    browse::TITLE_CHARS,
    diff::DiffReply,
    evidence::Evidence,
    outline_page::{depths, page},
    reloading::{Disagreement, corrected_date, disagreements},
    session::{Session, Why},
};
use crate::{
    ingest::{Doubt, notice},
    model::{Address, Edition, Error, Instant, Result, words::excerpt},
    store::{AsOf, Batch, Change, Receipt, View},
};

/// A load looks at no more decisions than this, so that its time does not grow with their number.
const MAX_TRACED: u64 = 250;

/// The request of [`load`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct LoadRequest {
    /// What to load.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Go ahead even though much of the source is removed.
    #[serde(default)]
    pub replace: bool,
    /// Show the outline and what would change, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// With `dry_run`, also give the outline beside its text, as a web page.
    #[serde(default)]
    pub outline_page: bool,
    /// With `dry_run`, also give each paragraph of an edition that differs from the text in force.
    #[serde(default)]
    pub diff: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// What a commit of evidence did to what its writer may see.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoadReply {
    /// The new commit, or the last one if nothing was written.
    pub commit: u64,
    /// False for a dry run, and if all of it was there already.
    pub written: bool,
    /// How many passages it added, changed and removed in all.
    #[serde(flatten)]
    pub counts: Counts,
    /// How many rows and editions were there already.
    pub skipped: usize,
    /// How many decisions it affects. Null if it may reach too many to trace while the load waits;
    /// `impact` with this commit then counts them.
    pub affected: Option<usize>,
    /// For a correction or a repeal, what the citation came to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    /// For a dry run, each address that would change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    /// For a dry run of an edition, the paragraphs that were found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outline: Vec<FoundParagraph>,
    /// That outline as a web page, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline_page: Option<String>,
    /// What would differ on the edition's effective date, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<DiffReply>,
    /// Where the outline does not fit the document.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    /// For a consolidation of notices that were applied, where it differs from what they left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disagreements: Option<Vec<Disagreement>>,
    /// What the loader should know.
    pub warnings: Vec<String>,
    /// The title and counts of each edition.
    #[serde(skip)]
    pub(crate) editions: Vec<(String, Counts)>,
    /// Whether it was written, or would be.
    #[serde(skip)]
    pub(crate) is_news: bool,
}

/// Numbers of passages. Typography alone is no change.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Counts {
    /// At an address that had nothing in force.
    pub added: usize,
    /// With other wording or data.
    pub changed: usize,
    /// No longer in force.
    pub removed: usize,
    /// At a new number, with the same words.
    pub moved: usize,
}

/// A paragraph that a reader found in a file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FoundParagraph {
    /// Where it would be.
    pub address: Address,
    /// How many paragraphs it lies beneath.
    pub depth: usize,
    /// Its first words.
    pub text: String,
}

/// Loads an edition, rows or a plan: all of it, or nothing.
pub fn load(session: &Session, request: LoadRequest) -> Result<LoadReply> {
    session.present()?;
    let LoadRequest { mut evidence, replace, dry_run, outline_page, diff, why } = request;
    if (outline_page || diff) && !(dry_run && evidence.source.is_some()) {
        return Err(Error::input("a diff or the outline's page needs a dry run of one edition"));
    }
    // A dry run is how an engineer sees what is wrong with it.
    evidence.accept_outline |= dry_run;
    let mut stated = evidence.read(session)?;
    stated.editions.iter_mut().for_each(|edition| edition.replace |= replace);
    let view = session.view()?;
    let unheld = evidence.labels.iter().filter(|label| !view.scope().access.allows([*label]));
    let warn = |label| format!("you do not hold the label {label}, so you cannot read what has it");
    stated.warnings.extend(unheld.map(warn));
    let mut batch = session.batch(why);
    let mut differences: Option<Vec<_>> = None;
    let mut kept = Vec::new();
    for edition in std::mem::take(&mut stated.editions) {
        stated.warnings.extend(check_notice(&view, &edition)?);
        match corrected_date(&view, &edition)
            .map_err(|error| edition.place.iter().fold(error, Error::at))?
        {
            Some((commencement, days)) => {
                stated.warnings.push(format!("this edition of {} was loaded with another effective date, which is now corrected", commencement.source));
                batch = batch.commencement(commencement, days);
            }
            None => {
                if let Some(found) = disagreements(&view, &edition)? {
                    differences.get_or_insert_default().extend(found);
                }
                kept.push(edition);
            }
        }
    }
    stated.editions = kept;
    drop(view);
    let previewed = stated.editions.first().filter(|_| dry_run && evidence.source.is_some());
    let outline = previewed.map(outline_of).unwrap_or_default();
    let outline_page = previewed.filter(|_| outline_page).map(|it| page(it, &stated.doubts));
    let warnings = std::mem::take(&mut stated.warnings);
    let doubts = std::mem::take(&mut stated.doubts);

    (session.progress)("comparing with the store");
    let (reply, after) = commit_and_view(session, evidence.add(stated, batch)?, dry_run)?;
    let diff = match evidence.source.as_ref().filter(|_| diff) {
        Some(source) => {
            let before =
                session.present_at(session.times.read("effective", &evidence.effective)?)?;
            Some(DiffReply::across(&before, &after?, source)?)
        }
        None => None,
    };
    Ok(LoadReply {
        diff,
        outline,
        outline_page,
        doubts,
        disagreements: differences,
        warnings: [warnings, reply.warnings].concat(),
        ..reply
    })
}

/// Refuses an amending notice under the name of a source that is none, and warns of any other.
fn check_notice(view: &View, edition: &Edition) -> Result<Option<String>> {
    if !notice::is_notice(&edition.paragraphs) {
        return Ok(None);
    }
    let hint = format!(
        "`knowable amend FILE --source S --effective {}` applies it to the source that it amends",
        edition.effective.brief()
    );
    if let Some(source) = view.sources_called(&edition.source)?.first() {
        let stored = match view.as_loaded(source, Instant::MAX.previous())? {
            Some((paragraphs, _)) => paragraphs,
            None => view.paragraphs(source, edition.effective)?,
        };
        if !notice::is_notice(&stored) {
            return Err(Error::input(format!(
                "this is an amending notice, and no edition of {source}"
            ))
            .with_hint(hint));
        }
    }
    Ok(Some(format!("this is an amending notice, and is loaded as a document; {hint}")))
}

/// Commits evidence, or only says what that would do.
pub(super) fn commit(session: &Session, batch: Batch, dry_run: bool) -> Result<LoadReply> {
    Ok(commit_and_view(session, batch, dry_run)?.0)
}

/// The same, with the store as that leaves it.
fn commit_and_view(
    session: &Session,
    batch: Batch,
    dry_run: bool,
) -> Result<(LoadReply, Result<View>)> {
    let store = session.store()?;
    let batch = store.embedding(batch, session.progress.clone());
    let (receipt, view) = if dry_run {
        let (receipt, view) = store.imagine(batch, &session.reader)?;
        (receipt, Ok(view))
    } else {
        let receipt = store.load(batch)?;
        // The commit stands whatever happens to the index, which a search can do without.
        let _ = store.refresh_index();
        let view = store.view(session.reader.clone(), AsOf::pin(receipt.pin.clone()));
        (receipt, view)
    };
    let Receipt { pin, recorded, written, skipped, changes, mut warnings, .. } = receipt;
    warnings.extend(changes.iter().flat_map(|change| change.warnings(recorded)));
    // Whether there are too many may depend on what a named writer cannot see, so theirs are all traced.
    let most = if dry_run || session.reader.name().is_some() { u64::MAX } else { MAX_TRACED };
    let affected = view
        .clone()
        .and_then(|view| if written { view.count_affected(pin.commit, most) } else { Ok(Some(0)) });
    if let Err(error) = &affected {
        warnings.push(format!("its impact could not be traced: {error}"));
    }
    let editions = changes.iter().filter(|change| change.effective.is_some());
    let reply = LoadReply {
        commit: pin.commit - u64::from(written && dry_run),
        written: written && !dry_run,
        counts: Counts::of(&changes),
        skipped,
        affected: affected.ok().flatten(),
        address: None,
        editions: editions.map(|it| (it.title(), Counts::of(std::slice::from_ref(it)))).collect(),
        changes: dry_run.then_some(changes),
        outline: Vec::new(),
        outline_page: None,
        diff: None,
        doubts: Vec::new(),
        disagreements: None,
        warnings,
        is_news: written,
    };
    Ok((reply, view))
}

impl Counts {
    fn of(changes: &[Change]) -> Self {
        Self {
            added: changes.iter().map(|change| change.added.len()).sum(),
            changed: changes.iter().map(|change| change.changed.len()).sum(),
            removed: changes.iter().map(|change| change.removed.len()).sum(),
            moved: changes.iter().map(|change| change.moved).sum(),
        }
    }
}

fn outline_of(edition: &Edition) -> Vec<FoundParagraph> {
    let found = edition.paragraphs.iter().zip(depths(edition)).map(|(paragraph, depth)| {
        let text = excerpt(paragraph.content.text.as_deref().unwrap_or_default(), TITLE_CHARS);
        FoundParagraph { address: Address::join(&edition.source, &paragraph.id), depth, text }
    });
    found.collect()
}
