//! The routes that only read.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{
    audit::{self, rundir::Bundle},
    decide::judgment::reasoning,
    front::http::{
        call::{Call, MAX_LISTED},
        http::{Answer, Response},
    },
    model::{Error, Query, Result},
    search::Hit,
    shapes::{self, Got, Miss},
    store::{Diff, View},
};

/// Cuts the list under `key` to the page asked for, and says where the next one starts.
fn paged(call: &Call, view: &View, mut json: Value, key: &str) -> Answer {
    let mut all = json[key].as_array_mut().map(std::mem::take).unwrap_or_default();
    let (total, page) = (all.len(), call.page(all.len(), MAX_LISTED)?);
    json["total"] = total.into();
    json["next"] = json!(Some(page.end).filter(|end| *end < total));
    json["at_commit"] = view.pin().commit.into();
    json[key] = all.drain(page).collect();
    Ok(Response::json(&json))
}

pub fn whoami(call: &Call) -> Answer {
    let (token, view) = (&call.token, call.view()?);
    let grants = &view.scope().access.grants;
    Ok(Response::json(&json!({"name": token.name, "role": token.role, "grants": grants})))
}

pub fn sources(call: &Call) -> Answer {
    let view = call.view()?;
    paged(call, &view, json!({"sources": view.sources(view.valid())?}), "sources")
}

pub fn passages(call: &Call) -> Answer {
    let view = call.view()?;
    paged(call, &view, Got::new(&view, call.query.need("address")?)?.to_json(), "passages")
}

pub fn hits(Query { text, .. }: &Query, hits: &[Hit]) -> Response {
    let hits = Value::from_iter(hits.iter().map(|hit| shapes::hit(hit, text)));
    Response::json(&json!({"query": text, "hits": hits}))
}

pub fn search(call: &Call) -> Answer {
    call.query.need("q")?;
    let (view, query) = (call.view()?, call.search(10)?);
    Ok(hits(&query, &view.search(&query, view.valid())?))
}

pub fn history(call: &Call) -> Answer {
    let (view, citation) = (call.view()?, call.query.need("address")?);
    let Some(address) = view.resolve(citation, view.valid())?.single(citation)? else {
        let mut json = Miss::new(&view, citation)?.to_json();
        (json["versions"], json["assertions"]) = (json!([]), json!([]));
        return Ok(Response::json(&json));
    };
    let (periods, revisions) = (view.periods(&address)?, view.revisions(&address)?);
    Ok(Response::json(&shapes::history(&address, &periods, &revisions)))
}

pub fn diff(call: &Call) -> Answer {
    Ok(Response::json(&json!(Diff::between(&call.side("from")?, &call.side("to")?))))
}

pub fn log(call: &Call) -> Answer {
    let view = call.view()?;
    let page = call.page(usize::MAX - MAX_LISTED, MAX_LISTED)?;
    let visible = (0..=view.pin().commit).rev().filter_map(|n| view.commit_summary(n).transpose());
    let mut commits = visible.skip(page.start).take(page.len() + 1).collect::<Result<Vec<_>>>()?;
    let more = commits.len() > page.len();
    commits.truncate(page.len());
    let next = more.then_some(page.end);
    Ok(Response::json(&json!({"commits": commits, "more": more, "next": next})))
}

pub fn decisions(call: &Call) -> Answer {
    let view = call.view()?;
    let found = Value::from_iter(view.decisions(&call.filter()?)?.iter().map(shapes::decision));
    paged(call, &view, json!({"manifests": found}), "manifests")
}

pub fn decision(call: &Call) -> Answer {
    let view = call.view()?;
    Ok(Response::json(&shapes::record(&view, &call.decision(&view, &call.id)?.sealed)?))
}

pub fn hindsight(call: &Call) -> Answer {
    let view = call.view()?;
    call.decision(&view, &call.id)?;
    Ok(Response::json(&json!(view.hindsight(&call.id)?)))
}

pub fn replay(call: &Call) -> Answer {
    let view = call.view()?;
    call.decision(&view, &call.id)?;
    Ok(Response::json(&json!(view.replay(&call.id)?)))
}

fn bundle(call: &Call) -> Answer<Bundle> {
    let view = call.view()?;
    Ok(Bundle::of(&view, &call.decision(&view, &call.id)?.sealed)?)
}

pub fn prov(call: &Call) -> Answer {
    Ok(Response::json(&bundle(call)?.prov()))
}

pub fn export(call: &Call) -> Answer {
    let (name, files) = bundle(call)?.files(None)?;
    let pack = || {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        for (path, bytes) in &files {
            zip.start_file(format!("{name}/{path}"), options)?;
            zip.write_all(bytes)?;
        }
        zip.finish()
    };
    let zip = pack().map_err(|cause| Error::unavailable(format!("cannot zip it: {cause}")))?;
    Ok(Response::new("application/zip", zip.into_inner()).download(&format!("{name}.zip")))
}

pub fn annotations(call: &Call) -> Answer {
    let view = call.view()?;
    let annotations = view.annotations(&call.judgment(&view, &call.id)?)?;
    let annotations = Vec::from_iter(annotations.into_iter().map(|(_, it)| it));
    Ok(Response::json(&json!({"annotations": annotations})))
}

pub fn judgment_diff(call: &Call) -> Answer {
    let view = call.view()?;
    let after = call.judgment(&view, &call.id)?;
    let before = call.earlier(&view, &after)?;
    Ok(Response::json(&json!(reasoning::Diff::between(&before.record, &after.record))))
}

pub fn impact(call: &Call) -> Answer {
    let view = call.view()?;
    paged(call, &view, shapes::impact(&call.affected(&view)?), "manifests")
}

pub fn impact_csv(call: &Call) -> Answer {
    let csv = audit::to_csv(&call.affected(&call.view()?)?);
    Ok(Response::new("text/csv; charset=utf-8", csv).download("impact.csv"))
}
