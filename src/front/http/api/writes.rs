//! The routes that write. None opens a path, or starts a program, that a request names.

use std::str::FromStr;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    audit::Closing,
    decide::{
        judgment::reasoning::{Annotation, Stance},
        playbook::{Manifest, Playbook, Proposal, Ruling, RunOptions},
    },
    front::http::{
        call::Call,
        http::{Answer, Refusal, Response},
        tokens::Token,
    },
    ingest,
    model::{Address, Error, Result},
    shapes::{self, Loading, Stated},
    store::{AsOf, Batch},
};

const UPLOAD: &str = "upload";

fn parsed<T: FromStr<Err: ToString>>(call: &Call, name: &str) -> Result<Option<T>> {
    let parse = |text: &str| text.parse().map_err(|e: T::Err| Error::input(e.to_string()).at(name));
    call.query.get(name).map(parse).transpose()
}

fn loading(call: &Call) -> Result<Loading> {
    let query = &call.query;
    let (source, effective) = (query.text("source"), query.moment("effective")?);
    let valid_to = query.moment("valid_to")?;
    if source.is_some() != effective.is_some() || (valid_to.is_some() && source.is_none()) {
        return Err(Error::input("an edition needs both `source` and `effective`"));
    }
    Ok(Loading {
        source: source.zip(effective),
        valid_to,
        edition: query.text("edition"),
        published: query.moment("published")?,
        labels: query.all("label").into_iter().map(String::from).collect(),
        partial: query.flag("partial")?,
        replace: query.flag("replace")?,
        alone: true,
        options: ingest::Options {
            format: parsed(call, "format")?,
            id_column: query.text("id_column"),
            text_column: query.text("text_column"),
            sheet: query.text("sheet"),
            date_order: parsed(call, "date_order")?,
            exclusive_end: query.flag("exclusive_end")?,
        },
    })
}

fn check_sources(token: &Token, stated: &Stated) -> Answer<()> {
    let editions = stated.editions.iter().map(|edition| edition.source.as_str());
    for source in editions.chain(stated.rows.iter().map(|row| row.address.source())) {
        if !token.may_load(&Address::clean_source(source)?) {
            return Err(Refusal::new(403, format!("this token may not load {source}"))
                .hint(format!("its sources are {}", token.sources.join(", "))));
        }
    }
    Ok(())
}

pub fn load(call: &Call) -> Answer {
    let (store, query, loading) = (&call.app.store, &call.query, loading(call)?);
    let failed = |cause| Error::unavailable(format!("cannot keep the upload: {cause}"));
    let dir = tempfile::tempdir().map_err(failed)?;
    let file = dir.path().join(UPLOAD);
    std::fs::write(&file, &call.body).map_err(failed)?;
    // Messages name the file, and its place on this machine is nobody's business.
    let unplaced = |text: &str| text.replace(&file.display().to_string(), UPLOAD);
    let told = |error: Error| error.reworded(unplaced);

    let mut stated = loading.read(std::slice::from_ref(&file), &mut |_| {}).map_err(told)?;
    check_sources(&call.token, &stated)?;
    let mut warnings = Vec::from_iter(stated.warnings.drain(..).map(|it| unplaced(&it)));
    let batch = query.get("note").into_iter().fold(Batch::new(), Batch::note);
    let batch = query.get("key").into_iter().fold(batch, Batch::key).by(call.token.reader());
    let receipt = store.load(stated.add_to(batch)).map_err(told)?;
    // The commit stands whatever happens to the index, which a search can do without.
    let _ = store.refresh_index();
    warnings.extend(receipt.changes.iter().flat_map(|change| change.warnings(receipt.recorded)));
    let mut json = shapes::receipt(&receipt, false);
    json["warnings"] = json!(warnings);
    Ok(Response::json(&json))
}

/// A retry gives what was sealed before, which its reader may have lost the right to see.
pub fn sealed(call: &Call, manifest: &Manifest) -> Answer {
    call.decision(&call.view_at(AsOf::now())?, &manifest.id().to_string())?;
    Ok(Response::json(&manifest.to_json()))
}

pub fn run(call: &Call) -> Answer {
    #[derive(Deserialize)]
    struct Run {
        playbook: String,
        #[serde(default)]
        input: Map<String, Value>,
        proposal: Option<Value>,
        key: Option<String>,
    }
    let Run { playbook, input, proposal, key } = call.json()?;
    let playbook = Playbook::parse(&playbook).map_err(|error| error.at("playbook"))?;
    let proposal = proposal.as_ref().map(Proposal::from_json).transpose()?;
    let options = proposal.into_iter().fold(RunOptions::new(), RunOptions::proposal);
    let inquiry = call.key(key).into_iter().fold(call.view()?.inquiry(), |it, key| it.key(key));
    sealed(call, &playbook.run_with(inquiry, input.into(), &options)?)
}

#[derive(Deserialize)]
pub struct Resolve {
    pub accept: bool,
    pub reason: String,
    pub note: Option<String>,
}

impl Resolve {
    pub fn seal(self, call: &Call) -> Answer<Manifest> {
        let view = call.view_at(AsOf::now())?;
        call.decision(&view, &call.id)?;
        let ruling =
            if self.accept { Ruling::accept(self.reason) } else { Ruling::reject(self.reason) };
        Ok(view.rule_on(&call.id, self.note.into_iter().fold(ruling, Ruling::note))?)
    }
}

pub fn resolve(call: &Call) -> Answer {
    sealed(call, &call.json::<Resolve>()?.seal(call)?)
}

#[derive(Deserialize)]
pub struct Close {
    pub ids: Vec<String>,
    pub action: String,
    pub reason: String,
    pub by: Option<String>,
}

impl Close {
    pub fn seal(&self, call: &Call) -> Answer<Value> {
        let closing = match (self.action.as_str(), &self.by) {
            ("supersede", Some(id)) => Closing::SupersedeBy(id),
            ("supersede", None) => Closing::Supersede(None),
            ("reaffirm", None) => Closing::Reaffirm,
            ("withdraw", None) => Closing::Withdraw,
            _ => Err(Error::input(
                "the action is reaffirm, supersede or withdraw, and only supersede takes `by`",
            ))?,
        };
        if self.ids.is_empty() {
            return Err(Error::input("no decision is chosen").into());
        }
        let closed = call.view_at(AsOf::now())?.close(&self.ids, &closing, &self.reason)?;
        Ok(json!({"closings": closed}))
    }
}

pub fn close(call: &Call) -> Answer {
    Ok(Response::json(&call.json::<Close>()?.seal(call)?))
}

#[derive(Deserialize)]
pub struct Annotate {
    pub node: String,
    pub verdict: Stance,
    pub note: Option<String>,
    pub key: Option<String>,
}

impl Annotate {
    /// The reviewer is whoever holds the token.
    pub fn seal(self, call: &Call) -> Answer<Value> {
        let (Self { node, verdict, note, key }, view) = (self, call.view_at(AsOf::now())?);
        let judged = call.judgment(&view, &call.id)?;
        let annotation = Annotation { reviewer: call.token.holder().into(), node, verdict, note };
        let id = view.annotate(&judged, &annotation, call.key(key).as_deref())?.id;
        Ok(json!({"id": id, "judgment": judged.sealed.id, "annotation": annotation}))
    }
}

pub fn annotate(call: &Call) -> Answer {
    Ok(Response::json(&call.json::<Annotate>()?.seal(call)?))
}
