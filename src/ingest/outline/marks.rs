//! Every way to read the start of a line as a number. Which one is meant is for `fit` to say.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{
    numerals::{self, LETTERS, Numeral, RAISED_DIGITS},
    pattern,
    roman::from_roman,
    typography::is_dash,
    vocabulary::{self, Level, Word},
};

/// No mark is longer, with the spaces and dashes after it.
const MAX_MARK_CHARS: usize = 64;

/// What a list counts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    Digits,
    Letters,
    Roman,
}

/// What sets a list's marker off from its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Punctuation {
    /// `1.`
    Stop,
    /// `(1)`
    Brackets,
    /// `[1]`
    Square,
    /// `1)`
    Bracket,
    /// `1°`
    Degree,
    /// `¹`
    Raised,
    /// `1`, `I -`
    Bare,
}

/// How a list writes its markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Style {
    pub counter: Counter,
    pub upper: bool,
    pub punctuation: Punctuation,
}

impl Style {
    /// Whether it is written as sections are, `1.` or `B.`, and not only as items are.
    pub fn suits_sections(self) -> bool {
        matches!(self.punctuation, Punctuation::Stop | Punctuation::Bare)
            && (self.upper || self.counter == Counter::Digits)
    }
}

/// A family of marks whose members can be siblings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Series {
    /// `Chapter IV`, `Article 5`, `6 §`.
    Worded(&'static str, Level),
    /// `4.2.1`, `A.1`, `Section 2.01`.
    Decimal,
    /// `AC-2`.
    Code,
    /// `(a)`, `1.`, `IV.`.
    Marker(Style),
}

/// One reading of a number at the start of some text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub series: Series,
    /// As it goes into an id.
    pub value: String,
    /// Its place in a sequence: `4.2` is `[4, 2]`, `12a` is `[12, 1]` and `(c)` is `[3]`.
    pub place: Vec<u32>,
    /// True if a word or sign announces it.
    pub announced: bool,
    /// True if a stop, colon, dash or bracket sets it off from the words.
    pub set_off: bool,
    /// The byte at which the words start.
    pub end: usize,
}

impl Mark {
    /// Every reading of the start of `text`, the likeliest first.
    pub fn readings(text: &str) -> Vec<Self> {
        let head = String::from_iter(text.chars().take(MAX_MARK_CHARS).map(numerals::plain));
        let skipped = amendment_sign(&head);
        let start = &head[skipped..];
        let mut marks = worded(start);
        marks.extend(number_first(start));
        marks.extend(spelled(start));
        marks.extend(eastern(start));
        marks.extend(decimal(start));
        marks.extend(markers(start));
        marks.extend(code(start));
        for mark in &mut marks {
            // `head` has a character for each of `text`, though not always of the same width.
            let count = head[..skipped + mark.end].chars().count();
            mark.end = text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
        }
        marks
    }

    /// The likeliest reading of the start of `text`.
    pub fn opening(text: &str) -> Option<Self> {
        Self::readings(text).into_iter().next()
    }

    /// The mark that is all of `text`.
    pub fn whole(text: &str) -> Option<Self> {
        Self::readings(text).into_iter().find(|mark| mark.end == text.len())
    }

    /// Completes a mark that runs to byte `at`, unless it is only the start of something longer.
    fn ending(
        series: Series,
        value: String,
        place: Vec<u32>,
        text: &str,
        at: usize,
    ) -> Option<Self> {
        let after = &text[at..];
        let is_signed = |ch: char| matches!(ch, '.' | ':' | '·' | '、') || is_dash(ch);
        let closed = after.strip_prefix(')').unwrap_or(after);
        let stopped = closed.strip_prefix(is_signed).unwrap_or(closed);
        let spaced = stopped.trim_start();
        let undashed = spaced.trim_start_matches(|ch| is_dash(ch) || matches!(ch, ':' | '.'));
        // A dash against a digit is a minus sign or a range.
        let is_negative = undashed.starts_with(|ch: char| ch.is_ascii_digit());
        let words = if is_negative { spaced } else { undashed.trim_start() };
        let gap = &after[..after.len() - words.len()];
        let set_off = !gap.trim().is_empty();
        let is_glued = !gap.contains(' ') && !words.is_empty();
        let may_touch = match words.chars().next() {
            Some('(') => true,
            Some(ch) if ch.is_numeric() || ch.is_lowercase() => false,
            // `Rule 5-Year` is one word, `Art. 3.Text` has lost a space.
            _ => set_off && gap != "-",
        };
        let end = text.len() - words.len();
        (!is_glued || may_touch).then_some(Self {
            series,
            value,
            place,
            announced: false,
            set_off,
            end,
        })
    }

