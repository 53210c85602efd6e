//! Settling an escalation: who may, and on what.

use super::{
    decision::Decision,
    sighting::{Sighting, conflict},
    tracer::{Knowledge, Tracer},
};
use crate::{
    decide::{
        judgment::{self, Judged, reasoning::Kind},
        playbook::{Manifest, Ruling},
    },
    model::{Error, Record, Refusal, Result, Standing},
    store::{Batch, Sealed, View},
};

impl View {
    /// Settles an escalation as this view's reader, who has seen this view's commit. The result is a
    /// new manifest.
    ///
    /// It is refused if the decision's standing or evidence has moved since that commit. A release is
    /// also refused to whoever made the decision, and once its evidence has been corrected.
    pub fn rule_on(&self, id: &str, ruling: Ruling) -> Result<Manifest> {
        let sighting = Sighting::new(&mut Tracer::new(self), self.decision_by_id(id)?)?;
        let Decision { sealed, scope, verdict, standing, .. } = &sighting.decision;
        let (short, releases) = (sealed.id.short(), ruling.releases());
        if let (Standing::Stands, Some(disposition)) = (standing, verdict.disposition) {
            return Err(Error::input(format!("{short} ended in {disposition}, not ESCALATE")));
        }
        if releases && self.has_made(sealed)? {
            return Err(Error::refused(
                Refusal::Forbidden,
                format!("whoever made {short} may not release it"),
            )
            .with_hint("have another reviewer resolve it"));
        }
        let record = match sealed.record.kind.as_str() {
            "manifest" if sealed.record.body["declared"] != true => ruling.on_run(self, sealed)?,
            judgment::KIND if releases => ruling.on_other(self, sealed, &conclusions(sealed)?)?,
            _ => ruling.on_other(self, sealed, verdict.answer.as_deref().unwrap_or_default())?,
        };
        let record = Record { actor: self.scope().access.reader.clone(), ..record };
        Manifest::from_sealed(self.seal(Batch::new().record(record), || {
            let latest = self.latest()?;
            let mut present = Tracer::new(&latest);
            sighting.check_unmoved(&mut present)?;
            if releases && !present.touches(scope, &sealed.record, Knowledge::Today)?.is_empty() {
                return Err(conflict(format!(
                    "the evidence of {short} has been corrected, so it cannot be released"
                ))
                .with_hint(
                    "`knowable close ID --supersede` decides it again on today's evidence",
                ));
            }
            Ok(())
        })?)
    }

    /// Whether this view's reader or token sealed `decision`, or a run that it carries on from.
    fn has_made(&self, decision: &Sealed) -> Result<bool> {
        let (reader, mut next) = (&self.scope().access.reader, Some(decision.clone()));
        while let Some(sealed) = next {
            let Record { kind, actor, links, body, .. } = &sealed.record;
            let earlier = links.first().filter(|_| kind == "manifest");
            // Whoever supersedes a run only has its rules applied again.
            let proposed = earlier.is_none() || !body["follows"].is_null();
            let is_own = match self.token() {
                Some(token) => self.token_behind(&sealed)?.is_some_and(|it| it == token),
                None => reader.is_some() && actor == reader,
            };
            if proposed && is_own {
                return Ok(true);
            }
            next = earlier.map_or(Ok(None), |id| self.record(&id.to_string()))?;
        }
        Ok(false)
    }
}

/// What a judgment says once it is released.
fn conclusions(sealed: &Sealed) -> Result<String> {
    let judged = Judged::new(sealed.clone())?;
    let mut unsound = judged.body.outcome.checks.iter().filter(|check| !check.passed);
    if let Some(check) = unsound.find(|it| ["valid_record", "sources_current"].contains(&&*it.id)) {
        return Err(Error::input(format!("no ruling can release it. {}", check.detail))
            .with_hint("mend the record, and seal it again"));
    }
    Ok(Vec::from_iter(judged.record.of_kind(Kind::Conclusion).map(|node| &*node.text)).join(" "))
}
