//! The routes under `/v1/`. Each is one operation, whose types give its parameters and its reply.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{
    call::{Call, MAX_LISTED},
    message::{Answer, Response},
    route::{Body, Route},
};
use crate::ops;

pub static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let route = |line, name| Route::new(line, answer).like(name);
    let file = |line, name, handler, file| Route {
        file: Some(file),
        ..Route::new(line, handler).like(name)
    };
    vec![
        route("GET /v1/whoami", "whoami"),
        route("GET /v1/sources", "sources").paged("sources"),
        route("GET /v1/outline", "outline").paged("passages"),
        route("GET /v1/passages", "get").paged("passages"),
        route("GET /v1/links", "links"),
        route("GET /v1/search", "search"),
        route("GET /v1/history", "history"),
        route("GET /v1/diff", "diff"),
        route("GET /v1/upcoming", "upcoming").paged("changes"),
        route("GET /v1/changes", "changes"),
        route("GET /v1/watch", "watch"),
        route("GET /v1/log", "log"),
        route("GET /v1/decisions", "decisions").paged("manifests"),
        route("GET /v1/decisions/{id}", "decision"),
        route("GET /v1/decisions/{id}/hindsight", "hindsight"),
        route("GET /v1/decisions/{id}/replay", "replay"),
        route("GET /v1/decisions/{id}/prov", "provenance"),
        file(
            "GET /v1/decisions/{id}/export",
            "decision",
            export,
            ("application/zip", "Its run directory, zipped"),
        ),
        route("GET /v1/decisions/{id}/annotations", "annotations"),
        route("GET /v1/decisions/{id}/diff", "compare_judgments"),
        route("GET /v1/decisions/{id}/memo", "memo"),
        route("GET /v1/decisions/{id}/record", "judgment_record"),
        route("GET /v1/decisions/{id}/trace", "trace"),
        route("GET /v1/impact", "impact").paged("manifests"),
        file(
            "GET /v1/impact.csv",
            "impact",
            impact_csv,
            ("text/csv", "The whole list, as a spreadsheet"),
        )
        .without(&["limit", "offset"]),
        route("GET /v1/judgments/nodes", "judgment_nodes").paged("nodes"),
        route("GET /v1/judgments/conflicts", "conflicts"),
        route("GET /v1/judgments/reviewers", "reviewers"),
        route("GET /v1/traces", "traces").paged("traces"),
        route("POST /v1/impact", "impact").json().paged("manifests"),
        route("POST /v1/expressions", "evaluate").json(),
        route("POST /v1/decisions/{id}/annotations", "annotate").json(),
        route("POST /v1/decisions/{id}/resolution", "resolve").json(),
        route("POST /v1/closings", "close").json(),
        Route { body: Body::File, ..Route::new("POST /v1/loads", load).like("load") }
            .without(&["text", "rows"]),
        route("POST /v1/corrections", "correct").json(),
        route("POST /v1/reaffirmations", "reaffirm").json(),
        route("POST /v1/amendments", "amend").json(),
        Route { body: Body::File, ..Route::new("POST /v1/notices", amend).like("amend") }
            .without(&["text", "operations"]),
        route("POST /v1/commencements", "commence").json(),
        route("POST /v1/links", "link").json(),
        route("POST /v1/moves", "record_move").json(),
        route("POST /v1/repeals", "repeal").json(),
        route("POST /v1/runs", "run").json(),
        route("POST /v1/envelopes", "prepare").json(),
        route("POST /v1/decisions/{id}/proposals", "resume").json(),
        route("POST /v1/decisions/{id}/reproposals", "repropose").json(),
        route("POST /v1/inquiries", "open_inquiry"),
        route("POST /v1/inquiries/{id}/passages", "inquiry_get"),
        route("POST /v1/inquiries/{id}/reads", "inquiry_read").json(),
        route("POST /v1/inquiries/{id}/search", "inquiry_search"),
        route("POST /v1/inquiries/{id}/history", "inquiry_history"),
        route("POST /v1/inquiries/{id}/seal", "seal_inquiry").json(),
        route("POST /v1/judgments/validation", "validate_judgment").json(),
        route("POST /v1/judgments/capture", "capture_judgment").json(),
        route("POST /v1/judgments/preparation", "prepare_judgment").json(),
        route("POST /v1/judgments/challenge", "challenge_judgment").json(),
        route("POST /v1/judgments", "seal_judgment").json(),
        route("POST /v1/plans", "plan").json(),
        route("POST /v1/actions", "act").json(),
    ]
});

fn answer(call: &Call) -> Answer {
    let operation = call.operation.expect("it is an operation's route");
    let mut arguments = call.arguments.clone();
    let Some(list) = call.list else {
        return Ok(Response::json(&operation.call(&call.present(), arguments)?));
    };
    let session = call.session()?;
    // The longest lists are cut by their operations, which then make only the page.
    if operation.request.properties.contains_key("limit") {
        arguments.insert("limit".into(), call.paging(MAX_LISTED)?.limit.into());
        return Ok(Response::json(&operation.call(&session, arguments)?));
    }
    arguments.retain(|name, _| name != "limit" && name != "offset");
    let mut json = operation.call(&session, arguments)?;
    let mut all = json[list].as_array_mut().map(std::mem::take).unwrap_or_default();
    let page = call.page(all.len(), MAX_LISTED)?;
    json["total"] = all.len().into();
    json["next"] = json!(Some(page.end).filter(|end| *end < all.len()));
    json["at_commit"] = session.sight()?.pin.commit.into();
    json[list] = Value::from_iter(all.drain(page));
    Ok(Response::json(&json))
}

fn load(call: &Call) -> Answer {
    let mut request: ops::LoadRequest = call.request()?;
    request.evidence.upload = Some(call.body.clone());
    Ok(Response::json(&json!(ops::load(&call.present().at(&call.request()?)?, request)?)))
}

fn amend(call: &Call) -> Answer {
    let mut request: ops::AmendRequest = call.request()?;
    request.amendment.upload = Some(call.body.clone());
    Ok(Response::json(&json!(ops::amend(&call.present().at(&call.request()?)?, request)?)))
}

pub fn export(call: &Call) -> Answer {
    let (zip, name) = ops::export_zip(&call.session()?, call.request()?)?;
    Ok(Response::new("application/zip", zip).download(&format!("{name}.zip")))
}

fn impact_csv(call: &Call) -> Answer {
    let csv = ops::impact(&call.session()?, call.request()?)?.to_csv();
    Ok(Response::new("text/csv; charset=utf-8", csv).download("impact.csv"))
}

#[test]
fn every_operation_that_servers_offer_has_a_route() {
    let routed =
        |name| ROUTES.iter().any(|route| route.operation.is_some_and(|it| it.name == name));
    let missing = ops::catalogue().iter().filter(|it| it.role.is_some() && !routed(it.name));
    assert_eq!(Vec::from_iter(missing.map(|it| it.name)), [""; 0]);
}
