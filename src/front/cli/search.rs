//! `search`, for one query or a file of them.

use std::path::PathBuf;

use super::{Context, Reply, style};
use crate::{
    model::{Error, Result},
    ops::{
        self, SearchReply,
        parts::{read_json, read_text, snippet},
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
    /// Rank by words alone, even where the store has vectors
    #[arg(long)]
    words: bool,
    /// A file with the query's vector as a JSON list, where the store's vectors are your own
    #[arg(long, value_name = "FILE", conflicts_with_all = ["batch", "words"])]
    vector: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let fields = ops::assignments(&self.fields, true).map_err(|it| it.at_option("where"))?;
        let session = context.session()?.pinned()?;
        let day = session.sight()?.valid.date();
        let numbers = |file: &PathBuf| {
            serde_json::from_value(read_json(file)?)
                .map_err(|_| Error::input("a vector is a list of numbers").at(file.display()))
        };
        let vector: Option<Vec<f32>> = self.vector.as_ref().map(numbers).transpose()?;
        let search = |query: &str| {
            let (source, fields) = (self.source.clone(), fields.clone());
            ops::search(
                &session,
                ops::SearchRequest {
                    query: query.into(),
                    top: Some(self.top),
                    source,
                    fields,
                    words: self.words,
                    vector: vector.clone(),
                },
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
    let nearest = reply
        .suggestions
        .iter()
        .map(|it| format!("{} occurs nowhere; did you mean {}?\n", it.word, it.nearest));
    let nearest = String::from_iter(nearest);
    if reply.hits.is_empty() {
        return format!("{nearest}Nothing in force on {day} matches.");
    }
    let lines = reply.hits.iter().map(|it| {
        let passage = &it.hit.passage;
        let body = passage.text.clone().unwrap_or_else(|| style::body(passage));
        let marked = snippet(&body, &reply.query, |word| style::yellow(word));
        let score = style::dim(format!("{:.2}", it.hit.score));
        let headings = Some(it.headings.join(" › ")).filter(|it| !it.is_empty());
        let above = headings
            .iter()
            .chain(&it.lead_in)
            .map(|line| format!("  {}\n", style::dim(style::excerpt(line, 160))));
        format!(
            "{}  {score}\n{}  {marked}\n",
            style::bold(&passage.address),
            String::from_iter(above)
        )
    });
    nearest + &String::from_iter(lines)
}
