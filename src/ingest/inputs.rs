//! The inputs of many decisions: JSON Lines, a JSON array, CSV, TSV or xlsx.

use std::path::Path;

use serde_json::{Map, Value};

use super::{
    Format,
    dates::parse_moment,
    fields::near_miss,
    files,
    guard::guarded,
    input::Input,
    json,
    options::Options,
    table::{self, Line, Table, Typing},
};
use crate::model::{Error, Result};

/// An input that a playbook takes.
pub struct Wanted<'a> {
    pub name: &'a str,
    /// The name of its type, such as `number`.
    pub kind: &'a str,
    /// It is optional, or given some other way.
    pub may_lack: bool,
}

/// The inputs of one decision.
pub struct Case {
    pub line: usize,
    pub input: Value,
}

/// A file of cases.
#[derive(Default)]
pub struct Cases {
    /// JSON stays text until it is needed, since parsed it takes many times the memory.
    json: String,
    rows: Vec<(usize, Value)>,
    /// The columns that are no input, such as a name or a remark, with a cell for each case.
    pub others: Vec<(String, Vec<Value>)>,
    pub warnings: Vec<String>,
}

impl Cases {
    pub fn read(path: &Path, wanted: &[Wanted], options: &Options) -> Result<Self> {
        guarded(|| {
            let bytes = files::read_bytes(path, files::MAX_DOCUMENT_BYTES)?;
            let input = Input::new(bytes, &files::extension(path), None)?;
            let text = input.text.trim_start();
            match input.format {
                Format::Xlsx => Self::from_table(&input, wanted, options),
                Format::Docx | Format::Pdf | Format::Html | Format::Xml => {
                    Err(Error::input("this is not a list of inputs")
                        .with_hint("give JSON Lines, a JSON array, CSV or xlsx"))
                }
                format
                    if format == Format::Json
                        || text.is_empty()
                        || text.starts_with(['{', '[']) =>
                {
                    Ok(Self { json: input.text, ..Self::default() })
                }
                _ => Self::from_table(&input, wanted, options),
            }
        })
    }

