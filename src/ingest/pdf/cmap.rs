//! Character maps: how a font's strings divide into codes, and what each code stands for.

use std::collections::BTreeMap;

use super::tokens::{Operations, Token};

/// Values for ranges of codes. Ranges are never expanded, since one may span billions.
#[derive(Default)]
pub struct Ranges<T>(BTreeMap<u32, (u32, T)>);

impl<T> Ranges<T> {
    pub fn insert(&mut self, first: u32, last: u32, value: T) {
        self.0.insert(first, (last, value));
    }

    /// The value for `code`, and how far into its range the code lies.
    pub fn get(&self, code: u32) -> Option<(&T, u32)> {
        // A wide range may have a few exceptions within it.
        let mut nearest = self.0.range(..=code).rev().take(8);
        nearest
            .find(|(_, (last, _))| code <= *last)
            .map(|(first, (_, value))| (value, code - first))
    }
}

#[derive(Default)]
pub struct CharacterMap {
    /// The lowest and highest code of each length.
    spaces: Vec<(Vec<u8>, Vec<u8>)>,
    /// UTF-16.
    texts: Ranges<Vec<u16>>,
    glyphs: Ranges<u32>,
}

const MAX_SPACES: usize = 100;
const MAX_TEXT: usize = 32;

impl CharacterMap {
    pub fn parse(bytes: &[u8]) -> Self {
        use Token::{Bracket, Bytes, Number};
        let mut map = Self::default();
        for (operator, operands) in Operations(bytes) {
            let mut rest = operands.as_slice();
            while !rest.is_empty() {
                let used = match (operator, rest) {
                    (b"endcodespacerange", [Bytes(low), Bytes(high), ..]) => {
                        if (1..=4).contains(&low.len()) && map.spaces.len() < MAX_SPACES {
                            map.spaces.push((low.clone(), high.clone()));
                        }
                        2
                    }
                    (b"endbfchar", [Bytes(at), Bytes(text), ..]) => {
                        map.texts.insert(code(at), code(at), units(text));
                        2
                    }
                    (b"endbfrange", [Bytes(first), Bytes(last), Bytes(text), ..]) => {
                        map.texts.insert(code(first), code(last), units(text));
                        3
                    }
                    (b"endbfrange", [Bytes(first), Bytes(_), Bracket, texts @ ..]) => {
                        let count = texts.iter().take_while(|token| **token != Bracket).count();
                        for (at, token) in (code(first)..=u32::MAX).zip(&texts[..count]) {
                            if let Bytes(text) = token {
                                map.texts.insert(at, at, units(text));
                            }
                        }
                        count + 4
                    }
                    (b"endcidchar", [Bytes(at), Number(glyph), ..]) => {
                        map.glyphs.insert(code(at), code(at), *glyph as u32);
                        2
                    }
                    (b"endcidrange", [Bytes(first), Bytes(last), Number(glyph), ..]) => {
                        map.glyphs.insert(code(first), code(last), *glyph as u32);
                        3
                    }
                    _ => 2,
                };
                rest = rest.get(used..).unwrap_or_default();
            }
        }
        map
    }

    /// The length of the code that `bytes` start with.
    pub fn code_length(&self, bytes: &[u8]) -> usize {
        let fits = |(low, high): &&(Vec<u8>, Vec<u8>)| {
            low.iter().zip(high).zip(bytes).all(|((low, high), byte)| (low..=high).contains(&byte))
        };
        self.spaces.iter().find(fits).map_or(2, |(low, _)| low.len())
    }

    pub fn text(&self, code: u32) -> Option<String> {
        let (units, offset) = self.texts.get(code)?;
        let mut units = units.clone();
        if let Some(last) = units.last_mut() {
            *last = last.wrapping_add(offset as u16);
        }
        String::from_utf16(&units).ok().filter(|text| text != "\0")
    }

    pub fn glyph(&self, code: u32) -> u32 {
        self.glyphs.get(code).map_or(code, |(first, offset)| first.wrapping_add(offset))
    }
}

pub fn code(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |code, byte| code << 8 | u32::from(*byte))
}

fn units(bytes: &[u8]) -> Vec<u16> {
    bytes.chunks(2).take(MAX_TEXT).map(|pair| code(pair) as u16).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maps_codes_ranges_and_lists() {
        let map = CharacterMap::parse(
            b"2 begincodespacerange <00> <7f> <8000> <ffff> endcodespacerange % a comment (
              1 beginbfchar <01> <00660069> endbfchar
              2 beginbfrange <02> <03> [<0041> <D835DC00>] <10> <ffffffff> <0061> endbfrange
              1 begincidrange <20> <7e> 1 endcidrange",
        );
        let texts = [1, 2, 3, 4, 0x12].map(|code| map.text(code).unwrap_or("?".into()));
        assert_eq!(texts, ["fi", "A", "𝐀", "?", "c"]);
        assert_eq!((map.code_length(b"a\x80"), map.code_length(b"\x80a")), (1, 2));
        assert_eq!(map.glyph(0x22), 3);
    }
}
