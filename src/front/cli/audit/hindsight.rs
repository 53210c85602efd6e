//! `hindsight`: three columns for every read, and the outcome under each.

use super::verdict;
use crate::{
    front::cli::{Context, Reply, diff, style},
    model::Result,
    ops::{
        self,
        parts::{Asked, Diff, Seen, Three, Verdict, plain_json},
    },
};

#[derive(clap::Args)]
pub struct Hindsight {
    /// A decision's id, or its first digits
    id: String,
}

impl Hindsight {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let found = ops::hindsight(&context.session()?, ops::DecisionRequest { id: self.id })?;
        let titles = ["", "Used", "Published by then", "Known now"];
        let mut rows = vec![titles.map(style::bold).to_vec()];
        let mut redlines = String::new();
        for Asked { asked, search, seen: Three { used, knowable, now }, .. } in &found.reads {
            let asked = style::excerpt(
                &if *search { format!("search {asked:?}") } else { asked.clone() },
                40,
            );
            let later = |seen: &Seen| {
                if seen.differs { style::yellow(cell(seen)) } else { style::dim("the same") }
            };
            rows.push(vec![asked.clone(), cell(used), later(knowable), later(now)]);
            let steps =
                [("published, not yet loaded", used, knowable), ("published since", knowable, now)];
            for (title, old, new) in
                steps.into_iter().filter(|(_, old, new)| old.differs || new.differs)
            {
                let changes = Diff::between(&old.passages, &new.passages);
                if !changes.is_empty() {
                    let heading = style::bold(format!("{asked}: {title}"));
                    redlines +=
                        &format!("\n{heading}\n{}", style::indent(&diff::show(&changes), 2));
                }
            }
        }
        let Three { used, knowable, now } = &found.outcomes;
        let sides = [used, knowable, now];
        rows.push([style::bold("Outcome")].into_iter().chain(sides.map(verdict)).collect());
        for name in used.values.keys() {
            let value = |side: &Verdict| {
                style::excerpt(&side.values.get(name).map_or("-".into(), plain_json), 30)
            };
            rows.push([format!("  {name}")].into_iter().chain(sides.map(value)).collect());
        }
        let (id, name) = (style::bold(found.id.short()), &found.playbook);
        let heading = format!(
            "{id}  {name}, decided {}, as known {}",
            found.decided.date(),
            found.known.date()
        );
        let caveat =
            found.caveat.as_ref().map(|why| style::yellow(format!("\nNeeds review: {why}.\n")));
        let text = format!(
            "{heading}\n\n{}{}{redlines}",
            style::columns(&rows),
            caveat.unwrap_or_default()
        );
        Ok(Reply::new(&found, text))
    }
}

/// Names a state of the evidence by its latest passage.
fn cell(seen: &Seen) -> String {
    match seen.passages.iter().max_by_key(|passage| (passage.published, passage.commit)) {
        None => "nothing".into(),
        Some(latest) => {
            let edition = latest.edition.as_ref().map(|name| format!("edition {name}, "));
            format!("{}published {}", edition.unwrap_or_default(), latest.published.date())
        }
    }
}
