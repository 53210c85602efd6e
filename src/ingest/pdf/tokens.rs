//! Splits page contents and character maps into operations. Unlike lopdf's parser, it carries on
//! after what it does not understand, so that the rest of a page is never lost.

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Number(f64),
    Name(&'a [u8]),
    Bytes(Vec<u8>),
    /// The start or end of an array. Dictionaries are left as their keys and values.
    Bracket,
}

impl Token<'_> {
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

/// Enough for a character map that lists every two-byte code in one section.
const MAX_OPERANDS: usize = 200_000;

/// Yields each operator with its operands.
pub struct Operations<'a>(pub &'a [u8]);

impl<'a> Iterator for Operations<'a> {
    type Item = (&'a [u8], Vec<Token<'a>>);

    fn next(&mut self) -> Option<Self::Item> {
        let mut operands = Vec::new();
        loop {
            operands.truncate(MAX_OPERANDS);
            if self.0.first().is_some_and(|byte| is_regular(*byte)) {
                let word = self.take_while(is_regular);
                match word {
                    [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => {
                        let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
                        let number = number.filter(|number: &f64| number.is_finite());
                        operands.push(Token::Number(number.unwrap_or(0.0)));
                    }
                    b"true" | b"false" | b"null" => {}
                    _ => {
                        if word == b"ID" {
                            self.skip_picture();
                        }
                        return Some((word, operands));
                    }
                }
                continue;
            }
            match self.byte()? {
                b'%' => _ = self.take_while(|byte| !matches!(byte, b'\n' | b'\r')),
                b'/' => operands.push(Token::Name(self.take_while(is_regular))),
                b'[' | b']' => operands.push(Token::Bracket),
                b'(' => operands.push(Token::Bytes(self.literal())),
                b'<' if self.0.starts_with(b"<") => _ = self.byte(),
                b'<' => operands.push(Token::Bytes(hex(self.take_while(|byte| byte != b'>')))),
                _ => {}
            }
        }
    }
}

impl<'a> Operations<'a> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let end = self.0.iter().position(|byte| !wanted(*byte)).unwrap_or(self.0.len());
        self.0.split_off(..end).unwrap_or_default()
    }

    fn literal(&mut self) -> Vec<u8> {
        let (mut out, mut depth) = (Vec::new(), 0_usize);
        while let Some(byte) = self.byte() {
            match byte {
                b')' if depth == 0 => break,
                b'\\' => out.extend(self.escape()),
                _ => {
                    depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
                    out.push(byte);
                }
            }
        }
        out
    }

    fn escape(&mut self) -> Option<u8> {
        match self.byte()? {
            b'n' => Some(b'\n'),
            b'r' => Some(b'\r'),
            b't' => Some(b'\t'),
            b'b' => Some(8),
            b'f' => Some(12),
            b'\n' => None,
            b'\r' => {
                self.0 = self.0.strip_prefix(b"\n").unwrap_or(self.0);
                None
            }
            first @ b'0'..=b'7' => {
                let more = self.0.iter().take(2).take_while(|byte| matches!(byte, b'0'..=b'7'));
                let digits = self.0.split_off(..more.count())?;
                Some(digits.iter().fold(first - b'0', |code, digit| code << 3 | (digit - b'0')))
            }
            other => Some(other),
        }
    }

    /// An inline picture's data ends at an `EI` that is followed by more operations.
    fn skip_picture(&mut self) {
        let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        let ends_at = |at: &usize| match &self.0[*at..] {
            [before, b'E', b'I', rest @ ..] => {
                !is_regular(*before)
                    && rest.first().is_none_or(u8::is_ascii_whitespace)
                    && rest.iter().take(6).all(is_text)
            }
            _ => false,
        };
        self.0 = &self.0[(0..self.0.len()).find(ends_at).unwrap_or(self.0.len())..];
    }
}

fn is_regular(byte: u8) -> bool {
    !matches!(byte, 0..=b' ' | b'(' | b')' | b'<' | b'>' | b'[' | b']' | b'{' | b'}' | b'/' | b'%')
}

pub fn hex(text: &[u8]) -> Vec<u8> {
    let digits: Vec<u32> = text.iter().filter_map(|byte| char::from(*byte).to_digit(16)).collect();
    digits.chunks(2).map(|pair| (pair[0] * 16 + pair.get(1).unwrap_or(&0)) as u8).collect()
}

/// A name with its `#20` escapes undone.
pub fn unescaped(name: &[u8]) -> Vec<u8> {
    let mut parts = name.split(|byte| *byte == b'#');
    let mut out = parts.next().unwrap_or_default().to_vec();
    for (code, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        out.extend(hex(code).iter().chain(rest));
    }
    out
}
