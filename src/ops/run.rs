//! Deciding by a playbook, and carrying on from a sealed run.

use std::{path::Path, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    bundle::bundled,
    export::{Artifacts, Destination},
    session::Session,
};
use crate::{
    audit::{Standing, Verdict, rundir::Bundle},
    decide::playbook::{Envelope, Manifest, Playbook, Proposal, Ruling, RunOptions},
    inquiry::Inquiry,
    model::{Error, Refusal, Result},
    store::View,
};

/// A playbook: parsed already, or its TOML, or the name of one that the session is equipped with.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String")]
pub struct PlaybookRef {
    text: String,
    parsed: Option<Arc<Playbook>>,
}

impl From<String> for PlaybookRef {
    fn from(text: String) -> Self {
        Self { text, parsed: None }
    }
}

impl From<Playbook> for PlaybookRef {
    fn from(playbook: Playbook) -> Self {
        Arc::new(playbook).into()
    }
}

impl From<Arc<Playbook>> for PlaybookRef {
    fn from(playbook: Arc<Playbook>) -> Self {
        Self { text: String::new(), parsed: Some(playbook) }
    }
}

impl PlaybookRef {
    /// For deciding again what others decided. That runs with their grants, so a client's own
    /// playbook could probe for what it may not see.
    pub(super) fn find_for_others(&self, session: &Session) -> Result<Arc<Playbook>> {
        let is_offered = session.offered().playbooks.iter().any(|it| it.name == self.text);
        if session.client.is_some() && session.reader.name().is_some() && !is_offered {
            return Err(Error::refused(
                Refusal::Forbidden,
                "this takes only a playbook that the server offers",
            )
            .with_hint("give the name of one that `knowable serve --playbook` was started with"));
        }
        self.find(session)
    }

    pub(super) fn find(&self, session: &Session) -> Result<Arc<Playbook>> {
        let offered = session.offered().playbooks.iter().find(|it| it.name == self.text);
        match self.parsed.as_ref().or(offered) {
            Some(playbook) => Ok(playbook.clone()),
            // No playbook is without an `=`, so this was meant as a name.
            None if !self.text.contains('=') => {
                Err(Error::input(format!("no playbook is named {}", self.text)).with_hint(
                    "give the playbook's TOML itself, or the name of one that is offered",
                ))
            }
            None => Playbook::parse(&self.text).map(Arc::new).map_err(|error| error.at("playbook")),
        }
    }
}

/// Who proposes, judges and explains. By default the rules do it all.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Helpers {
    /// A proposal to check, in place of the rules' own.
    pub proposal: Option<Value>,
    /// The configured model that proposes.
    pub proposer: Option<String>,
    /// Ask the proposer this many times, and check the commonest reply.
    pub samples: Option<u32>,
    /// The configured model that judges entailment claims, which otherwise go to a person.
    pub judge: Option<String>,
    /// The configured model that words the explanation.
    pub explainer: Option<String>,
    /// Tools and models that live in this process.
    #[serde(skip)]
    pub own: RunOptions,
}

impl Helpers {
    /// The options for a run of the playbook with this text.
    pub(super) fn options(self, session: &Session, playbook: &str) -> Result<RunOptions> {
        let config = session.config_for(Some(playbook));
        let mut options = self.own;
        options.tools.extend(config.tools.tools.iter().cloned());
        options = match (self.proposal, self.proposer) {
            (Some(_), Some(_)) => {
                return Err(Error::input("give `proposal` or `proposer`, not both"));
            }
            (Some(json), None) => {
                options.proposal(Proposal::from_json(&json).map_err(|it| it.at("proposal"))?)
            }
            (None, Some(name)) => options.proposer(config.model(&name)?, self.samples.unwrap_or(1)),
            (None, None) => options,
        };
        if let Some(name) = &self.judge {
            options = options.judge(config.model(name)?);
        }
        if let Some(name) = &self.explainer {
            options = options.explainer(config.model(name)?);
        }
        Ok(options)
    }
}

/// The request of [`run`].
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct RunRequest {
    /// The playbook's TOML itself, or the name of one that is offered.
    pub playbook: PlaybookRef,
    /// Inputs by name.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// Makes a retry safe: one request with one key is sealed once.
    pub key: Option<String>,
    /// The proposal, or the models to ask.
    #[serde(flatten)]
    pub helpers: Helpers,
    /// Where to write the run directory, if anywhere.
    #[serde(skip)]
    pub artifacts: Artifacts,
}

/// A run that has been sealed, whatever its disposition.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RunReply {
    /// The decision.
    #[serde(flatten)]
    pub manifest: Manifest,
    /// Its run directory, if one was asked for.
    pub run_dir: Option<String>,
    /// For a run that was proposed again, how it came out before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Verdict>,
}

impl RunReply {
    fn new(
        session: &Session,
        manifest: Manifest,
        destination: Option<Destination>,
    ) -> Result<Self> {
        let id = manifest.id().short();
        let write = |destination: Destination| {
            destination.write(&Bundle::of(
                &session.store()?.view(session.reader.clone(), Default::default())?,
                &manifest.sealed,
            )?)
        };
        let run_dir = destination.map(write).transpose().map_err(|cause| {
            Error::unavailable(format!("{id} is sealed, but has no run directory: {cause}"))
                .with_hint(format!("try `knowable export {id}`"))
        })?;
        Ok(Self { manifest, run_dir, before: None })
    }
}

