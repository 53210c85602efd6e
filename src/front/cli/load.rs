//! `load`, and what any commit of evidence says.

use std::{path::PathBuf, time::Duration};

use indicatif::ProgressBar;

use super::{Context, Reply, context::WhyFlags, style};
use crate::{
    model::{Error, Result, words::body},
    ops::{self, Counts, LoadReply},
};

const MAX_DOUBTS_TOLD: usize = 5;

/// What to load. `impact --what-if` takes the same flags.
#[derive(Clone, clap::Args)]
pub struct Source {
    /// The source that the files are one edition of. Without it they hold rows or a plan
    #[arg(long, requires = "effective")]
    source: Option<String>,
    /// When the edition comes into force
    #[arg(long, value_name = "DATE", requires = "source")]
    effective: Option<String>,
    /// The edition's last day in force
    #[arg(long, value_name = "DATE", requires = "source")]
    valid_to: Option<String>,
    /// The publisher's name for the edition
    #[arg(long, value_name = "NAME")]
    edition: Option<String>,
    /// When it became knowable, where the file does not say [default: now]
    #[arg(long, value_name = "TIME")]
    published: Option<String>,
    /// A label that readers need [default: those of the version replaced]
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// State only the paragraphs in the file, and leave the rest as they are
    #[arg(long)]
    partial: bool,
    /// The format, when the content does not show it
    #[arg(long)]
    format: Option<String>,
    /// The column of a table that holds paragraph ids
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// The column of a table that holds the text
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// Keep a sheet as one paragraph that holds it as a table, as for a decision table
    #[arg(long, conflicts_with_all = ["id_column", "text_column"])]
    whole_table: bool,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// A TOML file of corrections to the outline. Later loads of the source keep them
    #[arg(long, value_name = "FILE")]
    overrides: Option<PathBuf>,
    /// Go ahead even though the outline fits the document badly
    #[arg(long)]
    accept_outline: bool,
    /// A TOML file that says how to read the XML. Later loads of the source keep it
    #[arg(long, value_name = "FILE")]
    xml_mapping: Option<PathBuf>,
    /// The publisher's table of the last edition's numbers and this one's
    #[arg(long, value_name = "FILE", requires = "source")]
    map: Option<PathBuf>,
    /// A date as valid_to is the first day not covered, as in SQL exports
    #[arg(long)]
    exclusive_end: bool,
    /// The time zone of the source's days, such as Australia/Sydney. Later loads keep it
    #[arg(long)]
    zone: Option<String>,
}

impl Source {
    pub fn names_an_edition(&self) -> bool {
        self.source.is_some()
    }

    pub fn amendment(&self, file: PathBuf) -> ops::Amendment {
        ops::Amendment {
            files: vec![file],
            source: self.source.clone().unwrap_or_default(),
            effective: self.effective.clone().unwrap_or_default(),
            published: self.published.clone(),
            partial: self.partial,
            ..Default::default()
        }
    }

    pub fn evidence(self, files: Vec<PathBuf>) -> Result<ops::Evidence> {
        let read =
            |file: Option<PathBuf>| file.map(|file| ops::parts::read_text(&file)).transpose();
        Ok(ops::Evidence {
            files,
            source: self.source,
            effective: self.effective,
            valid_to: self.valid_to,
            edition: self.edition,
            published: self.published,
            labels: self.labels,
            partial: self.partial,
            format: self.format,
            id_column: self.id_column,
            whole_table: self.whole_table,
            text_column: self.text_column,
            sheet: self.sheet,
            overrides: read(self.overrides)?,
            accept_outline: self.accept_outline,
            xml_mapping: read(self.xml_mapping)?,
            map: self.map.as_deref().map(ops::parts::read_mapping).transpose()?.unwrap_or_default(),
            exclusive_end: self.exclusive_end,
            zone: self.zone,
            ..Default::default()
        })
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// Files or a folder that make one edition; or files of rows; or a plan
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    source: Source,
    /// Go ahead even though much of the source is removed
    #[arg(long, conflicts_with = "partial")]
    replace: bool,
    /// Show the outline and what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Write the outline beside its text to this file, as a web page
    #[arg(long, value_name = "FILE", requires = "dry_run", requires = "source")]
    outline_page: Option<PathBuf>,
    /// Show the words that an edition would change
    #[arg(long, requires = "dry_run", requires = "source")]
    diff: bool,
    #[command(flatten)]
    why: WhyFlags,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let session = with_spinner(context.session()?);
        let Self { files, source, replace, dry_run, outline_page, diff, why } = self;
        let request = ops::LoadRequest {
            evidence: source.evidence(files)?,
            outline_page: outline_page.is_some(),
            diff,
            replace,
            dry_run,
            why: why.into(),
        };
        let mut reply = ops::load(&session, request)?;
        if let Some((file, page)) = outline_page.zip(reply.outline_page.take()) {
            std::fs::write(&file, page)
                .map_err(|cause| Error::input(cause.to_string()).at(file.display()))?;
        }
        Ok(Reply::new(&reply, text(&reply)))
    }
}

