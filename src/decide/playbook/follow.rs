//! Runs that carry on from an earlier record, on the evidence and tool results that it pinned.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{
    Body, Check, Disposition, Manifest, Playbook, RunOptions,
    manifest::{Embedded, Follows, KIND, Versions},
    options::Proposer,
    outside::Outside,
    prompts,
    replies::Replies,
    run::Request,
};
use crate::{
    inquiry::{Evidence, Inquiry},
    model::{Error, Hash, Instant, Record, Result, Scope, canonical},
    rules::bind,
    store::{Batch, Sealed, View},
};

const ENVELOPE: &str = "envelope";

/// What fixes stages 1 to 4: the body of an envelope, and a part of a manifest's.
#[derive(Serialize, Deserialize)]
struct Pinned {
    scope: Scope,
    valid: Instant,
    playbook: Embedded,
    input: Json,
    versions: Versions,
    replies: Replies,
}

/// Pinned evidence for a proposer of the caller's own. [`View::resume`] takes the proposal.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Envelope {
    id: Hash,
    #[serde(rename = "task")]
    brief: Json,
    schema: Json,
    checks: Vec<Check>,
    ready: bool,
}

impl Envelope {
    /// Names it for [`View::resume`].
    pub fn id(&self) -> Hash {
        self.id
    }

    /// False if the evidence has already failed a check, so that no proposal could be released.
    pub fn is_ready(&self) -> bool {
        self.ready
    }

    /// The checks so far, failures first.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// The question, evidence, tool results and claims wanted, with a JSON Schema for the reply.
    pub fn to_json(&self) -> Json {
        json!(self)
    }
}

impl Playbook {
    /// Reads the evidence, calls the tools, and seals what they gave, without deciding.
    pub fn prepare(
        &self,
        mut inquiry: Inquiry,
        input: Json,
        options: &RunOptions,
    ) -> Result<Envelope> {
        options.validate()?;
        let (scope, valid, input) =
            (inquiry.scope().clone(), inquiry.valid(), bind(&self.inputs, &input)?);
        let mut outside = Outside::live(options, &self.contract, Vec::new());
        let versions = Versions::current(inquiry.view().read_method());
        let request = Request::under(self, (&scope, valid), &input, &versions);
        let state = request.gather(&mut inquiry, &mut outside)?;
        let (brief, schema) = (prompts::brief(&state), prompts::proposal_schema(&state));
        let (ready, mut checks) = (!state.is_blocked(), state.checks);
        checks.sort_by_key(|check| check.status);
        let playbook = self.embedded();
        let pinned = Pinned { scope, valid, playbook, input, versions, replies: outside.replies };
        let id = inquiry.seal(Record::new(ENVELOPE, &pinned))?.id;
        Ok(Envelope { id, brief, schema, checks, ready })
    }

    pub(super) fn embedded(&self) -> Embedded {
        Embedded { name: self.name.clone(), source: self.source.clone() }
    }
}

impl View {
    /// Checks a proposal against an [`Envelope`], or against a run that ended in `REVISE`.
    ///
    /// Every attempt on one envelope draws on one revision budget.
    pub fn resume(&self, id: &str, options: &RunOptions) -> Result<Manifest> {
        if matches!(options.proposer, Proposer::Rules) {
            return Err(Error::input("resuming needs a proposal, or a model to make one"));
        }
        let named = self.earlier(id)?;
        let root = match follows(&named) {
            Some(Follows::Resumes(root)) => self.earlier(&root.to_string())?,
            _ => named,
        };
        let link = Follows::Resumes(root.id);
        let mut attempts = self.following(root.id, link)?;
        if root.record.kind == KIND {
            attempts.insert(0, Manifest::from_sealed(root.clone())?);
        }
        let mut spent = 0;
        for attempt in &attempts {
            match attempt.disposition() {
                Disposition::Revise => {}
                // A model that never replied has used up nothing.
                Disposition::Abstain if attempt.id() != root.id => {}
                ended => {
                    let cause = format!(
                        "{} ended in {ended}, so it takes no further proposal",
                        attempt.id().short()
                    );
                    return Err(Error::input(cause).with_hint("start a new run"));
                }
            }
            if let Some(offer) = attempt.body.proposals.last() {
                spent = offer
                    .revision
                    .saturating_add((attempt.disposition() == Disposition::Revise).into());
            }
        }
        // Of two attempts made at once, the key lets only one be sealed.
        self.propose_on(
            &root,
            link,
            options,
            spent,
            Some(format!("resumes {} {}", root.id, attempts.len())),
        )
    }

