//! Gaps and overlaps, found by trying one value from each stretch that the cells mark off.

use std::{cmp::Ordering, collections::BTreeSet};

use super::{
    cells::Test,
    lookup::{HitPolicy, Layout, Ready},
};
use crate::rules::feel::{Expression, Mode, Scope, Value, order};

/// How many cells are tested before the search gives up.
const MAX_TESTS: usize = 5_000_000;
/// How many faults of each kind are told.
const MAX_TOLD: usize = 5;

#[derive(Default)]
pub struct Coverage {
    pub gaps: Vec<String>,
    pub overlaps: Vec<String>,
    /// Rows that never decide, and why the search is incomplete, if it is.
    pub doubts: Vec<String>,
}

/// The columns that test one input.
struct Dimension<'a> {
    name: &'a str,
    columns: Vec<usize>,
}

/// A value to try, with words for all that it stands for.
struct Sample {
    value: Value,
    words: String,
    /// Whether a table would be expected to cover it.
    is_expected: bool,
}

fn computed(feel: &str, values: &[(&str, &Value)]) -> Option<Value> {
    let scope = Scope::from_iter(
        values.iter().map(|(name, value)| (name.to_string(), Value::clone(value))),
    );
    Some(Expression::parse(feel).ok()?.eval(&scope, Mode::Strict).value)
        .filter(|it| it.unknown().is_none())
}

/// A value just above or below `point`, and short of `limit` if there is one.
fn beside(point: &Value, sign: &str, limit: Option<&Value>) -> Option<Value> {
    let feel = match (point, limit) {
        (Value::Number(_), Some(Value::Number(_))) => "(a + b) / 2".into(),
        (Value::Number(_), _) => format!("a {sign} 1"),
        (Value::Date(_), _) => format!("a {sign} @\"P1D\""),
        (Value::Months(_), _) => format!("a {sign} @\"P1M\""),
        _ => format!("a {sign} @\"PT0.001S\""),
    };
    let value = computed(&feel, &[("a", point), ("b", limit.unwrap_or(point))])?;
    limit.is_none_or(|limit| order(&value, limit) == Ok(Ordering::Less)).then_some(value)
}

fn samples(tests: &[&Test]) -> Option<Vec<Sample>> {
    let mut points =
        tests.iter().map(|it| it.turning_points()).collect::<Option<Vec<_>>>()?.concat();
    let sample = |value: Value, words: String, is_expected| Sample { value, words, is_expected };
    let exact = |point: &Value| sample(point.clone(), format!("is {point}"), true);
    let Some(first) = points.first().copied() else {
        return Some(vec![sample(Value::Null, "is anything".into(), true)]);
    };
    if !tests.iter().any(|it| it.is_ordered()) {
        let mut seen = BTreeSet::new();
        let mut samples =
            Vec::from_iter(points.into_iter().filter(|it| seen.insert(it.to_string())).map(exact));
        match first {
            Value::Bool(truth) => {
                samples.extend((seen.len() == 1).then(|| exact(&Value::Bool(!truth))))
            }
            // Null equals none of them.
            _ => samples.extend(
                tests
                    .iter()
                    .any(|it| it.is_open())
                    .then(|| sample(Value::Null, "is anything else".into(), true)),
            ),
        }
        return Some(samples);
    }
    points.iter().all(|it| order(it, first).is_ok()).then_some(())?;
    points.sort_by(|one, other| order(one, other).unwrap_or(Ordering::Equal));
    points.dedup_by(|one, other| order(one, other) == Ok(Ordering::Equal));
    // Nobody lists a band below zero or one, or before the first date.
    let is_high = points[0].as_number().is_some_and(|least| least > 1.into());
    let mut samples = Vec::from_iter(
        beside(points[0], "-", None)
            .map(|it| sample(it, format!("is below {}", points[0]), is_high)),
    );
    for (at, point) in points.iter().enumerate() {
        let next = points.get(at + 1).copied();
        let words = next
            .map_or(format!("is above {point}"), |next| format!("is between {point} and {next}"));
        let is_inner = at > 0 || is_high;
        samples.push(Sample {
            is_expected: is_inner && !matches!(point, Value::Vast(_)),
            ..exact(point)
        });
        samples.extend(beside(point, "+", next).map(|it| sample(it, words, true)));
    }
    Some(samples)
}

