//! What can be asked? One typed request, one typed reply and one function for each operation.
//!
//! A [`Session`] says which store, who asks, and as of when. The command line, the HTTP API, the
//! MCP tools and the Python module all call these functions, and a reply serialises as the JSON
//! that they give. Later releases may add fields, so end each request with `..Default::default()`.
//!
//! ```
//! use knowable::{Playbook, Reader, Store, ops};
//! use serde_json::json;
//!
//! # let dir = tempfile::tempdir().unwrap();
//! let store = Store::open(&dir)?;
//! let owner = ops::Session::new(&store, Reader::owner());
//! let files = vec!["docs/examples/expense/evidence.jsonl".into()];
//! let evidence = ops::Evidence { files, ..Default::default() };
//! ops::load(&owner, ops::LoadRequest { evidence, ..Default::default() })?;
//!
//! let ana = ops::Session::new(&store, Reader::named("ana"));
//! let run = ops::RunRequest {
//!     playbook: Playbook::read("docs/examples/expense/playbook.toml")?.into(),
//!     input: [("claim_id".into(), json!("EC-217"))].into_iter().collect(),
//!     ..Default::default()
//! };
//! let manifest = ops::run(&ana, run)?.manifest;
//! assert_eq!(manifest.decision(), Some("PARTIAL"));
//! assert!(ops::replay(&ana, ops::DecisionRequest { id: manifest.id().to_string() })?.ok);
//!
//! let july = ops::Times { valid: Some("14 July 2026".into()), ..Default::default() };
//! let correction = ops::CorrectRequest {
//!     address: "policy:P-17".into(),
//!     text: Some("Meals are capped at £40.".into()),
//!     ..Default::default()
//! };
//! assert_eq!(ops::correct(&owner.at(&july)?, correction)?.affected, Some(1));
//! assert_eq!(ops::impact(&owner, Default::default())?.manifests[0].id, manifest.id());
//! # Ok::<(), knowable::Error>(())
//! ```

mod access;
mod action;
mod amend;
mod arguments;
mod author;
mod batch;
mod browse;
mod bundle;
mod catalogue;
mod close;
mod commence;
mod decisions;
mod diff;
mod erase;
mod evidence;
mod export;
mod feed;
mod get;
mod history;
mod impact;
mod inquiry;
mod judge;
mod lab;
mod links;
mod load;
#[cfg(feature = "server")]
mod margins;
mod notice;
mod notice_rows;
mod open_inquiries;
mod outline_page;
mod paging;
mod problems;
mod ranking;
mod reloading;
mod review;
mod run;
mod search;
mod session;
mod sign;
mod times;
mod tokens;
mod upcoming;
mod upkeep;
mod upload;
#[cfg(feature = "python")]
mod value_types;
mod verify;

#[cfg(feature = "server")]
pub(crate) use self::margins::*;
#[cfg(feature = "python")]
pub(crate) use self::value_types::*;
pub use self::{
    access::*, action::*, amend::*, author::*, batch::*, browse::*, close::*, commence::*,
    decisions::*, diff::*, erase::*, evidence::*, export::*, feed::*, get::*, history::*,
    impact::*, inquiry::*, judge::*, lab::*, links::*, load::*, notice::*, notice_rows::Rewording,
    paging::*, problems::*, ranking::*, reloading::Disagreement, review::*, run::*, search::*,
    session::*, sign::*, times::*, tokens::*, upcoming::*, upkeep::*, verify::*,
};
pub(crate) use self::{
    arguments::{Parameters, assignments, guarded},
    catalogue::{Operation, catalogue, operation},
};

/// The parts of replies that the front ends lay out for people.
pub(crate) mod parts {
    #[cfg(feature = "server")]
    pub(crate) use crate::store::Waiter;
    pub(crate) use crate::{
        audit::{
            Affected, Asked, Closed, Counts as ImpactCounts, How, Outcome, Reliance, Seen,
            Standing, Three, Total, Touch, Verdict,
            findings::{Authenticity, Conclusion, Difference, Verification},
            same_value,
            spec::Summary,
            word, write_whole,
        },
        decide::{
            action::planning,
            judgment::{ChallengeState, Judged, reasoning},
            playbook::*,
        },
        ingest::{notice::Unapplied, parse_json, read_json, read_mapping, read_text},
        rules::plain_json,
        search::{matches, snippet},
        store::{
            ChangeKind, Changed, CommitSummary, DECISION_PREFIX, Descent, Diff, Link, LinkKind,
            Moved, Period,
        },
    };
    #[cfg(feature = "python")]
    pub(crate) use crate::{
        llm::{Model, Prompt},
        rules::{MAX_INPUT_DEPTH, feel},
        store::Store,
    };
}
pub use crate::{
    audit::{ChangeCause, Counts as ImpactCounts, Left, Total},
    ingest::{Doubt, DoubtKind, notice::Unapplied},
    model::{Encoding, Provenance, Ranking},
    search::Suggestion,
    store::{
        Bearing, ChangeKind, Descent, DescentKind, Link, LinkKind, PassageChange, Unresolved,
        Upcoming,
    },
};
