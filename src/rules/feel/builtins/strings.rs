//! Strings, whose positions and lengths count code points.

use super::call::{Builtin, Call, builtin};
use crate::rules::feel::{Value, fault::Outcome, pattern::Search, value::BYTES_PER_VALUE};

pub const ALL: &[Builtin] = &[
    builtin("string", "from", string),
    builtin("substring", "string, start position|string, start position, length", substring),
    builtin("string length", "string", |call| Ok(Value::integer(call.string(0)?.chars().count()))),
    builtin("upper case", "string", |call| Ok(Value::string(call.string(0)?.to_uppercase()))),
    builtin("lower case", "string", |call| Ok(Value::string(call.string(0)?.to_lowercase()))),
    builtin("substring before", "string, match", |call| Ok(Value::string(around(call)?.0))),
    builtin("substring after", "string, match", |call| Ok(Value::string(around(call)?.1))),
    builtin("contains", "string, match", |call| {
        Ok(Value::Bool(call.string(0)?.contains(call.string(1)?)))
    }),
    builtin("starts with", "string, match", |call| {
        Ok(Value::Bool(call.string(0)?.starts_with(call.string(1)?)))
    }),
    builtin("ends with", "string, match", |call| {
        Ok(Value::Bool(call.string(0)?.ends_with(call.string(1)?)))
    }),
    builtin("string join", "list|list, delimiter", join),
    builtin("matches", "input, pattern|input, pattern, flags", |call| {
        Ok(Value::Bool(search(call, 2)?.find(call.machine, 0)?.is_some()))
    }),
    builtin("replace", "input, pattern, replacement|input, pattern, replacement, flags", replace),
    builtin("split", "string, delimiter", split),
];

fn string(call: &mut Call) -> Outcome<Value> {
    let value = &call.values[0];
    if *value == Value::Null {
        return Err("from is null".to_owned());
    }
    call.machine.spend(value.weight())?;
    Ok(Value::string(value.to_string()))
}

fn substring(call: &mut Call) -> Outcome<Value> {
    let text = call.string(0)?;
    let length = text.chars().count();
    // As in XPath, there is an empty string anywhere past the end.
    if usize::try_from(call.truncated(1)?).is_ok_and(|position| position > length) {
        return Ok(Value::string(""));
    }
    let window = call.window(length)?;
    call.machine.scan(window.end)?;
    Ok(Value::string(text.chars().take(window.end).skip(window.start).collect::<String>()))
}

fn around<'c>(call: &Call<'c, '_>) -> Outcome<(&'c str, &'c str)> {
    Ok(call.string(0)?.split_once(call.string(1)?).unwrap_or_default())
}

fn join(call: &mut Call) -> Outcome<Value> {
    let delimiter = call.optional_string(1)?;
    let parts = Call::each(call.list(0)?, "a string", |item| match item {
        Value::Null => Some(None),
        _ => item.as_str().map(Some),
    });
    let parts: Vec<_> = parts.filter_map(Result::transpose).collect::<Outcome<_>>()?;
    let bytes =
        parts.iter().fold(0usize, |sum, part| sum.saturating_add(part.len() + delimiter.len()));
    call.machine.spend(bytes / BYTES_PER_VALUE)?;
    Ok(Value::string(parts.join(delimiter)))
}

/// For the first argument, with the second as pattern and the flags at `flags`.
fn search<'c>(call: &mut Call<'c, '_>, flags: usize) -> Outcome<Search<'c>> {
    let (input, pattern, flags) = (call.string(0)?, call.string(1)?, call.optional_string(flags)?);
    Search::new(call.machine, input, pattern, flags)
}

fn split(call: &mut Call) -> Outcome<Value> {
    let mut parts = Vec::new();
    let last = search(call, 2)?.each(call.machine, |_, before, _| {
        parts.push(Value::string(before));
        Ok(())
    })?;
    parts.push(Value::string(last));
    Ok(Value::list(parts))
}

enum Piece<'a> {
    Text(&'a str),
    /// The digits after a `$`. As many as name a group do so, and the rest are text.
    Group(&'a str),
}

fn pieces(mut template: &str) -> Outcome<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while let Some(at) = template.find(['$', '\\']) {
        let (escaped, after) = (template[at..].starts_with('\\'), &template[at + 1..]);
        let (piece, length) = match after.bytes().take_while(u8::is_ascii_digit).count() {
            _ if escaped && after.starts_with(['$', '\\']) => (Piece::Text(&after[..1]), 1),
            digits @ 1.. if !escaped => (Piece::Group(&after[..digits]), digits),
            _ => {
                return Err(
                    r"in a replacement, write $1 for a group and \$ for a dollar".to_owned()
                );
            }
        };
        pieces.extend([Piece::Text(&template[..at]), piece]);
        template = &after[length..];
    }
    pieces.push(Piece::Text(template));
    Ok(pieces)
}

fn replace(call: &mut Call) -> Outcome<Value> {
    let template = call.string(2)?;
    let literal = call.optional_string(3)?.contains('q');
    let pieces = if literal { vec![Piece::Text(template)] } else { pieces(template)? };
    let mut out = String::new();
    let last = search(call, 3)?.each(call.machine, |machine, before, groups| {
        out.push_str(before);
        for piece in &pieces {
            let (group, text) = match *piece {
                Piece::Text(text) => ("", text),
                Piece::Group(digits) => {
                    let group = |length: usize| digits[..length].parse().unwrap_or(usize::MAX);
                    let longest = (2..=digits.len().min(4)).rfind(|n| group(*n) < groups.len());
                    let length = longest.unwrap_or(1);
                    (
                        groups.get(group(length)).map_or("", |found| found.as_str()),
                        &digits[length..],
                    )
                }
            };
            machine.spend(1 + (group.len() + text.len()) / BYTES_PER_VALUE)?;
            out.extend([group, text]);
        }
        Ok(())
    })?;
    Ok(Value::string(out + last))
}
