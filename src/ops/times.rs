//! The times that choose what a session reads.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    ingest::{self, DateOrder},
    model::{Error, Moment, Result},
    store::AsOf,
};

/// As of when to read. Dates are as people type them, and each default is now.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Times {
    /// What was in force then; a date means its start.
    pub valid: Option<String>,
    /// Only what had been published by then; a date means its end.
    pub known: Option<String>,
    /// Only what the store had recorded by then; a date means its end.
    pub recorded: Option<String>,
    /// Only what the store held after that commit.
    pub at_commit: Option<u64>,
    /// Settles dates such as 03/04/2026, here and in the request: `dmy` or `mdy`.
    pub date_order: Option<String>,
}

/// [`Times`], read.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    pub valid: Option<Moment>,
    pub known: Option<Moment>,
    pub recorded: Option<Moment>,
    pub at_commit: Option<u64>,
    pub date_order: Option<DateOrder>,
}

impl Moments {
    /// These, with whatever `times` gives in their place.
    pub fn with(mut self, times: &Times) -> Result<Self> {
        if let Some(order) = &times.date_order {
            self.date_order =
                Some(order.parse().map_err(|error: Error| error.at_option("date_order"))?);
        }
        self.valid = self.read("valid", &times.valid)?.or(self.valid);
        self.known = self.read("known", &times.known)?.or(self.known);
        match (self.read("recorded", &times.recorded)?, times.at_commit) {
            (None, None) => Ok(self),
            (Some(_), Some(_)) => Err(Error::input("the state of the store is named twice")
                .with_hint("give --recorded or --at-commit, not both")),
            (recorded, at_commit) => Ok(Self { recorded, at_commit, ..self }),
        }
    }

    /// The date or instant in the field called `name`.
    pub fn read(&self, name: &str, typed: &Option<String>) -> Result<Option<Moment>> {
        let parse = |typed| ingest::parse_moment(typed, self.date_order);
        typed.as_deref().map(parse).transpose().map_err(|error| error.at_option(name))
    }

    /// The name of a time that limits what is known, if one is given.
    pub fn looking_back(&self) -> Option<&'static str> {
        let known = self.known.map(|_| "known");
        known.or(self.recorded.map(|_| "recorded")).or(self.at_commit.map(|_| "at_commit"))
    }

    /// The name of any time that is given.
    pub fn given(&self) -> Option<&'static str> {
        self.valid.map(|_| "valid").or(self.looking_back())
    }

    pub fn as_of(self) -> AsOf {
        let as_of = match (self.at_commit, self.recorded) {
            (Some(commit), _) => AsOf::commit(commit),
            (None, Some(recorded)) => AsOf::recorded(recorded.last()),
            (None, None) => AsOf::now(),
        };
        let as_of = self.known.map(Moment::last).into_iter().fold(as_of, AsOf::known);
        self.valid.into_iter().fold(as_of, AsOf::valid_as_written)
    }
}
