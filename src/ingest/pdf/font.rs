//! The characters and widths that a font gives to the bytes of a string.

use pdf_extract::{
    Dictionary, Document, MediaBox, Object, OutputDev, OutputError, Stream, Transform,
};
use unicode_normalization::UnicodeNormalization;

use super::cmap::{self, CharacterMap, Ranges};
use super::file::Entries;
use crate::ingest::{guard::contained, layout::symbol};

pub struct Character {
    /// U+FFFD where the font does not say.
    pub text: String,
    /// In units of the font size.
    pub width: f64,
    /// Whether word spacing applies to it.
    pub is_space_code: bool,
}

pub struct Font {
    pub bold: bool,
    /// How large its letters are drawn, relative to the size it is set in.
    pub scale: f64,
    name: String,
    unicode: CharacterMap,
    codes: Codes,
}

enum Codes {
    /// The text and width of each byte.
    Simple(Vec<(String, f64)>),
    Composite {
        map: CharacterMap,
        is_unicode: bool,
        widths: Ranges<f64>,
        usual_width: f64,
    },
}

impl Font {
    pub fn new(font: Entries) -> Self {
        let inner = font.list("DescendantFonts").first().and_then(|inner| font.of(inner));
        let descriptor = inner.unwrap_or(font).entries("FontDescriptor");
        let name =
            [font.name("BaseFont"), descriptor.map_or("", |it| it.name("FontName"))].concat();
        let lower = name.to_lowercase();
        let bold = ["bold", "black", "heavy", "demi", "-medi", "cmbx", "sfbx"]
            .iter()
            .any(|weight| lower.contains(weight))
            || descriptor.and_then(|it| it.number("FontWeight")).is_some_and(|it| it >= 600.0);
        let codes = inner.map_or_else(|| simple(font), |inner| composite(font, inner));
        // A Type 3 font has units of its own. Its widest letters are about one em.
        let widest = match &codes {
            Codes::Simple(codes) if font.name("Subtype") == "Type3" => {
                codes.iter().map(|code| code.1).fold(0.0, f64::max)
            }
            _ => 1.0,
        };
        let scale = if widest > 0.0 && !(0.2..2.5).contains(&widest) { widest } else { 1.0 };
        let unicode = CharacterMap::parse(&font.stream("ToUnicode").unwrap_or_default());
        Self { bold, scale, name, unicode, codes }
    }

    /// Takes the first character off `bytes`.
    pub fn next(&self, bytes: &mut &[u8]) -> Option<Character> {
        let first = *bytes.first()?;
        let length = match &self.codes {
            Codes::Simple(_) => 1,
            Codes::Composite { map, .. } => map.code_length(bytes).min(bytes.len()),
        };
        let code = cmap::code(bytes.split_off(..length)?);
        let (known, width) = match &self.codes {
            Codes::Simple(codes) => {
                let (text, width) = &codes[usize::from(first)];
                (Some(text.clone()).filter(|text| !text.is_empty()), *width)
            }
            Codes::Composite { map, is_unicode, widths, usual_width } => (
                char::from_u32(code).filter(|_| *is_unicode).map(String::from),
                widths.get(map.glyph(code)).map_or(*usual_width, |(width, _)| *width) / 1000.0,
            ),
        };
        let text = self.unicode.text(code).or(known).unwrap_or_else(|| "\u{fffd}".into());
        Some(Character { text: self.plain(&text), width, is_space_code: length == 1 && code == 32 })
    }

    pub fn plain(&self, text: &str) -> String {
        let mut out = String::new();
        for ch in text.chars() {
            match ch {
                'ﬀ'..='ﬆ' => out.extend(ch.nfkc()),
                // A soft hyphen that is drawn is a hyphen.
                '\u{ad}' | '\u{2010}' | '\u{2011}' => out.push('-'),
                '\u{200b}' | '\u{feff}' => {}
                _ if ch.is_whitespace() => out.push(' '),
                _ if ch.is_control() => out.push('\u{fffd}'),
                _ => out.push(symbol(ch, &self.name)),
            }
        }
        out
    }
}

fn composite(font: Entries, inner: Entries) -> Codes {
    let mut widths = Ranges::default();
    let list = inner.list("W");
    let mut rest = list.as_slice();
    let number = |object: &Object| f64::from(object.as_float().unwrap_or(0.0));
    loop {
        rest = match rest {
            [first, each @ Object::Array(_), rest @ ..] => {
                for (glyph, width) in (number(first) as u32..=0xffff).zip(inner.items(each)) {
                    widths.insert(glyph, glyph, number(width));
                }
                rest
            }
            [first, last, width, rest @ ..] => {
                widths.insert(number(first) as u32, number(last) as u32, number(width));
                rest
            }
            _ => break,
        };
    }
    Codes::Composite {
        map: CharacterMap::parse(&font.stream("Encoding").unwrap_or_default()),
        is_unicode: ["UCS2", "UTF16"].iter().any(|form| font.name("Encoding").contains(form)),
        widths,
        usual_width: inner.number("DW").unwrap_or(1000.0),
    }
}

