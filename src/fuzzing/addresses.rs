//! Addresses and citations.

use tempfile::TempDir;

use super::{loaded, view};
use crate::{Address, ErrorKind, Reader, Store, model::citation};

const OPEN: &str = r#"
{"address": "GDPR#37", "valid_from": "2020-01-01", "text": "a"}
{"address": "GDPR#37(1)(c)", "parent": "37", "valid_from": "2020-01-01", "text": "b"}
{"address": "GDPR#chapter-IV", "valid_from": "2020-01-01", "text": "c"}
{"address": "1 CFR 12#12.1(a)", "valid_from": "2020-01-01", "text": "d"}
{"address": "NIST#AC-2(1)", "valid_from": "2020-01-01", "text": "e"}
{"address": "claim:é", "valid_from": "2020-01-01", "text": "f"}"#;

/// Near enough to the open addresses to be suggested for them, or to make them ambiguous.
const SECRET: &str = r#"
{"address": "GDPR#37.1.c", "valid_from": "2020-01-01", "text": "g", "labels": ["secret"]}
{"address": "GDPR#38", "valid_from": "2020-01-01", "text": "h", "labels": ["secret"]}
{"address": "gdpr#37", "valid_from": "2020-01-01", "text": "i", "labels": ["secret"]}
{"address": "NIST 2#ac-2.1", "valid_from": "2020-01-01", "text": "j", "labels": ["secret"]}"#;

thread_local! {
    static STORES: [(Store, TempDir); 2] = [loaded(OPEN), loaded(&format!("{OPEN}{SECRET}"))];
}

/// An address survives being written and read, and no citation reveals a forbidden passage.
pub fn addresses(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    if let Ok(address) = text.parse::<Address>() {
        assert_eq!(address.as_str().parse::<Address>().unwrap(), address);
        assert_eq!(Address::join(address.source(), address.key()), address);
        let own = (address.source().to_string(), address.key());
        assert_eq!(citation::splits(address.as_str())[0], own);
    }
    let answer = |(store, _): &(Store, TempDir)| {
        let view = view(store, Reader::named("nobody"));
        match view.get(text, view.valid()) {
            Ok(passages) => Ok(Vec::from_iter(passages.into_iter().map(|it| it.address))),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Input);
                Err((error.to_string(), error.hint().map(String::from)))
            }
        }
    };
    STORES.with(|[open, with_secrets]| assert_eq!(answer(open), answer(with_secrets)));
}
