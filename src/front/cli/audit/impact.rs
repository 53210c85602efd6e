//! `impact`: the decisions that changes touch, for real or in a trial.

use std::{collections::BTreeSet, path::PathBuf};

use serde_json::json;

use super::{decisions::Which, inputs, verdict};
use crate::{
    audit::{self, Affected, How, Outcome, Total, Touch, word},
    front::cli::{Context, Reply, decide, load, style},
    model::{Error, Moment, Result},
    shapes,
    store::{Batch, View},
};

#[derive(clap::Args)]
pub struct Impact {
    /// Only changes at or beneath this address. --valid keeps only reads that asked about that day
    address: Option<String>,
    /// Only what this commit changed
    #[arg(long, value_name = "N")]
    commit: Option<u64>,
    /// Only decisions that nobody has closed, or that a further change has reopened
    #[arg(long)]
    open: bool,
    /// Only decisions with this outcome
    #[arg(long, value_parser = ["changed", "needs_review", "same"])]
    outcome: Vec<String>,
    #[command(flatten)]
    which: Which,
    /// Write the list as a spreadsheet
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write the whole case to a new directory: list, closings and every run directory
    #[arg(long, value_name = "DIR", conflicts_with = "what_if")]
    export: Option<PathBuf>,
    /// Try files as `load` takes them, or a playbook (.toml), and write nothing
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "What if")]
    what_if: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "What if")]
    source: load::Source,
}

impl Impact {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let mut impact = audit::Impact::all();
        impact.decisions = self.which.filter(context)?;
        impact.day = context.moment("--valid", &context.valid)?.map(Moment::start);
        let is_playbook =
            |file: &PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        let (playbooks, files): (Vec<_>, Vec<_>) =
            self.what_if.iter().cloned().partition(is_playbook);
        match playbooks.as_slice() {
            [] => {}
            [file] => impact = impact.what_if(decide::read_playbook(file)?),
            _ => return Err(Error::input("--what-if tries one playbook at a time")),
        }
        let (view, commit, mut warnings) = self.view(context, &files)?;
        impact = commit.into_iter().fold(impact, audit::Impact::commit);
        if self.open {
            impact = impact.open();
        }
        if let Some(typed) = &self.address {
            let address = view.resolve(typed, view.valid())?.single(typed)?;
            warnings.extend(address.is_none().then(|| format!("there is nothing at {typed}")));
            // What a retraction took out no longer resolves, and still has an impact.
            impact = impact.address(address.map_or_else(|| typed.parse(), Ok)?);
        }
        let mut affected = view.impact(impact)?;
        affected
            .retain(|entry| self.outcome.is_empty() || self.outcome.contains(&word(entry.outcome)));

        let totals = audit::totals(&affected);
        let mut text = show(&affected, &totals);
        let mut json = shapes::impact(&affected);
        if let Some(dir) = &self.export {
            view.export_case(&affected, &style::render(&text, false), dir)?;
            text += &format!("The case is in {}.\n", dir.display());
            json["case_dir"] = json!(dir.display().to_string());
        }
        if let Some(file) = &self.csv {
            audit::write_whole(file, &audit::to_csv(&affected))?;
        }
        if !self.what_if.is_empty() {
            text += "This was a trial: nothing was written to the store.";
        }
        Ok(Reply::new(json, text).warn(warnings))
    }

    /// The view to audit, the commit to trace, and any warnings from reading files.
    fn view(
        &self,
        context: &Context,
        files: &[PathBuf],
    ) -> Result<(View, Option<u64>, Vec<String>)> {
        if files.is_empty() {
            if self.source.names_an_edition() {
                return Err(Error::input("--source describes a file given to --what-if")
                    .with_hint(
                        "to trace the changes to a source, name it: knowable impact SOURCE",
                    ));
            }
            return Ok((context.view()?, self.commit, Vec::new()));
        }
        if self.commit.is_some() {
            return Err(Error::input(
                "--commit traces a real commit, and --what-if an imagined one",
            ));
        }
        let store = Context { reader: None, valid: None, ..context.clone() }.open_to_write()?;
        let loaded = self.source.read(context, files, Batch::new(), &mut |_| {})?;
        let (receipt, view) = store.imagine(loaded.batch, &context.reader())?;
        // Commit 0 changed nothing, like a load of what is there already.
        Ok((view, Some(if receipt.written { receipt.pin.commit } else { 0 }), loaded.warnings))
    }
}

