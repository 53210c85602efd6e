//! A paragraph on both time axes, with the decisions that read it.

use super::{
    frame::{Section, page},
    paging::Allowance,
    parts::{self, read_url, url},
    redline::{Change, redline},
    when,
};
use crate::{
    front::http::{call::Call, message::Answer},
    model::{
        Address, Instant, Passage, Span,
        words::{body, count, excerpt},
    },
    ops::{
        self, KnownState as State, Reading, Wording,
        parts::{Diff, Period},
    },
};
use maud::{Markup, html};
use std::collections::BTreeSet;

/// The latest this many are drawn.
const MAX_DRAWN: usize = 12;
/// How many publications are looked at. Each is a read of everything beneath the address.
const MAX_OF_A_PARAGRAPH: usize = 500;
const MAX_OF_A_SOURCE: usize = 13;
const MAX_CHANGES_SHOWN: usize = 20;
const MAX_DECISIONS: usize = 200;
const COLOURS: usize = 6;
const LEFT: f64 = 104.0;
const WIDTH: f64 = 1000.0;
const BAND: f64 = 72.0;
const TOP: f64 = 22.0;
/// Labels closer together than this would overlap.
const LABEL_WIDTH: f64 = 72.0;

/// Where `at` lies among `marks`, counting in steps. Equal steps keep a day beside a decade legible.
fn steps(marks: &[Instant], end: Instant, at: Instant) -> f64 {
    let Some(index) = marks.iter().rposition(|mark| *mark <= at) else { return 0.0 };
    let (from, to) = (marks[index].micros(), marks.get(index + 1).unwrap_or(&end).micros());
    let part = (at.micros() - from) as f64 / (to - from).max(1) as f64;
    index as f64 + 0.3_f64.mul_add(part.min(1.0), 0.6)
}

fn chart(address: &Address, states: &[State], readings: &[Reading]) -> Markup {
    let periods = || states.iter().flat_map(|state| &state.periods);
    let dates = Vec::from_iter(BTreeSet::from_iter(periods().map(|period| period.span.from)));
    let published = Vec::from_iter(states.iter().map(|state| state.published));
    // The last step ends at the latest decision, not now, so that no dot drifts with the clock.
    let last = readings.iter().map(|reading| reading.valid).fold(Instant::MIN, Instant::max);
    let step = (WIDTH - LEFT) / dates.len().max(1) as f64;
    let x = |at: Option<Instant>| {
        at.map_or(WIDTH, |at| LEFT + step * dates.partition_point(|date| *date < at) as f64)
    };
    let floor = TOP + BAND * states.len() as f64;
    let mut wordings: Vec<&[Passage]> = Vec::new();
    for period in periods().filter(|period| !period.passages.is_empty()) {
        if !wordings.iter().any(|known| Passage::all_say_the_same(known, &period.passages)) {
            wordings.push(&period.passages);
        }
    }
    let every = (LABEL_WIDTH / step).ceil() as usize;
    html! {
        svg.chart viewBox={ "0 0 " (WIDTH) " " (floor + 44.0) } role="group" aria-label="Versions on both time axes" {
            text.axis x="0" y="12" { "As known from ↑" }
            text.axis x=(WIDTH) y=(floor + 38.0) text-anchor="end" { "In force from →" }
            @for (row, state) in states.iter().enumerate() {
                @let y = floor - BAND * (row + 1) as f64;
                text x=(LEFT - 12.0) y=(y + BAND - 3.0) text-anchor="end" { (state.published.date()) }
                @for Period { span, passages, editions } in &state.periods {
                    @if let Some(index) = wordings.iter().position(|known| Passage::all_say_the_same(known, passages)) {
                        @let (left, width) = (x(Some(span.from)), x(span.end()) - x(Some(span.from)));
                        @let (valid, known) = (span.from.brief(), state.published.to_string());
                        @let name = format!("Wording {} {}", index + 1, editions.first().map(|it| format!("· {it}")).unwrap_or_default());
                        a href=(url("/read", [("address", address.as_str()), ("valid", &valid), ("known", &known)])) {
                            title { (name) ", in force " (span) ", as known on " (state.published.date()) }
                            rect class={ "wording-" (index % COLOURS) } x=(left) y=(y) width=(width) height=(BAND) rx="6" {}
                            @if width > 60.0 {
                                @let fits = (width / 13.0) as usize;
                                text.name x=(left + 12.0) y=(y + 28.0) { (excerpt(&name, fits)) }
                                text x=(left + 12.0) y=(y + 48.0) { (excerpt(&passages.iter().take(3).map(body).collect::<Vec<_>>().join(" "), fits)) }
                            }
                        }
                    }
                }
            }
            @for date in dates.iter().step_by(every.max(1)) {
                text x=(x(Some(*date))) y=(floor + 18.0) { (date.date()) }
            }
            @for Reading { decision, valid, knew, open } in readings {
                @let known = published.iter().rposition(|at| at <= knew).unwrap_or(0);
                a href={ "/decisions/" (decision.id) } {
                    title { (decision.playbook) " " (decision.id.short()) ", about " (valid.date()) }
                    circle class=(if *open { "open" } else { "settled" }) r="7"
                        cx=((LEFT + step * steps(&dates, last, *valid)).round())
                        cy=(floor - BAND * (known as f64 + 0.5)) {}
                }
            }
        }
    }
}

fn compare_url(address: &Address, pairs: &[(&str, &str)]) -> String {
    url("/compare", [("address", address.as_str())].iter().chain(pairs).copied())
}

