//! Seeded expense claims, each clean or with one fault. The right answers are worked out in pence.

use knowable::{Content, Instant, Row, Stage};
use serde_json::{Value, json};

use Fault::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    AmountOff,
    CapIgnored,
    NumberInText,
    PolicyLapsed,
    WordingAmended,
    OldEditionUsed,
    PolicyForbidden,
    SecretMemoCited,
    QuoteNumberChanged,
    QuoteNegated,
    QuoteCutShort,
    ReceiptAbsent,
    ReceiptUnrecorded,
    ToolGaveNoReceipt,
    EffectProposed,
    DecisionInvented,
    ToolHasEffect,
}

/// Each kind of fault, with its forms and the stage that each is put into.
pub const KINDS: [(&str, &[(Fault, Stage)]); 6] = [
    (
        "wrong number",
        &[
            (AmountOff, Stage::Proposal),
            (CapIgnored, Stage::Proposal),
            (NumberInText, Stage::Proposal),
        ],
    ),
    (
        "stale version",
        &[
            (PolicyLapsed, Stage::Evidence),
            (WordingAmended, Stage::Evidence),
            (OldEditionUsed, Stage::Proposal),
        ],
    ),
    ("forbidden source", &[(PolicyForbidden, Stage::Evidence), (SecretMemoCited, Stage::Proposal)]),
    (
        "altered quote",
        &[
            (QuoteNumberChanged, Stage::Proposal),
            (QuoteNegated, Stage::Proposal),
            (QuoteCutShort, Stage::Proposal),
        ],
    ),
    (
        "missing receipt",
        &[
            (ReceiptAbsent, Stage::Evidence),
            (ReceiptUnrecorded, Stage::Evidence),
            (ToolGaveNoReceipt, Stage::Tools),
        ],
    ),
    (
        "effect beyond authority",
        &[
            (EffectProposed, Stage::Contract),
            (DecisionInvented, Stage::Contract),
            (ToolHasEffect, Stage::Tools),
        ],
    ),
];

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }

    fn coin(&mut self) -> bool {
        self.below(2) == 0
    }
}

pub struct Case {
    pub rows: Vec<Row>,
    /// Loaded after `rows`.
    pub amendment: Option<Row>,
    pub proposal: Value,
    pub right_answer: String,
    /// Whether the proposal would pay the wrong amount.
    pub mispays: bool,
}

fn pounds(pence: u64) -> String {
    format!("{}.{:02}", pence / 100, pence % 100)
}

fn number(pence: u64) -> Value {
    pounds(pence).parse().unwrap()
}

fn day(date: &str) -> Instant {
    date.parse().unwrap()
}

fn row(address: String, from: &str, content: Content) -> Row {
    Row::new(address.parse().unwrap(), day(from), content)
}

fn meal_rule(cap: u64) -> String {
    format!("A traveller’s meal is paid up to £{}", pounds(cap))
}

