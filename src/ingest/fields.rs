//! The fields that rows and plans share, from JSON or from cells.

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{options::Options, parse_json, parse_moment, table};
use crate::model::{Days, End, Error, Instant, Labels, Moment, Result, check_name};

/// Names that mean one of our fields, though they are too far from it to be a slip of the hand.
const SYNONYMS: &[(&str, &str)] = &[
    ("valid_from", "effective effectivefrom effectivedate validsince"),
    ("valid_to", "validuntil validtill validthrough effectiveto effectiveuntil"),
    ("published", "publishedat publishedon publisheddate publicationdate"),
    ("repeal", "repealed"),
];

/// The known field that a name was probably meant to be.
pub fn near_miss<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = table::squash(&table::key(name));
    known.into_iter().find(|field| {
        let listed = |names: &str| names.split(' ').any(|synonym| synonym == name);
        let slips = if field.len() > 7 { 2 } else { 1 };
        SYNONYMS.iter().any(|(meant, names)| meant == field && listed(names))
            || name.len() < 32 && strsim::osa_distance(&name, &table::squash(field)) <= slips
    })
}

/// One row or line of a plan: a value, or null, for each known field.
pub struct Fields<'a> {
    pub known: &'static [&'static str],
    pub values: Vec<Value>,
    pub options: &'a Options,
    /// Which of the times taken so far were plain dates.
    pub days: Days,
}

impl<'a> Fields<'a> {
    /// `columns` says where each known field is, if the table has it.
    pub fn of_line(
        known: &'static [&'static str],
        columns: &[Option<usize>],
        line: &table::Line,
        options: &'a Options,
    ) -> Self {
        let cell = |column: &Option<usize>| column.map_or(Value::Null, |it| line.cells[it].clone());
        Self { known, values: columns.iter().map(cell).collect(), options, days: Days::default() }
    }

    pub fn take(&mut self, name: &str) -> Value {
        let place = self.known.iter().position(|known| *known == name);
        self.values[place.expect("only known fields are asked for")].take()
    }

    /// A name or number, trimmed. None if absent or empty.
    pub fn word(&mut self, name: &str) -> Result<Option<String>> {
        match self.take(name) {
            other @ (Value::Array(_) | Value::Object(_) | Value::Bool(_)) => {
                Err(wrong_type(name, "a string", &other))
            }
            value => Ok(table::text(&value)),
        }
    }

    pub fn required(&mut self, name: &str) -> Result<String> {
        self.word(name)?.ok_or_else(|| self.missing(name))
    }

    fn missing(&self, name: &str) -> Error {
        Error::input(format!("{name} is missing"))
            .with_hint(format!("the fields are {}", self.known.join(", ")))
    }

    fn moment(&mut self, name: &str, text: &str) -> Result<Moment> {
        let moment = parse_moment(text, self.options.date_order).map_err(|error| error.at(name))?;
        *match name {
            "published" => &mut self.days.published,
            "valid_to" => &mut self.days.to,
            _ => &mut self.days.from,
        } = moment.is_day();
        Ok(moment)
    }

    pub fn start(&mut self, name: &str) -> Result<Option<Instant>> {
        self.word(name)?.map(|text| self.moment(name, &text).map(Moment::start)).transpose()
    }

    pub fn required_start(&mut self, name: &str) -> Result<Instant> {
        self.start(name)?.ok_or_else(|| self.missing(name))
    }

    pub fn end(&mut self) -> Result<End> {
        let Some(text) = self.word("valid_to")? else { return Ok(End::Open) };
        let moment = match text.to_lowercase().as_str() {
            "forever" | "infinity" => return Ok(End::Forever),
            "null" | "\\n" => return Ok(End::Open),
            _ => self.moment("valid_to", &text)?,
        };
        let end = if self.options.exclusive_end { moment.start() } else { moment.end() };
        Ok(if end == Instant::NEVER { End::Forever } else { End::At(end) })
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        let value = self.take(name);
        match table::text(&value).unwrap_or_default().to_lowercase().as_str() {
            "true" | "yes" | "y" | "x" | "1" => Ok(true),
            "false" | "no" | "n" | "0" | "" => Ok(false),
            _ => Err(wrong_type(name, "true or false", &value)),
        }
    }

    /// A JSON list, or text split at these marks. None if absent, which differs from `[]`.
    pub fn list(&mut self, name: &str, marks: &[char]) -> Result<Option<Vec<Value>>> {
        let value = match self.take(name) {
            Value::String(text) if text.starts_with('[') => {
                parse_json(&text).map_err(|_| wrong_type(name, "a JSON list", &text.into()))?
            }
            other => other,
        };
        Ok(match value {
            Value::Array(items) => Some(items),
            Value::Object(_) | Value::Bool(_) => return Err(wrong_type(name, "a list", &value)),
            _ => table::text(&value).map(|text| {
                let items = text.split(marks).map(str::trim).filter(|item| !item.is_empty());
                items.map(Value::from).collect()
            }),
        })
    }

    pub fn labels(&mut self) -> Result<Option<Labels>> {
        let label = |item: &Value| {
            let label = item.as_str().ok_or_else(|| wrong_type("a label", "a string", item))?;
            check_name("label", label).map(|()| label.nfc().collect())
        };
        let items = self.list("labels", &[',', ';', '|', '\n'])?;
        items.map(|items| items.iter().map(label).collect()).transpose()
    }
}

pub fn wrong_type(name: &str, wanted: &str, found: &Value) -> Error {
    let found: String = found.to_string().chars().take(60).collect();
    Error::input(format!("{name} must be {wanted}, not {found}"))
}
