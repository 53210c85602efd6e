//! What the tools do, and the inquiries that are open between calls.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::{
    decide::playbook::{Declaration, Playbook, Proposal, RunOptions},
    front::cli::Context,
    inquiry::{Evidence, Inquiry},
    model::{Error, Instant, Moment, Query, Reader, Result},
    shapes::{self, Got, Miss},
    store::{AsOf, Store, View},
};

/// The most passages in one reply, since a whole source would fill a model's context.
pub const PAGE: usize = 100;
/// Opening one more drops the inquiry that has lain longest unused.
const MAX_OPEN: usize = 64;

pub struct Session {
    store: Store,
    context: Context,
    reader: Reader,
    playbooks: Vec<Playbook>,
    options: RunOptions,
    /// The last used is last.
    inquiries: VecDeque<(String, Inquiry)>,
}

impl Session {
    pub fn new(context: &Context, playbooks: Vec<Playbook>, options: RunOptions) -> Result<Self> {
        let (store, reader) = (context.view()?.store().clone(), context.reader());
        let (context, inquiries) = (context.clone(), VecDeque::new());
        Ok(Self { store, context, reader, playbooks, options, inquiries })
    }

    pub fn open(&mut self, arguments: &Value) -> Result<Value> {
        let view = self.view(arguments)?;
        // Random, so that an id from before a restart cannot name another inquiry.
        let id = getrandom::u64().map_err(|cause| Error::unavailable(cause.to_string()))?;
        let id = format!("{id:016x}");
        let answer = json!({
            "inquiry": id,
            "commit": view.pin().commit,
            "valid": view.valid(),
            "known": view.scope().known,
            "sources": Vec::from_iter(view.sources(view.valid())?.iter().take(PAGE)),
        });
        if self.inquiries.len() == MAX_OPEN {
            self.inquiries.pop_front();
        }
        self.inquiries.push_back((id, view.inquiry()));
        Ok(answer)
    }

    pub fn resolve(&mut self, arguments: &Value) -> Result<Value> {
        let valid = self.moment(arguments, "valid")?.map(Moment::start);
        let (inquiry, citation) = (self.inquiry(arguments)?, text(arguments, "citation"));
        let view = retimed(inquiry.view(), valid, None)?;
        let read = inquiry.get(citation, view.valid())?;
        if read.found.is_empty() {
            return Ok(Got::Nothing(Miss::new(&view, citation)?).to_json());
        }
        let offset = count(arguments, "offset").unwrap_or(0);
        let passages = Vec::from_iter(read.passages().skip(offset).take(PAGE));
        let next = Some(offset.saturating_add(PAGE)).filter(|next| *next < read.passages().count());
        Ok(json!({"passages": passages, "stale": read.stale, "next_offset": next}))
    }

    pub fn search(&mut self, arguments: &Value) -> Result<Value> {
        let valid = self.moment(arguments, "valid")?.map(Moment::start);
        let (inquiry, words) = (self.inquiry(arguments)?, text(arguments, "query"));
        let query = count(arguments, "top").into_iter().fold(Query::new(words), Query::top);
        let query = arguments["source"].as_str().into_iter().fold(query, Query::source);
        let hits = inquiry.find(&query, valid.unwrap_or(inquiry.valid()))?;
        let hits = Value::from_iter(hits.iter().map(|hit| shapes::hit(hit, words)));
        Ok(json!({"query": words, "hits": hits}))
    }

    /// Each wording is a recorded read, so the manifest carries the labels of all that was shown.
    pub fn history(&mut self, arguments: &Value) -> Result<Value> {
        let (inquiry, citation) = (self.inquiry(arguments)?, text(arguments, "citation"));
        let view = inquiry.view().clone();
        let Some(address) = view.resolve(citation, view.valid())?.single(citation)? else {
            inquiry.get(citation, view.valid())?;
            let mut miss = Miss::new(&view, citation)?.to_json();
            miss["versions"] = json!([]);
            return Ok(miss);
        };
        let periods = view.periods(&address)?;
        for period in &periods {
            inquiry.get(address.as_str(), period.span.from)?;
        }
        // Replaced statements are in force at no time, so no read could record them.
        let versions = shapes::history(&address, &periods, &[])["versions"].take();
        Ok(json!({"address": address, "versions": versions}))
    }

