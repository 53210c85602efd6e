//! Running text as words, numbers and marks.

use crate::model::steps::is_number;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Also `§`.
    Word,
    /// `5`, `1005.7(b)(1)`, `(c)`, `AC-2`, `95/46/EC`.
    Number,
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_capitalised(&self) -> bool {
        self.kind == Kind::Word && self.text.starts_with(char::is_uppercase)
    }

    pub fn is_acronym(&self) -> bool {
        self.is_capitalised() && self.text.chars().filter(|ch| ch.is_uppercase()).count() > 1
    }
}

/// The length of the `(b)` that `text` starts with.
fn bracket(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('(')?;
    let length = inner.bytes().take(8).position(|byte| byte == b')')?;
    let number = &inner[..length];
    (length > 0 && number.chars().all(char::is_alphanumeric) && is_number(number))
        .then_some(length + 2)
}

/// Where the brackets end that follow `end`, such as `(b)(1)` or ` (b) (1)`.
fn past_brackets(text: &str, mut end: usize) -> usize {
    loop {
        let gap = [" ", "\u{a0}"]
            .iter()
            .find(|it| text[end..].starts_with(**it))
            .map_or(0, |it| it.len());
        match bracket(&text[end + gap..]) {
            Some(length) => end += gap + length,
            None => return end,
        }
    }
}

/// The length of the run of letters and digits that `text` starts with, across `1.2` and `sub-rule`.
fn run(text: &str) -> usize {
    let mut has_lower_case = false;
    let is_figure = text.starts_with(|ch: char| ch.is_ascii_digit());
    let mut chars = text.char_indices().peekable();
    while let Some((at, ch)) = chars.next() {
        let next = chars.peek().map_or(' ', |(_, next)| *next);
        let joins = match ch {
            '-' | '‑' | '/' => next.is_alphanumeric(),
            '.' => next.is_alphanumeric() && (is_figure || !has_lower_case),
            _ => ch.is_alphanumeric(),
        };
        if !joins {
            return at;
        }
        has_lower_case |= ch.is_lowercase();
    }
    text.len()
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::with_capacity(text.len() / 5);
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let letters = rest.bytes().take_while(u8::is_ascii_lowercase).count();
        let (kind, end) = if first.is_whitespace() && first != '\n' {
            start += first.len_utf8();
            continue;
        } else if letters > 0 && rest.as_bytes().get(letters) == Some(&b' ') {
            // The usual word, which needs none of the care below.
            (Kind::Word, start + letters)
        } else if first.is_alphanumeric() {
            let word = &rest[..run(rest)];
            let end = start + word.len();
            let is_lettered =
                first.is_uppercase() && bracket(&text[end..]).is_some() && is_number(word);
            match is_lettered || word.bytes().any(|byte| byte.is_ascii_digit()) {
                true => (Kind::Number, past_brackets(text, end)),
                false => (Kind::Word, end),
            }
        } else if first == '§' || first == '¶' {
            (Kind::Word, text.len() - rest.trim_start_matches(first).len())
        } else if bracket(rest).is_some() && !text[..start].ends_with(char::is_alphabetic) {
            (Kind::Number, past_brackets(text, start))
        } else {
            (Kind::Mark, start + first.len_utf8())
        };
        tokens.push(Token { kind, text: &text[start..end], start });
        start = end;
    }
    tokens
}
