//! `diff`: one source or paragraph, read twice.

use std::path::PathBuf;

use serde_json::json;

use super::{Context, Reply, style};
use crate::{
    ingest,
    model::{Address, Error, Passage, Result},
    store::{Changed, Diff, Moved, View},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("start").required(true).multiple(true))]
pub struct Args {
    /// A source, or an address within one
    source: String,
    /// The earlier valid time [default: --valid]
    #[arg(long, value_name = "DATE", group = "start")]
    from: Option<String>,
    /// The later valid time [default: --valid]
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// The earlier side as known then [default: --known]
    #[arg(long, value_name = "TIME", group = "start")]
    from_known: Option<String>,
    /// The later side as known then [default: --known]
    #[arg(long, value_name = "TIME")]
    to_known: Option<String>,
    /// The earlier side as the edition of this name stated it
    #[arg(long, value_name = "NAME", group = "start", conflicts_with = "from")]
    from_edition: Option<String>,
    /// The later side as the edition of this name stated it
    #[arg(long, value_name = "NAME", conflicts_with = "to")]
    to_edition: Option<String>,
    /// The publisher's table of old and new numbers
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open()?;
        let side = |flag: &str, valid, known, edition: &Option<String>| {
            let mut as_of = context.as_of()?;
            if let Some(valid) = context.moment(flag, valid)? {
                as_of = as_of.valid(valid.start());
            }
            if let Some(known) = context.moment(&format!("{flag}-known"), known)? {
                as_of = as_of.known(known.last());
            }
            let view = store.view(context.reader(), as_of)?;
            let passages = match edition {
                Some(edition) => view.get_edition(&self.source, edition)?.0,
                None => view.get(&self.source, view.valid())?,
            };
            match edition.as_ref().filter(|_| passages.is_empty()) {
                Some(name) => {
                    Err(Error::input(format!("no edition named {name} has {}", self.source))
                        .with_hint("`knowable ls` lists the editions"))
                }
                None => Ok((view, passages)),
            }
        };
        let old = side("--from", &self.from, &self.from_known, &self.from_edition)?;
        let new = side("--to", &self.to, &self.to_known, &self.to_edition)?;
        let (mut map, mut warnings) = (Vec::new(), Vec::new());
        if let Some(file) = &self.map {
            let pairs = ingest::read_mapping(file)?;
            for (from, to) in &pairs {
                map.extend(mapped(&old, from)?.zip(mapped(&new, to)?));
            }
            warnings.extend((map.len() < pairs.len()).then(|| {
                let unused = pairs.len() - map.len();
                format!(
                    "{unused} of the map's {} pairs name a paragraph that is not there",
                    pairs.len()
                )
            }));
        }
        if old.1.is_empty() && new.1.is_empty() {
            warnings.push(format!("nothing is in force at {} on either side", self.source));
        }
        let diff = Diff::mapped(&old.1, &new.1, &map);
        let Diff { added, removed, changed, moved } = &diff;
        let summary = format!(
            "{} added, {} removed, {} changed, {} moved.",
            added.len(),
            removed.len(),
            changed.len(),
            moved.len()
        );
        Ok(Reply::new(json!(diff), show(&diff) + &summary).warn(warnings))
    }
}

/// The address that a map's id means on one side.
fn mapped((view, passages): &(View, Vec<Passage>), id: &str) -> Result<Option<Address>> {
    let Some(first) = passages.first() else { return Ok(None) };
    let citation = format!("{}#{id}", first.address.source());
    let address = view.resolve(&citation, first.valid_from)?.single(&citation).unwrap_or(None);
    Ok(address.filter(|address| passages.iter().any(|passage| passage.address == *address)))
}

/// Each difference under its address, with changed words marked.
pub fn show(diff: &Diff) -> String {
    let redline = |before, after| style::redline(&style::body(before), &style::body(after));
    let entry = |heading: String, body: &str| format!("{heading}\n{}", style::indent(body, 4));
    let mut text = String::new();
    for Changed { address, before, after } in &diff.changed {
        text += &entry(style::yellow(format!("~ {address}")), &redline(before, after));
    }
    for Moved { from, to, reworded, before, after } in &diff.moved {
        let body = if *reworded { redline(before, after) } else { String::new() };
        text += &entry(style::yellow(format!("> {from} -> {to}")), &body);
    }
    for passage in &diff.added {
        let body = style::excerpt(&style::body(passage), 300);
        text += &entry(style::green(format!("+ {}", passage.address)), &body);
    }
    for passage in &diff.removed {
        let body = style::excerpt(&style::body(passage), 300);
        text += &entry(style::red(format!("- {}", passage.address)), &body);
    }
    text
}
