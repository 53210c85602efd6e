//! `get`, and what any read says when nothing is in force.

use serde_json::json;

use super::{Context, Reply, style};
use crate::{
    model::{Address, Passage, Result},
    shapes::{Got, Miss},
    store::View,
};

#[derive(clap::Args)]
pub struct Args {
    /// An address or a citation, such as 'GDPR#37(1)(c)' or 'GDPR Art. 37(1)(c)'
    #[arg(required = true, value_name = "ADDRESS")]
    words: Vec<String>,
    /// Read what the edition of this name said, in force or not
    #[arg(long, value_name = "NAME")]
    edition: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (view, citation) = (context.view()?, self.words.join(" "));
        match self.edition {
            Some(edition) => by_edition(&view, &citation, &edition),
            None => in_force(&view, &citation),
        }
    }
}

pub fn in_force(view: &View, citation: &str) -> Result<Reply> {
    let got = Got::new(view, citation)?;
    Ok(match &got {
        Got::Nothing(miss) => Reply::new(got.to_json(), told(view, citation, miss)).yes_if(false),
        Got::Passages(passages, stale) => {
            Reply::new(got.to_json(), show(passages)).warn(stale.iter().map(|address| {
                format!("STALE: the wording of {address} that this was derived from is not in force for this reader; restate it from the day that changed")
            }))
        }
    })
}

fn by_edition(view: &View, citation: &str, edition: &str) -> Result<Reply> {
    let (passages, current) = view.get_edition(citation, edition)?;
    let text = match (passages.is_empty(), current) {
        (true, _) => {
            format!("No edition named {edition} has {citation}. `knowable ls` lists editions.")
        }
        (false, true) => show(&passages),
        (false, false) => {
            let date = view.valid().date();
            style::yellow(format!("Edition {edition} is not the one in force on {date}.\n"))
                + &show(&passages)
        }
    };
    let found = !passages.is_empty();
    Ok(Reply::new(json!({"passages": passages, "in_force": current}), text).yes_if(found))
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
pub fn miss(view: &View, citation: &str) -> Result<Reply> {
    let miss = Miss::new(view, citation)?;
    Ok(Reply::new(miss.to_json(), told(view, citation, &miss)).yes_if(false))
}

fn told(view: &View, citation: &str, Miss { nearest, suggestions, erased }: &Miss) -> String {
    if let Some((address, commit)) = erased {
        return format!("{address} was erased in commit {commit}.");
    }
    let valid = view.valid();
    let mut text = format!("Nothing is in force at {citation} on {}.\n", valid.date());
    for (address, passage) in nearest {
        let side = if passage.valid_from > valid { "Later" } else { "Earlier" };
        text += &format!("  {side}: {address}, {}\n", style::provenance(passage));
    }
    if !suggestions.is_empty() {
        let names: Vec<_> = suggestions.iter().map(Address::as_str).collect();
        text += &format!("  Did you mean {}?", names.join(", "));
    }
    text
}
