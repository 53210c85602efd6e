//! A table as an edition: a paragraph for each line, beneath the headings that its columns name.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::{
    Table, Typing,
    columns::{self, Group},
    grid::{Line, brief_list, text},
    kind, names, nested, whole,
};
use crate::{
    ingest::{Document, Format, input::Input, options::Options},
    model::{Address, Content, Error, Paragraph, Result},
};

pub fn read(input: &Input, options: &Options) -> Result<Document> {
    let (mut table, id) = match input.format {
        Format::Json if options.id_column.is_none() && kind::row_keys(&input.text) == Some(2) => {
            return Err(kind::not_an_edition());
        }
        Format::Json => (nested::from_json(&input.text, options)?, Some(0)),
        Format::Xml => (nested::from_xml(&input.text, options)?, Some(0)),
        _ => (Table::read(input, options)?, None),
    };
    // Read as an edition, rows or a plan would lose their own dates in silence.
    if options.id_column.is_none() && !options.whole_table && kind::is_dated(&table) {
        return Err(kind::not_an_edition());
    }
    if table.lines.is_empty() {
        return Err(Error::input("the table has a header and no rows"));
    }
    if options.whole_table || id.is_none() && whole::is_decision_table(&table, options) {
        return whole::read(&table, options);
    }
    let (id_name, text_name) = (options.id_column.as_deref(), options.text_column.as_deref());
    let split = id.is_none().then(|| columns::split_labelled(&mut table, id_name)).flatten();
    let id = id.or(split.map(|(id, _)| id)).map_or_else(|| columns::id(&table, id_name), Ok)?;
    let texts = match split {
        Some((_, words)) if text_name.is_none() => vec![words],
        _ => columns::texts(&table, text_name, id)?,
    };
    let layout = Layout::of(&table, id, texts, input.format, options);
    let mut found = Found::default();
    for line in &table.lines {
        found.add(line, &layout).map_err(|error| error.at(line.place()))?;
    }
    let mut warnings = table.warnings.clone();
    let typed = layout.data.iter().filter_map(|(column, _, typing)| typing.zip(Some(*column)));
    warnings.extend(typed.filter_map(|(typing, column)| typing.warning(&table, column)));
    for (lines, fate) in [
        (&found.joined, "have no id, so their text joins the paragraph above"),
        (&found.skipped, "have no id and were not loaded"),
        (&found.repeated, "repeat an earlier line and were loaded once"),
    ] {
        if !lines.is_empty() {
            warnings.push(format!("these lines {fate}: {}", brief_list(lines)));
        }
    }
    Ok(Document {
        paragraphs: found.in_document_order()?,
        reader: "table/2".into(),
        warnings,
        ..Document::default()
    })
}

/// `V2.1.1` is stored as `2.1.1`, as in every other format.
pub fn paragraph_id(written: &str) -> Result<String> {
    let id = Address::clean_paragraph(written)?;
    let bare = id.strip_prefix('V').filter(|rest| rest.starts_with(|ch: char| ch.is_ascii_digit()));
    Ok(bare.unwrap_or(&id).into())
}

fn id_in(line: &Line, column: usize) -> Result<Option<String>> {
    text(&line.cells[column]).map(|id| paragraph_id(&id)).transpose()
}

/// What each column is for.
struct Layout {
    id: usize,
    /// Stands in for the id in a line that heads those that follow.
    stem: Option<usize>,
    texts: Vec<usize>,
    /// Stands in where a line has no text, as headings do not.
    title: Option<usize>,
    parent: Option<usize>,
    groups: Vec<Group>,
    /// JSON has types of its own, so it has no typing.
    data: Vec<(usize, String, Option<Typing>)>,
}

impl Layout {
    fn of(table: &Table, id: usize, texts: Vec<usize>, format: Format, options: &Options) -> Self {
        let mut taken = [&[id], &texts[..]].concat();
        let parent = table.column("parent").or_else(|| table.column("parent_id"));
        let parent = parent.filter(|column| !taken.contains(column));
        let mut groups = columns::groups(table, &taken);
        if parent.is_some() || !form_a_tree(table, id, &groups) {
            groups.clear();
        }
        taken.extend(parent);
        taken.extend(groups.iter().flat_map(|group| [Some(group.id), group.name]).flatten());
        let rest: Vec<_> = (0..table.keys.len()).filter(|it| !taken.contains(it)).collect();
        let title = rest.iter().copied().find(|&column| names::is_title(&table.keys[column]));
        let typed = rest.iter().zip(Typing::of(table, &rest, options.date_order));
        let field = |(&column, typing): (&usize, Typing)| {
            (column, table.keys[column].clone(), (format != Format::Json).then_some(typing))
        };
        let stem = columns::stem(table, id).filter(|it| rest.contains(it));
        Self { id, stem, texts, title, parent, groups, data: typed.map(field).collect() }
    }