struct Search<'a> {
    layout: &'a Layout,
    table: &'a Ready,
    dimensions: Vec<Dimension<'a>>,
    tests: usize,
    deciding: BTreeSet<usize>,
    clashes: BTreeSet<(usize, usize)>,
    found: Coverage,
}

impl Search<'_> {
    /// `rows` are those that pass the first `depth` dimensions, for the inputs that `path` tells.
    fn visit(&mut self, depth: usize, rows: &[usize], path: &mut Vec<String>) -> Option<()> {
        if depth == self.dimensions.len() {
            self.judge(rows, path);
            return Some(());
        }
        let table = self.table;
        let name = self.dimensions[depth].name;
        let columns = self.dimensions[depth].columns.clone();
        let tests =
            |row: &usize| Vec::from_iter(columns.iter().map(|at| &table.rows[*row].tests[*at]));
        for Sample { value, words, is_expected } in
            samples(&Vec::from_iter(rows.iter().flat_map(tests)))?
        {
            self.tests += rows.len();
            (self.tests <= MAX_TESTS).then_some(())?;
            let passing = Vec::from_iter(
                rows.iter()
                    .copied()
                    .filter(|row| tests(row).iter().all(|it| it.passes(&value) == Ok(true))),
            );
            path.push(format!("`{name}` {words}"));
            if !passing.is_empty() {
                self.visit(depth + 1, &passing, path)?;
            } else if is_expected && self.found.gaps.len() < MAX_TOLD {
                self.found.gaps.push(format!("no row matches where {}", path.join(" and ")));
            }
            path.pop();
        }
        Some(())
    }

    fn judge(&mut self, rows: &[usize], path: &[String]) {
        self.deciding.extend(rows.first());
        let all = &self.table.rows;
        for other in rows.iter().skip(1) {
            let clashes = self.layout.result(vec![&all[rows[0]], &all[*other]]).is_err();
            if clashes && self.clashes.len() < MAX_TOLD && self.clashes.insert((rows[0], *other)) {
                let names = [rows[0], *other].map(|at| all[at].line.name.as_str()).join(" and ");
                self.found.overlaps.push(format!("{names} overlap where {}", path.join(" and ")));
            }
        }
    }
}

impl Layout {
    pub fn coverage(&self, table: &Ready) -> Coverage {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for (at, input) in self.inputs.iter().enumerate() {
            match dimensions.iter_mut().find(|it| it.name == input.value.source) {
                Some(dimension) => dimension.columns.push(at),
                None => dimensions.push(Dimension { name: &input.value.source, columns: vec![at] }),
            }
        }
        let mut search = Search {
            layout: self,
            table,
            dimensions,
            tests: 0,
            deciding: BTreeSet::new(),
            clashes: BTreeSet::new(),
            found: Coverage::default(),
        };
        let is_complete =
            search.visit(0, &Vec::from_iter(0..table.rows.len()), &mut Vec::new()).is_some();
        let Search { mut found, deciding, .. } = search;
        if !is_complete {
            found.doubts.push("it was not fully checked: it is too large, or a column mixes types or has an expression".into());
        } else if self.hit == HitPolicy::First {
            let hidden = (0..table.rows.len()).filter(|at| !deciding.contains(at)).take(MAX_TOLD);
            found
                .doubts
                .extend(hidden.map(|at| format!("{} is never reached", table.rows[at].line.name)));
        }
        if self.hit.takes_none() {
            found.gaps.clear();
        }
        found
    }
}
