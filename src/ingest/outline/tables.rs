//! Which tables only lay out text, and which rows are provisions with numbers of their own?

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use regex::Regex;
use serde_json::{Map, Value};

use super::{
    marks::{Mark, Series, gap},
    unit::{Form, Unit, is_title},
};
use crate::ingest::{cells, ids::Unique};
use crate::model::{
    numerals::Numeral,
    pattern,
    vocabulary::{self, Level},
};

/// Headers of a column that numbers the rows.
static NUMBERS: LazyLock<Regex> = pattern!(
    r"(?i)^(#|№|n[or°]\.?|num(ber)?|item|id(entifier)?|ref(erence)?\.?|(req(uirement)?|control|rule)\.?)$|\s(#|id|no\.?|number)$"
);
/// Headers of a column whose numbers belong to something else.
static MENTIONS: LazyLock<Regex> =
    pattern!(r"(?i)\b(ver|version|rev|revision|release|edition|issue|date|page|location)s?\b");
/// Headers of the column that holds the wording.
static WORDING: LazyLock<Regex> =
    pattern!(r"(?i)\b(description|requirement|text|wording|statement|provision)s?$");

struct Table {
    /// Its units, the header among them.
    span: Range<usize>,
    header: Vec<String>,
    rows: Vec<(usize, Mark)>,
    /// True if most rows go on from the number of the section that they are in.
    at_home: bool,
}

/// Turns the numbered rows into records. Rows that only mention a number stay as text.
pub fn find(units: &mut Vec<Unit>) {
    lay_out(units);
    let mut taken: HashSet<String> =
        units.iter().filter_map(section_mark).map(|it| it.value).collect();
    let mut tables = tables(units);
    tables.sort_by_key(|table| !table.at_home);
    let mut spent = HashSet::new();
    for mut table in tables {
        let is_taken = |number: &Mark| number.style().is_none() && taken.contains(&number.value);
        if !table.at_home && table.rows.iter().any(|(_, number)| is_taken(number)) {
            continue;
        }
        table.rows.retain(|(_, number)| !is_taken(number));
        let Some(wording) = table.wording(units) else { continue };
        let mut filled =
            Vec::from_iter(units[table.span.clone()].iter().map(|it| cells(it).to_vec()));
        cells::fill(&mut filled);
        let titles = Vec::from_iter(table.header.iter().map(|title| cells::plain(title)));
        let (start, mut used) = (table.span.start, table.rows.len());
        for (at, number) in table.rows {
            // A number that spans rows has all of them.
            let mut own = filled[at - start].clone();
            let goes_on =
                |next: &usize| cells(&units[*next]).first().is_some_and(|it| it == cells::ABOVE);
            for next in (at + 1..table.span.end).take_while(goes_on) {
                for (cell, more) in own.iter_mut().zip(cells(&units[next])) {
                    if !more.is_empty() && !cells::is_covered(more) {
                        *cell = format!("{cell}\n{}", cells::plain(more)).trim().into();
                    }
                }
                spent.insert(next);
                used += 1;
            }
            // Wording that spans other columns is not their data.
            let beside =
                cells(&units[at]).iter().skip(wording + 1).take_while(|it| *it == cells::BESIDE);
            own.iter_mut().skip(wording + 1).zip(beside).for_each(|(cell, _)| cell.clear());
            taken.insert(number.value.clone());
            (units[at].form, units[at].text) = record(&own, &titles, wording, &number);
        }
        // The header lives on in the keys of each row's data.
        if used + 1 == table.span.len() && is_header(&units[start]) {
            spent.insert(start);
        }
    }
    let mut places = 0..;
    units.retain(|_| places.next().is_some_and(|at| !spent.contains(&at)));
}

fn cells(unit: &Unit) -> &[String] {
    match &unit.form {
        Form::Row { cells, .. } => cells,
        _ => &[],
    }
}

