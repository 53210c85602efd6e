//! Text to tokens. Names with spaces stay separate words here; the parser joins them.

use super::fault::SyntaxError;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Word,
    Number,
    Symbol,
    String(String),
    /// A name in backticks, which may hold any character.
    Quoted(String),
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "**", "..", "<=", ">=", "!=", "->", "+", "-", "*", "/", "<", ">", "=", "(", ")", "[", "]", "{",
    "}", ",", ":", ".", "@",
];

/// What people bring from other languages, and what FEEL has in its place.
const FOREIGN: &[(&str, &str)] = &[
    ("==", "write = to compare"),
    ("&", "write and"),
    ("|", "write or"),
    ("!", "write not(...) or !="),
    ("%", "write modulo(a, b), or 0.05 for 5%"),
    ("^", "write ** for a power"),
    ("'", "strings take straight double quotes"),
    ("“", "strings take straight double quotes"),
    ("”", "strings take straight double quotes"),
];

/// The tokens of `text`, the last of them [`Kind::End`].
pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, SyntaxError> {
    let mut tokens = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(is_space);
        let offset = text.len() - rest.len();
        let fault = |message| SyntaxError::new(offset, message);
        if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let closed = comment.split_once("*/");
            rest = closed.ok_or_else(|| fault("this comment is never closed".to_owned()))?.1;
        } else {
            let (kind, length) = token(rest).map_err(fault)?;
            tokens.push(Token { kind, text: &rest[..length], offset });
            if length == 0 {
                return Ok(tokens);
            }
            rest = &rest[length..];
        }
    }
}

fn token(text: &str) -> Result<(Kind, usize), String> {
    let Some(first) = text.chars().next() else { return Ok((Kind::End, 0)) };
    if first == '"' {
        return string(text).map(|(value, length)| (Kind::String(value), length));
    }
    if let Some(quoted) = text.strip_prefix('`') {
        let (name, _) = quoted.split_once('`').ok_or("this backtick is never closed")?;
        return Ok((Kind::Quoted(name.to_owned()), name.len() + 2));
    }
    if let length @ 1.. = number(text) {
        return Ok((Kind::Number, length));
    }
    if starts_name(first) {
        return Ok((Kind::Word, text.find(|c| !continues_name(c)).unwrap_or(text.len())));
    }
    match SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
        Some(symbol) if !text.starts_with("==") => Ok((Kind::Symbol, symbol.len())),
        _ => Err(match FOREIGN.iter().find(|(symbol, _)| text.starts_with(symbol)) {
            Some((symbol, advice)) => format!("{symbol} is not FEEL: {advice}"),
            None => format!("unexpected character {first:?}"),
        }),
    }
}

/// The length of the number that starts `text`, or 0.
fn number(text: &str) -> usize {
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    if text[end..].starts_with('.') && digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    if end > 0 && text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits(exponent) > 0 {
            end = exponent + digits(exponent);
        }
    }
    end
}

/// The value and the length of the string literal that starts `text`.
fn string(text: &str) -> Result<(String, usize), String> {
    let mut value = String::new();
    let mut rest = &text[1..];
    loop {
        let stop = rest.find(['"', '\\']).ok_or("this string is never closed")?;
        value.push_str(&rest[..stop]);
        rest = &rest[stop..];
        if rest.starts_with('"') {
            return Ok((value, text.len() - rest.len() + 1));
        }
        let (character, length) = match rest.as_bytes().get(1) {
            Some(b'n') => ('\n', 2),
            Some(b'r') => ('\r', 2),
            Some(b't') => ('\t', 2),
            Some(&same @ (b'"' | b'\'' | b'\\')) => (char::from(same), 2),
            Some(b'u' | b'U') => code_point(rest)?,
            // Other escapes stay as written, for regular expressions.
            _ => ('\\', 1),
        };
        value.push(character);
        rest = &rest[length..];
    }
}

/// `\uXXXX`, two of them for a surrogate pair, or `\UXXXXXX`.
fn code_point(text: &str) -> Result<(char, usize), String> {
    let hex = |at: usize, prefix: &str, count: usize| {
        let digits = text.get(at..)?.strip_prefix(prefix)?.get(..count)?;
        digits.chars().try_fold(0, |sum, digit| Some(sum * 16 + digit.to_digit(16)?))
    };
    let (code, length) = match (hex(0, "\\U", 6), hex(0, "\\u", 4), hex(6, "\\u", 4)) {
        (Some(code), ..) => (code, 8),
        (_, Some(high @ 0xD800..0xDC00), Some(low @ 0xDC00..0xE000)) => {
            (0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00), 12)
        }
        (_, Some(code), _) => (code, 6),
        _ => return Ok(('\\', 1)),
    };
    let character = char::from_u32(code);
    Ok((character.ok_or_else(|| format!("{} is not a character", &text[..length]))?, length))
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{180E}' | '\u{200B}' | '\u{FEFF}')
}

/// The standard's own ranges, so that a new Unicode version cannot change what parses.
fn starts_name(c: char) -> bool {
    let listed = matches!(c, '?' | '_' | 'A'..='Z' | 'a'..='z' | '\u{C0}'..='\u{D6}'
        | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}' | '\u{370}'..='\u{37D}'
        | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
        | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}'
        | '\u{FDF0}'..='\u{FFFD}' | '\u{10000}'..='\u{EFFFF}');
    listed && !is_space(c)
}

fn continues_name(c: char) -> bool {
    starts_name(c) || matches!(c, '0'..='9' | '\'' | '’' | '·' | '\u{300}'..='\u{36F}' | '‿' | '⁀')
}
