//! What is in force at a citation, and what to try when nothing is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::session::Session;
use crate::{
    model::{Address, Instant, Passage, Provenance, Read, Result, steps::Citation},
    store::{Bearing, Linker, Resolution, View},
};

/// The request of [`get`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct GetRequest {
    /// An address such as GDPR#37(1)(c), or a citation as people write it.
    pub address: String,
    /// Read what the edition of this name said, in force or not.
    pub edition: Option<String>,
    /// Also read what its publisher marks as ended or not yet started.
    #[serde(default)]
    pub out_of_force: bool,
    /// Also say where each paragraph is in the file that it was loaded from.
    #[serde(default)]
    pub origins: bool,
    /// Also give its lead-ins, the definitions of its terms, and the text that it refers to.
    #[serde(default)]
    pub context: bool,
}

/// The reply of [`get`].
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct GetReply {
    /// In document order. Empty if nothing is in force.
    pub passages: Vec<Passage>,
    /// Wording that these were derived from, and that is no longer in force.
    pub stale: Vec<Address>,
    /// For a read by edition, or of what is out of force: whether all of it is in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_force: Option<bool>,
    /// If asked for: the file, and the page or line, of each paragraph that has one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<Provenance>,
    /// If asked for: what should be read with it, nearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<InContext>,
    /// Set if nothing is in force.
    #[serde(flatten)]
    pub miss: Option<Miss>,
    /// What the reader should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A paragraph that should be read with another.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InContext {
    /// How it bears on what was asked for.
    pub bearing: Bearing,
    /// The way to it, in words.
    pub why: String,
    /// The paragraph.
    #[serde(flatten)]
    pub passage: Passage,
}

pub(super) fn context_of(
    view: &View,
    passages: &[Passage],
    valid: Instant,
) -> Result<Vec<InContext>> {
    let context = Linker { present: view, at: &view.at(valid) }.context(passages, false)?;
    let mut members = Vec::from_iter(&context.members);
    members.sort_by_key(|member| member.distance);
    let shown = members.into_iter().filter_map(|member| {
        Some(InContext {
            bearing: member.bearing?,
            why: context.why(member),
            passage: member.passage().clone(),
        })
    });
    Ok(shown.collect())
}

/// For a citation with nothing in force: the nearest versions, or near matches.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Miss {
    /// Which kind of miss it is.
    pub cause: Cause,
    /// Whether what was there has been erased.
    pub erased: bool,
    /// Whether its publisher marks it as ended or not yet started. `out_of_force` then reads it.
    pub out_of_force: bool,
    /// The versions closest before and after.
    pub nearest: Vec<Nearest>,
    /// Addresses that look like the citation.
    pub suggestions: Vec<Address>,
    /// The cause in a sentence.
    pub why: String,
}

/// Why a citation gives nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// It names no source that the reader can see.
    #[default]
    NoSuchSource,
    /// Its words are no number, title or term.
    NotUnderstood,
    /// The source has never had that provision.
    NoSuchProvision,
    /// The provision is there at another time.
    NotInForce,
    /// It has been erased.
    Erased,
}

/// A version that is not in force.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Nearest {
    /// Where it is.
    pub address: Address,
    /// The edition that stated it.
    pub edition: Option<String>,
    /// When it comes into force.
    pub valid_from: Instant,
    /// When it stops being in force.
    pub valid_to: Option<Instant>,
    /// Since when it was knowable.
    pub published: Instant,
    /// Whether it starts after the time asked about.
    pub later: bool,
}

/// Reads a paragraph or source, and all beneath it. An ambiguous citation is an error.
pub fn get(session: &Session, request: GetRequest) -> Result<GetReply> {
    let view = session.view()?;
    if let Some(edition) = &request.edition {
        let (passages, in_force) = view.get_edition(&request.address, edition)?;
        let miss = passages.is_empty().then(|| Miss::in_edition(edition, &request.address));
        return Ok(GetReply { passages, in_force: Some(in_force), miss, ..GetReply::default() });
    }
    if request.out_of_force
        && let passages = view.waking().get(&request.address, view.valid())?
        && !passages.is_empty()
    {
        let dormant =
            passages.iter().map(|it| view.dormancy(&it.address, view.valid()).transpose());
        let warnings: Vec<String> = dormant.flatten().collect::<Result<_>>()?;
        let in_force = Some(warnings.is_empty());
        return Ok(GetReply { passages, in_force, warnings, ..GetReply::default() });
    }
    let read = view.inquiry().look_up(&request.address, view.valid())?;
    let mut reply = GetReply::of(&view, &request.address, read)?;
    if request.context {
        reply.context = context_of(&view, &reply.passages, view.valid())?;
    }
    if request.origins {
        reply.origins =
            view.provenance(reply.passages.iter().map(|it| &it.address), view.valid())?;
    }
    Ok(reply)
}

