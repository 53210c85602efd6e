//! One admitted request, and the questions that the API and the pages ask alike.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Settings,
    api::Inquiries,
    gate::Sessions,
    http::{Answer, Head, Refusal},
    route::{Body, Field, Route},
    tokens::Token,
};
use crate::{
    audit::{Affected, Decision, Filter, Impact, word},
    decide::judgment::Judged,
    ingest,
    model::{Error, Moment, Passage, Query, Result},
    shapes::Times,
    store::{AsOf, Store, View},
};

pub const MAX_LISTED: usize = 1000;
pub const OUTCOMES: [&str; 3] = ["changed", "needs_review", "same"];

/// What all requests share.
pub struct App {
    pub store: Store,
    pub settings: Settings,
    sessions: Mutex<Sessions>,
    pub inquiries: Inquiries,
}

impl App {
    pub fn new(store: Store, settings: Settings) -> Self {
        Self { store, settings, sessions: Mutex::default(), inquiries: Inquiries::default() }
    }

    pub fn sessions(&self) -> MutexGuard<'_, Sessions> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A query string or a form. A field left empty is not given.
pub struct Params(pub Vec<(String, String)>);

impl Params {
    pub fn parse(bytes: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(bytes).filter(|(_, value)| !value.trim().is_empty());
        Self(pairs.map(|(name, value)| (name.into(), value.trim().into())).collect())
    }

    pub fn all(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|(key, _)| key == name).map(|(_, value)| value.as_str()).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).pop()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(String::from)
    }

    pub fn need(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| Error::input(format!("`{name}` is missing")))
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        let wrong = |text| Error::input(format!("{text:?} is not a whole number")).at(name);
        self.get(name).map(|text| text.parse().map_err(|_| wrong(text))).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        match self.get(name) {
            None | Some("false" | "0") => Ok(false),
            Some("true" | "1") => Ok(true),
            Some(other) => Err(Error::input(format!("{other:?} is not true or false")).at(name)),
        }
    }

    pub fn moment(&self, name: &str) -> Result<Option<Moment>> {
        let parse = |text| ingest::parse_moment(text, None).map_err(|error| error.at(name));
        self.get(name).map(parse).transpose()
    }

    /// One of an enum's words.
    pub fn word<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let wrong = |cause: serde_json::Error| Error::input(cause.to_string()).at(name);
        self.get(name).map(|text| serde_json::from_value(text.into()).map_err(wrong)).transpose()
    }
}

pub struct Call<'a> {
    pub app: &'a App,
    pub head: &'a Head,
    pub route: &'static Route,
    /// What the path has for `{id}`.
    pub id: String,
    pub token: Token,
    pub query: Params,
    pub body: Vec<u8>,
}

/// A misspelt `valid` would otherwise give today's text for a question about the past.
fn check_names<'a>(given: impl Iterator<Item = &'a String>, known: &[&Field]) -> Result<()> {
    let names = Vec::from_iter(known.iter().map(|field| field.0));
    match given.into_iter().find(|name| !names.contains(&name.as_str())) {
        None => Ok(()),
        Some(name) => Err(Error::input(format!("`{name}` means nothing here"))
            .with_hint(format!("this takes: {}", names.join(", ")))),
    }
}

