//! XML of any vocabulary, read as a small mapping file says.

mod mapping;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use roxmltree::{Node, NodeId};

use super::{
    block::Block,
    math, numbering,
    outline::{Writer, lines::split_number},
    raised,
    xml::{self, attribute, name},
    xml_text::{self, is_formula, is_struck},
};
use crate::model::{Result, vocabulary};
use mapping::{Mapping, fits, follow, is_any, value_for};

/// Provisions lie deeper than any heading that stands among them.
const FIRST_LEVEL: u8 = 10;

/// The blocks of a document, by the loader's `mapping` or a shipped one. With neither, by its evident
/// structure; unless it shows none and `may_be_records`, which gives None.
pub fn blocks(
    text: &str,
    mapping: Option<&str>,
    may_be_records: bool,
    warnings: &mut Vec<String>,
) -> Result<Option<Vec<Block>>> {
    let given =
        mapping.map(Mapping::parse).transpose().map_err(|error| error.at("the XML mapping"))?;
    let document = xml::parse(text)?;
    let root = document.root_element();
    let known = given.as_ref().or_else(|| Mapping::shipped(root));
    let mut reader = Reader::new(root, known.unwrap_or_else(|| Mapping::evident()));
    if known.is_none() {
        if may_be_records && !reader.has_structure(root) {
            return Ok(None);
        }
        warnings.push(format!(
            "no mapping fits XML with the root <{}>, so it was read by its evident structure; --xml-mapping gives one",
            name(root)
        ));
    }
    warnings.extend(xml_text::struck_warning(root, &|_| false));
    reader.children(root);
    Ok(Some(without_repeated_numbers(reader.out.finish())))
}

/// Some vocabularies give a section's number again at the start of its first paragraph.
fn without_repeated_numbers(mut blocks: Vec<Block>) -> Vec<Block> {
    for at in 2..blocks.len() {
        if let [Block::Open, Block::Heading { text: heading, .. }, Block::Text(text)] =
            &mut blocks[at - 2..=at]
        {
            let (number, words) = split_number(text);
            let bare = |number: &str| {
                number.trim_end_matches(|ch: char| !ch.is_alphanumeric()).to_string()
            };
            if number.contains('.') && bare(number) == bare(split_number(heading).0) {
                *text = words.into();
            }
        }
    }
    blocks
}

struct Reader<'a> {
    mapping: &'a Mapping,
    out: Writer,
    /// The number of each element that has one, as it is shown.
    numbers: HashMap<NodeId, String>,
    /// The numbers by the anchors that references name.
    anchors: HashMap<&'a str, String>,
    /// The elements that have been read as a number or a title.
    spent: HashSet<NodeId>,
    depth: u8,
    /// How many paragraphs enclose what is being read.
    in_paragraphs: usize,
    notes: Vec<Node<'a, 'a>>,
}

impl<'a> Reader<'a> {
    fn new(root: Node<'a, 'a>, mapping: &'a Mapping) -> Self {
        let mut reader = Self {
            mapping,
            out: Writer::default(),
            numbers: HashMap::new(),
            anchors: HashMap::new(),
            spent: HashSet::new(),
            depth: 0,
            in_paragraphs: 0,
            notes: Vec::new(),
        };
        reader.number_all(root, ("", None), &mut HashMap::new());
        reader
    }

    /// Whether its numbered elements nest, or are called what provisions are.
    fn has_structure(&self, root: Node) -> bool {
        let mut numbered = root.descendants().filter(|it| self.numbers.contains_key(&it.id()));
        numbered.any(|it| {
            let is_provision = vocabulary::word(name(it)).is_some_and(|word| {
                word.level <= vocabulary::Level::Section
                    && !matches!(&*word.name, "requirement" | "rule")
            });
            is_provision
                || it
                    .ancestors()
                    .skip(1)
                    .any(|outer| outer != root && self.numbers.contains_key(&outer.id()))
        })
    }

