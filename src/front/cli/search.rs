//! `search`, for one query or a file of them.

use std::path::PathBuf;

use super::{Context, Reply, style};
use crate::{
    model::Result,
    ops::{
        self, SearchReply,
        parts::{read_text, snippet},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Words, and "quoted phrases" that must match
    #[arg(value_name = "QUERY", required_unless_present = "batch", allow_hyphen_values = true)]
    query: Option<String>,
    /// More words of the query
    #[arg(hide = true)]
    more: Vec<String>,
    /// A file with a query on each line
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    batch: Option<PathBuf>,
    /// How many hits
    #[arg(long, value_name = "K", default_value_t = 10)]
    top: usize,
    /// Only hits from this source
    #[arg(long)]
    source: Option<String>,
    /// Only hits whose data has this value
    #[arg(long = "where", value_name = "FIELD=VALUE")]
    fields: Vec<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let fields = ops::assignments(&self.fields, true).map_err(|it| it.at_option("where"))?;
        let session = context.session()?.pinned()?;
        let day = session.sight()?.valid.date();
        let search = |query: &str| {
            let (source, fields) = (self.source.clone(), fields.clone());
            ops::search(
                &session,
                ops::SearchRequest { query: query.into(), top: Some(self.top), source, fields },
            )
        };
        let Some(file) = &self.batch else {
            let words = Vec::from_iter(self.query.iter().chain(&self.more).map(String::as_str));
            let reply = search(&words.join(" "))?;
            return Ok(Reply::new(&reply, show(&reply, &day)));
        };
        let replies =
            read_text(file)?.trim_end().lines().map(search).collect::<Result<Vec<_>>>()?;
        let shown = replies.iter().filter(|_| !context.json);
        let text = shown.map(|it| {
            format!("{}\n{}\n", style::bold(&it.query), style::indent(&show(it, &day), 2))
        });
        Ok(Reply::new(&replies, String::from_iter(text)))
    }
}

fn show(reply: &SearchReply, day: &str) -> String {
    if reply.hits.is_empty() {
        return format!("Nothing in force on {day} matches.");
    }
    let lines = reply.hits.iter().map(|it| {
        let passage = &it.hit.passage;
        let body = passage.text.clone().unwrap_or_else(|| style::body(passage));
        let marked = snippet(&body, &reply.query, |word| style::yellow(word));
        let score = style::dim(format!("{:.2}", it.hit.score));
        format!("{}  {score}\n  {marked}\n", style::bold(&passage.address))
    });
    lines.collect()
}
