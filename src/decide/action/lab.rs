//! A lab report as a record.

use serde_json::{Value as Json, json};

use super::{
    body::{LAB, LabBody, Outcome, Setting, Tested, as_strings},
    planner,
};
use crate::{
    decide::action::planning::lab::{self, Builtin},
    inquiry::Evidence,
    model::{Record, Result, canonical},
};

impl Setting<'_> {
    pub fn lab(&self, tested: Tested) -> LabBody {
        let (report, essence) = (&tested.report, json!(tested));
        let outcome = Outcome {
            disposition: report.verdict().disposition(),
            decision: Some(report.verdict().name()),
            question: report.question.clone(),
            answer: report.conclusion(),
            values: as_strings(report.headline()),
        };
        self.body(tested, essence, outcome)
    }
}

/// Runs the episodes again. None for a program or a model, whose replies are not kept.
pub fn rederive(record: &Record, evidence: &mut dyn Evidence) -> Result<Option<Json>> {
    let body = LabBody::of(record, LAB)?;
    let (problem, Tested { report, pins }) = (body.problem()?, body.run);
    let Some(mut agent) = Builtin::named(&report.subject, &problem) else { return Ok(None) };
    let mut planner = planner(problem, evidence, body.valid)?;
    let report =
        lab::run(&mut planner, (&report.subject, &mut agent), report.episodes, report.seed)?;
    let (scope, valid, reads) = (&body.scope, body.valid, evidence.reads());
    let setting = Setting { scope, valid, problem: &planner.problem, reads };
    Ok(Some(canonical::to_value(&setting.lab(Tested { report, pins }))))
}
