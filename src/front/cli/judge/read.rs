//! The commands of a reviewer: memos, annotations, diffs and queries.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{report, write::Out};
use crate::{
    front::cli::{Context, Reply, style, word},
    model::Result,
    ops::{
        self, NoArguments,
        parts::{
            ChallengeState, read_json,
            reasoning::{Kind, Stance},
            write_whole,
        },
    },
};

const GIST_CHARS: usize = 80;

#[derive(clap::Args)]
pub struct Memo {
    /// A judgment's id, a case's name, or a file
    target: String,
    /// Write one self-contained HTML page, as an --out that ends in .html also does
    #[arg(long)]
    html: bool,
    /// Write the memo to this file
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Memo {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let extension = self.out.as_ref().and_then(|path| path.extension());
        let html = self.html || extension.is_some_and(|it| it.eq_ignore_ascii_case("html"));
        let reply = ops::memo(
            &context.session()?,
            ops::MemoRequest { id: file_or_name(&self.target)?, html },
        )?;
        report::if_valid(reply, |reply| {
            let Some(path) = &self.out else { return Ok(Reply::new(&reply, &reply.memo)) };
            write_whole(path, reply.memo.as_bytes())?;
            Ok(Reply::new(reply, format!("Wrote {}.", path.display())))
        })
    }
}

#[derive(clap::Args)]
pub struct Record {
    /// A judgment's id, or a case's name
    target: String,
    #[command(flatten)]
    out: Out,
}

impl Record {
    pub fn run(self, context: &Context) -> Result<Reply> {
        self.out.reply(ops::judgment_record(
            &context.session()?,
            ops::JudgmentRequest { id: self.target },
        )?)
    }
}

#[derive(clap::Args)]
pub struct Review {
    /// A judgment's id, or a case's name
    target: String,
    /// The id of the node
    node: String,
    /// approve, reject, push-back or note
    #[arg(value_parser = word::<Stance>)]
    verdict: Stance,
    /// Why; needed except to approve
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// The reviewer's name, if the store's owner reviews without --as
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Makes a retry safe: the same annotation with the same key is sealed once
    #[arg(long)]
    key: Option<String>,
}

impl Review {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { target, node, verdict, note, by, key } = self;
        let reply = ops::annotate(
            &context.session()?,
            ops::AnnotateRequest { id: target, node, verdict, note, by, key },
        )?;
        let text = format!(
            "Recorded {verdict} on {} of {}, as {}.",
            reply.annotation.node,
            reply.judgment.short(),
            reply.id.short()
        );
        Ok(Reply::new(reply, text))
    }
}

#[derive(clap::Args)]
pub struct Diff {
    /// One record, or the earlier and the later: each an id, a case's name or a file
    #[arg(required = true, num_args = 1..=2, value_name = "RECORD")]
    targets: Vec<String>,
}

impl Diff {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let mut sides =
            self.targets.iter().map(|it| file_or_name(it)).collect::<Result<Vec<_>>>()?;
        let request = ops::CompareJudgmentsRequest {
            id: sides.pop().unwrap_or_default(),
            against: sides.pop(),
        };
        let reply = ops::compare_judgments(&context.session()?, request)?;
        Ok(Reply::new(&reply, report::answers(&reply) + &report::diff(&reply.diff)))
    }
}

/// The record in a file, or else the name of a sealed one.
fn file_or_name(target: &str) -> Result<Value> {
    if Path::new(target).is_file() { read_json(target.as_ref()) } else { Ok(target.into()) }
}

#[derive(clap::Args)]
pub struct Query {
    /// fact, standard, interpretation, threshold, alternative, conclusion or open-question
    #[arg(long = "type", value_name = "TYPE", value_parser = word::<Kind>)]
    kind: Option<Kind>,
    /// Confidence below this, from 0 to 1
    #[arg(long, value_name = "CONFIDENCE")]
    below: Option<f64>,
    /// Resting on this paragraph or source
    #[arg(long, value_name = "ADDRESS")]
    standard: Option<String>,
    /// With a challenge that is surviving (unanswered or escalated), defended or extended
    #[arg(long, value_name = "STATE", value_parser = word::<ChallengeState>)]
    challenge: Option<ChallengeState>,
    /// With a reviewer's objection that is still open
    #[arg(long)]
    objected: bool,
    /// Also search judgments that have since been regenerated
    #[arg(long)]
    all: bool,
}

impl Query {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { kind, below, standard, challenge, objected, all } = self;
        let reply = ops::judgment_nodes(
            &context.session()?,
            ops::NodesRequest { kind, below, standard, challenge, objected, all },
        )?;
        let rows = Vec::from_iter(reply.nodes.iter().map(|it| {
            let confidence = it.node.confidence.iter().map(ToString::to_string).collect();
            let (id, kind) = (style::bold(&it.node.id), it.node.kind.to_string());
            let gist = style::excerpt(it.node.gist(), GIST_CHARS);
            vec![style::dim(it.judgment.short()), it.case.clone(), id, kind, confidence, gist]
        }));
        let text = style::columns(&rows) + &style::count(rows.len(), "node") + ".";
        Ok(Reply::new(reply, text))
    }
}

pub fn conflicts(context: &Context) -> Result<Reply> {
    let reply = ops::conflicts(&context.session()?, NoArguments {})?;
    let mut text = String::new();
    for conflict in &reply.conflicts {
        let rows = Vec::from_iter(conflict.conclusions.iter().map(|it| {
            let decision = style::bold(it.node.decision.as_deref().unwrap_or_default());
            let words = style::excerpt(&it.node.text, GIST_CHARS);
            vec![
                style::dim(it.judgment.short()),
                it.case.clone(),
                it.node.id.clone(),
                decision,
                words,
            ]
        }));
        text += &format!(
            "{}\n{}",
            style::bold(&conflict.paragraph),
            style::indent(&style::columns(&rows), 2)
        );
    }
    text += &(style::count(reply.conflicts.len(), "conflict") + ".");
    Ok(Reply::new(reply, text))
}

#[derive(clap::Args)]
pub struct Reviewers {
    /// How many approvals without an objection it takes to be flagged
    #[arg(long, value_name = "N", default_value_t = 5)]
    min: usize,
}

impl Reviewers {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply =
            ops::reviewers(&context.session()?, ops::ReviewersRequest { min: Some(self.min) })?;
        let heads =
            ["reviewer", "judgments", "approved", "rejected", "pushed back", "notes", "disputed"];
        let mut rows = vec![heads.map(style::bold).to_vec()];
        rows.extend(reply.reviewers.iter().map(|it| {
            let counts =
                [it.judgments, it.approved, it.rejected, it.pushed_back, it.notes, it.disputed];
            let flag = it.approves_everything.then(|| style::yellow("approves everything"));
            [it.reviewer.clone()]
                .into_iter()
                .chain(counts.map(|n| n.to_string()))
                .chain(flag)
                .collect()
        }));
        Ok(Reply::new(reply, style::columns(&rows)))
    }
}
