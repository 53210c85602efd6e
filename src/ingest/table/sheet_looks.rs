//! What a sheet shows that its values do not say: struck text, padded numbers, hidden rows.

use std::collections::{BTreeSet, HashMap};

use quick_xml::events::{BytesStart, Event};
use roxmltree::Node;
use serde_json::Value;

use super::grid::{brief_list, cell};
use crate::{
    ingest::{
        archive::Archive,
        layout::in_font,
        left_out::{LeftOut, STRUCK},
        raised,
        xml::{self, attribute, child, children},
    },
    model::{Error, Result},
};

/// Row and column, from 0.
pub type Place = (u32, u32);

#[derive(Clone, Default)]
struct Font {
    is_struck: bool,
    shift: Option<&'static str>,
    name: String,
}

impl Font {
    fn of(node: Node) -> Self {
        let value = |tag| child(node, tag).map(|it| attribute(it, "val").unwrap_or("1"));
        Self {
            is_struck: value("strike").is_some_and(is_on),
            shift: match value("vertAlign") {
                Some("superscript") => Some(raised::RAISE),
                Some("subscript") => Some(raised::LOWER),
                _ => None,
            },
            name: value("name").or(value("rFont")).unwrap_or_default().into(),
        }
    }
}

fn is_on(value: &str) -> bool {
    matches!(value, "1" | "true")
}

/// A text whose parts have fonts of their own.
type Runs = Vec<(Option<Font>, String)>;

fn runs(source: &str) -> Option<Runs> {
    // A piece of a file lacks the declarations of its prefixes.
    let source = source.contains("rPr").then(|| format!("<si xmlns:x='x'>{source}</si>"))?;
    let parsed = xml::parse(&source).ok()?;
    let run =
        |it| Some((child(it, "rPr").map(Font::of), child(it, "t")?.text()?.replace("_x000D_", "")));
    Some(children(parsed.root_element(), "r").filter_map(run).collect())
}

fn own(start: &BytesStart, key: &str) -> Option<String> {
    Some(start.attributes().flatten().find(|it| it.key.as_ref() == key)?.value.into())
}

