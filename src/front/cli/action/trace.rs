//! `trace`: exports one trace, or lists them with their receipt coverage.

use super::plan::belief;
use crate::{
    front::cli::{Context, Reply, style},
    model::Result,
    ops::{
        self, ActReply, NoArguments,
        parts::{
            planning::{Call, Commitment, Seal},
            word,
        },
    },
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
        let Some(id) = self.id else { return list(context) };
        let json = ops::trace(&context.session()?, ops::TraceRequest { id, otlp: self.otlp })?;
        // Collectors read a file of OTLP a line at a time.
        Ok(if self.otlp { Reply::new(&json, json.to_string()) } else { Reply::document(json) })
    }
}

fn list(context: &Context) -> Result<Reply> {
    let reply = ops::traces(&context.session()?, NoArguments {})?;
    let rows = Vec::from_iter(reply.traces.iter().map(|it| {
        let outcome = format!("{} {}", it.disposition, word(&it.decision));
        let mark = if it.covered { "covered" } else { "" };
        vec![
            style::bold(it.id.short()),
            it.decided.date(),
            it.problem.clone(),
            outcome,
            mark.into(),
        ]
    }));
    let summary = format!(
        "Of {} taken, {} had a commitment, a valid receipt, a permit and a read-back.",
        style::count(reply.acted as usize, "action"),
        reply.covered,
    );
    Ok(Reply::new(reply, style::columns(&rows) + &summary))
}

pub fn show(reply: &ActReply) -> String {
    let ActReply { id, outcome, run, .. } = reply;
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
    format!(
        "{}\n\n{}\n{}\n{}\n{}\n",
        outcome.question,
        style::columns(&rows),
        style::bold(headline.trim()),
        outcome.answer,
        style::dim(format!("trace {}", id.short())),
    )
}
