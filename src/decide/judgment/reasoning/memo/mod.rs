//! The memo, generated from the record. This file says what it holds; two others write it out.

mod blocks;
mod drawing;
mod html;
mod markdown;

pub use blocks::{Block, Span};

use serde_json::Number;

use super::{Annotation, Graph, Judgment, Kind, Link, Node, Objection, Turn};
use crate::rules::{feel::Value, plain_json};
use blocks::Line;

/// A valid record, with what was said about it.
pub struct Memo<'a> {
    pub record: &'a Judgment,
    /// Its id and disposition, or that it is a draft.
    pub status: String,
    pub transcript: &'a [Turn],
    pub annotations: &'a [Annotation],
    pub objections: &'a [Objection],
}

fn text(words: impl Into<String>) -> Span {
    Span::Text(words.into())
}

fn labelled(label: &str, words: impl std::fmt::Display) -> Line {
    vec![Span::Strong(format!("{label}:")), text(format!(" {words}"))]
}

fn percent(confidence: &Number) -> String {
    let exact = Value::from_json(&confidence.clone().into()).as_number();
    let hundredths = exact.and_then(|exact| exact.checked_mul(100.into()));
    hundredths.map_or(confidence.to_string(), |number| format!("{}%", number.normalize()))
}

impl Memo<'_> {
    pub fn markdown(&self) -> String {
        markdown::write(&self.blocks())
    }

    /// One file that loads nothing and runs nothing.
    pub fn html(&self) -> String {
        html::write(&self.blocks(), self.record)
    }

    fn blocks(&self) -> Vec<Block> {
        let Judgment { case, title, question, valid, .. } = self.record;
        let graph = Graph::new(self.record);
        let of = |kind| Vec::from_iter(self.record.of_kind(kind));
        let (open, settled): (Vec<_>, Vec<_>) =
            of(Kind::OpenQuestion).into_iter().partition(|node| node.is_open());
        let mut blocks = vec![
            Block::Title(title.as_ref().unwrap_or(case).clone()),
            Block::Paragraph(vec![text(format!("Case {case}, as of {valid}. {}", self.status))]),
            Block::Section("Open questions"),
        ];
        let objections = self.objections.iter().filter(|it| it.open);
        let objections = Vec::from_iter(objections.map(open_objection));
        if !objections.is_empty() {
            blocks.push(Block::List(objections));
        } else if open.is_empty() {
            blocks.push(Block::Paragraph(vec![text("None.")]));
        }
        blocks.extend(open.iter().flat_map(|node| self.entry(&graph, node)));
        blocks.extend([Block::Section("The case"), Block::Paragraph(vec![text(question)])]);
        blocks.push(Block::Drawing);
        for (heading, nodes) in [
            ("Conclusions", of(Kind::Conclusion)),
            ("Interpretations", of(Kind::Interpretation)),
            ("Thresholds and estimates", of(Kind::Threshold)),
            ("Alternatives considered", of(Kind::Alternative)),
            ("Facts", of(Kind::Fact)),
            ("Standards", of(Kind::Standard)),
            ("Questions answered", settled),
        ] {
            blocks.extend((!nodes.is_empty()).then_some(Block::Section(heading)));
            blocks.extend(nodes.iter().flat_map(|node| self.entry(&graph, node)));
        }
        blocks.push(Block::Section("Transcript"));
        let turns = self.transcript.iter().map(|Turn { round, by, act, question, text: said }| {
            let mut line = vec![Span::Strong(format!("Round {round}, {by}, {act}:")), text(" ")];
            let question = question.iter().filter(|id| graph.node(id).is_some());
            line.extend(question.flat_map(|id| [Span::Ref(id.clone()), text(" ")]));
            line.push(text(said));
            line
        });
        blocks.push(match self.transcript.last() {
            None => Block::Paragraph(vec![text("No adversary has examined this record.")]),
            Some(Turn { round, .. }) => {
                let raised = self.transcript.iter().filter(|turn| turn.act == "challenge").count();
                Block::Collapsed(format!("Rounds: {round}. Challenges: {raised}."), turns.collect())
            }
        });
        blocks
    }

    pub fn entry(&self, graph: &Graph, node: &Node) -> Vec<Block> {
        let mut marks = Vec::new();
        marks.extend(node.confidence.iter().map(|it| format!("confidence {}", percent(it))));
        marks.extend(node.in_comfort_zone.map(|inside| match inside {
            true => "inside the comfort zone".into(),
            false => "OUTSIDE THE COMFORT ZONE".into(),
        }));
        marks.extend(node.is_unanswered_challenge().then(|| "UNANSWERED".into()));
        let heading = node.title.clone().unwrap_or_else(|| match (node.kind, &node.challenge) {
            (Kind::Standard, _) => node.address().unwrap_or_default().into(),
            (_, Some(challenge)) => format!("Challenge on {}", challenge.dimension),
            (kind, None) => node.decision.clone().unwrap_or(kind.to_string().replace('_', " ")),
        });
        let flagged = node.needs_attention(self.objections);
        let mut blocks = vec![Block::Node { id: node.id.clone(), heading, flagged }];
        let lines = node.text.lines().filter(|line| !line.trim().is_empty());
        let mut lines = Vec::from_iter(lines.map(|line| vec![text(line)]));
        if let (Some(last), false) = (lines.last_mut(), marks.is_empty()) {
            last.extend([text(" "), Span::Strong(format!("({})", marks.join("; ")))]);
        }
        blocks.extend(lines.into_iter().map(Block::Paragraph));
        if node.kind == Kind::Standard {
            blocks.extend(node.captured_text().map(|words| Block::Quote(words.into())));
        }
        let reviews = self.annotations.iter().filter(|annotation| annotation.node == node.id);
        let reviews = reviews.map(|Annotation { reviewer, verdict, note, .. }| {
            let note = note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            let verdict = verdict.to_string().replace('_', " ");
            labelled("Review", format_args!("{reviewer}, {verdict}{note}"))
        });
        let list = [details(node), links(graph, node), reviews.collect()];
        let list = Vec::from_iter(list.into_iter().flatten());
        blocks.extend((!list.is_empty()).then_some(Block::List(list)));
        blocks
    }
}