/// A last line that says how many decisions the commit affects.
pub fn affected(reply: &LoadReply) -> String {
    match reply.affected.map(|count| (count, style::count(count, "decision"))) {
        None if reply.written => format!(
            "\nIt may affect many decisions; `knowable impact --commit {}` works out which.",
            reply.commit
        ),
        None => String::new(),
        Some((0, _)) => "\nNo decision is affected.".into(),
        Some((_, some)) if reply.written => {
            format!("\nIt affects {some}; see `knowable impact --commit {}`.", reply.commit)
        }
        Some((_, some)) => {
            format!("\nIt would affect {some}; `knowable impact --what-if` lists them.")
        }
    }
}

pub fn text(reply: &LoadReply) -> String {
    let counts = |Counts { added, changed, removed, moved }| {
        let moved = if moved > 0 { format!(", {moved} moved") } else { String::new() };
        format!("{added} added, {changed} changed, {removed} removed{moved}")
    };
    let mut text = String::from_iter(
        reply.outline.iter().map(|it| style::outline_line(it.depth, &it.address, &it.text)),
    );
    text.extend((!text.is_empty()).then_some('\n'));
    let told = if reply.changes.is_some() { usize::MAX } else { MAX_DOUBTS_TOLD };
    text.extend(
        reply.doubts.iter().take(told).map(|it| format!("Doubt, at {}: {}\n", it.place, it.says)),
    );
    if reply.doubts.len() > told {
        text += &format!("{} more doubts; --dry-run lists them all.\n", reply.doubts.len() - told);
    }
    text.extend(reply.editions.iter().map(|(title, own)| format!("{title}: {}\n", counts(*own))));
    for change in reply.changes.iter().flatten() {
        // The outline has already listed a first edition.
        let added = change.added.iter().filter(|_| change.before > 0 || change.effective.is_none());
        text.extend(added.map(|address| style::green(format!("  + {address}")) + "\n"));
        text.extend(change.changed.iter().map(|at| style::yellow(format!("  ~ {at}")) + "\n"));
        text.extend(change.removed.iter().map(|at| style::red(format!("  - {at}")) + "\n"));
    }
    for it in reply.diff.iter().flat_map(|it| &it.diff.changed) {
        let words = style::redline(&body(&it.before), &body(&it.after));
        text += &format!("{}\n{}", style::bold(&it.address), style::indent(&words, 4));
    }
    for it in reply.disagreements.iter().flatten() {
        let cause = it
            .instruction
            .as_ref()
            .map_or("no notice changed it".into(), |it| format!("ours is by {it}"));
        let words = style::redline(
            it.ours.as_deref().unwrap_or_default(),
            it.theirs.as_deref().unwrap_or_default(),
        );
        text += &format!(
            "The publisher differs at {} ({cause}):\n{}",
            style::bold(&it.address),
            style::indent(&words, 4)
        );
    }
    if reply.disagreements.as_ref().is_some_and(Vec::is_empty) {
        text += "It agrees with the text as the notices left it.\n";
    }
    let mut totals = counts(reply.counts);
    if reply.skipped > 0 {
        totals += &format!("; {} already loaded", reply.skipped);
    }
    text += &match (reply.is_news, reply.written) {
        (false, _) => "Nothing changed: this is already loaded, or would change no answer.".into(),
        (true, false) => format!("Dry run, nothing written: {totals}."),
        (true, true) => format!("Commit {}: {totals}.", reply.commit),
    };
    text + &affected(reply)
}

/// `session`, showing its progress until it is dropped.
pub fn with_spinner(session: ops::Session) -> ops::Session {
    // indicatif draws only on a terminal, and here only once a load has taken a while.
    let spinner = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
    spinner.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    let shown = spinner.downgrade();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(400));
        if let Some(spinner) = shown.upgrade() {
            spinner.set_draw_target(indicatif::ProgressDrawTarget::stderr());
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
    });
    session.with_progress(move |what| spinner.set_message(style::render(what, false)))
}
