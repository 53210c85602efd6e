//! Every operation by name. The HTTP API, the MCP tools and Python's `call` are made from this.

use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    access, action, amend,
    arguments::Parameters,
    author, batch, browse, close, commence, decisions, diff, erase, export, feed, get, history,
    impact, inquiry, judge, lab, links, load, notice, problems, ranking, review, run, search,
    session::{Role, Session},
    sign,
    times::Times,
    tokens, upcoming, upkeep, verify,
};
use crate::model::{Error, Refusal, Result};

type Function<Q, R> = fn(&Session, Q) -> Result<R>;
type Call = dyn Fn(&Session, &Map<String, Value>) -> Result<Value> + Send + Sync;

pub(crate) struct Operation {
    pub name: &'static str,
    pub summary: &'static str,
    /// What a server's client needs. None if no server offers it: it names a path of this
    /// machine, or it is the owner's administration.
    pub role: Option<Role>,
    /// The fields of its request.
    pub request: Parameters,
    /// The fields of [`Times`] that apply.
    pub times: Parameters,
    pub reply: fn(&mut SchemaGenerator) -> Schema,
    call: Box<Call>,
}

impl Operation {
    fn local<Q, R>(name: &'static str, function: Function<Q, R>) -> Self
    where
        Q: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + 'static,
    {
        Self {
            name,
            summary: "",
            role: None,
            request: Parameters::of::<Q>(),
            times: Parameters::of::<Times>(),
            reply: Value::json_schema,
            call: Box::new(move |session, arguments| {
                Ok(json!(function(session, Parameters::read(arguments)?)?))
            }),
        }
    }

    fn served<Q, R>(
        role: Role,
        name: &'static str,
        function: Function<Q, R>,
        summary: &'static str,
    ) -> Self
    where
        Q: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + JsonSchema + 'static,
    {
        Self { summary, role: Some(role), reply: R::json_schema, ..Self::local(name, function) }
    }

    /// This operation, for which only these fields of [`Times`] mean anything.
    fn only(mut self, times: &[&str]) -> Self {
        self.times.properties.retain(|name, _| times.contains(&name.as_str()));
        self
    }

    pub fn parameters(&self) -> Parameters {
        self.request.clone().and(self.times.clone())
    }

    /// Runs it on `arguments`, which hold the fields of its request and any times.
    pub fn call(&self, session: &Session, mut arguments: Map<String, Value>) -> Result<Value> {
        if let Some(client) = &session.client
            && self.role.is_none_or(|needed| client.role < needed)
        {
            return Err(Error::refused(
                Refusal::Forbidden,
                format!("{} is not offered", self.name),
            ));
        }
        self.parameters().check(&mut arguments)?;
        let session = session.at(&Parameters::read(&arguments)?)?;
        let mut reply = (self.call)(&session, &arguments)?;
        session.caution(&mut reply);
        Ok(reply)
    }
}

pub(crate) fn operation(name: &str) -> Result<&'static Operation> {
    catalogue().iter().find(|operation| operation.name == name).ok_or_else(|| {
        let names = Vec::from_iter(catalogue().iter().map(|operation| operation.name));
        Error::input(format!("no operation is named {name}"))
            .with_hint(format!("there are: {}", names.join(", ")))
    })
}

pub(crate) fn catalogue() -> &'static [Operation] {
    static ALL: LazyLock<Vec<Operation>> = LazyLock::new(all);
    &ALL
}

/// Names an operation after its function.
macro_rules! op {
    ($module:ident::$name:ident) => {
        Operation::local(stringify!($name), $module::$name)
    };
    ($role:ident, $module:ident::$name:ident, $summary:literal) => {
        Operation::served(Role::$role, stringify!($name), $module::$name, $summary)
    };
}

