//! A judgment's memo, with a reviewer's annotations, and its changes from the one before.

use maud::{Markup, html};

use super::{
    decision_frame::framed,
    graph::{self, KINDS, is_flagged},
    parts::{self, badge, may_review, plain, proof, redline_of, url},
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
            reasoning::{Annotation, Diff, Graph, Kind, Node, Stance, memo},
            word,
        },
    },
};

const VERDICTS: [Stance; 4] = [Stance::Approve, Stance::PushBack, Stance::Reject, Stance::Note];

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
}

impl Page<'_> {
    /// A node in the words of the exported memo, then what reviewers said of it.
    fn entry(&self, node: &Node) -> Markup {
        let record = &self.judged.record;
        let written =
            memo::Memo { record, status: String::new(), transcript: &[], annotations: &[] };
        let said = self.annotations.iter().filter(|it| it.node == node.id);
        html! { article.card.node.flagged[is_flagged(node)] id={ "node-" (node.id) } data-item tabindex="-1" {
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
                @for Annotation { reviewer, verdict, note, .. } in said {
                    @let tone = if verdict.objects() { "bad" } else if *verdict == Stance::Approve { "good" } else { "plain" };
                    p.annotation { (badge(tone, plain(verdict))) " " b { (reviewer) } br; (word(note)) }
                }
                @if may_review(self.call) { (self.form(node)) }
            }
        } }
    }

    fn form(&self, node: &Node) -> Markup {
        html! { details.annotate {
            summary { "Annotate " (node.id) }
            form.stack method="post" action={ "/decisions/" (self.judged.sealed.id) "/annotations" } {
                (proof(self.call))
                input type="hidden" name="node" value=(node.id);
                label { "Verdict" select name="verdict" { @for it in VERDICTS { option value=(it) { (plain(it)) } } } }
                label { "Note, unless you approve" textarea name="note" rows="3" {} }
                button.primary { "Record" }
            }
        } }
    }
}

pub fn memo(call: &Call, found: &DecisionReply, judged: &Judged) -> Result<Markup> {
    let (record, outcome) = (&judged.record, &judged.body.outcome);
    let annotations = found.annotations.as_deref().unwrap_or_default();
    let page = Page { call, judged, graph: Graph::new(record), annotations };
    let kept = graph::kept(call, record)?;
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
        (section("Open questions", record.nodes.iter().filter(|node| node.is_open()).collect()))
        section.card {
            h2 { "The case" }
            p.text { (record.question) }
            p.provenance {
                span { "Case " (record.case) } span { "As of " (record.valid) }
                span { "By " (judged.body.proceedings.author) } span { (count(page.annotations.len(), "annotation")) }
            }
        }
        (graph::figure(call, record, &kept))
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

pub fn diff(call: &Call) -> Answer {
    let session = call.session()?;
    let compared = ops::compare_judgments(&session, call.request()?)?;
    let diff = &compared.diff;
    let changed = diff.changed.iter().map(|node| (node.id.as_str(), &node.fields));
    let body = html! { section.card {
        h2 { "Changes since " @if let Some(id) = &compared.against { (parts::decision_link(id)) } }
        @if *diff == Diff::default() { p.empty { "The two say the same." } }
        @for (name, fields) in [("The case", &diff.record)].into_iter().chain(changed) {
            @if !fields.is_empty() { article.change {
                h3 { (name) " " (badge("warn", "Changed")) }
                @for it in fields { small { (it.field) } (redline_of(&word(&it.before), &word(&it.after))) }
            } }
        }
        @for node in &diff.added { article.change { h3 { (node.id) " " (badge("good", "Added")) } (redline_of("", node.gist())) } }
        @for node in &diff.removed { article.change { h3 { (node.id) " " (badge("bad", "Removed")) } (redline_of(node.gist(), "")) } }
        @for it in &diff.edges_added { p { ins { (it.from) " " (plain(it.link).to_lowercase()) " " (it.to) } } }
        @for it in &diff.edges_removed { p { del { (it.from) " " (plain(it.link).to_lowercase()) " " (it.to) } } }
    } };
    framed(call, &ops::decision(&session, call.request()?)?, body)
}