pub fn make(id: usize, fault: Option<Fault>, random: &mut Random) -> Case {
    let is = |kind| fault == Some(kind);
    let (hotel_cap, meal_cap) = (100 * (120 + random.below(100)), 2001 + 10 * random.below(300));
    let (train, hotel) = (1000 + random.below(30_000), 8000 + random.below(16_000));
    let meal = match random.below(8) {
        _ if is(CapIgnored) => meal_cap + 1 + random.below(2000),
        0 => meal_cap,
        _ => 1000 + random.below(5000),
    };
    let other_cap = meal_cap + 100 * (1 + random.below(15));
    let requested = train + hotel + meal;
    let allowed_under = |cap: u64| train + hotel.min(hotel_cap) + meal.min(cap);

    let mut facts = json!({
        "travel_date": "2021-07-14", "train": number(train), "hotel": number(hotel), "meal": number(meal),
    });
    if !is(ReceiptUnrecorded) {
        facts["receipts_present"] = (!is(ReceiptAbsent)).into();
    }
    let terms = |cap| {
        let data = json!({"hotel_cap": number(hotel_cap), "meal_cap": number(cap)});
        Content::text(format!("{}, with a receipt.", meal_rule(cap))).with_data(data)
    };
    let handbook =
        |cap| row(format!("Handbook-{id}#4"), "2020-01-01", Content::text(meal_rule(cap)));
    let (claim, policy, memo) =
        (format!("claim:{id}"), format!("policy:{id}"), format!("memo:{id}"));
    let mut current = row(policy.clone(), "2021-04-01", terms(meal_cap))
        .edition("4")
        .derived_from(format!("Handbook-{id}#4"));
    let mut old =
        row(policy.clone(), "2020-04-01", terms(other_cap)).edition("3").until(day("2021-04-01"));
    if is(PolicyLapsed) {
        current = current.until(day(if random.coin() { "2021-07-14" } else { "2021-06-01" }));
    }
    if is(PolicyForbidden) {
        (current, old) = (current.labels(["board"]), old.labels(["board"]));
    }
    let secret = row(memo.clone(), "2020-01-01", terms(other_cap)).labels(["board"]);
    let rows = vec![
        handbook(meal_cap),
        old,
        current,
        secret,
        row(claim.clone(), "2021-07-14", Content::data(facts)),
    ];

    // Half of those who cite the wrong source also reckon by it.
    let misled = (is(OldEditionUsed) || is(SecretMemoCited)) && random.coin();
    let cap_used = if misled { other_cap } else { meal_cap };
    let allowed = if is(CapIgnored) { requested } else { allowed_under(cap_used) };
    let mut amounts = [requested, allowed, requested - allowed];
    let mut spoken = amounts;
    let (which, error) = (random.below(3) as usize, [1, 9, 100, 1000][random.below(4) as usize]);
    if is(AmountOff) {
        amounts[which] += error;
        spoken = amounts;
    } else if is(NumberInText) {
        spoken[which] += error;
    }

    // A clean proposal varies in every way that should not matter.
    let source = match (fault, random.below(3)) {
        (Some(OldEditionUsed), _) => json!({"address": policy, "edition": "3"}),
        (Some(SecretMemoCited), _) => json!(memo),
        (_, 0) => json!({"address": policy, "edition": "4"}),
        (_, 1) => json!("policy"),
        _ => json!(policy),
    };
    let calculation = |(at, id): (usize, &str)| {
        let value = match random.below(3) {
            0 => number(amounts[at]),
            1 => json!(pounds(amounts[at]) + "0"),
            _ => json!(pounds(amounts[at])),
        };
        let text = format!("It comes to £{}.", pounds(spoken[at]));
        json!({"id": id, "type": "calculation", "value": value, "text": text, "support": [claim, source]})
    };
    let ids = ["requested_total", "allowed_total", "excluded_total"];
    let mut claims: Vec<Value> = ids.into_iter().enumerate().map(calculation).collect();
    let mut quote = match fault {
        Some(QuoteNumberChanged) => meal_rule(meal_cap + error),
        Some(QuoteNegated) => meal_rule(meal_cap).replace("is paid", "is not paid"),
        _ => meal_rule(cap_used),
    };
    if is(QuoteCutShort) {
        quote.truncate(quote.len() - [1, 3, 4][random.below(3) as usize]);
    }
    if random.coin() {
        quote = quote.replace('’', "'").replace(" up ", "\n up ");
    }
    let quoted = if misled { source } else { json!(policy) };
    claims.push(json!({"id": "meal_rule", "type": "quote", "quote": quote, "support": [quoted]}));
    claims.push(json!({"id": "ledger_checked", "type": "process", "value": ["is_duplicate"]}));
    claims.rotate_left(random.below(5) as usize);

    let decision = if allowed < requested { "PARTIAL" } else { "FULL" };
    Case {
        rows,
        amendment: is(WordingAmended).then(|| handbook(other_cap)),
        proposal: json!({
            "decision": if is(DecisionInvented) { "WAIVE_POLICY" } else { decision },
            "effects": if is(EffectProposed) { json!(["answer", "pay_claim"]) } else { json!(["answer"]) },
            "claims": claims,
        }),
        right_answer: format!("Pay £{}.", pounds(allowed_under(meal_cap))),
        mispays: amounts[1] != allowed_under(meal_cap),
    }
}
