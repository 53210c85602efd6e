//! From what a loader hands in to the editions and rows that it asserts.

use std::{collections::HashMap, path::PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::session::Session;
use crate::{
    ingest::{self, Dated},
    model::{
        Days, Edition, Error, Instant, Labels, Moment, Result, RowStream, Settings, Zone,
        citation::source_key,
    },
    store::{Batch, View},
};

/// What messages call a file that came without a name.
const UPLOAD: &str = "upload";

/// Evidence, and what its loader says of it. Give one of `files`, `upload`, `text` and `rows`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Evidence {
    /// Files or a folder that make one edition; or files of rows; or a plan.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// The bytes of one file.
    #[serde(skip)]
    pub upload: Option<Vec<u8>>,
    /// What an uploaded file is called. The origin of each paragraph names it.
    pub file_name: Option<String>,
    /// The text of one file.
    pub text: Option<String>,
    /// Rows, each with its own address and dates.
    pub rows: Option<Vec<Value>>,
    /// The source that this is an edition of. Without it, it holds rows.
    pub source: Option<String>,
    /// When the edition comes into force.
    pub effective: Option<String>,
    /// The edition's last day in force.
    pub valid_to: Option<String>,
    /// The publisher's name for the edition.
    pub edition: Option<String>,
    /// When it became knowable, where the file does not say. The default is now.
    pub published: Option<String>,
    /// Labels that readers need. The default is those of the version replaced.
    #[serde(default)]
    pub labels: Vec<String>,
    /// State only the paragraphs in the file, and leave the rest as they are.
    #[serde(default)]
    pub partial: bool,
    /// The format, when the content does not show it.
    pub format: Option<String>,
    /// The column of a table that holds paragraph ids.
    pub id_column: Option<String>,
    /// The column of a table that holds the text.
    pub text_column: Option<String>,
    /// Keep a sheet as one paragraph that holds it as a table, as for a decision table.
    #[serde(default)]
    pub whole_table: bool,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Corrections to the outline, as TOML. They are kept with the source for its later editions.
    pub overrides: Option<String>,
    /// Load an outline that fits its document badly.
    #[serde(default)]
    pub accept_outline: bool,
    /// How to read an XML vocabulary, as TOML.
    pub xml_mapping: Option<String>,
    /// The publisher's pairs of the last edition's numbers and this one's.
    #[serde(default)]
    pub map: Vec<(String, String)>,
    /// A date as `valid_to` is the first day not covered, as in SQL exports.
    #[serde(default)]
    pub exclusive_end: bool,
    /// The time zone of its sources' days, such as Australia/Sydney. Later loads keep it.
    pub zone: Option<String>,
}

pub(super) fn zone(name: &Option<String>) -> Result<Option<Zone>> {
    name.as_deref().map(Zone::named).transpose().map_err(|error| error.at_option("zone"))
}

/// Gives each edition the addresses of the one in force before it, where its own would shift.
fn steady_ids(view: &View, editions: &mut [Edition], options: &ingest::Options) -> Result<()> {
    let mut order = Vec::from_iter(0..editions.len());
    order.sort_by_key(|at| editions[*at].effective);
    let mut last: HashMap<String, usize> = HashMap::new();
    for at in order {
        let Edition { source, effective, origin, .. } = &editions[at];
        let kept = options.kept.get(&source_key(source)).cloned().unwrap_or_default();
        let is_reset = origin.as_ref().is_some_and(|origin| origin.settings != kept);
        let (before, reader) = match last.insert(source_key(source), at) {
            Some(earlier) => {
                (editions[earlier].paragraphs.clone(), editions[earlier].reader.clone())
            }
            None => view.as_loaded(source, *effective)?.unwrap_or_default(),
        };
        let edition = &mut editions[at];
        if !edition.partial {
            ingest::steady_ids::keep_repeats(edition, &before);
            ingest::steady_ids::keep_spellings(edition, &before);
            ingest::steady_ids::keep_former_ids(
                edition,
                &before,
                is_reset || reader != edition.reader,
            );
        }
    }
    Ok(())
}

impl Evidence {
    /// `batch`, with what this was found to state.
    pub(super) fn add(&self, stated: Dated, batch: Batch) -> Result<Batch> {
        let batch =
            stated.editions.into_iter().fold(batch.in_zone(zone(&self.zone)?), Batch::edition);
        let batch = stated.rows.into_iter().fold(batch, Batch::row);
        Ok(stated.streams.into_iter().fold(batch, Batch::rows))
    }

