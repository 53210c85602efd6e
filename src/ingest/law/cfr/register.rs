//! The regulatory text of a Federal Register document: its instructions, and the text that they set out.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::Node;

pub use super::text::STARS;
use super::text::{self, ITALIC, UPRIGHT};
use crate::{
    ingest::xml::{self, attribute},
    model::{Paragraph, Result, pattern},
};

/// One numbered instruction with its lettered ones, and the text that follows them.
#[derive(Default)]
pub struct Amendment {
    /// The title and the part of the CFR that the markup puts it in.
    pub title: String,
    pub part: String,
    /// The subpart whose heading stands before it.
    pub subpart: Option<String>,
    /// Italics are between `⟨` and `⟩`.
    pub instructions: Vec<String>,
    pub authority: Option<String>,
    /// Each element that it sets out, as XML, with its words if it is a heading.
    set_out: Vec<(String, Option<String>)>,
}

/// Whether this is the XML of a document with amendatory instructions.
pub fn is_register(source: &str) -> bool {
    source.trim_start_matches(['\u{feff}', ' ', '\n', '\r']).starts_with('<')
        && source.contains("<AMDPAR")
}

pub fn read(source: &str) -> Result<Vec<Amendment>> {
    let document = xml::parse(source)?;
    let mut reader = Reader::default();
    let holds = |node: &Node, name| xml::child(*node, name).is_some();
    // A proposed rule has no REGTEXT, and gives its instructions in the running text.
    let is_holder = |node: &Node| xml::name(*node) == "REGTEXT" || holds(node, "AMDPAR");
    for node in document.descendants().filter(is_holder) {
        if !node.ancestors().skip(1).any(|it| is_holder(&it)) {
            reader.add(node);
        }
    }
    Ok(reader.amendments)
}

#[derive(Default)]
struct Reader {
    amendments: Vec<Amendment>,
    title: String,
    part: String,
    subpart: Option<String>,
}

impl Reader {
    fn add(&mut self, node: Node) {
        static NUMBERED: LazyLock<Regex> = pattern!(r"^[0-9]+[a-z]?\.(?:[^0-9]|$)");
        static LETTERED: LazyLock<Regex> = pattern!(r"^(?:[A-Za-z]{1,2}|[ivx]+)\. ?\S");
        static LEAD_IN: LazyLock<Regex> = pattern!(
            r"^The (?:[a-z]+,? )*?(?:revis|addit|amendm|added|republi)[a-z, ]* (?:reads?|as follows)[a-z ]*[:.]?$"
        );
        static PART: LazyLock<Regex> = pattern!(r"^PART ([0-9][0-9A-Za-z-]*)");
        static SUBPART: LazyLock<Regex> = pattern!(r"^Subpart ([0-9A-Z]+)\b");
        static ENTRY: LazyLock<Regex> = pattern!(
            r"^(?:Section [0-9.]+ ?[—–-]|(?:Paragraph )?[0-9][0-9.]*(?:\(\w+\))+)[^:]{0,160}$"
        );
        let name = xml::name(node);
        if !node.is_element() || text::is_furniture(node) {
            return;
        }
        if name == "REGTEXT" {
            self.title = attribute(node, "TITLE").map_or(self.title.clone(), String::from);
            self.part = attribute(node, "PART").map_or(self.part.clone(), String::from);
            self.subpart = None;
        }
        let is_wrapper = matches!(name, "REGTEXT" | "PART" | "SUBPART" | "APPENDIX" | "EXTRACT");
        if is_wrapper || name == "SUBJGRP" || xml::child(node, "AMDPAR").is_some() {
            return node.children().for_each(|child| self.add(child));
        }
        let line = text::line(node);
        // Typesetters mark some headings of a commentary as sections.
        if name == "SECTION"
            && let Some(amendment) = self.amendments.last_mut().filter(|it| it.is_in_supplement())
        {
            let is_heading = |it: &Node| matches!(xml::name(*it), "SECTNO" | "SUBJECT");
            let words = Vec::from_iter(node.children().filter(is_heading).map(text::line));
            let words =
                words.join(" ").replacen('§', "Section", usize::from(line.starts_with('§')));
            amendment.set_out.push((heading(&words), Some(words)));
            return node.children().filter(|it| !is_heading(it)).for_each(|child| self.add(child));
        }
        if matches!(name, "BILCOD" | "SIG" | "FRDOC" | "LSTSUB") || LEAD_IN.is_match(&line) {
            return;
        }
        if name == "HD" {
            if let Some(found) = PART.captures(&line) {
                self.part = found[1].into();
            }
            self.subpart = SUBPART.captures(&line).map(|it| it[1].into()).or(self.subpart.take());
        }
        let open = self.amendments.last().filter(|it| it.set_out.is_empty());
        let last = open.and_then(|it| it.instructions.last());
        // Typesetters mark some lettered instructions as text, and some headings as instructions.
        let is_instruction = match name {
            "AMDPAR" => open.is_some() || !ENTRY.is_match(&line) || line.contains(" is "),
            "P" => LETTERED.is_match(&line) && last.is_some_and(|it| !it.contains("to read")),
            _ => false,
        };
        if is_instruction {
            let opens_list = line.starts_with("1.") && last.is_some_and(|it| it.ends_with(':'));
            if NUMBERED.is_match(&line) && !opens_list || self.amendments.is_empty() {
                self.amendments.push(Amendment {
                    title: self.title.clone(),
                    part: self.part.clone(),
                    subpart: self.subpart.clone(),
                    ..Amendment::default()
                });
            }
        }
        let Some(amendment) = self.amendments.last_mut() else { return };
        let own = &node.document().input_text()[node.range()];
        match name {
            _ if is_instruction => {
                let marked = text::marked(node).replace(ITALIC, "⟨").replace(UPRIGHT, "⟩");
                amendment.instructions.push(marked);
            }
            "AUTH" => amendment.authority = Some(text::plain(node)),
            "STARS" => amendment.set_out.push((format!("<P>{STARS}</P>"), None)),
            _ if name == "HD" || matches!(name, "P" | "FP" | "AMDPAR") && ENTRY.is_match(&line) => {
                let words = line.trim_end_matches(['*', ' ']);
                amendment.set_out.push((heading(words), Some(words.into())));
            }
            _ => amendment.set_out.push((with_stars(own), None)),
        }
    }
}

