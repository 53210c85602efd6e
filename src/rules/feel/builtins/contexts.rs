//! Contexts, and the tests for presence.

use super::call::{Builtin, Call, builtin};
use crate::rules::feel::{
    Value,
    fault::{Outcome, excerpt},
    value::Context,
};

pub const ALL: &[Builtin] = &[
    builtin("zip", "lists", zip),
    builtin("is defined", "value", |call| present(call).map(Value::Bool)),
    builtin("get or else", "value, default", |call| {
        Ok(call.values[usize::from(!present(call)?)].clone())
    }),
    builtin("get value", "m, key", |call| {
        let key = call.string(1)?;
        call.context(0)?.get(key).cloned().ok_or_else(|| format!("{} is missing", excerpt(key)))
    }),
    builtin("get entries", "m", entries),
    builtin("context", "entries", from_entries),
    builtin("context put", "context, key, value|context, keys, value", put),
    builtin("context merge", "contexts", merge),
];

/// A missing field has become null by now; what is still unknown stays so.
fn present(call: &Call) -> Outcome<bool> {
    match &call.values[0] {
        Value::Unknown(cause) => Err(cause.to_string()),
        value => Ok(!matches!(value, Value::Null)),
    }
}

fn entries(call: &mut Call) -> Outcome<Value> {
    let entries = call.context(0)?.iter();
    call.machine.spend(8 * entries.len())?;
    let pairs =
        entries.map(|(key, value)| [("key", Value::String(key.clone())), ("value", value.clone())]);
    Ok(Value::list(pairs.map(Value::context).collect()))
}

fn contexts<'c>(call: &Call<'c, '_>) -> Outcome<Vec<&'c Context>> {
    let read =
        |item: &'c Value| if let Value::Context(context) = item { Some(&**context) } else { None };
    Call::each(call.list(0)?, "a context", read).collect()
}

fn from_entries(call: &mut Call) -> Outcome<Value> {
    call.scan_all()?;
    let mut context = Context::default();
    for entry in contexts(call)? {
        let (Some(Value::String(key)), Some(value)) = (entry.get("key"), entry.get("value")) else {
            return Err("each entry needs a key, which is a string, and a value".to_owned());
        };
        if !context.put(key.clone(), value.clone()) {
            return Err(format!("the key {} comes twice", excerpt(key)));
        }
    }
    Ok(context.into())
}

fn merge(call: &mut Call) -> Outcome<Value> {
    let mut merged = Context::default();
    for context in contexts(call)? {
        call.machine.spend(context.iter().len())?;
        for (key, value) in context.iter() {
            merged.put(key.clone(), value.clone());
        }
    }
    Ok(merged.into())
}

fn put(call: &mut Call) -> Outcome<Value> {
    let nested = match call.named {
        true => call.parameters[1] == "keys",
        false => matches!(call.values[1], Value::List(_)),
    };
    let keys = match nested {
        true => Call::each(call.list(1)?, "a string", Value::as_str).collect::<Outcome<_>>()?,
        false => vec![call.string(1)?],
    };
    let (_, outer_keys) = keys.split_last().ok_or("keys is empty")?;
    let mut chain = vec![call.context(0)?];
    for key in outer_keys {
        let Some(Value::Context(inner)) = chain[chain.len() - 1].get(key) else {
            return Err(format!("{} does not hold a context", excerpt(key)));
        };
        call.machine.spend(2 * inner.iter().len())?;
        chain.push(inner);
    }
    Ok(chain.into_iter().zip(keys).rfold(call.values[2].clone(), |value, (context, key)| {
        let mut context = context.clone();
        context.put(key.into(), value);
        context.into()
    }))
}

/// `{a: [1, 2], b: [3, 4]}` as `[{a: 1, b: 3}, {a: 2, b: 4}]`.
fn zip(call: &mut Call) -> Outcome<Value> {
    let mut lists = Vec::new();
    for (name, value) in call.context(0)?.iter() {
        let Value::List(items) = value else {
            return Err(format!("{name} must be a list, not {}", value.kind()));
        };
        lists.push((name, items));
    }
    let length = lists.first().map_or(0, |(_, items)| items.len());
    if let Some((name, items)) = lists.iter().find(|(_, items)| items.len() != length) {
        return Err(format!("{} has {length} items, and {name} has {}", lists[0].0, items.len()));
    }
    call.machine.spend(length * lists.len())?;
    let item =
        |at: usize| Value::context(lists.iter().map(|(name, items)| (name, items[at].clone())));
    Ok(Value::list((0..length).map(item).collect()))
}
