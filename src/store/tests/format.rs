//! The frozen vectors of `formats/`, and what a store does with bytes it did not write.

use serde_json::{Value, json};

use crate::{
    AsOf, Batch, Content, ErrorKind, Reader, Row, Store,
    model::{Hash, canonical, merkle, typography},
    store::disk::Table,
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
    tamper(&store, Table::Log, &2u64.to_be_bytes(), "2020-01-01", "2019-01-01");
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
fn another_layout_is_rebuilt_from_the_log_on_opening() {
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
