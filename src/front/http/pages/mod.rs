//! The review pages. They are plain links and forms; maud escapes every stored word in them.

mod attention;
mod closing;
mod compare;
mod decision_frame;
mod decisions;
mod document;
mod fields;
mod frame;
mod graph;
mod history;
mod judgment;
mod judgment_changes;
mod loading;
mod manifest;
mod outline;
mod paging;
mod parts;
mod preview;
mod prose;
mod reader;
mod redline;
mod refusal;
mod search;
mod sources;
mod table;
mod when;
mod worklist;

pub use frame::{asset, confirm_sign_in, sign_in};
pub use refusal::{bare_refusal, refused};

use std::sync::LazyLock;

use super::{api, cookies, route::Route};
use crate::ops::{Paging, Role};

pub static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let mut search = Route::new("GET /search", search::show)
        .like("search")
        .taking::<Paging>()
        .without(&["top", "limit"]);
    // The box may be sent empty.
    search.query.required.clear();
    vec![
        Route::new("GET /", attention::show),
        Route::new("GET /standards", sources::list).like("sources").taking::<Paging>(),
        Route::new("GET /read", reader::read)
            .like("get")
            .taking::<Paging>()
            .taking::<reader::Hit>(),
        search,
        Route::new("GET /compare", compare::show).like("diff").taking::<Paging>(),
        Route::new("GET /history", history::show).like("history"),
        Route::new("GET /decisions", decisions::list).like("decisions").taking::<Paging>(),
        Route::new("GET /decisions/{id}", decisions::one).taking::<graph::Filter>(),
        Route::new("GET /decisions/{id}/hindsight", decisions::hindsight),
        Route::new("GET /decisions/{id}/diff", judgment_changes::show).like("compare_judgments"),
        Route::new("GET /decisions/{id}/export", api::export),
        Route::new("GET /impact", worklist::show).like("impact").taking::<Paging>(),
        Route::new("GET /receipt", closing::receipt).like("impact"),
        Route::new("GET /impact.csv", worklist::csv).like("impact"),
        Route {
            role: Role::Write,
            ..Route::new("GET /load", loading::start).taking::<loading::Start>()
        },
        Route::new("GET /loaded", loading::done).like("log").taking::<loading::Start>(),
        Route::new("POST /load", loading::preview).upload(),
        Route::new("POST /load/commit", loading::commit).form(Role::Write),
        Route::new("POST /close", closing::chosen).form(Role::Review),
        Route::new("POST /close/all", closing::all)
            .like("impact")
            .without(&["valid", "known"])
            .form(Role::Review),
        Route::new("POST /decisions/{id}/annotations", judgment::annotate).form(Role::Review),
        Route::new("POST /decisions/{id}/resolution", manifest::resolve).form(Role::Review),
        Route::new("POST /signout", cookies::sign_out).form(Role::Read),
    ]
});