fn open_objection(objection: &Objection) -> Line {
    let Annotation { reviewer, verdict, note, .. } = &objection.annotation;
    let verdict = verdict.to_string().replace('_', " ");
    let earlier = objection.made_on.map(|id| format!(" on {}", id.short())).unwrap_or_default();
    let mut words = format!(" {reviewer}, {verdict}{earlier}: {}", note.as_deref().unwrap_or(""));
    if let Some(response) = &objection.response {
        words += &format!(" Response, {}: {}", response.action, response.text);
    }
    vec![
        Span::Strong("Open objection:".into()),
        text(" "),
        Span::Ref(objection.at.clone()),
        text(words),
    ]
}

fn details(node: &Node) -> Vec<Line> {
    let unit = node.unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
    let source = node.source.as_ref().map(|source| match &node.captured {
        None if node.outside => format!("{source} (outside the store, and not checked)"),
        None => format!("{source} (not captured)"),
        Some(captured) => {
            let edition = captured.edition.iter().map(|name| format!(", edition {name}"));
            let span = captured.in_force.iter().map(|span| format!(", in force {span}"));
            let version = String::from_iter(edition.chain(span));
            format!("{}{version}, wording {:.12}", captured.address, captured.hash)
        }
    });
    let fields = [
        ("Decision", node.decision.clone()),
        ("Outside the comfort zone because", node.reason.clone()),
        ("Value", node.value.as_ref().map(|value| plain_json(value) + &unit)),
        ("Derivation", node.derivation.clone()),
        ("Recomputed as", node.expression.clone()),
        ("Sensitivity", node.sensitivity.clone()),
        ("Rejected because", node.rejected_because.clone()),
        ("Quote", node.quote.as_ref().map(|quote| format!("“{quote}”"))),
        ("Source", source),
        ("Raised by", node.challenge.as_ref().map(|challenge| challenge.by.clone())),
        ("Response", node.response.as_ref().map(|it| format!("{}: {}", it.action, it.text))),
    ];
    let fields = fields.into_iter().filter_map(|(label, words)| Some(labelled(label, words?)));
    let inputs = node.inputs.iter().map(|(name, input)| {
        let mut line = labelled("Input", format_args!("{name} = {}, ", plain_json(&input.value)));
        match &input.from {
            Some(id) => line.extend([text("from "), Span::Ref(id.clone())]),
            None => line.push(text("assumed")),
        }
        line
    });
    fields.chain(inputs).collect()
}

/// What the node rests on, what rests on it, and what questions it.
fn links(graph: &Graph, node: &Node) -> Vec<Line> {
    let mut lines = Vec::from_iter(graph.from(&node.id).map(|(edge, to)| {
        let label = match edge.link {
            Link::AppliesTo => "Applies to",
            Link::Anchors => "Anchored to",
            Link::DerivedFrom => "Derived from",
            Link::GovernedBy => "Governed by",
            Link::Considered => "Considered",
            Link::Questions => "About",
            Link::SupportedBy | Link::Untyped => "Supported by",
        };
        let confidence = to.confidence.iter().map(|it| format!(" (confidence {})", percent(it)));
        let quote = edge.quote.iter().map(|quote| format!(": “{quote}”"));
        let tail = format!(" {}{}", to.gist(), String::from_iter(confidence.chain(quote)));
        [labelled(label, ""), vec![Span::Ref(to.id.clone()), text(tail)]]
            .into_iter()
            .flatten()
            .collect()
    }));
    let (questions, above): (Vec<_>, Vec<_>) =
        graph.to(&node.id).map(|(_, from)| from).partition(|it| it.kind == Kind::OpenQuestion);
    let (open, settled) = questions.into_iter().partition(|question| question.is_open());
    for (label, nodes) in [("Used by", above), ("In question", open), ("Answered", settled)] {
        if !nodes.is_empty() {
            let refs = nodes.iter().flat_map(|node| [text(" "), Span::Ref(node.id.clone())]);
            lines.push([Span::Strong(format!("{label}:"))].into_iter().chain(refs).collect());
        }
    }
    lines
}
