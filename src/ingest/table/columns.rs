//! Which columns of a table hold the id, the text and the headings above them.

use std::{cmp::Reverse, collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{
    Table,
    grid::text,
    names::{ID_ENDINGS, TITLES, id_rank, is_text},
};
use crate::model::{Error, Result, pattern};

/// What headings are called, outermost first.
const GROUPS: &str = "part function domain chapter family category group topic section subsection";

fn undecided(table: &Table, cause: String) -> Error {
    Error::input(format!("{cause}; the columns are {}", table.listing()))
        .with_hint("name the columns with --id-column and --text-column, or keep it as one table with --whole-table")
}

fn named(table: &Table, name: &str) -> Result<usize> {
    table.column(name).ok_or_else(|| undecided(table, format!("there is no column {name:?}")))
}

fn distinct(table: &Table, column: usize) -> usize {
    table.texts(column).collect::<HashSet<_>>().len()
}

pub fn id(table: &Table, name: Option<&str>) -> Result<usize> {
    if let Some(name) = name {
        return named(table, name);
    }
    let fit = |column: usize| {
        let values: Vec<_> = table.texts(column).collect();
        let coded = |id: &&String| id.len() <= 40 && id.contains(|ch: char| ch.is_ascii_digit());
        let coded = values.iter().filter(coded).count() * 10 >= values.len() * 9;
        let (rank, distinct) = (id_rank(&table.keys[column]), distinct(table, column));
        let unique = distinct == values.len() && distinct * 2 > table.lines.len();
        // A column plainly named as the id is taken even with repeats, so that they are reported.
        let believable = distinct > 0 && (rank >= 2 || coded && (rank == 1 || unique));
        let terse = values.iter().all(|id| id.split(' ').count() <= 3);
        (believable && (rank > 0 || terse)).then_some(((rank == 3, unique, rank, distinct), column))
    };
    let mut fits: Vec<_> = (0..table.keys.len()).filter_map(fit).collect();
    fits.sort_by_key(|&(fit, _)| Reverse(fit));
    match fits[..] {
        [] => Err(undecided(table, "no column looks like an id".into())),
        [(best, one), (next, other), ..] if best == next => Err(either(table, "id", one, other)),
        [(_, column), ..] => Ok(column),
    }
}

/// Where no column is named as the id but one reads `ID.AM-1: Devices are listed`, splits that
/// one in two. Returns the columns of the id and the text.
pub fn split_labelled(table: &mut Table, name: Option<&str>) -> Option<(usize, usize)> {
    static LABELLED: LazyLock<Regex> =
        pattern!(r"(?s)^([\w.()-]{0,20}[0-9][\w)]{0,3}):\s+(\S+\s.*)");
    let is_labelled = |column: &usize| {
        distinct(table, *column) > 1 && table.texts(*column).all(|it| LABELLED.is_match(&it))
    };
    let column = match name {
        Some(name) => table.column(name).filter(is_labelled)?,
        None if id(table, None).is_ok_and(|it| id_rank(&table.keys[it]) > 0) => return None,
        None => (0..table.keys.len())
            .filter(is_labelled)
            .min_by_key(|it| Reverse(distinct(table, *it)))?,
    };
    for line in &mut table.lines {
        let whole = text(&line.cells[column]).unwrap_or_default();
        let found = LABELLED.captures(&whole);
        let part = |at: usize| found.as_ref().map(|found| &found[at]).into();
        line.cells[column] = part(2);
        line.cells.push(part(1));
    }
    table.names.push(table.names[column].clone());
    table.keys.push(table.keys[column].clone());
    Some((table.keys.len() - 1, column))
}

/// The column whose value every id extends, as `1.2` does `1`. It numbers the lines with no id.
pub fn stem(table: &Table, id: usize) -> Option<usize> {
    (0..id).rev().find(|&column| {
        table.lines.iter().all(|line| {
            let Some(id) = text(&line.cells[id]) else { return true };
            let rest = text(&line.cells[column]).and_then(|stem| id.strip_prefix(&stem));
            rest.is_some_and(|rest| rest.starts_with(['.', '-']))
        })
    })
}

/// One column, or those that the flag lists with commas.
pub fn texts(table: &Table, name: Option<&str>, id: usize) -> Result<Vec<usize>> {
    if let Some(name) = name {
        let listed = |_| name.split(',').map(|name| named(table, name)).collect();
        return named(table, name).map(|column| vec![column]).or_else(listed);
    }
    let size = |column: usize| {
        let cells = table.lines.iter().filter_map(move |line| line.cells[column].as_str());
        cells.filter(|text| text.contains(char::is_alphabetic)).map(str::len)
    };
    let headings: Vec<_> = groups(table, &[id]).iter().filter_map(|group| group.name).collect();
    let others = (0..table.keys.len()).filter(|column| *column != id && !headings.contains(column));
    let mut sized: Vec<(usize, usize)> = others.map(|it| (size(it).sum(), it)).collect();
    sized.retain(|&(size, _)| size > 0);
    sized.sort_by_key(|&(size, _)| Reverse(size));
    for suggests in [|key: &str| key == "text", is_text] {
        if sized.iter().any(|&(_, column)| suggests(&table.keys[column])) {
            sized.retain(|&(_, column)| suggests(&table.keys[column]));
        }
    }
    match sized[..] {
        [] => Err(undecided(table, "no column looks like text".into())),
        [(most, one), (next, other), ..] if most < next * 2 => {
            Err(either(table, "text", one, other))
        }
        [(_, column), ..] => Ok(vec![column]),
    }
}

fn either(table: &Table, role: &str, one: usize, other: usize) -> Error {
    let (one, other) = (&table.names[one], &table.names[other]);
    undecided(table, format!("the {role} could be in {one:?} or {other:?}"))
}

/// Columns such as `chapter_id` and `chapter_name`.
pub struct Group {
    pub id: usize,
    pub name: Option<usize>,
}

/// Outermost first.
pub fn groups(table: &Table, taken: &[usize]) -> Vec<Group> {
    let find = |stem: &str, endings: &str| {
        let mut found = endings.split(' ').filter_map(|end| table.column(&format!("{stem}_{end}")));
        found.find(|column| !taken.contains(column))
    };
    let group = |stem| {
        // A bare `chapter` is the id beside `chapter_name`, and the name beside `chapter_id`.
        let (id, name, bare) = (find(stem, ID_ENDINGS), find(stem, TITLES), find(stem, ""));
        Some(Group { id: id.or(name.and(bare))?, name: name.or(bare) })
    };
    let mut groups: Vec<_> = GROUPS.split(' ').filter_map(group).collect();
    groups.sort_by_cached_key(|group| distinct(table, group.id));
    groups
}