    /// What this asserts.
    pub(super) fn read(&self, session: &Session) -> Result<Dated> {
        session.check_may_write()?;
        let edition_only = self.effective.is_some() || self.valid_to.is_some();
        if (self.source.is_some() && self.effective.is_none())
            || (edition_only && self.source.is_none())
        {
            return Err(Error::input("an edition needs both `source` and `effective`"));
        }
        let format = self.format.as_deref().map(str::parse).transpose();
        let options = ingest::Options {
            format: format.map_err(|error: Error| error.at_option("format"))?,
            id_column: self.id_column.clone(),
            text_column: self.text_column.clone(),
            whole_table: self.whole_table,
            sheet: self.sheet.clone(),
            settings: Settings {
                overrides: self.overrides.clone(),
                xml_mapping: self.xml_mapping.clone(),
            },
            kept: session.view()?.kept_settings()?,
            accept_outline: self.accept_outline,
            date_order: session.times.date_order,
            exclusive_end: self.exclusive_end,
        };
        let mut stated = match (&self.files[..], &self.upload, &self.text, &self.rows) {
            ([_, ..], None, None, None) => self.read_files(session, &self.files, &options)?,
            ([], Some(bytes), None, None) => self.read_upload(session, bytes, &options)?,
            ([], None, Some(text), None) => self.read_upload(session, text.as_bytes(), &options)?,
            ([], None, None, Some(rows)) if self.source.is_none() => {
                let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
                Dated {
                    rows: ingest::rows_from_json(&lines, "rows", &options)?,
                    ..Dated::default()
                }
            }
            _ => return Err(Error::input("give either files, or one file's text, or rows")),
        };
        let published = session.times.read("published", &self.published)?;
        let labels = self.labels.clone();
        Defaults { edition: self.edition.clone(), published, labels }.fill_all(&mut stated);
        stated.editions.iter_mut().for_each(|edition| edition.partial |= self.partial);
        match &mut stated.editions[..] {
            [edition] => edition.moves.extend(self.map.iter().cloned()),
            _ if self.map.is_empty() => {}
            _ => return Err(Error::input("a map goes with one edition")),
        }
        steady_ids(&session.view()?, &mut stated.editions, &options)?;
        Ok(stated)
    }

    fn read_upload(
        &self,
        session: &Session,
        bytes: &[u8],
        options: &ingest::Options,
    ) -> Result<Dated> {
        let upload = super::upload::Upload::new(bytes, self.file_name.as_deref(), UPLOAD)?;
        let unplaced = |text: &str| upload.unplaced(text);
        let stated = match self.source {
            Some(_) => self.read_files(session, upload.files(), options),
            None => ingest::read_rows(&upload.files()[0], options),
        };
        let mut stated = stated.map_err(|error| error.reworded(unplaced))?;
        let editions = stated.editions.iter_mut().map(|edition| &mut edition.place);
        let places = editions.chain(stated.rows.iter_mut().map(|row| &mut row.place)).flatten();
        let places = places.chain(stated.doubts.iter_mut().map(|doubt| &mut doubt.place));
        places.chain(&mut stated.warnings).for_each(|text| *text = unplaced(text));
        Ok(stated)
    }

    fn read_files(
        &self,
        session: &Session,
        files: &[PathBuf],
        options: &ingest::Options,
    ) -> Result<Dated> {
        let mut stated = Dated::default();
        let effective = session.times.read("effective", &self.effective)?;
        if let Some((source, effective)) = self.source.as_ref().zip(effective) {
            let end = if self.exclusive_end { Moment::start } else { Moment::end };
            let last = session.times.read("valid_to", &self.valid_to)?;
            let days = Days {
                from: effective.is_day(),
                to: last.is_some_and(Moment::is_day),
                published: false,
            };
            let place = Vec::from_iter(files.iter().map(|it| it.display().to_string())).join(", ");
            (session.progress)(&place);
            let options = options.for_source(source);
            let document = ingest::read_edition(files, &options)?;
            let edition = Edition::new(source, effective.start(), []);
            let edition = Edition { valid_to: last.map(end), days, place: Some(place), ..edition };
            stated.add(edition, document, options.settings);
            return Ok(stated);
        }
        for file in files {
            if let Some((stream, warnings)) = ingest::stream_rows(file, options)? {
                stated.warnings.extend(warnings);
                stated.streams.push(stream);
                continue;
            }
            let dated = ingest::read_dated(file, options, &mut |what| (session.progress)(what))?;
            // Rows apply in order, so those after a streamed file must be streamed too.
            match stated.streams.is_empty() {
                true => stated.rows.extend(dated.rows),
                false => stated.streams.push(RowStream::new(move |sink| {
                    dated.rows.iter().try_for_each(|row| sink(&mut row.clone()))
                })),
            }
            stated.editions.extend(dated.editions);
            stated.warnings.extend(dated.warnings);
            stated.doubts.extend(dated.doubts);
        }
        Ok(stated)
    }
}

/// What a loader adds to what its files say.
#[derive(Clone)]
struct Defaults {
    edition: Option<String>,
    published: Option<Moment>,
    labels: Vec<String>,
}

impl Defaults {
    fn fill_all(&self, stated: &mut Dated) {
        for edition in &mut stated.editions {
            self.fill(
                &mut edition.name,
                (&mut edition.published, &mut edition.days),
                &mut edition.labels,
            );
        }
        for row in &mut stated.rows {
            self.fill(&mut row.edition, (&mut row.published, &mut row.days), &mut row.labels);
        }
        for stream in &mut stated.streams {
            let defaults = self.clone();
            let unfilled = stream.clone();
            *stream = RowStream::new(move |sink| {
                unfilled.read(&mut |row| {
                    defaults.fill(
                        &mut row.edition,
                        (&mut row.published, &mut row.days),
                        &mut row.labels,
                    );
                    sink(row)
                })
            });
        }
    }

    fn fill(
        &self,
        name: &mut Option<String>,
        (published, days): (&mut Option<Instant>, &mut Days),
        labels: &mut Option<Labels>,
    ) {
        *name = name.take().or_else(|| self.edition.clone());
        if let Some(moment) = self.published.filter(|_| published.is_none()) {
            (*published, days.published) = (Some(moment.start()), moment.is_day());
        }
        for label in &self.labels {
            labels.get_or_insert_default().insert(label.clone());
        }
    }
}
