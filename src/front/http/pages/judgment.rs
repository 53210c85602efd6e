//! A judgment's memo, with a reviewer's annotations.

use maud::{Markup, html};

use super::{
    fields::{choice, from_here},
    frame::told,
    graph::{self, KINDS},
    parts::{self, badge, may_review, plain, url},
};
use crate::{
    front::http::{
        call::Call,
        message::{Answer, Response},
    },
    model::{Result, words::count},
    ops::{
        self, DecisionReply,
        parts::{
            Judged,
            reasoning::{Annotation, Graph, Kind, Node, Objection, Stance, memo},
            word,
        },
    },
};

const VERDICTS: [(&str, &str); 4] =
    [("approve", "Approve"), ("push_back", "Push back"), ("reject", "Reject"), ("note", "Note")];

fn said(annotation: &Annotation) -> Markup {
    let Annotation { reviewer, verdict, note, .. } = annotation;
    let tone = match verdict {
        Stance::Approve => "good",
        Stance::Note => "plain",
        Stance::PushBack | Stance::Reject => "bad",
    };
    html! { (badge(tone, plain(verdict))) " " b { (reviewer) } br; (word(note)) }
}

fn objection(objection: &Objection) -> Markup {
    html! { div.annotation {
        (said(&objection.annotation))
        small {
            (if objection.open { "Open" } else { "Settled" })
            @if let Some(id) = &objection.made_on { ", made on " (parts::decision_link(id)) }
        }
        @if let Some(response) = &objection.response { p { (badge("info", plain(response.action))) " " (response.text) } }
    } }
}

fn spans(line: &[memo::Span]) -> Markup {
    html! { @for span in line { @match span {
        memo::Span::Text(text) => (text),
        memo::Span::Strong(text) => b { (text) },
        memo::Span::Ref(id) => a.id href={ "#node-" (id) } { (id) },
    } } }
}

struct Page<'a> {
    call: &'a Call<'a>,
    judged: &'a Judged,
    graph: Graph<'a>,
    annotations: &'a [Annotation],
    objections: &'a [Objection],
}

impl Page<'_> {
    /// A node in the words of the exported memo, then what reviewers said of it.
    fn entry(&self, node: &Node) -> Markup {
        let record = &self.judged.record;
        let written = memo::Memo {
            record,
            status: String::new(),
            transcript: &[],
            annotations: &[],
            objections: &[],
        };
        let remarks =
            self.annotations.iter().filter(|it| it.node == node.id && !it.verdict.objects());
        html! { article.card.node.flagged[node.needs_attention(self.objections)] id={ "node-" (node.id) } data-item tabindex="-1" {
            div {
                @for block in written.entry(&self.graph, node) { @match block {
                    memo::Block::Node { id, heading, .. } => h3 { span.badge.plain { (id) } " " (heading) },
                    memo::Block::Paragraph(line) => p.text { (spans(&line)) },
                    memo::Block::Quote(text) => blockquote { p.text { (text) } },
                    memo::Block::List(lines) => ul { @for line in &lines { li { (spans(line)) } } },
                    _ => {},
                } }
                @if let (Some(captured), Ok(valid)) = (&node.captured, record.valid_for(node)) {
                    @let (valid, commit) = (valid.brief(), self.judged.body.scope.pin.commit.to_string());
                    a href=(url("/read", [("address", captured.address.as_str()), ("valid", &valid), ("at_commit", &commit)])) {
                        "Read " (captured.address) " as it stood"
                    }
                }
            }
            aside {
                @for it in self.objections.iter().filter(|it| it.at == node.id) { (objection(it)) }
                @for it in remarks { div.annotation { (said(it)) } }
                @if may_review(self.call) { (self.form(node)) }
            }
        } }
    }

    fn form(&self, node: &Node) -> Markup {
        let sent = &self.call.sent;
        let was_sent = sent.get("node") == Some(&node.id);
        let typed = |name| sent.get(name).filter(|_| was_sent);
        html! { details.annotate open[was_sent] {
            summary { "Annotate " (node.id) }
            form.stack method="post" action={ "/decisions/" (self.judged.sealed.id) "/annotations" } {
                (from_here(self.call))
                @if let Some(refusal) = self.call.refusal.as_ref().filter(|_| was_sent) { div.banner.bad { (told(refusal)) } }
                input type="hidden" name="node" value=(node.id);
                (choice("verdict", "Verdict", &VERDICTS, typed("verdict")))
                label { "Note, unless you approve" textarea name="note" rows="3" autofocus[was_sent] { (typed("note").unwrap_or_default()) } }
                button.primary { "Record" }
            }
        } }
    }
}

pub fn memo(call: &Call, found: &DecisionReply, judged: &Judged) -> Result<Markup> {
    let (record, outcome) = (&judged.record, &judged.body.outcome);
    let annotations = found.annotations.as_deref().unwrap_or_default();
    let objections = &found.objections;
    let page = Page { call, judged, graph: Graph::new(record), annotations, objections };
    let kept = graph::kept(call, record, objections)?;
    let open = Vec::from_iter(objections.iter().filter(|it| it.open));
    let transcript = &judged.body.proceedings.transcript;
    let section = |heading: &str, nodes: Vec<&Node>| {
        html! { @if !nodes.is_empty() { h2.section { (heading) } @for node in nodes { (page.entry(node)) } } }
    };
    let shown = |kind| {
        Vec::from_iter(
            record.of_kind(kind).filter(|it| !it.is_open() && kept.contains(it.id.as_str())),
        )
    };
    Ok(html! {
        @if let Some(last) = found.followed_by.last() {
            p.banner.warn { "It has since been regenerated as " (parts::decision_link(last)) "." }
        }
        @for check in outcome.checks.iter().filter(|check| !check.passed) {
            p.banner.warn { strong { "A check failed. " } (check.detail) }
        }
        @if !open.is_empty() { section.card.flagged #objections {
            h2 { "What needs attention: " (count(open.len(), "open objection")) }
            @for it in &open { div.change { a.id href={ "#node-" (it.at) } { (it.at) } (objection(it)) } }
            p.muted { "An objection is open until its reviewer approves the node." }
        } }
        (section("Open questions", record.nodes.iter().filter(|node| node.is_open()).collect()))
        section.card {
            h2 { "The case" }
            p.text { (record.question) }
            p.provenance {
                span { "Case " (record.case) } span { "As of " (record.valid) }
                span { "By " (judged.body.proceedings.author) } span { (count(page.annotations.len(), "annotation")) }
            }
        }
        (graph::figure(call, record, objections, &kept))
        @for (kind, heading, _) in &KINDS[1..] { (section(heading, shown(*kind))) }
        (section("Questions answered", shown(Kind::OpenQuestion)))
        @if !transcript.is_empty() { details.card {
            summary { "The adversary's transcript, " (count(transcript.len(), "turn")) }
            @for turn in transcript { p.receipt { b { "Round " (turn.round) ", " (turn.by) ", " (turn.act) ": " } (turn.text) } }
        } }
    })
}

pub fn annotate(call: &Call) -> Answer {
    let node = ops::annotate(&call.present(), call.form()?)?.annotation.node;
    let node =
        String::from_iter(form_urlencoded::byte_serialize(node.as_bytes())).replace('+', "%20");
    Ok(Response::redirect(&format!("/decisions/{}#node-{node}", call.id)))
}
