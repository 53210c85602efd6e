//! XPath regular expressions, which FEEL adopts, rewritten for `fancy_regex`.

use std::{iter::Peekable, rc::Rc, str::Chars};

use fancy_regex::{Captures, Regex, RegexBuilder};

use super::{
    eval::Machine,
    fault::{Outcome, excerpt},
};

const COMPILE_STEPS: usize = 2_000;
const MAX_CACHED: usize = 32;
const MAX_COMPILED_BYTES: usize = 4 << 20;
const MAX_BACKTRACKS: usize = 200_000;
const BACKTRACKING_STEPS: usize = 1_000;
const MAX_CLASS_DEPTH: usize = 16;

/// The Unicode blocks that `\p{Is...}` knows.
const BLOCKS: &[(&str, u32, u32)] = &[
    ("BasicLatin", 0, 0x7F),
    ("Latin-1Supplement", 0x80, 0xFF),
    ("LatinExtended-A", 0x100, 0x17F),
    ("LatinExtended-B", 0x180, 0x24F),
    ("Greek", 0x370, 0x3FF),
    ("Cyrillic", 0x400, 0x4FF),
    ("Hebrew", 0x590, 0x5FF),
    ("Arabic", 0x600, 0x6FF),
    ("Devanagari", 0x900, 0x97F),
    ("Thai", 0xE00, 0xE7F),
    ("GeneralPunctuation", 0x2000, 0x206F),
    ("CurrencySymbols", 0x20A0, 0x20CF),
    ("Hiragana", 0x3040, 0x309F),
    ("Katakana", 0x30A0, 0x30FF),
    ("CJKUnifiedIdeographs", 0x4E00, 0x9FFF),
    ("HangulSyllables", 0xAC00, 0xD7AF),
];

/// A pattern made ready for one input.
pub struct Search<'t> {
    regex: Rc<Regex>,
    input: &'t str,
    /// What each match costs, beyond the pass over the input.
    steps: usize,
}

impl<'t> Search<'t> {
    pub fn new(machine: &mut Machine, input: &'t str, pattern: &str, flags: &str) -> Outcome<Self> {
        if let Some(flag) = flags.chars().find(|flag| !"smixq".contains(*flag)) {
            return Err(format!("{flag:?} is not one of the flags s, m, i, x and q"));
        }
        machine.spend(pattern.len() + (input.len() / 32).saturating_mul(1 + pattern.len() / 32))?;
        let invalid = |why: &str| format!("the pattern {} is not valid: {why}", excerpt(pattern));
        let (text, backtracks) = rewrite(pattern, flags, input.ends_with('\n')).map_err(invalid)?;
        let regex = match machine.patterns.get(&text) {
            Some(regex) => regex.clone(),
            None => {
                machine.spend(COMPILE_STEPS)?;
                let built = RegexBuilder::new(&text)
                    .backtrack_limit(MAX_BACKTRACKS)
                    .delegate_size_limit(MAX_COMPILED_BYTES)
                    .build();
                let regex = Rc::new(built.map_err(|_| invalid("it is malformed or too large"))?);
                if machine.patterns.len() == MAX_CACHED {
                    machine.patterns.clear();
                }
                machine.patterns.insert(text, regex.clone());
                regex
            }
        };
        Ok(Self { regex, input, steps: if backtracks { BACKTRACKING_STEPS } else { 1 } })
    }

    /// The first match at or after byte `from`.
    pub fn find(&self, machine: &mut Machine, from: usize) -> Outcome<Option<Captures<'t, str>>> {
        machine.spend(self.steps)?;
        let found = self.regex.captures_from_pos(self.input, from);
        found.map_err(|_| "the pattern backtracks too much".to_owned())
    }

    /// Visits each match with the text before it, and returns the text after the last.
    pub fn each(
        &self,
        machine: &mut Machine,
        mut visit: impl FnMut(&mut Machine, &'t str, &Captures<'t, str>) -> Outcome<()>,
    ) -> Outcome<&'t str> {
        let empty = || "the pattern matches the empty string".to_owned();
        if self.regex.is_match("").unwrap_or(false) {
            return Err(empty());
        }
        let mut done = 0;
        while let Some(groups) = self.find(machine, done)? {
            let whole =
                groups.get(0).filter(|whole| whole.end() > whole.start()).ok_or_else(empty)?;
            visit(machine, &self.input[done..whole.start()], &groups)?;
            done = whole.end();
        }
        Ok(&self.input[done..])
    }
}