impl Call<'_> {
    pub fn check_query(&self) -> Answer<()> {
        let known = Vec::from_iter(self.route.parameters());
        Ok(check_names(self.query.0.iter().map(|(name, _)| name), &known)?)
    }

    pub fn form(&self) -> Params {
        Params::parse(&self.body)
    }

    /// The body: an object of the route's fields.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let read = || {
            let text = str::from_utf8(&self.body).map_err(|_| Error::input("it is not UTF-8"))?;
            let json = ingest::parse_json(text)?;
            let (Value::Object(given), Body::Json(known)) = (&json, self.route.body) else {
                return Err(Error::input("it must be a JSON object"));
            };
            check_names(given.keys(), &Vec::from_iter(known))?;
            // From text, since that alone keeps every digit of a number.
            serde_json::from_str(&json.to_string()).map_err(|cause| Error::input(cause.to_string()))
        };
        read().map_err(|error| error.at("the body"))
    }

    /// Each reader has keys of their own, so that none can tell which another has used.
    pub fn key(&self, key: Option<String>) -> Option<String> {
        key.map(|key| self.token.name.iter().fold(key, |key, name| format!("{name:?} {key}")))
    }

    pub fn times(&self) -> Result<Times> {
        let query = &self.query;
        let (valid, known) = (query.moment("valid")?, query.moment("known")?);
        let (recorded, at_commit) = (query.moment("recorded")?, query.number("at_commit")?);
        Ok(Times { valid, known, recorded, at_commit })
    }

    /// Every view comes from here, and so is the token's reader's.
    pub fn view_at(&self, as_of: AsOf) -> Result<View> {
        self.app.store.view(self.token.reader(), as_of)
    }

    pub fn view(&self) -> Result<View> {
        self.view_at(self.times()?.as_of())
    }

    /// The passages at `address` on the side of a comparison called `from` or `to`.
    pub fn side(&self, side: &str) -> Result<Vec<Passage>> {
        let (query, both) = (&self.query, self.times()?);
        let times = Times {
            valid: query.moment(side)?.or(both.valid),
            known: query.moment(&format!("{side}_known"))?.or(both.known),
            at_commit: query.number(&format!("{side}_commit"))?.or(both.at_commit),
            ..both
        };
        let view = self.view_at(times.as_of())?;
        view.get(query.need("address")?, view.valid())
    }

    pub fn search(&self, default_top: usize) -> Result<Query> {
        let top = self.query.number("top")?.unwrap_or(default_top);
        if top > MAX_LISTED {
            return Err(Error::input(format!("at most {MAX_LISTED} hits are given")).at("top"));
        }
        let query = Query::new(self.query.get("q").unwrap_or_default()).top(top);
        Ok(self.query.get("source").into_iter().fold(query, Query::source))
    }

    /// A forbidden decision gets the very answer of one that does not exist.
    pub fn decision(&self, view: &View, id: &str) -> Answer<Decision> {
        let found = view.record(id)?.map(Decision::new).transpose()?.flatten();
        found.ok_or_else(|| Refusal::new(404, "no decision has this id"))
    }

    pub fn judgment(&self, view: &View, id: &str) -> Answer<Judged> {
        Ok(Judged::new(self.decision(view, id)?.sealed)?)
    }

    /// The judgment to compare `judged` with.
    pub fn earlier(&self, view: &View, judged: &Judged) -> Answer<Judged> {
        let follows = judged.body.proceedings.follows.map(|id| id.to_string());
        let id = self.query.text("against").or(follows).ok_or_else(|| {
            Error::input("it is the first judgment of its case").with_hint("name one as `against`")
        })?;
        self.judgment(view, &id)
    }

    pub fn filter(&self) -> Result<Filter> {
        let query = &self.query;
        let pair = |setting: &str| match setting.split_once('=') {
            Some((name, value)) => Ok((name.trim().into(), value.trim().into())),
            None => Err(Error::input(format!("input takes NAME=VALUE, not {setting:?}"))),
        };
        Ok(Filter {
            playbook: query.text("playbook"),
            inputs: query.all("input").into_iter().map(pair).collect::<Result<_>>()?,
            disposition: query.word("disposition")?,
            decision: query.text("decision"),
            since: query.moment("since")?.map(Moment::start),
            until: query.moment("until")?.map(Moment::last),
        })
    }

    /// The one list behind the worklist, its export and the API.
    pub fn affected(&self, view: &View) -> Result<Vec<Affected>> {
        let (query, mut impact) = (&self.query, Impact::all());
        (impact.decisions, impact.day) = (self.filter()?, self.times()?.valid.map(Moment::start));
        impact = query.number("commit")?.into_iter().fold(impact, Impact::commit);
        if query.flag("open")? {
            impact = impact.open();
        }
        if let Some(typed) = query.get("address") {
            let address = view.resolve(typed, view.valid())?.single(typed)?;
            impact = impact.address(address.map_or_else(|| typed.parse(), Ok)?);
        }
        let outcomes = query.all("outcome");
        if let Some(other) = outcomes.iter().find(|outcome| !OUTCOMES.contains(outcome)) {
            return Err(Error::input(format!("{other:?} is not one of {}", OUTCOMES.join(", "))));
        }
        let mut affected = view.impact(impact)?;
        affected.retain(|it| outcomes.is_empty() || outcomes.contains(&word(it.outcome).as_str()));
        Ok(affected)
    }

    /// The part of a list of `total` entries that is asked for.
    pub fn page(&self, total: usize, default_limit: usize) -> Result<std::ops::Range<usize>> {
        let limit = self.query.number("limit")?.unwrap_or(default_limit);
        if !(1..=MAX_LISTED).contains(&limit) {
            return Err(Error::input(format!("it must be from 1 to {MAX_LISTED}")).at("limit"));
        }
        let start = self.query.number("offset")?.unwrap_or(0).min(total);
        Ok(start..(start + limit).min(total))
    }
}
