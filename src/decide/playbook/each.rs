//! A step that is done once for each item of a list, and reported once.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Check, Stage, receipt::Receipt, state::State};
use crate::{
    inquiry::{Caution, Evidence, Watched},
    model::{Instant, Moment, Query, Read, Result},
    rules::{Each, Step, Tag, feel::Value},
};

const MAX_ITEMS: usize = 100_000;

/// `work` gives the step its value for the item in scope.
pub fn repeat<'a>(
    state: &mut State<'a>,
    (step, each): (&'a Step, &Each),
    store: &mut dyn Evidence,
    mut work: impl FnMut(&mut State<'a>, &mut dyn Evidence) -> Result<()>,
) -> Result<()> {
    let name = step.name.as_str();
    let receipt = Receipt::new(
        Stage::Evidence,
        name,
        format!("each {} in {}", each.variable, each.list.source),
        state.pipeline,
    );
    let items = match each.list.eval(&state.scope) {
        Value::List(items) if items.len() <= MAX_ITEMS => items,
        other => {
            let why = match other {
                Value::List(_) => format!("`{}` has more than {MAX_ITEMS} items", each.list.source),
                other => each
                    .list
                    .require(other)
                    .err()
                    .unwrap_or(format!("`{}` is not a list", each.list.source)),
            };
            let verdict = state.undecidable(
                [&each.list],
                format!("`{name}` cannot be done for each item: {why}."),
            );
            let failure = [Check::new(format!("{name}_each"), Stage::Evidence, verdict)];
            state.receipts.push(receipt.flag("unknown", true).judged_by(&failure));
            state.checks.extend(failure);
            state.packet.uncertainty_tags.insert(Tag::Unknown);
            state.lose(name, format!("`{name}` could not be done, since {why}"));
            return Ok(());
        }
    };
    let mut store = Remembering { store, answers: HashMap::new() };
    let first_check = state.checks.len();
    let first_receipt = state.receipts.len();
    let first_exhibit = state.envelope.len();
    let mut worst: BTreeMap<String, (Check, usize)> = BTreeMap::new();
    let mut values = Vec::new();
    let was_stopped = state.is_stopped_above;
    for (item, number) in items.iter().zip(1..) {
        state.set(&each.variable, item.clone());
        state.item = format!("[{number}]");
        work(state, &mut store)?;
        values.push(state.scope.remove(name).unwrap_or(Value::Null));
        state.is_stopped_above = state.forbids_effects();
        for mut check in state.checks.drain(first_check..) {
            check.detail = format!("Item {number}: {}", check.detail);
            let failed = usize::from(!check.passed);
            let kept = worst.entry(check.id.clone()).or_insert((check.clone(), 0));
            if severity(&check) < severity(&kept.0) {
                kept.0 = check;
            }
            kept.1 += failed;
        }
        state.receipts.truncate(first_receipt);
    }
    state.is_stopped_above = was_stopped;
    state.item.clear();
    state.scope.remove(&each.variable);
    state.set(name, Value::list(values));

    // Many items read one passage, which a claim need cite only once.
    let mut seen = HashSet::new();
    let mut exhibits = state.envelope.split_off(first_exhibit);
    exhibits.retain(|it| {
        let versions =
            Vec::from_iter(it.read.shown().map(|it| (it.address.clone(), it.hash, it.valid_from)));
        seen.insert((it.read.get.clone(), versions, it.is_table))
    });
    state.envelope.extend(exhibits);
    for (mut check, failures) in worst.into_values() {
        match failures {
            0 => check.detail = format!("It holds for each of the {} items.", items.len()),
            1 => {}
            _ => {
                check.detail +=
                    &format!(" {failures} of the {} items fail this check.", items.len())
            }
        }
        state.checks.push(check);
    }
    state.receipts.push(receipt.inputs(&step.needs).judged_by(&state.checks[first_check..]));
    Ok(())
}

/// The least is the worst, so that an item for review hides no item that abstains.
fn severity(check: &Check) -> (bool, bool, bool, super::Status) {
    use super::Disposition::{Abstain, Escalate};
    (
        check.passed,
        check.calls_for == Some(Escalate),
        check.calls_for != Some(Abstain),
        check.status,
    )
}

/// Asks the store each question once, so that a manifest records it once.
struct Remembering<'a> {
    store: &'a mut dyn Evidence,
    answers: HashMap<(Option<String>, String, Instant), Read>,
}

impl Remembering<'_> {
    fn once(
        &mut self,
        key: (Option<String>, String, Instant),
        ask: impl FnOnce(&mut dyn Evidence) -> Result<Read>,
    ) -> Result<Read> {
        if let Some(read) = self.answers.get(&key) {
            return Ok(read.clone());
        }
        let read = ask(self.store)?;
        self.answers.insert(key, read.clone());
        Ok(read)
    }
}

impl Evidence for Remembering<'_> {
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        self.once((None, citation.into(), valid), |store| store.get(citation, valid))
    }

    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read> {
        self.once((Some(String::new()), format!("{query:?}"), valid), |store| {
            store.search(query, valid)
        })
    }

    fn basis(&mut self, holder: &str, citation: &str, valid: Instant) -> Result<Read> {
        self.once((Some(holder.into()), citation.into(), valid), |store| {
            store.basis(holder, citation, valid)
        })
    }

    fn cautions(&self, playbook: &Watched, from: usize) -> Result<Vec<Caution>> {
        self.store.cautions(playbook, from)
    }

    fn valid_time(&self, moment: Moment) -> Instant {
        self.store.valid_time(moment)
    }

    fn reads(&self) -> &[Read] {
        self.store.reads()
    }
}
