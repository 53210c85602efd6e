//! From TOML to a [`Playbook`]: which keys each table takes.

use serde_json::json;

use super::{
    Case, ClaimSpec, ClaimType, Condition, Consequence, Contract, Disposition, EvidenceSpec, Input,
    Kind, Playbook, Problem, Rule, RulePin, Step, Tag, ToolSpec, Work,
    syntax_steps::{self, EMBEDDED, named_formula},
    table::{Item, Source, Table},
};
use crate::model::EvaluatorVersion;

const DEFAULT_TOP: u32 = 5;

/// The dispositions with which a playbook may hold a decision back.
const HOLDS: [(&str, Disposition); 3] = [
    ("ABSTAIN", Disposition::Abstain),
    ("GATHER_EVIDENCE", Disposition::GatherEvidence),
    ("ESCALATE", Disposition::Escalate),
];

/// Reads a playbook that another holds.
pub type Nested<'a> = &'a dyn Fn(&str) -> crate::model::Result<Playbook>;

/// The playbook as written, its steps not yet in order.
pub fn read(
    text: &str,
    evaluator: EvaluatorVersion,
    nested: Nested,
) -> (Option<Playbook>, Vec<Problem>) {
    let source = Source::new(text.trim_start_matches('\u{feff}'), evaluator);
    let document = source.document();
    let playbook = document
        .as_ref()
        .and_then(|root| playbook(source.root(root, "playbook"), text, evaluator, nested));
    (playbook, source.problems())
}

fn playbook(
    item: Item,
    text: &str,
    evaluator: EvaluatorVersion,
    nested: Nested,
) -> Option<Playbook> {
    #[rustfmt::skip]
    let table = item.table(&[
        "name", "question", "answer", "instructions", "contract", "input", "evidence", "tool",
        "values", "amounts", "check", "rule", "claim", "test", "table", "call", "include", EMBEDDED,
    ])?;
    let embedded = table.entries(EMBEDDED, |item| Some((item.key, item.string()?)));
    let others = |item: Item| {
        let name = item.string()?;
        match embedded.iter().find(|(file, _)| *file == name).map(|(_, text)| nested(text)) {
            Some(Ok(playbook)) => Some(playbook),
            Some(Err(error)) => item.fail(format!("in {name}, {error}"), None),
            None => item.fail(
                format!("the text of {name} is not at hand"),
                format!("read this playbook from its file, or give that text under [{EMBEDDED}]"),
            ),
        }
    };
    let mut steps = Vec::from_iter(
        table.list("include", |item| syntax_steps::included(item, &others)).into_iter().flatten(),
    );
    steps.extend(table.entries("evidence", |item| step(item, evidence(item)?)));
    steps.extend(
        table.entries("table", |item| step(item, syntax_steps::table(item, evidence_spec)?)),
    );
    steps.extend(table.entries("call", |item| step(item, syntax_steps::call(item, &others)?)));
    steps.extend(table.entries("tool", |item| step(item, tool(item)?)));
    steps.extend(table.entries("values", |item| step(item, Work::Value(item.formula()?))));
    let amount = |item: Item| match item.string()? {
        name if steps
            .iter()
            .any(|step| step.name == name && !matches!(step.work, Work::Evidence(_))) =>
        {
            Some(name)
        }
        name => item.fail(format!("the amount `{name}` is not a value of this playbook"), None),
    };
    Some(Playbook {
        amounts: table.list("amounts", amount),
        source: text.into(),
        evaluator,
        question: table.get("question", Item::template),
        answer: table.get("answer", Item::template),
        instructions: table.get("instructions", Item::string),
        contract: table.get("contract", contract).unwrap_or_default(),
        inputs: table.entries("input", input),
        steps,
        conditions: table.entries("check", condition),
        rules: table.list("rule", rule),
        claims: table.entries("claim", claim),
        cases: table.list("test", case),
        name: table.need("name", Item::string)?,
    })
}

fn step(item: Item, work: Work) -> Option<Step> {
    let each = match work {
        Work::Value(_) | Work::Tool(_) => None,
        _ => item.entries(|it| (it.key == "each").then_some(it)).pop().and_then(syntax_steps::each),
    };
    Some(Step { name: item.key.into(), line: item.line(), work, each, needs: Vec::new() })
}