    fn content(&self, line: &Line) -> Content {
        let mut parts: Vec<_> = self.texts.iter().filter_map(|&at| text(&line.cells[at])).collect();
        let title = self.title.filter(|_| parts.is_empty());
        parts.extend(title.and_then(|column| text(&line.cells[column])));
        let mut data = Map::new();
        for (column, key, typing) in &self.data {
            let cell = &line.cells[*column];
            if !cell.is_null() && title != Some(*column) {
                // What could be two things is kept as the publisher wrote it.
                let value = typing.and_then(|typing| typing.value(cell).ok());
                data.insert(key.clone(), value.unwrap_or_else(|| cell.clone()));
                if let Some((key, currency)) = typing.and_then(|it| it.currency(key, cell)) {
                    data.entry(key).or_insert(currency);
                }
            }
        }
        let data = if data.is_empty() { Value::Null } else { data.into() };
        Content::text(parts.join("\n")).with_data(data)
    }
}

/// False if heading ids could not be addresses, as when sections restart in each chapter.
fn form_a_tree(table: &Table, id: usize, groups: &[Group]) -> bool {
    let own: HashSet<_> = table.texts(id).filter_map(|id| paragraph_id(&id).ok()).collect();
    let mut parents = HashMap::new();
    table.lines.iter().all(|line| {
        let mut above = None;
        groups.iter().filter_map(|group| id_in(line, group.id).ok().flatten()).all(|id| {
            let parent = above.replace(id.clone());
            !own.contains(&id) && *parents.entry(id).or_insert(parent.clone()) == parent
        })
    })
}

/// Paragraphs with their lines, and the lines that gave none.
#[derive(Default)]
struct Found {
    paragraphs: Vec<(usize, Paragraph)>,
    places: HashMap<String, usize>,
    joined: Vec<usize>,
    skipped: Vec<usize>,
    repeated: Vec<usize>,
}

impl Found {
    fn add(&mut self, line: &Line, layout: &Layout) -> Result<()> {
        let content = layout.content(line);
        let stem = layout.stem.map(|column| id_in(line, column)).transpose()?.flatten();
        let (above, heads) = match stem {
            Some(stem) if self.places.contains_key(&stem) => (Some(stem), None),
            stem => (None, stem),
        };
        let Some(id) = id_in(line, layout.id)?.or(heads) else {
            match (self.paragraphs.last_mut(), content.text) {
                (Some((_, above)), Some(more)) if !more.is_empty() => {
                    above.content.text.get_or_insert_default().push_str(&format!("\n{more}"));
                    self.joined.push(line.number);
                }
                _ => self.skipped.push(line.number),
            }
            return Ok(());
        };
        let mut parent = layout.parent.map(|column| id_in(line, column)).transpose()?.flatten();
        for group in &layout.groups {
            let Some(id) = id_in(line, group.id)? else { continue };
            let parent = parent.replace(id.clone());
            if !self.places.contains_key(&id) {
                let name = group.name.and_then(|column| text(&line.cells[column]));
                let content = Content::text(name.unwrap_or_default());
                self.push(line, Paragraph { parent, ..Paragraph::new(id, content) });
            }
        }
        let paragraph = Paragraph { parent: parent.or(above), ..Paragraph::new(id, content) };
        match self.places.get(&paragraph.id).map(|&place| &self.paragraphs[place]) {
            None => self.push(line, paragraph),
            Some((_, first)) if *first == paragraph => self.repeated.push(line.number),
            Some((first, Paragraph { id, .. })) => {
                return Err(Error::input(format!("the id {id:?} is already used on line {first}"))
                    .with_hint("give each line its own id, or name another with --id-column"));
            }
        }
        Ok(())
    }

    fn push(&mut self, line: &Line, paragraph: Paragraph) {
        self.places.insert(paragraph.id.clone(), self.paragraphs.len());
        self.paragraphs.push((line.number, paragraph));
    }

    /// Each paragraph straight after its parent and elder siblings, however the table was sorted.
    fn in_document_order(self) -> Result<Vec<Paragraph>> {
        let mut children = vec![Vec::new(); self.paragraphs.len()];
        let mut pending = Vec::new();
        for (place, (_, paragraph)) in self.paragraphs.iter().enumerate().rev() {
            match paragraph.parent.as_ref().map(|parent| self.places.get(parent)) {
                None => pending.push(place),
                Some(Some(&parent)) => children[parent].push(place),
                Some(None) => {}
            }
        }
        let mut left: Vec<_> = self.paragraphs.into_iter().map(Some).collect();
        let mut ordered = Vec::with_capacity(left.len());
        while let Some(place) = pending.pop() {
            ordered.extend(left[place].take().map(|(_, paragraph)| paragraph));
            pending.append(&mut children[place]);
        }
        let Some((line, stray)) = left.into_iter().flatten().next() else { return Ok(ordered) };
        let parent = stray.parent.unwrap_or_default();
        Err(Error::input(format!("the parent {parent:?} does not lead up to a top-level line"))
            .at(format!("line {line}"))
            .with_hint("a parent is the id of another line, and parents cannot form a circle"))
    }
}
