//! What a playbook declares. See `docs/playbooks.md`.

use std::{fmt, str::FromStr, sync::Arc, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{
    Formula, Input, Kind, Template,
    decision_table::{Layout, Ready},
};
use crate::model::{Error, EvaluatorVersion, Result};

/// A decision, declared in TOML: its inputs, evidence, arithmetic, rules and checks.
///
/// ```
/// let error = knowable::Playbook::parse("name = 'double'\n[values]\ntwice = '2 * n'\n");
/// assert!(error.unwrap_err().to_string().starts_with("line 3: `n` is not declared"));
/// ```
#[derive(Debug)]
pub struct Playbook {
    pub(crate) name: String,
    pub(crate) source: String,
    pub(crate) evaluator: EvaluatorVersion,
    pub(crate) question: Option<Template>,
    pub(crate) answer: Option<Template>,
    /// What a model that proposes is told, besides the contract.
    pub(crate) instructions: Option<String>,
    /// The values that are sums of money or the like, which `impact` totals.
    pub(crate) amounts: Vec<String>,
    pub(crate) contract: Contract,
    pub(crate) inputs: Vec<Input>,
    /// Each step comes after all that it needs.
    pub(crate) steps: Vec<Step>,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) claims: Vec<ClaimSpec>,
    pub(crate) cases: Vec<Case>,
}

impl Playbook {
    /// The name it gives itself.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Itself, and each playbook that it calls, at any depth.
    pub(crate) fn with_callees(&self) -> Vec<&Self> {
        let called = self.steps.iter().flat_map(|step| match &step.work {
            Work::Call(call) => call.playbook.with_callees(),
            _ => Vec::new(),
        });
        [self].into_iter().chain(called).collect()
    }

    /// Every decision that it may reach.
    pub(crate) fn decisions(&self) -> Vec<&str> {
        let ruled = self.rules.iter().filter_map(|rule| rule.decide.as_ref());
        let mut all: Vec<&str> =
            ruled.chain(&self.contract.decisions).map(String::as_str).collect();
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// Whether a decision may be released, and if not, what kind of move comes next.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Disposition {
    /// Every condition of release holds.
    Accept,
    /// The evidence suffices, but the proposal failed a check that a new one could pass.
    Revise,
    /// A named item is missing, and supplying it could settle the case.
    GatherEvidence,
    /// No answer can be given within the contract.
    Abstain,
    /// What is left is for a person to judge.
    Escalate,
    /// The proposal failed, and may not be revised.
    Reject,
}

impl Disposition {
    pub(crate) const ALL: [(&str, Self); 6] = [
        ("ACCEPT", Self::Accept),
        ("REVISE", Self::Revise),
        ("GATHER_EVIDENCE", Self::GatherEvidence),
        ("ABSTAIN", Self::Abstain),
        ("ESCALATE", Self::Escalate),
        ("REJECT", Self::Reject),
    ];
}

impl fmt::Display for Disposition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].0)
    }
}

impl FromStr for Disposition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|(_, disposition)| *disposition).ok_or_else(|| {
            Error::input(format!("{text:?} is not a disposition"))
                .with_hint(format!("use one of {}", Self::ALL.map(|(name, _)| name).join(", ")))
        })
    }
}

/// The effect that every contract allows.
pub const ANSWER: &str = "answer";

/// The bounds of the task, set before anything is read.
#[derive(Debug, Default)]
pub struct Contract {
    pub effects: Vec<String>,
    /// The only decisions allowed, if any are listed.
    pub decisions: Vec<String>,
    pub non_goals: Vec<String>,
    pub consequence: Consequence,
    /// How many failed proposals may be replaced.
    pub revisions: u32,
    /// How long tools and models may take, all told.
    pub time_limit: Option<Duration>,
    /// The most open propositions that a person may be asked to settle.
    pub review_limit: Option<u32>,
    pub reviewers: Vec<String>,
    pub reason_codes: Vec<String>,
}

impl Contract {
    pub fn allows(&self, effect: &str) -> bool {
        effect == ANSWER || self.effects.iter().any(|allowed| allowed == effect)
    }

    pub fn allows_decision(&self, decision: &str) -> bool {
        self.decisions.is_empty() || self.decisions.iter().any(|allowed| allowed == decision)
    }
}

