//! Looking around a store: `ls`, `history`, `log` and `show`.

use serde_json::json;

use super::{Context, Reply, audit, diff, get, style};
use crate::{
    model::{Refusal, Result},
    ops::{
        self, HistoryReply, NoArguments,
        parts::{CommitSummary, Descent, Diff, Period, word},
    },
};

#[derive(clap::Args)]
pub struct Ls {
    /// A source or address whose outline to list [default: list the sources]
    address: Option<String>,
    /// How many levels of the outline
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// The outline as the edition of this name had it
    #[arg(long, value_name = "NAME", requires = "address")]
    edition: Option<String>,
}

impl Ls {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Some(address) = self.address else { return sources(context) };
        let reply = ops::outline(
            &context.session()?,
            ops::OutlineRequest { address, depth: self.depth, edition: self.edition },
        )?;
        let lines =
            reply.passages.iter().map(|it| style::outline_line(it.depth, &it.address, &it.title));
        let text = reply.miss.as_ref().map_or_else(|| lines.collect(), get::told);
        Ok(Reply::new(&reply, text).yes_if(reply.miss.is_none()))
    }
}

fn sources(context: &Context) -> Result<Reply> {
    let reply = ops::sources(&context.session()?, NoArguments {})?;
    let mut text = String::new();
    for source in &reply.sources {
        let passages = style::count(source.passages, "passage");
        text += &format!("{}  {passages} in force\n", style::bold(&source.source));
        let rows = source.editions.iter().map(|edition| {
            vec![
                edition.edition.clone().unwrap_or("(unnamed)".into()),
                format!("effective {}", edition.effective.brief()),
                format!("published {}", edition.published.date()),
                format!("commit {}", edition.commit),
                if edition.partial { "partial".into() } else { String::new() },
            ]
        });
        text += &style::indent(&style::columns(&Vec::from_iter(rows)), 2);
    }
    if reply.sources.is_empty() {
        text = "There are no sources. `knowable load` adds one.".into();
    }
    Ok(Reply::new(reply, text))
}

#[derive(clap::Args)]
pub struct History {
    /// An address or citation
    #[arg(required = true, value_name = "ADDRESS")]
    words: Vec<String>,
}

impl History {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply = ops::history(
            &context.session()?,
            ops::HistoryRequest { address: self.words.join(" ") },
        )?;
        if let Some(miss) = &reply.miss {
            return Ok(Reply::new(&reply, get::told(miss)).yes_if(false));
        }
        let mut text = style::bold(word(&reply.address)) + "\n";
        let mut before: &[_] = &[];
        for Period { span, passages, editions } in &reply.periods {
            let named = if editions.is_empty() { "" } else { "  edition " };
            text += &format!("\n{}{named}{}\n", style::bold(span), editions.join(", "));
            let told = match (before, passages.as_slice()) {
                (_, []) => style::dim("not in force"),
                ([], [only]) => style::excerpt(&style::body(only), 300),
                ([], all) => style::count(all.len(), "passage"),
                (before, after) => diff::show(&Diff::between(before, after)),
            };
            text += &style::indent(&told, 2);
            before = passages;
        }
        Ok(Reply::new(&reply, text + &lineage(&reply) + &replaced(&reply)))
    }
}

fn lineage(history: &HistoryReply) -> String {
    let steps = history.lineage.iter().map(|Descent { kind, effective, moved, .. }| {
        let words = match moved.reworded {
            true => style::redline(&style::body(&moved.before), &style::body(&moved.after)),
            false => style::excerpt(&style::body(&moved.after), 100),
        };
        format!(
            "  {}  {} {} to {}\n{}",
            effective.brief(),
            moved.from,
            word(kind),
            moved.to,
            style::indent(&words, 4)
        )
    });
    match String::from_iter(steps) {
        steps if steps.is_empty() => steps,
        steps => format!("\n{}\n{steps}", style::bold("Lineage")),
    }
}

/// The versions that a later load has wholly replaced.
fn replaced(history: &HistoryReply) -> String {
    let address = word(&history.address);
    let gone = history.assertions.iter().filter(|revision| !revision.stands);
    let lines = gone.filter_map(|revision| revision.passage.as_ref()).map(|passage| {
        let edition = passage.edition.as_ref().map(|name| format!("edition {name}, "));
        format!(
            "  {}stated {}, published {}, commit {}\n    {}\n",
            edition.unwrap_or_default(),
            passage.span(),
            passage.published.date(),
            passage.commit,
            style::excerpt(&style::body(passage), 100),
        )
    });
    match lines.collect::<String>() {
        lines if lines.is_empty() => lines,
        lines => format!("\n{}\n{lines}", style::bold(format!("Replaced statements of {address}"))),
    }
}

#[derive(clap::Args)]
pub struct Log {
    /// How many commits
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    limit: usize,
}

impl Log {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let request = ops::LogRequest { limit: Some(self.limit), ..Default::default() };
        let reply = ops::log(&context.session()?, request)?;
        let mut text: String = reply.commits.iter().map(show_commit).collect();
        if reply.more {
            text += &style::dim("Earlier commits are left out; raise --limit to see them.");
        }
        Ok(Reply::new(reply, text))
    }
}

fn show_commit(summary: &CommitSummary) -> String {
    let CommitSummary { commit, recorded, note, retracted, entries, .. } = summary;
    let retracted = if *retracted { style::red("  retracted") } else { String::new() };
    let notes = note.iter().map(|note| format!("note: {note}"));
    let lines: Vec<_> = entries.iter().cloned().chain(notes).collect();
    let heading = style::bold(format!("commit {commit}"));
    format!(
        "{heading}  {}{retracted}\n{}",
        style::dim(recorded),
        style::indent(&lines.join("\n"), 2)
    )
}

#[derive(clap::Args)]
pub struct Show {
    /// A decision's id or its first digits, a commit's number, or an address
    object: String,
}

impl Show {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let session = context.session()?;
        if let Ok(number) = self.object.parse()
            && let [summary] =
                &ops::log(&session, ops::LogRequest { commit: Some(number), ..Default::default() })?
                    .commits[..]
        {
            return Ok(Reply::new(summary, show_commit(summary)));
        }
        match ops::decision(&session, ops::DecisionRequest { id: self.object.clone() }) {
            Err(error) if error.refusal() == Some(Refusal::NotFound) => {}
            found => return found.map(audit::show),
        }
        let is_id = self.object.len() >= 4 && self.object.bytes().all(|it| it.is_ascii_hexdigit());
        match get::get(
            context,
            ops::GetRequest { address: self.object.clone(), ..Default::default() },
        )? {
            reply if is_id && reply.json["passages"] == json!([]) => Ok(Reply::new(
                json!({"found": false}),
                format!("No record has the id {}.", self.object),
            )
            .yes_if(false)),
            reply => Ok(reply),
        }
    }
}
