//! The routes under `/v1/`.

mod inquiries;
pub mod reads;
pub mod writes;

pub use inquiries::Inquiries;

use super::{
    route::{ADDRESS, AGAINST, Body, Field, IMPACT, PAGING, Route, SEARCH, SIDES, TIMES, WHICH},
    tokens::Role::{Review, Write},
};

const KEY: Field =
    ("key", "string", "Makes a retry safe: one request with one key is written once");
const VALID: &[Field] = &[("valid", "string", "The valid time. The default is the inquiry's")];

const LOAD: &[Field] = &[
    ("source", "string", "The source that the file is an edition of. Without it, it holds rows"),
    ("effective", "string", "When the edition comes into force"),
    ("valid_to", "string", "The edition's last day in force"),
    ("edition", "string", "The publisher's name for the edition"),
    ("published", "string", "When it became knowable, where the file does not say"),
    ("label", "strings", "A label that readers need"),
    ("partial", "boolean", "State only the paragraphs in the file"),
    ("replace", "boolean", "Go ahead even though much of the source is removed"),
    ("format", "string", "The format, when the content does not show it"),
    ("id_column", "string", "The column of a table that holds paragraph ids"),
    ("text_column", "string", "The column of a table that holds the text"),
    ("sheet", "string", "The sheet of a workbook"),
    ("date_order", "string", "Settles dates such as 03/04/2026: dmy or mdy"),
    ("exclusive_end", "boolean", "A date as valid_to is the first day not covered"),
    ("note", "string", "Why, for the record"),
    KEY,
];

const RUN: &[Field] = &[
    ("playbook", "string!", "The playbook's TOML itself"),
    ("input", "object", "Inputs by name"),
    ("proposal", "object", "A proposal to check, in place of the rules' own"),
    KEY,
];

const SEAL: &[Field] = &[
    ("name", "string!", "The pipeline's name"),
    ("disposition", "string!", "ACCEPT, REVISE, GATHER_EVIDENCE, ABSTAIN, ESCALATE or REJECT"),
    ("answer", "string!", "What it answered"),
    ("decision", "string", "Its own word for what it decided"),
    ("input", "object", "What it was given"),
    ("values", "object", "What it worked out"),
    ("checks", "array", "The checks it ran, each with `id`, `passed` and `detail`"),
];

const CLOSE: &[Field] = &[
    ("ids", "strings!", "The decisions; if any cannot be closed, none is"),
    ("action", "string!", "reaffirm, supersede or withdraw"),
    ("reason", "string!", "Why, for the record"),
    ("by", "string", "With supersede: a sealed decision that takes their place"),
];

const RESOLVE: &[Field] = &[
    ("accept", "boolean!", "Whether to release the decision"),
    ("reason", "string!", "One of the contract's reason codes, if it lists any"),
    ("note", "string", "The reviewer's own words"),
];

const ANNOTATE: &[Field] = &[
    ("node", "string!", "The node's id"),
    ("verdict", "string!", "approve, reject, push_back or note"),
    ("note", "string", "Needed unless it is an approval"),
    KEY,
];

const MANIFEST: &str = "id fingerprint disposition decision values answer checks";

pub const ROUTES: &[Route] = &[
    Route::new("GET /v1/whoami", reads::whoami).about("The token's reader", "name role grants"),
    Route::new("GET /v1/sources", reads::sources)
        .about("The sources and their editions", "sources total next")
        .query(&[TIMES, PAGING]),
    Route::new("GET /v1/passages", reads::passages)
        .about("A paragraph or source and all beneath it; empty if none", "passages total next")
        .query(&[ADDRESS, TIMES, PAGING]),
    Route::new("GET /v1/search", reads::search)
        .about("The passages that best match some words", "query hits")
        .query(&[SEARCH, TIMES]),
    Route::new("GET /v1/history", reads::history)
        .about("How an address has read over time", "versions assertions")
        .query(&[ADDRESS, TIMES]),
    Route::new("GET /v1/diff", reads::diff)
        .about("What changed between two readings", "added removed changed moved")
        .query(&[ADDRESS, SIDES, TIMES]),
    Route::new("GET /v1/log", reads::log)
        .about("The commits, latest first", "commits more")
        .query(&[TIMES, PAGING]),
    Route::new("GET /v1/decisions", reads::decisions)
        .about("Decisions, oldest first", "manifests total next")
        .query(&[WHICH, TIMES, PAGING]),
    Route::new("GET /v1/decisions/{id}", reads::decision)
        .about("A manifest or judgment, with all that it read", "id kind reads closings"),
    Route::new("GET /v1/decisions/{id}/hindsight", reads::hindsight)
        .about("What it used, what was knowable then, and what is known now", "id reads outcomes"),
    Route::new("GET /v1/decisions/{id}/replay", reads::replay)
        .about("Derive it again", "ok failures"),
    Route::new("GET /v1/decisions/{id}/prov", reads::prov).about("As W3C PROV-JSON", "prefix"),
    Route::new("GET /v1/decisions/{id}/export", reads::export)
        .about("Its run directory, zipped", "application/zip"),
    Route::new("GET /v1/decisions/{id}/annotations", reads::annotations)
        .about("What reviewers said of a judgment", "annotations"),
    Route::new("GET /v1/decisions/{id}/diff", reads::judgment_diff)
        .about("How a judgment differs from an earlier one", "added removed changed")
        .query(&[AGAINST]),
    Route::new("GET /v1/impact", reads::impact)
        .about("The decisions that changes touch", "manifests totals total next")
        .query(&[IMPACT, WHICH, TIMES, PAGING]),
    Route::new("GET /v1/impact.csv", reads::impact_csv)
        .about("The same list, whole, as a spreadsheet", "text/csv")
        .query(&[IMPACT, WHICH, TIMES]),
    Route::new("POST /v1/decisions/{id}/annotations", writes::annotate)
        .about("Annotate a node of a judgment", "id judgment annotation")
        .writes(Review, Body::Json(ANNOTATE)),
    Route::new("POST /v1/decisions/{id}/resolution", writes::resolve)
        .about("Settle a run that escalated", MANIFEST)
        .writes(Review, Body::Json(RESOLVE)),
    Route::new("POST /v1/closings", writes::close)
        .about("Reaffirm, supersede or withdraw decisions", "closings")
        .writes(Review, Body::Json(CLOSE)),
    Route::new("POST /v1/loads", writes::load)
        .about("Load the body, as an edition or as rows", "commit added changed removed warnings")
        .query(&[LOAD])
        .writes(Write, Body::File),
    Route::new("POST /v1/runs", writes::run)
        .about("Decide by a playbook, and seal the manifest", MANIFEST)
        .query(&[TIMES])
        .writes(Write, Body::Json(RUN)),
    Route::new("POST /v1/inquiries", inquiries::open)
        .about("Pin a view that records every read", "id pin known valid")
        .query(&[TIMES])
        .writes(Write, Body::None),
    Route::new("POST /v1/inquiries/{id}/passages", inquiries::passages)
        .about("Read, on the record", "passages stale")
        .query(&[ADDRESS, VALID])
        .writes(Write, Body::None),
    Route::new("POST /v1/inquiries/{id}/search", inquiries::search)
        .about("Search, on the record", "query hits")
        .query(&[SEARCH, VALID])
        .writes(Write, Body::None),
    Route::new("POST /v1/inquiries/{id}/seal", inquiries::seal)
        .about("End the inquiry in a declared manifest", MANIFEST)
        .writes(Write, Body::Json(SEAL)),
];
