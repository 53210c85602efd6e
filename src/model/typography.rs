//! Differences that are no change: the kind of quote or dash, white space, `35.00` against `35`.

use std::num::NonZero;

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

/// A form of `text` that is equal for texts that differ in typography alone.
///
/// White space survives only between two letters or digits, where it separates words. Digits in
/// text are left alone, since `4.10` and `4.1` may be two sections, except that an amount after a
/// currency sign loses an all-zero fraction.
pub fn fold(text: &str) -> String {
    without_zero_cents(if text.is_ascii() { plain_ascii(text) } else { plain_text(text) })
}

/// [`plain_text`], several times faster. Every decision folds all that it reads.
fn plain_ascii(text: &str) -> String {
    let (mut out, mut last, mut spaced) = (Vec::with_capacity(text.len()), 0u8, false);
    for byte in text.bytes() {
        let byte = match byte {
            b'\t'..=b'\r' | b' ' => {
                spaced = true;
                continue;
            }
            b'"' | b'`' => b'\'',
            other => other,
        };
        if spaced && last.is_ascii_alphanumeric() && byte.is_ascii_alphanumeric() {
            out.push(b' ');
        }
        if byte != last || !matches!(byte, b'-' | b'\'') {
            out.push(byte);
        }
        (last, spaced) = (byte, false);
    }
    String::from_utf8(out).expect("only ASCII was written")
}

fn plain_text(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut spaced = false;
    for ch in text.nfc() {
        if ch.is_whitespace() {
            spaced = true;
            continue;
        }
        if matches!(ch, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}') {
            continue;
        }
        let mut buffer = [0; 4];
        let plain = plain(ch).unwrap_or_else(|| ch.encode_utf8(&mut buffer));
        if spaced && out.ends_with(char::is_alphanumeric) && ch.is_alphanumeric() {
            out.push(' ');
        }
        spaced = false;
        // Plain text writes a long dash as `--`, and a double quote as two single ones.
        if !(matches!(plain, "-" | "'") && out.ends_with(plain)) {
            out.push_str(plain);
        }
    }
    out
}

/// A quick test that two texts fold differently: their letters part before either leaves ASCII.
pub fn plainly_differ(one: &str, other: &str) -> bool {
    let counts = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let pairs = one.bytes().filter(counts).zip(other.bytes().filter(counts));
    pairs
        .take_while(|(one, other)| one.is_ascii() && other.is_ascii())
        .any(|(one, other)| one != other)
}

/// Equal for two texts that fold alike. Only a text in ASCII has one.
pub fn letter_sum(text: &str) -> Option<NonZero<u32>> {
    let letters =
        text.bytes().map(|byte| if byte.is_ascii_alphabetic() { u32::from(byte) } else { 0 });
    NonZero::new(letters.fold(0, u32::wrapping_add)).filter(|_| text.is_ascii())
}

fn plain(ch: char) -> Option<&'static str> {
    Some(match ch {
        '"' | '`' | '´' | '«' | '»' | '‹' | '›' | '\u{2018}'..='\u{201f}' | '′' | '″' => {
            "'"
        }
        '…' => "...",
        'ﬀ' => "ff",
        'ﬁ' => "fi",
        'ﬂ' => "fl",
        'ﬃ' => "ffi",
        'ﬄ' => "ffl",
        _ if is_dash(ch) => "-",
        _ => return None,
    })
}

