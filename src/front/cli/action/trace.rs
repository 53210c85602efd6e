//! `trace`: exports one trace, or lists them with their receipt coverage.

use serde_json::json;

use super::{merged, plan::belief};
use crate::{
    decide::action::{
        TRACE, TraceBody,
        planning::{self, Call, Commitment, Seal},
    },
    front::cli::{Context, Reply, style},
    model::Result,
    store::{Sealed, View},
};

#[derive(clap::Args)]
pub struct Trace {
    /// A trace's id, or its first digits [default: list them all]
    id: Option<String>,
    /// Write OpenTelemetry spans, in OTLP JSON
    #[arg(long, requires = "id")]
    otlp: bool,
}

impl Trace {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let view = context.view()?;
        let Some(id) = &self.id else { return list(&view) };
        let Sealed { id, recorded, record, .. } = view.sealed(id)?;
        let body = TraceBody::of(&record, TRACE)?;
        let json = match self.otlp {
            true => planning::otlp(id, recorded, &body.problem()?, &body.run),
            false => planning::export(id, &body.problem()?, &body.run),
        };
        // Collectors read a file of OTLP a line at a time.
        let text = if self.otlp { json.to_string() } else { format!("{json:#}") };
        Ok(Reply::new(json, text))
    }
}

fn list(view: &View) -> Result<Reply> {
    let (mut rows, mut traces, mut acted, mut covered) = (Vec::new(), Vec::new(), 0, 0);
    for Sealed { id, recorded, record, .. } in view.records_of_kind(TRACE)? {
        let TraceBody { playbook, run, .. } = TraceBody::of(&record, TRACE)?;
        acted += u32::from(run.action().is_some() || run.read_back.is_some());
        covered += u32::from(run.covered());
        traces.push(json!({
            "id": id, "problem": playbook.name, "disposition": run.disposition,
            "decision": run.action(), "covered": run.covered(),
        }));
        let outcome = format!("{} {}", run.disposition, run.action().unwrap_or_default());
        let mark = if run.covered() { "covered" } else { "" };
        rows.push(vec![
            style::bold(id.short()),
            recorded.date(),
            playbook.name,
            outcome,
            mark.into(),
        ]);
    }
    let coverage = (acted > 0).then(|| f64::from(covered) / f64::from(acted));
    let summary = format!(
        "Of {} taken, {covered} had a commitment, a valid receipt, a permit and a read-back.",
        style::count(acted as usize, "action")
    );
    Ok(Reply::new(
        json!({"traces": traces, "receipt_coverage": coverage}),
        style::columns(&rows) + &summary,
    ))
}

pub fn reply(sealed: &Sealed) -> Result<Reply> {
    let body = TraceBody::of(&sealed.record, TRACE)?;
    let (run, outcome) = (&body.run, &body.outcome);
    let commit = |commitment: &Commitment, seal: &Seal| {
        let rule = if commitment.plan.tool.is_some() {
            &commitment.revision_rule
        } else {
            &commitment.stop_rule
        };
        vec![format!("commit {}", seal.commit), format!("{} {rule}", commitment.prediction)]
    };
    let mut rows = vec![vec!["prior".into(), belief(&run.opening().belief)]];
    for step in &run.steps {
        let report = step.receipt.parsed_result.as_deref().unwrap_or("nothing");
        rows.push(commit(&step.commitment, &step.seal));
        rows.push(vec![
            "receipt".into(),
            format!("{}: {report} ({})", step.call.tool, step.receipt.validity),
        ]);
    }
    rows.push(commit(&run.closing, &run.closing_seal));
    rows.push(vec!["gate".into(), format!("{}: {}", run.requested, run.reason_code)]);
    for (role, call) in [("effect", &run.effect), ("read back", &run.read_back)] {
        let said =
            |call: &Call| format!("{}: {}", call.tool, style::excerpt(&call.reply.to_string(), 80));
        rows.extend(call.as_ref().map(|call| vec![role.into(), said(call)]));
    }
    let headline = format!("{} {}", outcome.disposition, run.action().unwrap_or_default());
    let text = format!(
        "{}\n\n{}\n{}\n{}\n{}",
        outcome.question,
        style::columns(&rows),
        style::bold(headline.trim()),
        outcome.answer,
        style::dim(format!("trace {}", sealed.id.short())),
    );
    let json = merged([
        json!({"id": sealed.id, "fingerprint": body.fingerprint}),
        json!(outcome),
        json!({"trace": planning::export(sealed.id, &body.problem()?, run)}),
    ]);
    let failed = |call: &Call| {
        Some(format!("{} gave no result: {}", call.tool, call.failure.as_ref()?.message))
    };
    Ok(Reply::new(json, text).warn(run.calls().filter_map(failed)))
}