    pub fn style(&self) -> Option<Style> {
        match self.series {
            Series::Marker(style) => Some(style),
            _ => None,
        }
    }

    pub fn level(&self) -> Option<Level> {
        match self.series {
            Series::Worded(_, level) => Some(level),
            _ => None,
        }
    }

    pub fn is_annex(&self) -> bool {
        self.level() == Some(Level::Annex)
    }

    pub fn is_first(&self) -> bool {
        self.place == [1]
    }

    /// The place that its subdivisions start with: `B.1` and `B1.1` lie in `Appendix B`.
    pub fn stems(&self) -> impl Iterator<Item = Vec<u32>> {
        let letter = numerals::letter(&self.value).map(|place| vec![LETTERS + place]);
        let is_letter = letter.as_ref().is_some_and(|it| it[0] == LETTERS + self.place[0]);
        letter.into_iter().chain((!is_letter).then(|| self.place.clone()))
    }

    /// What is left of its place beneath `outer`, if it is `4.2.1` and `outer` is `4.2` or `4`.
    pub fn beneath(&self, outer: &Self) -> Option<&[u32]> {
        let may_extend = self.series == Series::Decimal
            && outer.series != Series::Code
            && outer.style().is_none_or(|style| style.upper || style.counter == Counter::Digits);
        // `4.2A` is inserted after `4.2`.
        let is_inserted = || {
            self.value
                .strip_prefix(&outer.value)
                .is_some_and(|it| it.starts_with(char::is_alphabetic))
        };
        if !may_extend || self.place.len() <= outer.place.len() || is_inserted() {
            return None;
        }
        outer
            .stems()
            .find(|stem| self.place.starts_with(stem))
            .map(|stem| &self.place[stem.len()..])
    }

    /// The letters of a code: the `AC` of `AC-2`.
    pub fn prefix(&self) -> &str {
        let is_code = self.series == Series::Code;
        self.value.split(|ch: char| ch.is_ascii_digit()).next().filter(|_| is_code).unwrap_or("")
    }
}

/// How many numbers are missing between two places. None if `next` does not come later.
pub fn gap(last: &[u32], next: &[u32]) -> Option<u32> {
    let shared = last.iter().zip(next).take_while(|(one, other)| one == other).count();
    let (&moved, opened) = next[shared..].split_first()?;
    let skipped = match last.get(shared) {
        Some(&before) if before < LETTERS && moved > LETTERS => moved - LETTERS - 1,
        Some(&before) => moved.checked_sub(before)? - 1,
        None => (moved % LETTERS).saturating_sub(1),
    };
    // A code may number each of its parts from 101.
    let unopened = |part: &u32| if part % 100 == 1 { 0 } else { part.saturating_sub(1) };
    Some(opened.iter().map(unopened).fold(skipped, u32::saturating_add))
}

/// The length of the sign with which a consolidation opens inserted words: `²[`, `[¹ `, `*`.
fn amendment_sign(text: &str) -> usize {
    static SIGN: LazyLock<Regex> =
        pattern!(r"^(?:[⁰¹²³⁴-⁹]{1,3} ?\[|\^?[0-9]{1,3}\[|\[[⁰¹²³⁴-⁹]{1,3} |\[F[0-9]{1,4} ?|\*)");
    let is_wrapped = text.starts_with("[(") || text.starts_with("[Art") || text.starts_with("[§");
    SIGN.find(text).map_or(usize::from(is_wrapped), |sign| sign.end())
}

fn announced(word: &'static Word, numeral: Numeral, text: &str, at: usize) -> Option<Mark> {
    let is_provision = matches!(word.level, Level::Article | Level::Section);
    let mut place = numeral.place;
    let series = if is_provision && numeral.value.contains('.') {
        place.pop_if(|last| *last == 0);
        Series::Decimal
    } else {
        Series::Worded(&word.name, word.level)
    };
    Some(Mark { announced: true, ..Mark::ending(series, numeral.value, place, text, at)? })
}