/// Each digit or sign, and its raised and lowered forms.
pub const SCRIPTS: [&str; 3] = ["0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "₀₁₂₃₄₅₆₇₈₉₊₋"];

/// `ch`, of the script at `from`, in the one at `to`.
pub fn in_script(ch: char, from: usize, to: usize) -> Option<char> {
    let ch = if is_dash(ch) { '-' } else { ch };
    SCRIPTS[to].chars().nth(SCRIPTS[from].chars().position(|known| known == ch)?)
}

/// `10⁶` as `10^6`, which is how every reader writes a power.
pub fn with_carets(text: &str) -> String {
    let (mut out, mut in_power) = (String::with_capacity(text.len()), false);
    for ch in text.chars() {
        let may_rise = !ch.is_ascii() && !is_dash(ch);
        let follows = may_rise && (in_power || out.ends_with(|last: char| last.is_ascii_digit()));
        let plain = follows.then(|| in_script(ch, 1, 0)).flatten();
        out.extend((plain.is_some() && !in_power).then_some('^'));
        out.push(plain.unwrap_or(ch));
        in_power = plain.is_some();
    }
    out
}

/// Any hyphen, dash or minus sign.
pub fn is_dash(ch: char) -> bool {
    matches!(ch, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{fe63}' | '\u{ff0d}')
}

fn without_zero_cents(text: String) -> String {
    if !text.contains(".00") {
        return text;
    }
    let mut out = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once(".00") {
        out.push_str(before);
        let sign = out.trim_end_matches(|ch: char| ch.is_ascii_digit() || ch == ',');
        let is_amount = sign.len() < out.len() && sign.ends_with(['£', '$', '€', '¥']);
        if !is_amount || after.starts_with(|ch: char| ch.is_ascii_digit()) {
            out.push_str(".00");
        }
        rest = after;
    }
    out + rest
}

/// `data` with its strings folded and each number in one form.
pub fn fold_data(data: &Value) -> Value {
    match data {
        Value::String(text) => fold(text).into(),
        Value::Number(number) => fold_number(number.as_str())
            .and_then(|folded| folded.parse().ok())
            .map_or_else(|| data.clone(), Value::Number),
        Value::Array(items) => items.iter().map(fold_data).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), fold_data(field))).collect()
        }
        Value::Null | Value::Bool(_) => data.clone(),
    }
}

/// A decimal as significant digits and an exponent: `35.00` and `3.5e1` are both `35e+0`.
pub fn fold_number(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (sign, mantissa) = mantissa.strip_prefix('-').map_or(("", mantissa), |rest| ("-", rest));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if whole.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let kept = digits.trim_end_matches('0');
    let shift = (digits.len() - kept.len()) as i64 - fraction.len() as i64;
    let exponent = exponent.parse::<i64>().ok()?.checked_add(shift)?;
    Some(match kept.trim_start_matches('0') {
        "" => "0".into(),
        significant => format!("{sign}{significant}e{exponent:+}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typography_is_no_change() {
        for (one, other) in [
            ("the “CSP’s” role", "the \"CSP's\"\n role"),
            ("§§ 1.1–1.2 — gone", "§§1.1-1.2--gone"),
            ("« mot » ; suite", "\"mot\"; suite"),
            ("capped at £35.00.", "capped at £35."),
            ("deﬁned\u{a0}here", "defined here"),
        ] {
            assert_eq!(fold(one), fold(other));
        }
    }

    #[test]
    fn wording_is_a_change() {
        for (one, other) in [
            ("now here", "nowhere"),
            ("section 4.10", "section 4.1"),
            ("£35.005", "£355"),
            ("shall", "SHALL"),
            ("a, b", "a b"),
            ("-5", "5"),
        ] {
            assert_ne!(fold(one), fold(other));
        }
    }

    #[test]
    fn numbers_fold_by_value() {
        for number in ["35.00", "3.5e1", "350e-1"] {
            assert_eq!(fold_number(number), fold_number("35"));
        }
        assert_ne!(fold_number("350"), fold_number("35"));
        assert_eq!(fold_number("-0.0"), fold_number("0"));
        assert_eq!(fold_number("2026-01-01"), None);
    }

    #[test]
    fn ascii_folds_as_any_text_does() {
        crate::testing::seeded(3000, r#"([-'"` a1]|[\x00-\x7f]){0,12}"#, |text: String| {
            assert_eq!(plain_ascii(&text), plain_text(&text));
        });
    }
}
