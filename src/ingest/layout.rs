//! What the Word and PDF readers both need to know about how pages look.

/// Whether a table cell holds only an identifier, such as `2.1.1`, `AC-2`, `(a)` or `Art. 5`.
pub fn is_identifier(cell: &str) -> bool {
    let mut words = cell.split_whitespace().rev();
    let Some(last) = words.next() else { return false };
    let is_lettered = last.ends_with([')', '.']) && last.len() <= 6 && last.starts_with('(');
    cell.len() <= 24 && words.count() <= 1 && (last.contains(char::is_numeric) || is_lettered)
}

/// Whether `text` ends as a sentence or a clause does, and a title does not.
pub fn ends_clause(text: &str) -> bool {
    text.trim_end_matches(['"', '”', '’', '»', ')', ' ']).ends_with(['.', ';', ':', ',', '!'])
}

/// The character meant by one that a symbol font keeps in the private use area.
pub fn symbol(ch: char, font: &str) -> char {
    let code = match u32::from(ch) {
        code @ 0xf020..=0xf0ff => (code - 0xf000) as u8,
        _ => return ch,
    };
    let greek = |letters: &str, first: u8| letters.chars().nth((code - first).into()).unwrap_or(ch);
    match (font.contains("Wingdings"), code) {
        (_, b' ') => ' ',
        (_, 0xb7) | (true, 0x6c | 0x6e | 0x76 | 0x9f | 0xa7 | 0xd8) => '•',
        (true, 0xfc) => '✓',
        (true, 0xfb) => '✗',
        (true, 0xfe) => '☑',
        (true, 0xfd) => '☒',
        (true, 0x6f | 0x71 | 0xa8) => '☐',
        (true, 0xe0 | 0xe8) | (false, 0xae) => '→',
        (true, _) => ch,
        _ if !font.contains("Symbol") => ch,
        (_, b'a'..=b'z') => greek("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", b'a'),
        (_, b'A'..=b'Z') => greek("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", b'A'),
        (_, b'!' | b'#' | b'%' | b'&' | b'(' | b')' | b'+'..=b'?') => code.into(),
        (_, 0xa3) => '≤',
        (_, 0xb0) => '°',
        (_, 0xb1) => '±',
        (_, 0xb3) => '≥',
        (_, 0xb4) => '×',
        (_, 0xb9) => '≠',
        _ => ch,
    }
}