fn heading_word(spelling: &str) -> Option<&'static Word> {
    let word = vocabulary::word(spelling)?;
    (word.is_printed && !matches!(word.level, Level::Table | Level::Figure)).then_some(word)
}

/// `Article 5`, `§ 7`, `SECTION B)`, and `SCHEDULE` alone.
fn worded(text: &str) -> Vec<Mark> {
    static WORD: LazyLock<Regex> = pattern!(
        r"^(?:(?i:the) )?(§|(?i:success criterion)|[\p{L}\p{M}]{2,16}(?:-\p{L}{3,8}\b)?)[.§\-]? *(?:(?i:no?\.|n[º°]|nr\.?|№) *)?"
    );
    let Some(found) = WORD.captures(text) else { return Vec::new() };
    let Some(word) = heading_word(&found[1]) else { return Vec::new() };
    let start = found[0].len();
    if start == text.len() && word.level == Level::Annex {
        let sole = Numeral { value: String::new(), place: vec![1], length: 0 };
        return Vec::from_iter(announced(word, sole, text, start));
    }
    let mark = |numeral: Numeral| {
        let end = start + numeral.length;
        announced(word, numeral, text, end)
    };
    let mut marks = Vec::from_iter(Numeral::readings(&text[start..]).into_iter().filter_map(mark));
    // Arabic puts the number in brackets.
    if let Some((inner, _)) = text[start..].strip_prefix('(').and_then(|it| it.split_once(')')) {
        let whole =
            Numeral::readings(inner.trim()).into_iter().find(|it| it.length == inner.trim().len());
        marks.extend(
            whole.and_then(|numeral| announced(word, numeral, text, start + 1 + inner.len())),
        );
    }
    marks
}

/// `6 §`, `1. Kapitel`, `FIRST SCHEDULE`, `IV. peatükk`.
fn number_first(text: &str) -> Option<Mark> {
    static WORD: LazyLock<Regex> = pattern!(r"^\.? ?(§|[\p{L}\p{M}]{2,16})");
    let start = if text.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("the ")) { 4 } else { 0 };
    Numeral::readings(&text[start..]).into_iter().find_map(|numeral| {
        let at = start + numeral.length;
        let found = WORD.captures(&text[at..])?;
        let word = heading_word(&found[1]).filter(|word| word.level <= Level::Section)?;
        let is_spelled = vocabulary::ordinal(&text[start..at]).is_some();
        let mark = announced(word, numeral, text, at + found[0].len())?;
        (word.follows_number || is_spelled && word.level.is_group()).then_some(mark)
    })
}

/// `FOURTH:` and `PRIMERA.-`, which head the articles of charters and deeds.
fn spelled(text: &str) -> Option<Mark> {
    let word = text
        .split(|ch: char| !ch.is_alphabetic())
        .next()
        .filter(|it| it.len() > 3 && *it == it.to_uppercase())?;
    let value = vocabulary::ordinal(word)?;
    let numeral = Numeral { value: value.to_string(), place: vec![value], length: word.len() };
    announced(vocabulary::word("article")?, numeral, text, word.len()).filter(|mark| mark.set_off)
}

/// `第２条`, `第二十条の二`, `第三章`.
fn eastern(text: &str) -> Option<Mark> {
    static EASTERN: LazyLock<Regex> = pattern!(
        r"^第 ?([0-9]{1,5}|[〇零一二三四五六七八九十百千]{1,8}) ?(\p{Han})((?:[の之][0-9一二三四五六七八九十]{1,4})*) *"
    );
    let found = EASTERN.captures(text)?;
    let word = vocabulary::word(&found[2])?;
    let figure = |digits: &str| digits.parse().ok().or_else(|| numerals::han(digits));
    let steps = [&found[1]].into_iter().chain(found[3].split(['の', '之']).skip(1));
    let mut place: Vec<u32> = steps.map(figure).collect::<Option<_>>()?;
    let value = Vec::from_iter(place.iter().map(u32::to_string)).join("-");
    // The first article inserted after 20 is 20の2.
    place.iter_mut().skip(1).for_each(|step| *step = step.saturating_sub(1).max(1));
    let end = found[0].len();
    let set_off = found[0].ends_with(' ') || end == text.len() || text[end..].starts_with('(');
    Some(Mark {
        series: Series::Worded(&word.name, word.level),
        value,
        place,
        announced: true,
        set_off,
        end,
    })
}

