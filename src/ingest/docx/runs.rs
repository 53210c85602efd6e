//! The words of one paragraph, as a reader sees them.

use roxmltree::Node;

use super::{
    counters::Counters,
    markup::{find, number, shown, value, within},
    styles::Styles,
};
use crate::ingest::{
    layout::in_font,
    left_out::LeftOut,
    math, raised,
    xml::{attribute, name},
};

#[derive(Default)]
pub struct Words<'a, 'x> {
    pub text: String,
    /// Whether any word is not bold.
    pub has_plain: bool,
    pub has_struck: bool,
    /// The references to footnotes and endnotes.
    pub notes: Vec<Node<'a, 'x>>,
    pub text_boxes: Vec<Node<'a, 'x>>,
}

/// What carries over between paragraphs.
#[derive(Default)]
pub struct Runs {
    /// The open fields, outermost first.
    fields: Vec<Field>,
    counters: Counters,
    /// How many times a page had ended when Word last laid the document out.
    pub page_breaks: u32,
    pub struck: LeftOut,
    pub met_hidden_text: bool,
    pub met_embedded_text: bool,
}

#[derive(Default)]
struct Field {
    code: String,
    shows_result: bool,
}

/// Word itself nests fields no deeper.
const MAX_FIELDS: usize = 20;

impl Runs {
    /// Ends all fields, so that one left open cannot hide the rest of the document.
    pub fn close_fields(&mut self) -> bool {
        !std::mem::take(&mut self.fields).is_empty()
    }

    /// Adds the words beneath `node`, which is `paragraph` or lies within it.
    pub fn read<'a, 'x>(
        &mut self,
        node: Node<'a, 'x>,
        paragraph: Node<'a, 'x>,
        styles: &Styles<'a, 'x>,
        words: &mut Words<'a, 'x>,
    ) {
        for child in shown(node) {
            match name(child) {
                "fldChar" => {
                    let number = self.field_mark(child);
                    words.text.extend(number);
                }
                "lastRenderedPageBreak" => self.page_breaks += 1,
                "instrText" => {
                    if let Some(field) = self.fields.last_mut() {
                        field.code.push_str(child.text().unwrap_or_default());
                    }
                }
                "fldSimple" if attribute(child, "instr").is_some_and(is_generated) => {}
                "fldSimple" => {
                    let counted = self.counters.next(attribute(child, "instr").unwrap_or_default());
                    let length = words.text.len();
                    self.read(child, paragraph, styles, words);
                    let is_empty = words.text.len() == length;
                    words.text.extend(counted.filter(|_| is_empty));
                }
                "footnoteReference" | "endnoteReference" => words.notes.push(child),
                "oMath" => words.text.push_str(&math::formula(child)),
                "drawing" | "pict" | "object" => {
                    words.text_boxes.extend(within(child, "txbxContent"));
                    let holds_text = |node| matches!(name(node), "relIds" | "OLEObject");
                    self.met_embedded_text |= child.descendants().any(holds_text);
                }
                _ => match characters(child) {
                    None => self.read(child, paragraph, styles, words),
                    Some(_) if !self.fields.iter().all(|field| field.shows_result) => {}
                    Some(_) if is_note_mark(child) => {}
                    Some(text) if styles.is_on(node, paragraph, "rPr/vanish") => {
                        self.met_hidden_text |= !text.trim().is_empty();
                    }
                    Some(text)
                        if ["rPr/strike", "rPr/dstrike"]
                            .iter()
                            .any(|it| styles.is_on(node, paragraph, it)) =>
                    {
                        self.struck.add(&text);
                        words.has_struck = true;
                    }
                    Some(text) if name(child) == "sym" => words.text.push_str(&text),
                    Some(text) => {
                        self.struck.pause();
                        words.has_plain = words.has_plain
                            || text.contains(char::is_alphabetic)
                                && !styles.is_on(node, paragraph, "rPr/b");
                        words.text.push_str(&as_shown(&text, node, paragraph, styles));
                    }
                },
            }
        }
    }

    /// Gives the number of a field that counts, if it ends here and has no saved result.
    fn field_mark(&mut self, mark: Node) -> Option<String> {
        match attribute(mark, "fldCharType") {
            Some("begin") if self.fields.len() < MAX_FIELDS => self.fields.push(Field::default()),
            Some("separate") => {
                if let Some(field) = self.fields.last_mut() {
                    field.shows_result = !is_generated(&field.code);
                }
            }
            Some("end") => {
                let field = self.fields.pop()?;
                let is_shown = self.fields.iter().all(|outer| outer.shows_result);
                return self.counters.next(&field.code).filter(|_| is_shown && !field.shows_result);
            }
            _ => {}
        }
        None
    }
}

/// A run's text in its font, marked if it is raised or lowered.
fn as_shown<'a, 'x>(
    text: &str,
    run: Node<'a, 'x>,
    paragraph: Node<'a, 'x>,
    styles: &Styles<'a, 'x>,
) -> String {
    let each = || styles.of_run(run, paragraph);
    let font = each().find_map(|it| {
        let fonts = find(it, "rPr/rFonts")?;
        ["asciiTheme", "ascii", "hAnsi"].into_iter().find_map(|key| attribute(fonts, key))
    });
    let text = in_font(text, font.unwrap_or_default());
    // A few characters may also be raised by hand, by so many half-points.
    let lift = number::<i32>(run, "rPr/position").filter(|_| text.len() <= 3).unwrap_or(0);
    match (each().find_map(|it| value(it, "rPr/vertAlign")), lift) {
        (Some("superscript"), _) | (_, 4..) => [raised::RAISE, &text, raised::END].concat(),
        (Some("subscript"), _) => [raised::LOWER, &text, raised::END].concat(),
        _ => text,
    }
}

/// Fields whose result is a table of contents, an index or a note's number.
fn is_generated(code: &str) -> bool {
    let kind = code.split_whitespace().next().unwrap_or_default();
    ["TOC", "INDEX", "NOTEREF"].iter().any(|known| kind.eq_ignore_ascii_case(known))
}

/// A mark such as `*`, typed in place of a note's number.
fn is_note_mark(node: Node) -> bool {
    let mark = node.prev_sibling_element().and_then(|node| attribute(node, "customMarkFollows"));
    matches!(mark, Some("1" | "true" | "on"))
}

fn characters(node: Node) -> Option<String> {
    Some(match name(node) {
        "t" => node.text().unwrap_or_default().replace('\u{ad}', ""),
        "tab" | "ptab" => "\t".into(),
        "br" | "cr" => "\n".into(),
        "noBreakHyphen" => "-".into(),
        "sym" => {
            let code = u32::from_str_radix(attribute(node, "char")?, 16).ok()?;
            in_font(&char::from_u32(code)?.to_string(), attribute(node, "font").unwrap_or_default())
        }
        _ => return None,
    })
}
