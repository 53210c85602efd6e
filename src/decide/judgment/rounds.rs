//! Rounds of challenge and answer, and the sealing that ends them.

use std::{collections::BTreeMap, time::Duration};

use serde_json::{Value, json};

use super::{
    Examined, Judged, KIND, Party, adversary,
    body::{Body, Proceedings},
    capture::{capture, examine},
    challenges::{self, Transcript},
    mechanics,
    party::Deadline,
    reasoning::{Judgment, Kind, Node, Turn},
};
use crate::{
    inquiry::Evidence,
    model::{Access, Address, Hash, Instant, Read, Record, Result},
    store::{AsOf, View},
};

/// Who takes part, besides the mechanical adversary and the person at the keyboard.
#[derive(Clone, Default)]
pub struct Panel {
    /// Answers challenges. Without one, they wait for a person.
    pub author: Option<Party>,
    /// They take turns, a round each.
    pub adversaries: Vec<Party>,
    pub rounds: u32,
}

/// The work on one record, from its first reading to its seal.
///
/// Only [`Self::seal`] reads through the inquiry that is sealed, so that a correction finds the
/// judgment by what it rests on, and not by what was looked at on the way.
pub struct Session<'a> {
    pub(super) view: &'a View,
    /// Replaces the record's own date.
    pub(super) valid: Option<Instant>,
    pub(super) deadline: Deadline,
    pub(super) transcript: Transcript,
    /// For each label on anything shown so far, one read that carries it.
    shown: BTreeMap<String, (Address, Instant)>,
}

impl<'a> Session<'a> {
    pub fn new(view: &'a View, valid: Option<Instant>, time: Option<Duration>) -> Self {
        let (transcript, shown) = Default::default();
        Self { view, valid, deadline: Deadline::after(time), transcript, shown }
    }

    pub fn examine(&mut self, json: &Value) -> Result<Examined> {
        let mut inquiry = self.view.inquiry();
        let examined = examine(json, self.valid, Some(&mut inquiry))?;
        self.note_shown(inquiry.reads());
        Ok(examined)
    }

    pub(super) fn note_shown(&mut self, reads: &[Read]) {
        for read in reads {
            for found in read.found.iter().chain(&read.nearest) {
                for label in found.passages.iter().flat_map(|passage| &passage.labels) {
                    self.shown.entry(label.clone()).or_insert((found.address.clone(), read.valid));
                }
            }
        }
    }

    /// What the adversary may look at: only what every reader of the sealed record may see too.
    pub(super) fn sight(&self) -> Result<View> {
        let scope = self.view.scope();
        let grants = self.shown.keys().cloned().collect();
        let access = Access {
            reader: Some(challenges::MECHANICS.into()),
            grants,
            commit: scope.access.commit,
        };
        self.view.reopen(&AsOf::pin(scope.pin.clone()).known(scope.known), &access)
    }

    /// Where the case's history is read, so that an older view of the evidence sheds no challenge.
    pub(super) fn present(&self) -> Result<View> {
        self.view.reopen(&AsOf::now(), &self.view.scope().access)
    }

    /// Runs the rounds on `record`, as a regeneration of the last judgment of its case.
    /// `author` wrote it.
    pub fn deliberate(
        &mut self,
        mut record: Judgment,
        author: String,
        panel: &Panel,
    ) -> Result<Proceedings> {
        let present = self.present()?;
        let last = present.last_of_case(&record.case)?;
        let mut before = Judgment::default();
        if let Some(last) = &last {
            let earlier = &last.body.proceedings.transcript;
            self.transcript.round = earlier.last().map_or(0, |turn| turn.round);
            let round = self.transcript.round;
            let drafting = self.transcript.turns.drain(..).map(|turn| Turn { round, ..turn });
            self.transcript.turns = earlier.iter().cloned().chain(drafting).collect();
            before = last.record.clone();
            self.transcript.raise(&mut before, present.objections(last)?, &author);
        }
        self.transcript.carry(&before, &mut record, &author, false);
        let cut_short = match record.nodes.iter().any(|node| node.kind == Kind::Conclusion) {
            true => self.rounds(&mut record, &author, panel)?,
            false => Some("there was no record to examine".into()),
        };
        Ok(Proceedings {
            record,
            author,
            automated: panel.author.is_some(),
            transcript: self.transcript.turns.clone(),
            cut_short,
            follows: last.map(|last| last.sealed.id),
            shown: Vec::new(),
            request: None,
        })
    }

