//! Follows a page's drawing operations to find where its glyphs and ruled lines fall.
//!
//! pdf-extract's own interpreter will not do: it skips the `'` operator, misplaces the text of
//! forms, misreads ranges of widths and does not say which text is bold.

use std::collections::HashMap;
use std::rc::Rc;

use pdf_extract::{Dictionary, Object, Transform};

use super::file::{self, Entries};
use super::font::Font;
use super::shapes::{Ink, Path, Point, Shapes, apply, around};
use super::tokens::{Operations, Token, unescaped};
use crate::model::{Error, Result};

const MAX_CONTENT: usize = 512 << 20;
const MAX_PAGE_GLYPHS: usize = 200_000;
const MAX_GLYPHS: usize = 50_000_000;
const MAX_FORM_DEPTH: usize = 16;
const MAX_SAVED_STATES: usize = 1000;

pub struct Glyph {
    pub text: String,
    /// Where its baseline starts and ends.
    pub from: Point,
    pub to: Point,
    /// How many quarter turns to the left it runs. None if it is aslant.
    pub turns: Option<usize>,
    pub size: f64,
    pub bold: bool,
    pub sight: Sight,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Shown,
    Struck,
    /// Painted with nothing, as the words found by OCR are over a scan.
    Inkless,
    /// White on white paper, or in a layer that is off.
    Hidden,
}

#[derive(Default)]
pub struct Drawing {
    pub glyphs: Vec<Glyph>,
    pub shapes: Shapes,
    /// The area that pictures cover.
    pub pictured: f64,
}

#[derive(Clone)]
struct State {
    matrix: Transform,
    font: Option<Rc<Font>>,
    size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
    /// The text rendering mode. 2 fills and then strokes, which is how bold is imitated.
    mode: u8,
    ink: Ink,
    is_clear: bool,
}

/// An open stretch of marked content.
struct Mark {
    first_glyph: usize,
    /// The file itself calls it a header, a footer or a watermark.
    is_furniture: bool,
    /// It belongs to a layer that viewers start with turned off.
    is_off: bool,
    actual_text: Option<String>,
}

#[derive(Default)]
pub struct Painter {
    fonts: HashMap<*const Dictionary, Rc<Font>>,
    content_read: usize,
    glyphs_drawn: usize,
    drawing: Drawing,
}

impl Painter {
    pub fn page(&mut self, page: Entries) -> Result<Drawing> {
        let mut content = Vec::new();
        let parts = match page.get("Contents") {
            Some(Object::Array(_)) => page.list("Contents"),
            part => part.into_iter().collect(),
        };
        for part in parts {
            content.extend(self.content(page, part)?);
            content.push(b'\n');
        }
        let state = State {
            matrix: Transform::identity(),
            font: None,
            size: 0.0,
            letter_spacing: 0.0,
            word_spacing: 0.0,
            stretch: 1.0,
            leading: 0.0,
            rise: 0.0,
            mode: 0,
            ink: Ink::default(),
            is_clear: false,
        };
        let resources = page.inherited("Resources").entries("Resources").unwrap_or(page);
        self.run(&content, resources, state, 0)?;
        Ok(std::mem::take(&mut self.drawing))
    }

    fn content(&mut self, owner: Entries, stream: &Object) -> Result<Vec<u8>> {
        let stream = stream.as_stream().map_err(|_| file::damaged())?;
        let content = file::expand(stream, Some(owner.document))?;
        // Each use has a cost of its own, or tiny forms could call each other without end.
        self.content_read += content.len() + stream.content.len() + 1024;
        if self.content_read > MAX_CONTENT {
            return Err(Error::input(format!("the pages expand beyond {} MiB", MAX_CONTENT >> 20)));
        }
        Ok(content)
    }