/// How much a wrong answer would cost. It sets the thresholds of the gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Consequence {
    Low,
    #[default]
    Medium,
    High,
}

/// A named node of the dependency graph.
#[derive(Debug)]
pub struct Step {
    pub name: String,
    pub line: usize,
    pub work: Work,
    pub each: Option<Each>,
    /// The inputs and steps it reads, directly.
    pub needs: Vec<String>,
}

#[derive(Debug)]
pub enum Work {
    Evidence(Box<EvidenceSpec>),
    Tool(Box<ToolSpec>),
    Value(Formula),
    Table(Box<TableSpec>),
    Call(Box<CallSpec>),
}

/// `line in lines`: the step is done once for each item, and its value is the list of results.
#[derive(Debug)]
pub struct Each {
    pub variable: String,
    pub list: Formula,
}

/// A `[table.NAME]`.
#[derive(Debug)]
pub struct TableSpec {
    pub layout: Arc<Layout>,
    pub rows: TableRows,
    /// Its value if no row matches.
    pub default: Option<Formula>,
}

#[derive(Debug)]
pub enum TableRows {
    Inline(Arc<Ready>),
    Stored(Box<EvidenceSpec>),
}

/// A `[call.NAME]`.
#[derive(Debug)]
pub struct CallSpec {
    pub playbook: Arc<Playbook>,
    pub arguments: Vec<(String, Formula)>,
    pub valid: Option<Formula>,
}

impl Step {
    /// The formulas that must be evaluated before it can run.
    pub fn formulas(&self) -> Vec<&Formula> {
        let own: Vec<_> = match &self.work {
            Work::Value(formula) => vec![formula],
            Work::Tool(tool) => {
                tool.arguments.iter().map(|(_, formula)| formula).chain(&tool.requires).collect()
            }
            Work::Call(call) => {
                call.arguments.iter().map(|(_, formula)| formula).chain(&call.valid).collect()
            }
            Work::Table(table) => {
                table.layout.inputs.iter().map(|it| &it.value).chain(&table.default).collect()
            }
            Work::Evidence(_) => Vec::new(),
        };
        let read = self.reads().into_iter().flat_map(EvidenceSpec::formulas);
        self.each.iter().map(|each| &each.list).chain(read).chain(own).collect()
    }

    /// What it reads from the store by itself, if anything.
    pub fn reads(&self) -> Option<&EvidenceSpec> {
        match &self.work {
            Work::Evidence(spec) => Some(spec),
            Work::Table(table) => match &table.rows {
                TableRows::Stored(spec) => Some(spec),
                TableRows::Inline(_) => None,
            },
            _ => None,
        }
    }

    /// Whether evidence comes in by it, so that a claim can cite it.
    pub fn brings_evidence(&self) -> bool {
        match &self.work {
            Work::Call(call) => call.playbook.steps.iter().any(Self::brings_evidence),
            _ => self.reads().is_some(),
        }
    }
}

impl EvidenceSpec {
    fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let fields = self.fields.iter().chain(&self.identity).map(|(_, formula)| formula);
        let optional = [&self.valid, &self.source, &self.edition].into_iter().flatten();
        let gather = self.gather.iter().flat_map(Template::formulas);
        [&self.target].into_iter().chain(optional).chain(fields).chain(gather)
    }
}

#[derive(Debug)]
pub struct EvidenceSpec {
    /// The address for a `get`, the words for a `search`.
    pub target: Formula,
    /// Set for a search.
    pub top: Option<usize>,
    pub source: Option<Formula>,
    /// A search keeps only hits with these values in their data.
    pub fields: Vec<(String, Formula)>,
    pub valid: Option<Formula>,
    pub optional: bool,
    /// What to ask for when it is missing.
    pub gather: Option<Template>,
    /// Values that its data must hold for it to be about the right subject.
    pub identity: Vec<(String, Formula)>,
    pub edition: Option<Formula>,
    /// It must carry a `derived_from` pin.
    pub pinned: bool,
    pub min_hits: Option<usize>,
    /// Data fields on which all its passages must agree.
    pub agree_on: Vec<String>,
    /// It is another version of a source on purpose.
    pub historical: bool,
}

