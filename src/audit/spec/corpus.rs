//! A corpus file as evidence. It is ranked by plain BM25, with the problem's `k1` and `b`.

use std::{collections::HashMap, ops::Range, path::Path};

use serde_json::{Value as Json, json};

use super::{
    problem::Constraints,
    sentences::{Chunking, chunks},
};
use crate::{
    audit::proof::sha256,
    ingest,
    inquiry::Evidence,
    model::{Address, Content, Error, Found, Instant, Passage, Query, Read, Result},
    rules::plain_json,
    search::terms,
};

/// A corpus has no dates, so everything in it holds from this one.
pub const TIMELESS: Instant = Instant::MIN;

/// Chunks that overlap almost wholly would otherwise multiply a corpus without bound.
const MAX_CHUNKED_BYTES: usize = 512 << 20;

struct Chunk {
    /// `DOC_ID#START-END`, in bytes of the document's text.
    address: Address,
    document: usize,
    span: Range<usize>,
    length: usize,
}

pub struct Corpus {
    pub chunking: Chunking,
    sha256: String,
    /// Each one's id and text.
    documents: Vec<(String, String)>,
    /// In address order.
    chunks: Vec<Chunk>,
    /// The chunks that hold each term, and how often they do.
    postings: HashMap<String, Vec<(usize, u32)>>,
}

/// A document's id as the name of a source: what a name cannot hold is written as in a URL.
fn source(id: &str) -> Result<String> {
    let escape = |(at, ch): (usize, char)| {
        let at_edge = at == 0 || at + ch.len_utf8() == id.len();
        match matches!(ch, '#' | '%') || ch.is_control() || (ch.is_whitespace() && at_edge) {
            true => ch.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
            false => ch.to_string(),
        }
    };
    Address::clean_source(&String::from_iter(id.char_indices().map(escape)))
}

