//! Which store, who asks, as of when, and with which tools.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    open_inquiries::OpenInquiries,
    times::{Moments, Times},
};
use crate::{
    decide::{
        action::planning::Problem,
        playbook::{Config, Playbook},
    },
    ingest,
    model::{Error, Instant, Moment, Pin, Reader, Refusal, Result, check_name},
    store::{AsOf, Batch, Store, View, system_time},
};

const DEFAULT_DIR: &str = ".knowable";
const MAX_CLOCK_LEAD_MICROS: i64 = 60_000_000;

/// What a server lets a client do. Each role may do all that an earlier one may.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Read, search, trace and export.
    #[default]
    Read,
    /// Also close decisions, resolve escalations and annotate judgments.
    Review,
    /// Also load evidence and seal decisions.
    Write,
}

/// The operator's files: the only place that a program or a model can be named.
#[derive(Clone, Debug, Default)]
pub struct Equipment {
    /// The file of tools and models.
    pub config: Option<PathBuf>,
    /// Playbooks that requests may ask for by name.
    pub playbooks: Vec<PathBuf>,
    /// Action problems that requests may ask for by name.
    pub problems: Vec<PathBuf>,
}

/// [`Equipment`], read.
#[derive(Default)]
pub(crate) struct Offered {
    config: Config,
    pub playbooks: Vec<Arc<Playbook>>,
    /// The TOML of each, by name.
    pub problems: BTreeMap<String, String>,
}

/// Someone who asks through a server, and so has no say over this machine.
#[derive(Clone)]
pub(crate) struct Client {
    /// Tells apart two clients of one reader.
    pub id: String,
    pub role: Role,
    /// The only sources that it may load, if it is limited. A final `*` stands for any ending.
    pub sources: Option<Vec<String>>,
}

