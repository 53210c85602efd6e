//! An embedded evidence store: what every paragraph said on every date, when that became public,
//! and which decisions relied on it.
//!
//! ```
//! use knowable::{AsOf, Batch, Content, Outcome, Playbook, Reader, Row, Store};
//! use serde_json::json;
//!
//! # let dir = tempfile::tempdir().unwrap();
//! let store = Store::open(&dir)?;
//! let (policy, april) = ("policy:P-17".parse::<knowable::Address>()?, "2026-04-01".parse()?);
//! let cap = |gbp: u32| Row::new(policy.clone(), april, Content::data(json!({"cap": gbp})));
//! let pin = store.commit(Batch::new().row(cap(35)))?;
//!
//! let playbook = Playbook::parse(
//!     r#"
//!     name = "meal-cap"
//!     input = { meal = "number" }
//!     evidence.policy = { get = '"policy:P-17"' }
//!     rule = [
//!         { id = "OVER", when = "meal > policy.data.cap", decide = "PARTIAL", because = "Over." },
//!         { id = "WITHIN", decide = "FULL", because = "Within the cap." },
//!     ]
//!     "#,
//! )?;
//! let view = store.view(Reader::named("ana"), AsOf::pin(pin).valid("2026-07-14".parse()?))?;
//! let manifest = playbook.run(view.inquiry(), json!({"meal": 38}))?;
//! assert_eq!(manifest.decision(), Some("PARTIAL"));
//!
//! store.commit(Batch::new().row(cap(40)).note("erratum"))?;
//! let affected = store.view(Reader::owner(), AsOf::now())?.impact(&policy)?;
//! assert_eq!((affected[0].id, affected[0].outcome), (manifest.id(), Outcome::Changed));
//! assert_eq!(affected[0].after.decision.as_deref(), Some("FULL"));
//! # Ok::<(), knowable::Error>(())
//! ```

// Much of the crate is private and reached only from the front ends, whose builds check for this.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod audit;

mod decide;
mod encoder;

#[doc(hidden)]
pub mod front;

#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;

mod ingest;

mod inquiry;

mod llm;

mod model;

pub mod ops;

#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod probe;

mod rules;

mod search;

mod store;

pub use audit::{Affected, How, Impact, Outcome, Reliance, Standing, Touch, Verdict};
pub use decide::playbook::{
    Check, Declaration, Disposition, Envelope, Manifest, Playbook, Proposal, Ruling, RunOptions,
    Stage, Status, Tool, ToolCall, ToolError, ToolErrorClass, ToolInfo,
};
pub use inquiry::Inquiry;
#[cfg(feature = "llm")]
pub use llm::ChatModel;
pub use llm::{Model, Prompt, Served};
pub use model::{
    Address, Basis, Content, Edition, Error, ErrorKind, Hash, Instant, Paragraph, Passage, Pin,
    Query, Reader, Refusal, Result, Row,
};
pub use search::Hit;
pub use store::{AsOf, Batch, Changed, Diff, Moved, Store, View};

#[cfg(test)]
mod testing;
