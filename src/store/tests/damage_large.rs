//! Bits flipped in a large store, in just the pages and postings that its questions read.

use std::{
    fs,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::damage::assert_right_or_refused;
use crate::{
    AsOf, Batch, Content, Query, Reader, Result, Row, Store,
    store::disk::PAGES_READ,
    testing::{day, store},
};

const WORDS: [&str; 8] = ["cap", "meal", "hotel", "log", "key", "audit", "claim", "rule"];

fn open(path: &Path) -> fs::File {
    fs::File::options().read(true).write(true).open(path).unwrap()
}

fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The search asks for every word, so it reads every posting.
fn answers(store: &Store, searches: bool) -> Vec<Result<Value>> {
    let view = || store.view(Reader::owner(), AsOf::now());
    let get = |source| Ok(json!(view()?.get(source, day(2))?));
    let query = Query::new(format!("{} \"cap meal\"", WORDS.join(" ")));
    let search = || Ok(json!(view()?.search(&query, day(2))?));
    [get("S0"), get("S3#7")].into_iter().chain(searches.then(search)).collect()
}

/// `KNOWABLE_FLIPS=5000 KNOWABLE_ROWS=30000` is a long run on a store of over 50 MB.
#[test]
fn no_flip_in_what_is_read_gives_a_wrong_answer() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (rows, flips) = (setting("KNOWABLE_ROWS", 500), setting("KNOWABLE_FLIPS", 40));
    let mut stream = blake3::Hasher::new().finalize_xof();
    let mut below = |end: usize| {
        let mut bytes = [0; 8];
        stream.fill(&mut bytes);
        usize::from_le_bytes(bytes) % end
    };
    let (dir, store) = store();
    let rows = (0..rows).map(|at: usize| {
        let text = Vec::from_iter((0..5 + below(20)).map(|_| WORDS[below(WORDS.len())])).join(" ");
        let filler = String::from_iter((0..1600).map(|_| char::from(b'0' + below(10) as u8)));
        let content = Content::text(text).with_data(json!({"filler": filler}));
        Row::new(format!("S{}#{}", at / 100, at % 100).parse().unwrap(), day(0), content)
    });
    store.commit(rows.fold(Batch::new(), Batch::row)).unwrap();
    let expected = Vec::from_iter(answers(&store, true).into_iter().map(Result::unwrap));
    drop(store);

    let database = dir.path().join("store.redb");
    PAGES_READ.take();
    answers(&Store::open(dir.path()).unwrap(), false);
    let pages = Vec::from_iter(PAGES_READ.take());
    let index = files(&dir.path().join("index")).into_iter();
    let index = Vec::from_iter(index.map(|path| (fs::read(&path).unwrap(), path)));
    let index_bytes = index.iter().map(|(bytes, _)| bytes.len()).sum();

    let pristine = fs::read(&database).unwrap();
    let mut refused = 0;
    for flip in 0..flips {
        let searches = flip % 10 == 0;
        let (path, at) = if searches {
            let mut at = below(index_bytes);
            let part = index
                .iter()
                .find(|(bytes, _)| at.checked_sub(bytes.len()).map(|rest| at = rest).is_none());
            (&part.unwrap().1, at)
        } else {
            // Half land at the start of a page, where its structure is.
            let (start, length) = pages[below(pages.len())];
            (&database, start as usize + below(if flip % 2 == 0 { length } else { length.min(64) }))
        };
        let (file, mut byte) = (open(path), [0]);
        file.read_exact_at(&mut byte, at as u64).unwrap();
        file.write_all_at(&[byte[0] ^ 1 << below(8)], at as u64).unwrap();
        let modified = || fs::metadata(&database).unwrap().modified().unwrap();
        let flipped = modified();
        let found = Store::open(dir.path())
            .map_or_else(|error| vec![Err(error)], |store| answers(&store, searches));
        assert_right_or_refused(&found, &expected, at);
        refused += usize::from(found.iter().any(Result::is_err));
        // A repair moves the pages that are aimed at.
        if modified() != flipped {
            fs::write(&database, &pristine).unwrap();
        }
        file.write_all_at(&byte, at as u64).unwrap();
        if searches {
            // A search may have built it again.
            files(&dir.path().join("index")).iter().for_each(|it| fs::remove_file(it).unwrap());
            index.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
        }
    }
    let size = fs::metadata(database).unwrap().len();
    println!("{refused} of {flips} flips were refused, in {size} bytes and {index_bytes} of index");
    assert!(refused > flips / 4, "the flips missed what is read");
}
