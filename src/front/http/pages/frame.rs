//! What surrounds every page, and the pages that need no store.

use maud::{DOCTYPE, Markup, html};

use super::{
    fields::proof,
    parts::{carried, is_for_a_terminal, may_load, sentence},
};
use crate::{
    front::http::{
        call::{App, Call},
        message::{Answer, Head, Refusal, Response},
    },
    ops::parts::word,
};

/// The fields that a page labels otherwise than a request names them.
const LABELS: [(&[&str], &str); 5] = [
    (&["valid", "from", "to"], "In force on"),
    (&["known", "from_known", "to_known"], "As known on"),
    (&["at_commit", "from_commit", "to_commit"], "At commit"),
    (&["since"], "Sealed from"),
    (&["until"], "Sealed until"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Attention,
    Standards,
    Decisions,
    Impact,
    Load,
    None,
}

pub fn asset(_: &App, head: &Head, _: &[u8]) -> Answer {
    let (media_type, text) = match head.path.as_str() {
        "/assets/review.css" => ("text/css; charset=utf-8", include_str!("review.css")),
        "/assets/review.js" => ("text/javascript; charset=utf-8", include_str!("review.js")),
        "/assets/icon.svg" => ("image/svg+xml", include_str!("icon.svg")),
        _ => return Err(Refusal::new(404, "there is nothing at this path")),
    };
    Ok(Response::new(media_type, text))
}

pub fn document(title: &str, tools: Markup, main: Markup) -> Response {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Knowable" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href="/assets/review.css";
                script defer src="/assets/review.js" {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    a.brand href="/" { img src="/assets/icon.svg" alt=""; "Knowable" }
                    (tools)
                }
                main #main tabindex="-1" { (main) }
            }
        }
    };
    Response::new("text/html; charset=utf-8", markup.into_string())
}

pub fn page(call: &Call, section: Section, title: &str, main: Markup) -> Response {
    let sections = [
        (Section::Attention, "Attention", "/", "a"),
        (Section::Standards, "Standards", "/standards", "s"),
        (Section::Decisions, "Decisions", "/decisions", "d"),
        (Section::Impact, "Impact", "/impact?open=true", "i"),
        (Section::Load, "Load", "/load", "l"),
    ];
    let sections = sections.into_iter().filter(|it| it.0 != Section::Load || may_load(call));
    let tools = html! {
        nav aria-label="Sections" {
            @for (own, name, path, key) in sections {
                a href=(path) data-go=(key) title={ "Press g, then " (key) }
                    aria-current=[(own == section).then_some("page")] { (name) }
            }
        }
        form role="search" action="/search" {
            input #q type="search" name="q" value=[call.query.get("q")]
                aria-label="Search, or go to a citation" placeholder="Search, or go to a citation";
            kbd aria-hidden="true" { "/" }
            (carried(call))
        }
        form.who method="post" action="/signout" {
            span { (call.token.holder()) small { (word(call.token.role)) } }
            (proof(call))
            button.quiet { "Sign out" }
        }
    };
    let cautions =
        call.request().and_then(|times| call.present().at(&times)).map(|it| it.cautions());
    let main = html! {
        @if let Some(refusal) = &call.refusal { (alert(refusal)) }
        @for caution in cautions.unwrap_or_default() { p.banner.warn role="status" { (sentence(&caution)) } }
        (main)
    };
    document(title, tools, main)
}

/// What went wrong and what to try, in a page's own terms.
pub fn told(Refusal { error, .. }: &Refusal) -> Markup {
    let message = error.to_string();
    let labelled = message.split_once(": ").and_then(|(field, cause)| {
        let (_, label) = LABELS.iter().find(|(names, _)| names.contains(&field))?;
        Some(format!("{label}: {cause}"))
    });
    let message = labelled.unwrap_or(message);
    let hints = error.for_command_line().1.into_iter().flat_map(|hint| hint.split("; "));
    // As in `write 2026-06-30, or check the order of day and month (--date-order)`.
    let hints = hints.map(|hint| hint.split(" (--").next().unwrap_or(hint));
    let hint = Vec::from_iter(hints.filter(|it| !is_for_a_terminal(it))).join("; ");
    html! {
        p.fault { (sentence(&message)) }
        @if !hint.is_empty() { p { (sentence(&hint)) } }
    }
}

/// For the top of a page whose form was refused.
pub fn alert(refusal: &Refusal) -> Markup {
    html! { div.banner.bad role="alert" { strong { "That did not work." } (told(refusal)) } }
}

pub fn sign_in(next: &str, fault: Option<&str>) -> Response {
    let main = html! {
        form.card.narrow.stack method="post" action="/signin" {
            h1 { "Sign in" }
            @if let Some(fault) = fault { p.banner.bad role="alert" { (fault) } }
            label { "Token" input type="password" name="token" autocomplete="current-password" required autofocus; }
            input type="hidden" name="next" value=(next.trim_end_matches('?'));
            button.primary { "Sign in" }
            p.muted { "The store's owner makes one with " code { "knowable token create" } "." }
        }
    };
    document("Sign in", html! {}, main).status(401).header("WWW-Authenticate", "Bearer")
}

/// For a sign-in link that another site led to. The visitor sees whom it makes them, and agrees.
pub fn confirm_sign_in(holder: &str, secret: &str, next: &str) -> Response {
    let main = html! {
        form.card.narrow.stack method="post" action="/signin" {
            h1 { "Sign in as " (holder) "?" }
            p { "You followed a sign-in link from another site. Go on only if that is who you are." }
            input type="hidden" name="token" value=(secret);
            input type="hidden" name="next" value=(next);
            button.primary { "Sign in" }
        }
    };
    document("Sign in", html! {}, main)
}
