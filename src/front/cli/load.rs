//! `load`: from files to a batch, and from the store's receipt to a report.

use std::{path::PathBuf, time::Duration};

use indicatif::ProgressBar;
use serde_json::json;

use super::{Context, Reply, admin::Why, style};
use crate::{
    ingest,
    model::{Address, Edition, Reader, Result},
    shapes::{self, Loading},
    store::{AsOf, Batch, Change, Receipt, Store, View},
};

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
    format: Option<ingest::Format>,
    /// The column of a table that holds paragraph ids
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// The column of a table that holds the text
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// A date as valid_to is the first day not covered, as in SQL exports
    #[arg(long)]
    exclusive_end: bool,
    #[arg(skip)]
    replace: bool,
}

/// Files, read and ready to commit.
pub struct Loaded {
    pub batch: Batch,
    pub warnings: Vec<String>,
    /// The paragraphs of an edition named by flags, each with its depth and its first words.
    outline: Vec<(usize, String, String)>,
}

impl Source {
    pub fn names_an_edition(&self) -> bool {
        self.source.is_some()
    }

    pub fn read(
        &self,
        context: &Context,
        files: &[PathBuf],
        batch: Batch,
        progress: &mut dyn FnMut(&str),
    ) -> Result<Loaded> {
        let options = ingest::Options {
            format: self.format,
            id_column: self.id_column.clone(),
            text_column: self.text_column.clone(),
            sheet: self.sheet.clone(),
            date_order: context.date_order,
            exclusive_end: self.exclusive_end,
        };
        let loading = Loading {
            source: self.source.clone().zip(context.moment("--effective", &self.effective)?),
            valid_to: context.moment("--valid-to", &self.valid_to)?,
            edition: self.edition.clone(),
            published: context.moment("--published", &self.published)?,
            labels: self.labels.clone(),
            partial: self.partial,
            replace: self.replace,
            alone: false,
            options,
        };
        let mut stated = loading.read(files, progress)?;
        let named = stated.editions.first().filter(|_| self.names_an_edition());
        let outline = named.map(outline_of).unwrap_or_default();
        let warnings = std::mem::take(&mut stated.warnings);
        Ok(Loaded { batch: stated.add_to(batch), warnings, outline })
    }
}

fn outline_of(edition: &Edition) -> Vec<(usize, String, String)> {
    let mut depths = std::collections::HashMap::new();
    let mut outline = Vec::new();
    for paragraph in &edition.paragraphs {
        let above = paragraph.parent.as_ref().and_then(|parent| depths.get(parent));
        let depth = above.map_or(0, |depth| depth + 1);
        depths.insert(&paragraph.id, depth);
        let text = style::excerpt(paragraph.content.text.as_deref().unwrap_or_default(), 70);
        outline.push((depth, Address::join(&edition.source, &paragraph.id).into(), text));
    }
    outline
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
    #[command(flatten)]
    why: Why,
}

impl Args {
    pub fn run(mut self, context: &Context) -> Result<Reply> {
        self.source.replace = self.replace;
        let store = context.open_to_write()?;
        // indicatif draws only on a terminal, and here only once a load has taken a while.
        let spinner = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
        let mut progress = |what: &str| spinner.set_message(style::render(what, false));
        spinner.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        let shown = spinner.downgrade();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(400));
            if let Some(spinner) = shown.upgrade() {
                spinner.set_draw_target(indicatif::ProgressDrawTarget::stderr());
                spinner.enable_steady_tick(Duration::from_millis(100));
            }
        });
        let loaded = self.source.read(context, &self.files, self.why.batch(), &mut progress)?;
        progress("comparing with the store");

        let mut reply = commit(&store, loaded.batch, self.dry_run)?;
        if self.dry_run && !loaded.outline.is_empty() {
            let line = |(depth, address, text): &(usize, String, String)| {
                format!("{}{}  {text}\n", "  ".repeat(*depth), style::bold(address))
            };
            reply.text = loaded.outline.iter().map(line).collect::<String>() + "\n" + &reply.text;
            let entry =
                |(depth, address, text)| json!({"address": address, "depth": depth, "text": text});
            reply.json["outline"] = loaded.outline.into_iter().map(entry).collect();
        }
        Ok(reply.warn(loaded.warnings))
    }
}