fn all() -> Vec<Operation> {
    const DATES: &[&str] = &["date_order"];
    const VALID: &[&str] = &["valid", "date_order"];
    vec![
        op!(Read, access::whoami, "The reader, its role and its grants").only(&[]),
        op!(Read, browse::sources, "The sources and their editions"),
        op!(Read, browse::outline, "The outline of a source or paragraph"),
        op!(Read, browse::log, "The commits, latest first"),
        op!(Read, get::get, "A paragraph or source and all beneath it; empty if none"),
        op!(
            Read,
            links::links,
            "The references and defined terms that start or end at a paragraph"
        ),
        op!(Read, search::search, "The passages that best match some words"),
        op!(Read, history::history, "How an address has read over time"),
        op!(Read, diff::diff, "What changed between two readings"),
        op!(
            Read,
            upcoming::upcoming,
            "What is known and not yet in force, and what it will make stale"
        ),
        op!(Read, decisions::decisions, "Decisions, oldest first"),
        op!(Read, decisions::decision, "A decision, with all that it read"),
        op!(
            Read,
            decisions::hindsight,
            "What it used, what was knowable then, and what is known now"
        ),
        op!(Read, verify::replay, "Derive a decision again"),
        op!(Read, export::provenance, "A decision as W3C PROV-JSON"),
        op!(Read, impact::impact, "The decisions that changes touch, for real or in a trial"),
        op!(
            Read,
            feed::changes,
            "The passages that started, changed, ended or were erased since a cursor"
        ),
        op!(Read, feed::watch, "The open decisions that have come to be affected since a commit"),
        op!(Read, author::evaluate, "Evaluate a FEEL expression").only(&[]),
        op!(Read, judge::validate_judgment, "Name every fault of a record of judgment"),
        op!(Read, judge::capture_judgment, "Copy into a record what its sources say on its date"),
        op!(Read, judge::prepare_judgment, "Add to a case the standards that match it"),
        op!(Read, review::memo, "The memo of a judgment"),
        op!(Read, review::judgment_record, "A judgment's record, with reviewers' objections"),
        op!(Read, review::annotations, "What reviewers said of a judgment"),
        op!(Read, review::compare_judgments, "How a judgment differs from an earlier one"),
        op!(Read, review::judgment_nodes, "Nodes across judgments"),
        op!(Read, review::conflicts, "Cases that reach opposite conclusions on one paragraph"),
        op!(Read, review::reviewers, "What each reviewer has approved and objected to"),
        op!(Read, action::plan, "Weigh a problem's actions, with nothing called or sealed"),
        op!(Read, action::traces, "The traces of actions, and their receipt coverage"),
        op!(Read, action::trace, "One trace, to export"),
        op!(Review, close::close, "Reaffirm, supersede or withdraw decisions").only(&[]),
        op!(Review, run::resolve, "Settle a decision that escalated").only(&[]),
        op!(Review, review::annotate, "Annotate a node of a judgment").only(&[]),
        op!(Write, load::load, "Load an edition or rows").only(DATES),
        op!(Write, notice::amend, "Apply an amending act, a corrigendum or an errata sheet")
            .only(DATES),
        op!(Write, commence::commence, "Give a provision, an edition or an instruction its start")
            .only(DATES),
        op!(Write, amend::correct, "Fix one paragraph over the span of its version").only(VALID),
        op!(Write, amend::reaffirm, "Say that a parameter or a playbook fits the wording in force")
            .only(VALID),
        op!(Write, amend::repeal, "End a paragraph or source, and all beneath it").only(DATES),
        op!(Write, links::link, "Add or remove a link").only(VALID),
        op!(Write, links::record_move, "Say where a paragraph went").only(DATES),
        op!(Write, run::run, "Decide by a playbook, and seal the manifest"),
        op!(Write, run::prepare, "Pin a playbook's evidence for a proposer of your own"),
        op!(Write, run::resume, "Check a proposal against pinned evidence, and seal it").only(&[]),
        op!(Write, run::repropose, "Run the proposal stage of a run again").only(&[]),
        op!(Write, inquiry::open_inquiry, "Pin a view that records every read"),
        op!(Write, inquiry::inquiry_get, "Read, on the record").only(DATES),
        op!(Write, inquiry::inquiry_read, "Read many addresses or chunks, on the record").only(&[]),
        op!(Write, inquiry::inquiry_search, "Search, on the record").only(DATES),
        op!(Write, inquiry::inquiry_history, "Read each wording, on the record").only(&[]),
        op!(Write, inquiry::seal_inquiry, "End an inquiry in a declared manifest").only(&[]),
        op!(Write, judge::challenge_judgment, "Run the adversary on a record, and seal nothing"),
        op!(Write, judge::seal_judgment, "Run the adversary on a record of judgment, and seal it"),
        op!(Write, action::act, "Commit, call tools and act within policy, and seal the trace"),
        op!(access::grant),
        op!(access::revoke),
        op!(access::restrict),
        op!(access::alias),
        op!(amend::retract),
        op!(ranking::rank),
        op!(ranking::embed),
        op!(erase::erase),
        op!(erase::hold),
        op!(tokens::create_token),
        op!(tokens::tokens),
        op!(tokens::revoke_token),
        op!(upkeep::init),
        op!(upkeep::check),
        op!(upkeep::reindex),
        op!(upkeep::backup),
        op!(upkeep::restore),
        #[cfg(feature = "cli")]
        op!(upkeep::dump),
        op!(author::lint),
        op!(author::test),
        op!(batch::run_batch),
        op!(verify::replay_directory),
        op!(verify::verify),
        op!(export::export),
        op!(sign::keygen),
        op!(sign::checkpoint),
        op!(sign::prove),
        op!(problems::solve),
        op!(problems::evaluate_suite),
        op!(judge::calibrate),
        op!(lab::lab),
        op!(lab::check_lab),
    ]
}
