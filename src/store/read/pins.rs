//! What a parameter shows of the wording that it pins, and the rows that mend or reaffirm one.

use super::view::{Version, View};
use crate::model::{
    Address, Basis, Content, End, Error, Hash, Instant, Moment, Result, Row, wording_of,
};

impl View {
    /// `pins` as the reader may see them. A hash would confirm a guess at hidden or erased wording.
    pub(super) fn shown_pins(&self, mut pins: Vec<Basis>, from: Instant) -> Result<Vec<Basis>> {
        if self.shows_bare_pins()
            || (self.scope().access.reader.is_none() && self.erasures().is_empty())
        {
            return Ok(pins);
        }
        for pin in &mut pins {
            if !self.has_secrets(&pin.address)?
                || self.holds(pin, from)?
                || self.holds(pin, self.valid())?
            {
                continue;
            }
            pin.wording = Hash::BLANK;
            if !self.shows(&pin.address)? && self.erased_at(pin.address.as_str())?.is_none() {
                pin.address = Address::stored(Basis::WITHHELD);
            }
        }
        pins.dedup();
        Ok(pins)
    }

    /// Whether something at or beneath `address` may have been erased, or is hidden from the reader.
    fn has_secrets(&self, address: &Address) -> Result<bool> {
        if self.erasures().keys().any(|erased| erased.source() == address.source()) {
            return Ok(true);
        }
        for member in self.family(address)? {
            let (_, marks) = self.tables().marks(&member)?;
            for mark in &marks.all {
                if !self.may_see(&member, &marks.traits(mark)?.labels)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn holds(&self, pin: &Basis, valid: Instant) -> Result<bool> {
        let outline = self.outline(&pin.address, valid)?;
        let contents = outline.iter().map(|(_, version)| Ok(self.content(version.content_id())?.1));
        Ok(wording_of(contents.collect::<Result<Vec<_>>>()?) == pin.wording)
    }

    /// The version of `typed` itself at the view's valid time, and a row that states it again.
    fn restated(&self, typed: &str) -> Result<(Version, Row)> {
        let address = self.locate(typed)?;
        let version = self.version(&address, self.valid())?.ok_or_else(|| {
            Error::input(format!("{address} has no version of its own on {}", self.valid().date()))
                .with_hint("name one paragraph, and pick its version with --valid")
        })?;
        let row = Row {
            edition: version.entry.edition.clone(),
            kept_pins: version.entry.derived_from.clone(),
            ..Row::new(address, version.span.from, self.content(version.content_id())?.1)
        };
        Ok((version, row))
    }

    /// Has `row` pin the wording that is in force at the view's valid time.
    fn pin_afresh(&self, row: &mut Row) -> Result<()> {
        let pins = self.shown_pins(std::mem::take(&mut row.kept_pins), row.valid_from)?;
        row.derived_from = pins.into_iter().map(|pin| pin.address.into()).collect();
        row.reaffirms = true;
        Ok(())
    }

    /// A row that corrects the version of `typed` in force at the view's valid time, over its
    /// span. What `fix` leaves out stays as it is.
    pub(crate) fn correction(&self, typed: &str, fix: Content) -> Result<Row> {
        let (_, mut row) = self.restated(typed)?;
        let old = row.content.take().unwrap_or_default();
        let data_of = |content: &Content| Content { text: None, data: content.data.clone() };
        // Only new data restates a parameter. Mending its text must not clear a `STALE`.
        if fix.data.is_some() && !data_of(&fix).says_the_same(&data_of(&old)) {
            self.pin_afresh(&mut row)?;
        }
        let content = Content { text: fix.text.or(old.text), data: None };
        Ok(Row {
            content: Some(content.with_data(fix.data.or(old.data).unwrap_or_default())),
            ..row
        })
    }

    /// A row that pins the parameter `typed` to the wording in force at the view's valid time, from
    /// the day on which that wording began.
    pub(crate) fn reaffirmation(&self, typed: &str) -> Result<Row> {
        let (version, mut row) = self.restated(typed)?;
        if row.kept_pins.is_empty() {
            return Err(Error::input(format!("{} pins no wording", row.address))
                .with_hint("only a row with derived_from can be STALE"));
        }
        self.pin_afresh(&mut row)?;
        let parameter = self.passage(&version)?;
        for (basis, citation) in parameter.derived_from.iter().zip(&mut row.derived_from) {
            let (address, changes) = self.changes_around(&parameter, basis, self.valid())?;
            let valid = self.local_time(address.source(), self.valid())?;
            let current = self.periods(&address)?.into_iter().find(|it| it.span.contains(valid));
            let changed = changes.iter().filter_map(|change| match &change.after {
                Some(after) => Some(after.valid_from),
                None => change.before.as_ref()?.valid_to,
            });
            let starts = changed.chain(current.map(|it| it.span.from)).filter(|at| *at <= valid);
            row.valid_from = starts.fold(row.valid_from, Instant::max);
            *citation = address.into();
        }
        row.valid_to = version
            .span
            .end()
            .filter(|_| row.valid_from > version.span.from)
            .map_or(End::Open, End::At);
        row.pinned_at = Some(self.valid_time(Moment::Exact(row.valid_from)));
        Ok(row)
    }
}
