//! A citation as the steps that lead to a provision, outermost first.
//!
//! `point (b) of Article 5(1)` and `art. 5 ust. 1 lit. b` both give `5`, `1`, `b`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{
    numerals::{self, RAISED_DIGITS},
    pattern,
    roman::from_roman,
    vocabulary::{self, Level, List, Word},
};

const MAX_STEPS: usize = 24;

/// How a step is joined to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    /// It starts a number of its own, as the `1` of `Article 5 paragraph 1`.
    Space,
    /// The `1` of `5.1`.
    Stop,
    /// The `1` of `5(1)`.
    Bracket,
    /// It is a title or a defined term, and no number.
    Name,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// A number as written, or a name. Empty in `the Schedule`.
    pub text: String,
    /// The word that announces it.
    pub word: Option<&'static Word>,
    pub joint: Joint,
}

impl Step {
    pub fn level(&self) -> Option<Level> {
        self.word.map(|word| word.level)
    }

    /// Whether it is a Chinese 款, a paragraph that is only ever counted.
    pub fn is_never_printed(&self) -> bool {
        self.word.is_some_and(|word| word.name == "款")
    }

    /// Equal for `02` and `2`, `2-bis` and `2bis`, `1er` and `1`.
    pub fn key(&self) -> String {
        number_key(&self.text)
    }
}

pub fn number_key(number: &str) -> String {
    static NOISE: LazyLock<Regex> = pattern!(r"(^|\P{N})0+(\p{N})|-(\p{L})|(\p{L})-|[º°ª΄'ʹ]");
    // `ç` is not `c`, but `Ά` is `α`.
    let folded = match numerals::han(number) {
        Some(value) => value.to_string(),
        None if numerals::accented(number).is_some() => number.to_lowercase(),
        None => vocabulary::fold(number),
    };
    let key = match folded.bytes().all(|byte| byte.is_ascii_alphanumeric() && byte != b'0') {
        true => folded,
        false => NOISE.replace_all(&folded, "$1$2$3$4").replace("-0", "-"),
    };
    if key == "1er" { "1".into() } else { key }
}

/// One provision, or the first and last of a range.
#[derive(Clone, Debug)]
pub struct Citation {
    pub steps: Vec<Step>,
    /// What stands for the last of `steps` at the range's other end: the `(3)` of `5(1) to (3)`.
    pub until: Vec<Step>,
}

impl Citation {
    /// Each way to understand the part of a citation that follows or precedes its source.
    pub fn readings(typed: &str) -> Vec<Self> {
        static DASH: LazyLock<Regex> = pattern!(r"([\p{N})])\s*[-–—]+\s*([\p{N}(])");
        let text = spelled_out(typed);
        let name =
            Step { text: typed.trim_matches([',', ' ']).into(), word: None, joint: Joint::Name };
        // `61-1` is an article in one code, and `5-7` a range in another.
        let ranged = DASH.find_iter(&text).count();
        let ranges = DASH.captures_iter(&text).filter(|_| ranged <= 3).map(|found| {
            format!(
                "{} to {}",
                &text[..found.get(1).map_or(0, |it| it.end())],
                &text[found.get(2).map_or(0, |it| it.start())..]
            )
        });
        let mut readings = Vec::from_iter(Self::parse(&text.replace(['–', '—'], "-")));
        readings.extend(ranges.filter_map(|text| Self::parse(&text)));
        // Turkish writes `2/1-a` for 2(1)(a).
        readings.extend(text.contains('/').then(|| Self::parse(&text.replace('-', " "))).flatten());
        readings.push(Self { steps: vec![name], until: Vec::new() });
        readings
    }

    /// The first step of `typed`, if a word for a provision announces it.
    pub fn announced(typed: &str) -> Option<Step> {
        let first = Self::parse(&spelled_out(typed))?.steps.into_iter().next()?;
        matches!(first.level(), Some(Level::Article | Level::Section)).then_some(first)
    }

