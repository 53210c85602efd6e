//! Inquiries that span several requests.
//!
//! Between requests only the pin and the questions are kept, and no view holds the store open. The
//! past does not move, so sealing asks them again and gets the answers that were given.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{self, Duration},
};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{reads, writes};
use crate::{
    decide::playbook::{Declaration, Disposition},
    front::http::{
        call::Call,
        http::{Answer, Refusal, Response},
        tokens,
    },
    inquiry::Evidence,
    model::{Hash, Instant, Moment, Query, Scope},
    store::{AsOf, View},
};

const MAX_OPEN_PER_TOKEN: usize = 1000;
const MAX_READS: usize = 1000;
const MAX_IDLE: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Inquiries(Mutex<HashMap<String, Kept>>);

struct Kept {
    token: Hash,
    used: time::Instant,
    open: Arc<Mutex<Open>>,
}

struct Open {
    scope: Scope,
    valid: Instant,
    asked: Vec<(Question, Instant)>,
    sealed: bool,
}

enum Question {
    Get(String),
    Search(Query),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn open(call: &Call) -> Answer {
    let (view, id, token) = (call.view()?, tokens::random()?, call.token.hash);
    let (scope, valid) = (view.scope().clone(), view.valid());
    let json = json!({"id": id, "pin": scope.pin, "known": scope.known, "valid": valid});
    let mut all = lock(&call.app.inquiries.0);
    all.retain(|_, kept| kept.used.elapsed() < MAX_IDLE);
    if all.values().filter(|kept| kept.token == token).count() >= MAX_OPEN_PER_TOKEN {
        return Err(Refusal::new(429, format!("{MAX_OPEN_PER_TOKEN} inquiries are open already"))
            .hint("seal some; one left idle for an hour ends by itself"));
    }
    let open = Arc::new(Mutex::new(Open { scope, valid, asked: Vec::new(), sealed: false }));
    all.insert(id, Kept { token, used: time::Instant::now(), open });
    Ok(Response::json(&json))
}

/// Runs `then` on the caller's inquiry and its view. Requests to one inquiry take turns.
fn within(call: &Call, then: impl FnOnce(&mut Open, &View) -> Answer) -> Answer {
    let gone = || Refusal::new(404, "no open inquiry has this id");
    let open = {
        let mut all = lock(&call.app.inquiries.0);
        let kept = all.get_mut(&call.id).filter(|kept| kept.token == call.token.hash);
        let kept = kept.filter(|kept| kept.used.elapsed() < MAX_IDLE).ok_or_else(gone)?;
        kept.used = time::Instant::now();
        kept.open.clone()
    };
    let mut open = lock(&open);
    if open.sealed {
        return Err(gone());
    }
    let Scope { pin, known, access } = &open.scope;
    let as_of = AsOf::pin(pin.clone()).known(*known).valid(open.valid);
    let view = call.view_at(as_of)?;
    let now = &view.scope().access;
    if now.grants != access.grants
        || view.access_since(now.commit) != view.access_since(access.commit)
    {
        return Err(Refusal::new(409, "grants or restrictions have changed since it was opened")
            .hint("open a new inquiry"));
    }
    then(&mut open, &view)
}

impl Open {
    /// The valid time of one more read.
    fn next(&self, call: &Call) -> Answer<Instant> {
        if self.asked.len() >= MAX_READS {
            return Err(Refusal::new(429, format!("an inquiry holds at most {MAX_READS} reads")));
        }
        Ok(call.query.moment("valid")?.map_or(self.valid, Moment::start))
    }
}

pub fn passages(call: &Call) -> Answer {
    within(call, |open, view| {
        let (citation, valid) = (call.query.need("address")?, open.next(call)?);
        let read = Evidence::get(&mut view.inquiry(), citation, valid)?;
        open.asked.push((Question::Get(citation.into()), valid));
        let passages = Vec::from_iter(read.passages());
        let json =
            json!({"passages": passages, "stale": read.stale, "candidates": read.candidates});
        Ok(Response::json(&json))
    })
}

pub fn search(call: &Call) -> Answer {
    within(call, |open, view| {
        call.query.need("q")?;
        let (query, valid) = (call.search(10)?, open.next(call)?);
        let response = reads::hits(&query, &view.search(&query, valid)?);
        open.asked.push((Question::Search(query), valid));
        Ok(response)
    })
}

#[derive(Deserialize)]
struct Seal {
    name: String,
    disposition: Disposition,
    answer: String,
    decision: Option<String>,
    #[serde(default)]
    input: Map<String, Value>,
    #[serde(default)]
    values: Map<String, Value>,
    #[serde(default)]
    checks: Vec<Check>,
}

#[derive(Deserialize)]
struct Check {
    id: String,
    passed: bool,
    #[serde(default)]
    detail: String,
}

pub fn seal(call: &Call) -> Answer {
    within(call, |open, view| {
        let Seal { name, disposition, answer, decision, input, values, checks } = call.json()?;
        let mut declared = Declaration::new(name, disposition, answer);
        declared = decision.into_iter().fold(declared, Declaration::decision);
        declared = input.into_iter().fold(declared, |it, (name, value)| it.input(name, value));
        declared = values.into_iter().fold(declared, |it, (name, value)| it.value(name, value));
        declared = checks.into_iter().fold(declared, |it, c| it.check(c.id, c.passed, c.detail));
        let mut inquiry = view.inquiry();
        for (question, valid) in &open.asked {
            match question {
                Question::Get(citation) => Evidence::get(&mut inquiry, citation, *valid)?,
                Question::Search(query) => Evidence::search(&mut inquiry, query, *valid)?,
            };
        }
        let manifest = declared.seal(inquiry)?;
        open.sealed = true;
        lock(&call.app.inquiries.0).remove(&call.id);
        writes::sealed(call, &manifest)
    })
}
