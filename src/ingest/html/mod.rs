//! Web pages and XHTML.

mod eurlex;
mod furniture;
mod looks;
mod source;
#[cfg(test)]
mod tests;

use scraper::ElementRef;

use super::{
    block::Block,
    guard::guarded,
    ids::slug,
    left_out::STRUCK,
    math,
    outline::{
        Writer,
        lines::{is_marker, opens_provision, split_number},
    },
    raised,
};
use crate::model::{Result, roman::to_roman};
use eurlex::Role;
use looks::Looks;

const BLOCKS: [&str; 22] = [
    "address",
    "article",
    "aside",
    "blockquote",
    "br",
    "center",
    "dd",
    "details",
    "div",
    "dt",
    "figcaption",
    "figure",
    "footer",
    "header",
    "hr",
    "legend",
    "main",
    "p",
    "section",
    "summary",
    "td",
    "th",
];

pub struct Page {
    pub blocks: Vec<Block>,
    pub warning: Option<String>,
    pub is_consolidation: bool,
}

#[cfg(test)]
pub fn blocks(html: &str) -> Result<Vec<Block>> {
    Ok(page(html)?.blocks)
}

pub fn page(html: &str) -> Result<Page> {
    // The walk recurses, and the caller's stack may be too small for the deepest page allowed.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(source::MAX_DEPTH * 32 * 1024);
        match thread.spawn_scoped(scope, || guarded(|| read(html))) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => read(html),
        }
    })
}

fn read(html: &str) -> Result<Page> {
    let html = source::with_end_tags(html.trim_start_matches('\u{feff}'));
    let mut page = source::parse(&html)?;
    let looks = Looks::apply(&mut page);
    let (root, warning) = (page.root_element(), looks.struck.warning(STRUCK));
    if let Some(text) = typescript(root) {
        return Ok(Page { blocks: super::text::blocks(&text)?, warning, is_consolidation: false });
    }
    let mut reader = Reader {
        out: Writer::default(),
        looks,
        is_act: eurlex::is_act(root),
        in_footer: false,
        depth: 0,
    };
    if reader.is_act {
        reader.out.part(eurlex::HEADER);
    }
    reader.element(root)?;
    Ok(Page {
        blocks: reader.out.finish(),
        warning,
        is_consolidation: eurlex::is_consolidation(root),
    })
}

/// The text of a page that is all but wholly `<pre>`, as older RFCs and statutes are served.
fn typescript(root: ElementRef) -> Option<String> {
    let (mut pages, mut other) = (Vec::new(), String::new());
    let mut pending = vec![*root];
    while let Some(node) = pending.pop() {
        match ElementRef::wrap(node) {
            Some(element) if furniture::is_left_out(element) => {}
            Some(element) if heading_level(element).is_some_and(|level| level > 1) => return None,
            Some(element) if name(&element) == "pre" => {
                pages.push(element.text().collect::<String>())
            }
            Some(_) => pending.extend(node.children().rev()),
            None => other.extend(node.value().as_text().map(|text| &**text)),
        }
    }
    let typed: usize = pages.iter().map(String::len).sum();
    let other = other.split_whitespace().collect::<Vec<_>>().join(" ");
    (typed > other.len() * 20).then(|| format!("{other}\n\n{}", pages.join("\u{c}")))
}

struct Reader {
    out: Writer,
    looks: Looks,
    /// True for a page of EUR-Lex.
    is_act: bool,
    in_footer: bool,
    depth: usize,
}

fn name<'a>(element: &ElementRef<'a>) -> &'a str {
    element.value().name()
}

fn text(element: ElementRef) -> String {
    element.text().collect::<String>().trim().into()
}

fn heading_level(element: ElementRef) -> Option<u8> {
    name(&element).strip_prefix('h')?.parse().ok()
}

