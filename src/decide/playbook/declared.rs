//! Manifests of decisions made elsewhere, from evidence read here.

use serde_json::{Map, Value as Json};

use super::{
    Body, Check, Disposition, Manifest, Outcome, Stage,
    manifest::{Embedded, KIND, Versions},
    proposal::{Claim, Support},
    receipt::CheckResult,
};
use crate::{
    inquiry::{Evidence, Inquiry, never_read},
    model::{
        Error, Hash, Instant, ReadMethod, Record, Refusal, Result, Scope, canonical, check_name,
    },
    rules::{ClaimType, MAX_INPUT_DEPTH, Packet},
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
    /// Each citation, and any words quoted from it.
    citations: Vec<(String, Option<String>)>,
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
            matched: Default::default(),
            effects: Vec::new(),
            claims: Vec::new(),
            packet: Packet::default(),
            explanation: None,
            receipts: Vec::new(),
            unrecorded: false,
        };
        Self { name: name.into(), input: Map::new(), outcome, citations: Vec::new() }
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

    /// Something that the answer rests on. What is read and not cited counts as merely retrieved.
    pub fn cite(mut self, citation: impl Into<String>) -> Self {
        self.citations.push((citation.into(), None));
        self
    }

    /// Like [`Self::cite`], with words that must stand there.
    pub fn quote(mut self, citation: impl Into<String>, words: impl Into<String>) -> Self {
        self.citations.push((citation.into(), Some(words.into())));
        self
    }

    /// A claim for each citation, whether it was stated or stands in the answer, and its check.
    fn check_citations(&mut self, inquiry: &Inquiry) -> Result<()> {
        let mut cited = Vec::new();
        for (citation, quote) in std::mem::take(&mut self.citations) {
            let passages = inquiry.cited(&citation, quote.as_deref())?;
            cited.push((citation, quote, passages));
        }
        for (citation, passages) in inquiry.mentioned(&self.outcome.answer)? {
            if passages.is_empty() && self.outcome.disposition == Disposition::Accept {
                return Err(never_read(&citation).at("the answer"));
            }
            if !passages.is_empty() && cited.iter().all(|(.., stated)| *stated != passages) {
                cited.push((citation, None, passages));
            }
        }
        if cited.is_empty() {
            return Ok(());
        }
        let detail = "Each citation was read, and each quote stands in what it cites.";
        let check = Check::new("citations", Stage::Verification, CheckResult::Pass(detail.into()));
        self.outcome.checks.push(check);
        for (number, (citation, quote, passages)) in (1..).zip(cited) {
            self.outcome.claims.push(Claim {
                id: format!("citation-{number}"),
                kind: if quote.is_some() { ClaimType::Quote } else { ClaimType::Interpretation },
                text: Some(citation),
                value: Json::Null,
                quote,
                support: passages.into_iter().map(|it| Support::Any(it.into())).collect(),
            });
        }
        Ok(())
    }

    /// A body that still lacks its fingerprint.
    pub(super) fn into_body(self, scope: Scope, valid: Instant, method: ReadMethod) -> Body {
        Body {
            scope,
            valid,
            playbook: Embedded { name: self.name, source: String::new() },
            input: self.input.into(),
            declared: true,
            versions: Versions::current(method),
            replies: Default::default(),
            proposals: Vec::new(),
            resolution: None,
            follows: None,
            outcome: self.outcome,
            fingerprint: Hash::BLANK,
        }
    }

    /// Seals it with every read of `inquiry`. It is refused if it cites what was never read, or
    /// misquotes it. `ACCEPT` is also refused beside a failed check or an outdated chunk.
    pub fn seal(mut self, inquiry: Inquiry) -> Result<Manifest> {
        if let (Disposition::Accept, Some(chunk)) =
            (self.outcome.disposition, inquiry.unmended_chunk())
        {
            let cause =
                format!("ACCEPT is declared, but the pipeline's copy of {chunk} is out of date");
            return Err(Error::refused(Refusal::Conflict, cause)
                .with_hint("read it without a hash, and answer from that"));
        }
        self.check_citations(&inquiry)?;
        let Self { name, input, mut outcome, citations } = self;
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
        let mut body = Self { name, input, outcome, citations }.into_body(
            inquiry.scope().clone(),
            inquiry.valid(),
            inquiry.view().read_method(),
        );
        body.fingerprint = body.fingerprint_with(Evidence::reads(&inquiry));
        Manifest::from_sealed(inquiry.seal(Record::new(KIND, &body))?)
    }
}