/// The XML with its lines of stars as text, and with the spaces around italics that some copies have lost.
fn with_stars(xml: &str) -> String {
    static ELEMENT: LazyLock<Regex> = pattern!(r"<STARS\s*(?:/>|>\s*</STARS>)");
    static OPENS: LazyLock<Regex> = pattern!(r#"([\p{L},.;:])(<E T="03">\p{L})"#);
    static CLOSES: LazyLock<Regex> = pattern!(r#"(<E T="03">[^<]{3,}</E>)([\p{L}0-9*])"#);
    let xml = ELEMENT.replace_all(xml, format!("<P>{STARS}</P>"));
    CLOSES.replace_all(&OPENS.replace_all(&xml, "$1 $2"), "$1 $2").into()
}

fn heading(words: &str) -> String {
    format!("<HD>{}</HD>", words.replace('&', "&amp;").replace('<', "&lt;"))
}

fn is_section(xml: &str) -> bool {
    xml.starts_with("<SECTION")
}

/// What a heading calls the part, subpart or appendix that it opens, and its title.
fn division(heading: &str) -> Option<(&str, &str)> {
    static DIVISION: LazyLock<Regex> = pattern!(
        r"^((?i:(?:sub)?part [0-9A-Z-]+\b|(?:appendix|supplement) (?:\S+ )?to (?:sub)?part \w+(?: of part \w+)?))[ —–-]*(.*)$"
    );
    DIVISION.captures(heading).map(|it| it.extract::<2>().1.into())
}

/// The text is read by the CFR's own reader, so that it has the ids which the next edition will give it.
impl Amendment {
    fn is_in_supplement(&self) -> bool {
        let mut headings = self.set_out.iter().filter_map(|it| division(it.1.as_deref()?));
        headings.any(|it| it.0.to_lowercase().starts_with("supplement"))
    }

    pub fn sets_out_text(&self) -> bool {
        self.set_out.iter().any(|(_, words)| words.is_none())
    }

    pub fn sections(&self) -> Vec<Paragraph> {
        let sections = self.set_out.iter().map(|it| &*it.0).filter(|it| is_section(it));
        paragraphs(&format!("<PART>{}</PART>", String::from_iter(sections)))
    }

    /// The title that it gives `PART 12` or `Subpart C`.
    pub fn title_of(&self, name: &str) -> Option<&str> {
        let mut divisions = self.set_out.iter().filter_map(|it| division(it.1.as_deref()?));
        divisions.find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1)
    }

    /// What it sets out of the appendix with this name, such as `Supplement I to Part 1013`.
    pub fn appendix(&self, name: &str) -> Vec<Paragraph> {
        let short = |name: &str| name.to_lowercase().split(" to ").next().map(String::from);
        let opened = |at: usize| division(self.set_out[at].1.as_deref()?);
        let all = 0..self.set_out.len();
        let start = all.clone().find(|at| opened(*at).is_some_and(|it| short(it.0) == short(name)));
        // Its heading may stand before the instruction, and its title is then kept.
        let title = start.and_then(opened).map_or("* * *", |it| it.1);
        let within = all.skip(start.map_or(0, |at| at + 1)).take_while(|at| {
            // A commentary has a heading for each appendix that it comments on.
            opened(*at).is_none_or(|it| {
                it.0.to_lowercase().starts_with("subpart")
                    || short(it.0) == short(name)
                    || name.starts_with("Supplement") && it.0.starts_with("Appendix")
            })
        });
        let body = within.map(|at| &*self.set_out[at].0).filter(|it| !is_section(it));
        let head = heading(&format!("{name}—{title}"));
        paragraphs(&format!("<APPENDIX>{head}{}</APPENDIX>", String::from_iter(body)))
    }
}

/// What cannot be read is not set out, and an instruction that needs it says so.
fn paragraphs(xml: &str) -> Vec<Paragraph> {
    super::read(xml).map(|it| it.paragraphs).unwrap_or_default()
}