/// `4.2.1`, `A.1`, `B1.5`, `V2.1`, `52.204-21`.
fn decimal(text: &str) -> Option<Mark> {
    static DECIMAL: LazyLock<Regex> = pattern!(
        r"(?x)^(?: (?<v>[Vv]) (?<short>[0-9]{1,3}(?:\.[0-9]{1,3}){0,9})
                 | (?<long> (?:[A-Z]|[IVX]{2,5}|[A-Z]?[0-9]{1,4}[A-Z]?) (?:\.[0-9]{1,5}[A-Z]{0,2}\b|\.[0-9]{1,5}){1,9}
                            (?:-[0-9]{1,3}|\.[a-z]\b|[a-z]\b)? ) )"
    );
    static NAMED: LazyLock<Regex> = pattern!(r"^\.\p{Lu}\p{Ll}{3,12}(?:$|((?:\.[0-9]{1,3})+))");
    static DATE: LazyLock<Regex> = pattern!(r"^[0-9]{1,2}\.[0-9]{1,2}\.(?:19|20)[0-9]{2}$");
    let found = DECIMAL.captures(text)?;
    let value = found.name("short").or(found.name("long"))?.as_str();
    let mut place = match value.split_once('.').filter(|(head, _)| head.len() > 1) {
        Some((head, rest)) if let Some(number) = from_roman(head) => {
            [vec![number], numerals::place(rest)].concat()
        }
        _ => numerals::place(value),
    };
    // `2.0` heads `2.1`.
    place.pop_if(|last| *last == 0);
    // A rulebook's `4.2.Guidance.1` lies beneath rule 4.2.
    let named = NAMED.captures(&text[found[0].len()..]);
    let name = named.as_ref().map_or("", |it| it.get(0).map_or("", |it| it.as_str()));
    if let Some(named) = &named {
        place.extend(
            [LETTERS + 1]
                .into_iter()
                .chain(named.get(1).map_or(Vec::new(), |it| numerals::place(it.as_str()))),
        );
    }
    let mark = Mark::ending(
        Series::Decimal,
        format!("{value}{name}"),
        place,
        text,
        found[0].len() + name.len(),
    )?;
    let is_number = !DATE.is_match(value) && !mark.place.is_empty();
    is_number.then_some(Mark { announced: found.name("v").is_some(), ..mark })
}

/// `(a)`, `1.`, `2-bis.`, `(c.1)`, `3°`, `¹`, `IV -`, `一、`, `①`.
fn markers(text: &str) -> Vec<Mark> {
    static MARKER: LazyLock<Regex> = pattern!(
        r"(?x)^(?<open>[(\[]\x20?)?
          (?<stem> [0-9]{1,4} | [⁰¹²³⁴-⁹]{1,2} | [①-⑳] | [一二三四五六七八九十]{1,3} | \p{L}{1,7} )
          (?<tail> \^[0-9]{1,2} | [\-\x20]?(?:bis|ter|quater|quinquies|sexies|septies|octies|novies|decies)\b
                 | -?[A-Za-zα-ω]{1,2}\b )?
          (?<dotted> \.[0-9]{1,2} )? [΄'ʹ]?
          (?<close> \x20?[)\]] | \.?[°º] | )"
    );
    static DATE: LazyLock<Regex> = pattern!(r"^[0-9]{1,2} \p{L}{3,12},? (?:19|20)[0-9]{2}\b");
    let Some(found) = MARKER.captures(text).filter(|_| !DATE.is_match(text)) else {
        return Vec::new();
    };
    let group = |name| found.name(name).map_or("", |it| it.as_str());
    let stem = group("stem");
    let after = &text[found[0].len()..];
    let is_circled = stem.starts_with(|ch| ('①'..='⑳').contains(&ch));
    let punctuation = match (group("open").trim(), group("close").trim()) {
        // `(¹)` opens a footnote.
        ("(", ")") if stem.starts_with(RAISED_DIGITS) => return Vec::new(),
        ("(", ")") => Punctuation::Brackets,
        ("[", "]") => Punctuation::Square,
        ("", ")") => Punctuation::Bracket,
        ("", "") if stem.starts_with(RAISED_DIGITS) || is_circled => Punctuation::Raised,
        ("", "") if after.starts_with(['.', '、']) => Punctuation::Stop,
        ("", "") => Punctuation::Bare,
        ("", close) if close != "]" => Punctuation::Degree,
        _ => return Vec::new(),
    };
    let is_closed = !matches!(punctuation, Punctuation::Stop | Punctuation::Bare);
    if !group("dotted").is_empty() && !is_closed {
        return Vec::new();
    }
    let tail = format!("{}{}", group("tail").replace(' ', "-"), group("dotted"));
    let mark = |(counter, value, mut place): (Counter, String, Vec<u32>)| {
        let upper = stem.starts_with(char::is_uppercase);
        place.extend(numerals::place(&format!("0{tail}")).into_iter().skip(1));
        let series = Series::Marker(Style { counter, upper, punctuation });
        let value = value + &tail;
        let mut mark =
            match Mark::ending(series, value.clone(), place.clone(), text, found[0].len()) {
                // A closed marker needs no space after it.
                None if is_closed
                    && after.starts_with(|ch: char| ch.is_alphabetic() || "“\"‘«".contains(ch)) =>
                {
                    Mark {
                        series,
                        value,
                        place,
                        announced: false,
                        set_off: true,
                        end: found[0].len(),
                    }
                }
                ended => ended?,
            };
        mark.set_off |= is_closed;
        // A letter with nothing to set it off is a word.
        (mark.set_off || counter == Counter::Digits || numerals::han(stem).is_some())
            .then_some(mark)
    };
    counted(stem, is_closed).into_iter().filter_map(mark).collect()
}