impl GetReply {
    pub(super) fn of(view: &View, citation: &str, read: Read) -> Result<Self> {
        let warn = |address: &Address| {
            format!(
                "STALE: the wording of {address} that this was derived from is not in force for \
                 this reader; restate it from the day that changed"
            )
        };
        let outstanding =
            read.found.iter().map(|found| view.outstanding(&found.passages, read.valid));
        let outstanding = outstanding.collect::<Result<Vec<_>>>()?.concat();
        Ok(Self {
            miss: read
                .found
                .is_empty()
                .then(|| Miss::new(view, citation, read.valid))
                .transpose()?,
            passages: read.found.into_iter().flat_map(|found| found.passages).collect(),
            warnings: read.stale.iter().map(warn).chain(outstanding).collect(),
            stale: read.stale,
            ..Self::default()
        })
    }
}

impl Miss {
    pub(super) fn in_edition(name: &str, citation: &str) -> Self {
        Self { why: format!("No edition named {name} has {citation}"), ..Self::default() }
    }

    pub(super) fn new(view: &View, citation: &str, valid: Instant) -> Result<Self> {
        let mut miss = Self::at_present(view, citation, valid)?;
        // Said whether or not there are any, since their existence is not known in this view.
        if view.is_known_earlier() && !miss.erased {
            miss.why +=
                &format!("; anything published after {} is left out", view.scope().known.date());
        }
        Ok(miss)
    }

    fn at_present(view: &View, citation: &str, valid: Instant) -> Result<Self> {
        if let Some((address, commit)) = view.erased_at(citation)?
            && view.versions(&address)?.is_empty()
        {
            let why = format!("{address} was erased in commit {commit}");
            return Ok(Self { cause: Cause::Erased, erased: true, why, ..Self::default() });
        }
        let resolved = match view.resolve(citation, valid)? {
            Resolution::Range(addresses) => addresses.into_iter().next(),
            other => other.single(citation)?,
        };
        let Some(address) = resolved else {
            let (cause, why) = match view.cited_source(citation)? {
                None => (Cause::NoSuchSource, format!("No source is named in {citation}")),
                Some((source, rest))
                    if citation.contains('#') || Citation::is_understood(&rest) =>
                {
                    (
                        Cause::NoSuchProvision,
                        format!(
                            "{source} has no such provision as {}",
                            rest.trim_start_matches([',', ' '])
                        ),
                    )
                }
                Some((source, rest)) => (
                    Cause::NotUnderstood,
                    format!(
                        "The citation is not understood: {rest:?} is no number, title or term of {source}"
                    ),
                ),
            };
            return Ok(Self {
                cause,
                suggestions: view.suggestions(citation, valid)?,
                why,
                ..Self::default()
            });
        };
        let why = format!("Nothing is in force at {citation} on {}", valid.date());
        let why = match view.dormancy(&address, valid)? {
            Some(cause) => format!("{why}: {cause}"),
            None => why,
        };
        let local = view.local_time(address.source(), valid)?;
        let versions = view.nearest(&address, valid)?.into_iter();
        let first_passages = versions.filter_map(|found| found.passages.into_iter().next());
        let nearest =
            first_passages.map(|Passage { edition, valid_from, valid_to, published, .. }| {
                Nearest {
                    address: address.clone(),
                    edition,
                    valid_from,
                    valid_to,
                    published,
                    later: valid_from > local,
                }
            });
        let out_of_force = view.dormancy(&address, valid)?.is_some();
        Ok(Self {
            cause: Cause::NotInForce,
            nearest: nearest.collect(),
            out_of_force,
            why,
            ..Self::default()
        })
    }
}