    /// Each case, in the file's order.
    pub fn iter(&self) -> impl Iterator<Item = Result<Case>> + Send {
        let rows =
            self.rows.iter().map(|(line, input)| Ok(Case { line: *line, input: input.clone() }));
        let documents = json::stream(&self.json).flat_map(|located| match located {
            Ok(located) => cases_in(located).into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        rows.chain(documents)
    }

    fn from_table(file: &Input, wanted: &[Wanted], options: &Options) -> Result<Self> {
        // The header is the line that names an input.
        let id_column = wanted.iter().min_by_key(|it| it.may_lack).map(|it| it.name.into());
        let table = Table::read(file, &Options { id_column, ..options.clone() })?;
        let columns = columns(&table, wanted, options)?;
        let mut cases = Self { warnings: table.warnings.clone(), ..Self::default() };
        for line in &table.lines {
            let mut input = Value::Object(Map::new());
            for column in &columns {
                column
                    .fill(&mut input, line, options)
                    .map_err(|it| it.at(&table.names[column.index]).at(line.place()))?;
            }
            cases.rows.push((line.number, input));
        }
        for (index, name) in table.names.iter().enumerate() {
            let cells = table.lines.iter().map(|line| &line.cells[index]);
            match columns.iter().find(|it| it.index == index) {
                None => cases.others.push((name.clone(), cells.cloned().collect())),
                Some(column) if column.kind == "number" => {
                    let mut signs = Vec::from_iter(
                        cells.filter_map(|it| Some(column.typing.currency("", it)?.1)),
                    );
                    signs.dedup();
                    if signs.len() > 1 {
                        return Err(Error::input(format!(
                            "the column {name:?} mixes {} and {}",
                            signs[0], signs[1]
                        ))
                        .with_hint("put the currency in a column of its own"));
                    }
                }
                Some(_) => {}
            }
        }
        if !cases.others.is_empty() {
            let names = table::brief_list(cases.others.iter().map(|(name, _)| format!("{name:?}")));
            cases.warnings.push(format!("these columns are no input of the playbook: {names}"));
        }
        Ok(cases)
    }
}

fn cases_in(located: json::Located) -> Vec<Case> {
    let Value::Array(items) = located.value else {
        return vec![Case { line: located.line, input: located.value }];
    };
    let mut objects = 0;
    let case = |input: Value| {
        let line = located.object_lines.get(objects).filter(|_| input.is_object());
        objects += json::count_objects(&input);
        Case { line: *line.unwrap_or(&located.line), input }
    };
    items.into_iter().map(case).collect()
}

/// A column that gives an input, or as `claim.amount` does, one field of an input.
struct Column<'a> {
    index: usize,
    path: Vec<String>,
    /// Empty for a field, whose cells are typed as `load` types them.
    kind: &'a str,
    typing: Typing,
}

fn columns<'a>(table: &Table, wanted: &[Wanted<'a>], options: &Options) -> Result<Vec<Column<'a>>> {
    let mut found = Vec::new();
    let mut absent = Vec::new();
    for input in wanted {
        let count = found.len();
        found.extend(
            table.column(input.name).map(|index| (index, vec![input.name.into()], input.kind)),
        );
        for (index, name) in table.names.iter().enumerate().filter(|_| input.kind == "object") {
            if let Some((_, fields)) =
                name.split_once('.').filter(|(own, _)| table::key(own) == table::key(input.name))
            {
                let fields = fields.splitn(16, '.').map(|field| field.trim().to_string());
                found.push((index, [input.name.into()].into_iter().chain(fields).collect(), ""));
            }
        }
        absent.extend((found.len() == count).then_some(input));
    }
    for (index, name) in table.names.iter().enumerate() {
        // A misspelt optional input would otherwise be left out of every decision.
        if found.iter().all(|(used, ..)| *used != index)
            && let Some(meant) = near_miss(name, absent.iter().map(|it| it.name))
        {
            return Err(Error::input(format!("the playbook has no input {name:?}"))
                .with_hint(format!("did you mean {meant:?}?")));
        }
    }
    if let Some(input) =
        absent.iter().find(|it| !it.may_lack).or(absent.first().filter(|_| found.is_empty()))
    {
        return Err(Error::input(format!("no column gives the input `{}`", input.name)).with_hint(
            format!("the columns are {}; rename one, or give it with --set", table.listing()),
        ));
    }
    // Columns of text must not settle the decimal mark of the others.
    let (figures, words): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|(.., kind)| ["number", ""].contains(kind));
    let mut columns = Vec::new();
    for group in [figures, words] {
        let indexes = Vec::from_iter(group.iter().map(|(index, ..)| *index));
        let typed = group.into_iter().zip(Typing::of(table, &indexes, options.date_order));
        columns.extend(typed.map(|((index, path, kind), typing)| Column {
            index,
            path,
            kind,
            typing,
        }));
    }
    Ok(columns)
}

impl Column<'_> {
    fn fill(&self, input: &mut Value, line: &Line, options: &Options) -> Result<()> {
        let cell = &line.cells[self.index];
        let Some(text) = table::text(cell) else { return Ok(()) };
        let value = match self.kind {
            "number" | "" => self.typing.value(cell)?,
            "date" => match parse_moment(&text, options.date_order)? {
                // An export writes a day as its midnight.
                moment if moment.start().is_day() => moment.start().date().into(),
                _ => text.into(),
            },
            "boolean" => match text.to_lowercase().as_str() {
                "yes" | "y" | "1" => true.into(),
                "no" | "n" | "0" => false.into(),
                _ => text.into(),
            },
            _ => table::refuse_failed_formula(&text).map(|()| text.into())?,
        };
        let clash = || Error::input("another column also gives this input");
        let mut slot = input;
        for step in &self.path {
            if slot.is_null() {
                *slot = Map::new().into();
            }
            slot = slot.as_object_mut().ok_or_else(clash)?.entry(step).or_insert(Value::Null);
        }
        slot.is_null().then(|| *slot = value).ok_or_else(clash)
    }
}
