//! Staging a row.

use std::sync::Arc;

use super::{
    stager::{Stager, inheritance},
    twins::is_shown,
};
use crate::{
    model::{Content, End, Hash, Result, Row, Span},
    store::{
        log::{Entry, RowBody, StatedBy},
        read::Timeline,
        write::change::Change,
    },
};

/// Beyond this many rows, a list of each address that changed would be most of a load's memory.
const MAX_ROWS_LISTED: u64 = 200_000;

impl Stager<'_> {
    pub(super) fn row(&mut self, row: &Row) -> Result<()> {
        let wrote = !self.plan.no_ops.has(&row.address) && self.write_row(row)?;
        self.tally(wrote);
        Ok(())
    }

    /// A row that repeats the data and dates of an earlier one says nothing of newer wording.
    fn keep_pins(
        &mut self,
        row: &Row,
        body: &mut RowBody,
        entries: &[Arc<Entry>],
        timeline: &Timeline,
    ) -> Result<()> {
        let gist = |content: Content| {
            if content.data.is_some() { Content { text: None, ..content } } else { content }
        };
        let (new, from) = (gist(row.content.clone().unwrap_or_default()), row.valid_from);
        // An export gives each version the end that it has come to have.
        let shown = timeline
            .at(from)
            .filter(|it| it.span == Span::new(from, body.valid_to))
            .and_then(|it| it.version());
        for entry in entries
            .iter()
            .rev()
            .filter(|it| it.stamp.commit < self.number && !it.derived_from.is_empty())
        {
            let same_dates = (entry.stated == StatedBy::Row(from, row.valid_to)
                || shown == Some(entry))
                && row.published.is_none_or(|at| at == entry.stamp.published);
            let Some(content) = entry.content.filter(|_| same_dates) else { continue };
            if !gist(self.log.tables().content(content)?.1).says_the_same(&new) {
                continue;
            }
            for pin in &mut body.derived_from {
                if let Some(old) =
                    entry.derived_from.iter().find(|old| old.address == pin.address && *old != pin)
                {
                    self.plan
                        .pins
                        .kept
                        .extend((old.wording != pin.wording).then(|| row.address.clone()));
                    *pin = old.clone();
                }
            }
            break;
        }
        Ok(())
    }

    fn write_row(&mut self, row: &Row) -> Result<bool> {
        let (address, from) = (&row.address, row.valid_from);
        let bytes = row.content.as_ref().map(|content| content.to_bytes());
        let hash = bytes.as_ref().map(|bytes| Hash::of("content", &[bytes]));
        let known_contents = self.log.contents();
        // A row that is skipped has a twin with the same content, so this adds none for it.
        let content =
            hash.zip(bytes).map(|(hash, bytes)| self.log.put_content(&hash, &bytes)).transpose()?;
        if content == Some(known_contents) {
            self.sums.note(known_contents, row.content.as_ref().and_then(|it| it.text.as_deref()));
        }
        let mut body = RowBody::stated(row, hash, self.plan.pins.of(row)?);

        let (entries, timeline) = self.resolver.entries_and_timeline(self.log.tables(), address)?;
        if !row.reaffirms && !row.derived_from.is_empty() {
            self.keep_pins(row, &mut body, &entries, &timeline)?;
        }
        if content.is_none_or(|id| id < known_contents)
            && (!row.reaffirms && self.twins.has_twin(&entries, &body, content)
                || is_shown(&timeline, &body, content))
        {
            return Ok(false);
        }
        let replaced = timeline.at(from).and_then(|segment| segment.version());
        let old = replaced.and_then(|entry| entry.content);
        // Rows of one load that follow each other are history, not corrections.
        let corrects = replaced.is_some_and(|old| old.stamp.commit < self.number);
        let span = timeline.row_span(from, row.valid_to);
        let lapses = row.valid_to == End::Open
            && content.is_some()
            && span.end().is_some_and(|end| timeline.at(end).is_none());
        body.inherited = inheritance(&timeline, span);
        body.inherited.parent.take_if(|_| row.parent.is_some());
        body.inherited.labels.retain(|_| row.labels.is_none());
        let is_new = entries.first().is_none_or(|first| first.stamp.commit == self.number);
        self.outcome.candidates.row(row, is_new);
        // The resolver changes these in place, unless someone else holds them.
        drop((entries, timeline));

        let beneath =
            if content.is_none() { self.log.tables().ever_beneath(address)? } else { Vec::new() };
        let before = self.contents_at(&beneath, from)?;
        let entry = self.log.row(body, content, row.content.as_ref())?;
        self.resolver.learn_row(self.log.tables(), address, entry)?;
        let after = self.contents_at(&beneath, from)?;

        let source = address.source();
        let (source, mut change) = self.row_changes.remove_entry(source).unwrap_or_else(|| {
            (source.into(), Box::new(Change { source: source.into(), ..Change::default() }))
        });
        change.lapses = change.lapses.take().or_else(|| lapses.then(|| (address.clone(), span)));
        let mut altered =
            self.count(&mut change, address, (old, content), row.content.as_ref(), corrects)?;
        for ((address, old), new) in beneath.iter().zip(before).zip(after) {
            altered |= self.count(&mut change, address, (old, new), None, corrects)?;
        }
        if altered && corrects {
            change.note_correction(from, row.published);
        }
        if self.log.position() - self.log.first() > MAX_ROWS_LISTED {
            change.shorten();
        }
        self.row_changes.insert(source, change);
        Ok(true)
    }
}
