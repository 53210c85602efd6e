//! The commands of a reviewer: memos, annotations, diffs and queries.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{examine_file, read_json, report, word, write::Out, write_file};
use crate::{
    decide::judgment::{
        Filter, Standing,
        reasoning::{self, Annotation, Judgment, Kind, Stance, memo},
    },
    front::cli::{Context, Reply, style},
    model::{Error, Result},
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
        if Path::new(&self.target).is_file() {
            let examined = examine_file(context, self.target.as_ref())?;
            if !examined.faults.is_empty() {
                return Ok(report::validated(&examined));
            }
            let unchecked = examined.unchecked.iter().map(|what| format!(" Not checked: {what}."));
            let status = format!("A draft, not sealed.{}", String::from_iter(unchecked));
            let record = &examined.record;
            return self.write(memo::Memo { record, status, transcript: &[], annotations: &[] });
        }
        let view = context.view()?;
        let judged = view.judgment(&self.target)?;
        let annotations = Vec::from_iter(view.annotations(&judged)?.into_iter().map(|(_, it)| it));
        let (status, transcript) =
            (report::status(&view, &judged)?, &judged.body.proceedings.transcript);
        self.write(memo::Memo {
            record: &judged.record,
            status,
            transcript,
            annotations: &annotations,
        })
    }

    fn write(&self, memo: memo::Memo) -> Result<Reply> {
        let extension = self.out.as_ref().and_then(|path| path.extension());
        let html = self.html || extension.is_some_and(|it| it.eq_ignore_ascii_case("html"));
        let memo = if html { memo.html() } else { memo.markdown() };
        let Some(path) = &self.out else { return Ok(Reply::new(json!({"memo": memo}), memo)) };
        write_file(path, &memo)?;
        Ok(Reply::new(json!({"memo": memo}), format!("Wrote {}.", path.display())))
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
        let view = context.view()?;
        self.out.reply(&view.to_answer(&view.judgment(&self.target)?)?)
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
        let reviewer = match (context.reader.clone(), by) {
            (Some(name), None) | (None, Some(name)) => name,
            _ => return Err(Error::input("name the reviewer with either --as or --by")),
        };
        let view = context.view()?;
        let (judged, annotation) =
            (view.judgment(&target)?, Annotation { reviewer, node, verdict, note });
        let id = view.annotate(&judged, &annotation, key.as_deref())?.id;
        let (node, judgment) = (&annotation.node, judged.sealed.id);
        let text =
            format!("Recorded {verdict} on {node} of {}, as {}.", judgment.short(), id.short());
        Ok(Reply::new(json!({"id": id, "judgment": judgment, "annotation": annotation}), text))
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
        let (before, after) = match &self.targets[..] {
            [before, after] => (load(context, before)?.0, load(context, after)?.0),
            targets => {
                let (after, last) = load(context, &targets[0])?;
                let last = last.ok_or_else(|| {
                    Error::input("it is the first judgment of its case")
                        .with_hint("name two records")
                })?;
                (context.view()?.judgment(&last)?.record, after)
            }
        };
        Ok(report::diff(&reasoning::Diff::between(&before, &after)))
    }
}

/// A record, and the name of the judgment that it regenerates.
fn load(context: &Context, target: &str) -> Result<(Judgment, Option<String>)> {
    if !Path::new(target).is_file() {
        let judged = context.view()?.judgment(target)?;
        return Ok((judged.record, judged.body.proceedings.follows.map(|id| id.to_string())));
    }
    let (mut record, faults) = reasoning::parse(&read_json(target.as_ref())?);
    if let Some(fault) = faults.first() {
        return Err(Error::input(fault.to_string()).at(target));
    }
    if record.nodes.iter().any(|node| node.citation().is_some() && node.captured.is_none()) {
        record = examine_file(context, target.as_ref())?.record;
    }
    let case = record.case.clone();
    Ok((record, Some(case)))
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
    #[arg(long, value_name = "STATE", value_parser = word::<Standing>)]
    challenge: Option<Standing>,
    /// Also search judgments that have since been regenerated
    #[arg(long)]
    all: bool,
}

impl Query {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { kind, below, standard, challenge, all } = self;
        if below.is_some_and(|limit| !(0.0..=1.0).contains(&limit)) {
            return Err(Error::input("a confidence is from 0 to 1").at("--below"));
        }
        let found =
            context.view()?.judgment_nodes(&Filter { kind, below, standard, challenge, all })?;
        let rows = Vec::from_iter(found.iter().map(|it| {
            let confidence = it.node.confidence.iter().map(ToString::to_string).collect();
            let (id, kind) = (style::bold(&it.node.id), it.node.kind.to_string());
            let gist = style::excerpt(it.node.gist(), GIST_CHARS);
            vec![style::dim(it.judgment.short()), it.case.clone(), id, kind, confidence, gist]
        }));
        let text = style::columns(&rows) + &style::count(found.len(), "node") + ".";
        Ok(Reply::new(json!({"nodes": found}), text))
    }
}

pub fn conflicts(context: &Context) -> Result<Reply> {
    let (conflicts, mut text) = (context.view()?.conflicts()?, String::new());
    for conflict in &conflicts {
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
    text += &(style::count(conflicts.len(), "conflict") + ".");
    Ok(Reply::new(json!({"conflicts": conflicts}), text))
}

#[derive(clap::Args)]
pub struct Reviewers {
    /// How many approvals without an objection it takes to be flagged
    #[arg(long, value_name = "N", default_value_t = 5)]
    min: usize,
}

impl Reviewers {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reviewers = context.view()?.reviewers(self.min)?;
        let heads =
            ["reviewer", "judgments", "approved", "rejected", "pushed back", "notes", "disputed"];
        let mut rows = vec![heads.map(style::bold).to_vec()];
        rows.extend(reviewers.iter().map(|it| {
            let counts =
                [it.judgments, it.approved, it.rejected, it.pushed_back, it.notes, it.disputed];
            let flag = it.approves_everything.then(|| style::yellow("approves everything"));
            [it.reviewer.clone()]
                .into_iter()
                .chain(counts.map(|n| n.to_string()))
                .chain(flag)
                .collect()
        }));
        Ok(Reply::new(json!({"reviewers": reviewers}), style::columns(&rows)))
    }
}
