//! The memo as Markdown, in which nobody's words can become markup.

use maud::Render;

use super::blocks::{Block, Line, Span};

pub fn write(blocks: &[Block]) -> String {
    let list = |lines: &[Line]| {
        Vec::from_iter(lines.iter().map(|it| format!("- {}", line(it)))).join("\n")
    };
    let written = blocks.iter().filter_map(|block| {
        Some(match block {
            Block::Title(title) => format!("# {}", escape(title)),
            Block::Section(heading) => format!("## {heading}"),
            Block::Node { id, heading, .. } => {
                let anchor = in_html(id);
                format!("### <a id=\"node-{anchor}\"></a>\\[{}\\] {}", escape(id), escape(heading))
            }
            Block::Paragraph(spans) => line(spans),
            Block::Quote(words) => {
                let lines = words.lines().filter(|line| !line.trim().is_empty());
                Vec::from_iter(lines.map(|line| format!("> {}", opening(escape(line)))))
                    .join("\n>\n")
            }
            Block::List(lines) => list(lines),
            Block::Collapsed(summary, lines) => {
                let summary = in_html(summary);
                format!("<details>\n<summary>{summary}</summary>\n\n{}\n\n</details>", list(lines))
            }
            Block::Drawing => return None,
        })
    });
    Vec::from_iter(written).join("\n\n") + "\n"
}

fn line(spans: &[Span]) -> String {
    let written = spans.iter().enumerate().map(|(at, span)| match span {
        Span::Text(words) if at == 0 => opening(escape(words)),
        Span::Text(words) => escape(words),
        Span::Strong(words) => format!("**{}**", escape(words)),
        Span::Ref(id) => format!("[{}](#node-{})", escape(id), in_html(id)),
    });
    written.collect()
}

/// On one line, with all that could start inline markup escaped.
fn escape(words: &str) -> String {
    let mut out = String::with_capacity(words.len());
    for ch in words.chars() {
        if r"\`*_[]<>#|~&".contains(ch) {
            out.push('\\');
        }
        out.push(if ch.is_control() { ' ' } else { ch });
    }
    out
}

/// Escaped text that starts a line, where an indent, a dash or `1.` would start a block.
fn opening(escaped: String) -> String {
    let words = escaped.trim_start();
    let rest = words.trim_start_matches(|ch: char| ch.is_ascii_digit());
    let digits = &words[..words.len() - rest.len()];
    let marks: &[char] = if digits.is_empty() { &['-', '+', '='] } else { &['.', ')'] };
    if rest.starts_with(marks) { format!("{digits}\\{rest}") } else { words.into() }
}

/// For where Markdown holds HTML, which a blank line would end.
fn in_html(words: &str) -> String {
    words.replace(char::is_control, " ").render().into_string()
}