fn show(affected: &[Affected], totals: &[Total]) -> String {
    if affected.is_empty() {
        return "No decision is affected.\n".into();
    }
    let mut text = String::new();
    let mut shown = BTreeSet::new();
    for Touch { address, before, after, .. } in affected.iter().flat_map(|entry| &entry.changes) {
        let hashes = [before, after].map(|side| side.as_ref().map(|passage| passage.hash));
        if !shown.insert((address, hashes)) {
            continue;
        }
        let (mark, body) = match [before, after].map(|side| side.as_ref().map(style::body)) {
            [Some(old), Some(new)] if old == new => ("restated", "Its pins differ.".into()),
            [Some(old), Some(new)] => ("changed", style::redline(&old, &new)),
            [None, new] => ("added", style::green(style::excerpt(&new.unwrap_or_default(), 300))),
            [Some(old), None] => ("removed", style::red(style::excerpt(&old, 300))),
        };
        let when = after
            .as_ref()
            .map(|new| format!(", published {}, commit {}", new.published.date(), new.commit));
        let heading = format!("{}  {mark}{}", style::bold(address), when.unwrap_or_default());
        text += &format!("{heading}\n{}\n", style::indent(&body, 4));
    }
    let mut by_urgency: Vec<_> = affected.iter().collect();
    by_urgency.sort_by_key(|entry| entry.outcome);
    text.extend(by_urgency.into_iter().map(show_entry));

    let count = |outcome| affected.iter().filter(|entry| entry.outcome == outcome).count();
    text += &format!(
        "\n{} affected: {} changed, {} for review, {} the same; {} open.\n",
        style::count(affected.len(), "decision"),
        count(Outcome::Changed),
        count(Outcome::NeedsReview),
        count(Outcome::Same),
        affected.iter().filter(|entry| entry.open).count(),
    );
    for Total { playbook, value, decisions, before, after, difference } in totals {
        let over = style::count(*decisions, "decision");
        text += &format!(
            "  {playbook} {value}: {before} -> {after}, a difference of {difference} over {over}\n"
        );
    }
    text
}

fn show_entry(entry: &Affected) -> String {
    let outcome = match entry.outcome {
        Outcome::Changed => style::red("changed"),
        Outcome::NeedsReview => style::yellow("needs review"),
        Outcome::Same => style::green("same"),
    };
    let mut lines = vec![format!("{} -> {}", verdict(&entry.before), verdict(&entry.after))];
    lines.extend(entry.changed_values().iter().map(|line| style::excerpt(line, 120)));
    lines.extend(entry.why.iter().map(|why| format!("why: {why}")));
    lines.extend((entry.how == How::Playbook).then(|| "the new playbook alone does this".into()));
    for touch in &entry.changes {
        let steps: Vec<_> =
            touch.path.iter().map(String::as_str).chain([touch.address.as_str()]).collect();
        lines.push(format!("{} {}", word(touch.how), steps.join(" -> ")));
    }
    for (what, ids) in [("nodes", &entry.nodes), ("conclusions", &entry.conclusions)] {
        lines.extend((!ids.is_empty()).then(|| format!("{what}: {}", ids.join(", "))));
    }
    lines.extend(entry.knowable_then.then(|| {
        style::yellow(
            "knowable then: a change was published and not yet loaded; `hindsight` shows which",
        )
    }));
    if let Some(closing) = entry.closings.last() {
        let reopened = if entry.open { ", and reopened since" } else { "" };
        let (action, day) = (word(closing.action), closing.recorded.date());
        lines.push(style::dim(format!("{action} on {day}{reopened}: {}", closing.reason)));
    }
    let (id, input) = (style::bold(entry.id.short()), inputs(&entry.input));
    format!("{id}  {outcome}  {} {input}\n{}", entry.playbook, style::indent(&lines.join("\n"), 4))
}