/// Hands over each element as it starts, and the content of those named in `whole`.
fn scan(
    text: &str,
    mut visit: impl FnMut(&BytesStart, Option<&str>),
    whole: &[&str],
) -> Result<()> {
    let mut reader = quick_xml::Reader::from_str(text);
    let failed = |cause| Error::input(format!("the workbook cannot be read: {cause}"));
    loop {
        match reader.read_event().map_err(failed)? {
            Event::Start(start) if whole.contains(&start.local_name().as_ref()) => {
                let span = reader.read_to_end(start.name()).map_err(failed)?;
                visit(&start, text.get(span.start as usize..span.end as usize));
            }
            Event::Start(start) | Event::Empty(start) => visit(&start, None),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

pub struct Book<'a> {
    archive: Archive<'a>,
    /// The file of each sheet.
    sheets: HashMap<String, String>,
    /// The font and the number format of each style.
    styles: Vec<(Font, String)>,
    rich_strings: HashMap<usize, Runs>,
    /// The program that wrote it left the formulas for the next one to work out.
    is_uncalculated: bool,
}

impl<'a> Book<'a> {
    pub fn new(archive: Archive<'a>) -> Result<Self> {
        let (sheets, styles, rich_strings) = Default::default();
        let mut book = Self { archive, sheets, styles, rich_strings, is_uncalculated: false };
        let [listing, links, styles, strings] =
            ["workbook.xml", "_rels/workbook.xml.rels", "styles.xml", "sharedStrings.xml"]
                .map(|name| book.text(&format!("xl/{name}")));
        if let (Ok(listing), Ok(links)) = (xml::parse(&listing?), xml::parse(&links?)) {
            let targets = links
                .descendants()
                .filter_map(|it| attribute(it, "Id").zip(attribute(it, "Target")));
            let targets = HashMap::<_, _>::from_iter(targets);
            for node in listing.descendants() {
                book.is_uncalculated |= attribute(node, "fullCalcOnLoad").is_some_and(is_on);
                if let Some((name, target)) = attribute(node, "name")
                    .zip(attribute(node, "id").and_then(|id| targets.get(id)))
                {
                    let file =
                        target.strip_prefix('/').map_or(format!("xl/{target}"), String::from);
                    book.sheets.insert(name.into(), file);
                }
            }
        }
        if let Ok(styles) = xml::parse(&styles?) {
            let list = |tag| {
                child(styles.root_element(), tag)
                    .into_iter()
                    .flat_map(|it| it.children())
                    .filter(Node::is_element)
            };
            let fonts = Vec::from_iter(list("fonts").map(Font::of));
            let own = list("numFmts")
                .filter_map(|it| attribute(it, "numFmtId").zip(attribute(it, "formatCode")));
            let formats = HashMap::<_, _>::from_iter(
                [("2", "0.00"), ("4", "#,##0.00")].into_iter().chain(own),
            );
            book.styles.extend(list("cellXfs").map(|style| {
                let font =
                    attribute(style, "fontId").and_then(|id| fonts.get(id.parse::<usize>().ok()?));
                let format = attribute(style, "numFmtId").and_then(|id| formats.get(id).copied());
                (font.cloned().unwrap_or_default(), format.unwrap_or_default().into())
            }));
        }
        let mut count = 0;
        let visit = |start: &BytesStart, content: Option<&str>| {
            if start.local_name().as_ref() == "si" {
                book.rich_strings.extend(content.and_then(runs).map(|it| (count, it)));
                count += 1;
            }
        };
        scan(&strings?, visit, &["si"])?;
        Ok(book)
    }

    fn text(&mut self, name: &str) -> Result<String> {
        Ok(encoding_rs::UTF_8.decode(&self.archive.read(name)?.unwrap_or_default()).0.into())
    }

    pub fn sheet(&mut self, name: &str) -> Result<Looks<'_>> {
        let file = self.sheets.get(name).cloned().unwrap_or_default();
        let text = self.text(&file)?;
        let mut looks = Looks { styles: &self.styles, ..Looks::default() };
        let (mut next, mut place, mut kind) = ((0, 0), (0, 0), String::new());
        // For each formula, its saved value.
        let mut formulas: Vec<(Place, String)> = Vec::new();
        let visit = |start: &BytesStart, content: Option<&str>| {
            let number = |key| own(start, key)?.parse::<u32>().ok();
            let is_hidden = || own(start, "hidden").is_some_and(|it| is_on(&it));
            match (start.local_name().as_ref(), content) {
                ("col", _) if is_hidden() => looks.has_hidden_columns = true,
                ("row", _) => {
                    let row = number("r").unwrap_or(next.0 + 1).clamp(1, 1 << 24);
                    next = (row, 0);
                    looks.hidden_rows.extend(is_hidden().then_some(row));
                }
                ("c", _) => {
                    let letters = own(start, "r").unwrap_or_default().into_bytes();
                    let letters = letters.iter().take(3).take_while(|it| it.is_ascii_alphabetic());
                    let column = letters.fold(0, |sum, letter| sum * 26 + u32::from(letter & 31));
                    next.1 = if column > 0 { column } else { next.1 + 1 };
                    (place, kind) = (
                        (next.0.saturating_sub(1), next.1 - 1),
                        own(start, "t").unwrap_or_default(),
                    );
                    let style = number("s").map_or(0, |it| it as usize);
                    let matters = |(font, format): &(Font, String)| {
                        font.is_struck
                            || matches!(&*font.name, "Symbol" | "Wingdings")
                            || format.contains('0')
                    };
                    looks.styled.extend(
                        self.styles.get(style).filter(|it| matters(it)).map(|_| (place, style)),
                    );
                }
                ("f", _) if kind != "str" => formulas.push((place, String::new())),
                ("v", Some(value)) if kind == "s" => {
                    let rich = value.parse().ok().and_then(|at: usize| self.rich_strings.get(&at));
                    looks.shared.extend(rich.map(|runs| (place, runs)));
                }
                ("v", Some(value))
                    if let Some((_, saved)) = formulas.last_mut().filter(|it| it.0 == place) =>
                {
                    *saved = value.trim().into();
                }
                ("is", Some(content)) => looks.inline.extend(runs(content).map(|it| (place, it))),
                _ => {}
            }
        };
        scan(&text, visit, &["v", "is"])?;
        let are_zeros = self.is_uncalculated && formulas.iter().all(|(_, saved)| saved == "0");
        looks.unsaved =
            formulas.iter().find(|(_, saved)| saved.is_empty() || are_zeros).map(|it| it.0);
        Ok(looks)
    }
}

#[derive(Default)]
pub struct Looks<'b> {
    styles: &'b [(Font, String)],
    styled: HashMap<Place, usize>,
    shared: HashMap<Place, &'b Runs>,
    inline: HashMap<Place, Runs>,
    struck: LeftOut,
    /// From 1.
    hidden_rows: BTreeSet<u32>,
    has_hidden_columns: bool,
    /// The first formula with no saved value.
    pub unsaved: Option<Place>,
}

