//! The frozen vectors of `formats/`, and what a store does with bytes it did not write.

use serde_json::{Value, json};

use crate::{
    AsOf, Batch, Content, Edition, ErrorKind, Paragraph, Reader, Row, Store,
    model::{Hash, Record, canonical, merkle, typography},
    store::{
        Backup,
        disk::{Table, decode},
    },
    testing::{day, store},
};

fn vectors(kind: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../../../formats/vectors.json")).unwrap();
    let list = all[kind].as_array().unwrap().clone();
    assert!(!list.is_empty());
    list
}

#[test]
fn hashed_bytes_match_the_published_vectors() {
    for vector in vectors("content") {
        let content: Content = serde_json::from_str(vector["json"].as_str().unwrap()).unwrap();
        assert_eq!(String::from_utf8(content.to_bytes()).unwrap(), vector["canonical"]);
        assert_eq!(json!(content.hash()), vector["hash"]);
    }
    for vector in vectors("typography") {
        assert_eq!(typography::fold(vector["text"].as_str().unwrap()), vector["folded"]);
    }
    let mut frontier = merkle::Frontier::default();
    for (salt, vector) in (0..).zip(vectors("log")) {
        let leaf =
            merkle::leaf(&[salt; merkle::SALT_BYTES], &canonical::to_bytes(&vector["record"]));
        frontier.push(leaf);
        assert_eq!(json!([leaf, frontier.root()]), json!([vector["leaf"], vector["root"]]));
    }
}

/// Rewrites one value with a good checksum, as only a deliberate edit could.
fn tamper(store: &Store, table: Table, key: &[u8], from: &str, to: &str) {
    let lock = store.write_lock().unwrap();
    let mut tables = store.draft(&lock).unwrap();
    let mut value = tables.get(table, key).unwrap().unwrap();
    if table == Table::Log {
        value = lz4_flex::decompress_size_prepended(&value).unwrap();
    }
    let at = value.windows(from.len()).position(|run| run == from.as_bytes()).unwrap();
    value.splice(at..at + from.len(), to.bytes());
    if table == Table::Log {
        value = lz4_flex::compress_prepend_size(&value);
    }
    tables.put(table, key, value);
    tables.save().unwrap();
}

fn with_one_row() -> (tempfile::TempDir, Store) {
    let (dir, store) = store();
    let row = Row::new("a".parse().unwrap(), day(0), Content::text("The cap is 100."));
    store.commit(Batch::new().row(row)).unwrap();
    (dir, store)
}

#[test]
fn altered_content_is_never_returned() {
    let (_dir, store) = with_one_row();
    tamper(&store, Table::Content, &0u64.to_be_bytes(), "100", "900");
    let read = store.view(Reader::owner(), AsOf::now()).unwrap().get("a", day(0));
    assert_eq!(read.unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(store.check().unwrap(), ["content 0 does not match its hash"]);
}

#[test]
fn an_altered_record_no_longer_gives_the_root() {
    let (_dir, store) = with_one_row();
    tamper(&store, Table::Log, &4u64.to_be_bytes(), "2020-01-01", "2019-01-01");
    assert!(store.check().unwrap().iter().any(|fault| fault.contains("Merkle roots")));
}

#[test]
fn a_later_format_is_refused_by_name() {
    let (dir, store) = with_one_row();
    tamper(&store, Table::Log, &0u64.to_be_bytes(), "\"format\":1", "\"format\":2");
    let error = Store::open(dir.path()).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("format 2"));
}

#[test]
fn an_earlier_layout_is_rebuilt_from_the_log_on_opening() {
    let (dir, store) = with_one_row();
    let pin = store.view(Reader::owner(), AsOf::now()).unwrap().pin().clone();
    let mut tables = store.draft(&store.write_lock().unwrap()).unwrap();
    tables.clear_derived().unwrap();
    tables.put_as(Table::Meta, b"layout", &0u32);
    tables.save().unwrap();
    let view = Store::open(dir.path()).unwrap().view(Reader::owner(), AsOf::pin(pin)).unwrap();
    let hash: Hash = Content::text("The cap is 100.").hash();
    assert_eq!(view.get("a", day(0)).unwrap()[0].hash, hash);
}

fn note() -> Batch {
    Batch::new().record(Record::new("test-note", &json!({})))
}

