//! Manifests of decisions made elsewhere, from evidence read here.

use serde_json::{Map, Value as Json};

use super::{
    Body, Check, Disposition, Manifest, Outcome, Stage,
    manifest::{Embedded, KIND, Versions},
    receipt::CheckResult,
};
use crate::{
    inquiry::{Evidence, Inquiry},
    model::{Error, Hash, Instant, Record, Result, Scope, canonical, check_name},
    rules::{MAX_INPUT_DEPTH, Packet},
};

/// What an outside pipeline decided. It is recorded on that pipeline's word, and marked `declared`.
///
/// ```
/// use knowable::{AsOf, Batch, Content, Declaration, Disposition, Impact, Reader, Row, Store};
///
/// # let dir = tempfile::tempdir().unwrap();
/// let store = Store::open(&dir)?;
/// let (cap, april) = ("cap".parse::<knowable::Address>()?, "2026-04-01".parse()?);
/// let state = |text| store.commit(Batch::new().row(Row::new(cap.clone(), april, Content::text(text))));
/// state("Meals are capped at £35.")?;
///
/// let mut inquiry = store.view(Reader::named("helpdesk"), AsOf::now())?.inquiry();
/// let answer = inquiry.read("cap", april)?.remove(0).text.unwrap_or_default();
/// let manifest = Declaration::new("helpdesk", Disposition::Accept, answer).seal(inquiry)?;
///
/// state("Meals are capped at £40.")?;
/// let affected = store.view(Reader::owner(), AsOf::now())?.impact(Impact::all())?;
/// assert_eq!(affected[0].id, manifest.id());
/// # Ok::<(), knowable::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Declaration {
    name: String,
    input: Map<String, Json>,
    outcome: Outcome,
}

impl Declaration {
    /// A decision of the pipeline called `name`.
    pub fn new(
        name: impl Into<String>,
        disposition: Disposition,
        answer: impl Into<String>,
    ) -> Self {
        let outcome = Outcome {
            disposition,
            decision: None,
            question: None,
            answer: answer.into(),
            blockers: Vec::new(),
            checks: Vec::new(),
            values: Map::new(),
            provisional: Vec::new(),
            effects: Vec::new(),
            claims: Vec::new(),
            packet: Packet::default(),
            explanation: None,
            receipts: Vec::new(),
            unrecorded: false,
        };
        Self { name: name.into(), input: Map::new(), outcome }
    }

    /// Something the pipeline was given.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<Json>) -> Self {
        self.input.insert(name.into(), value.into());
        self
    }

    /// The pipeline's own word for what it decided.
    pub fn decision(mut self, decision: impl Into<String>) -> Self {
        self.outcome.decision = Some(decision.into());
        self
    }

    /// Something it worked out. A number is kept as a string, as a playbook's is.
    pub fn value(mut self, name: impl Into<String>, value: impl Into<Json>) -> Self {
        let value = match value.into() {
            Json::Number(number) => number.to_string().into(),
            other => other,
        };
        self.outcome.values.insert(name.into(), value);
        self
    }

    /// A check that it ran.
    pub fn check(mut self, id: impl Into<String>, passed: bool, detail: impl Into<String>) -> Self {
        let verdict = match passed {
            true => CheckResult::Pass(detail.into()),
            false => {
                CheckResult::fail(self.outcome.disposition, detail, "Ask the pipeline's owner.")
            }
        };
        let check = Check { independent: false, ..Check::new(id, Stage::Verification, verdict) };
        self.outcome.checks.push(check);
        self
    }

    /// A body that still lacks its fingerprint.
    pub(super) fn into_body(self, scope: Scope, valid: Instant) -> Body {
        Body {
            scope,
            valid,
            playbook: Embedded { name: self.name, source: String::new() },
            input: self.input.into(),
            declared: true,
            versions: Versions::current(),
            replies: Default::default(),
            proposals: Vec::new(),
            resolution: None,
            follows: None,
            outcome: self.outcome,
            fingerprint: Hash::BLANK,
        }
    }

    /// Seals it with every read of `inquiry`. `ACCEPT` is refused beside a failed check.
    pub fn seal(self, inquiry: Inquiry) -> Result<Manifest> {
        let Self { name, input, mut outcome } = self;
        check_name("pipeline's name", &name)?;
        outcome.checks.sort_by_key(|check| check.status);
        let failed = outcome.checks.iter().find(|check| !check.passed);
        if let (Disposition::Accept, Some(check)) = (outcome.disposition, failed) {
            return Err(Error::input(format!("ACCEPT is declared, but `{}` failed", check.id)));
        }
        let mut given = input.values().chain(outcome.values.values());
        if given.any(|value| canonical::depth(value) > MAX_INPUT_DEPTH) {
            return Err(Error::input(format!(
                "a value is nested more than {MAX_INPUT_DEPTH} deep"
            )));
        }
        let mut body =
            Self { name, input, outcome }.into_body(inquiry.scope().clone(), inquiry.valid());
        body.fingerprint = body.fingerprint_with(Evidence::reads(&inquiry));
        Manifest::from_sealed(inquiry.seal(Record::new(KIND, &body))?)
    }
}
