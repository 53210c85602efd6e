//! The commands that check, challenge and seal a record.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::{Value, json};

use super::{examine_file, read_json, report, valid, write_file};
use crate::{
    decide::judgment::{
        Judged, Panel, Party, Session, calibrate,
        reasoning::{self, Judgment},
    },
    front::cli::{Context, Reply, decide::ConfigFlag, style},
    model::Result,
};

#[derive(clap::Args)]
pub struct Validate {
    /// A record, in JSON
    file: PathBuf,
}

impl Validate {
    pub fn run(self, context: &Context) -> Result<Reply> {
        Ok(report::validated(&examine_file(context, &self.file)?))
    }
}

#[derive(clap::Args)]
pub struct Out {
    /// Write the record to this file
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Out {
    fn save(&self, record: &Judgment) -> Result<()> {
        self.out.iter().try_for_each(|path| write_file(path, &format!("{:#}\n", json!(record))))
    }

    /// The record itself, unless it goes to a file.
    pub fn reply(&self, record: &Judgment) -> Result<Reply> {
        self.save(record)?;
        let wrote = self.out.as_ref().map(|path| format!("Wrote {}.", path.display()));
        Ok(Reply::new(json!(record), wrote.unwrap_or_else(|| format!("{:#}", json!(record)))))
    }
}

#[derive(clap::Args)]
pub struct Capture {
    /// A record, in JSON
    file: PathBuf,
    #[command(flatten)]
    out: Out,
}

impl Capture {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (mut json, view) = (read_json(&self.file)?, context.view()?);
        let nodes = json.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten();
        nodes.filter_map(Value::as_object_mut).for_each(|node| drop(node.shift_remove("captured")));
        let examined = Session::new(&view, valid(context)?, None).examine(&json)?;
        // Writing a record that was only partly understood would lose the rest.
        if !reasoning::parse(&json).1.is_empty() {
            return Ok(report::validated(&examined));
        }
        Ok(self.out.reply(&examined.record)?.warn(examined.faults.iter().map(ToString::to_string)))
    }
}

#[derive(clap::Args)]
struct Case {
    /// A record that holds the question and the facts
    #[arg(value_name = "CASE")]
    file: PathBuf,
    /// Take standards only from this source
    #[arg(long, value_name = "NAME")]
    source: Vec<String>,
    /// How many paragraphs to retrieve
    #[arg(long, value_name = "K", default_value_t = 5)]
    top: usize,
}

#[derive(clap::Args)]
pub struct Prepare {
    #[command(flatten)]
    case: Case,
    #[command(flatten)]
    out: Out,
}

impl Prepare {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (Case { file, source, top }, view) = (self.case, context.view()?);
        let case =
            Session::new(&view, valid(context)?, None).prepare(&read_json(&file)?, &source, top)?;
        if case.faults.is_empty() {
            self.out.reply(&case.record)
        } else {
            Ok(report::validated(&case))
        }
    }
}

#[derive(clap::Args)]
struct Adversaries {
    /// A configured model or tool that attacks the record; several take turns
    #[arg(long, value_name = "NAME")]
    adversary: Vec<String>,
    #[command(flatten)]
    config: ConfigFlag,
}

impl Adversaries {
    fn panel(&self, author: Option<&str>, rounds: u32) -> Result<Panel> {
        let config = self.config.read()?;
        let party = |name: &str| Party::configured(&config, name);
        let adversaries = self.adversary.iter().map(|name| party(name)).collect::<Result<_>>()?;
        Ok(Panel { author: author.map(party).transpose()?, adversaries, rounds })
    }
}

#[derive(clap::Args)]
struct Rounds {
    #[command(flatten)]
    adversaries: Adversaries,
    /// The most rounds of challenge and answer
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: u32,
    /// The most time for models and programs, all told
    #[arg(long, value_name = "N")]
    max_seconds: Option<u64>,
    #[command(flatten)]
    out: Out,
}

impl Rounds {
    fn time(&self) -> Option<Duration> {
        self.max_seconds.map(Duration::from_secs)
    }

    fn sealed(&self, judged: &Judged) -> Reply {
        // It is sealed by now, so a file that cannot be written must not hide its id.
        let unsaved = self.out.save(&judged.record).err().map(|error| error.to_string());
        report::sealed(judged).warn(unsaved)
    }
}

fn person(context: &Context) -> String {
    context.reader.clone().unwrap_or("the author".into())
}

#[derive(clap::Args)]
pub struct Challenge {
    /// A record, in JSON
    file: PathBuf,
    #[command(flatten)]
    rounds: Rounds,
}

