//! `rank` and `embed`: how the store ranks its searches.

use std::path::PathBuf;

use super::{Context, Reply, context::WhyFlags, load};
use crate::{
    model::{Result, words::count},
    ops::{self, RankReply},
};

fn told(reply: RankReply) -> Reply {
    let ranking = &reply.ranking;
    let meaning = ranking
        .encoder
        .as_ref()
        .map(|it| format!(", and by meaning with {}", it.model))
        .unwrap_or_default();
    let mut text = if reply.embedded > 0 {
        format!("Embedded {}.\n", count(reply.embedded, "text"))
    } else {
        String::new()
    };
    text += &if reply.written {
        format!("Commit {}: search ranks", reply.commit)
    } else {
        "Nothing changed: search ranks".into()
    };
    text += &format!(" with {} and {}{meaning}.", ranking.analyser, ranking.scorer);
    if reply.lacking > 0 {
        text += &format!(
            "\nTexts with no vector yet: {}. A search by meaning is refused where one is in force.",
            reply.lacking
        );
    }
    Reply::new(&reply, text)
}

#[derive(clap::Args)]
pub struct Rank {
    /// Also stop using meaning. The vectors are kept
    #[arg(long)]
    words: bool,
    #[command(flatten)]
    why: WhyFlags,
}

impl Rank {
    pub fn run(self, context: &Context) -> Result<Reply> {
        ops::rank(&context.session()?, ops::RankRequest { words: self.words, why: self.why.into() })
            .map(told)
    }
}

#[derive(clap::Args)]
pub struct Embed {
    /// A Hugging Face name, such as sentence-transformers/all-MiniLM-L6-v2, or a folder
    model: String,
    /// Your own vectors, as JSON Lines of `hash` or `address`, and `vector`. MODEL then only names them
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    #[command(flatten)]
    why: WhyFlags,
}

impl Embed {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let request = ops::EmbedRequest {
            model: self.model,
            vectors: None,
            file: self.vectors,
            why: self.why.into(),
        };
        let session = load::with_spinner(context.session()?);
        ops::embed(&session, request).map(told)
    }
}