type Rewritten<T = ()> = Result<T, &'static str>;

/// The pattern in `fancy_regex`'s syntax, and whether it needs backtracking.
fn rewrite(pattern: &str, flags: &str, final_newline: bool) -> Rewritten<(String, bool)> {
    let mut out = String::from(if flags.contains('i') { "(?i)" } else { "" });
    if flags.contains('q') {
        return Ok((out + &fancy_regex::escape(pattern), false));
    }
    let pattern = if flags.contains('x') { without_spaces(pattern) } else { pattern.to_owned() };
    let mut chars = pattern.chars().peekable();
    // For each capturing group whether it has closed, and the groups still open.
    let (mut closed, mut open) = (Vec::new(), Vec::new());
    let mut backtracks = false;
    let mut repeatable = false;
    while let Some(c) = chars.next() {
        let follows_atom = repeatable;
        repeatable = !matches!(c, '*' | '+' | '?' | '{' | '(' | '|');
        match c {
            '*' | '+' | '?' | '{' if follows_atom => quantifier(c, &mut chars, &mut out)?,
            '*' | '+' | '?' | '{' => return Err("a quantifier has nothing to repeat"),
            '.' => out.push_str(if flags.contains('s') { "(?s:.)" } else { r"[^\n\r]" }),
            // In XPath no line starts after a final newline.
            '^' | '$' if flags.contains('m') && final_newline => {
                out.push_str(&format!(r"(?:(?m:{c})(?!\z))"));
                backtracks = true;
            }
            '^' | '$' if flags.contains('m') => out.push_str(&format!("(?m:{c})")),
            '[' => class(&mut chars, &mut out, 0)?,
            '(' if chars.next_if_eq(&'?').is_some() => {
                chars.next_if_eq(&':').ok_or("of the (? groups there is only (?:")?;
                open.push(None);
                out.push_str("(?:");
            }
            '(' => {
                open.push(Some(closed.len()));
                closed.push(false);
                out.push(c);
            }
            ')' => {
                if let Some(group) = open.pop().ok_or("a ) has no (")? {
                    closed[group] = true;
                }
                out.push(c);
            }
            '\\' if chars.peek().is_some_and(|next| matches!(next, '1'..='9' | 'b' | 'B')) => {
                backtracks = true;
                match chars.next_if(char::is_ascii_alphabetic) {
                    Some(boundary) => out.extend([c, boundary]),
                    None => out.push_str(&format!(r"(?:\{})", reference(&mut chars, &closed)?)),
                }
            }
            // A category such as \p{Lu} keeps its meaning under the `i` flag.
            '\\' => {
                out.push_str("(?-i:");
                escape(&mut chars, &mut out)?;
                out.push(')');
            }
            _ => out.push(c),
        }
    }
    Ok((out, backtracks))
}

/// The rest of the quantifier that starts with `first`.
fn quantifier(first: char, chars: &mut Peekable<Chars>, out: &mut String) -> Rewritten {
    out.push(first);
    if first == '{' {
        let malformed = "a count is written {2}, {2,} or {2,5}";
        out.push(chars.next_if(char::is_ascii_digit).ok_or(malformed)?);
        out.extend(std::iter::from_fn(|| chars.next_if(|c| c.is_ascii_digit() || *c == ',')));
        out.push(chars.next_if_eq(&'}').ok_or(malformed)?);
    }
    out.extend(chars.next_if_eq(&'?'));
    Ok(())
}