impl Challenge {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (Self { file, rounds }, view) = (self, context.view()?);
        let panel = rounds.adversaries.panel(None, rounds.rounds)?;
        let mut session = Session::new(&view, valid(context)?, rounds.time());
        let examined = session.examine(&read_json(&file)?)?;
        if !examined.faults.is_empty() {
            return Ok(report::validated(&examined));
        }
        let heard = session.deliberate(examined.record, person(context), &panel)?;
        rounds.out.save(&heard.record)?;
        let waiting =
            Vec::from_iter(heard.record.nodes.iter().filter(|it| it.is_unanswered_challenge()));
        let text = report::questions(waiting.iter().copied())
            + &format!("{} to answer.", style::count(waiting.len(), "challenge"));
        let ok = waiting.is_empty() && heard.cut_short.is_none();
        let json = json!({"ok": ok, "challenges": waiting});
        Ok(Reply::new(json, text).yes_if(ok).warn(heard.cut_short.clone()))
    }
}

#[derive(clap::Args)]
struct Sealing {
    #[command(flatten)]
    rounds: Rounds,
    /// Makes a retry safe: the same file with the same key is sealed once
    #[arg(long)]
    key: Option<String>,
}

impl Sealing {
    /// Seals the record in `file`, or, given `case`, what `author` drafts from it.
    fn run(
        &self,
        context: &Context,
        file: &Path,
        author: Option<&str>,
        case: Option<&Case>,
    ) -> Result<Reply> {
        let Self { rounds, key } = self;
        let panel = rounds.adversaries.panel(author, rounds.rounds)?;
        let (json, view) = (read_json(file)?, context.view()?);
        let mut session = Session::new(&view, valid(context)?, rounds.time());
        if let Some(key) = key
            && let Some(judged) = session.retried(key, &json)?
        {
            return Ok(rounds.sealed(&judged));
        }
        let examined = match case {
            Some(case) => session.prepare(&json, &case.source, case.top)?,
            None => session.examine(&json)?,
        };
        if !examined.faults.is_empty() {
            return Ok(report::validated(&examined));
        }
        let (record, author) = match case.and(panel.author.as_ref()) {
            Some(party) => (session.draft(party, &examined.record)?, party.name()),
            None => (examined.record, person(context)),
        };
        let heard = session.deliberate(record, author, &panel)?;
        Ok(rounds.sealed(&session.seal(heard, key.as_deref().map(|key| (key, &json)))?))
    }
}

#[derive(clap::Args)]
pub struct Seal {
    /// A record, in JSON
    file: PathBuf,
    /// A configured model or tool that answers challenges, which otherwise wait for you
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    #[command(flatten)]
    sealing: Sealing,
}

impl Seal {
    pub fn run(self, context: &Context) -> Result<Reply> {
        self.sealing.run(context, &self.file, self.author.as_deref(), None)
    }
}

#[derive(clap::Args)]
pub struct Author {
    #[command(flatten)]
    case: Case,
    /// The configured model or tool that writes the record and answers challenges
    #[arg(long, value_name = "NAME")]
    author: String,
    #[command(flatten)]
    sealing: Sealing,
}

impl Author {
    pub fn run(self, context: &Context) -> Result<Reply> {
        self.sealing.run(context, &self.case.file, Some(&self.author), Some(&self.case))
    }
}

#[derive(clap::Args)]
pub struct Calibrate {
    /// Sound records, into which defects are seeded
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    adversaries: Adversaries,
}

impl Calibrate {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let read = |path: &PathBuf| Ok((path.display().to_string(), read_json(path)?));
        let records = self.files.iter().map(read).collect::<Result<Vec<_>>>()?;
        let scores =
            calibrate(&context.view()?, &records, &self.adversaries.panel(None, 1)?.adversaries)?;
        let mut rows = vec![vec![style::bold("caught of seeded")]];
        rows.extend(scores[0].defects.iter().map(|tally| vec![tally.defect.replace('_', " ")]));
        rows.extend(["false alarms", "failed calls"].map(|label| vec![label.into()]));
        for score in &scores {
            let tallies =
                score.defects.iter().map(|tally| format!("{}/{}", tally.caught, tally.seeded));
            let counts = [score.false_alarms, score.failures.len()].map(|count| count.to_string());
            let column = [style::bold(&score.adversary)].into_iter().chain(tallies).chain(counts);
            rows.iter_mut().zip(column).for_each(|(row, cell)| row.push(cell));
        }
        Ok(Reply::new(json!({"scores": scores}), style::columns(&rows)))
    }
}
