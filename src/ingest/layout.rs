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
    let nth = |table: &str, first: u8| table.chars().nth((code - first).into()).unwrap_or(ch);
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
        (_, b'!'..=b'~') => nth(SYMBOLS[0], b'!'),
        (_, 0xa0..) => nth(SYMBOLS[1], 0xa0),
        _ => ch,
    }
}

/// The two halves of the Symbol font's encoding.
const SYMBOLS: [&str; 2] = [
    "!∀#∃%&∋()∗+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
];

/// What `text` shows in `font`. A symbol font draws other characters for ordinary codes too.
pub fn in_font(text: &str, font: &str) -> String {
    let is_symbolic = matches!(font, "Symbol" | "Wingdings");
    let shown = |ch: char| {
        let is_code = is_symbolic && ch <= 'ÿ' && !ch.is_whitespace() && !ch.is_control();
        symbol(char::from_u32(u32::from(ch) + 0xf000).filter(|_| is_code).unwrap_or(ch), font)
    };
    text.chars().map(shown).collect()
}
