//! The fields of the text index, and how its failures are told.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tantivy::schema::{FAST, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};

use crate::model::{Error, Result};

pub const TERMS: Field = Field::from_field_id(0);
pub const ID: Field = Field::from_field_id(1);
pub const LENGTH: Field = Field::from_field_id(2);
pub const ORDER: Field = Field::from_field_id(3);

pub fn schema() -> Schema {
    // Phrases are checked against the verified content, so the index needs no positions.
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_fieldnorms(false)
        .set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    schema.add_text_field("terms", TextOptions::default().set_indexing_options(indexing));
    schema.add_u64_field("id", FAST);
    schema.add_u64_field("length", FAST);
    schema.add_u64_field("order", FAST);
    schema.build()
}

pub fn broken() -> Error {
    Error::damaged("the text index is damaged").with_hint("`knowable reindex` builds it again")
}

/// Runs tantivy, which may panic on a damaged file.
pub fn guarded<T>(work: impl FnOnce() -> tantivy::Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => {
            outcome.map_err(|it| Error::unavailable(format!("the text index failed: {it}")))
        }
        Err(_) => Err(broken()),
    }
}
