//! Changing how a store ranks its searches, and giving it vectors.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::session::{Session, Why};
use crate::{
    encoder::Encoder,
    ingest,
    model::{ContentVector, Encoding, Error, Hash, Ranking, Refusal, Result, Vector, check_name},
    search::encode,
    store::{Batch, Control, View},
};

/// How many vectors go into one commit, which is the most that an interruption loses.
const PER_COMMIT: usize = 2048;
const PER_REPORT: usize = 128;

/// The request of [`rank`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RankRequest {
    /// Also stop using meaning. The vectors are kept.
    #[serde(default)]
    pub words: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// The reply of [`rank`] and [`embed`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RankReply {
    /// The commit from which the store ranks so, or the last one if nothing was written.
    pub commit: u64,
    /// False if it ranked so already, and lacked no vector.
    pub written: bool,
    /// How it ranks.
    #[serde(flatten)]
    pub ranking: Ranking,
    /// How many contents were given a vector.
    pub embedded: usize,
    /// How many of any date still lack one of the caller's own.
    pub lacking: u64,
}

/// Ranks with this release's analyser and scorer from a new commit on.
pub fn rank(session: &Session, request: RankRequest) -> Result<RankReply> {
    let encoder = session.as_owner()?.ranking().encoder.clone().filter(|_| !request.words);
    adopt(session, encoder, request.why, 0)
}

fn adopt(
    session: &Session,
    encoder: Option<Encoding>,
    why: Why,
    embedded: usize,
) -> Result<RankReply> {
    let store = session.store()?;
    let ranking = Ranking::newest(encoder);
    let mut lacking = 0;
    let receipt =
        store.load_if(session.batch(why).control(Control::Rank(ranking.clone())), || {
            let Some(encoding) = &ranking.encoder else { return Ok(()) };
            lacking = session.as_owner()?.lacking_vectors(&encoding.digest)?.len();
            match lacking > 0 && !encoding.own {
                true => Err(Error::refused(
                    Refusal::Conflict,
                    "more was loaded while the store was being embedded",
                )),
                false => Ok(()),
            }
        })?;
    // A search can do without the index, and builds it when it must.
    let _ = store.refresh_index();
    Ok(RankReply {
        commit: receipt.pin.commit,
        written: receipt.written || embedded > 0,
        ranking,
        embedded,
        lacking,
    })
}

/// The request of [`embed`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct EmbedRequest {
    /// A Hugging Face name or a folder. With vectors of your own, your name for their model.
    pub model: String,
    /// Vectors of your own.
    pub vectors: Option<Vec<OwnVector>>,
    /// A JSON Lines file of those.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// A passage's vector, from the caller's own model.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct OwnVector {
    /// The hash of its content, as `get` and `changes` give it.
    pub hash: Option<Hash>,
    /// In place of that, its address, if it is in force now.
    pub address: Option<String>,
    /// Its numbers.
    pub vector: Vec<f32>,
}

/// Gives every content a vector, and makes search use meaning too from then on.
pub fn embed(session: &Session, request: EmbedRequest) -> Result<RankReply> {
    let EmbedRequest { model, mut vectors, file, why } = request;
    if let Some(file) = file {
        vectors.get_or_insert_default().extend(read_vectors(&file)?);
    }
    if let Some(vectors) = vectors {
        return embed_own(session, model, &vectors, why);
    }
    session.as_owner()?;
    let encoder = Encoder::open(&model, true, &*session.progress)?;
    let folder = Path::new(&model).canonicalize().ok().filter(|it| it.is_dir());
    let model = folder.map_or(model, |it| it.display().to_string());
    let encoding =
        Encoding { model, digest: encoder.digest(), dimensions: encoder.dimensions(), own: false };
    let mut embedded = 0;
    loop {
        let lacking = Vec::from_iter(session.as_owner()?.lacking_vectors(&encoding.digest)?);
        let total = embedded + lacking.len();
        for ids in lacking.chunks(PER_COMMIT) {
            let view = session.as_owner()?;
            let mut batch = Batch::new();
            for ids in ids.chunks(PER_REPORT) {
                (session.progress)(&format!("embedded {embedded} of {total}"));
                let read = ids.iter().map(|id| view.content(*id)).collect::<Result<Vec<_>>>()?;
                let (hashes, contents): (Vec<_>, Vec<_>) = read.into_iter().unzip();
                for (content, vector) in hashes.into_iter().zip(encode(&encoder, &contents)?) {
                    batch =
                        batch.vector(ContentVector { encoder: encoding.digest, content, vector });
                }
                embedded += ids.len();
            }
            view.store().load(batch)?;
        }
        match adopt(session, Some(encoding.clone()), why.clone(), embedded) {
            Err(error) if error.refusal() == Some(Refusal::Conflict) => {}
            outcome => return outcome,
        }
    }
}

fn read_vectors(file: &Path) -> Result<Vec<OwnVector>> {
    let text = ingest::read_text(file)?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let read = |(line, number): (&str, usize)| {
        serde_json::from_str(line).map_err(|cause| {
            Error::input(cause.to_string()).at(format!("{}, line {number}", file.display()))
        })
    };
    lines.map(read).collect()
}

impl OwnVector {
    fn content(&self, view: &View) -> Result<Hash> {
        match (self.hash, &self.address) {
            (Some(hash), _) if view.content_id(&hash)?.is_some() => Ok(hash),
            (Some(hash), _) => {
                Err(Error::input(format!("no passage has the hash {}", hash.short())))
            }
            (None, Some(typed)) => {
                let own = view.own(&view.locate(typed)?, view.valid())?;
                own.map(|it| it.hash).ok_or_else(|| {
                    Error::input(format!("{typed} has no text in force")).with_hint("give its hash")
                })
            }
            (None, None) => Err(Error::input("it needs a `hash` or an `address`")),
        }
    }
}

fn embed_own(
    session: &Session,
    model: String,
    vectors: &[OwnVector],
    why: Why,
) -> Result<RankReply> {
    check_name("model's name", &model)?;
    let view = session.as_owner()?;
    let dimensions =
        vectors.first().ok_or_else(|| Error::input("there are no vectors"))?.vector.len();
    let known = view.ranking().encoder.as_ref().filter(|it| it.own && it.model == model);
    let dimensions = known.map_or(dimensions, |it| it.dimensions);
    let digest = Hash::of("own encoder", &[model.as_bytes(), &(dimensions as u64).to_be_bytes()]);
    let mut batch = Batch::new();
    for (own, number) in vectors.iter().zip(1..) {
        let read = || match own.vector.len() == dimensions {
            true => Ok(ContentVector {
                encoder: digest,
                content: own.content(&view)?,
                vector: Vector::of(&own.vector)?,
            }),
            false => Err(Error::input(format!(
                "it has {} numbers, and the others have {dimensions}",
                own.vector.len()
            ))),
        };
        batch = batch.vector(read().map_err(|error| error.at(format!("vector {number}")))?);
    }
    let embedded = vectors.len() - view.store().load(batch)?.skipped;
    adopt(session, Some(Encoding { model, digest, dimensions, own: true }), why, embedded)
}
