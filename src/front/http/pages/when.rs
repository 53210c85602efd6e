//! Choosing when to read, and what to try when nothing is in force then.

use maud::{Markup, html};

use super::{
    fields::date_field,
    parts::{again, read_url, times, url},
};
use crate::{
    front::http::call::Call,
    model::Span,
    ops::{Miss, Sight},
};

/// The page that compares this one's reading with today's.
pub fn compare_url(call: &Call, address: &str) -> String {
    let sides = [
        ("valid", "from"),
        ("known", "from_known"),
        ("at_commit", "from_commit"),
        ("edition", "from_edition"),
        ("date_order", "date_order"),
    ];
    let sides = sides.into_iter().filter_map(|(name, side)| Some((side, call.query.get(name)?)));
    url("/compare", [("address", address)].into_iter().chain(sides))
}

pub fn form(call: &Call, sight: Option<&Sight>) -> Markup {
    html! {
        form.filters action=(call.head.path) {
            @for (name, value) in &call.query.0 {
                @if !["valid", "known", "edition", "offset"].contains(&name.as_str()) {
                    input type="hidden" name=(name) value=(value);
                }
            }
            (date_field(call, "valid", "In force on"))
            (date_field(call, "known", "As known on"))
            button { "Show" }
            @if let Some(sight) = sight { span.currency { "Evidence up to commit " (sight.pin.commit) } }
        }
    }
}

/// Both pickers, and a banner if the page shows anything but today.
pub fn when(call: &Call, sight: &Sight) -> Markup {
    let (query, path) = (&call.query, call.head.path.as_str());
    let today =
        again(call, path, &["valid", "known", "recorded", "at_commit", "edition", "offset"], &[]);
    let compare = query.get("address").map(|it| compare_url(call, it));
    html! {
        (form(call, Some(sight)))
        @if times(call).next().is_some() || query.get("edition").is_some() {
            p.banner.warn role="status" {
                strong { "This is not today's view. " }
                @match query.get("edition") {
                    Some(name) => { "It shows what the edition " q { (name) } " said, in force or not" },
                    None => { "It shows what is in force on " (sight.valid.date()) },
                }
                ", as known on " (sight.known.date())
                @if query.get("at_commit").or(query.get("recorded")).is_some() {
                    " and as recorded by commit " (sight.pin.commit)
                }
                ". " a href=(today) { "Show today's" }
                @if let Some(compare) = compare { " · " a href=(compare) { "Compare with today's" } }
            }
        }
    }
}

pub fn miss(call: &Call, miss: &Miss) -> Markup {
    html! { section.card.empty {
        h2 { (miss.why) }
        @for it in &miss.nearest {
            @let valid = it.valid_from.brief();
            @let pairs = [("address", it.address.as_str()), ("valid", valid.as_str())];
            p { a href=(again(call, "/read", &["address", "valid", "offset"], &pairs)) {
                "Read the version in force " (Span::new(it.valid_from, it.valid_to))
            } }
        }
        @for address in &miss.suggestions {
            p data-item tabindex="-1" { "Did you mean " a href=(read_url(call, address.as_str())) { (address) } "?" }
        }
    } }
}