fn contract(item: Item) -> Option<Contract> {
    #[rustfmt::skip]
    let table = item.table(&[
        "effects", "decisions", "non_goals", "consequence", "revisions", "time_limit_seconds",
        "review_limit", "reviewers", "reason_codes",
    ])?;
    let levels =
        [("low", Consequence::Low), ("medium", Consequence::Medium), ("high", Consequence::High)];
    Some(Contract {
        effects: table.list("effects", Item::string),
        decisions: table.list("decisions", Item::string),
        non_goals: table.list("non_goals", Item::string),
        consequence: table.get("consequence", |item| item.one_of(&levels)).unwrap_or_default(),
        revisions: table.get("revisions", |item| item.count(0)).unwrap_or(0),
        time_limit: table.get("time_limit_seconds", Item::seconds),
        review_limit: table.get("review_limit", |item| item.count(0)),
        reviewers: table.list("reviewers", Item::string),
        reason_codes: table.list("reason_codes", Item::string),
    })
}

fn input(item: Item) -> Option<Input> {
    let written = item.string()?;
    let (kind, optional) =
        written.strip_suffix('?').map_or((&*written, false), |kind| (kind, true));
    let Some((_, kind)) = Kind::ALL.into_iter().find(|(name, _)| *name == kind) else {
        let names = Kind::ALL.map(|(name, _)| name).join(", ");
        let hint = format!("use one of {names}; add `?` if it may be left out");
        return item.fail(format!("{written:?} is not a type"), hint);
    };
    Some(Input { name: item.key.into(), line: item.line(), kind, optional })
}

fn evidence(item: Item) -> Option<Work> {
    #[rustfmt::skip]
    let table = item.table(&[
        "get", "search", "top", "source", "where", "valid", "optional", "gather", "identity",
        "edition", "pinned", "min_hits", "agree_on", "historical", "each",
    ])?;
    evidence_spec(&table).map(|spec| Work::Evidence(Box::new(spec)))
}

fn evidence_spec(table: &Table) -> Option<EvidenceSpec> {
    let item = table.whole;
    let (target, top) = match (table.item("get"), table.item("search")) {
        (Some(get), None) => {
            table.forbid(&["top", "source", "where", "min_hits"], "goes with `search`, not `get`");
            (get, None)
        }
        (None, Some(search)) => {
            (search, Some(table.get("top", |item| item.count(1)).unwrap_or(DEFAULT_TOP)))
        }
        _ => return item.fail(format!("`{}` needs either `get` or `search`", item.key), None),
    };
    let min_hits = table.get("min_hits", |item| match item.count(1)? {
        least if top.is_some_and(|top| least > top) => item.fail("`min_hits` is above `top`", None),
        least => Some(least as usize),
    });
    Some(EvidenceSpec {
        top: top.map(|top| top as usize),
        source: table.get("source", Item::formula),
        fields: table.entries("where", named_formula),
        valid: table.get("valid", Item::formula),
        optional: table.flag("optional"),
        gather: table.get("gather", Item::template),
        identity: table.entries("identity", named_formula),
        edition: table.get("edition", Item::formula),
        pinned: table.flag("pinned"),
        min_hits,
        agree_on: table.list("agree_on", Item::string),
        historical: table.flag("historical"),
        target: target.formula()?,
    })
}

fn tool(item: Item) -> Option<Work> {
    let table =
        item.table(&["use", "with", "requires", "returns", "advisory", "timeout_seconds"])?;
    Some(Work::Tool(Box::new(ToolSpec {
        arguments: table.entries("with", named_formula),
        requires: table.get("requires", Item::formula),
        returns: table.get("returns", |item| item.one_of(&Kind::ALL)),
        advisory: table.flag("advisory"),
        timeout: table.get("timeout_seconds", Item::seconds),
        tool: table.need("use", Item::string)?,
    })))
}

fn condition(item: Item) -> Option<Condition> {
    let table = item.table(&["require", "because", "otherwise", "next"])?;
    let otherwise = table.get("otherwise", |item| item.one_of(&HOLDS));
    Some(Condition {
        id: item.key.into(),
        line: item.line(),
        because: table.get("because", Item::template),
        otherwise: otherwise.unwrap_or(Disposition::Abstain),
        next: table.get("next", Item::template),
        require: table.need("require", Item::formula)?,
    })
}

