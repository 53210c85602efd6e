//! Bytes to text, in the encodings that editors and spreadsheets save.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1250, WINDOWS_1252};
use regex::bytes::Regex;

use crate::model::{Error, Result};

/// How much of a file is searched for signs of its encoding.
const HEAD: usize = 4096;

/// The text, with no byte-order mark and with LF line ends.
pub fn decode(bytes: Vec<u8>) -> Result<String> {
    let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    let mut text = if bytes.starts_with(b"\xff\xfe\0\0") || bytes.starts_with(b"\0\0\xfe\xff") {
        return Err(unreadable("the file is in UTF-32"));
    } else if let Some(wide) = marked.filter(|&it| it != UTF_8).or_else(|| bare_utf16(&bytes)) {
        strictly(wide, &bytes)?
    } else {
        String::from_utf8(bytes).or_else(|fault| {
            let line = line_at(fault.as_bytes(), fault.utf8_error().valid_up_to());
            legacy(fault.as_bytes()).map_err(|error| error.at(format!("line {line}")))
        })?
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
        Some(at) => Err(unreadable("the file holds a NUL byte, so it is not text")
            .at(format!("line {}", line_at(text.as_bytes(), at)))),
    }
}

/// The line, from 1, that holds this offset.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes[..offset].iter().filter(|&&byte| byte == b'\n').count()
}

/// Spaces, digits and line ends give UTF-16 a zero in every other place, whatever the script.
fn bare_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(HEAD)];
    let zeros = |start| head.iter().skip(start).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    let evident = even.max(odd) > (head.len() / 20).max(1) && even.min(odd) * 8 < even.max(odd);
    evident.then_some(if odd > even { UTF_16LE } else { UTF_16BE })
}

/// Text that is not UTF-8: the encoding it declares, else Windows-1250 or 1252 if believable.
fn legacy(bytes: &[u8]) -> Result<String> {
    if let Some(encoding) = declared(bytes) {
        return strictly(encoding, bytes);
    }
    let (mut whole, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        whole += chunk.valid().chars().filter(|ch| !ch.is_ascii()).count();
        broken += chunk.invalid().len();
    }
    // Western text has accents one or two at a time; other scripts have them in runs.
    let runs = bytes.split(u8::is_ascii).map(<[u8]>::len);
    let in_runs: usize = runs.filter(|&length| length > 3).sum();
    let unassigned = bytes.iter().any(|byte| matches!(byte, 0x81 | 0x8d | 0x8f | 0x90 | 0x9d));
    if whole < broken && in_runs * 2 <= broken && is_central_european(bytes) {
        return strictly(WINDOWS_1250, bytes);
    }
    if whole >= broken || unassigned || in_runs * 4 > broken {
        return Err(unreadable("the text is not valid UTF-8, UTF-16 or Windows-1252"));
    }
    strictly(WINDOWS_1252, bytes)
}

/// True for text that, read as Windows-1252, would be spelled as no Western language is.
fn is_central_european(bytes: &[u8]) -> bool {
    let has = |letters: &str| WINDOWS_1250.encode(letters).0.iter().any(|it| bytes.contains(it));
    // Within a word, `ł`, `ą`, `ż` and `ľ` would be `³`, `¹`, `¿` and `¾`.
    let polish = bytes.windows(4).any(|it| {
        let is_sign = matches!(it[1], 0xb3 | 0xb9 | 0xbf | 0xbe);
        is_sign && it[0].is_ascii_alphabetic() && it[2..].iter().all(u8::is_ascii_lowercase)
    });
    let czech = has("šžŠŽý") && has("čřěć");
    let hungarian = has("őű") && has("á") && has("öü");
    // The bytes of these are `à`, `ã`, `å`, `ð` and `ç` in the West.
    polish && has("ęśćźńó") || (czech || hungarian) && !has("ŕăĺđç")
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
    use super::*;

    const TEXT: &str = "§ 1 Café “£35”\nzwölf\n";

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let marked = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
        let mut saved = vec![
            marked.clone().into_bytes(),
            TEXT.replace('\n', "\r").into_bytes(),
            WINDOWS_1252.encode(TEXT).0.into_owned(),
        ];
        for text in [TEXT, &marked] {
            saved.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
            saved.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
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
            assert_eq!(decode(encoding_rs::WINDOWS_1251.encode(text).0.into()).unwrap(), text);
        }
    }

    #[test]
    fn central_european_text_is_told_from_western() {
        let central =
            ["Usługa będzie płatna", "Zaměstnanec předloží účet", "Költség és számlák ellenőrzése"];
        let western =
            ["Règle à Škoda", "5 m³/h, ¿cuánto? Sólo", "Informações já são", "Særlige vilkår før"];
        for (encoding, texts) in [(WINDOWS_1250, &central[..]), (WINDOWS_1252, &western)] {
            for text in texts {
                assert_eq!(decode(encoding.encode(text).0.into()).unwrap(), *text);
            }
        }
    }

    #[test]
    fn what_would_be_garbled_is_refused_with_its_line() {
        let cyrillic = encoding_rs::WINDOWS_1251.encode("1\nСтатья первая").0.into_owned();
        let damaged = ["£ é\n".as_bytes(), b"\xe9 "].concat();
        for bytes in [cyrillic, damaged, b"a line of text\nb\0c".to_vec()] {
            let message = decode(bytes).unwrap_err().to_string();
            assert!(message.starts_with("line 2: "), "{message}");
        }
    }
}
