//! `search`, for one query or a file of them.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Context, Reply, style};
use crate::{
    ingest,
    model::{Error, Query, Result},
    search::{Hit, snippet},
    shapes,
    store::View,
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
        let Some(file) = &self.batch else {
            let words: Vec<_> = self.query.iter().chain(&self.more).map(String::as_str).collect();
            let (json, text) = self.answer(&context.view()?, &words.join(" "))?;
            return Ok(Reply::new(json, text));
        };
        let (queries, view) = (ingest::read_text(file)?, context.view()?);
        let (mut answers, mut text) = (Vec::new(), String::new());
        for query in queries.trim_end().lines() {
            let (json, hits) = self.answer(&view, query)?;
            answers.push(json);
            text += &format!("{}\n{}\n", style::bold(query), style::indent(&hits, 2));
        }
        Ok(Reply::new(answers.into(), text))
    }

    fn answer(&self, view: &View, words: &str) -> Result<(Value, String)> {
        let mut query = self.source.iter().fold(Query::new(words).top(self.top), Query::source);
        for pair in &self.fields {
            let malformed = || Error::input(format!("--where takes FIELD=VALUE, not {pair:?}"));
            let (field, value) = pair.split_once('=').ok_or_else(malformed)?;
            query = query.field(field, ingest::parse_json(value).unwrap_or_else(|_| value.into()));
        }
        let (mut hits, mut text) = (Vec::new(), String::new());
        for hit in view.search(&query, view.valid())? {
            let Hit { score, passage } = &hit;
            let body = passage.text.clone().unwrap_or_else(|| style::body(passage));
            let marked = snippet(&body, words, |word| style::yellow(word));
            let (address, score) =
                (style::bold(&passage.address), style::dim(format!("{score:.2}")));
            text += &format!("{address}  {score}\n  {marked}\n");
            hits.push(shapes::hit(&hit, words));
        }
        if hits.is_empty() {
            text = format!("Nothing in force on {} matches.", view.valid().date());
        }
        Ok((json!({"query": words, "hits": hits}), text))
    }
}
