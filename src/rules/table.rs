//! Reads TOML tables key by key, and collects every problem with its line.

use std::{
    cell::RefCell,
    sync::{Arc, atomic::AtomicUsize},
    time::Duration,
};

use serde_json::Value as Json;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Formula, Template, problem::Problem};
use crate::model::EvaluatorVersion;

/// "did you mean", if one of `known` is near `name`.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let lower = name.to_lowercase();
    let distance = |other: &str| strsim::osa_distance(&lower, &other.to_lowercase());
    let (far, nearest) = known.into_iter().map(|other| (distance(other), other)).min()?;
    (far <= 1 + name.len() / 4).then(|| format!("did you mean `{nearest}`?"))
}

/// A TOML text and the problems found in it so far.
pub struct Source<'a> {
    text: &'a str,
    evaluator: EvaluatorVersion,
    newlines: Vec<usize>,
    problems: RefCell<Vec<Problem>>,
    templates: Arc<AtomicUsize>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, evaluator: EvaluatorVersion) -> Self {
        let newlines = text.match_indices('\n').map(|(at, _)| at).collect();
        Self { text, evaluator, newlines, problems: RefCell::default(), templates: Arc::default() }
    }

    /// The parsed document, or None after a syntax error.
    pub fn document(&self) -> Option<Spanned<DeValue<'a>>> {
        match DeTable::parse(self.text) {
            Ok(table) => Some(Spanned::new(0..0, DeValue::Table(table.into_inner()))),
            Err(error) => {
                let line = self.line(error.span().map_or(0, |span| span.start));
                self.report(Problem::error(line, format!("not TOML: {}", error.message())));
                None
            }
        }
    }

    pub fn root(&'a self, document: &'a Spanned<DeValue<'a>>, name: &'a str) -> Item<'a> {
        Item { source: self, key: name, value: document }
    }

    pub fn report(&self, problem: Problem) {
        self.problems.borrow_mut().push(problem);
    }

    pub fn problems(&self) -> Vec<Problem> {
        self.problems.take()
    }

    fn line(&self, offset: usize) -> usize {
        1 + self.newlines.partition_point(|newline| *newline < offset)
    }
}

