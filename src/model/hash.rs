//! BLAKE3 digests, one context per kind of thing hashed. See `formats/hashing.md`.

use std::{fmt, str::FromStr, sync::LazyLock};

use blake3::hazmat::{ContextKey, HasherExt, hash_derive_key_context};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Error, Result, canonical};

/// A 256-bit BLAKE3 digest, written as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hash(pub(crate) [u8; 32]);

impl Hash {
    /// Stands in for a hash that is withheld, or not yet worked out.
    pub(crate) const BLANK: Self = Self([0; 32]);

    /// Hashes `parts`, joined, in the context `knowable 1 KIND`.
    pub(crate) fn of(kind: &str, parts: &[&[u8]]) -> Self {
        let mut hasher = Self::hasher(kind);
        for part in parts {
            hasher.update(part);
        }
        Self(hasher.finalize().into())
    }

    /// For input that comes bit by bit.
    pub(crate) fn hasher(kind: &str) -> blake3::Hasher {
        const FREQUENT: [&str; 3] = ["content", "leaf", "node"];
        static KEYS: LazyLock<[ContextKey; 3]> = LazyLock::new(|| FREQUENT.map(key));
        fn key(kind: &str) -> ContextKey {
            hash_derive_key_context(&format!("knowable 1 {kind}"))
        }
        let kept = FREQUENT.iter().position(|frequent| *frequent == kind);
        blake3::Hasher::new_from_context_key(&kept.map_or_else(|| key(kind), |at| KEYS[at]))
    }

    /// Hashes the canonical bytes of `value`.
    pub(crate) fn of_json(kind: &str, value: &Value) -> Self {
        Self::of(kind, &[&canonical::to_bytes(value)])
    }

    /// The first twelve digits, enough to tell things apart on a screen.
    pub(crate) fn short(&self) -> String {
        self.to_string()[..12].into()
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Hash {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        blake3::Hash::from_hex(text)
            .map(|hash| Self(hash.into()))
            .map_err(|_| Error::input(format!("{text:?} is not 64 hexadecimal digits")))
    }
}

impl Serialize for Hash {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        match out.is_human_readable() {
            true => out.serialize_str(&blake3::Hash::from(self.0).to_hex()),
            false => self.0.serialize(out),
        }
    }
}

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        match input.is_human_readable() {
            true => String::deserialize(input)?.parse().map_err(serde::de::Error::custom),
            false => Deserialize::deserialize(input).map(Self),
        }
    }
}
