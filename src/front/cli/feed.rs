//! `changes` and `watch`: keeping up with the store.

use std::io::{self, Write};

use super::{Context, Reply, audit, output, style};
use crate::{
    model::Result,
    ops::{
        self,
        parts::{ChangeKind, word},
    },
};

/// How long one request of `--follow` waits before it is made again.
const FOLLOW_SECONDS: f64 = 3600.0;

#[derive(clap::Args)]
struct Waiting {
    /// If there is nothing new, wait up to this long for something
    #[arg(long, value_name = "SECONDS")]
    wait: Option<f64>,
    /// Keep printing what is new until stopped; with --json, one document on each line
    #[arg(long, conflicts_with = "wait")]
    follow: bool,
}

impl Waiting {
    /// `ask` is given the time to wait, and says whether its reply holds any news.
    fn run(
        &self,
        context: &Context,
        mut ask: impl FnMut(Option<f64>) -> Result<(Reply, bool)>,
    ) -> Result<Reply> {
        let (mut reply, _) = ask(self.wait)?;
        if !self.follow {
            return Ok(reply);
        }
        loop {
            output::warn(&reply);
            let printed = match context.json {
                true => writeln!(io::stdout().lock(), "{}", reply.json),
                false => output::say(&reply.text),
            };
            // Whoever was reading has gone.
            if printed.is_err() {
                return Ok(Reply::told());
            }
            reply = loop {
                if let (reply, true) = ask(Some(FOLLOW_SECONDS))? {
                    break reply;
                }
            };
        }
    }
}

#[derive(clap::Args)]
pub struct Changes {
    /// Only what lies at or beneath this address
    address: Option<String>,
    /// Go on from the cursor of the last reply [default: from nothing]
    #[arg(long, conflicts_with = "since")]
    cursor: Option<String>,
    /// Start from the store as it was after this commit
    #[arg(long, value_name = "N")]
    since: Option<u64>,
    /// The most addresses in one reply [default: 1000]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    waiting: Waiting,
}

impl Changes {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { address, cursor, since, limit, waiting } = self;
        let session = context.session()?;
        let mut request = ops::ChangesRequest { cursor, since, address, limit, wait: None };
        waiting.run(context, |wait| {
            let reply = ops::changes(&session, ops::ChangesRequest { wait, ..request.clone() })?;
            let cursor = Some(reply.cursor.clone());
            request = ops::ChangesRequest { cursor, limit, ..Default::default() };
            Ok((Reply::new(&reply, show(&reply)), !reply.changes.is_empty()))
        })
    }
}

fn show(reply: &ops::ChangesReply) -> String {
    let rows = Vec::from_iter(reply.changes.iter().map(|change| {
        let kind = match change.kind {
            ChangeKind::Started => style::green(word(change.kind)),
            ChangeKind::Changed => style::yellow(word(change.kind)),
            ChangeKind::Ended | ChangeKind::Erased => style::red(word(change.kind)),
        };
        let text = change.passage.as_ref().map(|it| style::excerpt(&style::body(it), 70));
        vec![kind, change.address.to_string(), text.unwrap_or_default()]
    }));
    format!(
        "{}{} up to commit {}{}. Go on with --cursor {}",
        style::columns(&rows),
        style::count(rows.len(), "change"),
        reply.at_commit,
        if reply.more { ", and there are more" } else { "" },
        reply.cursor
    )
}

#[derive(clap::Args)]
pub struct Watch {
    /// Only changes at or beneath this address
    address: Option<String>,
    /// Only what is new after this commit [default: the latest]
    #[arg(long, value_name = "N")]
    since: Option<u64>,
    /// Only decisions of the playbook or pipeline with this name
    #[arg(long, value_name = "NAME")]
    playbook: Option<String>,
    #[command(flatten)]
    waiting: Waiting,
}

impl Watch {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { address, since, playbook, waiting } = self;
        let session = context.session()?;
        let mut request = ops::WatchRequest { since, address, playbook, wait: None };
        waiting.run(context, |wait| {
            let reply = ops::watch(&session, ops::WatchRequest { wait, ..request.clone() })?;
            request.since = Some(reply.at_commit);
            let text = format!(
                "{}{} newly affected. Go on with --since {}",
                String::from_iter(reply.manifests.iter().map(audit::show_entry)),
                style::count(reply.manifests.len(), "decision"),
                reply.at_commit
            );
            Ok((Reply::new(&reply, text), !reply.manifests.is_empty()))
        })
    }
}
