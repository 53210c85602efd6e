//! The one byte form of a JSON value that is ever hashed. See `formats/hashing.md`.
//!
//! serde_json writes the tokens, and this sorts the keys as each object closes. Frozen vectors and a
//! slow writer in the tests catch a library upgrade that would move a byte.

use std::{borrow::Cow, cell::RefCell, io, ops::Range};

use serde::Serialize;
use serde_json::{Number, Value, ser::Formatter};

const STRING_KEYS: &str = "every serialised type has string keys";

/// Sorted keys, no white space, numbers with the digits they came with.
pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    with_depth(value).0
}

/// The bytes, and how many arrays and objects deep they go.
pub fn with_depth(value: &impl Serialize) -> (Vec<u8>, usize) {
    let draft = RefCell::new(Draft { bytes: Vec::with_capacity(512), ..Draft::default() });
    let mut json = serde_json::Serializer::with_formatter(Sorter(&draft), Sorter(&draft));
    value.serialize(&mut json).expect(STRING_KEYS);
    let Draft { bytes, deepest, .. } = draft.into_inner();
    (bytes, deepest)
}

/// The JSON form of one of our own types, all of which have string keys and so cannot fail.
pub fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect(STRING_KEYS)
}

/// How many arrays and objects deep a value goes.
pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

#[derive(Default)]
struct Draft {
    bytes: Vec<u8>,
    /// The fields of the open objects: where each one's key starts, its key ends, and it ends.
    fields: Vec<[usize; 3]>,
    /// For each open array or object, how many fields came before it.
    open: Vec<usize>,
    deepest: usize,
    spare: Vec<u8>,
}

impl Draft {
    fn open(&mut self, bracket: u8) {
        self.open.push(self.fields.len());
        self.deepest = self.deepest.max(self.open.len());
        self.bytes.push(bracket);
    }

    fn close(&mut self, bracket: u8) {
        let Self { bytes, fields, open, spare, .. } = self;
        let first = open.pop().unwrap_or_default();
        let own = &mut fields[first..];
        let order = |one: &[usize; 3], other: &[usize; 3]| {
            key(bytes, one[0]..one[1]).cmp(&key(bytes, other[0]..other[1]))
        };
        if !own.is_sorted_by(|one, other| order(one, other).is_le()) {
            let start = own[0][0];
            own.sort_unstable_by(order);
            spare.clear();
            for [from, _, to] in own {
                spare.extend_from_slice(&bytes[*from..*to]);
                spare.push(b',');
            }
            bytes[start..].copy_from_slice(&spare[..spare.len() - 1]);
        }
        fields.truncate(first);
        bytes.push(bracket);
    }

    fn mark(&mut self, which: usize) {
        if let Some(field) = self.fields.last_mut() {
            field[which] = self.bytes.len();
        }
    }
}

/// Keys sort by their own bytes, not by their escapes.
fn key(bytes: &[u8], quoted: Range<usize>) -> Cow<'_, [u8]> {
    let inner = &bytes[quoted.start + 1..quoted.end - 1];
    match inner.contains(&b'\\') {
        false => inner.into(),
        true => {
            serde_json::from_slice::<String>(&bytes[quoted]).unwrap_or_default().into_bytes().into()
        }
    }
}

/// Both the writer and the formatter, since sorting moves what has been written.
struct Sorter<'a>(&'a RefCell<Draft>);

impl Sorter<'_> {
    fn edit(&self, change: impl FnOnce(&mut Draft)) -> io::Result<()> {
        change(&mut self.0.borrow_mut());
        Ok(())
    }
}

impl io::Write for Sorter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.edit(|draft| draft.bytes.extend_from_slice(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Formatter for Sorter<'_> {
    fn begin_array<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.edit(|draft| draft.open(b'['))
    }

    fn end_array<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.edit(|draft| draft.close(b']'))
    }

    fn begin_object<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.edit(|draft| draft.open(b'{'))
    }

    fn end_object<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.edit(|draft| draft.close(b'}'))
    }

    fn begin_object_key<W: ?Sized>(&mut self, _: &mut W, first: bool) -> io::Result<()> {
        self.edit(|draft| {
            draft.bytes.extend((!first).then_some(b','));
            draft.fields.push([draft.bytes.len(); 3]);
        })
    }

    fn end_object_key<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.edit(|draft| draft.mark(1))
    }

    fn end_object_value<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.edit(|draft| draft.mark(2))
    }

    fn write_f64<W: ?Sized + io::Write>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        self.write_number_str(out, Number::from_f64(value).as_ref().map_or("null", Number::as_str))
    }

    fn write_number_str<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        number: &str,
    ) -> io::Result<()> {
        match number.split_once(['e', 'E']) {
            None => out.write_all(number.as_bytes()),
            Some((digits, exponent)) => {
                let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
                write!(out, "{digits}e{sign}{exponent}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// `formats/hashing.md`, word for word.
    fn slow(value: &Value) -> String {
        let string = |text: &str| {
            let escaped = text.chars().map(|ch| match "\"\\\u{8}\t\n\u{c}\r".find(ch) {
                Some(at) => format!("\\{}", &"\"\\btnfr"[at..=at]),
                None if ch < ' ' => format!("\\u{:04x}", ch as u32),
                None => ch.into(),
            });
            format!("\"{}\"", String::from_iter(escaped))
        };
        match value {
            Value::String(text) => string(text),
            Value::Array(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(slow)).join(","))
            }
            Value::Object(fields) => {
                let mut fields = Vec::from_iter(fields);
                fields.sort_by_key(|(key, _)| key.as_bytes());
                let fields = fields.iter().map(|(key, it)| format!("{}:{}", string(key), slow(it)));
                format!("{{{}}}", Vec::from_iter(fields).join(","))
            }
            other => other.to_string(),
        }
    }

    #[test]
    fn bytes_are_those_of_the_specification() {
        let text = "[\\x00-\\x23\\\\a/\\x7fé\u{2028}]{0,3}";
        let leaf = prop_oneof![text.prop_map(Value::from), any::<i8>().prop_map(Value::from)];
        let value = leaf.prop_recursive(4, 40, 5, move |inner| {
            let list = prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from);
            prop_oneof![list, prop::collection::vec((text, inner), 0..6).prop_map(Value::from_iter)]
        });
        seeded(400, value, |value| assert_eq!(to_bytes(&value), slow(&value).into_bytes()));
        let nested: Value = r#"{"b": [[1E5]], "a": {}}"#.parse().unwrap();
        assert_eq!(with_depth(&nested), (br#"{"a":{},"b":[[1e+5]]}"#.into(), 3));
    }
}
