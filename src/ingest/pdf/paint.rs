//! Follows a page's drawing operations to find where its glyphs and ruled lines fall.
//!
//! pdf-extract's own interpreter will not do: it skips the `'` operator, misplaces the text of
//! forms, misreads ranges of widths and does not say which text is bold.

use std::collections::HashMap;
use std::rc::Rc;

use pdf_extract::{Dictionary, Object, Transform};

use super::file::{self, Entries};
use super::font::Font;
use super::tokens::{Operations, Token, unescaped};
use crate::model::{Error, Result};

const MAX_CONTENT: usize = 512 << 20;
const MAX_PAGE_GLYPHS: usize = 200_000;
const MAX_GLYPHS: usize = 50_000_000;
const MAX_FORM_DEPTH: usize = 16;
const MAX_SAVED_STATES: usize = 1000;
/// A page with more is a drawing, and the rest tell nothing about tables.
const MAX_STROKES: usize = 5000;

pub type Point = (f64, f64);

pub struct Glyph {
    pub text: String,
    /// Where its baseline starts and ends.
    pub from: Point,
    pub to: Point,
    /// How many quarter turns to the left it runs. None if it is aslant.
    pub turns: Option<usize>,
    pub size: f64,
    pub bold: bool,
}

#[derive(Default)]
pub struct Drawing {
    pub glyphs: Vec<Glyph>,
    /// Straight lines, and the edges of filled shapes.
    pub strokes: Vec<(Point, Point)>,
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
    /// Filled and then stroked, which is how bold is imitated.
    outlined: bool,
}

/// An open stretch of marked content.
struct Mark {
    first_glyph: usize,
    /// The file itself calls it a header, a footer or a watermark.
    is_furniture: bool,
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
            outlined: false,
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
                (b"Tr", &[mode]) => state.outlined = mode == 2.0,
                (b"Tf", &[size]) => {
                    let font = resource("Font").and_then(|font| resources.of(font));
                    state.font = font.map(|font| self.font(font));
                    state.size = size;
                }
                (b"BMC" | b"BDC", _) => marks.push(self.mark(&operands)),
                (b"EMC", _) => marks.pop().into_iter().for_each(|mark| self.end_mark(mark, &state)),
                (b"ID", _) => self.drawing.pictured += state.matrix.determinant().abs(),
                (b"Do", _) => {
                    if let Some(object) = resource("XObject") {
                        self.object(object, resources, state.clone(), depth)?;
                    }
                }
                _ => path.follow(operator, &numbers, &state.matrix, &mut self.drawing.strokes),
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
            self.drawing.pictured += state.matrix.determinant().abs();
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
                bold: font.bold || state.outlined,
            });
            advance(cursor, (width + spacing) * state.stretch);
        }
        Ok(())
    }

    fn mark(&self, operands: &[Token]) -> Mark {
        let has = |name: &str| operands.contains(&Token::Name(name.as_bytes()));
        let actual_text = operands.windows(2).find_map(|pair| match pair {
            [Token::Name(b"ActualText"), Token::Bytes(text)] => {
                pdf_extract::decode_text_string(&Object::string_literal(text.clone())).ok()
            }
            _ => None,
        });
        let is_furniture =
            has("Artifact") && ["Header", "Footer", "Watermark"].into_iter().any(has);
        Mark { first_glyph: self.drawing.glyphs.len(), is_furniture, actual_text }
    }

    fn end_mark(&mut self, mark: Mark, state: &State) {
        let glyphs = &mut self.drawing.glyphs;
        if mark.is_furniture {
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

#[derive(Default)]
struct Path {
    strokes: Vec<(Point, Point)>,
    at: Point,
}

impl Path {
    fn follow(
        &mut self,
        operator: &[u8],
        numbers: &[f64],
        matrix: &Transform,
        out: &mut Vec<(Point, Point)>,
    ) {
        let point = |x, y| apply(matrix, x, y);
        match (operator, numbers) {
            (b"m" | b"c" | b"v" | b"y", &[.., x, y]) => self.at = point(x, y),
            (b"l", &[x, y]) => {
                self.strokes.push((self.at, point(x, y)));
                self.at = point(x, y);
            }
            (b"re", &[x, y, width, height]) => {
                let (right, top) = (x + width, y + height);
                let corners = [point(x, y), point(right, y), point(right, top), point(x, top)];
                self.strokes.extend((0..4).map(|at| (corners[at], corners[(at + 1) % 4])));
            }
            (b"S" | b"s" | b"f" | b"F" | b"f*" | b"B" | b"B*" | b"b" | b"b*", _) => {
                out.append(&mut self.strokes);
                out.truncate(MAX_STROKES);
            }
            (b"n", _) => self.strokes.clear(),
            _ => {}
        }
        self.strokes.truncate(MAX_STROKES);
    }
}

fn matrix(numbers: &[f64]) -> Transform {
    match *numbers {
        [a, b, c, d, e, f] => Transform::row_major(a, b, c, d, e, f),
        _ => Transform::identity(),
    }
}

fn apply(matrix: &Transform, x: f64, y: f64) -> Point {
    (x * matrix.m11 + y * matrix.m21 + matrix.m31, x * matrix.m12 + y * matrix.m22 + matrix.m32)
}

fn advance(cursor: &mut Transform, by: f64) {
    *cursor = cursor.pre_transform(&Transform::create_translation(by, 0.0));
}
