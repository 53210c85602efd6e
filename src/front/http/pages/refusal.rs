//! A page that cannot be shown.

use maud::{Markup, html};

use super::{
    compare, decisions,
    frame::{Section, alert, document, page, told},
    when, worklist,
};
use crate::front::http::{
    call::Call,
    message::{self, Refusal, Response},
};

fn alone(refusal: &Refusal) -> Markup {
    html! {
        section.card.narrow role="alert" {
            h1 { @if refusal.status == 400 { "That did not work" } @else { (message::reason(refusal.status)) } }
            (told(refusal))
            a.button href="/" data-back { "Go back" }
        }
    }
}

/// A page with filters keeps them as they were typed, to be mended.
pub fn refused(call: &Call, refusal: &Refusal) -> Response {
    let kept = match call.head.path.as_str() {
        _ if refusal.status != 400 => None,
        "/standards" | "/read" | "/search" => {
            Some((Section::Standards, "Standards", when::form(call, None)))
        }
        "/compare" => Some((Section::Standards, "Compare", compare::form(call))),
        "/decisions" => Some((Section::Decisions, "Decisions", decisions::filters(call))),
        "/impact" => Some((Section::Impact, "Impact", worklist::filters(call))),
        _ => None,
    };
    let response = match kept {
        Some((section, title, form)) => page(
            call,
            section,
            title,
            html! { header.title { h1 { (title) } } (alert(refusal)) (form) },
        ),
        None => page(call, Section::None, message::reason(refusal.status), alone(refusal)),
    };
    response.status(refusal.status)
}

/// For someone not yet known to be signed in.
pub fn bare_refusal(refusal: &Refusal) -> Response {
    document(message::reason(refusal.status), html! {}, alone(refusal)).status(refusal.status)
}
