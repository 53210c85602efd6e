//! Bytes to text, in the encodings that editors and spreadsheets save.

use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use crate::model::{Error, Result};

/// How much of a file is searched for a declaration of its encoding.
const HEAD: usize = 4096;

/// The text, with no byte-order mark and with LF line ends.
pub fn decode(bytes: Vec<u8>) -> Result<String> {
    let mut text = match Encoding::for_bom(&bytes) {
        Some((wide, _)) if wide != UTF_8 => strictly(wide, &bytes)?,
        _ => String::from_utf8(bytes).or_else(|fault| {
            let line = line_at(fault.as_bytes(), fault.utf8_error().valid_up_to());
            legacy(fault.as_bytes()).map_err(|error| error.at(format!("line {line}")))
        })?,
    };
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    // Files joined with `cat` have a mark at the start of each part.
    if text.contains('\u{feff}') {
        text = text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n");
    }
    text.truncate(text.trim_end_matches(['\0', '\u{1a}']).len());
    match text.find('\0') {
        None => Ok(text),
        Some(at) => Err(unreadable(
            "the file holds a NUL byte, so it is not text, or is UTF-32 or unmarked UTF-16",
        )
        .at(format!("line {}", line_at(text.as_bytes(), at)))),
    }
}

/// The line, from 1, that holds this offset.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes[..offset].iter().filter(|&&byte| byte == b'\n').count()
}

/// Text that is not UTF-8, in the encoding that it declares, else in the one that chardetng finds.
fn legacy(bytes: &[u8]) -> Result<String> {
    if let Some(encoding) = declared(bytes) {
        return strictly(encoding, bytes);
    }
    // The detector never answers "damaged", and any other encoding would garble all that is whole.
    let whole = bytes.utf8_chunks().flat_map(|it| it.valid().chars()).filter(|ch| !ch.is_ascii());
    if whole.count() >= bytes.utf8_chunks().map(|it| it.invalid().len()).sum() {
        return Err(unreadable("the text is UTF-8 with bytes of another encoding in it"));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // It is shown whole words only. It takes the sign in `£35` for the Polish letter `Ł`.
    for word in bytes.split(|byte| *byte < b'@').filter(|word| word.len() > 3) {
        detector.feed(word, false);
        detector.feed(b" ", false);
    }
    strictly(detector.guess(None, Utf8Detection::Deny), bytes)
}

fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)<(?:\?xml[^>]*encoding|meta[^>]*charset)\s*=\s*["']?([\w:.-]+)"#)
            .expect("a valid pattern")
    });
    let found = DECLARATION.captures(&bytes[..bytes.len().min(HEAD)])?;
    // An editor that saves in another encoding leaves a Unicode declaration behind, now false.
    Encoding::for_label_no_replacement(&found[1]).filter(|it| it.output_encoding() != UTF_8)
}

fn strictly(encoding: &'static Encoding, bytes: &[u8]) -> Result<String> {
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    text.map(Into::into)
        .ok_or_else(|| unreadable(&format!("the text is not valid {}", encoding.name())))
}

fn unreadable(cause: &str) -> Error {
    Error::input(cause).with_hint("if it is a text file, save it as UTF-8")
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    const TEXT: &str = "§ 1 Café “£35”\nzwölf\n";

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let marked = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
        let saved = [
            marked.clone().into_bytes(),
            TEXT.replace('\n', "\r").into_bytes(),
            WINDOWS_1252.encode(TEXT).0.into_owned(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in saved {
            assert_eq!(decode(bytes).unwrap(), TEXT);
        }
    }

    #[test]
    fn a_declared_encoding_is_used() {
        for text in [
            "<?xml version='1.0' encoding='windows-1251'?><a>Статья</a>",
            "<html><meta charset=windows-1251><p>Статья",
        ] {
            assert_eq!(decode(WINDOWS_1251.encode(text).0.into()).unwrap(), text);
        }
    }

    #[test]
    fn an_undeclared_encoding_is_detected() {
        for (encoding, text) in [
            (WINDOWS_1250, "Usługa będzie płatna"),
            (WINDOWS_1250, "Zaměstnanec předloží účet"),
            (WINDOWS_1250, "Költség és számlák ellenőrzése"),
            (WINDOWS_1251, "Статья первая"),
            (WINDOWS_1252, "Meals are capped at £35."),
            (WINDOWS_1252, "Café meals,£35,£2bn\nWater,5 m³"),
            (WINDOWS_1252, "Informações já são"),
            (WINDOWS_1252, "Særlige vilkår før"),
            (SHIFT_JIS, "この規程は、すべての従業員に適用する。"),
        ] {
            assert_eq!(decode(encoding.encode(text).0.into()).unwrap(), text);
        }
    }

    #[test]
    fn what_would_be_garbled_is_refused_with_its_line() {
        let unmarked = "\nwide".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let damaged = ["£ é\n".as_bytes(), b"\xe9 "].concat();
        for bytes in [unmarked, damaged, b"a line of text\nb\0c".to_vec()] {
            let message = decode(bytes).unwrap_err().to_string();
            assert!(message.starts_with("line 2: "), "{message}");
        }
    }
}
