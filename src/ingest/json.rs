//! JSON with exact numbers, no key twice, and lines in errors.

use std::borrow::Cow;

use foldhash::HashSet;
use serde_json::Value;

use crate::model::{Error, Result};

/// serde_json would read an object with this key as a number.
const RESERVED_KEY: &str = "$serde_json::private::Number";

/// One JSON document. A key used twice in one object is refused.
pub fn parse_json(text: &str) -> Result<Value> {
    let value = serde_json::from_str(text).map_err(|error| invalid(&error, error.line(), 0))?;
    object_lines(text, 1)?;
    Ok(value)
}

/// A value with the line on which each of its objects opens, in the order they open.
pub struct Located {
    pub value: Value,
    pub line: usize,
    pub object_lines: Vec<usize>,
}

/// Each value of JSON Lines, or of any other run of JSON documents.
pub fn stream(text: &str) -> impl Iterator<Item = Result<Located>> {
    stream_at(text, 1)
}

/// Like [`stream`], for text that starts on this line.
pub fn stream_at(text: &str, first_line: usize) -> impl Iterator<Item = Result<Located>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let (mut done, mut line, above) = (0, first_line, first_line - 1);
    std::iter::from_fn(move || {
        let value = values.next()?;
        let start = text.len() - text[done..].trim_start_matches([' ', '\t', '\n', '\r']).len();
        line += text[done..start].matches('\n').count();
        let first = line;
        Some(match value {
            Ok(value) => {
                done = values.byte_offset();
                let own = &text[start..done];
                line += own.matches('\n').count();
                object_lines(own, first).map(|object_lines| Located {
                    value,
                    line: first,
                    object_lines,
                })
            }
            // An unclosed row is only noticed on the next line, so its own line comes first.
            Err(error) if text[start..].starts_with("{\"") => Err(invalid(&error, first, above)),
            Err(error) => Err(invalid(&error, above + error.line(), above)),
        })
    })
}

/// How many objects a value holds, itself included.
pub fn count_objects(value: &Value) -> usize {
    match value {
        Value::Object(fields) => 1 + fields.values().map(count_objects).sum::<usize>(),
        Value::Array(items) => items.iter().map(count_objects).sum(),
        _ => 0,
    }
}

/// `above` lines of the file come before the text that was parsed.
fn invalid(error: &serde_json::Error, line: usize, above: usize) -> Error {
    let noticed = above + error.line();
    let place = if noticed == line { " at".into() } else { format!(" at line {noticed}") };
    let cause = error.to_string().replace(&format!(" at line {}", error.line()), &place);
    Error::input(format!("this is not valid JSON: {cause}")).at(format!("line {line}")).with_hint(
        "JSON has double quotes, commas only between items, no comments, and at most 127 levels",
    )
}

/// Walks text already known to be JSON, for what serde_json does not tell: lines and repeated keys.
fn object_lines(text: &str, mut line: usize) -> Result<Vec<usize>> {
    let bytes = text.as_bytes();
    let mut lines = Vec::new();
    let mut open: Vec<HashSet<Cow<str>>> = Vec::new();
    let (mut at, mut string) = (0, "\"\"");
    while at < bytes.len() {
        match bytes[at] {
            b'\n' => line += 1,
            b'{' => {
                lines.push(line);
                open.push(HashSet::with_capacity_and_hasher(7, Default::default()));
            }
            b'}' => drop(open.pop()),
            b'"' => {
                let start = at;
                at += 1;
                while bytes[at] != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                string = &text[start..=at];
            }
            b':' => {
                let key = match string.contains('\\') {
                    true => Cow::Owned(serde_json::from_str(string).unwrap_or_default()),
                    false => Cow::Borrowed(&string[1..string.len() - 1]),
                };
                let fault = if key == RESERVED_KEY { "is reserved" } else { "appears twice" };
                if key == RESERVED_KEY || open.last_mut().is_some_and(|keys| !keys.insert(key)) {
                    return Err(Error::input(format!("the key {string} {fault}"))
                        .at(format!("line {line}"))
                        .with_hint("remove or rename it"));
                }
            }
            _ => {}
        }
        at += 1;
    }
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_digits_and_keys_may_recur_in_other_objects() {
        let text = r#"{"a":{"a":35.00},"b":[{"a":"}:\"{"},{"a":0.1000000000000000000001}]}"#;
        assert_eq!(parse_json(text).unwrap().to_string(), text);
    }

    #[test]
    fn faults_name_their_line() {
        let fault = |text| parse_json(text).unwrap_err().to_string();
        assert_eq!(fault("{\"a\":1,\n\"\\u0061\":2}"), r#"line 2: the key "\u0061" appears twice"#);
        assert!(fault("[1,\n2,\n]").starts_with("line 3: this is not valid JSON: trailing comma"));
        assert!(fault(&"[".repeat(100_000)).contains("recursion limit"));
    }

    #[test]
    fn an_unclosed_row_is_reported_on_its_own_line() {
        let error = stream("{\"a\":1}\n\n{\"a\":2\n{\"a\":3}").find_map(Result::err).unwrap();
        assert!(error.to_string().starts_with("line 3: "), "{error}");
    }
}
