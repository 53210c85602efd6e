//! The review pages. They are plain links and forms; maud escapes every stored word in them.

mod decisions;
mod frame;
mod graph;
mod history;
mod judgment;
mod manifest;
mod parts;
mod reader;
mod worklist;

pub use frame::{asset, bare_refusal, refused, sign_in};

use super::{
    api, gate,
    route::{ADDRESS, AGAINST, Body, IMPACT, PAGING, Route, SEARCH, SIDES, TIMES, WHICH},
    tokens::Role::{Read, Review},
};

pub const ROUTES: &[Route] = &[
    Route::new("GET /", reader::sources).query(&[TIMES, PAGING]),
    Route::new("GET /read", reader::read).query(&[ADDRESS, TIMES, PAGING]),
    Route::new("GET /search", reader::search).query(&[SEARCH, TIMES]),
    Route::new("GET /compare", reader::compare).query(&[ADDRESS, SIDES]),
    Route::new("GET /history", history::show).query(&[ADDRESS]),
    Route::new("GET /decisions", decisions::list).query(&[WHICH, PAGING]),
    Route::new("GET /decisions/{id}", decisions::one).query(&[graph::FILTER]),
    Route::new("GET /decisions/{id}/hindsight", decisions::hindsight),
    Route::new("GET /decisions/{id}/diff", judgment::diff).query(&[AGAINST]),
    Route::new("GET /decisions/{id}/export", api::reads::export),
    Route::new("GET /impact", worklist::show).query(&[IMPACT, WHICH, PAGING]),
    Route::new("GET /impact.csv", api::reads::impact_csv).query(&[IMPACT, WHICH]),
    Route::new("POST /close", worklist::close).writes(Review, Body::Form),
    Route::new("POST /decisions/{id}/annotations", judgment::annotate).writes(Review, Body::Form),
    Route::new("POST /decisions/{id}/resolution", manifest::resolve).writes(Review, Body::Form),
    Route::new("POST /signout", gate::sign_out).writes(Read, Body::Form),
];