    /// Finds or counts the number of each element beneath `node`. `outer` is the nearest numbered one.
    fn number_all(
        &mut self,
        node: Node<'a, 'a>,
        outer: (&str, Option<NodeId>),
        counts: &mut HashMap<(Option<NodeId>, &'a str), u32>,
    ) {
        let mapping = self.mapping;
        for child in node
            .children()
            .filter(|it| it.is_element() && !is_any(*it, &mapping.skip) && !is_struck(*it))
        {
            let is_numbered = [&mapping.provisions, &mapping.headings, &mapping.items]
                .iter()
                .any(|it| is_any(child, it));
            let counted =
                value_for(child, &mapping.count).filter(|style| !style.is_empty()).map(|style| {
                    // Dotted numbers run on from one part of the file to the next.
                    let list = if style.contains('.') { outer.1 } else { Some(node.id()) };
                    let count = counts.entry((list, style)).or_default();
                    *count += 1;
                    counted(style, *count, outer.0)
                });
            let stated = is_numbered.then(|| self.part(child, &mapping.numbers)).flatten();
            let Some(number) = stated.or(counted) else {
                self.number_all(child, outer, counts);
                continue;
            };
            let is_bare = number.chars().all(|ch| ch.is_alphanumeric() || ch == '.');
            let word =
                vocabulary::word(name(child)).filter(|it| it.level.is_group() && it.is_printed);
            let shown = match (value_for(child, &mapping.format), word) {
                (Some(format), _) if is_bare => format.replace("{}", number.trim_end_matches('.')),
                (None, Some(word)) if is_bare => format!("{} {number}", word.name),
                _ if number.chars().all(char::is_alphanumeric) && number.len() < 6 => {
                    format!("{number}.")
                }
                _ => number.clone(),
            };
            if let Some(anchor) = attribute(child, "anchor").or(attribute(child, "id")) {
                let cited = shown.trim_end_matches('.');
                self.anchors.insert(
                    anchor,
                    if cited.contains(' ') { cited.into() } else { format!("Section {cited}") },
                );
            }
            self.numbers.insert(child.id(), shown);
            self.number_all(child, (&number, Some(child.id())), counts);
        }
    }

    /// The words at the first of `paths` that leads to some. They are not read again.
    fn part(&mut self, node: Node<'a, 'a>, paths: &[String]) -> Option<String> {
        paths.iter().find_map(|joined| {
            if let Some(key) = joined.strip_prefix('@') {
                return attribute(node, key)
                    .map(|it| it.trim().to_string())
                    .filter(|it| !it.is_empty());
            }
            let found: Vec<Node> =
                joined.split(' ').map(|path| follow(node, path)).collect::<Option<_>>()?;
            let outer = std::mem::take(&mut self.out);
            self.out.start_label();
            for part in found {
                self.children(part);
                self.out.write(" ");
                self.spent.insert(part.id());
            }
            Some(std::mem::replace(&mut self.out, outer).take()).filter(|it| !it.is_empty())
        })
    }

    fn children(&mut self, node: Node<'a, 'a>) {
        let is_mixed = node
            .children()
            .any(|it| it.is_text() && !it.text().unwrap_or_default().trim().is_empty());
        for child in node.children() {
            if child.is_text() {
                self.out.write(child.text().unwrap_or_default());
            } else if child.is_element() {
                self.element(child, is_mixed);
            }
        }
    }

    /// `is_among_words` if its parent has words of its own.
    fn element(&mut self, node: Node<'a, 'a>, is_among_words: bool) {
        let mapping = self.mapping;
        let is = |patterns: &[String]| is_any(node, patterns);
        let is_superseded = || {
            is(&mapping.latest)
                && node.next_sibling_element().is_some_and(|it| name(it) == name(node))
        };
        if self.spent.contains(&node.id())
            || is(&mapping.skip)
            || is_struck(node)
            || is_superseded()
        {
            return;
        }
        let lower = name(node).to_ascii_lowercase();
        match lower.as_str() {
            _ if let Some(characters) = mapping.characters.get(name(node)) => {
                self.out.write(characters)
            }
            _ if is_formula(node) => self.out.write(&math::formula(node)),
            _ if is(&mapping.notes) => self.notes.push(node),
            _ if is(&mapping.references) && !node.has_children() => self.reference(node),
            _ if is(&mapping.quoted) => self.quotation(node),
            _ if is(&mapping.items) || is(&mapping.loose) => {
                self.out.start_item(self.numbers.get(&node.id()).cloned());
                self.enclosed(node);
                self.out.end_item();
            }
            "sup" | "sub" => {
                self.out.write(if lower == "sup" { raised::RAISE } else { raised::LOWER });
                self.children(node);
                self.out.write(raised::END);
            }
            "tr" | "row" if !self.out.in_line() => self.row(node),
            "br" | "break" | "vspace" => {
                self.out.wrap(node.tail().unwrap_or_default().trim_start())
            }
            _ if is(&mapping.breaks) => self.out.end_paragraph(),
            _ if self.provision(node) => {}
            _ if let Some((_, [open, close])) =
                mapping.between.iter().find(|(it, _)| fits(node, it)) =>
            {
                self.out.write(open);
                self.children(node);
                self.out.write(close);
            }
            _ if is(&mapping.inline) => {
                self.children(node);
                self.out.write(if is_among_words { "" } else { " " });
            }
            _ if is(&mapping.paragraphs) || !is_among_words && self.in_paragraphs == 0 => {
                // A label waits for the words that it belongs to.
                let follows_label = node.prev_sibling_element().is_some_and(|it| {
                    is_any(it, &mapping.inline) && !self.spent.contains(&it.id())
                });
                if !follows_label {
                    self.end_paragraph();
                }
                let is_paragraph = usize::from(is(&mapping.paragraphs));
                self.in_paragraphs += is_paragraph;
                self.children(node);
                self.in_paragraphs -= is_paragraph;
                self.end_paragraph();
            }
            _ => self.children(node),
        }
    }

    /// Reads what lies within `node` as blocks of their own, even within a paragraph.
    fn enclosed(&mut self, node: Node<'a, 'a>) {
        let outer = std::mem::take(&mut self.in_paragraphs);
        self.children(node);
        self.end_paragraph();
        self.in_paragraphs = outer;
    }

    fn end_paragraph(&mut self) {
        self.out.end_paragraph();
        if !self.out.in_line() && self.in_paragraphs == 0 {
            for note in std::mem::take(&mut self.notes) {
                self.quotation(note);
            }
        }
    }

    /// Reads a provision or a heading. False if `node` is neither, or has no number and no title.
    fn provision(&mut self, node: Node<'a, 'a>) -> bool {
        let is_heading = is_any(node, &self.mapping.headings);
        if !is_heading && !is_any(node, &self.mapping.provisions) {
            return false;
        }
        let parts = [self.numbers.get(&node.id()).cloned(), self.part(node, &self.mapping.titles)];
        let head = Vec::from_iter(parts.into_iter().flatten()).join(" ");
        if head.is_empty() && !is_heading {
            return false;
        }
        self.end_paragraph();
        if self.out.quotations > 0 || self.out.in_line() || self.out.in_item() {
            self.out.write(&format!("{head} "));
            self.enclosed(node);
        } else if is_heading {
            self.out.start_heading(
                attribute(node, "level")
                    .and_then(|it| it.parse().ok())
                    .unwrap_or(1)
                    .min(FIRST_LEVEL - 1),
            );
            self.out.write(&format!("{head} "));
            self.children(node);
            self.out.end_heading();
        } else {
            self.out.open(FIRST_LEVEL.saturating_add(self.depth), &head);
            self.depth += 1;
            self.enclosed(node);
            self.depth -= 1;
            self.out.close();
        }
        true
    }

    fn quotation(&mut self, node: Node<'a, 'a>) {
        self.out.settle_item();
        let is_code = node.children().all(|it| !it.is_element());
        match node.text().filter(|text| is_code && text.trim().contains('\n')) {
            Some(code) => self.out.verbatim(code),
            None => {
                self.out.quotations += 1;
                self.enclosed(node);
                self.out.quotations -= 1;
            }
        }
    }

    /// An empty reference shows the number of what it names, or else that name.
    fn reference(&mut self, node: Node) {
        let target = attribute(node, "target").unwrap_or_default();
        let shown =
            attribute(node, "derivedContent").or(self.anchors.get(target).map(String::as_str));
        let shown = shown.map_or(format!("[{target}]"), String::from);
        match attribute(node, "section").or(attribute(node, "sec")) {
            Some(section) => self.out.write(&format!("Section {section} of {shown}")),
            None => self.out.write(&shown),
        }
    }

    fn row(&mut self, row: Node<'a, 'a>) {
        self.end_paragraph();
        if row.prev_sibling_element().is_none() {
            self.out.end_rows();
        }
        for cell in row.children().filter(Node::is_element) {
            self.out.start_cell(xml_text::place(cell).0);
            self.children(cell);
        }
        self.out.end_row(xml_text::is_header(row));
    }
}

/// The `count`th number of a style. A dotted one goes on from `outer`.
fn counted(style: &str, count: u32, outer: &str) -> String {
    match style {
        "1.1" | "A.1" if !outer.is_empty() => format!("{outer}.{count}"),
        _ => numbering::numeral(&style[..1], count),
    }
}
