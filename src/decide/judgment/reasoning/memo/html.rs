//! The memo as one HTML file, in which nobody's words can become markup.

use maud::{Markup, html};

use super::{
    Judgment,
    blocks::{Block, Line, Span},
    drawing,
};
use crate::decide::page::page;

const STYLE: &str = "
:root { color-scheme: light dark; --rule: #8886; --flag: #c2570c; --link: light-dark(#0b57d0, #8ab4f8); }
body { font: 16px/1.55 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid var(--rule); margin-top: 2.5rem; }
h3 { font-size: 1.05rem; margin: 0; }
a { color: var(--link); }
section { border-left: 3px solid var(--rule); margin: 1.25rem 0; padding: .25rem 1rem; break-inside: avoid; }
section.flagged { border-color: var(--flag); background: #c2570c14; }
section:target { outline: 2px solid var(--link); }
section p, ul { margin: .5rem 0; }
ul { font-size: .92rem; padding-left: 1.2rem; }
blockquote { font-family: Georgia, serif; margin: .5rem 0 .5rem 1rem; white-space: pre-line; }
summary { cursor: pointer; }
svg { width: 100%; font-size: 12px; }
svg path { fill: none; stroke: var(--rule); }
svg path.questions, svg path.considered { stroke-dasharray: 3 3; }
svg rect { fill: Canvas; stroke: var(--link); }
svg rect.flagged { stroke: var(--flag); stroke-width: 2; }
svg text { fill: CanvasText; text-anchor: middle; }
";

pub fn write(blocks: &[Block], record: &Judgment) -> String {
    // A node's entry runs to the next heading.
    let parts = blocks.chunk_by(|_, next| !matches!(next, Block::Section(_) | Block::Node { .. }));
    let body = html! {
        @for part in parts {
            @let inner = html! { @for it in part { (block(it, record)) "\n" } };
            @if let Block::Node { id, flagged, .. } = &part[0] {
                section id={ "node-" (id) } class=[flagged.then_some("flagged")] { (inner) }
            } @else { (inner) }
        }
    };
    page(record.title.as_ref().unwrap_or(&record.case), STYLE, body)
}

fn block(block: &Block, record: &Judgment) -> Markup {
    let list = |lines: &[Line]| html! { ul { @for spans in lines { li { (line(spans)) } } } };
    html! {
        @match block {
            Block::Title(title) => h1 { (title) },
            Block::Section(heading) => h2 { (heading) },
            Block::Node { id, heading, .. } => h3 { "[" (id) "] " (heading) },
            Block::Paragraph(spans) => p { (line(spans)) },
            Block::Quote(words) => blockquote { (words) },
            Block::List(lines) => (list(lines)),
            Block::Collapsed(summary, lines) => details { summary { (summary) } (list(lines)) },
            Block::Drawing => (drawing::svg(record)),
        }
    }
}

fn line(spans: &[Span]) -> Markup {
    html! {
        @for span in spans {
            @match span {
                Span::Text(words) => (words),
                Span::Strong(words) => strong { (words) },
                Span::Ref(id) => a href={ "#node-" (id) } { (id) },
            }
        }
    }
}
