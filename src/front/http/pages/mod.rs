//! The review pages. They are plain links and forms; maud escapes every stored word in them.

mod compare;
mod decision_frame;
mod decisions;
mod frame;
mod graph;
mod history;
mod judgment;
mod manifest;
mod parts;
mod reader;
mod search;
mod table;
mod worklist;

pub use frame::{asset, bare_refusal, confirm_sign_in, refused, sign_in};

use std::sync::LazyLock;

use super::{api, cookies, route::Route};
use crate::ops::{Paging, Role};

pub static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let mut search = Route::new("GET /search", search::show).like("search");
    // The box may be sent empty.
    search.query.required.clear();
    vec![
        Route::new("GET /", reader::sources).like("sources").taking::<Paging>(),
        Route::new("GET /read", reader::read).like("get").taking::<Paging>(),
        search,
        Route::new("GET /compare", compare::show).like("diff").taking::<Paging>(),
        Route::new("GET /history", history::show).like("history"),
        Route::new("GET /decisions", decisions::list).like("decisions").taking::<Paging>(),
        Route::new("GET /decisions/{id}", decisions::one).taking::<graph::Filter>(),
        Route::new("GET /decisions/{id}/hindsight", decisions::hindsight),
        Route::new("GET /decisions/{id}/diff", judgment::diff).like("compare_judgments"),
        Route::new("GET /decisions/{id}/export", api::export),
        Route::new("GET /impact", worklist::show).like("impact").taking::<Paging>(),
        Route::new("GET /impact.csv", worklist::csv).like("impact"),
        Route::new("POST /close", worklist::close).form(Role::Review),
        Route::new("POST /decisions/{id}/annotations", judgment::annotate).form(Role::Review),
        Route::new("POST /decisions/{id}/resolution", manifest::resolve).form(Role::Review),
        Route::new("POST /signout", cookies::sign_out).form(Role::Read),
    ]
});
