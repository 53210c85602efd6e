//! Resolves a record's facts and standards, and copies what they said into their nodes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{
    decide::judgment::reasoning::{self, Captured, Fault, Judgment, Node},
    inquiry::Evidence,
    model::{
        Address, Component, EvaluatorVersion, Found, Instant, Read, Result, Span, joined_text,
        typography::fold, wording,
    },
};

/// What reading the sources showed.
#[derive(Default)]
pub struct Capture {
    pub faults: Vec<Fault>,
    /// The nodes that read each address, directly or through a parameter.
    pub readers: BTreeMap<Address, BTreeSet<String>>,
    /// The nodes whose source is a parameter that is `STALE`.
    pub stale: Vec<String>,
}

/// A record as far as it could be read, and all that is wrong with it.
pub struct Examined {
    pub record: Judgment,
    pub faults: Vec<Fault>,
    /// What could not be checked, in words.
    pub unchecked: Vec<String>,
}

/// Validates `json`, against `evidence` if there is any. `valid` replaces the record's own date.
pub fn examine(
    json: &Value,
    valid: Option<Instant>,
    evidence: Option<&mut dyn Evidence>,
) -> Result<Examined> {
    let (mut record, mut faults) = reasoning::parse(json);
    if let Some(valid) = valid {
        record.valid = valid.brief();
    }
    let ids = |which: fn(&Node) -> bool, record: &Judgment| {
        Vec::from_iter(record.nodes.iter().filter(|node| which(node)).map(|node| &*node.id))
            .join(", ")
    };
    let mut unchecked = vec![(ids(|node| node.outside, &record), "sources outside the store")];
    match evidence {
        Some(evidence) => faults.extend(capture(&mut record, evidence)?.faults),
        None => unchecked.extend([
            (
                ids(|node| node.citation().is_some(), &record),
                "that sources exist, are in force and say what was captured, for lack of evidence",
            ),
            (
                ids(|node| node.citation().is_some() && node.captured.is_none(), &record),
                "quotes and inputs taken from sources that were never captured",
            ),
        ]),
    }
    faults.extend(reasoning::validate(&record, EvaluatorVersion::newest()));
    let unchecked = unchecked.into_iter().filter(|(ids, _)| !ids.is_empty());
    let unchecked = unchecked.map(|(ids, what)| format!("{what} ({ids})")).collect();
    Ok(Examined { record, faults, unchecked })
}

/// Reads each distinct citation once, in the order of the nodes.
pub fn capture(record: &mut Judgment, evidence: &mut dyn Evidence) -> Result<Capture> {
    let dates = Vec::from_iter(record.nodes.iter().map(|node| record.valid_for(node).ok()));
    let (mut capture, mut asked) = (Capture::default(), BTreeMap::new());
    for (node, valid) in record.nodes.iter_mut().zip(dates) {
        // A date that cannot be read is a fault of the record already.
        let (Some(citation), Some(valid)) = (node.citation(), valid) else { continue };
        let key = (citation.to_string(), valid);
        if !asked.contains_key(&key) {
            let first = evidence.reads().len();
            evidence.get(citation, valid)?;
            asked.insert(key.clone(), first..evidence.reads().len());
        }
        let reads = &evidence.reads()[asked[&key].clone()];
        for found in reads.iter().flat_map(|read| &read.found) {
            capture.readers.entry(found.address.clone()).or_default().insert(node.id.clone());
        }
        let Some(read) = reads.first() else { continue };
        capture.stale.extend((!read.stale.is_empty()).then(|| node.id.clone()));
        let now = read.found.first().map(captured);
        let fault = match (&node.captured, &now) {
            (_, None) => Some(why_missing(&key.0, read)),
            (Some(old), Some(now)) if !agrees(old, now) => Some(format!(
                "its captured text is not what {} says on {}; read that, then run `knowable judge \
                 capture`",
                now.address,
                valid.brief()
            )),
            _ => None,
        };
        capture.faults.extend(fault.map(|message| Fault::at(&node.id, message)));
        node.captured = now;
    }
    Ok(capture)
}

pub fn captured(found: &Found) -> Captured {
    let editions = BTreeSet::from_iter(found.passages.iter().filter_map(|p| p.edition.as_deref()));
    let span = span_of(found);
    Captured {
        address: found.address.to_string(),
        edition: (!editions.is_empty()).then(|| Vec::from_iter(editions).join(", ")),
        in_force: (span.from != Instant::MIN).then(|| span.to_string()),
        hash: wording(&found.passages).to_string(),
        text: joined_text(&found.passages),
        data: found.head().and_then(|passage| passage.data.clone()),
    }
}

fn span_of(found: &Found) -> Span {
    let spans = found.passages.iter().map(|passage| passage.span());
    spans.fold(Span::new(Instant::MIN, None), Span::intersect)
}

fn agrees(old: &Captured, now: &Captured) -> bool {
    let same_text = |text: &str| fold(text) == fold(now.text.as_deref().unwrap_or_default());
    old.hash == now.hash && old.text.as_deref().is_none_or(same_text)
}

fn why_missing(citation: &str, read: &Read) -> String {
    let date = read.valid.brief();
    match (&read.nearest, Vec::from_iter(read.candidates.iter().map(Address::as_str))) {
        (Some(nearest), _) => format!(
            "{} is not in force on {date}; the nearest version is in force {}",
            nearest.address,
            span_of(nearest)
        ),
        (None, candidates) if candidates.is_empty() => {
            format!("nothing is in force at {citation} on {date}")
        }
        (None, candidates) => format!("{citation} could mean {}", candidates.join(" or ")),
    }
}
