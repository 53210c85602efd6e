//! Roman numerals, as paragraphs are numbered.

const SIGNS: [(u32, &str); 13] = [
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];
/// From here on a numeral holds `d` or `m`, and is more likely a word or a list's letter.
const MAX_READ: u32 = 399;

/// A number below 4,000 as a numeral in lower case.
pub fn to_roman(value: u32) -> String {
    let (mut left, mut numeral) = (value % 4000, String::new());
    for (worth, sign) in SIGNS {
        numeral += &sign.repeat((left / worth) as usize);
        left %= worth;
    }
    numeral
}

/// The value of a well-formed numeral in either case, up to 399.
pub fn from_roman(numeral: &str) -> Option<u32> {
    let lower = Some(numeral).filter(|numeral| numeral.len() <= 12)?.to_ascii_lowercase();
    let (mut rest, mut value) = (lower.as_str(), 0);
    for (worth, sign) in SIGNS {
        while let Some(after) = rest.strip_prefix(sign) {
            (rest, value) = (after, value + worth);
        }
    }
    ((1..=MAX_READ).contains(&value) && to_roman(value) == lower).then_some(value)
}