impl Reader {
    fn children(&mut self, element: ElementRef) -> Result<()> {
        self.depth += 1;
        if self.depth > source::MAX_DEPTH {
            return Err(source::too_deep());
        }
        for child in element.children() {
            if let Some(child) = ElementRef::wrap(child) {
                self.element(child)?;
            } else if let Some(text) = child.value().as_text() {
                self.out.write(text);
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn element(&mut self, element: ElementRef) -> Result<()> {
        if furniture::is_note_mark(element) {
            self.out.note_mark();
            return Ok(());
        }
        if furniture::is_left_out(element) {
            return Ok(());
        }
        if let Some(role) = self.is_act.then(|| eurlex::role(element)).flatten() {
            return self.act_element(element, role);
        }
        if let Some(level) = heading_level(element) {
            return self.heading(element, level);
        }
        match name(&element) {
            "ol" | "ul" => self.list(element),
            "li" => self.item(element, None),
            "dl" => self.definitions(element),
            "table" => self.table(element),
            "pre" => {
                self.out.verbatim(&element.text().collect::<String>());
                Ok(())
            }
            "img" => {
                self.out.picture(element.attr("alt").unwrap_or_default());
                Ok(())
            }
            "math" if let Some(formula) = math::from_source(&element.html()) => {
                self.out.write(&formula);
                Ok(())
            }
            "caption" => {
                self.out.end_paragraph();
                self.children(element)?;
                self.out.end_caption();
                Ok(())
            }
            name if !BLOCKS.contains(&name)
                && let Some(mark) = self.looks.shifts.get(&element.id()) =>
            {
                self.out.write(mark);
                self.children(element)?;
                self.out.write(raised::END);
                Ok(())
            }
            name if BLOCKS.contains(&name) => {
                if furniture::is_page_footer(element) {
                    self.start_footer();
                }
                self.block(element)?;
                if name == "main" || element.attr("role") == Some("main") {
                    self.start_footer();
                }
                Ok(())
            }
            _ => self.children(element),
        }
    }

    /// What the site puts after the document must not run on into its last section.
    fn start_footer(&mut self) {
        if !std::mem::replace(&mut self.in_footer, true) {
            self.out.part("footer");
        }
    }

    fn block(&mut self, element: ElementRef) -> Result<()> {
        self.out.end_paragraph();
        self.children(element)?;
        self.out.end_paragraph();
        Ok(())
    }

    fn heading(&mut self, element: ElementRef, level: u8) -> Result<()> {
        if self.out.in_line() {
            return self.block(element);
        }
        self.in_footer = false;
        self.out.start_heading(level);
        self.children(element)?;
        self.out.end_heading();
        Ok(())
    }

    fn act_element(&mut self, element: ElementRef, role: Role) -> Result<()> {
        // An amending act quotes the headings and footnotes of another within its own points.
        let quoted = self.out.in_item() || self.out.in_line();
        match role {
            Role::Mark => Ok(()),
            Role::Point => match element.child_elements().collect::<Vec<_>>()[..] {
                [marker, words] if is_point(marker) => self.item(words, Some(text(marker))),
                _ => self.block(element),
            },
            _ if quoted || text(element).starts_with(['‘', '“', '«', '„', '"']) => {
                self.block(element)
            }
            // The classes have no levels: the builder knows that a chapter holds articles.
            Role::Heading => self.heading(element, 1),
            Role::Part(id) => {
                self.out.part(id);
                self.block(element)
            }
            // Consolidations number their footnotes afresh, so the words make the id.
            Role::Footnote => {
                self.out.end_quoted();
                self.children(element)?;
                let note = self.out.take();
                self.out.part(&format!("note-{}", slug(&note)));
                self.out.verbatim(&note);
                Ok(())
            }
        }
    }

    fn item(&mut self, element: ElementRef, marker: Option<String>) -> Result<()> {
        self.out.start_item(marker);
        self.children(element)?;
        match self.looks.struck_items.contains(&element.id()) {
            true => self.out.end_struck_item(),
            false => self.out.end_item(),
        }
        Ok(())
    }

    fn list(&mut self, list: ElementRef) -> Result<()> {
        let number =
            |element: ElementRef, attribute| element.attr(attribute)?.trim().parse::<u32>().ok();
        let mut next = number(list, "start").unwrap_or(1);
        for child in list.children() {
            match ElementRef::wrap(child) {
                Some(item) if name(&item) == "li" && !furniture::is_left_out(item) => {
                    let place = number(item, "value").unwrap_or(next);
                    next = place.saturating_add(1);
                    self.item(item, marker(list, item, place))?;
                }
                Some(other) => self.element(other)?,
                None => self.out.write(child.value().as_text().map_or("", |text| text)),
            }
        }
        Ok(())
    }

    fn definitions(&mut self, list: ElementRef) -> Result<()> {
        if self.out.in_line() {
            return self.block(list);
        }
        let entries = list.child_elements().flat_map(|child| match name(&child) {
            "div" if child.child_elements().any(|inner| name(&inner) == "dt") => {
                child.child_elements().collect()
            }
            _ => vec![child],
        });
        let mut open = false;
        for entry in entries.filter(|entry| !furniture::is_left_out(*entry)) {
            if name(&entry) != "dt" {
                self.element(entry)?;
                continue;
            }
            if std::mem::replace(&mut open, true) {
                self.out.end_item();
            }
            self.out.start_label();
            self.children(entry)?;
            self.out.end_label();
        }
        if open {
            self.out.end_item();
        }
        Ok(())
    }

    fn table(&mut self, table: ElementRef) -> Result<()> {
        let mut rows = Vec::new();
        for child in table.child_elements() {
            match name(&child) {
                "thead" | "tbody" | "tfoot" => rows.extend(child.child_elements()),
                _ => self.element(child)?,
            }
        }
        let has_header =
            rows.iter().flat_map(|row| row.child_elements()).any(|cell| name(&cell) == "th");
        // Beneath a cell that spans rows, one cell is no box around some text.
        let has_spans = rows.iter().flat_map(|row| row.child_elements()).any(|it| size(it).0 != 1);
        let is_layout = !has_header && !has_spans && sets_out_provisions(&rows);
        for row in rows.into_iter().filter(|row| !furniture::is_left_out(*row)) {
            if row.prev_siblings().all(|it| !it.value().is_element()) {
                self.out.end_rows();
            }
            let cells: Vec<ElementRef> = row.child_elements().collect();
            let filled: Vec<ElementRef> = cells
                .iter()
                .copied()
                .filter(|cell| cell.text().any(|text| !text.trim().is_empty()))
                .collect();
            let lays_out = |cell: &ElementRef| {
                cell.descendent_elements()
                    .any(|inner| name(&inner) == "table" || heading_level(inner).is_some())
            };
            match filled[..] {
                [marker, words] if !has_header && !has_spans && is_point(marker) => {
                    self.item(words, Some(text(marker)))?
                }
                _ if self.out.in_line()
                    || is_layout
                    || !has_header
                        && (cells.len() == 1 && !has_spans || cells.iter().any(lays_out)) =>
                {
                    self.block(row)?;
                }
                _ => self.row(&cells)?,
            }
        }
        Ok(())
    }

    fn row(&mut self, cells: &[ElementRef]) -> Result<()> {
        for cell in cells {
            self.out.start_cell(size(*cell));
            self.children(*cell)?;
        }
        let mut outer =
            cells.iter().take(1).flat_map(|it| it.ancestors().take(2)).filter_map(ElementRef::wrap);
        self.out.end_row(
            cells.iter().all(|cell| name(cell) == "th") || outer.any(|it| name(&it) == "thead"),
        );
        Ok(())
    }
}

/// Whether a table only places provisions on the page: each row is one, with at most its title or its
/// number in a cell beside it.
fn sets_out_provisions(rows: &[ElementRef]) -> bool {
    let mut provisions = 0;
    for row in rows {
        let mut cells = Vec::from_iter(row.child_elements().map(|cell| (cell, text(cell))));
        cells.retain(|(_, text)| !text.is_empty());
        let Some((cell, words)) = cells.last() else { continue };
        if cells.len() > 2 {
            return false;
        }
        let has_points = || {
            cell.descendent_elements()
                .filter(|it| name(it) == "p" && opens_provision(&text(*it)))
                .count()
                > 1
        };
        provisions += usize::from(opens_provision(words) && words.len() > 40 || has_points());
    }
    provisions > 0 && provisions * 5 >= rows.len()
}

/// A cell's height and width.
fn size(cell: ElementRef) -> (usize, usize) {
    let span = |key| cell.attr(key).and_then(|it| it.trim().parse().ok()).unwrap_or(1);
    (span("rowspan"), span("colspan"))
}

/// True for a cell that holds only a point's marker or its dash.
fn is_point(cell: ElementRef) -> bool {
    let marker = text(cell);
    is_marker(&marker) || matches!(marker.as_str(), "—" | "–" | "-" | "•")
}

/// The marker that a browser shows for the item at `place`. None if the item brings its own.
fn marker(list: ElementRef, item: ElementRef, place: u32) -> Option<String> {
    let style = list.attr("style").filter(|style| style.contains("list-style")).unwrap_or_default();
    let start = item.text().map(str::trim).find(|text| !text.is_empty()).unwrap_or_default();
    if name(&list) != "ol" || style.contains("none") || split_number(start).0.contains(['.', ')']) {
        return None;
    }
    let kind = list.attr("type").unwrap_or_default();
    let value = match place {
        1..=26
            if kind.eq_ignore_ascii_case("a")
                || style.contains("-alpha")
                || style.contains("-latin") =>
        {
            char::from_u32(u32::from('a') + place - 1)?.to_string()
        }
        1..400 if kind.eq_ignore_ascii_case("i") || style.contains("-roman") => to_roman(place),
        _ => place.to_string(),
    };
    let upper = matches!(kind, "A" | "I") || style.contains("upper-");
    Some(format!("{}.", if upper { value.to_uppercase() } else { value }))
}