fn is_header(unit: &Unit) -> bool {
    matches!(unit.form, Form::Row { header: true, .. })
}

/// `Article 67 | Article 45` says which provision took another's place, and is neither of them.
fn is_correlation(unit: &Unit) -> bool {
    let is_cited = |cell: &&String| {
        Mark::opening(cell).is_some_and(|it| matches!(it.series, Series::Worded(..)))
    };
    let mut worded = cells(unit).iter().filter(|it| it.contains(char::is_alphabetic));
    worded.clone().count() > 1 && worded.all(|it| is_cited(&it) && it.len() < 80)
}

fn tables(units: &[Unit]) -> Vec<Table> {
    let mut tables: Vec<Table> = Vec::new();
    let mut section = None;
    let mut start = 0;
    for run in units
        .chunk_by(|one, next| !cells(one).is_empty() && !cells(next).is_empty() && !is_header(next))
    {
        let span = start..start + run.len();
        start = span.end;
        section = section_mark(&run[0]).or(section);
        let first = cells(&run[0]);
        if first.is_empty() {
            continue;
        }
        let numbered =
            span.clone().filter_map(|at| Some((at, Mark::whole(cells(&units[at]).first()?)?)));
        let rows: Vec<(usize, Mark)> = numbered.collect();
        let header = match tables.last() {
            _ if rows.first().is_none_or(|(at, _)| *at != span.start) => first.to_vec(),
            // A table that a page break or a note interrupts goes on under the same header.
            Some(last) if last.header.len() == first.len() && !last.rows.is_empty() => {
                last.header.clone()
            }
            _ => Vec::new(),
        };
        let home = rows
            .iter()
            .filter(|(_, number)| section.as_ref().is_some_and(|it| number.beneath(it).is_some()));
        tables.push(Table { at_home: home.count() * 2 > rows.len(), span, header, rows });
    }
    tables
}

impl Table {
    /// The column that holds each row's wording, if the rows are provisions.
    fn wording(&self, units: &[Unit]) -> Option<usize> {
        let (_, first) = self.rows.first()?;
        let title = self.header.first().map_or("", String::as_str);
        let steps =
            self.rows.windows(2).filter(|pair| gap(&pair[0].1.place, &pair[1].1.place) == Some(0));
        let in_sequence = self.rows.len() > 1 && steps.count() * 2 >= self.rows.len();
        let numbered = match first.series {
            _ if MENTIONS.is_match(title) => false,
            _ if self.rows.iter().filter(|(at, _)| is_correlation(&units[*at])).count() * 2
                > self.rows.len() =>
            {
                false
            }
            Series::Worded(_, level) if level.is_group() => false,
            _ if first.style().is_some() => {
                (first.set_off || NUMBERS.is_match(title)) && (in_sequence || first.is_first())
            }
            _ => {
                self.at_home
                    || in_sequence && first.place.ends_with(&[1])
                    || NUMBERS.is_match(title)
            }
        };
        let mut words: Vec<usize> = Vec::new();
        for (at, _) in &self.rows {
            let cells = cells(&units[*at]);
            words.resize(words.len().max(cells.len()), 0);
            for (sum, cell) in words.iter_mut().zip(cells) {
                *sum += cell.chars().filter(|ch| ch.is_alphabetic()).count();
            }
        }
        let named =
            |column: usize| self.header.get(column).is_some_and(|title| WORDING.is_match(title));
        let worded = (1..words.len()).filter(|&column| words[column] >= 3 * self.rows.len());
        worded.max_by_key(|&column| (named(column), words[column])).filter(|_| numbered)
    }
}

