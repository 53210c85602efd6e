//! `impact`: the decisions that changes touch, for real or in a trial.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use super::{
    decisions::{Paging, Which, more},
    inputs, standing, verdict,
};
use crate::{
    front::cli::{self, Context, Reply, load, style},
    model::{Error, Result},
    ops::{
        self,
        parts::{Affected, How, Outcome, Playbook, Reliance, Total, Touch, word, write_whole},
    },
};

/// Which of the decisions that changes touch. `close` takes the same flags.
#[derive(clap::Args)]
pub struct Matching {
    /// Only what this commit changed
    #[arg(long, value_name = "N")]
    commit: Option<u64>,
    /// Only decisions with this outcome: changed, needs_review or same
    #[arg(long, value_parser = cli::word::<Outcome>)]
    outcome: Vec<Outcome>,
    /// Only decisions reached in this way: cited, missed, derived or context
    #[arg(long, value_parser = cli::word::<How>)]
    how: Vec<How>,
    /// Only those whose disposition or decision differs
    #[arg(long)]
    flipped: bool,
    /// Only the rest, in which at most a value or the wording differs
    #[arg(long, conflicts_with = "flipped")]
    not_flipped: bool,
    #[command(flatten)]
    pub which: Which,
}

impl Matching {
    pub fn request(self, address: Option<String>) -> Result<ops::Matching> {
        let Self { commit, outcome, how, flipped, not_flipped, which } = self;
        let flipped = (flipped || not_flipped).then_some(flipped);
        Ok(ops::Matching { address, commit, outcome, how, flipped, which: which.request()? })
    }
}

#[derive(clap::Args)]
pub struct Impact {
    /// Only changes at or beneath this address. --valid keeps only reads that asked about that day
    address: Option<String>,
    /// Only decisions that nobody has closed, or that a further change has reopened
    #[arg(long)]
    open: bool,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    paging: Paging,
    /// Write the list as a spreadsheet
    #[arg(long, value_name = "FILE", conflicts_with_all = ["limit", "offset"])]
    csv: Option<PathBuf>,
    /// Write the whole case to a new directory, or to one NAME.tar.gz: list, closings and every run
    #[arg(long, value_name = "DIR", conflicts_with_all = ["what_if", "limit", "offset"])]
    export: Option<PathBuf>,
    /// Sign the case with this private key
    #[arg(long, value_name = "KEY", requires = "export")]
    sign: Option<PathBuf>,
    /// Total this value, besides the amounts that each playbook names
    #[arg(long, value_name = "NAME")]
    amount: Vec<String>,
    /// Try files as `load` takes them, or a playbook (.toml), and write nothing
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "What if")]
    what_if: Vec<PathBuf>,
    /// Try a notice as `amend` takes it, and write nothing
    #[arg(long, value_name = "FILE", requires = "source", conflicts_with_all = ["what_if", "export"], help_heading = "What if")]
    what_if_notice: Option<PathBuf>,
    #[command(flatten, next_help_heading = "What if")]
    source: load::Source,
}

impl Impact {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let is_trial = !self.what_if.is_empty() || self.what_if_notice.is_some();
        let is_playbook =
            |file: &PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        let (playbooks, files): (Vec<_>, Vec<_>) = self.what_if.into_iter().partition(is_playbook);
        if playbooks.len() > 1 {
            return Err(Error::input("--what-if tries one playbook at a time"));
        }
        if files.is_empty() && self.what_if_notice.is_none() && self.source.names_an_edition() {
            return Err(Error::input("--source describes a file given to --what-if")
                .with_hint("to trace the changes to a source, name it: knowable impact SOURCE"));
        }
        let ops::Matching { address, commit, outcome, how, flipped, which } =
            self.matching.request(self.address)?;
        let request = ops::ImpactRequest {
            address,
            commit,
            open: self.open,
            outcome,
            how,
            flipped,
            which,
            paging: self.paging.into(),
            amount: self.amount,
            what_if_notice: self.what_if_notice.map(|file| self.source.amendment(file)),
            what_if: (!files.is_empty()).then(|| self.source.evidence(files)).transpose()?,
            what_if_playbook: playbooks.first().map(Playbook::read).transpose()?.map(Into::into),
        };
        let session = context.session()?;
        let found = ops::impact(&load::with_spinner(session.clone()), request)?;
        let mut reply = Reply::new(&found, show(&found));
        if let Some(dir) = &self.export {
            found.export_case(
                &session,
                &style::render(&reply.text, false),
                dir,
                self.sign.as_deref(),
            )?;
            reply.text += &format!("The case is in {}.\n", dir.display());
            reply.json["case_dir"] = dir.display().to_string().into();
        }
        if let Some(file) = &self.csv {
            write_whole(file, &found.to_csv())?;
        }
        if is_trial {
            reply.text += "This was a trial: nothing was written to the store.";
        }
        Ok(reply)
    }
}

