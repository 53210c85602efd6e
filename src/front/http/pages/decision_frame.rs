//! What the pages of every kind of decision share: the head, and the evidence.

use maud::{Markup, html};

use super::{
    fields::{NOT_BLANK, choice, from_here, seen},
    frame::{Section, page},
    paging::{Allowance, weight},
    parts::{self, badge, may_review, sentence, version_url},
    prose,
};
use crate::{
    front::http::{
        call::Call,
        message::{Answer, Refusal},
    },
    model::{Hash, Read, words::count},
    ops::{
        self, DecisionReply, SealedRecord,
        parts::{DECISION_PREFIX, Standing},
    },
};

/// The title, the tabs, and what has befallen the decision since it was sealed.
pub fn framed(call: &Call, found: &DecisionReply, body: Markup) -> Answer {
    let (Some(decision), Some(scope)) = (&found.summary, &found.scope) else {
        return Err(Refusal::new(404, "no decision has this id"));
    };
    let id = decision.id;
    let which = ops::Which { id: Some(id.to_string()), ..Default::default() };
    let touched = ops::impact(
        &call.present(),
        ops::ImpactRequest { open: true, which, ..Default::default() },
    )?;
    let waiting = touched.manifests.into_iter().find(|it| it.id == id);
    let worklist = parts::url("/impact", [("id", id.to_string().as_str())]);
    let judged =
        if let SealedRecord::Judgment(judged) = &found.record { Some(judged) } else { None };
    let follows = judged.is_some_and(|it| it.body.proceedings.follows.is_some());
    let first = if judged.is_some() { "Memo" } else { "Manifest" };
    let tabs = [("", first), ("/hindsight", "Hindsight"), ("/diff", "Changes")];
    let here =
        |tail: &str| call.head.path.ends_with(&format!("{}{tail}", call.id)).then_some("page");
    let title = judged.and_then(|it| it.record.title.as_ref()).unwrap_or(&decision.playbook);
    let main = html! {
        header.title {
            nav.crumbs aria-label="Above" { a href="/decisions" { "Decisions" } span.id { (id.short()) } }
            h1 { (title) }
            p { (parts::verdict(&decision.verdict)) " " (parts::standing(decision.standing)) }
            div.actions { a.button href={ "/decisions/" (id) "/export" } { "Export the run directory" } }
        }
        p.provenance {
            span { "Sealed " (decision.decided.date()) " by " (decision.actor.as_deref().unwrap_or("the owner")) }
            span { "As known on " (scope.known.date()) }
            span { "Evidence up to commit " (scope.pin.commit) }
        }
        @if let Some(it) = &waiting {
            p.banner.bad role="status" {
                strong { "Its evidence has changed since. " } "Outcome: " (parts::plain(it.outcome).to_lowercase()) ". "
                a href=(worklist) { "Open it in the worklist" }
            }
        }
        @for closed in &found.closings { p.banner.info { (parts::closing(closed)) } }
        @if decision.standing == Standing::Waiting && may_review(call) {
            (ruling_form(call, found, decision.id))
        }
        nav.tabs aria-label="This decision" {
            @for (tail, name) in tabs.into_iter().take(if follows { 3 } else { 2 }) {
                a href={ "/decisions/" (id) (tail) } aria-current=[here(tail)] { (name) }
            }
        }
        (body)
    };
    Ok(page(call, Section::Decisions, &format!("{title} {}", id.short()), main))
}

fn ruling_form(call: &Call, found: &DecisionReply, id: Hash) -> Markup {
    let codes = match &found.record {
        SealedRecord::Manifest(it) => {
            it.body.playbook().map(|it| it.contract.reason_codes).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    let codes = Vec::from_iter(codes.iter().map(|code| (code.as_str(), code.as_str())));
    let rulings = [("true", "Release it"), ("false", "Refuse it")];
    let typed = |name| call.sent.get(name);
    html! {
        form.card.filters.ruling method="post" action={ "/decisions/" (id) "/resolution" } {
            (from_here(call))
            (seen(found.at_commit))
            (choice("accept", "Ruling", &rulings[found.bar_to_release.iter().len()..], typed("accept")))
            @if codes.is_empty() { label { "Reason code" input name="reason" value=[typed("reason")] pattern=(NOT_BLANK) required; } }
            @else { (choice("reason", "Reason code", &codes, typed("reason"))) }
            label.wide { "Note" input name="note" value=[typed("note")]; }
            button.primary { "Resolve" }
            @if let Some(bar) = &found.bar_to_release { p.muted { "You can only refuse it. " (sentence(bar)) } }
        }
    }
}

/// Every read as it was captured, misses included.
pub fn evidence(reads: &[Read], commit: u64) -> Markup {
    let mut allowance = Allowance::of_a_page();
    html! { section.card {
        h2 { "Captured evidence" }
        @if reads.is_empty() { p.muted { "It read nothing." } }
        @for read in reads {
            article.change {
                h3 {
                    @match &read.search {
                        Some(query) => { "Search for " q { (query.text) } },
                        None => (read.get.as_deref().unwrap_or_default()),
                    }
                    span.muted { " on " (read.valid.date()) } " "
                    @if read.found.is_empty() { (badge("warn", "Nothing in force")) }
                    @if !read.stale.is_empty() { (badge("bad", "Stale")) }
                    @if let Some(holder) = read.via.last() { (badge("plain", format!("Basis of {holder}"))) }
                }
                @let fit = allowance.take(read.shown().map(weight));
                @for passage in read.shown().take(fit) {
                    @let valid = if read.found.is_empty() { passage.valid_from } else { read.valid };
                    blockquote {
                        @if let Some(id) = passage.address.as_str().strip_prefix(DECISION_PREFIX) {
                            a href={ "/decisions/" (id) } { "An earlier decision" }
                        } @else {
                            a href=(version_url(&passage.address, valid, commit)) { (passage.address) }
                        }
                        @if read.found.is_empty() { " " (badge("warn", "Nearest version, not in force")) }
                        (prose::content(passage))
                        (parts::provenance(passage))
                    }
                }
                @if let Some(next) = read.shown().nth(fit) {
                    p.muted {
                        (count(read.shown().count() - fit, "more paragraph")) ", from "
                        a href=(version_url(&next.address, read.valid, commit)) { (next.address) } " on. The export has them all."
                    }
                }
            }
        }
    } }
}