/// Commits evidence, or only says what that would do, and reports it.
pub fn commit(store: &Store, batch: Batch, dry_run: bool) -> Result<Reply> {
    if dry_run {
        let (receipt, view) = store.imagine(batch, &Reader::owner())?;
        return Ok(with_impact(report(&receipt, true), &receipt, Ok(view)));
    }
    let receipt = store.load(batch)?;
    // The commit stands whatever happens to the index, which a search can do without.
    let _ = store.refresh_index();
    let view = store.view(Reader::owner(), AsOf::pin(receipt.pin.clone()));
    Ok(with_impact(report(&receipt, false), &receipt, view))
}

/// Ends a reply by saying how many decisions the commit affects. The commit stands regardless.
pub fn with_impact(mut reply: Reply, receipt: &Receipt, view: Result<View>) -> Reply {
    let (commit, imagined) = (receipt.pin.commit, view.as_ref().is_ok_and(View::is_imagined));
    let count =
        view.and_then(|view| if receipt.written { view.count_affected(commit) } else { Ok(0) });
    let count = match count {
        Ok(count) => count,
        Err(error) => return reply.warn([format!("its impact could not be traced: {error}")]),
    };
    let decisions = style::count(count, "decision");
    reply.text += &match (count, imagined) {
        (0, _) => "\nNo decision is affected.".into(),
        (_, true) => {
            format!("\nIt would affect {decisions}; `knowable impact --what-if` lists them.")
        }
        (_, false) => format!("\nIt affects {decisions}; see `knowable impact --commit {commit}`."),
    };
    reply.json["affected"] = count.into();
    reply
}

fn report(receipt: &Receipt, dry_run: bool) -> Reply {
    let total = |list: fn(&Change) -> usize| receipt.changes.iter().map(list).sum::<usize>();
    let totals = [total(|c| c.added.len()), total(|c| c.changed.len()), total(|c| c.removed.len())];
    let counts = |[added, changed, removed]: [usize; 3]| {
        format!("{added} added, {changed} changed, {removed} removed")
    };
    let editions = receipt.changes.iter().filter(|change| change.effective.is_some());
    let mut text = String::new();
    for change in editions.clone() {
        let own = [change.added.len(), change.changed.len(), change.removed.len()];
        text += &format!("{}: {}\n", change.title(), counts(own));
    }
    for change in receipt.changes.iter().filter(|_| dry_run) {
        let added = change.added.iter().filter(|_| change.before > 0 || change.effective.is_none());
        text.extend(added.map(|address| style::green(format!("  + {address}")) + "\n"));
        text.extend(change.changed.iter().map(|at| style::yellow(format!("  ~ {at}")) + "\n"));
        text.extend(change.removed.iter().map(|at| style::red(format!("  - {at}")) + "\n"));
    }
    let skipped = match receipt.skipped {
        0 => String::new(),
        skipped => format!("; {skipped} already loaded"),
    };
    text += &match (receipt.written, dry_run) {
        (false, _) => "Nothing changed: this is already loaded, or would change no answer.".into(),
        (true, true) => format!("Dry run, nothing written: {}{skipped}.", counts(totals)),
        (true, false) => format!("Commit {}: {}{skipped}.", receipt.pin.commit, counts(totals)),
    };
    let mut reply = Reply::new(shapes::receipt(receipt, dry_run), text);
    if dry_run {
        reply.json["changes"] = json!(receipt.changes);
    }
    reply.warn(receipt.changes.iter().flat_map(|change| change.warnings(receipt.recorded)))
}