    /// Whether it is made of numbers and of names in quotes, with no word that is unknown.
    pub fn is_understood(typed: &str) -> bool {
        static QUOTED: LazyLock<Regex> = pattern!(r#"["“«„‘'][^"“”«»„]+["”»“’']"#);
        let rest = QUOTED.replace_all(typed, "(1)");
        let mut readings = Self::readings(&rest).into_iter();
        readings.any(|it| it.steps.iter().chain(&it.until).all(|step| step.joint != Joint::Name))
    }

    fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser::default();
        parser.read(text)?;
        let until = parser.until.map_or(Vec::new(), |at| {
            let (whole, from) = at;
            parser.wholes[whole].split_off(from)
        });
        let mut parts: Vec<Vec<Step>> = Vec::new();
        // `point (b) of Article 5` names the whole last.
        for whole in parser.wholes.into_iter().rev() {
            let mut own: Vec<Vec<Step>> = Vec::new();
            for step in whole {
                match own.last_mut() {
                    Some(part) if step.word.is_none() => part.push(step),
                    _ => own.push(vec![step]),
                }
            }
            // So do `paragraph 2, Article 5` and `para 3, Schedule 1`.
            let level = |part: Option<&Vec<Step>>| part.and_then(|part| part[0].level());
            let is_inside_out =
                level(own.first()).zip(level(own.last())).is_some_and(|(first, last)| {
                    first > last
                        && (last == Level::Annex
                            || first > Level::Section && last <= Level::Section)
                });
            if is_inside_out {
                own.reverse();
            }
            parts.extend(own);
        }
        let steps = parts.concat();
        (!steps.is_empty() && steps.len() + until.len() <= MAX_STEPS)
            .then_some(Self { steps, until })
    }
}

/// `typed` in plain characters, with `第二条の三` as `条 2-3` and `21¹` as `21^1`.
fn spelled_out(typed: &str) -> String {
    static EASTERN: LazyLock<Regex> = pattern!(
        r"第? ?\(?([0-9]+|[〇零一二三四五六七八九十百千]+)\)? ?([条條章节節编編款项項号])((?:[の之][0-9一二三四五六七八九十]+)*)"
    );
    static RAISED: LazyLock<Regex> = pattern!("[⁰¹²³⁴-⁹]+");
    let text = String::from_iter(typed.chars().map(numerals::plain)).replace(['[', ']'], " ");
    if text.is_ascii() {
        return text;
    }
    let figure = |digits: &str| numerals::han(digits).map_or(digits.into(), |it| it.to_string());
    let text = EASTERN.replace_all(&text, |found: &Captures| {
        let steps = [&found[1]].into_iter().chain(found[3].split(['の', '之']).skip(1));
        format!(" {} {} ", &found[2], Vec::from_iter(steps.map(figure)).join("-"))
    });
    match text.contains(RAISED_DIGITS) {
        true => RAISED
            .replace_all(&text, |it: &Captures| format!("^{}", numerals::lowered(&it[0])))
            .into(),
        false => text.into(),
    }
}

/// Whether a word could be a provision's number: `5`, `AC-2`, `b`, `aa`, `IV`, `C.3.c`.
pub fn is_number(word: &str) -> bool {
    let is_lettered = |part: &str| {
        let stem = part.trim_end_matches(['΄', '\'', 'ʹ']);
        let numeral = stem.trim_end_matches(|ch: char| !"IVXLC".contains(ch));
        let suffix = stem[numeral.len()..].trim_start_matches('-');
        numerals::letter(stem).or(from_roman(stem)).or(numerals::han(stem)).is_some()
            || numerals::accented(stem).is_some()
            || stem.len() == 2 && stem.as_bytes()[0] == stem.as_bytes()[1]
            || from_roman(numeral)
                .and(numerals::latin(suffix).or(numerals::letter(suffix)))
                .is_some()
    };
    word.contains(|ch: char| ch.is_ascii_digit()) || word.split('.').all(is_lettered)
}

#[derive(Default)]
struct Parser {
    /// The steps between one `of` and the next.
    wholes: Vec<Vec<Step>>,
    /// A word that waits for its number.
    word: Option<&'static Word>,
    /// The whole and the step at which a range's other end starts.
    until: Option<(usize, usize)>,
    /// Whether the last step is a number that the word after it may announce, and if it is spelled.
    open_number: Option<bool>,
}

impl Parser {
    fn steps(&mut self) -> &mut Vec<Step> {
        if self.wholes.is_empty() {
            self.wholes.push(Vec::new());
        }
        self.wholes.last_mut().expect("there is one")
    }

    fn push(&mut self, text: &str, joint: Joint) {
        let word = self.word.take();
        self.steps().push(Step { text: text.into(), word, joint });
    }

    /// Ends a word that no number follows. Only a group can do without: `the Schedule`.
    fn settle(&mut self) -> Option<()> {
        match self.word {
            Some(word) if word.level.is_group() => self.push("", Joint::Space),
            Some(_) => return None,
            None => {}
        }
        Some(())
    }

