//! Derives a sealed record again, and says where the result departs from it.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{
    decision::Decision,
    findings::{Difference, Findings, Layer, Subject, Verification, differences},
    spec,
};
use crate::{
    decide::{
        action, judgment,
        playbook::{Body, Versions, rerun},
    },
    inquiry::Evidence,
    model::{Error, ErrorKind, Hash, ReadMethod, Record, Refusal, Result, Scope, canonical},
    store::{ERASED, Sealed, View},
};

/// One early change can shift everything after it, so a report stops at this many.
const MAX_DIFFERENCES: usize = 50;
const EXCERPT_CHARS: usize = 80;

/// The body that `record` should have, given `evidence`. None if it rests on its author's word.
fn rederive(record: &Record, evidence: &mut dyn Evidence) -> Result<Option<Json>> {
    ReadMethod::of(record)?;
    match record.kind.as_str() {
        "manifest" => manifest(record, evidence).map(Some),
        spec::KIND => spec::rederive(record, evidence).map(Some),
        judgment::KIND => judgment::rederive(record, evidence).map(Some),
        action::TRACE => action::rederive_trace(record, evidence).map(Some),
        action::LAB => action::rederive_lab(record, evidence),
        _ => record.body::<Json>().map(|_| None),
    }
}

fn manifest(record: &Record, evidence: &mut dyn Evidence) -> Result<Json> {
    // A later release may have changed the rest of the body, or the language of the playbook.
    Versions::of(record)?;
    let mut body: Body = record.body()?;
    if body.declared {
        evidence.ask_again(&record.reads)?;
        body.fingerprint = body.fingerprint_with(evidence.reads());
    } else {
        body = rerun(&body, &body.playbook()?, evidence)?;
    }
    Ok(canonical::to_value(&body))
}

/// The view that a record was made in, if it was made in one.
pub fn scope_of(record: &Record) -> Option<Scope> {
    Scope::deserialize(record.body.get("scope")?).ok()
}

impl Subject {
    pub fn of(id: Hash, record: &Record) -> Self {
        let text = |value: &Json| value.as_str().map(String::from);
        Self {
            kind: Some(record.kind.clone()),
            id: Some(id),
            disposition: text(&record.body["outcome"]["disposition"]),
            fingerprint: text(&record.body["fingerprint"]),
            ..Self::default()
        }
    }
}

/// Replays `record` on `evidence`. Only a store that cannot be read is an error.
pub fn compare(record: &Record, evidence: &mut dyn Evidence, found: &mut Findings) -> Result<()> {
    let again = rederive(record, evidence).and_then(|body| match body {
        None => evidence.ask_again(&record.reads).map(|()| None),
        body => Ok(body),
    });
    if let Err(error) = &again
        && error.kind() == ErrorKind::Unavailable
    {
        return Err(error.clone());
    }
    let Some(body) = found.expect(Layer::Replay, again) else { return Ok(()) };
    found.checked(&[Layer::Evidence]);
    let mut diff =
        differences(&json!({"reads": record.reads}), &json!({"reads": evidence.reads()}));
    if let Some(body) = body {
        found.subject.replayed_fingerprint = body["fingerprint"].as_str().map(String::from);
        found.subject.rederived = body["declared"] != true;
        if found.subject.rederived {
            found.checked(&[Layer::Plan, Layer::Tools, Layer::Claims, Layer::Outcome]);
        }
        diff.extend(differences(&record.body, &body));
    }
    diff.sort_by_key(|difference| layer_of(&difference.path));
    let more = diff.split_off(diff.len().min(MAX_DIFFERENCES)).len();
    for Difference { path, recorded, replayed } in &diff {
        let (recorded, replayed) = (excerpt(recorded), excerpt(replayed));
        let fault = format!("{path} is recorded as {recorded}, but replays as {replayed}");
        found.fail(layer_of(path), fault);
    }
    if more > 0 {
        found.fail(Layer::Replay, format!("{more} more places differ"));
    }
    found.diff.extend(diff);
    Ok(())
}

fn layer_of(path: &str) -> Layer {
    let layers = [
        ("playbook", Layer::Plan),
        ("input", Layer::Plan),
        ("replies", Layer::Tools),
        ("reads", Layer::Evidence),
        ("proposals", Layer::Claims),
        ("outcome.claims", Layer::Claims),
        ("outcome.checks", Layer::Claims),
        ("outcome", Layer::Outcome),
    ];
    let found = layers.into_iter().find(|(start, _)| path.starts_with(start));
    found.map_or(Layer::Replay, |(_, layer)| layer)
}

fn excerpt(value: &Json) -> String {
    let text = value.to_string();
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl View {
    /// The visible record whose id starts with `id`.
    pub(crate) fn sealed(&self, id: &str) -> Result<Sealed> {
        let id = id.trim().trim_start_matches(crate::store::DECISION_PREFIX);
        self.record(id)?.ok_or_else(|| {
            Error::refused(Refusal::NotFound, "no record has this id")
                .with_hint("give at least the first four digits of an id, or a run directory")
        })
    }

    /// Reopens the view that a record was made in, with the access that it had, and derives the
    /// record again. No tool or model is called.
    pub(crate) fn replay(&self, id: &str) -> Result<Verification> {
        Ok(self.replay_sealed(&self.sealed(id)?)?.finish())
    }

    pub(super) fn replay_sealed(&self, sealed: &Sealed) -> Result<Findings> {
        let Sealed { id, record, .. } = sealed;
        let standing = Decision::new(self, sealed.clone()).ok().flatten().map(|it| it.standing);
        let fresh = || {
            let mut found = Findings::default();
            found.subject = Subject { standing, ..Subject::of(*id, record) };
            found
        };
        let mut found = fresh();
        if found.expect(Layer::Schema, record.body::<Json>()).is_none() {
            return Ok(found);
        }
        let erased = sealed.erased.as_ref().map(|address| format!("{address}, which it read,"));
        if let Some(what) = erased.or((record.kind == ERASED).then(|| "the record itself".into())) {
            found.erased(format!("{what} has been erased"));
            return Ok(found);
        }
        let scope = scope_of(record).ok_or_else(|| {
            let (id, kind) = (id.short(), &record.kind);
            Error::input(format!("{id} is a record of kind {kind}, which has nothing to replay"))
        })?;
        let Some(then) = found.expect(Layer::Evidence, self.as_seen_by(record, &scope)) else {
            return Ok(found);
        };
        let mut inquiry = then.inquiry();
        compare(record, &mut inquiry, &mut found)?;
        for fault in action::commitment_faults(self, sealed)? {
            found.fail(Layer::Log, fault);
        }

        if !found.diff.is_empty()
            && record.has_searched()
            && self.has_erased_since(scope.pin.commit)
        {
            found = fresh();
            found.erased("passages have been erased since, and its search now scores differently");
        }
        // A replay that strays may reach what the original reader could see and this one cannot.
        if !found.diff.is_empty() && !self.may_see_reads(inquiry.reads())? {
            found = fresh();
            found.fail(Layer::Replay, "it differs, in ways that only the store's owner can see");
        }
        Ok(found)
    }
}
