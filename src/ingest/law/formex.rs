//! Formex, the XML of the Official Journal of the European Union and its consolidated texts.

use roxmltree::Node;

use super::{
    number,
    unit::Kind,
    walk::{self, Dialect, Shape, opening, parent_name},
};
use crate::{
    ingest::{
        Document,
        ids::slug,
        xml::{self, attribute},
        xml_text::Role,
    },
    model::Result,
};

/// Reads an act, a consolidated act or an annex.
pub fn read(text: &str) -> Result<Document> {
    let whole = xml::parse(text)?;
    let (source, mut kept, mut done) = (whole.input_text(), String::new(), 0);
    for span in deletions(whole.root()) {
        kept += source.get(done..span.start).unwrap_or_default();
        done = done.max(span.end);
    }
    kept += &source[done..];
    let document = xml::parse(&kept).map_err(|error| error.at("without its deleted text"))?;
    let mut read = walk::document(&Formex, document.root(), "formex/2", "Formex")?;
    if xml::name(document.root_element()).starts_with("CONS.") {
        read.note_consolidation();
    }
    Ok(read)
}

struct Formex;

/// Text that a consolidation deletes stays in the file, between two processing instructions.
fn deletions(root: Node) -> Vec<std::ops::Range<usize>> {
    let (mut spans, mut open) = (Vec::new(), None);
    for node in root.descendants() {
        let Some(instruction) = node.pi() else { continue };
        let fields = instruction.value.unwrap_or_default();
        let field = |name: &str| {
            let mut pairs = fields.split_whitespace().filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.trim_matches('"'))
        };
        match (instruction.target, open) {
            ("CLG.MDFO", None) if field("ACTION") == Some("DELETED") => {
                open = Some((field("ID"), node.range().end));
            }
            ("CLG.MDFC", Some((id, start))) if field("IDREF") == id => {
                spans.push(start..node.range().start);
                open = None;
            }
            _ => {}
        }
    }
    spans
}

impl Dialect for Formex {
    fn role(&self, node: Node) -> Role {
        match xml::name(node) {
            "BIB.INSTANCE" | "FAM.COMP" | "INFO.CONSLEG" | "INFO.PROD" | "TOC" => Role::Skip,
            "NOTE" if node.has_children() => self.footnote(node),
            "QUOT.START" | "QUOT.END" => {
                let code =
                    attribute(node, "CODE").and_then(|hex| u32::from_str_radix(hex, 16).ok());
                Role::Replace(code.and_then(char::from_u32).unwrap_or('"').into())
            }
            "NO.P" | "NO.PARAG" => Role::Number(self.line(node)),
            "INCL.ELEMENT" => Role::Replace("[image]".into()),
            "HT" if attribute(node, "TYPE") == Some("SUP") => Role::RAISED,
            "HT" if attribute(node, "TYPE") == Some("SUB") => Role::LOWERED,
            "EXPONENT" => Role::Between("^", ""),
            "ROW" => Role::Row,
            "CELL" => Role::Cell,
            "TERM" | "DEFINITION" | "PREFIX" => Role::Between(" ", " "),
            "HT" | "FT" | "DATE" | "REF.DOC.OJ" | "REF.DOC" | "LINK" | "NOTE" | "ADDR"
            | "PL.DATE" | "IND" => Role::Inline,
            _ => Role::Block,
        }
    }

    fn shape<'a, 'i>(&self, node: Node<'a, 'i>, _: usize) -> Shape<'a, 'i> {
        let title = || opening(node, "TITLE").and_then(|title| opening(title, "TI"));
        let printed = |label: Option<Node>| label.map(|l| self.line(l)).unwrap_or_default();
        let (kind, label) = match xml::name(node) {
            "QUOT.S" | "TBL" | "GR.ANNOTATION" => return Shape::Closed,
            "TITLE" if matches!(parent_name(node), "ACT" | "CONS.DOC") => {
                return Shape::named("title");
            }
            "PREAMBLE" => return Shape::named("preamble"),
            "FINAL" => return Shape::named("conclusions"),
            "ITEM" | "DLIST.ITEM" | "ALINEA" => return Shape::Passage,
            "ARTICLE" => (Kind::Provision("article"), opening(node, "TI.ART")),
            "PARAG" => (Kind::Provision("paragraph"), opening(node, "NO.PARAG")),
            "NP" if parent_name(node) == "CONSID" => (Kind::Recital, opening(node, "NO.P")),
            "NP" if parent_name(node) == "TI" => return Shape::Closed,
            "NP" => (Kind::Provision("paragraph"), opening(node, "NO.P")),
            "ANNEX" | "CONS.ANNEX" => {
                let line = printed(title());
                let label = title().filter(|_| line.split(' ').count() <= 2);
                let (word, number) = number::schedule(&line).unwrap_or((slug(&line), "".into()));
                return Shape::Unit { kind: Kind::Schedule(word), number, label };
            }
            // A title of two words, such as `CHAPTER I`, is a number; a subtitle follows it.
            "DIVISION" | "GR.SEQ" => match printed(title()).split(' ').collect::<Vec<_>>()[..] {
                [word, number] if number::is_number(number) => {
                    (Kind::Division(slug(word)), title())
                }
                _ => (Kind::Heading, None),
            },
            _ => return Shape::Open,
        };
        Shape::numbered(kind, &printed(label), label, title().is_some())
    }
}
