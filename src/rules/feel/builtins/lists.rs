//! Lists, and the logic that runs over them.

use std::{cmp::Ordering, collections::BTreeSet};

use super::call::{Builtin, Call, builtin, index};
use crate::rules::feel::{
    Value,
    ast::Junction,
    compare::{equal, kleene, order},
    fault::Outcome,
};

pub const ALL: &[Builtin] = &[
    builtin("not", "negand", |call| {
        let truth = call.values[0].single().as_bool();
        Ok(Value::Bool(!truth.ok_or_else(|| call.wrong(0, "true or false"))?))
    }),
    builtin("all", "list…", |call| logic(call, Junction::All)),
    builtin("any", "list…", |call| logic(call, Junction::Any)),
    builtin("count", "list", |call| Ok(Value::integer(call.list(0)?.len()))),
    builtin("min", "list…", |call| extreme(call, Ordering::Less)),
    builtin("max", "list…", |call| extreme(call, Ordering::Greater)),
    builtin("list contains", "list, element", |call| {
        kleene(Junction::Any, comparisons(call)?).map(Value::Bool)
    }),
    builtin("index of", "list, match", index_of),
    builtin("sublist", "list, start position|list, start position, length", |call| {
        let items = call.list(0)?;
        Ok(Value::list(items[call.window(items.len())?].to_vec()))
    }),
    builtin("append", "list, item…", |call| {
        Ok(Value::list([call.list(0)?, &call.values[1..]].concat()))
    }),
    builtin("concatenate", "list…", |call| concatenated(call).map(Value::list)),
    builtin("insert before", "list, position, newItem", |call| splice(call, 0)),
    builtin("remove", "list, position", |call| splice(call, 1)),
    builtin("list replace", "list, position, newItem|list, match, newItem", replace),
    builtin("reverse", "list", |call| {
        Ok(Value::list(call.list(0)?.iter().rev().cloned().collect()))
    }),
    builtin("union", "list…", distinct),
    builtin("distinct values", "list", distinct),
    builtin("flatten", "list", |call| {
        call.machine.spend(call.values[0].weight())?;
        let mut flat = Vec::new();
        flatten(call.list(0)?, &mut flat);
        Ok(Value::list(flat))
    }),
    builtin("sort", "list|list, precedes", |call| {
        let items = call.list(0)?;
        sorted(call, items).map(Value::list)
    }),
];

fn logic(call: &mut Call, junction: Junction) -> Outcome<Value> {
    call.machine.scan(call.items().len())?;
    kleene(junction, Call::each(call.items(), "true or false", Value::as_bool)).map(Value::Bool)
}