fn backup(store: &Store) -> String {
    let mut bytes = Vec::new();
    store.view(Reader::owner(), AsOf::now()).unwrap().backup(None, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn restore(backup: &str, dir: &tempfile::TempDir) -> crate::Result<Store> {
    std::fs::write(dir.path().join("backup"), backup).unwrap();
    Store::restore(&Backup::open(&dir.path().join("backup"))?, &dir.path().join("copy"))
}

#[track_caller]
fn refused<T>(outcome: crate::Result<T>, name: &str) {
    let error = outcome.err().unwrap();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(name), "{error}");
}

/// Whether each of the first release's three checks passes: on opening, on each read or write of
/// an open store, and on rebuilding or restoring.
fn first_release_accepts(store: &Store) -> [bool; 3] {
    let tables = store.read().unwrap();
    let meta = |key: &[u8]| tables.get(Table::Meta, key).unwrap().unwrap();
    let mut records =
        (0..tables.head().unwrap().frontier.size()).map(|at| tables.record(at).unwrap().1);
    [
        // It rebuilds the tables for any other number.
        decode::<u32>(&meta(b"layout")).is_ok(),
        decode::<(String, u64, u64, merkle::Frontier)>(&meta(b"head")).is_ok(),
        records.all(|record| record.kind != "store" || record.version == 1),
    ]
}

#[test]
fn a_requirement_is_stated_once_with_what_first_needs_it_and_shuts_out_the_first_release() {
    let edition =
        |from| Edition::new("S", day(from), [Paragraph::new("1", Content::text("valid_to"))]);
    let lapsing = |from| Batch::new().edition(edition(from).until(day(9)));
    for (name, batches) in
        [("test-kind", [note(), note()]), ("test-field", [lapsing(1), lapsing(2)])]
    {
        crate::store::write::AS_FIRST_RELEASED.set(true);
        let (dir, store) = with_one_row();
        store.commit(Batch::new().edition(edition(0).named("valid_to"))).unwrap();
        assert_eq!(first_release_accepts(&store), [true; 3]);
        let stated = batches.map(|batch| {
            let commit = store.commit(batch).unwrap().commit;
            let view = store.view(Reader::owner(), AsOf::now()).unwrap();
            view.commit_summary(commit).unwrap().unwrap().entries.iter().any(|it| it.contains(name))
        });
        assert_eq!(stated, [true, false]);
        assert_eq!(first_release_accepts(&store), [false; 3]);

        store.erase(&"a".parse().unwrap(), "Asked.", false).unwrap();
        store.rebuild_tables().unwrap();
        for store in [restore(&backup(&store), &dir).unwrap(), store] {
            assert_eq!(first_release_accepts(&store), [false; 3]);
            assert_eq!(store.check().unwrap(), [""; 0]);
        }
    }
}

#[test]
fn a_store_from_a_later_release_is_refused_by_name_and_left_as_it_is() {
    // In MessagePack a small number is one byte.
    for (from, to, name) in
        [("test-kind", "time-zone", "requires time-zone"), ("\u{9}", "\u{7f}", "layout 127")]
    {
        let (dir, store) = with_one_row();
        store.commit(note()).unwrap();
        let earlier = backup(&store);
        tamper(&store, Table::Meta, b"layout", from, to);
        refused(Store::open(dir.path()), name);
        refused(store.view(Reader::owner(), AsOf::now()), name);
        refused(store.commit(Batch::new().grant("ana", ["x"])), name);
        refused(store.rebuild_tables(), name);
        refused(store.check(), name);
        std::fs::write(dir.path().join("backup"), earlier).unwrap();
        refused(
            Store::restore(&Backup::open(&dir.path().join("backup")).unwrap(), dir.path()),
            name,
        );
        tamper(&store, Table::Meta, b"layout", to, from);
        assert_eq!(store.view(Reader::owner(), AsOf::now()).unwrap().pin().commit, 2);
    }
}

#[test]
fn an_unknown_requirement_or_kind_is_neither_restored_nor_filed() {
    let (dir, store) = with_one_row();
    store.commit(note()).unwrap();
    let other_kind = backup(&store).replace("test-note", "omen");
    refused(restore(&other_kind, &dir), "kind omen");
    refused(restore(&other_kind.replace("test-kind", "omens"), &dir), "requires omens");
    assert!(!Store::exists(&dir.path().join("copy")));
    refused(store.commit(Batch::new().record(Record::new("omen", &json!({})))), "kind omen");
}