    pub fn seal(&mut self, arguments: &Value) -> Result<Value> {
        let name = arguments["name"].as_str().or(self.reader.name()).unwrap_or_default();
        let disposition = text(arguments, "disposition").parse()?;
        let fields = |name| arguments[name].as_object().cloned().unwrap_or_default();
        let mut declared = Declaration::new(name, disposition, text(arguments, "answer"));
        for (name, value) in fields("input") {
            declared = declared.input(name, value);
        }
        declared = declared.input("question", text(arguments, "question"));
        declared = arguments["decision"].as_str().into_iter().fold(declared, Declaration::decision);
        for (name, value) in fields("values") {
            declared = declared.value(name, value);
        }
        for check in arguments["checks"].as_array().into_iter().flatten() {
            let passed = check["passed"] == true;
            declared = declared.check(text(check, "id"), passed, text(check, "detail"));
        }
        // A refused declaration leaves the inquiry open for a better one.
        let manifest = declared.seal(self.inquiry(arguments)?.duplicate())?;
        self.inquiries.pop_back();
        Ok(manifest.to_json())
    }

    pub fn prepare(&mut self, arguments: &Value) -> Result<Value> {
        let name = text(arguments, "playbook");
        let playbook = self.playbooks.iter().find(|playbook| playbook.name == name);
        let playbook = playbook.ok_or_else(|| Error::input(format!("no playbook is {name}")))?;
        let (inquiry, input) = (self.view(arguments)?.inquiry(), arguments["input"].clone());
        Ok(playbook.prepare(inquiry, input, &self.options)?.to_json())
    }

    pub fn propose(&mut self, arguments: &Value) -> Result<Value> {
        let (view, id) = (self.present()?, text(arguments, "id"));
        // A run that somebody else started is theirs to finish, and its budget theirs to spend.
        let own = view.record(id)?.filter(|run| run.record.actor.as_deref() == self.reader.name());
        let own = own.ok_or_else(|| Error::input(format!("no run of yours has the id {id:?}")))?;
        let options = self.options.clone().proposal(Proposal::from_json(&arguments["proposal"])?);
        Ok(view.resume(&own.id.to_string(), &options)?.to_json())
    }

    fn present(&self) -> Result<View> {
        self.store.view(self.reader.clone(), AsOf::now())
    }

    /// The view that the operator's flags give, which `arguments` can narrow and never widen.
    fn view(&self, arguments: &Value) -> Result<View> {
        let view = self.store.view(self.reader.clone(), self.context.as_of()?)?;
        let (valid, known) = (self.moment(arguments, "valid")?, self.moment(arguments, "known")?);
        retimed(&view, valid.map(Moment::start), known.map(Moment::last))
    }

    fn moment(&self, arguments: &Value, name: &str) -> Result<Option<Moment>> {
        self.context.moment(name, &arguments[name].as_str().map(String::from))
    }

    /// The inquiry that `arguments` name, moved to the back.
    fn inquiry(&mut self, arguments: &Value) -> Result<&mut Inquiry> {
        let (id, present) = (text(arguments, "inquiry"), self.present()?);
        let ended = |cause: String| Error::input(cause).with_hint("call `open` for a new one");
        let at = self.inquiries.iter().position(|(open, _)| open == id);
        let entry = at.and_then(|at| self.inquiries.remove(at));
        let entry = entry.ok_or_else(|| ended(format!("no open inquiry has the id {id:?}")))?;
        // A view keeps the access and the content it began with, and an agent can hold one open for days.
        let (then, now) = (&entry.1.scope().access, &present.scope().access);
        if !then.grants.is_subset(&now.grants) || present.access_since(now.commit) > then.commit {
            return Err(ended("access rules changed while this inquiry was open".into()));
        }
        if present.last_erasure() != entry.1.view().last_erasure() {
            return Err(ended("something was erased while this inquiry was open".into()));
        }
        Ok(&mut self.inquiries.push_back_mut(entry).1)
    }
}

fn retimed(view: &View, valid: Option<Instant>, known: Option<Instant>) -> Result<View> {
    let scope = view.scope();
    let known = known.map_or(scope.known, |known| known.min(scope.known));
    let as_of = AsOf::pin(scope.pin.clone()).known(known).valid(valid.unwrap_or(view.valid()));
    view.reopen(&as_of, &scope.access)
}

/// Empty if it is absent, which the schema has ruled out where that matters.
fn text<'a>(arguments: &'a Value, name: &str) -> &'a str {
    arguments[name].as_str().unwrap_or_default()
}

/// JSON Schema counts `5.0` as an integer.
fn count(arguments: &Value, name: &str) -> Option<usize> {
    arguments[name].as_f64().map(|count| count as usize)
}