impl Looks<'_> {
    /// `value` as its cell shows it.
    pub fn shown(&mut self, place: Place, value: Value) -> Value {
        let style = self.styled.get(&place).map(|at| &self.styles[*at]);
        let rich = self.shared.get(&place).copied().or(self.inline.get(&place));
        let whole;
        let runs = match (rich, style, &value) {
            (Some(runs), ..) => runs,
            (_, Some((font, format)), Value::Number(number)) if !font.is_struck => {
                return padded(number.as_str(), format).unwrap_or(value);
            }
            (_, Some((font, _)), value) if font.is_struck || value.is_string() => {
                whole = Vec::from_iter(super::text(value).map(|text| (None, text)));
                &whole
            }
            _ => return value,
        };
        let (mut text, plain) = (String::new(), Font::default());
        for (font, words) in runs {
            let font = font.as_ref().or(style.map(|it| &it.0)).unwrap_or(&plain);
            if font.is_struck {
                self.struck.add(words);
                continue;
            }
            self.struck.pause();
            let end = font.shift.map_or("", |_| raised::END);
            text.extend([font.shift.unwrap_or_default(), &in_font(words, &font.name), end]);
        }
        self.struck.pause();
        cell(&raised::resolve(&text).replace("\r\n", "\n").replace("  ", " "))
    }

    /// `is_filled` takes a row's number, from 0.
    pub fn warnings(&self, is_filled: impl Fn(u32) -> bool) -> Vec<String> {
        let rows = brief_list(self.hidden_rows.iter().filter(|row| is_filled(*row - 1)));
        let rows = (!rows.is_empty())
            .then(|| format!("these rows are hidden in the sheet, and were loaded: {rows}"));
        let columns = self
            .has_hidden_columns
            .then(|| "the sheet has hidden columns, which were loaded".into());
        [self.struck.warning(STRUCK), rows, columns].into_iter().flatten().collect()
    }
}

/// `number` with the zeros that `format` adds to it: `1.10`, or the code `A-007`. It is never rounded.
fn padded(number: &str, format: &str) -> Option<Value> {
    let format =
        format.split(';').next().filter(|it| !it.contains(['%', 'E', '/']) || it.contains('"'))?;
    // Each character, and whether it is quoted.
    let (mut marks, mut is_quoted, mut chars) = (Vec::new(), false, format.chars());
    while let Some(ch) = chars.next() {
        match ch {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => marks.push((ch, true)),
            '\\' => marks.extend(chars.next().map(|it| (it, true))),
            '_' | '*' => drop(chars.next()),
            '[' => drop(chars.find(|it| *it == ']')),
            _ => marks.push((ch, false)),
        }
    }
    let zeros = |marks: &[(char, bool)]| marks.iter().filter(|it| **it == ('0', false)).count();
    let point = marks.iter().position(|it| *it == ('.', false)).unwrap_or(marks.len());
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let (before, after) = (zeros(&marks[..point]), zeros(&marks[point..]));
    if before < 2
        || marks.contains(&(',', false))
        || whole.starts_with('-')
        || fraction.len() > after
    {
        let number = format!("{whole}.{fraction:0<after$}");
        return (after > fraction.len() && !marks.contains(&('%', false)))
            .then(|| number.parse().ok().map(Value::Number))?;
    }
    let digits = format!("{whole:0>before$}{fraction:0<after$}");
    let (lead, rest) = digits.split_at(digits.len() - before - after + 1);
    let mut digits = [lead].into_iter().chain(rest.split_inclusive(|_| true));
    let shown = marks.iter().map(|&mark| {
        if mark == ('0', false) {
            digits.next().unwrap_or_default().into()
        } else {
            mark.0.to_string()
        }
    });
    Some(cell(&String::from_iter(shown).replace('#', "")))
}
