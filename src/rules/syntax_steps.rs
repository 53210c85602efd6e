//! From TOML to the steps that repeat, look up a table, or use another playbook.

use std::sync::Arc;

use super::{
    CallSpec, Each, EvidenceSpec, Formula, Playbook, Step, TableRows, TableSpec, Work,
    decision_table::{Grid, HitPolicy, InputColumn, Layout, Line, cell_text},
    feel::Comparison,
    table::{Item, Table},
};

/// The table that holds the text of each playbook that this one uses, by the name of its file.
pub const EMBEDDED: &str = "embedded";

/// The keys of a table's inputs, each with how an input must stand to a plain cell.
const INPUT_KEYS: [(&str, Option<Comparison>); 5] = [
    ("input", None),
    ("at_least", Some(Comparison::AtLeast)),
    ("above", Some(Comparison::Greater)),
    ("at_most", Some(Comparison::AtMost)),
    ("below", Some(Comparison::Less)),
];

/// Reads the playbook that an item names.
pub type Others<'a> = &'a dyn Fn(Item) -> Option<Playbook>;

/// The files that a playbook's text uses and does not hold.
pub fn files_named(text: &str) -> Vec<String> {
    let Ok(table) = text.trim_start_matches('\u{feff}').parse::<toml::Table>() else {
        return Vec::new();
    };
    let included = table.get("include").map(|it| it.as_array().map_or(vec![it], Vec::from_iter));
    let calls =
        table.get("call").and_then(toml::Value::as_table).into_iter().flat_map(|it| it.values());
    let named = included.into_iter().flatten().chain(calls.filter_map(|it| it.get("playbook")));
    let names = std::collections::BTreeSet::from_iter(named.filter_map(toml::Value::as_str));
    names.into_iter().filter(|_| !table.contains_key(EMBEDDED)).map(String::from).collect()
}

pub fn named_formula(item: Item) -> Option<(String, Formula)> {
    Some((item.key.into(), item.formula()?))
}

pub fn each(item: Item) -> Option<Each> {
    let written = item.string()?;
    let words = Vec::from_iter(written.splitn(3, char::is_whitespace));
    let is_name = |word: &str| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|it| it.is_alphanumeric() || it == '_')
    };
    match words[..] {
        [variable, "in", list] if is_name(variable) => {
            Some(Each { variable: variable.into(), list: item.formula_from(list)? })
        }
        _ => item.fail(
            "`each` names an item and its list",
            "write each = \"line in lines\"".to_string(),
        ),
    }
}

/// `stored` reads the keys that a table shares with evidence.
pub fn table(item: Item, stored: fn(&Table) -> Option<EvidenceSpec>) -> Option<Work> {
    #[rustfmt::skip]
    let table = item.table(&[
        "get", "valid", "each", "gather", "edition", "number", "columns", "rows", "input", "at_least",
        "above", "at_most", "below", "output", "hit", "priority", "default",
    ])?;
    let mut inputs = Vec::new();
    for (key, limit) in INPUT_KEYS {
        let named = table.entries(key, named_formula).into_iter();
        inputs.extend(named.map(|(column, value)| InputColumn { column, value, limit }));
    }
    if INPUT_KEYS.iter().all(|(key, _)| table.item(key).is_none()) {
        table.need("input", Some)?;
    }
    let layout = Layout {
        inputs,
        outputs: table.need("output", |it| Some(it.list(Item::string)))?,
        hit: table.get("hit", |it| it.one_of(&HitPolicy::ALL)).unwrap_or(HitPolicy::Unique),
        priority: table.list("priority", |it| it.json().map(|cell| cell_text(&cell))),
        number: table.get("number", |it| it.count(1)).map(|it| it as usize),
        kept: Default::default(),
    };
    match (layout.hit, layout.outputs.len()) {
        (_, 0) => return item.fail("`output` names no column", None),
        (HitPolicy::Aggregate(_), 2..) => {
            return item.fail("that hit policy takes one `output`", None);
        }
        (HitPolicy::Priority | HitPolicy::OutputOrder, _) => drop(table.need("priority", Some)?),
        _ => table.forbid(&["priority"], "goes with the hit policies priority and output order"),
    }
    let rows = match (table.item("get"), table.item("rows")) {
        (Some(_), None) => {
            table.forbid(&["columns"], "goes with `rows`, not `get`");
            TableRows::Stored(Box::new(stored(&table)?))
        }
        (None, Some(rows)) => {
            table.forbid(&["valid", "gather", "edition", "number"], "goes with `get`, not `rows`");
            let ready = layout.prepare(&inline(&table, rows)?);
            TableRows::Inline(Arc::new(
                ready.map_or_else(
                    |why| rows.fail(format!("in `{}`, {why}", item.key), None),
                    Some,
                )?,
            ))
        }
        _ => return item.fail(format!("`{}` needs either `get` or `rows`", item.key), None),
    };
    Some(Work::Table(Box::new(TableSpec {
        layout: layout.into(),
        rows,
        default: table.get("default", Item::formula),
    })))
}

fn inline(table: &Table, rows: Item) -> Option<Grid> {
    let columns = table.need("columns", |it| Some(it.list(Item::string)))?;
    let mut grid = Grid { columns, rows: Vec::new() };
    for (row, number) in rows.list(Some).into_iter().zip(1..) {
        let cells = row.list(|cell| cell.json().map(|it| cell_text(&it)));
        if cells.len() != grid.columns.len() {
            return row.fail(
                format!(
                    "row {number} has {} cells for {} columns",
                    cells.len(),
                    grid.columns.len()
                ),
                None,
            );
        }
        grid.rows.push(Line {
            name: format!("row {number}"),
            address: None,
            is_passage: false,
            cells,
        });
    }
    Some(grid)
}

pub fn call(item: Item, others: Others) -> Option<Work> {
    let table = item.table(&["playbook", "with", "valid", "each"])?;
    let playbook = table.need("playbook", others)?;
    let given = table.entries("with", Some);
    for argument in
        given.iter().filter(|it| playbook.inputs.iter().all(|input| input.name != it.key))
    {
        argument.fail::<()>(format!("{} has no input `{}`", playbook.name, argument.key), None);
    }
    for input in playbook
        .inputs
        .iter()
        .filter(|it| !it.optional && given.iter().all(|given| given.key != it.name))
    {
        item.fail::<()>(format!("{} needs `{}` in `with`", playbook.name, input.name), None);
    }
    Some(Work::Call(Box::new(CallSpec {
        arguments: given.into_iter().filter_map(named_formula).collect(),
        valid: table.get("valid", Item::formula),
        playbook: playbook.into(),
    })))
}

/// The values and functions of a library, as steps of the playbook that includes it.
pub fn included(item: Item, others: Others) -> Option<Vec<Step>> {
    let library = others(item)?;
    let has_more = library.inputs.len()
        + library.rules.len()
        + library.conditions.len()
        + library.claims.len()
        > 0;
    let mut steps = library.steps;
    for step in &mut steps {
        step.line = item.line();
        match &mut step.work {
            Work::Value(formula) if !has_more => formula.line = step.line,
            _ => {
                return item.fail(
                    format!("{} has more than [values]", library.name),
                    "use it with [call.NAME]".to_string(),
                );
            }
        }
    }
    Some(steps)
}
