//! Many decisions on one view, sealed in groups so that each does not wait for the disk.

use std::{num::NonZero, sync::mpsc, thread};

use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::{
    Body, Disposition, Manifest, Playbook, RunOptions, Versions, manifest::KIND, options::Proposer,
    run::Request,
};
use crate::{
    model::{Error, Hash, Instant, Moment, Reader, Record, Result, Scope},
    rules::bind,
    store::{AsOf, Batch, Sealing, Store, View},
};

/// A key names each group by its number, so a retry needs the same size.
const GROUP: usize = if cfg!(test) { 3 } else { 1000 };
/// The evaluator's limits on depth assume the stack of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// One sealed decision of a batch.
#[derive(Serialize)]
pub struct Decided {
    pub id: Hash,
    pub fingerprint: Hash,
    pub disposition: Disposition,
    pub decision: Option<String>,
    pub values: Map<String, Json>,
    pub answer: String,
}

impl Decided {
    fn new(id: Hash, Body { fingerprint, outcome, .. }: Body) -> Self {
        let (disposition, decision) = (outcome.disposition, outcome.decision);
        Self {
            id,
            fingerprint,
            disposition,
            decision,
            values: outcome.values,
            answer: outcome.answer,
        }
    }
}

type Group = Vec<(Sealing, Decided)>;

/// Decisions that share a playbook and a view.
pub struct Runs<'a> {
    playbook: &'a Playbook,
    options: &'a RunOptions,
    store: Store,
    reader: Reader,
    scope: Scope,
    valid: Instant,
    /// The same, as it was written.
    moment: Moment,
    key: Option<&'a str>,
}

impl<'a> Runs<'a> {
    /// The view is not kept, since the file cannot reuse freed pages while one is open.
    pub fn new(
        playbook: &'a Playbook,
        view: View,
        options: &'a RunOptions,
        key: Option<&'a str>,
    ) -> Self {
        let (store, scope, valid) = (view.store().clone(), view.scope().clone(), view.valid());
        Self {
            moment: view.moment(),
            playbook,
            options,
            reader: scope.access.to_reader(),
            store,
            scope,
            valid,
            key,
        }
    }

    /// Fails if `input` does not fit the playbook.
    pub fn check(&self, input: &Json) -> Result<()> {
        bind(&self.playbook.inputs, input).map(drop)
    }

    /// Decides each input. `sealed` hears each decision, in order, once its group is durable.
    pub fn run(
        &self,
        mut inputs: impl Iterator<Item = Result<Json>> + Send,
        mut sealed: impl FnMut(Decided) -> Result<()>,
    ) -> Result<()> {
        let (sender, groups) = mpsc::sync_channel(0);
        let decide = move || {
            loop {
                let group = inputs.by_ref().take(GROUP).collect::<Result<Vec<_>>>();
                let group = group.and_then(|inputs| self.decide(&inputs));
                let goes_on = group.as_ref().is_ok_and(|group| group.len() == GROUP);
                if sender.send(group).is_err() || !goes_on {
                    break;
                }
            }
        };
        thread::scope(|scope| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, decide)
                .map_err(no_thread)?;
            for (number, group) in groups.into_iter().enumerate() {
                self.seal(number, group?)?.into_iter().try_for_each(&mut sealed)?;
            }
            Ok(())
        })
    }

    fn decide(&self, inputs: &[Json]) -> Result<Group> {
        let (view, options) = (self.store.view_at(&self.scope)?, self.options);
        let some = |inputs: &[Json]| inputs.iter().map(|it| self.decide_one(&view, it)).collect();
        // Programs and models are called one at a time, in the order of the inputs.
        let calls_out = !options.tools.is_empty()
            || options.judge.is_some()
            || options.explainer.is_some()
            || matches!(options.proposer, Proposer::Model(..));
        let threads =
            if calls_out { 1 } else { thread::available_parallelism().map_or(1, NonZero::get) };
        thread::scope(|scope| {
            let mut shares = inputs.chunks(inputs.len().div_ceil(threads).max(1));
            let own = shares.next().unwrap_or_default();
            let spawn = |share| {
                thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || some(share))
            };
            let others =
                shares.map(spawn).collect::<std::io::Result<Vec<_>>>().map_err(no_thread)?;
            let mut group: Group = some(own)?;
            for other in others {
                let share: Result<Group> =
                    other.join().unwrap_or_else(|it| std::panic::resume_unwind(it));
                group.extend(share?);
            }
            Ok(group)
        })
    }

    fn decide_one(&self, view: &View, input: &Json) -> Result<(Sealing, Decided)> {
        let (playbook, scope, valid) = (self.playbook, &self.scope, self.valid);
        let (mut inquiry, input) = (view.inquiry(), &bind(&playbook.inputs, input)?);
        inquiry.asking_at(self.moment);
        let versions = Versions::current(view.read_method());
        let body = Request::under(playbook, (scope, valid), input, &versions).live(
            &mut inquiry,
            self.options,
            Vec::new(),
            0,
        )?;
        let record = inquiry.signed(Record::new(KIND, &()));
        Ok((body.sealing(record), Decided::new(Hash::BLANK, body)))
    }

    fn seal(&self, number: usize, group: Group) -> Result<Vec<Decided>> {
        if group.is_empty() {
            return Ok(Vec::new());
        }
        let (sealings, decided): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let batch = sealings.into_iter().fold(Batch::new(), Batch::sealing);
        let key = self.key.map(|key| format!("{key}/{number}"));
        let receipt = self.store.load(batch.key_of(&self.reader, key))?;
        if receipt.written {
            return Ok(decided
                .into_iter()
                .zip(receipt.sealed)
                .map(|(it, id)| Decided { id, ..it })
                .collect());
        }
        // An earlier try sealed this group, and what it decided stands.
        let view = self.store.view(Reader::owner(), AsOf::now())?;
        let earlier = (receipt.first..).take(decided.len()).map(|position| {
            let sealed = view.record_at(position)?;
            let sealed =
                sealed.ok_or_else(|| Error::damaged("a sealed decision cannot be read back"))?;
            Manifest::from_sealed(sealed).map(|it| Decided::new(it.id(), it.body))
        });
        earlier.collect()
    }
}

fn no_thread(cause: std::io::Error) -> Error {
    Error::unavailable(format!("a thread cannot be started: {cause}"))
}