/// One reader's use of one store. Cloning it is cheap.
#[derive(Clone)]
pub struct Session {
    /// None for the nearest store upward.
    dir: Option<PathBuf>,
    /// Opened when first needed, since linting a playbook or verifying a directory needs none.
    store: Arc<OnceLock<Result<Store>>>,
    pub(super) reader: Reader,
    pub(super) times: Moments,
    /// The most that may be known, whatever times a request gives.
    ceiling: Moments,
    pinned: Option<View>,
    pub(super) client: Option<Client>,
    offered: Arc<Offered>,
    pub(super) inquiries: Arc<OpenInquiries>,
    pub(super) progress: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Session {
    /// `reader`'s session on `store`, as of now.
    pub fn new(store: &Store, reader: Reader) -> Self {
        let session = Self::in_dir(Some(store.dir().into()), reader);
        session.store.get_or_init(|| Ok(store.clone()));
        session
    }

    /// A session on the store in `dir`, or else on the nearest `.knowable` upward.
    pub fn in_dir(dir: Option<PathBuf>, reader: Reader) -> Self {
        Self {
            dir,
            store: Arc::default(),
            reader,
            times: Moments::default(),
            ceiling: Moments::default(),
            pinned: None,
            client: None,
            offered: Arc::default(),
            inquiries: Arc::default(),
            progress: Arc::new(|_| {}),
        }
    }

    /// This session, with the times that `times` gives in place of its own.
    pub fn at(&self, times: &Times) -> Result<Self> {
        Ok(Self { times: self.times.with(times)?, ..self.clone() })
    }

    /// This session, held to what the store knows at this moment, so that its answers agree.
    /// A later revocation, restriction or erasure still reaches it.
    pub fn pinned(&self) -> Result<Self> {
        let view = self.view()?;
        let known = Some(Moment::Exact(view.scope().known));
        let ceiling = Moments { at_commit: Some(view.pin().commit), known, ..Moments::default() };
        Ok(Self { ceiling, pinned: Some(view), ..self.clone() })
    }

    /// This session, with the operator's tools, models, playbooks and problems.
    pub fn equipped(self, equipment: &Equipment) -> Result<Self> {
        let config = equipment.config.as_deref().map(Config::read).transpose()?;
        let mut offered = Offered { config: config.unwrap_or_default(), ..Offered::default() };
        let twice = |name: &str, path: &Path| {
            Error::input(format!("the name {name} is already taken")).at(path.display())
        };
        for path in &equipment.playbooks {
            let playbook = Playbook::read(path)?;
            if offered.playbooks.iter().any(|other| other.name == playbook.name) {
                return Err(twice(&playbook.name, path));
            }
            offered.playbooks.push(playbook.into());
        }
        for path in &equipment.problems {
            let problem = Problem::parse(&ingest::read_text(path)?, &Default::default());
            let problem = problem.map_err(|error| error.at(path.display()))?;
            if offered.problems.insert(problem.name.clone(), problem.source).is_some() {
                return Err(twice(&problem.name, path));
            }
        }
        Ok(Self { offered: offered.into(), ..self })
    }

    /// This session, telling `progress` what a long load is doing.
    pub fn with_progress(self, progress: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Another reader's session on the same store, with the same times and equipment.
    pub fn for_reader(&self, reader: Reader) -> Self {
        Self { reader, pinned: None, ..self.apart() }
    }

    /// This session, sharing no open inquiry with it.
    pub(crate) fn apart(&self) -> Self {
        Self { inquiries: Arc::default(), ..self.clone() }
    }

    /// The session of a server's client, who may know no more than this one does.
    pub(crate) fn serving(&self, reader: Reader, client: Client) -> Self {
        Self { reader, client: Some(client), ceiling: self.times, pinned: None, ..self.clone() }
    }

    /// The store, which must exist.
    pub fn store(&self) -> Result<Store> {
        self.store.get_or_init(|| self.open()).clone()
    }

    /// The state of the store that this session reads, its known time and its valid time.
    pub fn sight(&self) -> Result<Sight> {
        Ok(Sight::of(&self.view()?))
    }

    fn existing_dir(&self) -> Option<PathBuf> {
        let nearest = || {
            let here = std::env::current_dir().ok()?;
            here.ancestors().map(|dir| dir.join(DEFAULT_DIR)).find(|dir| dir.is_dir())
        };
        self.dir.clone().or_else(nearest).filter(|dir| Store::exists(dir))
    }

    fn open(&self) -> Result<Store> {
        Store::open(self.existing_dir().ok_or_else(|| {
            Error::unavailable(format!("there is no store at {}", self.new_dir().display()))
                .with_hint("run `knowable init`, or name a store with --store or KNOWABLE_STORE")
        })?)
    }

    /// Where a new store is made.
    pub(super) fn new_dir(&self) -> PathBuf {
        self.dir.clone().unwrap_or_else(|| DEFAULT_DIR.into())
    }

    pub(super) fn view(&self) -> Result<View> {
        self.view_at(self.times)
    }

    /// The view, for an operation that can do without a store.
    pub(super) fn view_if_any(&self) -> Result<Option<View>> {
        self.existing_dir().map(|_| self.view()).transpose()
    }

    pub(super) fn view_at(&self, mut times: Moments) -> Result<View> {
        self.reader.name().iter().try_for_each(|name| check_name("reader's name", name))?;
        let store = self.store()?;
        let open = |times: Moments| store.view(self.reader.clone(), times.as_of());
        if let Some(most) = self.ceiling.known {
            times.known = times.known.filter(|known| known.last() < most.last()).or(Some(most));
        }
        times.valid = times.valid.or(self.pinned.as_ref().map(View::moment));
        let mut view = open(times)?;
        if self.ceiling.at_commit.is_some() || self.ceiling.recorded.is_some() {
            let most = self
                .ceiling
                .at_commit
                .map_or_else(|| open(self.ceiling).map(|it| it.pin().commit), Ok)?;
            if view.pin().commit > most {
                view = open(Moments { at_commit: Some(most), ..times })?;
            }
        }
        let view = self.pinned.iter().fold(view, View::pinned_by);
        // The pinned view has its search statistics worked out already.
        let reusable = self.pinned.as_ref().filter(|pinned| view.shows_the_same_as(pinned));
        Ok(self.marked(reusable.cloned().unwrap_or(view)))
    }

    /// The owner has no name to seal under, so what the owner's tokens seal carries their ids.
    fn marked(&self, view: View) -> View {
        let token = self.client.as_ref().filter(|_| self.reader.name().is_none());
        view.for_token(token.map(|client| client.id.as_str()))
    }

    /// What whoever chose this session's times should know of them.
    pub fn cautions(&self) -> Vec<String> {
        let Moments { known, recorded, .. } = self.times;
        let (now, mut cautions) = (system_time(), Vec::new());
        for (name, time) in [("known", known), ("recorded", recorded)] {
            if time.is_some_and(|time| time.last() > now) {
                cautions.push(format!("the {name} time has not come yet, so this answer can still change; a commit's number pins one"));
            }
        }
        let present = || self.store()?.view(Reader::owner(), AsOf::now());
        if known.or(recorded).is_some()
            && let Ok(ahead) = present().map(|view| view.scope().known)
            && ahead.micros() - system_time().micros() > MAX_CLOCK_LEAD_MICROS
        {
            cautions.push(format!("a commit was made on a clock that ran ahead, so it and all since count as recorded on {}", ahead.date()));
        }
        cautions
    }

    /// Adds [`Self::cautions`] to the `warnings` of a reply.
    pub(crate) fn caution(&self, reply: &mut Value) {
        let cautions = self.cautions();
        if let Some(fields) = reply.as_object_mut().filter(|_| !cautions.is_empty())
            && let Value::Array(warnings) =
                fields.entry("warnings").or_insert(Value::Array(Vec::new()))
        {
            warnings.extend(cautions.into_iter().map(Value::from));
        }
    }

    /// What a reviewer saw: the present, or the store after commit `seen`.
    pub(super) fn seen(&self, seen: Option<u64>) -> Result<View> {
        let present = self.present()?;
        let then =
            seen.map(|commit| present.reopen(&AsOf::commit(commit), &present.scope().access));
        then.unwrap_or(Ok(present))
    }

    /// All that the reader may see now, for an operation that no time applies to.
    pub(super) fn present(&self) -> Result<View> {
        self.refuse(self.times.given())?;
        self.present_at(None)
    }

    /// All that the reader may know now of the valid time `valid`.
    pub(super) fn present_at(&self, valid: Option<Moment>) -> Result<View> {
        self.refuse(self.times.looking_back())?;
        let as_of = Moments { valid, ..Moments::default() }.as_of();
        Ok(self.marked(self.store()?.view(self.reader.clone(), as_of)?))
    }

    /// A time that is ignored would mislead. One that a server or a pin set was not asked for.
    fn refuse(&self, time: Option<&str>) -> Result<()> {
        match time.filter(|_| self.ceiling.given().is_none()) {
            Some(time) => Err(Error::input("this chooses what to read")
                .at_option(time)
                .with_hint("the operation always works on the present; leave it out")),
            None => Ok(()),
        }
    }

    /// The present, for an operation that only the store's owner may ask for.
    pub(super) fn as_owner(&self) -> Result<View> {
        self.check_is_owner()?;
        self.present()
    }

    pub(super) fn check_is_owner(&self) -> Result<()> {
        let Some(name) = self.reader.name() else { return self.refuse(self.times.given()) };
        let cause = format!("only the store's owner may do this, and {name} is a named reader");
        Err(Error::refused(Refusal::Forbidden, cause))
    }

    /// An empty batch in the reader's name.
    pub(super) fn batch(&self, why: Why) -> Batch {
        let batch = why.note.into_iter().fold(Batch::new().by(self.reader.clone()), Batch::note);
        let sources = self.client.as_ref().and_then(|client| client.sources.clone());
        why.key.into_iter().fold(batch.limited_to(sources), Batch::key)
    }

    /// For evidence that comes with an operation which a lesser role may also ask for.
    pub(super) fn check_may_write(&self) -> Result<()> {
        match self.client.as_ref().is_some_and(|client| client.role != Role::Write) {
            true => Err(Error::refused(Refusal::Forbidden, "this needs the role write")),
            false => Ok(()),
        }
    }

    pub(crate) fn offered(&self) -> &Offered {
        &self.offered
    }

    /// The tools and models that may work for the playbook or problem with this text. A client
    /// could make its own playbook call any tool with any arguments, so that gets none.
    pub(super) fn config_for(&self, source: Option<&str>) -> Config {
        let Offered { config, playbooks, problems } = &*self.offered;
        let playbooks = playbooks.iter().map(|playbook| playbook.source.as_str());
        let mut offered = playbooks.chain(problems.values().map(String::as_str));
        let trusted = self.client.is_none() || offered.any(|text| Some(text) == source);
        if trusted { config.clone() } else { Config::default() }
    }
}

/// What a view is fixed to.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Sight {
    /// The state of the store.
    pub pin: Pin,
    /// Nothing published later is seen.
    pub known: Instant,
    /// The valid time of a read that names none.
    pub valid: Instant,
}

impl Sight {
    pub(super) fn of(view: &View) -> Self {
        Self { pin: view.pin().clone(), known: view.scope().known, valid: view.valid() }
    }
}

/// Why a commit is made, and a key that makes retrying it safe.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Why {
    /// Why, for the record.
    pub note: Option<String>,
    /// Makes a retry safe: one request with one key is written once.
    pub key: Option<String>,
}

/// What an operation that takes no arguments is given.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct NoArguments {}

/// Names one sealed record.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct DecisionRequest {
    /// Its id, or the first digits of that.
    pub id: String,
}
