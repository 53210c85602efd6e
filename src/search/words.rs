//! Finding words, codes and signs in text. Any change here moves scores, and needs a new `AnalyserVersion`.

use std::{ops::Range, sync::LazyLock};

use foldhash::HashSet;
use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::model::typography::is_dash;

/// Longer words, such as encoded keys, are cut to this many characters.
const MAX_WORD_CHARS: usize = 64;
/// A longer run of joined words is a path or a table, not a citation.
const MAX_CODE_WORDS: usize = 10;

/// Scripts written without spaces get a term for each character.
fn stands_alone(ch: char) -> bool {
    matches!(ch, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{2ffff}')
}

/// Where each word lies in `text`. The `s` of a possessive is no word.
pub fn words(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut words, mut at) = (text.as_bytes(), Vec::with_capacity(text.len() / 4), 0);
    let joins = |ch: &char| {
        (ch.is_alphanumeric() || is_combining_mark(*ch) || *ch == '\u{ad}') && !stands_alone(*ch)
    };
    while let Some(first) = text[at..].chars().next() {
        let start = at;
        at += first.len_utf8();
        if !first.is_alphanumeric() {
            continue;
        }
        while !stands_alone(first) {
            at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            match text[at..].chars().next().filter(|ch| !ch.is_ascii() && joins(ch)) {
                Some(ch) => at += ch.len_utf8(),
                None => break,
            }
        }
        let owner = || text[..start].strip_suffix(['\'', '’']);
        if !(matches!(bytes[start..at], [b's' | b'S'])
            && owner().is_some_and(|owner| owner.ends_with(char::is_alphanumeric)))
        {
            words.push(start..at);
        }
    }
    words
}

/// A word in lower case, without accents. It is never empty, and holds no white space.
pub fn plain(word: &str) -> String {
    if word.is_ascii() {
        return word[..word.len().min(MAX_WORD_CHARS)].to_ascii_lowercase();
    }
    let kept = |ch: &char| !matches!(ch, '\u{300}'..='\u{36f}' | '\u{ad}') && !ch.is_whitespace();
    let letters = word.nfkd().filter(kept).flat_map(char::to_lowercase).take(MAX_WORD_CHARS);
    let plain = String::from_iter(letters).replace('ß', "ss").replace('œ', "oe").replace('æ', "ae");
    if plain.is_empty() { "_".into() } else { plain }
}

/// Like [`plain`], and without the vowel marks and hamza of Arabic and Hebrew.
pub fn plainer(word: &str) -> String {
    let plain = plain(word);
    if plain.is_ascii() {
        return plain;
    }
    let folded = plain.chars().filter_map(|ch| match ch {
        '\u{591}'..='\u{5c7}'
        | '\u{610}'..='\u{61a}'
        | '\u{640}'
        | '\u{64b}'..='\u{65f}'
        | '\u{670}'
        | '\u{6d6}'..='\u{6ed}' => None,
        'ى' => Some('ي'),
        'ٱ' => Some('ا'),
        'ς' => Some('σ'),
        'ı' => Some('i'),
        'ø' => Some('o'),
        'ł' => Some('l'),
        '٠'..='٩' => char::from_digit(ch as u32 - '٠' as u32, 10),
        _ => Some(ch),
    });
    Some(String::from_iter(folded)).filter(|it| !it.is_empty()).unwrap_or(plain)
}

pub fn is_hangul(ch: char) -> bool {
    matches!(ch, '\u{ac00}'..='\u{d7a3}')
}

/// Like [`words`], with Thai, Lao, Khmer and Burmese broken by a dictionary. Korean joins particles
/// to its nouns, so each pair of its syllables is a word, and these overlap.
pub fn finer_words(text: &str) -> Vec<Range<usize>> {
    static SEGMENTER: LazyLock<WordSegmenterBorrowed> =
        LazyLock::new(|| WordSegmenter::new_dictionary(Default::default()));
    let is_unspaced = |ch| matches!(ch, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}');
    let whole = words(text);
    if text.is_ascii() {
        return whole;
    }
    let mut finer = Vec::with_capacity(whole.len());
    for range in whole {
        let word = &text[range.clone()];
        let start = range.start;
        if word.contains(is_unspaced) {
            let breaks = Vec::from_iter(SEGMENTER.segment_str(word));
            finer.extend(breaks.windows(2).map(|pair| start + pair[0]..start + pair[1]));
        } else if word.contains(is_hangul) {
            let letters = Vec::from_iter(word.char_indices());
            for run in letters.chunk_by(|one, next| is_hangul(one.1) == is_hangul(next.1)) {
                let width = if is_hangul(run[0].1) { run.len().min(2) } else { run.len() };
                let span = |part: &[(usize, char)]| {
                    start + part[0].0..start + part[width - 1].0 + part[width - 1].1.len_utf8()
                };
                finer.extend(run.windows(width).map(span));
            }
        } else {
            finer.push(range);
        }
    }
    finer
}

