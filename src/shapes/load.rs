//! From files to a batch, and from a commit to what its writer is told.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{
    ingest::{self, Dated},
    model::{Edition, Instant, Labels, Moment, Result, RowStream},
    store::{Batch, Change, Receipt},
};

/// What a loader says about its files.
#[derive(Clone, Default)]
pub struct Loading {
    /// The source and effective date of an edition. Without them the files hold rows or a plan.
    pub source: Option<(String, Moment)>,
    pub valid_to: Option<Moment>,
    pub edition: Option<String>,
    pub published: Option<Moment>,
    pub labels: Vec<String>,
    pub partial: bool,
    pub replace: bool,
    /// Refuses a plan, which names other files, and reads every row at once, as a server must.
    pub alone: bool,
    pub options: ingest::Options,
}

/// What the files assert.
pub type Stated = Dated;

impl Loading {
    /// `progress` hears the name of each file before it is read.
    pub fn read(&self, files: &[PathBuf], progress: &mut dyn FnMut(&str)) -> Result<Stated> {
        let mut stated = Stated::default();
        if let Some((source, effective)) = &self.source {
            let place = Vec::from_iter(files.iter().map(|file| file.display().to_string()));
            progress(&place.join(", "));
            let ingest::Document { paragraphs, reader, warnings } =
                ingest::read_edition(files, &self.options)?;
            let end = if self.options.exclusive_end { Moment::start } else { Moment::end };
            let (valid_to, place) = (self.valid_to.map(end), Some(place.join(", ")));
            let edition = Edition::new(source, effective.start(), paragraphs);
            stated.editions.push(Edition { reader, valid_to, place, ..edition });
            stated.warnings = warnings;
        } else {
            for file in files {
                if let Some(stream) =
                    (!self.alone).then(|| ingest::stream_rows(file, &self.options)).flatten()
                {
                    stated.streams.push(stream);
                    continue;
                }
                let dated = match self.alone {
                    true => ingest::read_rows(file, &self.options)?,
                    false => ingest::read_dated(file, &self.options, progress)?,
                };
                match stated.streams.is_empty() {
                    true => stated.rows.extend(dated.rows),
                    false => stated.streams.push(RowStream::new(move |sink| {
                        dated.rows.iter().try_for_each(|row| sink(&mut row.clone()))
                    })),
                }
                stated.editions.extend(dated.editions);
                stated.warnings.extend(dated.warnings);
            }
        }
        for edition in &mut stated.editions {
            self.fill(&mut edition.name, &mut edition.published, &mut edition.labels);
            edition.partial |= self.partial;
            edition.replace |= self.replace;
        }
        for row in &mut stated.rows {
            self.fill(&mut row.edition, &mut row.published, &mut row.labels);
        }
        for stream in &mut stated.streams {
            let (loading, unfilled) = (self.clone(), stream.clone());
            *stream = RowStream::new(move |sink| {
                unfilled.read(&mut |row| {
                    loading.fill(&mut row.edition, &mut row.published, &mut row.labels);
                    sink(row)
                })
            });
        }
        Ok(stated)
    }

    /// Adds what the loader says to what a file does.
    fn fill(
        &self,
        name: &mut Option<String>,
        published: &mut Option<Instant>,
        labels: &mut Option<Labels>,
    ) {
        *name = name.take().or_else(|| self.edition.clone());
        *published = published.or(self.published.map(Moment::start));
        for label in &self.labels {
            labels.get_or_insert_default().insert(label.clone());
        }
    }
}

impl Stated {
    pub fn add_to(self, batch: Batch) -> Batch {
        let batch = self.editions.into_iter().fold(batch, Batch::edition);
        let batch = self.rows.into_iter().fold(batch, Batch::row);
        self.streams.into_iter().fold(batch, Batch::rows)
    }
}

/// The commit, and how many passages it added, changed and removed.
pub fn receipt(receipt: &Receipt, dry_run: bool) -> Value {
    let total = |list: fn(&Change) -> usize| receipt.changes.iter().map(list).sum::<usize>();
    json!({
        "commit": receipt.pin.commit - u64::from(receipt.written && dry_run),
        "written": receipt.written && !dry_run,
        "added": total(|change| change.added.len()),
        "changed": total(|change| change.changed.len()),
        "removed": total(|change| change.removed.len()),
        "skipped": receipt.skipped,
    })
}
