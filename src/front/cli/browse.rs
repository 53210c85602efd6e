//! Looking around a store: `ls`, `history`, `log` and `show`.

use serde_json::json;

use super::{Context, Reply, audit, diff, get, style};
use crate::{
    model::{Address, Result},
    shapes,
    store::{CommitSummary, Diff, Period, Revision, SourceSummary, View},
};

#[derive(clap::Args)]
pub struct Ls {
    /// A source or address whose outline to list [default: list the sources]
    address: Option<String>,
    /// How many levels of the outline
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
}

impl Ls {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let view = context.view()?;
        let Some(citation) = &self.address else { return sources(&view) };
        let address = view.resolve(citation, view.valid())?.single(citation)?;
        let outline = address.map(|address| view.outline(&address, view.valid())).transpose()?;
        let Some(outline) = outline.filter(|outline| !outline.is_empty()) else {
            return get::miss(&view, citation);
        };
        let (mut listed, mut text) = (Vec::new(), String::new());
        for (depth, version) in outline.iter().filter(|(at, _)| self.depth.is_none_or(|n| *at < n))
        {
            let passage = view.passage(version)?;
            let body = style::body(&passage);
            let title = style::excerpt(body.lines().next().unwrap_or_default(), 70);
            // Rows can chain parents to any depth, and the spaces would grow with its square.
            let indent = "  ".repeat((*depth).min(32));
            text += &format!("{indent}{}  {title}\n", style::bold(&passage.address));
            listed.push(json!({"address": passage.address, "depth": depth, "title": title}));
        }
        Ok(Reply::new(json!({"passages": listed}), text))
    }
}

fn sources(view: &View) -> Result<Reply> {
    let sources = view.sources(view.valid())?;
    let mut text = String::new();
    for SourceSummary { source, passages, editions } in &sources {
        let passages = style::count(*passages, "passage");
        text += &format!("{}  {passages} in force\n", style::bold(source));
        let rows = editions.iter().map(|edition| {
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
    if sources.is_empty() {
        text = "There are no sources. `knowable load` adds one.".into();
    }
    Ok(Reply::new(json!({"sources": sources}), text))
}

#[derive(clap::Args)]
pub struct History {
    /// An address or citation
    #[arg(required = true, value_name = "ADDRESS")]
    words: Vec<String>,
}

impl History {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (view, citation) = (context.view()?, self.words.join(" "));
        let Some(address) = view.resolve(&citation, view.valid())?.single(&citation)? else {
            let mut reply = get::miss(&view, &citation)?;
            (reply.json["versions"], reply.json["assertions"]) = (json!([]), json!([]));
            return Ok(reply);
        };
        let (periods, revisions) = (view.periods(&address)?, view.revisions(&address)?);
        let mut text = style::bold(&address) + "\n";
        let mut before: &[_] = &[];
        for Period { span, passages, editions } in &periods {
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
        text += &replaced(&address, &revisions);
        Ok(Reply::new(shapes::history(&address, &periods, &revisions), text))
    }
}

/// The versions that a later load has wholly replaced.
fn replaced(address: &Address, revisions: &[Revision]) -> String {
    let gone = revisions.iter().filter(|revision| !revision.stands);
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
        let view = context.view()?;
        let visible =
            (0..=view.pin().commit).rev().filter_map(|n| view.commit_summary(n).transpose());
        let mut commits = visible.take(self.limit.saturating_add(1)).collect::<Result<Vec<_>>>()?;
        let more = commits.len() > self.limit;
        commits.truncate(self.limit);
        let mut text: String = commits.iter().map(show_commit).collect();
        if more {
            text += &style::dim("Earlier commits are left out; raise --limit to see them.");
        }
        Ok(Reply::new(json!({"commits": commits, "more": more}), text))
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
        let view = context.view()?;
        if let Ok(number) = self.object.parse()
            && let Some(summary) = view.commit_summary(number)?
        {
            return Ok(Reply::new(json!(summary), show_commit(&summary)));
        }
        let is_id =
            self.object.len() >= 4 && self.object.bytes().all(|byte| byte.is_ascii_hexdigit());
        match view.record(&self.object)? {
            Some(sealed) => audit::show(&view, sealed),
            None if is_id && view.get(&self.object, view.valid())?.is_empty() => {
                let text = format!("No record has the id {}.", self.object);
                Ok(Reply::new(json!({"found": false}), text).yes_if(false))
            }
            None => get::in_force(&view, &self.object),
        }
    }
}