/// Each wording with its whole span, as it is known now, latest first.
fn wordings(address: &Address, versions: &[Wording]) -> Markup {
    html! { table.stacks #wordings { tbody { @for it in versions.iter().rev() {
        tr data-item tabindex="-1" {
            td.date { a href=(url("/read", [("address", address.as_str()), ("valid", &it.valid_from.brief())])) { (Span::new(it.valid_from, it.valid_to)) } }
            td { (excerpt(&it.editions.join(", "), 200)) }
            td { (excerpt(it.text.as_deref().unwrap_or_default(), 200)) }
        }
    } } } }
}

/// What each publication changed, latest first. With `has_earlier`, the first state is only what the next is held against.
fn timeline(address: &Address, states: &[State], has_earlier: bool) -> Markup {
    let at = |state: Option<&State>, valid| {
        let period = state?.periods.iter().find(|period| period.span.contains(valid))?;
        Some(period.passages.clone())
    };
    let mut entries: Vec<(&State, Span, &str, Diff)> = Vec::new();
    for (index, state) in states.iter().enumerate().skip(has_earlier.into()) {
        let earlier = index.checked_sub(1).map(|index| &states[index]);
        for Period { span, passages, .. } in &state.periods {
            let (before, prior) = (at(earlier, span.from), at(Some(state), span.from.previous()));
            let starts = |it: &State| it.periods.iter().any(|period| period.span.from == span.from);
            let (kind, old) = match (before, prior) {
                (Some(before), _) if Passage::all_say_the_same(&before, passages) => continue,
                (Some(before), _) if earlier.is_some_and(starts) => ("Correction", before),
                (_, Some(prior)) if passages.is_empty() => ("End", prior),
                (_, Some(prior)) => ("Amendment", prior),
                (_, None) => ("First version", Vec::new()),
            };
            entries.push((state, *span, kind, Diff::between(&old, passages)));
        }
    }
    let mut allowance = Allowance::of_a_page();
    html! { ol.timeline { @for (State { published, is_dated, .. }, span, kind, diff) in entries.iter().rev() {
        @let (valid, known) = (span.from.brief(), published.to_string());
        @let changes = Change::all_of(diff);
        @let fit = allowance.take(changes.iter().take(MAX_CHANGES_SHOWN).map(Change::weight));
        @let shown = html! { @for it in &changes[..fit] {
            article.change { @if it.address != address { h4 { a href=(parts::history_url(it.address)) { (it.address) } " " (parts::badge("plain", it.kind)) } } (redline(it.before, it.after)) }
        } };
        li {
            h3 { (kind) (if *is_dated { ", published " } else { ", loaded " }) (published.date()) }
            p.muted {
                "From " (valid) " · "
                a href=(url("/read", [("address", address.as_str()), ("valid", &valid), ("known", &known)])) { "Read it" } " · "
                a href=(compare_url(address, &[("from", &valid), ("from_known", &known)])) { "Compare with today's" }
            }
            @if changes.len() <= fit.min(3) { (shown) } @else {
                details { summary { (count(changes.len(), "paragraph")) } (shown)
                    @if changes.len() > fit {
                        @let (from, knew) = if *kind == "Correction" { (span.from, published.previous()) } else { (span.from.previous(), *published) };
                        p { a href=(compare_url(address, &[("from", &from.to_string()), ("from_known", &knew.to_string()), ("to", &valid), ("to_known", &known)])) { "See them all" } }
                    }
                }
            }
        }
    } } }
}

pub fn show(call: &Call) -> Answer {
    let session = call.session()?;
    let found = ops::history(&session, call.request()?)?;
    let Some(address) = found.address else {
        let main = html! { @if let Some(miss) = &found.miss { (when::miss(call, miss)) } };
        return Ok(page(call, Section::Standards, "History", main).status(404));
    };
    let most = if address.paragraph().is_some() { MAX_OF_A_PARAGRAPH } else { MAX_OF_A_SOURCE };
    let ops::Timeline { states, earlier_states, readings, earlier_readings } =
        ops::timeline(&session, &address, most, MAX_DECISIONS)?;
    let drawn = &states[states.len().saturating_sub(MAX_DRAWN)..];
    let main = html! {
        header.title {
            nav.crumbs aria-label="Above" { a href="/standards" { "Standards" } a href=(read_url(call, address.as_str())) { (address) } }
            h1 { "History of " (address) }
            div.actions {
                a.button href=(compare_url(&address, &[])) { "Compare" }
                a.button.primary href=(url("/impact", [("address", address.as_str())])) { "Impact" }
            }
        }
        section.card {
            div.drawing { (chart(&address, drawn, &readings)) }
            p.legend {
                span.key.open {} "Decision that a change touches, still open"
                span.key.settled {} "Other decision"
                span.muted { "A decision sits in the row of the latest publication loaded when it read. Steps are not to scale." }
            }
            @if earlier_states || drawn.len() < states.len() { p.muted { "Only the latest publications are drawn." } }
        }
        section.card.flush { h2 { "Wordings" } (wordings(&address, &found.versions)) }
        div.halves {
            section.card {
                h2 { "Publications" }
                (timeline(&address, &states, earlier_states))
                @if earlier_states { p.muted { "Earlier ones are left out." } }
            }
            section.card.flush {
                h2 { "Decisions that read it" }
                table { tbody { @for Reading { decision, valid, open, .. } in &readings {
                    tr data-item tabindex="-1" {
                        td { (parts::decision_link(&decision.id)) br; (decision.playbook) }
                        td { (parts::verdict(&decision.verdict)) br; span.muted { "About " (valid.date()) } }
                        td { (parts::standing(decision.standing)) " " @if *open { (parts::badge("bad", "Open")) } }
                    }
                } } }
                @if readings.is_empty() { p.empty { "None." } }
                @if earlier_readings { p.empty { "Only the latest " (MAX_DECISIONS) " are shown." } }
            }
        }
    };
    Ok(page(call, Section::Standards, &format!("History of {address}"), main))
}
