//! The memo as one HTML file, in which nobody's words can become markup.

use super::{Block, Judgment, Line, Span, drawing};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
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
</style>
"#;

pub fn write(blocks: &[Block], record: &Judgment) -> String {
    let list = |lines: &[Line]| {
        let items = lines.iter().map(|spans| format!("<li>{}</li>\n", line(spans)));
        format!("<ul>\n{}</ul>", String::from_iter(items))
    };
    let title = escape(record.title.as_ref().unwrap_or(&record.case));
    let mut out = format!("{HEAD}<title>{title}</title>\n</head>\n<body>\n");
    let mut in_entry = false;
    for block in blocks {
        if matches!(block, Block::Section(_) | Block::Node { .. }) {
            out += if in_entry { "</section>\n" } else { "" };
            in_entry = matches!(block, Block::Node { .. });
        }
        out += &match block {
            Block::Title(title) => format!("<h1>{}</h1>", escape(title)),
            Block::Section(heading) => format!("<h2>{heading}</h2>"),
            Block::Node { id, heading, flagged } => {
                let (id, class) = (escape(id), if *flagged { " class=\"flagged\"" } else { "" });
                format!("<section id=\"node-{id}\"{class}>\n<h3>[{id}] {}</h3>", escape(heading))
            }
            Block::Paragraph(spans) => format!("<p>{}</p>", line(spans)),
            Block::Quote(words) => format!("<blockquote>{}</blockquote>", escape(words)),
            Block::List(lines) => list(lines),
            Block::Collapsed(summary, lines) => {
                format!(
                    "<details>\n<summary>{}</summary>\n{}\n</details>",
                    escape(summary),
                    list(lines)
                )
            }
            Block::Drawing => drawing::svg(record),
        };
        out.push('\n');
    }
    out + "</body>\n</html>\n"
}

fn line(spans: &[Span]) -> String {
    let written = spans.iter().map(|span| match span {
        Span::Text(words) => escape(words),
        Span::Strong(words) => format!("<strong>{}</strong>", escape(words)),
        Span::Ref(id) => format!("<a href=\"#node-{0}\">{0}</a>", escape(id)),
    });
    written.collect()
}

/// Safe as an element's text and inside a quoted attribute.
pub fn escape(words: &str) -> String {
    let mut out = String::with_capacity(words.len());
    for ch in words.chars() {
        match ch {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&#39;"),
            _ if ch.is_control() && ch != '\n' => out.push(' '),
            _ => out.push(ch),
        }
    }
    out
}
