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
    model::{Error, ErrorKind, Record, Refusal, Result, Scope, Standing},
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
        if releases {
            self.check_not_own(sealed)?;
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
            if releases { check_uncorrected(&mut present, scope, sealed) } else { Ok(()) }
        })?)
    }

    /// Why this view's reader cannot release a decision that waits, if anything bars that.
    pub(crate) fn bar_to_release(&self, decision: &Decision) -> Result<Option<String>> {
        let Decision { sealed, scope, .. } = decision;
        let checked = self
            .check_not_own(sealed)
            .and_then(|()| check_uncorrected(&mut Tracer::new(self), scope, sealed))
            .and_then(|()| match sealed.record.kind.as_str() {
                judgment::KIND => conclusions(sealed).map(drop),
                _ => Ok(()),
            });
        match checked {
            Err(bar) if bar.kind() == ErrorKind::Input => Ok(Some(bar.to_string())),
            other => other.map(|()| None),
        }
    }

    fn check_not_own(&self, decision: &Sealed) -> Result<()> {
        if !self.has_made(decision)? {
            return Ok(());
        }
        let cause = format!("whoever made {} may not release it", decision.id.short());
        Err(Error::refused(Refusal::Forbidden, cause).with_hint("have another reviewer resolve it"))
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

fn check_uncorrected(present: &mut Tracer, scope: &Scope, decision: &Sealed) -> Result<()> {
    if present.touches(scope, &decision.record, Knowledge::Today)?.is_empty() {
        return Ok(());
    }
    let short = decision.id.short();
    Err(conflict(format!("the evidence of {short} has been corrected, so it cannot be released"))
        .with_hint("`knowable close ID --supersede` decides it again on today's evidence"))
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
