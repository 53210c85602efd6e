//! Every writer's load takes one path, and a named writer learns nothing hidden from it.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    AsOf, Batch, Content, Edition, Paragraph, Reader, Refusal, Row, Store,
    store::Receipt,
    testing::{day, seeded, store},
};

fn edition(from: usize, paragraphs: usize, text: &str) -> Edition {
    let paragraph = |at: usize| Paragraph::new(at.to_string(), Content::text(text));
    Edition::new("S", day(from), (0..paragraphs).map(paragraph))
}

fn row(address: &str, text: &str) -> Row {
    Row::new(address.parse().unwrap(), day(0), Content::text(text))
}

fn by_bot() -> Batch {
    Batch::new().by(Reader::named("bot"))
}

fn told(receipt: &Receipt) -> Value {
    let warnings = receipt.changes.iter().flat_map(|change| change.warnings(receipt.recorded));
    json!([receipt.changes, Vec::from_iter(warnings), receipt.skipped])
}

#[test]
fn a_named_writer_is_told_what_the_owner_is_in_a_store_with_nothing_hidden() {
    let load = || (0..5usize, 0..3usize, 0..2usize, prop::option::of(0..2usize));
    let add = |batch: Batch,
               (what, from, text, published): (usize, usize, usize, Option<usize>),
               label: Option<&str>| {
        let text = ["Old.", "New."][text];
        let published = published.map(day);
        let labels = Some(label.into_iter().map(String::from).collect());
        let address = format!("S#{}", from % 2).parse().unwrap();
        let row = match what {
            0 => Row::repeal(address, day(from)),
            1 => Row::new(address, day(from), Content::text(text)),
            2 => Row::new(address, day(from), Content::text(text)).until(day(from + 1)),
            _ => {
                let edition = edition(from, what - 2, text);
                return batch.edition(Edition { published, labels, ..edition });
            }
        };
        batch.row(Row { published, labels, ..row })
    };
    let history = prop::collection::vec((load(), any::<bool>()), 0..6);
    seeded(40, (history, prop::collection::vec(load(), 8)), |(history, tries)| {
        let (_dir, whole) = store();
        let (_other, open) = store();
        for (load, hidden) in &history {
            // Dated, so that what is hidden cannot make the owner skip what is not.
            let load = (load.0, load.1, load.2, load.3.or(Some(0)));
            whole.commit(add(Batch::new(), load, hidden.then_some("secret"))).unwrap();
            if !hidden {
                open.commit(add(Batch::new(), load, None)).unwrap();
            }
        }
        let owner = Reader::owner();
        for load in tries.into_iter().chain(history.iter().map(|(load, _)| *load)) {
            for label in [None, Some("secret")] {
                let named = match whole.imagine(add(by_bot(), load, label), &owner) {
                    Ok((named, _)) => named,
                    Err(error) => {
                        assert_eq!(error.refusal(), Some(Refusal::Forbidden), "{error}");
                        assert!(history.iter().any(|(_, hidden)| *hidden), "{error}");
                        continue;
                    }
                };
                let expected = open.imagine(add(Batch::new(), load, label), &owner).unwrap().0;
                assert_eq!(told(&named), told(&expected), "{load:?} {label:?}");
                assert!(named.written);
            }
        }
    });
}

#[test]
fn a_right_guess_at_a_restricted_paragraph_reads_like_a_wrong_one_and_loads_nothing() {
    let (_dir, store) = store();
    let guess = |text| {
        let paragraphs = [("1", "Open."), ("2", text)];
        let paragraphs = paragraphs.map(|(id, text)| Paragraph::new(id, Content::text(text)));
        Edition::new("S", day(0), paragraphs).published(day(0))
    };
    let restricted = Batch::new().edition(guess("Right.")).restrict("S#2".parse().unwrap(), ["x"]);
    store.commit(restricted).unwrap();
    let refusal = |text| store.load(by_bot().edition(guess(text))).unwrap_err().to_string();
    assert_eq!(refusal("Right."), refusal("Wrong."));
    let repeal = Row::repeal("S".parse().unwrap(), day(1));
    for row in [row("S#2", "Mine.").labels([""; 0]), repeal] {
        assert_eq!(store.load(by_bot().row(row)).unwrap_err().refusal(), Some(Refusal::Forbidden));
    }
    assert_eq!(store.view(Reader::owner(), AsOf::now()).unwrap().pin().commit, 1);
    store.load(by_bot().row(row("S#1", "Still open."))).unwrap();
}

#[test]
fn a_named_writer_cites_only_what_they_may_see() {
    let (_dir, store) = store();
    let cite = |store: &Store| store.load(by_bot().row(row("cap", "35").derived_from("Law#1")));
    let absent = cite(&store).unwrap_err().to_string();
    store.commit(Batch::new().row(row("Law#1", "The cap is 35.").labels(["x"]))).unwrap();
    assert_eq!(cite(&store).unwrap_err().to_string(), absent);
    store.commit(Batch::new().grant("bot", ["x"])).unwrap();
    assert_eq!(cite(&store).unwrap().changes[0].added.len(), 1);
}

#[test]
fn a_key_is_its_writers_own() {
    let (_dir, store) = store();
    let load = |batch: Batch, text| store.load(batch.row(row("a", text)).key("job-1"));
    assert!(load(Batch::new(), "One.").unwrap().written);
    assert!(load(by_bot(), "Two.").unwrap().written);
    let retry = load(by_bot(), "Two.").unwrap();
    assert_eq!((retry.written, retry.skipped, retry.pin.commit), (false, 1, 2));
    assert!(load(by_bot(), "Three.").unwrap_err().to_string().contains("\"job-1\""));
}

#[test]
fn a_heavy_removal_is_refused_until_it_is_confirmed() {
    let (_dir, store) = store();
    let first = store.commit(Batch::new().edition(edition(0, 10, "Old."))).unwrap();
    let short = || edition(1, 1, "Old.");
    for batch in [Batch::new(), by_bot()] {
        let error = store.commit(batch.edition(short())).unwrap_err();
        assert!(error.to_string().contains("removes 9 of the 10"), "{error}");
    }
    let (imagined, _) = store.imagine(Batch::new().edition(short()), &Reader::owner()).unwrap();
    assert!(told(&imagined)[1][0].as_str().unwrap().contains("removes 9 of the 10"));
    let confirmed = store.commit(Batch::new().edition(short().replace())).unwrap();
    assert_eq!(confirmed.commit, first.commit + 1);
}

#[test]
fn one_commit_on_a_fast_clock_does_not_move_now() {
    let (dir, store) = store();
    let next_year = Row { valid_from: "8000-01-01".parse().unwrap(), ..row("cap", "45") };
    store.commit(Batch::new().row(row("cap", "35")).row(next_year)).unwrap();
    let clock = Box::new(|| "9000-01-01".parse().unwrap());
    let fast = Store::open_with(dir.path(), clock, Box::new(crate::store::disk::File::open));
    fast.unwrap().commit(Batch::new().row(row("note", "Late."))).unwrap();
    let view = store.view(Reader::owner(), AsOf::now()).unwrap();
    let text = |address| view.get(address, view.valid()).unwrap()[0].text.clone().unwrap();
    assert_eq!([text("cap"), text("note")], ["35", "Late."]);
}