/// The `x` flag: white space goes, except inside a class.
fn without_spaces(pattern: &str) -> String {
    let (mut depth, mut escaped) = (0usize, false);
    let keep = |c: &char| {
        if depth == 0 && matches!(c, ' ' | '\t' | '\n' | '\r') {
            return false;
        }
        match c {
            '[' if !escaped => depth += 1,
            ']' if !escaped => depth = depth.saturating_sub(1),
            _ => {}
        }
        escaped = *c == '\\' && !escaped;
        true
    };
    pattern.chars().filter(keep).collect()
}

/// The group that a back-reference means: as many digits as still name one.
fn reference(chars: &mut Peekable<Chars>, closed: &[bool]) -> Rewritten<usize> {
    let mut group = 0;
    while let Some(digit) = chars.peek().and_then(|digit| digit.to_digit(10))
        && (group == 0 || group * 10 + digit as usize <= closed.len())
    {
        group = group * 10 + digit as usize;
        chars.next();
    }
    let known = group.checked_sub(1).and_then(|index| closed.get(index)) == Some(&true);
    if known { Ok(group) } else { Err("it refers to a group that has not closed") }
}

/// After `[`. The doubled brackets make `^` bind more tightly than a subtraction.
fn class(chars: &mut Peekable<Chars>, out: &mut String, depth: usize) -> Rewritten {
    out.push_str(if chars.next_if_eq(&'^').is_some() { "[[^" } else { "[[" });
    let start = out.len();
    loop {
        match chars.next().ok_or("a [ is never closed")? {
            ']' if out.len() == start => return Err("a class is empty"),
            ']' => {
                out.push_str("]]");
                return Ok(());
            }
            '-' if depth < MAX_CLASS_DEPTH && chars.next_if_eq(&'[').is_some() => {
                out.push_str("]--");
                class(chars, out, depth + 1)?;
                out.push(chars.next_if_eq(&']').ok_or("a subtraction must end its class")?);
                return Ok(());
            }
            '[' => return Err("a [ inside a class needs a backslash"),
            '\\' => escape(chars, out)?,
            '-' if out.len() > start && !out.ends_with('-') && chars.peek() != Some(&']') => {
                out.push('-');
            }
            special @ ('-' | '&' | '~' | ':') => out.push_str(&hex(special.into())),
            other => out.push(other),
        }
    }
}

fn hex(code: u32) -> String {
    format!(r"\x{{{code:X}}}")
}

/// After a backslash, inside a class or outside.
fn escape(chars: &mut Peekable<Chars>, out: &mut String) -> Rewritten {
    let c = chars.next().ok_or("it ends with a backslash")?;
    let not = if c.is_ascii_uppercase() { "^" } else { "" };
    out.push_str(&match c {
        'n' | 'r' | 't' | 'd' | 'D' => format!(r"\{c}"),
        's' | 'S' => format!(r"[{not} \t\n\r]"),
        'w' | 'W' => format!(r"[{not}\p{{L}}\p{{M}}\p{{N}}\p{{S}}]"),
        'i' | 'I' => format!(r"[{not}\p{{L}}_:]"),
        'c' | 'C' => format!(r"[{not}\p{{L}}\p{{M}}\p{{Nd}}_:.\x2D]"),
        'p' | 'P' => {
            chars.next_if_eq(&'{').ok_or(r"\p takes a name in braces")?;
            let in_name = |c: &char| c.is_ascii_alphanumeric() || *c == '-';
            let name: String = std::iter::from_fn(|| chars.next_if(in_name)).collect();
            chars.next_if_eq(&'}').ok_or(r"\p takes a name in braces")?;
            match BLOCKS.iter().find(|(block, ..)| name.strip_prefix("Is") == Some(block)) {
                Some((_, first, last)) => format!("[{not}{}-{}]", hex(*first), hex(*last)),
                None if name.len() <= 2 => format!(r"\{c}{{{name}}}"),
                None => return Err("it names an unknown category or block"),
            }
        }
        _ if c.is_ascii_punctuation() => hex(c.into()),
        _ => return Err("it has an unknown escape"),
    });
    Ok(())
}