/// The counters that `stem` could belong to, with its value and place in each.
fn counted(stem: &str, is_closed: bool) -> Vec<(Counter, String, Vec<u32>)> {
    let circled = stem.chars().next().filter(|ch| ('①'..='⑳').contains(ch));
    let circled = circled.map(|ch| ch as u32 - '①' as u32 + 1);
    if let Some(number) = numerals::lowered(stem).parse().ok().or(circled) {
        return vec![(Counter::Digits, number.to_string(), vec![number])];
    }
    if let Some(number) = numerals::han(stem) {
        // In Japan, `一` and `１` count two lists of one article.
        return vec![(
            Counter::Roman,
            if is_closed { number.to_string() } else { stem.into() },
            vec![number],
        )];
    }
    let is_one_case = stem == stem.to_lowercase() || stem == stem.to_uppercase();
    let mut readings = Vec::new();
    let mut add = |counter, place| readings.push((counter, stem.to_string(), place));
    if let Some(place) = numerals::letter(stem) {
        add(Counter::Letters, vec![place]);
    }
    if let Some(place) = numerals::accented(stem) {
        add(Counter::Letters, place);
    }
    if let Some(place) = from_roman(stem).filter(|_| is_one_case) {
        add(Counter::Roman, vec![place]);
    }
    // Two letters are a word such as `No.` unless brackets close them or they are the same.
    let letters = numerals::place(&format!("0{stem}")).split_off(1);
    let is_doubled = letters.len() > 1 && letters.iter().all(|it| *it == letters[0]);
    if stem.is_ascii() && is_one_case && matches!(letters.len(), 2 | 3) {
        if is_doubled {
            add(Counter::Letters, vec![letters[0] + 26 * (letters.len() as u32 - 1)]);
        }
        if is_closed && stem.starts_with(char::is_lowercase) && letters.len() == 2 {
            // `(ba)` is inserted after `(b)`, or comes after `(az)`.
            add(Counter::Letters, letters.clone());
            add(Counter::Letters, vec![letters[0] * 26 + letters[1]]);
        }
    }
    let (numeral, inserted) = stem.split_at(stem.floor_char_boundary(stem.len() - 1));
    if let Some(place) =
        from_roman(numeral).filter(|_| is_closed && matches!(inserted, "a" | "b" | "A"))
    {
        add(Counter::Roman, vec![place, numerals::letter(inserted).unwrap_or(1)]);
    }
    readings
}

