//! The standards: listed and read, on any date and as known on any other.

use super::{
    frame::{Section, page},
    parts::{self, again, date_field, history_url, pager, read_url, times, url},
};
use crate::{
    front::http::{call::Call, message::Answer},
    model::{
        Address, Passage, Span,
        words::{count, excerpt},
    },
    ops::{self, GetReply, Miss, NoArguments, OutlineEntry, Sight},
};
use maud::{Markup, html};

const PER_PAGE: usize = 200;
const MAX_NUMBER_BYTES: usize = 12;
const MAX_INDENT: usize = 6;

/// The page that compares this one's reading with today's.
fn compare_url(call: &Call, address: &str) -> String {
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

/// Both pickers, and a banner if the page shows anything but today.
pub fn when(call: &Call, sight: &Sight) -> Markup {
    let (query, path) = (&call.query, call.head.path.as_str());
    let today =
        again(call, path, &["valid", "known", "recorded", "at_commit", "edition", "offset"], &[]);
    let compare = query.get("address").map(|it| compare_url(call, it));
    html! {
        form.filters action=(path) {
            @for (name, value) in &query.0 {
                @if !["valid", "known", "edition", "offset"].contains(&name.as_str()) {
                    input type="hidden" name=(name) value=(value);
                }
            }
            (date_field(call, "valid", "In force on"))
            (date_field(call, "known", "As known on"))
            button { "Show" }
            span.currency { "Evidence up to commit " (sight.pin.commit) }
        }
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

pub fn sources(call: &Call) -> Answer {
    let session = call.session()?;
    let sight = session.sight()?;
    let mut sources = ops::sources(&session, NoArguments {})?.sources;
    sources.sort_by_key(|source| (source.editions.is_empty(), source.passages <= 1));
    let shown = call.page(sources.len(), PER_PAGE)?;
    let main = html! {
        header.title { h1 { "Standards" } p.muted { (count(sources.len(), "source")) } }
        (when(call, &sight))
        @if sources.is_empty() {
            p.card.empty { "There is nothing to read yet. " code { "knowable load" } " adds a source." }
        } @else {
            div.card.flush { table {
                thead { tr { th { "Source" } th.number { "Passages in force" } th { "Editions" } } }
                tbody { @for source in &sources[shown.clone()] {
                    tr data-item tabindex="-1" {
                        td { a.strong href=(read_url(call, &source.source)) { (source.source) } }
                        td.number { (source.passages) }
                        td { @for it in &source.editions {
                            @let (valid, day) = (it.effective, it.effective.brief());
                            @let chosen = it.edition.as_deref().map_or(("valid", day.as_str()), |name| ("edition", name));
                            a.chip href=(url("/read", [("address", source.source.as_str()), chosen])) title={ "Effective " (valid.date()) } {
                                (it.edition.clone().unwrap_or(valid.date()))
                            }
                        } }
                    }
                } }
            } }
        }
        (pager(call, &shown, sources.len(), PER_PAGE))
    };
    Ok(page(call, Section::Standards, "Standards", main))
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
            p { "Did you mean " a href=(read_url(call, address.as_str())) { (address) } "?" }
        }
    } }
}

/// The paragraph's id, unless it is only the slug of the heading shown beside it.
fn number(address: &Address) -> Option<&str> {
    let is_slug = |id: &str| {
        id.len() > MAX_NUMBER_BYTES
            && id.starts_with(char::is_lowercase)
            && !id.contains(['.', '(', '_'])
    };
    address.paragraph().filter(|id| !is_slug(id))
}

/// The entries above `address` in an outline of its source, outermost first.
fn ancestors(all: &[OutlineEntry], address: &Address) -> Vec<Address> {
    let mut trail = Vec::new();
    for entry in all.iter().take_while(|_| address.paragraph().is_some()) {
        trail.truncate(entry.depth);
        if entry.address == *address {
            break;
        }
        trail.push(entry.address.clone());
    }
    // An address that is only a parent's name has no entry, and so no trail.
    trail
        .retain(|above| above.paragraph().is_some() && all.iter().any(|it| it.address == *address));
    address
        .paragraph()
        .map(|_| Address::join(address.source(), ""))
        .into_iter()
        .chain(trail)
        .collect()
}