    /// Runs the proposal stage of an earlier run again, and all after it, on the same envelope.
    pub fn repropose(&self, id: &str, options: &RunOptions) -> Result<Manifest> {
        let earlier = self.earlier(id)?;
        self.propose_on(&earlier, Follows::Reproposes(earlier.id), options, 0, None)
    }

    /// The manifest or envelope whose id starts with `id`.
    fn earlier(&self, id: &str) -> Result<Sealed> {
        let sealed =
            self.record(id)?.filter(|sealed| [KIND, ENVELOPE].contains(&&*sealed.record.kind));
        let sealed = sealed.ok_or_else(|| Error::input(format!("no run has the id {id:?}")))?;
        if let Some(address) = &sealed.erased {
            return Err(Error::input(format!("{address}, which {id} read, has been erased")));
        }
        if sealed.record.body["declared"] == true {
            return Err(Error::input(format!(
                "{id} was decided by an outside pipeline, so it cannot be carried on"
            )));
        }
        Ok(sealed)
    }

    fn following(&self, id: Hash, how: Follows) -> Result<Vec<Manifest>> {
        let linking = self.linking(&id)?.into_iter();
        linking.filter(|sealed| follows(sealed) == Some(how)).map(Manifest::from_sealed).collect()
    }

    fn propose_on(
        &self,
        earlier: &Sealed,
        link: Follows,
        options: &RunOptions,
        spent: u32,
        key: Option<String>,
    ) -> Result<Manifest> {
        let versions = Versions::of(&earlier.record)?;
        let Pinned { scope, valid, playbook, input, replies, .. } = earlier.record.body()?;
        let playbook = versions.playbook(&playbook.source)?;
        let mut inquiry = self.as_seen_by(&earlier.record, &scope)?.inquiry();
        let request = Request::under(&playbook, (&scope, valid), &input, &versions);
        let body = request.live(&mut inquiry, options, replies.tools, spent)?;
        self.seal_following(body, &inquiry, link, key)
    }

    /// The reads are made with the original access, but the actor is this view's reader.
    fn seal_following(
        &self,
        body: Body,
        inquiry: &Inquiry,
        link: Follows,
        key: Option<String>,
    ) -> Result<Manifest> {
        let (Follows::Resumes(id) | Follows::Reproposes(id) | Follows::Resolves(id)) = link;
        let mut record = Record::new(KIND, &Body { follows: Some(link), ..body });
        record.actor.clone_from(&self.scope().access.reader);
        (record.links, record.reads) = (vec![id], inquiry.reads().to_vec());
        let ours = canonical::to_bytes(&record.body);
        let sealed =
            self.seal(key.into_iter().fold(Batch::new().record(record), Batch::key), || Ok(()))?;
        if canonical::to_bytes(&sealed.record.body) != ours {
            return Err(Error::input(format!(
                "{} was sealed first, for the same run",
                sealed.id.short()
            )));
        }
        Manifest::from_sealed(sealed)
    }
}

fn follows(sealed: &Sealed) -> Option<Follows> {
    let of_manifest = sealed.record.body.get("follows").filter(|_| sealed.record.kind == KIND);
    Follows::deserialize(of_manifest?).ok()
}