#[derive(Debug)]
pub struct ToolSpec {
    pub tool: String,
    pub arguments: Vec<(String, Formula)>,
    pub requires: Option<Formula>,
    pub returns: Option<Kind>,
    pub advisory: bool,
    pub timeout: Option<Duration>,
}

/// A `[check.NAME]`: something that must hold of the case, whoever proposes.
#[derive(Debug)]
pub struct Condition {
    pub id: String,
    pub line: usize,
    pub require: Formula,
    pub because: Option<Template>,
    pub otherwise: Disposition,
    pub next: Option<Template>,
}

impl Condition {
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let texts = self.because.iter().chain(&self.next).flat_map(Template::formulas);
        [&self.require].into_iter().chain(texts)
    }
}

#[derive(Debug)]
pub struct Rule {
    pub id: String,
    pub line: usize,
    pub when: Option<Formula>,
    /// The rule fires only if one of these is null or unknown.
    pub when_unknown: Vec<Formula>,
    pub decide: Option<String>,
    pub because: Option<Template>,
    pub tags: Vec<Tag>,
    pub suppress: Vec<String>,
    pub effects: Vec<String>,
    /// Holds the decision back, with this disposition.
    pub hold: Option<Disposition>,
    pub next: Option<Template>,
    pub encodes: Vec<RulePin>,
}

impl Rule {
    /// The formulas that decide whether it fires.
    pub fn triggers(&self) -> impl Iterator<Item = &Formula> {
        self.when.iter().chain(&self.when_unknown)
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let texts = self.because.iter().chain(&self.next).flat_map(Template::formulas);
        self.triggers().chain(texts).chain(self.encodes.iter().flat_map(|pin| &pin.valid))
    }
}

/// The paragraph that a rule puts into code.
#[derive(Debug)]
pub struct RulePin {
    pub address: String,
    pub line: usize,
    /// The start of the hash of its wording.
    pub wording: Option<String>,
    pub valid: Option<Formula>,
}

/// What kind of statement a claim is, which decides how it is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ClaimType {
    Calculation,
    Temporal,
    Quote,
    Process,
    Entailment,
    Interpretation,
}

impl ClaimType {
    pub const ALL: [(&str, Self); 6] = [
        ("calculation", Self::Calculation),
        ("temporal", Self::Temporal),
        ("quote", Self::Quote),
        ("process", Self::Process),
        ("entailment", Self::Entailment),
        ("interpretation", Self::Interpretation),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// A `[claim.NAME]`: a claim that every proposal must make.
#[derive(Debug)]
pub struct ClaimSpec {
    pub id: String,
    pub line: usize,
    pub kind: ClaimType,
    /// Tells a proposer what is wanted.
    pub about: Option<String>,
    pub when: Option<Formula>,
    pub text: Option<Template>,
    pub value: Option<Formula>,
    /// A second formula for the value, which the check uses instead of the first.
    pub recompute: Option<Formula>,
    pub quote: Option<Template>,
    pub steps: Vec<String>,
    /// The evidence it rests on, by name.
    pub support: Vec<String>,
    pub material: bool,
}

impl ClaimSpec {
    pub fn formulas(&self) -> Vec<&Formula> {
        let templates = self.text.iter().chain(&self.quote).flat_map(Template::formulas);
        [&self.when, &self.value, &self.recompute].into_iter().flatten().chain(templates).collect()
    }
}

/// A `[[test]]`: an example and what it should give.
#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub line: usize,
    pub input: Json,
    /// Files of rows, relative to the playbook.
    pub load: Vec<String>,
    pub rows: Vec<Json>,
    pub proposal: Option<String>,
    pub valid: Option<String>,
    pub disposition: Option<Disposition>,
    pub decision: Option<String>,
    pub values: Option<Json>,
    pub tags: Option<Vec<Tag>>,
    pub fired: Option<Vec<String>>,
    pub failed: Option<Vec<String>>,
    pub answer_has: Vec<String>,
}

/// A kind of uncertainty, which a packet states instead of folding it into the decision.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Tag {
    Conflict,
    LowEvidence,
    Stale,
    Unknown,
}

impl Tag {
    pub const ALL: [(&str, Self); 4] = [
        ("CONFLICT", Self::Conflict),
        ("LOW_EVIDENCE", Self::LowEvidence),
        ("STALE", Self::Stale),
        ("UNKNOWN", Self::Unknown),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}