/// The top level, opened along the way to `address` and one level beneath it.
fn outline(call: &Call, all: &[OutlineEntry], address: &Address, above: &[Address]) -> Markup {
    let open_to = if all.len() <= PER_PAGE / 4 { MAX_INDENT } else { 0 };
    let mut trail = Vec::<&Address>::new();
    let entries = all.iter().filter(|entry| {
        trail.truncate(entry.depth);
        let open = trail.last().is_none_or(|it| *it == address || above.contains(it));
        trail.push(&entry.address);
        open || entry.depth <= open_to
    });
    html! { nav.outline aria-label="Outline" {
        h2 { a href=(read_url(call, address.source())) { (address.source()) } }
        @for entry in entries {
            a class={ "depth-" (entry.depth.min(MAX_INDENT)) } href=(read_url(call, entry.address.as_str()))
                aria-current=[(entry.address == *address).then_some("true")] {
                @if let Some(number) = number(&entry.address) { b { (number) } " " }
                (excerpt(&entry.title, 60))
            }
        }
    } }
}

fn paragraphs(call: &Call, passages: &[Passage], shown: std::ops::Range<usize>) -> Markup {
    let depths = &Passage::depths(passages)[shown.clone()];
    let stamp = |it: &Passage| (it.span(), it.commit, it.edition.clone(), it.labels.clone());
    let shown = &passages[shown];
    html! {
        @for (at, passage) in shown.iter().enumerate() {
            @let address = &passage.address;
            @if at == 0 || stamp(&shown[at - 1]) != stamp(passage) { (parts::provenance(passage)) }
            article class={ "paragraph depth-" (depths[at].min(MAX_INDENT)) } data-item tabindex="-1" {
                a.number href=(read_url(call, address.as_str())) { (number(address).unwrap_or("§")) }
                div {
                    (parts::content(passage))
                    @for basis in &passage.derived_from {
                        p.muted { "Read from " a href=(read_url(call, basis.address.as_str())) { (basis.address) } }
                    }
                }
                a.aside href=(history_url(address)) aria-label={ "History of " (address) } { "History" }
            }
        }
    }
}

pub fn read(call: &Call) -> Answer {
    let session = call.session()?;
    let sight = session.sight()?;
    let citation = call.query.get("address").unwrap_or_default();
    let edition = call.query.get("edition").map(String::from);
    let GetReply { passages, stale, miss: missed, warnings, .. } =
        ops::get(&session, call.request()?)?;
    let absent = edition.as_ref().filter(|_| passages.is_empty());
    let missed = missed.or(absent.map(|name| Miss::in_edition(name, citation)));
    if let Some(missed) = missed {
        let main =
            html! { header.title { h1 { (citation) } } (when(call, &sight)) (miss(call, &missed)) };
        return Ok(page(call, Section::Standards, citation, main).status(404));
    }
    let meant = ops::meanings(&session, citation)?
        .pop()
        .filter(|it| edition.is_none() || it.paragraph().is_none());
    let address = meant.unwrap_or_else(|| passages[0].address.clone());
    let shown = call.page(passages.len(), PER_PAGE)?;
    let all = ops::outline(
        &session,
        ops::OutlineRequest { address: address.source().into(), depth: None, edition },
    )?
    .passages;
    let above = ancestors(&all, &address);
    let open =
        ops::ImpactRequest { address: Some(address.to_string()), open: true, ..Default::default() };
    let waiting = ops::impact(&call.present(), open)?.manifests.len();
    let impact = url("/impact", [("address", address.as_str()), ("open", "true")]);
    let main = html! {
        div.split {
            div {
                header.title {
                    nav.crumbs aria-label="Above" {
                        a href=(url("/", times(call))) { "Standards" }
                        @for it in &above {
                            a href=(read_url(call, it.as_str())) { (it.paragraph().unwrap_or(it.source())) }
                        }
                    }
                    h1 { (address) }
                    div.actions {
                        a.button href=(history_url(&address)) { "History" }
                        a.button href=(compare_url(call, address.as_str())) { "Compare" }
                    }
                }
                (when(call, &sight))
                @if waiting > 0 {
                    p.banner.info { "Changes here touch "
                        a href=(impact) { (count(waiting, "open decision")) } "." }
                }
                @for it in &stale {
                    p.banner.bad { strong { "Stale. " } "This was read from wording of "
                        a href=(history_url(it)) { (it) } " that is not in force." }
                }
                @for warning in warnings.iter().skip(stale.len()) { p.banner.warn { (warning) } }
                section.card.document { (paragraphs(call, &passages, shown.clone())) }
                (pager(call, &shown, passages.len(), PER_PAGE))
            }
            (outline(call, &all, &address, &above))
        }
    };
    Ok(page(call, Section::Standards, address.as_str(), main))
}
