//! Uploading an edition or a notice, and committing it once its preview has been seen.

use std::sync::Arc;

use maud::{Markup, html};

use super::{
    fields::{date_field, proof, resent, select, text_field, typed},
    frame::{Section, alert, page},
    parts::{read_url, sentence, url},
    preview::{Kind, Preview, Upload, totals},
};
use crate::{
    front::http::{
        call::Call,
        message::{Answer, Refusal, Response},
        uploads::File,
    },
    model::{Error, Result, words::count},
    ops,
};

/// The fields that say what to load.
const FIELDS: [&str; 9] =
    ["kind", "source", "effective", "published", "name", "labels", "zone", "extent", "note"];

/// What the first page takes, and the last.
#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "it only describes the address")]
pub struct Start {
    /// The source that is loaded.
    source: Option<String>,
}

fn form(call: &Call, file: Option<&File>) -> Markup {
    let kinds = [
        ("edition", "An edition: the text itself"),
        ("notice", "A notice: an amendment or errata"),
    ];
    let extents = [("", "The whole source"), ("partial", "Only the paragraphs in the file")];
    html! { form.card.upload method="post" action="/load" enctype="multipart/form-data" {
        (proof(call))
        div.filters {
            label.wide {
                @match file { Some(file) => { "File: " (file.name) ", unless you choose another" }, None => "File" }
                input type="file" name="file" required[file.is_none()];
            }
            @if let Some(file) = file { input type="hidden" name="upload" value=(file.id); }
            (select(call, "kind", "It is", &kinds))
        }
        div.filters {
            label { "Source" input name="source" value=[typed(call, "source")] required; }
            (date_field(call, "effective", "Effective from"))
            (date_field(call, "published", "Published, if not today"))
            (text_field(call, "name", "Its name", "Rev. 5, or Act 12"))
        }
        div.filters data-for="edition" {
            (select(call, "extent", "An edition states", &extents))
            (text_field(call, "labels", "Labels that readers need", "As before"))
            (text_field(call, "zone", "Time zone", "As before"))
        }
        div.filters {
            label.wide { "Note, for the record" input name="note" value=[typed(call, "note")]; }
            button.primary[file.is_none()] { "Preview" }
        }
        @if call.token.sources != ["*"] { p.muted { "You may load " (call.token.sources.join(", ")) "." } }
    } }
}

fn framed(call: &Call, file: Option<&File>, above: Markup, below: Markup) -> Answer {
    let main = html! {
        header.title { h1 { "Load" } p.muted { "Nothing is written until you have seen the preview, and commit it" } }
        (above) (form(call, file)) (below)
    };
    Ok(page(call, Section::Load, "Load", main))
}

pub fn start(call: &Call) -> Answer {
    framed(call, None, html! {}, html! {})
}

/// The file that the form sends, or the one that it sent before.
fn file(call: &Call) -> Option<Arc<File>> {
    let uploads = &call.app.uploads;
    call.file.iter().for_each(|file| uploads.keep(call.token.hash, file.clone()));
    call.file.clone().or_else(|| uploads.get(call.token.hash, call.sent.get("upload")?))
}

fn upload<'a>(call: &Call, file: Option<&'a File>) -> Result<(Upload, &'a File)> {
    let file = file.ok_or_else(|| match call.sent.get("upload") {
        Some(_) => Error::input("the upload is no longer kept; choose the file again"),
        None => Error::input("no file is chosen"),
    })?;
    for (name, label) in
        [("source", "a source"), ("effective", "the date from which it is effective")]
    {
        call.sent.get(name).ok_or_else(|| Error::input(format!("it needs {label}")))?;
    }
    Ok((call.sent_as()?, file))
}

