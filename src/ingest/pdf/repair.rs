//! Mends a broken cross-reference table by looking for the objects themselves, as viewers do.

use std::{collections::BTreeMap, fmt::Write, sync::LazyLock};

use regex::bytes::Regex;

/// The file with a new table at its end. None if it is cut short, since text may then be missing.
pub fn with_new_table(bytes: &[u8]) -> Option<Vec<u8>> {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?-u)(?:^|[\s>])(([0-9]{1,7})\s+([0-9]{1,5})\s+obj)\b",
            r"(?-u)/Root\s*[0-9]+\s+[0-9]+\s+R",
            r"(?-u)/Encrypt\s*[0-9]+\s+[0-9]+\s+R",
            r"(?-u)/ID\s*\[[<>0-9A-Fa-f\s]*\]",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [object, keys @ ..] = &*PATTERNS;
    let start = bytes.windows(5).position(|it| it == b"%PDF-")?;
    let bytes = &bytes[start..];
    let end = bytes.windows(5).rposition(|it| it == b"%%EOF")?;
    if object.is_match(&bytes[end..]) {
        return None;
    }
    let number = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<u32>().ok();
    // An update adds new versions of objects after the old.
    let mut objects = BTreeMap::new();
    for found in object.captures_iter(bytes) {
        objects.insert(number(&found[2])?, (found.get(1)?.start(), number(&found[3])?));
    }
    let mut table = String::from("\nxref\n");
    for (id, (offset, generation)) in &objects {
        write!(table, "{id} 1\n{offset:010} {generation:05} n \n").ok()?;
    }
    write!(table, "trailer\n<< /Size {}", objects.keys().last()? + 1).ok()?;
    for last in keys.iter().filter_map(|key| key.find_iter(bytes).last()) {
        write!(table, " {}", String::from_utf8_lossy(last.as_bytes())).ok()?;
    }
    write!(table, " >>\nstartxref\n{}\n%%EOF\n", bytes.len() + 1).ok()?;
    Some([bytes, table.as_bytes()].concat())
}
