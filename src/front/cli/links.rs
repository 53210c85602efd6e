//! `links`, and what a person says of links and moves.

use super::{Context, Reply, context::WhyFlags, get, style};
use crate::{
    model::Result,
    ops::{self, Committed, parts::word},
};

#[derive(clap::Args)]
pub struct Links {
    /// An address or citation
    #[arg(required = true, value_name = "ADDRESS")]
    words: Vec<String>,
}

impl Links {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply =
            ops::links(&context.session()?, ops::LinksRequest { address: self.words.join(" ") })?;
        if let Some(miss) = &reply.miss {
            return Ok(Reply::new(&reply, get::told(miss)).yes_if(false));
        }
        let brief = |words: &str| style::excerpt(words, 80);
        let linked = |links: &[ops::parts::Link]| {
            Vec::from_iter(links.iter().map(|it| {
                vec![format!("{} -> {}", it.from, it.to), word(it.kind), brief(&it.words)]
            }))
        };
        let unresolved = |outside| {
            let own = reply.unresolved.iter().filter(|it| it.outside == outside);
            Vec::from_iter(own.map(|it| vec![it.from.to_string(), brief(&it.words)]))
        };
        let sections = [
            ("Out", linked(&reply.out)),
            ("In", linked(&reply.incoming)),
            ("To instruments that are not loaded", unresolved(true)),
            ("Unresolved", unresolved(false)),
        ];
        let shown = sections.iter().filter(|(_, rows)| !rows.is_empty());
        let text = String::from_iter(shown.map(|(title, rows)| {
            format!("{}\n{}", style::bold(title), style::indent(&style::columns(rows), 2))
        }));
        Ok(Reply::new(&reply, if text.is_empty() { "There are no links.".into() } else { text }))
    }
}

fn recorded(reply: Committed) -> Result<Reply> {
    let text = match reply.written {
        true => format!("Commit {}: recorded for {}.", reply.commit, word(&reply.address)),
        false => "Nothing changed: this is recorded already.".into(),
    };
    Ok(Reply::new(reply, text))
}

#[derive(clap::Args)]
pub struct Link {
    /// The paragraph at which the link starts
    from: String,
    /// The paragraph at which it ends
    to: String,
    /// Say that there is no such link
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    why: WhyFlags,
}

impl Link {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { from, to, remove, why } = self;
        recorded(ops::link(
            &context.session()?,
            ops::LinkRequest { from, to, remove, why: why.into() },
        )?)
    }
}

#[derive(clap::Args)]
pub struct Move {
    /// The paragraph, by its old number
    from: String,
    /// Its new number, or several after a split
    #[arg(required = true)]
    to: Vec<String>,
    /// When the new numbers came into force
    #[arg(long, value_name = "DATE")]
    effective: String,
    /// Say that it did not move there, however alike the words
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    why: WhyFlags,
}

impl Move {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { from, to, effective, remove, why } = self;
        recorded(ops::record_move(
            &context.session()?,
            ops::MoveRequest { from, to, effective, remove, why: why.into() },
        )?)
    }
}
