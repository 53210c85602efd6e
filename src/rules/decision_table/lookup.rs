//! A decision table that is ready to be asked, and DMN's hit policies.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use super::{
    cells::{self, Test},
    grid::{Grid, Line},
};
use crate::{
    model::{Found, Hash},
    rules::{
        Formula,
        feel::{Comparison, Expression, Mode, Scope, Value, equal},
    },
};

type Outcome<T> = Result<T, String>;

/// How many versions of one stored table are kept ready.
const MAX_KEPT: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HitPolicy {
    Unique,
    Any,
    First,
    Priority,
    /// Every match, in the table's order.
    Collect,
    OutputOrder,
    /// The FEEL function that takes every match's output.
    Aggregate(&'static str),
}

impl HitPolicy {
    pub const ALL: [(&str, Self); 22] = [
        ("unique", Self::Unique),
        ("any", Self::Any),
        ("first", Self::First),
        ("priority", Self::Priority),
        ("collect", Self::Collect),
        ("rule order", Self::Collect),
        ("output order", Self::OutputOrder),
        ("collect sum", Self::Aggregate("sum")),
        ("collect min", Self::Aggregate("min")),
        ("collect max", Self::Aggregate("max")),
        ("collect count", Self::Aggregate("count")),
        ("U", Self::Unique),
        ("A", Self::Any),
        ("F", Self::First),
        ("P", Self::Priority),
        ("C", Self::Collect),
        ("R", Self::Collect),
        ("O", Self::OutputOrder),
        ("C+", Self::Aggregate("sum")),
        ("C<", Self::Aggregate("min")),
        ("C>", Self::Aggregate("max")),
        ("C#", Self::Aggregate("count")),
    ];

    /// Whether no match is an answer too.
    pub fn takes_none(self) -> bool {
        matches!(self, Self::Collect | Self::OutputOrder | Self::Aggregate("sum" | "count"))
    }
}

/// A column that an input is tested against.
#[derive(Debug)]
pub struct InputColumn {
    pub column: String,
    pub value: Formula,
    /// Set if its cells are plain limits, to which the input must stand so.
    pub limit: Option<Comparison>,
}

/// What a playbook asks of a table.
#[derive(Debug)]
pub struct Layout {
    pub inputs: Vec<InputColumn>,
    pub outputs: Vec<String>,
    pub hit: HitPolicy,
    /// The values of the first output, the one that wins first.
    pub priority: Vec<String>,
    /// Which table of the evidence, from 1.
    pub number: Option<usize>,
    pub kept: Mutex<HashMap<Vec<Hash>, Outcome<Arc<Ready>>>>,
}

#[derive(Debug)]
pub struct Row {
    pub line: Line,
    pub tests: Vec<Test>,
    pub output: Value,
    /// Its place in the priority.
    rank: usize,
}

#[derive(Debug)]
pub struct Ready {
    pub rows: Vec<Row>,
}

impl Layout {
    pub fn prepare_stored(&self, found: &Found) -> Outcome<Arc<Ready>> {
        let named = found
            .passages
            .iter()
            .map(|it| Hash::of("table row", &[it.address.as_str().as_bytes(), &it.hash.0]));
        let key = Vec::from_iter(named);
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.len() > MAX_KEPT {
            kept.clear();
        }
        let ready = kept.entry(key).or_insert_with(|| {
            let names = self.inputs.iter().map(|it| &it.column).chain(&self.outputs);
            self.prepare(&Grid::of(found, &Vec::from_iter(names.map(String::as_str)), self.number)?)
                .map(Arc::new)
        });
        ready.clone()
    }

    pub fn prepare(&self, grid: &Grid) -> Outcome<Ready> {
        let inputs =
            self.inputs.iter().map(|it| grid.column(&it.column)).collect::<Outcome<Vec<_>>>()?;
        let outputs = self.outputs.iter().map(|it| grid.column(it)).collect::<Outcome<Vec<_>>>()?;
        let priority =
            self.priority.iter().map(|it| cells::value(it)).collect::<Outcome<Vec<_>>>()?;
        let mut rows = Vec::new();
        for line in &grid.rows {
            let placed = |at: usize| {
                move |why: String| format!("{}, column {}: {why}", line.name, grid.columns[at])
            };
            let test = |(input, at): (&InputColumn, &usize)| match input.limit {
                Some(comparison) => Test::limit(&line.cells[*at], comparison).map_err(placed(*at)),
                None => Test::parse(&line.cells[*at]).map_err(placed(*at)),
            };
            let tests = self.inputs.iter().zip(&inputs).map(test).collect::<Outcome<_>>()?;
            let values =
                outputs.iter().map(|at| cells::value(&line.cells[*at]).map_err(placed(*at)));
            let mut values = values.collect::<Outcome<Vec<_>>>()?;
            let rank = match priority.iter().position(|it| equal(it, &values[0]) == Ok(true)) {
                None if !priority.is_empty() => {
                    return Err(placed(outputs[0])("its value is not in `priority`".into()));
                }
                rank => rank.unwrap_or(0),
            };
            let output = match values.len() {
                1 => values.remove(0),
                _ => Value::context(self.outputs.iter().zip(values)),
            };
            rows.push(Row { line: line.clone(), tests, output, rank });
        }
        Ok(Ready { rows })
    }

    /// The rows that `inputs` match, in the table's order.
    pub fn matching<'r>(&self, table: &'r Ready, inputs: &[Value]) -> Outcome<Vec<&'r Row>> {
        let mut matched = Vec::new();
        'rows: for row in &table.rows {
            let mut fault = None;
            for ((test, value), input) in row.tests.iter().zip(inputs).zip(&self.inputs) {
                match test.passes(value) {
                    Ok(true) => {}
                    Ok(false) => continue 'rows,
                    Err(why) => fault = fault.or(Some((why, &input.column))),
                }
            }
            match fault {
                // What follows the first hit plays no part.
                Some(_) if self.hit == HitPolicy::First && !matched.is_empty() => {}
                Some((why, column)) => {
                    return Err(format!("{}, column {column}: {why}", row.line.name));
                }
                None => matched.push(row),
            }
        }
        Ok(matched)
    }

    /// The table's value, and the rows that give it. None if it needs a match and has none.
    pub fn result<'r>(&self, mut matched: Vec<&'r Row>) -> Outcome<Option<(Value, Vec<&'r Row>)>> {
        if matched.is_empty() && !self.hit.takes_none() {
            return Ok(None);
        }
        let both = |one: &Row, other: &Row| {
            format!("both {} and {} match", one.line.name, other.line.name)
        };
        match (self.hit, &matched[..]) {
            (HitPolicy::Unique, [one, other, ..]) => {
                return Err(both(one, other) + ", and only one may");
            }
            (HitPolicy::Any, [one, others @ ..]) => {
                if let Some(other) =
                    others.iter().find(|it| equal(&it.output, &one.output) != Ok(true))
                {
                    return Err(both(one, other) + ", with different outputs");
                }
            }
            (HitPolicy::Priority | HitPolicy::OutputOrder, _) => {
                matched.sort_by_key(|row| row.rank)
            }
            _ => {}
        }
        if matches!(self.hit, HitPolicy::First | HitPolicy::Priority) {
            matched.truncate(1);
        }
        let outputs = || Value::list(matched.iter().map(|row| row.output.clone()).collect());
        let value = match self.hit {
            HitPolicy::Collect | HitPolicy::OutputOrder => outputs(),
            HitPolicy::Aggregate(_) if matched.is_empty() => Value::Number(0.into()),
            HitPolicy::Aggregate(function) => {
                let call = Expression::parse(&format!("{function}(outputs)"))
                    .map_err(|error| error.message)?;
                call.eval(&Scope::from_iter([("outputs".into(), outputs())]), Mode::Strict).value
            }
            _ => matched[0].output.clone(),
        };
        value.unknown().map(String::from).map_or(Ok(Some((value, matched))), Err)
    }
}