/// What lies between two words. Nothing, if they overlap.
pub fn gap<'a>(text: &'a str, one: &Range<usize>, next: &Range<usize>) -> &'a str {
    text.get(one.end..next.start).unwrap_or_default()
}

pub const ENGLISH_JOINING: &str = "a an the of and to in for on or by with as at from is are be been that this these those it its their any such";

/// Whether a plain word only joins others. "Period of validity" has the pair "period validity".
pub fn is_joining(plain: &str) -> bool {
    static JOINING: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let others = "le la les l d de du des et un une au aux der die das und den dem von zu el los las del y en \
            o os da do dos e di il della dei het een van";
        ENGLISH_JOINING.split(' ').chain(others.split(' ')).collect()
    });
    JOINING.contains(plain)
}

const SIGNS: [char; 8] = ['§', '¶', '$', '€', '£', '¥', '%', '‰'];

/// A term for each number with its sign: `§ 1983` gives `§1983`, and `5.5 %` gives `5.5%`.
pub fn signed(text: &str, words: &[Range<usize>]) -> Vec<String> {
    let mut terms = Vec::new();
    let is_number = |word: &Range<usize>| text.as_bytes()[word.start].is_ascii_digit();
    let runs = words.chunk_by(|one, next| {
        is_number(one) && is_number(next) && matches!(gap(text, one, next), "." | ",")
    });
    for run in runs.filter(|run| is_number(&run[0]) && run.len() <= MAX_CODE_WORDS) {
        let span = run[0].start..run[run.len() - 1].end;
        let before =
            text[..span.start].trim_end().chars().next_back().filter(|it| SIGNS[..6].contains(it));
        let after =
            text[span.end..].trim_start().chars().next().filter(|it| SIGNS[6..].contains(it));
        terms.extend(before.map(|sign| format!("{sign}{}", plainer(&text[span.clone()]))));
        terms.extend(after.map(|sign| format!("{}{sign}", plainer(&text[span]))));
    }
    terms
}

/// The plain words and the signs of a text, in order, as a quotation must have them.
pub fn exact(text: &str) -> Vec<String> {
    let mut tokens = Vec::new();
    let mut done = 0;
    for word in finer_words(text).into_iter().chain(std::iter::once(text.len()..text.len())) {
        let between = text.get(done..word.start).unwrap_or_default();
        tokens.extend(between.chars().filter(|it| SIGNS.contains(it)).map(String::from));
        done = word.end;
        tokens.extend((!word.is_empty()).then(|| plainer(&text[word])));
    }
    tokens
}

/// Where each code lies: words joined by marks, with a digit among them, such as `AC-2(1)`.
pub fn codes<'a>(
    text: &'a str,
    words: &'a [Range<usize>],
) -> impl Iterator<Item = &'a [Range<usize>]> {
    let runs = words.chunk_by(move |one, next| {
        let gap = gap(text, one, next);
        gap != " "
            && (matches!(gap, "." | "/" | "(" | ")(" | ").") || gap.parse().is_ok_and(is_dash))
    });
    runs.filter(move |run| {
        let has_digit =
            |word: &Range<usize>| text[word.clone()].bytes().any(|it| it.is_ascii_digit());
        (2..=MAX_CODE_WORDS).contains(&run.len()) && run.iter().any(has_digit)
    })
}

/// The term of a whole code: `AC-02(1)` gives `ac.2.1`.
pub fn code_term(text: &str, code: &[Range<usize>]) -> String {
    let parts = code.iter().map(|word| {
        let plain = plain(&text[word.clone()]);
        // The zeros of `0.05` count; those of `AC-02` are padding.
        match plain.trim_start_matches('0') {
            rest if rest.is_empty() || text[..word.start].ends_with('.') => plain,
            rest => rest.into(),
        }
    });
    Vec::from_iter(parts).join(".")
}
