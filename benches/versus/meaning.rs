//! Search by meaning against NumPy, and encoding against ONNX Runtime.

use std::{env, fs, path::Path, process::Command};

use knowable::{
    AsOf, Batch, Content, Query, Reader, Row, Store,
    ops::{self, EmbedRequest, OwnVector, Session},
};

use crate::{
    Rivals,
    common::{
        Outcome,
        workload::{DAY, Random, START, time},
    },
    report::{compare, mean, seconds, timed},
};

const PASSAGES: usize = 200_000;
const DIMENSIONS: usize = 384;
const ENCODED: usize = 1000;

/// Nothing if Python or its libraries are missing.
fn rival(work: &str, file: &Path, more: &str) -> Option<f64> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/versus/rivals.py");
    let output = Command::new("python3").args([script, work]).arg(file).arg(more).output().ok()?;
    String::from_utf8(output.stdout).ok()?.trim().parse().ok()
}

fn store_of(dir: &Path, texts: &[String]) -> Outcome<Store> {
    let store = Store::open(dir)?;
    let mut batch = Batch::new();
    for (at, text) in texts.iter().enumerate() {
        batch = batch.row(Row::new(
            format!("s{}#{at}", at % 100).parse()?,
            time(START),
            Content::text(text),
        ));
    }
    store.commit(batch)?;
    Ok(store)
}

pub fn run(_: &Rivals) -> Outcome {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    scan(dir.path())?;
    match (env::var("KNOWABLE_EMBED"), env::var("KNOWABLE_SHARED")) {
        (Ok(model), Ok(shared)) => encode(dir.path(), model, &shared)?,
        _ => println!("encoding needs KNOWABLE_EMBED and KNOWABLE_SHARED"),
    }
    Ok(())
}

fn scan(dir: &Path) -> Outcome {
    let mut random = Random(7);
    let texts = Vec::from_iter((0..PASSAGES).map(|_| random.words(60, 1.0)));
    let store = store_of(&dir.join("scan"), &texts)?;
    let numbers =
        Vec::from_iter((0..PASSAGES * DIMENSIONS).map(|_| random.below(2001) as f32 - 1000.0));
    let own = |(at, vector): (usize, &[f32])| OwnVector {
        address: Some(format!("s{}#{at}", at % 100)),
        vector: vector.into(),
        ..Default::default()
    };
    let vectors = Some(numbers.chunks(DIMENSIONS).enumerate().map(own).collect());
    ops::embed(
        &Session::new(&store, Reader::owner()),
        EmbedRequest { model: "random".into(), vectors, ..Default::default() },
    )?;
    let file = dir.join("vectors");
    fs::write(&file, Vec::from_iter(numbers.iter().flat_map(|it| it.to_le_bytes())))?;

    let queries =
        numbers.chunks(DIMENSIONS).take(300).map(|it| Query::new(random.words(15, 1.0)).vector(it));
    let queries = queries.collect::<Result<Vec<_>, _>>()?;
    let (earlier, queries) = queries.split_at(200);
    let view = || store.view(Reader::owner(), AsOf::now());
    let held = view()?;
    let day = time(START + DAY);
    mean(earlier, |query| Ok(held.search(query, day)?))?;
    let cached = mean(queries, |query| Ok(held.search(query, day)?))?;
    let first = mean(queries, |query| {
        knowable::probe::forget_searches(&store);
        Ok(view()?.search(query, day)?)
    })?;
    let theirs = rival("scan", &file, &DIMENSIONS.to_string());
    compare("hybrid search among others, against NumPy's scan", cached, theirs, seconds, Some(1.0));
    compare(
        "hybrid search, the first since a load, against the same",
        first,
        theirs,
        seconds,
        Some(1.0),
    );
    Ok(())
}

/// Ours includes opening the model and committing the vectors.
fn encode(dir: &Path, model: String, shared: &str) -> Outcome {
    let passages = fs::File::open(format!("{shared}/corpora/obliqa/passages.jsonl.gz"))?;
    let mut texts = Vec::new();
    for line in std::io::read_to_string(flate2::read::GzDecoder::new(passages))?
        .lines()
        .step_by(10)
        .take(ENCODED)
    {
        let row: serde_json::Value = line.parse()?;
        texts.extend(
            row["text"]
                .as_str()
                .map(|text| Vec::from_iter(text.split_whitespace()).join(" "))
                .filter(|it| !it.is_empty()),
        );
    }
    texts.sort();
    texts.dedup();
    let session = Session::new(&store_of(&dir.join("encode"), &texts)?, Reader::owner());
    let (_, took) =
        timed(|| Ok(ops::embed(&session, EmbedRequest { model, ..Default::default() })?))?;
    let file = dir.join("texts");
    fs::write(&file, texts.join("\n"))?;
    let theirs = env::var("KNOWABLE_ONNX").ok().and_then(|folder| rival("encode", &file, &folder));
    compare(
        "encoding a passage, against ONNX Runtime",
        took / texts.len() as f64,
        theirs,
        seconds,
        Some(0.5),
    );
    Ok(())
}
