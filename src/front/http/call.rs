//! One admitted request.

use std::{
    collections::{HashMap, VecDeque},
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{
    message::{Head, Refusal, Settings},
    uploads::{File, Uploads},
};
use crate::{
    model::{Error, Hash, Result},
    ops::{self, Operation, Paging, Parameters, Session, Token, parts::parse_json},
};

pub const MAX_LISTED: usize = 1000;

/// What all requests share.
pub struct App {
    /// The operator's own session. A request gets its token's.
    pub session: Session,
    pub settings: Settings,
    pub uploads: Uploads,
    /// The hash of each browser's cookie, with that of the token it signed in with.
    signed_in: Mutex<VecDeque<(Hash, Hash)>>,
    /// For each token, when its present minute began, and its requests since.
    rates: Mutex<HashMap<Hash, (Instant, u32)>>,
}

impl App {
    pub fn new(session: Session, settings: Settings) -> Self {
        Self {
            session,
            settings,
            uploads: Uploads::default(),
            signed_in: Mutex::default(),
            rates: Mutex::default(),
        }
    }

    /// Counts a request, and says whether it is within the token's rate.
    pub fn is_within_rate(&self, token: Hash) -> bool {
        let mut rates = self.rates.lock().unwrap_or_else(PoisonError::into_inner);
        let (began, count) = rates.entry(token).or_insert((Instant::now(), 0));
        if began.elapsed().as_secs() >= 60 {
            (*began, *count) = (Instant::now(), 0);
        }
        *count = count.saturating_add(1);
        *count <= self.settings.requests_a_minute
    }

    pub fn signed_in(&self) -> MutexGuard<'_, VecDeque<(Hash, Hash)>> {
        self.signed_in.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A query string or a form. A field left empty is not given.
#[derive(Default)]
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

    /// These as JSON, each of the type that `parameters` gives it.
    pub fn typed_by(&self, parameters: &Parameters) -> Result<Map<String, Value>> {
        let mut arguments = Map::new();
        for (name, text) in &self.0 {
            if !arguments.contains_key(name) {
                // `check` refuses an unknown name, and there may be thousands of those.
                let known = parameters.properties.contains_key(name);
                let value = if known {
                    typed(parameters, name, &self.all(name))
                } else {
                    Ok(text.as_str().into())
                };
                arguments.insert(name.clone(), value.map_err(|error| error.at(name))?);
            }
        }
        Ok(arguments)
    }
}

fn typed(parameters: &Parameters, name: &str, texts: &[&str]) -> Result<Value> {
    let takes = |kind| parameters.takes(name, kind);
    let wrong = |text, wanted| Error::input(format!("{text:?} is not {wanted}"));
    match texts {
        _ if parameters.properties[name]["items"]["type"] == "array" => {
            let pair =
                |text: &&str| text.split_once('=').map(|(one, other)| Value::from([one, other]));
            texts
                .iter()
                .map(|text| pair(text).ok_or_else(|| wrong(*text, "two words and an `=`")))
                .collect()
        }
        _ if takes("array") => Ok(texts.into()),
        [text] if takes("object") && text.starts_with('{') => parse_json(text),
        // An input is matched as it is typed, so `12e4` must not become a number.
        _ if takes("object") => ops::assignments(texts, name != "input").map(Value::Object),
        ["true" | "1"] if takes("boolean") => Ok(true.into()),
        ["false" | "0"] if takes("boolean") => Ok(false.into()),
        [text] if takes("boolean") => Err(wrong(text, "true or false")),
        [text] if takes("integer") => {
            text.parse::<u64>().map(Value::from).map_err(|_| wrong(text, "a whole number"))
        }
        [text] if takes("number") => {
            text.parse().map(Value::Number).map_err(|_| wrong(text, "a number"))
        }
        [text] => Ok((*text).into()),
        _ => Err(Error::input("it is given twice, and takes one value")),
    }
}

pub struct Call<'a> {
    pub app: &'a App,
    pub head: &'a Head,
    pub token: Token,
    pub query: Params,
    pub body: Vec<u8>,
    /// The fields and the file of a form that was sent.
    pub sent: Params,
    pub file: Option<Arc<File>>,
    /// Set when a page is shown again since its form, which is then `sent`, was refused.
    pub refusal: Option<Refusal>,
    /// What the path has for `{id}`.
    pub id: String,
    /// The route's operation, and the list in its reply that is cut into pages.
    pub operation: Option<&'static Operation>,
    pub list: Option<&'static str>,
    /// The fields of the request, and its times.
    pub arguments: Map<String, Value>,
}

impl Call<'_> {
    /// The token's session, as of now.
    pub fn present(&self) -> Session {
        self.token.session(&self.app.session)
    }

    /// The token's session at the times asked for, pinned so that all it answers agrees.
    pub fn session(&self) -> Result<Session> {
        self.present().at(&self.request()?)?.pinned()
    }

    pub fn request<T: DeserializeOwned>(&self) -> Result<T> {
        Parameters::read(&self.arguments)
    }

    /// The request that a form spells, with the path's id.
    pub fn form<T: DeserializeOwned + JsonSchema>(&self) -> Result<T> {
        let mut arguments = self.sent.typed_by(&Parameters::of::<T>())?;
        arguments.extend(self.arguments.clone());
        Parameters::read(&arguments)
    }

    /// What a form says by itself.
    pub fn sent_as<T: DeserializeOwned + JsonSchema>(&self) -> Result<T> {
        Parameters::read(&self.sent.typed_by(&Parameters::of::<T>())?)
    }

    /// The part of a list that is asked for, with its limit settled.
    pub fn paging(&self, default_limit: usize) -> Result<Paging> {
        let paging: Paging = self.request()?;
        let limit = paging.limit.unwrap_or(default_limit);
        if !(1..=MAX_LISTED).contains(&limit) {
            return Err(Error::input(format!("it must be from 1 to {MAX_LISTED}")).at("limit"));
        }
        Ok(Paging { limit: Some(limit), ..paging })
    }

    /// The same, as places in a list of `total` entries.
    pub fn page(&self, total: usize, default_limit: usize) -> Result<Range<usize>> {
        let Paging { limit, offset } = self.paging(default_limit)?;
        let start = offset.unwrap_or(0).min(total);
        Ok(start..(start + limit.unwrap_or(default_limit)).min(total))
    }
}
