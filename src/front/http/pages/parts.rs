//! Pieces that several pages share.

use maud::{Markup, html};
use serde_json::Value;

use crate::{
    front::http::call::Call,
    model::{Address, Hash, Instant, Passage, words},
    ops::{
        DecisionSummary, Role,
        parts::{Closed, Disposition, Outcome, Standing, Verdict, plain_json, word},
    },
};

const MAX_INPUTS: usize = 12;

pub fn url<'a>(path: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    match form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

/// `path` with this page's parameters, less those in `without`, and with those in `with`.
pub fn again(call: &Call, path: &str, without: &[&str], with: &[(&str, &str)]) -> String {
    let kept = call.query.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    url(path, kept.filter(|(name, _)| !without.contains(name)).chain(with.iter().copied()))
}

/// The times in this page's address, which its links and forms keep.
pub fn times<'a>(call: &'a Call) -> impl Iterator<Item = (&'a str, &'a str)> {
    let names = ["valid", "known", "recorded", "at_commit", "date_order"].into_iter();
    names.filter_map(|name| Some((name, call.query.get(name)?)))
}

/// A commit is not carried: it would hide every source that was loaded later.
pub fn carried(call: &Call) -> Markup {
    let dates = times(call).filter(|(name, _)| !["at_commit", "recorded"].contains(name));
    html! { @for (name, value) in dates { input type="hidden" name=(name) value=(value); } }
}

/// A chosen edition is kept within its own source.
pub fn read_url(call: &Call, address: &str) -> String {
    let is_own = call
        .query
        .get("address")
        .is_some_and(|own| own.split('#').next() == address.split('#').next());
    let edition = call.query.get("edition").filter(|_| is_own).map(|name| ("edition", name));
    url("/read", [("address", address)].into_iter().chain(edition).chain(times(call)))
}

pub fn history_url(address: &Address) -> String {
    url("/history", [("address", address.as_str())])
}

/// A passage as it was on one day and after one commit.
pub fn version_url(address: &Address, valid: Instant, commit: u64) -> String {
    let (valid, commit) = (valid.brief(), commit.to_string());
    url("/read", [("address", address.as_str()), ("valid", &valid), ("at_commit", &commit)])
}

pub fn decision_link(id: &Hash) -> Markup {
    html! { a.id href={ "/decisions/" (id) } { (id.short()) } }
}

pub fn may_review(call: &Call) -> bool {
    call.token.role >= Role::Review
}

pub fn may_load(call: &Call) -> bool {
    call.token.role == Role::Write && !call.token.sources.is_empty()
}

/// `needs_review` as `Needs review`.
pub fn plain(value: impl serde::Serialize) -> String {
    let words = word(value).replace('_', " ");
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn badge(tone: &str, text: impl maud::Render) -> Markup {
    html! { span class={ "badge " (tone) } { (text) } }
}

pub fn disposition(disposition: Disposition) -> Markup {
    let tone = match disposition {
        Disposition::Accept => "good",
        Disposition::Reject => "bad",
        _ => "warn",
    };
    badge(tone, word(disposition))
}

pub fn verdict(verdict: &Verdict) -> Markup {
    html! {
        @match verdict.disposition {
            Some(it) => { (disposition(it)) " " strong.word { (word(&verdict.decision)) } },
            None => span.muted { "Cannot be decided again" },
        }
    }
}

pub fn outcome(outcome: Outcome) -> Markup {
    let tone = match outcome {
        Outcome::Changed => "bad",
        Outcome::NeedsReview => "warn",
        Outcome::Same => "good",
    };
    badge(tone, plain(outcome))
}

pub fn standing(standing: Standing) -> Markup {
    let tone = match standing {
        Standing::Stands => "plain",
        Standing::Waiting => "warn",
        Standing::Resolved => "info",
        _ => "bad",
    };
    badge(tone, plain(standing))
}

/// An object's first fields on one line.
pub fn inputs(input: &Value) -> Markup {
    html! {
        @for (name, value) in input.as_object().into_iter().flatten().take(MAX_INPUTS) {
            span.pair { span.muted { (name) } " " (words::excerpt(&plain_json(value), 60)) } " "
        }
    }
}

pub fn fields<'a>(pairs: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Markup {
    html! { dl.fields { @for (name, value) in pairs { dt { (name) } dd { (plain_json(value)) } } } }
}

/// Where a passage comes from, on all three time axes.
pub fn provenance(passage: &Passage) -> Markup {
    html! {
        p.provenance {
            @if let Some(edition) = &passage.edition { span { "Edition " (edition) } }
            span { (if passage.edition.is_some() { "In force as that edition " } else { "In force " }) (passage.span()) }
            // Without a date of its own, it counts as published when it was loaded.
            @if passage.published != passage.recorded { span { "Published " (passage.published.date()) } }
            span { "Recorded " (passage.recorded.date()) ", commit " (passage.commit) }
            @for label in &passage.labels { (badge("label", label)) }
        }
    }
}

pub fn closing(closed: &Closed) -> Markup {
    html! {
        (plain(closed.action)) " on " (closed.recorded.date()) " by "
        (closed.by.as_deref().unwrap_or("the owner")) ": " q { (closed.reason) }
        @if let Some(id) = &closed.successor { " See " (decision_link(id)) "." }
    }
}

pub fn decision_table(decisions: &[DecisionSummary]) -> Markup {
    html! { table.stacks {
        thead { tr { th { "Decision" } th { "Sealed" } th { "Playbook" } th { "Input" } th { "Outcome" } th { "Standing" } } }
        tbody { @for it in decisions {
            tr data-item tabindex="-1" {
                td { (decision_link(&it.id)) }
                td.date { (it.decided.date()) }
                td { (it.playbook) }
                td { (inputs(&it.input)) }
                td { (verdict(&it.verdict)) }
                td { (standing(it.standing)) }
            }
        } }
    } }
}

/// A message as a sentence, less the clauses that only help at a command line.
pub fn sentence(message: &str) -> String {
    let mut clauses = Vec::from_iter(message.split("; "));
    // The first clause is the fact, even where it quotes something that looks like a flag.
    let fact = clauses.remove(0);
    clauses.retain(|it| !is_for_a_terminal(it));
    let kept = Vec::from_iter([fact].into_iter().chain(clauses)).join("; ").replace('`', "");
    // A file's name or an address keeps its case.
    let is_word =
        kept.split([' ', ':']).next().is_some_and(|it| it.chars().all(char::is_lowercase));
    let mut letters = kept.trim_end_matches('.').chars();
    let first = if is_word { letters.next().map(|it| it.to_uppercase().to_string()) } else { None };
    let end = if kept.ends_with('?') { "" } else { "." };
    format!("{}{}{end}", first.unwrap_or_default(), letters.as_str())
}

/// Whether a clause names a command or a flag.
pub fn is_for_a_terminal(clause: &str) -> bool {
    let is_flag = |word: &str| {
        word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_lowercase))
    };
    clause.contains("`knowable ") || clause.split([' ', '`', '(']).any(is_flag)
}