fn document(line: &Json) -> Result<(String, String)> {
    match (&line["doc_id"], &line["text"]) {
        (id @ (Json::String(_) | Json::Number(_)), Json::String(text)) => {
            Ok((plain_json(id), text.clone()))
        }
        _ => Err(Error::input("it needs a `doc_id` and a `text`")
            .with_hint(r#"write a document a line: {"doc_id": "d1", "text": "…"}"#)),
    }
}

impl Corpus {
    pub fn read(path: &Path, chunking: Chunking) -> Result<Self> {
        Self::parse(&ingest::read_text(path)?, chunking).map_err(|error| error.at(path.display()))
    }

    fn parse(text: &str, chunking: Chunking) -> Result<Self> {
        let (mut documents, mut all) = (Vec::new(), Vec::new());
        let (mut lines, mut bytes) = (HashMap::new(), 0);
        for line in ingest::json_lines(text) {
            let line = line?;
            let here = |error: Error| error.at(format_args!("line {}", line.line));
            let (id, text) = document(&line.value).map_err(here)?;
            let source = source(&id).map_err(|error| here(error.at("doc_id")))?;
            if let Some(earlier) = lines.insert(source.clone(), line.line) {
                return Err(here(Error::input(format!(
                    "line {earlier} has the doc_id {id:?} too"
                ))));
            }
            for span in chunks(&text, chunking) {
                bytes += span.len();
                let address = Address::join(&source, &format!("{}-{}", span.start, span.end));
                all.push(Chunk { address, document: documents.len(), span, length: 0 });
            }
            if bytes > MAX_CHUNKED_BYTES {
                return Err(Error::input("its chunks come to more than 512 MiB")
                    .with_hint("lower overlap_chars, or load the corpus into a store"));
            }
            documents.push((id, text));
        }
        all.sort_by(|one, other| one.address.cmp(&other.address));
        let mut postings = HashMap::<_, Vec<_>>::new();
        for (number, chunk) in all.iter_mut().enumerate() {
            let mut terms = terms(&documents[chunk.document].1[chunk.span.clone()]);
            chunk.length = terms.len();
            terms.sort_unstable();
            for run in terms.chunk_by(|one, other| one == other) {
                postings.entry(run[0].clone()).or_default().push((number, run.len() as u32));
            }
        }
        Ok(Self { chunking, sha256: sha256(text.as_bytes()), documents, chunks: all, postings })
    }

    /// All that fixes a ranking, for the record.
    pub fn describe(&self, constraints: &Constraints) -> Json {
        let (k1, b) = constraints.bm25();
        json!({
            "sha256": self.sha256, "documents": self.documents.len(), "chunks": self.chunks.len(),
            "chunk_chars": self.chunking.chars, "overlap_chars": self.chunking.overlap,
            "bm25_k1": k1, "bm25_b": b, "top_k": constraints.top(),
        })
    }

    /// Every chunk with any term of `query`, best first. Ties break by address.
    fn ranked(&self, query: &str, (k1, b): (f64, f64)) -> Vec<(f64, &Chunk)> {
        let count = self.chunks.iter().filter(|chunk| chunk.length > 0).count() as f64;
        let mean = self.chunks.iter().map(|chunk| chunk.length).sum::<usize>() as f64 / count;
        let (mut asked, mut scores) = (terms(query), vec![0.0; self.chunks.len()]);
        asked.sort_unstable();
        for run in asked.chunk_by(|one, other| one == other) {
            let postings = self.postings.get(&run[0]).map_or(&[][..], Vec::as_slice);
            let holders = postings.len() as f64;
            let idf = libm::log(1.0 + (count - holders + 0.5) / (holders + 0.5));
            for (chunk, frequency) in postings {
                let frequency = f64::from(*frequency);
                let norm = k1 * (1.0 - b + b * self.chunks[*chunk].length as f64 / mean);
                scores[*chunk] +=
                    run.len() as f64 * idf * (frequency * (k1 + 1.0) / (frequency + norm));
            }
        }
        let mut ranked =
            Vec::from_iter(scores.into_iter().zip(&self.chunks).filter(|hit| hit.0 > 0.0));
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        ranked
    }

    fn found(&self, chunk: &Chunk, score: Option<f64>) -> Found {
        let content = Content::text(&self.documents[chunk.document].1[chunk.span.clone()]);
        let passage = Passage {
            address: chunk.address.clone(),
            hash: content.hash(),
            text: content.text,
            data: None,
            edition: None,
            valid_from: TIMELESS,
            valid_to: None,
            zone: None,
            published: TIMELESS,
            recorded: TIMELESS,
            commit: 0,
            parent: None,
            labels: Default::default(),
            derived_from: Vec::new(),
        };
        let score = score.map(|score| score.to_string());
        Found { address: chunk.address.clone(), passages: vec![passage], score }
    }
}

/// One run's reads of a corpus. With no corpus, every read is a miss.
pub struct Reading<'a> {
    corpus: Option<&'a Corpus>,
    bm25: (f64, f64),
    reads: Vec<Read>,
    /// The ids of the documents that searches found, best first, each once.
    pub documents: Vec<String>,
}

impl<'a> Reading<'a> {
    pub fn new(corpus: Option<&'a Corpus>, constraints: &Constraints) -> Self {
        Self { corpus, bm25: constraints.bm25(), reads: Vec::new(), documents: Vec::new() }
    }

    fn note(&mut self, read: Read) -> Result<Read> {
        self.reads.push(read.clone());
        Ok(read)
    }
}

impl Evidence for Reading<'_> {
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        let found = self.corpus.and_then(|corpus| {
            let at = corpus.chunks.binary_search_by(|chunk| chunk.address.as_str().cmp(citation));
            Some(corpus.found(&corpus.chunks[at.ok()?], None))
        });
        let (get, found) = (Some(citation.into()), Vec::from_iter(found));
        self.note(Read { get, found, ..Read::empty(valid) })
    }

    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read> {
        let mut read = Read { search: Some(query.clone()), ..Read::empty(valid) };
        if let Some(corpus) = self.corpus {
            for (score, chunk) in corpus.ranked(&query.text, self.bm25).into_iter().take(query.top)
            {
                let (id, _) = &corpus.documents[chunk.document];
                self.documents.extend((!self.documents.contains(id)).then(|| id.clone()));
                read.found.push(corpus.found(chunk, Some(score)));
            }
        }
        self.note(read)
    }

    fn basis(&mut self, holder: &str, _: &str, _: Instant) -> Result<Read> {
        Err(Error::input(format!("{holder} pins wording, which a corpus does not keep")))
    }

    fn reads(&self) -> &[Read] {
        &self.reads
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AsOf, Batch, Reader, Row, Store, store::Control};

    #[test]
    fn with_the_default_parameters_scores_are_those_of_the_first_scorer() {
        let texts =
            ["Records are kept. Signed records are kept longer.", "Keys are kept", "…", "records"];
        let lines = texts
            .iter()
            .enumerate()
            .map(|(id, text)| format!("{}\n", json!({"doc_id": id, "text": text})));
        let corpus =
            Corpus::parse(&String::from_iter(lines), Chunking { chars: 35, overlap: 0 }).unwrap();
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path()).unwrap();
        let rows = corpus.chunks.iter().map(|chunk| {
            Row::new(
                chunk.address.clone(),
                TIMELESS,
                corpus.found(chunk, None).passages[0].content(),
            )
        });
        let plain = Batch::new().control(Control::Rank(Default::default()));
        store.commit(rows.fold(plain, Batch::row)).unwrap();
        let view = store.view(Reader::owner(), AsOf::now()).unwrap();
        let query = "kept signed records record";
        let theirs = view.search(&Query::new(query), view.valid()).unwrap();
        let ours = corpus.ranked(query, Constraints::default().bm25());
        assert_eq!(ours.len(), 4);
        assert_eq!(
            Vec::from_iter(ours.iter().map(|(score, chunk)| (*score, &chunk.address))),
            Vec::from_iter(theirs.iter().map(|hit| (hit.score, &hit.passage.address))),
        );
    }
}
