//! Giving queries and contents their vectors, and committing evidence with them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use super::analyser::texts_of;
use crate::{
    encoder::Encoder,
    model::{Content, Encoding, Error, Hash, Meaning, Pin, Query, Result, ScorerVersion, Vector},
    store::{Batch, Embedder, Store, View, locked},
};

pub(crate) type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// A commit may be staged again, and this many vectors are kept for that.
const MAX_REMEMBERED: usize = 200_000;

/// The model that a store has open, and the last query that it encoded.
#[derive(Default)]
struct Open {
    encoder: Mutex<Option<Arc<Encoder>>>,
    last_query: Mutex<Option<(String, Meaning)>>,
}

/// The vectors of contents. One with no words has an empty one.
pub(crate) fn encode(encoder: &Encoder, contents: &[Content]) -> Result<Vec<Vector>> {
    let text = |content: &Content| {
        let mut texts = texts_of(content);
        // Its title comes first.
        texts.rotate_left(usize::from(content.text.is_some()));
        texts.join("\n")
    };
    let texts = Vec::from_iter(contents.iter().map(text));
    let worded =
        Vec::from_iter(texts.iter().map(String::as_str).filter(|it| !it.trim().is_empty()));
    let mut vectors = encoder.passages(&worded)?.into_iter();
    let next = |text: &String| match text.trim() {
        "" => Ok(Vector::default()),
        _ => Vector::of(&vectors.next().unwrap_or_default()),
    };
    texts.iter().map(next).collect()
}

impl Store {
    /// Commits the batch, whole or not at all, and returns the state of the store after it.
    /// What is there already is skipped, and if that is everything there is no new commit.
    ///
    /// An edition that removes much of its source is refused, unless it is marked with
    /// [`Edition::replace`](crate::Edition::replace).
    pub fn commit(&self, batch: Batch) -> Result<Pin> {
        Ok(self.load(self.embedding(batch, Arc::new(|_| {})))?.pin)
    }

    /// `batch`, able to give what it states a vector if the store needs one.
    pub(crate) fn embedding(&self, batch: Batch, progress: Progress) -> Batch {
        let store = self.clone();
        let made = Mutex::new(HashMap::<Hash, Vector>::new());
        batch.embedded_by(Embedder(Arc::new(move |encoding, contents| {
            let mut made = locked(&made);
            if let Some(known) = contents.iter().map(|it| made.get(&it.hash()).cloned()).collect() {
                return Ok(known);
            }
            progress(&format!("embedding, after {} passages", made.len()));
            let vectors = encode(&*store.encoder(encoding)?, contents)?;
            if made.len() < MAX_REMEMBERED {
                made.extend(contents.iter().map(Content::hash).zip(vectors.iter().cloned()));
            }
            Ok(vectors)
        })))
    }

    /// The store's model. Only `embed` downloads one.
    fn encoder(&self, encoding: &Encoding) -> Result<Arc<Encoder>> {
        let cache = self.caches().get::<Open>();
        let mut kept = locked(&cache.encoder);
        if let Some(encoder) = kept.as_ref().filter(|it| it.digest() == encoding.digest) {
            return Ok(encoder.clone());
        }
        // A client of a server is not told where the owner keeps it.
        let name =
            std::path::Path::new(&encoding.model).file_name().unwrap_or_default().to_string_lossy();
        let fault = |what: &str| {
            Error::input(format!("this store searches by meaning with the model {name}, which {what}")).with_hint(
                "`knowable embed MODEL` fetches it, or names its new folder; `search --words` needs none, and `knowable rank --words` stops using it",
            )
        };
        let encoder = Encoder::open(&encoding.model, false, &|_| {})
            .map_err(|_| fault("cannot be opened here"))?;
        if encoder.digest() != encoding.digest {
            return Err(fault("has changed since it made the vectors"));
        }
        Ok(kept.insert(Arc::new(encoder)).clone())
    }
}

impl View {
    /// `query` as it is searched and sealed: with its vector, if meaning counts.
    pub(crate) fn with_meaning(&self, query: &Query) -> Result<Query> {
        let mut query = query.clone();
        let own = query.vector.take();
        let recorded = self.recorded_searches().into_iter().flatten();
        let mut twins =
            recorded.filter(|it| it.text == query.text && it.words_only == query.words_only);
        let encoding = self
            .ranking()
            .encoder
            .as_ref()
            .filter(|_| self.read_method().scorer != ScorerVersion::Bm25);
        query.meaning = match (twins.next(), encoding, own) {
            _ if query.words_only || query.meaning.is_some() => return Ok(query),
            (Some(twin), ..) => twin.meaning.clone(),
            (None, None, None) => None,
            (None, None, Some(_)) => {
                return Err(Error::input("this store has no vectors to compare one with")
                    .with_hint("`knowable embed` gives it some"));
            }
            (None, Some(encoding), Some(vector)) if vector.0.len() != encoding.dimensions => {
                return Err(Error::input(format!(
                    "the vector has {} numbers, and the store's have {}",
                    vector.0.len(),
                    encoding.dimensions
                )));
            }
            (None, Some(encoding), Some(vector)) => {
                Some(Meaning { encoder: encoding.digest, vector })
            }
            (None, Some(encoding), None) if encoding.own => {
                return Err(Error::input(
                    "this store's vectors are its caller's own, so a search needs one too",
                )
                .with_hint("give --vector, or search with --words"));
            }
            (None, Some(_), None) if !query.text.contains(char::is_alphanumeric) => None,
            (None, Some(encoding), None) => Some(self.meaning_of(&query.text, encoding)?),
        };
        Ok(query)
    }

    fn meaning_of(&self, text: &str, encoding: &Encoding) -> Result<Meaning> {
        let cache = self.store().caches().get::<Open>();
        let last = locked(&cache.last_query).clone();
        if let Some((_, meaning)) =
            last.filter(|(last, meaning)| last == text && meaning.encoder == encoding.digest)
        {
            return Ok(meaning);
        }
        let meaning = Meaning {
            encoder: encoding.digest,
            vector: Vector::of(&self.store().encoder(encoding)?.query(text)?)?,
        };
        *locked(&cache.last_query) = Some((text.into(), meaning.clone()));
        Ok(meaning)
    }
}
