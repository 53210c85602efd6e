//! Search by meaning: an exact scan of the visible vectors.

use std::{
    sync::{Arc, Mutex},
    thread,
};

use super::{bitmap::Bitmap, corpus::Corpus, schema::broken};
use crate::{
    model::{Error, Hash, Meaning, Result},
    store::{View, locked},
};

/// From this many vectors on, every core takes a share.
const MIN_SHARED: usize = 20_000;

/// The vectors of one encoder that have been read so far, by content id.
#[derive(Clone, Default)]
struct Matrix {
    encoder: Option<Hash>,
    erasure: Option<u64>,
    rows: Vec<Option<Row>>,
    numbers: Vec<i8>,
}

#[derive(Clone, Copy)]
struct Row {
    /// Of its record.
    position: u64,
    start: usize,
    /// Zero for a content with no words.
    length: f64,
}

#[inline]
fn dot(one: &[i8], other: &[i16]) -> i32 {
    one.iter().zip(other).map(|(one, other)| i32::from(*one) * i32::from(*other)).sum()
}

fn length(vector: impl Iterator<Item = i8>) -> f64 {
    (vector.map(|it| i64::from(it).pow(2)).sum::<i64>() as f64).sqrt()
}

/// One that holds every vector there is for the documents of `corpus`.
fn matrix(view: &View, corpus: &Corpus, encoder: Hash) -> Result<Arc<Matrix>> {
    // The contents of an imagined commit have ids that a real one may take.
    let cache = if view.is_imagined() { view.caches() } else { view.store().caches() }
        .get::<Mutex<Arc<Matrix>>>();
    let mut kept = locked(&cache);
    if (kept.encoder, kept.erasure) != (Some(encoder), view.last_erasure()) {
        *kept = Arc::new(Matrix {
            encoder: Some(encoder),
            erasure: view.last_erasure(),
            ..Matrix::default()
        });
    }
    for content in corpus.contents().iter().map(|it| *it as usize) {
        if kept.rows.get(content).is_none_or(Option::is_none) {
            view.vector(&encoder, content as u64, |position, bytes| {
                let Matrix { rows, numbers, .. } = Arc::make_mut(&mut kept);
                let vector = || bytes.iter().map(|it| it.cast_signed());
                rows.resize(rows.len().max(content + 1), None);
                rows[content] =
                    Some(Row { position, start: numbers.len(), length: length(vector()) });
                numbers.extend(vector());
            })?;
        }
    }
    Ok(kept.clone())
}

/// The cosine of the query with each document.
pub fn cosines(view: &View, corpus: &Corpus, meaning: &Meaning) -> Result<Vec<f64>> {
    let matrix = matrix(view, corpus, meaning.encoder)?;
    let query = Vec::from_iter(meaning.vector.0.iter().map(|it| i16::from(*it)));
    let query_length = length(meaning.vector.0.iter().copied()).max(1.0);
    let end = view.record_count();
    let cosine = |content: &u32| match matrix
        .rows
        .get(*content as usize)
        .copied()
        .flatten()
        .filter(|row| row.position < end)
    {
        None => f64::NAN,
        Some(Row { length: 0.0, .. }) => 0.0,
        Some(row) => matrix
            .numbers
            .get(row.start..row.start + query.len())
            .map_or(0.0, |it| f64::from(dot(it, &query)) / (row.length * query_length)),
    };
    let contents = corpus.contents();
    let cores = if contents.len() < MIN_SHARED {
        1
    } else {
        thread::available_parallelism().map_or(1, usize::from)
    };
    let mut cosines = vec![0.0; contents.len()];
    let share = contents.len().div_ceil(cores).max(1);
    thread::scope(|scope| {
        let fill = |(cosines, contents): (&mut [f64], &[u32])| {
            cosines.iter_mut().zip(contents).for_each(|(slot, it)| *slot = cosine(it))
        };
        let mut parts = cosines.chunks_mut(share).zip(contents.chunks(share));
        let own = parts.next();
        parts.for_each(|part| drop(scope.spawn(move || fill(part))));
        own.map(fill);
    });
    if let Some(document) = cosines.iter().position(|it| it.is_nan()) {
        // An old decision's model may be one that later loads were never given to.
        if view.recorded_searches().is_none() {
            let passage = corpus.passages_of(document as u32).next().ok_or_else(broken)?;
            let address = corpus.census.address(passage)?;
            return Err(Error::input(format!("{address} has no vector yet")).with_hint(
                "give it one with `knowable embed NAME --vectors FILE`, or search with --words",
            ));
        }
        cosines.iter_mut().filter(|it| it.is_nan()).for_each(|it| *it = 0.0);
    }
    Ok(cosines)
}

/// The `top` nearest of the `allowed` documents, and all that tie with the last.
pub fn nearest(cosines: &[f64], top: usize, allowed: Option<&Bitmap>) -> Vec<u32> {
    let mut near = Vec::new();
    let mut bar = f64::MIN_POSITIVE;
    let cut = |near: &mut Vec<(f64, u32)>| {
        let (_, (bar, _), _) =
            near.select_nth_unstable_by(top - 1, |one, other| other.0.total_cmp(&one.0));
        let bar = *bar;
        near.retain(|it| it.0 >= bar);
        bar
    };
    let mut room = top.saturating_mul(8);
    for (cosine, document) in cosines.iter().zip(0..) {
        if *cosine >= bar && allowed.is_none_or(|it| it.has(document)) {
            near.push((*cosine, document));
            if near.len() >= room {
                bar = cut(&mut near);
                room = room.max(near.len() * 2);
            }
        }
    }
    if near.len() > top {
        cut(&mut near);
    }
    near.into_iter().map(|(_, document)| document).collect()
}
