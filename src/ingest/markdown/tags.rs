//! HTML within Markdown. It comes in unbalanced pieces with Markdown between them, so tags are
//! taken one by one rather than parsed as a tree.

use std::sync::LazyLock;

use regex::Regex;

use super::Reader;
use crate::{
    ingest::{left_out::strikes, raised},
    model::pattern,
};

/// Tags that start or end a block, and all that is never shown.
static BLOCK: LazyLock<Regex> = pattern!(
    r"(?isx) <!--.*?(?:-->|\z) | <script\b.*?(?:</script>|\z) | <style\b.*?(?:</style>|\z)
    | <[?!][a-z][^<>]*> | <pre\b[^<>]*>(?<pre>.*?)(?:</pre>|\z)
    | </?(?<name>address|article|aside|blockquote|body|caption|center|col|colgroup|dd|details
        |div|dl|dt|figcaption|figure|footer|h[1-6]|head|header|hr|html|iframe|li|link|main|meta|nav|ol|p
        |pre|section|summary|table|tbody|td|tfoot|th|thead|title|tr|ul)(?:\s[^<>]*|/)?>"
);

/// Tags within a line. Anything else in angle brackets, such as `<domain>`, is the author's text.
static INLINE: LazyLock<Regex> = pattern!(
    r"(?ix) </?(a|abbr|b|big|br|cite|code|del|dfn|em|font|i|img|ins|kbd|mark|picture|q|s|samp|small
        |source|span|strike|strong|sub|sup|tt|u|var|wbr)(?:\s[^<>]*|/)?>"
);

const MAX_SPANS: usize = 100;

fn attribute<'a>(tag: &'a str, key: &str) -> Option<&'a str> {
    static PAIR: LazyLock<Regex> = pattern!(r#"([\w-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)"#);
    let pair = PAIR.captures_iter(tag).find(|pair| pair[1].eq_ignore_ascii_case(key))?;
    Some(pair.get(2)?.as_str().trim_matches(['"', '\'']))
}

impl Reader {
    pub(super) fn html_block(&mut self, html: &str) {
        let mut at = 0;
        for tag in BLOCK.captures_iter(html) {
            let span = tag.get_match();
            self.between_tags(&html[at..span.start()]);
            at = span.end();
            if let Some(code) = tag.name("pre") {
                let code = INLINE.replace_all(code.as_str(), "");
                self.out.verbatim(
                    &code.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
                );
            } else if let Some(name) = tag.name("name") {
                self.block_tag(&name.as_str().to_lowercase(), span.as_str());
            }
        }
        self.between_tags(&html[at..]);
    }

    fn between_tags(&mut self, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let lines = text.lines().map(|line| match line.trim_start() {
            // A line that starts with a tag would be taken for a block of HTML again.
            line if line.starts_with('<') => format!("<wbr>{line}<wbr> "),
            // In a cell or a heading, `1. Scope` and `#` are no list and no heading.
            line if self.out.in_line() => format!("<wbr>{line} <wbr>"),
            line => line.into(),
        });
        self.read_nested(&lines.collect::<Vec<_>>().join("\n"));
    }

    pub(super) fn inline_tag(&mut self, tag: &str) {
        match INLINE.captures(tag).map(|found| found[1].to_lowercase()).as_deref() {
            Some("br") => self.out.end_paragraph(),
            Some(name @ ("del" | "s" | "strike" | "sup" | "sub" | "span")) => self.span(name, tag),
            Some(_) => {}
            None if BLOCK.is_match(tag) && self.html.in_table => self.html_block(tag),
            None if BLOCK.is_match(tag) => self.out.write(" "),
            None => self.write(tag),
        }
    }

    fn span(&mut self, name: &str, tag: &str) {
        if tag.starts_with("</") {
            return self.end_span(name);
        }
        let mark = match name {
            "sup" => Some(raised::RAISE),
            "sub" => Some(raised::LOWER),
            "span" if !attribute(tag, "style").is_some_and(strikes) => Some(""),
            _ => None,
        };
        if self.spans.len() < MAX_SPANS {
            self.out.write(mark.unwrap_or_default());
            self.spans.push((name.into(), mark));
        }
    }

    fn block_tag(&mut self, name: &str, tag: &str) {
        let opens = !tag.starts_with("</");
        match name {
            "thead" | "tbody" | "tfoot" => {
                self.out.end_row(!std::mem::take(&mut self.html.has_data));
                self.out.end_rows();
            }
            "caption" if !opens => self.out.end_caption(),
            "table" | "tr" => {
                self.out.end_row(!std::mem::take(&mut self.html.has_data));
                self.html.in_table = opens || name == "tr";
                if name == "table" {
                    self.out.end_rows();
                }
            }
            "td" | "th" if opens => {
                self.html.has_data |= name == "td";
                let span = |key| attribute(tag, key).and_then(|it| it.parse().ok()).unwrap_or(1);
                self.out.start_cell((span("rowspan"), span("colspan")));
            }
            "td" | "th" => self.out.end_cell(),
            "ol" | "ul" if opens => self.html.lists.push(((name == "ol").then_some(0), false)),
            "ol" | "ul" | "li" => {
                let Some((count, open)) = self.html.lists.last_mut() else {
                    return self.out.end_paragraph();
                };
                if std::mem::replace(open, opens) {
                    self.out.end_item();
                }
                if opens {
                    *count = count.map(|count| count + 1);
                    self.out.start_item(count.map(|count| format!("{count}.")));
                } else if name != "li" {
                    self.html.lists.pop();
                }
            }
            _ => match name.strip_prefix('h').and_then(|level| level.parse().ok()) {
                Some(level) if opens => self.out.start_heading(level),
                Some(_) => self.out.end_heading(),
                None => self.out.end_paragraph(),
            },
        }
    }
}
