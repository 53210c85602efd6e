//! The commands that check, challenge and seal a record.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::report;
use crate::{
    front::cli::{ConfigFlag, Context, Reply, style},
    model::Result,
    ops::{
        self, Drafted, RecordRequest,
        parts::{read_json, reasoning::Judgment, write_whole},
    },
};

#[derive(clap::Args)]
pub struct Validate {
    /// A record, in JSON
    file: PathBuf,
}

impl Validate {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let request = RecordRequest { record: read_json(&self.file)? };
        Ok(report::validated(&ops::validate_judgment(&context.session()?, request)?))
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
        let text = format!("{:#}\n", json!(record));
        self.out.iter().try_for_each(|path| write_whole(path, text.as_bytes()))
    }

    /// The record itself, unless it goes to a file.
    pub fn reply(&self, drafted: Drafted) -> Result<Reply> {
        self.save(&drafted.record)?;
        let wrote = self.out.as_ref().map(|path| format!("Wrote {}.", path.display()));
        Ok(Reply::new(&drafted, wrote.unwrap_or_else(|| format!("{:#}", json!(drafted.record)))))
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
        let request = RecordRequest { record: read_json(&self.file)? };
        report::if_valid(ops::capture_judgment(&context.session()?, request)?, |it| {
            self.out.reply(it)
        })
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
        let request = ops::PrepareJudgmentRequest {
            record: read_json(&self.case.file)?,
            retrieval: self.case.retrieval(),
        };
        report::if_valid(ops::prepare_judgment(&context.session()?, request)?, |it| {
            self.out.reply(it)
        })
    }
}

impl Case {
    fn retrieval(&self) -> ops::Retrieval {
        ops::Retrieval { sources: self.source.clone(), top: Some(self.top) }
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

#[derive(clap::Args)]
struct Rounds {
    #[command(flatten)]
    adversaries: Adversaries,
    /// The most rounds of challenge and answer
    #[arg(long, value_name = "N", default_value_t = 3)]
    rounds: u32,
    /// The most time for models and programs, all told
    #[arg(long, value_name = "N")]
    max_seconds: Option<u64>,
    #[command(flatten)]
    out: Out,
}

impl Rounds {
    fn request(&self) -> ops::Rounds {
        ops::Rounds {
            adversaries: self.adversaries.adversary.clone(),
            rounds: Some(self.rounds),
            max_seconds: self.max_seconds,
        }
    }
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
        let Self { file, rounds } = self;
        let request = ops::ChallengeRequest { record: read_json(&file)?, rounds: rounds.request() };
        report::if_valid(
            ops::challenge_judgment(&rounds.adversaries.config.session(context)?, request)?,
            |reply| {
                rounds.out.save(&reply.record)?;
                let text = report::questions(reply.challenges.iter())
                    + &format!("{} to answer.", style::count(reply.challenges.len(), "challenge"));
                Ok(Reply::new(&reply, text).yes_if(reply.ok))
            },
        )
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
    fn run(
        self,
        context: &Context,
        file: &Path,
        author: Option<String>,
        draft: Option<ops::Retrieval>,
    ) -> Result<Reply> {
        let Self { rounds, key } = self;
        let request = ops::SealJudgmentRequest {
            record: read_json(file)?,
            author,
            draft,
            rounds: rounds.request(),
            key,
        };
        report::if_valid(
            ops::seal_judgment(&rounds.adversaries.config.session(context)?, request)?,
            |judged| {
                let mut reply = report::sealed(&judged);
                // It is sealed by now, so a file that cannot be written must not hide its id.
                if let Err(error) = rounds.out.save(&judged.record) {
                    reply.json["warnings"] = json!([error.to_string()]);
                }
                Ok(reply)
            },
        )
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
        self.sealing.run(context, &self.file, self.author, None)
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
        self.sealing.run(context, &self.case.file, Some(self.author), Some(self.case.retrieval()))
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
        let Adversaries { adversary, config } = self.adversaries;
        let request = ops::CalibrateRequest { files: self.files, adversaries: adversary };
        let reply = ops::calibrate(&config.session(context)?, request)?;
        let scores = &reply.scores;
        let mut rows = vec![vec![style::bold("caught of seeded")]];
        rows.extend(scores[0].defects.iter().map(|tally| vec![tally.defect.replace('_', " ")]));
        rows.extend(["false alarms", "failed calls"].map(|label| vec![label.into()]));
        for score in scores {
            let tallies =
                score.defects.iter().map(|tally| format!("{}/{}", tally.caught, tally.seeded));
            let counts = [score.false_alarms, score.failures.len()].map(|count| count.to_string());
            let column = [style::bold(&score.adversary)].into_iter().chain(tallies).chain(counts);
            rows.iter_mut().zip(column).for_each(|(row, cell)| row.push(cell));
        }
        Ok(Reply::new(&reply, style::columns(&rows)))
    }
}
