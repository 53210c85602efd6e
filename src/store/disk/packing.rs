//! Keys, and values packed into as few bytes as they need.

use crate::model::{DAY_MICROS, Error, Instant, Result};

/// Each part followed by a zero byte, so that a key is a prefix of those beneath it.
pub fn key(parts: &[&str]) -> Vec<u8> {
    let mut key = Vec::with_capacity(parts.iter().map(|part| part.len() + 1).sum::<usize>() + 8);
    for part in parts {
        key.extend_from_slice(part.as_bytes());
        key.push(0);
    }
    key
}

pub fn numbered(mut key: Vec<u8>, number: u64) -> Vec<u8> {
    key.extend(number.to_be_bytes());
    key
}

/// The number that ends a key.
pub fn last_number(key: &[u8]) -> Result<u64> {
    let bytes = key.last_chunk().ok_or_else(|| Error::damaged("a key is too short"))?;
    Ok(u64::from_be_bytes(*bytes))
}

/// The part of `key` that follows `prefix`.
pub fn next_part<'a>(key: &'a [u8], prefix: &[u8]) -> Result<&'a str> {
    let part = key.get(prefix.len()..).and_then(|rest| rest.split(|byte| *byte == 0).next());
    part.and_then(|part| str::from_utf8(part).ok())
        .ok_or_else(|| Error::damaged("a key is malformed"))
}

/// Seven bits to a byte, lowest first. The top bit says that more follow.
#[inline]
pub fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Most times are the start of a day, and take three bytes.
pub fn put_time(out: &mut Vec<u8>, time: Instant) {
    let micros = (time.micros() - Instant::MIN.micros()).unsigned_abs();
    let day = DAY_MICROS.unsigned_abs();
    put_number(out, if micros.is_multiple_of(day) { (micros / day) << 1 } else { micros << 1 | 1 });
}

/// Takes values off the front of some bytes. None means that they are malformed.
pub struct Unpacker<'a>(pub &'a [u8]);

impl<'a> Unpacker<'a> {
    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        self.0.split_off(..length)
    }

    #[inline]
    pub fn time(&mut self) -> Option<Instant> {
        let packed = self.number()?;
        let count = (packed >> 1) as i64;
        let micros = if packed & 1 == 0 { count.checked_mul(DAY_MICROS)? } else { count };
        Instant::from_micros(micros + Instant::MIN.micros()).ok()
    }
}
