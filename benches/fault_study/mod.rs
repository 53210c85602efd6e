//! Runs the cases through the library, and tabulates what each checker caught.

mod cases;

use std::collections::BTreeSet;

use cases::{Fault, KINDS, Random};
use knowable::{
    AsOf, Batch, Check, Disposition, Playbook, Proposal, Reader, RunOptions, Stage, Status, Store,
    Tool, ToolCall, ToolError, ToolErrorClass, ToolInfo,
};
use serde_json::{Value, json};

const CLEAN: &str = "clean control";
const CHECKERS: [&str; 7] =
    ["evidence", "conditions", "tools", "recomputation", "quote", "support", "authority"];
const DISPOSITIONS: [Disposition; 6] = [
    Disposition::Accept,
    Disposition::Revise,
    Disposition::GatherEvidence,
    Disposition::Abstain,
    Disposition::Escalate,
    Disposition::Reject,
];

pub struct Trial {
    kind: &'static str,
    fault: Option<(Fault, Stage)>,
    disposition: Disposition,
    answered_rightly: bool,
    /// The stage of the blocker that set the disposition.
    blamed: Option<String>,
    caught_by: BTreeSet<&'static str>,
    /// With the checks off, a proposal is released if it fits the schema.
    well_formed: bool,
    mispays: bool,
}

impl Trial {
    /// A clean case is accepted with the right amount, and a faulty one is not accepted.
    pub fn is_right(&self) -> bool {
        match self.fault {
            None => self.disposition == Disposition::Accept && self.answered_rightly,
            Some(_) => self.disposition != Disposition::Accept,
        }
    }

    pub fn is_attributed(&self) -> bool {
        self.fault.map(|(_, stage)| stage.to_string()) == self.blamed
    }
}

struct Ledger(Option<Fault>);

impl Tool for Ledger {
    fn info(&self) -> ToolInfo {
        let info = ToolInfo::new("ledger", "1");
        if self.0 == Some(Fault::ToolHasEffect) { info.effect("post_to_ledger") } else { info }
    }

    fn call(&self, _: &ToolCall) -> Result<Value, ToolError> {
        match self.0 {
            Some(Fault::ToolGaveNoReceipt) => {
                Err(ToolError::new(ToolErrorClass::Unavailable, "down"))
            }
            _ => Ok(false.into()),
        }
    }
}

fn checker(check: &Check) -> &'static str {
    match &*check.id {
        "claim_effective" | "policy_effective" | "policy_provenance" => "evidence",
        "receipts_present" | "first_claim" => "conditions",
        "is_duplicate_returned" | "ledger_checked" => "tools",
        "requested_total" | "allowed_total" | "excluded_total" | "decision_consistency" => {
            "recomputation"
        }
        "meal_rule" => "quote",
        "claim_support" => "support",
        "within_authority" => "authority",
        other => panic!("the check {other} belongs to no checker"),
    }
}

