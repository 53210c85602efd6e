//! Reads PDFs that hold text. A PDF only says where its glyphs are; all structure is inferred.

mod cmap;
mod columns;
mod contents;
mod file;
mod flow;
mod font;
mod furniture;
mod lattice;
mod line_numbers;
mod marker;
mod notes;
mod page;
mod paint;
mod prose;
mod repair;
mod seen;
mod shapes;
mod side_notes;
mod table;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

use self::file::Entries;
use self::page::{Line, Page};
use super::block::Block;
use crate::model::{Error, Result, typography::with_carets};

const MAX_PAGES: usize = 20_000;
/// A scanned page may still have this many characters stamped on it.
const STAMP: usize = 80;
const USE_OCR: &str = "run it through OCR, or load another format of the document";

/// The blocks of a PDF, without its running heads, page numbers and tables of contents.
pub fn blocks(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<Block>> {
    let mut omissions = seen::Omissions::default();
    let mut pages = pages(bytes, &mut omissions).or_else(|error| {
        let is_damaged = error.to_string().contains(file::DAMAGED);
        let Some(mended) = is_damaged.then(|| repair::with_new_table(bytes)).flatten() else {
            return Err(error);
        };
        omissions = seen::Omissions::default();
        pages(&mended, &mut omissions).map_err(|_| error)
    })?;
    check_legible(&pages, warnings)?;
    warnings.extend(omissions.warnings());
    side_notes::lift(&mut pages);
    line_numbers::remove(&mut pages);
    let spans = pages.iter().flat_map(|page| &page.lines).flat_map(|line| &line.spans);
    let body_size = page::commonest(spans.map(|span| (span.size, span.text.len()))).unwrap_or(10.0);
    furniture::remove(&mut pages, body_size);
    contents::remove(&mut pages);
    let mut blocks = flow::blocks(pages, body_size);
    // Raised digits stay as they are until the marks of notes are out.
    blocks.iter_mut().flat_map(Block::texts).for_each(|text| *text = with_carets(text));
    Ok(blocks)
}

fn pages(bytes: &[u8], omissions: &mut seen::Omissions) -> Result<Vec<Page>> {
    let document = file::open(bytes)?;
    let catalog =
        Entries { document: &document, own: document.catalog().map_err(|_| file::damaged())? };
    let mut ids = Vec::new();
    // Not `collect`, which would reserve room for as many pages as the file claims.
    document.page_iter().take(MAX_PAGES + 1).for_each(|id| ids.push(id));
    if ids.len() > MAX_PAGES {
        return Err(Error::input(format!("the PDF has more than {MAX_PAGES} pages")));
    }
    // lopdf passes over pages that it cannot read.
    let stated = catalog.entries("Pages").and_then(|pages| pages.number("Count"));
    if ids.is_empty() || stated.is_some_and(|stated| stated > ids.len() as f64) {
        return Err(file::damaged());
    }
    let mut painter = paint::Painter::default();
    let mut read = |id| {
        let page =
            Entries { own: document.get_dictionary(id).map_err(|_| file::damaged())?, ..catalog };
        let area = |key| match page.inherited(key).numbers(key)[..] {
            [left, bottom, right, top] if left != right && bottom != top => {
                Some([(left, bottom), (right, top)])
            }
            _ => None,
        };
        let corners = area("MediaBox").unwrap_or([(0.0, 0.0), (612.0, 792.0)]);
        let mut drawing = painter.page(page)?;
        omissions.annotate(page, &mut drawing);
        let unbounded = [(f64::MIN, f64::MIN), (f64::MAX, f64::MAX)];
        omissions
            .remove_unseen(&mut drawing, area("CropBox").or(area("MediaBox")).unwrap_or(unbounded));
        Page::new(drawing, corners, |glyphs, bars| omissions.strike(glyphs, bars))
            .ok_or_else(|| Error::input("the text is scattered in too many pieces to read"))
    };
    let pages = ids.into_iter().zip(1..);
    pages.map(|(id, number)| read(id).map_err(|error| error.at(format!("page {number}")))).collect()
}

/// Refuses a file whose text cannot be had, and warns of the parts of one that cannot.
fn check_legible(pages: &[Page], warnings: &mut Vec<String>) -> Result<()> {
    let texts: Vec<String> =
        pages.iter().map(|it| it.lines.iter().map(Line::text).collect()).collect();
    let is_scanned = |at: usize| pages[at].is_pictured && texts[at].len() <= STAMP;
    if (0..pages.len()).all(|at| is_scanned(at) || texts[at].is_empty()) {
        let cause = "the PDF holds no text to read: it seems to be scanned";
        return Err(Error::input(cause).with_hint(USE_OCR));
    }
    let all = || texts.iter().flat_map(|text| text.chars());
    let is_unknown = |ch: &char| matches!(ch, '\u{fffd}' | '\u{e000}'..='\u{f8ff}');
    if all().filter(is_unknown).count() * 5 > all().count() {
        let cause = "the PDF's fonts do not say which characters they draw";
        return Err(Error::input(cause).with_hint(USE_OCR));
    }
    let mut warn = |applies: &dyn Fn(usize) -> bool, what: &str| {
        let found: Vec<String> =
            (0..pages.len()).filter(|at| applies(*at)).map(|at| (at + 1).to_string()).collect();
        match found.len() {
            0 => {}
            1 => warnings.push(format!("page {}: {what}", found[0])),
            2..=8 => warnings.push(format!("pages {}: {what}", found.join(", "))),
            count => warnings.push(format!(
                "pages {} and {} more: {what}",
                found[..6].join(", "),
                count - 6
            )),
        }
    };
    warn(&is_scanned, "only a picture, perhaps scanned; any text in it was not read");
    warn(
        &|at| texts[at].contains('\u{fffd}'),
        "characters that the font does not name are shown as \u{fffd}",
    );
    if let Some(page) = pages.iter().find(|page| !page.turned.is_empty()) {
        let sample: String = page.turned.chars().take(40).collect();
        warn(
            &|at| !pages[at].turned.is_empty(),
            &format!("rotated text, such as \"{sample}\", was left out"),
        );
    }
    Ok(())
}
