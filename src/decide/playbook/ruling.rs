//! A person's ruling on an escalation, and the manifest that it gives.

use super::{
    Body, Declaration, Disposition,
    manifest::{Follows, KIND, Resolution, Versions},
    rerun,
};
use crate::{
    inquiry::Evidence,
    model::{Error, Record, Result, Scope, check_name},
    store::{Sealed, View},
};

/// A person's ruling on a run that escalated.
#[derive(Clone, Debug)]
pub struct Ruling {
    release: bool,
    reason_code: String,
    note: Option<String>,
}

impl Ruling {
    /// The decision may be released.
    pub fn accept(reason_code: impl Into<String>) -> Self {
        Self { release: true, reason_code: reason_code.into(), note: None }
    }

    /// It may not.
    pub fn reject(reason_code: impl Into<String>) -> Self {
        Self { release: false, ..Self::accept(reason_code) }
    }

    /// The reviewer's own words.
    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    pub(crate) fn releases(&self) -> bool {
        self.release
    }

    fn by(
        self,
        reviewer: &View,
        decision: Option<String>,
        propositions: Vec<String>,
    ) -> Result<Resolution> {
        let Self { release, reason_code, note } = self;
        check_name("reason code", &reason_code)?;
        let Scope { pin, access, .. } = reviewer.scope();
        Ok(Resolution {
            by: access.reader.clone(),
            release,
            reason_code,
            note,
            decision,
            propositions,
            seen: Some(pin.commit),
        })
    }

    /// The manifest of this ruling on a playbook's run, which goes through its gate again.
    pub(crate) fn on_run(self, reviewer: &View, run: &Sealed) -> Result<Record> {
        let playbook = Versions::of(&run.record)?
            .playbook(run.record.body["playbook"]["source"].as_str().unwrap_or_default())?;
        let (mut body, contract): (Body, _) = (run.record.body()?, &playbook.contract);
        let propositions = body.outcome.blockers.iter().map(|it| it.proposition.clone()).collect();
        let resolution = self.by(reviewer, body.outcome.decision.clone(), propositions)?;
        let Resolution { by, reason_code, .. } = &resolution;
        if !contract.reason_codes.is_empty() && !contract.reason_codes.contains(reason_code) {
            return Err(Error::input(format!("the contract has no reason code {reason_code}"))
                .with_hint(format!("use one of {}", contract.reason_codes.join(", "))));
        }
        if !contract.reviewers.is_empty()
            && !by.as_ref().is_some_and(|by| contract.reviewers.contains(by))
        {
            let (reviewers, id) = (contract.reviewers.join(" or "), run.id.short());
            return Err(Error::input(format!("only {reviewers} may resolve {id}")));
        }
        body.resolution = Some(resolution);
        let mut inquiry = reviewer.as_seen_by(&run.record, &body.scope)?.inquiry();
        let body = Body {
            follows: Some(Follows::Resolves(run.id)),
            ..rerun(&body, &playbook, &mut inquiry)?
        };
        Ok(Record {
            links: vec![run.id],
            reads: inquiry.reads().to_vec(),
            ..Record::new(KIND, &body)
        })
    }

    /// The manifest of this ruling on a decision that has no playbook. It is declared, on the
    /// reviewer's word. `answer` is what a release says.
    pub(crate) fn on_other(self, reviewer: &View, other: &Sealed, answer: &str) -> Result<Record> {
        let (stated, reads) = (&other.record.body, other.record.reads.clone());
        let outcome = &stated["outcome"];
        let text = |value: &serde_json::Value| value.as_str().map(String::from);
        let resolution = self.by(
            reviewer,
            text(&outcome["decision"]),
            Vec::from_iter(text(&outcome["answer"])),
        )?;
        let name = stated["playbook"]["name"].as_str().unwrap_or_default();
        let declared = match resolution.release {
            true => Declaration::new(name, Disposition::Accept, answer),
            false => Declaration::new(
                name,
                Disposition::Reject,
                format!("A reviewer refused release ({}).", resolution.reason_code),
            ),
        };
        #[derive(serde::Deserialize)]
        struct Asked {
            scope: Scope,
            valid: crate::model::Instant,
        }
        let Asked { scope, valid } = other.record.body()?;
        let mut body =
            declared.into_body(scope, valid, reviewer.reading_like(&other.record).read_method());
        body.input = stated["input"].clone();
        body.outcome.question = text(&outcome["question"]);
        if resolution.release {
            body.outcome.decision.clone_from(&resolution.decision);
            body.outcome.values = outcome["values"].as_object().cloned().unwrap_or_default();
        }
        (body.resolution, body.follows) = (Some(resolution), Some(Follows::Resolves(other.id)));
        body.fingerprint = body.fingerprint_with(&reads);
        Ok(Record { links: vec![other.id], reads, ..Record::new(KIND, &body) })
    }
}
