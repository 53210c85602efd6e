//! Stage 7: the gate. It is a pure function of what was recorded, and asks no proposer's opinion.

use std::collections::BTreeSet;

use super::{
    Check, Disposition, Stage, Status,
    manifest::{Blocker, Resolution},
    verify::SELF_CHECKS,
};
use crate::rules::{Consequence, Contract, Tag};

pub struct Facts<'a> {
    pub contract: &'a Contract,
    pub checks: &'a [Check],
    pub tags: &'a BTreeSet<Tag>,
    pub decision: Option<&'a String>,
    pub open_points: &'a [String],
    /// How many attempts failed before this one. None if the rules propose, as they cannot revise.
    pub revision: Option<u32>,
    /// How many samples agree, and how many were drawn.
    pub agreement: (usize, usize),
    pub late: bool,
    pub resolution: Option<&'a Resolution>,
}

pub struct Gate {
    pub disposition: Disposition,
    /// Those that call for the disposition come first.
    pub blockers: Vec<Blocker>,
    /// A failed check that low consequence tolerates, which the answer must show.
    pub tolerated: Option<Check>,
}

pub fn decide(facts: &Facts) -> Gate {
    let contract = facts.contract;
    let mut open: Vec<&Check> = facts.checks.iter().filter(|check| !check.passed).collect();
    let minor = open.iter().position(|check| !check.material);
    let tolerated = minor
        .filter(|_| contract.consequence == Consequence::Low)
        .map(|at| open.remove(at).clone());

    // A check that never ran ranks below the failure that stopped it, but no person can waive it.
    let mut ranked: Vec<_> =
        open.into_iter().map(|check| (check.status == Status::NotRun, blocker(check))).collect();
    ranked.extend(limits(facts).into_iter().map(|blocker| (false, blocker)));
    ranked.sort_by_key(|(never_ran, blocker)| match blocker.calls_for {
        _ if *never_ran => 4,
        Disposition::Abstain => 0,
        Disposition::GatherEvidence => 1,
        Disposition::Reject => 2,
        Disposition::Revise => 3,
        Disposition::Escalate | Disposition::Accept => 5,
    });
    let mut blockers: Vec<Blocker> = ranked.into_iter().map(|(_, blocker)| blocker).collect();

    let mut disposition = blockers.first().map_or(Disposition::Accept, |first| first.calls_for);
    match disposition {
        Disposition::Revise if facts.revision.is_none_or(|spent| spent >= contract.revisions) => {
            disposition = Disposition::Reject;
            for blocker in
                blockers.iter_mut().filter(|blocker| blocker.calls_for == Disposition::Revise)
            {
                blocker.calls_for = Disposition::Reject;
                blocker.next = match facts.revision {
                    None => "Correct the playbook.".into(),
                    Some(_) => {
                        "No revision is left: start a new run with a correct proposal.".into()
                    }
                };
            }
        }
        Disposition::Escalate => disposition = review(facts, &mut blockers),
        _ => {}
    }
    Gate { disposition, blockers, tolerated }
}

fn blocker(check: &Check) -> Blocker {
    Blocker {
        id: check.id.clone(),
        stage: check.stage,
        calls_for: check.calls_for.unwrap_or(Disposition::Abstain),
        proposition: check.detail.clone(),
        next: check.next.clone().unwrap_or_default(),
    }
}

fn limit(id: &str, calls_for: Disposition, proposition: String, next: &str) -> Blocker {
    Blocker { id: id.into(), stage: Stage::Disposition, calls_for, proposition, next: next.into() }
}

/// What blocks release though no check failed.
fn limits(facts: &Facts) -> Vec<Blocker> {
    let consequence = facts.contract.consequence;
    let mut found = Vec::new();
    if facts.late {
        let proposition = "The contract's time limit ran out.".into();
        found.push(limit(
            "time_limit",
            Disposition::Abstain,
            proposition,
            "Run again, or raise the limit.",
        ));
    }
    let abstains = |check: &Check| {
        check.status == Status::Failed && check.calls_for == Some(Disposition::Abstain)
    };
    if facts.tags.contains(&Tag::Stale) && !facts.checks.iter().any(abstains) {
        let proposition = "A rule marks the evidence STALE.".into();
        found.push(limit(
            "stale",
            Disposition::Abstain,
            proposition,
            "Bring the evidence up to date.",
        ));
    }
    let mut refer = |id: &str, proposition| {
        found.push(limit(id, Disposition::Escalate, proposition, "Have a reviewer resolve it."));
    };
    let (agree, drawn) = facts.agreement;
    let enough = match consequence {
        Consequence::Low => 2 * agree > drawn,
        Consequence::Medium => 3 * agree >= 2 * drawn,
        Consequence::High => agree == drawn,
    };
    if agree > 0 && !enough {
        refer("sample_agreement", format!("Only {agree} of {drawn} samples agree."));
    }
    if consequence == Consequence::High {
        for tag in facts.tags {
            refer(
                "uncertainty",
                format!("The consequence is high, and the packet is tagged {}.", tag.name()),
            );
        }
        for point in facts.open_points {
            refer("open_point", format!("The proposer leaves open: {point}"));
        }
        // Rules that propose are the authority on the decision, so their own checks are exempt.
        let echoes = facts
            .checks
            .iter()
            .filter(|check| check.passed && check.material && !check.independent);
        for check in echoes.filter(|check| !SELF_CHECKS.contains(&&*check.id)) {
            refer(
                "independence",
                format!("The consequence is high, and only its proposer checked {}.", check.id),
            );
        }
    }
    found
}

/// Only judgment is left: it has been given, may be asked for, or is more than may be asked.
fn review(facts: &Facts, blockers: &mut Vec<Blocker>) -> Disposition {
    let covers = |resolution: &&Resolution| {
        resolution.decision.as_ref() == facts.decision
            && blockers.iter().all(|blocker| resolution.propositions.contains(&blocker.proposition))
    };
    let first = match (facts.resolution.filter(covers), facts.contract.review_limit) {
        (Some(Resolution { release: true, .. }), _) => {
            blockers.clear();
            return Disposition::Accept;
        }
        (Some(Resolution { reason_code, .. }), _) => {
            let proposition = format!("A reviewer refused release ({reason_code}).");
            limit(
                "review",
                Disposition::Reject,
                proposition,
                "Correct the case, and start a new run.",
            )
        }
        (None, Some(most)) if blockers.len() > most as usize => {
            let open = blockers.len();
            let proposition =
                format!("Points for a person to judge: {open}. The contract allows {most}.");
            limit(
                "review_limit",
                Disposition::Abstain,
                proposition,
                "Decide the case outside this playbook.",
            )
        }
        (None, _) => return Disposition::Escalate,
    };
    blockers.insert(0, first);
    blockers[0].calls_for
}