/// `AC-2`, `GV.OC-01`, `REQ_12`.
fn code(text: &str) -> Option<Mark> {
    static CODE: LazyLock<Regex> =
        pattern!(r"^[A-Z]{1,8}(?:[.\-_][A-Z]{1,8}){0,2}[.\-_]?([0-9]{1,5}(?:\.[0-9]{1,3}){0,5})");
    let found = CODE.captures(text)?;
    let place = numerals::place(&found[1]);
    let mark = Mark::ending(Series::Code, found[0].into(), place, text, found[0].len())?;
    decimal(text).is_none().then_some(mark)
}

/// True if `word` and `number` together are a label such as `CHAPTER ONE`.
pub fn is_label(word: &str, number: &str) -> bool {
    word.len() + number.len() < 32
        && word.chars().all(char::is_alphabetic)
        && Mark::whole(&format!("{word} {number}"))
            .is_some_and(|label| label.announced && !label.value.is_empty())
}

/// Whether a word in lower case may be part of a number, which an id spells in its own way.
#[cfg(any(test, feature = "fuzzing"))]
pub fn is_numbering(word: &str) -> bool {
    vocabulary::word(word).is_some()
        || vocabulary::ordinal(word).or(from_roman(word)).or(numerals::latin(word)).is_some()
        || matches!(word, "success" | "criterion" | "unique")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_split_from_their_words() {
        for (line, value, words) in [
            ("4.2.1. Keys", "4.2.1", "Keys"),
            ("A.1 Length", "A.1", "Length"),
            ("B1.5.5 Lights", "B1.5.5", "Lights"),
            ("Appendix A—Strength", "A", "Strength"),
            ("Art. 1er. - La loi", "1er", "La loi"),
            ("Art. 3.Text", "3", "Text"),
            ("Article L. 123-4", "L123-4", ""),
            ("Titre XI bis : Le Défenseur", "XI-bis", "Le Défenseur"),
            ("CHAPTER ONE", "1", ""),
            ("THE FIRST SCHEDULE", "1", ""),
            ("SECTION B) COVER", "B", "COVER"),
            ("§\u{a0}7 Fristen", "7", "Fristen"),
            ("6 § Yhdenvertaisuus", "6", "Yhdenvertaisuus"),
            ("2. Kapitel: Rechte", "2", "Rechte"),
            ("MADDE 5 – (1) Veri", "5", "(1) Veri"),
            ("المادة (٣)", "3", ""),
            ("第２条（上限）", "2", "（上限）"),
            ("第二十条の二　事業者", "20-2", "事業者"),
            ("2.—(1) The", "2", "(1) The"),
            ("4.1.1.(2) In", "4.1.1", "(2) In"),
            ("V2: Authentication", "2", "Authentication"),
            ("Success Criterion 2.4.11 Focus", "2.4.11", "Focus"),
            ("(iv) -5 degrees", "iv", "-5 degrees"),
            ("(c.1) is", "c.1", "is"),
            ("2-bis. Il", "2-bis", "Il"),
            ("²[(ka) the", "ka", "the"),
            ("¹ Alle", "1", "Alle"),
            ("IX - quando", "IX", "quando"),
            ("στ. Τον", "στ", "Τον"),
            ("GV.OC-01: Mission", "GV.OC-01", "Mission"),
        ] {
            let mark = Mark::opening(line).unwrap_or_else(|| panic!("{line}"));
            assert_eq!((mark.value.as_str(), &line[mark.end..]), (value, words));
        }
    }

    #[test]
    fn words_dates_and_amounts_are_not_numbers() {
        for line in [
            "13.01.2026 Meeting",
            "1,000 units",
            "10% off",
            "10:30 Coffee",
            "5–10 days",
            "e.g. this",
            "No. 5",
            "(EU) 2016/679",
            "Part of it",
            "Title In Full",
            "800-63 Guidelines",
            "A member",
        ] {
            assert_eq!(Mark::opening(line), None, "{line}");
        }
    }

    #[test]
    fn gaps_count_missing_numbers() {
        assert_eq!(gap(&[4, 2, 7], &[5, 1]), Some(0));
        assert_eq!(gap(&[4, 2], &[4, 5]), Some(2));
        assert_eq!(gap(&[9, 2], &[LETTERS + 1, 1]), Some(0));
        assert_eq!(gap(&[4, 2], &[4, 2]), None);
        assert_eq!(gap(&[4, 2], &[3, 9]), None);
    }
}