/// One value with its key. Each accessor reports a value of the wrong type and gives None.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    source: &'a Source<'a>,
    pub key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Item<'a> {
    pub fn line(self) -> usize {
        self.source.line(self.value.span().start)
    }

    pub fn fail<T>(self, message: impl Into<String>, hint: impl Into<Option<String>>) -> Option<T> {
        self.source.report(Problem::error(self.line(), message).hint(hint));
        None
    }

    fn expected<T>(self, what: &str) -> Option<T> {
        self.fail(format!("`{}` must be {what}", self.key), None)
    }

    pub fn string(self) -> Option<String> {
        match self.value.get_ref() {
            DeValue::String(text) if !text.trim().is_empty() => Some(text.to_string()),
            DeValue::String(_) => self.fail(format!("`{}` is empty", self.key), None),
            DeValue::Datetime(time) => Some(time.to_string()),
            _ => self.expected("text in quotes"),
        }
    }

    pub fn boolean(self) -> Option<bool> {
        self.value.get_ref().as_bool().or_else(|| self.expected("true or false"))
    }

    pub fn count(self, least: u32) -> Option<u32> {
        let integer = self.value.get_ref().as_integer();
        let count = integer.and_then(|n| u32::from_str_radix(n.as_str(), n.radix()).ok());
        count
            .filter(|count| *count >= least)
            .or_else(|| self.expected(&format!("a whole number, {least} or more")))
    }

    pub fn seconds(self) -> Option<Duration> {
        let seconds =
            self.json()?.as_f64().filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
        seconds
            .map(Duration::from_secs_f64)
            .or_else(|| self.expected("a number of seconds, above 0 and at most 86400"))
    }

    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Option<T> {
        let text = self.string()?;
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
        found.map(|(_, choice)| *choice).or_else(|| {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            let hint = format!("use one of {}", names.join(", "));
            self.fail(format!("`{}` cannot be {text:?}", self.key), hint)
        })
    }

    /// An expression in quotes. A bare number, boolean or date stands for itself.
    pub fn formula(self) -> Option<Formula> {
        let text = match self.value.get_ref() {
            DeValue::Array(_) | DeValue::Table(_) => {
                return self.expected("an expression in quotes");
            }
            DeValue::String(_) => self.string()?,
            DeValue::Datetime(time) if time.time.is_none() => format!("date(\"{time}\")"),
            DeValue::Datetime(time) => format!("date and time(\"{time}\")"),
            _ => self.json()?.to_string(),
        };
        self.formula_from(&text)
    }

    /// An expression that is a part of this item's text.
    pub fn formula_from(self, text: &str) -> Option<Formula> {
        Formula::parse(text, self.text_line(), self.source.evaluator)
            .map_err(|problem| self.source.report(problem))
            .ok()
    }

    pub fn template(self) -> Option<Template> {
        let parsed = Template::parse(&self.string()?, self.text_line(), self.source.evaluator);
        let template = parsed.map_err(|problem| self.source.report(problem)).ok()?;
        Some(match self.source.evaluator {
            EvaluatorVersion::Feel1 => template,
            _ => template.sharing(&self.source.templates),
        })
    }

    /// TOML drops a line break that directly follows the opening quotes.
    fn text_line(self) -> usize {
        let written = self.source.text.get(self.value.span()).unwrap_or_default();
        self.line() + usize::from(written.trim_start_matches(['"', '\'']).starts_with(['\n', '\r']))
    }

    /// The items of an array. A single value is a list of one.
    pub fn list<T>(self, read: impl FnMut(Self) -> Option<T>) -> Vec<T> {
        let values = match self.value.get_ref() {
            DeValue::Array(values) => values.iter().collect(),
            _ => vec![self.value],
        };
        values.into_iter().map(|value| Self { value, ..self }).filter_map(read).collect()
    }

    /// The entries of a table whose keys are the author's own, in the order written.
    pub fn entries<T>(self, read: impl FnMut(Self) -> Option<T>) -> Vec<T> {
        let Some(table) = self.value.get_ref().as_table().or_else(|| self.expected("a table"))
        else {
            return Vec::new();
        };
        let items = table.iter().map(|(key, value)| Self { key: key.get_ref(), value, ..self });
        items.filter_map(read).collect()
    }

    /// A table with only these keys.
    pub fn table(self, keys: &[&str]) -> Option<Table<'a>> {
        self.value.get_ref().as_table().or_else(|| self.expected("a table"))?;
        let items = self.entries(|item| {
            if keys.contains(&item.key) {
                return Some(item);
            }
            let hint = suggest(item.key, keys.iter().copied())
                .unwrap_or_else(|| format!("its keys are {}", keys.join(", ")));
            item.fail(format!("`{}` is not a key of `{}`", item.key, self.key), hint)
        });
        Some(Table { whole: self, items })
    }

    /// The same value as JSON, with decimals as written and dates as text.
    pub fn json(self) -> Option<Json> {
        let number = |digits: &str| {
            let parsed = digits.trim_start_matches('+').parse().ok().map(Json::Number);
            parsed.or_else(|| self.expected("a decimal number"))
        };
        match self.value.get_ref() {
            DeValue::String(text) => Some(text.to_string().into()),
            DeValue::Boolean(flag) => Some((*flag).into()),
            DeValue::Datetime(time) => Some(time.to_string().into()),
            DeValue::Float(float) => number(float.as_str()),
            DeValue::Integer(integer) => number(&integer.to_string()),
            DeValue::Array(_) => Some(self.list(Self::json).into()),
            DeValue::Table(_) => {
                let entries = self.entries(|item| Some((item.key.to_string(), item.json()?)));
                Some(entries.into_iter().collect())
            }
        }
    }
}

/// A table whose keys are all known.
pub struct Table<'a> {
    pub whole: Item<'a>,
    items: Vec<Item<'a>>,
}

impl<'a> Table<'a> {
    pub fn item(&self, key: &str) -> Option<Item<'a>> {
        self.items.iter().copied().find(|item| item.key == key)
    }

    pub fn get<T>(&self, key: &str, read: impl FnOnce(Item<'a>) -> Option<T>) -> Option<T> {
        self.item(key).and_then(read)
    }

    pub fn need<T>(&self, key: &str, read: impl FnOnce(Item<'a>) -> Option<T>) -> Option<T> {
        match self.item(key) {
            Some(item) => read(item),
            None => self.whole.fail(format!("`{}` needs `{key}`", self.whole.key), None),
        }
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key, Item::boolean).unwrap_or(false)
    }

    pub fn list<T>(&self, key: &str, read: impl FnMut(Item<'a>) -> Option<T>) -> Vec<T> {
        self.item(key).map(|item| item.list(read)).unwrap_or_default()
    }

    pub fn entries<T>(&self, key: &str, read: impl FnMut(Item<'a>) -> Option<T>) -> Vec<T> {
        self.item(key).map(|item| item.entries(read)).unwrap_or_default()
    }

    /// Reports each of `keys` that is present, since here it would be ignored.
    pub fn forbid(&self, keys: &[&str], why: &str) {
        for item in self.items.iter().filter(|item| keys.contains(&item.key)) {
            item.fail::<()>(format!("`{}` {why}", item.key), None);
        }
    }
}