fn extreme(call: &mut Call, wanted: Ordering) -> Outcome<Value> {
    call.scan_all()?;
    let mut best = call.items().first().ok_or("the list is empty")?;
    for item in call.items() {
        if order(item, best)? == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}

/// Whether each item equals the second argument. Only a playbook minds their types differing.
fn comparisons(call: &mut Call) -> Outcome<Vec<Outcome<bool>>> {
    call.scan_all()?;
    let compare = |item| match equal(item, &call.values[1]) {
        Err(_) if !call.machine.strict => Ok(false),
        result => result,
    };
    Ok(call.list(0)?.iter().map(compare).collect())
}

fn index_of(call: &mut Call) -> Outcome<Value> {
    let same = comparisons(call)?.into_iter().collect::<Outcome<Vec<_>>>()?;
    let positions = (1usize..).zip(same).filter(|(_, same)| *same);
    Ok(Value::list(positions.map(|(position, _)| Value::integer(position)).collect()))
}

fn concatenated(call: &mut Call) -> Outcome<Vec<Value>> {
    let lists = (0..call.values.len()).map(|at| call.list(at)).collect::<Outcome<Vec<_>>>()?;
    call.machine.spend(lists.iter().map(|list| list.len()).sum())?;
    Ok(lists.concat())
}

/// Takes `removed` items out at the position, and puts any third argument there.
fn splice(call: &Call, removed: usize) -> Outcome<Value> {
    let (items, position) = (call.list(0)?, call.truncated(1)?);
    let at = index(position, items.len())
        .ok_or_else(|| format!("there is no position {position} among {}", items.len()))?;
    Ok(Value::list([&items[..at], &call.values[2..], &items[at + removed..]].concat()))
}

fn replace(call: &mut Call) -> Outcome<Value> {
    let by_match = match call.named {
        true => call.parameters[1] == "match",
        false => matches!(call.values[1], Value::Function(_)),
    };
    if !by_match {
        return splice(call, 1);
    }
    let new = &call.values[2];
    let items = call.list(0)?.iter();
    let replaced = items.map(|item| Ok(if ask(call, item, new)? { new } else { item }.clone()));
    replaced.collect::<Outcome<_>>().map(Value::list)
}

/// What the function in second place says of two values.
fn ask(call: &mut Call, a: &Value, b: &Value) -> Outcome<bool> {
    let Value::Function(function) = &call.values[1] else {
        return Err(call.wrong(1, "a function"));
    };
    match call.machine.invoke(function, &[a.clone(), b.clone()], &[])? {
        Value::Bool(truth) => Ok(truth),
        Value::Unknown(cause) => Err(cause.to_string()),
        other => Err(format!("the function must give true or false, not {}", other.kind())),
    }
}

/// A stable merge sort. The standard library's may panic on an order that contradicts itself.
fn sorted(call: &mut Call, items: &[Value]) -> Outcome<Vec<Value>> {
    let mut items = items.to_vec();
    let mut width = 1;
    while width < items.len() {
        let mut merged = Vec::with_capacity(items.len());
        for pair in items.chunks(2 * width) {
            let (mut left, mut right) = pair.split_at(width.min(pair.len()));
            while let ([a, ..], [b, ..]) = (left, right) {
                call.machine.scan(a.breadth().min(b.breadth()) + 8)?;
                let overtakes = if call.has(1) { ask(call, b, a)? } else { order(b, a)?.is_lt() };
                merged.extend(
                    if overtakes { &mut right } else { &mut left }.split_off_first().cloned(),
                );
            }
            merged.extend(left.iter().chain(right).cloned());
        }
        (items, width) = (merged, 2 * width);
    }
    Ok(items)
}

fn distinct(call: &mut Call) -> Outcome<Value> {
    let mut items = concatenated(call)?;
    call.machine.spend(call.values.iter().map(Value::weight).sum())?;
    let mut seen = BTreeSet::new();
    items.retain(|item| seen.insert(identity(item)));
    Ok(Value::list(items))
}

/// The same for values that are equal, and for no others, so that a set can find repeats.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Simple(&'static str, String),
    Moment(&'static str, bool, i128),
    Parts(String, Vec<Identity>),
}

fn identity(value: &Value) -> Identity {
    let name = value.type_name();
    match value {
        Value::Number(number) => Identity::Simple(name, number.normalize().to_string()),
        Value::Date(date) => identity(&Value::DateTime(date.start())),
        Value::DateTime(at) => Identity::Moment(name, at.time.offset.is_some(), at.position()),
        Value::Time(time) => Identity::Moment(name, time.offset.is_some(), time.position()),
        Value::List(items) => {
            Identity::Parts(name.to_owned(), items.iter().map(identity).collect())
        }
        Value::Context(context) => {
            let entry =
                |(key, value): (&_, _)| Identity::Parts(format!("{key}"), vec![identity(value)]);
            let mut entries: Vec<_> = context.iter().map(entry).collect();
            entries.sort();
            Identity::Parts(name.to_owned(), entries)
        }
        Value::Range(range) => Identity::Parts(
            format!("{:?}", (range.test, range.included)),
            vec![identity(&range.start), identity(&range.end)],
        ),
        Value::Function(function) => Identity::Simple(name, format!("{:p}", &**function)),
        _ => Identity::Simple(name, value.to_string()),
    }
}

fn flatten(items: &[Value], flat: &mut Vec<Value>) {
    for item in items {
        match item {
            Value::List(inner) => flatten(inner, flat),
            _ => flat.push(item.clone()),
        }
    }
}
