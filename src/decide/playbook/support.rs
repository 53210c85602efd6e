//! Finds what a claim cites in the envelope, and holds quotes and versions to it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    proposal::{Claim, Support},
    receipt::CheckResult,
    state::{Exhibit, State},
};
use crate::{
    model::{Address, Found, Instant, Passage, Span, joined_text, wording},
    rules::{ClaimType, quotes},
};

/// An address in the envelope, with all beneath it.
pub struct Cited<'a> {
    pub exhibit: &'a Exhibit<'a>,
    pub address: &'a Address,
    pub passages: &'a [Passage],
}

impl Cited<'_> {
    /// When all of it was in force together.
    pub fn span(&self) -> Span {
        let always = Span::new(Instant::MIN, None);
        self.passages.iter().map(Passage::span).fold(always, Span::intersect)
    }

    /// Whether `quote` stands in its text.
    pub fn holds(&self, quote: &str) -> bool {
        quotes(&joined_text(self.passages).unwrap_or_default(), quote)
    }
}

/// Everything in the envelope that `support` could mean.
pub fn resolve<'a>(state: &'a State, support: &Support) -> Vec<Cited<'a>> {
    let name = support.address().trim();
    let mut cited = Vec::new();
    for exhibit in &state.envelope {
        for found in exhibit.shown() {
            let whole = exhibit.name == name
                || found.address.as_str() == name
                || exhibit.read.get.as_deref() == Some(name);
            let passages = if whole { &found.passages } else { beneath(found, name) };
            if let Some(first) = passages.first() {
                let address = if whole { &found.address } else { &first.address };
                cited.push(Cited { exhibit, address, passages });
            }
        }
    }
    if let Support::Version { edition, wording: start, .. } = support {
        cited.retain(|Cited { passages, .. }| {
            (edition.is_none() || passages.iter().any(|passage| passage.edition == *edition))
                && start
                    .as_ref()
                    .is_none_or(|start| wording(passages).to_string().starts_with(start))
        });
    }
    cited
}

/// The passage of `found` at `address`, and those beneath it.
fn beneath<'a>(found: &'a Found, address: &str) -> &'a [Passage] {
    let Some(start) = found.passages.iter().position(|passage| passage.address.as_str() == address)
    else {
        return &[];
    };
    let passages = &found.passages[start..];
    let mut family = BTreeSet::from([passages[0].address.key()]);
    let below = passages[1..].iter().take_while(|passage| {
        let parent = passage.parent.as_deref().unwrap_or_default();
        family.contains(parent) && family.insert(passage.address.key())
    });
    &passages[..1 + below.count()]
}

pub fn cited_by<'a>(state: &'a State, claim: &Claim) -> Vec<Cited<'a>> {
    claim.support.iter().flat_map(|support| resolve(state, support)).collect()
}

/// Whether any two claims rest on versions of one source that were never in force together.
/// None if no source was read at two times, so that they cannot.
pub fn consistency(state: &State, claims: &[Claim]) -> Option<CheckResult> {
    let mut times: BTreeMap<&str, BTreeSet<Instant>> = BTreeMap::new();
    for exhibit in state.envelope.iter().filter(|exhibit| !exhibit.historical) {
        for found in exhibit.shown() {
            times.entry(found.address.source()).or_default().insert(exhibit.read.valid);
        }
    }
    if claims.len() < 2 || times.values().all(|times| times.len() < 2) {
        return None;
    }
    let mut earlier: Vec<(&Claim, BTreeMap<&str, Vec<Span>>)> = Vec::new();
    for claim in claims {
        let mut spans: BTreeMap<&str, Vec<Span>> = BTreeMap::new();
        // An address may name two versions. A quote shows which is meant.
        let mut meant = cited_by(state, claim);
        if let (ClaimType::Quote, Some(quote)) = (claim.kind, &claim.quote) {
            meant.retain(|cited| cited.holds(quote));
        }
        for cited in meant.iter().filter(|cited| !cited.exhibit.historical) {
            let (span, known) = (cited.span(), spans.entry(cited.address.source()).or_default());
            known.extend((!known.contains(&span)).then_some(span));
        }
        for (other, theirs) in &earlier {
            let clash = spans.iter().find(|(source, ours)| {
                let apart = |span: &Span| ours.iter().all(|own| own.intersect(*span).is_empty());
                theirs.get(*source).is_some_and(|theirs| theirs.iter().all(apart))
            });
            if let Some((source, _)) = clash {
                return Some(CheckResult::revise(format!(
                    "Claims {} and {} rest on versions of {source} that were never in force together.",
                    other.id, claim.id
                )));
            }
        }
        earlier.push((claim, spans));
    }
    Some(CheckResult::Pass("The claims rest on versions that were in force together.".into()))
}