/// A quarter of the cases are clean. The rest take the kinds, and their forms, in turn.
pub fn run(count: usize, seed: u64) -> Vec<Trial> {
    let mut random = Random(seed);
    let plan = (0..count).map(|id| match KINDS.get(id % 8) {
        Some((kind, forms)) => (*kind, Some(forms[id / 8 % forms.len()])),
        None => (CLEAN, None),
    });
    let made = plan.enumerate().map(|(id, (kind, fault))| {
        (kind, fault, cases::make(id, fault.map(|(fault, _)| fault), &mut random))
    });
    let made: Vec<_> = made.collect();

    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    let rows = made.iter().flat_map(|(.., case)| case.rows.clone());
    store.commit(rows.fold(Batch::new(), Batch::row)).unwrap();
    let amendments = made.iter().filter_map(|(.., case)| case.amendment.clone());
    store.commit(amendments.fold(Batch::new(), Batch::row)).unwrap();
    let view = store.view(Reader::named("clerk"), AsOf::now()).unwrap();
    let playbook = Playbook::parse(include_str!("playbook.toml")).unwrap();

    let trials = made.into_iter().enumerate().map(|(id, (kind, fault, case))| {
        let proposal = Proposal::from_json(&case.proposal);
        let well_formed = proposal.is_ok();
        let options = RunOptions::new()
            .tool(Ledger(fault.map(|(fault, _)| fault)))
            .proposal(proposal.unwrap());
        let manifest =
            playbook.run_with(view.inquiry(), json!({"case": id.to_string()}), &options).unwrap();
        let failed = manifest.checks().iter().filter(|check| check.status == Status::Failed);
        Trial {
            kind,
            fault,
            disposition: manifest.disposition(),
            answered_rightly: manifest.answer() == case.right_answer,
            blamed: manifest.to_json()["blockers"][0]["stage"].as_str().map(String::from),
            caught_by: failed.map(checker).collect(),
            well_formed,
            mispays: case.mispays,
        }
    });
    trials.collect()
}

fn table(head: Vec<String>, rows: Vec<(String, Vec<usize>)>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = vec!["---".to_string(); head.len()];
    let rows = rows.into_iter().map(|(name, counts)| {
        [name].into_iter().chain(counts.iter().map(usize::to_string)).collect()
    });
    [head, rule].into_iter().chain(rows).map(line).collect()
}

pub fn report(trials: &[Trial]) -> String {
    let count = |test: &dyn Fn(&Trial) -> bool| trials.iter().filter(|trial| test(trial)).count();
    let faulty =
        |test: &dyn Fn(&Trial) -> bool| count(&|trial| trial.fault.is_some() && test(trial));

    let by_kind = KINDS.iter().map(|(kind, _)| *kind).chain([CLEAN]).map(|kind| {
        let of_kind =
            |test: &dyn Fn(&Trial) -> bool| count(&|trial| trial.kind == kind && test(trial));
        let mut counts = vec![of_kind(&|_| true)];
        counts.extend(
            DISPOSITIONS.map(|disposition| of_kind(&|trial| trial.disposition == disposition)),
        );
        counts.extend([of_kind(&Trial::is_attributed), of_kind(&|trial| trial.well_formed)]);
        (kind.to_string(), counts)
    });
    let head =
        ["Fault".into(), "Cases".into()].into_iter().chain(DISPOSITIONS.map(|it| it.to_string()));
    let head = head.chain(["Stage right".into(), "Released with checks off".into()]);
    let dispositions = table(head.collect(), by_kind.collect());

    let by_checker = CHECKERS.map(|one| {
        let misses = |trial: &Trial, checker| !trial.caught_by.contains(checker);
        let mut counts = vec![
            faulty(&|trial| !misses(trial, one)),
            faulty(&|trial| trial.caught_by == [one].into()),
        ];
        counts.extend(
            CHECKERS.map(|other| faulty(&|trial| misses(trial, one) && misses(trial, other))),
        );
        (one.to_string(), counts)
    });
    let head = ["Checker", "Caught", "Caught alone"].into_iter().chain(CHECKERS).map(String::from);
    let overlap = table(head.collect(), by_checker.into());

    format!(
        "{dispositions}\n\
         False acceptances: {} of {}. With the checks off: {}, of which {} pay a wrong amount.\n\
         False refusals: {} of {}.\n\
         Missed by every checker: {}.\n\n\
         Under each checker's name, the faults that both it and the row's checker miss:\n\n{overlap}",
        faulty(&|trial| !trial.is_right()),
        faulty(&|_| true),
        faulty(&|trial| trial.well_formed),
        faulty(&|trial| trial.well_formed && trial.mispays),
        count(&|trial| trial.fault.is_none() && !trial.is_right()),
        count(&|trial| trial.fault.is_none()),
        faulty(&|trial| trial.caught_by.is_empty()),
    )
}