    /// Returns why the adversary did not finish, if it did not.
    fn rounds(
        &mut self,
        record: &mut Judgment,
        author: &str,
        panel: &Panel,
    ) -> Result<Option<String>> {
        let mut adversaries = panel.adversaries.iter().cycle();
        // How many rounds in a row have brought nothing new. Each adversary must have had one.
        let mut quiet = 0;
        let mut round = 0;
        loop {
            self.transcript.round += 1;
            let found = mechanics::findings(&self.sight()?, record)?;
            self.transcript.close_mended(record, &found);
            let mut new = self.transcript.raise(record, found, author);
            let (mut by, mut failure) = (challenges::MECHANICS.to_string(), None);
            if let Some(party) = adversaries.next() {
                by = party.name();
                match adversary::attack(party, record, self.deadline) {
                    Ok(found) => new += self.transcript.raise(record, found, author),
                    Err(why) => failure = Some(format!("{by} failed: {why}")),
                }
            }
            match &failure {
                Some(why) => self.transcript.note(&by, why),
                None if new == 0 => self.transcript.note(&by, "Nothing new."),
                None => {}
            }
            let waiting = record.nodes.iter().any(Node::is_unanswered_challenge);
            quiet += 1;
            match &panel.author {
                _ if failure.is_some() => return Ok(failure),
                Some(party) if waiting && (new > 0 || round == 0) => {
                    self.answer(party, record)?;
                    quiet = 0;
                }
                _ if quiet >= panel.adversaries.len() => return Ok(None),
                _ => {}
            }
            round += 1;
            if round >= panel.rounds {
                return Ok(Some(format!("the budget of rounds, {round}, is spent")));
            }
        }
    }

    /// The judgment that an earlier try sealed for this key and this file, if any did.
    pub fn retried(&self, key: &str, json: &Value) -> Result<Option<Judged>> {
        let request = Some(self.request(key, json));
        let earlier = self.present()?.judgments_of(json["case"].as_str().unwrap_or_default())?;
        Ok(earlier.into_iter().find(|judged| judged.body.proceedings.request == request))
    }

    fn request(&self, key: &str, json: &Value) -> Hash {
        Hash::of_json("request", &json!([key, json, self.valid, self.view.scope().access.reader]))
    }

    /// `retry` is an idempotency key, with the file that it came with.
    pub fn seal(
        self,
        mut proceedings: Proceedings,
        retry: Option<(&str, &Value)>,
    ) -> Result<Judged> {
        let mut rested_on = self.view.inquiry();
        capture(&mut proceedings.record, &mut rested_on)?;
        let passages = || rested_on.reads().iter().flat_map(Read::shown);
        for (label, read) in &self.shown {
            if !passages().any(|p| p.labels.contains(label)) && !proceedings.shown.contains(read) {
                proceedings.shown.push(read.clone());
            }
        }
        let mut inquiry = self.view.inquiry();
        if let Some((key, json)) = retry {
            (proceedings.request, inquiry) = (Some(self.request(key, json)), inquiry.key(key));
        }
        let links = Vec::from_iter(proceedings.follows);
        let body = Body::derive(self.view.scope().clone(), proceedings, &mut inquiry)?;
        Judged::new(inquiry.seal(Record { links, ..Record::new(KIND, &body) })?)
    }
}