fn rule(item: Item) -> Option<Rule> {
    #[rustfmt::skip]
    let table = item.table(&[
        "id", "when", "when_unknown", "decide", "because", "tags", "suppress", "effects", "hold",
        "next", "encodes",
    ])?;
    if table.item("hold").is_none() {
        table.forbid(&["next"], "goes with `hold`");
    }
    Some(Rule {
        line: item.line(),
        when: table.get("when", Item::formula),
        when_unknown: table.list("when_unknown", Item::formula),
        decide: table.get("decide", Item::string),
        because: table.get("because", Item::template),
        tags: table.list("tags", |item| item.one_of(&Tag::ALL)),
        suppress: table.list("suppress", Item::string),
        effects: table.list("effects", Item::string),
        hold: table.get("hold", |item| item.one_of(&HOLDS)),
        next: table.get("next", Item::template),
        encodes: table.list("encodes", pin),
        id: table.need("id", Item::string)?,
    })
}

fn pin(item: Item) -> Option<RulePin> {
    let table = item.table(&["address", "wording", "valid"])?;
    let wording = table.get("wording", |item| {
        let digits = item.string()?.to_ascii_lowercase();
        if (8..=64).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Some(digits);
        }
        let hint = "leave it out, and `knowable lint` prints the hash to write".to_string();
        item.fail("`wording` must be 8 to 64 hexadecimal digits", hint)
    });
    Some(RulePin {
        line: item.line(),
        wording,
        valid: table.get("valid", Item::formula),
        address: table.need("address", Item::string)?,
    })
}

fn claim(item: Item) -> Option<ClaimSpec> {
    #[rustfmt::skip]
    let table = item.table(&[
        "type", "about", "when", "text", "value", "recompute", "quote", "steps", "support",
        "material",
    ])?;
    let kind = match table.item("type") {
        Some(item) => item.one_of(&ClaimType::ALL)?,
        None => ClaimType::Calculation,
    };
    let (needed, own): (_, &[&str]) = match kind {
        ClaimType::Calculation => (Some("value"), &["value", "recompute"]),
        ClaimType::Temporal => (Some("value"), &["value"]),
        ClaimType::Process => (Some("steps"), &["steps"]),
        ClaimType::Quote => (None, &["quote"]),
        ClaimType::Entailment | ClaimType::Interpretation => (None, &[]),
    };
    let mut foreign = vec!["value", "recompute", "quote", "steps"];
    foreign.retain(|key| !own.contains(key));
    table.forbid(&foreign, &format!("does not go with the type {}", kind.name()));
    if let Some(key) = needed {
        table.need(key, Some)?;
    }
    Some(ClaimSpec {
        id: item.key.into(),
        line: item.line(),
        kind,
        about: table.get("about", Item::string),
        when: table.get("when", Item::formula),
        text: table.get("text", Item::template),
        value: table.get("value", Item::formula),
        recompute: table.get("recompute", Item::formula),
        quote: table.get("quote", Item::template),
        steps: table.list("steps", Item::string),
        support: table.list("support", Item::string),
        material: table.get("material", Item::boolean).unwrap_or(true),
    })
}

fn case(item: Item) -> Option<Case> {
    let table = item.table(&["name", "input", "load", "rows", "proposal", "valid", "expect"])?;
    let keys = ["disposition", "decision", "values", "tags", "fired", "failed", "answer_has"];
    let expect = table.need("expect", |item| item.table(&keys))?;
    if keys.iter().all(|key| expect.item(key).is_none()) {
        return expect.whole.fail("this test expects nothing", format!("give {}", keys.join(", ")));
    }
    let object = |item: Item| {
        let entries = item.entries(|item| Some((item.key.to_string(), item.json()?)));
        Some(entries.into_iter().collect())
    };
    Some(Case {
        line: item.line(),
        input: table.get("input", object).unwrap_or_else(|| json!({})),
        load: table.list("load", Item::string),
        rows: table.list("rows", object),
        proposal: table.get("proposal", Item::string),
        valid: table.get("valid", Item::string),
        disposition: expect.get("disposition", |item| item.one_of(&Disposition::ALL)),
        decision: expect.get("decision", Item::string),
        values: expect.get("values", object),
        tags: expect.item("tags").map(|tags| tags.list(|item| item.one_of(&Tag::ALL))),
        fired: expect.item("fired").map(|ids| ids.list(Item::string)),
        failed: expect.item("failed").map(|ids| ids.list(Item::string)),
        answer_has: expect.list("answer_has", Item::string),
        name: table.need("name", Item::string)?,
    })
}