fn simple(font: Entries) -> Codes {
    let differences = differences(font);
    let mut codes = [true, false]
        .into_iter()
        .find_map(|with_program| probe(stand_in(font, &differences, with_program)))
        .unwrap_or_else(|| vec![(String::new(), 0.5); 256]);
    let is_win_ansi = font.name("Encoding") == "WinAnsiEncoding";
    for (code, (text, width)) in codes.iter_mut().enumerate() {
        text.retain(|ch| ch != '\0');
        if is_win_ansi && code == 127 {
            (*text, *width) = ("•".into(), 0.35);
        }
    }
    for (code, name) in differences {
        if let Some(text) = spelled_out(name) {
            codes[usize::from(code)].0 = text;
        }
    }
    let is_drawn = font.name("Subtype") == "Type3";
    let unit = font.numbers("FontMatrix").first().filter(|_| is_drawn).map_or(0.001, |it| it.abs());
    let first = font.number("FirstChar").unwrap_or(0.0) as usize;
    for (code, width) in codes.iter_mut().skip(first).zip(font.numbers("Widths")) {
        code.1 = width * unit;
    }
    Codes::Simple(codes)
}

/// The codes to which a font gives glyph names of its own.
fn differences<'a>(font: Entries<'a>) -> Vec<(u8, &'a str)> {
    let (mut named, mut code) = (Vec::new(), 0_i64);
    for item in font.entries("Encoding").map(|it| it.list("Differences")).unwrap_or_default() {
        if let Object::Name(name) = item {
            named.extend(u8::try_from(code).ok().zip(str::from_utf8(name).ok()));
        }
        code = item.as_i64().unwrap_or(code.saturating_add(1));
    }
    named
}

/// The text of a glyph name that spells it out: `uni2713`, `f_f_i` or `a.sc`.
fn spelled_out(name: &str) -> Option<String> {
    let part = |part: &str| match part.strip_prefix("uni") {
        Some(hex) => char::from_u32(u32::from_str_radix(hex, 16).ok()?),
        None => part.parse().ok(),
    };
    name.split('.').next()?.split('_').map(part).collect()
}

/// A font with the encoding of `font`, and the metrics of the standard font most like it.
fn stand_in(font: Entries, differences: &[(u8, &str)], with_program: bool) -> Dictionary {
    let name = font.name("BaseFont");
    let family = ["Times-Roman", "Courier", "Symbol", "ZapfDingbats"]
        .into_iter()
        .find(|family| name.starts_with(family.trim_end_matches("-Roman")));
    let is_standard = ["Times-", "Helvetica-Bold"].iter().any(|start| name.starts_with(start));
    let name = if is_standard { name } else { family.unwrap_or("Helvetica") };
    let mut out = Dictionary::from_iter([("Subtype", "Type1".into()), ("BaseFont", name.into())]);
    let stated =
        font.entries("Encoding").map_or(font.name("Encoding"), |it| it.name("BaseEncoding"));
    let mut encoding = Dictionary::new();
    if matches!(stated, "WinAnsiEncoding" | "MacRomanEncoding" | "MacExpertEncoding") {
        encoding.set("BaseEncoding", stated);
    } else if font.name("Subtype") == "TrueType" {
        encoding.set("BaseEncoding", "WinAnsiEncoding");
    }
    if !differences.is_empty() {
        let pairs = differences.iter().flat_map(|(code, name)| [(*code).into(), (*name).into()]);
        encoding.set("Differences", pairs.collect::<Vec<Object>>());
    }
    if !encoding.is_empty() {
        out.set("Encoding", encoding);
    } else if let Some(descriptor) = font.entries("FontDescriptor")
        && with_program
        && font.get("ToUnicode").is_none()
    {
        // Only the embedded program knows the encoding.
        for key in ["FontFile", "FontFile3"] {
            let Some(bytes) = descriptor.stream(key) else { continue };
            let program = Stream::new(Dictionary::from_iter([("Subtype", "Type1C".into())]), bytes);
            out.set("FontDescriptor", Dictionary::from_iter([(key, program.into())]));
        }
    }
    out
}

/// Has pdf-extract set every byte in `font`: it knows glyph names, the encodings of font programs
/// and the widths of the standard fonts, but only tells by way of a page.
fn probe(font: Dictionary) -> Option<Vec<(String, f64)>> {
    let mut document = Document::new();
    let bytes: String = (0..=255).map(|byte| format!("{byte:02x}")).collect();
    let contents = Stream::new(Dictionary::new(), format!("BT /F 1 Tf <{bytes}> Tj ET").into());
    let contents = document.add_object(contents);
    let fonts = Dictionary::from_iter([("F", font.into())]);
    let page = document.add_object(Dictionary::from_iter([
        ("Type", "Page".into()),
        ("MediaBox", vec![Object::Integer(0); 4].into()),
        ("Resources", Dictionary::from_iter([("Font", fonts.into())]).into()),
        ("Contents", contents.into()),
    ]));
    let pages = document.add_object(Dictionary::from_iter([("Kids", vec![page.into()].into())]));
    let root = document.add_object(Dictionary::from_iter([("Pages", pages.into())]));
    document.trailer.set("Root", root);
    let mut probe = Probe(Vec::new());
    contained(|| pdf_extract::output_doc(&document, &mut probe))?.ok()?;
    Some(probe.0).filter(|codes| codes.len() == 256)
}

struct Probe(Vec<(String, f64)>);

type Done = Result<(), OutputError>;

impl OutputDev for Probe {
    fn output_character(&mut self, _: &Transform, width: f64, _: f64, _: f64, text: &str) -> Done {
        self.0.push((text.into(), if width > 0.0 { width } else { 0.5 }));
        Ok(())
    }

    fn begin_page(&mut self, _: u32, _: &MediaBox, _: Option<(f64, f64, f64, f64)>) -> Done {
        Ok(())
    }

    fn end_page(&mut self) -> Done {
        Ok(())
    }

    fn begin_word(&mut self) -> Done {
        Ok(())
    }

    fn end_word(&mut self) -> Done {
        Ok(())
    }

    fn end_line(&mut self) -> Done {
        Ok(())
    }
}
