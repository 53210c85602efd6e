//! Refuses a batch that the store could not hold truthfully, before anything is written.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::batch::{Batch, Item};
use crate::{
    model::{
        Address, Content, Edition, End, Error, Force, Instant, Labels, Result, Row, canonical,
        check_name,
    },
    store::{log::Control, read::DECISION_PREFIX},
};

const MAX_DATA_DEPTH: usize = 64;

/// Checks all but the rows and editions, and brings names into their stored form.
pub fn batch(batch: &mut Batch) -> Result<()> {
    if let Some(key) = &batch.key {
        check_name("key", key)?;
    }
    batch
        .items
        .iter_mut()
        .try_for_each(|item| if let Item::Control(item) = item { control(item) } else { Ok(()) })
}

pub fn at_row(error: Error, row: &Row) -> Error {
    error.at(row.place.as_deref().unwrap_or(row.address.as_str()))
}

pub fn row(row: &mut Row, now: Instant) -> Result<()> {
    source(row.address.source())?;
    // A span through 9999-12-31 has no instant left to end at.
    if row.valid_to == End::At(Instant::NEVER) {
        row.valid_to = End::Forever;
    }
    let end = if let End::At(end) = row.valid_to { Some(end) } else { None };
    times(row.valid_from, end, row.published, now)?;
    row.labels.iter_mut().try_for_each(labels)?;
    row.content.iter().try_for_each(content)?;
    row.parent = row.parent.as_deref().map(Address::clean_paragraph).transpose()?;
    if row.parent.is_some() && row.address.paragraph().is_none() {
        return Err(Error::input("a bare source cannot have a parent")
            .with_hint("give the row an address of the form SOURCE#PARAGRAPH"));
    }
    if row.parent.is_some() && row.parent.as_deref() == row.address.paragraph() {
        return Err(Error::input("a paragraph cannot be its own parent"));
    }
    Ok(())
}

pub fn edition(edition: &mut Edition, now: Instant) -> Result<()> {
    source(&edition.source)?;
    edition.valid_to = edition.valid_to.filter(|end| *end != Instant::NEVER);
    times(edition.effective, edition.valid_to, edition.published, now)?;
    edition.labels.iter_mut().try_for_each(labels)?;
    if edition.paragraphs.is_empty() {
        return Err(Error::input("the edition has no paragraphs")
            .with_hint("to end a whole source, load a row that repeals it"));
    }
    let mut ids = BTreeMap::<String, Vec<Force>>::new();
    for paragraph in &mut edition.paragraphs {
        paragraph.id = Address::clean_paragraph(&paragraph.id)?;
        paragraph.parent = paragraph.parent.as_deref().map(Address::clean_paragraph).transpose()?;
        let at = |error: Error| error.at(format_args!("paragraph {}", paragraph.id));
        content(&paragraph.content).map_err(at)?;
        if paragraph.parent.as_ref() == Some(&paragraph.id) {
            return Err(at(Error::input("a paragraph cannot be its own parent")));
        }
        let force = paragraph.force.clone().unwrap_or_default();
        let twins = ids.entry(paragraph.id.clone()).or_default();
        if twins.iter().any(|twin| twin.overlaps(&force)) {
            return Err(at(Error::input("the edition has two paragraphs with this number")));
        }
        twins.push(force);
    }
    Ok(())
}

fn control(control: &mut Control) -> Result<()> {
    match control {
        Control::Grant { reader, labels: set } | Control::Revoke { reader, labels: set } => {
            *reader = reader.nfc().collect();
            check_name("reader's name", reader)?;
            labels(set)
        }
        Control::Restrict { labels: set, .. } => labels(set),
        Control::Alias { name, source } => {
            (*name, *source) = (Address::clean_source(name)?, Address::clean_source(source)?);
            Ok(())
        }
        Control::Rank(_)
        | Control::Retract { .. }
        | Control::Hold { .. }
        | Control::Release { .. }
        | Control::Erase(_) => Ok(()),
    }
}

fn source(source: &str) -> Result<()> {
    let is_id = |id: &str| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    if source.strip_prefix(DECISION_PREFIX).is_some_and(is_id) {
        return Err(Error::input(format!("{source} is the address of a sealed decision")));
    }
    Ok(())
}

fn times(
    from: Instant,
    to: Option<Instant>,
    published: Option<Instant>,
    now: Instant,
) -> Result<()> {
    if let Some(to) = to.filter(|to| *to <= from) {
        return Err(Error::input(format!(
            "the span is empty or inverted: it starts at {from}, and valid_to ends it at {to}"
        ))
        .with_hint("a date as valid_to is the last day included; an instant is excluded"));
    }
    self::published(published, now)
}

pub fn published(published: Option<Instant>, now: Instant) -> Result<()> {
    if let Some(published) = published.filter(|published| *published > now) {
        return Err(Error::input(format!("published is in the future: {}", published.brief()))
            .with_hint("published is when it became knowable; a future start is a valid time"));
    }
    Ok(())
}

fn labels(labels: &mut Labels) -> Result<()> {
    if !labels.iter().all(|label| label.is_ascii()) {
        *labels = labels.iter().map(|label| label.nfc().collect()).collect();
    }
    labels.iter().try_for_each(|label| check_name("label", label))
}

fn content(content: &Content) -> Result<()> {
    if content.text.is_none() && content.data.is_none() {
        return Err(Error::input("there is neither text nor data"));
    }
    if content.data.as_ref().is_some_and(|data| canonical::depth(data) > MAX_DATA_DEPTH) {
        return Err(Error::input(format!("data is nested more than {MAX_DATA_DEPTH} deep")));
    }
    Ok(())
}