fn record(cells: &[String], header: &[String], wording: usize, number: &Mark) -> (Form, String) {
    let mut keys = Unique::default();
    let mut data = Map::new();
    for (column, cell) in cells.iter().enumerate().skip(1).filter(|(column, _)| *column != wording)
    {
        let title = header.get(column).filter(|title| !title.is_empty());
        let key = keys.claim(&title.cloned().unwrap_or_else(|| format!("column {}", column + 1)));
        if !cell.is_empty() {
            data.insert(key, cell.as_str().into());
        }
    }
    // A bare `1` or `a` needs its stop to be read as a number again.
    let stop = if number.set_off || number.style().is_none() { "" } else { "." };
    let text = format!("{}{stop} {}", cells[0], cells.get(wording).map_or("", String::as_str));
    (Form::Record(if data.is_empty() { Value::Null } else { data.into() }), text.trim_end().into())
}

/// The number of a unit that is likely to be a section.
fn section_mark(unit: &Unit) -> Option<Mark> {
    let mark = Mark::opening(&unit.text).filter(|_| unit.may_be_numbered())?;
    let is_titled = mark.style().is_none() && is_title(&unit.text[mark.end..]);
    (unit.level().is_some() || is_titled || unit.is_counted() && mark.style().is_none())
        .then_some(mark)
}

/// Turns a table that only lays out text into that text: each row is a paragraph, or a number and one.
fn lay_out(units: &mut [Unit]) {
    fn filled(unit: &Unit) -> Vec<&str> {
        let shown = cells(unit).iter().filter(|it| !it.is_empty() && !cells::is_covered(it));
        shown.map(String::as_str).collect()
    }
    let paragraph = |unit: &Unit| match filled(unit)[..] {
        [words] => Some(cells::plain(words)),
        [number, words] if words.contains(char::is_alphabetic) && !is_correlation(unit) => {
            let text = cells::plain(&format!("{number} {words}"));
            let mut marks = Mark::readings(number).into_iter();
            marks
                .any(|mark| mark.end == number.len() || Mark::whole(&number[mark.end..]).is_some())
                .then_some(text)
        }
        _ => None,
    };
    for table in
        units.chunk_by_mut(|one, next| one.is_row() && next.is_row()).filter(|it| it[0].is_row())
    {
        let texts = Vec::from_iter(table.iter().map(paragraph));
        let numbered = texts
            .iter()
            .flatten()
            .filter(|it| Mark::opening(it).is_some_and(|it| it.set_off || it.style().is_none()))
            .count();
        let has_titles =
            table.iter().zip(&texts).any(|(unit, text)| is_header(unit) && text.is_none());
        let is_layout =
            !has_titles && numbered > 0 && texts.iter().flatten().count() * 10 >= table.len() * 9;
        for (unit, text) in table.iter_mut().zip(texts) {
            // A numbered title across a table heads the rows beneath it.
            let is_heading = |text: &String| {
                let is_across = is_header(unit) || filled(unit).len() == 1;
                let is_evident = |mark: &Mark| {
                    mark.set_off && is_header(unit)
                        || mark.series == Series::Decimal && mark.end < text.len()
                };
                is_across
                    && Mark::opening(text)
                        .is_some_and(|it| is_evident(&it) && is_title(&text[it.end..]))
            };
            if let Some(text) = text.filter(|text| is_layout || is_heading(text)) {
                unit.form = Form::Text;
                unit.text = text;
            }
        }
    }
}

/// The id of the table that the unit is the caption of: `table-1`.
pub fn caption(units: &[Unit], at: usize) -> Option<String> {
    let follows = units.get(at + 1).is_some_and(Unit::is_row) && !units[at].is_row();
    let text = &units[at].text;
    let (word, rest) = text.split_once([' ', '\u{a0}']).filter(|_| follows)?;
    let word = vocabulary::word(word).filter(|it| it.level == Level::Table)?;
    let numeral = Numeral::readings(rest).pop()?;
    let title = rest[numeral.length..].trim_start_matches(|ch: char| !ch.is_alphanumeric());
    (!title.starts_with(char::is_lowercase)).then(|| format!("{}-{}", word.name, numeral.value))
}
