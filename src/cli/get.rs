//! `get`, and what any read says when nothing is in force.

use serde_json::json;

use super::{Context, Reply, style};
use crate::{
    model::{Address, Found, Passage, Result},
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
    let passages = view.get(citation, view.valid())?;
    if passages.is_empty() {
        let mut reply = miss(view, citation)?;
        reply.json["passages"] = json!([]);
        return Ok(reply);
    }
    let mut stale = Vec::new();
    if passages.iter().any(|passage| !passage.derived_from.is_empty()) {
        stale = view.inquiry().stale(citation)?;
    }
    let warnings = stale.iter().map(|address| {
        format!("STALE: the wording of {address} that this was derived from is not in force for this reader; restate it from the day that changed")
    });
    let json = json!({"passages": passages, "stale": stale});
    Ok(Reply::new(json, show(&passages)).warn(warnings))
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
    let valid = view.valid();
    if let Some((address, commit)) = view.erased_at(citation)?
        && view.versions(&address)?.is_empty()
    {
        let json = json!({"erased": true, "nearest": [], "suggestions": []});
        return Ok(
            Reply::new(json, format!("{address} was erased in commit {commit}.")).yes_if(false)
        );
    }
    let (nearest, suggestions) = match view.resolve(citation, valid)?.single(citation)? {
        Some(address) => (view.nearest(&address, valid)?, Vec::new()),
        None => (Vec::new(), view.suggestions(citation, valid)?),
    };
    let mut text = format!("Nothing is in force at {citation} on {}.\n", valid.date());
    let mut listed = Vec::new();
    for Found { address, passages, .. } in &nearest {
        let Some(passage) = passages.first() else { continue };
        let side = if passage.valid_from > valid { "Later" } else { "Earlier" };
        text += &format!("  {side}: {address}, {}\n", style::provenance(passage));
        let Passage { edition, valid_from, valid_to, published, .. } = passage;
        listed.push(json!({
            "address": address,
            "edition": edition,
            "valid_from": valid_from,
            "valid_to": valid_to,
            "published": published,
        }));
    }
    if !suggestions.is_empty() {
        let names: Vec<_> = suggestions.iter().map(Address::as_str).collect();
        text += &format!("  Did you mean {}?", names.join(", "));
    }
    Ok(Reply::new(json!({"nearest": listed, "suggestions": suggestions}), text).yes_if(false))
}
