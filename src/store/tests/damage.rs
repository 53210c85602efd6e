//! Bytes flipped all over a store's file.

use std::{cell::RefCell, fs};

use serde_json::{Value, json};

use crate::{
    AsOf, Batch, Content, Edition, Paragraph, Playbook, Query, Reader, Result, Row, Store,
    store::disk::File, testing::day,
};

const PLAYBOOK: &str = "name = 'p'\nevidence.cap.get = '\"R#3\"'\nrule = [{ id = 'R', decide = 'OK', because = 'Read.' }]";

/// Flips that must change an answer for the test to have shown anything.
const MIN_NOTICED: usize = 15;

thread_local! {
    /// Stands in for the system's random numbers, on the thread that has set it.
    static SEEDED: RefCell<Option<blake3::OutputReader>> = const { RefCell::new(None) };
}

pub fn seeded_bytes<const N: usize>() -> Option<[u8; N]> {
    let mut bytes = [0; N];
    SEEDED.with_borrow_mut(|stream| stream.as_mut().map(|stream| stream.fill(&mut bytes)))?;
    Some(bytes)
}

/// The file of a store whose id, salts and clock follow from `seed`.
fn image(seed: u64) -> Vec<u8> {
    SEEDED.set(Some(blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof()));
    let dir = tempfile::tempdir().unwrap();
    fill(&Store::open_with(dir.path(), Box::new(|| day(20)), Box::new(File::open)).unwrap());
    fs::read(dir.path().join("store.redb")).unwrap()
}

fn open(image: &[u8]) -> (tempfile::TempDir, Result<Store>) {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("store.redb"), image).unwrap();
    let store = Store::open(dir.path());
    (dir, store)
}

fn fill(store: &Store) {
    let paragraph =
        |at| Paragraph::new(format!("{at}"), Content::text(format!("Keep log {at} for 100 days.")));
    let row = |at: usize| {
        let content = Content::text("The cap is 100.").with_data(json!({"cap": 100 + at}));
        Row::new(format!("R#{}", at % 30).parse().unwrap(), day(at / 30), content)
            .labels(at.is_multiple_of(7).then_some("x"))
    };
    store.commit(Batch::new().edition(Edition::new("E", day(0), (0..40).map(paragraph)))).unwrap();
    store.commit((0..150).map(row).fold(Batch::new(), Batch::row)).unwrap();
    let view = store.view(Reader::owner(), AsOf::now().valid(day(9))).unwrap();
    Playbook::parse(PLAYBOOK).unwrap().run(view.inquiry(), Value::Null).unwrap();
    store.commit(Batch::new().row(Row { valid_from: day(4), ..row(303) })).unwrap();
}

/// A list for each question.
fn answers(store: &Store) -> Vec<Result<Value>> {
    let view = |reader| store.view(reader, AsOf::now());
    let get = |reader, source| Ok(json!(view(reader)?.get(source, day(2))?));
    let search = || Ok(json!(view(Reader::owner())?.search(&Query::new("cap log 7"), day(3))?));
    let impact = || Ok(json!(view(Reader::owner())?.impact(crate::Impact::all())?));
    vec![get(Reader::owner(), "E"), get(Reader::named("ana"), "R"), search(), impact()]
}

pub fn assert_right_or_refused(found: &[Result<Value>], expected: &[Value], at: usize) {
    for (found, expected) in found.iter().zip(expected) {
        match found {
            Ok(found) => assert!(found == expected, "byte {at} gave a wrong answer"),
            Err(error) => assert_ne!(error.kind(), crate::ErrorKind::Input, "byte {at}: {error}"),
        }
    }
}

#[test]
fn a_seed_gives_one_file() {
    assert!(image(1) == image(1) && image(1) != image(2));
}

/// `KNOWABLE_FLIPS` asks for a longer run, and `KNOWABLE_SEED` for another file and other flips.
#[test]
fn every_read_gives_the_right_answer_or_an_error_that_check_reports() {
    let seed = std::env::var("KNOWABLE_SEED").map_or(1, |seed| seed.parse().unwrap());
    println!("KNOWABLE_SEED={seed}");
    let image = image(seed);
    let (_dir, store) = open(&image);
    let store = store.unwrap();
    let expected = Vec::from_iter(answers(&store).into_iter().map(Result::unwrap));

    // Half the flips land at the start of a page, where its structure is.
    let used = Vec::from_iter((0..image.len()).filter(|at| image[*at] != 0));
    let flips = std::env::var("KNOWABLE_FLIPS").map_or(120, |count| count.parse().unwrap());
    let wanted = MIN_NOTICED.max(flips / 10 + 1);
    let mut noticed = 0;
    // The number of flips that it takes to matter varies with the seed.
    for flip in 0.. {
        if flip >= flips && noticed >= wanted {
            break;
        }
        assert!(flip < flips.max(MIN_NOTICED * 100), "only {noticed} flips changed anything");
        let mixed = u32::from_le_bytes(seeded_bytes().unwrap()) as usize;
        let at = used[mixed % used.len()];
        let at = if flip % 2 == 0 { at } else { at / 4096 * 4096 + mixed / 11 % 48 };
        let mut bytes = image.clone();
        bytes[at] ^= 1 << (mixed / 3 % 8);
        let (_dir, Ok(store)) = open(&bytes) else { continue };
        let found = answers(&store);
        assert_right_or_refused(&found, &expected, at);
        if !found.iter().map(|it| it.as_ref().ok()).eq(expected.iter().map(Some)) {
            assert!(
                !store.check().is_ok_and(|faults| faults.is_empty()),
                "byte {at} went unreported"
            );
            noticed += 1;
        }
    }
}