fn show(found: &ops::ImpactReply) -> String {
    let ops::ImpactReply { manifests: affected, causes, totals, counts, page, .. } = found;
    if page.total == 0 {
        return "No decision is affected.\n".into();
    }
    let mut text = String::new();
    let mut shown = BTreeSet::new();
    let causes =
        BTreeMap::from_iter(causes.iter().enumerate().map(|(rank, it)| (&it.address, (rank, it))));
    let mut changes = Vec::from_iter(affected.iter().flat_map(|entry| &entry.changes));
    changes.sort_by_key(|touch| causes[&touch.address].0);
    for Touch { address, before, after, was, .. } in changes {
        let hashes = [before, after].map(|side| side.as_ref().map(|passage| passage.hash));
        if !shown.insert((address, hashes)) {
            continue;
        }
        let (mark, body) = match [before, after].map(|side| side.as_ref().map(style::body)) {
            [Some(old), Some(new)] if old == new && was.is_some() => {
                ("moved", "Its words are the same.".into())
            }
            [Some(old), Some(new)] if old == new => ("restated", "Its pins differ.".into()),
            [Some(old), Some(new)] => ("changed", style::redline(&old, &new)),
            [None, new] => ("added", style::green(style::excerpt(&new.unwrap_or_default(), 300))),
            [Some(old), None] => ("removed", style::red(style::excerpt(&old, 300))),
        };
        let when = after.as_ref().map(|new| {
            let by = new.edition.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
            format!("{by}, published {}, commit {}", new.published.date(), new.commit)
        });
        let was = was.as_ref().map(|it| format!(" (was {it})")).unwrap_or_default();
        let reach = style::count(causes[address].1.decisions, "decision");
        let heading = format!(
            "{}{was}  {mark}{}; it reaches {reach}",
            style::bold(address),
            when.unwrap_or_default()
        );
        text += &format!("{heading}\n{}\n", style::indent(&body, 4));
    }
    let mut by_urgency: Vec<_> = affected.iter().collect();
    by_urgency.sort_by_key(|entry| {
        (entry.outcome, entry.changes.first().map(|it| causes[&it.address].0))
    });
    text.extend(by_urgency.into_iter().map(show_entry));

    text += &format!(
        "\n{} affected: {} changed, {} for review, {} the same; {} open.\n",
        style::count(page.total, "decision"),
        counts.changed,
        counts.needs_review,
        counts.same,
        counts.open,
    );
    if counts.flipped > 0 {
        text += &format!("  {} with another disposition or decision\n", counts.flipped);
    }
    for Total { playbook, value, decisions, before, after, difference } in totals {
        let over = style::count(*decisions, "decision");
        text += &format!(
            "  {playbook} {value}: {before} -> {after}, a difference of {difference} over {over}\n"
        );
    }
    text + more(*page, affected.len()).trim_start()
}

pub fn show_entry(entry: &Affected) -> String {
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
        let last = touch.why.as_deref().unwrap_or(touch.address.as_str());
        let steps: Vec<_> = touch.via().iter().map(String::as_str).chain([last]).collect();
        let reliance = match touch.reliance {
            Some(Reliance::Cited) => " (the answer cites it)",
            Some(Reliance::Retrieved) => " (only retrieved)",
            None => "",
        };
        lines.push(format!("{} {}{reliance}", word(touch.how), steps.join(" -> ")));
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
    format!(
        "{id}  {outcome}  {} {input}  {}\n{}",
        entry.playbook,
        standing(entry.standing),
        style::indent(&lines.join("\n"), 4)
    )
}
