//! Applies the rules in priority order, and gives the decision packet.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Rule, feel::Scope, playbook::Tag};

/// All that the rules concluded, in one form and with no time in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Packet {
    pub decision: Option<String>,
    pub fired_rules: Vec<String>,
    pub suppressed_rules: Vec<String>,
    pub uncertainty_tags: BTreeSet<Tag>,
    pub inputs_used: BTreeSet<String>,
    pub rationale_points: Vec<String>,
}

/// What became of one rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Turn {
    Fired,
    Passed,
    Suppressed,
    /// Its condition or its reason is unknown, which ends the run.
    Undecided(String),
    /// An earlier rule ended the run.
    Unreached,
}

impl Turn {
    /// Whether the rule's own logic had a part in the result.
    pub fn was_applied(&self) -> bool {
        !matches!(self, Self::Suppressed | Self::Unreached)
    }
}

/// The packet, and each rule's turn.
pub fn apply(rules: &[Rule], scope: &Scope) -> (Packet, Vec<Turn>) {
    let mut packet = Packet::default();
    let mut suppressed = BTreeSet::new();
    let mut turns = Vec::new();
    for rule in rules {
        if suppressed.contains(&rule.id) {
            packet.suppressed_rules.push(rule.id.clone());
            turns.push(Turn::Suppressed);
            continue;
        }
        match fire(rule, scope, &mut packet) {
            Ok(false) => turns.push(Turn::Passed),
            Ok(true) => {
                turns.push(Turn::Fired);
                suppressed.extend(&rule.suppress);
                if rule.decide.is_some() {
                    break;
                }
            }
            Err(reason) => {
                packet.uncertainty_tags.insert(Tag::Unknown);
                turns.push(Turn::Undecided(reason));
                break;
            }
        }
    }
    turns.resize(rules.len(), Turn::Unreached);
    (packet, turns)
}

fn fire(rule: &Rule, scope: &Scope, packet: &mut Packet) -> Result<bool, String> {
    let used = &mut packet.inputs_used;
    let mut missing = rule.when_unknown.iter().collect::<Vec<_>>();
    missing.retain(|formula| formula.require(formula.trace(scope, used)).is_err());
    if missing.is_empty() && !rule.when_unknown.is_empty() {
        return Ok(false);
    }
    if !rule.when.as_ref().map_or(Ok(true), |when| when.test(scope, used))? {
        return Ok(false);
    }
    let because = rule.because.as_ref().map(|because| because.trace(scope, used)).transpose()?;
    packet.rationale_points.extend(because);
    for formula in missing {
        packet.rationale_points.push(format!("Missing: {}.", formula.source));
        packet.uncertainty_tags.insert(Tag::Unknown);
    }
    packet.fired_rules.push(rule.id.clone());
    packet.uncertainty_tags.extend(&rule.tags);
    packet.decision.clone_from(&rule.decide);
    Ok(true)
}