/// Decides by a playbook, and seals a manifest whatever the disposition.
pub fn run(session: &Session, request: RunRequest) -> Result<RunReply> {
    let playbook = request.playbook.find(session)?;
    let options = request.helpers.options(session, &playbook.source)?;
    let destination = request.artifacts.if_asked()?;
    let inquiry = request.key.into_iter().fold(session.view()?.inquiry(), Inquiry::key);
    RunReply::new(session, playbook.run_with(inquiry, request.input.into(), &options)?, destination)
}

/// The request of [`prepare`].
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct PrepareRequest {
    /// The playbook's TOML itself, or the name of one that is offered.
    pub playbook: PlaybookRef,
    /// Inputs by name.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// Tools that live in this process.
    #[serde(skip)]
    pub own: RunOptions,
}

/// Reads the evidence, calls the tools and seals what they gave, without deciding.
pub fn prepare(session: &Session, request: PrepareRequest) -> Result<Envelope> {
    let playbook = request.playbook.find(session)?;
    let options =
        Helpers { own: request.own, ..Helpers::default() }.options(session, &playbook.source)?;
    playbook.prepare(session.view()?.inquiry(), request.input.into(), &options)
}

/// The request of [`resume`] and [`repropose`]. The earlier run fixes the evidence and the times.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ResumeRequest {
    /// The id of what was prepared, or of a run.
    pub id: String,
    /// If given, it must be the playbook that was pinned.
    pub playbook: Option<PlaybookRef>,
    /// The proposal, or the models to ask.
    #[serde(flatten)]
    pub helpers: Helpers,
    /// Where to write the run directory, if anywhere.
    #[serde(skip)]
    pub artifacts: Artifacts,
}

impl ResumeRequest {
    fn carry_on(
        self,
        session: &Session,
        how: fn(&View, &str, &RunOptions) -> Result<Manifest>,
    ) -> Result<(RunReply, Value)> {
        let id = &self.id;
        let view = session.present()?;
        // A run that another client started is theirs to finish, and its budget theirs to spend.
        let own = |actor: Option<&str>| session.client.is_none() || actor == session.reader.name();
        let earlier = view.record(id)?.filter(|sealed| own(sealed.record.actor.as_deref()));
        let unknown =
            || Error::refused(Refusal::NotFound, format!("no run of yours has the id {id:?}"));
        let earlier = earlier.ok_or_else(unknown)?;
        if let (standing @ (Standing::Superseded | Standing::Withdrawn), _) =
            view.standing(&earlier)?
        {
            return Err(Error::refused(
                Refusal::Conflict,
                format!("{id} is {standing}, so nothing carries on from it"),
            ));
        }
        let mut earlier = earlier.record.body;
        let pinned = earlier["playbook"]["source"].as_str().unwrap_or_default();
        if let Some(given) = &self.playbook
            && given.find(session)?.source != pinned
        {
            return Err(Error::input(format!("that is not the playbook that {id} pinned"))
                .with_hint("leave it out to use the pinned one, or start a new run"));
        }
        let options = self.helpers.options(session, pinned)?;
        let destination = self.artifacts.if_asked()?;
        Ok((
            RunReply::new(session, how(&view, id, &options)?, destination)?,
            earlier["outcome"].take(),
        ))
    }
}

/// Checks a proposal against what [`prepare`] pinned, or revises a run that ended in `REVISE`.
pub fn resume(session: &Session, request: ResumeRequest) -> Result<RunReply> {
    Ok(request.carry_on(session, View::resume)?.0)
}

/// Runs the proposal stage of an earlier run again, on the evidence that it pinned.
pub fn repropose(session: &Session, request: ResumeRequest) -> Result<RunReply> {
    let (reply, outcome) = request.carry_on(session, View::repropose)?;
    Ok(RunReply { before: Verdict::deserialize(outcome).ok(), ..reply })
}

/// The request of [`resolve`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ResolveRequest {
    /// A run, a judgment or another decision that waits for a ruling.
    pub id: String,
    /// Whether to release the decision.
    pub accept: bool,
    /// One of the contract's reason codes, if it lists any.
    pub reason: String,
    /// The reviewer's own words.
    pub note: Option<String>,
    /// The last commit that the reviewer saw. The default is the latest.
    pub seen: Option<u64>,
}

/// Settles a decision that escalated. The result is a new manifest.
pub fn resolve(session: &Session, request: ResolveRequest) -> Result<RunReply> {
    let ruling = if request.accept {
        Ruling::accept(request.reason)
    } else {
        Ruling::reject(request.reason)
    };
    let ruling = request.note.into_iter().fold(ruling, Ruling::note);
    RunReply::new(session, session.seen(request.seen)?.rule_on(&request.id, ruling)?, None)
}

impl Playbook {
    /// Parses the playbook in a file, with those that it calls or includes.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&bundled(path)?).map_err(|error| error.at(path.display()))
    }
}
