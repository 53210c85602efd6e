//! An engineer's corrections to an outline, which leave the document as it is.

use serde::Deserialize;

use super::{
    marks::Mark,
    unit::{Form, Unit},
};
use crate::model::{Error, Result};

const MAX_BYTES: usize = 64 << 10;

/// The corrections for one source. Each finds its lines by their words, so it outlasts an edition.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overrides {
    #[serde(default, rename = "line")]
    lines: Vec<Override>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Override {
    /// The words that the line starts with.
    starts: String,
    is: Is,
    /// The number that a provision lacks.
    number: Option<String>,
    /// Of a heading, from 1.
    level: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Is {
    Provision,
    Heading,
    Text,
}

impl Overrides {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::input(format!("the overrides are over {} KiB", MAX_BYTES >> 10)));
        }
        let overrides: Self = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            Error::input(error.message()).at(format!("line {line}"))
        })?;
        for Override { starts, is, number, .. } in &overrides.lines {
            let cause = match number {
                _ if starts.trim().is_empty() => "`starts` is empty".into(),
                Some(_) if *is != Is::Provision => "only a provision has a `number`".into(),
                Some(number) if Mark::whole(number).is_none() => {
                    format!("{number:?} is not a number")
                }
                None if *is == Is::Provision && Mark::opening(starts).is_none() => {
                    "it starts with no number, so it needs a `number`".into()
                }
                _ => continue,
            };
            return Err(Error::input(cause).at(format!("the override for {starts:?}")));
        }
        Ok(overrides)
    }

    /// Corrects the units, and returns a warning for each override that matches nothing.
    pub(super) fn apply(&self, units: &mut Vec<Unit>) -> Vec<String> {
        let mut warnings = Vec::new();
        for line in &self.lines {
            let starts = Vec::from_iter(line.starts.split_whitespace()).join(" ");
            // What was swallowed by the paragraph before it is cut out of that.
            if line.is != Is::Text && !units.iter().any(|unit| unit.text.starts_with(&starts)) {
                *units = std::mem::take(units)
                    .into_iter()
                    .flat_map(|unit| cut_before(unit, &starts))
                    .collect();
            }
            let found =
                units.iter_mut().filter(|it| !it.is_boundary() && it.text.starts_with(&starts));
            if found.map(|unit| line.correct(unit)).count() == 0 {
                warnings.push(format!("the override for {starts:?} matches no line"));
            }
        }
        warnings
    }
}

impl Override {
    fn correct(&self, unit: &mut Unit) {
        unit.is_quoted = self.is == Is::Text;
        unit.is_forced = self.is == Is::Provision;
        if let Some(number) = &self.number {
            unit.text = format!("{number} {}", unit.text);
        }
        match self.is {
            Is::Heading => unit.form = Form::Heading(self.level.unwrap_or(1)),
            Is::Provision if !unit.may_be_numbered() => unit.form = Form::Text,
            _ => {}
        }
    }
}

fn cut_before(mut unit: Unit, words: &str) -> Vec<Unit> {
    let Some(at) = unit.text.find(words).filter(|_| unit.may_be_numbered()) else {
        return vec![unit];
    };
    let text = unit.text.split_off(at);
    unit.text.truncate(unit.text.trim_end().len());
    let rest = Unit { form: Form::Text, text, is_stated: false, is_forced: false, ..unit.clone() };
    vec![unit, rest]
}