fn commit_form(call: &Call, file: &File, preview: &Preview) -> Result<Markup> {
    let tick = |name: &str, words: String| {
        html! { label.tick { input type="checkbox" name=(name) value="true" required; (words) } }
    };
    let load = &preview.load;
    Ok(html! { form.card.filters.closing.commit method="post" action="/load/commit" {
        (proof(call))
        (resent(call, &FIELDS))
        input type="hidden" name="upload" value=(file.id);
        input type="hidden" name="previewed" value=(preview.digest());
        input type="hidden" name="key" value=(ops::random_secret()?);
        span.wide { strong { (file.name) } " into " (typed(call, "source").unwrap_or_default())
            ", from " (typed(call, "effective").unwrap_or_default())
            @if let Some(labels) = typed(call, "labels") { ", labelled " (labels) } ": " (totals(load)) }
        @if !load.doubts.is_empty() { (tick("accept_outline", format!("I have checked the {}", count(load.doubts.len(), "doubt")))) }
        @if preview.kind == Kind::Edition && load.counts.removed > 0 {
            (tick("replace", format!("It should remove {}", count(load.counts.removed, "paragraph"))))
        }
        @if !preview.unapplied.is_empty() {
            (tick("leave_unapplied", format!("Leave {} unapplied, and marked", count(preview.unapplied.len(), "instruction"))))
        }
        button.primary { "Commit" }
    } })
}

/// The form, any refusal, and the preview if one can be made.
fn previewed(call: &Call, file: Option<&File>, refusal: Option<Refusal>) -> Answer {
    let shown = upload(call, file).and_then(|(upload, file)| {
        let preview = Preview::of(call, &upload, file)?;
        let again = html! { (proof(call)) (resent(call, &FIELDS)) input type="hidden" name="upload" value=(file.id); };
        Ok(html! {
            (preview.shown(call, upload.offset, again))
            @if preview.is_news() { (commit_form(call, file, &preview)?) }
        })
    });
    let refusal = refusal.or(shown.as_ref().err().cloned().map(Refusal::from));
    let above = html! { @if let Some(refusal) = &refusal { (alert(refusal)) } };
    let page = framed(call, file, above, shown.unwrap_or_default())?;
    Ok(page.status(refusal.map_or(200, |it| it.status)))
}

pub fn preview(call: &Call) -> Answer {
    previewed(call, file(call).as_deref(), None)
}

fn committed(call: &Call, file: Option<&File>) -> Answer {
    let (upload, file) = upload(call, file)?;
    if Some(Preview::tried(call, &upload, file)?.digest().as_str()) != call.sent.get("previewed") {
        let cause = "the source has changed since your preview; this is what it would do now";
        return Err(Refusal::new(409, cause));
    }
    let commit = upload.commit(call, file)?.commit.to_string();
    call.app.uploads.forget(call.token.hash, &file.id);
    let done = [("commit", &*commit), ("source", &upload.source), ("valid", &upload.effective)];
    Ok(Response::redirect(&url("/loaded", done)))
}

pub fn commit(call: &Call) -> Answer {
    let file = file(call);
    committed(call, file.as_deref()).or_else(|it| previewed(call, file.as_deref(), Some(it)))
}

/// What a commit holds, and where to go from there.
pub fn done(call: &Call) -> Answer {
    let logged = ops::log(&call.present(), call.request()?)?.commits.into_iter().next();
    let number = call.request::<ops::LogRequest>()?.commit.unwrap_or_default();
    let paging = ops::Paging::first(0);
    let affected = ops::ImpactRequest { commit: Some(number), paging, ..Default::default() };
    let affected = ops::impact(&call.present(), affected)?.page.total;
    let source = call.query.get("source").unwrap_or_default();
    let is_readable = !ops::meanings(&call.session()?, source)?.is_empty();
    let main = html! { section.card.narrow.stack {
        h1 { "Commit " (number) }
        @for entry in logged.iter().flat_map(|it| &it.entries) { p { (sentence(entry)) } }
        @if is_readable { a.button href=(read_url(call, source)) { "Read it" } }
        @else { p.muted { "You do not hold the labels to read it." } }
        @if affected == 0 { p.muted { "No decision is affected." } } @else {
            a.button.primary href={ "/impact?commit=" (number) } { "Open the " (count(affected, "decision")) " that it affects" }
        }
    } };
    Ok(page(call, Section::Load, "Committed", main))
}
