//! `decisions`, and one decision for `show`.

use super::{inputs, standing, verdict};
use crate::{
    front::cli::{self, Context, Reply, action, decide, judge, style},
    model::Result,
    ops::{
        self, DecisionReply, SealedRecord,
        parts::{Standing, word},
    },
};

/// Which decisions. `impact` and `close` take the same flags.
#[derive(clap::Args)]
pub struct Which {
    /// Only the decision whose id starts so
    #[arg(long)]
    id: Option<String>,
    /// Only decisions of the playbook with this name
    #[arg(long, value_name = "NAME")]
    pub playbook: Option<String>,
    /// Only decisions with this input
    #[arg(long = "input", value_name = "NAME=VALUE")]
    inputs: Vec<String>,
    /// Only decisions with this value in any input, such as a claim's number
    #[arg(long)]
    value: Option<String>,
    /// Only decisions sealed with this disposition, such as ACCEPT
    #[arg(long)]
    disposition: Option<String>,
    /// Only decisions sealed with this word of the playbook's
    #[arg(long, value_name = "WORD")]
    decision: Option<String>,
    /// Only decisions with this standing: stands, waiting, resolved, superseded or withdrawn
    #[arg(long, value_parser = cli::word::<Standing>)]
    standing: Option<Standing>,
    /// Only decisions sealed at or after this time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only decisions sealed by this time; a date means its end
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Only decisions that this reader has closed, or 'the owner'
    #[arg(long, value_name = "NAME")]
    closed_by: Option<String>,
    /// Only decisions closed on the evidence of this commit
    #[arg(long, value_name = "N")]
    closed_on: Option<u64>,
}

impl Which {
    pub fn request(self) -> Result<ops::Which> {
        Ok(ops::Which {
            input: ops::assignments(&self.inputs, false).map_err(|it| it.at_option("input"))?,
            id: self.id,
            value: self.value,
            playbook: self.playbook,
            disposition: self.disposition,
            decision: self.decision,
            standing: self.standing,
            since: self.since,
            until: self.until,
            closed_by: self.closed_by,
            closed_on: self.closed_on,
        })
    }
}

/// Which part of a list.
#[derive(clap::Args)]
pub struct Paging {
    /// List only this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Skip this many first
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
}

impl From<Paging> for ops::Paging {
    fn from(Paging { limit, offset }: Paging) -> Self {
        Self { limit, offset }
    }
}

/// A line that says how to go on, if `shown` entries are not the whole list.
pub fn more(page: ops::Page, shown: usize) -> String {
    let next =
        page.next.map(|it| format!(" For more, add --offset {it} --at-commit {}.", page.at_commit));
    match shown < page.total {
        true => format!("\n{shown} shown.{}", next.unwrap_or_default()),
        false => String::new(),
    }
}

#[derive(clap::Args)]
pub struct Decisions {
    #[command(flatten)]
    which: Which,
    /// Start with the latest
    #[arg(long)]
    latest_first: bool,
    #[command(flatten)]
    paging: Paging,
}

impl Decisions {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { which, latest_first, paging } = self;
        let request =
            ops::DecisionsRequest { which: which.request()?, latest_first, paging: paging.into() };
        let reply = ops::decisions(&context.session()?, request)?;
        let rows = Vec::from_iter(reply.manifests.iter().map(|it| {
            let id = style::bold(it.id.short());
            vec![
                id,
                it.decided.date(),
                it.playbook.clone(),
                verdict(&it.verdict),
                standing(it.standing),
                inputs(&it.input),
            ]
        }));
        let count = style::count(reply.page.total, "decision");
        let text = format!("{}{count}.{}", style::columns(&rows), more(reply.page, rows.len()));
        Ok(Reply::new(reply, text))
    }
}

/// A sealed record: a decision as the command that sealed it reported it, anything else as recorded.
pub fn show(reply: DecisionReply) -> Reply {
    let mut text = match &reply.record {
        SealedRecord::Manifest(manifest) => decide::report::text(manifest),
        SealedRecord::Judgment(judged) => {
            judge::show(judged, reply.annotations.as_deref().unwrap_or_default())
        }
        SealedRecord::Trace(trace) => action::show_trace(trace),
        SealedRecord::Lab(report) => action::show_lab(report),
        SealedRecord::Other { id, recorded, body, .. } => {
            let heading = style::bold(format!("{} {}", reply.kind, id.short()));
            format!("{heading}, sealed {recorded}\n{body:#}\n")
        }
    };
    if let Some(ended) = reply.standing.filter(|standing| !standing.is_live()) {
        let later = reply
            .followed_by
            .last()
            .filter(|_| ended != Standing::Withdrawn)
            .map(|id| format!(" See {}.", id.short()));
        let kept = text
            .lines()
            .filter(|line| !line.starts_with("To resolve:"))
            .map(|line| format!("{line}\n"));
        text = format!(
            "{}: this no longer stands.{}\n\n{}",
            standing(ended),
            later.unwrap_or_default(),
            String::from_iter(kept)
        );
    }
    for closing in &reply.closings {
        let by = closing.by.as_deref().unwrap_or("the owner");
        let successor = closing.successor.map(|id| format!(" (see {})", id.short()));
        let line = format!(
            "{} on {} by {by}: {}",
            word(closing.action),
            closing.recorded.date(),
            closing.reason
        );
        text += &format!("{}{}\n", style::yellow(line), successor.unwrap_or_default());
    }
    Reply::new(reply, text)
}