    fn run(
        &mut self,
        content: &[u8],
        resources: Entries,
        mut state: State,
        depth: usize,
    ) -> Result<()> {
        let (mut saved, mut marks) = (Vec::new(), Vec::new());
        let (mut line, mut cursor) = (Transform::identity(), Transform::identity());
        let mut path = Path::default();
        for (operator, operands) in Operations(content) {
            let numbers: Vec<f64> = operands.iter().filter_map(Token::number).collect();
            let resource = |kind| match operands.first()? {
                Token::Name(name) => resources.entries(kind)?.get(unescaped(name)),
                _ => None,
            };
            let mut new_line = |x, y| {
                line = line.pre_transform(&Transform::create_translation(x, y));
                cursor = line;
            };
            match (operator, numbers.as_slice()) {
                (b"q", _) if saved.len() < MAX_SAVED_STATES => saved.push(state.clone()),
                (b"Q", _) => state = saved.pop().unwrap_or(state),
                (b"cm", _) => state.matrix = state.matrix.pre_transform(&matrix(&numbers)),
                (b"BT" | b"Tm", _) => (line, cursor) = (matrix(&numbers), matrix(&numbers)),
                (b"Td", &[x, y]) => new_line(x, y),
                (b"TD", &[x, y]) => {
                    state.leading = -y;
                    new_line(x, y);
                }
                (b"T*" | b"'", _) => new_line(0.0, -state.leading),
                (b"\"", &[word, letter]) => {
                    (state.word_spacing, state.letter_spacing) = (word, letter);
                    new_line(0.0, -state.leading);
                }
                (b"Tc", &[spacing]) => state.letter_spacing = spacing,
                (b"Tw", &[spacing]) => state.word_spacing = spacing,
                (b"Tz", &[percent]) => state.stretch = percent / 100.0,
                (b"TL", &[leading]) => state.leading = leading,
                (b"Ts", &[rise]) => state.rise = rise,
                (b"Tr", &[mode]) => state.mode = mode as u8 % 4,
                (b"gs", _) => {
                    let alpha = resource("ExtGState").and_then(|it| resources.of(it)?.number("ca"));
                    state.is_clear = alpha.map_or(state.is_clear, |alpha| alpha == 0.0);
                }
                (b"sh", _) => {
                    self.drawing.shapes.add_ground([(f64::MIN, f64::MIN), (f64::MAX, f64::MAX)])
                }
                (b"Tf", &[size]) => {
                    let font = resource("Font").and_then(|font| resources.of(font));
                    state.font = font.map(|font| self.font(font));
                    state.size = size;
                }
                (b"BMC" | b"BDC", _) => marks.push(self.mark(&operands, resources)),
                (b"EMC", _) => marks.pop().into_iter().for_each(|mark| self.end_mark(mark, &state)),
                (b"ID", _) => self.picture(&state.matrix),
                (b"Do", _) => {
                    if let Some(object) = resource("XObject") {
                        self.object(object, resources, state.clone(), depth)?;
                    }
                }
                _ => {
                    state.ink.follow(operator, &numbers);
                    path.follow(
                        operator,
                        &numbers,
                        (&state.matrix, state.ink),
                        &mut self.drawing.shapes,
                    );
                }
            }
            if matches!(operator, b"Tj" | b"TJ" | b"'" | b"\"") {
                for operand in &operands {
                    match operand {
                        Token::Bytes(bytes) => self.show(bytes, &state, &mut cursor)?,
                        Token::Number(back) if operator == b"TJ" => {
                            advance(&mut cursor, -back / 1000.0 * state.size * state.stretch);
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }

    fn font(&mut self, font: Entries) -> Rc<Font> {
        self.fonts.entry(font.own).or_insert_with(|| Rc::new(Font::new(font))).clone()
    }

    fn picture(&mut self, matrix: &Transform) {
        self.drawing.pictured += matrix.determinant().abs();
        let corners = [(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)];
        self.drawing.shapes.add_ground(around(corners.map(|(x, y)| apply(matrix, x, y))));
    }

    /// Draws a picture or a form.
    fn object(
        &mut self,
        object: &Object,
        outer: Entries,
        mut state: State,
        depth: usize,
    ) -> Result<()> {
        let Some(form) = outer.of(object) else { return Ok(()) };
        if form.name("Subtype") != "Form" {
            self.picture(&state.matrix);
            return Ok(());
        }
        if depth == MAX_FORM_DEPTH {
            return Err(Error::input(format!("forms are nested more than {MAX_FORM_DEPTH} deep")));
        }
        state.matrix = state.matrix.pre_transform(&matrix(&form.numbers("Matrix")));
        let content = self.content(form, object)?;
        self.run(&content, form.entries("Resources").unwrap_or(outer), state, depth + 1)
    }

    fn show(&mut self, mut bytes: &[u8], state: &State, cursor: &mut Transform) -> Result<()> {
        let Some(font) = &state.font else {
            return if bytes.is_empty() { Ok(()) } else { Err(file::damaged()) };
        };
        while let Some(character) = font.next(&mut bytes) {
            self.glyphs_drawn += 1;
            if self.drawing.glyphs.len() == MAX_PAGE_GLYPHS || self.glyphs_drawn > MAX_GLYPHS {
                return Err(Error::input(format!(
                    "the text is beyond the limit of {MAX_PAGE_GLYPHS} characters a page or \
                     {MAX_GLYPHS} in all"
                )));
            }
            let place = cursor.post_transform(&state.matrix);
            let width = character.width * state.size;
            let spacing = state.letter_spacing
                + if character.is_space_code { state.word_spacing } else { 0.0 };
            // Modest spacing belongs to the letter; some writers use more to make a gap.
            let is_gap = character.text != " " && spacing > 0.18 * state.size;
            let reach = if is_gap { width } else { width + spacing };
            let quarters = place.m12.atan2(place.m11) / std::f64::consts::FRAC_PI_2;
            let is_square = (quarters - quarters.round()).abs() < 0.05;
            self.drawing.glyphs.push(Glyph {
                text: character.text,
                from: apply(&place, 0.0, state.rise),
                to: apply(&place, reach * state.stretch, state.rise),
                turns: is_square.then(|| quarters.round().rem_euclid(4.0) as usize),
                size: (state.size * font.scale * place.determinant()).abs()
                    / place.m11.hypot(place.m12),
                bold: font.bold || state.mode == 2,
                sight: match state.mode {
                    3 => Sight::Inkless,
                    0 if state.is_clear => Sight::Inkless,
                    0 if state.ink.fills_white
                        && !self.drawing.shapes.has_ground(apply(
                            &place,
                            width / 2.0,
                            state.size / 3.0,
                        )) =>
                    {
                        Sight::Hidden
                    }
                    _ => Sight::Shown,
                },
            });
            advance(cursor, (width + spacing) * state.stretch);
        }
        Ok(())
    }

    fn mark(&self, operands: &[Token], resources: Entries) -> Mark {
        let has = |name: &str| operands.contains(&Token::Name(name.as_bytes()));
        let actual_text = operands.windows(2).find_map(|pair| match pair {
            [Token::Name(b"ActualText"), Token::Bytes(text)] => {
                pdf_extract::decode_text_string(&Object::string_literal(text.clone())).ok()
            }
            _ => None,
        });
        let is_furniture =
            has("Artifact") && ["Header", "Footer", "Watermark"].into_iter().any(has);
        let is_off = match operands {
            [Token::Name(b"OC"), Token::Name(layer)] => {
                is_off(resources, &unescaped(layer)) == Some(true)
            }
            _ => false,
        };
        Mark { first_glyph: self.drawing.glyphs.len(), is_furniture, is_off, actual_text }
    }

    fn end_mark(&mut self, mark: Mark, state: &State) {
        let glyphs = &mut self.drawing.glyphs;
        if mark.is_off {
            glyphs.iter_mut().skip(mark.first_glyph).for_each(|it| it.sight = Sight::Hidden);
        } else if mark.is_furniture {
            glyphs.truncate(mark.first_glyph);
        } else if let (Some(text), Some(font)) = (mark.actual_text, &state.font)
            // A ligature or an accented letter. Longer stretches keep their own positions.
            && let Some(marked @ ([_] | [_, _] | [_, _, _])) = glyphs.get_mut(mark.first_glyph..)
        {
            marked[0].to = marked[marked.len() - 1].to;
            marked[0].text = font.plain(&text);
            glyphs.truncate(mark.first_glyph + 1);
        }
    }
}

fn is_off(resources: Entries, layer: &[u8]) -> Option<bool> {
    let layer = resources.entries("Properties")?.entries(layer)?;
    let catalog = Entries { own: resources.document.catalog().ok()?, ..resources };
    let off = catalog.entries("OCProperties")?.entries("D")?.list("OFF");
    Some(off.into_iter().filter_map(|it| catalog.of(it)).any(|it| std::ptr::eq(it.own, layer.own)))
}

fn matrix(numbers: &[f64]) -> Transform {
    match *numbers {
        [a, b, c, d, e, f] => Transform::row_major(a, b, c, d, e, f),
        _ => Transform::identity(),
    }
}

fn advance(cursor: &mut Transform, by: f64) {
    *cursor = cursor.pre_transform(&Transform::create_translation(by, 0.0));
}
