//! `get`, and what any read says when nothing is in force.

use super::{Context, Reply, style};
use crate::{
    model::{Address, Passage, Result, Span},
    ops::{self, Miss},
};

#[derive(clap::Args)]
pub struct Args {
    /// An address or a citation, such as 'GDPR#37(1)(c)' or 'GDPR Art. 37(1)(c)'
    #[arg(required = true, value_name = "ADDRESS")]
    words: Vec<String>,
    /// Read what the edition of this name said, in force or not
    #[arg(long, value_name = "NAME")]
    edition: Option<String>,
    /// Also read what its publisher marks as ended or not yet started
    #[arg(long, conflicts_with = "edition")]
    out_of_force: bool,
    /// Also give each paragraph's file, with its SHA-256 and the page or line
    #[arg(long, conflicts_with_all = ["edition", "out_of_force"])]
    origins: bool,
    /// Also give its lead-ins, the definitions of its terms, and the text that it refers to
    #[arg(long = "context", conflicts_with_all = ["edition", "out_of_force"])]
    with_context: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { words, edition, out_of_force, origins, with_context } = self;
        get(
            context,
            ops::GetRequest {
                address: words.join(" "),
                edition,
                out_of_force,
                origins,
                context: with_context,
            },
        )
    }
}

pub fn get(context: &Context, request: ops::GetRequest) -> Result<Reply> {
    let edition = request.edition.clone();
    let reply = ops::get(&context.session()?, request)?;
    let text = match (&reply.miss, edition) {
        (Some(miss), Some(_)) => format!("{}. `knowable ls` lists editions.", miss.why),
        (Some(miss), None) => told(miss),
        (None, Some(name)) if reply.in_force == Some(false) => {
            style::yellow(format!("Edition {name} is not the one in force.\n"))
                + &show(&reply.passages)
        }
        (None, _) => show(&reply.passages) + &in_context(&reply.context) + &origins(&reply.origins),
    };
    Ok(Reply::new(&reply, text).yes_if(!reply.passages.is_empty()))
}

fn in_context(context: &[ops::InContext]) -> String {
    let entry = |it: &ops::InContext| {
        format!(
            "\n{}  {}\n{}",
            style::bold(&it.passage.address),
            style::dim(&it.why),
            style::indent(&style::body(&it.passage), 2)
        )
    };
    context.iter().map(entry).collect()
}

fn origins(origins: &[ops::Provenance]) -> String {
    let mut text = String::new();
    for file in origins.chunk_by(|one, next| one.sha256 == next.sha256) {
        text += &format!("\nFrom {}, SHA-256 {}\n", file[0].file, file[0].sha256);
        for origin in file {
            let page = origin.page.map(|page| format!("page {page}"));
            let place = page.or(origin.line.map(|line| format!("line {line}")));
            text.extend(place.map(|place| format!("  {}: {place}\n", origin.address)));
        }
    }
    text
}

/// Each passage under its address, with its provenance wherever that differs from the last.
fn show(passages: &[Passage]) -> String {
    let (mut text, mut last) = (String::new(), String::new());
    for passage in passages {
        let provenance = style::provenance(passage);
        text += &style::bold(&passage.address);
        if provenance != last {
            text += &format!("  {}", style::dim(&provenance));
        }
        text += &format!("\n{}\n", style::indent(&style::body(passage), 2));
        last = provenance;
    }
    text
}

/// The negative answer for a citation with nothing in force: the nearest versions, or near matches.
pub fn told(miss: &Miss) -> String {
    let mut text = format!("{}.\n", miss.why);
    if miss.out_of_force {
        text += "  `knowable get --out-of-force` reads its text.\n";
    }
    for it in &miss.nearest {
        let side = if it.later { "Later" } else { "Earlier" };
        let edition =
            it.edition.as_ref().map(|name| format!("edition {name}, ")).unwrap_or_default();
        let span = Span::new(it.valid_from, it.valid_to);
        text += &format!(
            "  {side}: {}, {edition}in force {span}, published {}\n",
            it.address,
            it.published.date()
        );
    }
    if !miss.suggestions.is_empty() {
        let names = Vec::from_iter(miss.suggestions.iter().map(Address::as_str));
        text += &format!("  Did you mean {}?", names.join(", "));
    }
    text
}
