//! The fields of forms. Each shows what was last typed in it.

use maud::{Markup, html};

use super::parts::{again, badge};
use crate::{
    front::http::{call::Call, cookies},
    model::Instant,
};

pub const NOT_BLANK: &str = r".*\S.*";

pub const STANDINGS: [(&str, &str); 6] = [
    ("", "Any"),
    ("stands", "Stands"),
    ("waiting", "Waiting"),
    ("resolved", "Resolved"),
    ("superseded", "Superseded"),
    ("withdrawn", "Withdrawn"),
];

/// From the form that was sent, or else from the page's address.
pub fn typed<'a>(call: &'a Call, name: &str) -> Option<&'a str> {
    call.sent.get(name).or(call.query.get(name))
}

pub fn proof(call: &Call) -> Markup {
    html! { input type="hidden" name="proof" value=(cookies::proof(call.app, call.head)); }
}

/// Has a form that is refused come back to this page.
pub fn from_here(call: &Call) -> Markup {
    html! { (proof(call)) input type="hidden" name="from" value=(again(call, &call.head.path, &[], &[])); }
}

/// Has a form name the commit that its page showed.
pub fn seen(commit: u64) -> Markup {
    html! { input type="hidden" name="seen" value=(commit); }
}

/// A picker; or a text field, if the address holds an instant, which a picker would drop.
pub fn date_field(call: &Call, name: &str, label: &str) -> Markup {
    let value = typed(call, name);
    let is_date = |text: &str| text.parse::<Instant>().is_ok_and(|at| at.date() == text);
    let kind = if value.is_none_or(is_date) { "date" } else { "text" };
    html! { label { (label) input type=(kind) name=(name) value=[value]; } }
}

pub fn text_field(call: &Call, name: &str, label: &str, example: &str) -> Markup {
    html! { label { (label) input name=(name) value=[typed(call, name)] placeholder=(example); } }
}

/// `choices` are the values and their names; the first is usually the empty one.
pub fn select(call: &Call, name: &str, label: &str, choices: &[(&str, &str)]) -> Markup {
    let chosen = typed(call, name).unwrap_or_default();
    html! {
        label { (label) select name=(name) {
            @for (value, text) in choices { option value=(value) selected[*value == chosen] { (text) } }
        } }
    }
}

/// A choice that must be made. Nothing is chosen until someone does.
pub fn choice(name: &str, label: &str, choices: &[(&str, &str)], chosen: Option<&str>) -> Markup {
    html! {
        label { (label) select name=(name) required {
            option value="" { "Choose…" }
            @for (value, text) in choices { option value=(value) selected[Some(*value) == chosen] { (text) } }
        } }
    }
}

/// The parameters of this page that its form has no field for. They are kept, and shown.
pub fn others(call: &Call, own: &[&str]) -> Markup {
    let others = call.query.0.iter().filter(|(name, _)| !own.contains(&name.as_str()));
    html! { @for (name, value) in others {
        input type="hidden" name=(name) value=(value);
        (badge("plain", format!("{} {value}", name.replace('_', " ")))) " "
    } }
}

/// Sends on the fields of these names as they were sent here.
pub fn resent(call: &Call, names: &[&str]) -> Markup {
    let sent = call.sent.0.iter().filter(|(name, _)| names.contains(&name.as_str()));
    html! { @for (name, value) in sent { input type="hidden" name=(name) value=(value); } }
}
