//! Holds a run to what has moved or changed around its evidence since its playbook was written.
//!
//! The findings are recorded like a tool's reply, so that a better search for links moves no replay.

use super::{
    Check, Disposition, Playbook, Stage, outside::Outside, receipt::CheckResult, state::State,
};
use crate::{
    inquiry::{Caution, Concern, Evidence, Watched},
    model::{Read, Result},
    rules::{Consequence, Tag},
};

pub const REAFFIRM: &str =
    "Check the playbook against that, then rewrite it or run `knowable reaffirm PLAYBOOK`.";

impl Playbook {
    pub(super) fn watched(&self) -> Watched<'_> {
        let pins = self.rules.iter().flat_map(|rule| {
            rule.encodes.iter().filter_map(|pin| {
                Some((format!("rule {}", rule.id), pin.address.as_str(), pin.wording.as_deref()?))
            })
        });
        Watched { name: &self.name, text: &self.source, pins: pins.collect() }
    }
}

/// Heeds the cautions for the reads from place `from` on, which were made for `name`.
pub fn heed(
    state: &mut State,
    name: &str,
    from: usize,
    store: &mut dyn Evidence,
    outside: &mut Outside,
) -> Result<()> {
    let mut cautions = if outside.is_live() {
        let found = match state.minds_days && from < store.reads().len() {
            true => {
                // A called playbook's runs are on record as those of its caller.
                let Playbook { name, source, .. } = state.outermost;
                store.cautions(&Watched { name, text: source, ..state.playbook.watched() }, from)?
            }
            false => Vec::new(),
        };
        for caution in &found {
            outside
                .replies
                .cautions
                .extend((!outside.replies.cautions.contains(caution)).then(|| caution.clone()));
        }
        found
    } else {
        let reads = &store.reads()[from..];
        let is_about = |it: &&Caution| {
            reads.iter().any(|read| read.get.as_ref() == Some(&it.read) && read.valid == it.valid)
        };
        outside.replies.cautions.iter().filter(is_about).cloned().collect()
    };
    cautions.sort_by(|one, other| one.says.cmp(&other.says));
    cautions.dedup();
    for Caution { names, valid, .. } in &cautions {
        for address in names {
            store.basis(Read::CONTEXT, address.as_str(), *valid)?;
        }
    }
    let is_high = state.playbook.contract.consequence == Consequence::High;
    for (concern, what) in
        [(Concern::Moved, "moved"), (Concern::LeadIn, "lead_in"), (Concern::Context, "context")]
    {
        let told = Vec::from_iter(
            cautions.iter().filter(|it| it.concern == concern).map(|it| it.says.as_str()),
        )
        .join(" ");
        let verdict = match concern {
            _ if told.is_empty() => continue,
            Concern::Context if is_high => {
                CheckResult::fail(Disposition::Escalate, told, "Have a reviewer resolve it.")
            }
            Concern::Context => continue,
            Concern::LeadIn => {
                state.packet.uncertainty_tags.insert(Tag::Stale);
                CheckResult::abstain(format!("A rule is STALE. {told}"), REAFFIRM)
            }
            _ => CheckResult::abstain(told, REAFFIRM),
        };
        state.checks.push(Check::new(format!("{name}_{what}"), Stage::Evidence, verdict));
    }
    Ok(())
}