    fn read(&mut self, text: &str) -> Option<()> {
        static TOKEN: LazyLock<Regex> = pattern!(
            r#"(?x)^[\s.:;)/]*(?: (?<comma>[,،、]) | ["“«„‘'](?<quoted>[^"“”«»„]+)["”»“’']
               | \(\s*(?<bracketed>[\p{L}\p{N}.^\-]{1,12})\s*\) | (?<sign>§+|¶+)(?::\p{L}+)?
               | (?<word>(?i:success\x20criterion)|[^\s,،、;()§¶"“”«»„/]+) | $ )"#
        );
        let mut rest = text;
        // Where a name would start, so that it keeps its `The`.
        let mut name_start = None;
        while !rest.is_empty() {
            let Some(token) = TOKEN.captures(rest) else { return self.name(rest) };
            let start = name_start.take().unwrap_or(rest);
            let open_number = self.open_number.take();
            let whole = rest;
            rest = &rest[token[0].len()..];
            if token.name("comma").is_some() {
                self.settle()?;
            } else if let Some(name) = token.name("quoted") {
                self.push(name.as_str(), Joint::Name);
            } else if let Some(number) = token.name("bracketed") {
                self.open_number = self.word.is_none().then_some(false);
                self.push(number.as_str(), Joint::Bracket);
            } else if let Some(found) = token.name("sign").or(token.name("word")) {
                let (word, glued) = split_word(found.as_str());
                rest = &whole[found.end() - glued.len()..];
                rest = if token.name("sign").is_some() { &whole[token[0].len()..] } else { rest };
                if self.word.is_none()
                    && List::The.has(word)
                    && rest.len() > 1
                    && (!is_number(word) || !glued.is_empty())
                {
                    name_start = Some(start);
                } else if self.take_word(word, rest, open_number).is_none() {
                    return self.name(start);
                }
            }
        }
        self.settle()
    }

    /// Takes a word that is followed by `rest`. None if it is no part of a number.
    fn take_word(&mut self, word: &str, rest: &str, open_number: Option<bool>) -> Option<()> {
        let next = rest.trim_start_matches(['.', ' ']);
        let is_last = next.is_empty() || rest.starts_with([')', '(', ',']);
        let figure_follows = next.starts_with(|ch: char| ch.is_ascii_digit());
        // The letter of Swedish `2 a §` is part of the number.
        if open_number == Some(false) && next.starts_with('§') && numerals::letter(word).is_some()
        {
            self.open_number = open_number;
            self.steps().last_mut()?.text += word;
            return Some(());
        }
        // The `c` of `art. 62, c. 5` is a word, but that of `lit. c` a number.
        let is_a_number = is_number(word)
            && (self.word.is_some()
                || is_last
                || word.starts_with(char::is_uppercase) && !self.wholes.is_empty());
        let has_steps = !self.steps().is_empty();
        if let Some(known) = vocabulary::word(word).filter(|_| !is_a_number) {
            let is_first = self.wholes.len() == 1
                && self.steps().iter().skip(1).all(|it| it.joint == Joint::Stop);
            // The `§` of `5(1) § 2` and the `Nr.` of `5(1) Nr. 2` come before their numbers.
            let is_after_bracket = self.steps().last().is_some_and(|it| it.joint == Joint::Bracket);
            let follows = known.follows_number
                && !(is_after_bracket && figure_follows)
                && (!is_first || known.level <= Level::Section);
            match open_number {
                Some(is_spelled) if is_spelled || follows || next.is_empty() => {
                    self.steps().iter_mut().rfind(|it| it.joint != Joint::Stop)?.word = Some(known);
                }
                // `Schedule No. 2`.
                _ if self.word.is_some()
                    && known.level == Level::Point
                    && figure_follows
                    && !self.word?.level.is_group()
                    || matches!(word.to_lowercase().as_str(), "no" | "nr")
                        && self.word.is_some() => {}
                _ => {
                    self.settle()?;
                    self.word = Some(known);
                }
            }
        } else if has_steps && !is_a_number && List::To.has(word) && (word != "a" || figure_follows)
        {
            self.until = Some((self.wholes.len() - 1, self.steps().len()));
        } else if (has_steps || self.word.is_some()) && !is_a_number && List::Of.has(word) {
            self.settle()?;
            self.wholes.push(Vec::new());
        } else if numerals::latin(word).is_some() && self.word.is_none() {
            self.steps().last_mut()?.text += word;
        } else if is_number(word) {
            for (at, part) in word.split('.').filter(|part| !part.is_empty()).enumerate() {
                let is_announced = self.word.is_some();
                self.push(part, if at == 0 { Joint::Space } else { Joint::Stop });
                self.open_number = self.open_number.or((at == 0 && !is_announced).then_some(false));
            }
        } else {
            let value = vocabulary::ordinal(word).or(List::Sole.has(word).then_some(1))?;
            self.open_number = self.word.is_none().then_some(true);
            self.push(&value.to_string(), Joint::Space);
        }
        Some(())
    }

    /// Takes `text` for a title, up to any numbers at its end: `Mission (2)`, `Fees, para 3`.
    fn name(&mut self, text: &str) -> Option<()> {
        let numbers = |at: usize| {
            let citation = Citation::parse(&text[at..]).filter(|it| it.until.is_empty())?;
            citation.steps.iter().all(|it| it.joint != Joint::Name).then_some((at, citation.steps))
        };
        // Only the last few places are tried, since each try may come here again.
        let last = text.rmatch_indices(['(', ',']).map(|(at, _)| at).filter(|at| *at > 0).take(3);
        let short = Vec::from_iter(last.filter(|at| text.len() - at < 32));
        let (end, after) =
            short.into_iter().rev().find_map(numbers).unwrap_or((text.len(), Vec::new()));
        self.push(text[..end].trim_matches([' ', ',', '.']), Joint::Name);
        self.steps().extend(after);
        Some(())
    }
}

/// A word without its final stop, and any number that is written against it, as in `art.5` and `s17`.
fn split_word(word: &str) -> (&str, &str) {
    let letters = word.find(|ch: char| !ch.is_alphabetic()).unwrap_or(word.len());
    let (head, tail) = word.split_at(letters);
    let is_elided = tail.starts_with(['\'', '’']) && (List::The.has(head) || List::Of.has(head));
    let is_glued = tail.trim_start_matches('.').starts_with(|ch: char| ch.is_ascii_digit())
        && (head.chars().count() > 1 && head != head.to_uppercase() || head == "s")
        && vocabulary::word(head).is_some();
    match () {
        _ if is_elided && tail.len() > 3 => (head, tail.trim_start_matches(['\'', '’'])),
        _ if is_glued => (head, tail),
        _ => (word.trim_end_matches(['.', ':']), ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(steps: &[Step]) -> String {
        let step = |it: &Step| match it.word.filter(|word| word.level.is_group()) {
            Some(word) => format!("{}:{}", word.name, it.text),
            None => it.text.clone(),
        };
        Vec::from_iter(steps.iter().map(step)).join("|")
    }

    #[test]
    fn citations_come_to_their_steps_outermost_first() {
        for (typed, steps) in [
            ("Sch 1 para 1(2)", "schedule:1|1|2"),
            ("point (b) of Article 5(1)", "5|1|b"),
            ("paragraph 2, Article 5", "5|2"),
            ("Article II, Section 2.01", "II|2|01"),
            ("Annex III point 5(b)", "annex:III|5|b"),
            ("art. 10 ust. 4 pkt 2", "10|4|2"),
            ("artículo 31, numeral 20", "31|20"),
            ("art. 62, c. 2-bis, lett. c)", "62|2-bis|c"),
            ("§ 1.5 \"Call Back\"", "1|5|Call Back"),
            ("First Schedule, para 9", "schedule:1|9"),
            ("10 §:n 2 momentti", "10|2"),
            ("artikel 5, tweede lid, onder a", "5|2|a"),
            ("alinéa 2 de l'article 5 bis", "5bis|2"),
            ("第二条の三第1項", "2-3|1"),
            ("art. 21¹ § 2", "21^1|2"),
            ("The Fees, Taxes and Dues (2)", "The Fees, Taxes and Dues|2"),
        ] {
            assert_eq!(shown(&Citation::readings(typed)[0].steps), steps, "{typed}");
        }
    }

    #[test]
    fn ranges_have_two_ends() {
        for typed in ["Articles 5(1) to (3)", "§§ 5(1)–(3)"] {
            let range =
                Citation::readings(typed).into_iter().find(|it| !it.until.is_empty()).unwrap();
            assert_eq!((shown(&range.steps), shown(&range.until)), ("5|1".into(), "3".into()));
        }
        assert!(Citation::is_understood("s 4 \"data user\""));
        assert!(!Citation::is_understood("the bit about fees"));
    }
}
